//! Exact conversions to and from integers and floats, and the hash that equal numbers of any type share.

use crate::natural::BASE;
use crate::{Decimal, Kind, Natural, Rounding, digits, fixed_point};
use dashu_int::{IBig, Sign, UBig};
use taipan_numeric::{float, hash};

impl From<IBig> for Decimal {
    fn from(value: IBig) -> Self {
        let (sign, coefficient) = value.into_parts();
        Self::finite(sign == Sign::Negative, Natural::from_binary(&coefficient), 0)
    }
}

impl From<f64> for Decimal {
    fn from(value: f64) -> Self {
        let negative = value.is_sign_negative();
        match value {
            _ if value.is_nan() => return Self::NAN,
            _ if value.is_infinite() => return Self::infinity(negative),
            0.0 => return Self::zero(negative, 0),
            _ => {}
        }
        let (mantissa, twos) = float::decompose(value);
        let odd = UBig::from(mantissa >> mantissa.trailing_zeros());
        let (coefficient, exponent) = match twos + i64::from(mantissa.trailing_zeros()) {
            twos @ 0.. => (odd << twos as usize, 0),
            twos => ((odd * &*fixed_point::power_of_ten(-twos)) >> -twos as usize, twos),
        };
        Self::finite(negative, Natural::from_binary(&coefficient), exponent)
    }
}

impl Decimal {
    pub fn signed_coefficient(&self) -> IBig {
        IBig::from_parts(self.negative.into(), self.coefficient.to_binary())
    }

    /// For a finite number. `None` if there is no memory for it.
    pub fn to_integer(&self, rounding: Rounding) -> Option<IBig> {
        if self.exponent < 0 && !self.is_zero() {
            return Some(rounding.apply(self, 0).0.signed_coefficient());
        }
        if self.exponent == 0 || self.is_zero() {
            return Some(self.signed_coefficient());
        }
        digits::can_hold(self.exponent).then(|| fixed_point::scale(self.signed_coefficient(), self.exponent))
    }

    /// For a finite number, in lowest terms. `None` if there is no memory for it.
    pub fn to_ratio(&self) -> Option<(IBig, IBig)> {
        if self.exponent >= 0 || self.is_zero() {
            return Some((self.to_integer(Rounding::Down)?, IBig::ONE));
        }
        let denominator = Self::finite(false, Natural::ONE, -self.exponent).to_integer(Rounding::Down)?;
        let numerator = self.signed_coefficient();
        let common = taipan_numeric::big::gcd(&numerator, &denominator);
        Some((numerator / &common, denominator / common))
    }

    /// The nearest float.
    pub fn to_f64(&self) -> f64 {
        let magnitude = match (self.kind, self.coefficient.as_small(), self.exponent) {
            (Kind::Infinite, ..) => f64::INFINITY,
            (Kind::QuietNan | Kind::SignalingNan, ..) => f64::NAN,
            // Both operands are exact floats, so the quotient is rounded once.
            (_, Some(small @ ..0x20_0000_0000_0000), -19..=0) => {
                small as u64 as f64 / 10u64.pow(-self.exponent as u32) as f64
            }
            _ => {
                let text = digits::with_text(&self.coefficient, |digits| format!("0.{digits}e{}", self.adjusted() + 1));
                text.parse().expect("this is a float's syntax")
            }
        };
        if self.negative { -magnitude } else { magnitude }
    }

    /// `None` for a NaN.
    pub fn hash(&self) -> Option<i64> {
        /// Ten times this leaves 1.
        const TENTH: u64 = 2_075_258_708_292_324_556;
        if !self.is_finite() {
            return hash::of_f64(self.to_f64());
        }
        let multiply = |a: u64, b: u64| {
            let product = u128::from(a) * u128::from(b);
            ((product >> hash::BITS) as u64 + (product as u64 & hash::MODULUS)) % hash::MODULUS
        };
        let append = |high: u64, limb: &u64| (multiply(high, BASE) + limb) % hash::MODULUS;
        let mut residue = self.coefficient.limbs(&mut [0; _]).iter().rev().fold(0, append);
        let (mut factor, mut count) = (if self.exponent < 0 { TENTH } else { 10 }, self.exponent.unsigned_abs());
        while count > 0 {
            if count & 1 == 1 {
                residue = multiply(residue, factor);
            }
            (factor, count) = (multiply(factor, factor), count >> 1);
        }
        Some(hash::of_limbs(self.negative, &[residue]))
    }
}
