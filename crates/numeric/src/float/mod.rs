//! Python's operations on floats, where they differ from the hardware's.

mod decimal;
mod hex;
mod narrow;

use std::cmp::Ordering;

pub use decimal::{Notation, Style, repr, round, write, write_repr};
pub use hex::{from_hex, to_hex};
pub use narrow::{from_half, from_single, to_half, to_single};

use crate::{BigInt, Complex, Error, Result, small};

const FRACTION_BITS: u32 = 52;
/// The power of two of the smallest subnormal.
const MIN_EXPONENT: i64 = -1074;

#[inline]
pub fn true_div(a: f64, b: f64) -> Result<f64> {
    if b == 0.0 { Err(Error::DIVISION_BY_ZERO) } else { Ok(a / b) }
}

/// The remainder, with the sign of `a`. Operands of similar size take one division of words, where `%` takes a loop.
#[inline]
pub fn fmod(a: f64, b: f64) -> f64 {
    const SPARE_BITS: i64 = 63 - FRACTION_BITS as i64;
    if a.abs() < b.abs() {
        return a;
    }
    let ((dividend, a_exponent), (divisor, b_exponent)) = (decompose(a), decompose(b));
    let unit = (b_exponent + i64::from(divisor.trailing_zeros())).min(a_exponent);
    if !a.is_finite() || !b.is_normal() || a_exponent - unit > SPARE_BITS || unit < -1022 {
        return a % b;
    }
    let remainder = (dividend << (a_exponent - unit)) % (divisor >> (unit - b_exponent));
    (remainder as i64 as f64 * power_of_two(unit)).copysign(a)
}

/// The remainder, with the sign of `b`.
#[inline]
pub fn modulo(a: f64, b: f64) -> Result<f64> {
    if b == 0.0 {
        return Err(Error::DIVISION_BY_ZERO);
    }
    let remainder = fmod(a, b);
    Ok(if remainder == 0.0 {
        0.0_f64.copysign(b)
    } else if (remainder < 0.0) == (b < 0.0) {
        remainder
    } else {
        remainder + b
    })
}

pub fn floor_div(a: f64, b: f64) -> Result<f64> {
    let remainder = fmod(a, b);
    let mut quotient = true_div(a - remainder, b)?;
    if remainder != 0.0 && (remainder < 0.0) != (b < 0.0) {
        quotient -= 1.0;
    }
    // The quotient is whole but for rounding error, which may have left it on either side.
    let below = quotient.floor();
    Ok(if quotient == 0.0 { 0.0_f64.copysign(a / b) } else { below + f64::from(quotient - below > 0.5) })
}

pub fn div_mod(a: f64, b: f64) -> Result<(f64, f64)> {
    Ok((floor_div(a, b)?, modulo(a, b)?))
}

/// The result of `**`, which leaves the reals for a negative base and a fractional exponent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Power {
    Real(f64),
    Complex(Complex),
}

#[inline]
pub fn pow(base: f64, exponent: f64) -> Result<Power> {
    let result = base.powf(exponent);
    if result.is_finite() || !base.is_finite() || !exponent.is_finite() {
        Ok(Power::Real(result))
    } else if base == 0.0 {
        Err(Error::ZeroDivision("zero to a negative power"))
    } else if result.is_nan() {
        Complex::from(base).pow(exponent.into()).map(Power::Complex)
    } else {
        Err(Error::Range)
    }
}

/// Compares a float with an integer exactly. `None` for a NaN.
#[inline]
pub fn compare_i64(value: f64, other: i64) -> Option<Ordering> {
    match value.partial_cmp(&(other as f64))? {
        Ordering::Equal if !small::is_exact_float(other) => Some((value as i128).cmp(&other.into())),
        order => Some(order),
    }
}

/// The magnitude of a finite float as `mantissa * 2**exponent`.
#[inline]
pub fn decompose(value: f64) -> (u64, i64) {
    let bits = value.abs().to_bits();
    let fraction = bits & ((1 << FRACTION_BITS) - 1);
    match (bits >> FRACTION_BITS) as i64 {
        0 => (fraction, MIN_EXPONENT),
        biased => (fraction | 1 << FRACTION_BITS, biased + MIN_EXPONENT - 1),
    }
}

/// `value / 2**count`, rounded half to even.
fn shift_right_rounding(value: u128, count: u64) -> u128 {
    match count {
        0 => value,
        1..128 => {
            let (kept, dropped) = (value >> count, value & ((1 << count) - 1));
            kept + u128::from(dropped + (kept & 1) > 1 << (count - 1))
        }
        _ => u128::from(count == 128 && value > 1 << 127),
    }
}

/// The float nearest to `mantissa * 2**exponent`, which is infinite on overflow.
pub fn compose(mantissa: u64, exponent: i64) -> f64 {
    if mantissa == 0 {
        return 0.0;
    }
    let exponent = exponent.clamp(-2000, 2000) - i64::from(mantissa.leading_zeros());
    let last_place = (exponent + 63 - i64::from(FRACTION_BITS)).max(MIN_EXPONENT);
    let rounded = shift_right_rounding((mantissa << mantissa.leading_zeros()).into(), (last_place - exponent) as u64);
    // The leading bit, and a carry out of the rounding, add themselves to the exponent field.
    let field = ((last_place - MIN_EXPONENT) as u64).min(0x7ff);
    f64::from_bits(((field << FRACTION_BITS) + rounded as u64).min(f64::INFINITY.to_bits()))
}

/// `2**exponent`, for an exponent that is not below the normal range. Infinite if it is above.
#[inline]
pub(crate) fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent.min(1024) + 1023) as u64) << FRACTION_BITS)
}

/// `value * 2**exponent`, rounded once.
pub fn ldexp(value: f64, exponent: i64) -> f64 {
    if (-1022..=1023).contains(&exponent) || !value.is_finite() {
        return value * power_of_two(exponent.clamp(-1022, 1023));
    }
    let (mantissa, own_exponent) = decompose(value);
    compose(mantissa, own_exponent.saturating_add(exponent)).copysign(value)
}

/// Splits into a fraction of magnitude in `[0.5, 1)` and a power of two.
pub fn frexp(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let (mantissa, exponent) = decompose(value);
    let width = i64::from(mantissa.ilog2() + 1);
    ((mantissa as i64 as f64 * power_of_two(-width)).copysign(value), (exponent + width) as i32)
}

/// The exact value as a fraction in lowest terms.
pub fn as_integer_ratio(value: f64) -> Result<(BigInt, BigInt)> {
    if value.is_nan() {
        return Err(Error::Value("cannot convert NaN to integer ratio"));
    }
    if value.is_infinite() {
        return Err(Error::Overflow("cannot convert Infinity to integer ratio"));
    }
    if value == 0.0 {
        return Ok((BigInt::ZERO, BigInt::ONE));
    }
    let (mantissa, exponent) = decompose(value);
    let odd = (mantissa >> mantissa.trailing_zeros()) as i64;
    let exponent = exponent + i64::from(mantissa.trailing_zeros());
    let numerator = BigInt::from(if value < 0.0 { -odd } else { odd });
    Ok((numerator << exponent.max(0) as usize, BigInt::ONE << (-exponent).max(0) as usize))
}
