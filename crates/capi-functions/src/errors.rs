//! Exceptions with formatted messages, and warnings.

use crate::prelude::*;
use crate::unicode::formatted;
use taipan_core::import::import_attribute;

/// For the old functions that cannot tell of a failure, which is reported as unraisable.
#[inline]
pub fn ignoring_failure<T: Default>(t: &Thread, place: &str, result: PyResult<T>) -> T {
    result.unwrap_or_else(|_| {
        exception::write_unraisable(t, Some(&format!("Exception ignored in {place}")), None);
        T::default()
    })
}

#[export]
fn PyErr_FormatV(t: &Thread, class: &Value, format: &CStr, arguments: &mut VaList) -> PyResult {
    // An argument may be borrowed from the exception that is replaced, and formatting it may run Python.
    let replaced = t.has_exception().then(|| t.take_exception());
    let message = formatted(t, format, arguments)?;
    drop(replaced);
    match exception::as_exception_class(class) {
        Some(class) => Err(exception::raise_with(t, class, &[message.into()])),
        None => raise!(
            t,
            SystemError,
            "_PyErr_SetObject: exception {} is not a BaseException subclass",
            ops::repr(t, class)?
        ),
    }
}

#[export]
fn taipan_raise_from_cause(t: &Thread, class: &Type, format: &CStr, arguments: &mut VaList) -> PyResult {
    let message = t.preserving_exception(|| formatted(t, format, arguments))?;
    Err(exception::raise_from_pending(t, class, format_args!("{message}")))
}

#[export]
fn taipan_write_unraisable(t: &Thread, format: Option<&CStr>, arguments: &mut VaList) {
    let message = t.preserving_exception(|| formatted(t, format?, arguments).map_err(|_| t.clear_exception()).ok());
    let message = message.map(|message| message.to_string());
    exception::write_unraisable(t, message.as_deref().map(|it| it.strip_suffix(':').unwrap_or(it)), None);
}

fn category_or_default(category: Option<&Type>) -> &Type {
    category.unwrap_or(exception::RuntimeWarning::static_type())
}

#[export]
fn PyErr_WarnEx(t: &Thread, category: Option<&Type>, message: &str, level: isize) -> PyResult<()> {
    exception::warn(t, category_or_default(category), message, level)
}

#[export]
fn taipan_warn(t: &Thread, category: Option<&Type>, level: isize, format: &CStr, rest: &mut VaList) -> PyResult<()> {
    PyErr_WarnEx(t, category, &formatted(t, format, rest)?.to_string(), level)
}

#[export]
fn taipan_warn_of_leak(
    t: &Thread,
    source: Option<&Value>,
    level: isize,
    format: &CStr,
    rest: &mut VaList,
) -> PyResult<()> {
    let message = formatted(t, format, rest)?.to_string();
    exception::WARN.get()(t, exception::ResourceWarning::static_type(), &message, level, source)
}

#[export]
fn PyErr_WarnExplicitObject(
    t: &Thread,
    category: Option<&Type>,
    message: &Value,
    filename: &Value,
    line: c_int,
    module: Option<&Value>,
    registry: Option<&Value>,
) -> PyResult<()> {
    let named = Dict::new();
    module.inspect(|module| named.set_str(intern!("module"), (*module).clone()));
    named.set_str(intern!("registry"), registry.cloned().into());
    let positional = [message.clone(), category_or_default(category).into(), filename.clone(), line.into()];
    ops::call_with_dict(t, &import_attribute(t, "_warnings", "warn_explicit")?, &positional, Some(&named)).map(drop)
}

#[export]
fn PyErr_WarnExplicit(
    t: &Thread,
    category: Option<&Type>,
    message: &str,
    filename: &CStr,
    line: c_int,
    module: Option<&str>,
    registry: Option<&Value>,
) -> PyResult<()> {
    let (filename, module) = (Str::from_os_bytes(filename.to_bytes()).into(), module.map(Value::from));
    PyErr_WarnExplicitObject(t, category, &message.into(), &filename, line, module.as_ref(), registry)
}

#[export]
fn taipan_warn_explicitly(
    t: &Thread,
    category: Option<&Type>,
    filename: &CStr,
    line: c_int,
    module: Option<&str>,
    registry: Option<&Value>,
    format: &CStr,
    rest: &mut VaList,
) -> PyResult<()> {
    PyErr_WarnExplicit(t, category, &formatted(t, format, rest)?.to_string(), filename, line, module, registry)
}
