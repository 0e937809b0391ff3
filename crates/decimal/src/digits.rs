//! A coefficient as a row of digits. Each function has a fast path for one or two words.

use crate::natural::{LIMB_DIGITS, Natural};
use std::cmp::Ordering;
use taipan_numeric::limbs::{format_eight, parse_group};

pub static POWERS: [u128; 39] = {
    let mut powers = [1; 39];
    let mut at = 1;
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

/// How the digits that were dropped compare with half a unit of the last one kept.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Dropped {
    Nothing,
    BelowHalf,
    Half,
    AboveHalf,
}

impl Dropped {
    #[inline(always)]
    fn new(is_zero: bool, beside_half: Ordering) -> Self {
        match beside_half {
            _ if is_zero => Self::Nothing,
            Ordering::Less => Self::BelowHalf,
            Ordering::Equal => Self::Half,
            Ordering::Greater => Self::AboveHalf,
        }
    }
}

/// Whether there is memory to compute with a number of that many digits.
#[inline]
pub fn can_hold(digits: i64) -> bool {
    digits < 1 << 20 || taipan_numeric::big::check_size(digits as u128 * 4).is_ok()
}

/// Zero has one digit.
#[inline(always)]
pub fn count(value: &Natural) -> i64 {
    match value.heap_limbs() {
        [lower @ .., top] => (lower.len() * LIMB_DIGITS) as i64 + count_small((*top).into()),
        [] => count_small(value.as_small().unwrap_or(0)),
    }
}

#[inline(always)]
pub fn count_small(small: u128) -> i64 {
    // 1233 / 4096 is log10(2), near enough for 512 bits.
    let least = (((128 - (small | 1).leading_zeros()) * 1233) >> 12) as usize;
    least as i64 + i64::from(small | 1 >= POWERS[least])
}

/// Appends the limbs of `limbs / 10**places`, for up to a limb's worth of places, with `below` as one more at the bottom.
fn push_realigned(out: &mut Vec<u64>, below: u64, limbs: &[u64], places: usize) {
    /// With these, the high word of a product and a shift divide a limb by a power of ten.
    static RECIPROCALS: [u64; LIMB_DIGITS + 1] = {
        let (mut reciprocals, mut at) = ([0; _], 1);
        while at <= LIMB_DIGITS {
            reciprocals[at] = ((1 << (64 + POWERS[at].ilog2())) / POWERS[at] + 1) as u64;
            at += 1;
        }
        reciprocals
    };
    if places == 0 {
        out.push(below);
        return out.extend_from_slice(limbs);
    }
    let (power, complement) = (POWERS[places] as u64, POWERS[LIMB_DIGITS - places] as u64);
    let (reciprocal, shift) = (RECIPROCALS[places], power.ilog2());
    let divide = |limb: u64| limb.carrying_mul(reciprocal, 0).1 >> shift;
    let (start, mut pending) = (out.len(), divide(below));
    out.resize(start + limbs.len(), 0);
    for (slot, &limb) in out[start..].iter_mut().zip(limbs) {
        let upper = divide(limb);
        (*slot, pending) = (pending + (limb - upper * power) * complement, upper);
    }
    out.push(pending);
}

/// Places as whole limbs and further digits.
fn locate(places: i64) -> (usize, usize) {
    (places as usize / LIMB_DIGITS, places as usize % LIMB_DIGITS)
}

/// Appends zeros. The caller has checked that there is room.
#[inline(always)]
pub fn shift_left(value: &Natural, places: i64) -> Natural {
    match (value.as_small(), POWERS.get(places as usize)) {
        (Some(small), Some(&power)) => {
            small.checked_mul(power).map_or_else(|| shift_large_left(value, places), Natural::small)
        }
        _ => shift_large_left(value, places),
    }
}

fn shift_large_left(value: &Natural, places: i64) -> Natural {
    if value.is_zero() || places == 0 {
        return value.clone();
    }
    let (mut room, (whole, part)) = ([0; _], locate(places));
    let limbs = value.limbs(&mut room);
    let mut out = Vec::with_capacity(whole + limbs.len() + 1);
    out.resize(whole, 0);
    push_realigned(&mut out, 0, limbs, LIMB_DIGITS - part);
    Natural::from_limbs(out)
}

