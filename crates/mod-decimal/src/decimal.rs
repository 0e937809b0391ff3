//! The class `Decimal`, and how other values become its operands.

use std::borrow::Cow;
use std::cell::Cell;
use taipan_core::prelude::*;
use taipan_decimal::{Decimal as Number, Short};

/// A decimal floating-point number. It is made exactly, whatever the context's precision, from an int, a float, a
/// string, another Decimal, or a tuple of sign, digits and exponent.
#[class("decimal.Decimal", subclassable)]
pub struct Decimal {
    header: Header,
    /// -1 until it is computed.
    pub hash: Cell<i64>,
    number: Contents,
}

struct Contents(Number);

impl Trace for Contents {
    const HOLDS_REFERENCES: bool = false;
}

impl Decimal {
    #[inline(always)]
    pub fn new(number: Number) -> Self {
        Self { header: Header::new(), hash: Cell::new(-1), number: Contents(number) }
    }

    #[inline(always)]
    pub fn get(&self) -> &Number {
        &self.number.0
    }
}

#[inline(always)]
pub fn wrap(number: Number) -> Value {
    Decimal::new(number).allocate().into()
}

#[inline]
pub fn from_int(value: &Value) -> Option<Number> {
    value.as_small().map(Number::from).or_else(|| number::as_big(value).map(Number::from))
}

/// `None` unless the value is a decimal or an int.
#[inline(always)]
pub fn as_operand(value: &Value) -> Option<Cow<'_, Number>> {
    match value.downcast::<Decimal>() {
        Some(decimal) => Some(Cow::Borrowed(decimal.get())),
        None => from_int(value).map(Cow::Owned),
    }
}

#[inline(always)]
pub fn as_short(value: &Value) -> Option<Short> {
    match value.as_small() {
        Some(int) => Some(int.into()),
        None => value.downcast::<Decimal>()?.get().as_short(),
    }
}

#[cold]
pub fn cannot_convert(t: &Thread, value: &Value) -> Raised {
    error!(t, TypeError, "conversion from {} to Decimal is not supported", value.type_name())
}

#[inline(always)]
pub fn operand<'a>(t: &Thread, value: &'a Value) -> PyResult<Cow<'a, Number>> {
    as_operand(value).ok_or_else(|| cannot_convert(t, value))
}

/// The number itself.
#[getter(Decimal, "real")]
#[method(Decimal, "conjugate(self, /)")]
#[method(Decimal, "canonical(self, /)")]
#[method(Decimal, "__copy__(self, /)")]
fn itself(this: &Decimal) -> Value {
    this.to_value()
}

#[method(Decimal, "__deepcopy__(self, memo, /)")]
fn deep_copy(this: &Decimal, _memo: &Value) -> Value {
    this.to_value()
}

/// Zero.
#[getter(Decimal, "imag")]
fn imaginary(_this: &Decimal) -> Value {
    wrap(0.into())
}

#[method(Decimal, "__sizeof__(self, /)")]
fn size(this: &Decimal) -> usize {
    this.class().basic_size() + size_of_val(this.get().coefficient.heap_limbs())
}

#[slot(Decimal, truth)]
fn truth(this: &Decimal) -> bool {
    !this.get().is_zero()
}

#[slot(Decimal, hash)]
fn hash(t: &Thread, this: &Decimal) -> PyResult<i64> {
    if this.hash.get() == -1 {
        if this.get().is_signaling() {
            raise!(t, TypeError, "Cannot hash a signaling NaN value");
        }
        this.hash.set(this.get().hash().unwrap_or_else(|| ops::identity_hash(&this.as_value())));
    }
    Ok(this.hash.get())
}
