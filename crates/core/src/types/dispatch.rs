//! The slots of classes whose special methods are written in Python.

use super::{AttributeAccess, SlotId};
use crate::Function;
use crate::list::SequenceIterator;
use crate::ops::{Method, call_special, find_special};
use crate::prelude::*;
use std::slice::from_ref;

pub(super) fn new(t: &Thread, class: &Value, args: Args) -> PyResult {
    let function = ops::get_attribute(t, class, intern!("__new__"))?;
    args.with_first(class, |args| ops::call(t, &function, args))
}

pub(super) fn init(t: &Thread, this: &Value, args: Args) -> PyResult {
    let result = ops::get_special(t, this, intern!("__init__"))?.call(t, this, args)?;
    if !result.is_none() {
        raise!(t, TypeError, "__init__() should return None, not '{}'", result.type_name());
    }
    Ok(result)
}

pub(super) fn finalize(t: &Thread, this: &Value) -> PyResult<()> {
    let Some(method) = find_special(t, this, intern!("__del__"))? else { return Ok(()) };
    if method.call(t, this, Args::default()).is_err() {
        let shown =
            t.preserving_exception(|| ops::repr(t, method.callable()).map(|it| format!(" {it}")).unwrap_or_default());
        exception::write_unraisable(t, Some(&format!("Exception ignored while calling deallocator{shown}")), None);
    }
    Ok(())
}

pub(super) fn call(t: &Thread, this: &Value, args: Args) -> PyResult {
    ops::get_special(t, this, intern!("__call__"))?.call(t, this, args)
}

pub(super) fn get_attribute(t: &Thread, this: &Value, name: &Str) -> PyResult {
    let name_value = name.as_value();
    let arguments = from_ref(&*name_value);
    let Some(fallback) = this.class().lookup(intern!("__getattr__")) else {
        return call_special(t, this, intern!("__getattribute__"), arguments);
    };
    let found = match this.class().attribute_access() {
        AttributeAccess::GenericThenGetattr => ops::generic_find_attribute(t, this, name),
        _ => call_special(t, this, intern!("__getattribute__"), arguments).map(Some),
    };
    match t.catch::<exception::AttributeError, _>(found)?.flatten() {
        Some(value) => Ok(value),
        None => Method::of(t, fallback, this)?.call(t, this, Args::new(arguments)),
    }
}

fn assign(t: &Thread, this: &Value, key: &Value, value: Option<&Value>, [set, delete]: [&Str; 2]) -> PyResult<()> {
    match value {
        Some(value) => call_special(t, this, set, Borrowed::as_values(&[key.borrowed(), value.borrowed()])).map(drop),
        None => call_special(t, this, delete, from_ref(key)).map(drop),
    }
}

pub(super) fn set_attribute(t: &Thread, this: &Value, name: &Str, value: Option<&Value>) -> PyResult<()> {
    assign(t, this, &name.as_value(), value, [intern!("__setattr__"), intern!("__delattr__")])
}

pub(super) fn descriptor_set(t: &Thread, this: &Value, instance: &Value, value: Option<&Value>) -> PyResult<()> {
    assign(t, this, instance, value, [intern!("__set__"), intern!("__delete__")])
}

pub(super) fn set_item(t: &Thread, this: &Value, key: &Value, value: Option<&Value>) -> PyResult<()> {
    assign(t, this, key, value, [intern!("__setitem__"), intern!("__delitem__")])
}

pub(super) fn descriptor_get(t: &Thread, this: &Value, instance: Option<&Value>, owner: Option<&Value>) -> PyResult {
    let Some(get) = this.class().lookup(intern!("__get__")) else { return Ok(this.clone()) };
    let none = Value::none();
    let arguments = [this, instance.unwrap_or(&none), owner.unwrap_or(&none)].map(Value::borrowed);
    ops::call(t, &get, Args::new(Borrowed::as_values(&arguments)))
}

/// A special method that need not be there, even as the result of a descriptor.
#[inline]
fn optional(t: &Thread, this: &Value, name: &Str) -> PyResult<Option<Method>> {
    Ok(t.catch::<exception::AttributeError, _>(find_special(t, this, name))?.flatten())
}

/// A special method that a class can switch off by setting it to `None`.
fn enabled(t: &Thread, this: &Value, name: &Str, otherwise: &str) -> PyResult<Option<Method>> {
    match optional(t, this, name)? {
        Some(method) if method.callable().is_none() => raise!(t, TypeError, "'{}' {otherwise}", this.type_name()),
        method => Ok(method),
    }
}

pub(super) fn hash(t: &Thread, this: &Value) -> PyResult<i64> {
    let Some(method) = optional(t, this, intern!("__hash__"))?.filter(|it| !it.callable().is_none()) else {
        return Err(ops::unhashable(t, this));
    };
    let result = method.call(t, this, Args::default())?;
    match number::as_i64(&result) {
        Some(-1) => Ok(-2),
        Some(hash) => Ok(hash),
        None if number::is_int(&result) => ops::hash(t, &number::index(t, &result)?),
        None => raise!(t, TypeError, "__hash__ method should return an integer"),
    }
}

