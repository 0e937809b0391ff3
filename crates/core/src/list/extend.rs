//! Adding many items to a list at once.

use super::List;
use crate::Range;
use crate::dict::{Cursor, DictItemIterator, DictKeyIterator, DictValueIterator};
use crate::prelude::*;
use crate::set::SetIterator;
use crate::tuple::slots;
use taipan_text::{Unit, with_units};

/// An endless iterable can be interrupted after each so many items.
const ITEMS_PER_POLL: usize = 1 << 16;

impl List {
    pub fn extend(&self, t: &Thread, iterable: &Value) -> PyResult<()> {
        if let Some(list) = iterable.downcast_exact::<Self>().or_else(|| iterable.is(&self.as_value()).then_some(self))
        {
            return self.append_copies(t, list, 1);
        }
        if let Some(tuple) = iterable.downcast_exact::<Tuple>() {
            // SAFETY: that fills the room.
            return self.extend_with(t, tuple.len(), || unsafe { self.fill_from(tuple.as_slice()) });
        }
        if let Some(range) = iterable.downcast_exact::<Range>().and_then(Range::as_small) {
            return self.extend_by(t, range.len as usize, |index| range.at(index as i64).into());
        }
        if let Some(text) = iterable.downcast_exact::<Str>() {
            return with_units!(text.as_text(), |units| {
                self.extend_by(t, units.len(), |index| Str::from_code_point(units[index].code()).into())
            });
        }
        if let Some(bytes) = iterable.downcast_exact::<Bytes>().map(Bytes::as_slice) {
            return self.extend_by(t, bytes.len(), |index| bytes[index].into());
        }
        let iterator = ops::iter(t, iterable)?;
        let expected = ops::length_hint(t, iterable, 0)?;
        // A hint that cannot be true is ignored.
        if self.len() + expected <= isize::MAX as usize {
            self.reserve(t, expected)?;
        }
        self.drain_iterator(t, &iterator)?;
        self.shorten_to(self.len());
        Ok(())
    }

    /// The iterators of dicts and sets get loops of their own, with no call for each item.
    fn drain_iterator(&self, t: &Thread, iterator: &Value) -> PyResult<()> {
        if let Some(keys) = iterator.downcast_exact::<DictKeyIterator>() {
            self.take_whole_dict(t, &keys.cursor, Dict::key_at)?;
            self.drain(t, || keys.advance(t))
        } else if let Some(values) = iterator.downcast_exact::<DictValueIterator>() {
            self.take_whole_dict(t, &values.cursor, Dict::value_at)?;
            self.drain(t, || values.advance(t))
        } else if let Some(items) = iterator.downcast_exact::<DictItemIterator>() {
            self.drain(t, || Ok(items.advance(t)?.map(Value::from)))
        } else if let Some(items) = iterator.downcast_exact::<SetIterator>() {
            self.drain(t, || items.advance(t))
        } else {
            crate::hooks::TAKE_REMAINING.installed().map_or(Ok(()), |take| take(t, self, iterator))?;
            // Only a class that Python defined can change, or be changed for another.
            let fixed = iterator.class().slots().next.get().filter(|_| !iterator.class().is_heap());
            t.check_stack(" while iterating")?;
            self.drain(t, || {
                if self.len() % ITEMS_PER_POLL == ITEMS_PER_POLL - 1 {
                    t.check_signals()?;
                }
                fixed.unwrap_or(ops::next)(t, iterator)
            })
        }
    }

    /// Does nothing unless the cursor is still at the start.
    #[inline(always)]
    fn take_whole_dict(
        &self,
        t: &Thread,
        cursor: &Cursor,
        fetch: impl Fn(&Dict, usize) -> Option<Value>,
    ) -> PyResult<()> {
        let Some(dict) = cursor.take_if_unused() else { return Ok(()) };
        let mut positions = dict.next_position(0).unwrap_or(0)..;
        self.extend_by(t, dict.len(), |_| positions.find_map(|position| fetch(&dict, position)).unwrap_or_default())
    }

    /// `item` is called with each index in turn, and runs no Python.
    #[inline(always)]
    pub fn extend_by(&self, t: &Thread, count: usize, item: impl FnMut(usize) -> Value) -> PyResult<()> {
        // SAFETY: that fills the room.
        self.extend_with(t, count, || unsafe { self.fill(count, item) })
    }

    #[inline(always)]
    fn drain(&self, t: &Thread, mut next: impl FnMut() -> PyResult<Option<Value>>) -> PyResult<()> {
        // Known ahead, the length lets each store find its place without waiting for the one before.
        let mut len = self.len();
        while let Some(item) = next()? {
            if self.len() == len && len < self.capacity.get() && !self.is_exposed() {
                // SAFETY: the slot after the last item is within the capacity.
                unsafe { self.items.get().add(len).write(item) };
                len += 1;
                self.len.set(len);
            } else {
                self.try_push(t, item)?;
                len = self.len();
            }
        }
        Ok(())
    }

    /// Makes room for `count` items, and then has `fill` append them.
    #[inline(always)]
    fn extend_with(&self, t: &Thread, count: usize, fill: impl FnOnce()) -> PyResult<()> {
        self.reserve(t, count)?;
        let start = self.len();
        fill();
        self.admit_stored(start..start + count);
        Ok(())
    }

    /// `self *= times`.
    pub fn repeat_in_place(&self, t: &Thread, times: usize) -> PyResult<()> {
        let Some(copies) = times.checked_sub(1) else {
            self.clear();
            return Ok(());
        };
        self.append_copies(t, self, copies)
    }

    /// Appends the items of `source`, which may be this list, `copies` times.
    pub fn append_copies(&self, t: &Thread, source: &Self, copies: usize) -> PyResult<()> {
        let period = source.len();
        let count = period.checked_mul(copies).ok_or_else(|| exception::memory_error(t))?;
        // SAFETY: each arm fills the room. The source is looked at only once that is made, since it may have moved.
        self.extend_with(t, count, || unsafe {
            match &source.as_slice()[..period] {
                _ if count == 0 => {}
                [only] if only.header().is_none_or(Header::is_immortal) => {
                    let word = only.word();
                    self.fill(count, |_| Value::from_word(word));
                }
                items if copies == 1 => self.fill_from(items),
                items => {
                    slots::repeat_into(items, copies, self.items.get().add(self.len()));
                    self.len.set(self.len() + count);
                }
            }
        })
    }
}
