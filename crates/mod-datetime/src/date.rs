//! The class `date`.

use crate::datetime::{self, DateTime};
use crate::delta::Delta;
use crate::fields::{self, Clock, Day, Moment};
use crate::local::Timestamp;
use crate::zone::Zoned;
use crate::{DAY, attributes, numerals, text};
use std::cell::Cell;
use taipan_core::import::import_attribute;
use taipan_core::native::Signature;
use taipan_core::prelude::*;
use taipan_numeric::calendar::{MAX_ORDINAL, WeekDateError};
use taipan_numeric::iso8601;
use taipan_text::hash::hash_bytes;

/// A day of the Gregorian calendar, from year 1 to 9999.
#[class("datetime.date", subclassable)]
pub struct Date {
    header: Header,
    pub hash: Cell<i64>,
    has_zone: bool,
    packed: [u8; 4],
    /// The hour, minute and second of a datetime, which C has where a date has padding.
    pub tail: [u8; 3],
}

impl Date {
    #[inline]
    pub fn payload(day: Day, tail: [u8; 3], has_zone: bool) -> Self {
        Self { header: Header::new(), hash: Cell::new(-1), has_zone, packed: fields::pack_day(day), tail }
    }

    pub fn new_as(class: &Type, day: Day) -> Value {
        Self::payload(day, [0; 3], false).allocate_as(class).into()
    }

    #[inline]
    pub fn day(&self) -> Day {
        fields::unpack_day(self.packed)
    }

    fn midnight(&self) -> Moment {
        Moment { day: self.day(), clock: Clock::default() }
    }
}

/// Makes an instance of a class of dates, through its own constructor if it may have one.
fn make(t: &Thread, class: &Type, day: Day) -> PyResult {
    if std::ptr::eq(class, Date::static_type()) {
        Ok(Date::new_as(class, day))
    } else if std::ptr::eq(class, DateTime::static_type()) {
        datetime::make(t, class, Moment { day, clock: Clock::default() }, None, false)
    } else {
        call!(t, &class.as_value(), day.year, day.month, day.day)
    }
}

fn make_checked(t: &Thread, class: &Type, day: Day) -> PyResult {
    make(t, class, fields::check_day(t, fields::day_fields(day))?)
}

/// A date that is not a datetime, since the two do not mix in arithmetic or comparison.
fn plain(value: &Value) -> Option<&Date> {
    value.downcast_exact().or_else(|| value.downcast().filter(|_| !value.is_instance::<DateTime>()))
}

#[slot(Date, new)]
#[slot(Date, construct)]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult {
    static SIGNATURE: Signature = fields::constructor(&["year", "month", "day"], 3, 3);
    if let [state] = args.positional()
        && let Some(packed) = fields::pickled_state(t, "date", state, (2, |month| (1..=12).contains(&month)))?
    {
        return Ok(Date::new_as(class, fields::unpack_day(packed)));
    }
    let given = fields::read_fields(t, [0; 3], SIGNATURE.bind(t, &class.as_value(), args)?)?;
    Ok(Date::new_as(class, fields::check_day(t, given)?))
}

#[class_init(Date)]
fn add_limits(_t: &Thread, namespace: &Dict) -> PyResult<()> {
    let [least, greatest] =
        [1, MAX_ORDINAL].map(|ordinal| Date::new_as(Date::static_type(), Day::from_ordinal(ordinal)));
    crate::add_limits(namespace, least, greatest, DAY);
    Ok(())
}

attributes! { Date, |this|
    year "year": this.day().year;
    month "month": this.day().month;
    day "day": this.day().day;
}

/// Give the present in the local time zone.
#[class_method(Date, "today(cls, /)")]
fn today(t: &Thread, class: &Type) -> PyResult {
    if std::ptr::eq(class, Date::static_type()) {
        return make(t, class, Timestamp::now().in_local_zone(t)?.day);
    }
    call_method!(t, &class.as_value(), "fromtimestamp", call!(t, &import_attribute(t, "time", "time")?)?)
}

/// Give the local date at a number of seconds since the Unix epoch.
#[class_method(Date, "fromtimestamp(cls, timestamp, /)")]
fn from_timestamp(t: &Thread, class: &Type, timestamp: &Value) -> PyResult {
    make(t, class, Timestamp::read(t, timestamp, f64::floor)?.in_local_zone(t)?.day)
}

