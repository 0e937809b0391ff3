//! Elementary functions of a complex number.
//!
//! Finite arguments follow Kahan's "Branch Cuts for Complex Elementary Functions", rescaled near the ends of the range.
//! The others take the limits that C's Annex G prescribes. The circular functions are rotations of the hyperbolic ones.

use std::f64::consts::{E, FRAC_PI_2, LN_2, LN_10};

use super::libm::asinh as real_asinh;
use crate::float::ldexp;
use crate::{Complex, Error, Result};

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;
const UNDEFINED: Complex = Complex::new(NAN, NAN);
/// Above this, sums and hypotenuses of parts may overflow.
const LARGE: f64 = f64::MAX / 4.0;
/// The logarithm of [`LARGE`].
const LOG_LARGE: f64 = 708.396_418_532_264_1;
const MANTISSA_BITS: i64 = f64::MANTISSA_DIGITS as i64;

fn largest_part(z: Complex) -> f64 {
    z.re.abs().max(z.im.abs())
}

/// `magnitude` with the sign of `sign`, where a NaN counts as positive.
fn signed(magnitude: f64, sign: f64) -> f64 {
    if sign.is_nan() { magnitude } else { magnitude.copysign(sign) }
}

fn in_range(result: Complex) -> Result<Complex> {
    if result.is_infinite() { Err(Error::MATH_RANGE) } else { Ok(result) }
}

/// `-i * function(i * z)`.
fn rotated(function: fn(Complex) -> Result<Complex>, z: Complex) -> Result<Complex> {
    function(Complex::new(-z.im, z.re)).map(|w| Complex::new(w.im, -w.re))
}

/// `log(|z| / 2)` for a large or infinite `z`.
fn log_half_length(z: Complex) -> f64 {
    (z.re / 2.0).hypot(z.im / 2.0).ln()
}

/// The limit of the inverse functions' unbounded part, `log(2 * |z|)`.
fn log_double_length(z: Complex) -> f64 {
    log_half_length(z) + 2.0 * LN_2
}

pub fn phase(z: Complex) -> f64 {
    if z.is_nan() { NAN } else { z.im.atan2(z.re) }
}

pub fn sqrt(z: Complex) -> Complex {
    if z.im.is_infinite() {
        return Complex::new(INF, z.im);
    } else if z.re.is_infinite() {
        let vanishing = if z.im.is_nan() { NAN } else { 0.0 };
        let (re, im) = if z.re > 0.0 { (INF, vanishing) } else { (vanishing, INF) };
        return Complex::new(re, signed(im, z.im));
    } else if z.is_nan() {
        return UNDEFINED;
    } else if z == Complex::ZERO {
        return Complex::new(0.0, z.im);
    }
    let (x, y) = (z.re.abs(), z.im.abs());
    let larger = if largest_part(z) < f64::MIN_POSITIVE {
        let (x, y) = (ldexp(x, MANTISSA_BITS), ldexp(y, MANTISSA_BITS));
        ldexp((x + x.hypot(y)).sqrt(), -(MANTISSA_BITS + 1) / 2)
    } else {
        2.0 * (x / 8.0 + (x / 8.0).hypot(y / 8.0)).sqrt()
    };
    let smaller = y / (2.0 * larger);
    let (re, im) = if z.re >= 0.0 { (larger, smaller) } else { (smaller, larger) };
    Complex::new(re, im.copysign(z.im))
}

pub fn log(z: Complex) -> Result<Complex> {
    if z == Complex::ZERO {
        return Err(Error::MATH_DOMAIN);
    }
    let (larger, smaller) = (largest_part(z), z.re.abs().min(z.im.abs()));
    let log_length = match z.re.hypot(z.im) {
        length if length.is_nan() => NAN,
        _ if larger > LARGE => log_half_length(z) + LN_2,
        _ if larger < f64::MIN_POSITIVE => {
            ldexp(z.re, MANTISSA_BITS).hypot(ldexp(z.im, MANTISSA_BITS)).ln() - MANTISSA_BITS as f64 * LN_2
        }
        // Near the unit circle the logarithm would magnify the length's rounding error.
        0.71..=1.73 => ((larger - 1.0) * (larger + 1.0) + smaller * smaller).ln_1p() / 2.0,
        length => length.ln(),
    };
    Ok(Complex::new(log_length, phase(z)))
}

