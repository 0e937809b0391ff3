//! The limits and switches that a program can read and change.

use std::cell::Cell;
use std::time::Duration;

use taipan_core::native::SYS;
use taipan_core::prelude::*;
use taipan_core::structseq::StructSeq;
use taipan_core::thread::gil;

/// The lowest limit on the digits of an int that may be set, other than 0 for none.
pub const MIN_INT_DIGITS: usize = 640;

const FLAG_NAMES: &[&str] = &[
    "debug",
    "inspect",
    "interactive",
    "optimize",
    "dont_write_bytecode",
    "no_user_site",
    "no_site",
    "ignore_environment",
    "verbose",
    "bytes_warning",
    "quiet",
    "hash_randomization",
    "isolated",
    "dev_mode",
    "utf8_mode",
    "warn_default_encoding",
    "safe_path",
    "int_max_str_digits",
    "gil",
    "thread_inherit_context",
    "context_aware_warnings",
];

pub static FLAGS: StructSeq =
    StructSeq::new("sys.flags", "What the command line and the environment asked for.", FLAG_NAMES, 18).sealed();

/// `-X cpu_count`, or -1.
pub static CPU_COUNT: Global<Cell<i32>> = Global::new(Cell::new(-1));
static DLOPEN_FLAGS: Global<Cell<i32>> = Global::new(Cell::new(taipan_os::c::RTLD_NOW));

/// Return how deeply Python calls may nest.
#[function(SYS, "getrecursionlimit()")]
fn recursion_limit(t: &Thread) -> i32 {
    t.recursion_limit()
}

/// Set how deeply Python calls may nest.
#[function(SYS, "setrecursionlimit(limit, /)")]
fn set_recursion_limit(t: &Thread, limit: i32) -> PyResult<()> {
    let depth = t.recursion_depth();
    if limit < 1 {
        raise!(t, ValueError, "recursion limit must be greater or equal than 1");
    }
    if depth >= limit {
        raise!(
            t,
            RecursionError,
            "cannot set the recursion limit to {limit} at the recursion depth {depth}: the limit is too low"
        );
    }
    t.set_recursion_limit(limit);
    Ok(())
}

/// Return how many seconds a thread may run while another waits.
#[function(SYS, "getswitchinterval()")]
fn switch_interval() -> f64 {
    gil::switch_interval().as_micros() as f64 * 1e-6
}

/// Set how many seconds a thread may run while another waits.
#[function(SYS, "setswitchinterval(interval, /)")]
fn set_switch_interval(t: &Thread, seconds: f64) -> PyResult<()> {
    if seconds <= 0.0 {
        raise!(t, ValueError, "switch interval must be strictly positive");
    }
    gil::set_switch_interval(Duration::from_micros((seconds * 1e6) as u64));
    Ok(())
}

/// Return the most digits that converting between int and str allows, or 0 for any number.
#[function(SYS, "get_int_max_str_digits()")]
fn int_digits() -> usize {
    number::MAX_STR_DIGITS.get()
}

/// Set the most digits that converting between int and str allows.
#[function(SYS, "set_int_max_str_digits(maxdigits)")]
fn set_int_digits(t: &Thread, digits: i32) -> PyResult<()> {
    let Ok(digits @ (0 | MIN_INT_DIGITS..)) = usize::try_from(digits) else {
        raise!(t, ValueError, "maxdigits must be >= {MIN_INT_DIGITS} or 0");
    };
    number::MAX_STR_DIGITS.set(digits);
    if let Some(flags) = t.interpreter().sys_attribute(intern!("flags")) {
        let field = |&name: &&str| match name {
            "int_max_str_digits" => Ok(digits.into()),
            _ => ops::get_attribute(t, &flags, &Str::interned(name)),
        };
        t.interpreter()
            .sys()
            .set_str(intern!("flags"), FLAGS.make(FLAG_NAMES.iter().map(field).collect::<PyResult<_>>()?));
    }
    Ok(())
}

/// Return the flags with which extension modules are opened.
#[function(SYS, "getdlopenflags()")]
fn dlopen_flags() -> i32 {
    DLOPEN_FLAGS.get()
}

/// Set the flags with which extension modules are opened.
#[function(SYS, "setdlopenflags(flags, /)")]
fn set_dlopen_flags(flags: i32) {
    DLOPEN_FLAGS.set(flags);
}

/// Return the encoding that str.encode() uses unless told otherwise.
#[function(SYS, "getdefaultencoding()")]
fn default_encoding() -> &'static Str {
    intern!("utf-8")
}

/// Return the encoding of file names.
#[function(SYS, "getfilesystemencoding()")]
fn filesystem_encoding() -> &'static Str {
    intern!("utf-8")
}

/// Return the error handler for file names.
#[function(SYS, "getfilesystemencodeerrors()")]
fn filesystem_errors() -> &'static Str {
    intern!("surrogateescape")
}

/// Return the number of processors that the command line claims, or -1.
#[function(SYS, "_get_cpu_count_config()")]
fn cpu_count() -> i32 {
    CPU_COUNT.get()
}

/// Return True: only one thread runs Python at a time.
#[function(SYS, "_is_gil_enabled()")]
fn is_gil_enabled() -> bool {
    true
}

/// Return False: no other process can inject code.
#[function(SYS, "is_remote_debug_enabled()")]
fn is_remote_debug_enabled() -> bool {
    false
}

/// Return False: there are no trampolines for native profilers.
#[function(SYS, "is_stack_trampoline_active()")]
fn is_stack_trampoline_active() -> bool {
    false
}
