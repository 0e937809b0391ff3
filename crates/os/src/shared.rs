//! What processes can share: mapped memory and named semaphores.

use std::ffi::CStr;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::time::Duration;

use crate::{Errno, Fd, Result, c, check, clock, filled};

plain_calls! {
    shm_open(name: &CStr, flags: i32, mode: u32) -> Fd;
    shm_unlink(name: &CStr);
    sem_unlink(name: &CStr);
}

/// Memory from `mmap`. Other processes may change it at any time, and a file that shrinks under it raises `SIGBUS`.
pub struct Mapping {
    start: *mut u8,
    length: usize,
    protection: i32,
}

fn mapped(address: *mut c::c_void) -> Result<*mut u8> {
    if address == c::MAP_FAILED { Err(Errno::last()) } else { Ok(address.cast()) }
}

impl Mapping {
    pub fn new(fd: Fd, offset: i64, length: usize, protection: i32, flags: i32) -> Result<Self> {
        if flags & (c::MAP_FIXED | c::MAP_FIXED_NOREPLACE) != 0 {
            return Err(Errno::INVAL);
        }
        // SAFETY: the kernel chooses the address, so nothing is replaced.
        let start = mapped(unsafe { c::mmap(ptr::null_mut(), length, protection, flags, fd, offset) })?;
        Ok(Self { start, length, protection })
    }

    pub fn length(&self) -> usize {
        self.length
    }

    /// Valid until the mapping is resized or dropped. `None` if it may not be read.
    pub fn memory(&self) -> Option<*mut [u8]> {
        (self.protection & (c::PROT_READ | c::PROT_WRITE) != 0)
            .then(|| ptr::slice_from_raw_parts_mut(self.start, self.length))
    }

    pub fn is_writable(&self) -> bool {
        self.protection & c::PROT_WRITE != 0
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        // SAFETY: it is mapped and readable for as long as `self` is borrowed.
        self.memory().map(|memory| unsafe { &*memory })
    }

    pub fn bytes_mut(&mut self) -> Option<&mut [u8]> {
        // SAFETY: it is mapped and writable for as long as `self` is borrowed.
        self.memory().filter(|_| self.is_writable()).map(|memory| unsafe { &mut *memory })
    }

    pub fn resize(&mut self, length: usize) -> Result<()> {
        // SAFETY: the old range is this mapping, of which nothing is borrowed.
        self.start = mapped(unsafe { c::mremap(self.start.cast(), self.length, length, c::MREMAP_MAYMOVE) })?;
        self.length = length;
        Ok(())
    }

    fn part(&self, range: &Range<usize>) -> Result<*mut c::c_void> {
        (range.start <= range.end && range.end <= self.length)
            .then(|| self.start.wrapping_add(range.start).cast())
            .ok_or(Errno::INVAL)
    }

    pub fn flush(&self, range: Range<usize>) -> Result<()> {
        // SAFETY: the range is within the mapping.
        check(unsafe { c::msync(self.part(&range)?, range.len(), c::MS_SYNC) }).map(drop)
    }

    pub fn advise(&mut self, range: Range<usize>, advice: i32) -> Result<()> {
        // SAFETY: the range is within the mapping, of which nothing is borrowed.
        check(unsafe { c::madvise(self.part(&range)?, range.len(), advice) }).map(drop)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is this mapping, of which nothing is borrowed.
        unsafe { c::munmap(self.start.cast(), self.length) };
    }
}

pub struct Semaphore(NonNull<c::sem_t>);

impl Semaphore {
    /// With a value, makes a new one; without, opens one that exists.
    pub fn open(name: &CStr, value: Option<u32>) -> Result<Self> {
        let flags = value.map_or(0, |_| c::O_CREAT | c::O_EXCL);
        // SAFETY: the name is terminated. Failure is a null.
        NonNull::new(unsafe { c::sem_open(name.as_ptr(), flags, 0o600, value.unwrap_or(0)) })
            .map(Self)
            .ok_or_else(Errno::last)
    }

    pub fn address(&self) -> usize {
        self.0.addr().get()
    }

    pub fn value(&self) -> Result<i32> {
        // SAFETY: the semaphore is open.
        filled(|value| unsafe { c::sem_getvalue(self.0.as_ptr(), value) })
    }

    pub fn try_take(&self) -> bool {
        // SAFETY: the semaphore is open.
        unsafe { c::sem_trywait(self.0.as_ptr()) == 0 }
    }

    /// Returns false when the time is up, and fails with `EINTR` after a signal.
    pub fn take(&self, timeout: Option<Duration>) -> Result<bool> {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
        // SAFETY: the semaphore is open, and the deadline comes from a reference.
        let status = unsafe {
            match timeout {
                Some(timeout) => c::sem_timedwait(self.0.as_ptr(), &clock::timespec(now.saturating_add(timeout))),
                None => c::sem_wait(self.0.as_ptr()),
            }
        };
        check(status).map(|_| true).or_else(|error| if error.0 == c::ETIMEDOUT { Ok(false) } else { Err(error) })
    }

    pub fn give(&self) -> Result<()> {
        // SAFETY: the semaphore is open.
        check(unsafe { c::sem_post(self.0.as_ptr()) }).map(drop)
    }
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        // SAFETY: the semaphore is open, and nothing else uses this handle.
        unsafe { c::sem_close(self.0.as_ptr()) };
    }
}
