//! Processes: their ids, signalling them, and waiting for them.

use taipan_core::audit;
use taipan_core::prelude::*;
use taipan_core::structseq::StructSeq;
use taipan_os::process::{self, Pid};
use taipan_os::{Fd, c, system};

use super::POSIX;
use crate::call::{OrRaise, blocking};
use crate::convert::{FileLike, id_value, unsigned};

static WAITID_RESULT: StructSeq = StructSeq::new(
    "posix.waitid_result",
    "What became of a child.",
    &["si_pid", "si_uid", "si_signo", "si_status", "si_code"],
    5,
);

static TIMES_RESULT: StructSeq = StructSeq::new(
    "posix.times_result",
    "Processor time and elapsed time, in seconds.",
    &["user", "system", "children_user", "children_system", "elapsed"],
    5,
);

#[module_init(POSIX)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    module.add("waitid_result", WAITID_RESULT.class());
    module.add("times_result", TIMES_RESULT.class());
    Ok(())
}

/// The id of this process.
#[function(POSIX, "getpid()")]
fn getpid() -> Pid {
    process::getpid()
}

/// The id of the parent process.
#[function(POSIX, "getppid()")]
fn getppid() -> Pid {
    process::getppid()
}

/// The id of this process's group.
#[function(POSIX, "getpgrp()")]
fn getpgrp() -> Pid {
    process::getpgrp()
}

/// The id of a process's group.
#[function(POSIX, "getpgid(pid)")]
fn getpgid(t: &Thread, pid: Pid) -> PyResult<Pid> {
    process::getpgid(pid).or_raise(t)
}

/// Moves a process to a group.
#[function(POSIX, "setpgid(pid, pgrp, /)")]
fn setpgid(t: &Thread, pid: Pid, group: Pid) -> PyResult<()> {
    process::setpgid(pid, group).or_raise(t)
}

/// Makes this process the leader of a new group.
#[function(POSIX, "setpgrp()")]
fn setpgrp(t: &Thread) -> PyResult<()> {
    setpgid(t, 0, 0)
}

/// The id of a process's session.
#[function(POSIX, "getsid(pid, /)")]
fn getsid(t: &Thread, pid: Pid) -> PyResult<Pid> {
    process::getsid(pid).or_raise(t)
}

/// Makes this process the leader of a new session.
#[function(POSIX, "setsid()")]
fn setsid(t: &Thread) -> PyResult<()> {
    process::setsid().or_raise(t)
}

/// Sends a signal to a process.
#[function(POSIX, "kill(pid, signal, /)")]
fn kill(t: &Thread, pid: Pid, signal: i32) -> PyResult<()> {
    audit!(t, "os.kill", pid, signal)?;
    process::kill(pid, signal).or_raise(t)?;
    t.check_signals()
}

/// Sends a signal to a process group.
#[function(POSIX, "killpg(pgid, signal, /)")]
fn killpg(t: &Thread, group: Pid, signal: i32) -> PyResult<()> {
    audit!(t, "os.killpg", group, signal)?;
    process::killpg(group, signal).or_raise(t)
}

/// Ends the process at once, with no clean-up.
#[function(POSIX, "_exit(status)")]
fn exit(status: i32) {
    process::_exit(status)
}

/// Ends the process with SIGABRT.
#[function(POSIX, "abort()")]
fn abort() {
    process::abort()
}

/// Opens a descriptor that refers to a process.
#[function(POSIX, "pidfd_open(pid, flags=0)")]
fn pidfd_open(t: &Thread, pid: Pid, flags: &Value) -> PyResult<Fd> {
    process::pidfd_open(pid, unsigned(t, flags, "unsigned int")?).or_raise(t)
}

/// Moves this thread into the namespace that a descriptor refers to.
#[function(POSIX, "setns(fd, nstype=0)")]
fn setns(t: &Thread, FileLike(fd): FileLike, kind: i32) -> PyResult<()> {
    blocking(t, || process::setns(fd, kind))
}

/// Gives this process its own copy of things that it shares.
#[function(POSIX, "unshare(flags)")]
fn unshare(t: &Thread, flags: i32) -> PyResult<()> {
    blocking(t, || process::unshare(flags))
}

