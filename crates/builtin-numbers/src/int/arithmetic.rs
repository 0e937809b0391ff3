//! The operators of `int`.
//!
//! Each tries the cheapest means first: machine words, then one pass over the limbs where they lie. Those decline what
//! they cannot do, every error included, and the general algorithms on `BigInt` decide the rest.

use super::{exact, view};
use taipan_core::Int;
use taipan_core::number::{self, BigInt, IntRoom, OrRaise};
use taipan_core::prelude::*;
use taipan_numeric::limbs::{self, Limbs};
use taipan_numeric::{Result, big, small};

/// Declines unless both operands are ints.
#[inline(always)]
fn with_limbs(a: &Value, b: &Value, operation: impl FnOnce(Limbs, Limbs) -> PyResult) -> PyResult {
    let (mut first, mut second) = (IntRoom::default(), IntRoom::default());
    match (first.limbs_of(a), second.limbs_of(b)) {
        (Some(a), Some(b)) => operation(a, b),
        _ => Ok(Value::not_implemented()),
    }
}

#[inline(never)]
fn general<R>(t: &Thread, a: Limbs, b: Limbs, cost: u64, operation: fn(&BigInt, &BigInt) -> Result<R>) -> PyResult
where
    R: Into<Value> + Send + 'static,
{
    let (a, b) = (a.to_big(), b.to_big());
    number::interruptibly(t, cost, move || operation(&a, &b))?.or_raise(t).map(R::into)
}

fn division_cost(a: Limbs, b: Limbs) -> u64 {
    number::product_cost(a.bit_length().saturating_sub(b.bit_length()), b.bit_length())
}

#[inline]
fn words(a: &Value, b: &Value) -> Option<(i64, i64)> {
    a.as_small().zip(b.as_small())
}

#[inline]
fn double_words(a: Limbs, b: Limbs) -> Option<(i128, i128)> {
    a.to_i128().zip(b.to_i128())
}

#[inline]
fn wide_div_mod(a: Limbs, b: Limbs) -> Option<(i128, i128)> {
    double_words(a, b).and_then(|(a, b)| small::wide_div_mod(a, b))
}

#[inline(always)]
fn build(t: &Thread, len: usize, fill: impl FnOnce(&mut [u64]) -> bool) -> PyResult {
    number::build_int(len, fill).ok_or_else(|| exception::memory_error(t))
}

#[inline(always)]
fn sum(t: &Thread, a: Limbs, b: Limbs) -> PyResult {
    match double_words(a, b).and_then(|(a, b)| a.checked_add(b)) {
        Some(sum) => Ok(sum.into()),
        None => build(t, limbs::sum_len(a, b), |out| limbs::add(a, b, out)),
    }
}

#[slot(Int, add)]
fn add(t: &Thread, a: &Value, b: &Value) -> PyResult {
    match words(a, b) {
        Some((a, b)) => Ok((a + b).into()),
        None => with_limbs(a, b, |a, b| sum(t, a, b)),
    }
}

#[slot(Int, subtract)]
fn subtract(t: &Thread, a: &Value, b: &Value) -> PyResult {
    match words(a, b) {
        Some((a, b)) => Ok((a - b).into()),
        None => with_limbs(a, b, |a, b| sum(t, a, b.negated())),
    }
}

#[slot(Int, multiply)]
fn multiply(t: &Thread, a: &Value, b: &Value) -> PyResult {
    if let Some((a, b)) = words(a, b) {
        return Ok((i128::from(a) * i128::from(b)).into());
    }
    with_limbs(a, b, |a, b| match limbs::product_len(a, b) {
        _ if a.magnitude.is_empty() || b.magnitude.is_empty() => Ok(Value::small(0)),
        Some(len) => build(t, len, |out| limbs::mul(a, b, out)),
        None => general(t, a, b, number::product_cost(a.bit_length(), b.bit_length()), big::mul),
    })
}

/// Up to this many limbs, preparing a reciprocal costs more than it saves.
const SHORT_DIVIDEND: usize = 12;

