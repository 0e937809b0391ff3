//! `sys.settrace`, `sys.setprofile` and `sys.monitoring`.
//!
//! While something listens to a code object, its instructions are marked `Kind::Traced` and compiled code is not used, so
//! tracing costs nothing while off and reaches frames that are already running. There is no second lowering. Bytecode
//! that lowering fused away has no effects of its own, so `walk` announces it just before the instruction that follows.

mod jump;
mod legacy;
mod map;
mod marks;
pub mod monitoring;
mod route;
mod walk;

pub use jump::jump_to_line;
pub use legacy::{NativeListener, set_profile_function, set_trace_function, trace_opcodes};
pub(crate) use walk::{Before, before, note_position};

use crate::cursor::Cursor;
use crate::{Executable, tier};
use monitoring::Event;
use std::cell::{Cell, OnceCell};
use taipan_core::frame::Frame;
use taipan_core::hooks::{IS_TRACING, THREAD_LEFT};
use taipan_core::prelude::*;

/// What tracing keeps for one code object.
#[derive(Default)]
pub(crate) struct CodeState {
    map: OnceCell<map::Map>,
    marks: OnceCell<marks::Marks>,
    local: monitoring::Local,
    /// How often the instructions of this code alone have been marked afresh.
    markings: Cell<u32>,
}

impl CodeState {
    #[inline]
    fn of(executable: &Executable) -> &Self {
        executable.tracing.get_or_init(Box::default)
    }

    /// Changes whenever an instruction may have got back a mark that it had lost.
    #[inline]
    fn marking(&self) -> u32 {
        MARKINGS.get().wrapping_add(self.markings.get())
    }

    /// Changes with the answers of `is_audible`.
    #[inline]
    fn version(&self) -> u32 {
        self.marking().wrapping_add(self.local.disablings.get())
    }

    /// Whether somebody may want to hear of an event anywhere in this code.
    #[inline]
    fn is_wanted(&self, event: Event) -> bool {
        (LEGACY_EVENTS.get() | monitoring::global_events() | self.local.all_events()) & event.switch().bit() != 0
    }

    /// The same, at one offset.
    fn is_audible(&self, event: Event, offset: usize) -> bool {
        LEGACY_EVENTS.get() & event.switch().bit() != 0 || self.local.tools_listening(event, offset) != 0
    }
}

/// Whether all code is traced.
static EVERYWHERE: Global<Cell<bool>> = Global::new(Cell::new(false));
/// Whether something listens to no events, but needs every frame to know its instruction.
static EXACT_POSITIONS: Global<Cell<bool>> = Global::new(Cell::new(false));
/// Changes with the listeners. A frame may have run unseen since a position from an earlier epoch was noted.
static EPOCH: Global<Cell<u32>> = Global::new(Cell::new(0));
/// How often the instructions of all traced code have been marked afresh.
static MARKINGS: Global<Cell<u32>> = Global::new(Cell::new(0));
/// The events that the trace or profile function of some thread hears of.
static LEGACY_EVENTS: Global<Cell<u32>> = Global::new(Cell::new(0));
/// The event that a listener is hearing of, which decides whether it may jump.
static CURRENT_EVENT: Global<Cell<Option<Event>>> = Global::new(Cell::new(None));

#[inline(always)]
pub fn is_active() -> bool {
    IS_TRACING.get()
}

pub(crate) fn wants(executable: &Executable) -> bool {
    EVERYWHERE.get() || executable.tracing.get().is_some_and(|state| state.local.all_events() != 0)
}

#[hook(THREAD_LEFT)]
fn thread_left() {
    if LEGACY_EVENTS.get() != 0 && LEGACY_EVENTS.get() != legacy::events() {
        listeners_changed();
    }
}

fn listeners_changed() {
    EPOCH.set(EPOCH.get().wrapping_add(1).max(1));
    mark_afresh();
}

/// Marks all the code that is listened to. Other code loses its marks when it next runs one.
fn mark_afresh() {
    LEGACY_EVENTS.set(legacy::events());
    EVERYWHERE.set(LEGACY_EVENTS.get() | monitoring::global_events() != 0 || EXACT_POSITIONS.get());
    MARKINGS.set(MARKINGS.get().wrapping_add(1));
    let mut active = EVERYWHERE.get();
    Executable::for_each(|executable| {
        let is_wanted = wants(executable);
        active |= is_wanted;
        if is_wanted || executable.lacks_marks() {
            executable.set_traced(is_wanted);
        }
    });
    set_active(active);
}

/// Something listens to more events of this code than before. That must not take a look at all other code.
fn mark_one_afresh(executable: &Executable) {
    CodeState::of(executable).markings.update(|count| count.wrapping_add(1));
    executable.set_traced(true);
    set_active(true);
}

fn set_active(active: bool) {
    if !IS_TRACING.replace(active) && active {
        tier::TRACING_STARTED.installed().inspect(|hook| hook());
    }
}

/// While on, no compiled code runs, so a frame's position is right whenever an object is allocated.
pub fn keep_positions_exact(exact: bool) {
    EXACT_POSITIONS.set(exact);
    listeners_changed();
}

/// Whether events in this frame go to anyone just now.
#[inline]
fn is_heard(t: &Thread, frame: &Frame) -> bool {
    let has_local_events =
        || Executable::running_in(frame).tracing.get().is_some_and(|state| state.local.all_events() != 0);
    let has_listener = || {
        t.trace_function.is_set()
            || t.profile_function.is_set()
            || monitoring::global_events() != 0
            || has_local_events()
    };
    is_active() && !t.is_tracing.get() && has_listener()
}

/// Runs a listener, which is not itself traced, and does not see the pending exception.
fn as_listener<R>(t: &Thread, event: Event, listener: impl FnOnce() -> PyResult<R>) -> PyResult<R> {
    let outer = (t.is_tracing.replace(true), CURRENT_EVENT.replace(Some(event)));
    let outcome = listener();
    t.is_tracing.set(outer.0);
    CURRENT_EVENT.set(outer.1);
    outcome
}

/// Tells every listener of an event at the frame's current offset. `details` follow the code and the offset.
#[inline]
fn announce(t: &Thread, frame: &Frame, event: Event, details: &[Value]) -> PyResult<()> {
    if LEGACY_EVENTS.get() & event.switch().bit() != 0 {
        legacy::announce(t, frame, event, details)?;
    }
    monitoring::announce(t, frame, event, details)
}

/// Announces an event about the pending exception, which one that a listener raises replaces.
#[inline]
pub(crate) fn announce_exception(t: &Thread, frame: &Frame, event: Event) {
    if is_heard(t, frame) {
        let exception = t.take_exception();
        if announce(t, frame, event, std::slice::from_ref(&exception)).is_ok() {
            t.restore_exception(exception);
        }
    }
}

/// An instruction has failed, and unwinding is about to start.
#[cold]
pub(crate) fn failed(t: &Thread, frame: &Frame) {
    if is_heard(t, frame) {
        walk::call_failed(t, frame);
    }
}

/// Unwinding has found a handler, which starts at `handler`.
#[cold]
pub(crate) fn caught(t: &Thread, from: Cursor, handler: Cursor) {
    if is_heard(t, from.frame) {
        walk::enter_handler(t, from, handler);
    }
}
