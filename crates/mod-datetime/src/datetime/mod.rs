//! The class `datetime`: its payload, its operators and its forms as text.

mod constructors;
mod zones;

use crate::date::Date;
use crate::delta::{self, Delta};
use crate::fields::{self, Day, Moment};
use crate::time::Time;
use crate::zone::{self, FixedZone, Zoned};
use crate::zoneinfo::ZoneInfo;
use crate::{attributes, text};
use taipan_core::prelude::*;
use taipan_text::hash::hash_bytes;

/// A date with a time of day, perhaps in a time zone.
#[class("datetime.datetime", base = Date, subclassable, acyclic)]
pub struct DateTime {
    date: Date,
    microsecond: [u8; 3],
    pub fold: bool,
    zone: Option<Value>,
}

const _: () = assert!(std::mem::offset_of!(DateTime, fold) == 35 && std::mem::offset_of!(DateTime, zone) == 40);

impl DateTime {
    #[inline]
    /// Checks the fields as the constructor does.
    pub fn from_fields(
        t: &Thread,
        class: &Type,
        day: [i32; 3],
        clock: [i32; 4],
        zone: &Value,
        fold: i32,
    ) -> PyResult<Ref<Self>> {
        let moment = Moment { day: fields::check_day(t, day)?, clock: fields::check_clock(t, clock)? };
        Ok(Self::new_as(class, moment, zone::read(t, Some(zone))?, fields::read_fold(t, Some(&fold.into()), false)?))
    }

    fn new_as(class: &Type, moment: Moment, zone: Option<Value>, fold: bool) -> Ref<Self> {
        let [hour, minute, second, microsecond @ ..] = fields::pack_clock(moment.clock);
        Self { date: Date::payload(moment.day, [hour, minute, second], zone.is_some()), microsecond, fold, zone }
            .allocate_as(class)
    }

    #[inline]
    pub fn moment(&self) -> Moment {
        let ([hour, minute, second], [high, middle, low]) = (self.date.tail, self.microsecond);
        Moment { day: self.date.day(), clock: fields::unpack_clock([hour, minute, second, high, middle, low]) }
    }

    #[inline]
    pub fn zoned(&self) -> Zoned<'_> {
        Zoned { zone: self.zone.as_ref(), subject: Some(self) }
    }

    #[inline]
    fn packed(&self) -> [u8; 10] {
        let mut packed = [0; 10];
        packed[..4].copy_from_slice(&fields::pack_day(self.date.day()));
        packed[4..].copy_from_slice(&fields::pack_clock(self.moment().clock));
        packed
    }

    /// Numbers that order readings, since the packed fields run from the most significant.
    #[inline(always)]
    fn rank(&self) -> (u32, u64) {
        let clock = |bytes: [u8; 3]| bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
        (u32::from_be_bytes(fields::pack_day(self.date.day())), clock(self.date.tail) << 24 | clock(self.microsecond))
    }

    /// The offset that this reading would have with the given fold.
    fn offset_with_fold(&self, t: &Thread, fold: bool) -> PyResult<Option<i64>> {
        if fold == self.fold {
            return self.zoned().offset(t);
        }
        Self::new_as(self.class(), self.moment(), self.zone.clone(), fold).zoned().offset(t)
    }

    /// Whether the zone repeats or skips this reading.
    fn depends_on_fold(&self, t: &Thread) -> PyResult<bool> {
        Ok(self.offset_with_fold(t, self.fold)? != self.offset_with_fold(t, !self.fold)?)
    }

    /// The microseconds from `other` to this, or `None` if only one of them is naive.
    fn since(&self, t: &Thread, other: &Self) -> PyResult<Option<i64>> {
        let offsets = self.zoned().offsets_with(t, other.zoned())?;
        Ok(offsets
            .map(|(mine, theirs)| (self.moment().microseconds() - mine) - (other.moment().microseconds() - theirs)))
    }
}

/// Makes an instance of a class of datetimes, through its own constructor if it may have one.
#[inline]
pub fn make(t: &Thread, class: &Type, moment: Moment, zone: Option<Value>, fold: bool) -> PyResult {
    if std::ptr::eq(class, DateTime::static_type()) {
        return Ok(DateTime::new_as(class, moment, zone, fold).into());
    }
    make_subclass(t, class, moment, zone, fold)
}

#[cold]
fn make_subclass(t: &Thread, class: &Type, moment: Moment, zone: Option<Value>, fold: bool) -> PyResult {
    let fields = [&fields::day_fields(moment.day)[..], &fields::clock_fields(moment.clock)].concat();
    fields::call_subclass(t, &class.to_ref(), &fields, zone, fold)
}

/// The datetime that `zone` shows when UTC is `moment`.
pub fn from_utc(t: &Thread, class: &Type, moment: Moment, zone: Value) -> PyResult {
    let (moment, fold) = match (zone.downcast_exact::<FixedZone>(), zone.downcast_exact::<ZoneInfo>()) {
        (Some(fixed), _) if class.is(DateTime::static_type()) => (moment.plus(t, fixed.offset.total())?, false),
        (_, Some(named)) if class.is(DateTime::static_type()) => named.localize(t, moment)?,
        _ => return call_method!(t, &zone, "fromutc", make(t, class, moment, Some(zone.clone()), false)?),
    };
    make(t, class, moment, Some(zone), fold)
}

/// Moves the reading by some microseconds, in the same zone.
pub fn shift(t: &Thread, this: &DateTime, microseconds: i128) -> PyResult {
    make(t, this.class(), this.moment().plus(t, microseconds)?, this.zone.clone(), false)
}

