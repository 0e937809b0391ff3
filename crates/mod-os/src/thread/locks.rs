//! `lock` and `RLock`.

use std::cell::Cell;
use std::time::Duration;

use taipan_core::prelude::*;
use taipan_os::thread;

use super::THREAD;
use crate::call::blocking;
use crate::convert::{Bits, as_array};
use crate::timeout::{self, Deadline, SECOND};

/// Returns false if the time ran out. Signal handlers run during the wait, and may end it by raising.
#[inline]
pub fn acquire(t: &Thread, lock: &thread::Lock, timeout: Option<Duration>) -> PyResult<bool> {
    if lock.try_acquire() {
        return Ok(true);
    }
    if timeout == Some(Duration::ZERO) {
        return Ok(false);
    }
    let deadline = Deadline::after(timeout);
    blocking(t, || lock.acquire(deadline.remaining()))
}

fn time_limit(t: &Thread, wait: bool, seconds: &Value) -> PyResult<Option<Duration>> {
    if seconds.as_small() == Some(-1) {
        return Ok((!wait).then_some(Duration::ZERO));
    }
    match timeout::nanoseconds(t, seconds, SECOND)? {
        unlimited if unlimited == -SECOND => Ok((!wait).then_some(Duration::ZERO)),
        _ if !wait => raise!(t, ValueError, "can't specify a timeout for a non-blocking call"),
        ..0 => raise!(t, ValueError, "timeout value must be a non-negative number"),
        nanoseconds => Ok(Some(Duration::from_nanos(nanoseconds as u64))),
    }
}

fn state_name(lock: &thread::Lock) -> &'static str {
    if lock.is_held() { "locked" } else { "unlocked" }
}

/// A lock that any thread may release.
#[class("_thread.lock", weakref)]
pub struct Lock {
    header: Header,
    #[untraced]
    lock: thread::Lock,
}

/// Makes a lock that is not held.
#[function(THREAD, "allocate_lock()")]
#[function(THREAD, "allocate()")]
fn allocate_lock() -> Ref<Lock> {
    Lock { header: Header::new(), lock: thread::Lock::new() }.allocate()
}

#[slot(Lock, new, "lock()")]
fn new_lock(_: &Type) -> Ref<Lock> {
    allocate_lock()
}

#[slot(Lock, repr)]
fn lock_repr(this: &Lock) -> String {
    format!("<{} _thread.lock object at {this:p}>", state_name(&this.lock))
}

/// Takes the lock, waiting if need be, and says whether it did.
#[method(Lock, "acquire(self, /, blocking=True, timeout=-1)")]
#[method(Lock, "acquire_lock(self, /, blocking=True, timeout=-1)")]
#[method(Lock, "__enter__(self, /, blocking=True, timeout=-1)")]
fn acquire_lock(t: &Thread, this: &Lock, wait: bool, seconds: &Value) -> PyResult<bool> {
    acquire(t, &this.lock, time_limit(t, wait, seconds)?)
}

/// Frees the lock, which must be held.
#[method(Lock, "release(self, /)")]
#[method(Lock, "release_lock(self, /)")]
fn release_lock(t: &Thread, this: &Lock) -> PyResult<()> {
    if !this.lock.release() {
        raise!(t, RuntimeError, "release unlocked lock");
    }
    Ok(())
}

#[method(Lock, "__exit__(self, /, *exc_info)")]
fn exit_lock(t: &Thread, this: &Lock, _: &[Value]) -> PyResult<()> {
    release_lock(t, this)
}

/// Whether the lock is held.
#[method(Lock, "locked(self, /)")]
#[method(Lock, "locked_lock(self, /)")]
fn is_locked(this: &Lock) -> bool {
    this.lock.is_held()
}

#[method(Lock, "_at_fork_reinit(self, /)")]
fn reset_lock(this: &Lock) {
    this.lock.release();
}

