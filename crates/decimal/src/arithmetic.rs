//! Sums, products, quotients and square roots.

use crate::status::*;
use crate::{Context, Decimal, Natural, Rounding, digits, fixed_point};
use dashu_int::ops::{SquareRoot, SquareRootRem};

/// An integer division, with the remainder and the divisor in units of the smaller exponent.
struct WholeDivision {
    quotient: Natural,
    remainder: Decimal,
    /// `None` if it is far larger than the remainder.
    divisor: Option<Natural>,
}

impl Context {
    pub fn plus(&mut self, a: &Decimal) -> Decimal {
        self.signed(a, a.negative)
    }

    pub fn minus(&mut self, a: &Decimal) -> Decimal {
        self.signed(a, !a.negative)
    }

    pub fn abs(&mut self, a: &Decimal) -> Decimal {
        self.signed(a, false)
    }

    fn signed(&mut self, a: &Decimal, negative: bool) -> Decimal {
        let negative = negative && (!a.is_zero() || self.rounding == Rounding::Floor);
        self.propagate_nan(&[a]).unwrap_or_else(|| self.fit(a.with_sign(negative)))
    }

    #[inline]
    pub fn add(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        self.sum(a, b, b.negative)
    }

    #[inline]
    pub fn subtract(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        self.sum(a, b, !b.negative)
    }

    fn sum(&mut self, a: &Decimal, b: &Decimal, b_negative: bool) -> Decimal {
        if !a.is_finite() || !b.is_finite() {
            return self.propagate_nan(&[a, b]).unwrap_or_else(|| match a.is_infinite() {
                true if b.is_infinite() && a.negative != b_negative => self.invalid(),
                true => a.clone(),
                false => Decimal::infinity(b_negative),
            });
        }
        let ((high, high_negative), (low, low_negative)) = if a.exponent >= b.exponent {
            ((a, a.negative), (b, b_negative))
        } else {
            ((b, b_negative), (a, a.negative))
        };
        let (mut addend, mut exponent) = (&low.coefficient, low.exponent);
        let stand_in;
        if high.exponent - exponent > self.precision && !high.is_zero() {
            // Below the digits that decide the rounding, it matters only whether there is anything.
            let floor = high.exponent + (high.digits() - self.precision - 2).min(-1);
            if low.adjusted() < floor {
                stand_in = Natural::small((!low.is_zero()).into());
                (addend, exponent) = (&stand_in, floor);
            }
        }
        let padded = match high.exponent - exponent {
            0 => &high.coefficient,
            zeros => &self.pad(&high.coefficient, zeros),
        };
        let (negative, coefficient) = if high_negative == low_negative {
            (low_negative, padded + addend)
        } else {
            match padded.cmp(addend) {
                std::cmp::Ordering::Greater => (high_negative, padded - addend),
                std::cmp::Ordering::Less => (low_negative, addend - padded),
                std::cmp::Ordering::Equal => (self.rounding == Rounding::Floor, Natural::ZERO),
            }
        };
        self.fit(Decimal::finite(negative, coefficient, exponent))
    }

    #[inline(always)]
    fn exact_product(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        let negative = a.negative != b.negative;
        if !a.is_finite() || !b.is_finite() {
            return self.propagate_nan(&[a, b]).unwrap_or_else(|| match a.is_zero() || b.is_zero() {
                true => self.invalid(),
                false => Decimal::infinity(negative),
            });
        }
        // Long factors are spread out to be multiplied.
        if !digits::can_hold((a.digits() + b.digits()) * 3) {
            return self.fail(OUT_OF_MEMORY);
        }
        Decimal::finite(negative, &a.coefficient * &b.coefficient, a.exponent + b.exponent)
    }

    pub fn multiply(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        let product = self.exact_product(a, b);
        self.fit(product)
    }

    /// `a * b + c`, rounded once.
    pub fn fma(&mut self, a: &Decimal, b: &Decimal, c: &Decimal) -> Decimal {
        let product = self.exact_product(a, b);
        if self.status & INVALID_OPERATION != 0 { product } else { self.add(&product, c) }
    }

    /// The quotient if an operand is not finite or the divisor is zero, with `tiny` as the exponent of `a / inf`.
    #[inline]
    fn special_quotient(&mut self, a: &Decimal, b: &Decimal, tiny: i64) -> Option<Decimal> {
        if a.is_finite() && b.is_finite() && !b.is_zero() {
            return None;
        }
        let negative = a.negative != b.negative;
        Some(self.propagate_nan(&[a, b]).unwrap_or_else(|| match (a.is_infinite(), b.is_infinite()) {
            (true, true) => self.invalid(),
            (true, false) => Decimal::infinity(negative),
            (false, true) => self.fit(Decimal::zero(negative, tiny)),
            (false, false) if a.is_zero() => self.fail(DIVISION_UNDEFINED),
            (false, false) => {
                self.status |= DIVISION_BY_ZERO;
                Decimal::infinity(negative)
            }
        }))
    }

