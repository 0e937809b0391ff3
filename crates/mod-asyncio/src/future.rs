//! The class `Future`.

use std::cell::{Cell, OnceCell};

use taipan_core::exception::{BaseException, RuntimeError, StopIteration};
use taipan_core::import::import_attribute;
use taipan_core::prelude::*;
use taipan_core::set::FrozenSet;
use taipan_core::types::SlotId;
use taipan_core::{Set, heap};
use taipan_mod_memory::contextvars::copy_context;

use crate::task::Task;
use crate::{ASYNCIO, assigned, assigned_flag, call_in_context, cancelled_error_class, invalid_state, running};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum State {
    #[default]
    Pending,
    Cancelled,
    Succeeded,
    Failed,
}

/// A function, and the context to call it in.
type Callback = (Value, Value);

/// The result of an operation that may not have finished. It belongs to one event loop, and is not thread-safe.
#[class("_asyncio.Future", subclassable, weakref)]
#[derive(Default)]
pub struct Future {
    header: Header,
    /// Empty until `__init__` has run.
    pub event_loop: Field<Option<Value>>,
    #[dict]
    dict: Field<Option<Ref<Dict>>>,
    /// The result or the exception, as `state` says.
    outcome: Field<Option<Value>>,
    /// Empty only if there is no callback at all.
    first_callback: Field<Option<Callback>>,
    first_awaiter: Field<Option<Value>>,
    rare: OnceCell<Box<Rare>>,
    pub state: Cell<State>,
    /// Set on the way out of an `await`, which tells that from a bare `yield`.
    pub is_blocking: Cell<bool>,
    /// There is an exception that nobody has asked for.
    pub logs_exception: Cell<bool>,
}

/// What most futures never have.
#[derive(Default, Trace)]
pub struct Rare {
    later_callbacks: Field<Vec<Callback>>,
    other_awaiters: Field<Option<Ref<Set>>>,
    /// That of the exception as it was set, since each `raise` lengthens the exception's own.
    traceback: Field<Option<Value>>,
    source_traceback: Field<Option<Value>>,
    pub cancel_message: Field<Option<Value>>,
    /// The error that cancelled a task, until someone is told of it.
    pub cancellation: Field<Option<Value>>,
}

impl Future {
    /// A future whose methods cannot have been overridden.
    #[inline]
    pub fn plain(value: &Value) -> Option<&Self> {
        value.downcast_exact::<Task>().map(|task| &task.future).or_else(|| value.downcast_exact())
    }

    pub fn rare(&self) -> &Rare {
        self.rare.get_or_init(Box::default)
    }

    #[inline]
    pub fn is_pending(&self) -> bool {
        self.state.get() == State::Pending
    }

    pub fn initialize(&self, t: &Thread, event_loop: Option<Value>) -> PyResult<()> {
        if self.event_loop.is_set() {
            self.reset();
        }
        let event_loop = event_loop.map_or_else(|| running::get_event_loop(t), Ok)?;
        self.event_loop.set(Some(event_loop.clone()));
        if ops::truth(t, &call_method!(t, &event_loop, "get_debug")?)? && !t.interpreter().finalizing.get() {
            self.rare().source_traceback.set(Some(call!(t, &import_attribute(t, "traceback", "extract_stack")?)?));
        }
        Ok(())
    }

    #[cold]
    fn reset(&self) {
        self.state.take();
        self.is_blocking.take();
        self.logs_exception.take();
        drop(self.take_callbacks());
        let rare = self.rare();
        rare.other_awaiters.set(None);
        [&self.outcome, &self.first_awaiter, &rare.traceback, &rare.source_traceback, &rare.cancel_message]
            .into_iter()
            .chain([&rare.cancellation])
            .for_each(|field| field.set(None));
    }

    #[inline]
    fn later_callbacks(&self) -> Vec<Callback> {
        self.rare.get().map(|rare| rare.later_callbacks.take()).unwrap_or_default()
    }

