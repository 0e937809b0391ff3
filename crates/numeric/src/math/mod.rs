//! The algorithms behind `math` and `cmath`.

pub mod combinatorics;
pub mod complex;
mod gamma;
pub mod libm;
mod summation;

pub use gamma::{gamma, log_gamma};
pub use summation::{CompensatedSum, DotProduct, ExactSum, norm};

use crate::{Error, Result};

/// Whether two numbers that are `distance` apart, the larger having magnitude `size`, are within either tolerance.
pub fn within_tolerance(distance: f64, size: f64, relative: f64, absolute: f64) -> bool {
    distance <= relative * size || distance <= absolute
}

/// The float `steps` places from `from` in the direction of `towards`, stopping there.
pub fn step_towards(from: f64, towards: f64, steps: u64) -> f64 {
    if steps == 0 || from.is_nan() {
        return from;
    }
    // Consecutive floats have consecutive ranks, and the two zeros share one.
    let rank = |value: f64| value.abs().to_bits() as i64 * if value < 0.0 { -1 } else { 1 };
    let (start, end) = (rank(from), rank(towards));
    if towards.is_nan() || start.abs_diff(end) <= steps {
        return towards;
    }
    let reached = if start < end { start.wrapping_add_unsigned(steps) } else { start.wrapping_sub_unsigned(steps) };
    f64::from_bits(reached.unsigned_abs()).copysign(if reached == 0 { from } else { reached as f64 })
}

/// The value of the last bit of `value`.
pub fn ulp(value: f64) -> f64 {
    match value.abs() {
        magnitude if !magnitude.is_finite() => magnitude,
        f64::MAX => f64::MAX - f64::MAX.next_down(),
        magnitude => magnitude.next_up() - magnitude,
    }
}

pub fn pow(base: f64, exponent: f64) -> Result<f64> {
    match base.powf(exponent) {
        result if result.is_finite() || !base.is_finite() || !exponent.is_finite() => Ok(result),
        result if result.is_nan() || base == 0.0 => Err(Error::MATH_DOMAIN),
        _ => Err(Error::MATH_RANGE),
    }
}

pub fn fma(x: f64, y: f64, z: f64) -> Result<f64> {
    let (result, operands) = (x.mul_add(y, z), [x, y, z]);
    if result.is_nan() && !operands.iter().any(|operand| operand.is_nan()) {
        Err(Error::Value("invalid operation in fma"))
    } else if result.is_infinite() && operands.iter().all(|operand| operand.is_finite()) {
        Err(Error::Overflow("overflow in fma"))
    } else {
        Ok(result)
    }
}
