//! Types as annotations spell them.

use taipan_core::prelude::*;
use taipan_core::singleton::NoneType;

pub fn push_type(t: &Thread, out: &mut TextBuf, value: &Value) -> PyResult<()> {
    let text = if value.is(&Value::ellipsis()) {
        intern!("...").to_ref()
    } else if value.is(&NoneType::static_type().as_value()) {
        intern!("None").to_ref()
    } else {
        qualified_name(t, value)?.map_or_else(|| ops::repr(t, value), Ok)?
    };
    out.push_text(text.as_text());
    Ok(())
}

/// `None` for what has no name of its own, such as an alias, which only lends that of its origin.
fn qualified_name(t: &Thread, value: &Value) -> PyResult<Option<Ref<Str>>> {
    let find = |name| ops::find_attribute(t, value, name);
    if find(intern!("__origin__"))?.is_some() && find(intern!("__args__"))?.is_some() {
        return Ok(None);
    }
    let Some(name) = find(intern!("__qualname__"))? else { return Ok(None) };
    let Some(module) = find(intern!("__module__"))?.filter(|module| !module.is_none()) else { return Ok(None) };
    let (module, name) = (ops::str(t, &module)?, ops::str(t, &name)?);
    if module.equals("builtins") { Ok(name) } else { Str::concat(t, &[&module, intern!("."), &name]) }.map(Some)
}

pub type Push = fn(&Thread, &mut TextBuf, &Value) -> PyResult<()>;

/// `items` between the first and last of `punctuation`, with the middle one between them.
pub fn push_all(t: &Thread, out: &mut TextBuf, items: &[Value], punctuation: [&str; 3], push: Push) -> PyResult<()> {
    let [open, separator, close] = punctuation;
    out.push_str(open);
    for (index, item) in items.iter().enumerate() {
        out.push_str(if index == 0 { "" } else { separator });
        push(t, out, item)?;
    }
    out.push_str(close);
    Ok(())
}
