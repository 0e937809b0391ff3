//! The methods that `str`, `bytes` and `bytearray` share, once their arguments have been read as [`Text`].

use taipan_core::prelude::*;
use taipan_core::str::{Fits, TextWriter, Width};
use taipan_text::split::{self, End};
use taipan_text::{Alphabet, edit, search};

/// The receiver of a method, which decides what type the results have.
pub trait Subject {
    const ALPHABET: Alphabet;

    fn text(&self) -> Text<'_>;

    /// Whether removing characters could never make the result narrower.
    fn has_least_width(&self) -> bool;

    /// The result for a slice of `text`, which may be all of it.
    fn part(&self, part: Text) -> Value;

    fn copy(&self, t: &Thread, text: Text) -> PyResult;

    /// A result written in place, from the subject's characters and some that need `extra` as their width.
    fn build(&self, t: &Thread, len: usize, extra: Width, fill: impl FnOnce(TextWriter)) -> PyResult;

    #[inline(always)]
    fn whole(&self) -> Value {
        self.part(self.text())
    }
}

/// The `start` and `end` arguments of a search.
#[derive(Clone, Copy)]
pub struct Window(isize, isize);

impl Window {
    #[inline(always)]
    pub fn new(t: &Thread, start: Option<&Value>, end: Option<&Value>) -> PyResult<Self> {
        Ok(Self(Self::read_bound(t, start, 0)?, Self::read_bound(t, end, isize::MAX)?))
    }

    #[inline(always)]
    fn read_bound(t: &Thread, bound: Option<&Value>, default: isize) -> PyResult<isize> {
        let Some(bound) = bound else { return Ok(default) };
        match bound.as_small() {
            Some(small) => Ok(small as isize),
            None if number::has_index(bound) => number::to_isize_clamped(t, bound),
            None => raise!(t, TypeError, "slice indices must be integers or None or have an __index__ method"),
        }
    }

    /// The text in the window and its offset. `None` if the start is past the end, where even nothing is not found.
    #[inline(always)]
    fn over(self, text: Text<'_>) -> Option<(usize, Text<'_>)> {
        let resolve = |bound: isize| usize::try_from(bound).unwrap_or_else(|_| text.len().saturating_add_signed(bound));
        let (start, end) = (resolve(self.0), resolve(self.1).min(text.len()));
        (start <= end).then(|| (start, text.slice(start..end)))
    }

    #[inline(always)]
    pub fn find(self, text: Text, needle: Text, from: End) -> Option<usize> {
        let (offset, text) = self.over(text)?;
        Some(offset + if from == End::Left { search::find(text, needle) } else { search::rfind(text, needle) }?)
    }

    pub fn count(self, text: Text, needle: Text) -> usize {
        self.over(text).map_or(0, |(_, text)| search::count(text, needle))
    }

    #[inline(always)]
    pub fn has_affix(self, text: Text, affix: Text, at: End) -> bool {
        self.over(text).is_some_and(|(_, text)| has_affix(text, affix, at))
    }
}

#[inline(always)]
fn has_affix(text: Text, affix: Text, at: End) -> bool {
    if at == End::Left { search::starts_with(text, affix) } else { search::ends_with(text, affix) }
}

pub fn affix_method(at: End) -> &'static str {
    if at == End::Left { "startswith" } else { "endswith" }
}

/// What `find` returns.
#[inline]
pub fn position_or_minus_one(found: Option<usize>) -> isize {
    found.map_or(-1, |at| at as isize)
}

/// Where an index that may count from the end points. It may still be out of range.
#[inline]
pub fn resolve_index(index: isize, len: usize) -> usize {
    if index < 0 { len.wrapping_add_signed(index) } else { index as usize }
}

/// Reads a subscript that is not a slice. `None` if it is not an integer either.
#[inline(always)]
pub fn read_index(t: &Thread, key: &Value) -> PyResult<Option<isize>> {
    match key.as_small() {
        Some(index) => Ok(Some(index as isize)),
        None => {
            number::has_index(key).then(|| number::to_index(t, key, exception::IndexError::static_type())).transpose()
        }
    }
}

#[inline(never)]
pub fn slice(t: &Thread, this: &impl Subject, bounds: taipan_core::slice::Bounds) -> PyResult {
    let span = bounds.within(this.text().len());
    match (span.len, span.step) {
        (0, _) => Ok(this.part(this.text().slice(..0))),
        (len, 1) => Ok(this.part(this.text().slice(span.start as usize..).slice(..len))),
        (len, step) => this.copy(t, edit::stride(this.text(), span.start as usize, step, len).as_text()),
    }
}

pub fn repeat(t: &Thread, this: &impl Subject, count: isize, too_long: impl FnOnce() -> Raised) -> PyResult {
    let (text, count) = (this.text(), count.max(0));
    if count == 1 {
        return Ok(this.whole());
    }
    let len = count.checked_mul(text.len() as isize).ok_or_else(too_long)?;
    this.build(t, len as usize, Width::Ascii, |mut out| out.write_repeated(text, count as usize))
}