/// The processor time of this process and its children, and the elapsed time.
#[function(POSIX, "times()")]
fn times(t: &Thread) -> PyResult {
    let (used, elapsed) = process::times().or_raise(t)?;
    let per_second = system::sysconf(c::_SC_CLK_TCK).or_raise(t)? as f64;
    let ticks = [used.tms_utime, used.tms_stime, used.tms_cutime, used.tms_cstime, elapsed];
    Ok(TIMES_RESULT.make(ticks.map(|ticks| (ticks as f64 / per_second).into()).into()))
}

/// Waits for any child, and returns its id and status.
#[function(POSIX, "wait()")]
fn wait(t: &Thread) -> PyResult<(Pid, i32)> {
    waitpid(t, -1, 0)
}

/// Waits for a child, and returns its id and status.
#[function(POSIX, "waitpid(pid, options, /)")]
fn waitpid(t: &Thread, pid: Pid, options: i32) -> PyResult<(Pid, i32)> {
    blocking(t, || process::wait4(pid, options)).map(|(pid, status, _)| (pid, status))
}

/// Waits for any child, and returns its id, its status and what it used.
#[function(POSIX, "wait3(options)")]
fn wait3(t: &Thread, options: i32) -> PyResult<(Pid, i32, Value)> {
    wait4(t, -1, options)
}

/// Waits for a child, and returns its id, its status and what it used.
#[function(POSIX, "wait4(pid, options)")]
fn wait4(t: &Thread, pid: Pid, options: i32) -> PyResult<(Pid, i32, Value)> {
    blocking(t, || process::wait4(pid, options))
        .map(|(pid, status, usage)| (pid, status, crate::resource::usage_struct(usage)))
}

/// Waits for a change in some children. Returns None if told not to wait and there is none.
#[function(POSIX, "waitid(idtype, id, options, /)")]
fn waitid(t: &Thread, kind: i32, id: Pid, options: i32) -> PyResult<Option<Value>> {
    let child = blocking(t, || process::waitid(kind as u32, id as u32, options))?;
    let fields =
        vec![child.pid.into(), id_value(child.user), child.signal.into(), child.status.into(), child.code.into()];
    Ok((child.pid != 0).then(|| WAITID_RESULT.make(fields)))
}

macro_rules! status_readers {
    ($($(#[$doc:meta])* $function:ident $signature:literal $read:ident -> $type:ty;)*) => {$(
        $(#[$doc])*
        #[function(POSIX, $signature)]
        fn $function(status: i32) -> $type {
            c::$read(status)
        }
    )*};
}

status_readers! {
    /// Whether the child left a core dump.
    dumped_core "WCOREDUMP(status, /)" WCOREDUMP -> bool;
    /// Whether the child was continued.
    continued "WIFCONTINUED(status)" WIFCONTINUED -> bool;
    /// Whether the child was stopped.
    stopped "WIFSTOPPED(status)" WIFSTOPPED -> bool;
    /// Whether a signal ended the child.
    signaled "WIFSIGNALED(status)" WIFSIGNALED -> bool;
    /// Whether the child exited by itself.
    exited "WIFEXITED(status)" WIFEXITED -> bool;
    /// The code that the child exited with.
    exit_status "WEXITSTATUS(status)" WEXITSTATUS -> i32;
    /// The signal that ended the child.
    ending_signal "WTERMSIG(status)" WTERMSIG -> i32;
    /// The signal that stopped the child.
    stopping_signal "WSTOPSIG(status)" WSTOPSIG -> i32;
}

/// The child's exit code, or minus the signal that ended it.
#[function(POSIX, "waitstatus_to_exitcode(status)")]
fn waitstatus_to_exitcode(t: &Thread, status: i32) -> PyResult<i32> {
    match status {
        _ if exited(status) => Ok(exit_status(status)),
        _ if signaled(status) => Ok(-ending_signal(status)),
        _ if stopped(status) => {
            raise!(t, ValueError, "process stopped by delivery of signal {}", stopping_signal(status))
        }
        _ => raise!(t, ValueError, "unknown wait status: {}", status as u32),
    }
}
