//! Built-in functions, and the descriptors that classes hold.

use crate::native::NativeFunction;
use crate::prelude::*;

/// A function or bound method that is not written in Python.
#[class("builtin_function_or_method", weakref)]
pub struct BuiltinFunction {
    header: Header,
}

impl BuiltinFunction {
    /// `receiver` is what the function gets as its `self`: a module, or the object that it is bound to.
    pub fn new(_function: &'static NativeFunction, _receiver: Value) -> Ref<Self> { todo!() }
}
