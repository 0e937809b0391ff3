//! The re-entrant lock around the filters. The GIL is not enough, since Python code runs while they are in use.

use std::cell::Cell;
use std::time::Duration;
use taipan_core::prelude::*;

static OWNER: Global<Cell<u64>> = Global::new(Cell::new(0));
static DEPTH: Global<Cell<usize>> = Global::new(Cell::new(0));

/// Contention is rare and brief, so waiters poll.
const RETRY_INTERVAL: Duration = Duration::from_micros(100);

pub fn is_held(t: &Thread) -> bool {
    DEPTH.get() > 0 && OWNER.get() == t.id.get()
}

/// An owner may be gone without having let go: it was left behind by a fork, or frozen at exit.
fn is_held_by_another(t: &Thread) -> bool {
    let mut owner_lives = false;
    t.interpreter().for_each_thread(|thread| owner_lives |= is_held(thread));
    owner_lives && !is_held(t) && !t.interpreter().finalizing.get()
}

pub fn acquire(t: &Thread) {
    while is_held_by_another(t) {
        t.without_gil(|| std::thread::sleep(RETRY_INTERVAL));
    }
    DEPTH.set(if is_held(t) { DEPTH.get() + 1 } else { 1 });
    OWNER.set(t.id.get());
}

/// Whether it was held.
pub fn release(t: &Thread) -> bool {
    is_held(t).then(|| DEPTH.set(DEPTH.get() - 1)).is_some()
}

pub fn holding<R>(t: &Thread, work: impl FnOnce() -> R) -> R {
    acquire(t);
    let result = work();
    release(t);
    result
}
