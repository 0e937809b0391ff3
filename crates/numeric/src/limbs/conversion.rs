//! Borrowed integers as floats, bytes and digits.

use super::Limbs;
use crate::{BigUint, Error, Result, float};
use dashu_int::ops::DivRem;

impl Limbs<'_> {
    /// The magnitude's leading 64 bits, the last of them set if any bit below is, and the power of two that scales them.
    fn leading_bits(self) -> (u64, i64) {
        let [rest @ .., next, top] = self.magnitude else { return (self.limb(0), 0) };
        let pair = (u128::from(*top) << 64 | u128::from(*next)) << top.leading_zeros();
        let inexact = pair as u64 != 0 || rest.iter().any(|&limb| limb != 0);
        ((pair >> 64) as u64 | u64::from(inexact), self.bit_length() as i64 - 64)
    }

    /// The nearest float, ties to even.
    pub fn to_f64(self) -> Result<f64> {
        let (mantissa, exponent) = self.leading_bits();
        match mantissa as f64 * float::power_of_two(exponent) {
            f64::INFINITY => Err(Error::Overflow("int too large to convert to float")),
            magnitude => Ok(if self.negative { -magnitude } else { magnitude }),
        }
    }

    /// The magnitude as a fraction in `[0.5, 1)` and a power of two, which never overflows.
    pub fn frexp(self) -> (f64, i64) {
        let (mantissa, exponent) = self.leading_bits();
        let (fraction, scale) = float::frexp(mantissa as f64);
        (fraction, exponent + i64::from(scale))
    }

    /// `int.to_bytes`, filling `out`. A value that is too big still leaves its low bytes there.
    #[inline]
    pub fn to_bytes(self, out: &mut [u8], little_endian: bool, signed: bool) -> Result<()> {
        if self.negative && !signed {
            return Err(Error::Overflow("can't convert negative int to unsigned"));
        }
        let mut limbs = self.twos_complement().map(u64::to_le_bytes);
        let (words, rest) = out.as_chunks_mut();
        words.iter_mut().zip(&mut limbs).for_each(|(word, bytes)| *word = bytes);
        rest.iter_mut().zip(limbs.flatten()).for_each(|(slot, byte)| *slot = byte);
        if !little_endian {
            out.reverse();
        }
        // The most negative value of a width is a power of two whose one bit is the sign.
        let is_most_negative = self.negative && self.count_ones() == 1;
        let needed = self.bit_length() + u64::from(signed && !self.magnitude.is_empty() && !is_most_negative);
        if needed > out.len() as u64 * 8 { Err(Error::Overflow("int too big to convert")) } else { Ok(()) }
    }

    /// The number of ones in the magnitude.
    pub fn count_ones(self) -> u64 {
        self.magnitude.iter().map(|limb| u64::from(limb.count_ones())).sum()
    }

    /// Appends the magnitude in lower case, with `bits` bits to a digit, which is at most 5.
    pub fn write_digits(self, out: &mut String, bits: u32) {
        let mut text = std::mem::take(out).into_bytes();
        match bits {
            1 => self.push_limbs(&mut text, binary),
            4 => self.push_limbs(&mut text, hexadecimal),
            _ => self.push_digits(&mut text, bits.into()),
        }
        *out = String::from_utf8(text).expect("digits are ASCII");
    }

    /// For a base of which a limb is `N` whole digits.
    fn push_limbs<const N: usize>(self, out: &mut Vec<u8>, digits: impl Fn(u64) -> [u8; N]) {
        let (top, lower) = self.magnitude.split_last().unwrap_or((&0, &[]));
        out.reserve(self.magnitude.len() * N);
        out.extend_from_slice(&digits(*top)[(top | 1).leading_zeros() as usize * N / 64..]);
        lower.iter().rev().for_each(|&limb| out.extend_from_slice(&digits(limb)));
    }

    fn push_digits(self, out: &mut Vec<u8>, bits: u64) {
        let (start, batch) = (out.len(), 64 / bits);
        out.resize(start + self.bit_length().div_ceil(bits).max(1) as usize, 0);
        for (digits, position) in out[start..].rchunks_mut(batch as usize).zip((0..).step_by((batch * bits) as usize)) {
            let mut word = self.bits_from(position);
            for digit in digits.iter_mut().rev() {
                (*digit, word) =
                    (b"0123456789abcdefghijklmnopqrstuv"[word as usize & ((1 << bits) - 1) & 31], word >> bits);
            }
        }
    }
}

