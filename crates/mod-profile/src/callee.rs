//! What is being called, and what the report calls it.

use std::ptr;

use taipan_core::descriptor::{BuiltinFunction, MethodDescriptor};
use taipan_core::prelude::*;

/// The same for a native method however it was reached, and whatever it was bound to.
pub type Key = [usize; 2];

#[derive(Clone, Copy)]
pub enum Callee<'a> {
    Code(&'a Value),
    Function(&'a BuiltinFunction),
    Method(&'a MethodDescriptor),
}

impl<'a> Callee<'a> {
    /// `None` for what is not native, and for a method whose first argument cannot be its receiver.
    pub fn native(callable: &'a Value, first: &Value) -> Option<Self> {
        let method =
            || callable.downcast::<MethodDescriptor>().filter(|method| first.class().is_subtype(method.owner()));
        callable.downcast().map(Self::Function).or_else(|| method().map(Self::Method))
    }

    pub fn key(self) -> Key {
        match self {
            Self::Code(code) => [code.word() as usize, 0],
            Self::Function(it) => [ptr::from_ref(it.function).addr(), it.c_definition.get().addr()],
            Self::Method(it) => [ptr::from_ref(it.function).addr(), it.common.c_definition.get().addr()],
        }
    }

    /// A code object, or a string for what has none.
    pub fn label(self, t: &Thread) -> PyResult {
        match self {
            Self::Code(code) => Ok(code.clone()),
            Self::Function(function) => function_label(t, function),
            Self::Method(method) => ops::repr(t, &method.as_value()).map(Value::from),
        }
    }
}

fn function_label(t: &Thread, function: &BuiltinFunction) -> PyResult {
    let name = ops::str(t, &ops::get_attribute(t, &function.as_value(), intern!("__name__"))?)?;
    if let Some(method) = function.receiver.as_ref().and_then(|receiver| receiver.class().lookup(&name)) {
        return ops::repr(t, &method).map(Value::from);
    }
    let module = ops::get_attribute(t, &function.as_value(), intern!("__module__"))?;
    let module = module.downcast::<Str>().map(|module| format!("{module}.")).unwrap_or_default();
    let kind = if function.receiver.is_some() { "built-in method " } else { "" };
    Ok(format!("<{kind}{module}{name}>").into())
}
