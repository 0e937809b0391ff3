//! Codecs that are given as a table or a mapping, as the single-byte code pages are.

use super::CODECS;
use super::builtin::{Codec, Decoded, Encoded};
use super::driver::{self, Encoder};
use taipan_core::prelude::*;
use taipan_text::MAX_CODE_POINT;
use taipan_text::codec::single_byte::{self, EncodingTable, UNDEFINED, UNMAPPED};
use taipan_text::codec::{self, Fault};

/// The inverse of a decoding table, for charmap_encode.
#[class("EncodingMap")]
struct EncodingMap {
    header: Header,
    #[untraced]
    table: EncodingTable,
}

/// The bytes of memory that the map takes.
#[method(EncodingMap, "size(self, /)")]
fn size(this: &EncodingMap) -> usize {
    size_of::<EncodingMap>() + this.table.size_in_bytes()
}

/// Invert a decoding table: a string that has the character for each byte, or U+FFFE if there is none.
#[function(CODECS, "charmap_build(map, /)")]
fn build(t: &Thread, decoding: &Str) -> PyResult {
    let decoding = decoding.as_text().slice(..decoding.len().min(256));
    if decoding.is_empty() {
        raise!(t, TypeError, "bad argument type for built-in operation");
    }
    // Programs can tell which tables CPython turns into a dict: those with a misplaced NUL or an astral character.
    if decoding.chars().enumerate().all(|(byte, code)| (byte == 0) == (code == 0) && code <= 0xFFFF) {
        return Ok(EncodingMap { header: Header::new(), table: EncodingTable::invert(decoding) }.allocate().into());
    }
    let mapping = Dict::new();
    decoding.chars().enumerate().try_for_each(|(byte, code)| mapping.set(t, code.into(), byte.into()))?;
    Ok(mapping.into())
}

/// `None` if the key is missing or maps to `None`.
fn look_up(t: &Thread, mapping: &Value, key: u32) -> PyResult<Option<Value>> {
    Ok(t.catch::<exception::LookupError, _>(ops::get_item(t, mapping, &key.into()))?.filter(|value| !value.is_none()))
}

/// Appends what `code` maps to, and returns whether there was anything.
fn encode_one(t: &Thread, mapping: &Value, code: u32, out: &mut Vec<u8>) -> PyResult<bool> {
    let Some(mapped) = look_up(t, mapping, code)? else { return Ok(false) };
    if let Some(bytes) = mapped.downcast::<Bytes>() {
        out.extend(bytes.as_slice());
    } else if number::is_int(&mapped) {
        let byte = number::as_i64(&mapped).and_then(|byte| u8::try_from(byte).ok());
        out.push(byte.ok_or_else(|| error!(t, TypeError, "character mapping must be in range(256)"))?);
    } else {
        raise!(t, TypeError, "character mapping must return integer, bytes or None, not {}", mapped.type_name());
    }
    Ok(true)
}

fn encode_with_mapping(
    t: &Thread,
    mapping: &Value,
    text: Text,
    at: usize,
    out: &mut Vec<u8>,
) -> PyResult<codec::Encoded> {
    for start in at..text.len() {
        if !encode_one(t, mapping, text.at(start), out)? {
            let mut end = start + 1;
            while end < text.len() && !encode_one(t, mapping, text.at(end), &mut Vec::new())? {
                end += 1;
            }
            return Ok(Err(Fault { range: start..end, reason: UNMAPPED }));
        }
    }
    Ok(Ok(()))
}

/// Encode with a mapping from code points to bytes, or as Latin-1 without one. Return the bytes and the length used.
#[function(CODECS, "charmap_encode(str, errors=None, mapping=None, /)")]
fn encode(t: &Thread, text: &Str, errors: Option<&str>, mapping: Option<&Value>) -> Encoded {
    let Some(mapping) = mapping else { return Ok((Codec::Latin1.encode(t, text, errors)?, text.len())) };
    let step = &mut |text: Text, at, out: &mut Vec<u8>| match mapping.downcast_exact::<EncodingMap>() {
        Some(map) => Ok(map.table.encode(text, at, out)),
        None => encode_with_mapping(t, mapping, text, at, out),
    };
    let mut encoder = Encoder { encoding: "charmap", unit_size: 1, needs_ascii: false, step };
    Ok((encoder.run(t, text, errors, Vec::with_capacity(text.len()))?, text.len()))
}

/// Appends what `byte` maps to, and returns whether there was anything.
fn decode_one(t: &Thread, mapping: &Value, byte: u8, out: &mut TextBuf) -> PyResult<bool> {
    let Some(mapped) = look_up(t, mapping, byte.into())? else { return Ok(false) };
    let code;
    let text = if let Some(text) = mapped.downcast::<Str>() {
        text.as_text()
    } else if number::is_int(&mapped) {
        let valid =
            number::as_i64(&mapped).and_then(|code| u32::try_from(code).ok()).filter(|&code| code <= MAX_CODE_POINT);
        code = [valid.ok_or_else(|| error!(t, TypeError, "character mapping must be in range(0x110000)"))?];
        Text::Ucs4(&code)
    } else {
        raise!(t, TypeError, "character mapping must return integer, None or str");
    };
    let is_defined = text != Text::Ucs4(&[UNDEFINED]);
    if is_defined {
        out.push_text(text);
    }
    Ok(is_defined)
}

/// Decode with a string or mapping indexed by byte, or as Latin-1 without one. Return the text and the length used.
#[function(CODECS, "charmap_decode(data, errors=None, mapping=None, /)")]
fn decode(t: &Thread, input: Buffer, errors: Option<&str>, mapping: Option<&Value>) -> Decoded {
    let Some(mapping) = mapping else { return Codec::Latin1.decode(t, input.as_slice(), errors, true) };
    driver::decode(t, "charmap", errors, input.as_slice(), 0, &mut |input, start, out| {
        if let Some(table) = mapping.downcast_exact::<Str>() {
            return Ok(single_byte::decode_with_table(table.as_text(), input, start, out));
        }
        for (at, &byte) in input.iter().enumerate().skip(start) {
            if !decode_one(t, mapping, byte, out)? {
                return Ok(Err(Fault { range: at..at + 1, reason: UNMAPPED }));
            }
        }
        Ok(Ok(input.len()))
    })
}
