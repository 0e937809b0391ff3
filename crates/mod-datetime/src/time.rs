//! The class `time`.

use crate::delta::{self, Delta};
use crate::fields::{self, Clock, Day, Moment, PICKLED_FOLD};
use crate::zone::{self, Zoned};
use crate::{DAY, attributes, numerals, text};
use std::cell::Cell;
use taipan_core::native::Signature;
use taipan_core::prelude::*;
use taipan_numeric::iso8601;
use taipan_text::hash::hash_bytes;

/// A time of day, perhaps in a time zone.
#[class("datetime.time", subclassable, acyclic)]
pub struct Time {
    header: Header,
    hash: Cell<i64>,
    has_zone: bool,
    packed: [u8; 6],
    pub fold: bool,
    pub zone: Option<Value>,
}

const _: () = assert!(std::mem::offset_of!(Time, zone) == 32);

impl Time {
    pub fn new_as(class: &Type, clock: Clock, zone: Option<Value>, fold: bool) -> Value {
        let (hash, packed) = (Cell::new(-1), fields::pack_clock(clock));
        Self { header: Header::new(), hash, has_zone: zone.is_some(), packed, fold, zone }.allocate_as(class).into()
    }

    pub fn clock(&self) -> Clock {
        fields::unpack_clock(self.packed)
    }

    fn zoned(&self) -> Zoned<'_> {
        Zoned { zone: self.zone.as_ref(), subject: None }
    }
}

/// Makes an instance of a class of times, through its own constructor if it may have one.
fn make(t: &Thread, class: &Type, clock: Clock, zone: Option<Value>, fold: bool) -> PyResult {
    if std::ptr::eq(class, Time::static_type()) {
        return Ok(Time::new_as(class, clock, zone, fold));
    }
    fields::call_subclass(t, class, &fields::clock_fields(clock), zone, fold)
}

#[slot(Time, new)]
#[slot(Time, construct)]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult {
    static SIGNATURE: Signature =
        fields::constructor(&["hour", "minute", "second", "microsecond", "tzinfo", "fold"], 0, 5);
    if let given @ ([state] | [state, _]) = args.positional()
        && let Some(mut packed) = fields::pickled_state(t, "time", state, (0, |hour| hour & 0x7f < 24))?
    {
        let fold = packed[0] & PICKLED_FOLD != 0;
        packed[0] &= !PICKLED_FOLD;
        return Ok(Time::new_as(class, fields::unpack_clock(packed), zone::read_pickled(t, given.get(1))?, fold));
    }
    let [clock @ .., zone, fold] = SIGNATURE.bind::<6>(t, &class.as_value(), args)?;
    let (clock, fold) =
        (fields::check_clock(t, fields::read_fields(t, [0; 4], clock)?)?, fields::read_fold(t, fold, false)?);
    Ok(Time::new_as(class, clock, zone::read(t, zone)?, fold))
}

#[class_init(Time)]
fn add_limits(_t: &Thread, namespace: &Dict) -> PyResult<()> {
    let [least, greatest] =
        [0, DAY - 1].map(|count| Time::new_as(Time::static_type(), fields::clock_at(count), None, false));
    crate::add_limits(namespace, least, greatest, 1);
    Ok(())
}

attributes! { Time, |this|
    hour "hour": this.clock().hour;
    minute "minute": this.clock().minute;
    second "second": this.clock().second;
    microsecond "microsecond": this.clock().microsecond;
    time_zone "tzinfo": this.zone.as_ref();
    fold "fold": u8::from(this.fold);
}

/// Read a time in ISO 8601 form.
#[class_method(Time, "fromisoformat(cls, time_string, /)")]
fn from_iso_format(t: &Thread, class: &Type, text: &Value) -> PyResult {
    let parsed = text::parse_iso(t, text, |text| iso8601::time(text.strip_prefix(b"T").unwrap_or(text)))?;
    let (clock, zone, _) = text::check_iso_time(t, parsed)?;
    make(t, class, clock, zone, false)
}

/// Read a time that is written as a format describes.
#[class_method(Time, "strptime(cls, string, format, /)")]
fn strptime(t: &Thread, class: &Type, text: &Value, format: &Value) -> PyResult {
    text::strptime(t, intern!("_strptime_datetime_time"), class, text, format)
}

