//! The codecs that spell characters as Python's literals do: `unicode_escape`, its raw form, and the one for bytes.

use super::{Decoded, Fault, fault};
use crate::{MAX_CODE_POINT, Text, TextBuf, escape, hex, unicode};

const AT_END: &str = "\\ at end of string";

/// An escape that is accepted with a `DeprecationWarning`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deprecated {
    /// The character after the backslash.
    Unknown(u8),
    /// A value that does not fit a byte.
    Octal(u32),
}

fn into_bytes(escaped: TextBuf) -> Vec<u8> {
    escaped.into_latin1().expect("everything wider was escaped")
}

pub fn encode(text: Text<'_>) -> Vec<u8> {
    let mut out = TextBuf::with_capacity(text.raw_bytes().len() + 256);
    escape::write_ascii_escaped(&mut out, text, b'\\');
    into_bytes(out)
}

pub fn encode_raw(text: Text<'_>) -> Vec<u8> {
    let mut out = TextBuf::with_capacity(text.len());
    escape::write_escaped_from(&mut out, text, 0x100);
    into_bytes(out)
}

pub fn encode_bytes(bytes: &[u8]) -> Vec<u8> {
    let mut out = TextBuf::with_capacity(bytes.len());
    escape::write_ascii_escaped(&mut out, Text::Latin1(bytes), b'\'');
    into_bytes(out)
}

/// Why an escape gave no character.
enum Stop {
    /// The input ended, and more might complete the escape.
    Incomplete(&'static str),
    /// The escape is wrong, and this long.
    Invalid(usize, &'static str),
}

/// The character that an escape stands for, if any, and the escape's length.
type Escape = Result<(Option<u32>, usize), Stop>;

/// Copies `input`, replacing each escape by what `read` makes of the input from its backslash on.
fn unescape(
    input: &[u8],
    mut at: usize,
    is_final: bool,
    out: &mut TextBuf,
    read: &mut impl FnMut(&[u8]) -> Escape,
) -> Decoded {
    _ = out.try_reserve(input.len() - at);
    let next_escape =
        |rest: &[u8]| rest.iter().take(4).position(|&byte| byte == b'\\').or_else(|| memchr::memchr(b'\\', rest));
    while let Some(plain) = next_escape(&input[at..]) {
        match &input[at..at + plain] {
            few if plain < 4 => few.iter().for_each(|&byte| out.push(byte.into())),
            many => out.push_latin1(many),
        }
        at += plain;
        match read(&input[at..]) {
            Ok((code, len)) => {
                code.into_iter().for_each(|code| out.push(code));
                at += len;
            }
            Err(Stop::Incomplete(reason)) => return super::incomplete(at, input.len(), is_final, reason),
            Err(Stop::Invalid(len, reason)) => return fault(at..at + len, reason),
        }
    }
    out.push_latin1(&input[at..]);
    Ok(input.len())
}

/// The first deprecated escape is left in `deprecated`.
pub fn decode(
    input: &[u8],
    at: usize,
    is_final: bool,
    out: &mut TextBuf,
    deprecated: &mut Option<Deprecated>,
) -> Decoded {
    unescape(input, at, is_final, out, &mut |escape| match escape.get(1) {
        Some(b'x' | b'u' | b'U') => read_hex(escape, "illegal Unicode character"),
        Some(b'N') => read_name(escape),
        _ => read_common(escape, deprecated),
    })
}

pub fn decode_raw(input: &[u8], at: usize, is_final: bool, out: &mut TextBuf) -> Decoded {
    let mut escaped_backslash = false;
    unescape(input, at, is_final, out, &mut |escape| match escape.get(1) {
        _ if std::mem::take(&mut escaped_backslash) => Ok((Some(b'\\'.into()), 1)),
        Some(b'u' | b'U') => read_hex(escape, "\\Uxxxxxxxx out of range"),
        None if !is_final => Err(Stop::Incomplete(AT_END)),
        next => {
            escaped_backslash = next == Some(&b'\\');
            Ok((Some(b'\\'.into()), 1))
        }
    })
}

/// Why [`decode_bytes`] stopped.
pub enum BytesFault {
    TrailingBackslash,
    InvalidHex(std::ops::Range<usize>),
}

/// Like [`decode`] without `\u`, `\U` and `\N`. Only Latin-1 is appended.
pub fn decode_bytes(
    input: &[u8],
    at: usize,
    out: &mut TextBuf,
    deprecated: &mut Option<Deprecated>,
) -> Result<(), BytesFault> {
    let mut read = |escape: &[u8]| match escape.get(1) {
        Some(b'x') => read_hex(escape, ""),
        _ => read_common(escape, deprecated).map(|(code, len)| (code.map(|code| code & 0xFF), len)),
    };
    match unescape(input, at, true, out, &mut read) {
        Ok(_) => Ok(()),
        Err(Fault { reason: AT_END, .. }) => Err(BytesFault::TrailingBackslash),
        Err(Fault { range, .. }) => Err(BytesFault::InvalidHex(range)),
    }
}

/// The escapes that text and bytes share, apart from `\x`.
fn read_common(escape: &[u8], deprecated: &mut Option<Deprecated>) -> Escape {
    let code = match *escape.get(1).ok_or(Stop::Incomplete(AT_END))? {
        b'\n' => return Ok((None, 2)),
        quoted @ (b'\\' | b'\'' | b'"') => quoted,
        b'a' => 0x07,
        b'b' => 0x08,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 0x0B,
        b'f' => 0x0C,
        b'r' => b'\r',
        b'0'..=b'7' => {
            let digits = escape[1..].iter().take(3).map_while(|&digit| char::from(digit).to_digit(8));
            let (value, len) = digits.fold((0, 1), |(value, len), digit| (value * 8 + digit, len + 1));
            if value > 0xFF {
                deprecated.get_or_insert(Deprecated::Octal(value));
            }
            return Ok((Some(value), len));
        }
        other => {
            deprecated.get_or_insert(Deprecated::Unknown(other));
            return Ok((Some(b'\\'.into()), 1));
        }
    };
    Ok((Some(code.into()), 2))
}

#[inline]
fn read_hex(escape: &[u8], out_of_range: &'static str) -> Escape {
    let (len, truncated) = match escape[1] {
        b'x' => (4, "truncated \\xXX escape"),
        b'u' => (6, "truncated \\uXXXX escape"),
        _ => (10, "truncated \\UXXXXXXXX escape"),
    };
    let mut code = 0;
    for at in 2..len {
        let digit = *escape.get(at).ok_or(Stop::Incomplete(truncated))?;
        code = code << 4 | u32::from(hex::digit_value(digit).ok_or(Stop::Invalid(at, truncated))?);
    }
    if code > MAX_CODE_POINT { Err(Stop::Invalid(len, out_of_range)) } else { Ok((Some(code), len)) }
}

fn read_name(escape: &[u8]) -> Escape {
    const MALFORMED: &str = "malformed \\N character escape";
    if *escape.get(2).ok_or(Stop::Incomplete(MALFORMED))? != b'{' {
        return Err(Stop::Invalid(2, MALFORMED));
    }
    let close = memchr::memchr(b'}', escape).ok_or(Stop::Incomplete(MALFORMED))?;
    if close == 3 {
        return Err(Stop::Invalid(close, MALFORMED));
    }
    let code = str::from_utf8(&escape[3..close]).ok().and_then(unicode::lookup);
    Ok((Some(code.ok_or(Stop::Invalid(close + 1, "unknown Unicode character name"))?), close + 1))
}
