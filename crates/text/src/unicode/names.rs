//! Character names, aliases and named sequences. Lookup ignores case but nothing else.

use super::rare::{parse_code, rows};
use crate::TextBuf;

/// Tangut ideographs are named by rule, which `unicode_names2` knows only for CJK ideographs and Hangul.
const TANGUT_PREFIX: &str = "TANGUT IDEOGRAPH-";

fn is_tangut(code: u32) -> bool {
    matches!(code, 0x17000..=0x187F7 | 0x18D00..=0x18D08)
}

pub fn name(code: u32) -> Option<String> {
    if is_tangut(code) {
        return Some(format!("{TANGUT_PREFIX}{code:X}"));
    }
    Some(unicode_names2::name(char::from_u32(code)?)?.to_string())
}

/// The character with this name or alias.
pub fn lookup(wanted: &str) -> Option<u32> {
    // The crate matches loosely, so its answer counts only if the name is the one asked for.
    let wanted = wanted.to_ascii_uppercase();
    let candidate = match wanted.strip_prefix(TANGUT_PREFIX) {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None if wanted.starts_with(|c: char| c.is_ascii_alphabetic()) && wanted.is_ascii() => {
            unicode_names2::character(&wanted).map(u32::from)
        }
        None => None,
    };
    candidate
        .filter(|&code| name(code).as_ref() == Some(&wanted))
        .or_else(|| find(include_str!("../../data/aliases.txt"), &wanted).map(parse_code))
}

/// The named sequence, which `unicodedata.lookup` accepts and `\N{...}` does not.
pub fn lookup_sequence(wanted: &str) -> Option<TextBuf> {
    Some(find(include_str!("../../data/sequences.txt"), wanted)?.split(' ').map(parse_code).collect())
}

fn find(source: &'static str, wanted: &str) -> Option<&'static str> {
    rows(source).find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, codes)| codes)
}