pub fn log10(z: Complex) -> Result<Complex> {
    log(z)?.div_real(LN_10)
}

pub fn acos(z: Complex) -> Result<Complex> {
    Ok(if largest_part(z) > LARGE && (z.is_infinite() || !z.is_nan()) {
        Complex::new(phase(z).abs(), signed(log_double_length(z), -z.im))
    } else if z.is_nan() {
        Complex::new(if z.re == 0.0 { FRAC_PI_2 } else { NAN }, NAN)
    } else {
        let (below, above) = (sqrt(1.0 - z), sqrt(1.0 + z));
        Complex::new(2.0 * below.re.atan2(above.re), real_asinh(above.re * below.im - above.im * below.re))
    })
}

pub fn acosh(z: Complex) -> Result<Complex> {
    Ok(if largest_part(z) > LARGE && (z.is_infinite() || !z.is_nan()) {
        Complex::new(log_double_length(z), phase(z))
    } else if z.is_nan() {
        Complex::new(NAN, if z.re == 0.0 { FRAC_PI_2 } else { NAN })
    } else {
        let (below, above) = (sqrt(z - 1.0), sqrt(z + 1.0));
        Complex::new(real_asinh(below.re * above.re + below.im * above.im), 2.0 * below.im.atan2(above.re))
    })
}

pub fn asinh(z: Complex) -> Result<Complex> {
    Ok(if largest_part(z) > LARGE && (z.is_infinite() || !z.is_nan()) {
        Complex::new(signed(log_double_length(z), z.re), phase(Complex::new(z.re.abs(), z.im)))
    } else if z.is_nan() {
        Complex::new(NAN, if z.im == 0.0 { z.im } else { NAN })
    } else {
        let (a, b) = (sqrt(Complex::new(1.0 + z.im, -z.re)), sqrt(Complex::new(1.0 - z.im, z.re)));
        Complex::new(real_asinh(a.re * b.im - b.re * a.im), z.im.atan2(a.re * b.re - a.im * b.im))
    })
}

pub fn asin(z: Complex) -> Result<Complex> {
    rotated(asinh, z)
}

pub fn atanh(z: Complex) -> Result<Complex> {
    let height = z.im.abs();
    Ok(if z.is_infinite() {
        Complex::new(signed(0.0, z.re), if z.im.is_nan() { NAN } else { FRAC_PI_2.copysign(z.im) })
    } else if z.is_nan() {
        Complex::new(if z.re == 0.0 { z.re } else { NAN }, NAN)
    } else if z.re < 0.0 {
        -atanh(-z)?
    } else if largest_part(z) > LARGE.sqrt() {
        let half_length = (z.re / 2.0).hypot(z.im / 2.0);
        Complex::new(z.re / 4.0 / half_length / half_length, FRAC_PI_2.copysign(z.im))
    } else if z == Complex::ONE {
        return Err(Error::MATH_DOMAIN);
    } else if z.re == 1.0 && height < f64::MIN_POSITIVE.sqrt() {
        Complex::new(-(height.sqrt() / height.hypot(2.0).sqrt()).ln(), (2.0_f64.atan2(-height) / 2.0).copysign(z.im))
    } else {
        let gap = 1.0 - z.re;
        let re = (4.0 * z.re / (gap * gap + height * height)).ln_1p() / 4.0;
        Complex::new(re, -(-2.0 * z.im).atan2(gap * (1.0 + z.re) - height * height) / 2.0)
    })
}

pub fn atan(z: Complex) -> Result<Complex> {
    rotated(atanh, z)
}

