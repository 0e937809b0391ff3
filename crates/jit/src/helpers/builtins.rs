//! For `intrinsics/builtins.yaml`.

use taipan_builtin_containers::iterators::{Enumerate, Reversed, Zip};
use taipan_core::prelude::*;
use taipan_core::{Range, Set};
use taipan_numeric::small;

pub use super::math::fabs as float_absolute;
pub use super::operations::list_push as list_append;
pub use ops::{is_callable, is_instance, iter};

pub fn identity<Number>(number: Number) -> Number {
    number
}

pub fn length(t: &Thread, value: &Value) -> PyResult<i64> {
    ops::length(t, value).map(|length| length as i64)
}

pub fn is_subclass(class: &Value, base: &Type) -> Option<bool> {
    class.downcast::<Type>().map(|class| class.is_subtype(base))
}

pub fn address(object: &Value) -> Option<i64> {
    taipan_core::instance::reveal_identity(object);
    Some(object.identity() as i64).filter(|&address| address >= 0 && !taipan_core::import::audit::is_active())
}

pub fn type_of(value: &Value) -> Value {
    value.class().to_value()
}

pub fn int_absolute(number: i64) -> Option<i64> {
    number.checked_abs()
}

/// The first of two that are equal, or that have no order.
pub fn minimum<Number: PartialOrd>(first: Number, second: Number) -> Number {
    if second < first { second } else { first }
}

pub fn maximum<Number: PartialOrd>(first: Number, second: Number) -> Number {
    if second > first { second } else { first }
}

pub fn minimum_of_three(first: i64, second: i64, third: i64) -> i64 {
    first.min(second).min(third)
}

pub fn maximum_of_three(first: i64, second: i64, third: i64) -> i64 {
    first.max(second).max(third)
}

pub fn lesser(t: &Thread, first: &Value, second: &Value) -> PyResult {
    Ok(if ops::compare_truth(t, second, first, Comparison::Lt)? { second } else { first }.clone())
}

pub fn greater(t: &Thread, first: &Value, second: &Value) -> PyResult {
    Ok(if ops::compare_truth(t, second, first, Comparison::Gt)? { second } else { first }.clone())
}

pub fn truncate(number: f64) -> Option<i64> {
    (number.abs() < -(i64::MIN as f64)).then_some(number as i64)
}

pub fn divide_with_remainder(dividend: i64, divisor: i64) -> Option<Value> {
    small::div_mod(dividend, divisor).map(Value::from)
}

pub fn character(code: i64) -> Option<Ref<Str>> {
    u8::try_from(code).ok().map(|code| Str::latin1(code).to_ref())
}

pub fn ordinal(text: &Str) -> Option<i64> {
    (text.len() == 1).then(|| text.as_text().at(0).into())
}

pub fn construct<Class: NativeClass>(t: &Thread, arguments: &[Value]) -> PyResult {
    ops::call(t, &Class::static_type().as_value(), Args::new(arguments))
}

pub const RANGE: fn(&Thread, &[Value]) -> PyResult = construct::<Range>;
pub const ENUMERATE: fn(&Thread, &[Value]) -> PyResult = construct::<Enumerate>;
pub const ZIP: fn(&Thread, &[Value]) -> PyResult = construct::<Zip>;

pub fn reversed(t: &Thread, sequence: &Value) -> PyResult {
    construct::<Reversed>(t, std::slice::from_ref(sequence))
}

pub fn list_pop(t: &Thread, list: &List) -> PyResult {
    list.pop().ok_or_else(|| error!(t, IndexError, "pop from empty list"))
}

pub fn list_pop_at(list: &List, index: i64) -> Option<Value> {
    list.remove(usize::try_from(if index < 0 { index + list.len() as i64 } else { index }).ok()?)
}

pub fn list_insert(t: &Thread, list: &List, index: i64, item: Value) -> PyResult<()> {
    list.try_insert(t, if index < 0 { (index + list.len() as i64).max(0) } else { index } as usize, item)
}

pub fn dict_get(t: &Thread, dict: &Dict, key: &Value) -> PyResult {
    dict.get(t, key).map(Value::from)
}

pub fn dict_get_or(t: &Thread, dict: &Dict, key: &Value, default: &Value) -> PyResult {
    Ok(dict.get(t, key)?.unwrap_or_else(|| default.clone()))
}

pub fn set_add(t: &Thread, set: &Set, item: Value) -> PyResult<()> {
    set.add(t, item)
}

pub fn get_attribute(t: &Thread, object: &Value, name: &Str) -> PyResult {
    ops::get_attribute(t, object, name)
}

pub fn get_attribute_or(t: &Thread, object: &Value, name: &Str, default: &Value) -> PyResult {
    Ok(ops::find_attribute(t, object, name)?.unwrap_or_else(|| default.clone()))
}

pub fn has_attribute(t: &Thread, object: &Value, name: &Str) -> PyResult<bool> {
    Ok(ops::find_attribute(t, object, name)?.is_some())
}

pub fn same_text(text: &Str) -> Ref<Str> {
    text.to_ref()
}
