//! Division where the divisor, the dividend or the quotient is short.

use super::{Limbs, add, add_carrying, shl, shr};

/// `a // b` where the quotient is short and the operands' leading bits settle it, as they nearly always do.
pub fn short_floor_div(a: Limbs<'_>, b: Limbs<'_>) -> Option<i64> {
    const DIVISOR_BITS: u64 = 63;
    const MAX_QUOTIENT_BITS: u64 = 60;
    let dropped = b.bit_length().checked_sub(DIVISOR_BITS)?;
    if a.bit_length() > b.bit_length() + MAX_QUOTIENT_BITS {
        return None;
    }
    let dividend = u128::from(a.bits_from(dropped + 64)) << 64 | u128::from(a.bits_from(dropped));
    let divisor = u128::from(b.bits_from(dropped));
    // The true ratio lies strictly between dividend / (divisor + 1) and (dividend + 1) / divisor.
    let quotient = dividend / divisor;
    let strictly_inside = dividend > quotient * (divisor + 1);
    strictly_inside.then_some(if a.negative == b.negative { quotient as i64 } else { !(quotient as i64) })
}

/// The three limbs of `rest` and `low` over a divisor whose top bit is set, or the largest limb if that is less.
#[inline(always)]
fn next_digit(rest: u128, low: u64, divisor: u128) -> u64 {
    // An estimate from the divisor's top limb is at most two too large.
    let mut digit = (rest / (divisor >> 64)).min(u64::MAX.into());
    let exceeds = |digit: u128| {
        let below = digit * u128::from(divisor as u64);
        (digit * (divisor >> 64) + (below >> 64), below as u64) > (rest, low)
    };
    while exceeds(digit) {
        digit -= 1;
    }
    digit as u64
}

/// Writes `a / divisor`, which is one limb shorter than `a`, and returns whether there is a remainder.
///
/// The divisor needs two limbs, and `a` is not empty.
#[inline]
pub fn divide_by_two_limbs(a: &[u64], divisor: u128, out: &mut [u64]) -> bool {
    let shift = divisor.leading_zeros();
    let (divisor, whole) = (divisor << shift, Limbs { negative: false, magnitude: a });
    let shifted = |at: usize| {
        ((u128::from(whole.limb(at)) << 64 | u128::from(whole.limb(at.wrapping_sub(1)))) << shift >> 64) as u64
    };
    let mut rest = u128::from(shifted(a.len())) << 64 | u128::from(shifted(a.len() - 1));
    for at in (0..a.len() - 1).rev() {
        let low = shifted(at);
        out[at] = next_digit(rest, low, divisor);
        rest = (rest << 64 | u128::from(low)).wrapping_sub(divisor.wrapping_mul(out[at].into()));
    }
    rest != 0
}

/// The magnitude of `value` modulo a nonzero `divisor`.
#[inline]
pub fn rem_limb(value: Limbs<'_>, divisor: u64) -> u64 {
    let step = |high: u64, &limb: &u64| ((u128::from(high) << 64 | u128::from(limb)) % u128::from(divisor)) as u64;
    value.magnitude.iter().rev().fold(0, step)
}

/// Divides a magnitude by a nonzero `divisor`, and returns the remainder.
#[inline]
pub fn divide_in_place(magnitude: &mut [u64], divisor: u64) -> u64 {
    magnitude.iter_mut().rev().fold(0, |high, limb| {
        let quotient = ((u128::from(high) << 64 | u128::from(*limb)) / u128::from(divisor)) as u64;
        std::mem::replace(limb, quotient).wrapping_sub(quotient.wrapping_mul(divisor))
    })
}

/// Gives `a // b` and `a % b` to `take`, unless the divisor is zero or either operand is long.
///
/// This is long division on the stack. For such lengths, a `BigInt` spends longer on its memory than on dividing.
#[inline(always)]
pub fn floor_div_mod<R>(a: Limbs<'_>, b: Limbs<'_>, take: impl FnOnce(Limbs<'_>, Limbs<'_>) -> R) -> Option<R> {
    let (len, divisor_len) = (a.magnitude.len().max(b.magnitude.len()), b.magnitude.len());
    if divisor_len == 0 || len > MOST_ON_STACK {
        return None;
    }
    let [mut quotient, mut remainder] = [[0; MOST_ON_STACK + 1]; 2];
    let (quotient, remainder) = (&mut quotient[..=len - divisor_len], &mut remainder[..divisor_len]);
    divide_magnitudes(a.magnitude, b.magnitude, quotient, remainder);
    let (quotient, remainder) = (Limbs::new(a.negative != b.negative, quotient), Limbs::new(a.negative, remainder));
    if a.negative == b.negative || remainder.magnitude.is_empty() {
        return Some(take(quotient, remainder));
    }
    let [mut lower, mut raised] = [[0; MOST_ON_STACK + 1]; 2];
    let signs = [add(quotient, Limbs::new(true, &[1]), &mut lower), add(remainder, b, &mut raised)];
    Some(take(Limbs::new(signs[0], &lower), Limbs::new(signs[1], &raised)))
}

const MOST_ON_STACK: usize = 20;

fn divide_magnitudes(a: &[u64], b: &[u64], quotient: &mut [u64], remainder: &mut [u64]) {
    if let &[divisor] = b {
        quotient[..a.len()].copy_from_slice(a);
        return remainder.fill(divide_in_place(quotient, divisor));
    }
    let ([mut rest, mut divisor], shift) = ([[0; MOST_ON_STACK + 1]; 2], b[b.len() - 1].leading_zeros().into());
    shl(Limbs { negative: false, magnitude: a }, shift, &mut rest);
    shl(Limbs { negative: false, magnitude: b }, shift, &mut divisor);
    let (len, divisor) = (b.len(), &divisor[..=b.len()]);
    let pair = |limbs: &[u64], top: usize| u128::from(limbs[top]) << 64 | u128::from(limbs[top - 1]);
    for (at, digit) in quotient.iter_mut().enumerate().rev() {
        let window = &mut rest[at..=at + len];
        // The divisor's lower limbs can make this one too large, and no more.
        *digit = next_digit(pair(window, len), window[len - 2], pair(divisor, len - 1));
        let borrow = window.iter_mut().zip(divisor).fold(0, |borrow, (limb, factor)| {
            let (low, high) = factor.carrying_mul(*digit, borrow);
            let wrapped;
            (*limb, wrapped) = limb.overflowing_sub(low);
            high + u64::from(wrapped)
        });
        if borrow != 0 {
            *digit -= 1;
            window.iter_mut().zip(divisor).fold(0, |carry, (limb, &added)| add_carrying(carry, *limb, added, limb));
        }
    }
    shr(Limbs { negative: false, magnitude: &rest[..len] }, shift, remainder);
}
