//! Threads, and a lock that a signal can interrupt.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use crate::errno::check_returned;
use crate::{Errno, Result, c, check};

infallible_calls! {
    gettid() -> i32;
    pthread_self() -> u64;
}

type Body = Box<dyn FnOnce() + Send>;

/// Starts a detached thread and returns its `pthread_t`.
pub fn spawn(stack_size: usize, body: Body) -> Result<u64> {
    extern "C" fn start(body: *mut c_void) -> *mut c_void {
        // SAFETY: `spawn` gave up the box.
        let body = unsafe { Box::from_raw(body.cast::<Body>()) };
        body();
        ptr::null_mut()
    }
    let body = Box::into_raw(Box::new(body));
    let (mut attributes, mut thread) = (MaybeUninit::uninit(), 0);
    // SAFETY: the attributes are initialised first and destroyed last. The box is freed by one side only.
    unsafe {
        c::pthread_attr_init(attributes.as_mut_ptr());
        c::pthread_attr_setdetachstate(attributes.as_mut_ptr(), c::PTHREAD_CREATE_DETACHED);
        let outcome = check_returned(c::pthread_attr_setstacksize(attributes.as_mut_ptr(), stack_size))
            .and_then(|()| check_returned(c::pthread_create(&mut thread, attributes.as_ptr(), start, body.cast())));
        c::pthread_attr_destroy(attributes.as_mut_ptr());
        outcome.map(|()| thread).inspect_err(|_| drop(Box::from_raw(body)))
    }
}

pub const NAME_MAX: usize = 15;

pub fn name() -> Result<Vec<u8>> {
    let mut name = [0u8; NAME_MAX + 1];
    // SAFETY: the length is the buffer's.
    check_returned(unsafe { c::pthread_getname_np(pthread_self(), name.as_mut_ptr().cast(), name.len()) })?;
    Ok(crate::until_nul(&name))
}

pub fn set_name(name: &CStr) -> Result<()> {
    // SAFETY: the name is terminated.
    check_returned(unsafe { c::pthread_setname_np(pthread_self(), name.as_ptr()) })
}

/// A return address on this thread's stack, as an offset from a symbol if one is known, or else from its file's start.
pub struct NativeFrame<'a> {
    pub address: usize,
    pub file: &'a CStr,
    pub symbol: &'a CStr,
    pub offset: usize,
}

/// Visits the innermost calls, without allocating once it has run before.
pub fn walk_stack(mut visit: impl FnMut(NativeFrame)) {
    let mut addresses = [ptr::null_mut(); 32];
    // SAFETY: the length is the array's.
    let count = unsafe { c::backtrace(addresses.as_mut_ptr(), addresses.len() as i32) };
    for address in addresses.into_iter().take(count as usize) {
        let mut found = <c::Dl_info as crate::Plain>::zeroed();
        // SAFETY: the names are null or belong to a file that stays loaded, since its code is running.
        let [file, symbol] = unsafe {
            c::dladdr(address, &mut found);
            [found.dli_fname, found.dli_sname].map(|name| if name.is_null() { c"" } else { CStr::from_ptr(name) })
        };
        let origin = if symbol.is_empty() { found.dli_fbase } else { found.dli_saddr };
        visit(NativeFrame {
            address: address.addr(),
            file,
            symbol,
            offset: address.addr().wrapping_sub(origin.addr()),
        });
    }
}

/// A lock that has no owner: any thread may release it.
#[derive(Default)]
pub struct Lock(AtomicU32);

const FREE: u32 = 0;
const HELD: u32 = 1;
/// Held, and a thread may be asleep on it.
const CONTENDED: u32 = 2;

impl Lock {
    pub const fn new() -> Self {
        Self(AtomicU32::new(FREE))
    }

    pub const fn held() -> Self {
        Self(AtomicU32::new(HELD))
    }

    #[inline]
    pub fn is_held(&self) -> bool {
        self.0.load(Relaxed) != FREE
    }

    #[inline]
    pub fn try_acquire(&self) -> bool {
        self.0.compare_exchange(FREE, HELD, Acquire, Relaxed).is_ok()
    }

    /// Returns false when the time is up, and fails with `EINTR` after a signal.
    pub fn acquire(&self, timeout: Option<Duration>) -> Result<bool> {
        let deadline = timeout.and_then(|timeout| std::time::Instant::now().checked_add(timeout));
        while self.0.swap(CONTENDED, Acquire) != FREE {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(std::time::Instant::now()));
            match self.futex(c::FUTEX_WAIT, CONTENDED, left.map(crate::clock::timespec).as_ref()) {
                Err(Errno::INTR) => return Err(Errno::INTR),
                Err(Errno(c::ETIMEDOUT)) => return Ok(false),
                _ => {}
            }
        }
        Ok(true)
    }

    /// Returns whether it was held.
    #[inline]
    pub fn release(&self) -> bool {
        let state = self.0.swap(FREE, Release);
        if state == CONTENDED {
            _ = self.futex(c::FUTEX_WAKE, 1, None);
        }
        state != FREE
    }

    fn futex(&self, operation: i32, value: u32, timeout: Option<&c::timespec>) -> Result<i64> {
        let timeout = timeout.map_or(ptr::null(), ptr::from_ref);
        // SAFETY: the word is ours, and the timeout is null or comes from a reference.
        check(unsafe { c::syscall(c::SYS_futex, self.0.as_ptr(), operation | c::FUTEX_PRIVATE_FLAG, value, timeout) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lock_excludes_other_threads() {
        let (lock, count) = (Lock::new(), AtomicU32::new(0));
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    for _ in 0..2000 {
                        assert!(lock.try_acquire() || lock.acquire(None).unwrap());
                        let seen = count.load(Relaxed);
                        std::hint::spin_loop();
                        count.store(seen + 1, Relaxed);
                        assert!(lock.release());
                    }
                });
            }
        });
        assert_eq!(count.into_inner(), 8000);
        assert!(!lock.release());
        assert_eq!(Lock::held().acquire(Some(Duration::from_millis(1))), Ok(false));
    }
}
