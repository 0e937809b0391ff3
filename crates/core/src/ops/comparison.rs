//! Hashing, truth and comparison.

use crate::prelude::*;
use crate::types::SlotId;

/// Ints of a smaller magnitude are their own hashes, apart from -1.
const HASH_MODULUS: i64 = (1 << 61) - 1;

#[inline]
pub fn hash(t: &Thread, value: &Value) -> PyResult<i64> {
    match value.as_small() {
        Some(number @ 0..HASH_MODULUS) => Ok(number),
        None if let Some(text) = value.downcast_exact::<Str>() => Ok(text.hash()),
        _ => value.class().slots().hash.get().map_or_else(|| Err(unhashable(t, value)), |hash| hash(t, value)),
    }
}

#[cold]
pub fn unhashable(t: &Thread, value: &Value) -> Raised {
    error!(t, TypeError, "unhashable type: '{}'", value.type_name())
}

/// `object.__hash__`.
#[inline]
pub fn identity_hash(value: &Value) -> i64 {
    match value.word().rotate_right(4) as i64 {
        -1 => -2,
        hash => hash,
    }
}

#[inline]
pub fn truth(t: &Thread, value: &Value) -> PyResult<bool> {
    value.as_bool().map_or_else(|| truth_of_other(t, value), Ok)
}

fn truth_of_other(t: &Thread, value: &Value) -> PyResult<bool> {
    if let Some(number) = value.as_small() {
        return Ok(number != 0);
    }
    if let Some(length) = ops::plain_length(value) {
        return Ok(length != 0);
    }
    let slots = value.class().slots();
    match (slots.truth.get(), slots.length.get()) {
        _ if value.is_none() => Ok(false),
        (Some(truth), _) => truth(t, value),
        (None, Some(length)) => Ok(length(t, value)? != 0),
        (None, None) => Ok(true),
    }
}

/// The outcome for two immediates of one kind.
#[inline(always)]
fn compare_immediates(a: &Value, b: &Value, op: Comparison) -> Option<bool> {
    match (a.as_small(), b.as_small()) {
        (Some(a), Some(b)) => Some(op.holds(&a, &b)),
        _ => Some(op.holds(&a.as_immediate_float()?, &b.as_immediate_float()?)),
    }
}

#[inline]
pub fn compare(t: &Thread, a: &Value, b: &Value, op: Comparison) -> PyResult {
    compare_immediates(a, b, op).map_or_else(|| compare_objects(t, a, b, op), |outcome| Ok(outcome.into()))
}

fn compare_objects(t: &Thread, a: &Value, b: &Value, op: Comparison) -> PyResult {
    if !a.class().shares_with_object(SlotId::compare) || !b.class().shares_with_object(SlotId::compare) {
        t.check_stack(" in comparison")?;
        let is_right_first = !a.class().is(b.class()) && b.class().is_subtype(a.class());
        let (first, second, asked) = if is_right_first { (b, a, op.reflected()) } else { (a, b, op) };
        attempt!(first.class().slots().compare.get(), t, first, second, asked);
        attempt!(second.class().slots().compare.get(), t, second, first, asked.reflected());
    }
    if !op.is_equality() {
        raise!(
            t,
            TypeError,
            "'{}' not supported between instances of '{}' and '{}'",
            op.symbol(),
            a.type_name(),
            b.type_name()
        );
    }
    Ok(Value::bool(a.is(b) == (op == Comparison::Eq)))
}

/// The truth of `compare`, with no shortcut for identity.
#[inline]
pub fn compare_truth(t: &Thread, a: &Value, b: &Value, op: Comparison) -> PyResult<bool> {
    compare_immediates(a, b, op).map_or_else(|| truth_of_comparison(t, a, b, op), Ok)
}

fn truth_of_comparison(t: &Thread, a: &Value, b: &Value, op: Comparison) -> PyResult<bool> {
    match (a.downcast_exact::<Str>(), b.downcast_exact::<Str>()) {
        (Some(a), Some(b)) => Ok(a.compare(b, op)),
        _ => truth(t, &compare_objects(t, a, b, op)?),
    }
}

/// `a is b or a == b`, as containers test.
#[inline]
pub fn same_or_equal(t: &Thread, a: &Value, b: &Value) -> PyResult<bool> {
    if a.is(b) || a.is_small() && b.is_small() {
        return Ok(a.is(b));
    }
    truth_of_comparison(t, a, b, Comparison::Eq)
}
