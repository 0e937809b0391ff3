//! The everyday operations on short coefficients, which stay in registers.
//!
//! Each declines, with nothing signalled, whatever comes near a limit. The general operations then decide.

use crate::digits::{self, Dropped};
use crate::status::{INEXACT, ROUNDED};
use crate::{Context, Decimal, Natural, Rounding};
use taipan_numeric::limbs;

/// A finite number whose coefficient fits two words.
#[derive(Clone, Copy)]
pub struct Short {
    coefficient: u128,
    exponent: i64,
    negative: bool,
}

impl Decimal {
    #[inline(always)]
    pub fn as_short(&self) -> Option<Short> {
        let coefficient = self.coefficient.as_small().filter(|_| self.is_finite())?;
        Some(Short { coefficient, exponent: self.exponent, negative: self.negative })
    }
}

impl From<i64> for Short {
    #[inline(always)]
    fn from(value: i64) -> Self {
        Self { coefficient: value.unsigned_abs().into(), exponent: 0, negative: value < 0 }
    }
}

impl From<Short> for Decimal {
    #[inline(always)]
    fn from(value: Short) -> Self {
        Self::finite(value.negative, Natural::small(value.coefficient), value.exponent)
    }
}

impl Short {
    /// The coefficient at an exponent that is no larger.
    #[inline(always)]
    fn padded_to(self, exponent: i64) -> Option<u128> {
        self.coefficient.checked_mul(*digits::POWERS.get((self.exponent - exponent) as usize)?)
    }

    /// Rounds to a larger exponent.
    #[inline(always)]
    fn rounded_to(self, exponent: i64, rounding: Rounding) -> Option<(Self, Dropped)> {
        let (kept, dropped) = digits::shift_small_right(self.coefficient, exponent - self.exponent)?;
        let up = rounding.increments(self.negative, dropped, kept & 1 == 1, || kept.is_multiple_of(5));
        Some((Self { coefficient: kept + u128::from(up), exponent, ..self }, dropped))
    }
}

/// `a * b / divisor` if that fits, and whether there is a remainder.
#[inline]
fn multiply_and_divide(a: u128, b: u128, divisor: u128) -> Option<(u128, bool)> {
    let (low, high) = a.carrying_mul(b, 0);
    if high >= divisor {
        return None;
    }
    if high == 0 {
        return Some((low / divisor, low / divisor * divisor != low));
    }
    let product = [low as u64, (low >> 64) as u64, high as u64, (high >> 64) as u64];
    let (mut quotient, len) = (product, limbs::trim(&product).len());
    let inexact = match u64::try_from(divisor) {
        Ok(divisor) => limbs::divide_in_place(&mut quotient[..len], divisor) != 0,
        Err(_) => limbs::divide_by_two_limbs(&product[..len], divisor, &mut quotient),
    };
    Some((u128::from(quotient[1]) << 64 | u128::from(quotient[0]), inexact))
}

impl Context {
    /// Delivers a result that needs no more rounding. `dropped` is set if it has had some.
    #[inline(always)]
    fn deliver(&mut self, value: Short, dropped: Option<Dropped>) -> Option<Short> {
        let fits = digits::POWERS.get(self.precision as usize).is_none_or(|limit| value.coefficient < *limit);
        if !fits || value.exponent < self.emin || value.exponent > self.etop() {
            return None;
        }
        self.status |=
            dropped.map_or(0, |dropped| if dropped == Dropped::Nothing { ROUNDED } else { ROUNDED | INEXACT });
        Some(value)
    }

    #[inline(always)]
    fn fit_short(&mut self, value: Short) -> Option<Short> {
        if let Some(exact) = self.deliver(value, None) {
            return Some(exact);
        }
        let excess = Some(digits::count_small(value.coefficient) - self.precision).filter(|excess| *excess > 0)?;
        let (rounded, dropped) = value.rounded_to(value.exponent + excess, self.rounding)?;
        self.deliver(rounded, Some(dropped))
    }