/// Give a time that differs in the fields that are named.
#[method(Time, "replace(self, /, hour=?, minute=?, second=?, microsecond=?, tzinfo=?, *, fold=?)")]
#[method(Time, "__replace__(self, /, **changes)")]
fn replace(t: &Thread, this: &Time, args: Args) -> PyResult {
    const PARAMETERS: &[&str] = &["hour", "minute", "second", "microsecond", "tzinfo", "fold"];
    static SIGNATURE: Signature = Signature { name: "replace", ..fields::constructor(PARAMETERS, 0, 5) };
    let [clock @ .., zone, fold] = SIGNATURE.bind::<6>(t, &this.as_value(), args)?;
    let clock = fields::check_clock(t, fields::read_fields(t, fields::clock_fields(this.clock()), clock)?)?;
    let fold = fields::read_fold(t, fold, this.fold)?;
    make(t, &this.class().to_ref(), clock, zone::read(t, zone.or(this.zone.as_ref()))?, fold)
}

/// Give how far ahead of UTC the zone is, or None.
#[method(Time, "utcoffset(self, /)")]
fn utc_offset(t: &Thread, this: &Time) -> PyResult {
    this.zoned().utc_offset(t).map(Value::from)
}

/// Give the part of the zone's offset that is for daylight saving, or None.
#[method(Time, "dst(self, /)")]
fn dst(t: &Thread, this: &Time) -> PyResult {
    this.zoned().dst(t).map(Value::from)
}

/// Give the zone's name, or None.
#[method(Time, "tzname(self, /)")]
fn zone_name(t: &Thread, this: &Time) -> PyResult {
    this.zoned().name(t)
}

#[slot(Time, compare)]
fn compare(t: &Thread, this: &Time, other: &Value, op: Comparison) -> PyResult {
    let Some(other) = other.downcast::<Time>() else { return Ok(Value::not_implemented()) };
    match this.zoned().offsets_with(t, other.zoned())? {
        Some((mine, theirs)) => {
            Ok(op.holds(&(this.clock().microseconds() - mine), &(other.clock().microseconds() - theirs)).into())
        }
        None => zone::compare_unlike(t, op, "times"),
    }
}

#[slot(Time, hash)]
fn hash(t: &Thread, this: &Time) -> PyResult<i64> {
    crate::cached_hash(&this.hash, || match this.zoned().offset(t)? {
        Some(offset) => delta::hash(t, &Delta::of(this.clock().microseconds() - offset)),
        None => Ok(hash_bytes(&this.packed) as i64),
    })
}

#[slot(Time, repr)]
fn repr(t: &Thread, this: &Time) -> PyResult<String> {
    let (zone, fold) = (this.zoned().repr_argument(t)?, if this.fold { ", fold=1" } else { "" });
    Ok(format!("{}({}{zone}{fold})", this.class().name(), text::clock_arguments(this.clock())))
}

#[slot(Time, str)]
fn to_str(t: &Thread, this: &Value) -> PyResult {
    call_method!(t, this, "isoformat")
}

/// Write the time as HH:MM:SS.ffffff+HH:MM.
///
/// `timespec` names the last field to show: 'hours', 'minutes', 'seconds', 'milliseconds' or 'microseconds'.
#[method(Time, "isoformat(self, /, timespec='auto')")]
fn iso_format(t: &Thread, this: &Time, timespec: Option<&Value>) -> PyResult<String> {
    text::iso_time(
        t,
        this.clock(),
        this.zoned(),
        timespec.map(|given| text::argument(t, "isoformat", 1, given)).transpose()?,
    )
}

/// Write the fields as a format describes. The date is taken to be 1 January 1900.
#[method(Time, "strftime(self, /, format)")]
fn strftime(t: &Thread, this: &Time, format: &Value) -> PyResult {
    let moment = Moment { day: Day { year: 1900, month: 1, day: 1 }, clock: this.clock() };
    if let Some(written) = numerals::write(t, format, moment, this.zoned())? {
        return Ok(written);
    }
    let Clock { hour, minute, second, microsecond } = this.clock();
    text::strftime(t, format, &tuple![1900, 1, 1, hour, minute, second, 0, 1, -1].into(), microsecond, this.zoned())
}

/// Use `strftime`, or `str` if the spec is empty.
#[method(Time, "__format__(self, format_spec, /)")]
fn format(t: &Thread, this: &Value, spec: &Value) -> PyResult {
    text::format(t, this, spec)
}

#[method(Time, "__reduce_ex__(self, protocol, /)")]
fn reduce_for_protocol(this: &Time, protocol: i32) -> Value {
    fields::reduce(this.class(), &mut { this.packed }, this.fold.then_some(0), protocol, this.zone.as_ref())
}

#[method(Time, "__reduce__(self, /)")]
fn reduce(this: &Time) -> Value {
    reduce_for_protocol(this, 2)
}
