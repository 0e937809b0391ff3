//! UTF-7 (RFC 2152): ASCII, with sections of Base64-encoded UTF-16 between `+` and `-`.

use super::{Decoded, fault, join_surrogates, split_into_surrogates};
use crate::{Text, TextBuf, Unit, with_units};

const BASE64: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

fn sextet(byte: u8) -> Option<u32> {
    Some(u32::from(match byte {
        b'A'..=b'Z' => byte - b'A',
        b'a'..=b'z' => byte - b'a' + 26,
        b'0'..=b'9' => byte - b'0' + 52,
        b'+' => 62,
        b'/' => 63,
        _ => return None,
    }))
}

/// A queue of bits, for regrouping between sixes and sixteens.
#[derive(Default)]
struct Bits {
    value: u32,
    count: u32,
}

impl Bits {
    fn push(&mut self, value: u32, count: u32) {
        self.value = self.value << count | value;
        self.count += count;
    }

    fn pop(&mut self, count: u32) -> Option<u32> {
        self.count = self.count.checked_sub(count)?;
        let oldest = self.value >> self.count;
        self.value &= (1 << self.count) - 1;
        Some(oldest)
    }
}

/// Whether a character stands for itself.
#[inline]
fn is_direct(code: u32) -> bool {
    static DIRECT: [bool; 128] = {
        let (mut direct, mut code) = ([false; _], 0);
        while code < 128 {
            direct[code as usize] = matches!(code, b'\t' | b'\n' | b'\r' | b' '..=b'*' | b','..=b'[' | b']'..=b'}');
            code += 1;
        }
        direct
    };
    DIRECT[code.min(127) as usize]
}

/// Every code point can be encoded, lone surrogates included.
pub fn encode(text: Text<'_>, out: &mut Vec<u8>) {
    /// A character beyond the basic plane, in a section of its own.
    const LONGEST: usize = 8;
    let start = out.len();
    out.resize(start + text.len() * if matches!(text, Text::Ucs4(_)) { LONGEST } else { 5 }, 0);
    let len = with_units!(text, |units| encode_units(units, &mut out[start..]));
    out.truncate(start + len);
}

fn encode_units<U: Unit>(units: &[U], out: &mut [u8]) -> usize {
    let (mut len, mut codes) = (0, units.iter().map(|unit| unit.code()));
    let mut push_if = |is_wanted: bool, byte: u8| {
        out[len] = byte;
        len += usize::from(is_wanted);
    };
    while let Some(mut code) = codes.next() {
        if is_direct(code) {
            push_if(true, code as u8);
            continue;
        }
        push_if(true, b'+');
        if code == u32::from(b'+') {
            push_if(true, b'-');
            continue;
        }
        let mut bits = Bits::default();
        let following = loop {
            let halves = if code > 0xFFFF { &split_into_surrogates(code)[..] } else { &[code as u16] };
            for &half in halves {
                bits.push(half.into(), 16);
                while let Some(sextet) = bits.pop(6) {
                    push_if(true, BASE64[sextet as usize % 64]);
                }
            }
            match codes.next() {
                Some(next) if !is_direct(next) => code = next,
                next => break next.map(|next| next as u8),
            }
        };
        // Five zeros complete a partial sextet, and never make a whole one by themselves.
        bits.push(0, 5);
        bits.pop(6).into_iter().for_each(|sextet| push_if(true, BASE64[sextet as usize % 64]));
        push_if(following.is_none_or(|next| next.is_ascii_alphanumeric() | (next == b'-') | (next == b'/')), b'-');
        following.into_iter().for_each(|next| push_if(true, next));
    }
    len
}

pub fn decode(input: &[u8], mut at: usize, is_final: bool, out: &mut TextBuf) -> Decoded {
    loop {
        at += match input[at..] {
            [] => return Ok(at),
            [b'+', b'-', ..] => {
                out.push(b'+'.into());
                2
            }
            [b'+', next, ..] if sextet(next).is_none() => return fault(at..at + 2, "ill-formed sequence"),
            [b'+', ref rest @ ..] if !is_final && rest.iter().all(|&byte| sextet(byte).is_some()) => return Ok(at),
            [b'+', ..] => decode_section(input, at, out)? - at,
            [byte @ ..0x80, ..] => {
                out.push(byte.into());
                1
            }
            _ => return fault(at..at + 1, "unexpected special character"),
        };
    }
}

/// Decodes the section whose `+` is at `start`, and returns where it ends.
fn decode_section(input: &[u8], start: usize, out: &mut TextBuf) -> Decoded {
    let (mut bits, mut pending_high, mut end) = (Bits::default(), None, start + 1);
    while let Some(value) = input.get(end).copied().and_then(sextet) {
        end += 1;
        bits.push(value, 6);
        match (bits.pop(16), pending_high) {
            (None, _) => {}
            (Some(low @ 0xDC00..0xE000), Some(high)) => {
                out.push(join_surrogates(high, low));
                pending_high = None;
            }
            (Some(unit), _) => {
                out.extend(pending_high.take());
                if matches!(unit, 0xD800..0xDC00) { pending_high = Some(unit) } else { out.push(unit) }
            }
        }
    }
    match input.get(end) {
        None if pending_high.is_some() || bits.count >= 6 || bits.value != 0 => {
            fault(start..end, "unterminated shift sequence")
        }
        None => Ok(end),
        Some(_) if bits.count >= 6 => fault(start..end + 1, "partial character in shift sequence"),
        Some(_) if bits.value != 0 => fault(start..end + 1, "non-zero padding bits in shift sequence"),
        Some(&next) => {
            out.extend(pending_high.filter(|_| next.is_ascii() && next != b'+'));
            Ok(end + usize::from(next == b'-'))
        }
    }
}
