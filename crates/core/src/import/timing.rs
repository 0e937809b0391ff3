//! `-X importtime`.

use crate::prelude::*;
use std::cell::{Cell, RefCell};
use std::io::Write;
use std::time::{Duration, Instant};

pub static REPORT_TIMES: Global<Cell<bool>> = Global::new(Cell::new(false));

/// For each import under way, the time that those within it have taken.
static NESTED: Global<RefCell<Vec<Duration>>> = Global::new(RefCell::new(Vec::new()));

pub(super) fn timed(name: &Str, import: impl FnOnce() -> PyResult) -> PyResult {
    if !REPORT_TIMES.get() {
        return import();
    }
    // As with tracebacks, there is nowhere to report that standard error failed.
    let report = |line: std::fmt::Arguments| drop(writeln!(std::io::stderr(), "import time: {line}"));
    if NESTED.borrow().capacity() == 0 {
        report(format_args!("self [us] | cumulative | imported package"));
    }
    NESTED.borrow_mut().push(Duration::ZERO);
    let start = Instant::now();
    let result = import();
    let (total, mut nested) = (start.elapsed(), NESTED.borrow_mut());
    let own = total.saturating_sub(nested.pop().unwrap_or_default());
    if let Some(outer) = nested.last_mut() {
        *outer += total;
    }
    report(format_args!("{:9} | {:10} | {}{name}", own.as_micros(), total.as_micros(), "  ".repeat(nested.len())));
    result
}
