//! The ways to make a datetime.

use super::{DateTime, from_utc, make};
use crate::date::Date;
use crate::delta::Delta;
use crate::fields::{self, Day, Moment, PICKLED_FOLD};
use crate::local::Timestamp;
use crate::time::Time;
use crate::{DAY, numerals, text, zone};
use taipan_core::Float;
use taipan_core::native::Signature;
use taipan_core::prelude::*;
use taipan_numeric::calendar::MAX_ORDINAL;
use taipan_numeric::iso8601;

const PARAMETERS: &[&str] = &["year", "month", "day", "hour", "minute", "second", "microsecond", "tzinfo", "fold"];

/// Reads the arguments that `PARAMETERS` names, taking those that are absent from `base`.
#[inline(always)]
fn read_arguments(
    t: &Thread,
    given: [Option<&Value>; 9],
    base: Option<&DateTime>,
) -> PyResult<(Moment, Option<Value>, bool)> {
    let [year, month, day, clock @ .., zone, fold] = given;
    let moment = base.map(DateTime::moment);
    let day =
        fields::read_fields(t, moment.map_or([0; 3], |moment| fields::day_fields(moment.day)), [year, month, day])?;
    let clock = fields::read_fields(t, moment.map_or([0; 4], |moment| fields::clock_fields(moment.clock)), clock)?;
    let moment = Moment { day: fields::check_day(t, day)?, clock: fields::check_clock(t, clock)? };
    let fold = fields::read_fold(t, fold, base.is_some_and(|base| base.fold))?;
    Ok((moment, zone::read(t, zone.or_else(|| base?.zone.as_ref()))?, fold))
}

#[slot(DateTime, new)]
#[slot(DateTime, construct)]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<DateTime>> {
    static SIGNATURE: Signature = fields::constructor(PARAMETERS, 3, 8);
    if let given @ ([state] | [state, _]) = args.positional()
        && let Some(packed) =
            fields::pickled_state::<10>(t, "datetime", state, (2, |month| (1..=12).contains(&(month & 0x7f))))?
    {
        let [high, low, month, day, clock @ ..] = packed;
        let moment = Moment {
            day: fields::unpack_day([high, low, month & !PICKLED_FOLD, day]),
            clock: fields::unpack_clock(clock),
        };
        return Ok(DateTime::new_as(class, moment, zone::read_pickled(t, given.get(1))?, month & PICKLED_FOLD != 0));
    }
    let (moment, zone, fold) = read_arguments(t, SIGNATURE.bind(t, &class.as_value(), args)?, None)?;
    Ok(DateTime::new_as(class, moment, zone, fold))
}

/// Give a datetime that differs in the fields that are named.
#[method(
    DateTime,
    "replace(self, /, year=?, month=?, day=?, hour=?, minute=?, second=?, microsecond=?, tzinfo=?, *, fold=?)"
)]
#[method(DateTime, "__replace__(self, /, **changes)")]
fn replace(t: &Thread, this: &DateTime, args: Args) -> PyResult {
    static SIGNATURE: Signature = Signature { name: "replace", ..fields::constructor(PARAMETERS, 0, 8) };
    let (moment, zone, fold) = read_arguments(t, SIGNATURE.bind(t, &this.as_value(), args)?, Some(this))?;
    make(t, this.class(), moment, zone, fold)
}

#[class_init(DateTime)]
fn add_limits(_t: &Thread, namespace: &Dict) -> PyResult<()> {
    let [least, greatest] = [(1, 0), (MAX_ORDINAL, DAY - 1)].map(|(ordinal, count)| {
        let moment = Moment { day: Day::from_ordinal(ordinal), clock: fields::clock_at(count) };
        DateTime::new_as(DateTime::static_type(), moment, None, false).into()
    });
    crate::add_limits(namespace, least, greatest, 1);
    Ok(())
}

fn at_timestamp(t: &Thread, class: &Type, timestamp: Timestamp, zone: Option<Value>) -> PyResult {
    match zone {
        Some(zone) => from_utc(t, class, timestamp.in_utc(t)?, zone),
        None => timestamp.in_local_zone_with_fold(t).and_then(|(moment, fold)| make(t, class, moment, None, fold)),
    }
}

