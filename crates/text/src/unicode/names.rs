//! Character names, aliases and named sequences. Lookup ignores case but nothing else.

use super::rare::{parse_code, rows};
use crate::TextBuf;

pub fn name(code: u32) -> Option<String> {
    Some(unicode_names2::name(char::from_u32(code)?)?.to_string())
}

/// The character with this name or alias.
pub fn lookup(wanted: &str) -> Option<u32> {
    if !wanted.is_ascii() || !wanted.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    if let Some(hex) =
        wanted.split_at_checked(17).filter(|it| it.0.eq_ignore_ascii_case("TANGUT IDEOGRAPH-")).map(|it| it.1)
    {
        // These can be looked up, although `name` does not give them.
        return u32::from_str_radix(hex, 16)
            .ok()
            .filter(|code| hex.len() == 5 && matches!(code, 0x17000..=0x187F7 | 0x18D00..=0x18D08));
    }
    // The crate matches loosely, so its answer counts only if the name is the one asked for.
    unicode_names2::character(wanted)
        .filter(|&c| unicode_names2::name(c).is_some_and(|words| spells(words, wanted)))
        .map(u32::from)
        .or_else(|| find(include_str!("../../data/aliases.txt"), wanted).map(parse_code))
}

fn spells<'a>(mut words: impl Iterator<Item = &'a str>, wanted: &str) -> bool {
    let after = |rest, word: &str| str::split_at_checked(rest, word.len()).filter(|it| it.0.eq_ignore_ascii_case(word));
    words.try_fold(wanted, |rest, word| Some(after(rest, word)?.1)) == Some("")
}

/// The named sequence, which `unicodedata.lookup` accepts and `\N{...}` does not.
pub fn lookup_sequence(wanted: &str) -> Option<TextBuf> {
    Some(find(include_str!("../../data/sequences.txt"), wanted)?.split(' ').map(parse_code).collect())
}

fn find(source: &'static str, wanted: &str) -> Option<&'static str> {
    rows(source).find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, codes)| codes)
}
