//! Operations that take the coefficient as a row of digits, as long as the precision.

use crate::status::OUT_OF_MEMORY;
use crate::{Context, Decimal, Natural, digits};
use dashu_int::UBig;

/// The digits as bits, if the number is a plain integer of zeros and ones.
fn as_bits(value: &Decimal) -> Option<UBig> {
    let plain = value.is_finite() && !value.negative && value.exponent == 0;
    digits::with_text(&value.coefficient, |text| UBig::from_str_radix(text, 2).ok()).filter(|_| plain)
}

impl Context {
    fn logical(&mut self, a: &Decimal, b: &Decimal, operation: impl FnOnce(UBig, UBig) -> UBig) -> Decimal {
        let Some((a, b)) = as_bits(a).zip(as_bits(b)) else { return self.invalid() };
        let mut bits = operation(a, b);
        bits.clear_high_bits(self.precision as usize);
        Decimal::finite(false, digits::parse(format!("{bits:b}").as_bytes(), &[]), 0)
    }

    pub fn logical_and(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        self.logical(a, b, |a, b| a & b)
    }

    pub fn logical_or(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        self.logical(a, b, |a, b| a | b)
    }

    pub fn logical_xor(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        self.logical(a, b, |a, b| a ^ b)
    }

    pub fn logical_invert(&mut self, a: &Decimal) -> Decimal {
        let width = self.precision;
        if !digits::can_hold(width) && as_bits(a).is_some() {
            return self.fail(OUT_OF_MEMORY);
        }
        self.logical(a, a, |a, _| a ^ UBig::ones(width as usize))
    }

    /// Moves the digits left, or right if `places` is negative, and loses those that leave the row.
    fn shifted(&mut self, coefficient: &Natural, places: i64) -> Natural {
        match places {
            ..0 => digits::shift_right(&digits::last(coefficient, self.precision), -places).0,
            _ => self.pad(&digits::last(coefficient, self.precision - places), places),
        }
    }

    pub fn shift(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        self.with_count([a, b], self.precision, |this, places| {
            Decimal::finite(a.negative, this.shifted(&a.coefficient, places), a.exponent)
        })
    }

    pub fn rotate(&mut self, a: &Decimal, b: &Decimal) -> Decimal {
        self.with_count([a, b], self.precision, |this, places| {
            let left = places.rem_euclid(this.precision);
            let coefficient =
                &this.shifted(&a.coefficient, left) + &this.shifted(&a.coefficient, left - this.precision);
            Decimal::finite(a.negative, coefficient, a.exponent)
        })
    }
}
