//! System threads, locks and thread-local storage, none of which needs the GIL.

use crate::calling::call_c;
use crate::prelude::*;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Condvar, Mutex};
use std::time::Duration;
use taipan_core::thread::reentry;

/// `PyMutex`. C takes and releases it inline, as long as nobody waits.
#[repr(transparent)]
struct Lock(AtomicU8);

const HELD: u8 = 1;
const AWAITED: u8 = 2;

/// A byte has no room for a queue, so all waiters sleep here.
static WAITING: (Mutex<()>, Condvar) = (Mutex::new(()), Condvar::new());

impl Lock {
    /// A negative timeout is none.
    fn acquire(&self, microseconds: i64) -> bool {
        self.0.fetch_or(HELD, Acquire) & HELD == 0 || microseconds != 0 && self.wait(microseconds)
    }

    #[cold]
    fn wait(&self, microseconds: i64) -> bool {
        let timeout = u64::try_from(microseconds).map_or(Duration::MAX, Duration::from_micros);
        let is_taken = |_: &mut ()| self.0.swap(HELD | AWAITED, Acquire) & HELD != 0;
        let outcome =
            WAITING.1.wait_timeout_while(WAITING.0.lock().expect("a panic ends the process"), timeout, is_taken);
        !outcome.expect("a panic ends the process").1.timed_out()
    }
}

#[export]
fn _PyMutex_LockTimed(lock: &'static Lock, nanoseconds: i64, flags: c_int) -> bool {
    const RELEASES_GIL: c_int = 1;
    let wait = || lock.acquire(if nanoseconds > 0 { (nanoseconds - 1) / 1000 + 1 } else { nanoseconds });
    lock.acquire(0)
        || if flags & RELEASES_GIL != 0 && reentry::holds_gil() { Thread::current().without_gil(wait) } else { wait() }
}

#[export]
fn PyMutex_Lock(lock: &'static Lock) {
    _PyMutex_LockTimed(lock, -1, 1);
}

#[export(PyThread_release_lock)]
fn PyMutex_Unlock(lock: &'static Lock) {
    if lock.0.swap(0, Release) & AWAITED != 0 {
        let _guard = WAITING.0.lock();
        WAITING.1.notify_all();
    }
}

#[export]
fn PyMutex_IsLocked(lock: &'static Lock) -> bool {
    lock.0.load(Acquire) & HELD != 0
}

#[export]
fn PyThread_allocate_lock() -> *mut Lock {
    Box::into_raw(Box::new(Lock(AtomicU8::new(0))))
}

#[export]
unsafe fn PyThread_free_lock(lock: *mut Lock) {
    if !lock.is_null() {
        // SAFETY: C vouches that the lock came from `PyThread_allocate_lock`.
        drop(unsafe { Box::from_raw(lock) });
    }
}

#[export]
fn PyThread_acquire_lock(lock: &'static Lock, waits: c_int) -> bool {
    lock.acquire(if waits != 0 { -1 } else { 0 })
}

#[export]
fn PyThread_acquire_lock_timed(lock: &'static Lock, microseconds: i64) -> bool {
    lock.acquire(microseconds)
}

/// The GIL already gives what a critical section asks for.
#[export(
    PyCriticalSection_End,
    PyCriticalSection_BeginMutex,
    PyCriticalSection2_Begin,
    PyCriticalSection2_End,
    PyCriticalSection2_BeginMutex
)]
fn PyCriticalSection_Begin() {}

#[export(PyThread_get_thread_ident_ex)]
fn PyThread_get_thread_ident() -> u64 {
    // SAFETY: always succeeds.
    unsafe { libc::pthread_self() }
}

#[export]
fn PyThread_get_thread_native_id() -> i64 {
    // SAFETY: always succeeds.
    unsafe { libc::gettid() }.into()
}

#[export]
fn PyThread_start_new_thread(function: usize, argument: usize) -> u64 {
    use std::os::unix::thread::JoinHandleExt;
    const STACK_SIZE: usize = 8 << 20;
    let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(move || call_c!(function, argument => ()));
    thread.map_or(u64::MAX, |thread| thread.as_pthread_t())
}

#[export]
fn PyThread_get_stacksize(t: &Thread) -> PyResult<isize> {
    // Asking also resets it.
    let function = taipan_core::import::import_attribute(t, "_thread", "stack_size")?;
    let size = call!(t, &function)?;
    call!(t, &function, &size).and_then(|_| number::to_isize(t, &size))
}

#[export]
fn PyThread_set_stacksize(t: &Thread, size: usize) -> c_int {
    let set = || call!(t, &taipan_core::import::import_attribute(t, "_thread", "stack_size")?, size);
    t.preserving_exception(|| if set().is_ok() { 0 } else { -1 })
}

#[export]
fn PyThread_GetInfo(t: &Thread) -> PyResult {
    taipan_core::import::import_attribute(t, "sys", "thread_info")
}

#[export]
fn PyThread_create_key() -> c_int {
    let mut key = 0;
    // SAFETY: the pointer is to a key.
    if unsafe { libc::pthread_key_create(&mut key, None) } == 0 { key as c_int } else { -1 }
}

#[export]
unsafe fn PyThread_delete_key(key: c_uint) {
    // SAFETY: C vouches for the key.
    unsafe { libc::pthread_key_delete(key) };
}

#[export]
unsafe fn PyThread_set_key_value(key: c_uint, value: *const c_void) -> c_int {
    // SAFETY: C vouches for the key.
    if unsafe { libc::pthread_setspecific(key, value) } == 0 { 0 } else { -1 }
}

#[export]
unsafe fn PyThread_delete_key_value(key: c_uint) {
    // SAFETY: C vouches for the key.
    unsafe { PyThread_set_key_value(key, std::ptr::null()) };
}

#[export]
unsafe fn PyThread_get_key_value(key: c_uint) -> *mut c_void {
    // SAFETY: C vouches for the key.
    unsafe { libc::pthread_getspecific(key) }
}

/// `Py_tss_t`.
#[derive(Default)]
#[repr(C)]
struct Key {
    is_created: c_int,
    key: c_uint,
}

#[export]
fn PyThread_tss_alloc() -> *mut Key {
    Box::into_raw(Box::default())
}

#[export]
unsafe fn PyThread_tss_free(key: *mut Key) {
    if !key.is_null() {
        // SAFETY: C vouches that the key came from `PyThread_tss_alloc`.
        unsafe { PyThread_tss_delete(&mut Box::from_raw(key)) };
    }
}

#[export]
fn PyThread_tss_is_created(key: &'static Key) -> c_int {
    key.is_created
}

#[export]
fn PyThread_tss_create(key: &mut Key) -> c_int {
    if key.is_created == 0 {
        let Ok(created) = PyThread_create_key().try_into() else { return -1 };
        *key = Key { is_created: 1, key: created };
    }
    0
}

#[export]
unsafe fn PyThread_tss_delete(key: &mut Key) {
    if std::mem::take(&mut key.is_created) != 0 {
        // SAFETY: the key was created.
        unsafe { PyThread_delete_key(key.key) };
    }
}

#[export]
unsafe fn PyThread_tss_set(key: &'static Key, value: *const c_void) -> c_int {
    // SAFETY: C vouches for the key.
    unsafe { PyThread_set_key_value(key.key, value) }
}

#[export]
unsafe fn PyThread_tss_get(key: &'static Key) -> *mut c_void {
    // SAFETY: C vouches for the key.
    unsafe { PyThread_get_key_value(key.key) }
}
