//! `reversed`, and the iterator that it gives for a list.

use super::{builtin, index_state, reduce_indexed, self_iterating};
use crate::arguments;
use std::cell::Cell;
use taipan_core::list::SequenceIterator;
use taipan_core::prelude::*;

self_iterating!(Reversed, ListReverseIterator);

/// An iterator over a sequence from its last item to its first.
#[class("reversed", subclassable)]
pub struct Reversed {
    header: Header,
    /// How many items precede the last one yielded.
    remaining: Cell<usize>,
    sequence: Field<Option<Value>>,
}

#[slot(Reversed, new, "reversed(sequence, /)")]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult {
    let sequence = &arguments::for_new::<Reversed>(t, class, args, 1, 1)?[0];
    if let Some(list) = sequence.downcast_exact::<List>() {
        return Ok(reverse_list(list).into());
    }
    match ops::lookup_special(t, sequence, intern!("__reversed__"))? {
        Some(method) if !method.is_none() => call!(t, &method),
        None if ops::is_sequence(sequence) => {
            let (remaining, sequence) = (Cell::new(ops::length(t, sequence)?), Field::new(Some(sequence.clone())));
            Ok(Reversed { header: Header::new(), remaining, sequence }.allocate_as(class).into())
        }
        _ => raise!(t, TypeError, "'{}' object is not reversible", sequence.type_name()),
    }
}

#[slot(Reversed, next)]
fn next(t: &Thread, this: &Reversed) -> PyResult<Option<Value>> {
    let item = match (this.sequence.get(), this.remaining.get().checked_sub(1)) {
        (Some(sequence), Some(index)) => {
            this.remaining.set(index);
            match (
                sequence.downcast_exact::<Tuple>(),
                sequence.downcast_exact::<Str>(),
                sequence.downcast_exact::<Bytes>(),
            ) {
                (Some(tuple), ..) => Ok(tuple.as_slice().get(index).cloned()),
                (_, Some(text), _) => Ok(text.get(index).map(Value::from)),
                (.., Some(bytes)) => Ok(bytes.as_slice().get(index).map(|&byte| byte.into())),
                _ => SequenceIterator::item_or_end(t, &sequence, index as isize),
            }
        }
        _ => Ok(None),
    };
    if !matches!(item, Ok(Some(_))) {
        this.sequence.set(None);
    }
    item
}

#[method(Reversed, "__length_hint__(self, /)")]
fn length_hint(t: &Thread, this: &Reversed) -> PyResult<usize> {
    let len = this.sequence.get().map_or(Ok(0), |sequence| ops::length(t, &sequence))?;
    Ok(if len < this.remaining.get() { 0 } else { this.remaining.get() })
}

#[method(Reversed, "__reduce__(self, /)")]
fn reduce(this: &Reversed) -> Value {
    reduce_indexed(
        this.class().into(),
        this.sequence.get().zip(Some(this.remaining.get() as isize - 1)),
        Tuple::empty(),
    )
}

/// How many items remain if the next is at `index`.
fn remaining_from(index: isize, len: usize) -> usize {
    (index.saturating_add(1).max(0) as usize).min(len)
}

#[method(Reversed, "__setstate__(self, state, /)")]
fn set_state(t: &Thread, this: &Reversed, state: &Value) -> PyResult<()> {
    let index = index_state(t, state)?;
    if let Some(sequence) = this.sequence.get() {
        this.remaining.set(remaining_from(index, ops::length(t, &sequence)?));
    }
    Ok(())
}

#[class("list_reverseiterator")]
pub struct ListReverseIterator {
    header: Header,
    pub remaining: Cell<usize>,
    pub list: Field<Option<Ref<List>>>,
}

impl ListReverseIterator {
    /// The next item is the one before index `remaining`.
    pub fn new(list: Ref<List>, remaining: usize) -> Ref<Self> {
        Self { header: Header::new(), remaining: Cell::new(remaining), list: Field::new(Some(list)) }.allocate()
    }
}

/// An iterator from the last item to the first.
#[method(List, "__reversed__(self, /)")]
fn reverse_list(this: &List) -> Ref<ListReverseIterator> {
    ListReverseIterator::new(this.to_ref(), this.len())
}

#[slot(ListReverseIterator, next)]
fn next_of_list(this: &ListReverseIterator) -> Option<Value> {
    let index = this.remaining.get().wrapping_sub(1);
    let item = this.list.get()?.get(index);
    match item {
        Some(_) => this.remaining.set(index),
        None => this.list.set(None),
    }
    item
}

#[method(ListReverseIterator, "__length_hint__(self, /)")]
fn length_hint_of_list(this: &ListReverseIterator) -> usize {
    if this.list.get().is_some_and(|list| list.len() >= this.remaining.get()) { this.remaining.get() } else { 0 }
}

#[method(ListReverseIterator, "__reduce__(self, /)")]
fn reduce_of_list(t: &Thread, this: &ListReverseIterator) -> PyResult {
    let reversed = builtin(t, intern!("reversed"))?;
    let state = this.list.get().map(Value::from).zip(this.remaining.get().checked_sub(1).map(|index| index as isize));
    Ok(reduce_indexed(reversed, state, List::new()))
}

#[method(ListReverseIterator, "__setstate__(self, object, /)")]
fn set_state_of_list(t: &Thread, this: &ListReverseIterator, state: &Value) -> PyResult<()> {
    let index = index_state(t, state)?;
    this.list.get().inspect(|list| this.remaining.set(remaining_from(index, list.len())));
    Ok(())
}