/// Give the date with a number, where 1 January of year 1 is 1.
#[class_method(Date, "fromordinal(cls, ordinal, /)")]
fn from_ordinal(t: &Thread, class: &Type, ordinal: &Value) -> PyResult {
    let ordinal @ 1.. = fields::read_field(t, ordinal)? else { raise!(t, ValueError, "ordinal must be >= 1") };
    make_checked(t, class, Day::from_ordinal(ordinal))
}

/// Read a date in ISO 8601 form.
#[class_method(Date, "fromisoformat(cls, date_string, /)")]
fn from_iso_format(t: &Thread, class: &Type, text: &Value) -> PyResult {
    make_checked(t, class, text::parse_iso(t, text, iso8601::date)?)
}

/// Give the date with an ISO year, week and weekday.
#[class_method(Date, "fromisocalendar(cls, /, year, week, day)")]
fn from_week_date(t: &Thread, class: &Type, year: &Value, week: &Value, weekday: &Value) -> PyResult {
    let given =
        t.catch::<exception::OverflowError, _>(fields::read_fields(t, [0; 3], [year, week, weekday].map(Some)))?;
    let Some([year, week, weekday]) = given else { raise!(t, ValueError, "ISO calendar component out of range") };
    match Day::from_week_date(year, week, weekday) {
        Ok(day) => make_checked(t, class, day),
        Err(WeekDateError::Year) => make_checked(t, class, Day { year, month: 1, day: 1 }),
        Err(WeekDateError::Week) => raise!(t, ValueError, "Invalid week: {week}"),
        Err(WeekDateError::Weekday) => raise!(t, ValueError, "Invalid weekday: {weekday} (range is [1, 7])"),
    }
}

/// Read a date that is written as a format describes.
#[class_method(Date, "strptime(cls, string, format, /)")]
fn strptime(t: &Thread, class: &Type, text: &Value, format: &Value) -> PyResult {
    if let Some((moment, None)) = numerals::read(text, format).filter(|_| class.is(Date::static_type()))
        && moment.clock == Clock::default()
    {
        return Ok(Date::new_as(class, moment.day));
    }
    text::strptime(t, intern!("_strptime_datetime_date"), class, text, format)
}

/// Give a date that differs in the fields that are named.
#[method(Date, "replace(self, /, year=?, month=?, day=?)")]
#[method(Date, "__replace__(self, /, *, year=?, month=?, day=?)")]
fn replace(t: &Thread, this: &Date, year: Option<&Value>, month: Option<&Value>, day: Option<&Value>) -> PyResult {
    let day = fields::check_day(t, fields::read_fields(t, fields::day_fields(this.day()), [year, month, day])?)?;
    make(t, &this.class().to_ref(), day)
}

fn shift(t: &Thread, this: &Date, days: i32) -> PyResult {
    make(t, &this.class().to_ref(), this.midnight().plus(t, i128::from(days) * i128::from(DAY))?.day)
}

#[slot(Date, add)]
fn add(t: &Thread, a: &Value, b: &Value) -> PyResult {
    match plain(a).zip(b.downcast::<Delta>()).or_else(|| plain(b).zip(a.downcast())) {
        Some((date, delta)) => shift(t, date, delta.days()),
        None => Ok(Value::not_implemented()),
    }
}

#[slot(Date, subtract)]
fn subtract(t: &Thread, a: &Value, b: &Value) -> PyResult {
    match (plain(a), plain(b), b.downcast::<Delta>()) {
        (Some(a), Some(b), _) => Ok(Delta::of(a.midnight().microseconds() - b.midnight().microseconds()).into()),
        (Some(date), _, Some(delta)) => shift(t, date, -delta.days()),
        _ => Ok(Value::not_implemented()),
    }
}

#[slot(Date, compare)]
fn compare(this: &Value, other: &Value, op: Comparison) -> Value {
    plain(this).zip(plain(other)).map_or_else(Value::not_implemented, |(a, b)| op.holds(&a.day(), &b.day()).into())
}

#[slot(Date, hash)]
fn hash(this: &Date) -> PyResult<i64> {
    crate::cached_hash(&this.hash, || Ok(hash_bytes(&this.packed) as i64))
}

#[slot(Date, repr)]
fn repr(this: &Date) -> String {
    let Day { year, month, day } = this.day();
    format!("{}({year}, {month}, {day})", this.class().name())
}

