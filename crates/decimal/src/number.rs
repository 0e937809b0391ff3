//! A decimal number, and what can be said of it without a context.

use crate::{Natural, digits};

/// In the specification's total order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Finite,
    Infinite,
    SignalingNan,
    QuietNan,
}

/// `coefficient * 10**exponent` with a sign. A NaN's coefficient is its payload, and only finite numbers have an
/// exponent other than 0. Equality is of the representation.
#[derive(Clone, Debug, PartialEq)]
pub struct Decimal {
    pub coefficient: Natural,
    /// Small enough that two can be added.
    pub exponent: i64,
    pub negative: bool,
    pub kind: Kind,
}

impl Decimal {
    pub const ONE: Self = Self::finite(false, Natural::ONE, 0);
    pub const NAN: Self = Self::special(false, Kind::QuietNan);

    #[inline(always)]
    pub const fn finite(negative: bool, coefficient: Natural, exponent: i64) -> Self {
        Self { coefficient, exponent, negative, kind: Kind::Finite }
    }

    pub const fn special(negative: bool, kind: Kind) -> Self {
        Self { coefficient: Natural::ZERO, exponent: 0, negative, kind }
    }

    pub const fn zero(negative: bool, exponent: i64) -> Self {
        Self::finite(negative, Natural::ZERO, exponent)
    }

    pub const fn infinity(negative: bool) -> Self {
        Self::special(negative, Kind::Infinite)
    }

    #[inline(always)]
    pub fn is_finite(&self) -> bool {
        self.kind == Kind::Finite
    }

    #[inline(always)]
    pub fn is_infinite(&self) -> bool {
        self.kind == Kind::Infinite
    }

    #[inline(always)]
    pub fn is_nan(&self) -> bool {
        self.kind >= Kind::SignalingNan
    }

    #[inline(always)]
    pub fn is_signaling(&self) -> bool {
        self.kind == Kind::SignalingNan
    }

    #[inline(always)]
    pub fn is_zero(&self) -> bool {
        self.is_finite() && self.coefficient.is_zero()
    }

    #[inline(always)]
    pub fn digits(&self) -> i64 {
        digits::count(&self.coefficient)
    }

    /// The exponent of the first digit.
    #[inline(always)]
    pub fn adjusted(&self) -> i64 {
        self.exponent + self.digits() - 1
    }

    #[inline]
    pub fn with_sign(&self, negative: bool) -> Self {
        Self { negative, ..self.clone() }
    }

    /// The same finite number with no trailing zeros.
    pub(crate) fn stripped(&self) -> Self {
        let (coefficient, zeros) = digits::strip_zeros(self.coefficient.clone(), i64::MAX);
        Self::finite(self.negative, coefficient, self.exponent + zeros)
    }

    pub(crate) fn is_integer(&self) -> bool {
        self.is_finite() && (self.exponent >= 0 || self.is_zero() || self.stripped().exponent >= 0)
    }

    pub fn same_quantum(&self, other: &Self) -> bool {
        (self.is_nan() && other.is_nan()) || (self.kind, self.exponent) == (other.kind, other.exponent)
    }
}

impl From<i64> for Decimal {
    #[inline]
    fn from(value: i64) -> Self {
        Self::finite(value < 0, Natural::small(value.unsigned_abs().into()), 0)
    }
}
