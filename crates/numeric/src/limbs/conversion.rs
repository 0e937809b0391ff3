//! Borrowed integers as floats, bytes and digits.

use super::Limbs;
use crate::{Error, Result, float};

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
    pub fn to_bytes(self, out: &mut [u8], little_endian: bool, signed: bool) -> Result<()> {
        if self.negative && !signed {
            return Err(Error::Overflow("can't convert negative int to unsigned"));
        }
        let mut carry = self.negative;
        let mut twos_complement = |at: usize| {
            let limb;
            (limb, carry) = if self.negative { (!self.limb(at)).overflowing_add(carry.into()) } else { (self.limb(at), false) };
            limb.to_le_bytes()
        };
        let (words, rest) = out.as_chunks_mut();
        words.iter_mut().enumerate().for_each(|(at, word)| *word = twos_complement(at));
        rest.iter_mut().zip(twos_complement(words.len())).for_each(|(slot, byte)| *slot = byte);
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
        const DIGITS: &[u8; 32] = b"0123456789abcdefghijklmnopqrstuv";
        let (bits, batch) = (u64::from(bits), u64::from(64 / bits));
        let mut remaining = self.bit_length().div_ceil(bits).max(1);
        out.reserve(remaining as usize);
        let mut buffer = [0; 64];
        while remaining > 0 {
            let digits = &mut buffer[..batch.min(remaining) as usize];
            remaining -= digits.len() as u64;
            let mut word = self.bits_from(remaining * bits);
            for digit in digits.iter_mut().rev() {
                (*digit, word) = (DIGITS[(word & ((1 << bits) - 1)) as usize % DIGITS.len()], word >> bits);
            }
            out.push_str(str::from_utf8(digits).expect("digits are ASCII"));
        }
    }
}
