//! Making and advancing iterators.

use taipan_bytecode::CodeFlags;
use taipan_core::generator::{Coroutine, Generator};
use taipan_core::list::CallableIterator;
use taipan_core::native::BUILTINS;
use taipan_core::prelude::*;
use taipan_core::types::Resumed;

/// An iterator over an object. With a sentinel, one that calls the object until it returns the sentinel.
#[function(BUILTINS, "iter(object, sentinel=?, /)")]
fn iter(t: &Thread, object: &Value, sentinel: Option<Value>) -> PyResult {
    match sentinel {
        None => ops::iter(t, object),
        Some(_) if !ops::is_callable(object) => raise!(t, TypeError, "iter(v, w): v must be callable"),
        Some(sentinel) => Ok(CallableIterator::new(object.clone(), sentinel).into()),
    }
}

/// An iterator's next item. At the end, return the default, or raise StopIteration without one.
#[function(BUILTINS, "next(iterator, default=?, /)")]
fn next(t: &Thread, iterator: &Value, default: Option<&Value>) -> PyResult {
    match default {
        Some(default) => Ok(ops::next(t, iterator)?.unwrap_or_else(|| default.clone())),
        None => ops::next_or_stop(t, iterator),
    }
}

fn has_item_with_truth(t: &Thread, iterable: &Value, truth: bool) -> PyResult<bool> {
    let mut items = ops::Items::of(t, iterable)?;
    while let Some(item) = items.advance(t)? {
        if ops::truth(t, &item)? == truth {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Tell whether some item is true.
#[function(BUILTINS, "any(iterable, /)")]
fn any(t: &Thread, iterable: &Value) -> PyResult<bool> {
    has_item_with_truth(t, iterable, true)
}

/// Tell whether no item is false.
#[function(BUILTINS, "all(iterable, /)")]
fn all(t: &Thread, iterable: &Value) -> PyResult<bool> {
    Ok(!has_item_with_truth(t, iterable, false)?)
}

/// An asynchronous iterator over an object.
#[function(BUILTINS, "aiter(async_iterable, /)")]
fn aiter(t: &Thread, iterable: &Value) -> PyResult {
    ops::async_iter(t, iterable)
}

/// Something to await for an asynchronous iterator's next item. At the end it gives the default, if there is one.
#[function(BUILTINS, "anext(aiterator, default=?, /)")]
fn anext(t: &Thread, iterator: &Value, default: Option<Value>) -> PyResult {
    let awaitable = ops::async_next(t, iterator)?;
    Ok(match default {
        Some(default) => NextOrDefault { header: Header::new(), awaitable, default }.allocate().into(),
        None => awaitable,
    })
}

#[class("anext_awaitable")]
struct NextOrDefault {
    header: Header,
    awaitable: Value,
    default: Value,
}

impl NextOrDefault {
    fn iterator(&self, t: &Thread) -> PyResult {
        let awaitable = &self.awaitable;
        let Some(start) = awaitable.class().slots().awaitable.get() else {
            let is_coroutine = |it: &Generator| it.code.flags.contains(CodeFlags::ITERABLE_COROUTINE);
            let generator = awaitable.downcast().filter(|it| is_coroutine(it)).map(Value::from);
            return generator
                .ok_or_else(|| error!(t, TypeError, "'{}' object can't be awaited", awaitable.type_name()));
        };
        match start(t, awaitable)? {
            found if found.is_instance::<Coroutine>() => raise!(t, TypeError, "__await__() returned a coroutine"),
            found if !ops::is_iterator(&found) => {
                raise!(t, TypeError, "__await__() returned non-iterator of type '{}'", found.type_name())
            }
            found => Ok(found),
        }
    }

    fn finish(&self, t: &Thread, step: PyResult) -> PyResult {
        t.catch::<exception::StopAsyncIteration, _>(step)?
            .ok_or_else(|| exception::stop_iteration(t, self.default.clone()))
    }

    fn forward(&self, t: &Thread, method: &Str, arguments: &[Value]) -> PyResult {
        self.finish(t, ops::call_method(t, &self.iterator(t)?, method, Args::new(arguments)))
    }
}

#[slot(NextOrDefault, awaitable)]
fn itself_to_await(this: &Value) -> Value {
    this.clone()
}

#[slot(NextOrDefault, iter)]
fn itself(this: &Value) -> Value {
    this.clone()
}

#[slot(NextOrDefault, send)]
fn resume(t: &Thread, this: &NextOrDefault, value: &Value) -> PyResult<Resumed> {
    let step = ops::send(t, &this.iterator(t)?, value);
    Ok(t.catch::<exception::StopAsyncIteration, _>(step)?.unwrap_or_else(|| Resumed::Returned(this.default.clone())))
}

#[slot(NextOrDefault, next)]
fn advance(t: &Thread, this: &Value) -> PyResult<Option<Value>> {
    t.catch::<exception::StopIteration, _>(ops::next_or_stop(t, this))
}

/// Resume the awaited object with a value.
#[method(NextOrDefault, "send(self, arg, /)")]
fn send(t: &Thread, this: &NextOrDefault, value: &Value) -> PyResult {
    this.forward(t, intern!("send"), std::slice::from_ref(value))
}

/// Raise an exception inside the awaited object.
#[method(NextOrDefault, "throw(self, /, *args)")]
fn throw(t: &Thread, this: &NextOrDefault, arguments: &[Value]) -> PyResult {
    this.forward(t, intern!("throw"), arguments)
}

/// Raise GeneratorExit inside the awaited object.
#[method(NextOrDefault, "close(self, /)")]
fn close(t: &Thread, this: &NextOrDefault) -> PyResult {
    this.forward(t, intern!("close"), &[])
}
