//! Runs a task's coroutine from one suspension to the next.
//!
//! A pending task that is not running is in one of two places: a `Step` of it is in its loop's queue, or its wake-up
//! is among the callbacks of the future that it awaits.

use taipan_core::descriptor::BuiltinFunction;
use taipan_core::exception::{KeyboardInterrupt, RuntimeError, SystemExit};
use taipan_core::generator::Generator;
use taipan_core::native::NativeFunction;
use taipan_core::prelude::*;
use taipan_core::types::Resumed;
use taipan_mod_memory::contextvars::Context;

use crate::future::{self, Future, State};
use crate::task::Task;
use crate::{call_in_context, cancelled_error_class, invalid_state, loop_of, registry, running};

#[class("_asyncio.TaskStepMethWrapper")]
struct Step {
    header: Header,
    task: Ref<Task>,
    thrown: Option<Value>,
}

#[slot(Step, call)]
fn call_step(t: &Thread, this: &Step, args: Args) -> PyResult<()> {
    if !args.is_empty() {
        let kind = if args.has_keywords() { "keyword" } else { "positional" };
        raise!(t, TypeError, "function takes no {kind} arguments");
    }
    resume(t, &this.task, this.thrown.clone())
}

#[getter(Step, "__self__")]
fn task_of_step(this: &Step) -> Ref<Task> {
    this.task.clone()
}

/// Has the loop take the task's next step, which throws an exception if one is given.
pub fn schedule(t: &Thread, task: &Task, thrown: Option<Value>) -> PyResult<()> {
    let step = Step { header: Header::new(), task: task.to_ref(), thrown }.allocate();
    let (event_loop, context) = (future::get_loop(t, &task.future)?, Value::from(task.context.get()));
    call_in_context(t, &event_loop, intern!("call_soon"), &[step.as_value(), context.borrowed()], true)
}

static WAKE_UP: NativeFunction = NativeFunction { name: "task_wakeup", text_signature: "", doc: "", call: wake_up };

fn wake_up(t: &Thread, receiver: &Value, args: Args) -> PyResult {
    let task = receiver.downcast::<Task>().expect("bound to a task");
    let awaited = &args.between(t, "task_wakeup", 1, 1)?[0];
    future::discard_from_awaited_by(t, awaited, receiver)?;
    let thrown = match Future::plain(awaited) {
        Some(plain) if plain.state.get() == State::Succeeded => None,
        Some(plain) if !plain.is_pending() => Some(future::failure(t, plain)?),
        _ => call_method!(t, awaited, "result").err().map(|_| t.take_exception()),
    };
    resume(t, task, thrown).map(Value::from)
}

/// Runs `after` whatever `outcome` was. If both failed, the first exception is the context of the second.
#[inline]
fn finally(t: &Thread, outcome: PyResult<()>, after: impl FnOnce() -> PyResult<()>) -> PyResult<()> {
    let Err(Raised) = outcome else { return after() };
    let first = t.take_exception();
    _ = after();
    exception::chain_pending(t, first);
    Err(Raised)
}

fn resume(t: &Thread, task: &Task, thrown: Option<Value>) -> PyResult<()> {
    let event_loop = future::get_loop(t, &task.future)?;
    running::enter_task(t, &event_loop, &task.as_value())?;
    finally(t, advance(t, task, thrown), || running::leave_task(t, &event_loop, &task.as_value()))
}

/// Takes the first step at once, inside whichever task is running.
pub fn start_eagerly(t: &Thread, task: &Task) -> PyResult<()> {
    let Ok(context) = Value::from(task.context.get()).into_ref::<Context>() else {
        raise!(t, TypeError, "an instance of Context was expected");
    };
    let event_loop = future::get_loop(t, &task.future)?;
    let outer = running::swap_current_task(t, &event_loop, &task.as_value())?;
    registry::list(task);
    let outcome = context.enter(t).and_then(|()| finally(t, advance(t, task, None), || context.exit(t)));
    if !task.future.is_pending() {
        task.coroutine.set(None);
    }
    finally(t, outcome, || running::swap_current_task(t, &event_loop, &outer).map(drop))
}

