//! The life of the process: start, forks, signal handlers, clocks and exit.

use crate::prelude::*;
use std::cell::Cell;
use taipan_mod_os::{POSIX, after_fork, before_fork};

/// An extension is only ever loaded by a runtime that has started.
#[export]
fn Py_IsInitialized() -> bool {
    true
}

/// Starting again does nothing, and so do the settings that only a start would read.
#[export(Py_InitializeEx, Py_SetPath, Py_SetProgramName, Py_SetPythonHome)]
fn Py_Initialize() {}

#[export(_Py_IsFinalizing)]
fn Py_IsFinalizing() -> bool {
    taipan_core::thread::gil::are_other_threads_excluded()
}

#[export]
fn Py_Exit(t: &Thread, status: c_int) -> ! {
    taipan_mod_runtime::atexit::EXIT_PROCESS.get()(t, status as u8)
}

/// The function runs after the runtime has shut down.
#[export]
fn Py_AtExit(function: extern "C" fn()) -> c_int {
    // SAFETY: extensions are never unloaded.
    -unsafe { libc::atexit(function) }.abs()
}

/// A function of C that runs with those of the `atexit` module.
#[class("exit_callback")]
struct ExitCallback {
    header: Header,
    #[untraced]
    function: extern "C" fn(usize),
    data: usize,
}

#[slot(ExitCallback, call)]
fn run_exit_callback(this: &ExitCallback, _args: Args) -> Value {
    (this.function)(this.data);
    Value::none()
}

#[export]
fn PyUnstable_AtExit(t: &Thread, _interpreter: usize, function: extern "C" fn(usize), data: usize) -> PyResult<()> {
    let callback = ExitCallback { header: Header::new(), function, data }.allocate();
    call!(t, &taipan_core::import::import_attribute(t, "atexit", "register")?, callback).map(drop)
}

/// The system keeps thread-local storage across a fork.
#[export]
fn PyThread_ReInitTLS() {}

#[export]
fn PyOS_BeforeFork(t: &Thread) -> PyResult<()> {
    before_fork(t)
}

#[export]
fn PyOS_AfterFork_Parent(t: &Thread) -> PyResult<()> {
    after_fork(t, false)
}

#[export(PyOS_AfterFork)]
fn PyOS_AfterFork_Child(t: &Thread) -> PyResult<()> {
    after_fork(t, true)
}

/// Sets a signal's handler if there is a `new` one, and returns the old.
fn exchange_handler(signal: c_int, new: Option<usize>) -> usize {
    // SAFETY: zeros are a valid action, and C vouches for its handler.
    unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        let new = new.map(|handler| libc::sigaction { sa_sigaction: handler, sa_flags: libc::SA_ONSTACK, ..old });
        let outcome = libc::sigaction(signal, new.as_ref().map_or(std::ptr::null(), std::ptr::from_ref), &mut old);
        if outcome == 0 { old.sa_sigaction } else { libc::SIG_ERR }
    }
}

#[export]
fn PyOS_getsig(signal: c_int) -> usize {
    exchange_handler(signal, None)
}

#[export]
fn PyOS_setsig(signal: c_int, handler: usize) -> usize {
    exchange_handler(signal, Some(handler))
}

/// Gives the descriptor that was set before.
#[export]
fn PySignal_SetWakeupFd(t: &Thread, descriptor: c_int) -> PyResult<c_int> {
    let set = taipan_core::import::import_attribute(t, "_signal", "set_wakeup_fd")?;
    number::to_i32(t, &call!(t, &set, descriptor.max(-1))?)
}

/// Whether Ctrl-C was pressed, which Python then does not hear of.
#[export]
fn PyOS_InterruptOccurred(t: &Thread) -> bool {
    t.is_main() && taipan_os::signal::take(libc::SIGINT)
}

/// GUI toolkits put their event loops here.
#[unsafe(no_mangle)]
static PyOS_InputHook: Global<Cell<Option<extern "C" fn() -> c_int>>> = Global::new(Cell::new(None));

/// Whether an extension wants to be called while the prompt waits.
#[function(POSIX, "_is_inputhook_installed()")]
fn is_input_hook_installed() -> bool {
    PyOS_InputHook.get().is_some()
}

/// Call the extension that wants to be called while the prompt waits.
#[function(POSIX, "_inputhook()")]
fn run_input_hook(t: &Thread) -> c_int {
    PyOS_InputHook.get().map_or(0, |hook| t.without_gil(|| hook()))
}

macro_rules! clocks {
    ($($name:ident $(, $alias:ident)*: $clock:ident;)*) => {$(
        /// In nanoseconds. It needs no GIL.
        #[export($($alias),*)]
        fn $name(mut out: Out<i64>) -> c_int {
            let time = taipan_os::clock::read(libc::$clock);
            out.put(time.as_ref().map_or(0, |time| time.tv_sec * 1_000_000_000 + time.tv_nsec));
            time.map_or(-1, |_| 0)
        }
    )*};
}

clocks! {
    PyTime_Time, PyTime_TimeRaw: CLOCK_REALTIME;
    PyTime_Monotonic, PyTime_MonotonicRaw, PyTime_PerfCounter, PyTime_PerfCounterRaw: CLOCK_MONOTONIC;
}

#[export]
fn PyTime_AsSecondsDouble(nanoseconds: i64) -> f64 {
    // Whole seconds are exact even where the nanoseconds have too many digits.
    if nanoseconds % 1_000_000_000 == 0 { (nanoseconds / 1_000_000_000) as f64 } else { nanoseconds as f64 / 1e9 }
}
