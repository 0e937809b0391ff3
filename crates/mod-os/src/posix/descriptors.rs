//! Reading, writing and managing open files.

use std::io::{IoSlice, IoSliceMut};

use taipan_core::audit;
use taipan_core::buffer::WritableBuffer;
use taipan_core::prelude::*;
use taipan_os::{Errno, Fd, c, fd};

use super::POSIX;
use crate::call::{OrRaise, blocking, room_for};
use crate::convert::{Bits, FileLike};
use crate::path::OsText;

fn size(t: &Thread, length: isize) -> PyResult<usize> {
    usize::try_from(length).map_err(|_| Errno::INVAL).or_raise(t)
}

/// Closes a descriptor.
#[function(POSIX, "close(fd)")]
fn close(t: &Thread, fd: Fd) -> PyResult<()> {
    // The descriptor is gone even if the call was interrupted, so it must not be repeated.
    t.without_gil(|| fd::close(fd)).or_raise(t)
}

/// Closes whichever descriptors are open from the first up to, but not including, the second.
#[function(POSIX, "closerange(fd_low, fd_high, /)")]
fn closerange(t: &Thread, first: Fd, end: Fd) {
    t.without_gil(|| fd::close_range(first, end.saturating_sub(1)));
}

/// A copy of a descriptor that children do not inherit.
#[function(POSIX, "dup(fd, /)")]
fn dup(t: &Thread, fd: Fd) -> PyResult<Fd> {
    fd::duplicate(fd).or_raise(t)
}

/// Makes `fd2` a copy of `fd`, closing it first.
#[function(POSIX, "dup2(fd, fd2, inheritable=True)")]
fn dup2(t: &Thread, fd: Fd, target: Fd, inheritable: bool) -> PyResult<Fd> {
    blocking(t, || if inheritable { fd::dup2(fd, target) } else { fd::dup3(fd, target, c::O_CLOEXEC) })
}

/// Moves a descriptor's position, and returns it.
#[function(POSIX, "lseek(fd, position, whence, /)")]
fn lseek(t: &Thread, fd: Fd, position: i64, whence: i32) -> PyResult<i64> {
    blocking(t, || fd::lseek(fd, position, whence))
}

/// Reads at most so many bytes. None at all means the end.
#[function(POSIX, "read(fd, length, /)")]
fn read(t: &Thread, fd: Fd, length: isize) -> PyResult<Ref<Bytes>> {
    let limit = size(t, length)?;
    let mut data = room_for(t, limit)?;
    blocking(t, || fd::read_more(fd, &mut data, limit)).map(|_| Bytes::new(&data))
}

/// Reads at an offset, and leaves the position alone.
#[function(POSIX, "pread(fd, length, offset, /)")]
fn pread(t: &Thread, fd: Fd, length: isize, offset: i64) -> PyResult<Ref<Bytes>> {
    let limit = size(t, length)?;
    let mut data = room_for(t, limit)?;
    blocking(t, || fd::pread_more(fd, &mut data, limit, offset)).map(|_| Bytes::new(&data))
}

/// Reads into a buffer, and returns how many bytes came.
#[function(POSIX, "readinto(fd, buffer, /)")]
fn readinto(t: &Thread, fd: Fd, WritableBuffer(mut buffer): WritableBuffer) -> PyResult<usize> {
    let buffer = buffer.as_mut_slice();
    blocking(t, || fd::read(fd, buffer))
}

/// Writes bytes, and returns how many were taken.
#[function(POSIX, "write(fd, data, /)")]
fn write(t: &Thread, fd: Fd, data: Buffer) -> PyResult<usize> {
    let data = data.as_slice();
    let written = blocking(t, || fd::write(fd, data))?;
    // A signal may have cut it short, and compiled code does not poll after each call.
    if written < data.len() { t.check_signals().map(|()| written) } else { Ok(written) }
}

/// Writes at an offset, and leaves the position alone.
#[function(POSIX, "pwrite(fd, buffer, offset, /)")]
fn pwrite(t: &Thread, fd: Fd, data: Buffer, offset: i64) -> PyResult<usize> {
    let data = data.as_slice();
    blocking(t, || fd::pwrite(fd, data, offset))
}

