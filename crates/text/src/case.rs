//! Changing the case of text.

use crate::unicode::{self, Case};
use crate::{Text, TextBuf, Unit, with_units};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    Lower,
    Upper,
    Fold,
    Swap,
    Capitalize,
    Title,
}

/// Converts the ASCII letters of `source` into `target`, which is as long.
pub fn convert_ascii(conversion: Conversion, source: &[u8], target: &mut [u8]) {
    match conversion {
        Conversion::Lower | Conversion::Fold => flip_case(source, target, |word| case_bits(word, b'A')),
        Conversion::Upper => flip_case(source, target, |word| case_bits(word, b'a')),
        Conversion::Swap => flip_case(source, target, |word| case_bits(word | (ONES * 0x20), b'a')),
        Conversion::Capitalize => {
            convert_ascii(Conversion::Lower, source, target);
            target.iter_mut().take(1).for_each(u8::make_ascii_uppercase);
        }
        Conversion::Title => {
            let mut in_word = false;
            for (to, from) in target.iter_mut().zip(source) {
                *to = if in_word { from.to_ascii_lowercase() } else { from.to_ascii_uppercase() };
                in_word = from.is_ascii_alphabetic();
            }
        }
    }
}

const ONES: u64 = u64::from_ne_bytes([1; 8]);

/// The bit that tells the cases apart, in each byte that is one of the 26 from `first` on.
#[inline(always)]
fn case_bits(word: u64, first: u8) -> u64 {
    let reaches = |least: u8| (word & (ONES * 0x7F)) + ONES * u64::from(0x80 - least);
    (reaches(first) & !reaches(first + 26) & !word & (ONES * 0x80)) >> 2
}

/// Works a word at a time. The last one overlaps the one before, which leaves no bytes to do singly.
#[inline(always)]
fn flip_case(source: &[u8], target: &mut [u8], flips: impl Fn(u64) -> u64) {
    let convert = |bytes: [u8; 8]| (u64::from_ne_bytes(bytes) ^ flips(u64::from_ne_bytes(bytes))).to_ne_bytes();
    let Some((from, to)) = source.last_chunk().zip(target.last_chunk_mut()) else {
        return target.iter_mut().zip(source).for_each(|(to, &from)| *to = from ^ flips(from.into()) as u8);
    };
    *to = convert(*from);
    source.as_chunks().0.iter().zip(target.as_chunks_mut().0).for_each(|(from, to)| *to = convert(*from));
}

/// Applies the full Unicode mappings, so the result may be longer or of another width.
pub fn convert(conversion: Conversion, text: Text<'_>) -> TextBuf {
    with_units!(text, |units| convert_units(conversion, units))
}

fn convert_units<U: Unit>(conversion: Conversion, units: &[U]) -> TextBuf {
    const CAPITAL_SIGMA: u32 = 'Σ' as u32;
    let mut out = TextBuf::from(Vec::<U>::with_capacity(units.len()));
    for (at, code) in units.iter().map(|unit| unit.code()).enumerate() {
        let case = match conversion {
            Conversion::Upper => Case::Upper,
            Conversion::Fold => Case::Folded,
            Conversion::Swap if unicode::is_lower(code) => Case::Upper,
            Conversion::Swap if !unicode::is_upper(code) => {
                out.push(code);
                continue;
            }
            Conversion::Capitalize | Conversion::Title if at == 0 => Case::Title,
            Conversion::Title if !unicode::is_cased(units[at - 1].code()) => Case::Title,
            _ => Case::Lower,
        };
        if code == CAPITAL_SIGMA && case == Case::Lower && ends_word(U::text(units), at) {
            out.push_char('ς');
            continue;
        }
        let [first, rest @ ..] = unicode::to_case(code, case);
        out.push(first);
        if rest[0] != 0 {
            out.extend(rest.into_iter().filter(|&code| code != 0));
        }
    }
    out
}

/// Unicode's `Final_Sigma` condition.
fn ends_word(text: Text<'_>, at: usize) -> bool {
    let matters = |&code: &u32| !unicode::is_case_ignorable(code);
    text.slice(..at).chars().rfind(matters).is_some_and(unicode::is_cased)
        && !text.slice(at + 1..).chars().find(matters).is_some_and(unicode::is_cased)
}
