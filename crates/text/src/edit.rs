//! Edits that build new text out of old.

use std::borrow::Cow;

use crate::buf::extend;
use crate::{Text, TextBuf, TooLarge, Unit, search, with_units};

/// Replaces at most `limit` occurrences of `old`. There is at least one, and the first is at `first`.
pub fn replace(text: Text<'_>, first: usize, old: Text<'_>, new: Text<'_>, limit: usize) -> Result<TextBuf, TooLarge> {
    Ok(match (text, new) {
        (Text::Latin1(text), Text::Latin1(new)) => replace_units(text, first, old, new, limit)?.into(),
        (Text::Ucs4(_), _) | (_, Text::Ucs4(_)) => {
            replace_units::<u32>(&widen(text), first, old, &widen(new), limit)?.into()
        }
        _ => replace_units::<u16>(&widen(text), first, old, &widen(new), limit)?.into(),
    })
}

fn widen<U: Unit>(text: Text<'_>) -> Cow<'_, [U]> {
    let convert = || {
        let mut units = vec![U::default(); text.len()];
        text.copy_to(&mut units);
        units
    };
    U::units(text).map_or_else(|| Cow::Owned(convert()), Cow::Borrowed)
}

fn replace_units<U: Unit>(
    text: &[U],
    first: usize,
    old: Text<'_>,
    new: &[U],
    limit: usize,
) -> Result<Vec<U>, TooLarge> {
    if let (1, &[new]) = (old.len(), new)
        && limit >= text.len()
    {
        let old = text[first];
        return Ok(text.iter().map(|&unit| if unit == old { new } else { unit }).collect());
    }
    // Counting beforehand is cheaper than finding out too late that the result cannot fit.
    let growth = new.len().saturating_sub(old.len());
    let expected = if growth > 16 { search::count(U::text(text), old) } else { 1 + text.len() / 16 };
    let mut out = Vec::new();
    out.try_reserve(growth.saturating_mul(expected.min(limit)).saturating_add(text.len()))?;
    let (mut copied, mut matches) = (0, search::matches(U::text(&text[first..]), old));
    for _ in 0..limit {
        let Some(at) = matches.next() else { break };
        extend(&mut out, &text[copied..first + at]);
        extend(&mut out, new);
        copied = first + at + old.len();
    }
    extend(&mut out, &text[copied..]);
    Ok(out)
}

/// Replaces each tab with spaces up to the next multiple of `tab_size`, or with nothing if that is zero.
pub fn expand_tabs(text: Text<'_>, tab_size: usize) -> Result<TextBuf, TooLarge> {
    let mut out = TextBuf::new();
    out.try_reserve(search::count(text, Text::ascii("\t")).saturating_mul(tab_size).saturating_add(text.len()))?;
    let (mut copied, mut column) = (0, 0);
    for tab in search::matches(text, Text::ascii("\t")) {
        let run = text.slice(copied..tab);
        column = with_units!(run, |units| units.iter().rposition(|unit| matches!(unit.code(), 0x0A | 0x0D)))
            .map_or(column + run.len(), |line_break| run.len() - line_break - 1);
        let spaces = column.checked_rem(tab_size).map_or(0, |past_stop| tab_size - past_stop);
        out.push_text(run);
        out.push_repeated(b' '.into(), spaces)?;
        (copied, column) = (tab + 1, column + spaces);
    }
    out.push_text(text.slice(copied..));
    Ok(out)
}

/// `count` characters, from `start` in steps of `step`. All of them are in range.
pub fn stride(text: Text<'_>, start: usize, step: isize, count: usize) -> TextBuf {
    with_units!(text, |units| TextBuf::from(stride_units(units, start, step, count)))
}

fn stride_units<U: Unit>(units: &[U], start: usize, step: isize, count: usize) -> Vec<U> {
    if step == -1 && count > 0 {
        return units[start + 1 - count..=start].iter().rev().copied().collect();
    }
    (0..count as isize).map(move |index| units[start.wrapping_add_signed(index * step)]).collect()
}

/// How much of `spare` goes on the left for `center`. An odd one out goes left exactly when the width is odd too.
pub fn center_margin(spare: usize, width: usize) -> usize {
    spare / 2 + (spare & width & 1)
}
