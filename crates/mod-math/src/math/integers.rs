//! Divisors, roots and counting, on integers of any size.

use super::MATH;
use taipan_core::number::{BigInt, OrRaise};
use taipan_core::prelude::*;
use taipan_numeric::math::combinatorics;
use taipan_numeric::{big, small};

fn gcd_of_two(t: &Thread, a: &Value, b: &Value) -> PyResult {
    match a.as_small().zip(b.as_small()) {
        Some((a, b)) => Ok(small::gcd(a.unsigned_abs(), b.unsigned_abs()).into()),
        None => {
            let (a, b) = (number::to_big(t, a)?, number::to_big(t, b)?);
            let cost = (big::bit_length(&a) / 64).saturating_mul(big::bit_length(&b) / 64);
            number::interruptibly(t, cost, move || big::gcd(&a, &b)).map(Value::from)
        }
    }
}

/// The greatest common divisor of the arguments.
#[function(MATH, "gcd(*integers)")]
fn gcd(t: &Thread, integers: &[Value]) -> PyResult {
    match integers {
        [a, b] => gcd_of_two(t, a, b),
        _ => integers.iter().try_fold(Value::small(0), |divisor, next| gcd_of_two(t, &divisor, next)),
    }
}

/// The least common multiple of the arguments.
#[function(MATH, "lcm(*integers)")]
fn lcm(t: &Thread, integers: &[Value]) -> PyResult {
    integers.iter().try_fold(Value::small(1), |multiple, next| {
        let next = number::to_big(t, next)?;
        let next = Value::from(if big::is_negative(&next) { -next } else { next });
        if next.as_small() == Some(0) {
            return Ok(next);
        }
        let factor = ops::binary(t, ops::BinaryOp::FloorDivide, &multiple, &gcd_of_two(t, &multiple, &next)?)?;
        ops::binary(t, ops::BinaryOp::Multiply, &factor, &next)
    })
}

/// The greatest integer whose square is not above n.
#[function(MATH, "isqrt(n, /)")]
fn isqrt(t: &Thread, n: &Value) -> PyResult {
    if let Some(n @ 0..) = n.as_small() {
        return Ok(n.isqrt().into());
    }
    match number::to_big(t, n)? {
        n if big::is_negative(&n) => raise!(t, ValueError, "isqrt() argument must be nonnegative"),
        n => number::interruptibly(t, number::tree_cost(big::bit_length(&n)), move || big::isqrt(&n)).map(Value::from),
    }
}

/// The product of the integers from 1 to n.
#[function(MATH, "factorial(n, /)")]
fn factorial(t: &Thread, n: &Value) -> PyResult {
    let n = match number::to_i128_clamped(t, n)? {
        ..0 => raise!(t, ValueError, "factorial() not defined for negative values"),
        n if n > i64::MAX.into() => raise!(t, OverflowError, "factorial() argument should not exceed {}", i64::MAX),
        n => n as u64,
    };
    match combinatorics::small_permutations(n, n) {
        Some(product) => Ok(product.into()),
        None => count(t, n.into(), n, |_, n| combinatorics::factorial(n)),
    }
}

/// Does counting that multiplies `k` factors of up to `n`.
fn count(t: &Thread, n: BigInt, k: u64, ways: fn(&BigInt, u64) -> taipan_numeric::Result<BigInt>) -> PyResult {
    let cost = number::tree_cost(big::bit_length(&n).saturating_mul(k));
    number::interruptibly(t, cost, move || ways(&n, k))?.or_raise(t).map(Value::from)
}

/// Checks the arguments of `perm` and `comb`, and says whether there are enough items to choose from.
fn can_choose(t: &Thread, n: &BigInt, k: &BigInt) -> PyResult<bool> {
    match [("n", n), ("k", k)].into_iter().find(|(_, count)| big::is_negative(count)) {
        Some((name, _)) => raise!(t, ValueError, "{name} must be a non-negative integer"),
        None => Ok(k <= n),
    }
}

fn in_words(n: &Value, k: &Value, count: fn(u64, u64) -> Option<u64>) -> Option<Value> {
    let (n, k) = n.as_small().zip(k.as_small()).filter(|&(n, k)| (0..=n).contains(&k))?;
    count(n as u64, k as u64).map(Value::from)
}

fn factor_count(t: &Thread, count: BigInt, name: &str) -> PyResult<u64> {
    i64::try_from(count)
        .map(i64::unsigned_abs)
        .map_err(|_| error!(t, OverflowError, "{name} must not exceed {}", i64::MAX))
}

/// The number of ordered selections of k items out of n, or of all n.
#[function(MATH, "perm(n, k=None, /)")]
fn perm(t: &Thread, n: &Value, k: Option<&Value>) -> PyResult {
    let Some(k) = k else { return factorial(t, n) };
    if let Some(ways) = in_words(n, k, combinatorics::small_permutations) {
        return Ok(ways);
    }
    let (n, k) = (number::to_big(t, n)?, number::to_big(t, k)?);
    if !can_choose(t, &n, &k)? {
        return Ok(Value::small(0));
    }
    count(t, n, factor_count(t, k, "k")?, combinatorics::permutations)
}

/// The number of unordered selections of k items out of n: the binomial coefficient.
#[function(MATH, "comb(n, k, /)")]
fn comb(t: &Thread, n: &Value, k: &Value) -> PyResult {
    if let Some(ways) = in_words(n, k, combinatorics::small_combinations) {
        return Ok(ways);
    }
    let (n, k) = (number::to_big(t, n)?, number::to_big(t, k)?);
    if !can_choose(t, &n, &k)? {
        return Ok(Value::small(0));
    }
    let k = factor_count(t, (&n - &k).min(k), "min(n - k, k)")?;
    count(t, n, k, combinatorics::combinations)
}
