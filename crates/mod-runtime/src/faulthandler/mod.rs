//! `faulthandler`: Python's stacks after a crash, a timeout or a signal.
//!
//! Only a crash reads frames without the GIL. The other reports wait for it, so that asking for one cannot cause a crash.

mod dump;
mod fatal;
mod panic;

pub use panic::explain_panics;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use dump::{Threads, print, print_stacks};
use taipan_core::import;
use taipan_core::prelude::*;
use taipan_core::thread::ThreadStart;
use taipan_os::Fd;

native_module!(FAULTHANDLER, "faulthandler", "Show Python's stacks on a crash, after a timeout or on a signal.");

/// How long a timeout that ends the process waits for the GIL in order to report.
const GRACE: Duration = Duration::from_secs(2);

/// Where a report goes. The file is held so that its descriptor stays open.
#[derive(Clone)]
struct Output {
    fd: Fd,
    _file: Value,
}

#[derive(Clone)]
struct Registration {
    output: Output,
    threads: Threads,
    chains: bool,
    previous: Value,
}

/// Dropping the sender wakes the watchdog's thread and ends it.
type Watchdog = (Sender<()>, Output);

static ENABLED: Global<Field<Option<fatal::Installed>>> = Global::new(Field::empty());
static CRASH_OUTPUT: Global<Field<Option<Output>>> = Global::new(Field::empty());
static WATCHDOG: Global<Field<Option<Watchdog>>> = Global::new(Field::empty());
static REGISTERED: Global<RefCell<BTreeMap<i32, Registration>>> = Global::new(RefCell::new(BTreeMap::new()));

impl Output {
    fn of(t: &Thread, file: Option<&Value>) -> PyResult<Self> {
        let file = match file.cloned().or_else(|| t.interpreter().sys_attribute(intern!("stderr"))) {
            None => raise!(t, RuntimeError, "unable to get sys.stderr"),
            Some(file) if file.is_none() => raise!(t, RuntimeError, "sys.stderr is None"),
            Some(file) => file,
        };
        if number::is_int(&file) {
            return match number::to_i32(t, &file)? {
                ..0 => raise!(t, ValueError, "file is not a valid file descriptor"),
                fd => Ok(Self { fd, _file: file }),
            };
        }
        let Some(fd @ 0..) = number::as_i64(&call_method!(t, &file, "fileno")?).and_then(|fd| Fd::try_from(fd).ok())
        else {
            raise!(t, RuntimeError, "file.fileno() is not a valid file descriptor");
        };
        _ = t.preserving_exception(|| call_method!(t, &file, "flush"));
        Ok(Self { fd, _file: file })
    }
}

fn threads(all: bool) -> Threads {
    if all { Threads::All } else { Threads::Current }
}

/// Show the stacks when the process crashes.
#[function(FAULTHANDLER, "enable(file=None, all_threads=True, c_stack=True)")]
fn enable(t: &Thread, file: Option<&Value>, all_threads: bool, native_stack: bool) -> PyResult<()> {
    let output = Output::of(t, file)?;
    fatal::configure(output.fd, all_threads, native_stack);
    CRASH_OUTPUT.set(Some(output));
    ENABLED.set(Some(ENABLED.take().unwrap_or_else(fatal::install)));
    Ok(())
}

/// Undo enable(), and return whether that was needed.
#[function(FAULTHANDLER, "disable()")]
fn disable() -> bool {
    ENABLED.set(None);
    CRASH_OUTPUT.take().is_some()
}

/// Return whether crashes are reported.
#[function(FAULTHANDLER, "is_enabled()")]
fn is_enabled() -> bool {
    ENABLED.is_set()
}

/// Show the stacks now.
#[function(FAULTHANDLER, "dump_traceback(file=None, all_threads=True)")]
fn dump_traceback(t: &Thread, file: Option<&Value>, all_threads: bool) -> PyResult<()> {
    Output::of(t, file).map(|output| print_stacks(output.fd, t, threads(all_threads)))
}

/// Show this thread's native stack now.
#[function(FAULTHANDLER, "dump_c_stack(file=None)")]
fn dump_c_stack(t: &Thread, file: Option<&Value>) -> PyResult<()> {
    Output::of(t, file).map(|output| dump::print_native_stack(output.fd))
}

