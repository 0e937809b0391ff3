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
    const CASE_BIT: u8 = 0x20;
    match conversion {
        Conversion::Lower | Conversion::Fold => map_bytes(source, target, |byte| byte.to_ascii_lowercase()),
        Conversion::Upper => map_bytes(source, target, |byte| byte.to_ascii_uppercase()),
        Conversion::Swap => map_bytes(source, target, |byte| byte ^ (u8::from(byte.is_ascii_alphabetic()) * CASE_BIT)),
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

/// Works a vector at a time. The last one overlaps the one before, which leaves no bytes to do singly.
#[inline(always)]
fn map_bytes(source: &[u8], target: &mut [u8], convert: impl Fn(u8) -> u8) {
    let convert_all = |from: [u8; 16], to: &mut [u8; 16]| (0..16).for_each(|at| to[at] = convert(from[at]));
    let Some((from, to)) = source.last_chunk().zip(target.last_chunk_mut()) else {
        return target.iter_mut().zip(source).for_each(|(to, &from)| *to = convert(from));
    };
    convert_all(*from, to);
    source.as_chunks().0.iter().zip(target.as_chunks_mut().0).for_each(|(from, to)| convert_all(*from, to));
}

/// Applies the full Unicode mappings, so the result may be longer or of another width.
pub fn convert(conversion: Conversion, text: Text<'_>) -> TextBuf {
    with_units!(text, |units| convert_units(conversion, units))
}

fn convert_units<U: Unit>(conversion: Conversion, units: &[U]) -> TextBuf {
    const CAPITAL_SIGMA: u32 = 'Σ' as u32;
    let mut out = TextBuf::with_capacity(units.len());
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
