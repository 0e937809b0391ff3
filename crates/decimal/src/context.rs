//! Precision, exponent limits and rounding: how an exact result becomes the one that is delivered.

use crate::digits::{self, Dropped};
use crate::status::*;
use crate::{Decimal, Kind, Natural};

pub const MAX_PRECISION: i64 = 999_999_999_999_999_999;
pub const MAX_EMAX: i64 = MAX_PRECISION;
pub const MIN_EMIN: i64 = -MAX_EMAX;
pub const MIN_ETINY: i64 = MIN_EMIN - MAX_PRECISION + 1;
/// An exponent past every context's limits, to which a number's length can still be added.
pub(crate) const FAR_EXPONENT: i64 = 4 * MAX_EMAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Up,
    Down,
    Ceiling,
    Floor,
    HalfUp,
    HalfDown,
    HalfEven,
    /// Away from zero only if the last digit would be 0 or 5.
    ZeroFiveUp,
}

impl Rounding {
    #[inline(always)]
    pub(crate) fn increments(
        self,
        negative: bool,
        dropped: Dropped,
        is_odd: bool,
        ends_in_0_or_5: impl FnOnce() -> bool,
    ) -> bool {
        match self {
            _ if dropped == Dropped::Nothing => false,
            Self::Up => true,
            Self::Down => false,
            Self::Ceiling => !negative,
            Self::Floor => negative,
            Self::HalfUp => dropped >= Dropped::Half,
            Self::HalfDown => dropped > Dropped::Half,
            Self::HalfEven => dropped > Dropped::Half || (dropped == Dropped::Half && is_odd),
            Self::ZeroFiveUp => ends_in_0_or_5(),
        }
    }

