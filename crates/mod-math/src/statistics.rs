//! The module `_statistics`: the quantiles of the normal distribution.
//!
//! The method and its coefficients are those of algorithm AS 241 (M. J. Wichura, Applied Statistics 37, 1988): one
//! rational function for the middle of the distribution, and two for its tails.
#![expect(clippy::excessive_precision, reason = "the coefficients are as published")]

use taipan_core::prelude::*;

native_module!(STATISTICS, "_statistics", "The native part of the statistics module.");

/// The coefficients of a numerator and of a denominator, in pairs, from the highest power down.
type Rational = [(f64, f64); 8];

const MIDDLE: Rational = [
    (2.5090809287301226727e3, 5.2264952788528545610e3),
    (3.3430575583588128105e4, 2.8729085735721942674e4),
    (6.7265770927008700853e4, 3.9307895800092710610e4),
    (4.5921953931549871457e4, 2.1213794301586595867e4),
    (1.3731693765509461125e4, 5.3941960214247511077e3),
    (1.9715909503065514427e3, 6.8718700749205790830e2),
    (1.3314166789178437745e2, 4.2313330701600911252e1),
    (3.3871328727963666080, 1.0),
];
const NEAR_TAIL: Rational = [
    (7.74545014278341407640e-4, 1.05075007164441684324e-9),
    (2.27238449892691845833e-2, 5.47593808499534494600e-4),
    (2.41780725177450611770e-1, 1.51986665636164571966e-2),
    (1.27045825245236838258, 1.48103976427480074590e-1),
    (3.64784832476320460504, 6.89767334985100004550e-1),
    (5.76949722146069140550, 1.67638483018380384940),
    (4.63033784615654529590, 2.05319162663775882187),
    (1.42343711074968357734, 1.0),
];
const FAR_TAIL: Rational = [
    (2.01033439929228813265e-7, 2.04426310338993978564e-15),
    (2.71155556874348757815e-5, 1.42151175831644588870e-7),
    (1.24266094738807843860e-3, 1.84631831751005468180e-5),
    (2.65321895265761230930e-2, 7.86869131145613259100e-4),
    (2.96560571828504891230e-1, 1.48753612908506148525e-2),
    (1.78482653991729133580, 1.36929880922735805310e-1),
    (5.46378491116411436990, 5.99832206555887937690e-1),
    (6.65790464350110377720, 1.0),
];

fn evaluate([highest, lower @ ..]: Rational, x: f64) -> (f64, f64) {
    lower.iter().fold(highest, |(above, below), (a, b)| (above * x + a, below * x + b))
}

fn standard_quantile(probability: f64) -> f64 {
    let from_median = probability - 0.5;
    if from_median.abs() <= 0.425 {
        let (above, below) = evaluate(MIDDLE, 0.180625 - from_median * from_median);
        return above * from_median / below;
    }
    let depth = (-probability.min(1.0 - probability).ln()).sqrt();
    let (above, below) = if depth <= 5.0 { evaluate(NEAR_TAIL, depth - 1.6) } else { evaluate(FAR_TAIL, depth - 5.0) };
    (above / below).copysign(from_median)
}

/// Give the value that a normal variable is below with the probability `p`.
#[function(STATISTICS, "_normal_dist_inv_cdf(p, mu, sigma, /)")]
fn normal_quantile(t: &Thread, probability: f64, mean: f64, deviation: f64) -> PyResult<f64> {
    if probability <= 0.0 || probability >= 1.0 {
        raise!(t, ValueError, "inv_cdf undefined for these parameters");
    }
    Ok(mean + standard_quantile(probability) * deviation)
}
