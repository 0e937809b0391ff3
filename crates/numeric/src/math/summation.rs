//! Sums, dot products and norms that keep the rounding errors which plain arithmetic loses.

use crate::{Error, Result, float};

/// The rounded sum and its exact error (Knuth).
#[inline]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_part = sum - a;
    (sum, (a - (sum - b_part)) + (b - b_part))
}

/// The same, for when `larger` has the larger magnitude (Dekker).
#[inline]
fn ordered_two_sum(larger: f64, smaller: f64) -> (f64, f64) {
    let sum = larger + smaller;
    (sum, (larger - sum) + smaller)
}

/// As `two_sum`, but it cannot overflow unless the sum does. The sum does not wait for the comparison.
#[inline]
fn sorting_two_sum(a: f64, b: f64) -> (f64, f64) {
    (a + b, if a.abs() >= b.abs() { ordered_two_sum(a, b).1 } else { ordered_two_sum(b, a).1 })
}

/// The rounded product and its exact error.
#[inline]
fn two_product(a: f64, b: f64) -> (f64, f64) {
    let product = a * b;
    (product, a.mul_add(b, -product))
}

/// Neumaier's running sum, as the built-in `sum` keeps for floats.
#[derive(Clone, Copy, Debug)]
pub struct CompensatedSum {
    sum: f64,
    error: f64,
}

impl CompensatedSum {
    pub fn new(start: f64) -> Self {
        Self { sum: start, error: 0.0 }
    }

    #[inline]
    pub fn add(&mut self, term: f64) {
        let (sum, error) = sorting_two_sum(self.sum, term);
        *self = Self { sum, error: self.error + error };
    }

    /// A zero error is left out to keep the sign of a zero sum, and a non-finite one to keep an infinite sum.
    pub fn total(self) -> f64 {
        if self.error != 0.0 && self.error.is_finite() { self.sum + self.error } else { self.sum }
    }
}

/// Shewchuk's exact sum, for `math.fsum`.
#[derive(Default)]
pub struct ExactSum {
    /// Nonzero, not overlapping, and rising in magnitude. Their exact sum is that of the finite terms.
    partials: Vec<f64>,
    non_finite: f64,
    infinite: f64,
    /// Terms of about the size of the first are added as integers, in units of two to the power of `anchor`.
    whole: i128,
    anchor: Option<i64>,
}

impl ExactSum {
    #[inline]
    pub fn add(&mut self, term: f64) -> Result<()> {
        const SPAN: i64 = 48;
        let (mantissa, exponent) = float::decompose(term);
        if exponent.abs() < 800
            && let shift @ 0..SPAN = exponent - *self.anchor.get_or_insert(exponent - SPAN / 2)
            && let units = i128::from(if term < 0.0 { -(mantissa as i64) } else { mantissa as i64 }) << shift
            && let Some(whole) = self.whole.checked_add(units)
        {
            self.whole = whole;
            return Ok(());
        }
        self.add_partial(term)
    }

    fn add_partial(&mut self, term: f64) -> Result<()> {
        if !term.is_finite() {
            self.non_finite += term;
            self.infinite += if term.is_nan() { 0.0 } else { term };
            self.partials.clear();
            return Ok(());
        }
        let (mut sum, mut kept, partials) = (term, 0, self.partials.as_mut_slice());
        for at in 0..partials.len() {
            let error;
            (sum, error) = sorting_two_sum(sum, partials[at]);
            if error != 0.0 {
                partials[kept] = error;
                kept += 1;
            }
        }
        self.partials.truncate(kept);
        if sum != 0.0 {
            self.partials.push(sum);
        }
        if sum.is_finite() { Ok(()) } else { Err(Error::Overflow("intermediate overflow in fsum")) }
    }

    pub fn total(mut self) -> Result<f64> {
        if self.infinite.is_nan() {
            return Err(Error::Value("-inf + inf in fsum"));
        }
        if self.non_finite != 0.0 {
            return Ok(self.non_finite);
        }
        if let Some(anchor) = self.anchor {
            const PIECE: i64 = 43;
            for shift in [0, PIECE, 2 * PIECE] {
                let piece =
                    ((self.whole.unsigned_abs() >> shift) as i64 & ((1 << PIECE) - 1)) * self.whole.signum() as i64;
                self.add_partial(piece as f64 * f64::from_bits(((anchor + shift + 1023) as u64) << 52))?;
            }
        }
        let (mut sum, mut error) = (0.0, 0.0);
        while error == 0.0
            && let Some(partial) = self.partials.pop()
        {
            (sum, error) = sorting_two_sum(sum, partial);
        }
        // An error of exactly half the last place was a tie, which a further partial of the same sign breaks.
        let leans_further = self.partials.last().is_some_and(|&next| (next < 0.0) == (error < 0.0));
        let neighbour = sum + 2.0 * error;
        Ok(if leans_further && neighbour - sum == 2.0 * error { neighbour } else { sum })
    }
}

/// A dot product in triple precision (Ogita, Rump and Oishi), for `math.sumprod`.
#[derive(Clone, Copy, Default)]
pub struct DotProduct {
    high: f64,
    middle: f64,
    low: f64,
}

impl DotProduct {
    /// The total with one more product, unless that makes it infinite or a NaN.
    #[inline]
    pub fn plus(self, a: f64, b: f64) -> Option<Self> {
        let (product, product_error) = two_product(a, b);
        let (high, high_error) = two_sum(self.high, product);
        let (middle, first_error) = two_sum(self.middle, product_error);
        let (middle, second_error) = two_sum(middle, high_error);
        high.is_finite().then_some(Self { high, middle, low: self.low + first_error + second_error })
    }

    pub fn total(self) -> f64 {
        let (sum, error) = two_sum(self.middle, self.high);
        self.low + error + sum
    }
}

/// The Euclidean length, correctly rounded in all but the rarest cases, without overflow on the way.
pub fn norm(coordinates: &[f64]) -> f64 {
    let largest = coordinates.iter().fold(0.0, |largest: f64, x| largest.max(x.abs()));
    if largest.is_finite() && coordinates.iter().any(|x| x.is_nan()) {
        return f64::NAN;
    }
    if largest == 0.0 || largest.is_infinite() || coordinates.len() == 1 {
        return largest;
    }
    // Scaling by powers of two is exact. It takes two steps for a subnormal, whose reciprocal overflows.
    let unit = if largest < f64::MIN_POSITIVE { f64::MIN_POSITIVE } else { 1.0 };
    let scale = float::ldexp(1.0, (-float::frexp(largest / unit).1).into());
    // Starting from one keeps the sum larger than every square.
    let mut squares = SquareSum { sum: 1.0, product_errors: 0.0, sum_errors: 0.0 };
    for x in coordinates.iter().map(|x| x / unit * scale) {
        squares.add(x, x);
    }
    let estimate = squares.total().sqrt();
    squares.add(-estimate, estimate);
    (estimate + squares.total() / (2.0 * estimate)) / scale * unit
}

struct SquareSum {
    sum: f64,
    product_errors: f64,
    sum_errors: f64,
}

impl SquareSum {
    fn add(&mut self, a: f64, b: f64) {
        let (product, product_error) = two_product(a, b);
        let (sum, sum_error) = ordered_two_sum(self.sum, product);
        self.sum = sum;
        self.product_errors += product_error;
        self.sum_errors += sum_error;
    }

    fn total(&self) -> f64 {
        self.sum - 1.0 + (self.product_errors + self.sum_errors)
    }
}
