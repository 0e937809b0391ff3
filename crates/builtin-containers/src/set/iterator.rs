//! The methods of the iterator over a set or a frozenset.

use crate::iterators::{reduce_to_items, self_iterating};
use taipan_core::Set;
use taipan_core::prelude::*;
use taipan_core::set::{FrozenSet, SetIterator};

self_iterating!(SetIterator);

#[slot(Set, iter)]
#[slot(FrozenSet, iter)]
fn iter(this: &Value) -> Option<Ref<SetIterator>> {
    SetIterator::new(this)
}

#[slot(SetIterator, next)]
fn next(t: &Thread, this: &SetIterator) -> PyResult<Option<Value>> {
    this.advance(t)
}

#[method(SetIterator, "__length_hint__(self, /)")]
fn length_hint(this: &SetIterator) -> usize {
    this.remaining()
}

#[method(SetIterator, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &SetIterator) -> PyResult<(Value, Value)> {
    let copy = this.duplicate();
    reduce_to_items(t, || copy.advance(t))
}