    fn take_callbacks(&self) -> Vec<Callback> {
        self.first_callback.take().into_iter().chain(self.later_callbacks()).collect()
    }

    fn callbacks(&self) -> Vec<Callback> {
        let later = self.rare.get().map(|rare| rare.later_callbacks.get());
        self.first_callback.get().into_iter().chain(later.into_iter().flatten()).collect()
    }

    #[inline]
    fn push_callback(&self, callback: Callback) {
        if !self.first_callback.is_set() {
            return self.first_callback.set(Some(callback));
        }
        let mut later = self.later_callbacks();
        later.push(callback);
        self.rare().later_callbacks.set(later);
    }

    fn schedule(&self, t: &Thread, (function, context): &Callback) -> PyResult<()> {
        let values = [function.borrowed(), self.as_value(), context.borrowed()];
        call_in_context(t, &get_loop(t, self)?, intern!("call_soon"), &values, true)
    }

    #[inline]
    pub fn add_callback(&self, t: &Thread, function: Value, context: Value) -> PyResult<()> {
        if !self.event_loop.is_set() {
            raise!(t, RuntimeError, "uninitialized Future object");
        }
        if !self.is_pending() {
            return self.schedule(t, &(function, context));
        }
        self.push_callback((function, context));
        Ok(())
    }

    fn settle(&self, t: &Thread, state: State, outcome: Option<Value>) -> PyResult<()> {
        if !self.is_pending() {
            return Err(invalid_state(t, "invalid state"));
        }
        self.state.set(state);
        self.outcome.set(outcome);
        self.logs_exception.set(state == State::Failed);
        if state != State::Failed && self.has_only_native_finalizer() {
            heap::skip_finalizer(self.header());
        }
        let Some(first) = self.first_callback.take() else { return Ok(()) };
        let later = self.later_callbacks();
        self.schedule(t, &first)?;
        later.iter().try_for_each(|callback| self.schedule(t, callback))
    }

    fn has_only_native_finalizer(&self) -> bool {
        [Task::static_type(), Self::static_type()]
            .iter()
            .any(|native| self.class().slots().agree(native.slots(), SlotId::finalize))
    }

    pub fn cancel_message(&self) -> Value {
        self.rare.get().and_then(|rare| rare.cancel_message.get()).into()
    }

    pub fn source_traceback(&self) -> Option<Value> {
        self.rare.get()?.source_traceback.get()
    }

    /// Tells the loop's exception handler of something that was left undone, with this future under `key`.
    pub fn report(&self, t: &Thread, message: &str, key: &Str, exception: Option<Value>) -> PyResult<()> {
        let context = Dict::new();
        context.set_str(intern!("message"), message.into());
        exception.into_iter().for_each(|it| context.set_str(intern!("exception"), it));
        context.set_str(key, self.to_value());
        self.source_traceback().into_iter().for_each(|it| context.set_str(intern!("source_traceback"), it));
        let handler = ops::get_attribute(t, &get_loop(t, self)?, intern!("call_exception_handler"))?;
        if call!(t, &handler, context).is_err() {
            let message = t.preserving_exception(|| ops::repr(t, &handler))?;
            let message = format!("Exception ignored while calling asyncio function {message}");
            exception::write_unraisable(t, Some(&message), None);
        }
        Ok(())
    }

    #[inline]
    pub fn add_awaiter(&self, t: &Thread, awaiter: &Value) -> PyResult<()> {
        if !self.first_awaiter.is_set() && self.rare.get().is_none_or(|rare| !rare.other_awaiters.is_set()) {
            self.first_awaiter.set(Some(awaiter.clone()));
        } else if !self.first_awaiter.get().is_some_and(|first| first.is(awaiter)) {
            let others = self.rare().other_awaiters.get().unwrap_or_else(Set::new);
            self.rare().other_awaiters.set(Some(others.clone()));
            others.add(t, awaiter.clone())?;
        }
        Ok(())
    }

