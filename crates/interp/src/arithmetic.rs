//! Arithmetic on immediates. Each function declines with `None` whatever would overflow, raise or need an object.

use crate::instruction::{EQUAL, GREATER, LESS, UNORDERED};
use taipan_core::Value;
use taipan_numeric::{float, small};

#[inline(always)]
fn both_small(a: &Value, b: &Value) -> Option<(i64, i64)> {
    (a.word() & b.word() & 1 != 0).then(|| (a.word() as i64 >> 1, b.word() as i64 >> 1))
}

#[inline(always)]
fn as_float(value: &Value) -> Option<f64> {
    value.as_immediate_float().or_else(|| value.as_small().map(|number| number as f64))
}

#[inline(always)]
fn integral(a: &Value, b: &Value, on_ints: impl Fn(i64, i64) -> Option<i64>) -> Option<Value> {
    let (a, b) = both_small(a, b)?;
    Value::try_small(on_ints(a, b)?)
}

#[inline(always)]
fn numeric(
    a: &Value,
    b: &Value,
    on_ints: impl Fn(i64, i64) -> Option<i64>,
    on_floats: impl Fn(f64, f64) -> Option<f64>,
) -> Option<Value> {
    match both_small(a, b) {
        Some(_) => integral(a, b, on_ints),
        None => Value::try_immediate_float(on_floats(as_float(a)?, as_float(b)?)?),
    }
}

/// As `numeric`, with the ints left as they are in their words. `on_words` must keep the tag.
#[inline(always)]
fn tagged(
    a: &Value,
    b: &Value,
    on_words: impl Fn(i64, i64) -> Option<i64>,
    on_floats: impl Fn(f64, f64) -> Option<f64>,
) -> Option<Value> {
    match both_small(a, b) {
        // SAFETY: a word with the int tag holds no reference.
        Some(_) => Some(unsafe { Value::from_word(on_words(a.word() as i64, b.word() as i64)? as u64) }),
        None => Value::try_immediate_float(on_floats(as_float(a)?, as_float(b)?)?),
    }
}

macro_rules! operators {
    ($($name:ident: $how:ident($($on:expr),+);)*) => {$(
        #[inline(always)]
        pub fn $name(a: &Value, b: &Value) -> Option<Value> {
            $how(a, b, $($on),+)
        }
    )*};
}

operators! {
    add: tagged(|a, b| a.checked_add(b - 1), |a, b| Some(a + b));
    subtract: tagged(|a, b| a.checked_sub(b - 1), |a, b| Some(a - b));
    multiply: tagged(|a, b| Some((a >> 1).checked_mul(b - 1)? | 1), |a, b| Some(a * b));
    floor_divide: numeric(small::floor_div, |a, b| float::floor_div(a, b).ok());
    remainder: numeric(small::modulo, |a, b| float::modulo(a, b).ok());
    power: numeric(small::pow, |a, b| Some(a.powf(b)).filter(|it| it.is_finite()));
    and: tagged(|a, b| Some(a & b), |_, _| None);
    or: tagged(|a, b| Some(a | b), |_, _| None);
    xor: tagged(|a, b| Some(a ^ b | 1), |_, _| None);
    shift_left: integral(small::shl);
    shift_right: integral(small::shr);
}

#[inline(always)]
pub fn true_divide(a: &Value, b: &Value) -> Option<Value> {
    Value::try_immediate_float(match both_small(a, b) {
        Some((a, b)) => small::true_div(a, b)?,
        None => as_float(a)? / as_float(b).filter(|&divisor| divisor != 0.0)?,
    })
}

#[inline(always)]
pub fn negate(value: &Value) -> Option<Value> {
    match value.as_small() {
        Some(number) => Value::try_small(-number),
        None => Value::try_immediate_float(-value.as_immediate_float()?),
    }
}

/// One of the outcome bits of `instruction`.
#[inline(always)]
pub fn compare(a: &Value, b: &Value) -> Option<u32> {
    // Shifting by the two tests gives each bit without a branch.
    const _: () = assert!(LESS == UNORDERED << 1 && GREATER == UNORDERED << 2 && EQUAL == UNORDERED << 3);
    let outcome = |at_most: bool, at_least: bool| UNORDERED << (u32::from(at_most) + 2 * u32::from(at_least));
    let exact_float = |value: &Value| {
        let is_exact = |number: &i64| number.unsigned_abs() < 1 << f64::MANTISSA_DIGITS;
        value.as_immediate_float().or_else(|| value.as_small().filter(is_exact).map(|number| number as f64))
    };
    if both_small(a, b).is_some() {
        let (a, b) = (a.word() as i64, b.word() as i64);
        return Some(outcome(a <= b, a >= b));
    }
    let (a, b) = (exact_float(a)?, exact_float(b)?);
    Some(outcome(a <= b, a >= b))
}
