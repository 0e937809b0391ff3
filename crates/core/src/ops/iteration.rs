//! Iteration, plain and asynchronous.

use crate::list::{ListIterator, SequenceIterator};
use crate::prelude::*;
use crate::tuple::TupleIterator;
use crate::types::{Resumed, SlotId};

/// How many items a length hint may reserve room for; it may be far off.
const MOST_RESERVED: usize = 1 << 20;

#[inline]
pub fn is_iterator(value: &Value) -> bool {
    value.class().slots().has(SlotId::next)
}

/// Whether `iter` has a way to try, which may still fail.
#[inline]
pub fn is_iterable(value: &Value) -> bool {
    value.class().slots().has(SlotId::iter) || ops::is_sequence(value)
}

pub fn iter(t: &Thread, iterable: &Value) -> PyResult {
    if let Some(tuple) = iterable.downcast_exact::<Tuple>() {
        return Ok(TupleIterator::new(tuple.to_ref()).into());
    }
    let iterator = match iterable.class().slots().iter.get() {
        Some(iter) => iter(t, iterable)?,
        None if ops::is_sequence(iterable) => SequenceIterator::new(iterable.clone()).into(),
        None => raise!(t, TypeError, "'{}' object is not iterable", iterable.type_name()),
    };
    returned_iterator(t, iterator)
}

/// Checks what an `__iter__` returned.
#[inline]
pub fn returned_iterator(t: &Thread, result: Value) -> PyResult {
    if !is_iterator(&result) {
        raise!(t, TypeError, "iter() returned non-iterator of type '{}'", result.type_name());
    }
    Ok(result)
}

/// `None` is the end, with no exception pending.
#[inline]
pub fn next(t: &Thread, iterator: &Value) -> PyResult<Option<Value>> {
    if let Some(items) = iterator.downcast_exact::<ListIterator>() {
        return Ok(items.advance());
    }
    if let Some(items) = iterator.downcast_exact::<TupleIterator>() {
        return Ok(items.advance());
    }
    let Some(next) = iterator.class().slots().next.get() else { return Err(not_an_iterator(t, iterator)) };
    // Iterators that wrap iterators can be nested without limit.
    t.check_stack(" while iterating")?;
    // Every native loop over an endless iterator comes through here. Other threads get no turn, as programs count on
    // `tuple(dict)` and the like to be atomic.
    t.check_signals()?;
    next(t, iterator)
}

#[cold]
fn not_an_iterator(t: &Thread, object: &Value) -> Raised {
    error!(t, TypeError, "'{}' object is not an iterator", object.type_name())
}

/// The items of an iterable, with no iterator object for the built-in sequences.
pub enum Items<'a> {
    List(&'a List, usize),
    Tuple(std::slice::Iter<'a, Value>),
    Text(&'a Str, usize),
    Bytes(std::slice::Iter<'a, u8>),
    Iterator(Value),
}

impl<'a> Items<'a> {
    #[inline]
    pub fn of(t: &Thread, iterable: &'a Value) -> PyResult<Self> {
        Ok(match (iterable.downcast_exact::<List>(), iterable.downcast_exact::<Tuple>()) {
            (Some(list), _) => Self::List(list, 0),
            (_, Some(tuple)) => Self::Tuple(tuple.as_slice().iter()),
            _ if let Some(text) = iterable.downcast_exact::<Str>() => Self::Text(text, 0),
            _ if let Some(bytes) = iterable.downcast_exact::<Bytes>() => Self::Bytes(bytes.as_slice().iter()),
            _ => Self::Iterator(iter(t, iterable)?),
        })
    }

    #[inline(always)]
    pub fn advance(&mut self, t: &Thread) -> PyResult<Option<Value>> {
        match self {
            Self::List(list, at) => Ok(list.get(std::mem::replace(at, *at + 1))),
            Self::Tuple(items) => Ok(items.next().cloned()),
            Self::Text(text, at) => Ok(character(text, std::mem::replace(at, *at + 1))),
            Self::Bytes(bytes) => Ok(bytes.next().map(|&byte| byte.into())),
            Self::Iterator(iterator) => next(t, iterator),
        }
    }
}

#[inline(never)]
fn character(text: &Str, index: usize) -> Option<Value> {
    text.get(index).map(Value::from)
}

#[inline]
pub fn for_each(t: &Thread, iterable: &Value, mut visit: impl FnMut(Value) -> PyResult<()>) -> PyResult<()> {
    let mut items = Items::of(t, iterable)?;
    while let Some(item) = items.advance(t)? {
        visit(item)?;
    }
    Ok(())
}

pub fn collect(t: &Thread, iterable: &Value) -> PyResult<Vec<Value>> {
    let mut items = match Items::of(t, iterable)? {
        Items::List(list, _) => return Ok(list.to_vec()),
        Items::Tuple(items) => return Ok(items.as_slice().to_vec()),
        items => items,
    };
    let mut all = Vec::with_capacity(ops::length_hint(t, iterable, 8)?.min(MOST_RESERVED));
    while let Some(item) = items.advance(t)? {
        all.try_reserve(1).map_err(|_| exception::memory_error(t))?;
        all.push(item);
    }
    Ok(all)
}

/// One step of `yield from` or `await`.
pub fn send(t: &Thread, receiver: &Value, value: &Value) -> PyResult<Resumed> {
    let class = receiver.class();
    if let Some(send) = class.slots().send.get() {
        return send(t, receiver, value);
    }
    let step = match value.is_none() && is_iterator(receiver) {
        true => next_or_stop(t, receiver),
        false => call_method!(t, receiver, "send", value),
    };
    step.map(Resumed::Yielded).or_else(|_| exception::take_stop_iteration(t).map(Resumed::Returned))
}

/// `next(iterator)`, which keeps whatever the `StopIteration` carries.
pub fn next_or_stop(t: &Thread, iterator: &Value) -> PyResult {
    let class = iterator.class();
    if class.dispatches(SlotId::next) {
        return ops::call_special(t, iterator, intern!("__next__"), &[]);
    }
    match class.slots().send.get().filter(|_| is_iterator(iterator)) {
        Some(send) => match send(t, iterator, &Value::none())? {
            Resumed::Yielded(item) => Ok(item),
            Resumed::Returned(result) => Err(exception::stop_iteration(t, result)),
        },
        None => next(t, iterator)?.ok_or_else(|| exception::stop_iteration(t, Value::none())),
    }
}

/// `aiter(iterable)`.
pub fn async_iter(t: &Thread, iterable: &Value) -> PyResult {
    let Some(start) = iterable.class().slots().async_iter.get() else {
        raise!(t, TypeError, "'{}' object is not an async iterable", iterable.type_name());
    };
    let iterator = start(t, iterable)?;
    if !iterator.class().slots().has(SlotId::async_next) {
        raise!(t, TypeError, "aiter() returned not an async iterator of type '{}'", iterator.type_name());
    }
    Ok(iterator)
}

/// `anext(iterator)`.
pub fn async_next(t: &Thread, iterator: &Value) -> PyResult {
    match iterator.class().slots().async_next.get() {
        Some(next) => next(t, iterator),
        None => raise!(t, TypeError, "'{}' object is not an async iterator", iterator.type_name()),
    }
}
