//! Exponentials and logarithms of binary fixed-point numbers: integers that count units of `2**-bits`.
//!
//! Each function works with guard bits of its own, so that its result is within a few units.

use crate::{Decimal, Natural};
use dashu_int::ops::{BitTest, DivRemEuclid, UnsignedAbs};
use dashu_int::{IBig, UBig};
use std::cell::RefCell;
use std::rc::Rc;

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

/// Enough bits for that many decimal places, with more to spare than the errors here can reach.
pub fn bits_for(places: i64) -> usize {
    (places.max(0) as f64 * std::f64::consts::LOG2_10) as usize + 12
}

/// `value * 10**exponent`, rounded down.
pub fn scale(value: IBig, exponent: i64) -> IBig {
    match exponent {
        0.. => value * &*power_of_ten(exponent),
        _ if -exponent > value.bit_len() as i64 => IBig::ZERO,
        _ => value / &*power_of_ten(-exponent),
    }
}

pub fn from_decimal(value: &Decimal, bits: usize) -> IBig {
    scale(value.signed_coefficient() << bits, value.exponent)
}

/// For `x` between -3 and 3.
fn exp(x: &IBig, bits: usize) -> IBig {
    // The series runs on a halved argument, and each squaring that undoes a halving doubles the error.
    let halvings = (bits.isqrt() / 2 + x.bit_len()).saturating_sub(bits);
    let guard = halvings + bits.ilog2() as usize + 4;
    let wide = bits + guard;
    let x = x << (guard - halvings);
    let mut sum = (IBig::ONE << wide) + &x;
    let mut term = x.clone();
    for index in 2u64.. {
        term = ((term * &x) >> wide) / index;
        if term.is_zero() {
            break;
        }
        sum += &term;
    }
    (0..halvings).fold(sum, |power, _| (power.sqr() >> wide).into()) >> guard
}

/// For `x` between 0.1 and 10.
fn ln(x: &IBig, bits: usize) -> IBig {
    const FLOAT_BITS: usize = 48;
    let guard = bits.ilog2() as usize + FLOAT_BITS.saturating_sub(bits) + 8;
    let (x, wide) = (x << guard, bits + guard);
    let estimate = if wide < 1000 {
        let unit = (1u64 << FLOAT_BITS) as f64;
        let rough = (&x >> (wide - FLOAT_BITS)).to_f64().value() / unit;
        IBig::from((rough.ln() * unit) as i64) << (wide - FLOAT_BITS)
    } else {
        ln(&(&x >> (wide - wide / 8)), wide / 8) << (wide - wide / 8)
    };
    // What the estimate misses is 2 * atanh(ratio), whose series is short because the ratio is tiny.
    let power = exp(&estimate, wide);
    let ratio = ((&x - &power) << wide) / (x + power);
    let square = IBig::from(ratio.sqr() >> wide);
    let (mut sum, mut term) = (ratio.clone(), ratio);
    for index in (3u64..).step_by(2) {
        term = (term * &square) >> wide;
        let part = &term / index;
        if part.is_zero() {
            break;
        }
        sum += part;
    }
    (estimate + (sum << 1)) >> guard
}

pub fn ln_10(bits: usize) -> IBig {
    thread_local! {
        static BEST: RefCell<(usize, IBig)> = const { RefCell::new((0, IBig::ZERO)) };
    }
    BEST.with_borrow_mut(|(known, value)| {
        if *known < bits {
            *known = bits + 128;
            *value = ln(&(IBig::from(10) << *known), *known);
        }
        &*value >> (*known - bits)
    })
}

/// The logarithm of a positive number.
pub fn ln_of_decimal(value: &Decimal, bits: usize) -> IBig {
    // A number near 1 is taken as it is, so that no multiple of ln(10) has to cancel.
    let tens = if value.adjusted() == -1 { 0 } else { value.adjusted() };
    let logarithm = ln(&from_decimal(&Decimal { exponent: value.exponent - tens, ..value.clone() }, bits), bits);
    if tens == 0 { logarithm } else { logarithm + ((ln_10(bits + 64) * tens) >> 64) }
}

/// `e**x` to more than `places` digits, for `x` below 1e19 in magnitude.
pub fn exp_as_decimal(x: IBig, bits: usize, places: i64) -> Decimal {
    let (tens, rest) = (x << 64).div_rem_euclid(ln_10(bits + 64));
    let tens = i64::try_from(tens).expect("the argument is bounded");
    let Decimal { coefficient, exponent, .. } = to_decimal(exp(&(rest >> 64).into(), bits), bits, places);
    Decimal::finite(false, coefficient, exponent + tens)
}

pub fn to_decimal(value: IBig, bits: usize, places: i64) -> Decimal {
    let negative = value < IBig::ZERO;
    let magnitude: UBig = value.unsigned_abs();
    Decimal::finite(negative, Natural::from_binary(&((magnitude * &*power_of_ten(places)) >> bits)), -places)
}
