//! UTF-8.

use super::{Decoded, Encoded, fault, incomplete};
use crate::unicode::is_surrogate;
use crate::{Text, TextBuf, Unit, with_units};

pub fn decode(input: &[u8], at: usize, is_final: bool, out: &mut TextBuf) -> Decoded {
    let error = match simdutf8::compat::from_utf8(&input[at..]) {
        Ok(valid) => {
            append_valid(valid.as_bytes(), out);
            return Ok(input.len());
        }
        Err(error) => error,
    };
    let start = at + error.valid_up_to();
    append_valid(&input[at..start], out);
    match (error.error_len(), &input[start..]) {
        (None, _) => incomplete(start, input.len(), is_final, "unexpected end of data"),
        // The `surrogatepass` handler needs all three bytes of a surrogate.
        (_, [0xED, 0xA0..=0xBF]) if !is_final => Ok(start),
        (Some(len), [0xC2..=0xF4, ..]) => fault(start..start + len, "invalid continuation byte"),
        _ => fault(start..start + 1, "invalid start byte"),
    }
}

/// The largest byte of valid UTF-8 tells the width that its text needs.
pub(crate) fn append_valid(utf8: &[u8], out: &mut TextBuf) {
    let decoded: TextBuf = match utf8.iter().fold(0, |largest, &byte| largest.max(byte)) {
        ..0x80 => return out.push_latin1(utf8),
        0x80..0xC4 => decode_valid::<u8>(utf8).into(),
        0xC4..0xF0 => decode_valid::<u16>(utf8).into(),
        _ => decode_valid::<u32>(utf8).into(),
    };
    if out.is_empty() { *out = decoded } else { out.push_text(decoded.as_text()) }
}

const BLOCK: usize = 8;

fn decode_valid<U: Unit>(mut utf8: &[u8]) -> Vec<U> {
    let mut units = Vec::with_capacity(utf8.len());
    let tail = |byte: u8| u32::from(byte & 0x3F);
    loop {
        let (code, len) = match *utf8 {
            [] => return units,
            [a @ ..0x80, ..] => match utf8.first_chunk::<BLOCK>() {
                Some(block) if u64::from_ne_bytes(*block) & 0x8080_8080_8080_8080 == 0 => {
                    units.extend(block.map(|byte| U::from_code(byte.into())));
                    utf8 = &utf8[BLOCK..];
                    continue;
                }
                _ => (a.into(), 1),
            },
            [a @ ..0xE0, b, ..] => (u32::from(a & 0x1F) << 6 | tail(b), 2),
            [a @ ..0xF0, b, c, ..] => (u32::from(a & 0x0F) << 12 | tail(b) << 6 | tail(c), 3),
            [a, b, c, d, ..] => (u32::from(a & 0x07) << 18 | tail(b) << 12 | tail(c) << 6 | tail(d), 4),
            _ => unreachable!("valid UTF-8 ends with a whole character"),
        };
        units.push(U::from_code(code));
        utf8 = &utf8[len..];
    }
}

/// A fault covers a whole run of surrogates.
pub fn encode(text: Text<'_>, at: usize, out: &mut Vec<u8>) -> Encoded {
    let Some(encoded) = with_units!(text.slice(at..), |units| encode_until_surrogate(units, out)) else { return Ok(()) };
    let start = at + encoded;
    let run = text.slice(start..).chars().take_while(|&code| is_surrogate(code)).count();
    fault(start..start + run, "surrogates not allowed")
}

fn encode_until_surrogate<U: Unit>(units: &[U], out: &mut Vec<u8>) -> Option<usize> {
    out.reserve(units.len());
    for (number, block) in units.chunks(BLOCK).enumerate() {
        if let Some(block) = block.first_chunk::<BLOCK>()
            && block.iter().fold(U::default(), |bits, &unit| bits | unit).code() < 0x80
        {
            out.extend(block.map(|unit| unit.code() as u8));
            continue;
        }
        for (at, unit) in block.iter().enumerate() {
            if is_surrogate(unit.code()) {
                return Some(number * BLOCK + at);
            }
            push_code(unit.code(), out);
        }
    }
    None
}

/// Encodes any code point, even a surrogate.
#[inline]
pub(super) fn push_code(code: u32, out: &mut Vec<u8>) {
    let tail = |shift: u32| 0x80 | (code >> shift) as u8 & 0x3F;
    match code {
        ..0x80 => out.push(code as u8),
        0x80..0x800 => out.extend([0xC0 | (code >> 6) as u8, tail(0)]),
        0x800..0x1_0000 => out.extend([0xE0 | (code >> 12) as u8, tail(6), tail(0)]),
        _ => out.extend([0xF0 | (code >> 18) as u8, tail(12), tail(6), tail(0)]),
    }
}
