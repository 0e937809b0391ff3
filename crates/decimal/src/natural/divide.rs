//! Quotients: by long division, or by a reciprocal where both the divisor and the quotient are long.

use super::multiply::product;
use super::{BASE, Natural, borrow_if_negative, join, ripple, split};
use crate::digits::{count, last, shift_left, shift_right};
use taipan_numeric::limbs::Divisor;

/// The digits from which a reciprocal pays.
const RECIPROCAL_DIGITS: i64 = 700;
/// How many more digits a reciprocal has than the quotients that it is good for.
const GUARD_DIGITS: i64 = 4;

impl Natural {
    pub(crate) fn div_rem(&self, divisor: &Self) -> (Self, Self) {
        if let Some((a, b)) = self.as_small().zip(divisor.as_small()) {
            return (Self::small(a / b), Self::small(a % b));
        }
        let (length, excess) = (count(divisor), count(self) - count(divisor));
        if length.min(excess) < RECIPROCAL_DIGITS {
            return long_division(self, divisor);
        }
        // Two halves of the quotient cost less than the Newton step that would give it at once.
        let precision = length.min(excess / 2 + 1) + GUARD_DIGITS;
        divide_by_reciprocal(self, divisor, &reciprocal(divisor, precision), precision)
    }
}

fn divide_by_limb(limbs: &mut [u64], divisor: u64) -> u64 {
    let (divisor, mut remainder) = (Divisor::new(divisor), 0);
    for limb in limbs.iter_mut().rev() {
        (*limb, remainder) = divisor.div_rem(join(remainder, *limb));
    }
    remainder
}

fn long_division(dividend: &Natural, divisor: &Natural) -> (Natural, Natural) {
    if dividend < divisor {
        return (Natural::ZERO, dividend.clone());
    }
    let [mut dividend_room, mut divisor_room] = [[0; _]; 2];
    let (dividend, divisor) = (dividend.limbs(&mut dividend_room), divisor.limbs(&mut divisor_room));
    let len = divisor.len();
    if len == 1 {
        let mut quotient = dividend.to_vec();
        let remainder = divide_by_limb(&mut quotient, divisor[0]);
        return (Natural::from_limbs(quotient), Natural::small(remainder.into()));
    }
    // With the divisor's top limb at least half the base, an estimate from its top two is at most one too large.
    let scale = BASE / (divisor[len - 1] + 1);
    let (mut rest, divisor) = (product(dividend, &[scale]), &product(divisor, &[scale])[..len]);
    let (top, next) = (u128::from(divisor[len - 1]), u128::from(divisor[len - 2]));
    let mut quotient = vec![0; rest.len() - len];
    for (at, digit) in quotient.iter_mut().enumerate().rev() {
        let (head, window) = (rest[at + len], &mut rest[at..at + len]);
        let leading = join(head, window[len - 1]);
        *digit = ((leading / top) as u64).min(BASE - 1);
        while u128::from(*digit) * next > join((leading - u128::from(*digit) * top) as u64, window[len - 2]) {
            *digit -= 1;
        }
        if subtract_multiple(window, divisor, *digit) > head {
            *digit -= 1;
            ripple::<false>(window, divisor);
        }
    }
    rest.truncate(len);
    divide_by_limb(&mut rest, scale);
    (Natural::from_limbs(quotient), Natural::from_limbs(rest))
}

/// Gives what is still to be taken from the limb above. No product waits for the one before.
fn subtract_multiple(limbs: &mut [u64], divisor: &[u64], factor: u64) -> u64 {
    let (mut pending, mut product_borrow, mut borrow) = (0, 0, 0);
    for (limb, &other) in limbs.iter_mut().zip(divisor) {
        let (high, low) = split(u128::from(other) * u128::from(factor));
        let partial;
        (partial, product_borrow) = borrow_if_negative(*limb as i64 - low as i64 + product_borrow);
        (*limb, borrow) = borrow_if_negative(partial as i64 - pending as i64 + borrow);
        pending = high;
    }
    pending + (-product_borrow - borrow) as u64
}

/// Nearly `10**(count(divisor) + precision) / divisor`, and never more, by Newton's method.
fn reciprocal(divisor: &Natural, precision: i64) -> Natural {
    let mut leading = match count(divisor) - precision {
        extra @ 1.. => shift_right(divisor, extra).0,
        extra => shift_left(divisor, -extra),
    };
    leading.increment();
    if precision < RECIPROCAL_DIGITS / 2 {
        return long_division(&shift_left(&Natural::ONE, 2 * precision), &leading).0;
    }
    let half = precision / 2 + 2;
    let rough = reciprocal(divisor, half);
    let shortfall = &shift_left(&Natural::ONE, precision + half) - &(&leading * &rough);
    let correction = shift_right(&(&rough * &shift_right(&shortfall, half - 2).0), half + 2).0;
    &shift_left(&rough, precision - half) + &correction
}

fn divide_by_reciprocal(
    dividend: &Natural,
    divisor: &Natural,
    inverse: &Natural,
    precision: i64,
) -> (Natural, Natural) {
    let excess = count(dividend) - count(divisor);
    if excess > precision - GUARD_DIGITS {
        let places = excess / 2;
        let (high, rest) = divide_by_reciprocal(&shift_right(dividend, places).0, divisor, inverse, precision);
        let rest = &shift_left(&rest, places) + &last(dividend, places);
        let (low, rest) = divide_by_reciprocal(&rest, divisor, inverse, precision);
        return (&shift_left(&high, places) + &low, rest);
    }
    let mut quotient = shift_right(&(&shift_right(dividend, count(divisor) - 2).0 * inverse), precision + 2).0;
    let mut rest = dividend - &(&quotient * divisor);
    while rest >= *divisor {
        rest = &rest - divisor;
        quotient.increment();
    }
    (quotient, rest)
}
