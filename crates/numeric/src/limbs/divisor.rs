//! Dividing many times by one word, with Möller and Granlund's multiplication by its reciprocal.

#[derive(Clone, Copy)]
pub struct Divisor {
    /// Shifted up until its top bit is set.
    scaled: u64,
    shift: u32,
    reciprocal: u64,
}

impl Divisor {
    #[inline]
    pub const fn new(divisor: u64) -> Self {
        let shift = divisor.leading_zeros();
        let scaled = divisor << shift;
        Self { scaled, shift, reciprocal: (u128::MAX / scaled as u128) as u64 }
    }

    /// The quotient, which must fit a word, and the remainder.
    #[inline(always)]
    pub fn div_rem(self, dividend: u128) -> (u64, u64) {
        let dividend = dividend << (self.shift % 64);
        let estimate = ((dividend >> 64) * u128::from(self.reciprocal)).wrapping_add(dividend);
        let quotient = ((estimate >> 64) as u64).wrapping_add(1);
        let rest = (dividend as u64).wrapping_sub(quotient.wrapping_mul(self.scaled));
        let excess = u64::from(rest > estimate as u64).wrapping_neg();
        let (quotient, rest) = (quotient.wrapping_add(excess), rest.wrapping_add(excess & self.scaled));
        if rest >= self.scaled {
            std::hint::cold_path();
            return (quotient + 1, (rest - self.scaled) >> self.shift);
        }
        (quotient, rest >> self.shift)
    }
}
