//! The codecs for backslash escapes.

use super::builtin::{Decoded, Encoded};
use super::{CODECS, driver};
use taipan_core::native::{FromArg, Parameter};
use taipan_core::prelude::*;
use taipan_text::codec::backslash::{self, BytesFault, Deprecated};

/// A bytes-like argument, or a `str` as UTF-8.
struct BytesOrStr(Buffer);

impl FromArg<'_> for BytesOrStr {
    fn from_arg(t: &Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        match value.downcast::<Str>() {
            Some(text) => Buffer::readable(t, &Bytes::new(text.to_str(t)?.as_bytes()).as_value()).map(Self),
            None => Buffer::readable(t, value).map(Self),
        }
    }
}

/// `prefix` is that of the literal which the message shows.
fn warn_if_deprecated(t: &Thread, deprecated: Option<Deprecated>, prefix: &str) -> PyResult<()> {
    let (escape, kind) = match deprecated {
        None => return Ok(()),
        Some(Deprecated::Unknown(byte)) => (char::from(byte).to_string(), ""),
        Some(Deprecated::Octal(value)) => (format!("{value:o}"), "octal "),
    };
    let message = format!(
        "{prefix}\"\\{escape}\" is an invalid {kind}escape sequence. Such sequences will not work in the future. "
    );
    exception::warn(t, exception::DeprecationWarning::static_type(), &message, 1)
}

/// Spell text in ASCII as a string literal would. Return the bytes, and the number of characters used.
#[function(CODECS, "unicode_escape_encode(str, errors=None, /)")]
fn encode(text: &Str, _errors: Option<&str>) -> (Ref<Bytes>, usize) {
    (Bytes::new(&backslash::encode(text.as_text())), text.len())
}

/// Read Latin-1 with the escapes of a string literal. Return the text, and the number of bytes used.
#[function(CODECS, "unicode_escape_decode(data, errors=None, final=True, /)")]
fn decode(t: &Thread, input: BytesOrStr, errors: Option<&str>, is_final: bool) -> Decoded {
    let mut deprecated = None;
    let step =
        &mut |input: &[u8], at, out: &mut TextBuf| Ok(backslash::decode(input, at, is_final, out, &mut deprecated));
    let decoded = driver::decode(t, "unicodeescape", errors, input.0.as_slice(), 0, step)?;
    warn_if_deprecated(t, deprecated, "").map(|()| decoded)
}

/// Encode as Latin-1, escaping only what that lacks. Return the bytes, and the number of characters used.
#[function(CODECS, "raw_unicode_escape_encode(str, errors=None, /)")]
fn encode_raw(text: &Str, _errors: Option<&str>) -> (Ref<Bytes>, usize) {
    match text.as_text() {
        taipan_text::Text::Latin1(bytes) => (Bytes::new(bytes), text.len()),
        wide => (Bytes::new(&backslash::encode_raw(wide)), text.len()),
    }
}

/// Read Latin-1 with only the long hexadecimal escapes. Return the text, and the number of bytes used.
#[function(CODECS, "raw_unicode_escape_decode(data, errors=None, final=True, /)")]
fn decode_raw(t: &Thread, input: BytesOrStr, errors: Option<&str>, is_final: bool) -> Decoded {
    let step = &mut |input: &[u8], at, out: &mut TextBuf| Ok(backslash::decode_raw(input, at, is_final, out));
    driver::decode(t, "rawunicodeescape", errors, input.0.as_slice(), 0, step)
}

/// Spell bytes in ASCII as a bytes literal would. Return the result, and the number of bytes used.
#[function(CODECS, "escape_encode(data, errors=None, /)")]
fn encode_bytes(input: &Bytes, _errors: Option<&str>) -> (Ref<Bytes>, usize) {
    (Bytes::new(&backslash::encode_bytes(input.as_slice())), input.len())
}

/// Read the escapes of a bytes literal. Return the result, and the number of bytes used.
#[function(CODECS, "escape_decode(data, errors=None, /)")]
fn decode_bytes(t: &Thread, input: BytesOrStr, errors: Option<&str>) -> Encoded {
    let (input, mut out, mut deprecated, mut at) = (input.0.as_slice(), TextBuf::new(), None, 0);
    while let Err(fault) = backslash::decode_bytes(input, at, &mut out, &mut deprecated) {
        let BytesFault::InvalidHex(range) = fault else { raise!(t, ValueError, "Trailing \\ in string") };
        match errors.unwrap_or("strict") {
            "strict" => raise!(t, ValueError, "invalid \\x escape at position {}", range.start),
            "replace" => out.push_char('?'),
            "ignore" => {}
            other => raise!(t, ValueError, "decoding error; unknown error handling code: {other}"),
        }
        at = range.end;
    }
    warn_if_deprecated(t, deprecated, "b")?;
    Ok((Bytes::new(out.as_text().raw_bytes()), input.len()))
}

/// Copy a buffer, or text as UTF-8. Return the bytes, and their number.
#[function(CODECS, "readbuffer_encode(data, errors=None, /)")]
fn copy_buffer(input: BytesOrStr, _errors: Option<&str>) -> (Ref<Bytes>, usize) {
    (Bytes::new(input.0.as_slice()), input.0.len())
}
