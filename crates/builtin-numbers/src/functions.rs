//! The built-in functions `bin`, `oct`, `hex` and `round`.

use taipan_core::Float;
use taipan_core::native::BUILTINS;
use taipan_core::number::BigInt;
use taipan_core::prelude::*;
use taipan_numeric::big;

fn literal(number: &BigInt, radix: u8, prefix: &str) -> String {
    [if big::is_negative(number) { "-" } else { "" }, prefix, &big::magnitude_in_radix(number, radix)].concat()
}

/// Write an integer in base 2, with the prefix '0b'.
#[function(BUILTINS, "bin(integer, /)")]
fn bin(number: BigInt) -> String {
    literal(&number, 2, "0b")
}

/// Write an integer in base 8, with the prefix '0o'.
#[function(BUILTINS, "oct(integer, /)")]
fn oct(number: BigInt) -> String {
    literal(&number, 8, "0o")
}

/// Write an integer in base 16, with the prefix '0x'.
#[function(BUILTINS, "hex(integer, /)")]
fn hex(number: BigInt) -> String {
    literal(&number, 16, "0x")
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
