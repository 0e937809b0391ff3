//! Substring search, in linear time at worst.
//!
//! A search starts with no preparation, by comparing wherever the needle's first character occurs, since most
//! haystacks are short. Once that has wasted enough work, it hands the rest to an algorithm that needs setting up.

use memchr::memmem;

use crate::{Text, Unit, with_units};

/// The comparisons, in characters, that may be wasted before setting up pays.
const PATIENCE: usize = 64;
/// Below this length a plain loop beats the call to a vectorised routine.
const SHORT: usize = 16;

#[inline(always)]
pub fn find_char(haystack: Text<'_>, code: u32) -> Option<usize> {
    with_units!(haystack, |units| find_unit(units, narrow(code)?))
}

#[inline]
pub fn rfind_char(haystack: Text<'_>, code: u32) -> Option<usize> {
    with_units!(haystack, |units| rfind_unit(units, narrow(code)?))
}

#[inline(always)]
pub fn find(haystack: Text<'_>, needle: Text<'_>) -> Option<usize> {
    match needle.len() {
        0 => Some(0),
        1 => find_char(haystack, needle.at(0)),
        len if len > haystack.len() => None,
        _ => find_longer(haystack, needle),
    }
}

fn find_longer(haystack: Text<'_>, needle: Text<'_>) -> Option<usize> {
    with_units!(haystack, |units| with_needle(units, needle, find_units))
}

pub fn rfind(haystack: Text<'_>, needle: Text<'_>) -> Option<usize> {
    match needle.len() {
        0 => Some(haystack.len()),
        1 => rfind_char(haystack, needle.at(0)),
        len if len > haystack.len() => None,
        _ => with_units!(haystack, |units| with_needle(units, needle, rfind_units)),
    }
}

/// Where the matches that do not overlap start, from the left. An empty needle matches at every boundary.
#[inline]
pub fn matches<'a>(haystack: Text<'a>, needle: Text<'a>) -> Matches<'a> {
    let finder = match (haystack, needle) {
        (Text::Latin1(haystack), Text::Latin1(needle @ [_, _, ..])) if haystack.len() > 16 * PATIENCE => {
            Some(Box::new(memmem::Finder::new(needle)))
        }
        _ => None,
    };
    Matches { haystack, needle, finder, from: 0 }
}

pub struct Matches<'a> {
    haystack: Text<'a>,
    needle: Text<'a>,
    /// Set up once, for a long haystack.
    finder: Option<Box<memmem::Finder<'a>>>,
    from: usize,
}

impl Iterator for Matches<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.from > self.haystack.len() {
            return None;
        }
        let rest = self.haystack.slice(self.from..);
        let distance = match &self.finder {
            // Matches may stand side by side, as in padding, and then there is nothing to search.
            Some(_) if starts_with(rest, self.needle) => 0,
            Some(finder) => finder.find(rest.raw_bytes())?,
            None => find(rest, self.needle)?,
        };
        let at = self.from + distance;
        self.from = at + self.needle.len().max(1);
        Some(at)
    }
}

pub fn count(haystack: Text<'_>, needle: Text<'_>) -> usize {
    match needle.len() {
        0 => haystack.len() + 1,
        1 => with_units!(haystack, |units| narrow(needle.at(0)).map_or(0, |unit| count_unit(units, unit))),
        2 => with_units!(haystack, |units| {
            narrow(needle.at(0))
                .zip(narrow(needle.at(1)))
                .map_or(0, |(first, second)| count_pairs(units, first, second))
        }),
        _ => matches(haystack, needle).count(),
    }
}

#[inline(always)]
pub fn starts_with(text: Text<'_>, prefix: Text<'_>) -> bool {
    // Most prefixes are short or differ at once, and a loop settles those sooner than a call to `memcmp`.
    match (text, prefix) {
        _ if prefix.len() > text.len() => false,
        (Text::Latin1(text), Text::Latin1(prefix @ [first, ..])) if prefix.len() <= 8 || text[0] != *first => {
            text[0] == *first && matched_len(text, prefix) == prefix.len()
        }
        _ => text.slice(..prefix.len()) == prefix,
    }
}

