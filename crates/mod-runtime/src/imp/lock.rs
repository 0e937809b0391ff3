//! The re-entrant lock that guards the import system's own tables.

use std::cell::Cell;

use taipan_core::prelude::*;
use taipan_os::thread::Lock;

use super::IMP;

static LOCK: Lock = Lock::new();
/// The holder's thread id, and how many times it has taken the lock.
static HOLDER: Global<Cell<(u64, usize)>> = Global::new(Cell::new((0, 0)));

/// Take the import lock, waiting for other threads to release it.
#[function(IMP, "acquire_lock()")]
fn acquire(t: &Thread) {
    let (holder, count) = HOLDER.get();
    if count > 0 && holder == t.id.get() {
        return HOLDER.set((holder, count + 1));
    }
    if !LOCK.try_acquire() {
        t.without_gil(|| while LOCK.acquire(None) != Ok(true) {});
    }
    HOLDER.set((t.id.get(), 1));
}

/// Release the import lock.
#[function(IMP, "release_lock()")]
fn release(t: &Thread) -> PyResult<()> {
    let (holder, count) = HOLDER.get();
    if count == 0 || holder != t.id.get() {
        raise!(t, RuntimeError, "not holding the import lock");
    }
    HOLDER.set((holder, count - 1));
    if count == 1 {
        LOCK.release();
    }
    Ok(())
}

/// Return whether any thread holds the import lock.
#[function(IMP, "lock_held()")]
fn is_held() -> bool {
    LOCK.is_held()
}