const ONES: u64 = u64::from_ne_bytes([1; 8]);

/// One multiplication puts each bit of a byte at the top of a byte of its own.
#[inline]
fn binary(limb: u64) -> [u8; 64] {
    let mut digits = [0; 64];
    for (eight, byte) in digits.as_chunks_mut().0.iter_mut().zip(limb.to_be_bytes()) {
        let bits = (u64::from(byte).wrapping_mul(0x8040_2010_0804_0201) >> 7) & ONES;
        *eight = (bits + ONES * u64::from(b'0')).to_le_bytes();
    }
    digits
}

/// Spreads the nibbles over bytes, and turns them all into digits at once.
#[inline]
fn hexadecimal(limb: u64) -> [u8; 16] {
    let digits = |half: u64| {
        let pairs = (half | half << 16) & 0x0000_FFFF_0000_FFFF;
        let bytes = (pairs | pairs << 8) & 0x00FF_00FF_00FF_00FF;
        let nibbles = (bytes | bytes << 4) & (ONES * 0xF);
        let letters = ((nibbles + ONES * 6) >> 4) & ONES;
        u128::from(nibbles + ONES * u64::from(b'0') + letters * u64::from(b'a' - b'0' - 10))
    };
    (digits(limb >> 32) << 64 | digits(limb & 0xFFFF_FFFF)).to_be_bytes()
}

/// `a / b`, correctly rounded.
pub fn true_div(a: Limbs<'_>, b: Limbs<'_>) -> Result<f64> {
    const TOO_LARGE: Error = Error::Overflow("integer division result too large for a float");
    if b.magnitude.is_empty() {
        return Err(Error::DIVISION_BY_ZERO);
    }
    let sign = if a.negative == b.negative { 1.0 } else { -1.0 };
    let magnitude = a.bit_length() as i64 - b.bit_length() as i64;
    if a.magnitude.is_empty() || magnitude < -1100 {
        return Ok(sign * 0.0);
    }
    if magnitude > 1100 {
        return Err(TOO_LARGE);
    }
    // Scale so that the quotient has 63 or 64 bits, which leaves room below the 53 that are kept.
    let exponent = magnitude - 63;
    let (quotient, inexact) = scaled_quotient(a, b, exponent);
    let result = float::compose(quotient | u64::from(inexact), exponent);
    if result.is_finite() { Ok(sign * result) } else { Err(TOO_LARGE) }
}

/// `|a| / |b| / 2**exponent`, which has 63 or 64 bits, and whether that left a remainder; or a pair that rounds alike.
fn scaled_quotient(a: Limbs<'_>, b: Limbs<'_>, exponent: i64) -> (u64, bool) {
    if let (Some(a), &[divisor], ..=0) = (a.to_i128(), b.magnitude, exponent) {
        let dividend = a.unsigned_abs() << -exponent;
        let quotient = dividend / u128::from(divisor);
        return (quotient as u64, quotient * u128::from(divisor) != dividend);
    }
    // The leading words give the quotient within a few units, which settles the rounding unless it is near an edge.
    let [a_top, b_top] = [a, b].map(|it| it.leading_bits().0).map(|top| u128::from(top << top.leading_zeros()));
    let estimate = ((a_top << 63) / b_top) as u64;
    if (8..504).contains(&(estimate % 512)) {
        return (estimate, true);
    }
    let dividend = BigUint::from_words(a.magnitude) << (-exponent).max(0) as usize;
    let divisor = BigUint::from_words(b.magnitude) << exponent.max(0) as usize;
    let (quotient, remainder) = dividend.div_rem(divisor);
    (quotient.as_words()[0], !remainder.is_zero())
}
