//! What lists, tuples and their kin have in common: subscripts, search bounds and display.

use taipan_core::Slice;
use taipan_core::prelude::*;
use taipan_core::slice::Bounds;

pub enum Subscript {
    Index(isize),
    Slice(Bounds),
}

impl Subscript {
    /// `kind` names the sequence in the error.
    #[inline(always)]
    pub fn of(t: &Thread, key: &Value, kind: &str) -> PyResult<Self> {
        if let Some(index) = key.as_small() {
            return Ok(Self::Index(index as isize));
        }
        match key.downcast_exact::<Slice>() {
            Some(slice) => slice.bounds(t).map(Self::Slice),
            None => other_index(t, key, kind).map(Self::Index),
        }
    }
}

#[cold]
fn other_index(t: &Thread, key: &Value, kind: &str) -> PyResult<isize> {
    if !number::has_index(key) {
        raise!(t, TypeError, "{kind} indices must be integers or slices, not {}", key.type_name());
    }
    number::to_index(t, key, exception::IndexError::static_type())
}

/// Counts a negative index from the end. One before the start becomes a position that no sequence has.
#[inline(always)]
pub fn position(index: isize, len: usize) -> usize {
    if index < 0 { len.wrapping_add_signed(index) } else { index as usize }
}

/// Counts a negative index from the end, stopping at the start.
#[inline]
pub fn clamped_position(index: isize, len: usize) -> usize {
    if index < 0 { len.saturating_add_signed(index) } else { index as usize }
}

/// The `start` or `stop` of an `index` method.
#[derive(Clone, Copy)]
pub struct SearchBound(isize);

/// The positions that `start` and `stop` stand for. Without a stop, the search also covers items added meanwhile.
#[inline]
pub fn search_range(start: SearchBound, stop: Option<SearchBound>, len: usize) -> (usize, usize) {
    (clamped_position(start.0, len), stop.map_or(usize::MAX, |stop| clamped_position(stop.0, len)))
}

impl taipan_core::native::FromArg<'_> for SearchBound {
    #[inline]
    fn from_arg(t: &Thread, value: &Value, _: taipan_core::native::Parameter) -> PyResult<Self> {
        if let Some(index) = value.as_small() {
            return Ok(Self(index as isize));
        }
        if !number::has_index(value) {
            raise!(t, TypeError, "slice indices must be integers or have an __index__ method");
        }
        number::to_isize_clamped(t, value).map(Self)
    }
}

/// Counts the matches that `find` reports from each position on.
pub fn count_matches(mut find: impl FnMut(usize) -> PyResult<Option<usize>>) -> PyResult<usize> {
    let (mut from, mut count) = (0, 0);
    while let Some(found) = find(from)? {
        (from, count) = (found + 1, count + 1);
    }
    Ok(count)
}

pub fn push_repr(t: &Thread, out: &mut TextBuf, value: &Value) -> PyResult<()> {
    let mut push =
        |text: Text| out.try_reserve(text.len()).map(|()| out.push_text(text)).map_err(|_| exception::memory_error(t));
    match value.as_small() {
        Some(number) => push(Text::Latin1(itoa::Buffer::new().format(number).as_bytes())),
        None => push(ops::repr(t, value)?.as_text()),
    }
}

/// The reprs of `items`, separated by commas, between `open` and `close`. C may have left gaps among them.
pub fn display(
    t: &Thread,
    open: &str,
    items: impl IntoIterator<Item = impl Into<Option<Value>>>,
    close: &str,
) -> PyResult {
    let mut out = TextBuf::from(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push_latin1(b", ");
        }
        match item.into() {
            Some(item) => push_repr(t, &mut out, &item)?,
            None => out.push_latin1(b"<NULL>"),
        }
    }
    out.push_str(close);
    Ok(out.into())
}

/// What `__sizeof__` reports for a container with `bytes` of storage of its own.
pub fn size_with<T: Object>(container: &T, bytes: usize) -> usize {
    container.class().basic_size() + bytes
}