    #[inline]
    pub fn discard_awaiter(&self, t: &Thread, awaiter: &Value) -> PyResult<()> {
        if self.first_awaiter.get().is_some_and(|first| first.is(awaiter)) {
            self.first_awaiter.set(None);
        } else if let Some(others) = self.rare.get().and_then(|rare| rare.other_awaiters.get()) {
            others.discard(t, awaiter)?;
        }
        Ok(())
    }
}

#[slot(Future, new)]
fn new(class: &Type, _: Args) -> Ref<Future> {
    Future::default().allocate_as(class)
}

#[slot(Future, init, "Future(*, loop=None)")]
fn init(t: &Thread, this: &Future, event_loop: Option<Value>) -> PyResult<()> {
    this.initialize(t, event_loop)
}

#[slot(Future, finalize)]
pub fn finalize(t: &Thread, this: &Future) -> PyResult<()> {
    if !this.logs_exception.take() {
        return Ok(());
    }
    let message = format!("{} exception was never retrieved", this.class().short_name());
    this.report(t, &message, intern!("future"), this.outcome.get())
}

#[slot(Future, repr)]
fn repr(t: &Thread, this: &Future) -> PyResult {
    get_loop(t, this)?;
    call!(t, &import_attribute(t, "asyncio.base_futures", "_future_repr")?, this)
}

/// Give the event loop that this belongs to.
#[method(Future, "get_loop(self, /)")]
#[inline]
pub fn get_loop(t: &Thread, this: &Future) -> PyResult {
    this.event_loop.get().ok_or_else(|| error!(t, RuntimeError, "Future object is not initialized."))
}

/// Give the result, or raise the exception that took its place.
///
/// Raises CancelledError if this was cancelled, and InvalidStateError if it is not done.
#[method(Future, "result(self, /)")]
#[inline]
pub fn result(t: &Thread, this: &Future) -> PyResult {
    match this.state.get() {
        State::Succeeded => Ok(this.outcome.get().into()),
        State::Pending if !this.event_loop.is_set() => Err(invalid_state(t, "Future object is not initialized.")),
        State::Pending => Err(invalid_state(t, "Result is not set.")),
        _ => Err(exception::raise_object(t, &failure(t, this)?)),
    }
}

/// What `result` raises for a future that failed or was cancelled.
pub fn failure(t: &Thread, this: &Future) -> PyResult {
    if this.state.get() == State::Cancelled {
        return make_cancelled_error(t, this);
    }
    let failure = get_exception(t, this)?;
    failure.downcast::<BaseException>().inspect(|it| it.traceback.set(this.rare().traceback.take()));
    Ok(failure)
}

/// Give the exception that was set, or None if there is a result.
///
/// Raises CancelledError if this was cancelled, and InvalidStateError if it is not done.
#[method(Future, "exception(self, /)")]
fn get_exception(t: &Thread, this: &Future) -> PyResult {
    match this.state.get() {
        State::Succeeded => Ok(Value::none()),
        State::Failed => {
            this.logs_exception.set(false);
            Ok(this.outcome.get().into())
        }
        State::Cancelled => result(t, this),
        State::Pending if !this.event_loop.is_set() => result(t, this),
        State::Pending => Err(invalid_state(t, "Exception is not set.")),
    }
}

/// Finish with a result. Raises InvalidStateError if this is done already.
#[method(Future, "set_result(self, result, /)")]
pub fn set_result(t: &Thread, this: &Future, result: Value) -> PyResult<()> {
    get_loop(t, this)?;
    this.settle(t, State::Succeeded, Some(result))
}