fn read_timestamp(t: &Thread, given: &Value) -> PyResult<Timestamp> {
    if !given.is_instance::<Float>() && !number::has_index(given) {
        raise!(t, TypeError, "argument must be int or float, not {}", given.class().full_name());
    }
    Timestamp::read(t, given, f64::round_ties_even)
}

/// Give the present in a time zone, or naively in the local one.
#[class_method(DateTime, "now(cls, /, tz=None)")]
fn now(t: &Thread, class: &Type, zone: Option<&Value>) -> PyResult {
    at_timestamp(t, class, Timestamp::now(), zone::read(t, zone)?)
}

/// Give a number of seconds since the Unix epoch in a time zone, or naively in the local one.
#[class_method(DateTime, "fromtimestamp(cls, /, timestamp, tz=None)")]
fn from_timestamp(t: &Thread, class: &Type, timestamp: &Value, zone: Option<&Value>) -> PyResult {
    let zone = zone::read(t, zone)?;
    at_timestamp(t, class, read_timestamp(t, timestamp)?, zone)
}

fn deprecate(t: &Thread, method: &str, replacement: &str) -> PyResult<()> {
    let message = format!(
        "datetime.datetime.{method}() is deprecated and scheduled for removal in a future version. \
         Use timezone-aware objects to represent datetimes in UTC: datetime.datetime.{replacement}."
    );
    exception::warn(t, exception::DeprecationWarning::static_type(), &message, 1)
}

/// Give the present in UTC, naively. Deprecated.
#[class_method(DateTime, "utcnow(cls, /)")]
fn utc_now(t: &Thread, class: &Type) -> PyResult {
    deprecate(t, "utcnow", "now(datetime.UTC)")?;
    make(t, class, Timestamp::now().in_utc(t)?, None, false)
}

/// Give a number of seconds since the Unix epoch in UTC, naively. Deprecated.
#[class_method(DateTime, "utcfromtimestamp(cls, timestamp, /)")]
fn utc_from_timestamp(t: &Thread, class: &Type, timestamp: &Value) -> PyResult {
    deprecate(t, "utcfromtimestamp", "fromtimestamp(timestamp, datetime.UTC)")?;
    make(t, class, read_timestamp(t, timestamp)?.in_utc(t)?, None, false)
}

/// Join a date and a time, in the time's zone unless another is given.
#[class_method(DateTime, "combine(cls, /, date, time, tzinfo=?)")]
fn combine(t: &Thread, class: &Type, date: &Value, time: &Value, zone: Option<&Value>) -> PyResult {
    let (date, time) = (text::argument::<Date>(t, "combine", 1, date)?, text::argument::<Time>(t, "combine", 2, time)?);
    make(
        t,
        class,
        Moment { day: date.day(), clock: time.clock() },
        zone::read(t, zone.or(time.zone.as_ref()))?,
        time.fold,
    )
}

/// Read a date, and perhaps a time, in ISO 8601 form.
#[class_method(DateTime, "fromisoformat(cls, date_string, /)")]
fn from_iso_format(t: &Thread, class: &Type, text: &Value) -> PyResult {
    let (day, time) = text::parse_iso(t, text, iso8601::date_time)?;
    let mut day = fields::check_day(t, fields::day_fields(day))?;
    let (clock, zone, is_next_day) = text::check_iso_time(t, time)?;
    if is_next_day {
        day = fields::check_day(t, fields::day_fields(Day::from_ordinal(day.ordinal() + 1)))?;
    }
    make(t, class, Moment { day, clock }, zone, false)
}

/// Read a date and time that are written as a format describes.
#[class_method(DateTime, "strptime(cls, string, format, /)")]
fn strptime(t: &Thread, class: &Type, text: &Value, format: &Value) -> PyResult {
    if let Some((moment, offset)) = numerals::read(text, format).filter(|_| class.is(DateTime::static_type())) {
        let zone = offset.map(|offset| zone::FixedZone::create(t, Delta::of(offset), None)).transpose()?;
        return make(t, class, moment, zone, false);
    }
    text::strptime(t, intern!("_strptime_datetime_datetime"), class, text, format)
}