/// `cos(z.im) * first(z.re) + i * sin(z.im) * second(z.re)`, for a finite `z.im`. Both functions grow like `exp`.
fn exponential(z: Complex, first: fn(f64) -> f64, second: fn(f64) -> f64) -> Result<Complex> {
    // One factor of e is held back where the function alone would overflow although its product might not.
    let too_steep = z.re.abs() > LOG_LARGE && second(z.re).abs() > 1.0;
    let (x, held_back) = if too_steep { (z.re - z.re.signum(), E) } else { (z.re, 1.0) };
    let sine_part = if z.im == 0.0 && z.re.is_infinite() { second(x).signum() } else { second(x) };
    let result = Complex::new(z.im.cos() * first(x), z.im.sin() * sine_part) * held_back;
    if z.re.is_finite() { in_range(result) } else { Ok(result) }
}

pub fn exp(z: Complex) -> Result<Complex> {
    match z.re {
        x if x.is_nan() => Ok(Complex::new(NAN, if z.im == 0.0 { z.im } else { NAN })),
        _ if z.im.is_finite() => exponential(z, f64::exp, f64::exp),
        f64::NEG_INFINITY => Ok(Complex::ZERO),
        _ if z.im.is_infinite() => Err(Error::MATH_DOMAIN),
        x => Ok(Complex::new(if x == INF { INF } else { NAN }, NAN)),
    }
}

pub fn cosh(z: Complex) -> Result<Complex> {
    match z.re {
        x if x.is_nan() => Ok(Complex::new(NAN, if z.im == 0.0 { 0.0 } else { NAN })),
        _ if z.im.is_finite() => exponential(z, f64::cosh, f64::sinh),
        _ if z.im.is_infinite() => Err(Error::MATH_DOMAIN),
        x => Ok(Complex::new(if x.is_infinite() { INF } else { NAN }, if x == 0.0 { 0.0 } else { NAN })),
    }
}

pub fn cos(z: Complex) -> Result<Complex> {
    cosh(Complex::new(-z.im, z.re))
}

pub fn sinh(z: Complex) -> Result<Complex> {
    match z.re {
        x if x.is_nan() => Ok(Complex::new(NAN, if z.im == 0.0 { z.im } else { NAN })),
        _ if z.im.is_finite() => exponential(z, f64::sinh, f64::cosh),
        _ if z.im.is_infinite() => Err(Error::MATH_DOMAIN),
        x => Ok(Complex::new(if x.is_infinite() || x == 0.0 { x.abs() } else { NAN }, NAN)),
    }
}

pub fn sin(z: Complex) -> Result<Complex> {
    rotated(sinh, z)
}

pub fn tanh(z: Complex) -> Result<Complex> {
    Ok(if z.re.is_nan() {
        Complex::new(NAN, if z.im == 0.0 { z.im } else { NAN })
    } else if z.re.is_infinite() && !z.im.is_finite() {
        Complex::from(z.re.signum())
    } else if z.im.is_infinite() {
        return Err(Error::MATH_DOMAIN);
    } else if z.im.is_nan() {
        Complex::new(if z.re == 0.0 { z.re } else { NAN }, NAN)
    } else if z.re.abs() > LOG_LARGE {
        Complex::new(z.re.signum(), 4.0 * z.im.sin() * z.im.cos() * (-2.0 * z.re.abs()).exp())
    } else {
        let (tanh, tan, sech) = (z.re.tanh(), z.im.tan(), 1.0 / z.re.cosh());
        let denominator = 1.0 + (tanh * tan) * (tanh * tan);
        Complex::new(tanh * (1.0 + tan * tan) / denominator, tan / denominator * sech * sech)
    })
}

pub fn tan(z: Complex) -> Result<Complex> {
    rotated(tanh, z)
}

/// The number with these polar coordinates.
pub fn rect(radius: f64, angle: f64) -> Result<Complex> {
    Ok(if radius.is_nan() {
        Complex::new(NAN, if angle == 0.0 { 0.0 } else { NAN })
    } else if angle == 0.0 {
        Complex::new(radius, angle * radius.signum())
    } else if angle.is_finite() {
        Complex::new(angle.cos(), angle.sin()) * radius
    } else if radius == 0.0 {
        Complex::ZERO
    } else if angle.is_infinite() {
        return Err(Error::MATH_DOMAIN);
    } else {
        Complex::new(if radius.is_infinite() { INF } else { NAN }, NAN)
    })
}