/// Finish with an exception, or a class of them. Raises InvalidStateError if this is done already.
#[method(Future, "set_exception(self, exception, /)")]
pub fn set_exception(t: &Thread, this: &Future, mut failure: Value) -> PyResult<()> {
    get_loop(t, this)?;
    if !this.is_pending() {
        return Err(invalid_state(t, "invalid state"));
    }
    if exception::as_exception_class(&failure).is_some() {
        failure = call!(t, &failure)?;
    }
    if failure.is_instance::<StopIteration>() {
        let message = "StopIteration interacts badly with generators and cannot be raised into a Future";
        let stop = failure;
        failure = exception::instantiate(t, RuntimeError::static_type(), &[message.into()])?;
        failure.downcast::<BaseException>().inspect(|it| {
            it.context.set(Some(stop.clone()));
            it.set_cause(Some(stop));
        });
    }
    let Some(instance) = failure.downcast::<BaseException>() else { raise!(t, TypeError, "invalid exception object") };
    this.rare().traceback.set(instance.traceback.get());
    this.settle(t, State::Failed, Some(failure))
}

/// Cancel this and schedule its callbacks, unless it is done. Returns whether it was cancelled now.
#[method(Future, "cancel(self, /, msg=None)")]
pub fn cancel(t: &Thread, this: &Future, message: Option<Value>) -> PyResult<bool> {
    get_loop(t, this)?;
    this.logs_exception.set(false);
    if !this.is_pending() {
        return Ok(false);
    }
    if message.is_some() || this.rare.get().is_some() {
        this.rare().cancel_message.set(message);
    }
    this.settle(t, State::Cancelled, None).map(|()| true)
}

/// Make the error that reports this as cancelled. A task gives the one that ended it, the first time.
#[method(Future, "_make_cancelled_error(self, /)")]
pub fn make_cancelled_error(t: &Thread, this: &Future) -> PyResult {
    if let Some(original) = this.rare.get().and_then(|rare| rare.cancellation.take()) {
        return Ok(original);
    }
    let message = this.cancel_message();
    ops::call(t, &cancelled_error_class(t)?, Args::new(message.unless_none().map_or(&[], std::slice::from_ref)))
}

/// Whether this was cancelled.
#[method(Future, "cancelled(self, /)")]
fn cancelled(this: &Future) -> bool {
    this.state.get() == State::Cancelled
}

/// Whether this has a result or an exception, or was cancelled.
#[method(Future, "done(self, /)")]
fn done(this: &Future) -> bool {
    !this.is_pending()
}

/// Have the loop call fn with this future once it is done.
#[method(Future, "add_done_callback(self, fn, /, *, context=?)")]
fn add_done_callback(t: &Thread, this: &Future, function: Value, context: Option<Value>) -> PyResult<()> {
    this.add_callback(t, function, context.unwrap_or_else(|| copy_context(t).into()))
}

/// Remove each callback that equals fn, and give their number.
#[method(Future, "remove_done_callback(self, fn, /)")]
fn remove_done_callback(t: &Thread, this: &Future, function: &Value) -> PyResult<usize> {
    get_loop(t, this)?;
    // A comparison may change the callbacks, so a copy is searched and the matches are then removed by identity.
    let mut matches = Vec::new();
    for (candidate, _) in this.callbacks() {
        if ops::same_or_equal(t, &candidate, function)? {
            matches.push(candidate);
        }
    }
    matches.sort_unstable_by_key(Value::word);
    let is_match = |(candidate, _): &Callback| matches.binary_search_by_key(&candidate.word(), Value::word).is_ok();
    let (removed, kept): (Vec<_>, Vec<_>) = this.take_callbacks().into_iter().partition(is_match);
    kept.into_iter().for_each(|callback| this.push_callback(callback));
    Ok(removed.len())
}

#[getter(Future, "_state")]
fn state(t: &Thread, this: &Future) -> PyResult<&'static Str> {
    get_loop(t, this)?;
    Ok(match this.state.get() {
        State::Pending => intern!("PENDING"),
        State::Cancelled => intern!("CANCELLED"),
        State::Succeeded | State::Failed => intern!("FINISHED"),
    })
}

