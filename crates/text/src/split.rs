//! Cutting text into pieces, and trimming its ends. Every result is a view of the input.

use std::mem::replace;

use crate::search::count_while;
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

/// Removes and returns the longest prefix whose characters pass `test`.
#[inline(always)]
fn take_front<'a, U: Unit>(units: &mut &'a [U], test: impl Fn(u32) -> bool) -> &'a [U] {
    let mut len = 0;
    while len < units.len() && test(units[len].code()) {
        len += 1;
    }
    let taken;
    (taken, *units) = units.split_at(len);
    taken
}

#[inline(always)]
fn take_back<'a, U: Unit>(units: &mut &'a [U], test: impl Fn(u32) -> bool) -> &'a [U] {
    let mut kept = units.len();
    while kept > 0 && test(units[kept - 1].code()) {
        kept -= 1;
    }
    let taken;
    (*units, taken) = units.split_at(kept);
    taken
}

#[inline(always)]
fn trim<U: Unit>(mut units: &[U], ends: Ends, unwanted: impl Fn(u32) -> bool + Copy) -> Text<'_> {
    // Padding repeats one character, and goes a block at a time.
    let is_padding = |block: &[U; 16]| block[0] == block[15] && unwanted(block[0].code()) && *block == [block[0]; 16];
    if ends != Ends::Right {
        while let Some((_, rest)) = units.split_first_chunk().filter(|(block, _)| is_padding(block)) {
            units = rest;
        }
        take_front(&mut units, unwanted);
    }
    if ends != Ends::Left {
        while let Some((rest, _)) = units.split_last_chunk().filter(|(_, block)| is_padding(block)) {
            units = rest;
        }
        take_back(&mut units, unwanted);
    }
    U::text(units)
}

#[inline]
pub fn strip_space(text: Text<'_>, ends: Ends, alphabet: Alphabet) -> Text<'_> {
    with_units!(text, |units| trim(units, ends, |code| alphabet.is_space(code)))
}

pub fn strip<'a>(text: Text<'a>, ends: Ends, unwanted: Text<'_>) -> Text<'a> {
    match unwanted {
        Text::Latin1(&[only]) => with_units!(text, |units| trim(units, ends, |code| code == only.into())),
        _ => with_units!(text, |units| trim(units, ends, |code| search::find_char(unwanted, code).is_some())),
    }
}

/// What comes before and after the occurrence of `separator` that is nearest to `from`.
#[inline]
pub fn partition<'a>(text: Text<'a>, separator: Text<'_>, from: End) -> Option<(Text<'a>, Text<'a>)> {
    let at = if from == End::Left { search::find(text, separator) } else { search::rfind(text, separator) }?;
    Some((text.slice(..at), text.slice(at + separator.len()..)))
}

/// Visits the pieces between at most `limit` separators, in the order met. The separator is not empty.
#[inline]
pub fn split<'a, E>(
    text: Text<'a>,
    separator: Text<'_>,
    from: End,
    limit: usize,
    mut visit: impl FnMut(Text<'a>) -> Result<(), E>,
) -> Result<(), E> {
    if from == End::Left && separator.len() == 1 {
        let code = separator.at(0);
        return with_units!(text, |units| {
            let mut rest = units;
            for _ in 0..limit {
                let Some(at) = search::find_char(Unit::text(rest), code) else { break };
                visit(Unit::text(&rest[..at]))?;
                rest = &rest[at + 1..];
            }
            visit(Unit::text(rest))
        });
    }
    let (mut start, mut end) = (0, text.len());
    let mut matches = (from == End::Left).then(|| search::matches(text, separator));
    for _ in 0..limit {
        let found =
            if let Some(matches) = &mut matches { matches.next() } else { search::rfind(text.slice(..end), separator) };
        let Some(at) = found else { break };
        let after = at + separator.len();
        visit(text.slice(if from == End::Left {
            replace(&mut start, after)..at
        } else {
            after..replace(&mut end, at)
        }))?;
    }
    visit(text.slice(start..end))
}

/// Visits the pieces between at most `limit` runs of whitespace, in the order met.
#[inline]
pub fn words<'a, E>(
    text: Text<'a>,
    alphabet: Alphabet,
    from: End,
    mut limit: usize,
    mut visit: impl FnMut(Text<'a>) -> Result<(), E>,
) -> Result<(), E> {
    with_units!(text, |units| {
        let mut rest = units;
        while let word @ [_, ..] = take_word(&mut rest, alphabet, from, limit == 0) {
            visit(Unit::text(word))?;
            limit = limit.saturating_sub(1);
        }
        Ok(())
    })
}

#[inline(always)]
fn take_word<'a, U: Unit>(rest: &mut &'a [U], alphabet: Alphabet, from: End, take_all: bool) -> &'a [U] {
    let (is_space, word) = (|code| alphabet.is_space(code), |code| take_all || !alphabet.is_space(code));
    if from == End::Left {
        take_front(rest, is_space);
        take_front(rest, word)
    } else {
        take_back(rest, is_space);
        take_back(rest, word)
    }
}

#[inline]
pub fn lines<'a, E>(
    text: Text<'a>,
    alphabet: Alphabet,
    keep_ends: bool,
    mut visit: impl FnMut(Text<'a>) -> Result<(), E>,
) -> Result<(), E> {
    let mut rest = text;
    while !rest.is_empty() {
        let end = line_len(rest, alphabet);
        let next = rest.len().min(end + if rest.has_at(end, b'\r') && rest.has_at(end + 1, b'\n') { 2 } else { 1 });
        visit(rest.slice(..if keep_ends { next } else { end }))?;
        rest = rest.slice(next..);
    }
    Ok(())
}

#[inline(always)]
fn line_len(text: Text<'_>, alphabet: Alphabet) -> usize {
    // Many lines are short, and the first control character or other byte of note in a word is found without a loop.
    if let Text::Latin1(bytes) = text {
        const ONES: u64 = u64::from_ne_bytes([1; 8]);
        for (index, word) in bytes.as_chunks().0.iter().take(2).enumerate() {
            let word = u64::from_le_bytes(*word);
            let notable = (word.wrapping_sub(ONES * 0x1F) | word) & (ONES << 7);
            if notable != 0 {
                let at = index * 8 + notable.trailing_zeros() as usize / 8;
                if bytes[at] == b'\n' {
                    return at;
                }
                break;
            }
        }
    }
    // A cheap test, which vectorises, passes over most of the line.
    let is_plain = |code: u32| (code > 0x1E) & (code != 0x85) & (code | 1 != 0x2029);
    with_units!(text, |units| {
        let plain = count_while(units, |unit| is_plain(unit.code()));
        plain + take_front(&mut &units[plain..], |code| !alphabet.is_line_break(code)).len()
    })
}
