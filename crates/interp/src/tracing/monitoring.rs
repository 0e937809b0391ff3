//! The tools of `sys.monitoring`: which events each wants, and its callbacks.

use super::{as_listener, listeners_changed};
use crate::Executable;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashSet;
use taipan_core::frame::Frame;
use taipan_core::prelude::*;
use taipan_core::{BaseObject, Code};

pub const TOOLS: usize = 6;

macro_rules! events {
    ($($variant:ident $name:literal)*) => {
        /// Each is the number of its bit in a set of events.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd)]
        pub enum Event {
            $($variant,)*
            /// A jump back within one line, which only a trace function hears of.
            SameLineAgain,
        }

        impl Event {
            pub const NAMES: &[&str] = &[$($name),*];
        }
    };
}

events! {
    PyStart "PY_START" PyResume "PY_RESUME" PyReturn "PY_RETURN" PyYield "PY_YIELD" Call "CALL" Line "LINE"
    Instruction "INSTRUCTION" Jump "JUMP" BranchLeft "BRANCH_LEFT" BranchRight "BRANCH_RIGHT" StopIteration "STOP_ITERATION"
    Raise "RAISE" ExceptionHandled "EXCEPTION_HANDLED" PyUnwind "PY_UNWIND" PyThrow "PY_THROW" Reraise "RERAISE"
    CReturn "C_RETURN" CRaise "C_RAISE" Branch "BRANCH"
}

impl Event {
    pub const fn bit(self) -> u32 {
        1 << self as u32
    }

    /// The set of events that can be asked for in one code object, and disabled at one instruction.
    pub const LOCAL: u32 = Self::Raise.bit() - 1;

    /// The event whose being asked for turns this one on.
    fn switch(self) -> Self {
        if matches!(self, Self::CReturn | Self::CRaise) { Self::Call } else { self }
    }
}

#[derive(Default)]
pub struct Tool {
    pub name: Field<Option<Value>>,
    events: Cell<u32>,
    callbacks: [Field<Option<Value>>; Event::NAMES.len()],
}

#[derive(Default)]
struct State {
    tools: [Tool; TOOLS],
    /// `DISABLE` and `MISSING`.
    sentinels: OnceCell<[Value; 2]>,
}

static STATE: Global<OnceCell<State>> = Global::new(OnceCell::new());
static RESTARTS: Global<Cell<u64>> = Global::new(Cell::new(0));

/// What the tools ask of one code object.
#[derive(Default)]
pub(super) struct Local {
    events: [Cell<u32>; TOOLS],
    /// Tools, events and offsets.
    disabled: RefCell<HashSet<(usize, Event, usize)>>,
}

impl Local {
    pub fn has_events(&self) -> bool {
        self.events.iter().any(|events| events.get() != 0)
    }
}

fn local(executable: &Executable) -> &Local {
    &executable.tracing.get_or_init(Box::default).local
}

fn for_each_local(visit: impl Fn(&Local)) {
    Executable::for_each(|executable| executable.tracing.get().into_iter().for_each(|state| visit(&state.local)));
}

pub fn tool(id: usize) -> &'static Tool {
    &STATE.get_or_init(State::default).tools[id]
}

fn sentinel(index: usize) -> Value {
    let make = || [(); 2].map(|()| BaseObject { header: Header::new() }.allocate().into());
    STATE.get_or_init(State::default).sentinels.get_or_init(make)[index].clone()
}

/// What a callback returns to hear no more of its event at that instruction.
pub fn disable() -> Value {
    sentinel(0)
}

/// Stands for the first argument of a call that has none.
pub fn missing() -> Value {
    sentinel(1)
}

pub(super) fn has_global_events() -> bool {
    (0..TOOLS).any(|id| events(id) != 0)
}

pub fn events(id: usize) -> u32 {
    tool(id).events.get()
}

pub fn set_events(t: &Thread, id: usize, events: u32) {
    if tool(id).events.replace(events) != events {
        listeners_changed(t);
    }
}

pub fn local_events(id: usize, code: &Code) -> u32 {
    Executable::if_lowered(code)
        .and_then(|executable| executable.tracing.get())
        .map_or(0, |state| state.local.events[id].get())
}

