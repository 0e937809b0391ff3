//! Terminals.

use taipan_core::prelude::*;
use taipan_core::structseq::StructSeq;
use taipan_os::process::Pid;
use taipan_os::{Fd, c, terminal};

use super::POSIX;
use crate::call::OrRaise;
use crate::convert::{FileLike, os_text};

static SIZE: StructSeq = StructSeq::new("os.terminal_size", "A terminal's width and height.", &["columns", "lines"], 2);

#[module_init(POSIX)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    module.add("terminal_size", SIZE.class());
    Ok(())
}

/// Whether a descriptor is open on a terminal.
#[function(POSIX, "isatty(fd, /)")]
fn isatty(fd: Fd) -> bool {
    terminal::isatty(fd)
}

/// The path of the terminal that a descriptor is open on.
#[function(POSIX, "ttyname(fd, /)")]
fn ttyname(t: &Thread, fd: Fd) -> PyResult<Ref<Str>> {
    terminal::ttyname(fd).or_raise(t).map(os_text)
}

/// A path that always leads to the controlling terminal.
#[function(POSIX, "ctermid()")]
fn ctermid() -> &'static str {
    "/dev/tty"
}

/// The encoding of a terminal, or None for any other file.
#[function(POSIX, "device_encoding(fd)")]
fn device_encoding(t: &Thread, fd: Fd) -> PyResult<Option<Ref<Str>>> {
    isatty(fd).then(|| crate::locale::preferred_encoding(t)).transpose()
}

/// The size of a terminal, by default that of standard output.
#[function(POSIX, "get_terminal_size(fd=?, /)")]
fn get_terminal_size(t: &Thread, fd: Option<Fd>) -> PyResult {
    let size = terminal::window_size(fd.unwrap_or(c::STDOUT_FILENO)).or_raise(t)?;
    Ok(SIZE.make(vec![size.ws_col.into(), size.ws_row.into()]))
}

/// The process group in a terminal's foreground.
#[function(POSIX, "tcgetpgrp(fd, /)")]
fn tcgetpgrp(t: &Thread, fd: Fd) -> PyResult<Pid> {
    terminal::tcgetpgrp(fd).or_raise(t)
}

/// Brings a process group to a terminal's foreground.
#[function(POSIX, "tcsetpgrp(fd, pgid, /)")]
fn tcsetpgrp(t: &Thread, fd: Fd, group: Pid) -> PyResult<()> {
    terminal::tcsetpgrp(fd, group).or_raise(t)
}

/// The controlling end and the terminal end of a new pseudo-terminal.
#[function(POSIX, "openpty()")]
fn openpty(t: &Thread) -> PyResult<(Fd, Fd)> {
    terminal::openpty().or_raise(t).map(Into::into)
}

/// The controlling end of a new pseudo-terminal.
#[function(POSIX, "posix_openpt(oflag, /)")]
fn posix_openpt(t: &Thread, flags: i32) -> PyResult<Fd> {
    terminal::posix_openpt(flags | c::O_CLOEXEC).or_raise(t)
}

/// Gives this user access to a pseudo-terminal's terminal end.
#[function(POSIX, "grantpt(fd, /)")]
fn grantpt(t: &Thread, FileLike(fd): FileLike) -> PyResult<()> {
    terminal::grantpt(fd).or_raise(t)
}

/// Allows a pseudo-terminal's terminal end to be opened.
#[function(POSIX, "unlockpt(fd, /)")]
fn unlockpt(t: &Thread, FileLike(fd): FileLike) -> PyResult<()> {
    terminal::unlockpt(fd).or_raise(t)
}

/// The path of a pseudo-terminal's terminal end.
#[function(POSIX, "ptsname(fd, /)")]
fn ptsname(t: &Thread, FileLike(fd): FileLike) -> PyResult<Ref<Str>> {
    terminal::ptsname(fd).or_raise(t).map(os_text)
}

/// Starts a session with this terminal as its standard streams.
#[function(POSIX, "login_tty(fd, /)")]
fn login_tty(t: &Thread, FileLike(fd): FileLike) -> PyResult<()> {
    terminal::login_tty(fd).or_raise(t)
}
