//! The cheap operations on big integers, done in one pass over borrowed limbs.
//!
//! An int object holds its limbs inline. Copying them into a [`BigInt`] and the result back out would cost more than
//! these operations do, so they read and write in place. Dearer operations go through [`crate::big`], where the copies
//! are lost in the work.

mod conversion;
mod decimal;
mod division;
mod divisor;

pub use conversion::true_div;
pub use decimal::{DigitBuffer, format_eight, parse_digits, parse_group};
pub use division::{divide_by_two_limbs, divide_in_place, floor_div_mod, rem_limb, short_floor_div};
pub use divisor::Divisor;
use std::cmp::Ordering;

use crate::{BigInt, Sign};

/// A borrowed integer. The limbs run from least to most significant; the last is not zero, and zero is not negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limbs<'a> {
    pub negative: bool,
    pub magnitude: &'a [u64],
}

/// The width of the digits in CPython's layout of an int.
pub const DIGIT_BITS: u32 = 30;

/// Drops the zero limbs at the top.
#[inline]
pub fn trim(limbs: &[u64]) -> &[u64] {
    &limbs[..limbs.iter().rposition(|&limb| limb != 0).map_or(0, |top| top + 1)]
}

impl<'a> From<&'a BigInt> for Limbs<'a> {
    #[inline]
    fn from(value: &'a BigInt) -> Self {
        let (sign, magnitude) = value.as_sign_words();
        Self { negative: sign == Sign::Negative, magnitude }
    }
}

impl<'a> Limbs<'a> {
    #[inline]
    pub fn new(negative: bool, magnitude: &'a [u64]) -> Self {
        let magnitude = trim(magnitude);
        Self { negative: negative && !magnitude.is_empty(), magnitude }
    }

    #[inline]
    pub fn to_big(self) -> BigInt {
        BigInt::from_sign_words(Sign::from(self.negative), self.magnitude)
    }

    #[inline]
    pub fn to_i128(self) -> Option<i128> {
        let magnitude = match *self.magnitude {
            [] => 0,
            [low] => low.into(),
            [low, high] => u128::from(high) << 64 | u128::from(low),
            _ => return None,
        };
        if self.negative { 0_i128.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() }
    }

    /// The low 64 bits in two's complement.
    #[inline]
    pub fn wrapping_u64(self) -> u64 {
        if self.negative { self.limb(0).wrapping_neg() } else { self.limb(0) }
    }

    #[inline]
    pub fn negated(self) -> Self {
        Self { negative: !self.negative && !self.magnitude.is_empty(), ..self }
    }

    /// The number of bits in the magnitude.
    #[inline]
    pub fn bit_length(self) -> u64 {
        self.magnitude.last().map_or(0, |top| self.magnitude.len() as u64 * 64 - u64::from(top.leading_zeros()))
    }

    #[inline]
    fn limb(self, index: usize) -> u64 {
        self.magnitude.get(index).copied().unwrap_or(0)
    }

    /// The 64 bits of the magnitude that start at bit `position`.
    #[inline]
    fn bits_from(self, position: u64) -> u64 {
        let index = (position / 64) as usize;
        ((u128::from(self.limb(index + 1)) << 64 | u128::from(self.limb(index))) >> (position % 64)) as u64
    }

    /// The limbs in two's complement, which go on for ever.
    #[inline]
    fn twos_complement(self) -> impl Iterator<Item = u64> + use<'a> {
        let mut convert = negate_if(self.negative);
        (0..).map(move |at| convert(self.limb(at)))
    }

    /// The magnitude in digits of [`DIGIT_BITS`] bits.
    pub fn digits(self) -> impl ExactSizeIterator<Item = u32> + use<'a> {
        let count = self.bit_length().div_ceil(DIGIT_BITS.into()) as usize;
        (0..count).map(move |index| self.bits_from(index as u64 * u64::from(DIGIT_BITS)) as u32 % (1 << DIGIT_BITS))
    }

    #[inline]
    pub fn compare(self, other: Self) -> Ordering {
        match (self.negative, other.negative) {
            (false, false) => compare_magnitudes(self.magnitude, other.magnitude),
            (true, true) => compare_magnitudes(other.magnitude, self.magnitude),
            (mine, theirs) => theirs.cmp(&mine),
        }
    }
}

