//! The case of a `str`, and the classes that its characters are in.

use taipan_core::prelude::*;
use taipan_core::str::{TextWriter, Width};
use taipan_text::case::{self, Conversion};
use taipan_text::{Alphabet, Class, Unit, unicode, with_units};

fn convert(t: &Thread, this: &Str, conversion: Conversion) -> PyResult<Ref<Str>> {
    match this.as_ascii().map(str::as_bytes) {
        Some(&[letter]) => {
            let mut converted = [0];
            case::convert_ascii(conversion, &[letter], &mut converted);
            Ok(Str::latin1(converted[0]).to_ref())
        }
        Some(ascii) => Str::build(t, ascii.len(), Width::Ascii, |out| {
            let TextWriter::Latin1(out) = out else { unreachable!("ASCII takes a byte a character") };
            case::convert_ascii(conversion, ascii, out);
        }),
        None => Str::try_from_text(t, case::convert(conversion, this.as_text()).as_text()),
    }
}

macro_rules! conversions {
    ($($signature:literal, $conversion:ident, $doc:literal;)*) => {$(
        const _: () = {
            #[doc = $doc]
            #[method(Str, $signature)]
            fn converted(t: &Thread, this: &Str) -> PyResult<Ref<Str>> {
                convert(t, this, Conversion::$conversion)
            }
        };
    )*};
}

conversions! {
    "lower(self, /)", Lower, "The string in lower case.";
    "upper(self, /)", Upper, "The string in upper case.";
    "casefold(self, /)", Fold, "The string with distinctions of case removed, for comparing.";
    "swapcase(self, /)", Swap, "The string with upper and lower case exchanged.";
    "capitalize(self, /)", Capitalize, "The string with its first character in title case and the rest in lower case.";
    "title(self, /)", Title, "The string with each run of cased characters capitalized.";
}

macro_rules! classes {
    ($($signature:literal, $class:ident, $doc:literal;)*) => {$(
        const _: () = {
            #[doc = $doc]
            #[method(Str, $signature)]
            fn is_in_class(this: &Str) -> bool {
                Alphabet::Unicode.is(Class::$class, this.as_text())
            }
        };
    )*};
}

classes! {
    "isalpha(self, /)", Alpha, "Whether the string is not empty and has only letters.";
    "isalnum(self, /)", Alnum, "Whether the string is not empty and has only letters and numeric characters.";
    "isdecimal(self, /)", Decimal, "Whether the string is not empty and has only decimal digits, of any script.";
    "isdigit(self, /)", Digit, "Whether the string is not empty and has only digits, which include superscripts.";
    "isnumeric(self, /)", Numeric, "Whether the string is not empty and has only characters with a numeric value.";
    "isspace(self, /)", Space, "Whether the string is not empty and has only whitespace.";
    "islower(self, /)", Lower, "Whether the string has cased characters, all of them in lower case.";
    "isupper(self, /)", Upper, "Whether the string has cased characters, all of them in upper case.";
    "istitle(self, /)", Title, "Whether the string has cased characters, and each run of them is capitalized.";
}

/// Whether every character is below U+0080.
#[method(Str, "isascii(self, /)")]
fn is_ascii(this: &Str) -> bool {
    this.is_ascii()
}

/// Whether the string has the form of a name. Keywords do too.
#[method(Str, "isidentifier(self, /)")]
fn is_identifier(this: &Str) -> bool {
    unicode::is_identifier(this.as_text())
}

/// Whether the string is free of control, separator and unassigned characters, apart from the space.
#[method(Str, "isprintable(self, /)")]
fn is_printable(this: &Str) -> bool {
    with_units!(this.as_text(), |units| units.iter().all(|unit| unicode::is_printable(unit.code())))
}