#[inline]
pub fn remove_affix(this: &impl Subject, affix: Text, at: End) -> Value {
    let text = this.text();
    this.part(match at {
        _ if !has_affix(text, affix, at) => text,
        End::Left => text.slice(affix.len()..),
        End::Right => text.slice(..text.len() - affix.len()),
    })
}

#[inline]
pub fn strip<S: Subject>(this: &S, ends: split::Ends, unwanted: Option<Text>) -> Value {
    this.part(match unwanted {
        Some(unwanted) => split::strip(this.text(), ends, unwanted),
        None => split::strip_space(this.text(), ends, S::ALPHABET),
    })
}

/// A negative limit means none.
#[inline]
fn limit(count: isize) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}

#[inline]
fn reject_empty(t: &Thread, separator: Text) -> PyResult<()> {
    if separator.is_empty() { Err(error!(t, ValueError, "empty separator")) } else { Ok(()) }
}

pub fn split<S: Subject>(t: &Thread, this: &S, separator: Option<Text>, most: isize, from: End) -> PyResult<Ref<List>> {
    let pieces = List::new();
    pieces.reserve(t, limit(most).min(7) + 1)?;
    if let Some(separator) = separator {
        reject_empty(t, separator)?;
        split::split(this.text(), separator, from, limit(most), |piece| pieces.try_push(t, this.part(piece)))?;
    } else {
        split::words(this.text(), S::ALPHABET, from, limit(most), |word| pieces.try_push(t, this.part(word)))?;
    }
    if from == End::Right {
        pieces.reverse();
    }
    Ok(pieces)
}

pub fn split_lines<S: Subject>(t: &Thread, this: &S, keep_ends: bool) -> PyResult<Ref<List>> {
    let lines = List::new();
    split::lines(this.text(), S::ALPHABET, keep_ends, |line| lines.try_push(t, this.part(line)))?;
    Ok(lines)
}

/// `middle` is the object that stands for the separator in the result.
pub fn partition(t: &Thread, this: &impl Subject, separator: Text, middle: Value, from: End) -> PyResult<Ref<Tuple>> {
    reject_empty(t, separator)?;
    let nothing = || this.part(this.text().slice(..0));
    Ok(Tuple::from_array(match (split::partition(this.text(), separator, from), from) {
        (Some((before, after)), _) => [this.part(before), middle, this.part(after)],
        (None, End::Left) => [this.whole(), nothing(), nothing()],
        (None, End::Right) => [nothing(), nothing(), this.whole()],
    }))
}

#[inline(always)]
pub fn replace(t: &Thread, this: &impl Subject, old: Text, new: Text, most: isize) -> PyResult {
    match search::find(this.text(), old) {
        Some(first) if most != 0 => replace_from(t, this, first, old, new, most),
        _ => Ok(this.whole()),
    }
}

#[inline(never)]
fn replace_from(t: &Thread, this: &impl Subject, first: usize, old: Text, new: Text, most: isize) -> PyResult {
    let text = this.text();
    // There is often just one occurrence, and then the result can be written in place.
    let rest = text.slice(first + old.len()..);
    if this.has_least_width() && (most == 1 || search::find(rest, old).is_none()) {
        return this.build(t, first + new.len() + rest.len(), new.width(), |mut out| {
            out.write(text.slice(..first));
            out.write(new);
            out.write(rest);
        });
    }
    this.copy(t, edit::replace(text, first, old, new, limit(most)).fits(t)?.as_text())
}

pub fn expand_tabs(t: &Thread, this: &impl Subject, tab_size: i32) -> PyResult {
    if search::find_char(this.text(), b'\t'.into()).is_none() {
        return Ok(this.whole());
    }
    this.copy(t, edit::expand_tabs(this.text(), tab_size.max(0) as usize).fits(t)?.as_text())
}

#[derive(Clone, Copy)]
pub enum Justify {
    Left,
    Right,
    Center,
    /// To the right, but with a leading sign kept in front.
    Number,
}

pub fn pad(t: &Thread, this: &impl Subject, width: isize, fill: u32, justify: Justify) -> PyResult {
    let (text, width) = (this.text(), width.max(0) as usize);
    let Some(spare @ 1..) = width.checked_sub(text.len()) else { return Ok(this.whole()) };
    let (sign, before) = match justify {
        Justify::Left => (0, 0),
        Justify::Right => (0, spare),
        Justify::Center => (0, edit::center_margin(spare, width)),
        Justify::Number => (usize::from(text.has_at(0, b'+') || text.has_at(0, b'-')), spare),
    };
    this.build(t, width, Width::of(fill), |mut out| {
        out.write(text.slice(..sign));
        out.fill(fill, before);
        out.write(text.slice(sign..));
        out.fill(fill, spare - before);
    })
}

/// The items that `join` is given. Those of a subclass of `list` or `tuple` come through its `__iter__`.
pub fn items_to_join(t: &Thread, iterable: &Value) -> PyResult<Vec<Value>> {
    if let Some(list) = iterable.downcast_exact::<List>() {
        return Ok(list.to_vec());
    }
    match t.catch::<exception::TypeError, _>(ops::iter(t, iterable))? {
        Some(iterator) => ops::collect(t, &iterator),
        None => raise!(t, TypeError, "can only join an iterable"),
    }
}
