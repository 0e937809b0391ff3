//! The iterator over a list, and the two that `iter` makes for objects that have none of their own.
//!
//! Each lets go of its source at the end, and stays exhausted whatever happens to that.

use crate::prelude::*;
use std::cell::Cell;

#[class("list_iterator")]
pub struct ListIterator {
    header: Header,
    pub index: Cell<usize>,
    pub list: Field<Option<Ref<List>>>,
}

impl ListIterator {
    #[inline]
    pub fn new(list: Ref<List>) -> Ref<Self> {
        Self { header: Header::new(), index: Cell::new(0), list: Field::new(Some(list)) }.allocate()
    }

    #[inline(always)]
    pub fn advance(&self) -> Option<Value> {
        // SAFETY: the borrow ends before the field is written.
        let item = unsafe { self.list.peek() }.as_ref()?.get(self.index.get());
        match item {
            Some(_) => self.index.set(self.index.get() + 1),
            None => self.list.set(None),
        }
        item
    }
}

/// Steps through an object by subscripting it with 0, 1, 2 and so on.
#[class("iterator")]
pub struct SequenceIterator {
    header: Header,
    pub index: Cell<isize>,
    pub sequence: Field<Option<Value>>,
}

impl SequenceIterator {
    pub fn new(sequence: Value) -> Ref<Self> {
        Self { header: Header::new(), index: Cell::new(0), sequence: Field::new(Some(sequence)) }.allocate()
    }

    pub fn advance(&self, t: &Thread) -> PyResult<Option<Value>> {
        let Some(sequence) = self.sequence.get() else { return Ok(None) };
        if self.index.get() == isize::MAX {
            raise!(t, OverflowError, "iter index too large");
        }
        let item = Self::item_or_end(t, &sequence, self.index.get())?;
        match item {
            Some(_) => self.index.set(self.index.get().saturating_add(1)),
            None => self.sequence.set(None),
        }
        Ok(item)
    }

    /// `sequence[index]`, or `None` if that raises one of the exceptions that end an iteration.
    pub fn item_or_end(t: &Thread, sequence: &Value, index: isize) -> PyResult<Option<Value>> {
        let item = t.catch::<exception::IndexError, _>(ops::get_item(t, sequence, &index.into()));
        Ok(t.catch::<exception::StopIteration, _>(item)?.flatten())
    }
}

/// Calls a function until it returns the sentinel.
#[class("callable_iterator")]
pub struct CallableIterator {
    header: Header,
    /// The function and the sentinel.
    pub source: Field<Option<(Value, Value)>>,
}

impl CallableIterator {
    pub fn new(callable: Value, sentinel: Value) -> Ref<Self> {
        Self { header: Header::new(), source: Field::new(Some((callable, sentinel))) }.allocate()
    }

    pub fn advance(&self, t: &Thread) -> PyResult<Option<Value>> {
        let Some((callable, sentinel)) = self.source.get() else { return Ok(None) };
        t.check_stack(" while calling a Python object")?;
        // The call may itself have exhausted this iterator.
        if let Some(item) = t.catch::<exception::StopIteration, _>(ops::call(t, &callable, Args::default()))?
            && self.source.is_set()
            && !ops::same_or_equal(t, &sentinel, &item)?
        {
            return Ok(Some(item));
        }
        self.source.set(None);
        Ok(None)
    }
}