    pub fn divide(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        if let Some(special) = self.special_quotient(a, b, self.etiny() - 1) {
            return special;
        }
        let (negative, ideal) = (a.negative != b.negative, a.exponent - b.exponent);
        if a.is_zero() {
            return self.fit(Decimal::zero(negative, ideal));
        }
        let full = (b.digits() - a.digits() + self.precision + 1).max(0);
        // A quotient that ends at all does so within this many places, which matters when the precision is vast.
        let exact = b.digits() * 10 / 3 + 1;
        let mut places = if exact * 4 < full { exact } else { full };
        loop {
            let (quotient, remainder) = self.pad(&a.coefficient, places).div_rem(&b.coefficient);
            if remainder.is_zero() {
                let (quotient, zeros) = digits::strip_zeros(quotient, places);
                return self.fit(Decimal::finite(negative, quotient, ideal - places + zeros));
            }
            if places == full {
                return self.fit_truncated(Decimal::finite(negative, quotient, ideal - places));
            }
            places = full;
        }
    }

    /// For finite operands and a divisor that is not zero. `None` if the quotient is longer than the precision.
    fn divide_whole(&mut self, a: &Decimal, b: &Decimal) -> Option<WholeDivision> {
        let (exponent, excess) = (a.exponent.min(b.exponent), a.adjusted() - b.adjusted());
        if excess > self.precision && !a.is_zero() {
            return None;
        }
        let dividend = self.pad(&a.coefficient, a.exponent - exponent);
        let divisor = (excess >= -1 && !a.is_zero()).then(|| self.pad(&b.coefficient, b.exponent - exponent));
        let (quotient, remainder) = match &divisor {
            Some(divisor) => dividend.div_rem(divisor),
            None => (Natural::ZERO, dividend),
        };
        let remainder = Decimal::finite(a.negative, remainder, exponent);
        (digits::count(&quotient) <= self.precision).then_some(WholeDivision { quotient, remainder, divisor })
    }

    pub fn divide_int(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        if b.is_infinite() && a.is_finite() {
            return Decimal::zero(a.negative != b.negative, 0);
        }
        self.special_quotient(a, b, 0).unwrap_or_else(|| match self.divide_whole(a, b) {
            Some(division) => self.fit(Decimal::finite(a.negative != b.negative, division.quotient, 0)),
            None => self.fail(DIVISION_IMPOSSIBLE),
        })
    }

    fn special_remainder(&mut self, a: &Decimal, b: &Decimal) -> Option<Decimal> {
        self.propagate_nan(&[a, b]).or_else(|| match (a.is_zero(), b.is_zero()) {
            _ if a.is_infinite() => Some(self.invalid()),
            _ if b.is_infinite() => Some(self.fit(a.clone())),
            (true, true) => Some(self.fail(DIVISION_UNDEFINED)),
            (false, true) => Some(self.invalid()),
            _ => None,
        })
    }

    pub fn remainder(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        self.special_remainder(a, b).unwrap_or_else(|| match self.divide_whole(a, b) {
            Some(division) => self.fit(division.remainder),
            None => self.fail(DIVISION_IMPOSSIBLE),
        })
    }

    pub fn divmod(&mut self, a: &Decimal, b: &Decimal) -> (Decimal, Decimal) {
        if let Some(remainder) = self.special_remainder(a, b) {
            return (self.divide_int(a, b), remainder);
        }
        match self.divide_whole(a, b) {
            Some(WholeDivision { quotient, remainder, .. }) => {
                (self.fit(Decimal::finite(a.negative != b.negative, quotient, 0)), self.fit(remainder))
            }
            None => (self.fail(DIVISION_IMPOSSIBLE), Decimal::NAN),
        }
    }

    /// What is left by the nearest multiple of `b`, or by the even one of two.
    pub fn remainder_near(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        if let Some(special) = self.special_remainder(a, b) {
            return special;
        }
        let Some(WholeDivision { mut quotient, mut remainder, divisor }) = self.divide_whole(a, b) else {
            return self.fail(DIVISION_IMPOSSIBLE);
        };
        if let Some(divisor) = divisor
            && (&remainder.coefficient + &remainder.coefficient, quotient.is_odd()) > (divisor.clone(), false)
        {
            quotient.increment();
            if digits::count(&quotient) > self.precision {
                return self.fail(DIVISION_IMPOSSIBLE);
            }
            remainder = Decimal::finite(!a.negative, &divisor - &remainder.coefficient, remainder.exponent);
        }
        self.fit(remainder)
    }

    pub fn sqrt(&mut self, a: &Decimal) -> Decimal {
        if let Some(nan) = self.propagate_nan(&[a]) {
            return nan;
        }
        let (ideal, odd) = (a.exponent.div_euclid(2), a.exponent.rem_euclid(2));
        if a.is_zero() {
            return self.fit(Decimal::zero(a.negative, ideal));
        }
        if a.negative {
            return self.invalid();
        }
        if a.is_infinite() {
            return a.clone();
        }
        self.rounding_by(Rounding::HalfEven, |this| {
            let square = a.coefficient.to_binary() * 10u8.pow(odd as u32);
            let (root, remainder) = square.sqrt_rem();
            if remainder.is_zero() {
                return this.fit(Decimal::finite(false, Natural::from_binary(&root), ideal));
            }
            let places = (this.precision + 1 - (a.digits() + odd + 1) / 2).max(0);
            if !digits::can_hold(2 * places) {
                return this.fail(OUT_OF_MEMORY);
            }
            let root = if places == 0 { root } else { (square * &*fixed_point::power_of_ten(2 * places)).sqrt() };
            this.fit_truncated(Decimal::finite(false, Natural::from_binary(&root), ideal - places))
        })
    }
}
