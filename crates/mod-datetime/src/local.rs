//! Timestamps, and the system's time zone. Instants are microseconds since the Unix epoch.

use crate::delta::Delta;
use crate::fields::{self, Moment};
use crate::zone::FixedZone;
use crate::{DAY, SECOND};
use std::ops::Range;
use std::time::{SystemTime, UNIX_EPOCH};
use taipan_core::prelude::*;
use taipan_numeric::calendar::{EPOCH_ORDINAL, MAX_ORDINAL};
use taipan_os::clock::Calendar;

/// The Unix epoch, as `Moment` counts.
pub const EPOCH: i64 = EPOCH_ORDINAL as i64 * DAY;

/// Whole seconds since the epoch, which may be far outside the calendar, and the microseconds after that.
#[derive(Clone, Copy)]
pub struct Timestamp(i64, u32);

impl Timestamp {
    fn at(instant: i64) -> Self {
        Self(instant.div_euclid(SECOND), instant.rem_euclid(SECOND) as u32)
    }

    pub fn now() -> Self {
        let since = SystemTime::now().duration_since(UNIX_EPOCH);
        Self::at(since.map_or_else(|before| -(before.duration().as_micros() as i64), |after| after.as_micros() as i64))
    }

    /// Reads a number of seconds, using `round` on the microseconds of a float.
    pub fn read(t: &Thread, given: &Value, round: fn(f64) -> f64) -> PyResult<Self> {
        let (seconds, microseconds) = match number::as_f64(given) {
            Some(seconds) if seconds.is_nan() => raise!(t, ValueError, "Invalid value NaN (not a number)"),
            Some(seconds) => (seconds as i128, round(seconds.fract() * SECOND as f64) as i64),
            None => (number::to_i128_clamped(t, given)?, 0),
        };
        let Self(carry, microseconds) = Self::at(microseconds);
        let seconds = seconds.saturating_add(carry.into()).try_into();
        seconds
            .map(|seconds| Self(seconds, microseconds))
            .map_err(|_| error!(t, OverflowError, "timestamp out of range for platform time_t"))
    }

    fn reading(self, t: &Thread, calendar: &Calendar) -> PyResult<Moment> {
        let day = fields::check_day(t, [calendar.year.saturating_add(1900), calendar.month + 1, calendar.day])?;
        // A leap second is shown as the one before it.
        Ok(Moment {
            day,
            clock: fields::check_clock(t, [calendar.hour, calendar.minute, calendar.second.min(59), self.1 as i32])?,
        })
    }

    fn local_calendar(self, t: &Thread) -> PyResult<Calendar> {
        Calendar::local(self.0).map_err(|errno| exception::os_error(t, errno.0, &[]))
    }

    pub fn in_utc(self, t: &Thread) -> PyResult<Moment> {
        const DAYS_IN_CALENDAR: Range<i64> = 1 - EPOCH_ORDINAL as i64..(MAX_ORDINAL - EPOCH_ORDINAL + 1) as i64;
        if DAYS_IN_CALENDAR.contains(&self.0.div_euclid(DAY / SECOND)) {
            return Moment::from_microseconds(t, (EPOCH + self.0 * SECOND + i64::from(self.1)).into());
        }
        // The system's answer only words the error.
        self.reading(t, &Calendar::utc(self.0).map_err(|errno| exception::os_error(t, errno.0, &[]))?)
    }

    pub fn in_local_zone(self, t: &Thread) -> PyResult<Moment> {
        self.reading(t, &self.local_calendar(t)?)
    }

    /// The local reading, and whether the clocks already showed it before they were put back.
    pub fn in_local_zone_with_fold(self, t: &Thread) -> PyResult<(Moment, bool)> {
        let moment = self.in_local_zone(t)?;
        let instant = self.0 * SECOND + i64::from(self.1);
        let offset = moment.microseconds() - EPOCH - instant;
        let put_back = offset_at(t, instant - DAY)? - offset;
        Ok((moment, put_back > 0 && offset_at(t, instant - put_back)? == offset + put_back))
    }
}

fn offset_at(t: &Thread, instant: i64) -> PyResult<i64> {
    Ok(Timestamp::at(instant).in_local_zone(t)?.microseconds() - EPOCH - instant)
}

/// The instant of a local reading. Where that is repeated or skipped, `fold` chooses the later offset.
pub fn instant_of(t: &Thread, moment: Moment, fold: bool) -> PyResult<i64> {
    let reading = moment.microseconds() - EPOCH;
    let first = offset_at(t, reading)?;
    let confirmed = if first == 0 { 0 } else { offset_at(t, reading - first)? };
    // No change of offset is more than a day from the readings that it repeats.
    let second =
        if confirmed == first { offset_at(t, reading - first + if fold { DAY } else { -DAY })? } else { confirmed };
    let offset = if second == first || offset_at(t, reading - second)? == second {
        second
    } else if confirmed == first {
        first
    } else if fold {
        first.max(second)
    } else {
        first.min(second)
    };
    Ok(reading - offset)
}

/// The system's offset and zone name at an instant, as a `timezone`.
pub fn zone_at(t: &Thread, instant: i64) -> PyResult {
    let calendar = Timestamp::at(instant).local_calendar(t)?;
    FixedZone::create(
        t,
        Delta::of(calendar.utc_offset * SECOND),
        calendar.zone.map(|name| Str::from_os_bytes(name.as_bytes())),
    )
}

/// The zone in which a naive reading is to be taken. In a gap, that is the one of the fold's side.
pub fn zone_of(t: &Thread, moment: Moment, fold: bool) -> PyResult {
    let (chosen, other) = (instant_of(t, moment, fold)?, instant_of(t, moment, !fold)?);
    zone_at(t, if (other > chosen) == fold { other } else { chosen })
}
