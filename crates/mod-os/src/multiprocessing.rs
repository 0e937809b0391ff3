//! `_multiprocessing` and `_posixshmem`.

use std::cell::Cell;
use std::time::Duration;

use taipan_core::prelude::*;
use taipan_os::Fd;
use taipan_os::shared::{self, Semaphore};

use crate::call::{OrRaise, blocking};
use crate::convert::{Bits, CText, os_text};
use crate::path::Path;
use crate::timeout::Deadline;

native_module!(MULTIPROCESSING, "_multiprocessing", "The semaphores that `multiprocessing` is built on.");
native_module!(SHARED_MEMORY, "_posixshmem", "Named shared memory.");

#[module_init(MULTIPROCESSING)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<SemLock>();
    module.add("flags", Dict::new());
    Ok(())
}

/// Opens named shared memory, and returns its descriptor.
#[function(SHARED_MEMORY, "shm_open(path, flags, mode=0o777)")]
fn shm_open(t: &Thread, name: Path, flags: i32, mode: i32) -> PyResult<Fd> {
    name.call(t, |name| shared::shm_open(name, flags, mode as u32))
}

/// Removes the name of some shared memory.
#[function(SHARED_MEMORY, "shm_unlink(path, /)")]
fn shm_unlink(t: &Thread, name: Path) -> PyResult<()> {
    name.call(t, shared::shm_unlink)
}

/// Removes the name of a semaphore.
#[function(MULTIPROCESSING, "sem_unlink(name, /)")]
fn sem_unlink(t: &Thread, CText(name): CText) -> PyResult<()> {
    shared::sem_unlink(&name).or_raise(t)
}

const RECURSIVE_LOCK: i32 = 0;
const SEMAPHORE: i32 = 1;

/// A semaphore or a recursive lock that processes share.
#[class("_multiprocessing.SemLock", subclassable)]
struct SemLock {
    header: Header,
    #[untraced]
    semaphore: Semaphore,
    kind: i32,
    maximum: i32,
    name: Option<Ref<Str>>,
    /// How many more times this process has taken it than given it, and the thread that took it last.
    count: Cell<i32>,
    taker: Cell<u64>,
}

impl SemLock {
    fn new(class: &Type, semaphore: Semaphore, kind: i32, maximum: i32, name: Option<&CText>) -> Ref<Self> {
        let name = name.map(|name| os_text(name.0.as_bytes()));
        Self { header: Header::new(), semaphore, kind, maximum, name, count: Cell::new(0), taker: Cell::new(0) }
            .allocate_as(class)
    }
}

#[class_init(SemLock)]
fn add_limit(_: &Thread, attributes: &Dict) -> PyResult<()> {
    attributes.set_str(intern!("SEM_VALUE_MAX"), i32::MAX.into());
    Ok(())
}

#[slot(SemLock, new, "SemLock(kind, value, maxvalue, name, unlink)")]
fn new(
    t: &Thread,
    class: &Type,
    kind: i32,
    value: i32,
    maximum: i32,
    name: CText,
    unlink: bool,
) -> PyResult<Ref<SemLock>> {
    if !matches!(kind, RECURSIVE_LOCK | SEMAPHORE) {
        raise!(t, ValueError, "unrecognized kind");
    }
    let semaphore = Semaphore::open(&name.0, Some(value as u32)).or_raise(t)?;
    unlink.then(|| shared::sem_unlink(&name.0)).transpose().or_raise(t)?;
    Ok(SemLock::new(class, semaphore, kind, maximum, (!unlink).then_some(&name)))
}

/// Opens, by its name, one that another process made.
#[class_method(SemLock, "_rebuild(cls, handle, kind, maxvalue, name, /)")]
fn rebuild(t: &Thread, class: &Type, _: Bits, kind: i32, maximum: i32, name: CText) -> PyResult<Ref<SemLock>> {
    Semaphore::open(&name.0, None)
        .or_raise(t)
        .map(|semaphore| SemLock::new(class, semaphore, kind, maximum, Some(&name)))
}

/// Takes it, waiting if need be, and says whether it did.
#[method(SemLock, "acquire(self, /, block=True, timeout=None)")]
#[method(SemLock, "__enter__(self, /, block=True, timeout=None)")]
fn acquire(t: &Thread, this: &SemLock, wait: bool, seconds: Option<f64>) -> PyResult<bool> {
    let taken = this.kind == RECURSIVE_LOCK && is_mine(t, this)
        || this.semaphore.try_take()
        || wait && {
            let deadline =
                Deadline::after(seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).ok()));
            blocking(t, || this.semaphore.take(deadline.remaining()))?
        };
    if taken {
        this.count.update(|count| count.wrapping_add(1));
        this.taker.set(t.id.get());
    }
    Ok(taken)
}

/// Gives it back.
#[method(SemLock, "release(self, /)")]
fn release(t: &Thread, this: &SemLock) -> PyResult<()> {
    match this.kind {
        RECURSIVE_LOCK if !is_mine(t, this) => {
            raise!(t, AssertionError, "attempt to release recursive lock not owned by thread")
        }
        RECURSIVE_LOCK if this.count.get() > 1 => {}
        SEMAPHORE if value(t, this)? >= this.maximum => {
            raise!(t, ValueError, "semaphore or lock released too many times")
        }
        _ => this.semaphore.give().or_raise(t)?,
    }
    this.count.update(|count| count.wrapping_sub(1));
    Ok(())
}

#[method(SemLock, "__exit__(self, /, *exc_info)")]
fn exit(t: &Thread, this: &SemLock, _: &[Value]) -> PyResult<()> {
    release(t, this)
}

#[method(SemLock, "_is_mine(self, /)")]
fn is_mine(t: &Thread, this: &SemLock) -> bool {
    this.count.get() > 0 && this.taker.get() == t.id.get()
}

#[method(SemLock, "_count(self, /)")]
fn count(this: &SemLock) -> i32 {
    this.count.get()
}

#[method(SemLock, "_get_value(self, /)")]
fn value(t: &Thread, this: &SemLock) -> PyResult<i32> {
    this.semaphore.value().or_raise(t)
}

#[method(SemLock, "_is_zero(self, /)")]
fn is_zero(t: &Thread, this: &SemLock) -> PyResult<bool> {
    value(t, this).map(|value| value == 0)
}

#[method(SemLock, "_after_fork(self, /)")]
fn after_fork(this: &SemLock) {
    this.count.set(0);
}

#[getter(SemLock, "handle")]
fn handle(this: &SemLock) -> usize {
    this.semaphore.address()
}

#[getter(SemLock, "kind")]
fn kind(this: &SemLock) -> i32 {
    this.kind
}

#[getter(SemLock, "maxvalue")]
fn maximum(this: &SemLock) -> i32 {
    this.maximum
}

#[getter(SemLock, "name")]
fn name(this: &SemLock) -> Option<Ref<Str>> {
    this.name.clone()
}
