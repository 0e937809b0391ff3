//! `from module import …`.

use super::{Suspicion, file_origin, is_initializing, loaded};
use crate::exception::{AttributeError, ImportError, IndexError};
use crate::prelude::*;

/// `IMPORT_FROM`.
pub fn import_from(t: &Thread, module: &Value, name: &Str) -> PyResult {
    if let Some(value) = ops::find_attribute(t, module, name)? {
        return Ok(value);
    }
    // A submodule becomes an attribute only once it has run, which in a circular import it has not.
    let module_name = ops::find_attribute(t, module, intern!("__name__"))?.and_then(|name| name.into_ref::<Str>().ok());
    if let Some(package) = &module_name
        && let Some(submodule) = loaded(t, &*Str::concat(t, &[package, intern!("."), name])?)?
    {
        return Ok(submodule);
    }
    let spec = ops::find_attribute(t, module, intern!("__spec__"))?;
    let origin = spec.as_ref().map_or(Ok(None), |spec| file_origin(t, spec))?;
    let file = || module.downcast::<Module>()?.dict().get_str(intern!("__file__"))?.into_ref::<Str>().ok();
    let origin = origin.or_else(file).filter(|_| spec.is_some());
    let message = describe_missing(t, name, module_name.as_deref(), spec.as_ref(), origin.as_deref())?;
    exception::raise_with(t, ImportError::static_type(), &[message.into()]);
    Err(exception::with_pending(t, |error: &ImportError| {
        error.name.set(module_name.map(Value::from));
        error.path.set(origin.map(Value::from));
        error.name_from.set(Some(name.into()));
    }))
}

fn describe_missing(
    t: &Thread,
    name: &Str,
    module: Option<&Str>,
    spec: Option<&Value>,
    origin: Option<&Str>,
) -> PyResult<String> {
    let module = module.unwrap_or(intern!("<unknown module name>")).as_value();
    let (suspicion, is_circular) = (Suspicion::of(t, &module, origin)?, is_initializing(t, spec)?);
    let (name, module) = (ops::repr(t, &name.as_value())?, ops::repr(t, &module)?);
    let quoted_origin = ops::repr(t, &origin.into())?;
    let place = match (suspicion, origin) {
        (Suspicion::HidesStandardLibrary, _) => format!(
            "{module} (consider renaming {quoted_origin} since it has the same name as the standard library module \
             named {module} and prevents importing that standard library module)"
        ),
        (Suspicion::MayHideLibrary, _) if is_circular => format!(
            "{module} (consider renaming {quoted_origin} if it has the same name as a library you intended to import)"
        ),
        _ if is_circular => {
            let file = origin.map(|origin| format!(" ({origin})")).unwrap_or_default();
            format!("partially initialized module {module} (most likely due to a circular import){file}")
        }
        (_, Some(origin)) => format!("{module} ({origin})"),
        (_, None) => format!("{module} (unknown location)"),
    };
    Ok(format!("cannot import name {name} from {place}"))
}

/// Copies a module's public names into a namespace.
pub fn import_star(t: &Thread, module: &Value, namespace: &Value) -> PyResult<()> {
    let listed = ops::find_attribute(t, module, intern!("__all__"))?;
    let names = match &listed {
        Some(names) if names.is_instance::<Dict>() => raise!(t, TypeError, "{} is not a sequence", names.type_name()),
        Some(names) if !ops::is_sequence(names) => {
            raise!(t, TypeError, "'{}' object does not support indexing", names.type_name())
        }
        Some(names) => names.clone(),
        None => match t.catch::<AttributeError, _>(ops::get_attribute(t, module, intern!("__dict__")))? {
            Some(dict) => List::from_vec(ops::collect(t, &call_method!(t, &dict, "keys")?)?).into(),
            None => raise!(t, ImportError, "from-import-* object has no __dict__ and no __all__"),
        },
    };
    for index in 0usize.. {
        let Some(name) = t.catch::<IndexError, _>(ops::get_item(t, &names, &index.into()))? else { break };
        let Some(text) = name.downcast::<Str>() else {
            let module_name = ops::get_attribute(t, module, intern!("__name__"))?;
            let Some(module_name) = module_name.downcast::<Str>() else {
                raise!(t, TypeError, "module __name__ must be a string, not {}", module_name.type_name());
            };
            let (part, source) = if listed.is_some() { ("Item", "__all__") } else { ("Key", "__dict__") };
            raise!(t, TypeError, "{part} in {module_name}.{source} must be str, not {}", name.type_name());
        };
        if listed.is_some() || text.as_text().chars().next() != Some('_'.into()) {
            ops::set_item(t, namespace, &name, &ops::get_attribute(t, module, text)?)?;
        }
    }
    Ok(())
}