/// Drops one or more digits.
#[inline(always)]
pub fn shift_right(value: &Natural, places: i64) -> (Natural, Dropped) {
    match value.as_small().and_then(|small| shift_small_right(small, places)) {
        Some((kept, dropped)) => (Natural::small(kept), dropped),
        None => shift_large_right(value, places),
    }
}

#[inline(always)]
pub fn shift_small_right(small: u128, places: i64) -> Option<(u128, Dropped)> {
    let power = *POWERS.get(places as usize)?;
    let kept = if (small | power) >> 64 == 0 { (small as u64 / power as u64).into() } else { small / power };
    let rest = small - kept * power;
    Some((kept, Dropped::new(rest == 0, rest.cmp(&(power / 2)))))
}

fn shift_large_right(value: &Natural, places: i64) -> (Natural, Dropped) {
    // The limb at `whole` has the first digit to be dropped.
    let (mut room, (whole, part)) = ([0; _], locate(places - 1));
    let Some((lower, [limb, upper @ ..])) = value.limbs(&mut room).split_at_checked(whole) else {
        return (Natural::ZERO, Dropped::new(value.is_zero(), Ordering::Less));
    };
    let mut kept = Vec::with_capacity(upper.len() + 1);
    push_realigned(&mut kept, *limb, upper, part + 1);
    let power = POWERS[part + 1] as u64;
    let rest = (limb % power, lower.iter().any(|&limb| limb != 0));
    (Natural::from_limbs(kept), Dropped::new(rest == (0, false), rest.cmp(&(power / 2, false))))
}

/// The last `places` digits.
pub fn last(value: &Natural, places: i64) -> Natural {
    if places >= count(value) || value.is_zero() {
        return value.clone();
    }
    let (whole, part) = locate(places);
    let mut limbs = value.limbs(&mut [0; _])[..=whole].to_vec();
    limbs[whole] %= POWERS[part] as u64;
    Natural::from_limbs(limbs)
}

/// Removes up to `limit` trailing zeros, and says how many. Zero has none.
pub fn strip_zeros(value: Natural, limit: i64) -> (Natural, i64) {
    let mut room = [0; _];
    let limbs = value.limbs(&mut room);
    let Some(whole) = limbs.iter().position(|&limb| limb != 0) else { return (value, 0) };
    let (mut limb, mut zeros) = (limbs[whole], (whole * LIMB_DIGITS) as i64);
    while limb.is_multiple_of(10) {
        (limb, zeros) = (limb / 10, zeros + 1);
    }
    match zeros.min(limit) {
        ..=0 => (value, 0),
        zeros => (shift_right(&value, zeros).0, zeros),
    }
}

/// Calls `read` with the digits as text.
#[inline]
pub fn with_text<R>(value: &Natural, read: impl FnOnce(&str) -> R) -> R {
    let (mut buffer, large);
    buffer = itoa::Buffer::new();
    read(match value.as_small() {
        Some(small) if small >> 64 == 0 => buffer.format(small as u64),
        Some(small) => buffer.format(small),
        None => {
            large = padded_text(value.heap_limbs());
            &large[large.len() - count(value) as usize..]
        }
    })
}

fn padded_text(limbs: &[u64]) -> String {
    const HALF: u64 = 100_000_000;
    let halves = limbs.iter().rev().map(|limb| [format_eight(limb / HALF), format_eight(limb % HALF)]);
    String::from_utf8(halves.collect::<Vec<_>>().into_flattened().into_flattened()).expect("digits are ASCII")
}

/// Reads two runs of ASCII digits as one number.
#[inline]
pub fn parse(first: &[u8], second: &[u8]) -> Natural {
    let digits = first.iter().chain(second);
    match first.len() + second.len() {
        ..20 => Natural::small(digits.fold(0, |value, digit| value * 10 + u64::from(digit - b'0')).into()),
        20..39 => Natural::small(digits.fold(0, |value, digit| value * 10 + u128::from(digit - b'0'))),
        _ => Natural::from_limbs([first, second].concat().rchunks(LIMB_DIGITS).map(parse_group).collect()),
    }
}