/// Maps successive limbs, from the least significant, to those of the negation; or to themselves.
#[inline]
fn negate_if(negative: bool) -> impl FnMut(u64) -> u64 {
    let (mask, mut carry) = (u64::from(negative).wrapping_neg(), negative);
    move |limb| {
        let negated;
        (negated, carry) = (limb ^ mask).overflowing_add(carry.into());
        negated
    }
}

/// The limbs of a magnitude given in digits of [`DIGIT_BITS`] bits.
pub fn from_digits(digits: &[u32]) -> Vec<u64> {
    let mut limbs = Vec::with_capacity(digits.len() / 2 + 1);
    let (mut pending, mut count) = (0_u128, 0);
    for &digit in digits {
        pending |= u128::from(digit) << count;
        count += DIGIT_BITS;
        if count >= 64 {
            limbs.push(pending as u64);
            (pending, count) = (pending >> 64, count - 64);
        }
    }
    limbs.push(pending as u64);
    limbs
}

#[inline]
fn compare_magnitudes(a: &[u64], b: &[u64]) -> Ordering {
    a.len().cmp(&b.len()).then_with(|| a.iter().rev().cmp(b.iter().rev()))
}

/// Adding and subtracting with a carry. On x86-64 only the intrinsics keep the carry in the flags register.
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{_addcarry_u64 as add_carrying, _subborrow_u64 as sub_borrowing};

#[cfg(not(target_arch = "x86_64"))]
fn add_carrying(carry: u8, a: u64, b: u64, out: &mut u64) -> u8 {
    let (sum, carry) = a.carrying_add(b, carry != 0);
    *out = sum;
    carry.into()
}

#[cfg(not(target_arch = "x86_64"))]
fn sub_borrowing(borrow: u8, a: u64, b: u64, out: &mut u64) -> u8 {
    let (difference, borrow) = a.borrowing_sub(b, borrow != 0);
    *out = difference;
    borrow.into()
}

/// Runs `step` along `long` and `short` into `out`, which is one limb longer than `long` and ends with the carry.
#[inline(always)]
fn ripple(long: &[u64], short: &[u64], out: &mut [u64], step: impl Fn(u8, u64, u64, &mut u64) -> u8) {
    const UNROLL: usize = 8;
    let mut carry = 0;
    let blocks = short.as_chunks::<UNROLL>().0;
    for ((a, b), out) in long.as_chunks::<UNROLL>().0.iter().zip(blocks).zip(out.as_chunks_mut::<UNROLL>().0) {
        for at in 0..UNROLL {
            carry = step(carry, a[at], b[at], &mut out[at]);
        }
    }
    let done = blocks.len() * UNROLL;
    for ((&a, &b), out) in long[done..].iter().zip(&short[done..]).zip(&mut out[done..]) {
        carry = step(carry, a, b, out);
    }
    for (&a, out) in long[short.len()..].iter().zip(&mut out[short.len()..]) {
        carry = step(carry, a, 0, out);
    }
    out[long.len()] = carry.into();
}

/// How many limbs [`add`] writes.
#[inline]
pub fn sum_len(a: Limbs<'_>, b: Limbs<'_>) -> usize {
    a.magnitude.len().max(b.magnitude.len()) + 1
}

/// Writes the magnitude of `a + b`, and returns whether the sum is negative.
#[inline]
pub fn add(a: Limbs<'_>, b: Limbs<'_>, out: &mut [u64]) -> bool {
    let (larger, smaller) = if compare_magnitudes(a.magnitude, b.magnitude).is_lt() { (b, a) } else { (a, b) };
    if a.negative == b.negative {
        ripple(larger.magnitude, smaller.magnitude, out, add_carrying);
    } else {
        ripple(larger.magnitude, smaller.magnitude, out, sub_borrowing);
    }
    larger.negative
}

/// How many limbs [`mul`] writes. `None` if both factors are so long that a better algorithm would win.
#[inline]
pub fn product_len(a: Limbs<'_>, b: Limbs<'_>) -> Option<usize> {
    const SCHOOLBOOK_LIMBS: usize = 12;
    let (a, b) = (a.magnitude.len(), b.magnitude.len());
    (a.min(b) <= SCHOOLBOOK_LIMBS).then_some(a + b)
}

