//! The iterator behind `await future`.

use taipan_builtin_frames::generator::{throw_arguments, yielded};
use taipan_core::prelude::*;
use taipan_core::types::Resumed;
use taipan_interp::generator::{exception_to_throw, next_item};

use crate::future::{self, Future};

#[class("_asyncio.FutureIter")]
struct Awaiting {
    header: Header,
    /// Empty once this is closed.
    future: Field<Option<Ref<Future>>>,
}

#[slot(Future, awaitable)]
#[slot(Future, iter)]
fn start(t: &Thread, this: &Future) -> PyResult<Ref<Awaiting>> {
    future::get_loop(t, this)?;
    Ok(Awaiting { header: Header::new(), future: Field::new(Some(this.to_ref())) }.allocate())
}

#[slot(Awaiting, iter)]
fn iter(this: &Value) -> Value {
    this.clone()
}

#[slot(Awaiting, send)]
fn resume(t: &Thread, this: &Awaiting, _: &Value) -> PyResult<Resumed> {
    let Some(future) = this.future.get() else { return Ok(Resumed::Returned(Value::none())) };
    if !future.is_pending() {
        return future::result(t, &future).map(Resumed::Returned);
    }
    if future.is_blocking.replace(true) {
        raise!(t, RuntimeError, "await wasn't used with future");
    }
    Ok(Resumed::Yielded(future.into()))
}

#[slot(Awaiting, next)]
fn next(t: &Thread, this: &Awaiting) -> PyResult<Option<Value>> {
    resume(t, this, &Value::none()).map(next_item)
}

/// Yield the future while it is pending, then stop with its result.
#[method(Awaiting, "send(self, value, /)")]
fn send(t: &Thread, this: &Awaiting, value: &Value) -> PyResult {
    yielded(t, resume(t, this, value))
}

/// Stop waiting, and raise an exception.
#[method(Awaiting, "throw(self, value, /, *rest)")]
fn throw(t: &Thread, this: &Awaiting, args: Args) -> PyResult {
    let thrown = exception_to_throw(t, throw_arguments(t, "throw", args)?)?;
    close(this);
    Err(t.restore_exception(thrown))
}

/// Stop waiting.
#[method(Awaiting, "close(self, /)")]
fn close(this: &Awaiting) {
    this.future.set(None);
}
