//! `_lsprof`: the profiler behind `cProfile`, as a tool of `sys.monitoring`.

#![forbid(unsafe_code)]

mod callee;
mod ledger;

use std::cell::{Cell, RefCell};
use std::time::Instant;

use taipan_core::import::import_attribute;
use taipan_core::prelude::*;

use callee::Callee;
use ledger::Ledger;

native_module!(LSPROF, "_lsprof", "The native half of `cProfile`.");

#[module_init(LSPROF)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<Profiler>();
    module.add("profiler_entry", ledger::ENTRY.class());
    module.add("profiler_subentry", ledger::SUBENTRY.class());
    Ok(())
}

/// `sys.monitoring.PROFILER_ID`.
const TOOL: i32 = 2;

/// Each event, and the method that it calls.
const CALLBACKS: [(&str, &str); 9] = [
    ("PY_START", "_pystart_callback"),
    ("PY_RESUME", "_pystart_callback"),
    ("PY_THROW", "_pythrow_callback"),
    ("PY_RETURN", "_pyreturn_callback"),
    ("PY_YIELD", "_pyreturn_callback"),
    ("PY_UNWIND", "_pyreturn_callback"),
    ("CALL", "_ccall_callback"),
    ("C_RETURN", "_creturn_callback"),
    ("C_RAISE", "_creturn_callback"),
];

/// Counts and times calls.
///
/// `timer`, if given, returns the time in seconds, or in whole multiples of `timeunit`. `subcalls` records who calls
/// whom, and `builtins` includes functions that are not written in Python.
#[class("_lsprof.Profiler", subclassable)]
struct Profiler {
    header: Header,
    ledger: RefCell<Ledger>,
    timer: Field<Option<Value>>,
    /// Seconds for each count of the timer, or zero if it counts seconds.
    unit: Cell<f64>,
    #[untraced]
    origin: Instant,
    subcalls: Cell<bool>,
    builtins: Cell<bool>,
    enabled: Cell<bool>,
    in_timer: Cell<bool>,
}

impl Profiler {
    fn seconds_per_tick(&self) -> f64 {
        Some(self.unit.get()).filter(|&unit| unit > 0.0 && self.timer.is_set()).unwrap_or(1e-9)
    }

    /// A timer that fails must not disturb the program that is being profiled.
    fn now(&self, t: &Thread) -> i64 {
        let Some(timer) = self.timer.get() else { return self.origin.elapsed().as_nanos() as i64 };
        self.in_timer.set(true);
        let reading = call!(t, &timer);
        self.in_timer.set(false);
        let ticks = reading.and_then(|reading| match self.unit.get() > 0.0 {
            true => number::to_i64(t, &reading),
            false => number::to_f64(t, &reading).map(|seconds| (seconds * 1e9) as i64),
        });
        ticks.unwrap_or_else(|Raised| {
            exception::write_unraisable(t, Some("Exception ignored while calling _lsprof timer"), Some(&timer));
            0
        })
    }

    fn enter(&self, t: &Thread, callee: Callee) -> PyResult<()> {
        let known = self.ledger.borrow().knows(callee.key());
        let label = (!known).then(|| callee.label(t)).transpose()?;
        let now = self.now(t);
        self.ledger.borrow_mut().enter(t.id.get(), callee.key(), label, self.subcalls.get(), now);
        Ok(())
    }

    fn leave(&self, t: &Thread) {
        let now = self.now(t);
        self.ledger.borrow_mut().leave(t.id.get(), now);
    }

    fn check_not_in_timer(&self, t: &Thread, action: &str) -> PyResult<()> {
        if self.in_timer.get() {
            raise!(t, RuntimeError, "cannot {action} profiler in external timer");
        }
        Ok(())
    }

    /// Starts or stops the events.
    fn listen(&self, t: &Thread, monitoring: &Value, on: bool) -> PyResult<()> {
        let (names, mut events) = (ops::get_attribute(t, monitoring, intern!("events"))?, 0);
        for (event, method) in CALLBACKS {
            let event = number::to_i64(t, &ops::get_attribute(t, &names, &Str::interned(event))?)?;
            let callback = on.then(|| ops::get_attribute(t, &self.as_value(), &Str::interned(method))).transpose()?;
            call_method!(t, monitoring, "register_callback", TOOL, event, callback)?;
            events |= event;
        }
        call_method!(t, monitoring, "set_events", TOOL, if on { events } else { 0 }).map(drop)
    }
}

