//! Division by a constant.

/// A multiplier and a shift such that `n / divisor` is the high word of the product, shifted, for every 63-bit `n`
/// (Granlund and Montgomery's method). There is none for a divisor under two.
pub fn reciprocal(divisor: u64) -> Option<(u64, u32)> {
    let log = (divisor as i64).checked_sub(1)?.checked_ilog2()? + 1;
    Some((((1u128 << (63 + log)) / u128::from(divisor) + 1) as u64, log - 1))
}

#[cfg(test)]
mod tests {
    #[test]
    fn reciprocals_divide_exactly() {
        let top = i64::MAX as u64;
        for divisor in (2..300).chain([1_000_000_007, 1 << 32, (1 << 61) - 1, (1 << 62) + 1, top]) {
            let (multiplier, shift) = super::reciprocal(divisor).unwrap();
            let last_multiple = top - top % divisor;
            for n in [0, 1, divisor - 1, divisor, top / 3, last_multiple - 1, last_multiple, top] {
                assert_eq!(
                    ((u128::from(n) * u128::from(multiplier)) >> 64) as u64 >> shift,
                    n / divisor,
                    "{n} / {divisor}"
                );
            }
        }
    }
}