/// Show the stacks after timeout seconds, and again if repeat is true. With exit, end the process with status 1.
#[function(FAULTHANDLER, "dump_traceback_later(timeout, repeat=False, file=None, exit=False)")]
fn dump_later(t: &Thread, seconds: f64, repeats: bool, file: Option<&Value>, exits: bool) -> PyResult<()> {
    if seconds.is_nan() || seconds <= 0.0 {
        raise!(t, ValueError, "timeout must be greater than 0");
    }
    let Ok(timeout) = Duration::try_from_secs_f64(seconds) else {
        raise!(t, OverflowError, "timeout value is too large")
    };
    let (whole, micros) = (timeout.as_secs(), timeout.subsec_micros());
    let fraction = if micros == 0 { String::new() } else { format!(".{micros:06}") };
    let header = format!("Timeout ({}:{:02}:{:02}{fraction})!\n", whole / 3600, whole / 60 % 60, whole % 60);
    let (output, (cancel, cancelled)) = (Output::of(t, file)?, mpsc::channel());
    let fd = output.fd;
    let wait = move || {
        let has_expired = cancelled.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout);
        if has_expired {
            print(fd, format_args!("{header}"));
        }
        if has_expired && exits {
            _ = std::thread::Builder::new().spawn(|| {
                std::thread::sleep(GRACE);
                std::process::exit(1)
            });
        }
        has_expired
    };
    let watchdog = ThreadStart::new(t, move |t| {
        while t.without_gil(&wait) {
            print_stacks(fd, t, Threads::Others);
            match (exits, repeats) {
                (true, _) => std::process::exit(1),
                (_, false) => break,
                _ => {}
            }
        }
    });
    if std::thread::Builder::new().spawn(|| watchdog.run()).is_err() {
        raise!(t, RuntimeError, "unable to start watchdog thread");
    }
    WATCHDOG.set(Some((cancel, output)));
    Ok(())
}

/// Undo dump_traceback_later().
#[function(FAULTHANDLER, "cancel_dump_traceback_later()")]
fn cancel_later() {
    WATCHDOG.set(None);
}

fn set_handler(t: &Thread, signal: i32, handler: &Value) -> PyResult {
    call_method!(t, &import::import(t, "_signal")?, "signal", signal, handler)
}

/// Show the stacks when a signal is handled. With chain, call its previous Python handler too.
#[function(FAULTHANDLER, "register(signum, file=None, all_threads=True, chain=False)")]
fn register(t: &Thread, signal: i32, file: Option<&Value>, all_threads: bool, chains: bool) -> PyResult<()> {
    if fatal::SIGNALS.iter().any(|&(fatal, _)| fatal == signal) {
        raise!(t, RuntimeError, "signal {signal} cannot be registered, use enable() instead");
    }
    let output = Output::of(t, file)?;
    unregister(t, signal)?;
    let previous = set_handler(t, signal, &import::import_attribute(t, "faulthandler", "_on_signal")?)?;
    let registration = Registration { output, threads: threads(all_threads), chains, previous };
    let _replaced = REGISTERED.borrow_mut().insert(signal, registration);
    Ok(())
}

/// Undo register(), and return whether that was needed.
#[function(FAULTHANDLER, "unregister(signum, /)")]
fn unregister(t: &Thread, signal: i32) -> PyResult<bool> {
    let Some(registration) = REGISTERED.borrow_mut().remove(&signal) else { return Ok(false) };
    set_handler(t, signal, &registration.previous).map(|_| true)
}

/// The handler that register() installs.
#[function(FAULTHANDLER, "_on_signal(signum, frame, /)")]
fn on_signal(t: &Thread, signal: i32, frame: &Value) -> PyResult<()> {
    let Some(registration) = REGISTERED.borrow().get(&signal).cloned() else { return Ok(()) };
    print_stacks(registration.output.fd, t, registration.threads);
    if registration.chains && ops::is_callable(&registration.previous) {
        call!(t, &registration.previous, signal, frame)?;
    }
    Ok(())
}

/// Send this thread SIGSEGV, to try out what a crash reports.
#[function(FAULTHANDLER, "_sigsegv(release_gil=False, /)")]
fn send_segmentation_fault(t: &Thread, releases_gil: bool) {
    let send = || _ = taipan_os::signal::raise(taipan_os::c::SIGSEGV);
    if releases_gil { t.without_gil(send) } else { send() }
}