#[inline(always)]
pub fn ends_with(text: Text<'_>, suffix: Text<'_>) -> bool {
    text.len().checked_sub(suffix.len()).is_some_and(|start| starts_with(text.slice(start..), suffix))
}

/// The length of the longest prefix that passes `test`, checking a block at a time so that it vectorises.
#[inline(always)]
pub(crate) fn count_while<T>(items: &[T], test: impl Fn(&T) -> bool) -> usize {
    let mut len = 0;
    while let Some(block) = items[len..].first_chunk::<SHORT>() {
        let mut all_pass = true;
        for item in block {
            all_pass &= test(item);
        }
        if !all_pass {
            break;
        }
        len += SHORT;
    }
    while len < items.len() && test(&items[len]) {
        len += 1;
    }
    len
}

#[inline]
fn narrow<U: Unit>(code: u32) -> Option<U> {
    (code <= U::MAX).then(|| U::from_code(code))
}

/// Runs `search` with the needle in the haystack's width. A needle that does not fit that width cannot occur.
#[inline]
fn with_needle<U: Unit>(haystack: &[U], needle: Text<'_>, search: fn(&[U], &[U]) -> Option<usize>) -> Option<usize> {
    if let Some(needle) = U::units(needle) {
        return search(haystack, needle);
    }
    if needle.width().unit_size() > size_of::<U>() {
        return None;
    }
    let (mut inline, mut spilled) = ([U::default(); SHORT], Vec::new());
    let converted = inline.get_mut(..needle.len()).unwrap_or_else(|| {
        spilled.resize(needle.len(), U::default());
        &mut spilled
    });
    needle.copy_to(converted);
    search(haystack, converted)
}

/// Has no early exit, so that it compiles to vector compares.
#[inline(always)]
fn block_has<U: Unit>(block: &[U; SHORT], wanted: U) -> bool {
    let mut found = false;
    for &unit in block {
        found |= unit == wanted;
    }
    found
}

#[inline(always)]
fn find_unit<U: Unit>(units: &[U], wanted: U) -> Option<usize> {
    match U::text(units) {
        Text::Latin1(bytes) => find_byte(bytes, wanted.code() as u8),
        _ => find_wide_unit(units, wanted),
    }
}

/// Short text is covered by two words, which may overlap. Longer text goes to `memchr` only after its first two.
#[inline(always)]
fn find_byte(bytes: &[u8], wanted: u8) -> Option<usize> {
    let in_word = |word: u64| {
        const ONES: u64 = u64::from_ne_bytes([1; 8]);
        let differences = word ^ (ONES * u64::from(wanted));
        let zero_bytes = differences.wrapping_sub(ONES) & !differences & (ONES << 7);
        (zero_bytes != 0).then_some(zero_bytes.trailing_zeros() as usize / 8)
    };
    let (near, far) = bytes.split_at(bytes.len().min(SHORT));
    if let (Some(first), Some(last)) = (near.first_chunk(), near.last_chunk()) {
        if let Some(at) = in_word(u64::from_le_bytes(*first)) {
            Some(at)
        } else if let Some(at) = in_word(u64::from_le_bytes(*last)) {
            Some(near.len() - 8 + at)
        } else if far.is_empty() {
            None
        } else {
            Some(SHORT + memchr::memchr(wanted, far)?)
        }
    } else if let (Some(first), Some(last)) = (near.first_chunk(), near.last_chunk()) {
        let at = in_word(u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last)) << 32)?;
        Some(if at < 4 { at } else { near.len() + at - 8 })
    } else {
        near.iter().position(|&byte| byte == wanted)
    }
}

