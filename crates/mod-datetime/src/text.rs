//! Dates and times as text: ISO 8601, `strftime` and `strptime`.

use crate::delta::Delta;
use crate::fields::{self, Clock, Day, Moment};
use crate::zone::{FixedZone, Zoned};
use taipan_core::import::{import_module, loaded};
use taipan_core::prelude::*;
use taipan_numeric::iso8601;

/// Checks the class of an argument that errors name by its position.
pub fn argument<'a, T: Object>(t: &Thread, function: &str, position: usize, given: &'a Value) -> PyResult<&'a T> {
    given.downcast().ok_or_else(|| {
        let (expected, actual) = (T::static_type().name(), given.unless_none().map_or("None", Value::type_name));
        error!(t, TypeError, "{function}() argument {position} must be {expected}, not {actual}")
    })
}

/// Appends `prefix`, and then a number of at most `width` digits, padded with zeros.
#[inline(always)]
pub fn write_number(out: &mut String, prefix: &str, number: impl Into<i64>, width: u32) {
    let number = number.into() as u32;
    out.push_str(prefix);
    for place in (0..width).rev() {
        out.push(char::from(b'0' + (number / 10_u32.pow(place) % 10) as u8));
    }
}

pub fn iso_day(day: Day) -> String {
    let mut out = String::with_capacity(32);
    write_number(&mut out, "", day.year, 4);
    write_number(&mut out, "-", day.month, 2);
    write_number(&mut out, "-", day.day, 2);
    out
}

/// The last field of a time that is shown.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precision {
    Hours,
    Minutes,
    Seconds,
    Milliseconds,
    Microseconds,
}

fn write_clock(out: &mut String, clock: Clock, precision: Precision, separator: &str) {
    write_number(out, "", clock.hour, 2);
    if precision >= Precision::Minutes {
        write_number(out, separator, clock.minute, 2);
    }
    if precision >= Precision::Seconds {
        write_number(out, separator, clock.second, 2);
    }
    match precision {
        Precision::Milliseconds => write_number(out, ".", clock.microsecond / 1000, 3),
        Precision::Microseconds => write_number(out, ".", clock.microsecond, 6),
        _ => {}
    }
}

/// Appends `+HH:MM`, with seconds and microseconds if there are any; or nothing if there is no offset.
pub fn write_offset(out: &mut String, offset: Option<i64>, separator: &str) {
    let Some(offset) = offset else { return };
    let clock = fields::clock_at(offset.abs());
    let precision = match (clock.second, clock.microsecond) {
        (0, 0) => Precision::Minutes,
        (_, 0) => Precision::Seconds,
        _ => Precision::Microseconds,
    };
    out.push(if offset < 0 { '-' } else { '+' });
    write_clock(out, clock, precision, separator);
}

pub fn iso_time(t: &Thread, clock: Clock, zoned: Zoned, timespec: Option<&Str>) -> PyResult<String> {
    let precision = match timespec.map_or(Ok("auto"), |timespec| timespec.to_str(t))? {
        "auto" if clock.microsecond == 0 => Precision::Seconds,
        "hours" => Precision::Hours,
        "minutes" => Precision::Minutes,
        "seconds" => Precision::Seconds,
        "milliseconds" => Precision::Milliseconds,
        "auto" | "microseconds" => Precision::Microseconds,
        _ => raise!(t, ValueError, "Unknown timespec value"),
    };
    let mut out = String::with_capacity(32);
    write_clock(&mut out, clock, precision, ":");
    write_offset(&mut out, zoned.offset(t)?, ":");
    Ok(out)
}

/// A clock's fields as a `repr` lists them, without trailing zeros after the minute.
pub fn clock_arguments(Clock { hour, minute, second, microsecond }: Clock) -> String {
    match (second, microsecond) {
        (0, 0) => format!("{hour}, {minute}"),
        (_, 0) => format!("{hour}, {minute}, {second}"),
        _ => format!("{hour}, {minute}, {second}, {microsecond}"),
    }
}

pub fn ctime(Moment { day, clock }: Moment) -> String {
    let name = |names: &'static str, index: usize| &names[3 * index..3 * index + 3];
    let weekday = name("MonTueWedThuFriSatSun", day.weekday() as usize);
    let month = name("JanFebMarAprMayJunJulAugSepOctNovDec", usize::from(day.month) - 1);
    format!("{weekday} {month} {:2} {:02}:{:02}:{:02} {:04}", day.day, clock.hour, clock.minute, clock.second, day.year)
}

/// Runs a parser of `iso8601` on the argument of `fromisoformat`.
pub fn parse_iso<T>(t: &Thread, given: &Value, parse: fn(&[u8]) -> Option<T>) -> PyResult<T> {
    let Some(text) = given.downcast::<Str>() else { raise!(t, TypeError, "fromisoformat: argument must be str") };
    let parsed = match text.as_ascii() {
        Some(ascii) => parse(ascii.as_bytes()),
        None => parse(&text.as_text().chars().map(|code| code.min(u8::MAX.into()) as u8).collect::<Vec<_>>()),
    };
    parsed.map_or_else(|| raise!(t, ValueError, "Invalid isoformat string: {}", ops::repr(t, given)?), Ok)
}

