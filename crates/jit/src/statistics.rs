//! Counts of what the JIT has done, and its log.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt;

use taipan_core::Code;
use taipan_core::prelude::*;

use crate::reason::{Reason, Refusal};
use crate::settings::JIT;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Log {
    Nothing,
    /// Compilations, refusals, invalidations and the first time that each exit is taken.
    Events,
    /// The optimised IR as well.
    Ir,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    Compiled,
    Invalidated,
    Replaced,
    Refused(Refusal),
}

static LOG: Global<Cell<Log>> = Global::new(Cell::new(Log::Nothing));
static EVENTS: Global<RefCell<BTreeMap<Event, u64>>> = Global::new(RefCell::new(BTreeMap::new()));
static EXITS: Global<[Cell<u64>; Reason::COUNT]> = Global::new([const { Cell::new(0) }; Reason::COUNT]);

pub fn configure_log(t: &Thread, level: Option<&str>) -> PyResult<()> {
    LOG.set(match level {
        None => Log::Nothing,
        Some("events") => Log::Events,
        Some("ir") => Log::Ir,
        Some(other) => raise!(t, ValueError, "the JIT's log must be events or ir, not '{other}'"),
    });
    Ok(())
}

pub fn log_level() -> Log {
    LOG.get()
}

pub fn log(message: fmt::Arguments) {
    if log_level() >= Log::Events {
        eprintln!("jit: {message}");
    }
}

/// An instruction's place, if anything is being logged.
pub fn describe(code: &Code, pc: u32) -> String {
    let Some(executable) = taipan_interp::Executable::if_lowered(code).filter(|_| log_level() >= Log::Events) else {
        return String::new();
    };
    let line = code.line_at(executable.program.offsets[pc as usize] as usize).unwrap_or(code.first_line);
    format!("{}:{line}@{pc}", code.qualname)
}

pub fn record(event: Event, subject: fmt::Arguments) {
    *EVENTS.borrow_mut().entry(event).or_default() += 1;
    log(format_args!("{event:?} {subject}"));
}

pub fn count_exit(reason: Reason) {
    EXITS[reason as usize].update(|count| count + 1);
}

/// Return a dict of how often code was compiled, refused and thrown away, and of its exits by reason.
#[function(JIT, "statistics()")]
fn statistics() -> Ref<Dict> {
    let events: Vec<_> = EVENTS.borrow().iter().map(|(event, &count)| (format!("{event:?}"), count)).collect();
    let exits = Reason::ALL.map(|reason| (format!("Exit({reason:?})"), EXITS[reason as usize].get()));
    let counts = Dict::new();
    events.into_iter().chain(exits).for_each(|(name, count)| counts.set_str(&Str::new(&name), count.into()));
    counts
}
