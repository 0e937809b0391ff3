//! `struct_time`, and the functions that make and show it.

use std::ffi::CString;

use taipan_core::import::{import, import_attribute};
use taipan_core::prelude::*;
use taipan_core::structseq::StructSeq;
use taipan_os::clock::{self, Calendar};
use taipan_os::{self as os, c};

use super::TIME;
use crate::call::OrRaise;
use crate::convert::{as_array, locale_text};
use crate::timeout;

const FIELDS: &[&str] = &[
    "tm_year",
    "tm_mon",
    "tm_mday",
    "tm_hour",
    "tm_min",
    "tm_sec",
    "tm_wday",
    "tm_yday",
    "tm_isdst",
    "tm_zone",
    "tm_gmtoff",
];
static STRUCT_TIME: StructSeq = StructSeq::new(
    "time.struct_time",
    "A date and a time of day. Months and days count from 1, and Monday is 0.",
    FIELDS,
    9,
);

pub fn initialize(t: &Thread, module: &Module) -> PyResult<()> {
    module.add("struct_time", STRUCT_TIME.class());
    module.add("_STRUCT_TM_ITEMS", FIELDS.len());
    describe_zone(t, module)
}

/// Samples January and July: the one that is further behind has standard time, in either hemisphere.
fn describe_zone(t: &Thread, module: &Module) -> PyResult<()> {
    const YEAR: i64 = (365 * 24 + 6) * 3600;
    let january = now(t)? / YEAR * YEAR;
    let mut seasons = [Calendar::local(january).or_raise(t)?, Calendar::local(january + YEAR / 2).or_raise(t)?];
    seasons.sort_by_key(|season| season.utc_offset);
    let [standard, summer] = &seasons;
    module.add("timezone", -standard.utc_offset);
    module.add("altzone", -summer.utc_offset);
    module.add("daylight", i32::from(standard.utc_offset != summer.utc_offset));
    module.add("tzname", (zone_name(standard), zone_name(summer)));
    Ok(())
}

fn zone_name(date: &Calendar) -> Option<Ref<Str>> {
    date.zone.as_ref().map(|zone| locale_text(zone.as_bytes()))
}

fn now(t: &Thread) -> PyResult<i64> {
    clock::read(c::CLOCK_REALTIME).or_raise(t).map(|time| time.tv_sec)
}

fn date_at(t: &Thread, seconds: Option<&Value>, convert: fn(i64) -> os::Result<Calendar>) -> PyResult<Calendar> {
    convert(seconds.map_or_else(|| now(t), |seconds| Ok(timeout::timestamp(t, seconds)?.tv_sec))?).or_raise(t)
}

fn to_struct(date: Calendar) -> Value {
    let Calendar { year, month, day, hour, minute, second, weekday, day_of_year, is_dst, utc_offset, .. } = date;
    let numbers = [month + 1, day, hour, minute, second, (weekday + 6) % 7, day_of_year + 1, is_dst].map(Value::from);
    let year = Value::from(i64::from(year) + 1900);
    STRUCT_TIME.make([year].into_iter().chain(numbers).chain([zone_name(&date).into(), utc_offset.into()]).collect())
}

fn from_tuple(t: &Thread, tuple: &Value, function: &str) -> PyResult<Calendar> {
    if !tuple.is_instance::<Tuple>() {
        raise!(t, TypeError, "Tuple or struct_time argument required");
    }
    let Some(items) = as_array::<9>(tuple) else { raise!(t, TypeError, "{function}(): illegal time tuple argument") };
    let mut numbers = [0; 9];
    for (number, item) in numbers.iter_mut().zip(items) {
        *number = number::to_i32(t, item)?;
    }
    let [year, month, day, hour, minute, second, weekday, day_of_year, is_dst] = numbers;
    let year = year.checked_sub(1900).ok_or_else(|| error!(t, OverflowError, "year out of range"))?;
    let (month, day_of_year) = (month.saturating_sub(1), day_of_year.saturating_sub(1));
    let weekday = weekday.wrapping_add(1) % 7;
    let mut date =
        Calendar { year, month, day, hour, minute, second, weekday, day_of_year, is_dst, ..Calendar::default() };
    if std::ptr::eq(tuple.class(), STRUCT_TIME.class()) {
        if let Some(zone) = ops::get_attribute(t, tuple, intern!("tm_zone"))?.unless_none() {
            let Some(zone) = zone.downcast::<Str>() else {
                raise!(t, TypeError, "bad argument type for built-in operation")
            };
            date.zone = CString::new(zone.to_str(t)?).ok();
        }
        if let Some(offset) = ops::get_attribute(t, tuple, intern!("tm_gmtoff"))?.unless_none() {
            date.utc_offset = number::to_i64(t, offset)?;
        }
    }
    Ok(date)
}

