//! Times and time limits that Python gives in seconds.

use std::time::{Duration, Instant};

use taipan_core::prelude::*;
use taipan_os::c;

pub const SECOND: i64 = 1_000_000_000;
pub const MILLISECOND: i64 = 1_000_000;

fn as_float(t: &Thread, value: &Value) -> PyResult<Option<f64>> {
    match number::as_f64(value) {
        Some(float) if float.is_nan() => raise!(t, ValueError, "Invalid value NaN (not a number)"),
        float => Ok(float),
    }
}

fn whole(t: &Thread, number: f64) -> PyResult<i64> {
    let fits = (i64::MIN as f64..-(i64::MIN as f64)).contains(&number);
    if fits { Ok(number as i64) } else { Err(out_of_range(t)) }
}

fn out_of_range(t: &Thread) -> Raised {
    error!(t, OverflowError, "timestamp out of range for platform time_t")
}

/// Converts a count of `unit` to nanoseconds. It rounds away from zero, so that a wait is never cut short.
pub fn nanoseconds(t: &Thread, count: &Value, unit: i64) -> PyResult<i64> {
    if let Some(float) = as_float(t, count)? {
        return whole(t, (float * unit as f64).abs().ceil().copysign(float));
    }
    if !number::has_index(count) {
        raise!(t, TypeError, "'{}' object cannot be interpreted as an integer or float", count.class().full_name());
    }
    let product = number::as_i64(&number::index(t, count)?).and_then(|count| count.checked_mul(unit));
    product.ok_or_else(|| error!(t, OverflowError, "timestamp too large to convert to C PyTime_t"))
}

/// A span in seconds, or `None` if it is negative.
pub fn duration(t: &Thread, seconds: &Value) -> PyResult<Option<Duration>> {
    Ok(nanoseconds(t, seconds, SECOND)?.try_into().ok().map(Duration::from_nanos))
}

/// A span in seconds, or a `ValueError` with `complaint` if it is negative.
pub fn non_negative(t: &Thread, seconds: &Value, complaint: &str) -> PyResult<Duration> {
    duration(t, seconds)?.ok_or_else(|| error!(t, ValueError, "{complaint}"))
}

/// An instant in seconds since the epoch, rounded down.
pub fn timestamp(t: &Thread, seconds: &Value) -> PyResult<c::timespec> {
    let Some(float) = as_float(t, seconds)? else {
        let tv_sec = number::as_i64(&number::index(t, seconds)?).ok_or_else(|| out_of_range(t))?;
        return Ok(c::timespec { tv_sec, tv_nsec: 0 });
    };
    let fraction = timespec((float.fract() * 1e9).floor() as i64);
    Ok(c::timespec { tv_sec: whole(t, float.trunc())? + fraction.tv_sec, ..fraction })
}

pub fn timespec(nanoseconds: i64) -> c::timespec {
    c::timespec { tv_sec: nanoseconds.div_euclid(SECOND), tv_nsec: nanoseconds.rem_euclid(SECOND) }
}

/// The end of a wait, which stays put when a signal interrupts the wait.
#[derive(Clone, Copy)]
pub struct Deadline(Option<Instant>);

impl Deadline {
    /// Without a timeout, never.
    pub fn after(timeout: Option<Duration>) -> Self {
        Self(timeout.and_then(|timeout| Instant::now().checked_add(timeout)))
    }

    pub fn remaining(self) -> Option<Duration> {
        self.0.map(|end| end.saturating_duration_since(Instant::now()))
    }
}
