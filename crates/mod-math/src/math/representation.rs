//! Rounding floats, classifying them and taking them apart.

use super::MATH;
use taipan_core::Float;
use taipan_core::number::OrRaise;
use taipan_core::prelude::*;
use taipan_numeric::math::{self, libm};
use taipan_numeric::{Error, float};

/// Leaves it to the object's `method`, if it has one and is no plain number.
#[inline]
fn round_by(t: &Thread, x: &Value, method: &Str, round: fn(f64) -> f64) -> PyResult {
    if x.is_small() {
        return Ok(x.clone());
    }
    match if x.is_exactly::<Float>() { None } else { ops::lookup_special(t, x, method)? } {
        Some(method) => call!(t, &method),
        None => number::truncate(t, round(number::to_f64(t, x)?)),
    }
}

/// The least integer that is not below x.
#[function(MATH, "ceil(x, /)")]
fn ceil(t: &Thread, x: &Value) -> PyResult {
    round_by(t, x, intern!("__ceil__"), f64::ceil)
}

/// The greatest integer that is not above x.
#[function(MATH, "floor(x, /)")]
fn floor(t: &Thread, x: &Value) -> PyResult {
    round_by(t, x, intern!("__floor__"), f64::floor)
}

/// x without its fractional part, as an integer.
#[function(MATH, "trunc(x, /)")]
fn trunc(t: &Thread, x: &Value) -> PyResult {
    if x.header().is_some() && x.class().lookup(intern!("__trunc__")).is_none() {
        raise!(t, TypeError, "type {} doesn't define __trunc__ method", x.type_name());
    }
    round_by(t, x, intern!("__trunc__"), |x| x)
}

/// The absolute value of x, as a float.
#[function(MATH, "fabs(x, /)")]
fn fabs(x: f64) -> f64 {
    x.abs()
}

/// x with the sign of y, which may be a zero.
#[function(MATH, "copysign(x, y, /)")]
fn copysign(x: f64, y: f64) -> f64 {
    x.copysign(y)
}

fn defined(t: &Thread, x: f64, y: f64, result: f64) -> PyResult<f64> {
    if result.is_nan() && !x.is_nan() && !y.is_nan() { Err(Error::MATH_DOMAIN).or_raise(t) } else { Ok(result) }
}

/// The remainder of x / y that has the sign of x.
#[function(MATH, "fmod(x, y, /)")]
fn fmod(t: &Thread, x: f64, y: f64) -> PyResult<f64> {
    defined(t, x, y, float::fmod(x, y))
}

/// x less the nearest multiple of y. Of two that are equally near, the even one is taken.
#[function(MATH, "remainder(x, y, /)")]
fn remainder(t: &Thread, x: f64, y: f64) -> PyResult<f64> {
    defined(t, x, y, libm::remainder(x, y))
}

/// The pair (m, e) for which x == m * 2**e, where 0.5 <= abs(m) < 1 unless x is zero.
#[function(MATH, "frexp(x, /)")]
fn frexp(x: f64) -> (f64, i32) {
    float::frexp(x)
}

/// x * 2**i, which undoes frexp.
#[function(MATH, "ldexp(x, i, /)")]
fn ldexp(t: &Thread, x: f64, exponent: &Value) -> PyResult<f64> {
    if !number::is_int(exponent) {
        raise!(t, TypeError, "Expected an int as second argument to ldexp.");
    }
    let result = float::ldexp(x, number::to_isize_clamped(t, exponent)? as i64);
    if result.is_infinite() && x.is_finite() { Err(Error::MATH_RANGE).or_raise(t) } else { Ok(result) }
}

/// The fractional and whole parts of x, as floats with its sign.
#[function(MATH, "modf(x, /)")]
fn modf(x: f64) -> (f64, f64) {
    (if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x), x.trunc())
}

/// Say whether x is neither infinite nor a NaN.
#[function(MATH, "isfinite(x, /)")]
fn is_finite(x: f64) -> bool {
    x.is_finite()
}

/// Say whether x is an infinity of either sign.
#[function(MATH, "isinf(x, /)")]
fn is_infinite(x: f64) -> bool {
    x.is_infinite()
}

/// Say whether x is a NaN.
#[function(MATH, "isnan(x, /)")]
fn is_nan(x: f64) -> bool {
    x.is_nan()
}

/// Say whether a and b differ by at most abs_tol, or by at most rel_tol times the larger magnitude.
#[function(MATH, "isclose(a, b, *, rel_tol=1e-09, abs_tol=0.0)")]
fn is_close(t: &Thread, a: f64, b: f64, relative: f64, absolute: f64) -> PyResult<bool> {
    super::check_tolerances(t, relative, absolute)?;
    let near = || math::within_tolerance((a - b).abs(), a.abs().max(b.abs()), relative, absolute);
    Ok(a == b || (a.is_finite() && b.is_finite() && near()))
}

/// The float that is one place, or `steps` places, from x in the direction of y.
#[function(MATH, "nextafter(x, y, /, *, steps=None)")]
fn next_after(t: &Thread, x: f64, y: f64, steps: Option<&Value>) -> PyResult<f64> {
    let Some(steps) = steps else { return Ok(libm::nextafter(x, y)) };
    match number::to_i128_clamped(t, steps)? {
        ..0 => raise!(t, ValueError, "steps must be a non-negative integer"),
        steps => Ok(math::step_towards(x, y, steps.try_into().unwrap_or(u64::MAX))),
    }
}

/// What the last bit of x is worth.
#[function(MATH, "ulp(x, /)")]
fn ulp(x: f64) -> f64 {
    math::ulp(x)
}
