//! Iterating over a set, which must keep its length meanwhile.

use super::Table;
use crate::prelude::*;
use std::cell::Cell;

#[class("set_iterator")]
pub struct SetIterator {
    header: Header,
    /// Unset once the end was reached.
    set: Field<Option<Value>>,
    /// The table of `set`.
    table: *const Table,
    position: Cell<usize>,
    /// The set's length at the start, or `usize::MAX` once it was seen to differ.
    expected_len: Cell<usize>,
    remaining: Cell<usize>,
}

impl SetIterator {
    /// An iterator over `set`, if that is a set or a frozenset.
    #[inline]
    pub fn new(set: &Value) -> Option<Ref<Self>> {
        let (table, position) = (Table::of(set)?, Cell::new(0));
        let (set, len) = (Field::new(Some(set.clone())), Cell::new(table.len()));
        Some(Self { header: Header::new(), set, table, position, expected_len: len.clone(), remaining: len }.allocate())
    }

    pub fn duplicate(&self) -> Ref<Self> {
        let (position, expected_len, remaining) =
            (self.position.clone(), self.expected_len.clone(), self.remaining.clone());
        let set = Field::new(self.set.get());
        Self { header: Header::new(), set, table: self.table, position, expected_len, remaining }.allocate()
    }

    /// The borrow must end before `set` is written.
    #[inline(always)]
    fn table(&self) -> Option<&Table> {
        // SAFETY: the table lies inside the set, which the field keeps alive.
        self.set.is_set().then(|| unsafe { &*self.table })
    }

    pub fn remaining(&self) -> usize {
        if self.table().is_some_and(|table| table.len() == self.expected_len.get()) { self.remaining.get() } else { 0 }
    }

    #[inline(always)]
    pub fn advance(&self, t: &Thread) -> PyResult<Option<Value>> {
        let Some(table) = self.table() else { return Ok(None) };
        if table.len() != self.expected_len.get() {
            return Err(self.changed_size(t));
        }
        let mut position = self.position.get();
        let Some((item, _)) = table.next_entry(&mut position) else {
            self.set.set(None);
            return Ok(None);
        };
        self.position.set(position);
        self.remaining.set(self.remaining.get().saturating_sub(1));
        Ok(Some(item))
    }

    #[cold]
    fn changed_size(&self, t: &Thread) -> Raised {
        self.expected_len.set(usize::MAX);
        error!(t, RuntimeError, "Set changed size during iteration")
    }
}
