//! Hexadecimal digits, for `bytes.hex`, `bytes.fromhex`, `binascii` and escapes.

use crate::Alphabet;

#[inline]
pub fn digits(byte: u8) -> [u8; 2] {
    let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { b'a' - 10 };
    [digit(byte >> 4), digit(byte & 0xF)]
}

#[inline]
pub fn digit_value(digit: u8) -> Option<u8> {
    const INVALID: u8 = 0xFF;
    static VALUES: [u8; 256] = {
        let mut values = [INVALID; 256];
        let mut digit = 0;
        while digit < 128 {
            if let Some(value) = (digit as u8 as char).to_digit(16) {
                values[digit] = value as u8;
            }
            digit += 1;
        }
        values
    };
    Some(VALUES[usize::from(digit)]).filter(|&value| value != INVALID)
}

#[inline]
pub fn byte_value(high: u8, low: u8) -> Option<u8> {
    Some(digit_value(high)? << 4 | digit_value(low)?)
}

pub fn encode(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().map(|&byte| digits(byte)).collect::<Vec<_>>().into_flattened()
}

/// Puts `separator` between groups of bytes, counted from the right, or from the left if `group` is negative.
pub fn encode_grouped(bytes: &[u8], separator: u8, group: isize) -> Vec<u8> {
    let size = group.unsigned_abs();
    if size == 0 || size >= bytes.len() {
        return encode(bytes);
    }
    let digits = encode(bytes);
    let (first, rest) = digits.split_at(2 * if group < 0 { size } else { (bytes.len() - 1) % size + 1 });
    let mut out = vec![separator; digits.len() + (bytes.len() - 1) / size];
    out[..first.len()].copy_from_slice(first);
    if size == 1 {
        let pairs = out[2..].as_chunks_mut::<3>().0.iter_mut().zip(rest.as_chunks::<2>().0);
        pairs.for_each(|(to, from)| to[1..].copy_from_slice(from));
    } else {
        let groups = out[first.len()..].chunks_mut(2 * size + 1).zip(rest.chunks(2 * size));
        groups.for_each(|(to, from)| to[1..].copy_from_slice(from));
    }
    out
}

#[derive(Debug, PartialEq, Eq)]
pub enum DecodeError {
    NotADigit(usize),
    OddLength,
}

/// Allows whitespace between bytes, but not inside one.
pub fn decode_spaced(text: &[u8]) -> Result<Vec<u8>, DecodeError> {
    let (mut out, mut len, mut at) = (vec![0; text.len() / 2], 0, 0);
    for (slot, &[high, low]) in out.iter_mut().zip(text.as_chunks().0) {
        let Some(byte) = byte_value(high, low) else { break };
        (*slot, len, at) = (byte, len + 1, at + 2);
    }
    loop {
        match text[at..] {
            [high, low, ..] if let Some(byte) = byte_value(high, low) => (out[len], len, at) = (byte, len + 1, at + 2),
            [space, ..] if Alphabet::Ascii.is_space(space.into()) => at += 1,
            [high, ..] if digit_value(high).is_none() => return Err(DecodeError::NotADigit(at)),
            [_, _, ..] => return Err(DecodeError::NotADigit(at + 1)),
            [_] => return Err(DecodeError::OddLength),
            [] => break,
        }
    }
    out.truncate(len);
    Ok(out)
}
