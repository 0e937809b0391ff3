//! Turning `bytes` and `bytearray` into text and back, and pickling them.

use super::{Binary, BytesLike};
use crate::options::warn_about_bytes;
use crate::subject::Subject;
use taipan_core::prelude::*;
use taipan_core::str::Fits;
use taipan_text::{escape, hex};

/// Convert to text. `errors` names the handler for bytes that make no sense in the encoding: 'strict' raises
/// UnicodeDecodeError, and 'ignore', 'replace' and any registered name are also accepted.
#[method(Bytes, "decode(self, /, encoding='utf-8', errors='strict')")]
#[method(ByteArray, "decode(self, /, encoding='utf-8', errors='strict')")]
fn decode(t: &Thread, this: Binary, encoding: Option<&str>, errors: Option<&str>) -> PyResult<Ref<Str>> {
    crate::str::decode(t, &this, encoding, errors)
}

#[slot(Bytes, repr)]
fn bytes_repr(t: &Thread, this: &Bytes) -> PyResult<Ref<Str>> {
    let mut out = TextBuf::new();
    out.try_reserve(this.len() + 16).fits(t)?;
    escape::write_bytes_repr(&mut out, this.as_slice());
    Str::try_from_text(t, out.as_text())
}

#[slot(ByteArray, repr)]
fn bytearray_repr(t: &Thread, this: &ByteArray) -> PyResult<Ref<Str>> {
    let (mut out, contents) = (TextBuf::from(this.class().short_name()), this.view());
    let quote = escape::choose_quote(Text::Latin1(&contents));
    out.try_reserve(this.len() + 16).fits(t)?;
    out.push_latin1(&[b'(', b'b', quote]);
    // Unlike `bytes`, this escapes single quotes even between double ones.
    escape::write_ascii_escaped(&mut out, Text::Latin1(&contents), b'\'');
    out.push_latin1(&[quote, b')']);
    Str::try_from_text(t, out.as_text())
}

#[slot(Bytes, str)]
fn bytes_str(t: &Thread, this: &Bytes) -> PyResult<Ref<Str>> {
    warn_about_bytes(t, "str() on a bytes instance")?;
    bytes_repr(t, this)
}

#[slot(ByteArray, str)]
fn bytearray_str(t: &Thread, this: &ByteArray) -> PyResult<Ref<Str>> {
    warn_about_bytes(t, "str() on a bytearray instance")?;
    bytearray_repr(t, this)
}

/// The digits for `hex` methods and `binascii.hexlify`. A separator that will end up in a `str` must be ASCII.
pub fn hex_with_separator(
    t: &Thread,
    bytes: &[u8],
    separator: Option<&Value>,
    group: i32,
    for_str: bool,
) -> PyResult<Vec<u8>> {
    let Some(separator) = separator else { return Ok(hex::encode(bytes)) };
    let reported_len = ops::length(t, separator)?;
    let text = separator.downcast::<Str>().map(Str::as_text);
    let code = match text.or_else(|| separator.downcast().map(Bytes::as_slice).map(Text::Latin1)) {
        _ if reported_len != 1 => raise!(t, ValueError, "sep must be length 1."),
        Some(text) => text.get(0).unwrap_or(0),
        None => raise!(t, TypeError, "sep must be str or bytes."),
    };
    match u8::try_from(code) {
        Ok(separator) if separator.is_ascii() || !for_str => Ok(hex::encode_grouped(bytes, separator, group as isize)),
        _ => raise!(t, ValueError, "sep must be ASCII."),
    }
}

/// Two hexadecimal digits for each byte.
///
/// sep goes between groups of bytes_per_sep bytes, counted from the right, or from the left if that is negative.
///
/// >>> b'Taipan'.hex('-', 4)
/// '5461-6970616e'
#[method(Bytes, "hex(self, /, sep=?, bytes_per_sep=1)")]
#[method(ByteArray, "hex(self, /, sep=?, bytes_per_sep=1)")]
fn to_hex(t: &Thread, this: Binary, separator: Option<&Value>, group: i32) -> PyResult<Ref<Str>> {
    Str::try_from_text(t, Text::Latin1(&hex_with_separator(t, &this, separator, group, true)?))
}

/// The bytes that pairs of hexadecimal digits spell. Whitespace may stand between the pairs.
#[class_method(Bytes, "fromhex(cls, string, /)")]
#[class_method(ByteArray, "fromhex(cls, string, /)")]
fn from_hex(t: &Thread, class: &Type, digits: &Value) -> PyResult {
    let decoded = match digits.downcast::<Str>() {
        Some(text) if let Some(ascii) = text.as_ascii() => hex::decode_spaced(ascii.as_bytes()),
        Some(text) => Err(hex::DecodeError::NotADigit(text.as_text().chars().take_while(|&code| code < 0x80).count())),
        None if Buffer::is_supported_by(digits) => hex::decode_spaced(&BytesLike::read(t, digits)?),
        None => {
            raise!(t, TypeError, "fromhex() argument must be str or bytes-like, not {}", digits.class().full_name())
        }
    };
    let decoded = decoded.map_err(|error| match error {
        hex::DecodeError::NotADigit(at) => {
            error!(t, ValueError, "non-hexadecimal number found in fromhex() arg at position {at}")
        }
        hex::DecodeError::OddLength => {
            error!(t, ValueError, "fromhex() arg must contain an even number of hexadecimal digits")
        }
    })?;
    let plain: Value = if class.is_subtype(Bytes::static_type()) {
        Bytes::new(&decoded).into()
    } else {
        ByteArray::new(&decoded).into()
    };
    if std::ptr::eq(class, plain.class()) { Ok(plain) } else { call!(t, &class.as_value(), plain) }
}

/// The contents as an exact bytes object.
#[method(Bytes, "__bytes__(self, /)")]
fn to_bytes(this: Binary) -> Value {
    this.whole()
}

/// The arguments that remake the object, for pickling.
#[method(Bytes, "__getnewargs__(self, /)")]
fn get_new_args(this: &Bytes) -> (Ref<Bytes>,) {
    (Bytes::new(this.as_slice()),)
}

/// The state for pickling with the given protocol.
#[method(ByteArray, "__reduce_ex__(self, proto=0, /)")]
fn reduce_with(t: &Thread, this: &ByteArray, protocol: i32) -> PyResult<(Ref<Type>, Ref<Tuple>, Value)> {
    let state = call_method!(t, &this.as_value(), "__getstate__")?;
    let arguments = match &*this.view() {
        [] => Tuple::empty().to_ref(),
        // Python 2 must be able to read these, and it has no `bytes`.
        contents if protocol < 3 => tuple![Text::Latin1(contents), "latin-1"],
        contents => tuple![Bytes::new(contents)],
    };
    Ok((this.class().to_ref(), arguments, state))
}

/// The state for pickling.
#[method(ByteArray, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &ByteArray) -> PyResult<(Ref<Type>, Ref<Tuple>, Value)> {
    reduce_with(t, this, 2)
}