/// Checks a parsed time, and makes its zone. The flag says that it was 24:00, the start of the next day.
pub fn check_iso_time(t: &Thread, (clock, offset): iso8601::Time) -> PyResult<(Clock, Option<Value>, bool)> {
    let zone = offset.map(|offset| FixedZone::create(t, Delta::of(offset), None)).transpose()?;
    match fields::clock_fields(clock) {
        [24, 0, 0, 0] => Ok((Clock::default(), zone, true)),
        [24, ..] => raise!(t, ValueError, "minute, second, and microsecond must be 0 when hour is 24"),
        given => Ok((fields::check_clock(t, given)?, zone, false)),
    }
}

fn from_time_module(t: &Thread, name: &Str) -> PyResult {
    let module = intern!("time");
    ops::get_attribute(t, &loaded(t, module)?.map_or_else(|| import_module(t, module), Ok)?, name)
}

/// A `time.struct_time`.
pub fn time_tuple(t: &Thread, Moment { day, clock }: Moment, is_dst: i32) -> PyResult {
    let fields = tuple![
        day.year,
        day.month,
        day.day,
        clock.hour,
        clock.minute,
        clock.second,
        day.weekday(),
        day.day_of_year(),
        is_dst
    ];
    call!(t, &from_time_module(t, intern!("struct_time"))?, fields)
}

/// Fills in the directives that the C library lacks or pads differently, and leaves the rest to `time.strftime`.
pub fn strftime(t: &Thread, format: &Value, time_tuple: &Value, microsecond: u32, zoned: Zoned) -> PyResult {
    let format = argument::<Str>(t, "strftime", 1, format)?.as_text();
    let system_strftime = from_time_module(t, intern!("strftime"))?;
    let (mut rewritten, mut at) = (TextBuf::with_capacity(format.len()), 0);
    while at < format.len() {
        let ahead = |offset: usize| format.get(at + offset).and_then(char::from_u32);
        let mut expansion = String::new();
        at += match (ahead(0), ahead(1)) {
            (Some('%'), Some('f')) => {
                write_number(&mut expansion, "", microsecond, 6);
                2
            }
            (Some('%'), Some('z')) => {
                write_offset(&mut expansion, zoned.offset(t)?, "");
                2
            }
            (Some('%'), Some(':')) if ahead(2) == Some('z') => {
                write_offset(&mut expansion, zoned.offset(t)?, ":");
                3
            }
            (Some('%'), Some('Z')) => {
                write_zone_name(t, &mut rewritten, zoned)?;
                2
            }
            (Some('%'), Some(directive @ ('Y' | 'G' | 'C' | 'F'))) if year_of(t, time_tuple)? <= 1000 => {
                let width = match directive {
                    'C' => 2,
                    'F' => 10,
                    _ => 4,
                };
                let unpadded = ops::str(t, &call!(t, &system_strftime, format!("%{directive}"), time_tuple)?)?;
                expansion = format!("{:0>width$}", unpadded.to_string());
                2
            }
            (first, _) => {
                let len = if first == Some('%') { 2.min(format.len() - at) } else { 1 };
                rewritten.push_text(format.slice(at..at + len));
                len
            }
        };
        rewritten.push_str(&expansion);
    }
    call!(t, &system_strftime, rewritten, time_tuple)
}

fn year_of(t: &Thread, time_tuple: &Value) -> PyResult<i64> {
    number::to_i64(t, &ops::get_item(t, time_tuple, &Value::small(0))?)
}

fn write_zone_name(t: &Thread, out: &mut TextBuf, zoned: Zoned) -> PyResult<()> {
    if let Some(name) = zoned.name(t)?.unless_none() {
        let Ok(escaped) = call_method!(t, name, "replace", "%", "%%")?.into_ref::<Str>() else {
            raise!(t, TypeError, "tzname.replace() did not return a string");
        };
        out.push_text(escaped.as_text());
    }
    Ok(())
}

/// `__format__`.
pub fn format(t: &Thread, this: &Value, spec: &Value) -> PyResult {
    if argument::<Str>(t, "__format__", 1, spec)?.is_empty() {
        ops::str(t, this).map(Value::from)
    } else {
        call_method!(t, this, "strftime", spec)
    }
}

/// Leaves the work to a `function` of the module `_strptime`.
pub fn strptime(t: &Thread, function: &Str, class: &Type, text: &Value, format: &Value) -> PyResult {
    let args = [
        class.into(),
        argument::<Str>(t, "strptime", 1, text)?.into(),
        argument::<Str>(t, "strptime", 2, format)?.into(),
    ];
    ops::call_method(t, &import_module(t, intern!("_strptime"))?, function, Args::new(&args))
}