pub(super) fn compare(t: &Thread, this: &Value, other: &Value, op: Comparison) -> PyResult {
    let name = match op {
        Comparison::Lt => intern!("__lt__"),
        Comparison::Le => intern!("__le__"),
        Comparison::Eq => intern!("__eq__"),
        Comparison::Ne => intern!("__ne__"),
        Comparison::Gt => intern!("__gt__"),
        Comparison::Ge => intern!("__ge__"),
    };
    attempt(t, this, name, from_ref(other))
}

pub(super) fn truth(t: &Thread, this: &Value) -> PyResult<bool> {
    let Some(method) = enabled(t, this, intern!("__bool__"), "cannot be interpreted as a boolean")? else {
        return Ok(true);
    };
    returned_truth(t, &method.call(t, this, Args::default())?)
}

/// Checks what a `__bool__` returned.
pub fn returned_truth(t: &Thread, result: &Value) -> PyResult<bool> {
    result.as_bool().ok_or_else(|| error!(t, TypeError, "__bool__ should return bool, returned {}", result.type_name()))
}

pub(super) fn iter(t: &Thread, this: &Value) -> PyResult {
    match enabled(t, this, intern!("__iter__"), "object is not iterable")? {
        Some(method) => method.call(t, this, Args::default()),
        None if ops::is_sequence(this) => Ok(SequenceIterator::new(this.clone()).into()),
        None => raise!(t, TypeError, "'{}' object is not iterable", this.type_name()),
    }
}

pub(super) fn next(t: &Thread, this: &Value) -> PyResult<Option<Value>> {
    t.catch::<exception::StopIteration, _>(call_special(t, this, intern!("__next__"), &[]))
}

pub(super) fn length(t: &Thread, this: &Value) -> PyResult<usize> {
    returned_length(t, &call_special(t, this, intern!("__len__"), &[])?)
}

/// Checks what a `__len__` returned.
pub fn returned_length(t: &Thread, result: &Value) -> PyResult<usize> {
    if let Some(length @ 0..) = result.as_small() {
        return Ok(length as usize);
    }
    let result = number::index(t, result)?;
    if number::to_isize_clamped(t, &result)? < 0 {
        raise!(t, ValueError, "__len__() should return >= 0");
    }
    Ok(number::to_index(t, &result, exception::OverflowError::static_type())? as usize)
}

pub(super) fn get_item(t: &Thread, this: &Value, key: &Value) -> PyResult {
    call_special(t, this, intern!("__getitem__"), from_ref(key))
}

pub(super) fn contains(t: &Thread, this: &Value, item: &Value) -> PyResult<bool> {
    match enabled(t, this, intern!("__contains__"), "object is not a container")? {
        Some(method) => ops::truth(t, &method.call(t, this, Args::new(from_ref(item)))?),
        None => ops::contains_by_iterating(t, this, item),
    }
}

/// Calls a special method, and declines if there is none.
#[inline(always)]
fn attempt(t: &Thread, this: &Value, name: &Str, arguments: &[Value]) -> PyResult {
    match this.class().lookup(name) {
        Some(found) if found.is_exactly::<Function>() => ops::call_function_on(t, &found, this, arguments),
        _ => attempt_any(t, this, name, arguments),
    }
}

#[inline(never)]
fn attempt_any(t: &Thread, this: &Value, name: &Str, arguments: &[Value]) -> PyResult {
    optional(t, this, name)?.map_or(Ok(Value::not_implemented()), |method| method.call(t, this, Args::new(arguments)))
}

/// Tries both operands, since the caller sees one function in the slots of both.
pub(super) fn operator(
    t: &Thread,
    a: &Value,
    b: &Value,
    modulus: Option<&Value>,
    id: SlotId,
    [plain, reflected]: [&Str; 2],
) -> PyResult {
    let ask = |this, name, other: &Value| {
        let arguments = [other.borrowed(), modulus.unwrap_or(other).borrowed()];
        attempt(t, this, name, Borrowed::as_values(&arguments[..=usize::from(modulus.is_some())]))
    };
    let mut asks_right = !a.class().is(b.class()) && b.class().dispatches(id);
    if a.class().dispatches(id) {
        if asks_right && b.class().is_subtype(a.class()) && overrides(t, b, a, reflected)? {
            let result = ask(b, reflected, a)?;
            if !result.is_not_implemented() {
                return Ok(result);
            }
            asks_right = false;
        }
        let result = ask(a, plain, b)?;
        if !result.is_not_implemented() {
            return Ok(result);
        }
    }
    if asks_right { ask(b, reflected, a) } else { Ok(Value::not_implemented()) }
}

/// Whether the class of `derived` has a method of this name that the class of `base` does not.
fn overrides(t: &Thread, derived: &Value, base: &Value, name: &Str) -> PyResult<bool> {
    let Some(own) = ops::find_attribute(t, &derived.class().to_value(), name)? else { return Ok(false) };
    match ops::find_attribute(t, &base.class().to_value(), name)? {
        Some(inherited) => Ok(!own.is(&inherited) && ops::compare_truth(t, &inherited, &own, Comparison::Ne)?),
        None => Ok(true),
    }
}

pub(super) fn power(t: &Thread, a: &Value, b: &Value, modulus: &Value) -> PyResult {
    operator(t, a, b, modulus.unless_none(), SlotId::power, [intern!("__pow__"), intern!("__rpow__")])
}

pub(super) fn inplace_power(t: &Thread, a: &Value, b: &Value, _modulus: &Value) -> PyResult {
    call_special(t, a, intern!("__ipow__"), from_ref(b))
}
