//! The global interpreter lock.
//!
//! A thread that has waited for the switch interval asks the holder to yield, and the holder then waits until someone
//! else has taken the lock, so neither starves.

use super::{Thread, poll, reentry};
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

struct State {
    held: bool,
    waiters: usize,
    acquisitions: u64,
    yielder_waits: bool,
}

struct Gil {
    state: Mutex<State>,
    released: Condvar,
    taken: Condvar,
}

/// Replaced only in the child of a fork, where another thread may have left it locked.
struct Replaceable(UnsafeCell<Gil>);

// SAFETY: `Gil` is `Sync`, and it is overwritten only while the process has one thread.
unsafe impl Sync for Replaceable {}

static GIL: Replaceable = Replaceable(UnsafeCell::new(Gil::new(false)));
static SWITCH_INTERVAL_MICROSECONDS: AtomicU64 = AtomicU64::new(5000);
/// The id of the thread that is shutting the runtime down, or zero.
static SOLE_SURVIVOR: AtomicU64 = AtomicU64::new(0);

impl Gil {
    const fn new(held: bool) -> Self {
        Self {
            state: Mutex::new(State { held, waiters: 0, acquisitions: 0, yielder_waits: false }),
            released: Condvar::new(),
            taken: Condvar::new(),
        }
    }

    fn get() -> (&'static Self, MutexGuard<'static, State>) {
        // SAFETY: see `Replaceable`.
        let gil = unsafe { &*GIL.0.get() };
        (gil, gil.state.lock().expect("a panic ends the process"))
    }
}

pub fn switch_interval() -> Duration {
    Duration::from_micros(SWITCH_INTERVAL_MICROSECONDS.load(Relaxed))
}

pub fn set_switch_interval(interval: Duration) {
    SWITCH_INTERVAL_MICROSECONDS.store(u64::try_from(interval.as_micros()).unwrap_or(u64::MAX).max(1), Relaxed);
}

/// From now on, any other thread that wants the lock sleeps for ever.
pub fn exclude_other_threads(t: &Thread) {
    SOLE_SURVIVOR.store(t.id.get(), Relaxed);
}

pub fn are_other_threads_excluded() -> bool {
    SOLE_SURVIVOR.load(Relaxed) != 0
}

pub(super) fn acquire(t: &Thread) {
    let excluded = || ![0, t.id.get()].contains(&SOLE_SURVIVOR.load(Relaxed));
    let (gil, mut state) = Gil::get();
    state.waiters += 1;
    while state.held && !excluded() {
        let (seen, wait);
        seen = state.acquisitions;
        (state, wait) = gil.released.wait_timeout(state, switch_interval()).expect("a panic ends the process");
        if wait.timed_out() && state.held && state.acquisitions == seen {
            poll::request(poll::YIELD_GIL);
        }
    }
    state.waiters -= 1;
    if excluded() {
        gil.taken.notify_all();
        gil.released.notify_one();
        drop(state);
        loop {
            std::thread::park();
        }
    }
    state.held = true;
    state.acquisitions += 1;
    if std::mem::take(&mut state.yielder_waits) {
        gil.taken.notify_all();
    }
    drop(state);
    reentry::HOLDS_GIL.set(true);
    t.become_current();
    poll::renew_requests(t);
}

fn unlock(gil: &Gil, state: &mut State) {
    state.held = false;
    reentry::HOLDS_GIL.set(false);
    if state.waiters > 0 {
        gil.released.notify_one();
    }
}

pub(super) fn release() {
    let (gil, mut state) = Gil::get();
    unlock(gil, &mut state);
}

pub(super) fn yield_to_waiter(t: &Thread) {
    let (gil, mut state) = Gil::get();
    let seen = state.acquisitions;
    unlock(gil, &mut state);
    state.yielder_waits = true;
    drop(gil.taken.wait_while(state, |state| state.waiters > 0 && state.acquisitions == seen));
    acquire(t);
}

/// # Safety
/// The caller must hold the lock, and be the only thread of the process.
pub(super) unsafe fn reset_after_fork() {
    // SAFETY: the caller's promise.
    unsafe { GIL.0.get().write(Gil::new(true)) };
}
