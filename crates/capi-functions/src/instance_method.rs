//! The class `instancemethod`, with which C makes any callable bind as a Python function does.

use crate::prelude::*;
use taipan_core::{BoundMethod, descriptor};

/// Makes a callable take the instance that it is read from as its first argument.
#[class("instancemethod", flag = METHOD_DESCRIPTOR)]
struct InstanceMethod {
    header: Header,
    /// Exposed, since a macro reads it.
    function: Value,
}

#[export]
fn PyInstanceMethod_New(function: &Value) -> Ref<InstanceMethod> {
    InstanceMethod { header: Header::new(), function: Exposed::of(function).into_boxed() }.allocate()
}

#[export]
fn PyInstanceMethod_Function(method: &InstanceMethod) -> Lent {
    Lent::of(&method.function)
}

#[slot(InstanceMethod, new, "instancemethod(function, /)")]
fn new(t: &Thread, _class: &Type, function: &Value) -> PyResult<Ref<InstanceMethod>> {
    if !ops::is_callable(function) {
        raise!(t, TypeError, "first argument must be callable");
    }
    Ok(PyInstanceMethod_New(function))
}

#[slot(InstanceMethod, call)]
fn call(t: &Thread, this: &InstanceMethod, args: Args) -> PyResult {
    ops::call(t, &this.function, args)
}

#[slot(InstanceMethod, descriptor_get)]
fn bind(this: &InstanceMethod, instance: Option<&Value>, _owner: Option<&Value>) -> Value {
    instance.map_or_else(|| this.function.clone(), |it| BoundMethod::new(this.function.clone(), it.clone()).into())
}

#[slot(InstanceMethod, get_attribute)]
fn get_attribute(t: &Thread, this: &InstanceMethod, name: &Str) -> PyResult {
    match this.class().lookup(name).filter(|_| !name.equals("__doc__")) {
        Some(own) => descriptor::bind(t, own, &this.as_value()),
        None => ops::get_attribute(t, &this.function, name),
    }
}

#[getter(InstanceMethod, "__func__")]
fn function(this: &InstanceMethod) -> Value {
    this.function.clone()
}

#[slot(InstanceMethod, compare)]
fn compare(t: &Thread, this: &InstanceMethod, other: &Value, op: Comparison) -> PyResult {
    match other.downcast::<InstanceMethod>().filter(|_| op.is_equality()) {
        Some(other) => Ok((ops::same_or_equal(t, &this.function, &other.function)? == (op == Comparison::Eq)).into()),
        None => Ok(Value::not_implemented()),
    }
}

#[slot(InstanceMethod, repr)]
fn repr(t: &Thread, this: &InstanceMethod) -> PyResult<String> {
    let name = ops::find_attribute(t, &this.function, intern!("__name__"))?;
    let name = name.as_ref().and_then(Value::downcast).unwrap_or(intern!("?"));
    Ok(format!("<instancemethod {name} at {this:p}>"))
}
