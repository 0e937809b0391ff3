//! Hashes of numbers: the value modulo the prime `2**61 - 1`, so that equal numbers of any type hash alike.

use crate::{BigInt, big, float};

pub const BITS: u32 = 61;
pub const MODULUS: u64 = (1 << BITS) - 1;
pub const INFINITY: i64 = 314_159;
pub const IMAGINARY: i64 = 1_000_003;

/// A hash is never -1, which C takes for a failure.
#[inline]
fn not_minus_one(hash: i64) -> i64 {
    if hash == -1 { -2 } else { hash }
}

#[inline]
fn with_sign(negative: bool, residue: u64) -> i64 {
    not_minus_one(if negative { -(residue as i64) } else { residue as i64 })
}

/// `residue * 2**count`, which modulo a Mersenne prime is a rotation.
#[inline]
fn rotate(residue: u64, count: u32) -> u64 {
    (residue << count) & MODULUS | residue >> (BITS - count)
}

#[inline]
pub fn of_i64(value: i64) -> i64 {
    if value.unsigned_abs() < MODULUS {
        not_minus_one(value)
    } else {
        with_sign(value < 0, value.unsigned_abs() % MODULUS)
    }
}

/// The hash of an integer given as 64-bit limbs, least significant first.
pub fn of_limbs(negative: bool, limbs: &[u64]) -> i64 {
    let residue = limbs.iter().rev().fold(0, |high, limb| (rotate(high, 64 - BITS) + limb % MODULUS) % MODULUS);
    with_sign(negative, residue)
}

pub fn of_big(value: &BigInt) -> i64 {
    of_limbs(big::is_negative(value), value.as_sign_words().1)
}

/// `None` for a NaN, which hashes by identity.
#[inline]
pub fn of_f64(value: f64) -> Option<i64> {
    if !value.is_finite() {
        return value.is_infinite().then_some(with_sign(value < 0.0, INFINITY as u64));
    }
    let (mantissa, exponent) = float::decompose(value);
    Some(with_sign(value < 0.0, rotate(mantissa, exponent.rem_euclid(BITS.into()) as u32)))
}

/// The hash of a complex number, from those of its parts.
pub fn of_parts(real: i64, imaginary: i64) -> i64 {
    not_minus_one(real.wrapping_add(imaginary.wrapping_mul(IMAGINARY)))
}