fn buffers(
    t: &Thread,
    function: &str,
    items: &Value,
    view: fn(&Thread, &Value) -> PyResult<Buffer>,
) -> PyResult<Vec<Buffer>> {
    if !ops::is_sequence(items) {
        raise!(t, TypeError, "{function}() arg 2 must be a sequence");
    }
    ops::collect(t, items)?.iter().map(|item| view(t, item)).collect()
}

fn scatter(t: &Thread, function: &str, fd: Fd, items: &Value, offset: i64, flags: i32) -> PyResult<usize> {
    let mut buffers = buffers(t, function, items, Buffer::writable)?;
    let mut slices: Vec<_> = buffers.iter_mut().map(|buffer| IoSliceMut::new(buffer.as_mut_slice())).collect();
    blocking(t, || fd::preadv(fd, &mut slices, offset, flags))
}

fn gather(t: &Thread, function: &str, fd: Fd, items: &Value, offset: i64, flags: i32) -> PyResult<usize> {
    let buffers = buffers(t, function, items, Buffer::readable)?;
    let slices: Vec<_> = buffers.iter().map(|buffer| IoSlice::new(buffer.as_slice())).collect();
    blocking(t, || fd::pwritev(fd, &slices, offset, flags))
}

/// Fills several buffers in turn, and returns how many bytes came.
#[function(POSIX, "readv(fd, buffers, /)")]
fn readv(t: &Thread, fd: Fd, buffers: &Value) -> PyResult<usize> {
    scatter(t, "readv", fd, buffers, -1, 0)
}

/// As `readv`, at an offset.
#[function(POSIX, "preadv(fd, buffers, offset, flags=0, /)")]
fn preadv(t: &Thread, fd: Fd, buffers: &Value, offset: i64, flags: i32) -> PyResult<usize> {
    scatter(t, "preadv2", fd, buffers, offset, flags)
}

/// Writes several buffers in turn, and returns how many bytes were taken.
#[function(POSIX, "writev(fd, buffers, /)")]
fn writev(t: &Thread, fd: Fd, buffers: &Value) -> PyResult<usize> {
    gather(t, "writev", fd, buffers, -1, 0)
}

/// As `writev`, at an offset.
#[function(POSIX, "pwritev(fd, buffers, offset, flags=0, /)")]
fn pwritev(t: &Thread, fd: Fd, buffers: &Value, offset: i64, flags: i32) -> PyResult<usize> {
    gather(t, "pwritev", fd, buffers, offset, flags)
}

/// Copies between descriptors inside the kernel, from an offset or, for None, from the position.
#[function(POSIX, "sendfile(out_fd, in_fd, offset, count)")]
fn sendfile(t: &Thread, to: Fd, from: Fd, offset: &Value, count: isize) -> PyResult<usize> {
    let offset = offset.unless_none().map(|offset| number::to_i64(t, offset)).transpose()?;
    blocking(t, || fd::sendfile(to, from, offset, count as usize))
}

fn transfer_size(t: &Thread, count: isize) -> PyResult<usize> {
    count.try_into().map_err(|_| error!(t, ValueError, "negative value for 'count' parameter"))
}

/// Copies between files inside the kernel.
#[function(POSIX, "copy_file_range(src, dst, count, offset_src=None, offset_dst=None)")]
fn copy_file_range(t: &Thread, from: Fd, to: Fd, count: isize, start: Option<i64>, at: Option<i64>) -> PyResult<usize> {
    let count = transfer_size(t, count)?;
    blocking(t, || fd::copy_file_range((from, start), (to, at), count))
}

/// Moves bytes to or from a pipe inside the kernel.
#[function(POSIX, "splice(src, dst, count, offset_src=None, offset_dst=None, flags=0)")]
fn splice(
    t: &Thread,
    from: Fd,
    to: Fd,
    count: isize,
    start: Option<i64>,
    at: Option<i64>,
    flags: Bits,
) -> PyResult<usize> {
    let count = transfer_size(t, count)?;
    blocking(t, || fd::splice((from, start), (to, at), count, flags.0 as u32))
}

