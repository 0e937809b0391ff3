//! IEEE 754 half and single precision. A NaN keeps its sign, its leading payload bits and whether it signals.

use super::{FRACTION_BITS, compose, decompose, shift_right_rounding};
use crate::{Error, Result};

const HALF_FRACTION_BITS: u32 = 10;
const HALF_INFINITY: u16 = 0x7c00;
const HALF_MIN_EXPONENT: i64 = -24;
const SINGLE_FRACTION_BITS: u32 = 23;

/// The fraction field of a narrower NaN. One whose payload would be lost becomes quiet, not infinite.
fn narrow_payload(nan: f64, fraction_bits: u32) -> u32 {
    match (nan.to_bits() >> (FRACTION_BITS - fraction_bits)) as u32 & ((1 << fraction_bits) - 1) {
        0 => 1 << (fraction_bits - 1),
        payload => payload,
    }
}

fn widen_non_finite(negative: bool, payload: u32, fraction_bits: u32) -> f64 {
    let fraction = u64::from(payload) << (FRACTION_BITS - fraction_bits);
    f64::from_bits(u64::from(negative) << 63 | f64::INFINITY.to_bits() | fraction)
}

pub fn to_half(value: f64) -> Result<u16> {
    let sign = u16::from(value.is_sign_negative()) << 15;
    if !value.is_finite() {
        let payload = if value.is_nan() { narrow_payload(value, HALF_FRACTION_BITS) as u16 } else { 0 };
        return Ok(sign | HALF_INFINITY | payload);
    }
    let (mantissa, exponent) = decompose(value);
    let last_place = (exponent + i64::from(FRACTION_BITS - HALF_FRACTION_BITS)).max(HALF_MIN_EXPONENT);
    let rounded = shift_right_rounding(mantissa.into(), (last_place - exponent) as u64) as i64;
    match ((last_place - HALF_MIN_EXPONENT) << HALF_FRACTION_BITS) + rounded {
        bits if bits < HALF_INFINITY.into() => Ok(sign | bits as u16),
        _ => Err(Error::Overflow("float too large to pack with e format")),
    }
}

pub fn from_half(bits: u16) -> f64 {
    let (negative, fraction) = (bits >> 15 == 1, bits & ((1 << HALF_FRACTION_BITS) - 1));
    let magnitude = match (bits & HALF_INFINITY) >> HALF_FRACTION_BITS {
        0x1f => return widen_non_finite(negative, fraction.into(), HALF_FRACTION_BITS),
        0 => compose(fraction.into(), HALF_MIN_EXPONENT),
        field => compose((fraction | 1 << HALF_FRACTION_BITS).into(), i64::from(field) + HALF_MIN_EXPONENT - 1),
    };
    if negative { -magnitude } else { magnitude }
}

#[inline]
pub fn to_single(value: f64) -> Result<u32> {
    if value.is_nan() {
        let sign = u32::from(value.is_sign_negative()) << 31;
        return Ok(sign | f32::INFINITY.to_bits() | narrow_payload(value, SINGLE_FRACTION_BITS));
    }
    let single = value as f32;
    if single.is_infinite() && value.is_finite() {
        return Err(Error::Overflow("float too large to pack with f format"));
    }
    Ok(single.to_bits())
}

#[inline]
pub fn from_single(bits: u32) -> f64 {
    match f32::from_bits(bits) {
        nan if nan.is_nan() => {
            widen_non_finite(bits >> 31 == 1, bits & ((1 << SINGLE_FRACTION_BITS) - 1), SINGLE_FRACTION_BITS)
        }
        single => single.into(),
    }
}
