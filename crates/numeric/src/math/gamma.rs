//! The gamma function by Lanczos's approximation, with the well-known 13-term coefficients for doubles.
//!
//! The platform's `tgamma` differs in the last place from what Python programs get, so it is not used.

use std::f64::consts::PI;

const G: f64 = 6.024_680_040_776_73;
const LN_PI: f64 = 1.144_729_885_849_400_2;
/// Below this the function is `1 / x` to the last bit.
const TINY: f64 = 1e-20;

/// The coefficients of a rational function's numerator and denominator, by rising power.
const TERMS: [(f64, f64); 13] = [
    (23531376880.41076, 0.0),
    (42919803642.6491, 39916800.0),
    (35711959237.35567, 120543840.0),
    (17921034426.03721, 150917976.0),
    (6039542586.352028, 105258076.0),
    (1439720407.3117216, 45995730.0),
    (248874557.86205417, 13339535.0),
    (31426415.585400194, 2637558.0),
    (2876370.6289353725, 357423.0),
    (186056.26539522348, 32670.0),
    (8071.672002365816, 1925.0),
    (210.82427775157936, 66.0),
    (2.5066282746310002, 1.0),
];

/// Evaluates in `1 / x` for large `x`, where the powers of `x` would overflow.
fn series(x: f64) -> f64 {
    let (numerator, denominator) = if x < 5.0 {
        TERMS.iter().rev().fold((0.0, 0.0), |sum, term| (sum.0 * x + term.0, sum.1 * x + term.1))
    } else {
        TERMS.iter().fold((0.0, 0.0), |sum, term| (sum.0 / x + term.0, sum.1 / x + term.1))
    };
    numerator / denominator
}

/// `sin(pi * x)` for positive `x`, reduced exactly before the multiplication.
fn sin_pi(x: f64) -> f64 {
    let turn = x % 2.0;
    match (2.0 * turn).round() as u8 {
        0 => (PI * turn).sin(),
        1 => (PI * (turn - 0.5)).cos(),
        2 => (PI * (1.0 - turn)).sin(),
        3 => -(PI * (turn - 1.5)).cos(),
        _ => (PI * (turn - 2.0)).sin(),
    }
}

fn is_pole(x: f64) -> bool {
    x <= 0.0 && x == x.floor()
}

/// A NaN at the poles, and infinite on overflow.
pub fn gamma(x: f64) -> f64 {
    const LAST_EXACT_FACTORIAL: f64 = 23.0;
    let size = x.abs();
    if x.is_nan() || is_pole(x) {
        return f64::NAN;
    } else if x == x.floor() && x <= LAST_EXACT_FACTORIAL {
        return (1..x as u32).map(f64::from).product();
    } else if size < TINY {
        return 1.0 / x;
    } else if size > 200.0 {
        return if x < 0.0 { -0.0 / sin_pi(size) } else { f64::INFINITY };
    }
    let offset = G - 0.5;
    let base = size + offset;
    let rounding_error = (base - size.max(offset)) - size.min(offset);
    let correction = rounding_error * G / base;
    // The power can overflow where the result does not, and is then applied in two halves.
    let powers = if size < 140.0 { [base.powf(size - 0.5), 1.0] } else { [base.powf(size / 2.0 - 0.25); 2] };
    if x < 0.0 {
        let reflected = -PI / sin_pi(size) / size * base.exp() / series(size);
        (reflected - correction * reflected) / powers[0] / powers[1]
    } else {
        let scaled = series(size) / base.exp();
        (scaled + correction * scaled) * powers[0] * powers[1]
    }
}

/// The logarithm of the gamma function's magnitude. A NaN at the poles, and infinite on overflow.
pub fn log_gamma(x: f64) -> f64 {
    let size = x.abs();
    if !x.is_finite() {
        return size;
    } else if is_pole(x) {
        return f64::NAN;
    } else if x == 1.0 || x == 2.0 {
        return 0.0;
    } else if size < TINY {
        return -size.ln();
    }
    let positive = series(size).ln() - G + (size - 0.5) * ((size + G - 0.5).ln() - 1.0);
    if x < 0.0 { LN_PI - sin_pi(size).abs().ln() - size.ln() - positive } else { positive }
}
