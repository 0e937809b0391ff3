//! Edits that build new text out of old.

use crate::{Text, TextBuf, TooLarge, Unit, search, with_units};

/// Replaces at most `limit` occurrences. `None` if there was nothing to replace.
pub fn replace(text: Text<'_>, old: Text<'_>, new: Text<'_>, limit: usize) -> Result<Option<TextBuf>, TooLarge> {
    let mut found = search::matches(text, old).take(limit).peekable();
    if found.peek().is_none() {
        return Ok(None);
    }
    if let (Text::Latin1(units), Text::Latin1(&[old]), Text::Latin1(&[new])) = (text, old, new)
        && limit >= units.len()
    {
        return Ok(Some(TextBuf::from_latin1(units.iter().map(|&unit| if unit == old { new } else { unit }).collect())));
    }
    let growth = new.len().saturating_sub(old.len());
    let mut out = TextBuf::new();
    if growth > 0 {
        // Counting a second time is cheaper than finding out too late that the result cannot fit.
        let count = if old.len() <= 1 || growth > 16 { search::count(text, old).min(limit) } else { 1 };
        out.try_reserve(growth.saturating_mul(count).saturating_add(text.len()))?;
    } else {
        out.try_reserve(text.len())?;
    }
    let mut copied = 0;
    for at in found {
        out.push_text(text.slice(copied..at));
        out.push_text(new);
        copied = at + old.len();
    }
    out.push_text(text.slice(copied..));
    Ok(Some(out))
}

/// Replaces each tab with spaces up to the next multiple of `tab_size`, or with nothing if that is zero.
pub fn expand_tabs(text: Text<'_>, tab_size: usize) -> Result<TextBuf, TooLarge> {
    let mut out = TextBuf::with_capacity(text.len());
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
    (0..count).map(|n| units[start.wrapping_add_signed(step * n as isize)]).collect()
}

/// How much of `spare` goes on the left for `center`. An odd one out goes left exactly when the width is odd too.
pub fn center_margin(spare: usize, width: usize) -> usize {
    spare / 2 + (spare & width & 1)
}
