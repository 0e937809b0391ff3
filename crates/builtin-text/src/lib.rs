//! The methods of `str`, `bytes` and `bytearray`, and the formatting languages.
//!
//! What the three types have in common is written once, over [`subject::Subject`].

#![deny(unsafe_code)]

mod binary;
mod format;
mod iterator;
mod options;
mod str;
mod subject;

pub use binary::{bytes_from_object, hex_with_separator};
pub use format::percent::format_str as percent_format;

use taipan_core::native::BUILTINS;
use taipan_core::prelude::*;

#[module_init(BUILTINS)]
fn add_classes(_t: &Thread, builtins: &Module) -> PyResult<()> {
    builtins.add_class::<Str>();
    builtins.add_class::<Bytes>();
    builtins.add_class::<ByteArray>();
    Ok(())
}

/// The string of one character that has this code point.
#[function(BUILTINS, "chr(i, /)")]
fn chr(t: &Thread, code: &Value) -> PyResult<Ref<Str>> {
    match u32::try_from(number::to_isize_clamped(t, code)?) {
        Ok(code @ ..=taipan_text::MAX_CODE_POINT) => Ok(Str::from_code_point(code)),
        _ => raise!(t, ValueError, "chr() arg not in range(0x110000)"),
    }
}

/// The code point of a string of one character, or the value of a single byte.
#[function(BUILTINS, "ord(character, /)")]
fn ord(t: &Thread, character: &Value) -> PyResult<u32> {
    let only = |text: Text| match text.len() {
        1 => Ok(text.at(0)),
        len => raise!(t, TypeError, "ord() expected a character, but string of length {len} found"),
    };
    if let Some(string) = character.downcast::<Str>() {
        only(string.as_text())
    } else if let Some(bytes) = binary::Binary::of(character) {
        only(Text::Latin1(&bytes))
    } else {
        raise!(t, TypeError, "ord() expected string of length 1, but {} found", character.type_name())
    }
}
