//! The built-in functions `bin`, `oct`, `hex` and `round`.

use taipan_core::Float;
use taipan_core::native::BUILTINS;
use taipan_core::prelude::*;

/// Writes an integer with `bits` bits to a digit.
fn literal(t: &Thread, number: &Value, bits: u32, prefix: &str) -> PyResult {
    if let Some(small) = number.as_small() {
        let (mut text, mut rest) = ([0; 68], small.unsigned_abs());
        let mut start = text.len();
        while rest > 0 || start == text.len() {
            start -= 1;
            (text[start], rest) = (b"0123456789abcdef"[rest as usize & ((1 << bits) - 1)], rest >> bits);
        }
        text[start - 3..start].copy_from_slice(&[b'-', b'0', prefix.as_bytes()[1]]);
        return Ok(Str::from_ascii_bytes(&text[start - if small < 0 { 3 } else { 2 }..]).into());
    }
    let number = number::index(t, number)?;
    let mut text = String::with_capacity(80);
    text.extend(number::is_negative(&number).then_some('-'));
    text.push_str(prefix);
    crate::int::view(&number).limbs().write_digits(&mut text, bits);
    Ok(text.into())
}

/// Write an integer in base 2, with the prefix '0b'.
///
/// >>> bin(-6)
/// '-0b110'
#[function(BUILTINS, "bin(integer, /)")]
fn bin(t: &Thread, number: &Value) -> PyResult {
    literal(t, number, 1, "0b")
}

/// Write an integer in base 8, with the prefix '0o'.
///
/// >>> oct(493)
/// '0o755'
#[function(BUILTINS, "oct(integer, /)")]
fn oct(t: &Thread, number: &Value) -> PyResult {
    literal(t, number, 3, "0o")
}

/// Write an integer in base 16, with the prefix '0x'.
///
/// >>> hex(4095)
/// '0xfff'
#[function(BUILTINS, "hex(integer, /)")]
fn hex(t: &Thread, number: &Value) -> PyResult {
    literal(t, number, 4, "0x")
}

/// Round to an int, or to `ndigits` decimal places in the number's own type. `ndigits` may be negative.
#[function(BUILTINS, "round(number, ndigits=None)")]
fn round(t: &Thread, number: &Value, places: Option<&Value>) -> PyResult {
    if number.is_exactly::<Float>() {
        return crate::float::round(t, number, places);
    }
    match ops::lookup_special(t, number, intern!("__round__"))? {
        Some(method) => ops::call(t, &method, Args::new(places.map_or(&[], std::slice::from_ref))),
        None => raise!(t, TypeError, "type {} doesn't define __round__ method", number.type_name()),
    }
}
