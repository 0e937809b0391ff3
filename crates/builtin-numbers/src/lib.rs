//! What Python sees of `int`, `bool`, `float` and `complex`, and the built-in functions on numbers.
#![forbid(unsafe_code)]

mod boolean;
mod complex;
mod float;
mod format;
mod functions;
mod int;

use taipan_core::native::BUILTINS;
use taipan_core::prelude::*;
use taipan_core::{Bool, Complex, Float, Int};

#[module_init(BUILTINS)]
fn add_classes(_t: &Thread, builtins: &Module) -> PyResult<()> {
    builtins.add_class::<Bool>();
    builtins.add_class::<Complex>();
    builtins.add_class::<Float>();
    builtins.add_class::<Int>();
    Ok(())
}

/// What a class method returns: the built-in `value` itself, or the subclass called with it.
fn as_instance_of<C: NativeClass>(t: &Thread, class: &Type, value: Value) -> PyResult {
    if std::ptr::eq(class, C::static_type()) { Ok(value) } else { call!(t, &class.as_value(), value) }
}
