//! The iterator over a set or a frozenset.

use super::AnySet;
use crate::iterators::{reduce_to_items, self_iterating};
use std::cell::Cell;
use taipan_core::Set;
use taipan_core::prelude::*;
use taipan_core::set::{FrozenSet, Table};

#[class("set_iterator")]
struct SetIterator {
    header: Header,
    /// Unset once the end was reached.
    set: Field<Option<Value>>,
    place: Cell<Place>,
}

#[derive(Clone, Copy)]
struct Place {
    position: usize,
    /// The set's length at the start, or `usize::MAX` once it was seen to differ.
    expected_len: usize,
    remaining: usize,
}

self_iterating!(SetIterator);

#[slot(Set, iter)]
#[slot(FrozenSet, iter)]
fn iter(this: AnySet) -> Ref<SetIterator> {
    let len = this.table.len();
    SetIterator::new(Some(this.object.clone()), Place { position: 0, expected_len: len, remaining: len })
}

impl SetIterator {
    fn new(set: Option<Value>, place: Place) -> Ref<Self> {
        Self { header: Header::new(), set: Field::new(set), place: Cell::new(place) }.allocate()
    }
}

#[slot(SetIterator, next)]
fn next(t: &Thread, this: &SetIterator) -> PyResult<Option<Value>> {
    let (set, mut place) = (this.set.get(), this.place.get());
    let Some(table) = set.as_ref().and_then(Table::of) else { return Ok(None) };
    if table.len() != place.expected_len {
        this.place.set(Place { expected_len: usize::MAX, ..place });
        raise!(t, RuntimeError, "Set changed size during iteration");
    }
    let entry = table.next_entry(&mut place.position);
    match entry {
        Some(_) => this.place.set(Place { remaining: place.remaining.saturating_sub(1), ..place }),
        None => this.set.set(None),
    }
    Ok(entry.map(|(item, _)| item))
}

#[method(SetIterator, "__length_hint__(self, /)")]
fn length_hint(this: &SetIterator) -> usize {
    let place = this.place.get();
    if this.set.get().as_ref().and_then(Table::of).is_some_and(|set| set.len() == place.expected_len) { place.remaining } else { 0 }
}

#[method(SetIterator, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &SetIterator) -> PyResult<(Value, Value)> {
    let copy = SetIterator::new(this.set.get(), this.place.get());
    reduce_to_items(t, || next(t, &copy))
}
