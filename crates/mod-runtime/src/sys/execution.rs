//! Looking at running code: frames, handled exceptions and the hooks of coroutines.

use taipan_core::audit;
use taipan_core::frame::{Frame, FrameObject};
use taipan_core::native::SYS;
use taipan_core::prelude::*;
use taipan_core::structseq::StructSeq;

static ASYNC_GENERATOR_HOOKS: StructSeq = StructSeq::new(
    "asyncgen_hooks",
    "The functions that an event loop has called when an asynchronous generator starts and is dropped.",
    &["firstiter", "finalizer"],
    2,
);

fn frame_at(t: &Thread, depth: i32) -> Option<&Frame> {
    std::iter::successors(t.frame(), |frame| frame.back()).nth(depth.max(0) as usize)
}

/// Return the frame that is depth calls below the caller's.
#[function(SYS, "_getframe(depth=0, /)")]
fn frame(t: &Thread, depth: i32) -> PyResult<Ref<FrameObject>> {
    let Some(frame) = frame_at(t, depth).map(Frame::to_object) else {
        raise!(t, ValueError, "call stack is not deep enough")
    };
    audit!(t, "sys._getframe", &frame)?;
    Ok(frame)
}

/// Return the name of the module whose code is depth calls below the caller's, or None.
#[function(SYS, "_getframemodulename(depth=0)")]
fn frame_module_name(t: &Thread, depth: i32) -> PyResult {
    audit!(t, "sys._getframemodulename", depth)?;
    Ok(frame_at(t, depth).map(|frame| frame.function.module.get()).into())
}

fn by_thread(t: &Thread, describe: impl Fn(&Thread) -> Option<Value>) -> PyResult<Ref<Dict>> {
    let mut entries = Vec::new();
    t.interpreter().for_each_thread(|thread| entries.extend(describe(thread).map(|value| (thread.id.get(), value))));
    let result = Dict::new();
    entries.into_iter().try_for_each(|(id, value)| result.set(t, id.into(), value))?;
    Ok(result)
}

/// Return each thread's innermost frame, by thread id.
#[function(SYS, "_current_frames()")]
fn current_frames(t: &Thread) -> PyResult<Ref<Dict>> {
    audit!(t, "sys._current_frames")?;
    by_thread(t, |thread| Some(thread.frame()?.to_object().into()))
}

/// Return the exception that each thread is handling, by thread id.
#[function(SYS, "_current_exceptions()")]
fn current_exceptions(t: &Thread) -> PyResult<Ref<Dict>> {
    audit!(t, "sys._current_exceptions")?;
    by_thread(t, |thread| Some(thread.handled_exception().into()))
}

/// Return the exception being handled, or None.
#[function(SYS, "exception()")]
fn handled_exception(t: &Thread) -> Value {
    t.handled_exception().into()
}

/// Return the class, instance and traceback of the exception being handled, or three Nones.
#[function(SYS, "exc_info()")]
fn exc_info(t: &Thread) -> Value {
    let handled = t.handled_exception();
    let traceback =
        handled.as_ref().and_then(|handled| handled.downcast::<exception::BaseException>()?.traceback.get());
    (handled.as_ref().map(|handled| handled.class().to_value()), handled, traceback).into()
}

/// Return this thread's hooks for asynchronous generators.
#[function(SYS, "get_asyncgen_hooks()")]
fn async_generator_hooks(t: &Thread) -> Value {
    ASYNC_GENERATOR_HOOKS
        .make(vec![t.async_generator_first_iteration.get().into(), t.async_generator_finalizer.get().into()])
}

/// Set this thread's hooks for asynchronous generators. One that is left out stays as it is.
#[function(SYS, "set_asyncgen_hooks(firstiter=?, finalizer=?)")]
fn set_async_generator_hooks(t: &Thread, first: Option<&Value>, finalizer: Option<&Value>) -> PyResult<()> {
    let hooks = [
        ("finalizer", finalizer, &t.async_generator_finalizer),
        ("firstiter", first, &t.async_generator_first_iteration),
    ];
    for (name, hook, _) in hooks {
        if let Some(hook) = hook.filter(|hook| !hook.is_none() && !ops::is_callable(hook)) {
            raise!(t, TypeError, "callable {name} expected, got {}", hook.type_name());
        }
    }
    for (_, hook, field) in hooks {
        if let Some(hook) = hook {
            field.set(hook.unless_none().cloned());
        }
    }
    Ok(())
}

/// Return how many frames a new coroutine records in cr_origin.
#[function(SYS, "get_coroutine_origin_tracking_depth()")]
fn origin_depth(t: &Thread) -> i32 {
    t.coroutine_origin_depth.get()
}

/// Set how many frames a new coroutine of this thread records in cr_origin.
#[function(SYS, "set_coroutine_origin_tracking_depth(depth)")]
fn set_origin_depth(t: &Thread, depth: i32) -> PyResult<()> {
    if depth < 0 {
        raise!(t, ValueError, "depth must be >= 0");
    }
    t.coroutine_origin_depth.set(depth);
    Ok(())
}
