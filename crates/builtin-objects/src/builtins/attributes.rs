//! Attributes by name, and the namespaces of objects and frames.

use taipan_core::frame::Frame;
use taipan_core::native::BUILTINS;
use taipan_core::prelude::*;

/// Read the attribute that a string names. If there is none, return the default, or raise AttributeError without one.
#[function(BUILTINS, "getattr(object, name, default=?, /)")]
fn getattr(t: &Thread, object: &Value, name: &Value, default: Option<&Value>) -> PyResult {
    let name = ops::attribute_name(t, name)?;
    match default {
        Some(default) => Ok(ops::find_attribute(t, object, name)?.unwrap_or_else(|| default.clone())),
        None => ops::get_attribute(t, object, name),
    }
}

/// Tell whether reading the attribute succeeds, rather than raising AttributeError.
#[function(BUILTINS, "hasattr(obj, name, /)")]
fn hasattr(t: &Thread, object: &Value, name: &Value) -> PyResult<bool> {
    Ok(ops::find_attribute(t, object, ops::attribute_name(t, name)?)?.is_some())
}

/// Assign the attribute that a string names.
#[function(BUILTINS, "setattr(obj, name, value, /)")]
fn setattr(t: &Thread, object: &Value, name: &Value, value: &Value) -> PyResult<()> {
    ops::set_attribute(t, object, ops::attribute_name(t, name)?, value)
}

/// Delete the attribute that a string names.
#[function(BUILTINS, "delattr(obj, name, /)")]
fn delattr(t: &Thread, object: &Value, name: &Value) -> PyResult<()> {
    ops::delete_attribute(t, object, ops::attribute_name(t, name)?)
}

fn calling_frame(t: &Thread) -> PyResult<&Frame> {
    t.frame().ok_or_else(|| error!(t, SystemError, "frame does not exist"))
}

/// The dict that holds the caller's global variables. Changing it changes them.
#[function(BUILTINS, "globals()")]
fn globals(t: &Thread) -> PyResult {
    Ok(calling_frame(t)?.globals().into())
}

/// The caller's local variables: a snapshot in a function, and elsewhere the namespace itself.
#[function(BUILTINS, "locals()")]
fn locals(t: &Thread) -> PyResult {
    calling_frame(t)?.locals(t)
}

/// An object's __dict__, or without an argument what locals() returns.
#[function(BUILTINS, "vars(object=?, /)")]
fn vars(t: &Thread, object: Option<&Value>) -> PyResult {
    let Some(object) = object else { return locals(t) };
    ops::find_attribute(t, object, intern!("__dict__"))?
        .ok_or_else(|| error!(t, TypeError, "vars() argument must have __dict__ attribute"))
}

/// A sorted list of the attributes that an object's __dir__ names, or without an argument of the local variables.
#[function(BUILTINS, "dir(object=?, /)")]
fn dir(t: &Thread, object: Option<&Value>) -> PyResult<Ref<List>> {
    let names = match object {
        Some(object) => match ops::find_special(t, object, intern!("__dir__"))? {
            Some(method) => method.call(t, object, Args::default())?,
            None => raise!(t, TypeError, "object does not provide __dir__"),
        },
        None => call_method!(t, &locals(t)?, "keys")?,
    };
    let names = List::from_iterable(t, &names)?;
    names.sort(t, None, false)?;
    Ok(names)
}