/// Writes the magnitude of `a * b`, where neither is zero, and returns whether the product is negative.
#[inline]
pub fn mul(a: Limbs<'_>, b: Limbs<'_>, out: &mut [u64]) -> bool {
    let (long, short) =
        if a.magnitude.len() < b.magnitude.len() { (b.magnitude, a.magnitude) } else { (a.magnitude, b.magnitude) };
    for (row, &factor) in short.iter().enumerate() {
        let mut carry = 0;
        let pairs = out[row..].iter_mut().zip(long);
        if row == 0 {
            pairs.for_each(|(slot, limb)| (*slot, carry) = limb.carrying_mul(factor, carry));
        } else {
            pairs.for_each(|(slot, limb)| (*slot, carry) = limb.carrying_mul_add(factor, *slot, carry));
        }
        out[row + long.len()] = carry;
    }
    a.negative != b.negative
}

/// How many limbs [`shl`] writes.
#[inline]
pub fn shl_len(value: Limbs<'_>, count: u64) -> usize {
    value.magnitude.len() + (count / 64) as usize + 1
}

/// Writes the magnitude of `value << count`, and returns whether it is negative.
pub fn shl(value: Limbs<'_>, count: u64, out: &mut [u64]) -> bool {
    let ((zeros, out), limbs, bits) = (out.split_at_mut((count / 64) as usize), value.magnitude, count % 64);
    zeros.fill(0);
    // Shifting in two steps allows for a count of zero, and vectorises.
    let carried = |limb: u64| limb >> 1 >> (63 - bits);
    out[0] = value.limb(0) << bits;
    if let [_, upper @ ..] = limbs {
        for ((slot, &limb), &below) in out[1..].iter_mut().zip(upper).zip(limbs) {
            *slot = limb << bits | carried(below);
        }
        out[limbs.len()] = carried(limbs[limbs.len() - 1]);
    }
    value.negative
}

/// How many limbs [`shr`] writes.
#[inline]
pub fn shr_len(value: Limbs<'_>, count: u64) -> usize {
    value.magnitude.len().saturating_sub((count / 64) as usize) + usize::from(value.negative)
}

/// Writes the magnitude of `value >> count`, and returns whether it is negative.
#[inline]
pub fn shr(value: Limbs<'_>, count: u64, out: &mut [u64]) -> bool {
    let ((dropped, kept), bits) =
        (value.magnitude.split_at(value.magnitude.len().min((count / 64) as usize)), count % 64);
    if let [lower @ .., top] = &mut out[..kept.len()] {
        // Shifting in two steps allows for a count of zero, and vectorises.
        lower
            .iter_mut()
            .zip(kept)
            .zip(&kept[1..])
            .for_each(|((slot, low), high)| *slot = low >> bits | high << 1 << (63 - bits));
        *top = kept[lower.len()] >> bits;
    }
    out[kept.len()..].fill(0);
    // Rounding down takes a negative value away from zero.
    if value.negative && (!trim(dropped).is_empty() || kept[0] & ((1 << bits) - 1) != 0) {
        for limb in out {
            *limb = limb.wrapping_add(1);
            if *limb != 0 {
                break;
            }
        }
    }
    value.negative
}

/// Fills `out` by a bitwise operator on values that are not negative, and so returns false. Past the shorter one,
/// the operator must leave the longer as it is.
#[inline]
pub fn combine(a: Limbs<'_>, b: Limbs<'_>, out: &mut [u64], operator: impl Fn(u64, u64) -> u64) -> bool {
    let (shared, rest) = out.split_at_mut(a.magnitude.len().min(b.magnitude.len()));
    shared.iter_mut().zip(a.magnitude).zip(b.magnitude).for_each(|((slot, &a), &b)| *slot = operator(a, b));
    let longer = if a.magnitude.len() < b.magnitude.len() { b } else { a };
    rest.copy_from_slice(&longer.magnitude[shared.len()..][..rest.len()]);
    false
}

/// As [`combine`] for values of any sign. [`sum_len`] limbs are always enough. Returns whether the result is negative.
#[inline]
pub fn combine_signed(a: Limbs<'_>, b: Limbs<'_>, out: &mut [u64], operator: impl Fn(u64, u64) -> u64) -> bool {
    let negative = operator(a.negative.into(), b.negative.into()) != 0;
    let mut to_magnitude = negate_if(negative);
    let operands = a.twos_complement().zip(b.twos_complement());
    out.iter_mut().zip(operands).for_each(|(slot, (a, b))| *slot = to_magnitude(operator(a, b)));
    negative
}
