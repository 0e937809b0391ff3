//! The everyday operations on short coefficients, which stay in registers.
//!
//! Each declines, with nothing signalled, whatever comes near a limit. The general operations then decide.

use crate::digits::{self, Dropped};
use crate::status::{INEXACT, ROUNDED};
use crate::{Context, Decimal, Rounding};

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
        let coefficient = digits::as_small(&self.coefficient).filter(|_| self.is_finite())?;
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
        Self::finite(value.negative, value.coefficient.into(), value.exponent)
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
        self.deliver(value, None).or_else(|| {
            let excess = Some(digits::count_small(value.coefficient) - self.precision).filter(|excess| *excess > 0)?;
            let (rounded, dropped) = value.rounded_to(value.exponent + excess, self.rounding)?;
            self.deliver(rounded, Some(dropped))
        })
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

    #[inline(always)]
    pub fn multiply_short(&mut self, a: Short, b: Short) -> Option<Short> {
        let coefficient = a.coefficient.checked_mul(b.coefficient)?;
        self.fit_short(Short { coefficient, exponent: a.exponent + b.exponent, negative: a.negative != b.negative })
    }

    /// Only for quotients that do not end within the precision.
    #[inline(always)]
    pub fn divide_short(&mut self, a: Short, b: Short) -> Option<Short> {
        let length = |value: Short| digits::count_small(value.coefficient);
        let places = (length(b) - length(a) + self.precision + 1).max(0);
        let dividend = a.padded_to(a.exponent - places)?;
        let quotient = dividend.checked_div(b.coefficient).filter(|quotient| quotient * b.coefficient != dividend)?;
        // A last digit of 1 stands for the remainder.
        let coefficient = quotient.checked_mul(10)?.checked_add(1)?;
        let exponent = a.exponent - b.exponent - places - 1;
        self.fit_short(Short { coefficient, exponent, negative: a.negative != b.negative })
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
