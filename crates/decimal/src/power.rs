//! Exponentials, logarithms and powers.

use crate::context::FAR_EXPONENT;
use crate::status::*;
use crate::{Context, Decimal, Natural, Rounding, digits, fixed_point};
use dashu_int::IBig;
use dashu_int::ops::BitTest;
use std::cmp::Ordering;
use taipan_numeric::big;

/// From `10**HUGE` on, the exponential of a number is beyond every context's limits.
const HUGE: i64 = 19;

/// A power of ten that the magnitude of `log10(value)` is about as large as, or larger, for a value other than 1.
fn least_scale_of_logarithm(value: &Decimal) -> i64 {
    let distance = || { Context::WIDEST }.subtract(value, &Decimal::ONE).adjusted();
    match value.adjusted() {
        0 => distance() - 2,
        -1 => distance(),
        tens @ 1.. => Decimal::from(tens).adjusted(),
        tens => Decimal::from(tens + 1).adjusted(),
    }
}

impl Context {
    /// Overflows, or underflows.
    fn out_of_range(&mut self, negative: bool, large: bool) -> Decimal {
        self.fit(Decimal::finite(negative, Natural::ONE, if large { FAR_EXPONENT } else { -FAR_EXPONENT }))
    }

    /// Rounds an irrational number to nearest. `approximate` gives at least the digits asked for, within two units.
    fn round_irrational(&mut self, approximate: impl Fn(i64) -> Decimal) -> Decimal {
        let mut places = self.precision + 5;
        while digits::can_hold(places.saturating_mul(4)) {
            let near = approximate(places);
            let error = Natural::small(2);
            let [low, high] = [&near.coefficient - &error, &near.coefficient + &error].map(|bound| {
                let mut trial = Self { rounding: Rounding::HalfEven, ..*self };
                (trial.fit_truncated(Decimal::finite(near.negative, bound, near.exponent)), trial.status)
            });
            if low.0 == high.0 {
                self.status |= high.1;
                return high.0;
            }
            places += places / 2;
        }
        self.fail(OUT_OF_MEMORY)
    }

    pub fn exp(&mut self, a: &Decimal) -> Decimal {
        match self.propagate_nan(&[a]) {
            Some(nan) => nan,
            None if a.is_infinite() && a.negative => Decimal::zero(false, 0),
            None if a.is_infinite() => a.clone(),
            None if a.is_zero() => Decimal::ONE,
            None if a.adjusted() >= HUGE => {
                self.rounding_by(Rounding::HalfEven, |this| this.out_of_range(false, !a.negative))
            }
            None => self.round_irrational(|places| {
                let bits = fixed_point::bits_for(places);
                fixed_point::exp_as_decimal(fixed_point::from_decimal(a, bits), bits, places)
            }),
        }
    }

    fn logarithm(&mut self, a: &Decimal, base_ten: bool) -> Decimal {
        match self.propagate_nan(&[a]) {
            Some(nan) => return nan,
            None if a.is_zero() => return Decimal::infinity(true),
            None if a.negative => return self.invalid(),
            None if a.is_infinite() => return a.clone(),
            None => {}
        }
        let a = a.stripped();
        if a == Decimal::ONE {
            return Decimal::zero(false, 0);
        }
        if base_ten && a.coefficient == Natural::ONE {
            return self.rounding_by(Rounding::HalfEven, |this| this.fit(a.exponent.into()));
        }
        let zeros = 1 - least_scale_of_logarithm(&a).min(0);
        self.round_irrational(|places| {
            let bits = fixed_point::bits_for(places + zeros);
            let mut logarithm = fixed_point::ln_of_decimal(&a, bits);
            if base_ten {
                logarithm = (logarithm << (bits + 64)) / fixed_point::ln_10(bits + 64);
            }
            fixed_point::to_decimal(logarithm, bits, places + zeros)
        })
    }

    pub fn ln(&mut self, a: &Decimal) -> Decimal {
        self.logarithm(a, false)
    }

    pub fn log10(&mut self, a: &Decimal) -> Decimal {
        self.logarithm(a, true)
    }

    /// 1, with as many zeros after the point as the precision allows.
    fn padded_one(&mut self, negative: bool, zeros: i64, status: Status) -> Decimal {
        let kept = zeros.min(self.precision - 1);
        self.status |= if kept < zeros { status | ROUNDED } else { status };
        let coefficient = self.pad(&Natural::ONE, kept);
        self.fit(Decimal::finite(negative, coefficient, -kept))
    }

