//! `typing.Generic`. It is an ordinary class with no storage, so that it changes nothing about its subclasses' instances.

use crate::typing;
use taipan_core::descriptor::{BuiltinFunction, ClassMethod};
use taipan_core::native::NativeFunction;
use taipan_core::prelude::*;

static GENERIC: Global<Field<Option<Ref<Type>>>> = Global::new(Field::empty());

static CLASS_METHODS: [NativeFunction; 2] = [
    NativeFunction {
        name: "__class_getitem__",
        text_signature: "(cls, params, /)",
        doc: "Give the class its type parameters, or types for them.",
        call: |t, _, args| ops::call(t, &typing(t, "_generic_class_getitem")?, args),
    },
    NativeFunction {
        name: "__init_subclass__",
        text_signature: "(cls, /, *args, **kwargs)",
        doc: "Work out the type parameters of a new subclass.",
        call: |t, _, args| ops::call(t, &typing(t, "_generic_init_subclass")?, args),
    },
];

pub fn class(t: &Thread) -> PyResult<Ref<Type>> {
    if let Some(class) = GENERIC.get() {
        return Ok(class);
    }
    let namespace = Dict::new();
    namespace
        .set_str(intern!("__doc__"), "The base of classes that have type parameters, as `class Box[T]` does.".into());
    namespace.set_str(intern!("__slots__"), Tuple::empty().into());
    for method in &CLASS_METHODS {
        let function = BuiltinFunction::new(method, Value::none());
        namespace.set_str(&Str::interned(method.name), ClassMethod::new(function.into()).into());
    }
    let class = Type::create(t, "typing.Generic", &[], &namespace)?;
    ops::delete_attribute(t, &class.as_value(), intern!("__slots__"))?;
    GENERIC.set(Some(class.clone()));
    Ok(class)
}
