//! `resource`.

use taipan_core::prelude::*;
use taipan_core::structseq::StructSeq;
use taipan_os::process::{self, Pid};
use taipan_os::{Errno, c, constants, system};

use crate::call::OrRaise;
use crate::convert::{add_constants, argument_type, as_array, timeval_seconds};

native_module!(RESOURCE, "resource", "What processes use, and what they may use.");

static USAGE: StructSeq = StructSeq::new(
    "resource.struct_rusage",
    "What a process has used.",
    &[
        "ru_utime",
        "ru_stime",
        "ru_maxrss",
        "ru_ixrss",
        "ru_idrss",
        "ru_isrss",
        "ru_minflt",
        "ru_majflt",
        "ru_nswap",
        "ru_inblock",
        "ru_oublock",
        "ru_msgsnd",
        "ru_msgrcv",
        "ru_nsignals",
        "ru_nvcsw",
        "ru_nivcsw",
    ],
    16,
);

#[module_init(RESOURCE)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    add_constants(module, constants::RESOURCE);
    module.add("error", exception::OSError::static_type());
    module.add("struct_rusage", USAGE.class());
    Ok(())
}

pub fn usage_struct(used: c::rusage) -> Value {
    let times = [used.ru_utime, used.ru_stime].map(|time| Value::from(timeval_seconds(time)));
    let memory =
        [used.ru_maxrss, used.ru_ixrss, used.ru_idrss, used.ru_isrss, used.ru_minflt, used.ru_majflt, used.ru_nswap];
    let events = [
        used.ru_inblock,
        used.ru_oublock,
        used.ru_msgsnd,
        used.ru_msgrcv,
        used.ru_nsignals,
        used.ru_nvcsw,
        used.ru_nivcsw,
    ];
    USAGE.make(times.into_iter().chain(memory.into_iter().chain(events).map(Value::from)).collect())
}

/// What this process, this thread or the children have used.
#[function(RESOURCE, "getrusage(who, /)")]
fn getrusage(t: &Thread, who: i32) -> PyResult {
    match process::getrusage(who) {
        Err(Errno::INVAL) => raise!(t, ValueError, "invalid who parameter"),
        outcome => outcome.or_raise(t).map(usage_struct),
    }
}

argument_type! {
    Resource(u32) = |t, value| match number::to_i32(t, value)? as u32 {
        resource @ ..=c::RLIMIT_RTTIME => Ok(resource),
        _ => raise!(t, ValueError, "invalid resource specified"),
    }
}

argument_type! {
    Limits(c::rlimit) = |t, value| match as_array(&Tuple::from_iterable(t, value)?.into()) {
        Some([soft, hard]) => PyResult::Ok(c::rlimit { rlim_cur: limit(t, soft)?, rlim_max: limit(t, hard)? }),
        None => raise!(t, ValueError, "expected a tuple of 2 integers"),
    }
}

/// -1 is no limit.
fn limit(t: &Thread, value: &Value) -> PyResult<u64> {
    match number::to_isize_clamped(t, value)? {
        -1 => Ok(c::RLIM_INFINITY),
        ..-1 => raise!(t, ValueError, "Cannot convert negative int"),
        _ => number::to_u64(t, value),
    }
}

/// Returns a process's soft and hard limit on a resource, and then sets them if new ones are given.
#[function(RESOURCE, "prlimit(pid, resource, limits=None, /)")]
fn prlimit(t: &Thread, pid: Pid, Resource(resource): Resource, new: Option<Limits>) -> PyResult<(Value, Value)> {
    let value = |limit| if limit == c::RLIM_INFINITY { Value::small(-1) } else { Value::from(limit) };
    match process::prlimit(pid, resource, new.as_ref().map(|new| &new.0)) {
        Err(Errno::INVAL) => raise!(t, ValueError, "current limit exceeds maximum limit"),
        outcome => outcome.or_raise(t).map(|old| (value(old.rlim_cur), value(old.rlim_max))),
    }
}

/// The soft and the hard limit on a resource.
#[function(RESOURCE, "getrlimit(resource, /)")]
fn getrlimit(t: &Thread, resource: Resource) -> PyResult<(Value, Value)> {
    prlimit(t, 0, resource, None)
}

/// Sets the soft and the hard limit on a resource.
#[function(RESOURCE, "setrlimit(resource, limits, /)")]
fn setrlimit(t: &Thread, Resource(resource): Resource, Limits(limits): Limits) -> PyResult<()> {
    match process::prlimit(0, resource, Some(&limits)) {
        Err(Errno::INVAL) => raise!(t, ValueError, "current limit exceeds maximum limit"),
        Err(Errno(c::EPERM)) => raise!(t, ValueError, "not allowed to raise maximum limit"),
        outcome => outcome.or_raise(t).map(drop),
    }
}

/// The size of a page of memory, in bytes.
#[function(RESOURCE, "getpagesize()")]
fn getpagesize(t: &Thread) -> PyResult<i64> {
    system::sysconf(c::_SC_PAGESIZE).or_raise(t)
}