/// After a first block, `memchr` skips to the next occurrence of the lowest byte that is set. If that was a false lead, it may be
/// a common byte, and blocks are compared from there on.
fn find_wide_unit<U: Unit>(units: &[U], wanted: U) -> Option<usize> {
    let telling_byte = wanted.code().to_le_bytes().into_iter().find(|&byte| byte != 0).unwrap_or(0);
    let mut at = 0;
    while let Some(block) = units[at..].first_chunk().filter(|block| !block_has(block, wanted)) {
        let is_first = at == 0;
        at += block.len();
        if is_first {
            at += memchr::memchr(telling_byte, bytemuck::cast_slice(&units[at..]))? / size_of::<U>();
        }
    }
    Some(at + units[at..].iter().position(|&unit| unit == wanted)?)
}

#[inline]
fn rfind_unit<U: Unit>(units: &[U], wanted: U) -> Option<usize> {
    if let (Text::Latin1(bytes), SHORT..) = (U::text(units), units.len()) {
        return memchr::memrchr(wanted.code() as u8, bytes);
    }
    let skipped = SHORT * units.as_rchunks().1.iter().rev().take_while(|block| !block_has(block, wanted)).count();
    units[..units.len() - skipped].iter().rposition(|&unit| unit == wanted)
}

fn count_unit<U: Unit>(units: &[U], wanted: U) -> usize {
    match U::text(units) {
        Text::Latin1(bytes) if bytes.len() > 2 * SHORT => memchr::memchr_iter(wanted.code() as u8, bytes).count(),
        _ => units.iter().filter(|&&unit| unit == wanted).count(),
    }
}

/// Counts a block at a time, which vectorises. Only a doubled character can overlap itself, and only in a block that has one.
fn count_pairs<U: Unit>(mut units: &[U], first: U, second: U) -> usize {
    const BLOCK: usize = 224;
    let mut total = 0;
    while let [_, following @ ..] = units {
        let starts = &units[..following.len().min(BLOCK)];
        let found =
            starts.iter().zip(following).fold(0, |found, (&a, &b)| found + u8::from((a == first) & (b == second)));
        let mut at = 0;
        if first != second || found == 0 {
            (total, at) = (total + usize::from(found), starts.len().max(1));
        }
        while at < starts.len() {
            if starts[at] == first && following[at] == first {
                (total, at) = (total + 1, at + 1);
            }
            at += 1;
        }
        units = &units[at..];
    }
    total
}

/// The length of the common prefix at a candidate position, where the first characters are known to match.
#[inline]
fn matched_len<U: Unit>(candidate: &[U], needle: &[U]) -> usize {
    let mut len = 1;
    while len < needle.len() && candidate[len] == needle[len] {
        len += 1;
    }
    len
}

/// Bytes have a vectorised fallback, which repays its set-up early. For wide text the fallback only bounds the worst case.
#[inline]
fn is_wasteful<U: Unit>(wasted: usize, advanced: usize, remaining: usize) -> bool {
    if size_of::<U>() == 1 { wasted > PATIENCE && remaining > PATIENCE } else { wasted > PATIENCE + 16 * advanced }
}

/// What trying a candidate costs beyond its comparisons, in the same unit.
const CANDIDATE_COST: usize = 8;

/// Passes over the blocks in which the needle's first character and its `other` never stand the right distance apart.
#[inline]
fn skip_to_pair<U: Unit>(haystack: &[U], needle: &[U], other: usize) -> usize {
    let (first, last) = (needle[0], needle[other]);
    let (starts, ends) = (haystack.as_chunks::<SHORT>().0, haystack[other..].as_chunks::<SHORT>().0);
    let has_both = |starts: &[U; SHORT], ends: &[U; SHORT]| {
        (0..SHORT).fold(false, |found, at| found | ((starts[at] == first) & (ends[at] == last)))
    };
    SHORT * starts.iter().zip(ends).take_while(|(starts, ends)| !has_both(starts, ends)).count()
}

