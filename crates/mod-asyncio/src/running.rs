//! The loop that each thread is running, and the task that it is in.

use taipan_core::import::import_attribute;
use taipan_core::prelude::*;

use crate::ASYNCIO;

/// Give the event loop that this thread is running, or None.
#[function(ASYNCIO, "_get_running_loop()")]
fn running_loop(t: &Thread) -> Option<Value> {
    t.running_loop.get()
}

/// Record which event loop this thread is running. Event loops call this.
#[function(ASYNCIO, "_set_running_loop(loop, /)")]
fn set_running_loop(t: &Thread, event_loop: &Value) {
    t.running_loop.set(event_loop.unless_none().cloned());
}

/// Give the event loop that this thread is running. Raises RuntimeError if there is none.
#[function(ASYNCIO, "get_running_loop()")]
pub fn get_running_loop(t: &Thread) -> PyResult {
    t.running_loop.get().ok_or_else(|| error!(t, RuntimeError, "no running event loop"))
}

/// Give the running event loop, or else the one that the policy has for this thread.
#[function(ASYNCIO, "get_event_loop()")]
pub fn get_event_loop(t: &Thread) -> PyResult {
    t.running_loop.get().map(Ok).unwrap_or_else(|| {
        let policy = call!(t, &import_attribute(t, "asyncio.events", "_get_event_loop_policy")?)?;
        call_method!(t, &policy, "get_event_loop")
    })
}

#[inline]
fn runs(thread: &Thread, event_loop: &Value) -> bool {
    thread.running_loop.get().is_some_and(|running| running.is(event_loop))
}

#[inline]
fn require_running(t: &Thread, event_loop: &Value) -> PyResult<()> {
    if !runs(t, event_loop) {
        raise!(t, RuntimeError, "{} is not the running loop", ops::repr(t, event_loop)?);
    }
    Ok(())
}

/// Give the task that a loop is in, or None.
#[function(ASYNCIO, "current_task(loop=None)")]
fn current_task(t: &Thread, event_loop: Option<Value>) -> PyResult<Option<Value>> {
    let event_loop = event_loop.map_or_else(|| get_running_loop(t), Ok)?;
    if runs(t, &event_loop) {
        return Ok(t.running_task.get());
    }
    let mut found = None;
    t.interpreter().for_each_thread(|thread| {
        if found.is_none() && runs(thread, &event_loop) {
            found = thread.running_task.get();
        }
    });
    Ok(found)
}

/// Record that a task starts or resumes.
#[function(ASYNCIO, "_enter_task(loop, task)")]
#[inline]
pub fn enter_task(t: &Thread, event_loop: &Value, task: &Value) -> PyResult<()> {
    require_running(t, event_loop)?;
    if let Some(other) = t.running_task.get() {
        let (task, other) = (ops::repr(t, task)?, ops::repr(t, &other)?);
        raise!(t, RuntimeError, "Cannot enter into task {task} while another task {other} is being executed.");
    }
    t.running_task.set(Some(task.clone()));
    Ok(())
}

/// Record that a task ends or is suspended.
#[function(ASYNCIO, "_leave_task(loop, task)")]
#[inline]
pub fn leave_task(t: &Thread, event_loop: &Value, task: &Value) -> PyResult<()> {
    require_running(t, event_loop)?;
    let current = Value::from(t.running_task.get());
    if !current.is(task) {
        let (task, current) = (ops::repr(t, task)?, ops::repr(t, &current)?);
        raise!(t, RuntimeError, "Invalid attempt to leave task {task} while task {current} is entered.");
    }
    t.running_task.set(None);
    Ok(())
}

/// Make a task, or None, the current one, and give the one that was.
#[function(ASYNCIO, "_swap_current_task(loop, task)")]
pub fn swap_current_task(t: &Thread, event_loop: &Value, task: &Value) -> PyResult {
    require_running(t, event_loop)?;
    Ok(t.running_task.replace(task.unless_none().cloned()).into())
}
