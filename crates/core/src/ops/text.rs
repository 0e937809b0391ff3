//! Turning values into strings.

use crate::prelude::*;
use crate::types::UnaryFn;

fn render(t: &Thread, value: &Value, slot: Option<UnaryFn>, method: &str, place: &str) -> PyResult<Ref<Str>> {
    let Some(render) = slot else {
        return Ok(Str::new(&format!("<{} object at {:#x}>", value.type_name(), value.word())));
    };
    t.check_stack(place)?;
    render(t, value)?
        .into_ref()
        .map_err(|other| error!(t, TypeError, "{method} returned non-string (type {})", other.type_name()))
}

pub fn repr(t: &Thread, value: &Value) -> PyResult<Ref<Str>> {
    render(t, value, value.class().slots().repr.get(), "__repr__", " while getting the repr of an object")
}

#[inline]
pub fn str(t: &Thread, value: &Value) -> PyResult<Ref<Str>> {
    match value.downcast_exact::<Str>() {
        Some(text) => Ok(text.to_ref()),
        None => render(t, value, value.class().slots().str.get(), "__str__", " while getting the str of an object"),
    }
}

pub fn ascii(t: &Thread, value: &Value) -> PyResult<Ref<Str>> {
    let shown = repr(t, value)?;
    if shown.as_ascii().is_some() {
        return Ok(shown);
    }
    let mut escaped = TextBuf::new();
    taipan_text::escape::write_escaped_from(&mut escaped, shown.as_text(), 0x80);
    Ok(Str::from_text(escaped.as_text()))
}

pub fn format(t: &Thread, value: &Value, spec: &Str) -> PyResult<Ref<Str>> {
    if value.header().is_none() || value.is_exactly::<Str>() {
        if spec.is_empty() {
            return str(t, value);
        }
        if let Some(text) = crate::str::FORMAT_DIRECTLY.get()(t, value, spec)? {
            return Ok(text);
        }
    }
    let Some(method) = ops::find_special(t, value, intern!("__format__"))? else {
        raise!(t, TypeError, "Type {} doesn't define __format__", value.type_name());
    };
    let result = method.call(t, value, Args::new(Borrowed::as_values(&[spec.as_value()])))?;
    result.into_ref().map_err(|other| error!(t, TypeError, "__format__ must return a str, not {}", other.type_name()))
}
