//! Variables that are looked up by name, and the errors for those that are missing.

use taipan_core::frame::Frame;
use taipan_core::prelude::*;
use taipan_core::{Code, Function};

#[cold]
pub fn undefined(t: &Thread, name: &Str) -> Raised {
    exception::name_error(t, exception::NameError::static_type(), name, format_args!("name '{name}' is not defined"))
}

#[cold]
pub fn unbound_variable(t: &Thread, code: &Code, slot: usize) -> Raised {
    const WHERE: &str = "where it is not associated with a value";
    let name = code.local_name(slot);
    if slot < (code.slot_count - code.free_count) as usize {
        return error!(t, UnboundLocalError, "cannot access local variable '{name}' {WHERE}");
    }
    let class = exception::NameError::static_type();
    exception::name_error(
        t,
        class,
        name,
        format_args!("cannot access free variable '{name}' {WHERE} in enclosing scope"),
    )
}

/// The mapping that holds the locals of a module or class body.
pub fn namespace(t: &Thread, frame: &Frame) -> PyResult {
    let missing = || error!(t, SystemError, "no locals found");
    let namespace = frame.namespace.get().filter(|_| frame.caller.get() != taipan_core::frame::Caller::Constructor);
    // A function made from a module's code has its globals for locals.
    let is_module_code = !frame.code.flags.contains(taipan_bytecode::CodeFlags::OPTIMIZED);
    namespace.or_else(|| is_module_code.then(|| frame.globals().to_value())).ok_or_else(missing)
}

#[inline]
pub fn find(t: &Thread, namespace: &Value, name: &Str) -> PyResult<Option<Value>> {
    match namespace.downcast_exact::<Dict>() {
        Some(dict) => dict.get(t, &name.as_value()),
        None => ops::find_item(t, namespace, &name.as_value()),
    }
}

fn or_builtin(t: &Thread, found: Option<Value>, function: &Function, name: &Str) -> PyResult {
    found.map_or_else(|| find(t, &function.builtins, name)?.ok_or_else(|| undefined(t, name)), Ok)
}

pub fn load_global(t: &Thread, function: &Function, name: &Str) -> PyResult {
    or_builtin(t, find(t, &function.globals.as_value(), name)?, function, name)
}

pub fn load_name(t: &Thread, function: &Function, namespace: &Value, name: &Str) -> PyResult {
    find(t, namespace, name)?
        .map_or_else(|| or_builtin(t, function.globals.get(t, &name.as_value())?, function, name), Ok)
}
