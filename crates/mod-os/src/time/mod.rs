//! `time`: clocks here, dates in [`calendar`].

mod calendar;

use taipan_core::audit;
use taipan_core::import::import_attribute;
use taipan_core::prelude::*;
use taipan_os::clock::timespec_seconds;
use taipan_os::{c, clock, constants};

use crate::call::{OrRaise, blocking};
use crate::convert::{Bits, add_constants, timespec_nanoseconds};
use crate::timeout::{self, Deadline, SECOND};

native_module!(TIME, "time", "Clocks, sleeping, and conversions between timestamps, dates and text.");

#[module_init(TIME)]
fn initialize(t: &Thread, module: &Module) -> PyResult<()> {
    add_constants(module, constants::CLOCK);
    calendar::initialize(t, module)
}

#[inline]
fn nanoseconds(t: &Thread, clock: i32) -> PyResult<i64> {
    clock::read(clock).or_raise(t).map(|time| timespec_nanoseconds(time) as i64)
}

macro_rules! clocks {
    ($($(#[$doc:meta])* $seconds:ident $signature:literal, $nanoseconds:ident $signature_ns:literal, $clock:ident;)*) => {
        $(
            $(#[$doc])*
            #[function(TIME, $signature)]
            fn $seconds(t: &Thread) -> PyResult<f64> {
                Ok(nanoseconds(t, c::$clock)? as f64 / 1e9)
            }

            $(#[$doc])*
            /// This form counts whole nanoseconds.
            #[function(TIME, $signature_ns)]
            fn $nanoseconds(t: &Thread) -> PyResult<i64> {
                nanoseconds(t, c::$clock)
            }
        )*

        const CLOCKS: &[(&str, i32, &str)] = &[$((stringify!($seconds), c::$clock, stringify!($clock))),*];
    };
}

clocks! {
    /// The time since the epoch.
    time "time()", time_ns "time_ns()", CLOCK_REALTIME;
    /// A clock that never goes back.
    monotonic "monotonic()", monotonic_ns "monotonic_ns()", CLOCK_MONOTONIC;
    /// The finest clock for timing code.
    perf_counter "perf_counter()", perf_counter_ns "perf_counter_ns()", CLOCK_MONOTONIC;
    /// The processor time that this process has used.
    process_time "process_time()", process_time_ns "process_time_ns()", CLOCK_PROCESS_CPUTIME_ID;
    /// The processor time that this thread has used.
    thread_time "thread_time()", thread_time_ns "thread_time_ns()", CLOCK_THREAD_CPUTIME_ID;
}

/// Describes one of this module's clocks.
#[function(TIME, "get_clock_info(name, /)")]
fn get_clock_info(t: &Thread, name: &str) -> PyResult {
    let Some(&(_, clock, constant)) = CLOCKS.iter().find(|clock| clock.0 == name) else {
        raise!(t, ValueError, "unknown clock");
    };
    let fields = Dict::new();
    fields.set_str(intern!("implementation"), format!("clock_gettime({constant})").into());
    fields.set_str(intern!("monotonic"), (clock != c::CLOCK_REALTIME).into());
    fields.set_str(intern!("adjustable"), (clock == c::CLOCK_REALTIME).into());
    fields.set_str(intern!("resolution"), clock_getres(t, clock)?.into());
    ops::call_with_dict(t, &import_attribute(t, "types", "SimpleNamespace")?, &[], Some(&fields))
}

/// Reads a clock, in seconds.
#[function(TIME, "clock_gettime(clk_id, /)")]
fn clock_gettime(t: &Thread, clock: i32) -> PyResult<f64> {
    clock::read(clock).or_raise(t).map(timespec_seconds)
}

/// Reads a clock, in nanoseconds.
#[function(TIME, "clock_gettime_ns(clk_id, /)")]
fn clock_gettime_ns(t: &Thread, clock: i32) -> PyResult<i64> {
    nanoseconds(t, clock)
}

/// Sets a clock, in seconds.
#[function(TIME, "clock_settime(clk_id, time, /)")]
fn clock_settime(t: &Thread, clock: i32, seconds: &Value) -> PyResult<()> {
    clock_settime_ns(t, clock, timeout::nanoseconds(t, seconds, SECOND)?)
}

/// Sets a clock, in nanoseconds.
#[function(TIME, "clock_settime_ns(clk_id, time, /)")]
fn clock_settime_ns(t: &Thread, clock: i32, nanoseconds: i64) -> PyResult<()> {
    clock::set(clock, &timeout::timespec(nanoseconds)).or_raise(t)
}

/// The length of a clock's tick, in seconds.
#[function(TIME, "clock_getres(clk_id, /)")]
fn clock_getres(t: &Thread, clock: i32) -> PyResult<f64> {
    clock::resolution(clock).or_raise(t).map(timespec_seconds)
}

/// The clock that counts a thread's processor time.
#[function(TIME, "pthread_getcpuclockid(thread_id, /)")]
fn pthread_getcpuclockid(t: &Thread, Bits(thread): Bits) -> PyResult<i32> {
    crate::thread::native_id_of(t, thread).map(clock::of_thread)
}

/// Pauses this thread for at least so many seconds.
#[function(TIME, "sleep(seconds, /)")]
fn sleep(t: &Thread, seconds: &Value) -> PyResult<()> {
    audit!(t, "time.sleep", seconds)?;
    let deadline = Deadline::after(Some(timeout::non_negative(t, seconds, "sleep length must be non-negative")?));
    blocking(t, || clock::sleep(deadline.remaining().unwrap_or_default()))?;
    t.check_signals()
}