    #[inline(always)]
    pub fn add_short(&mut self, a: Short, b: Short) -> Option<Short> {
        let exponent = a.exponent.min(b.exponent);
        let (x, y) = match a.exponent == b.exponent {
            true => (a.coefficient, b.coefficient),
            false => (a.padded_to(exponent)?, b.padded_to(exponent)?),
        };
        let (coefficient, negative) = match a.negative == b.negative {
            true => (x.checked_add(y)?, a.negative),
            false if x == y => return None,
            false => (x.abs_diff(y), a.negative == (x > y)),
        };
        self.fit_short(Short { coefficient, exponent, negative })
    }

    #[inline(always)]
    pub fn subtract_short(&mut self, a: Short, b: Short) -> Option<Short> {
        self.add_short(a, Short { negative: !b.negative, ..b })
    }

    /// Fits a result that was cut short, and is `inexact` if something was left over.
    #[inline(always)]
    fn fit_cut(&mut self, mut value: Short, inexact: bool) -> Option<Short> {
        // With two digits to be rounded away, the last can stand for the rest.
        (value.coefficient >= *digits::POWERS.get(self.precision as usize + 1)?).then_some(())?;
        value.coefficient |= u128::from(inexact);
        self.fit_short(value)
    }

    #[inline(always)]
    pub fn multiply_short(&mut self, a: Short, b: Short) -> Option<Short> {
        let (exponent, negative) = (a.exponent + b.exponent, a.negative != b.negative);
        if let Some(coefficient) = a.coefficient.checked_mul(b.coefficient) {
            return self.fit_short(Short { coefficient, exponent, negative });
        }
        let excess = digits::count_small(a.coefficient) + digits::count_small(b.coefficient) - 38;
        let (coefficient, inexact) =
            multiply_and_divide(a.coefficient, b.coefficient, *digits::POWERS.get(excess as usize)?)?;
        self.fit_cut(Short { coefficient, exponent: exponent + excess, negative }, inexact)
    }

    /// Only for quotients that do not end within the precision.
    #[inline(always)]
    pub fn divide_short(&mut self, a: Short, b: Short) -> Option<Short> {
        let places =
            (digits::count_small(b.coefficient) - digits::count_small(a.coefficient) + self.precision + 2).max(0);
        let first = (places - 38).max(0);
        let (dividend, power) = (a.padded_to(a.exponent - first)?, digits::POWERS[(places - first) as usize]);
        let (coefficient, _) = multiply_and_divide(dividend, power, b.coefficient).filter(|(_, inexact)| *inexact)?;
        self.fit_cut(
            Short { coefficient, exponent: a.exponent - b.exponent - places, negative: a.negative != b.negative },
            true,
        )
    }

    #[inline(always)]
    pub fn divide_int_short(&mut self, a: Short, b: Short) -> Option<Short> {
        let exponent = a.exponent.min(b.exponent);
        let coefficient = a.padded_to(exponent)?.checked_div(b.padded_to(exponent)?)?;
        self.deliver(Short { coefficient, exponent: 0, negative: a.negative != b.negative }, None)
    }

    #[inline(always)]
    pub fn remainder_short(&mut self, a: Short, b: Short) -> Option<Short> {
        let exponent = a.exponent.min(b.exponent);
        // A dividend that fits the precision has a quotient that does.
        let dividend = self.deliver(Short { coefficient: a.padded_to(exponent)?, exponent, ..a }, None)?;
        Some(Short { coefficient: dividend.coefficient.checked_rem(b.padded_to(exponent)?)?, ..dividend })
    }

    #[inline(always)]
    pub fn quantize_short(&mut self, a: Short, Short { exponent, .. }: Short) -> Option<Short> {
        if exponent <= a.exponent {
            return self.deliver(Short { coefficient: a.padded_to(exponent)?, exponent, ..a }, None);
        }
        let (rounded, dropped) = a.rounded_to(exponent, self.rounding)?;
        self.deliver(rounded, (a.coefficient != 0).then_some(dropped))
    }
}
