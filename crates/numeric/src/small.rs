//! Python's integer operations on machine words.
//!
//! `None` declines: the result overflows or the operation fails, and [`crate::big`] decides which.

/// Room for a word's decimal form, which `format` writes.
pub use itoa::Buffer as Decimal;

#[inline]
pub fn div_mod(a: i64, b: i64) -> Option<(i64, i64)> {
    let (quotient, remainder) = (a.checked_div(b)?, a.checked_rem(b)?);
    Some(if remainder != 0 && (remainder ^ b) < 0 { (quotient - 1, remainder + b) } else { (quotient, remainder) })
}

#[inline]
pub fn floor_div(a: i64, b: i64) -> Option<i64> {
    Some(div_mod(a, b)?.0)
}

#[inline]
pub fn modulo(a: i64, b: i64) -> Option<i64> {
    Some(div_mod(a, b)?.1)
}

/// Whether `value` is in the range where every integer is also a float.
#[inline]
pub fn is_exact_float(value: i64) -> bool {
    value.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS
}

#[inline]
pub fn true_div(a: i64, b: i64) -> Option<f64> {
    (b != 0 && is_exact_float(a) && is_exact_float(b)).then(|| a as f64 / b as f64)
}

#[inline]
pub fn pow(base: i64, exponent: i64) -> Option<i64> {
    base.checked_pow(u32::try_from(exponent).ok()?)
}

#[inline]
pub fn shl(value: i64, count: i64) -> Option<i64> {
    let shifted = value.checked_shl(u32::try_from(count).ok()?)?;
    (shifted >> count == value).then_some(shifted)
}

#[inline]
pub fn shr(value: i64, count: i64) -> Option<i64> {
    (count >= 0).then(|| value >> count.min(63))
}

/// `int.from_bytes`, for as many bytes as always fit two words.
#[inline]
pub fn from_bytes(bytes: &[u8], little_endian: bool, signed: bool) -> Option<i128> {
    if bytes.len() >= size_of::<i128>() {
        return None;
    }
    let leading = if little_endian { bytes.last() } else { bytes.first() };
    let extension = -i128::from(signed && leading.is_some_and(|&byte| byte >= 0x80));
    let append = |high: i128, &byte: &u8| high << 8 | i128::from(byte);
    Some(if little_endian { bytes.iter().rfold(extension, append) } else { bytes.iter().fold(extension, append) })
}

/// `divmod` on two words.
pub fn wide_div_mod(a: i128, b: i128) -> Option<(i128, i128)> {
    let quotient = a.checked_div(b)?;
    let remainder = a - quotient * b;
    Some(if remainder != 0 && (remainder ^ b) < 0 { (quotient - 1, remainder + b) } else { (quotient, remainder) })
}

/// `pow(base, exponent, modulus)`, for a positive modulus and an exponent that is not negative.
pub fn mod_pow(base: i64, exponent: i64, modulus: i64) -> Option<i64> {
    if exponent < 0 || modulus <= 0 {
        return None;
    }
    let multiply = |a: i64, b: i64| match a.checked_mul(b) {
        Some(product) => product % modulus,
        None => (a as u128 * b as u128 % modulus as u128) as i64,
    };
    let (mut result, mut square, mut remaining) = (1 % modulus, base.rem_euclid(modulus), exponent);
    while remaining != 0 {
        if remaining & 1 == 1 {
            result = multiply(result, square);
        }
        square = multiply(square, square);
        remaining >>= 1;
    }
    Some(result)
}

/// Stein's binary algorithm, after one division to even out the sizes.
pub fn gcd(a: u64, b: u64) -> u64 {
    let (mut a, larger) = (a.min(b), a.max(b));
    if a == 0 {
        return larger;
    }
    let mut b = larger % a;
    let shared_twos = (a | b).trailing_zeros();
    a >>= a.trailing_zeros();
    while b != 0 {
        b >>= b.trailing_zeros();
        (a, b) = (a.min(b), a.abs_diff(b));
    }
    a << shared_twos
}
