//! The properties of characters, behind macros such as `Py_ISALPHA` and `Py_UNICODE_ISALPHA`.

use crate::prelude::*;
use taipan_text::unicode::{self, Case};

macro_rules! properties {
    ($($name:ident($code:ident) -> $ty:ty = $value:expr;)*) => {$(
        #[export]
        fn $name($code: u32) -> $ty {
            $value
        }
    )*};
}

properties! {
    _PyUnicode_IsAlpha(code) -> bool = unicode::is_alpha(code);
    _PyUnicode_IsDecimalDigit(code) -> bool = unicode::is_decimal(code);
    _PyUnicode_IsDigit(code) -> bool = unicode::is_digit(code);
    _PyUnicode_IsNumeric(code) -> bool = unicode::is_numeric(code);
    _PyUnicode_IsLowercase(code) -> bool = unicode::is_lower(code);
    _PyUnicode_IsUppercase(code) -> bool = unicode::is_upper(code);
    _PyUnicode_IsTitlecase(code) -> bool = unicode::is_title(code);
    _PyUnicode_IsPrintable(code) -> bool = unicode::is_printable(code);
    _PyUnicode_IsWhitespace(code) -> bool = unicode::is_space(code);
    _PyUnicode_IsLinebreak(code) -> bool = unicode::is_line_break(code);
    _PyUnicode_ToLowercase(code) -> u32 = unicode::simple_lower(code);
    _PyUnicode_ToUppercase(code) -> u32 = unicode::simple_upper(code);
    _PyUnicode_ToTitlecase(code) -> u32 = unicode::to_case(code, Case::Title)[0];
    _PyUnicode_ToDecimalDigit(code) -> c_int = unicode::decimal(code).map_or(-1, c_int::from);
    _PyUnicode_ToDigit(code) -> c_int = unicode::digit(code).map_or(-1, c_int::from);
    _PyUnicode_ToNumeric(code) -> f64 = unicode::numeric(code).unwrap_or(-1.0);
}

macro_rules! tables {
    ($($name:ident: [$ty:ty; $len:literal] = |$byte:ident| $entry:expr;)*) => {$(
        #[unsafe(no_mangle)]
        static $name: [$ty; $len] = {
            let (mut table, mut at) = ([0; $len], 0);
            while at < $len {
                let $byte = at as u8;
                (table[at], at) = ($entry, at + 1);
            }
            table
        };
    )*};
}

tables! {
    _Py_ctype_table: [u32; 256] = |byte| byte.is_ascii_lowercase() as u32
        | (byte.is_ascii_uppercase() as u32) << 1
        | (byte.is_ascii_digit() as u32) << 2
        | (matches!(byte, b'\t'..=b'\r' | b' ') as u32) << 3
        | (byte.is_ascii_hexdigit() as u32) << 4;
    _Py_ctype_tolower: [u8; 256] = |byte| byte.to_ascii_lowercase();
    _Py_ctype_toupper: [u8; 256] = |byte| byte.to_ascii_uppercase();
    _Py_ascii_whitespace: [u8; 128] = |byte| matches!(byte, b'\t'..=b'\r' | 0x1c..=b' ') as u8;
}

#[unsafe(no_mangle)]
static Py_hexdigits: Global<*const c_char> = Global::new(c"0123456789abcdef".as_ptr());
