//! Terminals and pseudo-terminals.

use std::ffi::c_char;

use crate::errno::check_returned;
use crate::process::Pid;
use crate::{Fd, Result, c, check, fd, filled, until_nul};

plain_calls! {
    tcgetpgrp(fd: Fd) -> Pid;
    tcsetpgrp(fd: Fd, group: Pid);
    tcsendbreak(fd: Fd, duration: i32);
    tcdrain(fd: Fd);
    tcflush(fd: Fd, queue: i32);
    tcflow(fd: Fd, action: i32);
    posix_openpt(flags: i32) -> Fd;
    grantpt(fd: Fd);
    unlockpt(fd: Fd);
    login_tty(fd: Fd);
}

pub fn isatty(fd: Fd) -> bool {
    // SAFETY: the argument is a number.
    unsafe { c::isatty(fd) == 1 }
}

fn name_by(function: unsafe extern "C" fn(Fd, *mut c_char, usize) -> i32, fd: Fd) -> Result<Vec<u8>> {
    let mut name = [0u8; c::PATH_MAX as usize];
    // SAFETY: the length is the buffer's.
    check_returned(unsafe { function(fd, name.as_mut_ptr().cast(), name.len()) }).map(|()| until_nul(&name))
}

pub fn ttyname(fd: Fd) -> Result<Vec<u8>> {
    name_by(c::ttyname_r, fd)
}

pub fn ptsname(fd: Fd) -> Result<Vec<u8>> {
    name_by(c::ptsname_r, fd)
}

/// The controlling end and the terminal end, neither of them inheritable.
pub fn openpty() -> Result<[Fd; 2]> {
    use std::ptr::{null, null_mut};
    // SAFETY: the pointers are null or come from references.
    let ends =
        filled(|[master, slave]: &mut [Fd; 2]| unsafe { c::openpty(master, slave, null_mut(), null(), null()) })?;
    ends.iter().try_for_each(|&end| fd::set_inheritable(end, false)).map(|()| ends)
}

pub fn attributes(fd: Fd) -> Result<c::termios> {
    // SAFETY: the pointer comes from a reference.
    filled(|mode| unsafe { c::tcgetattr(fd, mode) })
}

pub fn set_attributes(fd: Fd, when: i32, mode: &c::termios) -> Result<()> {
    // SAFETY: the pointer comes from a reference.
    check(unsafe { c::tcsetattr(fd, when, mode) }).map(drop)
}

/// The speeds of input and output.
pub fn speeds(mode: &c::termios) -> [u32; 2] {
    // SAFETY: the pointer comes from a reference.
    unsafe { [c::cfgetispeed(mode), c::cfgetospeed(mode)] }
}

pub fn set_speeds(mode: &mut c::termios, [input, output]: [u32; 2]) -> Result<()> {
    // SAFETY: the pointer comes from a reference.
    unsafe { check(c::cfsetispeed(mode, input)).and_then(|_| check(c::cfsetospeed(mode, output))).map(drop) }
}

pub fn window_size(fd: Fd) -> Result<c::winsize> {
    // SAFETY: this request fills in a `winsize`.
    filled(|size: &mut c::winsize| unsafe { c::ioctl(fd, c::TIOCGWINSZ, size) })
}

pub fn set_window_size(fd: Fd, size: &c::winsize) -> Result<()> {
    // SAFETY: this request reads a `winsize`.
    check(unsafe { c::ioctl(fd, c::TIOCSWINSZ, size) }).map(drop)
}
