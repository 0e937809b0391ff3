//! `float.hex` and `float.fromhex`.

use super::{FRACTION_BITS, compose, decompose, repr};
use crate::parse::{self, split_sign};
use crate::{Error, Result};

const INVALID: Error = Error::Value("invalid hexadecimal floating-point string");

pub fn to_hex(value: f64) -> String {
    if !value.is_finite() {
        return repr(value);
    }
    let sign = if value.is_sign_negative() { "-" } else { "" };
    if value == 0.0 {
        return format!("{sign}0x0.0p+0");
    }
    let (mantissa, exponent) = decompose(value);
    let (whole, fraction) = (mantissa >> FRACTION_BITS, mantissa & ((1 << FRACTION_BITS) - 1));
    format!("{sign}0x{whole}.{fraction:013x}p{:+}", exponent + i64::from(FRACTION_BITS))
}

pub fn from_hex(text: &[u8]) -> Result<f64> {
    let (negative, text) = split_sign(parse::trim(text));
    let magnitude = match parse::non_finite_prefix(text) {
        Some((value, [])) => value,
        _ => finite_from_hex(text)?,
    };
    Ok(if negative { -magnitude } else { magnitude })
}

fn finite_from_hex(text: &[u8]) -> Result<f64> {
    let text = match text {
        [b'0', b'x' | b'X', rest @ ..] => rest,
        _ => text,
    };
    let (digits, mut exponent) = match text.iter().position(|byte| matches!(byte, b'p' | b'P')) {
        Some(at) => (&text[..at], read_exponent(&text[at + 1..])?),
        None => (text, 0),
    };
    if matches!(digits, b"" | b".") {
        return Err(INVALID);
    }
    let (mut mantissa, mut after_point) = (0_u64, false);
    for &byte in digits {
        if byte == b'.' && !after_point {
            after_point = true;
            continue;
        }
        let digit = char::from(byte).to_digit(16).ok_or(INVALID)?;
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | u64::from(digit);
        } else {
            // Digits past the precision matter only for breaking a tie.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
        exponent -= 4 * i64::from(after_point);
    }
    let value = compose(mantissa, exponent);
    if value.is_finite() {
        Ok(value)
    } else {
        Err(Error::Overflow("hexadecimal value too large to represent as a float"))
    }
}

/// Saturates far beyond anything that the digits of a string could make up for.
fn read_exponent(text: &[u8]) -> Result<i64> {
    let (negative, digits) = split_sign(text);
    if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
        return Err(INVALID);
    }
    let magnitude = digits.iter().fold(0, |total: i64, digit| (total * 10 + i64::from(digit - b'0')).min(1 << 58));
    Ok(if negative { -magnitude } else { magnitude })
}