#[getter(Future, "_loop")]
fn event_loop(this: &Future) -> Option<Value> {
    this.event_loop.get()
}

#[getter(Future, "_callbacks")]
fn callbacks(t: &Thread, this: &Future) -> PyResult<Option<Ref<List>>> {
    get_loop(t, this)?;
    Ok(this.first_callback.is_set().then(|| List::from_vec(this.callbacks().into_iter().map(Value::from).collect())))
}

#[getter(Future, "_result")]
fn stored_result(t: &Thread, this: &Future) -> PyResult<Option<Value>> {
    get_loop(t, this).map(|_| this.outcome.get().filter(|_| this.state.get() == State::Succeeded))
}

#[getter(Future, "_exception")]
fn stored_exception(t: &Thread, this: &Future) -> PyResult<Option<Value>> {
    get_loop(t, this).map(|_| this.outcome.get().filter(|_| this.state.get() == State::Failed))
}

#[getter(Future, "_source_traceback")]
fn source_traceback(this: &Future) -> Option<Value> {
    this.source_traceback()
}

#[getter(Future, "_asyncio_future_blocking")]
fn is_blocking(this: &Future) -> bool {
    this.is_blocking.get()
}

#[setter(Future, "_asyncio_future_blocking")]
fn set_blocking(t: &Thread, this: &Future, value: Option<&Value>) -> PyResult<()> {
    get_loop(t, this)?;
    assigned_flag(t, value).map(|flag| this.is_blocking.set(flag))
}

#[getter(Future, "_log_traceback")]
fn logs_exception(t: &Thread, this: &Future) -> PyResult<bool> {
    get_loop(t, this).map(|_| this.logs_exception.get())
}

#[setter(Future, "_log_traceback")]
fn set_logs_exception(t: &Thread, this: &Future, value: Option<&Value>) -> PyResult<()> {
    if assigned_flag(t, value)? {
        raise!(t, ValueError, "_log_traceback can only be set to False");
    }
    this.logs_exception.set(false);
    Ok(())
}

#[getter(Future, "_cancel_message")]
fn cancel_message(this: &Future) -> Value {
    this.cancel_message()
}

#[setter(Future, "_cancel_message")]
fn set_cancel_message(t: &Thread, this: &Future, value: Option<&Value>) -> PyResult<()> {
    assigned(t, value).map(|message| this.rare().cancel_message.set(Some(message.clone())))
}

#[getter(Future, "_asyncio_awaited_by")]
fn awaiters(t: &Thread, this: &Future) -> PyResult<Option<Ref<FrozenSet>>> {
    let mut all = Vec::from_iter(this.first_awaiter.get());
    match this.rare.get().and_then(|rare| rare.other_awaiters.get()) {
        Some(others) => all.extend(ops::collect(t, &others.as_value())?),
        None if all.is_empty() => return Ok(None),
        None => {}
    }
    FrozenSet::from_items(t, &all).map(Some)
}

fn both_native<'a>(future: &'a Value, awaiter: &Value) -> Option<&'a Future> {
    future.downcast().filter(|_| awaiter.is_instance::<Future>())
}

/// Record for the call graph that waiter waits for fut.
#[function(ASYNCIO, "future_add_to_awaited_by(fut, waiter, /)")]
pub fn add_to_awaited_by(t: &Thread, future: &Value, awaiter: &Value) -> PyResult<()> {
    both_native(future, awaiter).map_or(Ok(()), |future| future.add_awaiter(t, awaiter))
}

/// Record for the call graph that waiter no longer waits for fut.
#[function(ASYNCIO, "future_discard_from_awaited_by(fut, waiter, /)")]
pub fn discard_from_awaited_by(t: &Thread, future: &Value, awaiter: &Value) -> PyResult<()> {
    both_native(future, awaiter).map_or(Ok(()), |future| future.discard_awaiter(t, awaiter))
}
