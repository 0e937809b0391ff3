//! Calls on file descriptors.

use std::ffi::CStr;
use std::io::{IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::ptr;

use crate::errno::{check_returned, check_size};
use crate::{Errno, Fd, Plain, Result, c, check, filled};

plain_calls! {
    close(fd: Fd);
    dup2(fd: Fd, target: Fd) -> Fd;
    dup3(fd: Fd, target: Fd, flags: i32) -> Fd;
    lseek(fd: Fd, offset: i64, whence: i32) -> i64;
    ftruncate(fd: Fd, length: i64);
    fsync(fd: Fd);
    fdatasync(fd: Fd);
    flock(fd: Fd, operation: i32);
    lockf(fd: Fd, command: i32, length: i64);
    eventfd(initial: u32, flags: i32) -> Fd;
    memfd_create(name: &CStr, flags: u32) -> Fd;
    timerfd_create(clock: i32, flags: i32) -> Fd;
}

pub fn read(fd: Fd, buffer: &mut [u8]) -> Result<usize> {
    // SAFETY: the length is the buffer's.
    check_size(unsafe { c::read(fd, buffer.as_mut_ptr().cast(), buffer.len()) })
}

/// Appends up to `limit` bytes that `call` puts in the spare capacity, which saves clearing it first.
///
/// # Safety
/// `call` must initialise as many bytes as it reports.
pub(crate) unsafe fn append_with(
    buffer: &mut Vec<u8>,
    limit: usize,
    call: impl FnOnce(&mut [MaybeUninit<u8>]) -> isize,
) -> Result<usize> {
    buffer.try_reserve(limit).map_err(|_| Errno::NOMEM)?;
    let count = check_size(call(&mut buffer.spare_capacity_mut()[..limit]))?.min(limit);
    // SAFETY: the caller's promise.
    unsafe { buffer.set_len(buffer.len() + count) };
    Ok(count)
}

/// Reads up to `limit` bytes onto the end of `buffer`.
pub fn read_more(fd: Fd, buffer: &mut Vec<u8>, limit: usize) -> Result<usize> {
    // SAFETY: the length is the slice's, and `read` reports what it wrote.
    unsafe { append_with(buffer, limit, |spare| c::read(fd, spare.as_mut_ptr().cast(), spare.len())) }
}

pub fn pread_more(fd: Fd, buffer: &mut Vec<u8>, limit: usize, offset: i64) -> Result<usize> {
    // SAFETY: the length is the slice's, and `pread` reports what it wrote.
    unsafe { append_with(buffer, limit, |spare| c::pread(fd, spare.as_mut_ptr().cast(), spare.len(), offset)) }
}

pub fn write(fd: Fd, data: &[u8]) -> Result<usize> {
    // SAFETY: the length is the slice's.
    check_size(unsafe { c::write(fd, data.as_ptr().cast(), data.len()) })
}

pub fn pwrite(fd: Fd, data: &[u8], offset: i64) -> Result<usize> {
    // SAFETY: the length is the slice's.
    check_size(unsafe { c::pwrite(fd, data.as_ptr().cast(), data.len(), offset) })
}

/// An offset of -1 means the descriptor's own position.
pub fn preadv(fd: Fd, buffers: &mut [IoSliceMut], offset: i64, flags: i32) -> Result<usize> {
    let count = i32::try_from(buffers.len()).map_err(|_| Errno::INVAL)?;
    // SAFETY: `IoSliceMut` has the layout of `iovec`.
    check_size(unsafe { c::preadv2(fd, buffers.as_ptr().cast(), count, offset, flags) })
}

/// An offset of -1 means the descriptor's own position.
pub fn pwritev(fd: Fd, buffers: &[IoSlice], offset: i64, flags: i32) -> Result<usize> {
    let count = i32::try_from(buffers.len()).map_err(|_| Errno::INVAL)?;
    // SAFETY: `IoSlice` has the layout of `iovec`.
    check_size(unsafe { c::pwritev2(fd, buffers.as_ptr().cast(), count, offset, flags) })
}

fn offset_pointer(offset: &mut Option<i64>) -> *mut i64 {
    offset.as_mut().map_or(ptr::null_mut(), ptr::from_mut)
}

pub fn sendfile(to: Fd, from: Fd, mut offset: Option<i64>, count: usize) -> Result<usize> {
    // SAFETY: the pointer is null or to a local.
    check_size(unsafe { c::sendfile(to, from, offset_pointer(&mut offset), count) })
}

/// A descriptor, and where in it to work if not at its own position.
pub type Place = (Fd, Option<i64>);

pub fn copy_file_range(mut from: Place, mut to: Place, count: usize) -> Result<usize> {
    let (source, target) = (offset_pointer(&mut from.1), offset_pointer(&mut to.1));
    // SAFETY: the pointers are null or to locals.
    check_size(unsafe { c::copy_file_range(from.0, source, to.0, target, count, 0) })
}

pub fn splice(mut from: Place, mut to: Place, count: usize, flags: u32) -> Result<usize> {
    let (source, target) = (offset_pointer(&mut from.1), offset_pointer(&mut to.1));
    // SAFETY: the pointers are null or to locals.
    check_size(unsafe { c::splice(from.0, source, to.0, target, count, flags) })
}

pub fn pipe(flags: i32) -> Result<[Fd; 2]> {
    // SAFETY: there is room for both ends.
    filled(|ends: &mut [Fd; 2]| unsafe { c::pipe2(ends.as_mut_ptr(), flags) })
}

/// A copy that is closed on `exec`.
pub fn duplicate(fd: Fd) -> Result<Fd> {
    fcntl(fd, c::F_DUPFD_CLOEXEC, 0)
}

/// Closes whatever is open from `first` to `last`, both included. It is safe between `fork` and `exec`.
pub fn close_range(first: Fd, last: Fd) {
    let first = first.max(0);
    // SAFETY: the arguments are numbers. glibc has a wrapper only since 2.34.
    if first <= last && unsafe { c::syscall(c::SYS_close_range, first, last, 0) } != 0 {
        // Before Linux 5.9, and in sandboxes as old.
        let limit = crate::system::sysconf(c::_SC_OPEN_MAX).unwrap_or(256);
        (first..=i64::from(last).min(limit) as Fd).for_each(|fd| _ = close(fd));
    }
}

pub fn is_inheritable(fd: Fd) -> Result<bool> {
    Ok(fcntl(fd, c::F_GETFD, 0)? & c::FD_CLOEXEC == 0)
}

pub fn set_inheritable(fd: Fd, inheritable: bool) -> Result<()> {
    set_flag(fd, [c::F_GETFD, c::F_SETFD], c::FD_CLOEXEC, !inheritable)
}

pub fn is_blocking(fd: Fd) -> Result<bool> {
    Ok(fcntl(fd, c::F_GETFL, 0)? & c::O_NONBLOCK == 0)
}

pub fn set_blocking(fd: Fd, blocking: bool) -> Result<()> {
    set_flag(fd, [c::F_GETFL, c::F_SETFL], c::O_NONBLOCK, !blocking)
}

fn set_flag(fd: Fd, [get, set]: [i32; 2], flag: i32, on: bool) -> Result<()> {
    let old = fcntl(fd, get, 0)?;
    let new = if on { old | flag } else { old & !flag };
    if new == old { Ok(()) } else { fcntl(fd, set, new).map(drop) }
}

pub fn fcntl(fd: Fd, command: i32, argument: i32) -> Result<i32> {
    // SAFETY: a command that wants a pointer gets a 32-bit number. Nothing is mapped that low in a
    // position-independent executable, so the kernel refuses it.
    check(unsafe { c::fcntl(fd, command, u64::from(argument as u32)) })
}

pub fn ioctl(fd: Fd, request: u64, argument: i32) -> Result<i32> {
    // SAFETY: as for `fcntl`.
    check(unsafe { c::ioctl(fd, request, u64::from(argument as u32)) })
}

/// What `fcntl` or `ioctl` is asked to do with a buffer.
#[derive(Clone, Copy)]
pub enum Control {
    Fcntl(i32),
    Ioctl(u64),
}

/// Returns `None` if the kernel wrote past the end of `buffer`, which is then left as it was.
pub fn control(fd: Fd, request: Control, buffer: &mut [u8]) -> Result<Option<i32>> {
    // An ioctl number has 14 bits for the size of its argument.
    const SLACK: usize = 1 << 14;
    const GUARD: &[u8] = b"\0\xfa\x69\xc4\x67\xa3\x6c\x58";
    let mut padded = [buffer, GUARD].concat();
    padded.resize(buffer.len() + SLACK, 0);
    // SAFETY: the padding covers whatever structure the request implies.
    let status = check(unsafe {
        match request {
            Control::Fcntl(command) => c::fcntl(fd, command, padded.as_mut_ptr()),
            Control::Ioctl(request) => c::ioctl(fd, request, padded.as_mut_ptr()),
        }
    })?;
    let (contents, padding) = padded.split_at(buffer.len());
    Ok(padding.starts_with(GUARD).then(|| {
        buffer.copy_from_slice(contents);
        status
    }))
}

/// Takes or drops a POSIX record lock of type `kind`.
pub fn lock_range(fd: Fd, kind: i32, wait: bool, whence: i32, start: i64, length: i64) -> Result<()> {
    let lock = c::flock { l_type: kind as i16, l_whence: whence as i16, l_start: start, l_len: length, l_pid: 0 };
    // SAFETY: both commands read a `flock`.
    check(unsafe { c::fcntl(fd, if wait { c::F_SETLKW } else { c::F_SETLK }, &lock) }).map(drop)
}

pub fn fallocate(fd: Fd, offset: i64, length: i64) -> Result<()> {
    // SAFETY: the arguments are numbers.
    check_returned(unsafe { c::posix_fallocate(fd, offset, length) })
}

pub fn fadvise(fd: Fd, offset: i64, length: i64, advice: i32) -> Result<()> {
    // SAFETY: the arguments are numbers.
    check_returned(unsafe { c::posix_fadvise(fd, offset, length, advice) })
}

/// Returns the previous setting.
pub fn timerfd_settime(fd: Fd, flags: i32, new: &c::itimerspec) -> Result<c::itimerspec> {
    // SAFETY: both pointers come from references.
    filled(|old| unsafe { c::timerfd_settime(fd, flags, new, old) })
}

pub fn timerfd_gettime(fd: Fd) -> Result<c::itimerspec> {
    let mut current = c::itimerspec::zeroed();
    // SAFETY: the pointer comes from a reference.
    check(unsafe { c::timerfd_gettime(fd, &mut current) }).map(|_| current)
}
