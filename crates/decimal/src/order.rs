//! Comparisons, and the neighbours of a number.

use crate::status::*;
use crate::{Context, Decimal, Kind, Natural, Rounding, digits};
use std::cmp::Ordering;

impl Decimal {
    /// Neither may be a NaN.
    #[inline]
    fn compare_magnitude(&self, other: &Self) -> Ordering {
        if !self.is_finite() || !other.is_finite() {
            return self.kind.cmp(&other.kind);
        }
        let gap = self.exponent - other.exponent;
        if gap == 0 || self.is_zero() || other.is_zero() {
            return self.coefficient.cmp(&other.coefficient);
        }
        self.adjusted().cmp(&other.adjusted()).then_with(|| match gap > 0 {
            true => digits::shift_left(&self.coefficient, gap).cmp(&other.coefficient),
            false => self.coefficient.cmp(&digits::shift_left(&other.coefficient, -gap)),
        })
    }

    #[inline]
    fn with_signs(&self, other: &Self, magnitudes: impl FnOnce() -> Ordering) -> Ordering {
        match (self.negative, other.negative) {
            (false, false) => magnitudes(),
            (true, true) => magnitudes().reverse(),
            (own, others) => others.cmp(&own),
        }
    }

    /// Compares by value. `None` if either is a NaN.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        if self.is_nan() || other.is_nan() {
            return None;
        }
        if self.is_zero() && other.is_zero() {
            return Some(Ordering::Equal);
        }
        Some(self.with_signs(other, || self.compare_magnitude(other)))
    }

    /// Orders all representations, ignoring signs.
    pub fn compare_total_mag(&self, other: &Self) -> Ordering {
        match self.is_finite() && other.is_finite() {
            true => self.compare_magnitude(other).then(self.exponent.cmp(&other.exponent)),
            false => (self.kind, &self.coefficient).cmp(&(other.kind, &other.coefficient)),
        }
    }

    pub fn compare_total(&self, other: &Self) -> Ordering {
        self.with_signs(other, || self.compare_total_mag(other))
    }
}

impl From<Ordering> for Decimal {
    fn from(order: Ordering) -> Self {
        Self::from(order as i64)
    }
}

impl Context {
    pub fn compare(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        a.compare(b).map(Decimal::from).or_else(|| self.propagate_nan(&[a, b])).expect("only NaNs are unordered")
    }

    pub fn compare_signal(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        if a.is_nan() || b.is_nan() {
            self.status |= INVALID_OPERATION;
        }
        self.compare(a, b)
    }

    /// `a` if `order` puts it on that `side` of `b`, and else `b`. A quiet NaN loses to a number.
    fn choose(&mut self, a: &Decimal, b: &Decimal, side: Ordering, by_magnitude: bool) -> Decimal {
        let chosen = match (a.kind, b.kind) {
            (Kind::QuietNan, Kind::Finite | Kind::Infinite) => b,
            (Kind::Finite | Kind::Infinite, Kind::QuietNan) => a,
            _ if let Some(nan) = self.propagate_nan(&[a, b]) => return nan,
            _ => {
                let first = if by_magnitude { a.compare_magnitude(b) } else { Ordering::Equal };
                if first.then_with(|| a.compare_total(b)) == side { a } else { b }
            }
        };
        self.fit(chosen.clone())
    }

    pub fn max(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        self.choose(a, b, Ordering::Greater, false)
    }

    pub fn min(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        self.choose(a, b, Ordering::Less, false)
    }

    pub fn max_mag(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        self.choose(a, b, Ordering::Greater, true)
    }

    pub fn min_mag(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        self.choose(a, b, Ordering::Less, true)
    }

    fn neighbour(&mut self, a: &Decimal, downwards: bool) -> Decimal {
        if let Some(nan) = self.propagate_nan(&[a]) {
            return nan;
        }
        if a.is_infinite() {
            return if a.negative == downwards { a.clone() } else { self.largest(a.negative) };
        }
        let rounding = if downwards { Rounding::Floor } else { Rounding::Ceiling };
        let mut quiet = Self { rounding, status: 0, ..*self };
        let mut result = quiet.fit(a.clone());
        if quiet.status & INEXACT == 0 {
            result = quiet.add(a, &Decimal::finite(downwards, Natural::ONE, self.etiny() - 1));
        }
        self.status |= quiet.status & OUT_OF_MEMORY;
        result
    }

    pub fn next_plus(&mut self, a: &Decimal) -> Decimal {
        self.neighbour(a, false)
    }

    pub fn next_minus(&mut self, a: &Decimal) -> Decimal {
        self.neighbour(a, true)
    }

    pub fn next_toward(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        let result = match a.compare(b) {
            None => return self.compare(a, b),
            Some(Ordering::Equal) => return a.with_sign(b.negative),
            Some(order) => self.neighbour(a, order.is_gt()),
        };
        if result.is_infinite() {
            self.status |= OVERFLOW | INEXACT | ROUNDED;
        } else if !self.is_normal(&result) && self.precision > 1 {
            self.status |= UNDERFLOW | SUBNORMAL | INEXACT | ROUNDED | if result.is_zero() { CLAMPED } else { 0 };
        }
        result
    }
}
