//! Work that waits for running code to reach a safe point: a call, a loop's back edge, or a long native operation.

use super::{Thread, gil};
use crate::{Global, PyResult, exception, gc, heap, hooks, stress};
use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub const SIGNAL: u32 = 1;
pub const YIELD_GIL: u32 = 2;
pub const COLLECT: u32 = 4;
pub const ASYNC_EXCEPTION: u32 = 8;
pub const DEFERRED_FREES: u32 = 16;
/// Memory has all but run out, in an allocation that could not say so.
pub const MEMORY_ERROR: u32 = 32;
pub const STRESS: u32 = 1 << 16;

/// Compiled code tests this word directly.
pub static REQUESTS: AtomicU32 = AtomicU32::new(0);
/// A signal arrived while a thread other than the main one was running.
static SIGNAL_WAITS: Global<Cell<bool>> = Global::new(Cell::new(false));

/// Safe in a signal handler, and without the GIL.
#[inline]
pub fn request(work: u32) {
    REQUESTS.fetch_or(work, Relaxed);
}

#[inline(always)]
pub fn is_requested() -> bool {
    REQUESTS.load(Relaxed) != 0
}

fn take(work: u32) -> bool {
    REQUESTS.load(Relaxed) & work != 0 && REQUESTS.fetch_and(!work, Relaxed) & work != 0
}

/// Requests that are for one thread are withdrawn while another runs, and renewed when it has the GIL again.
pub(super) fn renew_requests(t: &Thread) {
    if t.is_main() && SIGNAL_WAITS.take() {
        request(SIGNAL);
    }
    if t.async_exception.is_set() {
        request(ASYNC_EXCEPTION);
    }
}

impl Thread {
    /// Does whatever was requested, which can run any Python code.
    #[inline]
    pub fn poll(&self) -> PyResult<()> {
        if is_requested() { self.serve_requests() } else { Ok(()) }
    }

    /// Runs the handlers of pending signals, as a system call that was interrupted must, and as a long native loop does.
    #[inline]
    pub fn check_signals(&self) -> PyResult<()> {
        if REQUESTS.load(Relaxed) & (SIGNAL | MEMORY_ERROR) == 0 { Ok(()) } else { self.serve_signals() }
    }

    #[cold]
    fn serve_signals(&self) -> PyResult<()> {
        // The shortage may be over: unwinding from one error can run short again, just before it frees everything.
        if take(MEMORY_ERROR) && !heap::restore_reserve() {
            return Err(exception::memory_error(self));
        }
        match take(SIGNAL) {
            true if self.is_main() => {
                hooks::HANDLE_SIGNALS.get()(self).inspect_err(|_| request(SIGNAL))?;
                hooks::RUN_PENDING_CALLS.installed().map_or(Ok(()), |run| run(self))?;
            }
            true => SIGNAL_WAITS.set(true),
            false => {}
        }
        Ok(())
    }

    #[cold]
    fn serve_requests(&self) -> PyResult<()> {
        if take(DEFERRED_FREES) {
            heap::run_deferred_frees(self);
        }
        self.check_signals()?;
        if take(COLLECT) {
            gc::collect_automatically(self);
        }
        if take(STRESS) {
            stress::at_safe_point(self)?;
        }
        if take(YIELD_GIL) {
            gil::yield_to_waiter(self);
        }
        take(ASYNC_EXCEPTION);
        self.async_exception.take().map_or(Ok(()), |raised| Err(exception::raise_object(self, &raised)))
    }
}
