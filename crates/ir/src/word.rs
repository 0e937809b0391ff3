//! The words of immediate numbers.

use taipan_layout::tag;

pub(crate) fn tag_int(number: i64) -> Option<u64> {
    number.checked_mul(2).map(|doubled| doubled as u64 | tag::INT)
}

pub(crate) fn untag_int(word: u64) -> Option<i64> {
    (word & tag::INT != 0).then_some(word as i64 >> 1)
}

pub(crate) fn tag_float(number: f64) -> Option<u64> {
    let word = number.to_bits().wrapping_add(tag::FLOAT_BIAS).rotate_left(tag::FLOAT_ROTATION);
    (word & tag::MASK == tag::FLOAT && !number.is_nan()).then_some(word)
}

pub(crate) fn untag_float(word: u64) -> Option<f64> {
    let bits = word.rotate_right(tag::FLOAT_ROTATION).wrapping_sub(tag::FLOAT_BIAS);
    (word & tag::MASK == tag::FLOAT).then(|| f64::from_bits(bits))
}
