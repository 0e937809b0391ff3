//! Clocks, sleeping and the calendar.

use std::ffi::{CStr, CString};
use std::ptr;
use std::time::Duration;

use crate::errno::{check_ambiguous, check_returned};
use crate::{Errno, Plain, Result, c, check, filled};

unsafe extern "C" {
    #[link_name = "tzset"]
    safe fn c_tzset();
    fn wcsftime(buffer: *mut u32, size: usize, format: *const u32, time: *const c::tm) -> usize;
}

pub fn timespec(duration: Duration) -> c::timespec {
    c::timespec { tv_sec: duration.as_secs().try_into().unwrap_or(i64::MAX), tv_nsec: duration.subsec_nanos().into() }
}

pub fn timespec_seconds(time: c::timespec) -> f64 {
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

#[inline]
pub fn read(clock: i32) -> Result<c::timespec> {
    // SAFETY: the pointer comes from a reference.
    filled(|time| unsafe { c::clock_gettime(clock, time) })
}

pub fn set(clock: i32, time: &c::timespec) -> Result<()> {
    // SAFETY: the pointer comes from a reference.
    check(unsafe { c::clock_settime(clock, time) }).map(drop)
}

pub fn resolution(clock: i32) -> Result<c::timespec> {
    // SAFETY: the pointer comes from a reference.
    filled(|time| unsafe { c::clock_getres(clock, time) })
}

/// The clock that counts the processor time of the thread with this kernel id, in the kernel's encoding.
pub fn of_thread(native_id: i32) -> i32 {
    (!native_id << 3) | 6
}

/// Fails with `EINTR` when a signal cuts it short.
pub fn sleep(duration: Duration) -> Result<()> {
    // SAFETY: the pointers are null or come from references.
    check_returned(unsafe { c::clock_nanosleep(c::CLOCK_MONOTONIC, 0, &timespec(duration), ptr::null_mut()) })
}

/// Reads `TZ` again.
pub fn tzset() {
    c_tzset();
}

/// A `struct tm`: years count from 1900, months and days of the year from 0, and weeks start on Sunday.
#[derive(Clone, Debug, Default)]
pub struct Calendar {
    pub year: i32,
    pub month: i32,
    pub day: i32,
    pub hour: i32,
    pub minute: i32,
    pub second: i32,
    pub weekday: i32,
    pub day_of_year: i32,
    pub is_dst: i32,
    pub utc_offset: i64,
    pub zone: Option<CString>,
}

impl Calendar {
    pub fn utc(seconds: i64) -> Result<Self> {
        Self::convert(c::gmtime_r, seconds)
    }

    pub fn local(seconds: i64) -> Result<Self> {
        Self::convert(c::localtime_r, seconds)
    }

    fn convert(function: unsafe extern "C" fn(*const i64, *mut c::tm) -> *mut c::tm, seconds: i64) -> Result<Self> {
        let mut tm = c::tm::zeroed();
        // SAFETY: the pointers come from references.
        if unsafe { function(&seconds, &mut tm) }.is_null() {
            return Err(Errno::last());
        }
        Ok(Self {
            year: tm.tm_year,
            month: tm.tm_mon,
            day: tm.tm_mday,
            hour: tm.tm_hour,
            minute: tm.tm_min,
            second: tm.tm_sec,
            weekday: tm.tm_wday,
            day_of_year: tm.tm_yday,
            is_dst: tm.tm_isdst,
            utc_offset: tm.tm_gmtoff,
            // SAFETY: glibc keeps the names of zones for good.
            zone: (!tm.tm_zone.is_null()).then(|| unsafe { CStr::from_ptr(tm.tm_zone) }.to_owned()),
        })
    }

    /// The result points into `self`.
    fn to_tm(&self) -> c::tm {
        c::tm {
            tm_year: self.year,
            tm_mon: self.month,
            tm_mday: self.day,
            tm_hour: self.hour,
            tm_min: self.minute,
            tm_sec: self.second,
            tm_wday: self.weekday,
            tm_yday: self.day_of_year,
            tm_isdst: self.is_dst,
            tm_gmtoff: self.utc_offset,
            tm_zone: crate::ToC::to_c(self.zone.as_deref()),
        }
    }

    /// The instant of this local time, if there is one.
    pub fn to_seconds(&self) -> Option<i64> {
        // Success sets the weekday, which tells a failure from the second before the epoch.
        let mut tm = c::tm { tm_wday: -1, ..self.to_tm() };
        // SAFETY: the pointer comes from a reference.
        let seconds = check_ambiguous(|| unsafe { c::mktime(&mut tm) }).unwrap_or(-1);
        (seconds != -1 || tm.tm_wday != -1).then_some(seconds)
    }

    /// Appends code points. `format` ends at its first zero, if it has one.
    pub fn format(&self, format: &[u32], output: &mut Vec<u32>) {
        let terminated = [format, &[0]].concat();
        let mut buffer = vec![0; 256];
        loop {
            // SAFETY: the size is the buffer's and the format is terminated. glibc checks each field's range.
            let length = unsafe { wcsftime(buffer.as_mut_ptr(), buffer.len(), terminated.as_ptr(), &self.to_tm()) };
            // Zero means either an empty result or too small a buffer.
            if length > 0 || buffer.len() >= (256 * format.len()).max(1024) {
                return output.extend(&buffer[..length]);
            }
            buffer.resize(buffer.len() * 2, 0);
        }
    }
}
