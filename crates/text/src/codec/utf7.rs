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
    out.reserve(text.len() * 2);
    with_units!(text, |units| encode_units(units, out));
}

fn encode_units<U: Unit>(mut units: &[U], out: &mut Vec<u8>) {
    while let [first, rest @ ..] = units {
        if is_direct(first.code()) {
            out.push(first.code() as u8);
            units = rest;
        } else if first.code() == u32::from(b'+') {
            out.extend(b"+-");
            units = rest;
        } else {
            let section;
            (section, units) =
                units.split_at(units.iter().position(|unit| is_direct(unit.code())).unwrap_or(units.len()));
            encode_section(section.iter().map(|unit| unit.code()), out);
            let could_continue = |next: u8| next.is_ascii_alphanumeric() | (next == b'-') | (next == b'/');
            let needs_end = units.first().is_none_or(|next| could_continue(next.code() as u8));
            out.push(b'-');
            out.truncate(out.len() - usize::from(!needs_end));
        }
    }
}

#[inline(always)]
fn encode_section(codes: impl Iterator<Item = u32>, out: &mut Vec<u8>) {
    out.push(b'+');
    let mut bits = Bits::default();
    let mut write = |value: u32, count: u32| {
        bits.push(value, count);
        while let Some(sextet) = bits.pop(6) {
            out.push(BASE64[sextet as usize % 64]);
        }
    };
    for code in codes {
        if code > 0xFFFF {
            split_into_surrogates(code).into_iter().for_each(|half| write(half.into(), 16));
        } else {
            write(code, 16);
        }
    }
    // Five zeros complete a partial sextet, and never make a whole one by themselves.
    write(0, 5);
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
