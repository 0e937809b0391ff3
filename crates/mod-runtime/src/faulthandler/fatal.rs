//! Handlers for the signals that end a process.

#![allow(unsafe_code)]

use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::Relaxed};

use taipan_core::Thread;
use taipan_os::{Fd, c};

use super::dump::{Threads, print, print_extensions, print_native_stack, print_stacks};

pub const SIGNALS: [(i32, &str); 5] = [
    (c::SIGBUS, "Bus error"),
    (c::SIGILL, "Illegal instruction"),
    (c::SIGFPE, "Floating-point exception"),
    (c::SIGABRT, "Aborted"),
    (c::SIGSEGV, "Segmentation fault"),
];

/// The handler runs on a stack of its own, so that it can report an overflow.
const SPARE_STACK_SIZE: usize = 128 << 10;

static OUTPUT: AtomicI32 = AtomicI32::new(-1);
static NATIVE_STACK: AtomicBool = AtomicBool::new(false);
static ALL_THREADS: AtomicBool = AtomicBool::new(false);

/// Reads frames that another thread may be changing. The process is ending anyway, and a second fault just ends it sooner.
extern "C" fn report(signal: i32) {
    let fd = OUTPUT.load(Relaxed);
    if let Some((_, name)) = SIGNALS.iter().find(|&&(number, _)| number == signal) {
        print(fd, format_args!("Fatal Python error: {name}\n\n"));
    }
    print_stacks(fd, Thread::current(), if ALL_THREADS.load(Relaxed) { Threads::All } else { Threads::Current });
    if NATIVE_STACK.load(Relaxed) {
        print(fd, format_args!("\n"));
        print_native_stack(fd);
    }
    print_extensions(fd, Thread::current());
    _ = taipan_os::signal::raise(signal);
}

/// Puts the previous handlers back when dropped.
pub struct Installed([c::sigaction; SIGNALS.len()]);

pub fn configure(fd: Fd, all_threads: bool, native_stack: bool) {
    NATIVE_STACK.store(native_stack, Relaxed);
    OUTPUT.store(fd, Relaxed);
    ALL_THREADS.store(all_threads, Relaxed);
}

pub fn install() -> Installed {
    // SAFETY: zeros are a valid `sigaction`.
    let blank: c::sigaction = unsafe { std::mem::zeroed() };
    static SPARE_STACK: Once = Once::new();
    SPARE_STACK.call_once(|| {
        // The first walk loads the unwinder, which a handler could not do.
        taipan_os::thread::walk_stack(|_| {});
        let room = vec![0u8; SPARE_STACK_SIZE].leak();
        let stack = c::stack_t { ss_sp: room.as_mut_ptr().cast(), ss_flags: 0, ss_size: room.len() };
        // SAFETY: the memory is never freed or used for anything else.
        unsafe { c::sigaltstack(&stack, std::ptr::null_mut()) };
    });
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
