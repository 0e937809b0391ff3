//! The properties that string methods consult for every character. `build.rs` packs them from `data/`.

use crate::{Text, Unit, with_units};

struct Record {
    flags: u16,
    /// Names are stored inline and padded with spaces, because pointers would need relocating at start-up.
    category: [u8; 2],
    bidirectional: [u8; 3],
    width: [u8; 2],
    combining: u8,
    digit: u8,
    /// For each [`Case`], the distance to the mapped character, or `EXPANDS` plus an index into `EXPANSIONS`.
    cases: [i32; 4],
}

include!(concat!(env!("OUT_DIR"), "/properties.rs"));

#[inline]
fn record(code: u32) -> &'static Record {
    let code = code.min(crate::MAX_CODE_POINT) as usize;
    let block = &BLOCKS[usize::from(BLOCK_NUMBERS[code >> BLOCK_BITS])];
    &RECORDS[usize::from(block[code % (1 << BLOCK_BITS)])]
}

#[inline]
fn flags(code: u32) -> u16 {
    match LATIN1_FLAGS.get(code as usize) {
        Some(&flags) => flags,
        None => record(code).flags,
    }
}

macro_rules! flag_tests {
    ($($(#[$doc:meta])* $name:ident = $mask:expr;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(code: u32) -> bool {
            flags(code) & $mask != 0
        }
    )*};
}

flag_tests! {
    is_alpha = 1 << 0;
    is_decimal = 1 << 1;
    is_digit = 1 << 2;
    is_numeric = 1 << 3;
    is_alnum = 0b1111;
    is_space = 1 << 4;
    /// Whether `str.splitlines` breaks here.
    is_line_break = 1 << 5;
    is_lower = 1 << 6;
    is_upper = 1 << 7;
    /// Title case proper, such as `ǅ`; not upper case.
    is_title = 1 << 8;
    is_cased = 1 << 9;
    is_case_ignorable = 1 << 10;
    is_printable = 1 << 11;
    /// `XID_Start`, and the underscore.
    is_identifier_start = 1 << 12;
    is_identifier_continue = 1 << 13;
    is_mirrored = 1 << 14;
}

pub fn is_identifier(text: Text<'_>) -> bool {
    with_units!(text, |units| units.split_first().is_some_and(|(first, rest)| {
        is_identifier_start(first.code()) && rest.iter().all(|unit| is_identifier_continue(unit.code()))
    }))
}

#[inline]
pub fn decimal(code: u32) -> Option<u8> {
    if code < 0x100 {
        return (code as u8).checked_sub(b'0').filter(|&digit| digit < 10);
    }
    is_decimal(code).then(|| record(code).digit)
}

#[inline]
pub fn digit(code: u32) -> Option<u8> {
    is_digit(code).then(|| record(code).digit)
}

fn unpadded(name: &'static [u8]) -> &'static str {
    str::from_utf8(name.trim_ascii_end()).expect("property names are ASCII")
}

pub fn category(code: u32) -> &'static str {
    unpadded(&record(code).category)
}

pub fn bidirectional(code: u32) -> &'static str {
    unpadded(&record(code).bidirectional)
}

pub fn east_asian_width(code: u32) -> &'static str {
    unpadded(&record(code).width)
}

#[inline]
pub fn combining(code: u32) -> u8 {
    if code < 0x300 { 0 } else { record(code).combining }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    Upper,
    Lower,
    Title,
    Folded,
}

/// The full mapping, without regard to context: one to three characters, padded with zeros.
#[inline]
pub fn to_case(code: u32, case: Case) -> [u32; 3] {
    match record(code).cases[case as usize] {
        distance @ ..EXPANDS => [code.wrapping_add_signed(distance), 0, 0],
        index => EXPANSIONS[(index - EXPANDS) as usize],
    }
}

/// The first character of the full mapping, which is what regular expressions compare.
#[inline]
pub fn simple_lower(code: u32) -> u32 {
    if code < 0x80 { (code as u8).to_ascii_lowercase().into() } else { to_case(code, Case::Lower)[0] }
}

/// The first character of the full mapping, which is what regular expressions compare.
#[inline]
pub fn simple_upper(code: u32) -> u32 {
    if code < 0x80 { (code as u8).to_ascii_uppercase().into() } else { to_case(code, Case::Upper)[0] }
}
