//! Counts of what the JIT has done, and its log.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt;
use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

use taipan_backend::ExecutableMemory;
use taipan_core::prelude::*;

use crate::reason::{Reason, Refusal};
use crate::report::{self, Entry, Place};
use crate::settings::JIT;
use crate::unit::Unit;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Log {
    Nothing,
    /// Compilations, refusals, invalidations and the first time that each exit is taken.
    Events,
    /// The optimised IR as well.
    Ir,
    /// The machine code as well.
    Code,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    Compiled,
    Invalidated,
    Replaced,
    Refused(Refusal),
}

static LOG: Global<Cell<Log>> = Global::new(Cell::new(Log::Nothing));
/// Whether to name compiled code for Linux's `perf`.
pub static PERF_MAP: Global<Cell<bool>> = Global::new(Cell::new(false));
static EVENTS: Global<RefCell<BTreeMap<Event, u64>>> = Global::new(RefCell::new(BTreeMap::new()));
static EXITS: Global<[Cell<u64>; Reason::COUNT]> = Global::new([const { Cell::new(0) }; Reason::COUNT]);

pub fn configure_log(t: &Thread, level: Option<&str>) -> PyResult<()> {
    LOG.set(match level {
        None => Log::Nothing,
        Some("events") => Log::Events,
        Some("ir") => Log::Ir,
        Some("code") => Log::Code,
        Some(other) => raise!(t, ValueError, "the JIT's log must be events, ir or code, not '{other}'"),
    });
    Ok(())
}

pub fn log_level() -> Log {
    LOG.get()
}

/// Whether anything will want to know where units are in the source.
pub fn wants_places() -> bool {
    log_level() > Log::Nothing || report::is_wanted() || PERF_MAP.get()
}

pub fn record(event: Event, place: Option<&Place>, detail: fmt::Arguments) {
    *EVENTS.borrow_mut().entry(event).or_default() += 1;
    let Some(place) = place else { return };
    report::note(Entry::Event(event), || place.clone());
    if log_level() > Log::Nothing {
        eprintln!("jit: {event:?} {place}{detail}");
    }
}

pub fn record_code(code: &ExecutableMemory, place: Option<&Place>, took: Duration) {
    let &ExecutableMemory { address, size, .. } = code;
    record(Event::Compiled, place, format_args!(": {size} bytes at {address:#x} in {took:.1?}"));
    if log_level() == Log::Code {
        eprintln!("{}", code.bytes().iter().map(|byte| format!("{byte:02x}")).collect::<String>());
    }
    if let Some(Place { file, line, function }) = place.filter(|_| PERF_MAP.get()) {
        let mut options = OpenOptions::new();
        options.create(true).append(true).mode(0o600).custom_flags(libc::O_NOFOLLOW);
        let name = format!("py::{function}:{file}:{line}").replace('\n', " ");
        // A profile without names is no reason to stop the program.
        _ = options
            .open(format!("/tmp/perf-{}.map", std::process::id()))
            .and_then(|mut map| map.write_all(format!("{address:x} {size:x} {name}\n").as_bytes()));
    }
}

/// `is_first` says that the unit has not taken this exit before.
#[inline]
pub fn record_exit(unit: &Unit, reason: Reason, is_first: bool, place: impl Fn() -> Place) {
    EXITS[reason as usize].update(|count| count + 1);
    let Some(from) = &unit.place else { return };
    report::note(Entry::Exit(reason), &place);
    if is_first && log_level() > Log::Nothing {
        eprintln!("jit: Exit({reason:?}) from {from} at {}", place());
    }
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
