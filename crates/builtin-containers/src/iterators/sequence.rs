//! The methods of the iterators over lists, tuples, other sequences and callables.

use super::{builtin, index_state, reduce_indexed, self_iterating};
use taipan_core::list::{CallableIterator, ListIterator, SequenceIterator};
use taipan_core::prelude::*;
use taipan_core::tuple::TupleIterator;

self_iterating!(ListIterator, TupleIterator, SequenceIterator, CallableIterator);

#[slot(ListIterator, next)]
fn next_of_list(this: &ListIterator) -> Option<Value> {
    this.advance()
}

#[method(ListIterator, "__length_hint__(self, /)")]
fn remaining_of_list(this: &ListIterator) -> usize {
    this.list.get().map_or(0, |list| list.len().saturating_sub(this.index.get()))
}

#[method(ListIterator, "__reduce__(self, /)")]
fn reduce_of_list(t: &Thread, this: &ListIterator) -> PyResult {
    let iter = builtin(t, intern!("iter"))?;
    let state = this.list.get().map(Value::from).zip(isize::try_from(this.index.get()).ok());
    Ok(reduce_indexed(iter, state, List::new()))
}

/// A negative index is beyond the end of any list.
#[method(ListIterator, "__setstate__(self, object, /)")]
fn set_state_of_list(t: &Thread, this: &ListIterator, state: &Value) -> PyResult<()> {
    let index = index_state(t, state)?;
    this.list.get().inspect(|list| this.index.set(index.clamp(-1, list.len() as isize) as usize));
    Ok(())
}

#[slot(TupleIterator, next)]
fn next_of_tuple(this: &TupleIterator) -> Option<Value> {
    this.advance()
}

#[method(TupleIterator, "__length_hint__(self, /)")]
fn remaining_of_tuple(this: &TupleIterator) -> usize {
    this.tuple.get().map_or(0, |tuple| tuple.len() - this.index.get())
}

#[method(TupleIterator, "__reduce__(self, /)")]
fn reduce_of_tuple(t: &Thread, this: &TupleIterator) -> PyResult {
    let iter = builtin(t, intern!("iter"))?;
    Ok(reduce_indexed(iter, this.tuple.get().map(|tuple| (tuple.into(), this.index.get() as isize)), Tuple::empty()))
}

#[method(TupleIterator, "__setstate__(self, object, /)")]
fn set_state_of_tuple(t: &Thread, this: &TupleIterator, state: &Value) -> PyResult<()> {
    let index = index_state(t, state)?;
    this.tuple.get().inspect(|tuple| this.index.set(index.clamp(0, tuple.len() as isize) as usize));
    Ok(())
}

#[slot(SequenceIterator, next)]
fn next_of_sequence(t: &Thread, this: &SequenceIterator) -> PyResult<Option<Value>> {
    this.advance(t)
}

#[method(SequenceIterator, "__length_hint__(self, /)")]
fn remaining_of_sequence(t: &Thread, this: &SequenceIterator) -> PyResult {
    Ok(match this.sequence.get() {
        Some(sequence) if sequence.class().slots().length.get().is_none() => Value::not_implemented(),
        Some(sequence) => ops::length(t, &sequence)?.saturating_sub(this.index.get() as usize).into(),
        None => Value::small(0),
    })
}

#[method(SequenceIterator, "__reduce__(self, /)")]
fn reduce_of_sequence(t: &Thread, this: &SequenceIterator) -> PyResult {
    let iter = builtin(t, intern!("iter"))?;
    Ok(reduce_indexed(iter, this.sequence.get().zip(Some(this.index.get())), Tuple::empty()))
}

#[method(SequenceIterator, "__setstate__(self, object, /)")]
fn set_state_of_sequence(t: &Thread, this: &SequenceIterator, state: &Value) -> PyResult<()> {
    this.index.set(index_state(t, state)?.max(0));
    Ok(())
}

#[slot(CallableIterator, next)]
fn next_of_callable(t: &Thread, this: &CallableIterator) -> PyResult<Option<Value>> {
    this.advance(t)
}

#[method(CallableIterator, "__reduce__(self, /)")]
fn reduce_of_callable(t: &Thread, this: &CallableIterator) -> PyResult<(Value, Value)> {
    let iter = builtin(t, intern!("iter"))?;
    Ok((iter, this.source.get().map_or_else(|| (Tuple::empty(),).into(), Value::from)))
}
