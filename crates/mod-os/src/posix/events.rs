//! Descriptors that count events or time.

use taipan_core::prelude::*;
use taipan_os::clock::timespec_seconds;
use taipan_os::{Fd, c, fd};

use super::POSIX;
use crate::call::{OrRaise, blocking};
use crate::convert::{FileLike, timespec_nanoseconds, unsigned};
use crate::timeout::timespec;

/// Opens a counter that can be waited on.
#[function(POSIX, "eventfd(initval, flags=EFD_CLOEXEC)")]
fn eventfd(t: &Thread, initial: &Value, flags: Option<i32>) -> PyResult<Fd> {
    fd::eventfd(unsigned(t, initial, "unsigned int")?, flags.unwrap_or(c::EFD_CLOEXEC)).or_raise(t)
}

/// Takes from a counter.
#[function(POSIX, "eventfd_read(fd)")]
fn eventfd_read(t: &Thread, FileLike(fd): FileLike) -> PyResult<u64> {
    let mut count = [0; 8];
    blocking(t, || fd::read(fd, &mut count)).map(|_| u64::from_ne_bytes(count))
}

/// Adds to a counter.
#[function(POSIX, "eventfd_write(fd, value)")]
fn eventfd_write(t: &Thread, FileLike(fd): FileLike, count: &Value) -> PyResult<()> {
    let count: u64 = unsigned(t, count, "unsigned long long")?;
    blocking(t, || fd::write(fd, &count.to_ne_bytes())).map(drop)
}

/// Opens a timer, from which its expirations can be read.
#[function(POSIX, "timerfd_create(clockid, /, *, flags=0)")]
fn timerfd_create(t: &Thread, clock: i32, flags: i32) -> PyResult<Fd> {
    fd::timerfd_create(clock, flags | c::TFD_CLOEXEC).or_raise(t)
}

fn set_timer(t: &Thread, fd: Fd, flags: i32, initial: i64, interval: i64) -> PyResult<c::itimerspec> {
    fd::timerfd_settime(fd, flags, &c::itimerspec { it_value: timespec(initial), it_interval: timespec(interval) })
        .or_raise(t)
}

fn in_seconds(timer: c::itimerspec) -> (f64, f64) {
    (timespec_seconds(timer.it_value), timespec_seconds(timer.it_interval))
}

fn in_nanoseconds(timer: c::itimerspec) -> (i128, i128) {
    (timespec_nanoseconds(timer.it_value), timespec_nanoseconds(timer.it_interval))
}

/// Sets a timer in seconds, and returns its previous delay and interval.
#[function(POSIX, "timerfd_settime(fd, /, *, flags=0, initial=0.0, interval=0.0)")]
fn timerfd_settime(
    t: &Thread,
    FileLike(fd): FileLike,
    flags: i32,
    initial: f64,
    interval: f64,
) -> PyResult<(f64, f64)> {
    let nanoseconds = |seconds: f64| crate::timeout::nanoseconds(t, &(seconds * 1e9).floor().into(), 1);
    set_timer(t, fd, flags, nanoseconds(initial)?, nanoseconds(interval)?).map(in_seconds)
}

/// Sets a timer in nanoseconds, and returns its previous delay and interval.
#[function(POSIX, "timerfd_settime_ns(fd, /, *, flags=0, initial=0, interval=0)")]
fn timerfd_settime_ns(
    t: &Thread,
    FileLike(fd): FileLike,
    flags: i32,
    initial: i64,
    interval: i64,
) -> PyResult<(i128, i128)> {
    set_timer(t, fd, flags, initial, interval).map(in_nanoseconds)
}

/// A timer's delay and interval, in seconds.
#[function(POSIX, "timerfd_gettime(fd, /)")]
fn timerfd_gettime(t: &Thread, FileLike(fd): FileLike) -> PyResult<(f64, f64)> {
    fd::timerfd_gettime(fd).or_raise(t).map(in_seconds)
}

/// A timer's delay and interval, in nanoseconds.
#[function(POSIX, "timerfd_gettime_ns(fd, /)")]
fn timerfd_gettime_ns(t: &Thread, FileLike(fd): FileLike) -> PyResult<(i128, i128)> {
    fd::timerfd_gettime(fd).or_raise(t).map(in_nanoseconds)
}
