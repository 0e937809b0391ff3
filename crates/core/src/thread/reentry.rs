//! Taking the GIL from C, which may call back on any thread, with the lock or without it.

use super::{Interpreter, MAIN, Thread, attach, bind_to_system_thread, detach, enrol, gil, retire};
use std::cell::Cell;
use std::ptr::null;

thread_local! {
    /// The state that this system thread last ran with, or null if it has none.
    pub(super) static OWN: Cell<*const Thread> = const { Cell::new(null()) };
    pub(super) static HOLDS_GIL: Cell<bool> = const { Cell::new(false) };
}

/// What a system thread had before [`ensure_gil`].
#[derive(Clone, Copy, PartialEq)]
pub enum Before {
    Gil,
    State,
    Nothing,
}

pub fn holds_gil() -> bool {
    HOLDS_GIL.get()
}

/// The calling system thread's state. Without the GIL, only its address may be used.
pub fn own_state() -> Option<&'static Thread> {
    // SAFETY: `detach` clears it before the state is freed.
    unsafe { OWN.get().as_ref() }
}

/// Gives the calling system thread the GIL, and a state in the main interpreter if it has none.
#[inline]
pub fn ensure_gil() -> Before {
    match own_state() {
        Some(_) if holds_gil() => Before::Gil,
        Some(t) => {
            gil::acquire(t);
            Before::State
        }
        None => {
            attach(main_interpreter(), false);
            Before::Nothing
        }
    }
}

/// # Safety
/// `before` must come from the matching [`ensure_gil`], and no object or state may be used that relied on it.
#[inline]
pub unsafe fn restore_gil(before: Before) {
    match before {
        Before::Gil => {}
        Before::State => gil::release(),
        // SAFETY: `ensure_gil` attached it.
        Before::Nothing => unsafe { detach(Thread::current()) },
    }
}

pub fn main_interpreter() -> &'static Interpreter {
    // SAFETY: the main thread's state is never freed, and its interpreter never changes.
    unsafe { &*MAIN.get() }.interpreter()
}

/// A state that has yet to run. Making one needs no GIL.
pub fn new_state(interpreter: &'static Interpreter) -> &'static Thread {
    Box::leak(Box::new(Thread { interpreter: Some(interpreter), claims: Cell::new(1), ..Thread::default() }))
}

/// Takes the GIL, and runs with `t`.
///
/// # Safety
/// The calling system thread must not hold the GIL, and no other may be using `t`.
#[inline]
pub unsafe fn resume(t: &Thread) {
    if !std::ptr::eq(OWN.get(), t) && !t.is_main() {
        bind_to_system_thread(t, false);
    }
    gil::acquire(t);
    if t.handled.get().is_none() {
        enrol(t);
    }
}

/// Frees a state that is not running.
///
/// # Safety
/// The caller must hold the GIL, `new_state` must have made `t`, and nothing may use it again.
pub unsafe fn delete_state(t: *const Thread) {
    // SAFETY: the caller's promise.
    unsafe {
        retire(&*t);
        drop(Box::from_raw(t.cast_mut()));
    }
}

impl Thread {
    /// Runs `work` under the GIL, on any system thread. What it returns must hold no object.
    #[inline]
    pub fn with_gil<R: Send>(work: impl FnOnce(&Self) -> R) -> R {
        let before = ensure_gil();
        let result = work(Self::current());
        // SAFETY: the work is done.
        unsafe { restore_gil(before) };
        result
    }
}