#[slot(Int, floor_divide)]
fn floor_divide(t: &Thread, a: &Value, b: &Value) -> PyResult {
    if let Some(quotient) = words(a, b).and_then(|(a, b)| small::floor_div(a, b)) {
        return Ok(quotient.into());
    }
    with_limbs(a, b, |a, b| {
        let quotient = wide_div_mod(a, b).map(|pair| pair.0).or_else(|| limbs::short_floor_div(a, b).map(i128::from));
        match (quotient, a.magnitude.len(), b.magnitude) {
            (Some(quotient), ..) => Ok(quotient.into()),
            (None, len @ 2..=SHORT_DIVIDEND, &[divisor]) if a.negative == b.negative => build(t, len, |out| {
                out.copy_from_slice(a.magnitude);
                limbs::divide_in_place(out, divisor);
                false
            }),
            (None, len @ 2..=SHORT_DIVIDEND, &[low, high]) if a.negative == b.negative => build(t, len - 1, |out| {
                limbs::divide_by_two_limbs(a.magnitude, u128::from(high) << 64 | u128::from(low), out);
                false
            }),
            _ => limbs::floor_div_mod(a, b, |quotient, _| Ok(number::from_limbs(quotient)))
                .unwrap_or_else(|| general(t, a, b, division_cost(a, b), big::floor_div)),
        }
    })
}

#[slot(Int, remainder)]
fn remainder(t: &Thread, a: &Value, b: &Value) -> PyResult {
    if let Some(remainder) = words(a, b).and_then(|(a, b)| small::modulo(a, b)) {
        return Ok(remainder.into());
    }
    with_limbs(a, b, |a, b| match b.magnitude {
        &[divisor] if !a.negative && !b.negative => Ok(limbs::rem_limb(a, divisor).into()),
        _ => wide_div_mod(a, b)
            .map(|pair| pair.1.into())
            .or_else(|| limbs::floor_div_mod(a, b, |_, remainder| number::from_limbs(remainder)))
            .map_or_else(|| general(t, a, b, division_cost(a, b), big::modulo), Ok),
    })
}

#[slot(Int, divmod)]
fn divmod(t: &Thread, a: &Value, b: &Value) -> PyResult {
    match words(a, b).and_then(|(a, b)| small::div_mod(a, b)) {
        Some(pair) => Ok(pair.into()),
        None => with_limbs(a, b, |a, b| match wide_div_mod(a, b) {
            Some(pair) => Ok(pair.into()),
            None if let (&[divisor], false, false) = (b.magnitude, a.negative, b.negative) => {
                let mut remainder = 0;
                let quotient = build(t, a.magnitude.len(), |out| {
                    out.copy_from_slice(a.magnitude);
                    remainder = limbs::divide_in_place(out, divisor);
                    false
                })?;
                Ok((quotient, remainder).into())
            }
            None => limbs::floor_div_mod(a, b, |q, r| Ok((number::from_limbs(q), number::from_limbs(r)).into()))
                .unwrap_or_else(|| general(t, a, b, division_cost(a, b), big::div_mod)),
        }),
    }
}

#[slot(Int, true_divide)]
fn true_divide(t: &Thread, a: &Value, b: &Value) -> PyResult {
    match words(a, b).and_then(|(a, b)| small::true_div(a, b)) {
        Some(quotient) => Ok(quotient.into()),
        None => with_limbs(a, b, |a, b| limbs::true_div(a, b).or_raise(t).map(Value::from)),
    }
}

#[slot(Int, power)]
fn power(t: &Thread, base: &Value, exponent: &Value, modulus: &Value) -> PyResult {
    if !modulus.is_none() {
        return modular_power(t, base, exponent, modulus);
    }
    if let Some(power) = words(base, exponent).and_then(|(base, exponent)| small::pow(base, exponent)) {
        return Ok(power.into());
    }
    if number::is_int(base) && number::is_negative(exponent) {
        return crate::float::power(t, base, exponent, modulus);
    }
    if let Some(exponent @ 2..=8) = exponent.as_small().filter(|_| number::is_int(base)) {
        return low_power(t, base, exponent);
    }
    with_limbs(base, exponent, |base, exponent| {
        let bits = base.bit_length().saturating_sub(1).saturating_mul(modest_count(exponent).unwrap_or(u64::MAX));
        general(t, base, exponent, number::product_cost(bits, bits), big::pow)
    })
}

