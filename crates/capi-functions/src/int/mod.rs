//! Ints, to and from C's integer types and text.

mod digits;

use crate::prelude::*;
use taipan_core::number::IntView;

macro_rules! constructors {
    ($($name:ident $(, $alias:ident)*: $ty:ty = $make:ident;)*) => {$(
        #[export($($alias),*)]
        fn $name(number: $ty) -> Exposed {
            Exposed::$make(number.into())
        }
    )*};
}

constructors! {
    PyLong_FromInt32: i32 = signed;
    PyLong_FromUInt32: u32 = unsigned;
    PyLong_FromLong, PyLong_FromLongLong, PyLong_FromSsize_t, PyLong_FromInt64: i64 = signed;
    PyLong_FromUnsignedLong, PyLong_FromUnsignedLongLong, PyLong_FromSize_t, PyLong_FromUInt64, PyLong_FromVoidPtr: u64 = unsigned;
}

#[export]
fn PyLong_FromDouble(t: &Thread, number: f64) -> PyResult {
    number::truncate(t, number)
}

fn check_base(t: &Thread, base: c_int) -> PyResult<u32> {
    match base {
        0 | 2..=36 => Ok(base as u32),
        _ => raise!(t, ValueError, "int() arg 2 must be >= 2 and <= 36"),
    }
}

#[export]
fn PyLong_FromString(t: &Thread, text: &CStr, mut end: Out<*const c_char>, base: c_int) -> PyResult {
    let base = check_base(t, base)?;
    end.put(text.as_ptr());
    let Some(int) = number::int_from_ascii(t, text.to_bytes(), base)? else {
        let shown: String = text.to_string_lossy().chars().take(200).collect();
        raise!(t, ValueError, "invalid literal for int() with base {base}: {}", ops::repr(t, &shown.into())?);
    };
    end.put(text.to_bytes().as_ptr_range().end.cast());
    Ok(int)
}

#[export]
fn PyLong_FromUnicodeObject(t: &Thread, text: &Str, base: c_int) -> PyResult<Option<Value>> {
    number::parse_int(t, &text.as_value(), check_base(t, base)?)
}

#[export]
fn _PyLong_Copy(int: &Value) -> PyResult {
    number::as_exact_int(int).ok_or_else(bad_internal_call)
}

/// For the conversions that do not call `__index__`.
#[inline]
fn require_int<'a>(t: &Thread, object: &'a Value) -> PyResult<&'a Value> {
    number::is_int(object).then_some(object).ok_or_else(|| error!(t, TypeError, "an integer is required"))
}

/// Through `__index__`, with one message for a number that is too large and another for one that is negative.
#[inline]
fn convert<T: TryFrom<i128>>(t: &Thread, object: &Value, too_large: &str, negative: &str) -> PyResult<T> {
    let small = object.as_small().and_then(|small| T::try_from(small.into()).ok());
    small.map_or_else(|| convert_any(t, object, too_large, negative), Ok)
}

#[inline(never)]
fn convert_any<T: TryFrom<i128>>(t: &Thread, object: &Value, too_large: &str, negative: &str) -> PyResult<T> {
    let number = number::to_i128_clamped(t, object)?;
    T::try_from(number).map_err(|_| error!(t, OverflowError, "{}", if number < 0 { negative } else { too_large }))
}

#[export]
fn PyLong_AsLong(t: &Thread, object: &Value) -> PyResult<i64> {
    number::to_i64(t, object)
}

#[export(_PyLong_AsInt)]
fn PyLong_AsInt(t: &Thread, object: &Value) -> PyResult<i32> {
    number::to_i32(t, object)
}

#[export]
fn PyLong_AsSsize_t(t: &Thread, object: &Value) -> PyResult<isize> {
    number::to_isize(t, require_int(t, object)?)
}

#[export]
pub fn PyLong_AsLongLong(t: &Thread, object: &Value) -> PyResult<i64> {
    convert(t, object, "int too big to convert", "int too big to convert")
}

#[export]
fn PyLong_AsUnsignedLong(t: &Thread, object: &Value) -> PyResult<u64> {
    number::to_u64(t, require_int(t, object)?)
}

#[export]
fn PyLong_AsSize_t(t: &Thread, object: &Value) -> PyResult<usize> {
    let too_large = "Python int too large to convert to C size_t";
    convert(t, require_int(t, object)?, too_large, "can't convert negative value to size_t")
}

