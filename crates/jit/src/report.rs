//! What became of the code on each source line, for `-X jit-report`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Write;

use taipan_core::Code;
use taipan_core::prelude::*;
use taipan_interp::Executable;

use crate::reason::Reason;
use crate::settings::JIT;
use crate::statistics::Event;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: String,
    pub line: i32,
    pub function: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Entry {
    Event(Event),
    Exit(Reason),
}

type Report = BTreeMap<Place, BTreeMap<Entry, u64>>;

/// `None` unless one was asked for.
static REPORT: Global<RefCell<Option<Report>>> = Global::new(RefCell::new(None));

impl Place {
    /// That of an instruction, or with none that of the definition.
    pub fn new(code: &Code, pc: Option<u32>) -> Self {
        let offset = Executable::if_lowered(code).zip(pc).map(|(it, pc)| it.program.offsets[pc as usize]);
        let line = offset.and_then(|offset| code.line_at(offset as usize)).unwrap_or(code.first_line);
        Self { file: code.filename.get().to_string(), line, function: code.qualname.to_string() }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{} in {}", self.file, self.line, self.function)
    }
}

pub fn start() {
    extern "C" fn print() {
        eprint!("{}", report());
    }
    if REPORT.replace(Some(Report::new())).is_none() {
        // SAFETY: the handler reads only plain data.
        unsafe { libc::atexit(print) };
    }
}

pub fn is_wanted() -> bool {
    REPORT.borrow().is_some()
}

pub fn note(entry: Entry, place: impl FnOnce() -> Place) {
    if let Some(report) = &mut *REPORT.borrow_mut() {
        *report.entry(place()).or_default().entry(entry).or_default() += 1;
    }
}

/// Return what was compiled, refused and left for the interpreter, by source line. It is empty without -X jit-report.
#[function(JIT, "report()")]
fn report() -> String {
    let mut text = String::new();
    for (place, entries) in REPORT.borrow().iter().flatten() {
        _ = writeln!(text, "{place}");
        for (entry, count) in entries {
            let what = match *entry {
                Entry::Event(Event::Compiled) => "compiled".to_owned(),
                Entry::Event(Event::Invalidated) => "discarded: something that it took for constant changed".to_owned(),
                Entry::Event(Event::Replaced) => "discarded: it guessed wrongly too often".to_owned(),
                Entry::Event(Event::Refused(refusal)) => format!("refused: {}", refusal.explanation()),
                Entry::Exit(reason) => format!("exited: {}", reason.explanation()),
            };
            _ = writeln!(text, "{count:>10}  {what}");
        }
    }
    text
}