fn find_units<U: Unit>(haystack: &[U], needle: &[U]) -> Option<usize> {
    let starts = &haystack[..=haystack.len() - needle.len()];
    let (mut at, mut wasted, mut matched) = (0, 0, 0);
    while !is_wasteful::<U>(wasted, at, haystack.len() - at) {
        // The character that told the last candidate apart is the likeliest to rule out more.
        if wasted > 0 && (size_of::<U>() > 1 || haystack.len() - at <= PATIENCE) {
            at += skip_to_pair(&haystack[at..], needle, matched);
        }
        if *starts.get(at)? != needle[0] {
            at += find_unit(&starts[at..], needle[0])?;
        }
        matched = matched_len(&haystack[at..], needle);
        if matched == needle.len() {
            return Some(at);
        }
        wasted += matched + CANDIDATE_COST;
        at += 1;
    }
    let rest = &haystack[at..];
    let found = match (U::text(rest), U::text(needle)) {
        (Text::Latin1(rest), Text::Latin1(needle)) => memmem::find(rest, needle),
        (rest, needle) => knuth_morris_pratt(&mut rest.chars(), needle.chars().collect()),
    };
    Some(at + found?)
}

fn rfind_units<U: Unit>(haystack: &[U], needle: &[U]) -> Option<usize> {
    let all_starts = haystack.len() - needle.len() + 1;
    let (mut starts, mut wasted) = (all_starts, 0);
    while !is_wasteful::<U>(wasted, all_starts - starts, starts + needle.len()) {
        starts = rfind_unit(&haystack[..starts], needle[0])?;
        let matched = matched_len(&haystack[starts..], needle);
        if matched == needle.len() {
            return Some(starts);
        }
        wasted += matched + CANDIDATE_COST;
    }
    match (U::text(&haystack[..starts + needle.len() - 1]), U::text(needle)) {
        (Text::Latin1(rest), Text::Latin1(needle)) => memmem::rfind(rest, needle),
        (rest, needle) => {
            let from_end = knuth_morris_pratt(&mut rest.chars().rev(), needle.chars().rev().collect())?;
            Some(rest.len() - from_end - needle.len())
        }
    }
}

fn knuth_morris_pratt(haystack: &mut dyn Iterator<Item = u32>, needle: Vec<u32>) -> Option<usize> {
    // `borders[n]` is the length of the longest proper prefix of `needle[..=n]` that is also its suffix.
    let advance = |borders: &[usize], mut matched: usize, code: u32| {
        while matched > 0 && needle[matched] != code {
            matched = borders[matched - 1];
        }
        matched + usize::from(needle[matched] == code)
    };
    let mut borders = vec![0];
    for (previous, &code) in needle[1..].iter().enumerate() {
        borders.push(advance(&borders, borders[previous], code));
    }
    let mut matched = 0;
    for (at, code) in haystack.enumerate() {
        matched = advance(&borders, matched, code);
        if matched == needle.len() {
            return Some(at + 1 - matched);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Random;

    #[test]
    fn agrees_with_trying_every_position() {
        let mut random = Random::new();
        for round in 0..6000 {
            // Long runs of one letter force the fallbacks.
            let letters = random.letters(if round % 2 == 0 { 30 } else { 1 });
            let (haystack, needle) = (
                random.text(&letters, if round % 20 == 0 { 3000 } else { 300 }),
                random.text(&letters, if round % 2 == 0 { 40 } else { 5 }),
            );
            let (haystack, needle) = (haystack.as_text(), needle.as_text());
            let starts = 0..(haystack.len() + 1).saturating_sub(needle.len());
            let found: Vec<_> = starts.filter(|&at| haystack.slice(at..at + needle.len()) == needle).collect();
            assert_eq!(find(haystack, needle), found.first().copied(), "{needle:?} in {haystack:?}");
            assert_eq!(rfind(haystack, needle), found.last().copied(), "{needle:?} in {haystack:?}");
            let mut apart = found;
            apart.dedup_by(|later, earlier| *later < *earlier + needle.len());
            assert_eq!(matches(haystack, needle).collect::<Vec<_>>(), apart);
            assert_eq!(count(haystack, needle), apart.len());
        }
    }
}
