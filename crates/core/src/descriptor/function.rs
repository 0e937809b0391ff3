//! Functions and bound methods that are not written in Python.

use crate::native::{NativeFn, NativeFunction};
use crate::prelude::*;
use std::cell::Cell;
use std::mem::offset_of;

/// What a function's Rust code gets as its `self`.
#[derive(Clone, Copy, PartialEq)]
enum Passes {
    Receiver,
    /// The receiver too, but Python is not shown it.
    Class,
    Itself,
}

/// A function or bound method that is not written in Python.
#[class("builtin_function_or_method", weakref, manual_trace)]
pub struct BuiltinFunction {
    header: Header,
    /// A `PyMethodDef`, or null.
    pub c_definition: Cell<*const ()>,
    pub receiver: Option<Value>,
    pub module: Field<Option<Value>>,
    c_weak_references: usize,
    pub c_vectorcall: Cell<usize>,
    /// As in `PyCMethodObject`.
    pub defining_class: Field<Option<Ref<Type>>>,
    pub call: NativeFn,
    pub function: &'static NativeFunction,
    passes: Passes,
}

const _: () = assert!(offset_of!(BuiltinFunction, receiver) == 24 && offset_of!(BuiltinFunction, defining_class) == 56);

impl Trace for BuiltinFunction {
    const HOLDS_REFERENCES: bool = true;

    fn trace(&self, visit: &mut Visitor) {
        self.receiver.trace(visit);
        self.module.trace(visit);
        self.defining_class.trace(visit);
    }

    /// The receiver stays, as the function relies on its type. Something mutable is in any cycle through it.
    fn sever(&mut self) {
        self.module.sever();
    }
}

impl BuiltinFunction {
    #[inline]
    fn make(function: &'static NativeFunction, receiver: Option<Value>, passes: Passes) -> Ref<Self> {
        Self {
            header: Header::new(),
            c_definition: Cell::new(std::ptr::null()),
            receiver,
            module: Field::empty(),
            c_weak_references: 0,
            c_vectorcall: Cell::new(0),
            defining_class: Field::empty(),
            call: function.call,
            function,
            passes,
        }
        .allocate()
    }

    /// `receiver` is what the function gets as its `self`: a module, or the object that it is bound to.
    #[inline]
    pub fn new(function: &'static NativeFunction, receiver: Value) -> Ref<Self> {
        Self::make(function, Some(receiver), Passes::Receiver)
    }

    pub fn static_method(function: &'static NativeFunction, class: &Type) -> Ref<Self> {
        Self::make(function, Some(class.to_value()), Passes::Class)
    }

    /// A function that gets this object as its `self`, so that one Rust function can serve many definitions.
    pub fn reflexive(function: &'static NativeFunction, receiver: Option<Value>) -> Ref<Self> {
        Self::make(function, receiver, Passes::Itself)
    }

    /// What `call` takes as its receiver.
    #[inline(always)]
    pub fn this(&self) -> Borrowed<'_> {
        match &self.receiver {
            Some(receiver) if self.passes != Passes::Itself => receiver.borrowed(),
            _ => self.as_value(),
        }
    }

    /// `__self__`.
    pub fn shown_receiver(&self) -> Option<&Value> {
        self.receiver.as_ref().filter(|_| self.passes != Passes::Class)
    }
}

#[slot(BuiltinFunction, call, "function(*args, **kwargs)")]
fn call(t: &Thread, this: &BuiltinFunction, args: Args) -> PyResult {
    (this.call)(t, &this.this(), args)
}
