//! Processes: forking, waiting, scheduling, limits and the environment.

use std::ffi::{CStr, CString, c_char};
use std::os::unix::ffi::OsStringExt;
use std::ptr;

use crate::errno::check_ambiguous;
use crate::fs::File;
use crate::{Errno, Fd, Plain, Result, c, check, filled};

pub type Pid = i32;

infallible_calls! {
    getpid() -> Pid;
    getppid() -> Pid;
    getpgrp() -> Pid;
    abort() -> !;
    _exit(status: i32) -> !;
}

plain_calls! {
    getpgid(pid: Pid) -> Pid;
    setpgid(pid: Pid, group: Pid);
    getsid(pid: Pid) -> Pid;
    setsid();
    kill(pid: Pid, signal: i32);
    killpg(group: Pid, signal: i32);
    setpriority(which: u32, who: u32, priority: i32);
    sched_yield();
    sched_get_priority_min(policy: i32) -> i32;
    sched_get_priority_max(policy: i32) -> i32;
    sched_getscheduler(pid: Pid) -> i32;
    setns(fd: Fd, kind: i32);
    unshare(flags: i32);
    system(command: &CStr) -> i32;
    setenv(name: &CStr, value: &CStr, overwrite: i32);
    unsetenv(name: &CStr);
}

/// Returns 0 in the child, where any lock that another thread held stays held. The caller must have quietened the
/// threads that it knows of.
pub fn fork() -> Result<Pid> {
    // SAFETY: at worst the child deadlocks, which is not undefined.
    check(unsafe { c::fork() })
}

pub fn environment() -> impl Iterator<Item = (Vec<u8>, Vec<u8>)> {
    std::env::vars_os().map(|(name, value)| (name.into_vec(), value.into_vec()))
}

/// Strings with the null-terminated array of pointers that `exec` wants.
pub struct StringArray {
    pointers: Vec<*const c_char>,
    _strings: Vec<CString>,
}

impl StringArray {
    pub fn new(strings: Vec<CString>) -> Self {
        let pointers = strings.iter().map(|string| string.as_ptr()).chain([ptr::null()]).collect();
        Self { pointers, _strings: strings }
    }

    pub(crate) fn as_ptr(&self) -> *const *const c_char {
        self.pointers.as_ptr()
    }

    /// The given environment, or else the process's own.
    pub(crate) fn or_environ(given: Option<&Self>) -> *const *const c_char {
        unsafe extern "C" {
            static environ: *const *const c_char;
        }
        // SAFETY: the C library defines it, and it changes only under the GIL.
        given.map_or_else(|| unsafe { environ }, Self::as_ptr)
    }
}

// SAFETY: the pointers lead into strings that the array owns and never changes.
unsafe impl Sync for StringArray {}

/// Returns only on failure.
pub fn exec(program: File, arguments: &StringArray, environment: Option<&StringArray>) -> Errno {
    let environment = StringArray::or_environ(environment);
    // SAFETY: the arrays end with a null and hold terminated strings.
    unsafe {
        match program {
            File::Open(fd) => c::fexecve(fd, arguments.as_ptr(), environment),
            File::Path(path) | File::Link(path) => c::execve(path.as_ptr(), arguments.as_ptr(), environment),
        }
    };
    Errno::last()
}

/// The child's id, its status, and what it used.
pub fn wait4(pid: Pid, options: i32) -> Result<(Pid, i32, c::rusage)> {
    let (mut status, mut usage) = (0, c::rusage::zeroed());
    // SAFETY: the pointers come from references.
    let pid = check(unsafe { c::wait4(pid, &mut status, options, &mut usage) })?;
    Ok((pid, status, usage))
}

pub fn waitid(kind: u32, id: u32, options: i32) -> Result<crate::signal::Info> {
    // SAFETY: the pointer comes from a reference.
    filled(|info| unsafe { c::waitid(kind, id, info, options) }).map(crate::signal::Info::new)
}

pub fn pidfd_open(pid: Pid, flags: u32) -> Result<Fd> {
    // SAFETY: the arguments are numbers.
    check(unsafe { c::syscall(c::SYS_pidfd_open, pid, flags) } as Fd)
}

pub fn nice(increment: i32) -> Result<i32> {
    // SAFETY: the argument is a number.
    check_ambiguous(|| unsafe { c::nice(increment) })
}

pub fn getpriority(which: u32, who: u32) -> Result<i32> {
    // SAFETY: the arguments are numbers.
    check_ambiguous(|| unsafe { c::getpriority(which, who) })
}

pub fn scheduling_priority(pid: Pid) -> Result<i32> {
    // SAFETY: the pointer comes from a reference.
    filled(|parameters| unsafe { c::sched_getparam(pid, parameters) }).map(|found: c::sched_param| found.sched_priority)
}

/// Without a policy, keeps the present one.
pub fn set_scheduling(pid: Pid, policy: Option<i32>, priority: i32) -> Result<()> {
    let parameters = c::sched_param { sched_priority: priority };
    // SAFETY: the pointer comes from a reference.
    check(unsafe {
        match policy {
            Some(policy) => c::sched_setscheduler(pid, policy, &parameters),
            None => c::sched_setparam(pid, &parameters),
        }
    })
    .map(drop)
}

pub fn round_robin_interval(pid: Pid) -> Result<c::timespec> {
    // SAFETY: the pointer comes from a reference.
    filled(|interval| unsafe { c::sched_rr_get_interval(pid, interval) })
}

/// More processors than Linux can be built for.
const AFFINITY_BITS: usize = 1 << 14;

pub fn affinity(pid: Pid) -> Result<Vec<usize>> {
    let mut mask = [0u64; AFFINITY_BITS / 64];
    // SAFETY: the size is the mask's.
    check(unsafe { c::sched_getaffinity(pid, size_of_val(&mask), mask.as_mut_ptr().cast()) })?;
    Ok((0..AFFINITY_BITS).filter(|cpu| mask[cpu / 64] >> (cpu % 64) & 1 == 1).collect())
}

pub fn set_affinity(pid: Pid, processors: &[usize]) -> Result<()> {
    let mut mask = [0u64; AFFINITY_BITS / 64];
    processors.iter().filter(|&&cpu| cpu < AFFINITY_BITS).for_each(|cpu| mask[cpu / 64] |= 1 << (cpu % 64));
    // SAFETY: the size is the mask's.
    check(unsafe { c::sched_setaffinity(pid, size_of_val(&mask), mask.as_ptr().cast()) }).map(drop)
}

/// The processor times, and the time since some fixed point, in clock ticks.
pub fn times() -> Result<(c::tms, i64)> {
    let mut times = c::tms::zeroed();
    // SAFETY: the pointer comes from a reference.
    check(unsafe { c::times(&mut times) }).map(|elapsed| (times, elapsed))
}

pub fn getrusage(who: i32) -> Result<c::rusage> {
    // SAFETY: the pointer comes from a reference.
    filled(|usage| unsafe { c::getrusage(who, usage) })
}

/// Returns the limits from before the call. Process 0 is this one.
pub fn prlimit(pid: Pid, resource: u32, new: Option<&c::rlimit>) -> Result<c::rlimit> {
    // SAFETY: the pointers are null or come from references.
    filled(|old| unsafe { c::prlimit(pid, resource, new.map_or(ptr::null(), ptr::from_ref), old) })
}
