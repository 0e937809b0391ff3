//! The events that code compiled to C announces to the tools of `sys.monitoring`.

use crate::prelude::*;
use taipan_interp::tracing::monitoring::{Event, announce_elsewhere, tools_wanting};

/// `PyMonitoringState`, of which C has one for each place and event.
#[derive(Clone, Copy)]
#[repr(C)]
struct State {
    /// A bit for each tool that is to be told.
    tools: u8,
    spare: u8,
}

/// What a tool has disabled stays so until `version` is out of date.
#[export]
fn PyMonitoring_EnterScope(mut states: Room<State>, version: &mut u64, events: Array<u8>, count: isize) {
    let current = taipan_interp::tracing::monitoring::version();
    if std::mem::replace(version, current) != current {
        for (state, &event) in states.first(count).iter_mut().zip(events.first(count)) {
            state.tools = tools_wanting(event);
        }
    }
}

/// A scope holds nothing.
#[export]
fn PyMonitoring_ExitScope() {}

macro_rules! events {
    ($($name:ident $event:ident($($detail:ident),*),)*) => {$(
        #[export]
        fn $name(t: &Thread, state: &mut State, code: &Value, offset: i32 $(, $detail: &Value)*) -> PyResult<()> {
            announce_elsewhere(t, &mut state.tools, Event::$event, &[code.clone(), offset.into() $(, $detail.clone())*])
        }
    )*};
}

events! {
    _PyMonitoring_FirePyStartEvent PyStart(),
    _PyMonitoring_FirePyResumeEvent PyResume(),
    _PyMonitoring_FirePyReturnEvent PyReturn(result),
    _PyMonitoring_FirePyYieldEvent PyYield(item),
    _PyMonitoring_FireCallEvent Call(callable, first),
    _PyMonitoring_FireJumpEvent Jump(target),
    _PyMonitoring_FireBranchEvent BranchRight(target),
    _PyMonitoring_FireBranchLeftEvent BranchLeft(target),
    _PyMonitoring_FireBranchRightEvent BranchRight(target),
    _PyMonitoring_FireCReturnEvent CReturn(result),
}

#[export]
fn _PyMonitoring_FireLineEvent(t: &Thread, state: &mut State, code: &Value, _offset: i32, line: c_int) -> PyResult<()> {
    announce_elsewhere(t, &mut state.tools, Event::Line, &[code.clone(), line.into()])
}

#[export]
fn _PyMonitoring_FireStopIterationEvent(
    t: &Thread,
    state: &mut State,
    code: &Value,
    offset: i32,
    value: &Value,
) -> PyResult<()> {
    if !value.is_instance::<exception::StopIteration>() {
        let stop = exception::instantiate(t, exception::StopIteration::static_type(), std::slice::from_ref(value))?;
        return _PyMonitoring_FireStopIterationEvent(t, state, code, offset, &stop);
    }
    announce_elsewhere(t, &mut state.tools, Event::StopIteration, &[code.clone(), offset.into(), value.clone()])
}

/// The exception stays pending, unless a tool raises another.
fn announce_exception(t: &Thread, state: &mut State, event: Event, code: &Value, offset: i32) -> PyResult<()> {
    if !t.has_exception() {
        raise!(t, ValueError, "Firing event {} with no exception set", event as u8);
    }
    let exception = t.take_exception();
    announce_elsewhere(t, &mut state.tools, event, &[code.clone(), offset.into(), exception.clone()])?;
    let Raised = t.restore_exception(exception);
    Ok(())
}

macro_rules! exception_events {
    ($($name:ident $event:ident,)*) => {$(
        #[export]
        fn $name(t: &Thread, state: &mut State, code: &Value, offset: i32) -> PyResult<()> {
            announce_exception(t, state, Event::$event, code, offset)
        }
    )*};
}

exception_events! {
    _PyMonitoring_FirePyThrowEvent PyThrow,
    _PyMonitoring_FireRaiseEvent Raise,
    _PyMonitoring_FireReraiseEvent Reraise,
    _PyMonitoring_FireExceptionHandledEvent ExceptionHandled,
    _PyMonitoring_FireCRaiseEvent CRaise,
    _PyMonitoring_FirePyUnwindEvent PyUnwind,
}