    pub fn power(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        if let Some(nan) = self.propagate_nan(&[a, b]) {
            return nan;
        }
        let whole = b.is_integer();
        if (a.is_zero() && b.is_zero()) || (a.negative && !a.is_zero() && !whole) {
            return self.invalid();
        }
        if b.is_zero() {
            return Decimal::ONE;
        }
        let odd = whole && b.exponent <= 0 && b.to_integer(Rounding::Down).is_some_and(|count| count.bit(0));
        let (negative, base) = (a.negative && odd, a.with_sign(false));
        let beside_one = base.compare(&Decimal::ONE);
        if beside_one == Some(Ordering::Equal) {
            return match whole {
                true if b.negative || a.exponent == 0 => self.padded_one(negative, 0, 0),
                true => {
                    let count = (b.adjusted() < HUGE - 1).then(|| b.to_integer(Rounding::Down)?.try_into().ok());
                    self.padded_one(negative, count.flatten().unwrap_or(i64::MAX).saturating_mul(-a.exponent), 0)
                }
                false => self.padded_one(false, i64::MAX, INEXACT),
            };
        }
        let grows = (beside_one == Some(Ordering::Greater)) != b.negative;
        if a.is_zero() || a.is_infinite() || b.is_infinite() {
            return if grows { Decimal::infinity(negative) } else { Decimal::zero(negative, 0) };
        }
        // The result's exponent is `b * log10(base)`, which may have more digits than any that is allowed.
        let limit = if grows { self.emax + 1 } else { self.etiny() };
        if b.adjusted() + least_scale_of_logarithm(&base) > Decimal::from(limit).digits() {
            return self.out_of_range(negative, grows);
        }
        let magnitude = if whole { self.whole_power(&base, b) } else { self.real_power(&base, b) };
        // A real power counts as inexact even where rounding it loses nothing.
        if !whole && magnitude.as_ref().is_some_and(|it| it.is_finite() && it.adjusted() < self.emin) {
            self.status |= UNDERFLOW;
        }
        match magnitude {
            Some(magnitude) => self.fit(Decimal { negative, ..magnitude }),
            None => self.out_of_range(negative, grows),
        }
    }

    /// Multiplies with the extra digits that the specification's test cases assume. `None` is an overflow.
    fn whole_power(&mut self, base: &Decimal, exponent: &Decimal) -> Option<Decimal> {
        let count = exponent.with_sign(false).to_integer(Rounding::Down)?;
        let precision = self.precision + exponent.adjusted() + if exponent.negative { 4 } else { 3 };
        let mut work = Self { precision, rounding: Rounding::HalfEven, clamp: false, status: 0, ..*self };
        let base = if exponent.negative { work.divide(&Decimal::ONE, base) } else { base.clone() };
        let mut multiply = |a: &Decimal, b: &Decimal| {
            let short = a.as_short().zip(b.as_short()).and_then(|(a, b)| work.multiply_short(a, b));
            short.map_or_else(|| work.multiply(a, b), Decimal::from)
        };
        let mut result = base.clone();
        for bit in (0..count.bit_len() - 1).rev() {
            result = multiply(&result, &result);
            if count.bit(bit) {
                result = multiply(&result, &base);
            }
            if !result.is_finite() || result.is_zero() {
                break;
            }
        }
        self.status |= work.status;
        result.is_finite().then_some(result)
    }

    /// `e**(exponent * ln(base))`, rounded so far past the precision that an exact power comes out exact.
    fn real_power(&mut self, base: &Decimal, exponent: &Decimal) -> Option<Decimal> {
        const EXTRA_DIGITS: i64 = 23;
        let kept = self.precision.max(base.digits()) + EXTRA_DIGITS;
        self.status |= INEXACT | ROUNDED;
        if !digits::can_hold(kept.saturating_mul(4)) {
            return Some(self.fail(OUT_OF_MEMORY));
        }
        let places = kept + 3;
        let (bits, spare) = (fixed_point::bits_for(places), fixed_point::bits_for(exponent.adjusted()));
        let product = fixed_point::ln_of_decimal(base, bits + spare) * exponent.signed_coefficient();
        let product = fixed_point::scale(product, exponent.exponent) >> spare;
        if product.bit_len() > bits + 63 {
            return None;
        }
        let near = fixed_point::exp_as_decimal(product, bits, places);
        Some(Rounding::HalfEven.apply(&near, near.adjusted() - kept + 1).0)
    }

    /// `a**b % modulus`, exactly, for integers.
    pub fn power_modulo(&mut self, a: &Decimal, b: &Decimal, modulus: &Decimal) -> Decimal {
        if let Some(nan) = self.propagate_nan(&[a, b, modulus]) {
            return nan;
        }
        if !(a.is_integer() && b.is_integer() && modulus.is_integer())
            || modulus.is_zero()
            || modulus.adjusted() >= self.precision
            || (b.is_zero() && a.is_zero())
            || (b.negative && !b.is_zero())
        {
            return self.invalid();
        }
        let Some(modulus) = modulus.with_sign(false).to_integer(Rounding::Down) else {
            return self.fail(OUT_OF_MEMORY);
        };
        let raise = |base: &IBig, count: &IBig| big::mod_pow(base, count, &modulus).expect("the count is not negative");
        // The zeros that an exponent stands for are never written out.
        let (a, b) = (self.rescale(a, a.exponent.max(0)).0, self.rescale(b, b.exponent.max(0)).0);
        let base = raise(&10.into(), &a.exponent.into()) * a.coefficient.to_binary();
        let negative = a.negative && b.exponent == 0 && b.coefficient.is_odd();
        let mut result = raise(&base, &b.coefficient.to_binary().into());
        for _ in 0..b.exponent {
            match raise(&result, &10.into()) {
                next if next == result => break,
                next => result = next,
            }
        }
        Decimal::finite(negative, Natural::from_binary(&result.into_parts().1), 0)
    }
}