#[slot(Date, str)]
fn to_str(t: &Thread, this: &Value) -> PyResult {
    call_method!(t, this, "isoformat")
}

/// Write the date as YYYY-MM-DD.
#[method(Date, "isoformat(self, /)")]
fn iso_format(this: &Date) -> String {
    text::iso_day(this.day())
}

/// Write the date as C's `ctime` does.
#[method(Date, "ctime(self, /)")]
fn ctime(this: &Date) -> String {
    text::ctime(this.midnight())
}

/// Write the fields as a format describes.
#[method(Date, "strftime(self, /, format)")]
fn strftime(t: &Thread, this: &Value, format: &Value) -> PyResult {
    let when = this.downcast::<DateTime>();
    let zoned = when.map_or(Zoned { zone: None, subject: None }, DateTime::zoned);
    // A subclass may have its own `timetuple`, and the usual one puts questions to a zone that may be the program's.
    let moment = this.downcast_exact().map(Date::midnight).or_else(|| this.downcast_exact().map(DateTime::moment));
    if let Some(moment) = moment.filter(|_| zoned.is_native())
        && let Some(written) = numerals::write(t, format, moment, zoned)?
    {
        return Ok(written);
    }
    text::strftime(
        t,
        format,
        &call_method!(t, this, "timetuple")?,
        when.map_or(0, |when| when.moment().clock.microsecond),
        zoned,
    )
}

/// Use `strftime`, or `str` if the spec is empty.
#[method(Date, "__format__(self, format_spec, /)")]
fn format(t: &Thread, this: &Value, spec: &Value) -> PyResult {
    text::format(t, this, spec)
}

/// Give the start of the day as a `time.struct_time`.
#[method(Date, "timetuple(self, /)")]
fn time_tuple(t: &Thread, this: &Date) -> PyResult {
    text::time_tuple(t, this.midnight(), -1)
}

/// Give the day's number, where 1 January of year 1 is 1.
#[method(Date, "toordinal(self, /)")]
fn to_ordinal(this: &Date) -> i32 {
    this.day().ordinal()
}

/// Give the day of the week, from 0 for Monday to 6.
#[method(Date, "weekday(self, /)")]
fn weekday(this: &Date) -> i32 {
    this.day().weekday()
}

/// Give the day of the week, from 1 for Monday to 7.
#[method(Date, "isoweekday(self, /)")]
fn iso_weekday(this: &Date) -> i32 {
    this.day().weekday() + 1
}

#[method(Date, "__reduce__(self, /)")]
fn reduce(this: &Date) -> Value {
    (this.class(), (Bytes::new(&this.packed),)).into()
}

/// An ISO year, week and weekday.
#[class("datetime.IsoCalendarDate", base = Tuple)]
struct WeekDate;

/// Give the ISO year, week and weekday as a named tuple.
#[method(Date, "isocalendar(self, /)")]
fn week_date(t: &Thread, this: &Date) -> PyResult<Ref<Tuple>> {
    let (year, week, weekday) = this.day().week_date();
    new_week_date(t, WeekDate::static_type(), year, week, weekday)
}

#[slot(WeekDate, new, "IsoCalendarDate(year, week, weekday)")]
fn new_week_date(t: &Thread, class: &Type, year: i32, week: i32, weekday: i32) -> PyResult<Ref<Tuple>> {
    Tuple::from_slice_as(t, class, &[year, week, weekday].map(Value::from))
}

#[getter(WeekDate, "year")]
fn week_date_year(this: &Tuple) -> Value {
    this.as_slice()[0].clone()
}

#[getter(WeekDate, "week")]
fn week_date_week(this: &Tuple) -> Value {
    this.as_slice()[1].clone()
}

#[getter(WeekDate, "weekday")]
fn week_date_weekday(this: &Tuple) -> Value {
    this.as_slice()[2].clone()
}

#[slot(WeekDate, repr)]
fn week_date_repr(t: &Thread, this: &Tuple) -> PyResult<String> {
    let field = |at: usize| number::to_i64(t, &this.as_slice()[at]);
    Ok(format!("{}(year={}, week={}, weekday={})", this.class().name(), field(0)?, field(1)?, field(2)?))
}

/// Pickle as a plain tuple, since the class has no public name.
#[method(WeekDate, "__reduce__(self, /)")]
fn week_date_reduce(this: &Tuple) -> Value {
    (Tuple::static_type(), (Tuple::from_slice(this.as_slice()),)).into()
}
