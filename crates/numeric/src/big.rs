//! Python's integer operations at any size.
//!
//! `+ - * & | ^ !` and comparisons on [`BigInt`] already mean what they do in Python. Its `/` and `%` truncate, and it
//! aborts when memory runs out, so the operations here floor and check the size of a result before they make it.

use std::cmp::Ordering;

use dashu_int::fast_div::ConstDivisor;
use dashu_int::ops::{BitTest, DivRem, Gcd, SquareRoot, UnsignedAbs};

use crate::limbs::{self, DigitBuffer, Limbs};
use crate::{BigInt, BigUint, Error, Result, Sign, float};

const TOO_MANY_DIGITS: Error = Error::Overflow("too many digits in integer");

#[inline]
pub fn is_negative(value: &BigInt) -> bool {
    value.sign() == Sign::Negative
}

/// The number of bits in the magnitude.
#[inline]
pub fn bit_length(value: &BigInt) -> u64 {
    Limbs::from(value).bit_length()
}

/// Fails unless there is memory to compute a result of `bits` bits.
pub fn check_size(bits: u128) -> Result<()> {
    const ALWAYS_AVAILABLE: u128 = 1 << 26;
    /// The result, its operands and the scratch space of multiplication.
    const WORKING_COPIES: u128 = 4;
    if bits >= i64::MAX as u128 {
        return Err(TOO_MANY_DIGITS);
    }
    if bits > ALWAYS_AVAILABLE {
        let mut probe = Vec::<u8>::new();
        probe.try_reserve_exact((bits / 8 * WORKING_COPIES) as usize)?;
        std::hint::black_box(probe);
    }
    Ok(())
}

pub fn mul(a: &BigInt, b: &BigInt) -> Result<BigInt> {
    check_size(u128::from(bit_length(a) + bit_length(b)))?;
    Ok(a * b)
}

pub fn div_mod(a: &BigInt, b: &BigInt) -> Result<(BigInt, BigInt)> {
    if b.is_zero() {
        return Err(Error::DIVISION_BY_ZERO);
    }
    let (quotient, remainder) = a.div_rem(b);
    Ok(if remainder.is_zero() || remainder.sign() == b.sign() {
        (quotient, remainder)
    } else {
        (quotient - BigInt::ONE, remainder + b)
    })
}

pub fn floor_div(a: &BigInt, b: &BigInt) -> Result<BigInt> {
    Ok(div_mod(a, b)?.0)
}

pub fn modulo(a: &BigInt, b: &BigInt) -> Result<BigInt> {
    if b.is_zero() {
        return Err(Error::DIVISION_BY_ZERO);
    }
    let remainder = a % b;
    Ok(if remainder.is_zero() || remainder.sign() == b.sign() { remainder } else { remainder + b })
}

/// The quotient rounded half to even, and the remainder that goes with it.
pub fn div_mod_nearest(a: &BigInt, b: &BigInt) -> Result<(BigInt, BigInt)> {
    let (quotient, remainder) = div_mod(a, b)?;
    let round_up = match ((&remainder).unsigned_abs() << 1).cmp(&b.unsigned_abs()) {
        Ordering::Equal => quotient.bit(0),
        order => order.is_gt(),
    };
    Ok(if round_up { (quotient + BigInt::ONE, remainder - b) } else { (quotient, remainder) })
}

/// `round(value, -places)`.
pub fn round_to_tens(value: &BigInt, places: u64) -> Result<BigInt> {
    if places > bit_length(value) {
        return Ok(BigInt::ZERO);
    }
    let small = u32::try_from(places).ok().and_then(|places| 10u64.checked_pow(places));
    let unit = small.map_or_else(|| pow(&BigInt::from(10), &places.into()), |unit| Ok(unit.into()))?;
    Ok(value - div_mod_nearest(value, &unit)?.1)
}

/// `a / b`, correctly rounded.
pub fn true_div(a: &BigInt, b: &BigInt) -> Result<f64> {
    limbs::true_div(a.into(), b.into())
}

/// `base ** exponent`, for an exponent that is not negative. (Python takes a negative one to [`float::pow`].)
pub fn pow(base: &BigInt, exponent: &BigInt) -> Result<BigInt> {
    debug_assert!(!is_negative(exponent));
    if exponent.is_zero() {
        return Ok(BigInt::ONE);
    }
    if bit_length(base) <= 1 {
        return Ok(if exponent.bit(0) { base.clone() } else { base * base });
    }
    let exponent = usize::try_from(exponent).map_err(|_| Error::Memory)?;
    check_size(u128::from(bit_length(base)) * exponent as u128).map_err(|_| Error::Memory)?;
    Ok(base.pow(exponent))
}

