//! What built-in functions and the descriptors of built-in classes say about themselves.

use taipan_core::descriptor::{
    BuiltinFunction, ClassMethodDescriptor, Descriptor, GetSetDescriptor, MemberDescriptor, MethodDescriptor,
    MethodWrapper, WrapperDescriptor, present_as_members,
};
use taipan_core::function::current_builtins;
use taipan_core::prelude::*;
use taipan_core::{BoundMethod, Code, Complex, Function, Range, Slice};

fn unless_empty(text: &str) -> Value {
    Some(text).filter(|text| !text.is_empty()).into()
}

fn qualified(t: &Thread, class: &Type, name: &dyn std::fmt::Display) -> PyResult<String> {
    match ops::get_attribute(t, &class.as_value(), intern!("__qualname__"))?.downcast::<Str>() {
        Some(class) => Ok(format!("{class}.{name}")),
        None => raise!(t, TypeError, "<descriptor>.__objclass__.__qualname__ is not a unicode object"),
    }
}

/// How pickle gets an attribute back.
fn reduce_to_getattr(t: &Thread, owner: Value, name: Value) -> PyResult {
    let name_in_builtins = intern!("getattr").as_value();
    let getattr = ops::find_item(t, &current_builtins(t), &name_in_builtins)?
        .ok_or_else(|| error!(t, AttributeError, "getattr"))?;
    Ok((getattr, (owner, name)).into())
}

fn show(kind: &str, descriptor: &Descriptor) -> String {
    format!("<{kind} '{}' of '{}' objects>", descriptor.name, descriptor.owner.name())
}

macro_rules! descriptors {
    ($($class:ident, $kind:literal, $($signature:ident)? $(=> $reduce:ident)?;)*) => {$(
        const _: () = {
            #[slot($class, repr)]
            fn repr(this: &$class) -> String {
                show($kind, &this.common)
            }

            #[getter($class, "__name__")]
            fn name(this: &$class) -> Ref<Str> {
                this.common.name.clone()
            }

            #[getter($class, "__qualname__")]
            fn qualname(t: &Thread, this: &$class) -> PyResult<String> {
                qualified(t, &this.common.owner, &this.common.name)
            }

            #[getter($class, "__objclass__")]
            fn owner(this: &$class) -> Ref<Type> {
                this.common.owner.clone()
            }

            #[getter($class, "__doc__")]
            fn doc(this: &$class) -> Value {
                unless_empty(&this.documentation().text)
            }

            #[class_init($class)]
            fn members(_t: &Thread, dict: &Dict) -> PyResult<()> {
                present_as_members(dict, &["__name__", "__objclass__"]);
                Ok(())
            }

            $(
                #[getter($class, "__text_signature__")]
                fn text_signature(this: &$class) -> Value {
                    unless_empty(&this.documentation().$signature)
                }
            )?

            $(
                #[method($class, "__reduce__(self, /)")]
                fn $reduce(t: &Thread, this: &$class) -> PyResult {
                    reduce_to_getattr(t, this.common.owner.to_value(), this.common.name.to_value())
                }
            )?
        };
    )*};
}

descriptors! {
    MethodDescriptor, "method", signature => reduce;
    ClassMethodDescriptor, "method", signature;
    WrapperDescriptor, "slot wrapper", signature => reduce;
    MemberDescriptor, "member", => reduce;
    GetSetDescriptor, "attribute",;
}

fn equality(op: Comparison, equal: Option<bool>) -> Value {
    equal
        .filter(|_| op.is_equality())
        .map_or_else(Value::not_implemented, |equal| Value::bool(equal == (op == Comparison::Eq)))
}

fn hash_of_pair(receiver: u64, function: usize) -> i64 {
    (receiver.rotate_right(4) ^ (function as u64).rotate_right(4)) as i64 & i64::MAX
}

mod method_wrapper {
    use super::*;

    #[slot(MethodWrapper, repr)]
    fn repr(this: &MethodWrapper) -> String {
        let receiver = &this.receiver;
        format!("<method-wrapper '{}' of {} object at {:#x}>", name(this), receiver.type_name(), receiver.word())
    }

    #[slot(MethodWrapper, compare)]
    fn compare(this: &MethodWrapper, other: &Value, op: Comparison) -> Value {
        let is_same = |other: &MethodWrapper| {
            this.descriptor.as_ptr() == other.descriptor.as_ptr() && this.receiver.is(&other.receiver)
        };
        equality(op, other.downcast().map(is_same))
    }

    #[slot(MethodWrapper, hash)]
    fn hash(this: &MethodWrapper) -> i64 {
        hash_of_pair(this.receiver.word(), this.descriptor.as_ptr() as usize)
    }

    #[getter(MethodWrapper, "__self__")]
    fn receiver(this: &MethodWrapper) -> Value {
        this.receiver.clone()
    }

