//! Coefficients: natural numbers whose decimal digits are cheap to reach.
//!
//! A number that fits two words is binary and inline. A larger one is in limbs of 16 decimal digits, so that counting,
//! rounding and printing are linear. That size leaves room to add up millions of products of limbs in two words.

mod divide;
mod multiply;

use dashu_int::UBig;
use std::cmp::Ordering;
use std::ops::{Add, Sub};
use taipan_numeric::limbs::{divide_in_place, parse_digits, trim};

use crate::digits;

pub const LIMB_DIGITS: usize = 16;
pub const BASE: u64 = 10u64.pow(LIMB_DIGITS as u32);
/// Up to this many limbs, the schoolbook change of base is the fastest.
const SHORT_CONVERSION: usize = 32;

/// Each number has one representation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Natural(Storage);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Storage {
    /// The low word and the high one. A `u128` would raise the alignment.
    Small([u64; 2]),
    /// From the least significant limb. The last is not zero.
    Large(Vec<u64>),
}

/// The quotient and remainder by `BASE` of a value below `2**115`.
#[inline(always)]
fn split(value: u128) -> (u64, u64) {
    const RECIPROCAL: u128 = (1 << 117) / BASE as u128;
    // Each of the two truncations costs less than a quarter, so this is at most one too small.
    let estimate = ((u128::from((value >> 51) as u64) * RECIPROCAL) >> 66) as u64;
    let (rest, borrow) =
        borrow_if_negative((value as u64).wrapping_sub(estimate.wrapping_mul(BASE)) as i64 - BASE as i64);
    ((estimate + 1).wrapping_add_signed(borrow), rest)
}

#[inline(always)]
fn split_any(value: u128) -> (u128, u64) {
    if value >> 115 == 0 {
        let (high, low) = split(value);
        return (high.into(), low);
    }
    let high = value / u128::from(BASE);
    (high, (value - high * u128::from(BASE)) as u64)
}

#[inline(always)]
fn join(high: u64, low: u64) -> u128 {
    u128::from(high) * u128::from(BASE) + u128::from(low)
}

/// Adds `BASE` to a negative value, and gives -1 if it did. A branch here could not be predicted.
#[inline(always)]
fn borrow_if_negative(value: i64) -> (u64, i64) {
    let borrow = value >> 63;
    ((value + (borrow & BASE as i64)) as u64, borrow)
}

/// Adds to `limbs` or subtracts from them, and says whether that carried out of the top.
#[inline(always)]
fn ripple<const SUBTRACT: bool>(limbs: &mut [u64], other: &[u64]) -> bool {
    // To add is to subtract the nines' complement, with a borrow standing for no carry.
    let settled = if SUBTRACT { 0 } else { -1 };
    let step = |limb: &mut u64, other: u64, borrow: &mut i64| {
        let taken = if SUBTRACT { other } else { BASE - 1 - other };
        (*limb, *borrow) = borrow_if_negative(*limb as i64 - taken as i64 + *borrow);
    };
    let (mut borrow, (shared, rest)) = (settled, limbs.split_at_mut(other.len()));
    shared.iter_mut().zip(other).for_each(|(limb, &other)| step(limb, other, &mut borrow));
    for limb in rest {
        if borrow == settled {
            break;
        }
        step(limb, 0, &mut borrow);
    }
    borrow != settled
}

impl Natural {
    pub const ZERO: Self = Self::small(0);
    pub const ONE: Self = Self::small(1);

    #[inline(always)]
    pub const fn small(value: u128) -> Self {
        Self(Storage::Small([value as u64, (value >> 64) as u64]))
    }

    #[inline(always)]
    pub fn as_small(&self) -> Option<u128> {
        match self.0 {
            Storage::Small([low, high]) => Some(u128::from(high) << 64 | u128::from(low)),
            Storage::Large(_) => None,
        }
    }

    /// The top limbs may be zero.
    pub(crate) fn from_limbs(mut limbs: Vec<u64>) -> Self {
        limbs.truncate(trim(&limbs).len());
        let append = |high: u128, &limb: &u64| high.checked_mul(BASE.into())?.checked_add(limb.into());
        if limbs.len() <= 3
            && let Some(small) = limbs.iter().rev().try_fold(0, append)
        {
            return Self::small(small);
        }
        // A remainder or a difference may be far shorter than the room in which it was computed.
        if limbs.capacity() > limbs.len() * 2 + 8 {
            limbs.shrink_to_fit();
        }
        Self(Storage::Large(limbs))
    }

