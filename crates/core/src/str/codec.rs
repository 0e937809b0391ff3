//! Encoding and decoding. Valid UTF-8 is dealt with here; the `_codecs` module supplies everything else.

use super::Str;
use crate::hooks::Hook;
use crate::prelude::*;
use taipan_text::codec::{Fault, Handler, utf8};

pub type EncodeFn = fn(&Thread, &Str, encoding: &str, errors: Option<&str>) -> PyResult<Ref<Bytes>>;
pub type DecodeFn = fn(&Thread, &[u8], encoding: &str, errors: Option<&str>) -> PyResult<Ref<Str>>;

pub static ENCODE: Hook<EncodeFn> = Hook::empty();
pub static DECODE: Hook<DecodeFn> = Hook::empty();
/// The `CodecInfo` for an encoding, or a `LookupError` if it does not convert between text and bytes.
pub static LOOKUP_TEXT_CODEC: Hook<fn(&Thread, encoding: &str) -> PyResult> = Hook::empty();
/// `codecs.lookup_error`.
pub static LOOKUP_ERROR_HANDLER: Hook<fn(&Thread, name: &str) -> PyResult> = Hook::empty();

/// The arguments of a `UnicodeEncodeError` or `UnicodeDecodeError`.
pub fn error_arguments(encoding: &str, object: Value, fault: &Fault) -> [Value; 5] {
    [encoding.into(), object, fault.range.start.into(), fault.range.end.into(), fault.reason.into()]
}

#[cold]
pub fn encode_error(t: &Thread, encoding: &str, text: &Str, fault: &Fault) -> Raised {
    exception::raise_with(
        t,
        exception::UnicodeEncodeError::static_type(),
        &error_arguments(encoding, text.to_value(), fault),
    )
}

impl Str {
    pub fn encode(&self, t: &Thread, encoding: &str, errors: &str) -> PyResult<Ref<Bytes>> {
        match self.as_ascii() {
            Some(ascii) if encoding == "utf-8" => Ok(Bytes::new(ascii.as_bytes())),
            _ => ENCODE.get()(t, self, encoding, Some(errors)),
        }
    }

    pub fn decode(t: &Thread, bytes: &[u8], encoding: &str, errors: &str) -> PyResult<Ref<Self>> {
        match (encoding == "utf-8").then(|| Self::from_ascii_bytes(bytes)).flatten() {
            Some(ascii) => Ok(ascii),
            None => DECODE.get()(t, bytes, encoding, Some(errors)),
        }
    }

    /// `os.fsdecode`. The file system's encoding is always UTF-8, with `surrogateescape`.
    pub fn from_os_bytes(bytes: &[u8]) -> Ref<Self> {
        Self::from_ascii_bytes(bytes).unwrap_or_else(|| {
            let (mut text, mut at) = (TextBuf::new(), 0);
            while let Err(Fault { range, .. }) = utf8::decode(bytes, at, true, &mut text) {
                let skipped =
                    Handler::SurrogateEscape.replace_bytes(&bytes[range.start..], range.len(), "utf-8", &mut text);
                at = range.start + skipped.expect("invalid UTF-8 does not start with ASCII");
            }
            Self::from_text(text.as_text())
        })
    }

    /// `os.fsencode`.
    pub fn to_os_bytes(&self, t: &Thread) -> PyResult<Vec<u8>> {
        match self.as_ascii() {
            Some(ascii) => Ok(ascii.into()),
            None => Ok(self.encode(t, "utf-8", "surrogateescape")?.as_slice().into()),
        }
    }
}