#[export]
fn PyLong_AsUnsignedLongLong(t: &Thread, object: &Value) -> PyResult<u64> {
    convert(t, require_int(t, object)?, "int too big to convert", "can't convert negative int to unsigned")
}

#[export(PyLong_AsUnsignedLongLongMask)]
fn PyLong_AsUnsignedLongMask(t: &Thread, object: &Value) -> PyResult<u64> {
    number::to_u64_masked(t, object)
}

#[export(PyLong_AsLongLongAndOverflow)]
fn PyLong_AsLongAndOverflow(t: &Thread, object: Option<&Value>, overflow: &mut c_int) -> PyResult<i64> {
    *overflow = 0;
    let object = object.ok_or_else(bad_internal_call)?;
    let number = object.as_small().map_or_else(|| number::to_i128_clamped(t, object), |small| Ok(small.into()))?;
    Ok(number.try_into().unwrap_or_else(|_| {
        *overflow = number.signum() as c_int;
        -1
    }))
}

#[export]
fn PyLong_AsVoidPtr(t: &Thread, object: &Value) -> PyResult<*mut c_void> {
    match number::is_negative(object) {
        true => Ok(number::to_i64(t, object)? as *mut c_void),
        false => Ok(PyLong_AsUnsignedLong(t, object)? as *mut c_void),
    }
}

macro_rules! fixed_widths {
    ($($name:ident: $ty:ty, $c_name:literal;)*) => {$(
        #[export]
        fn $name(t: &Thread, object: &Value, mut out: Out<$ty>) -> PyResult<()> {
            match number::to_i128_clamped(t, object)? {
                ..0 if <$ty>::MIN == 0 => raise!(t, ValueError, "Cannot convert negative int"),
                number if let Ok(number) = number.try_into() => out.put(number),
                _ => raise!(t, OverflowError, concat!("Python int too large to convert to C ", $c_name)),
            }
            Ok(())
        }
    )*};
}

fixed_widths! {
    PyLong_AsInt32: i32, "int32_t";
    PyLong_AsInt64: i64, "int64_t";
    PyLong_AsUInt32: u32, "uint32_t";
    PyLong_AsUInt64: u64, "uint64_t";
}

#[export]
fn PyLong_AsDouble(t: &Thread, object: &Value) -> PyResult<f64> {
    number::int_to_f64(t, require_int(t, object)?)?.ok_or_else(bad_internal_call)
}

fn view<'a>(t: &Thread, object: &'a Value) -> PyResult<IntView<'a>> {
    IntView::of(object).ok_or_else(|| error!(t, TypeError, "expected int, got {}", object.class().full_name()))
}

#[export]
fn _PyLong_Sign(t: &Thread, int: &Value) -> PyResult<c_int> {
    let int = view(t, int)?;
    Ok(if int.limbs().negative { -1 } else { (!int.limbs().magnitude.is_empty()).into() })
}

#[export]
fn PyLong_GetSign(t: &Thread, int: &Value, mut sign: Out<c_int>) -> PyResult<()> {
    _PyLong_Sign(t, int).map(|found| sign.put(found))
}

#[export]
fn PyLong_IsPositive(t: &Thread, int: &Value) -> PyResult<bool> {
    Ok(_PyLong_Sign(t, int)? > 0)
}

#[export]
fn PyLong_IsNegative(t: &Thread, int: &Value) -> PyResult<bool> {
    Ok(_PyLong_Sign(t, int)? < 0)
}

#[export]
fn PyLong_IsZero(t: &Thread, int: &Value) -> PyResult<bool> {
    Ok(_PyLong_Sign(t, int)? == 0)
}

#[export]
fn _PyLong_NumBits(t: &Thread, int: &Value) -> PyResult<u64> {
    Ok(view(t, int)?.limbs().bit_length())
}

#[export]
fn PyUnstable_Long_IsCompact(t: &Thread, int: &Value) -> PyResult<bool> {
    Ok(view(t, int)?.limbs().digits().len() <= 1)
}

#[export]
fn PyUnstable_Long_CompactValue(t: &Thread, int: &Value) -> PyResult<isize> {
    number::to_isize(t, int)
}

#[export]
fn PyLong_GetInfo(t: &Thread) -> PyResult {
    taipan_core::import::import_attribute(t, "sys", "int_info")
}

#[export]
fn _PyLong_GCD(t: &Thread, a: &Value, b: &Value) -> PyResult {
    call!(t, &taipan_core::import::import_attribute(t, "math", "gcd")?, a, b)
}
