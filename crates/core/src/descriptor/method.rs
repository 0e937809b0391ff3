//! The methods of built-in classes, and the wrappers that show their slots as methods.

use super::{BuiltinFunction, Descriptor};
use crate::native::{NativeFn, NativeFunction};
use crate::prelude::*;
use crate::types::{SlotFunction, Special};
use std::cell::Cell;

impl Descriptor {
    #[inline]
    fn bind(&self, function: &'static NativeFunction, receiver: Value) -> Value {
        let bound = BuiltinFunction::new(function, receiver);
        bound.c_definition.set(self.c_definition.get());
        bound.into()
    }
}

/// A method of a built-in class, before it is bound.
#[class("method_descriptor", flag = METHOD_DESCRIPTOR)]
pub struct MethodDescriptor {
    pub common: Descriptor,
    pub c_vectorcall: Cell<usize>,
    #[untraced]
    pub call: NativeFn,
    pub function: &'static NativeFunction,
}

impl MethodDescriptor {
    /// `function` is only ever called with an instance of `owner`.
    pub fn new(owner: &Type, function: &'static NativeFunction) -> Ref<Self> {
        let common = Descriptor::new(owner, Str::interned(function.name));
        Self { common, c_vectorcall: Cell::new(0), call: function.call, function }.allocate()
    }

    #[inline]
    pub fn owner(&self) -> &Type {
        &self.common.owner
    }

    #[inline]
    pub fn call_on(&self, t: &Thread, receiver: &Value, args: Args) -> PyResult {
        self.common.check(t, receiver)?;
        (self.call)(t, receiver, args)
    }
}

#[slot(MethodDescriptor, descriptor_get)]
fn bind_method(t: &Thread, this: &MethodDescriptor, instance: Option<&Value>, _owner: Option<&Value>) -> PyResult {
    let Some(instance) = instance else { return Ok(this.to_value()) };
    this.common.check(t, instance)?;
    Ok(this.common.bind(this.function, instance.clone()))
}

#[slot(MethodDescriptor, call, "method(*args, **kwargs)")]
fn call_method(t: &Thread, this: &MethodDescriptor, args: Args) -> PyResult {
    match args.split_first() {
        Some((receiver, args)) => this.call_on(t, receiver, args),
        None => {
            raise!(t, TypeError, "unbound method {}.{}() needs an argument", this.owner().qualname(), this.common.name)
        }
    }
}

/// A class method of a built-in class, before it is bound.
#[class("classmethod_descriptor")]
pub struct ClassMethodDescriptor {
    pub common: Descriptor,
    pub c_vectorcall: Cell<usize>,
    pub function: &'static NativeFunction,
}

impl ClassMethodDescriptor {
    pub fn new(owner: &Type, function: &'static NativeFunction) -> Ref<Self> {
        Self { common: Descriptor::new(owner, Str::interned(function.name)), c_vectorcall: Cell::new(0), function }
            .allocate()
    }

    fn check(&self, t: &Thread, class: &Value) -> PyResult<()> {
        let (name, owner) = (&self.common.name, &self.common.owner);
        match class.downcast::<Type>() {
            Some(class) if class.is_subtype(owner) => Ok(()),
            Some(class) => raise!(
                t,
                TypeError,
                "descriptor '{name}' requires a subtype of '{}' but received '{}'",
                owner.name(),
                class.name()
            ),
            None => raise!(
                t,
                TypeError,
                "descriptor '{name}' for type '{}' needs a type, not a '{}' as arg 2",
                owner.name(),
                class.type_name()
            ),
        }
    }
}

#[slot(ClassMethodDescriptor, descriptor_get)]
fn bind_class_method(
    t: &Thread,
    this: &ClassMethodDescriptor,
    instance: Option<&Value>,
    owner: Option<&Value>,
) -> PyResult {
    let class = Value::from(owner.cloned().or_else(|| instance.map(|instance| instance.class().to_value())));
    this.check(t, &class)?;
    Ok(this.common.bind(this.function, class))
}

#[slot(ClassMethodDescriptor, call, "method(*args, **kwargs)")]
fn call_class_method(t: &Thread, this: &ClassMethodDescriptor, args: Args) -> PyResult {
    let (class, args) = args.split_first().ok_or_else(|| this.common.needs_argument(t))?;
    this.check(t, class)?;
    (this.function.call)(t, class, args)
}

/// A slot of a built-in class, shown as a special method.
#[class("wrapper_descriptor", flag = METHOD_DESCRIPTOR)]
pub struct WrapperDescriptor {
    pub common: Descriptor,
    pub c_wrapped: Cell<usize>,
    pub special: &'static Special,
    #[untraced]
    pub function: SlotFunction,
}

impl WrapperDescriptor {
    /// `function` must be what `owner` has in the special's slot.
    pub fn new(owner: &Type, special: &'static Special, function: SlotFunction) -> Ref<Self> {
        Self { common: Descriptor::new(owner, special.name().to_ref()), c_wrapped: Cell::new(0), special, function }
            .allocate()
    }

    #[inline]
    pub fn owner(&self) -> &Type {
        &self.common.owner
    }

    pub fn call_on(&self, t: &Thread, receiver: &Value, args: Args) -> PyResult {
        if !receiver.class().is_subtype(self.owner()) {
            let (name, owner) = (self.special.text, self.owner().name());
            raise!(
                t,
                TypeError,
                "descriptor '{name}' requires a '{owner}' object but received a '{}'",
                receiver.type_name()
            );
        }
        t.check_stack(" while calling a Python object")?;
        self.special.invoke(t, self.function, receiver, args)
    }
}

#[slot(WrapperDescriptor, descriptor_get)]
fn bind_wrapper(t: &Thread, this: &WrapperDescriptor, instance: Option<&Value>, _owner: Option<&Value>) -> PyResult {
    let Some(instance) = instance else { return Ok(this.to_value()) };
    this.common.check(t, instance)?;
    Ok(MethodWrapper { header: Header::new(), descriptor: this.to_ref(), receiver: instance.clone() }.allocate().into())
}

#[slot(WrapperDescriptor, call, "wrapper(*args, **kwargs)")]
fn call_wrapper(t: &Thread, this: &WrapperDescriptor, args: Args) -> PyResult {
    let (receiver, args) = args.split_first().ok_or_else(|| this.common.needs_argument(t))?;
    this.call_on(t, receiver, args)
}

/// A slot of a built-in class, bound to an instance.
#[class("method-wrapper")]
pub struct MethodWrapper {
    header: Header,
    pub descriptor: Ref<WrapperDescriptor>,
    pub receiver: Value,
}

#[slot(MethodWrapper, call, "wrapper(*args, **kwargs)")]
fn call_bound_wrapper(t: &Thread, this: &MethodWrapper, args: Args) -> PyResult {
    this.descriptor.call_on(t, &this.receiver, args)
}
