//! `-X importtime`.

use crate::prelude::*;
use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::io::Write;
use std::time::{Duration, Instant};

/// 1 reports each module that is loaded, and 2 also those that already were.
pub static REPORT_TIMES: Global<Cell<u8>> = Global::new(Cell::new(0));

/// For each import under way, the time that those within it have taken.
static NESTED: Global<RefCell<Vec<Duration>>> = Global::new(RefCell::new(Vec::new()));

/// As with tracebacks, there is nowhere to report that standard error failed.
#[cold]
fn report(own: impl Display, total: impl Display, name: &Str) {
    let mut line = TextBuf::from(format!("import time: {own:9} | {total:10} | {}", "  ".repeat(NESTED.borrow().len())));
    for code in name.as_text().chars() {
        match char::from_u32(code) {
            Some(character) => line.push_char(character),
            None => taipan_text::escape::write_code_escape(&mut line, code),
        }
    }
    _ = writeln!(std::io::stderr(), "{line}");
}

#[inline]
pub(super) fn note_loaded(name: &Str) {
    if REPORT_TIMES.get() == 2 {
        report("cached", "cached", name);
    }
}

pub(super) fn timed(name: &Str, import: impl FnOnce() -> PyResult) -> PyResult {
    if REPORT_TIMES.get() == 0 {
        return import();
    }
    if NESTED.borrow().capacity() == 0 {
        report("self [us]", "cumulative", intern!("imported package"));
    }
    NESTED.borrow_mut().push(Duration::ZERO);
    let start = Instant::now();
    let result = import();
    let total = start.elapsed();
    let own = total.saturating_sub(NESTED.borrow_mut().pop().unwrap_or_default());
    if let Some(outer) = NESTED.borrow_mut().last_mut() {
        *outer += total;
    }
    report(own.as_micros(), total.as_micros(), name);
    result
}