pub fn set_local_events(t: &Thread, id: usize, code: &Code, events: u32) -> PyResult<()> {
    let local = local(Executable::of(t, code)?);
    if local.events[id].replace(events) != events {
        local
            .disabled
            .borrow_mut()
            .retain(|&(tool, event, _)| tool != id || events & event.bit() != 0 || self::events(id) & event.bit() != 0);
        listeners_changed(t);
    }
    Ok(())
}

/// Returns the callback that was there. `event` is the number of the event's bit.
pub fn set_callback(id: usize, event: usize, callback: Option<Value>) -> Option<Value> {
    let callbacks = &tool(id).callbacks;
    if event == Event::Branch as usize {
        [Event::BranchLeft, Event::BranchRight]
            .into_iter()
            .for_each(|side| callbacks[side as usize].set(callback.clone()));
    }
    callbacks[event].replace(callback)
}

/// Drops the tool's events and callbacks.
pub fn clear(t: &Thread, id: usize) {
    tool(id).events.set(0);
    for_each_local(|local| {
        local.events[id].set(0);
        local.disabled.borrow_mut().retain(|&(tool, ..)| tool != id);
    });
    listeners_changed(t);
    tool(id).callbacks.iter().for_each(|callback| callback.set(None));
}

/// Undoes every `DISABLE`.
pub fn restart() {
    RESTARTS.update(|count| count + 1);
    for_each_local(|local| local.disabled.borrow_mut().clear());
}

/// Says whether the tool wants to hear more from this place.
fn tell(t: &Thread, id: usize, event: Event, callback: &Value, arguments: &[Value]) -> PyResult<bool> {
    let wants_more = !as_listener(t, event, || ops::call(t, callback, Args::new(arguments)))?.is(&disable());
    if !wants_more && event.bit() & Event::LOCAL == 0 {
        tool(id).callbacks[event as usize].set(None);
        raise!(t, ValueError, "Cannot disable {} events. Callback removed.", Event::NAMES[event as usize]);
    }
    Ok(wants_more)
}

/// Changes when the tools ask for other events, or restart them. It is never zero.
pub fn version() -> u64 {
    u64::from(super::EPOCH.get()) + RESTARTS.get() + 1
}

/// A bit for each tool that asks for the event of this number everywhere.
pub fn tools_wanting(event: u8) -> u8 {
    let switch = if event < Event::CReturn as u8 { 1 << event } else { Event::Call.bit() };
    (0..TOOLS).filter(|&id| events(id) & switch != 0).fold(0, |tools, id| tools | 1 << id)
}

/// Announces an event in code that has no frame. A tool that disables it loses its bit.
pub fn announce_elsewhere(t: &Thread, tools: &mut u8, event: Event, arguments: &[Value]) -> PyResult<()> {
    for id in (0..TOOLS).rev().filter(|_| !t.is_tracing.get()) {
        if let Some(callback) = tool(id).callbacks[event as usize].get().filter(|_| *tools & 1 << id != 0)
            && !tell(t, id, event, &callback, arguments)?
        {
            *tools &= !(1 << id);
        }
    }
    Ok(())
}

pub(super) fn announce(t: &Thread, frame: &Frame, event: Event, details: &[Value]) -> PyResult<()> {
    let (local, switch) = (local(Executable::running_in(frame)), event.switch());
    for id in (0..TOOLS).rev().filter(|&id| (events(id) | local.events[id].get()) & switch.bit() != 0) {
        let (offset, callbacks) = (frame.offset(), &tool(id).callbacks);
        let Some(callback) =
            callbacks[event as usize].get().filter(|_| !local.disabled.borrow().contains(&(id, switch, offset)))
        else {
            continue;
        };
        let place = if event == Event::Line { frame.line().into() } else { offset.into() };
        let arguments: Vec<_> = [frame.code.to_value(), place].into_iter().chain(details.iter().cloned()).collect();
        if tell(t, id, event, &callback, &arguments)? {
            continue;
        }
        let as_one = matches!(event, Event::BranchLeft | Event::BranchRight)
            && callbacks[Event::Branch as usize].get().is_some_and(|it| it.is(&callback));
        let events = if as_one { [Event::BranchLeft, Event::BranchRight] } else { [event; 2] };
        local.disabled.borrow_mut().extend(events.map(|event| (id, event, offset)));
    }
    Ok(())
}
