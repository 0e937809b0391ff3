//! Cutting text into pieces, and trimming its ends. Every result is a view of the input.

use crate::{Alphabet, Text, Unit, search, with_units};

/// The end of the text at which an operation starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Left,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ends {
    Left,
    Right,
    Both,
}

#[inline(always)]
fn trim<U: Unit>(mut units: &[U], ends: Ends, unwanted: impl Fn(u32) -> bool) -> Text<'_> {
    if ends != Ends::Right {
        units = &units[units.iter().take_while(|unit| unwanted(unit.code())).count()..];
    }
    if ends != Ends::Left {
        units = &units[..units.len() - units.iter().rev().take_while(|unit| unwanted(unit.code())).count()];
    }
    U::text(units)
}

#[inline]
pub fn strip_space(text: Text<'_>, ends: Ends, alphabet: Alphabet) -> Text<'_> {
    with_units!(text, |units| trim(units, ends, |code| alphabet.is_space(code)))
}

pub fn strip<'a>(text: Text<'a>, ends: Ends, unwanted: Text<'_>) -> Text<'a> {
    with_units!(text, |units| trim(units, ends, |code| search::find_char(unwanted, code).is_some()))
}

/// What comes before and after the occurrence of `separator` that is nearest to `from`.
#[inline]
pub fn partition<'a>(text: Text<'a>, separator: Text<'_>, from: End) -> Option<(Text<'a>, Text<'a>)> {
    let at = if from == End::Left { search::find(text, separator) } else { search::rfind(text, separator) }?;
    Some((text.slice(..at), text.slice(at + separator.len()..)))
}

/// The pieces between at most `limit` separators, in the order met. The separator is not empty.
#[inline]
pub fn split<'a>(text: Text<'a>, separator: Text<'a>, from: End, mut limit: usize) -> impl Iterator<Item = Text<'a>> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let Some((before, after)) = (limit > 0).then(|| partition(text, separator, from)).flatten() else {
            return Some(text);
        };
        limit -= 1;
        let (piece, remainder) = if from == End::Left { (before, after) } else { (after, before) };
        rest = Some(remainder);
        Some(piece)
    })
}

/// The pieces between at most `limit` runs of whitespace, in the order met.
#[inline]
pub fn words(mut rest: Text<'_>, alphabet: Alphabet, from: End, mut limit: usize) -> impl Iterator<Item = Text<'_>> {
    std::iter::from_fn(move || {
        let word;
        (word, rest) = with_units!(rest, |units| next_word(units, alphabet, from, limit == 0));
        limit = limit.saturating_sub(1);
        (!word.is_empty()).then_some(word)
    })
}

#[inline]
fn next_word<U: Unit>(units: &[U], alphabet: Alphabet, from: End, take_all: bool) -> (Text<'_>, Text<'_>) {
    let is_space = |unit: &U| alphabet.is_space(unit.code());
    if from == End::Left {
        let units = &units[units.iter().take_while(|unit| is_space(unit)).count()..];
        let end = if take_all { None } else { units.iter().position(is_space) };
        let (word, rest) = units.split_at(end.unwrap_or(units.len()));
        (U::text(word), U::text(rest))
    } else {
        let units = &units[..units.iter().rposition(|unit| !is_space(unit)).map_or(0, |last| last + 1)];
        let space = if take_all { None } else { units.iter().rposition(is_space) };
        let (rest, word) = units.split_at(space.map_or(0, |at| at + 1));
        (U::text(word), U::text(rest))
    }
}

#[inline]
pub fn lines(mut rest: Text<'_>, alphabet: Alphabet, keep_ends: bool) -> impl Iterator<Item = Text<'_>> {
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let found = with_units!(rest, |units| units.iter().position(|unit| alphabet.is_line_break(unit.code())));
        let (end, next) = match found {
            Some(at) if rest.has_at(at, b'\r') && rest.has_at(at + 1, b'\n') => (at, at + 2),
            Some(at) => (at, at + 1),
            None => (rest.len(), rest.len()),
        };
        let line = rest.slice(..if keep_ends { next } else { end });
        rest = rest.slice(next..);
        Some(line)
    })
}