/// The ends of a new pipe, for reading and for writing.
#[function(POSIX, "pipe()")]
fn pipe(t: &Thread) -> PyResult<(Fd, Fd)> {
    pipe2(t, c::O_CLOEXEC)
}

/// As `pipe`, with flags for both ends.
#[function(POSIX, "pipe2(flags, /)")]
fn pipe2(t: &Thread, flags: i32) -> PyResult<(Fd, Fd)> {
    fd::pipe(flags).or_raise(t).map(Into::into)
}

/// Opens a file that lives in memory and has no path.
#[function(POSIX, "memfd_create(name, flags=MFD_CLOEXEC)")]
fn memfd_create(t: &Thread, OsText(name): OsText, flags: Option<Bits>) -> PyResult<Fd> {
    fd::memfd_create(&name, flags.map_or(c::MFD_CLOEXEC, |flags| flags.0 as u32)).or_raise(t)
}

/// Cuts or extends an open file to a length.
#[function(POSIX, "ftruncate(fd, length, /)")]
fn ftruncate(t: &Thread, fd: Fd, length: i64) -> PyResult<()> {
    audit!(t, "os.truncate", fd, length)?;
    blocking(t, || fd::ftruncate(fd, length))
}

/// Writes a file's data and status to disk.
#[function(POSIX, "fsync(fd)")]
fn fsync(t: &Thread, FileLike(fd): FileLike) -> PyResult<()> {
    blocking(t, || fd::fsync(fd))
}

/// Writes a file's data to disk.
#[function(POSIX, "fdatasync(fd)")]
fn fdatasync(t: &Thread, FileLike(fd): FileLike) -> PyResult<()> {
    blocking(t, || fd::fdatasync(fd))
}

/// Takes, tests or drops a lock on part of a file, starting at the position.
#[function(POSIX, "lockf(fd, command, length, /)")]
fn lockf(t: &Thread, fd: Fd, command: i32, length: i64) -> PyResult<()> {
    audit!(t, "os.lockf", fd, command, length)?;
    blocking(t, || fd::lockf(fd, command, length))
}

/// Reserves disk space for part of a file.
#[function(POSIX, "posix_fallocate(fd, offset, length, /)")]
fn fallocate(t: &Thread, fd: Fd, offset: i64, length: i64) -> PyResult<()> {
    blocking(t, || fd::fallocate(fd, offset, length))
}

/// Tells the kernel how part of a file will be used.
#[function(POSIX, "posix_fadvise(fd, offset, length, advice, /)")]
fn fadvise(t: &Thread, fd: Fd, offset: i64, length: i64, advice: i32) -> PyResult<()> {
    blocking(t, || fd::fadvise(fd, offset, length, advice))
}

/// Whether a descriptor stays open across `exec`.
#[function(POSIX, "get_inheritable(fd, /)")]
fn get_inheritable(t: &Thread, fd: Fd) -> PyResult<bool> {
    fd::is_inheritable(fd).or_raise(t)
}

/// Chooses whether a descriptor stays open across `exec`.
#[function(POSIX, "set_inheritable(fd, inheritable, /)")]
fn set_inheritable(t: &Thread, fd: Fd, inheritable: i32) -> PyResult<()> {
    fd::set_inheritable(fd, inheritable != 0).or_raise(t)
}

/// Whether calls on a descriptor wait.
#[function(POSIX, "get_blocking(fd, /)")]
fn get_blocking(t: &Thread, fd: Fd) -> PyResult<bool> {
    fd::is_blocking(fd).or_raise(t)
}

/// Chooses whether calls on a descriptor wait.
#[function(POSIX, "set_blocking(fd, blocking, /)")]
fn set_blocking(t: &Thread, fd: Fd, blocking: bool) -> PyResult<()> {
    fd::set_blocking(fd, blocking).or_raise(t)
}
