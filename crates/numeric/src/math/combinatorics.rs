//! Factorials, permutations and combinations. Long products are split in halves, so that multiplications are balanced.

use crate::{BigInt, Error, Result, big};

/// `n * (n - 1) * ...`, with `count` factors, where that fits a word.
pub fn small_permutations(n: u64, count: u64) -> Option<u64> {
    (0..count).try_fold(1_u64, |product, step| product.checked_mul(n - step))
}

/// The left half of Pascal's triangle, for as long as its entries fit a word.
static PASCAL: [[u64; 34]; 68] = {
    let mut rows = [[0; 34]; 68];
    let mut entry = 0;
    while entry < 68 * 34 {
        let (n, k) = (entry / 34, entry % 34);
        rows[n][k] = if n == 0 || k == 0 { (k == 0) as u64 } else { rows[n - 1][k - 1] + rows[n - 1][k] };
        entry += 1;
    }
    rows
};

/// The binomial coefficient, for `k <= n`, where that fits a word.
pub fn small_combinations(n: u64, k: u64) -> Option<u64> {
    if let Some(row) = PASCAL.get(n as usize) {
        return Some(row[k.min(n - k) as usize]);
    }
    (0..k.min(n - k)).try_fold(1_u64, |ways, step| match ways.checked_mul(n - step) {
        Some(product) => Some(product / (step + 1)),
        None => (u128::from(ways) * u128::from(n - step) / u128::from(step + 1)).try_into().ok(),
    })
}

fn check_size(n: &BigInt, factors: u64) -> Result<()> {
    big::check_size(u128::from(big::bit_length(n)) * u128::from(factors)).map_err(|_| Error::Memory)
}

/// `n! / (n - k)!`, for `k <= n`.
pub fn permutations(n: &BigInt, k: u64) -> Result<BigInt> {
    check_size(n, k)?;
    Ok(falling_product(n, k))
}

fn falling_product(n: &BigInt, k: u64) -> BigInt {
    match u64::try_from(n).ok().and_then(|n| small_permutations(n, k)) {
        Some(product) => product.into(),
        None if k <= 1 => n.pow(k as usize),
        None => falling_product(n, k / 2) * falling_product(&(n - k / 2), k - k / 2),
    }
}

/// `n! / (k! * (n - k)!)`, for `k <= n`.
pub fn combinations(n: &BigInt, k: u64) -> Result<BigInt> {
    check_size(n, k)?;
    Ok(binomial(n, k))
}

fn binomial(n: &BigInt, k: u64) -> BigInt {
    match u64::try_from(n).ok().and_then(|n| small_combinations(n, k)) {
        Some(ways) => ways.into(),
        None if k <= 1 => n.pow(k as usize),
        None => binomial(n, k / 2) * binomial(&(n - k / 2), k - k / 2) / binomial(&k.into(), k / 2),
    }
}

/// Multiplies only odd numbers, each range of them once, and shifts the twos in at the end.
pub fn factorial(n: u64) -> Result<BigInt> {
    check_size(&n.into(), n)?;
    // The odd part of n! is the product, over each m = n >> shift, of the odd numbers up to m.
    let (mut odd_part, mut odds_so_far, mut used) = (BigInt::ONE, BigInt::ONE, 0);
    for shift in (0..u64::BITS - n.leading_zeros()).rev() {
        let available = (n >> shift).div_ceil(2);
        odds_so_far *= odd_product(used, available);
        odd_part *= &odds_so_far;
        used = available;
    }
    Ok(odd_part << (n - u64::from(n.count_ones())) as usize)
}

/// The product of `2 * i + 1` for `i` in `start..end`.
fn odd_product(start: u64, end: u64) -> BigInt {
    if (end - start) * u64::from((2 * end + 1).ilog2() + 1) <= 128 {
        return (start..end).map(|index| u128::from(2 * index + 1)).product::<u128>().into();
    }
    let middle = start.midpoint(end);
    odd_product(start, middle) * odd_product(middle, end)
}