    #[getter(MethodWrapper, "__objclass__")]
    fn owner(this: &MethodWrapper) -> Value {
        this.descriptor.owner().into()
    }

    #[getter(MethodWrapper, "__name__")]
    fn name(this: &MethodWrapper) -> &'static Str {
        this.descriptor.special.name()
    }

    #[getter(MethodWrapper, "__qualname__")]
    fn qualname(t: &Thread, this: &MethodWrapper) -> PyResult<String> {
        qualified(t, this.descriptor.owner(), name(this))
    }

    #[getter(MethodWrapper, "__doc__")]
    fn doc(this: &MethodWrapper) -> Value {
        unless_empty(&this.descriptor.documentation().text)
    }

    #[getter(MethodWrapper, "__text_signature__")]
    fn text_signature(this: &MethodWrapper) -> Value {
        this.descriptor.special.text_signature.into()
    }

    #[method(MethodWrapper, "__reduce__(self, /)")]
    fn reduce(t: &Thread, this: &MethodWrapper) -> PyResult {
        reduce_to_getattr(t, this.receiver.clone(), name(this).into())
    }
}

mod builtin_function {
    use super::*;

    /// What a method is bound to. A module's function is no method.
    fn bound_to(this: &BuiltinFunction) -> Option<&Value> {
        this.receiver.as_ref().filter(|receiver| !receiver.is_instance::<Module>())
    }

    fn identity(this: &BuiltinFunction) -> (u64, usize) {
        (this.receiver.as_ref().map_or(0, Value::word), std::ptr::from_ref(this.function) as usize)
    }

    #[slot(BuiltinFunction, repr)]
    fn repr(this: &BuiltinFunction) -> String {
        match bound_to(this) {
            Some(receiver) => {
                format!("<built-in method {} of {} object at {:#x}>", name(this), receiver.type_name(), receiver.word())
            }
            None => format!("<built-in function {}>", name(this)),
        }
    }

    #[slot(BuiltinFunction, compare)]
    fn compare(this: &BuiltinFunction, other: &Value, op: Comparison) -> Value {
        equality(op, other.downcast().map(|other| identity(this) == identity(other)))
    }

    #[slot(BuiltinFunction, hash)]
    fn hash(this: &BuiltinFunction) -> i64 {
        let (receiver, function) = identity(this);
        hash_of_pair(receiver, function)
    }

    #[getter(BuiltinFunction, "__name__")]
    fn name(this: &BuiltinFunction) -> &'static str {
        this.function.name
    }

    #[getter(BuiltinFunction, "__qualname__")]
    fn qualname(t: &Thread, this: &BuiltinFunction) -> PyResult<String> {
        let Some(receiver) = bound_to(this) else { return Ok(name(this).to_owned()) };
        qualified(t, &receiver.downcast::<Type>().unwrap_or(receiver.class()).to_ref(), &name(this))
    }

    #[getter(BuiltinFunction, "__doc__")]
    fn doc(this: &BuiltinFunction) -> Value {
        unless_empty(&this.documentation().text)
    }

    #[getter(BuiltinFunction, "__text_signature__")]
    fn text_signature(this: &BuiltinFunction) -> Value {
        unless_empty(&this.documentation().signature)
    }

    #[getter(BuiltinFunction, "__self__")]
    fn receiver(this: &BuiltinFunction) -> Value {
        this.shown_receiver().into()
    }

    #[getter(BuiltinFunction, "__module__")]
    fn module(this: &BuiltinFunction) -> Option<Value> {
        this.module.get()
    }

    #[setter(BuiltinFunction, "__module__")]
    fn set_module(this: &BuiltinFunction, module: Option<&Value>) {
        this.module.set(module.cloned());
    }

    #[method(BuiltinFunction, "__reduce__(self, /)")]
    fn reduce(t: &Thread, this: &BuiltinFunction) -> PyResult {
        bound_to(this)
            .map_or_else(|| Ok(name(this).into()), |receiver| reduce_to_getattr(t, receiver.clone(), name(this).into()))
    }
}

macro_rules! members {
    ($($class:ident: $($name:literal)+;)*) => {$(
        const _: () = {
            #[class_init($class)]
            fn members(_t: &Thread, dict: &Dict) -> PyResult<()> {
                present_as_members(dict, &[$($name),+]);
                Ok(())
            }
        };
    )*};
}

members! {
    BuiltinFunction: "__module__";
    MethodWrapper: "__self__";
    Function: "__closure__" "__doc__" "__globals__" "__module__" "__builtins__";
    BoundMethod: "__func__" "__self__";
    Code: "co_argcount" "co_posonlyargcount" "co_kwonlyargcount" "co_stacksize" "co_flags" "co_nlocals" "co_consts"
        "co_names" "co_filename" "co_name" "co_qualname" "co_firstlineno" "co_linetable" "co_exceptiontable";
    Slice: "start" "stop" "step";
    Range: "start" "stop" "step";
    Complex: "real" "imag";
}
