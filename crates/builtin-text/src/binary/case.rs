//! The case and classes of bytes. Only ASCII has any.

use super::Binary;
use crate::subject::Subject;
use taipan_core::prelude::*;
use taipan_text::case::{self, Conversion};
use taipan_text::{Alphabet, Class};

fn convert(t: &Thread, this: &Binary, conversion: Conversion) -> PyResult {
    this.overwrite(t, this.len(), |out| case::convert_ascii(conversion, this, out))
}

macro_rules! conversions {
    ($($signature:literal, $conversion:ident, $doc:literal;)*) => {$(
        const _: () = {
            #[doc = $doc]
            #[method(Bytes, $signature)]
            #[method(ByteArray, $signature)]
            fn converted(t: &Thread, this: Binary) -> PyResult {
                convert(t, &this, Conversion::$conversion)
            }
        };
    )*};
}

conversions! {
    "lower(self, /)", Lower, "A copy with its ASCII letters in lower case.";
    "upper(self, /)", Upper, "A copy with its ASCII letters in upper case.";
    "swapcase(self, /)", Swap, "A copy with the case of its ASCII letters exchanged.";
    "capitalize(self, /)", Capitalize, "A copy with its first byte in upper case and the rest in lower case.";
    "title(self, /)", Title, "A copy with each run of ASCII letters capitalized.";
}

macro_rules! classes {
    ($($signature:literal, $class:ident, $doc:literal;)*) => {$(
        const _: () = {
            #[doc = $doc]
            #[method(Bytes, $signature)]
            #[method(ByteArray, $signature)]
            fn is_in_class(this: Binary) -> bool {
                Alphabet::Ascii.is(Class::$class, this.text())
            }
        };
    )*};
}

classes! {
    "isalpha(self, /)", Alpha, "Whether there are bytes, all of them ASCII letters.";
    "isalnum(self, /)", Alnum, "Whether there are bytes, all of them ASCII letters or digits.";
    "isdigit(self, /)", Digit, "Whether there are bytes, all of them ASCII digits.";
    "isspace(self, /)", Space, "Whether there are bytes, all of them ASCII whitespace.";
    "islower(self, /)", Lower, "Whether there are ASCII letters, all of them in lower case.";
    "isupper(self, /)", Upper, "Whether there are ASCII letters, all of them in upper case.";
    "istitle(self, /)", Title, "Whether there are ASCII letters, and each run of them is capitalized.";
}

/// Whether every byte is below 128.
#[method(Bytes, "isascii(self, /)")]
#[method(ByteArray, "isascii(self, /)")]
fn is_ascii(this: Binary) -> bool {
    this.is_ascii()
}
