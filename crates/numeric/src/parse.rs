//! What `int()`, `float()` and `complex()` accept, which includes every numeric literal.
//!
//! Input is ASCII: the caller first maps other decimal digits and spaces to their ASCII forms.

use std::borrow::Cow;

use crate::{BigInt, BigUint, Complex, Sign};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntError {
    Invalid,
    /// The text has this many digits, which is over the limit.
    TooManyDigits(usize),
}

pub(crate) fn trim(text: &[u8]) -> &[u8] {
    let is_content = |byte: &u8| !matches!(byte, b' ' | b'\t'..=b'\r');
    let start = text.iter().position(is_content).unwrap_or(0);
    &text[start..text.iter().rposition(is_content).map_or(start, |last| last + 1)]
}

/// Whether there is a leading minus, and what follows any sign.
pub(crate) fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

/// Removes underscores, each of which must stand between two digits.
fn without_underscores(text: &[u8], radix: u32) -> Option<Cow<'_, [u8]>> {
    if !text.contains(&b'_') {
        return Some(Cow::Borrowed(text));
    }
    let is_digit = |at: usize| text.get(at).is_some_and(|&byte| char::from(byte).is_digit(radix));
    let well_placed = (0..text.len()).all(|at| text[at] != b'_' || (at > 0 && is_digit(at - 1) && is_digit(at + 1)));
    well_placed.then(|| text.iter().copied().filter(|&byte| byte != b'_').collect())
}

/// A short run of decimal digits with an optional sign. `None` sends the caller to [`int`].
#[inline]
pub fn small_decimal(text: &[u8]) -> Option<i64> {
    small_int(text, 10)
}

/// The same in a `base` as [`int`] takes it, though base 0 is always declined.
#[inline]
pub fn small_int(text: &[u8], base: u32) -> Option<i64> {
    let (negative, digits) = split_sign(text);
    if base == 0 || !(1..=64).contains(&(digits.len() * base.ilog2() as usize)) {
        return None;
    }
    let append =
        |total: i64, &byte: &u8| total.checked_mul(base.into())?.checked_add(char::from(byte).to_digit(base)?.into());
    digits.iter().try_fold(0, append).map(|magnitude| if negative { -magnitude } else { magnitude })
}

/// Takes off the prefix that `base` allows and returns the radix. Base 0 lets the prefix decide.
fn split_radix(text: &[u8], base: u32) -> (u32, &[u8]) {
    let prefixed = match text {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'o' | b'O', ..] => 8,
        [b'0', b'b' | b'B', ..] => 2,
        _ => 0,
    };
    if prefixed != 0 && (base == 0 || base == prefixed) {
        (prefixed, text[2..].strip_prefix(b"_").unwrap_or(&text[2..]))
    } else {
        (if base == 0 { 10 } else { base }, text)
    }
}

/// Has no branches, so that it vectorises: text that is over the limit is refused for next to nothing.
fn are_digits(text: &[u8], radix: u32) -> bool {
    let (numerals, letters) = (radix.min(10) as u8, radix.saturating_sub(10) as u8);
    text.iter().fold(true, |all, byte| {
        all & ((byte.wrapping_sub(b'0') < numerals) | ((byte | 0x20).wrapping_sub(b'a') < letters))
    })
}

/// The value of valid digits of `BITS` bits, which are read eight at a time.
fn pack_digits<const BITS: usize>(digits: &[u8]) -> BigUint {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let pack_eight = |text: u64| {
        let ones = (text & (ONES * 0xF)) + ((text >> 6) & ONES) * 9;
        let pairs = (ones | ones >> (8 - BITS)) & 0x00FF_00FF_00FF_00FF;
        let fours = (pairs | pairs >> (16 - 2 * BITS)) & 0x0000_FFFF_0000_FFFF;
        (fours | fours >> (32 - 4 * BITS)) & 0xFFFF_FFFF
    };
    let pack_limb = |digits: &[u8]| {
        let (head, eights) = digits.as_rchunks();
        let head = pack_eight(head.iter().fold(0, |text, &digit| text << 8 | u64::from(digit)));
        eights.iter().fold(head, |high, &eight| high << (8 * BITS) | pack_eight(u64::from_be_bytes(eight)))
    };
    BigUint::from_words(&digits.rchunks(64 / BITS).map(pack_limb).collect::<Vec<_>>())
}