    /// The limbs, with no zeros at the top. Those of a small number are written to `room`.
    #[inline]
    pub(crate) fn limbs<'a>(&'a self, room: &'a mut [u64; 3]) -> &'a [u64] {
        if let Some(small) = self.as_small() {
            let (upper, low) = split_any(small);
            let (high, middle) = split(upper);
            *room = [low, middle, high];
            return trim(room);
        }
        self.heap_limbs()
    }

    /// Empty for a small number.
    #[inline(always)]
    pub fn heap_limbs(&self) -> &[u64] {
        match &self.0 {
            Storage::Small(_) => &[],
            Storage::Large(limbs) => limbs,
        }
    }

    #[inline(always)]
    pub fn is_zero(&self) -> bool {
        self.as_small() == Some(0)
    }

    /// The remainder by a factor of ten.
    #[inline(always)]
    pub(crate) fn modulo<const FACTOR: u64>(&self) -> u64 {
        match &self.0 {
            Storage::Small([low, high]) => (low % FACTOR + high % FACTOR * (u64::MAX % FACTOR + 1)) % FACTOR,
            Storage::Large(limbs) => limbs[0] % FACTOR,
        }
    }

    #[inline(always)]
    pub(crate) fn is_odd(&self) -> bool {
        self.modulo::<2>() == 1
    }

    #[inline]
    pub(crate) fn increment(&mut self) {
        match &mut self.0 {
            Storage::Large(limbs) if limbs[0] < BASE - 1 => limbs[0] += 1,
            _ => *self = &*self + &Self::ONE,
        }
    }

    #[inline(never)]
    fn combine<const SUBTRACT: bool>(&self, other: &Self) -> Self {
        let [mut own_room, mut other_room] = [[0; _]; 2];
        let (own, other) = (self.limbs(&mut own_room), other.limbs(&mut other_room));
        let len = own.len().max(other.len()) + 1;
        let mut limbs = Vec::with_capacity(len);
        limbs.extend_from_slice(own);
        limbs.resize(len, 0);
        let carried = ripple::<SUBTRACT>(&mut limbs, other);
        assert!(!carried, "a difference is not negative");
        Self::from_limbs(limbs)
    }

    pub(crate) fn to_binary(&self) -> UBig {
        if let Some(small) = self.as_small() {
            return small.into();
        }
        if self.heap_limbs().len() > SHORT_CONVERSION {
            return digits::with_text(self, |text| parse_digits(text.as_bytes()));
        }
        let mut words = [0u64; SHORT_CONVERSION];
        for (len, &limb) in self.heap_limbs().iter().rev().enumerate() {
            let mut carry = limb;
            words[..=len].iter_mut().for_each(|word| (*word, carry) = word.carrying_mul(BASE, carry));
        }
        UBig::from_words(trim(&words[..self.heap_limbs().len()]))
    }

    pub(crate) fn from_binary(value: &UBig) -> Self {
        if let Ok(small) = value.try_into() {
            return Self::small(small);
        }
        let (mut words, mut len) = ([0; SHORT_CONVERSION], value.as_words().len());
        if len > SHORT_CONVERSION {
            return digits::parse(value.to_string().as_bytes(), &[]);
        }
        words[..len].copy_from_slice(value.as_words());
        let mut limbs = Vec::with_capacity(len + len / 4 + 1);
        while len > 0 {
            limbs.push(divide_in_place(&mut words[..len], BASE));
            len = trim(&words[..len]).len();
        }
        Self(Storage::Large(limbs))
    }
}

impl Add for &Natural {
    type Output = Natural;

    #[inline]
    fn add(self, other: Self) -> Natural {
        let small = self.as_small().zip(other.as_small()).and_then(|(a, b)| a.checked_add(b));
        small.map_or_else(|| self.combine::<false>(other), Natural::small)
    }
}

impl Sub for &Natural {
    type Output = Natural;

    #[inline]
    fn sub(self, other: Self) -> Natural {
        let small = self.as_small().zip(other.as_small()).and_then(|(a, b)| a.checked_sub(b));
        small.map_or_else(|| self.combine::<true>(other), Natural::small)
    }
}

impl Ord for Natural {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        if let Some((a, b)) = self.as_small().zip(other.as_small()) {
            return a.cmp(&b);
        }
        let (a, b) = (self.heap_limbs(), other.heap_limbs());
        a.len().cmp(&b.len()).then_with(|| a.iter().rev().cmp(b.iter().rev()))
    }
}

impl PartialOrd for Natural {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
