//! `types.MethodType`.

use taipan_core::prelude::*;
use taipan_core::{BoundMethod, import};

use crate::{attributes, mix};

#[slot(BoundMethod, new, "method(function, instance, /)")]
fn new(t: &Thread, _class: &Type, function: Value, instance: Value) -> PyResult<Ref<BoundMethod>> {
    if !ops::is_callable(&function) {
        raise!(t, TypeError, "first argument must be callable");
    }
    if instance.is_none() {
        raise!(t, TypeError, "instance must not be None");
    }
    Ok(BoundMethod::new(function, instance))
}

attributes!(BoundMethod, |this| {
    "__func__" => &this.function,
    "__self__" => &this.receiver,
});

#[getter(BoundMethod, "__doc__")]
fn doc(t: &Thread, this: &BoundMethod) -> PyResult {
    ops::get_attribute(t, &this.function, intern!("__doc__"))
}

/// What the method's class lacks is its function's.
#[slot(BoundMethod, get_attribute)]
fn get_attribute(t: &Thread, this: &BoundMethod, name: &Str) -> PyResult {
    if this.class().lookup(name).is_some() {
        return ops::generic_get_attribute(t, &this.as_value(), name);
    }
    t.check_stack(" while getting an attribute")?;
    ops::get_attribute(t, &this.function, name)
}

#[slot(BoundMethod, descriptor_get)]
fn stay_bound(this: &Value, _instance: Option<&Value>, _owner: Option<&Value>) -> Value {
    this.clone()
}

#[slot(BoundMethod, repr)]
fn repr(t: &Thread, this: &BoundMethod) -> PyResult<Ref<Str>> {
    let name = match ops::find_attribute(t, &this.function, intern!("__qualname__"))? {
        None => ops::find_attribute(t, &this.function, intern!("__name__"))?,
        name => name,
    };
    let name = name.as_ref().and_then(Value::downcast::<Str>).unwrap_or(intern!("?"));
    Str::concat(t, &[intern!("<bound method "), name, intern!(" of "), &*ops::repr(t, &this.receiver)?, intern!(">")])
}

#[slot(BoundMethod, compare)]
fn compare(t: &Thread, this: &BoundMethod, other: &Value, comparison: Comparison) -> PyResult {
    let Some(other) = other.downcast::<BoundMethod>().filter(|_| comparison.is_equality()) else {
        return Ok(Value::not_implemented());
    };
    let is_same = ops::same_or_equal(t, &this.function, &other.function)? && this.receiver.is(&other.receiver);
    Ok(comparison.holds(&is_same, &true).into())
}

#[slot(BoundMethod, hash)]
fn hash(t: &Thread, this: &BoundMethod) -> PyResult<i64> {
    t.check_stack(" while hashing")?;
    Ok(mix(ops::identity_hash(&this.receiver), ops::hash(t, &this.function)?))
}

/// Return how to find the method again, for pickling.
#[method(BoundMethod, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &BoundMethod) -> PyResult {
    let name = ops::get_attribute(t, &this.function, intern!("__name__"))?;
    Ok((import::import_attribute(t, "builtins", "getattr")?, (&this.receiver, name)).into())
}
