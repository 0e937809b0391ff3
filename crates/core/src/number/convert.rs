//! Getting a number out of any object, through `__index__`, `__int__`, `__float__` and `__complex__`.

use super::{BigInt, Complex, Float, Int, IntView, OrRaise, as_exact_int, as_f64, as_i128, is_int, is_negative, text};
use crate::prelude::*;
use taipan_numeric::big;

#[inline]
pub fn has_index(value: &Value) -> bool {
    value.is_small() || value.class().slots().index.get().is_some()
}

/// Whether [`to_f64`] has a way to convert this.
pub fn is_real(value: &Value) -> bool {
    value.class().slots().to_float.get().is_some() || has_index(value)
}

/// Checks that a conversion `method` returned an instance of `class`. One of a subclass passes with a warning.
fn check_result(t: &Thread, result: &Value, class: &Type, method: std::fmt::Arguments) -> PyResult<()> {
    if std::ptr::eq(result.class(), class) {
        return Ok(());
    }
    let name = class.name();
    let complaint = format!("{method} returned non-{name} (type {})", result.type_name());
    if !result.class().is_subtype(class) {
        raise!(t, TypeError, "{complaint}");
    }
    let message = format!(
        "{complaint}.  The ability to return an instance of a strict subclass of {name} is deprecated, \
         and may be removed in a future version of Python."
    );
    exception::warn(t, exception::DeprecationWarning::static_type(), &message, 1)
}

fn checked_int(t: &Thread, result: &Value, method: &str) -> PyResult {
    check_result(t, result, Int::static_type(), format_args!("{method}"))?;
    Ok(as_exact_int(result).expect("the result was checked"))
}

/// `operator.index`: an exact int.
#[inline]
pub fn index(t: &Thread, value: &Value) -> PyResult {
    if value.is_small() { Ok(value.clone()) } else { index_of_object(t, value) }
}

fn index_of_object(t: &Thread, value: &Value) -> PyResult {
    match (as_exact_int(value), value.class().slots().index.get()) {
        (Some(int), _) => Ok(int),
        (None, Some(slot)) => checked_int(t, &slot(t, value)?, "__index__"),
        (None, None) => raise!(t, TypeError, "'{}' object cannot be interpreted as an integer", value.type_name()),
    }
}

/// `int(value)`.
pub fn to_int(t: &Thread, value: &Value) -> PyResult {
    if value.is_small() {
        return Ok(value.clone());
    }
    if let Some(number) = value.as_immediate_float() {
        return truncate(t, number);
    }
    if let Some(slot) = value.class().slots().to_int.get() {
        return checked_int(t, &slot(t, value)?, "__int__");
    }
    if has_index(value) {
        return index(t, value);
    }
    text::parse_int(t, value, 10)?.ok_or_else(|| {
        let name = value.type_name();
        error!(t, TypeError, "int() argument must be a string, a bytes-like object or a real number, not '{name}'")
    })
}

/// `int(number)`: truncates towards zero.
#[inline]
pub fn truncate(t: &Thread, number: f64) -> PyResult {
    const WORD_RANGE: f64 = (1_u64 << 63) as f64;
    if number.abs() < WORD_RANGE { Ok((number as i64).into()) } else { Ok(big::from_f64(number).or_raise(t)?.into()) }
}

/// Through `__index__`.
pub fn to_big(t: &Thread, value: &Value) -> PyResult<BigInt> {
    super::as_big(value).map_or_else(|| to_big(t, &index(t, value)?), Ok)
}

/// Through `__index__`, clamped to a range that is wider than any C type's.
pub fn to_i128_clamped(t: &Thread, value: &Value) -> PyResult<i128> {
    let int = index(t, value)?;
    Ok(as_i128(&int).unwrap_or(if is_negative(&int) { i128::MIN } else { i128::MAX }))
}

#[inline]
fn to_c_type<T: TryFrom<i128>>(t: &Thread, value: &Value, name: &str) -> PyResult<T> {
    let number = match value.as_small() {
        Some(small) => small.into(),
        None => to_i128_clamped(t, value)?,
    };
    T::try_from(number).map_err(|_| error!(t, OverflowError, "Python int too large to convert to C {name}"))
}

/// Through `__index__`, with an `OverflowError` if it does not fit; likewise the next three.
#[inline]
pub fn to_i32(t: &Thread, value: &Value) -> PyResult<i32> {
    to_c_type(t, value, "int")
}

#[inline]
pub fn to_i64(t: &Thread, value: &Value) -> PyResult<i64> {
    to_c_type(t, value, "long")
}

#[inline]
pub fn to_isize(t: &Thread, value: &Value) -> PyResult<isize> {
    to_c_type(t, value, "ssize_t")
}

