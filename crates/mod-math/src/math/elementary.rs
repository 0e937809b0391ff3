//! Powers, logarithms, and trigonometric and special functions.

use super::MATH;
use std::f64::consts::PI;
use taipan_core::number::OrRaise;
use taipan_core::prelude::*;
use taipan_numeric::math::{self, libm};
use taipan_numeric::{Error, float};

/// What an infinite result from a finite argument means.
#[derive(Clone, Copy, PartialEq)]
enum Infinity {
    Overflow,
    Pole,
}

/// Decides whether a result that is not finite is an error. `domain` describes the arguments that are expected.
#[cold]
fn review(t: &Thread, x: f64, result: f64, infinity: Infinity, domain: &str) -> PyResult<f64> {
    if x.is_nan() || (x.is_infinite() && result.is_infinite()) {
        Ok(result)
    } else if result.is_infinite() && infinity == Infinity::Overflow {
        Err(Error::MATH_RANGE).or_raise(t)
    } else {
        raise!(t, ValueError, "expected {domain}, got {}", float::repr(x))
    }
}

#[inline]
fn checked(t: &Thread, x: f64, result: f64, infinity: Infinity, domain: &str) -> PyResult<f64> {
    if result.is_finite() { Ok(result) } else { review(t, x, result, infinity, domain) }
}

macro_rules! functions {
    ($($(#[doc = $doc:tt])+ $name:ident $signature:tt = $function:expr, $infinity:ident, $domain:expr;)*) => {$(
        $(#[doc = $doc])+
        #[function(MATH, $signature)]
        fn $name(t: &Thread, x: f64) -> PyResult<f64> {
            checked(t, x, $function(x), Infinity::$infinity, $domain)
        }
    )*};
}

const ANY: &str = "a number";
const FINITE: &str = "a finite input";
const POSITIVE: &str = "a positive input";
const UNIT_RANGE: &str = "a number in range from -1 up to 1";
const NOT_A_POLE: &str = "a noninteger or positive integer";

functions! {
    /// The angle from 0 to pi, in radians, whose cosine is x.
    acos "acos(x, /)" = f64::acos, Pole, UNIT_RANGE;
    /// The number whose hyperbolic cosine is x.
    acosh "acosh(x, /)" = libm::acosh, Pole, "argument value not less than 1";
    /// The angle from -pi/2 to pi/2, in radians, whose sine is x.
    asin "asin(x, /)" = f64::asin, Pole, UNIT_RANGE;
    /// The number whose hyperbolic sine is x.
    asinh "asinh(x, /)" = libm::asinh, Pole, ANY;
    /// The angle from -pi/2 to pi/2, in radians, whose tangent is x.
    atan "atan(x, /)" = f64::atan, Pole, ANY;
    /// The number whose hyperbolic tangent is x.
    atanh "atanh(x, /)" = libm::atanh, Pole, "a number between -1 and 1";
    /// The real cube root of x.
    cbrt "cbrt(x, /)" = libm::cbrt, Pole, ANY;
    /// The cosine of x radians.
    cos "cos(x, /)" = f64::cos, Pole, FINITE;
    /// The hyperbolic cosine of x.
    cosh "cosh(x, /)" = f64::cosh, Overflow, ANY;
    /// Gauss's error function of x.
    erf "erf(x, /)" = libm::erf, Pole, ANY;
    /// 1 - erf(x), without cancellation for large x.
    erfc "erfc(x, /)" = libm::erfc, Pole, ANY;
    /// e to the power x.
    exp "exp(x, /)" = f64::exp, Overflow, ANY;
    /// 2 to the power x.
    exp2 "exp2(x, /)" = f64::exp2, Overflow, ANY;
    /// exp(x) - 1, without cancellation for small x.
    expm1 "expm1(x, /)" = f64::exp_m1, Overflow, ANY;
    /// The gamma function of x.
    gamma "gamma(x, /)" = math::gamma, Overflow, NOT_A_POLE;
    /// log(abs(gamma(x))), without overflow on the way.
    lgamma "lgamma(x, /)" = math::log_gamma, Overflow, NOT_A_POLE;
    /// log(1 + x), without losing the digits of a small x.
    log1p "log1p(x, /)" = f64::ln_1p, Pole, "argument value > -1";
    /// The sine of x radians.
    sin "sin(x, /)" = f64::sin, Pole, FINITE;
    /// The hyperbolic sine of x.
    sinh "sinh(x, /)" = f64::sinh, Overflow, ANY;
    /// The square root of x.
    sqrt "sqrt(x, /)" = f64::sqrt, Pole, "a nonnegative input";
    /// The tangent of x radians.
    tan "tan(x, /)" = f64::tan, Pole, FINITE;
    /// The hyperbolic tangent of x.
    tanh "tanh(x, /)" = f64::tanh, Pole, ANY;
}

/// The angle from -pi to pi, in radians, of the point (x, y).
#[function(MATH, "atan2(y, x, /)")]
fn atan2(y: f64, x: f64) -> f64 {
    y.atan2(x)
}

/// x radians in degrees.
#[function(MATH, "degrees(x, /)")]
fn degrees(x: f64) -> f64 {
    x * (180.0 / PI)
}

/// x degrees in radians.
#[function(MATH, "radians(x, /)")]
fn radians(x: f64) -> f64 {
    x * (PI / 180.0)
}

/// x to the power y, in floating point.
#[function(MATH, "pow(x, y, /)")]
fn pow(t: &Thread, x: f64, y: f64) -> PyResult<f64> {
    math::pow(x, y).or_raise(t)
}

/// x * y + z, rounded only once.
#[function(MATH, "fma(x, y, z, /)")]
fn fma(t: &Thread, x: f64, y: f64, z: f64) -> PyResult<f64> {
    math::fma(x, y, z).or_raise(t)
}

/// An int has a logarithm even when it is too large for a float.
fn logarithm(t: &Thread, x: &Value, function: fn(f64) -> f64) -> PyResult<f64> {
    if x.as_small().is_some_and(|x| x > 0) || !number::is_int(x) {
        let x = number::to_f64(t, x)?;
        return checked(t, x, function(x), Infinity::Pole, POSITIVE);
    }
    let int = number::IntView::of(x).expect("tested above");
    let x = int.limbs();
    if x.magnitude.is_empty() || x.negative {
        raise!(t, ValueError, "expected {POSITIVE}");
    }
    Ok(x.to_f64().map(function).unwrap_or_else(|_| {
        let (fraction, exponent) = x.frexp();
        function(fraction) + function(2.0) * exponent as f64
    }))
}

/// The logarithm of x to a base, which is e unless given.
#[function(MATH, "log(x, base=?, /)")]
fn log(t: &Thread, x: &Value, base: Option<&Value>) -> PyResult<f64> {
    let natural = logarithm(t, x, f64::ln)?;
    base.map_or(Ok(natural), |base| float::true_div(natural, logarithm(t, base, f64::ln)?).or_raise(t))
}

/// The logarithm of x to base 2.
#[function(MATH, "log2(x, /)")]
fn log2(t: &Thread, x: &Value) -> PyResult<f64> {
    logarithm(t, x, f64::log2)
}

/// The logarithm of x to base 10.
#[function(MATH, "log10(x, /)")]
fn log10(t: &Thread, x: &Value) -> PyResult<f64> {
    logarithm(t, x, f64::log10)
}
