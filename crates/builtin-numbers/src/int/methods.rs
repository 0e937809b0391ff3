//! The named methods and attributes of `int`.

use super::{exact, view};
use taipan_core::Int;
use taipan_core::number::{self, OrRaise};
use taipan_core::prelude::*;
use taipan_numeric::{big, small};

/// The imaginary part, which is 0.
#[getter(Int, "imag")]
fn imag() -> i32 {
    0
}

/// The denominator as a fraction, which is 1.
#[getter(Int, "denominator")]
fn denominator() -> i32 {
    1
}

/// Count the binary digits of the absolute value, without leading zeros.
///
/// >>> (1000).bit_length()
/// 10
#[method(Int, "bit_length(self, /)")]
fn bit_length(this: &Value) -> u64 {
    view(this).limbs().bit_length()
}

/// Count the ones among the binary digits of the absolute value.
///
/// >>> (0b1101_0001).bit_count()
/// 4
#[method(Int, "bit_count(self, /)")]
fn bit_count(this: &Value) -> u64 {
    view(this).limbs().count_ones()
}

/// Give the number and 1, as a numerator and a denominator.
///
/// >>> (-7).as_integer_ratio()
/// (-7, 1)
#[method(Int, "as_integer_ratio(self, /)")]
fn as_integer_ratio(this: &Value) -> (Value, i32) {
    (exact(this), 1)
}

/// True for every int, so that ints and floats can be asked alike.
#[method(Int, "is_integer(self, /)")]
fn is_integer(_this: &Value) -> bool {
    true
}

/// Round to a multiple of 10 ** -ndigits, with ties going to the even one.
#[method(Int, "__round__(self, ndigits=None, /)")]
fn round(t: &Thread, this: &Value, places: Option<&Value>) -> PyResult {
    match places.map(|places| number::to_isize_clamped(t, places)).transpose()? {
        Some(places @ -18..0) if let Some(small) = this.as_small() => {
            let unit = 10i64.pow(places.unsigned_abs() as u32);
            let (units, rest) = (small.div_euclid(unit), small.rem_euclid(unit));
            Ok((small - rest + if 2 * rest + (units & 1) > unit { unit } else { 0 }).into())
        }
        Some(places @ ..0) => {
            big::round_to_tens(&view(this).limbs().to_big(), places.unsigned_abs() as u64).or_raise(t).map(Value::from)
        }
        _ => Ok(exact(this)),
    }
}

#[method(Int, "__getnewargs__(self, /)")]
fn new_arguments(this: &Value) -> (Value,) {
    (exact(this),)
}

/// Give the size in bytes that the number has when it is stored as an object.
#[method(Int, "__sizeof__(self, /)")]
fn size(this: &Value) -> usize {
    24 + size_of::<u32>() * view(this).limbs().digits().len().max(1)
}

fn is_little_endian(t: &Thread, byte_order: &Str) -> PyResult<bool> {
    match byte_order.as_ascii() {
        Some("little") => Ok(true),
        Some("big") => Ok(false),
        _ => raise!(t, ValueError, "byteorder must be either 'little' or 'big'"),
    }
}

/// Encode the number in `length` bytes, or raise OverflowError if it does not fit.
///
/// `byteorder` is 'big' or 'little'. A negative number needs `signed`, and is written in two's complement.
#[method(Int, "to_bytes(self, /, length=1, byteorder='big', *, signed=False)")]
fn to_bytes(t: &Thread, this: &Value, length: isize, byte_order: &Str, signed: bool) -> PyResult<Ref<Bytes>> {
    let little_endian = is_little_endian(t, byte_order)?;
    let Ok(length) = usize::try_from(length) else { raise!(t, ValueError, "length argument must be non-negative") };
    let mut outcome = Ok(());
    let bytes = Bytes::overwrite(t, length, |out| outcome = view(this).limbs().to_bytes(out, little_endian, signed))?;
    outcome.or_raise(t).map(|()| bytes)
}

/// Decode a number from a bytes-like object or an iterable of bytes.
///
/// `byteorder` is 'big' or 'little'. With `signed`, the bytes are read as two's complement.
#[class_method(Int, "from_bytes(cls, /, bytes, byteorder='big', *, signed=False)")]
fn from_bytes(t: &Thread, class: &Type, source: &Value, byte_order: &Str, signed: bool) -> PyResult {
    let little_endian = is_little_endian(t, byte_order)?;
    let bytes = if source.is_exactly::<Bytes>() || source.is_exactly::<ByteArray>() {
        source.clone()
    } else {
        convert(t, source)?
    };
    let int = Buffer::with_bytes(t, &bytes, |bytes| {
        Ok(match small::from_bytes(bytes, little_endian, signed) {
            Some(int) => int.into(),
            None => big::from_bytes(bytes, little_endian, signed).into(),
        })
    })?;
    crate::as_instance_of::<Int>(t, class, int)
}

/// `bytes(source)`, except that an integer is not taken for a length.
fn convert(t: &Thread, source: &Value) -> PyResult {
    let make_bytes = |source: &Value| call!(t, &Bytes::static_type().as_value(), source);
    if source.class().lookup(intern!("__bytes__")).is_some() {
        return make_bytes(source);
    }
    if Buffer::is_supported_by(source) {
        return Ok(Bytes::new(&Buffer::strided(t, source)?.to_vec()).into());
    }
    match t.catch::<exception::TypeError, _>(ops::iter(t, source))? {
        Some(items) if !source.is_instance::<Str>() => make_bytes(&items),
        _ => raise!(t, TypeError, "cannot convert '{}' object to bytes", source.type_name()),
    }
}
