//! The methods of a datetime that depend on its zone.

use super::{DateTime, from_utc};
use crate::local::{self, EPOCH};
use crate::zone::{self, Zoned};
use crate::{SECOND, delta, text};
use taipan_core::prelude::*;

/// Give how far ahead of UTC the zone is at this time, or None.
#[method(DateTime, "utcoffset(self, /)")]
fn utc_offset(t: &Thread, this: &DateTime) -> PyResult {
    this.zoned().utc_offset(t).map(Value::from)
}

/// Give the part of the zone's offset at this time that is for daylight saving, or None.
#[method(DateTime, "dst(self, /)")]
fn dst(t: &Thread, this: &DateTime) -> PyResult {
    this.zoned().dst(t).map(Value::from)
}

/// Give the zone's name at this time, or None.
#[method(DateTime, "tzname(self, /)")]
fn zone_name(t: &Thread, this: &DateTime) -> PyResult {
    this.zoned().name(t)
}

/// Give the fields as a `time.struct_time`.
#[method(DateTime, "timetuple(self, /)")]
fn time_tuple(t: &Thread, this: &DateTime) -> PyResult {
    text::time_tuple(t, this.moment(), this.zoned().dst(t)?.map_or(-1, |saving| (saving.total() != 0).into()))
}

/// Give the same instant in UTC as a `time.struct_time`. A naive datetime is taken to be in UTC already.
#[method(DateTime, "utctimetuple(self, /)")]
fn utc_time_tuple(t: &Thread, this: &DateTime) -> PyResult {
    text::time_tuple(t, this.moment().plus(t, (-this.zoned().offset(t)?.unwrap_or(0)).into())?, 0)
}

/// Give the seconds since the Unix epoch. A naive datetime is taken to be in the local zone.
#[method(DateTime, "timestamp(self, /)")]
fn timestamp(t: &Thread, this: &DateTime) -> PyResult<f64> {
    if this.zone.is_none() {
        let instant = local::instant_of(t, this.moment(), this.fold)?;
        return Ok(instant.div_euclid(SECOND) as f64 + instant.rem_euclid(SECOND) as f64 / SECOND as f64);
    }
    let Some(offset) = this.zoned().offset(t)? else {
        raise!(t, TypeError, "can't subtract offset-naive and offset-aware datetimes")
    };
    delta::divide_totals(t, (this.moment().microseconds() - offset - EPOCH).into(), SECOND.into())
}

/// Give the same instant in another zone, or in the local one. A naive datetime is taken to be in the local zone.
#[method(DateTime, "astimezone(self, /, tz=None)")]
fn in_zone(t: &Thread, this: &DateTime, zone: Option<&Value>) -> PyResult {
    let zone = zone::read(t, zone)?;
    if zone.as_ref().zip(this.zone.as_ref()).is_some_and(|(wanted, own)| wanted.is(own)) {
        return Ok(this.to_value());
    }
    let offset = match this.zoned().offset(t)? {
        None => Zoned { zone: Some(&local::zone_of(t, this.moment(), this.fold)?), subject: None }.offset(t)?,
        offset => offset,
    };
    let in_utc = this.moment().plus(t, (-offset.unwrap_or(0)).into())?;
    let zone = zone.map_or_else(|| local::zone_at(t, in_utc.microseconds() - EPOCH), Ok)?;
    from_utc(t, this.class(), in_utc, zone)
}