/// `pow(base, exponent, modulus)`.
pub fn mod_pow(base: &BigInt, exponent: &BigInt, modulus: &BigInt) -> Result<BigInt> {
    match bit_length(modulus) {
        0 => return Err(Error::Value("pow() 3rd argument cannot be 0")),
        1 => return Ok(BigInt::ZERO),
        _ => {}
    }
    let ring = ConstDivisor::new(modulus.unsigned_abs());
    let mut element = ring.reduce(base.clone());
    if is_negative(exponent) {
        element = element.inv().ok_or(Error::Value("base is not invertible for the given modulus"))?;
    }
    modulo(&element.pow(&exponent.unsigned_abs()).residue().into(), modulus)
}

pub fn shl(value: &BigInt, count: &BigInt) -> Result<BigInt> {
    if is_negative(count) {
        return Err(Error::NEGATIVE_SHIFT);
    }
    if value.is_zero() {
        return Ok(BigInt::ZERO);
    }
    let count = usize::try_from(count).map_err(|_| TOO_MANY_DIGITS)?;
    check_size(u128::from(bit_length(value)) + count as u128)?;
    Ok(value << count)
}

pub fn shr(value: &BigInt, count: &BigInt) -> Result<BigInt> {
    if is_negative(count) {
        return Err(Error::NEGATIVE_SHIFT);
    }
    Ok(value >> usize::try_from(count).unwrap_or(usize::MAX).min(bit_length(value) as usize))
}

pub fn gcd(a: &BigInt, b: &BigInt) -> BigInt {
    if a.is_zero() && b.is_zero() { BigInt::ZERO } else { a.gcd(b).into() }
}

/// The floor of the square root of the magnitude.
pub fn isqrt(value: &BigInt) -> BigInt {
    value.unsigned_abs().sqrt().into()
}

/// The nearest float, ties to even.
pub fn to_f64(value: &BigInt) -> Result<f64> {
    Limbs::from(value).to_f64()
}

/// `int(value)`: truncates towards zero.
pub fn from_f64(value: f64) -> Result<BigInt> {
    if value.is_nan() {
        return Err(Error::Value("cannot convert float NaN to integer"));
    }
    if value.is_infinite() {
        return Err(Error::Overflow("cannot convert float infinity to integer"));
    }
    let (mantissa, exponent) = float::decompose(value);
    let magnitude = BigUint::from(mantissa) << exponent.max(0) as usize >> (-exponent).max(0) as usize;
    Ok(BigInt::from_parts(Sign::from(value < 0.0), magnitude))
}

/// Compares exactly. `None` if `other` is a NaN.
pub fn compare_f64(value: &BigInt, other: f64) -> Option<Ordering> {
    match from_f64(other) {
        Ok(whole) => Some(value.cmp(&whole).then(0.0.partial_cmp(&other.fract())?)),
        Err(_) => 0.0.partial_cmp(&other),
    }
}

/// `int.from_bytes`.
pub fn from_bytes(bytes: &[u8], little_endian: bool, signed: bool) -> BigInt {
    let magnitude = if little_endian { BigUint::from_le_bytes(bytes) } else { BigUint::from_be_bytes(bytes) };
    let bits = bytes.len() * 8;
    if signed && bits > 0 && magnitude.bit(bits - 1) { magnitude - (BigInt::ONE << bits) } else { magnitude.into() }
}

/// `int.to_bytes`, filling `out`. A value that is too big still leaves its low bytes there.
pub fn to_bytes(value: &BigInt, out: &mut [u8], little_endian: bool, signed: bool) -> Result<()> {
    Limbs::from(value).to_bytes(out, little_endian, signed)
}

/// The decimal form, or `None` if it has more than `max_digits` digits. Zero means no limit.
pub fn to_decimal(value: &BigInt, max_digits: usize) -> Option<String> {
    if plainly_exceeds(value, max_digits) {
        return None;
    }
    let text = DigitBuffer::default().format(value.into()).map_or_else(|| value.to_string(), String::from);
    (max_digits == 0 || text.len() - usize::from(is_negative(value)) <= max_digits).then_some(text)
}

/// Whether its length alone shows that it has more decimal digits than that limit, where zero is no limit.
pub fn plainly_exceeds(value: &BigInt, max_digits: usize) -> bool {
    // Three tenths is just under log10(2).
    max_digits != 0 && bit_length(value) as usize * 3 / 10 > max_digits
}

/// The magnitude's digits in lower case, without a prefix.
pub fn magnitude_in_radix(value: &BigInt, radix: u8) -> String {
    let mut digits = String::new();
    if radix.is_power_of_two() {
        Limbs::from(value).write_digits(&mut digits, radix.ilog2());
    } else {
        digits = value.unsigned_abs().in_radix(radix).to_string();
    }
    digits
}