/// A date that can be shown: the present if there is none. A zero month or day stands for the first.
fn date_to_show(t: &Thread, tuple: Option<&Value>, function: &str) -> PyResult<Calendar> {
    let Some(tuple) = tuple else { return date_at(t, None, Calendar::local) };
    let date = from_tuple(t, tuple, function)?;
    let ranges = [
        ("month", date.month, -1..=11),
        ("day of month", date.day, 0..=31),
        ("hour", date.hour, 0..=23),
        ("minute", date.minute, 0..=59),
        ("seconds", date.second, 0..=61),
        ("day of week", date.weekday, 0..=6),
        ("day of year", date.day_of_year, -1..=365),
    ];
    if let Some((field, ..)) = ranges.iter().find(|(_, value, range)| !range.contains(value)) {
        raise!(t, ValueError, "{field} out of range");
    }
    let (month, day, day_of_year) = (date.month.max(0), date.day.max(1), date.day_of_year.max(0));
    Ok(Calendar { month, day, day_of_year, is_dst: date.is_dst.signum(), ..date })
}

/// The date in UTC at a timestamp, or now.
#[function(TIME, "gmtime(seconds=None, /)")]
fn gmtime(t: &Thread, seconds: Option<&Value>) -> PyResult {
    date_at(t, seconds, Calendar::utc).map(to_struct)
}

/// The local date at a timestamp, or now.
#[function(TIME, "localtime(seconds=None, /)")]
fn localtime(t: &Thread, seconds: Option<&Value>) -> PyResult {
    date_at(t, seconds, Calendar::local).map(to_struct)
}

/// The timestamp of a local date.
#[function(TIME, "mktime(date, /)")]
fn mktime(t: &Thread, date: &Value) -> PyResult<f64> {
    let seconds = from_tuple(t, date, "mktime")?.to_seconds();
    seconds.map(|seconds| seconds as f64).ok_or_else(|| error!(t, OverflowError, "mktime argument out of range"))
}

fn show(date: Calendar) -> String {
    let Calendar { day, hour, minute, second, .. } = date;
    let weekday = &"SunMonTueWedThuFriSat"[date.weekday as usize * 3..][..3];
    let month = &"JanFebMarAprMayJunJulAugSepOctNovDec"[date.month as usize * 3..][..3];
    format!("{weekday} {month}{day:3} {hour:02}:{minute:02}:{second:02} {}", i64::from(date.year) + 1900)
}

/// A date, or the present, in the form 'Thu Jan  1 00:00:00 1970'.
#[function(TIME, "asctime(date=?, /)")]
fn asctime(t: &Thread, date: Option<&Value>) -> PyResult<String> {
    date_to_show(t, date, "asctime").map(show)
}

/// A timestamp, or the present, as `asctime` shows its local date.
#[function(TIME, "ctime(seconds=None, /)")]
fn ctime(t: &Thread, seconds: Option<&Value>) -> PyResult<String> {
    date_at(t, seconds, Calendar::local).map(show)
}

/// Formats a date, or the present, with the C library's % directives.
#[function(TIME, "strftime(format, date=?, /)")]
fn strftime(t: &Thread, format: &Str, date: Option<&Value>) -> PyResult<Ref<Str>> {
    let date = date_to_show(t, date, "strftime")?;
    let (format, mut output) = (format.as_text().chars().collect::<Vec<_>>(), Vec::new());
    // C would stop at a zero, so those are put back between the pieces.
    for piece in format.split(|&code| code == 0) {
        date.format(piece, &mut output);
        output.push(0);
    }
    output.pop();
    Ok(Str::from_text(Text::Ucs4(&output)))
}

/// Reads a date from text, with the directives of `strftime`.
#[function(TIME, "strptime(*args)")]
fn strptime(t: &Thread, args: &[Value]) -> PyResult {
    ops::call(t, &import_attribute(t, "_strptime", "_strptime_time")?, Args::new(args))
}

/// Takes up the time zone that the environment variable TZ now names.
#[function(TIME, "tzset()")]
fn tzset(t: &Thread) -> PyResult<()> {
    clock::tzset();
    import(t, "time")?.downcast().map_or(Ok(()), |module| describe_zone(t, module))
}