pub fn to_u64(t: &Thread, value: &Value) -> PyResult<u64> {
    let int = index(t, value)?;
    if is_negative(&int) {
        raise!(t, OverflowError, "can't convert negative value to unsigned int");
    }
    to_c_type(t, &int, "unsigned long")
}

/// Through `__index__`: the low 64 bits, in two's complement.
pub fn to_u64_masked(t: &Thread, value: &Value) -> PyResult<u64> {
    Ok(IntView::of(&index(t, value)?).expect("an index is an int").limbs().wrapping_u64())
}

/// Through `__index__`, clamped to the range.
#[inline]
pub fn to_isize_clamped(t: &Thread, value: &Value) -> PyResult<isize> {
    match value.as_small() {
        Some(small) => Ok(small as isize),
        None => Ok(to_i128_clamped(t, value)?.clamp(isize::MIN as i128, isize::MAX as i128) as isize),
    }
}

/// Through `__index__`, with `class` for "cannot fit 'int' into an index-sized integer".
#[inline]
pub fn to_index(t: &Thread, value: &Value, class: &Type) -> PyResult<isize> {
    match value.as_small() {
        Some(small) => Ok(small as isize),
        None => isize::try_from(to_i128_clamped(t, value)?)
            .map_err(|_| error!(t, class = class, "cannot fit '{}' into an index-sized integer", value.type_name())),
    }
}

/// The float nearest to any instance of `int`, or `None` for another object.
#[inline]
pub fn int_to_f64(t: &Thread, value: &Value) -> PyResult<Option<f64>> {
    match value.as_small() {
        Some(small) => Ok(Some(small as f64)),
        None if !is_int(value) => Ok(None),
        None => boxed_int_to_f64(t, value),
    }
}

fn boxed_int_to_f64(t: &Thread, value: &Value) -> PyResult<Option<f64>> {
    IntView::of(value).map(|int| int.limbs().to_f64()).transpose().or_raise(t)
}

/// Through `__float__` or `__index__`, unless it is an instance of `float`.
#[inline]
pub fn to_f64(t: &Thread, value: &Value) -> PyResult<f64> {
    match value.as_immediate_float().or_else(|| Some(value.as_small()? as f64)) {
        Some(number) => Ok(number),
        None => object_to_f64(t, value),
    }
}

fn object_to_f64(t: &Thread, value: &Value) -> PyResult<f64> {
    match as_f64(value) {
        Some(number) => Ok(number),
        None => convert_real(t, value)?
            .ok_or_else(|| error!(t, TypeError, "must be real number, not {}", value.type_name())),
    }
}

fn convert_real(t: &Thread, value: &Value) -> PyResult<Option<f64>> {
    if let Some(slot) = value.class().slots().to_float.get() {
        let result = slot(t, value)?;
        check_result(t, &result, Float::static_type(), format_args!("{}.__float__", value.type_name()))?;
        Ok(as_f64(&result))
    } else if has_index(value) {
        int_to_f64(t, &index(t, value)?)
    } else {
        Ok(None)
    }
}

/// `float(value)`.
pub fn to_float(t: &Thread, value: &Value) -> PyResult {
    if value.is_exactly::<Float>() {
        return Ok(value.clone());
    }
    let converted = if value.is_exactly::<Str>() { None } else { convert_real(t, value)? };
    converted.map_or_else(|| text::parse_float(t, value), Ok).map(Value::from)
}

/// The result of `__complex__`, if the object has that method.
pub fn call_complex_method(t: &Thread, value: &Value) -> PyResult<Option<taipan_numeric::Complex>> {
    let Some(method) = ops::lookup_special(t, value, intern!("__complex__"))? else { return Ok(None) };
    let result = call!(t, &method)?;
    check_result(t, &result, Complex::static_type(), format_args!("__complex__"))?;
    Ok(result.downcast().map(Complex::get))
}

/// Through `__complex__`, `__float__` or `__index__`, unless it is an instance of `complex`.
pub fn to_complex(t: &Thread, value: &Value) -> PyResult<taipan_numeric::Complex> {
    let known = match value.downcast::<Complex>() {
        None if value.header().is_some() => call_complex_method(t, value)?,
        complex => complex.map(Complex::get),
    };
    known.map_or_else(|| Ok(to_f64(t, value)?.into()), Ok)
}

impl crate::native::FromArg<'_> for taipan_numeric::Complex {
    fn from_arg(t: &Thread, value: &Value, _: crate::native::Parameter) -> PyResult<Self> {
        to_complex(t, value)
    }
}

impl crate::native::FromArg<'_> for BigInt {
    fn from_arg(t: &Thread, value: &Value, _: crate::native::Parameter) -> PyResult<Self> {
        to_big(t, value)
    }
}