fn advance(t: &Thread, task: &Task, mut thrown: Option<Value>) -> PyResult<()> {
    if !task.future.is_pending() {
        let (task, thrown) = (ops::repr(t, &task.as_value())?, ops::repr(t, &thrown.into())?);
        return Err(invalid_state(t, &format!("__step(): already done: {task} {thrown}")));
    }
    if task.must_cancel.take() && !thrown.as_ref().map_or(Ok(false), |it| is_cancellation(t, it))? {
        thrown = Some(future::make_cancelled_error(t, &task.future)?);
    }
    task.awaited.set(None);
    let Some(coroutine) = task.coroutine.get() else { raise!(t, RuntimeError, "uninitialized Task object") };
    let step = match thrown {
        None => ops::send(t, &coroutine, &Value::none()),
        Some(thrown) => call_method!(t, &coroutine, "throw", thrown)
            .map(Resumed::Yielded)
            .or_else(|_| exception::take_stop_iteration(t).map(Resumed::Returned)),
    };
    match step {
        Ok(Resumed::Yielded(awaited)) => suspend(t, task, awaited),
        Ok(Resumed::Returned(result)) => {
            task.listing.withdraw();
            match task.must_cancel.take() {
                true => future::cancel(t, &task.future, Some(task.future.cancel_message())).map(drop),
                false => future::set_result(t, &task.future, result),
            }
        }
        Err(Raised) => fail(t, task, t.take_exception()),
    }
}

fn is_cancellation(t: &Thread, exception: &Value) -> PyResult<bool> {
    Ok(exception::matches(exception, &cancelled_error_class(t)?))
}

fn fail(t: &Thread, task: &Task, failure: Value) -> PyResult<()> {
    task.listing.withdraw();
    if is_cancellation(t, &failure)? {
        task.future.rare().cancellation.set(Some(failure));
        return future::cancel(t, &task.future, None).map(drop);
    }
    future::set_exception(t, &task.future, failure.clone())?;
    let ends_the_loop = failure.is_instance::<KeyboardInterrupt>() || failure.is_instance::<SystemExit>();
    if ends_the_loop { Err(t.restore_exception(failure)) } else { Ok(()) }
}

/// Why a task cannot wait for what its coroutine yielded.
enum Misuse {
    Itself,
    OtherLoop,
    BareYield,
    Generator,
    NotAFuture,
}

/// Arranges the next step of a task whose coroutine yielded `awaited`.
fn suspend(t: &Thread, task: &Task, awaited: Value) -> PyResult<()> {
    if awaited.is_none() {
        return schedule(t, task, None);
    }
    if let Some(misuse) = find_misuse(t, task, &awaited)? {
        return complain(t, task, &awaited, misuse);
    }
    let (wake_up, context) = (BuiltinFunction::new(&WAKE_UP, task.to_value()), Value::from(task.context.get()));
    future::add_to_awaited_by(t, &awaited, &task.as_value())?;
    if let Some(plain) = Future::plain(&awaited) {
        plain.is_blocking.set(false);
        plain.add_callback(t, wake_up.into(), context)?;
    } else {
        ops::set_attribute(t, &awaited, intern!("_asyncio_future_blocking"), &false.into())?;
        call_in_context(t, &awaited, intern!("add_done_callback"), &[wake_up.as_value(), context.borrowed()], true)?;
    }
    task.awaited.set(Some(awaited.clone()));
    if task.must_cancel.get() && ops::truth(t, &call_method!(t, &awaited, "cancel", task.future.cancel_message())?)? {
        task.must_cancel.set(false);
    }
    Ok(())
}

#[inline]
fn find_misuse(t: &Thread, task: &Task, awaited: &Value) -> PyResult<Option<Misuse>> {
    if awaited.is(&task.as_value()) {
        return Ok(Some(Misuse::Itself));
    }
    let (is_blocking, its_loop) = match Future::plain(awaited) {
        Some(plain) => (plain.is_blocking.get(), plain.event_loop.get().into()),
        None => match ops::find_attribute(t, awaited, intern!("_asyncio_future_blocking"))? {
            Some(flag) if !flag.is_none() => (ops::truth(t, &flag)?, loop_of(t, awaited)?),
            _ if awaited.is_exactly::<Generator>() => return Ok(Some(Misuse::Generator)),
            _ => return Ok(Some(Misuse::NotAFuture)),
        },
    };
    if !its_loop.is(&future::get_loop(t, &task.future)?) {
        return Ok(Some(Misuse::OtherLoop));
    }
    Ok((!is_blocking).then_some(Misuse::BareYield))
}

/// The error is thrown into the coroutine, where the fault is.
#[cold]
fn complain(t: &Thread, task: &Task, awaited: &Value, misuse: Misuse) -> PyResult<()> {
    let (this, awaited) = (ops::repr(t, &task.as_value())?, ops::repr(t, awaited)?);
    let message = match misuse {
        Misuse::Itself => format!("Task cannot await on itself: {this}"),
        Misuse::OtherLoop => format!("Task {this} got Future {awaited} attached to a different loop"),
        Misuse::BareYield => format!("yield was used instead of yield from in task {this} with {awaited}"),
        Misuse::Generator => {
            format!("yield was used instead of yield from for generator in task {this} with {awaited}")
        }
        Misuse::NotAFuture => format!("Task got bad yield: {awaited}"),
    };
    schedule(t, task, Some(exception::instantiate(t, RuntimeError::static_type(), &[message.into()])?))
}
