//! What counts as a letter, a space or a line break: the one way in which `bytes` methods differ from `str`'s.

use crate::{Text, Unit, unicode, with_units};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alphabet {
    /// For `bytes` and `bytearray`.
    Ascii,
    /// For `str`.
    Unicode,
}

/// The tests behind `isalpha` and its relatives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Alpha,
    Alnum,
    Decimal,
    Digit,
    Numeric,
    Space,
    Lower,
    Upper,
    Title,
}

impl Alphabet {
    #[inline(always)]
    pub fn is_space(self, code: u32) -> bool {
        match self {
            Self::Ascii => matches!(code, 0x09..=0x0D | 0x20),
            Self::Unicode => unicode::is_space(code),
        }
    }

    #[inline(always)]
    pub fn is_line_break(self, code: u32) -> bool {
        match self {
            Self::Ascii => matches!(code, 0x0A | 0x0D),
            Self::Unicode => unicode::is_line_break(code),
        }
    }

    /// The first code point that has no properties in this alphabet.
    #[inline]
    fn limit(self) -> u32 {
        if self == Self::Ascii { 0x80 } else { u32::MAX }
    }

    /// Whether `text` is not empty and belongs to `class`.
    #[inline]
    pub fn is(self, class: Class, text: Text<'_>) -> bool {
        !text.is_empty() && with_units!(text, |units| self.units_are(class, units))
    }

    fn units_are<U: Unit>(self, class: Class, units: &[U]) -> bool {
        use unicode::{is_lower, is_title, is_upper};
        let limit = self.limit();
        // Outside the alphabet a character behaves like NUL: it is in no class and has no case.
        let mut known = units.iter().map(|unit| unit.code()).map(|code| if code < limit { code } else { 0 });
        match class {
            Class::Alpha => known.all(unicode::is_alpha),
            Class::Alnum => known.all(unicode::is_alnum),
            Class::Decimal => known.all(unicode::is_decimal),
            Class::Digit => known.all(unicode::is_digit),
            Class::Numeric => known.all(unicode::is_numeric),
            Class::Space => units[plainly_blank_len(units)..].iter().all(|unit| self.is_space(unit.code())),
            Class::Lower => known.clone().any(is_lower) && !known.any(|code| is_upper(code) || is_title(code)),
            Class::Upper => known.clone().any(is_upper) && !known.any(|code| is_lower(code) || is_title(code)),
            Class::Title => is_title_cased(known),
        }
    }
}

/// The length of the leading blocks that have only ASCII whitespace. A block is tested at once.
#[inline]
fn plainly_blank_len<U: Unit>(units: &[U]) -> usize {
    const BLOCK: usize = 16;
    let is_blank =
        |block: &&[U; BLOCK]| block.iter().fold(true, |all, unit| all & Alphabet::Ascii.is_space(unit.code()));
    BLOCK * units.as_chunks().0.iter().take_while(is_blank).count()
}

/// Each run of cased characters starts with its only capital, and there is at least one run.
fn is_title_cased(codes: impl Iterator<Item = u32>) -> bool {
    let (mut in_word, mut any_word) = (false, false);
    for code in codes {
        let capital = unicode::is_upper(code) || unicode::is_title(code);
        let small = unicode::is_lower(code);
        if (capital && in_word) || (small && !in_word) {
            return false;
        }
        in_word = capital || small;
        any_word |= in_word;
    }
    any_word
}
