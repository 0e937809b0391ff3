//! A binary integer seen as decimal digits. Each function has a fast path for one or two words.

use dashu_int::UBig;
use dashu_int::ops::{BitTest, DivRem};
use std::cell::RefCell;
use std::cmp::Ordering;
use std::rc::Rc;
use taipan_numeric::limbs::{DigitBuffer, Limbs, parse_digits};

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

#[inline(always)]
pub fn as_small(value: &UBig) -> Option<u128> {
    match *value.as_words() {
        [] => Some(0),
        [low] => Some(low.into()),
        [low, high] => Some(u128::from(high) << 64 | u128::from(low)),
        _ => None,
    }
}

/// Whether there is memory to compute with a number of that many digits.
#[inline]
pub fn can_hold(digits: i64) -> bool {
    digits < 1 << 20 || taipan_numeric::big::check_size(digits as u128 * 10 / 3).is_ok()
}

/// A calculation keeps asking for the same few powers, so the latest are kept.
pub fn power_of_ten(exponent: i64) -> Rc<UBig> {
    type Slot = Option<(i64, Rc<UBig>)>;
    const SLOTS: usize = 64;
    const LARGEST_KEPT: i64 = 1 << 20;
    thread_local! {
        static KEPT: RefCell<[Slot; SLOTS]> = const { RefCell::new([const { None }; SLOTS]) };
    }
    let compute = || Rc::new(UBig::from(5u8).pow(exponent as usize) << exponent as usize);
    if exponent > LARGEST_KEPT {
        return compute();
    }
    KEPT.with_borrow_mut(|kept| match &mut kept[exponent as usize % SLOTS] {
        Some((known, power)) if *known == exponent => power.clone(),
        slot => slot.insert((exponent, compute())).1.clone(),
    })
}

/// Zero has one digit.
#[inline(always)]
pub fn count(value: &UBig) -> i64 {
    as_small(value).map_or_else(|| count_large(value), count_small)
}

#[inline(always)]
pub fn count_small(small: u128) -> i64 {
    // 1233 / 4096 is log10(2), near enough for 512 bits.
    let least = (((128 - (small | 1).leading_zeros()) * 1233) >> 12) as usize;
    least as i64 + i64::from(small | 1 >= POWERS[least])
}

fn count_large(value: &UBig) -> i64 {
    if let bits @ ..512 = value.bit_len() as i64 {
        let least = (bits * 1233) >> 12;
        return if *value >= *power_of_ten(least) { least + 1 } else { least };
    }
    let [rest @ .., low, high] = value.as_words() else { unreachable!("a large value has three words") };
    let top = *high as f64 * 2f64.powi(64) + *low as f64;
    let logarithm = top.log10() + (rest.len() * 64) as f64 * std::f64::consts::LOG10_2;
    let nearest = (logarithm + 0.5) as i64;
    if (logarithm - nearest as f64).abs() > logarithm * 1e-14 {
        return logarithm as i64 + 1;
    }
    if *value >= *power_of_ten(nearest) { nearest + 1 } else { nearest }
}

/// Appends zeros. The caller has checked that there is room.
#[inline(always)]
pub fn shift_left(value: &UBig, places: i64) -> UBig {
    match (as_small(value), POWERS.get(places as usize)) {
        (Some(small), Some(&power)) => {
            small.checked_mul(power).map_or_else(|| shift_large_left(value, places), UBig::from)
        }
        _ => shift_large_left(value, places),
    }
}

fn shift_large_left(value: &UBig, places: i64) -> UBig {
    if value.is_zero() { UBig::ZERO } else { value * &*power_of_ten(places) }
}

/// Drops one or more digits.
#[inline(always)]
pub fn shift_right(value: &UBig, places: i64) -> (UBig, Dropped) {
    match as_small(value).and_then(|small| shift_small_right(small, places)) {
        Some((kept, dropped)) => (kept.into(), dropped),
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

fn shift_large_right(value: &UBig, places: i64) -> (UBig, Dropped) {
    if places > value.bit_len() as i64 {
        return (UBig::ZERO, Dropped::new(value.is_zero(), Ordering::Less));
    }
    let power = power_of_ten(places);
    let (kept, rest) = value.div_rem(&*power);
    (kept, Dropped::new(rest.is_zero(), (rest << 1).cmp(&power)))
}

/// The last `places` digits.
pub fn last(value: &UBig, places: i64) -> UBig {
    if places >= count(value) { value.clone() } else { value % &*power_of_ten(places) }
}

/// Removes up to `limit` trailing zeros from a value that is not zero, and says how many.
pub fn strip_zeros(mut value: UBig, limit: i64) -> (UBig, i64) {
    let mut stripped = 0;
    // Each trailing zero is a factor of two as well.
    let mut possible = limit.min(value.trailing_zeros().unwrap_or(0) as i64);
    let mut step = possible;
    while possible > 0 {
        match shift_right(&value, step) {
            (shorter, Dropped::Nothing) => (value, stripped, possible) = (shorter, stripped + step, possible - step),
            _ => possible = step - 1,
        }
        step = (possible + 1) / 2;
    }
    (value, stripped)
}

/// Calls `read` with the digits as text.
#[inline]
pub fn with_text<R>(value: &UBig, read: impl FnOnce(&str) -> R) -> R {
    let (mut buffer, mut medium, large);
    buffer = itoa::Buffer::new();
    read(match as_small(value) {
        Some(small) if small >> 64 == 0 => buffer.format(small as u64),
        Some(small) => buffer.format(small),
        None => {
            medium = DigitBuffer::default();
            match medium.format(Limbs::new(false, value.as_words())) {
                Some(text) => text,
                None => {
                    large = value.to_string();
                    &large
                }
            }
        }
    })
}

/// Reads two runs of ASCII digits as one number.
#[inline]
pub fn parse(first: &[u8], second: &[u8]) -> UBig {
    let digits = first.iter().chain(second);
    match first.len() + second.len() {
        ..20 => digits.fold(0, |value, digit| value * 10 + u64::from(digit - b'0')).into(),
        20..39 => digits.fold(0, |value, digit| value * 10 + u128::from(digit - b'0')).into(),
        _ => parse_digits(&[first, second].concat()),
    }
}