    /// Rounds a finite number to a larger exponent, and says what that signals.
    #[inline(always)]
    pub(crate) fn apply(self, value: &Decimal, exponent: i64) -> (Decimal, Status) {
        let (mut kept, dropped) = digits::shift_right(&value.coefficient, exponent - value.exponent);
        if self.increments(value.negative, dropped, kept.is_odd(), || kept.modulo::<5>() == 0) {
            kept.increment();
        }
        let status = if dropped == Dropped::Nothing { ROUNDED } else { ROUNDED | INEXACT };
        (Decimal::finite(value.negative, kept, exponent), status)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Context {
    pub precision: i64,
    pub emax: i64,
    pub emin: i64,
    pub rounding: Rounding,
    /// Whether large numbers are padded with zeros, so that no exponent is above `etop`.
    pub clamp: bool,
    pub status: Status,
}

impl Context {
    /// Rounds nothing that fits in memory.
    pub const WIDEST: Self = Self {
        precision: MAX_PRECISION,
        emax: MAX_EMAX,
        emin: MIN_EMIN,
        rounding: Rounding::HalfEven,
        clamp: false,
        status: 0,
    };

    #[inline]
    pub fn etiny(&self) -> i64 {
        self.emin - self.precision + 1
    }

    #[inline]
    pub fn etop(&self) -> i64 {
        self.emax - self.precision + 1
    }

    pub(crate) fn largest_exponent(&self) -> i64 {
        if self.clamp { self.etop() } else { self.emax }
    }

    /// Runs `work` with another rounding.
    #[inline(always)]
    pub fn rounding_by<R>(&mut self, rounding: Rounding, work: impl FnOnce(&mut Self) -> R) -> R {
        let usual = std::mem::replace(&mut self.rounding, rounding);
        let result = work(self);
        self.rounding = usual;
        result
    }

    /// Signals, and gives NaN.
    #[cold]
    pub fn fail(&mut self, condition: Status) -> Decimal {
        self.status |= condition;
        Decimal::NAN
    }

    pub(crate) fn invalid(&mut self) -> Decimal {
        self.fail(INVALID_OPERATION)
    }

    /// Appends zeros, or notes that there is no memory and changes nothing.
    #[inline(always)]
    pub(crate) fn pad(&mut self, coefficient: &Natural, zeros: i64) -> Natural {
        if !digits::can_hold(zeros) && !coefficient.is_zero() {
            self.status |= OUT_OF_MEMORY;
            return coefficient.clone();
        }
        digits::shift_left(coefficient, zeros)
    }

    /// The result of any operation on these operands, if one is a NaN.
    #[inline]
    pub(crate) fn propagate_nan(&mut self, operands: &[&Decimal]) -> Option<Decimal> {
        let quiet = operands.iter().find(|it| it.is_nan())?;
        let signaling = operands.iter().find(|it| it.is_signaling());
        if signaling.is_some() {
            self.status |= INVALID_OPERATION;
        }
        Some(self.fit(Decimal { kind: Kind::QuietNan, ..(*signaling.unwrap_or(quiet)).clone() }))
    }

    pub(crate) fn largest(&mut self, negative: bool) -> Decimal {
        Decimal::finite(negative, &self.pad(&Natural::ONE, self.precision) - &Natural::ONE, self.etop())
    }

    #[cold]
    fn overflow(&mut self, negative: bool) -> Decimal {
        self.status |= OVERFLOW | INEXACT | ROUNDED;
        match self.rounding.increments(negative, Dropped::AboveHalf, true, || false) {
            true => Decimal::infinity(negative),
            false => self.largest(negative),
        }
    }

    /// Brings an exact result within the precision and the exponent limits.
    #[inline(always)]
    pub fn fit(&mut self, value: Decimal) -> Decimal {
        let digits = value.digits();
        if digits <= self.precision && value.is_finite() && value.exponent >= self.emin && value.exponent <= self.etop()
        {
            return value;
        }
        self.adjust(value, digits)
    }

    fn adjust(&mut self, mut value: Decimal, digits: i64) -> Decimal {
        if !value.is_finite() {
            value.coefficient = digits::last(&value.coefficient, self.precision - i64::from(self.clamp));
            return value;
        }
        if value.is_zero() {
            let exponent = value.exponent.clamp(self.etiny(), self.largest_exponent());
            if exponent != value.exponent {
                self.status |= CLAMPED;
            }
            return Decimal::zero(value.negative, exponent);
        }
        let adjusted = value.exponent + digits - 1;
        if adjusted > self.emax {
            return self.overflow(value.negative);
        }
        if adjusted < self.emin {
            self.status |= SUBNORMAL;
        }
        let least = adjusted.max(self.emin) - self.precision + 1;
        if value.exponent < least {
            let status;
            (value, status) = self.rounding.apply(&value, least);
            self.status |= status;
            if adjusted < self.emin && status & INEXACT != 0 {
                self.status |= if value.is_zero() { UNDERFLOW | CLAMPED } else { UNDERFLOW };
            } else if value.digits() > self.precision {
                if least >= self.etop() {
                    return self.overflow(value.negative);
                }
                value = Rounding::Down.apply(&value, least + 1).0;
            }
        }
        if self.clamp && value.exponent > self.etop() {
            self.status |= CLAMPED;
            value.coefficient = self.pad(&value.coefficient, value.exponent - self.etop());
            value.exponent = self.etop();
        }
        value
    }

    /// Fits a result that was cut short after more digits than the precision, with something left over.
    #[inline]
    pub(crate) fn fit_truncated(&mut self, mut value: Decimal) -> Decimal {
        // With any other last digit, rounding already sees that the value is neither exact nor a tie.
        if value.coefficient.modulo::<5>() == 0 {
            value.coefficient.increment();
        }
        self.fit(value)
    }

    /// Fits a number that was read from outside, where a payload that is too long is an error.
    pub fn accept(&mut self, value: Decimal) -> Decimal {
        if value.is_nan() && !value.coefficient.is_zero() && value.digits() > self.precision - i64::from(self.clamp) {
            return self.fail(CONVERSION_SYNTAX);
        }
        self.fit(value)
    }

    /// Passes a number that was read from outside unchanged, if any context can hold it.
    #[inline]
    pub fn accept_exactly(&mut self, value: Decimal) -> Decimal {
        if value.exponent < MIN_ETINY || value.adjusted() > MAX_EMAX { self.invalid() } else { value }
    }

    pub fn is_subnormal(&self, value: &Decimal) -> bool {
        value.is_finite() && !value.is_zero() && value.adjusted() < self.emin
    }

    pub fn is_normal(&self, value: &Decimal) -> bool {
        value.is_finite() && !value.is_zero() && value.adjusted() >= self.emin
    }

    pub fn number_class(&self, value: &Decimal) -> &'static str {
        let names = match value.kind {
            Kind::SignalingNan => ["sNaN"; 2],
            Kind::QuietNan => ["NaN"; 2],
            Kind::Infinite => ["+Infinity", "-Infinity"],
            Kind::Finite if value.is_zero() => ["+Zero", "-Zero"],
            Kind::Finite if self.is_subnormal(value) => ["+Subnormal", "-Subnormal"],
            Kind::Finite => ["+Normal", "-Normal"],
        };
        names[usize::from(value.negative)]
    }
}
