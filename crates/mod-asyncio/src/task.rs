//! The class `Task`, as Python sees it. `step` is what drives one.

use std::cell::Cell;

use taipan_core::generator::Coroutine;
use taipan_core::import::import_attribute;
use taipan_core::prelude::*;
use taipan_mod_memory::contextvars::copy_context;

use crate::future::{self, Future};
use crate::registry::{self, Listing};
use crate::{assigned_flag, step};

/// A future that runs a coroutine, and finishes as that does.
#[class("_asyncio.Task", base = Future, subclassable, weakref)]
#[derive(Default)]
pub struct Task {
    pub future: Future,
    pub listing: Listing,
    pub coroutine: Field<Option<Value>>,
    pub context: Field<Option<Value>>,
    /// A string, or the number in a default name that nobody has asked for.
    name: Field<Option<Value>>,
    /// The future that the coroutine is suspended on.
    pub awaited: Field<Option<Value>>,
    cancel_requests: Cell<u32>,
    /// The next step is to throw `CancelledError`.
    pub must_cancel: Cell<bool>,
    logs_abandonment: Cell<bool>,
}

static LAST_NUMBER: PerInterpreter<Cell<i64>> = PerInterpreter::new(Cell::default);

#[slot(Task, new)]
fn new(class: &Type, _: Args) -> Ref<Task> {
    Task::default().allocate_as(class)
}

#[slot(Task, init, "Task(coro, *, loop=None, name=None, context=None, eager_start=False)")]
fn init(
    t: &Thread,
    this: &Task,
    coroutine: Value,
    event_loop: Option<Value>,
    name: Option<&Value>,
    context: Option<Value>,
    starts_eagerly: bool,
) -> PyResult<()> {
    this.future.initialize(t, event_loop)?;
    if !coroutine.is_exactly::<Coroutine>()
        && !ops::truth(t, &call!(t, &import_attribute(t, "asyncio.coroutines", "iscoroutine")?, &coroutine)?)?
    {
        this.logs_abandonment.set(false);
        raise!(t, TypeError, "a coroutine was expected, got {}", ops::repr(t, &coroutine)?);
    }
    this.context.set(Some(context.unwrap_or_else(|| copy_context(t).into())));
    this.awaited.set(None);
    this.must_cancel.set(false);
    this.logs_abandonment.set(true);
    this.cancel_requests.set(0);
    this.coroutine.set(Some(coroutine));
    match name {
        Some(name) => set_name(t, this, name)?,
        None => {
            let last = &*LAST_NUMBER;
            last.update(|number| number + 1);
            this.name.set(Some(last.get().into()));
        }
    }
    if starts_eagerly && call_method!(t, &future::get_loop(t, &this.future)?, "is_running")?.is_true() {
        return step::start_eagerly(t, this);
    }
    step::schedule(t, this, None)?;
    registry::list(this);
    Ok(())
}

#[slot(Task, finalize)]
fn finalize(t: &Thread, this: &Task) -> PyResult<()> {
    if this.future.is_pending() && this.logs_abandonment.get() {
        this.future.report(t, "Task was destroyed but it is pending!", intern!("task"), None)?;
    }
    future::finalize(t, &this.future)
}

fn helper(t: &Thread, name: &str) -> PyResult {
    import_attribute(t, "asyncio.base_tasks", name)
}

#[slot(Task, repr)]
fn repr(t: &Thread, this: &Task) -> PyResult {
    future::get_loop(t, &this.future)?;
    call!(t, &helper(t, "_task_repr")?, this)
}

/// Ask for CancelledError to be thrown into the coroutine, which may catch it. Returns False if the task is done.
#[method(Task, "cancel(self, /, msg=None)")]
fn cancel(t: &Thread, this: &Task, message: Value) -> PyResult<bool> {
    this.future.logs_exception.set(false);
    if !this.future.is_pending() {
        return Ok(false);
    }
    this.cancel_requests.update(|count| count.saturating_add(1));
    if let Some(awaited) = this.awaited.get()
        && ops::truth(t, &call_method!(t, &awaited, "cancel", &message)?)?
    {
        return Ok(true);
    }
    this.must_cancel.set(true);
    this.future.rare().cancel_message.set(Some(message));
    Ok(true)
}

/// Give the number of calls of cancel() that uncancel() has not answered.
#[method(Task, "cancelling(self, /)")]
fn cancelling(this: &Task) -> u32 {
    this.cancel_requests.get()
}

/// Withdraw one request to cancel, and give the number that remain.
#[method(Task, "uncancel(self, /)")]
fn uncancel(this: &Task) -> u32 {
    if this.cancel_requests.get() == 1 {
        this.must_cancel.set(false);
    }
    this.cancel_requests.update(|count| count.saturating_sub(1));
    this.cancel_requests.get()
}

/// Give the frame where the coroutine is suspended, or the frames of the traceback if it failed.
#[method(Task, "get_stack(self, /, *, limit=None)")]
fn get_stack(t: &Thread, this: &Task, limit: Value) -> PyResult {
    call!(t, &helper(t, "_task_get_stack")?, this, limit)
}

/// Print what get_stack() gives, as a traceback.
#[method(Task, "print_stack(self, /, *, limit=None, file=None)")]
fn print_stack(t: &Thread, this: &Task, limit: Value, file: Value) -> PyResult {
    call!(t, &helper(t, "_task_print_stack")?, this, limit, file)
}

/// Raise RuntimeError: only its coroutine can finish a task.
#[method(Task, "set_result(self, result, /)")]
fn set_result(t: &Thread, _: &Task, _: &Value) -> PyResult {
    raise!(t, RuntimeError, "Task does not support set_result operation")
}

/// Raise RuntimeError: only its coroutine can finish a task.
#[method(Task, "set_exception(self, exception, /)")]
fn set_exception(t: &Thread, _: &Task, _: &Value) -> PyResult {
    raise!(t, RuntimeError, "Task does not support set_exception operation")
}

/// Give the coroutine, or None if it finished eagerly.
#[method(Task, "get_coro(self, /)")]
#[getter(Task, "_coro")]
fn get_coroutine(this: &Task) -> Option<Value> {
    this.coroutine.get()
}

/// Give the context that the coroutine runs in.
#[method(Task, "get_context(self, /)")]
fn get_context(this: &Task) -> Option<Value> {
    this.context.get()
}

/// Give the task's name.
#[method(Task, "get_name(self, /)")]
fn get_name(this: &Task) -> Option<Value> {
    if let Some(number) = this.name.get().as_ref().and_then(Value::as_small) {
        this.name.set(Some(format!("Task-{number}").into()));
    }
    this.name.get()
}

/// Name the task str(value).
#[method(Task, "set_name(self, value, /)")]
fn set_name(t: &Thread, this: &Task, name: &Value) -> PyResult<()> {
    ops::str(t, name).map(|name| this.name.set(Some(name.into())))
}

#[getter(Task, "_fut_waiter")]
fn awaited(this: &Task) -> Option<Value> {
    this.awaited.get()
}

#[getter(Task, "_must_cancel")]
fn must_cancel(this: &Task) -> bool {
    this.must_cancel.get()
}

#[getter(Task, "_log_destroy_pending")]
fn logs_abandonment(this: &Task) -> bool {
    this.logs_abandonment.get()
}

#[setter(Task, "_log_destroy_pending")]
fn set_logs_abandonment(t: &Thread, this: &Task, value: Option<&Value>) -> PyResult<()> {
    assigned_flag(t, value).map(|flag| this.logs_abandonment.set(flag))
}
