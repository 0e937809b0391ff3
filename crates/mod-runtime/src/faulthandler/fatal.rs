//! Handlers for the signals that end a process.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::Relaxed};

use taipan_core::Thread;
use taipan_os::{Fd, c};

use super::dump::{Threads, print, print_stacks};

pub const SIGNALS: [(i32, &str); 5] = [
    (c::SIGBUS, "Bus error"),
    (c::SIGILL, "Illegal instruction"),
    (c::SIGFPE, "Floating-point exception"),
    (c::SIGABRT, "Aborted"),
    (c::SIGSEGV, "Segmentation fault"),
];

static OUTPUT: AtomicI32 = AtomicI32::new(-1);
static ALL_THREADS: AtomicBool = AtomicBool::new(false);

/// Reads frames that another thread may be changing. The process is ending anyway, and a second fault just ends it sooner.
extern "C" fn report(signal: i32) {
    let fd = OUTPUT.load(Relaxed);
    if let Some((_, name)) = SIGNALS.iter().find(|&&(number, _)| number == signal) {
        print(fd, format_args!("Fatal Python error: {name}\n\n"));
    }
    print_stacks(fd, Thread::current(), if ALL_THREADS.load(Relaxed) { Threads::All } else { Threads::Current });
    _ = taipan_os::signal::raise(signal);
}

/// Puts the previous handlers back when dropped.
pub struct Installed([c::sigaction; SIGNALS.len()]);

pub fn configure(fd: Fd, all_threads: bool) {
    OUTPUT.store(fd, Relaxed);
    ALL_THREADS.store(all_threads, Relaxed);
}

pub fn install() -> Installed {
    // SAFETY: zeros are a valid `sigaction`.
    let blank: c::sigaction = unsafe { std::mem::zeroed() };
    // The handler runs once, so that raising the signal again ends the process.
    let sa_flags = c::SA_RESETHAND | c::SA_NODEFER | c::SA_ONSTACK;
    let action = c::sigaction { sa_sigaction: report as *const () as usize, sa_flags, ..blank };
    Installed(SIGNALS.map(|(signal, _)| {
        let mut previous = blank;
        // SAFETY: both pointers come from references, and the handler has the signature that the flags imply.
        unsafe { c::sigaction(signal, &action, &mut previous) };
        previous
    }))
}

impl Drop for Installed {
    fn drop(&mut self) {
        for ((signal, _), previous) in SIGNALS.iter().zip(&self.0) {
            // SAFETY: the system itself filled in this action.
            unsafe { c::sigaction(*signal, previous, std::ptr::null_mut()) };
        }
    }
}
