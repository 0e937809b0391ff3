//! Which processes run, where and how soon.

use taipan_core::native::Signature;
use taipan_core::prelude::*;
use taipan_core::structseq::StructSeq;
use taipan_os::clock::timespec_seconds;
use taipan_os::process::{self, Pid};

use super::POSIX;
use crate::call::{OrRaise, blocking};
use crate::convert::{self, argument_type, as_array};

static PARAMETERS: StructSeq =
    StructSeq::new("posix.sched_param", "The priority of a process.", &["sched_priority"], 1).called_with_field(
        &Signature {
            name: "sched_param",
            parameters: &["sched_priority"],
            required: 1,
            positional_only: 0,
            positional: 1,
            varargs: false,
            varkeywords: false,
        },
    );

#[module_init(POSIX)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    module.add("sched_param", PARAMETERS.class());
    Ok(())
}

argument_type! {
    /// A `sched_param`.
    Priority(i32) = |t, value| match as_array(value).filter(|_| std::ptr::eq(value.class(), PARAMETERS.class())) {
        Some([priority]) => number::to_i64(t, priority)?.try_into().map_err(|_| error!(t, OverflowError, "sched_priority out of range")),
        None => raise!(t, TypeError, "must have a sched_param object"),
    }
}

/// Adds to this process's niceness, and returns the result.
#[function(POSIX, "nice(increment, /)")]
fn nice(t: &Thread, increment: i32) -> PyResult<i32> {
    process::nice(increment).or_raise(t)
}

/// The niceness of a process, group or user.
#[function(POSIX, "getpriority(which, who)")]
fn getpriority(t: &Thread, which: i32, who: i32) -> PyResult<i32> {
    process::getpriority(which as u32, who as u32).or_raise(t)
}

/// Sets the niceness of a process, group or user.
#[function(POSIX, "setpriority(which, who, priority)")]
fn setpriority(t: &Thread, which: i32, who: i32, priority: i32) -> PyResult<()> {
    process::setpriority(which as u32, who as u32, priority).or_raise(t)
}

/// The highest priority under a policy.
#[function(POSIX, "sched_get_priority_max(policy)")]
fn priority_max(t: &Thread, policy: i32) -> PyResult<i32> {
    process::sched_get_priority_max(policy).or_raise(t)
}

/// The lowest priority under a policy.
#[function(POSIX, "sched_get_priority_min(policy)")]
fn priority_min(t: &Thread, policy: i32) -> PyResult<i32> {
    process::sched_get_priority_min(policy).or_raise(t)
}

/// A process's scheduling policy.
#[function(POSIX, "sched_getscheduler(pid, /)")]
fn getscheduler(t: &Thread, pid: Pid) -> PyResult<i32> {
    process::sched_getscheduler(pid).or_raise(t)
}

/// Sets a process's scheduling policy and priority.
#[function(POSIX, "sched_setscheduler(pid, policy, param, /)")]
fn setscheduler(t: &Thread, pid: Pid, policy: i32, Priority(priority): Priority) -> PyResult<()> {
    process::set_scheduling(pid, Some(policy), priority).or_raise(t)
}

/// A process's priority.
#[function(POSIX, "sched_getparam(pid, /)")]
fn getparam(t: &Thread, pid: Pid) -> PyResult {
    process::scheduling_priority(pid).or_raise(t).map(|priority| PARAMETERS.make(vec![priority.into()]))
}

/// Sets a process's priority.
#[function(POSIX, "sched_setparam(pid, param, /)")]
fn setparam(t: &Thread, pid: Pid, Priority(priority): Priority) -> PyResult<()> {
    process::set_scheduling(pid, None, priority).or_raise(t)
}

/// The length of a process's turn under the round-robin policy, in seconds.
#[function(POSIX, "sched_rr_get_interval(pid, /)")]
fn round_robin_interval(t: &Thread, pid: Pid) -> PyResult<f64> {
    process::round_robin_interval(pid).or_raise(t).map(timespec_seconds)
}

/// Lets other threads and processes run.
#[function(POSIX, "sched_yield()")]
fn sched_yield(t: &Thread) -> PyResult<()> {
    blocking(t, process::sched_yield)
}

/// The processors that a process may run on.
#[function(POSIX, "sched_getaffinity(pid, /)")]
fn getaffinity(t: &Thread, pid: Pid) -> PyResult<Ref<taipan_core::Set>> {
    convert::set(t, process::affinity(pid).or_raise(t)?)
}

/// Confines a process to some processors.
#[function(POSIX, "sched_setaffinity(pid, mask, /)")]
fn setaffinity(t: &Thread, pid: Pid, processors: &Value) -> PyResult<()> {
    let numbers = ops::collect(t, processors)?.into_iter().map(|processor| {
        if !number::is_int(&processor) {
            let class = ops::repr(t, &processor.class().to_value())?;
            raise!(t, TypeError, "expected an iterator of ints, but iterator yielded {class}");
        }
        match number::to_i64(t, &processor)? {
            ..0 => raise!(t, ValueError, "negative CPU number"),
            0x7fff_ffff.. => raise!(t, OverflowError, "CPU number too large"),
            number => Ok(number as usize),
        }
    });
    process::set_affinity(pid, &numbers.collect::<PyResult<Vec<_>>>()?).or_raise(t)
}
