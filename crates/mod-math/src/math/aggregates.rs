//! Sums, products and distances.

use super::MATH;
use taipan_core::number::OrRaise;
use taipan_core::prelude::*;
use taipan_core::{Bool, Float, Int};
use taipan_numeric::math::{self, DotProduct, ExactSum};

/// The sum of an iterable's numbers, computed exactly and rounded once.
#[function(MATH, "fsum(seq, /)")]
fn fsum(t: &Thread, terms: &Value) -> PyResult<f64> {
    let mut sum = ExactSum::default();
    ops::for_each(t, terms, |term| sum.add(number::to_f64(t, &term)?).or_raise(t))?;
    sum.total().or_raise(t)
}

/// `start` times each of an iterable's items.
#[function(MATH, "prod(iterable, /, *, start=1)")]
fn prod(t: &Thread, factors: &Value, mut product: Value) -> PyResult {
    let as_float = |value: &Value| {
        value.as_immediate_float().or_else(|| number::as_f64(value).filter(|_| value.is_exactly::<Float>()))
    };
    // While this is set it is the product, which then needs no box.
    let mut running = None;
    ops::for_each(t, factors, |factor| {
        match running.or_else(|| as_float(&product)).zip(as_float(&factor)) {
            Some((a, b)) => running = Some(a * b),
            None => product = ops::multiply(t, &running.take().map_or_else(|| product.clone(), Value::from), &factor)?,
        }
        Ok(())
    })?;
    Ok(running.map_or(product, Value::from))
}

/// The Euclidean length of the vector whose parts `coordinate` gives.
fn length(dimensions: usize, coordinate: impl Fn(usize) -> PyResult<f64>) -> PyResult<f64> {
    let (mut near, far) = ([0.0; 8], &mut Vec::new());
    let coordinates = near.get_mut(..dimensions).unwrap_or_else(|| {
        far.resize(dimensions, 0.0);
        far
    });
    for (at, slot) in coordinates.iter_mut().enumerate() {
        *slot = coordinate(at)?;
    }
    Ok(math::norm(coordinates))
}

/// The distance from the origin to the point with these coordinates.
#[function(MATH, "hypot(*coordinates)")]
fn hypot(t: &Thread, coordinates: &[Value]) -> PyResult<f64> {
    length(coordinates.len(), |at| number::to_f64(t, &coordinates[at]))
}

/// The Euclidean distance between two points, each an iterable of coordinates.
#[function(MATH, "dist(p, q, /)")]
fn dist(t: &Thread, p: &Value, q: &Value) -> PyResult<f64> {
    let point =
        |point: &Value| point.downcast::<Tuple>().map_or_else(|| Tuple::from_iterable(t, point), |it| Ok(it.to_ref()));
    let (p, q) = (point(p)?, point(q)?);
    if p.len() != q.len() {
        raise!(t, ValueError, "both points must have the same number of dimensions");
    }
    length(p.len(), |at| Ok(number::to_f64(t, &p.as_slice()[at])? - number::to_f64(t, &q.as_slice()[at])?))
}

#[inline(always)]
fn next_pair(t: &Thread, p: &mut ops::Items, q: &mut ops::Items) -> PyResult<Option<(Value, Value)>> {
    match (p.advance(t)?, q.advance(t)?) {
        (None, None) => Ok(None),
        (Some(a), Some(b)) => Ok(Some((a, b))),
        _ => raise!(t, ValueError, "Inputs are not the same length"),
    }
}

fn add_int_product(sum: i64, (a, b): &(Value, Value)) -> Option<i64> {
    let word = |value: &Value| number::as_i64(value).filter(|_| value.is_exactly::<Int>());
    sum.checked_add(word(a)?.checked_mul(word(b)?)?)
}

/// At least one of the pair must be a float, and the other a float, an int or a bool.
fn add_float_product(sum: DotProduct, (a, b): &(Value, Value)) -> Option<DotProduct> {
    if let Some((a, b)) = a.as_immediate_float().zip(b.as_immediate_float()) {
        return sum.plus(a, b);
    }
    let float = |value: &Value| number::as_f64(value).filter(|_| value.is_exactly::<Float>());
    let whole = |value: &Value| {
        let is_plain = value.is_exactly::<Int>() || value.is_exactly::<Bool>();
        number::IntView::of(value).filter(|_| is_plain)?.limbs().to_f64().ok()
    };
    match (float(a), float(b)) {
        (None, None) => None,
        (x, y) => sum.plus(x.or_else(|| whole(a))?, y.or_else(|| whole(b))?),
    }
}

/// The sum of the products of corresponding items of p and q. Floats are summed in extended precision.
#[function(MATH, "sumprod(p, q, /)")]
fn sumprod(t: &Thread, p: &Value, q: &Value) -> PyResult {
    let (mut p, mut q) = (ops::Items::of(t, p)?, ops::Items::of(t, q)?);
    // A leading run of ints and a following run of floats are summed natively, and what is left through the operators.
    let (mut pair, mut ints, mut floats) = (next_pair(t, &mut p, &mut q)?, 0, None);
    while let Some(sum) = pair.as_ref().and_then(|pair| add_int_product(ints, pair)) {
        (ints, pair) = (sum, next_pair(t, &mut p, &mut q)?);
    }
    while let Some(sum) = pair.as_ref().and_then(|pair| add_float_product(floats.unwrap_or_default(), pair)) {
        (floats, pair) = (Some(sum), next_pair(t, &mut p, &mut q)?);
    }
    let mut total = floats.map_or(Value::from(ints), |floats| (ints as f64 + floats.total()).into());
    while let Some((a, b)) = pair {
        total = ops::add(t, &total, &ops::multiply(t, &a, &b)?)?;
        pair = next_pair(t, &mut p, &mut q)?;
    }
    Ok(total)
}
