//! The iterator protocols.

use crate::attributes::give_found;
use crate::prelude::*;
use taipan_core::list::{CallableIterator, SequenceIterator};
use taipan_core::types::{Resumed, SlotId};

#[export]
fn PyObject_GetIter(t: &Thread, iterable: Borrowed) -> PyResult {
    ops::iter(t, &iterable)
}

#[export]
fn PyObject_GetAIter(t: &Thread, iterable: &Value) -> PyResult {
    ops::async_iter(t, iterable)
}

#[export]
fn PyIter_Check(object: Borrowed) -> bool {
    ops::is_iterator(&object)
}

#[export]
fn PyAIter_Check(object: Borrowed) -> bool {
    object.class().slots().has(SlotId::async_next)
}

#[export]
fn PyIter_Next(t: &Thread, iterator: Borrowed) -> PyResult<Option<Value>> {
    ops::next(t, &iterator)
}

#[export]
fn PyIter_NextItem(t: &Thread, iterator: Borrowed, out: Out<Option<Exposed>>) -> PyResult<bool> {
    give_found(out, || match ops::is_iterator(&iterator) {
        true => ops::next(t, &iterator),
        false => raise!(t, TypeError, "expected an iterator, got '{}'", iterator.class().full_name()),
    })
}

/// Whether the receiver yielded, and did not return.
#[export]
fn PyIter_Send(t: &Thread, receiver: &Value, sent: &Value, mut out: Out<Option<Exposed>>) -> PyResult<bool> {
    out.give(None);
    let (result, has_yielded) = match ops::send(t, receiver, sent)? {
        Resumed::Yielded(item) => (item, true),
        Resumed::Returned(result) => (result, false),
    };
    out.give(Some(result));
    Ok(has_yielded)
}

#[export]
fn PySeqIter_New(sequence: &Value) -> PyResult<Ref<SequenceIterator>> {
    ops::is_sequence(sequence).then(|| SequenceIterator::new(sequence.clone())).ok_or_else(bad_internal_call)
}

#[export]
fn PyCallIter_New(callable: &Value, sentinel: &Value) -> Ref<CallableIterator> {
    CallableIterator::new(callable.clone(), sentinel.clone())
}
