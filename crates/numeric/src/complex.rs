//! Complex arithmetic, with the infinities of C's Annex G.
//!
//! A real operand is not widened first: `z + x` leaves the imaginary part alone, sign of zero included. So each
//! operator is also defined between [`Complex`] and `f64`.

use std::ops::{Add, Mul, Neg, Sub};

use crate::float::{self, Notation, Style};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Complex {
    pub re: f64,
    pub im: f64,
}

impl From<f64> for Complex {
    #[inline]
    fn from(re: f64) -> Self {
        Self { re, im: 0.0 }
    }
}

impl Complex {
    pub const ZERO: Self = Self::new(0.0, 0.0);
    pub const ONE: Self = Self::new(1.0, 0.0);

    #[inline]
    pub const fn new(re: f64, im: f64) -> Self {
        Self { re, im }
    }

    #[inline]
    pub fn conjugate(self) -> Self {
        Self::new(self.re, -self.im)
    }

    pub fn is_finite(self) -> bool {
        self.re.is_finite() && self.im.is_finite()
    }

    pub fn is_infinite(self) -> bool {
        self.re.is_infinite() || self.im.is_infinite()
    }

    pub fn is_nan(self) -> bool {
        self.re.is_nan() || self.im.is_nan()
    }

    #[inline]
    fn is_all_nan(self) -> bool {
        self.re.is_nan() && self.im.is_nan()
    }

    fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self::new(change(self.re), change(self.im))
    }

    /// Where an infinite value points: each part becomes a signed one if it is infinite, else a signed zero.
    fn direction(self) -> Self {
        self.map(|part| f64::from(part.is_infinite()).copysign(part))
    }

    #[inline]
    fn textbook_product(self, other: Self) -> Self {
        Self::new(self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re)
    }

    /// The product when the textbook formula gave two NaNs, which may stand for an infinity.
    #[cold]
    fn recover_product(self, other: Self) -> Self {
        let partials = [self.re * other.re, self.im * other.im, self.re * other.im, self.im * other.re];
        if !self.is_infinite() && !other.is_infinite() && !partials.iter().any(|partial| partial.is_infinite()) {
            return self.textbook_product(other);
        }
        let without_nans = |part: f64| if part.is_nan() { 0.0_f64.copysign(part) } else { part };
        let tame = |z: Self| if z.is_infinite() { z.direction() } else { z.map(without_nans) };
        tame(self).textbook_product(tame(other)) * f64::INFINITY
    }

    /// Smith's method, which scales by the divisor's larger part to avoid overflow.
    pub fn true_div(self, divisor: Self) -> Result<Self> {
        if divisor == Self::ZERO {
            return Err(Error::DIVISION_BY_ZERO);
        }
        let quotient = if divisor.re.abs() >= divisor.im.abs() {
            let ratio = divisor.im / divisor.re;
            let scale = divisor.re + divisor.im * ratio;
            Self::new((self.re + self.im * ratio) / scale, (self.im - self.re * ratio) / scale)
        } else {
            let ratio = divisor.re / divisor.im;
            let scale = divisor.re * ratio + divisor.im;
            Self::new((self.re * ratio + self.im) / scale, (self.im * ratio - self.re) / scale)
        };
        Ok(if !quotient.is_all_nan() {
            quotient
        } else if self.is_infinite() && divisor.is_finite() {
            self.direction().textbook_product(divisor.conjugate()) * f64::INFINITY
        } else if divisor.is_infinite() && self.is_finite() {
            self.textbook_product(divisor.direction().conjugate()) * 0.0
        } else {
            quotient
        })
    }

    /// `self / divisor`.
    pub fn div_real(self, divisor: f64) -> Result<Self> {
        Ok(Self::new(float::true_div(self.re, divisor)?, self.im / divisor))
    }

    /// `dividend / divisor`.
    pub fn real_div(dividend: f64, divisor: Self) -> Result<Self> {
        if divisor == Self::ZERO {
            return Err(Error::DIVISION_BY_ZERO);
        }
        let quotient = if divisor.re.abs() >= divisor.im.abs() {
            let ratio = divisor.im / divisor.re;
            Self::new(dividend, -dividend * ratio).div_real(divisor.re + divisor.im * ratio)?
        } else {
            let ratio = divisor.re / divisor.im;
            Self::new(dividend * ratio, -dividend).div_real(divisor.re * ratio + divisor.im)?
        };
        let vanishes = quotient.is_all_nan() && dividend.is_finite() && divisor.is_infinite();
        Ok(if vanishes { divisor.direction().conjugate() * dividend * 0.0 } else { quotient })
    }

    pub fn pow(self, exponent: Self) -> Result<Self> {
        const MAX_MULTIPLIED_OUT: f64 = 100.0;
        const ZERO_BASE: Error = Error::ZeroDivision("zero to a negative or complex power");
        let result = if exponent.im == 0.0 && exponent.re.fract() == 0.0 && exponent.re.abs() <= MAX_MULTIPLIED_OUT {
            let power = self.whole_power(exponent.re.abs() as u32);
            if exponent.re > 0.0 { power } else { Self::ONE.true_div(power).map_err(|_| ZERO_BASE)? }
        } else if self != Self::ZERO {
            self.polar_power(exponent).ok_or(ZERO_BASE)?
        } else if exponent.im != 0.0 || exponent.re < 0.0 {
            return Err(ZERO_BASE);
        } else {
            Self::ZERO
        };
        if result.is_infinite() { Err(Error::Overflow("complex exponentiation")) } else { Ok(result) }
    }

    fn whole_power(self, mut exponent: u32) -> Self {
        let (mut result, mut square) = (Self::ONE, self);
        while exponent != 0 {
            if exponent & 1 == 1 {
                result = result * square;
            }
            square = square * square;
            exponent >>= 1;
        }
        result
    }

    /// `None` if the angle is infinite, which Python reports as it does a zero base.
    fn polar_power(self, exponent: Self) -> Option<Self> {
        let (radius, angle) = (self.re.hypot(self.im), self.im.atan2(self.re));
        let (mut length, mut phase) = (radius.powf(exponent.re), angle * exponent.re);
        if exponent.im != 0.0 {
            length *= (-angle * exponent.im).exp();
            phase += exponent.im * radius.ln();
        }
        (!phase.is_infinite()).then(|| Self::new(phase.cos(), phase.sin()) * length)
    }

    pub fn abs(self) -> Result<f64> {
        let length = self.re.hypot(self.im);
        if length.is_infinite() && self.is_finite() {
            Err(Error::Overflow("absolute value too large"))
        } else {
            Ok(length)
        }
    }

    /// Whether `repr` leaves out the real part and the parentheses.
    pub fn is_written_bare(self) -> bool {
        self.re.to_bits() == 0
    }

    pub fn repr(self) -> String {
        let mut out = String::new();
        if !self.is_written_bare() {
            out.push('(');
            float::write(&mut out, self.re, Notation::Shortest, Style::default());
            if self.im.is_sign_positive() || self.im.is_nan() {
                out.push('+');
            }
        }
        float::write(&mut out, self.im, Notation::Shortest, Style::default());
        out + if self.is_written_bare() { "j" } else { "j)" }
    }
}

impl Neg for Complex {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        self.map(Neg::neg)
    }
}

macro_rules! operators {
    ($($trait:ident::$method:ident($a:ident: $left:ty, $b:ident: $right:ty) $body:block)*) => {$(
        impl $trait<$right> for $left {
            type Output = Complex;

            #[inline]
            fn $method(self, $b: $right) -> Complex {
                let $a = self;
                $body
            }
        }
    )*};
}

operators! {
    Add::add(z: Complex, w: Complex) { Complex::new(z.re + w.re, z.im + w.im) }
    Add::add(z: Complex, x: f64) { Complex::new(z.re + x, z.im) }
    Add::add(x: f64, z: Complex) { z + x }
    Sub::sub(z: Complex, w: Complex) { Complex::new(z.re - w.re, z.im - w.im) }
    Sub::sub(z: Complex, x: f64) { Complex::new(z.re - x, z.im) }
    Sub::sub(x: f64, z: Complex) { Complex::new(x - z.re, -z.im) }
    Mul::mul(z: Complex, x: f64) { z.map(|part| part * x) }
    Mul::mul(x: f64, z: Complex) { z * x }
    Mul::mul(z: Complex, w: Complex) {
        let product = z.textbook_product(w);
        if product.is_all_nan() { z.recover_product(w) } else { product }
    }
}
