//! The module `cmath`.

use taipan_core::number::OrRaise;
use taipan_core::prelude::*;
use taipan_numeric::math::{self, complex};
use taipan_numeric::{Complex, Error};

native_module!(CMATH, "cmath", "Mathematical functions of complex numbers.");

#[module_init(CMATH)]
fn init(t: &Thread, module: &Module) -> PyResult<()> {
    module.add("infj", Complex::new(0.0, f64::INFINITY));
    module.add("nanj", Complex::new(0.0, f64::NAN));
    crate::math::add_constants(t, module)
}

macro_rules! functions {
    ($($(#[doc = $doc:tt])+ $name:ident $signature:tt;)*) => {$(
        $(#[doc = $doc])+
        #[function(CMATH, $signature)]
        fn $name(t: &Thread, z: Complex) -> PyResult<Complex> {
            complex::$name(z).or_raise(t)
        }
    )*};
}

functions! {
    /// The principal inverse cosine of z.
    acos "acos(z, /)";
    /// The principal inverse hyperbolic cosine of z.
    acosh "acosh(z, /)";
    /// The principal inverse sine of z.
    asin "asin(z, /)";
    /// The principal inverse hyperbolic sine of z.
    asinh "asinh(z, /)";
    /// The principal inverse tangent of z.
    atan "atan(z, /)";
    /// The principal inverse hyperbolic tangent of z.
    atanh "atanh(z, /)";
    /// The cosine of z.
    cos "cos(z, /)";
    /// The hyperbolic cosine of z.
    cosh "cosh(z, /)";
    /// e to the power z.
    exp "exp(z, /)";
    /// The principal logarithm of z to base 10.
    log10 "log10(z, /)";
    /// The sine of z.
    sin "sin(z, /)";
    /// The hyperbolic sine of z.
    sinh "sinh(z, /)";
    /// The tangent of z.
    tan "tan(z, /)";
    /// The hyperbolic tangent of z.
    tanh "tanh(z, /)";
}

/// The square root of z whose real part is not negative.
#[function(CMATH, "sqrt(z, /)")]
fn sqrt(z: Complex) -> Complex {
    complex::sqrt(z)
}

/// The principal logarithm of z to a base, which is e unless given.
#[function(CMATH, "log(z, base=?, /)")]
fn log(t: &Thread, z: Complex, base: Option<Complex>) -> PyResult<Complex> {
    let natural = complex::log(z).or_raise(t)?;
    let Some(base) = base else { return Ok(natural) };
    complex::log(base).and_then(|divisor| natural.true_div(divisor)).map_err(|_| Error::MATH_DOMAIN).or_raise(t)
}

/// The angle of z from the positive real axis, from -pi to pi.
#[function(CMATH, "phase(z, /)")]
fn phase(t: &Thread, z: Complex) -> PyResult<f64> {
    let angle = complex::phase(z);
    let underflowed = angle == 0.0 && z.im != 0.0 && z.re.is_finite();
    if underflowed { Err(Error::MATH_RANGE).or_raise(t) } else { Ok(angle) }
}

/// The pair of abs(z) and phase(z).
#[function(CMATH, "polar(z, /)")]
fn polar(t: &Thread, z: Complex) -> PyResult<(f64, f64)> {
    Ok((z.abs().map_err(|_| Error::MATH_RANGE).or_raise(t)?, complex::phase(z)))
}

/// The number at distance r from the origin, at the angle phi.
#[function(CMATH, "rect(r, phi, /)")]
fn rect(t: &Thread, radius: f64, angle: f64) -> PyResult<Complex> {
    complex::rect(radius, angle).or_raise(t)
}

/// Say whether both parts of z are finite.
#[function(CMATH, "isfinite(z, /)")]
fn is_finite(z: Complex) -> bool {
    z.is_finite()
}

/// Say whether either part of z is infinite.
#[function(CMATH, "isinf(z, /)")]
fn is_infinite(z: Complex) -> bool {
    z.is_infinite()
}

/// Say whether either part of z is a NaN.
#[function(CMATH, "isnan(z, /)")]
fn is_nan(z: Complex) -> bool {
    z.is_nan()
}

/// Say whether a and b differ by at most abs_tol, or by at most rel_tol times the larger magnitude.
#[function(CMATH, "isclose(a, b, *, rel_tol=1e-09, abs_tol=0.0)")]
fn is_close(t: &Thread, a: Complex, b: Complex, relative: f64, absolute: f64) -> PyResult<bool> {
    crate::math::check_tolerances(t, relative, absolute)?;
    let length = |z: Complex| z.re.hypot(z.im);
    let near = || math::within_tolerance(length(a - b), length(a).max(length(b)), relative, absolute);
    Ok(a == b || (a.is_finite() && b.is_finite() && near()))
}
