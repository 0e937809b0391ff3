//! Reading, assigning and deleting slices of a list.

use super::List;
use crate::prelude::*;
use crate::slice::{Bounds, Span};
use crate::tuple::slots;

/// Items that a change displaced and whose release could run Python. They go, last first, when this is dropped.
#[derive(Default)]
struct Displaced(Option<Ref<List>>);

impl Displaced {
    #[inline(always)]
    fn add(&mut self, item: Value) {
        if item.header().is_some_and(|header| header.refcount() == 1) {
            self.defer(item);
        }
    }

    #[inline(never)]
    fn defer(&mut self, item: Value) {
        self.0.get_or_insert_with(List::new).push(item);
    }
}

impl List {
    #[inline]
    pub fn slice(&self, t: &Thread, bounds: Bounds) -> PyResult<Ref<Self>> {
        // SAFETY: cloning and allocating run no Python.
        let items = unsafe { self.as_slice() };
        let span = bounds.within(items.len());
        if let Some(part) = span.contiguous() {
            return Self::from_slice(t, &items[part]);
        }
        // SAFETY: a span selects only indices below the length that it was made for.
        Self::try_from_fn(t, span.len, |at| unsafe { items.get_unchecked(span.index(at)) }.clone())
    }

    pub fn copy(&self, t: &Thread) -> PyResult<Ref<Self>> {
        self.slice(t, Bounds::ALL)
    }

    /// `self[bounds] = iterable`.
    #[inline]
    pub fn assign_slice(&self, t: &Thread, bounds: Bounds, iterable: &Value) -> PyResult<()> {
        let collected;
        let source = match (iterable.downcast_exact::<Self>(), iterable.downcast_exact::<Tuple>()) {
            // SAFETY: here and below, the source is not this list, and no Python runs until it has been copied.
            (Some(list), _) if !std::ptr::eq(list, self) => unsafe { list.as_slice() },
            (_, Some(tuple)) => tuple.as_slice(),
            _ => {
                collected = self.collect_source(t, iterable)?;
                // SAFETY: as above.
                unsafe { collected.as_slice() }
            }
        };
        let span = bounds.within(self.len());
        let mut displaced = Displaced::default();
        if source.len() == span.len {
            self.overwrite(span, source, &mut displaced);
        } else if span.step == 1 {
            self.splice(t, span.start as usize, span.len, source, &mut displaced)?;
        } else {
            let (given, wanted) = (source.len(), span.len);
            raise!(t, ValueError, "attempt to assign sequence of size {given} to extended slice of size {wanted}");
        }
        Ok(())
    }

    #[inline(never)]
    fn collect_source(&self, t: &Thread, iterable: &Value) -> PyResult<Ref<Self>> {
        if iterable.is(&self.as_value()) {
            return self.copy(t);
        }
        match t.catch::<exception::TypeError, _>(ops::iter(t, iterable))? {
            Some(iterator) => Self::from_iterable(t, &iterator),
            None => raise!(t, TypeError, "must assign iterable to extended slice"),
        }
    }

    #[inline]
    fn overwrite(&self, span: Span, source: &[Value], displaced: &mut Displaced) {
        let items = self.items.get();
        for (at, item) in source.iter().enumerate() {
            // SAFETY: the span lies within the list, and is as long as the source. No Python runs during the borrow.
            let slot = unsafe { items.add(span.index(at)).as_mut() };
            // An object that stays where it is needs no counting. Immediates are cheaper to store than to tell apart.
            if item.header().is_none() || !slot.is(item) {
                displaced.add(std::mem::replace(slot, item.clone()));
            }
        }
        self.admit_stored(span.indices());
    }

    /// Replaces the `removed` items from `start` on with a different number of others.
    #[inline(never)]
    fn splice(
        &self,
        t: &Thread,
        start: usize,
        removed: usize,
        source: &[Value],
        displaced: &mut Displaced,
    ) -> PyResult<()> {
        self.reserve(t, source.len().saturating_sub(removed))?;
        let following = self.len() - start - removed;
        // SAFETY: there is room for the new length. The removed items are moved out, those that follow move to their new
        // place, and the gap between is filled, all without running Python.
        unsafe {
            let gap = self.items.get().add(start);
            (0..removed).for_each(|at| displaced.add(gap.add(at).read()));
            gap.add(removed).copy_to(gap.add(source.len()), following);
            slots::clone_into(source, gap);
        }
        self.shorten_to(start + source.len() + following);
        self.admit_stored(start..start + source.len());
        Ok(())
    }

    /// `del self[bounds]`.
    pub fn delete_slice(&self, t: &Thread, bounds: Bounds) -> PyResult<()> {
        let span = bounds.within(self.len()).ascending();
        let mut displaced = Displaced::default();
        if span.len == 0 {
            return Ok(());
        }
        if span.step == 1 {
            return self.splice(t, span.start as usize, span.len, &[], &mut displaced);
        }
        for (removed, index) in span.indices().enumerate() {
            let kept_end = if removed + 1 == span.len { self.len() } else { span.index(removed + 1) };
            // SAFETY: the item is moved out, and those up to the next one to go move down into slots already vacated.
            unsafe {
                let slot = self.items.get().add(index);
                displaced.add(slot.read());
                slot.add(1).copy_to(slot.sub(removed), kept_end - index - 1);
            }
        }
        self.shorten_to(self.len() - span.len);
        Ok(())
    }
}
