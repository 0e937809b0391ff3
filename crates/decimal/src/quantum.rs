//! Operations on the exponent.

use crate::status::*;
use crate::{Context, Decimal, digits};

impl Context {
    /// Pads or rounds a finite number to an exponent, whatever the limits, and says what that signals.
    #[inline(always)]
    pub(crate) fn rescale(&mut self, a: &Decimal, exponent: i64) -> (Decimal, Status) {
        if exponent > a.exponent && !a.is_zero() {
            return self.rounding.apply(a, exponent);
        }
        (Decimal::finite(a.negative, self.pad(&a.coefficient, (a.exponent - exponent).max(0)), exponent), 0)
    }

    /// Gives `a` the exponent of `b`.
    pub fn quantize(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        if !a.is_finite() || !b.is_finite() {
            return self
                .propagate_nan(&[a, b])
                .unwrap_or_else(|| if a.kind == b.kind { a.clone() } else { self.invalid() });
        }
        if b.exponent < self.etiny()
            || b.exponent > self.emax
            || (!a.is_zero() && a.adjusted() - b.exponent >= self.precision)
        {
            return self.invalid();
        }
        let (result, status) = self.rescale(a, b.exponent);
        if result.digits() > self.precision || result.adjusted() > self.emax {
            return self.invalid();
        }
        self.status |= status;
        self.fit(result)
    }

    pub fn to_integral_exact(&mut self, a: &Decimal) -> Decimal {
        self.propagate_nan(&[a]).unwrap_or_else(|| {
            let (result, status) = self.rescale(a, a.exponent.max(0));
            self.status |= status;
            Decimal { kind: a.kind, ..result }
        })
    }

    pub fn to_integral_value(&mut self, a: &Decimal) -> Decimal {
        let result = self.to_integral_exact(a);
        self.status &= !(INEXACT | ROUNDED);
        result
    }

    /// Rounds, and removes trailing zeros.
    pub fn normalize(&mut self, a: &Decimal) -> Decimal {
        let rounded = self.propagate_nan(&[a]).unwrap_or_else(|| self.fit(a.clone()));
        if !rounded.is_finite() || rounded.is_zero() {
            return Decimal { exponent: 0, ..rounded };
        }
        let (coefficient, zeros) = digits::strip_zeros(rounded.coefficient, self.largest_exponent() - rounded.exponent);
        Decimal::finite(rounded.negative, coefficient, rounded.exponent + zeros)
    }

    pub fn logb(&mut self, a: &Decimal) -> Decimal {
        self.propagate_nan(&[a]).unwrap_or_else(|| match a.is_zero() {
            true => self.divide(&Decimal::from(-1), &Decimal::zero(false, 0)),
            false if a.is_infinite() => Decimal::infinity(false),
            false => self.fit(a.adjusted().into()),
        })
    }

    /// Applies `operation` to a finite `a` and to `b` as an integer, which may be at most `limit` from zero.
    pub(crate) fn with_count(
        &mut self,
        [a, b]: [&Decimal; 2],
        limit: i64,
        operation: impl FnOnce(&mut Self, i64) -> Decimal,
    ) -> Decimal {
        if let Some(nan) = self.propagate_nan(&[a, b]) {
            return nan;
        }
        let count = b.coefficient.as_small().and_then(|count| i64::try_from(count).ok());
        match count.filter(|count| b.is_finite() && b.exponent == 0 && *count <= limit) {
            None => self.invalid(),
            Some(_) if a.is_infinite() => a.clone(),
            Some(count) => operation(self, if b.negative { -count } else { count }),
        }
    }

    pub fn scaleb(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        self.with_count([a, b], 2 * (self.emax + self.precision), |this, count| {
            this.fit(Decimal { exponent: a.exponent + count, ..a.clone() })
        })
    }
}
