//! The tools of `sys.monitoring`: which events each wants, and its callbacks.

use super::{CodeState, as_listener, listeners_changed, mark_afresh, mark_one_afresh};
use crate::Executable;
use std::cell::{Cell, OnceCell, RefCell};
use taipan_core::frame::Frame;
use taipan_core::prelude::*;
use taipan_core::{BaseObject, Code};

pub const TOOLS: usize = 6;

macro_rules! events {
    ($($variant:ident $name:literal)*) => {
        /// Each is the number of its bit in a set of events.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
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
    pub(super) fn switch(self) -> Self {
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
/// Those that any tool asks for everywhere.
static GLOBAL_EVENTS: Global<Cell<u32>> = Global::new(Cell::new(0));

/// What the tools ask of one code object.
#[derive(Default)]
pub(super) struct Local {
    events: [Cell<u32>; TOOLS],
    all_events: Cell<u32>,
    /// For each code unit and each local event, a bit for each tool that has disabled it there.
    disabled: RefCell<Vec<[u8; Event::LOCAL.count_ones() as usize]>>,
    pub disablings: Cell<u32>,
}

impl Local {
    /// Those that any tool asks for.
    #[inline]
    pub fn all_events(&self) -> u32 {
        self.all_events.get()
    }

    fn set_events(&self, id: usize, events: u32) {
        self.events[id].set(events);
        self.all_events.set(self.events.iter().fold(0, |all, events| all | events.get()));
    }

    /// A bit for each tool that wants to hear of the event at that offset.
    pub fn tools_listening(&self, event: Event, offset: usize) -> u8 {
        let (switch, tools) = (event.switch(), &STATE.get_or_init(State::default).tools);
        let asks = |&id: &usize| (tools[id].events.get() | self.events[id].get()) & switch.bit() != 0;
        let disabled = self.disabled.borrow().get(offset / 2).and_then(|events| events.get(switch as usize).copied());
        (0..TOOLS).filter(asks).fold(0, |tools, id| tools | 1 << id) & !disabled.unwrap_or(0)
    }

    fn disable(&self, id: usize, event: Event, offset: usize) {
        let mut disabled = self.disabled.borrow_mut();
        let len = disabled.len().max(offset / 2 + 1);
        disabled.resize(len, Default::default());
        disabled[offset / 2][event as usize] |= 1 << id;
        self.disablings.update(|count| count.wrapping_add(1));
    }

    /// Forgets where the tool has disabled any of these events.
    fn enable(&self, id: usize, events: u32) {
        for unit in self.disabled.borrow_mut().iter_mut() {
            (0..unit.len()).filter(|event| events >> event & 1 != 0).for_each(|event| unit[event] &= !(1 << id));
        }
    }
}

fn local(executable: &Executable) -> &Local {
    &CodeState::of(executable).local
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

#[inline]
pub(super) fn global_events() -> u32 {
    GLOBAL_EVENTS.get()
}

pub fn events(id: usize) -> u32 {
    tool(id).events.get()
}

pub fn set_events(id: usize, events: u32) {
    if tool(id).events.replace(events) != events {
        tools_changed();
    }
}

fn tools_changed() {
    GLOBAL_EVENTS.set((0..TOOLS).fold(0, |all, id| all | events(id)));
    listeners_changed();
}

pub fn local_events(id: usize, code: &Code) -> u32 {
    Executable::if_lowered(code)
        .and_then(|executable| executable.tracing.get())
        .map_or(0, |state| state.local.events[id].get())
}

pub fn set_local_events(t: &Thread, id: usize, code: &Code, events: u32) -> PyResult<()> {
    let executable = Executable::of(t, code)?;
    let local = local(executable);
    if local.events[id].get() != events {
        local.set_events(id, events);
        local.enable(id, !(events | self::events(id)));
        // Only a look at all code can tell whether anything still listens.
        if events != 0 || global_events() != 0 { mark_one_afresh(executable) } else { listeners_changed() }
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
pub fn clear(id: usize) {
    tool(id).events.set(0);
    for_each_local(|local| {
        local.set_events(id, 0);
        local.enable(id, Event::LOCAL);
    });
    tools_changed();
    tool(id).callbacks.iter().for_each(|callback| callback.set(None));
}

/// Undoes every `DISABLE`.
pub fn restart() {
    for_each_local(|local| drop(local.disabled.take()));
    mark_afresh();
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
    u64::from(super::MARKINGS.get()) + 1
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

#[inline]
pub(super) fn announce(t: &Thread, frame: &Frame, event: Event, details: &[Value]) -> PyResult<()> {
    let local = local(Executable::running_in(frame));
    let is_wanted = (global_events() | local.all_events()) & event.switch().bit() != 0;
    if is_wanted { tell_tools(t, frame, local, event, details) } else { Ok(()) }
}

fn tell_tools(t: &Thread, frame: &Frame, local: &Local, event: Event, details: &[Value]) -> PyResult<()> {
    let (offset, mut untold) = (frame.offset(), u8::MAX);
    // A callback may change what the tools after it want.
    while let Some(id) = (local.tools_listening(event, offset) & untold).checked_ilog2().map(|id| id as usize) {
        untold = (1 << id) - 1;
        let callbacks = &tool(id).callbacks;
        let Some(callback) = callbacks[event as usize].get() else { continue };
        let place = if event == Event::Line { frame.line().into() } else { offset.into() };
        let detail = |index: usize| details.get(index).cloned().unwrap_or_default();
        let arguments = [frame.code.to_value(), place, detail(0), detail(1)];
        if tell(t, id, event, &callback, &arguments[..2 + details.len()])? {
            continue;
        }
        let as_one = matches!(event, Event::BranchLeft | Event::BranchRight)
            && callbacks[Event::Branch as usize].get().is_some_and(|it| it.is(&callback));
        let events = if as_one { [Event::BranchLeft, Event::BranchRight] } else { [event; 2] };
        events.into_iter().for_each(|event| local.disable(id, event, offset));
    }
    Ok(())
}