/// `int(text, base)`, for a base of 0 or 2 to 36. `max_digits` limits bases that are not powers of two, unless it is 0.
pub fn int(text: &[u8], base: u32, max_digits: usize) -> Result<BigInt, IntError> {
    let (negative, text) = split_sign(trim(text));
    let (radix, text) = split_radix(text, base);
    let digits = without_underscores(text, radix).ok_or(IntError::Invalid)?;
    if digits.is_empty() || !are_digits(&digits, radix) {
        return Err(IntError::Invalid);
    }
    if !radix.is_power_of_two() && max_digits != 0 && digits.len() > max_digits {
        return Err(IntError::TooManyDigits(digits.len()));
    }
    let looks_octal = base == 0 && radix == 10 && digits[0] == b'0' && digits.iter().any(|&digit| digit != b'0');
    let magnitude = match radix {
        _ if looks_octal => return Err(IntError::Invalid),
        10 => crate::limbs::parse_digits(&digits),
        2 => pack_digits::<1>(&digits),
        16 => pack_digits::<4>(&digits),
        _ => BigUint::from_str_radix(&String::from_utf8_lossy(&digits), radix).map_err(|_| IntError::Invalid)?,
    };
    Ok(BigInt::from_parts(Sign::from(negative), magnitude))
}

pub(crate) fn non_finite_prefix(text: &[u8]) -> Option<(f64, &[u8])> {
    [("infinity", f64::INFINITY), ("inf", f64::INFINITY), ("nan", f64::NAN)].into_iter().find_map(|(name, value)| {
        let (head, rest) = text.split_at_checked(name.len())?;
        head.eq_ignore_ascii_case(name.as_bytes()).then_some((value, rest))
    })
}

fn skip_digits(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| byte.is_ascii_digit()).count()..]
}

/// Rust's syntax for floats is Python's without the spaces and underscores.
fn bare_float(text: &[u8]) -> Option<f64> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// The longest float at the start of `text`, and what follows it.
pub fn float_prefix(text: &[u8]) -> Option<(f64, &[u8])> {
    let unsigned = split_sign(text).1;
    let mut rest = skip_digits(unsigned);
    if let [b'.', fraction @ ..] = rest {
        rest = skip_digits(fraction);
    }
    if let [b'e' | b'E', exponent @ ..] = rest
        && let digits @ [b'0'..=b'9', ..] = split_sign(exponent).1
    {
        rest = skip_digits(digits);
    }
    let rest = non_finite_prefix(unsigned).map_or(rest, |(_, rest)| rest);
    Some((bare_float(&text[..text.len() - rest.len()])?, rest))
}

/// `float(text)`.
pub fn float(text: &[u8]) -> Option<f64> {
    bare_float(text).or_else(|| bare_float(&without_underscores(trim(text), 10)?))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ComplexError {
    Malformed,
    MisplacedUnderscore,
}

/// `complex(text)`.
pub fn complex(text: &[u8]) -> Result<Complex, ComplexError> {
    let text = without_underscores(trim(text), 10).ok_or(ComplexError::MisplacedUnderscore)?;
    let text = match &*text {
        [b'(', inner @ .., b')'] => trim(inner),
        bare => bare,
    };
    let value = match float_prefix(text) {
        Some((re, [])) => Some(Complex::from(re)),
        Some((re, rest @ [b'+' | b'-', ..])) => imaginary(rest).map(|im| Complex::new(re, im)),
        _ => imaginary(text).map(|im| Complex::new(0.0, im)),
    };
    value.ok_or(ComplexError::Malformed)
}

fn imaginary(text: &[u8]) -> Option<f64> {
    match text {
        [b'j' | b'J'] | [b'+', b'j' | b'J'] => Some(1.0),
        [b'-', b'j' | b'J'] => Some(-1.0),
        [coefficient @ .., b'j' | b'J'] => bare_float(coefficient),
        _ => None,
    }
}