#[slot(Profiler, new, "Profiler(*args, **kwargs)")]
fn new(class: &Type, _: Args) -> Ref<Profiler> {
    Profiler {
        header: Header::new(),
        ledger: RefCell::default(),
        timer: Field::empty(),
        unit: Cell::new(0.0),
        origin: Instant::now(),
        subcalls: Cell::new(true),
        builtins: Cell::new(true),
        enabled: Cell::new(false),
        in_timer: Cell::new(false),
    }
    .allocate_as(class)
}

#[slot(Profiler, init, "Profiler(timer=None, timeunit=0.0, subcalls=True, builtins=True)")]
fn init(this: &Profiler, timer: Option<Value>, unit: f64, subcalls: bool, builtins: bool) {
    this.unit.set(unit);
    this.subcalls.set(subcalls);
    this.builtins.set(builtins);
    this.timer.set(timer);
}

/// Starts profiling.
#[method(Profiler, "enable(self, /, subcalls=True, builtins=True)")]
fn enable(t: &Thread, this: &Profiler, subcalls: Option<bool>, builtins: Option<bool>) -> PyResult<()> {
    this.subcalls.update(|old| subcalls.unwrap_or(old));
    this.builtins.update(|old| builtins.unwrap_or(old));
    let monitoring = import_attribute(t, "sys", "monitoring")?;
    call_method!(t, &monitoring, "use_tool_id", TOOL, "cProfile")?;
    this.enabled.set(true);
    this.listen(t, &monitoring, true)
}

/// Stops profiling. Calls that are still running count as ending now.
#[method(Profiler, "disable(self, /)")]
fn disable(t: &Thread, this: &Profiler) -> PyResult<()> {
    this.check_not_in_timer(t, "disable")?;
    if !this.enabled.replace(false) {
        return Ok(());
    }
    let monitoring = import_attribute(t, "sys", "monitoring")?;
    this.listen(t, &monitoring, false)?;
    call_method!(t, &monitoring, "free_tool_id", TOOL)?;
    let now = this.now(t);
    this.ledger.borrow_mut().leave_all(now);
    Ok(())
}

/// Forgets all that has been recorded.
#[method(Profiler, "clear(self, /)")]
fn clear(t: &Thread, this: &Profiler) -> PyResult<()> {
    this.check_not_in_timer(t, "clear").map(|()| drop(this.ledger.take()))
}

/// A `profiler_entry` for each function that has been called.
#[method(Profiler, "getstats(self, /)")]
fn getstats(this: &Profiler) -> Ref<List> {
    this.ledger.borrow().report(this.seconds_per_tick())
}

#[method(Profiler, "_pystart_callback(self, code, instruction_offset, /)")]
fn started(t: &Thread, this: &Profiler, code: &Value, _: &Value) -> PyResult<()> {
    this.enter(t, Callee::Code(code))
}

#[method(Profiler, "_pythrow_callback(self, code, instruction_offset, exception, /)")]
fn thrown_into(t: &Thread, this: &Profiler, code: &Value, _: &Value, _: &Value) -> PyResult<()> {
    this.enter(t, Callee::Code(code))
}

#[method(Profiler, "_pyreturn_callback(self, code, instruction_offset, retval, /)")]
fn returned(t: &Thread, this: &Profiler, _: &Value, _: &Value, _: &Value) {
    this.leave(t);
}

#[method(Profiler, "_ccall_callback(self, code, instruction_offset, callable, self_arg, /)")]
fn calling(t: &Thread, this: &Profiler, _: &Value, _: &Value, callable: &Value, first: &Value) -> PyResult<()> {
    Callee::native(callable, first).filter(|_| this.builtins.get()).map_or(Ok(()), |callee| this.enter(t, callee))
}

#[method(Profiler, "_creturn_callback(self, code, instruction_offset, callable, self_arg, /)")]
fn called(t: &Thread, this: &Profiler, _: &Value, _: &Value, callable: &Value, first: &Value) {
    if this.builtins.get() && Callee::native(callable, first).is_some() {
        this.leave(t);
    }
}
