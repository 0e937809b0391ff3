//! The functions that spell a generic operation.

use taipan_core::native::BUILTINS;
use taipan_core::prelude::*;
use taipan_core::{audit, instance};

/// The number of items in a container.
#[function(BUILTINS, "len(obj, /)")]
fn len(t: &Thread, object: &Value) -> PyResult<usize> {
    ops::length(t, object)
}

/// Tell whether an object is an instance of a class, or of any class in a tuple or union.
#[function(BUILTINS, "isinstance(obj, class_or_tuple, /)")]
fn isinstance(t: &Thread, object: &Value, classes: &Value) -> PyResult<bool> {
    ops::is_instance(t, object, classes)
}

/// Tell whether a class is or derives from another, or any class in a tuple or union.
#[function(BUILTINS, "issubclass(cls, class_or_tuple, /)")]
fn issubclass(t: &Thread, class: &Value, classes: &Value) -> PyResult<bool> {
    ops::is_subclass(t, class, classes)
}

/// Tell whether the object's class lets it be called.
#[function(BUILTINS, "callable(obj, /)")]
fn callable(object: &Value) -> bool {
    ops::is_callable(object)
}

/// An int that is the same for objects that are equal, as dicts and sets need.
#[function(BUILTINS, "hash(obj, /)")]
fn hash(t: &Thread, object: &Value) -> PyResult<i64> {
    ops::hash(t, object)
}

/// An int that no other object has while this one lives.
#[function(BUILTINS, "id(obj, /)")]
fn id(t: &Thread, object: &Value) -> PyResult<u64> {
    audit!(t, "builtins.id", object.identity())?;
    instance::reveal_identity(object);
    Ok(object.identity())
}

/// Text that describes an object to a programmer, and often is code that would make it.
#[function(BUILTINS, "repr(obj, /)")]
fn repr(t: &Thread, object: &Value) -> PyResult<Ref<Str>> {
    ops::repr(t, object)
}

/// Like repr(), with an escape in place of each character outside ASCII.
#[function(BUILTINS, "ascii(obj, /)")]
fn ascii(t: &Thread, object: &Value) -> PyResult<Ref<Str>> {
    ops::ascii(t, object)
}

/// Turn a value into text as its __format__ method reads the specification.
#[function(BUILTINS, "format(value, format_spec='', /)")]
fn format(t: &Thread, value: &Value, spec: Option<&Str>) -> PyResult<Ref<Str>> {
    ops::format(t, value, spec.unwrap_or(Str::empty()))
}

/// The magnitude of a number.
#[function(BUILTINS, "abs(x, /)")]
fn abs(t: &Thread, number: &Value) -> PyResult {
    ops::absolute(t, number)
}

/// The pair (x // y, x % y).
#[function(BUILTINS, "divmod(x, y, /)")]
fn divmod(t: &Thread, dividend: &Value, divisor: &Value) -> PyResult {
    ops::divmod(t, dividend, divisor)
}

/// Raise base to a power. With a modulus the result is reduced by it, which ints do without a huge intermediate.
#[function(BUILTINS, "pow(base, exp, mod=None)")]
fn pow(t: &Thread, base: &Value, exponent: &Value, modulus: &Value) -> PyResult {
    ops::power(t, base, exponent, modulus)
}
