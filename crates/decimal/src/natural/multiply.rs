//! Products. Each limb of one is a column of products of limbs, added up in two words and carried once.

use super::{BASE, Natural, borrow_if_negative, split, split_any};
use dashu_int::UBig;
use std::ops::Mul;

/// The longest column that is added up directly. `split` allows 400.
const SCHOOLBOOK_LIMBS: usize = 256;
/// The longest column whose sum, with a carry, is sure to fit two words.
const LONGEST_COLUMN: usize = (u128::MAX / (BASE as u128 * BASE as u128)) as usize - 1;

impl Mul for &Natural {
    type Output = Natural;

    #[inline]
    fn mul(self, other: Self) -> Natural {
        let small = self.as_small().zip(other.as_small()).and_then(|(a, b)| a.checked_mul(b));
        small.map_or_else(
            || Natural::from_limbs(product(self.limbs(&mut [0; _]), other.limbs(&mut [0; _]))),
            Natural::small,
        )
    }
}

/// As many limbs as both factors have.
pub fn product(a: &[u64], b: &[u64]) -> Vec<u64> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut out = vec![0; a.len() + b.len()];
    match *short {
        [] => {}
        [factor] => {
            // No product waits for the one before. As in `ripple`, a borrow stands for no carry.
            let (mut pending, mut borrow) = (0, -1);
            for (slot, &limb) in out.iter_mut().zip(long) {
                let (high, low) = split(u128::from(limb) * u128::from(factor));
                (*slot, borrow) = borrow_if_negative((low + pending + 1) as i64 - BASE as i64 + borrow);
                pending = high;
            }
            out[long.len()] = (pending + 1).wrapping_add_signed(borrow);
        }
        _ if short.len() <= SCHOOLBOOK_LIMBS => schoolbook(long, short, &mut out),
        _ => {
            for (index, part) in short.chunks(LONGEST_COLUMN).enumerate() {
                add_by_substitution(long, part, &mut out[index * LONGEST_COLUMN..]);
            }
        }
    }
    out
}

fn schoolbook(long: &[u64], short: &[u64], out: &mut [u64]) {
    let mut carry = 0;
    for (column, slot) in out.iter_mut().enumerate() {
        let (start, end) = ((column + 1).saturating_sub(long.len()), short.len().min(column + 1));
        let sum = crossed_products(&short[start..end], &long[column + 1 - end..column + 1 - start]);
        (carry, *slot) = split(sum + u128::from(carry));
    }
}

/// Pairs the first of `rising` with the last of `falling`, and so on.
#[inline(always)]
fn crossed_products(rising: &[u64], falling: &[u64]) -> u128 {
    let times = |a: u64, b: u64| u128::from(a) * u128::from(b);
    let ((rising, last), (first, falling)) = (rising.as_chunks::<4>(), falling.as_rchunks::<4>());
    let mut sum = last.iter().zip(first.iter().rev()).map(|(&a, &b)| times(a, b)).sum();
    for (a, b) in rising.iter().zip(falling.iter().rev()) {
        sum += times(a[0], b[3]) + times(a[1], b[2]) + times(a[2], b[1]) + times(a[3], b[0]);
    }
    sum
}

/// Kronecker substitution: with the limbs set two words apart, one binary product holds the sum of every column. So
/// long decimals get the transforms that long ints have.
fn add_by_substitution(a: &[u64], b: &[u64], out: &mut [u64]) {
    let spread =
        |limbs: &[u64]| UBig::from_words(limbs.iter().map(|&limb| [limb, 0]).collect::<Vec<_>>().as_flattened());
    let sums = if std::ptr::eq(a, b) { spread(a).sqr() } else { spread(a) * spread(b) };
    let word = |at: usize| u128::from(sums.as_words().get(at).copied().unwrap_or(0));
    let mut carry = 0;
    for (column, slot) in out.iter_mut().enumerate() {
        (carry, *slot) = split_any((word(2 * column + 1) << 64 | word(2 * column)) + u128::from(*slot) + carry);
    }
}
