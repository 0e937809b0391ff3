//! `binascii`: binary data as ASCII, and two checksums.

mod base64;
mod quoted_printable;
mod uu;

use std::fmt::Display;
use std::ops::Deref;
use taipan_core::native::{FromArg, Parameter};
use taipan_core::prelude::*;
use taipan_text::hex;

native_module!(BINASCII, "binascii", "Conversions between binary data and its ASCII encodings.");

/// The input is not valid in its encoding.
#[class("binascii.Error", base = exception::ValueError, subclassable)]
struct Error;

/// More input is needed.
#[class("binascii.Incomplete", base = exception::Exception, subclassable)]
struct Incomplete;

#[module_init(BINASCII)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<Error>();
    module.add_class::<Incomplete>();
    Ok(())
}

/// Encoded input: a bytes-like object or an ASCII string.
enum Ascii<'a> {
    Str(&'a str),
    Buffer(Buffer),
}

impl<'a> FromArg<'a> for Ascii<'a> {
    fn from_arg(t: &Thread, value: &'a Value, _: Parameter) -> PyResult<Self> {
        match value.downcast().map(Str::as_ascii) {
            Some(Some(ascii)) => Ok(Self::Str(ascii)),
            Some(None) => raise!(t, ValueError, "string argument should contain only ASCII characters"),
            None => Buffer::readable(t, value).map(Self::Buffer).map_err(|_| {
                error!(t, TypeError, "argument should be bytes, buffer or ASCII string, not '{}'", value.type_name())
            }),
        }
    }
}

impl Deref for Ascii<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Str(text) => text.as_bytes(),
            Self::Buffer(buffer) => buffer.as_slice(),
        }
    }
}

fn finish(t: &Thread, converted: Result<Vec<u8>, impl Display>) -> PyResult<Ref<Bytes>> {
    match converted {
        Ok(bytes) => Bytes::new_as(t, Bytes::static_type(), &bytes),
        Err(message) => raise!(t, class = Error::static_type(), "{message}"),
    }
}

/// Decode one uuencoded line.
#[function(BINASCII, "a2b_uu(data, /)")]
fn decode_uu(t: &Thread, line: Ascii) -> PyResult<Ref<Bytes>> {
    finish(t, uu::decode_line(&line))
}

/// Uuencode at most 45 bytes as one line. With backtick, zero is spelled '`' and not ' '.
#[function(BINASCII, "b2a_uu(data, /, *, backtick=False)")]
fn encode_uu(t: &Thread, data: Buffer, backtick: bool) -> PyResult<Ref<Bytes>> {
    finish(t, uu::encode_line(data.as_slice(), backtick))
}

/// Decode Base64. In strict mode, stray characters and misplaced padding are errors instead of being skipped.
#[function(BINASCII, "a2b_base64(data, /, *, strict_mode=False)")]
fn decode_base64(t: &Thread, text: Ascii, strict: bool) -> PyResult<Ref<Bytes>> {
    finish(t, base64::decode(&text, strict))
}

/// Encode as one line of Base64.
#[function(BINASCII, "b2a_base64(data, /, *, newline=True)")]
fn encode_base64(t: &Thread, data: Buffer, newline: bool) -> PyResult<Ref<Bytes>> {
    let len = base64::encoded_len(data.len());
    Bytes::overwrite(t, len + usize::from(newline), |out| {
        base64::encode(data.as_slice(), &mut out[..len]);
        out[len..].fill(b'\n');
    })
}

/// The bytes that pairs of hexadecimal digits spell.
#[function(BINASCII, "a2b_hex(hexstr, /)")]
#[function(BINASCII, "unhexlify(hexstr, /)")]
fn decode_hex(t: &Thread, digits: Ascii) -> PyResult<Ref<Bytes>> {
    let (pairs, []) = digits.as_chunks() else { raise!(t, class = Error::static_type(), "Odd-length string") };
    let mut is_valid = true;
    let bytes = Bytes::overwrite(t, pairs.len(), |out| {
        is_valid = out
            .iter_mut()
            .zip(pairs)
            .all(|(to, &[high, low])| hex::byte_value(high, low).map(|byte| *to = byte).is_some());
    })?;
    if is_valid { Ok(bytes) } else { raise!(t, class = Error::static_type(), "Non-hexadecimal digit found") }
}

/// Two hexadecimal digits for each byte.
///
/// sep goes between groups of bytes_per_sep bytes, counted from the right, or from the left if that is negative.
#[function(BINASCII, "b2a_hex(data, sep=?, bytes_per_sep=1)")]
#[function(BINASCII, "hexlify(data, sep=?, bytes_per_sep=1)")]
fn encode_hex(t: &Thread, data: Buffer, separator: Option<&Value>, group: i32) -> PyResult<Ref<Bytes>> {
    Bytes::new_as(
        t,
        Bytes::static_type(),
        &taipan_builtin_text::hex_with_separator(t, data.as_slice(), separator, group, false)?,
    )
}

/// Decode quoted-printable data. In a header, '_' is a space.
#[function(BINASCII, "a2b_qp(data, header=False)")]
fn decode_quoted_printable(text: Ascii, header: bool) -> Ref<Bytes> {
    Bytes::new(&quoted_printable::decode(&text, header))
}

/// Encode as quoted-printable. quotetabs quotes every tab and space, and line ends are quoted unless istext.
#[function(BINASCII, "b2a_qp(data, quotetabs=False, istext=True, header=False)")]
fn encode_quoted_printable(data: Buffer, quote_tabs: bool, is_text: bool, header: bool) -> Ref<Bytes> {
    Bytes::new(&quoted_printable::encode(data.as_slice(), quoted_printable::Options { quote_tabs, is_text, header }))
}

/// Continue the 16-bit CRC-CCITT crc over data.
#[function(BINASCII, "crc_hqx(data, crc, /)")]
fn crc_ccitt(t: &Thread, data: Buffer, start: &Value) -> PyResult<u16> {
    // The polynomial x^16 + x^12 + x^5 + 1 is sparse enough to divide by a byte at a time without a table.
    let add_byte = |crc: u16, &byte: &u8| {
        let top = crc >> 8 ^ u16::from(byte);
        let quotient = top ^ top >> 4;
        crc << 8 ^ quotient << 12 ^ quotient << 5 ^ quotient
    };
    Ok(data.as_slice().iter().fold(number::to_u64_masked(t, start)? as u16, add_byte))
}

/// Continue the CRC-32 crc over data.
#[function(BINASCII, "crc32(data, crc=0, /)")]
fn crc32(t: &Thread, data: Buffer, start: &Value) -> PyResult<u32> {
    let mut hasher = crc32fast::Hasher::new_with_initial(number::to_u64_masked(t, start)? as u32);
    hasher.update(data.as_slice());
    Ok(hasher.finalize())
}