attributes! { DateTime, |this|
    hour "hour": this.moment().clock.hour;
    minute "minute": this.moment().clock.minute;
    second "second": this.moment().clock.second;
    microsecond "microsecond": this.moment().clock.microsecond;
    time_zone "tzinfo": this.zone.as_ref();
    fold "fold": u8::from(this.fold);
}

/// Give the date alone.
#[method(DateTime, "date(self, /)")]
fn date(this: &DateTime) -> Value {
    Date::new_as(Date::static_type(), this.date.day())
}

/// Give the time of day, without a zone.
#[method(DateTime, "time(self, /)")]
fn time(this: &DateTime) -> Value {
    Time::new_as(Time::static_type(), this.moment().clock, None, this.fold)
}

/// Give the time of day, with the zone.
#[method(DateTime, "timetz(self, /)")]
fn time_with_zone(this: &DateTime) -> Value {
    Time::new_as(Time::static_type(), this.moment().clock, this.zone.clone(), this.fold)
}

#[slot(DateTime, add)]
fn add(t: &Thread, a: &Value, b: &Value) -> PyResult {
    match a.downcast().zip(b.downcast::<Delta>()).or_else(|| b.downcast().zip(a.downcast())) {
        Some((when, delta)) => shift(t, when, delta.total()),
        None => Ok(Value::not_implemented()),
    }
}

#[slot(DateTime, subtract)]
fn subtract(t: &Thread, a: &Value, b: &Value) -> PyResult {
    match (a.downcast::<DateTime>(), b.downcast(), b.downcast::<Delta>()) {
        (Some(a), Some(b), _) => match a.since(t, b)? {
            Some(difference) => Ok(Delta::of(difference).into()),
            None => raise!(t, TypeError, "can't subtract offset-naive and offset-aware datetimes"),
        },
        (Some(when), _, Some(delta)) => shift(t, when, -delta.total()),
        _ => Ok(Value::not_implemented()),
    }
}

#[slot(DateTime, compare)]
fn compare(t: &Thread, this: &DateTime, other: &Value, op: Comparison) -> PyResult {
    let Some(other) = other.downcast::<DateTime>() else { return Ok(Value::not_implemented()) };
    if this.zoned().has_zone_of(other.zoned()) {
        return Ok(op.holds(&this.rank(), &other.rank()).into());
    }
    compare_between_zones(t, this, other, op)
}

#[inline(never)]
fn compare_between_zones(t: &Thread, this: &DateTime, other: &DateTime, op: Comparison) -> PyResult {
    let Some(difference) = this.since(t, other)? else { return zone::compare_unlike(t, op, "datetimes") };
    // Hashes ignore the fold, so a reading that depends on it cannot equal one in another zone.
    let is_excepted = difference == 0 && op.is_equality() && (this.depends_on_fold(t)? || other.depends_on_fold(t)?);
    Ok(op.holds(&(difference + i64::from(is_excepted)), &0).into())
}

#[slot(DateTime, hash)]
fn hash(t: &Thread, this: &DateTime) -> PyResult<i64> {
    crate::cached_hash(&this.date.hash, || match this.offset_with_fold(t, false)? {
        Some(offset) => delta::hash(t, &Delta::of(this.moment().microseconds() - offset)),
        None => Ok(hash_bytes(&this.packed()) as i64),
    })
}

#[slot(DateTime, repr)]
fn repr(t: &Thread, this: &DateTime) -> PyResult<String> {
    let Moment { day: Day { year, month, day }, clock } = this.moment();
    let (zone, fold) = (this.zoned().repr_argument(t)?, if this.fold { ", fold=1" } else { "" });
    Ok(format!("{}({year}, {month}, {day}, {}{fold}{zone})", this.class().name(), text::clock_arguments(clock)))
}

#[slot(DateTime, str)]
fn to_str(t: &Thread, this: &Value) -> PyResult {
    call_method!(t, this, "isoformat", intern!(" "))
}

/// Write the date, the character `sep` and the time, each as its own `isoformat` does.
#[method(DateTime, "isoformat(self, /, sep='T', timespec='auto')")]
fn iso_format(t: &Thread, this: &DateTime, separator: &Value, timespec: Option<&Value>) -> PyResult<TextBuf> {
    let separator = match separator.downcast::<Str>() {
        Some(text) if text.len() == 1 => text.as_text().at(0),
        Some(text) => raise!(
            t,
            TypeError,
            "isoformat() argument 1 must be a unicode character, not a string of length {}",
            text.len()
        ),
        None => {
            raise!(t, TypeError, "isoformat() argument 1 must be a unicode character, not {}", separator.type_name())
        }
    };
    let timespec = timespec.map(|given| text::argument(t, "isoformat", 2, given)).transpose()?;
    let mut out = TextBuf::from_latin1(text::iso_day(this.date.day()).into_bytes());
    out.push(separator);
    out.push_str(&text::iso_time(t, this.moment().clock, this.zoned(), timespec)?);
    Ok(out)
}

/// Write the date and time as C's `ctime` does.
#[method(DateTime, "ctime(self, /)")]
fn ctime(this: &DateTime) -> String {
    text::ctime(this.moment())
}

#[method(DateTime, "__reduce_ex__(self, protocol, /)")]
fn reduce_for_protocol(this: &DateTime, protocol: i32) -> Value {
    fields::reduce(this.class(), &mut this.packed(), this.fold.then_some(2), protocol, this.zone.as_ref())
}

#[method(DateTime, "__reduce__(self, /)")]
fn reduce(this: &DateTime) -> Value {
    reduce_for_protocol(this, 2)
}