/// A lock that its holder may take again, and must release as often.
#[class("_thread.RLock", subclassable, weakref)]
pub struct RLock {
    header: Header,
    #[untraced]
    lock: thread::Lock,
    owner: Cell<u64>,
    depth: Cell<u64>,
}

#[slot(RLock, new, "RLock(*args, **kwargs)")]
fn new_rlock(class: &Type, _: Args) -> Ref<RLock> {
    RLock { header: Header::new(), lock: thread::Lock::new(), owner: Cell::new(0), depth: Cell::new(0) }
        .allocate_as(class)
}

#[slot(RLock, repr)]
fn rlock_repr(this: &RLock) -> String {
    let (state, class) = (state_name(&this.lock), this.class().name());
    format!("<{state} {class} object owner={} count={} at {this:p}>", this.owner.get(), this.depth.get())
}

/// Takes the lock, waiting if another thread holds it, and says whether it did.
#[method(RLock, "acquire(self, /, blocking=True, timeout=-1)")]
#[method(RLock, "__enter__(self, /, blocking=True, timeout=-1)")]
fn acquire_rlock(t: &Thread, this: &RLock, wait: bool, seconds: &Value) -> PyResult<bool> {
    let limit = time_limit(t, wait, seconds)?;
    if !is_owned(t, this) && !acquire(t, &this.lock, limit)? {
        return Ok(false);
    }
    this.owner.set(t.id.get());
    this.depth.update(|depth| depth.saturating_add(1));
    Ok(true)
}

fn require_owner(t: &Thread, this: &RLock) -> PyResult<()> {
    if !is_owned(t, this) {
        raise!(t, RuntimeError, "cannot release un-acquired lock");
    }
    Ok(())
}

/// Undoes one `acquire` by this thread.
#[method(RLock, "release(self, /)")]
fn release_rlock(t: &Thread, this: &RLock) -> PyResult<()> {
    require_owner(t, this)?;
    if this.depth.get() > 1 {
        this.depth.update(|depth| depth - 1)
    } else {
        reset_rlock(this)
    }
    Ok(())
}

#[method(RLock, "__exit__(self, /, *exc_info)")]
fn exit_rlock(t: &Thread, this: &RLock, _: &[Value]) -> PyResult<()> {
    release_rlock(t, this)
}

/// Whether any thread holds the lock.
#[method(RLock, "locked(self, /)")]
fn is_rlocked(this: &RLock) -> bool {
    this.lock.is_held()
}

#[method(RLock, "_is_owned(self, /)")]
fn is_owned(t: &Thread, this: &RLock) -> bool {
    this.owner.get() == t.id.get()
}

#[method(RLock, "_recursion_count(self, /)")]
fn recursion_count(t: &Thread, this: &RLock) -> u64 {
    if is_owned(t, this) { this.depth.get() } else { 0 }
}

/// Lets go entirely, for `Condition.wait`.
#[method(RLock, "_release_save(self, /)")]
fn release_save(t: &Thread, this: &RLock) -> PyResult<(u64, u64)> {
    require_owner(t, this)?;
    let state = (this.depth.get(), this.owner.get());
    reset_rlock(this);
    Ok(state)
}

/// The caller is about to release the lock whatever happens, so no signal may stop it being taken.
#[method(RLock, "_acquire_restore(self, state, /)")]
fn acquire_restore(t: &Thread, this: &RLock, state: &Value) -> PyResult<()> {
    let Some([depth, owner]) = as_array(state) else {
        raise!(t, TypeError, "_acquire_restore() argument 1 must be 2-item tuple, not {}", state.type_name());
    };
    let (Bits(depth), Bits(owner)) = (Bits::new(t, depth)?, Bits::new(t, owner)?);
    while !this.lock.try_acquire() && t.without_gil(|| this.lock.acquire(None)).is_err() {}
    this.owner.set(owner);
    this.depth.set(depth);
    Ok(())
}

#[method(RLock, "_at_fork_reinit(self, /)")]
fn reset_rlock(this: &RLock) {
    this.owner.set(0);
    this.depth.set(0);
    this.lock.release();
}
