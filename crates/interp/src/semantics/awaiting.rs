//! Finds the iterator behind `await`, `yield from` and `async for`.

use crate::generator;
use taipan_bytecode::{Awaited, CodeFlags};
use taipan_core::Code;
use taipan_core::generator::{Coroutine, Generator};
use taipan_core::prelude::*;

/// Whether this is a coroutine, or a generator marked with `types.coroutine`.
fn is_coroutine(value: &Value) -> bool {
    value.is_exactly::<Coroutine>()
        || value.downcast_exact::<Generator>().is_some_and(|it| it.code.flags.contains(CodeFlags::ITERABLE_COROUTINE))
}

pub fn awaitable_iterator(t: &Thread, value: &Value) -> PyResult {
    if is_coroutine(value) {
        return Ok(value.clone());
    }
    let Some(awaitable) = value.class().slots().awaitable.get() else {
        raise!(t, TypeError, "'{}' object can't be awaited", value.type_name())
    };
    let iterator = awaitable(t, value)?;
    if is_coroutine(&iterator) {
        raise!(t, TypeError, "__await__() returned a coroutine");
    }
    if iterator.class().slots().next.get().is_none() {
        raise!(t, TypeError, "__await__() returned non-iterator of type '{}'", iterator.type_name());
    }
    Ok(iterator)
}

pub fn get_awaitable(t: &Thread, value: &Value, source: Option<Awaited>) -> PyResult {
    if let Some(method @ (Awaited::AsyncEnter | Awaited::AsyncExit)) = source
        && !is_coroutine(value)
        && value.class().slots().awaitable.get().is_none()
    {
        let (method, class) = (method.text(), value.type_name());
        raise!(
            t,
            TypeError,
            "'async with' received an object from {method} that does not implement __await__: {class}"
        );
    }
    let iterator = awaitable_iterator(t, value)?;
    if iterator.downcast_exact::<Coroutine>().is_some_and(|it| generator::delegate(&it.generator).is_some()) {
        raise!(t, RuntimeError, "coroutine is being awaited already");
    }
    Ok(iterator)
}

pub fn yield_from_iterator(t: &Thread, code: &Code, value: &Value) -> PyResult {
    if !value.is_exactly::<Coroutine>() {
        return ops::iter(t, value);
    }
    if !code.flags.intersects(CodeFlags::COROUTINE | CodeFlags::ITERABLE_COROUTINE) {
        raise!(t, TypeError, "cannot 'yield from' a coroutine object in a non-coroutine generator");
    }
    Ok(value.clone())
}

pub fn async_iterator(t: &Thread, value: &Value) -> PyResult {
    let Some(async_iter) = value.class().slots().async_iter.get() else {
        raise!(t, TypeError, "'async for' requires an object with __aiter__ method, got {}", value.type_name())
    };
    let iterator = async_iter(t, value)?;
    if iterator.class().slots().async_next.get().is_none() {
        raise!(
            t,
            TypeError,
            "'async for' received an object from __aiter__ that does not implement __anext__: {}",
            iterator.type_name()
        );
    }
    Ok(iterator)
}

pub fn async_next(t: &Thread, iterator: &Value) -> PyResult {
    let Some(async_next) = iterator.class().slots().async_next.get() else {
        raise!(t, TypeError, "'async for' requires an iterator with __anext__ method, got {}", iterator.type_name())
    };
    let next = async_next(t, iterator)?;
    awaitable_iterator(t, &next).map_err(|_| {
        let message = format_args!("'async for' received an invalid object from __anext__: {}", next.type_name());
        exception::raise_from_pending(t, exception::TypeError::static_type(), message)
    })
}
