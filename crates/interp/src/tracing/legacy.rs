//! The trace and profile functions of a thread, in terms of monitoring's events.

use super::monitoring::{self, Event};
use super::{as_listener, listeners_changed, mark_afresh};
use std::cell::Cell;
use taipan_core::descriptor::{self, BuiltinFunction, MethodDescriptor};
use taipan_core::frame::{Frame, FrameObject};
use taipan_core::prelude::*;

/// Whether any frame has asked for `opcode` events.
static TRACES_OPCODES: Global<Cell<bool>> = Global::new(Cell::new(false));

type Notify = dyn Fn(&Thread, &Value, &FrameObject, &Str, &Value) -> PyResult<()>;

/// A trace or profile function from C. It hears every frame, whatever the frame's own trace function is.
#[class("native_listener")]
pub struct NativeListener {
    header: Header,
    /// What `sys.gettrace` shows, and `notify` is given before the frame, the event and its argument.
    pub object: Value,
    #[untraced]
    notify: Box<Notify>,
}

impl NativeListener {
    pub fn new(object: Value, notify: Box<Notify>) -> Ref<Self> {
        Self { header: Header::new(), object, notify }.allocate()
    }
}

#[slot(NativeListener, call, "native_listener(frame, event, argument, /)")]
fn notify(t: &Thread, this: &NativeListener, frame: &FrameObject, event: &Str, argument: &Value) -> PyResult<()> {
    (this.notify)(t, &this.object, frame, event, argument)
}

fn set_hook(t: &Thread, all_threads: bool, function: &Value, hook: fn(&Thread) -> &Field<Option<Value>>) {
    // What is replaced is released only once the threads have been visited.
    let mut replaced = Vec::new();
    t.interpreter().for_each_thread(|thread| {
        if all_threads || std::ptr::eq(thread, t) {
            replaced.push(hook(thread).replace(function.unless_none().cloned()));
        }
    });
    if !function.is_none() || replaced.iter().any(Option::is_some) {
        listeners_changed();
    }
}

pub fn set_trace_function(t: &Thread, function: &Value, all_threads: bool) {
    set_hook(t, all_threads, function, |thread| &thread.trace_function);
}

pub fn set_profile_function(t: &Thread, function: &Value, all_threads: bool) {
    set_hook(t, all_threads, function, |thread| &thread.profile_function);
}

/// Sets `f_trace_opcodes`.
pub fn trace_opcodes(frame: &FrameObject, on: bool) {
    frame.traces_opcodes.set(on);
    if on && !TRACES_OPCODES.replace(true) {
        mark_afresh();
    }
}

/// The events that `profile` or `trace` may pass on in some thread.
pub(super) fn events() -> u32 {
    use Event::*;
    let set_of = |events: &[Event]| events.iter().fold(0, |set, event| set | event.bit());
    let profiled = set_of(&[PyStart, PyResume, PyThrow, PyReturn, PyYield, PyUnwind, Call]);
    let opcodes = if TRACES_OPCODES.get() { Instruction.bit() } else { 0 };
    let traced = profiled & !Call.bit() | set_of(&[Line, SameLineAgain, Raise, StopIteration]) | opcodes;
    let mut events = 0;
    taipan_core::thread::for_each(|thread| {
        events |= if thread.profile_function.is_set() { profiled } else { 0 };
        events |= if thread.trace_function.is_set() { traced } else { 0 };
    });
    events
}

/// The built-in function that a call is to, as a profile function is shown it.
fn builtin_callee(t: &Thread, details: &[Value]) -> PyResult<Option<Value>> {
    let [callee, first] = details else { return Ok(None) };
    match callee.downcast_exact::<MethodDescriptor>() {
        Some(method) if !first.is(&monitoring::missing()) && first.class().is_subtype(method.owner()) => {
            descriptor::bind(t, callee.clone(), first).map(Some)
        }
        _ => Ok(callee.downcast::<BuiltinFunction>().map(BuiltinFunction::to_value)),
    }
}

fn profile(t: &Thread, frame: &Frame, function: &Value, event: Event, details: &[Value]) -> PyResult<()> {
    let (name, argument) = match event {
        Event::PyStart | Event::PyResume | Event::PyThrow => (intern!("call"), Some(Value::none())),
        Event::PyReturn | Event::PyYield => (intern!("return"), details.first().cloned()),
        Event::PyUnwind => (intern!("return"), Some(Value::none())),
        Event::Call => (intern!("c_call"), builtin_callee(t, details)?),
        Event::CReturn => (intern!("c_return"), builtin_callee(t, details)?),
        Event::CRaise => (intern!("c_exception"), builtin_callee(t, details)?),
        _ => return Ok(()),
    };
    let Some(argument) = argument else { return Ok(()) };
    as_listener(t, event, || call!(t, function, frame.to_object(), name, argument))
        .map(drop)
        .inspect_err(|_| set_profile_function(t, &Value::none(), false))
}

fn trace(t: &Thread, object: &FrameObject, global: Value, event: Event, details: &[Value]) -> PyResult<()> {
    let is_call = matches!(event, Event::PyStart | Event::PyResume | Event::PyThrow);
    let is_global = is_call || global.is_exactly::<NativeListener>();
    let Some(function) = (if is_global { Some(global) } else { object.trace.get() }) else { return Ok(()) };
    let (name, argument) = match (event, details) {
        _ if is_call => (intern!("call"), Value::none()),
        (Event::PyReturn | Event::PyYield, [value]) => (intern!("return"), value.clone()),
        (Event::PyUnwind, _) => (intern!("return"), Value::none()),
        (Event::Line | Event::SameLineAgain, _) if object.traces_lines.get() => (intern!("line"), Value::none()),
        (Event::Instruction, _) if object.traces_opcodes.get() => (intern!("opcode"), Value::none()),
        (Event::Raise | Event::StopIteration, [raised]) => {
            let traceback = raised.downcast::<exception::BaseException>().and_then(|raised| raised.traceback.get());
            (intern!("exception"), (raised.class(), raised, traceback).into())
        }
        _ => return Ok(()),
    };
    match as_listener(t, event, || call!(t, &function, object, name, argument)) {
        Ok(local) if local.is_none() => {}
        Ok(local) => object.trace.set(Some(local)),
        Err(Raised) => {
            set_trace_function(t, &Value::none(), false);
            object.trace.set(None);
            return Err(Raised);
        }
    }
    Ok(())
}

pub(super) fn announce(t: &Thread, frame: &Frame, event: Event, details: &[Value]) -> PyResult<()> {
    t.trace_function.get().map_or(Ok(()), |function| trace(t, &frame.to_object(), function, event, details))?;
    t.profile_function.get().map_or(Ok(()), |function| profile(t, frame, &function, event, details))
}