fn low_power(t: &Thread, base: &Value, exponent: i64) -> PyResult {
    let root = if exponent < 4 { base.clone() } else { low_power(t, base, exponent / 2)? };
    let square = multiply(t, &root, &root)?;
    if exponent % 2 == 0 { Ok(square) } else { multiply(t, &square, base) }
}

fn modular_power(t: &Thread, base: &Value, exponent: &Value, modulus: &Value) -> PyResult {
    if let Some(((base, exponent), modulus)) = words(base, exponent).zip(modulus.as_small())
        && let Some(power) = small::mod_pow(base, exponent, modulus)
    {
        return Ok(power.into());
    }
    match [base, exponent, modulus].map(number::as_big) {
        [Some(base), Some(exponent), Some(modulus)] => {
            let bits = big::bit_length(&modulus);
            let cost = number::product_cost(bits, bits).saturating_mul(big::bit_length(&exponent));
            number::interruptibly(t, cost, move || big::mod_pow(&base, &exponent, &modulus))?
                .or_raise(t)
                .map(Value::from)
        }
        _ => Ok(Value::not_implemented()),
    }
}

/// A shift's count, if it is neither negative nor so large that the size of the result is in doubt.
fn modest_count(count: Limbs) -> Option<u64> {
    u32::try_from(count.to_i128()?).ok().map(u64::from)
}

#[slot(Int, lshift)]
fn lshift(t: &Thread, value: &Value, count: &Value) -> PyResult {
    if let Some((value, count @ 0..64)) = words(value, count) {
        return Ok((i128::from(value) << count).into());
    }
    with_limbs(value, count, |value, count| match modest_count(count) {
        Some(count) if !value.magnitude.is_empty() => {
            build(t, limbs::shl_len(value, count), |out| limbs::shl(value, count, out))
        }
        _ => general(t, value, count, 0, big::shl),
    })
}

#[slot(Int, rshift)]
fn rshift(t: &Thread, value: &Value, count: &Value) -> PyResult {
    with_limbs(value, count, |value, count| match (value.to_i128(), modest_count(count)) {
        (Some(value), Some(count)) => Ok((value >> count.min(127)).into()),
        (None, Some(count)) => build(t, limbs::shr_len(value, count), |out| limbs::shr(value, count, out)),
        _ => general(t, value, count, 0, big::shr),
    })
}

/// A bitwise operator. `len` picks the result's length from those of two operands that are not negative.
macro_rules! bitwise {
    ($($name:ident $operator:tt $len:ident;)*) => {$(
        #[slot(Int, $name)]
        pub fn $name(t: &Thread, a: &Value, b: &Value) -> PyResult {
            with_limbs(a, b, |a, b| match double_words(a, b) {
                Some((a, b)) => Ok((a $operator b).into()),
                None if a.negative || b.negative => {
                    // Where the sign bits give zero, a mask that is not negative bounds the result.
                    let mask = [a, b].into_iter().find(|it| !it.negative && !(true $operator false));
                    let len = mask.map_or(limbs::sum_len(a, b), |mask| mask.magnitude.len());
                    build(t, len, |out| limbs::combine_signed(a, b, out, |a, b| a $operator b))
                }
                None => build(t, a.magnitude.len().$len(b.magnitude.len()), |out| limbs::combine(a, b, out, |a, b| a $operator b)),
            })
        }
    )*};
}

bitwise! {
    and & min;
    or | max;
    xor ^ max;
}

#[slot(Int, negative)]
fn negative(this: &Value) -> Value {
    this.as_small().map_or_else(|| number::from_limbs(view(this).limbs().negated()), |small| (-small).into())
}

#[slot(Int, absolute)]
fn absolute(this: &Value) -> Value {
    match this.as_small() {
        Some(small) => small.abs().into(),
        None if number::is_negative(this) => negative(this),
        None => exact(this),
    }
}

#[slot(Int, invert)]
pub fn invert(t: &Thread, this: &Value) -> PyResult {
    subtract(t, &Value::small(-1), this)
}
