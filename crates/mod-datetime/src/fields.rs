//! The fields of dates and times: reading them from arguments, checking them, and packing them as objects and pickles do.

use crate::{DAY, SECOND};
use taipan_core::native::Signature;
use taipan_core::prelude::*;
pub use taipan_numeric::calendar::Date as Day;
use taipan_numeric::calendar::{self, MAX_ORDINAL, MAX_YEAR, MIN_YEAR};
pub use taipan_numeric::iso8601::Clock;

/// A pickle keeps the fold in the top bit of the month or the hour.
pub const PICKLED_FOLD: u8 = 0x80;

/// A reading of a calendar and a clock, in no particular zone.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Moment {
    pub day: Day,
    pub clock: Clock,
}

impl Moment {
    /// Counted from the start of ordinal 0.
    #[inline]
    pub fn microseconds(self) -> i64 {
        i64::from(self.day.ordinal()) * DAY + self.clock.microseconds()
    }

    #[inline]
    pub fn from_microseconds(t: &Thread, count: i128) -> PyResult<Self> {
        if !(DAY.into()..i128::from(MAX_ORDINAL + 1) * i128::from(DAY)).contains(&count) {
            raise!(t, OverflowError, "date value out of range");
        }
        Ok(Self { day: Day::from_ordinal((count as i64 / DAY) as i32), clock: clock_at(count as i64 % DAY) })
    }

    #[inline]
    pub fn plus(self, t: &Thread, microseconds: i128) -> PyResult<Self> {
        // Every month has 28 days, so within those the calendar has no say.
        let in_month = i128::from(i64::from(self.day.day) * DAY + self.clock.microseconds()) + microseconds;
        if (DAY.into()..i128::from(DAY * i64::from(self.day.day.max(28) + 1))).contains(&in_month) {
            let day = Day { day: (in_month as i64 / DAY) as u8, ..self.day };
            return Ok(Self { day, clock: clock_at(in_month as i64 % DAY) });
        }
        Self::from_microseconds(t, i128::from(self.microseconds()) + microseconds)
    }
}

/// The time that is this many microseconds after midnight.
#[inline]
pub fn clock_at(microseconds: i64) -> Clock {
    let (seconds, microsecond) =
        ((microseconds as u64 / SECOND as u64) as u32, (microseconds as u64 % SECOND as u64) as u32);
    Clock { hour: (seconds / 3600) as u8, minute: (seconds / 60 % 60) as u8, second: (seconds % 60) as u8, microsecond }
}

/// A constructor's parameters, of which the first `required` have no default and `fold` can only be named.
pub const fn constructor(parameters: &'static [&'static str], required: u32, positional: usize) -> Signature {
    let required = (1 << required) - 1;
    Signature {
        name: "function",
        parameters,
        required,
        positional_only: 0,
        positional,
        varargs: false,
        varkeywords: false,
    }
}

#[inline]
pub fn read_field(t: &Thread, value: &Value) -> PyResult<i32> {
    let number = number::to_i64(t, value)?;
    let problem = if number < 0 { "less than minimum" } else { "greater than maximum" };
    number.try_into().map_err(|_| error!(t, OverflowError, "signed integer is {problem}"))
}

/// Replaces each of `fields` for which there is an argument.
#[inline]
pub fn read_fields<const N: usize>(t: &Thread, mut fields: [i32; N], given: [Option<&Value>; N]) -> PyResult<[i32; N]> {
    for (field, value) in fields.iter_mut().zip(given) {
        *field = value.map_or(Ok(*field), |value| read_field(t, value))?;
    }
    Ok(fields)
}

#[inline]
pub fn day_fields(day: Day) -> [i32; 3] {
    [day.year, day.month.into(), day.day.into()]
}

#[inline]
pub fn clock_fields(clock: Clock) -> [i32; 4] {
    [clock.hour.into(), clock.minute.into(), clock.second.into(), clock.microsecond as i32]
}

#[inline(always)]
fn check_range(t: &Thread, name: &str, value: i32, least: i32, greatest: i32) -> PyResult<()> {
    if (least..=greatest).contains(&value) { Ok(()) } else { Err(out_of_range(t, name, value, least, greatest)) }
}

#[cold]
fn out_of_range(t: &Thread, name: &str, value: i32, least: i32, greatest: i32) -> Raised {
    error!(t, ValueError, "{name} must be in {least}..{greatest}, not {value}")
}

#[inline]
pub fn check_day(t: &Thread, [year, month, day]: [i32; 3]) -> PyResult<Day> {
    check_range(t, "year", year, MIN_YEAR, MAX_YEAR)?;
    check_range(t, "month", month, 1, 12)?;
    let last = calendar::days_in_month(year, month as u8);
    if !(1..=last.into()).contains(&day) {
        raise!(t, ValueError, "day {day} must be in range 1..{last} for month {month} in year {year}");
    }
    Ok(Day { year, month: month as u8, day: day as u8 })
}

#[inline]
pub fn check_clock(t: &Thread, [hour, minute, second, microsecond]: [i32; 4]) -> PyResult<Clock> {
    check_range(t, "hour", hour, 0, 23)?;
    check_range(t, "minute", minute, 0, 59)?;
    check_range(t, "second", second, 0, 59)?;
    check_range(t, "microsecond", microsecond, 0, 999_999)?;
    Ok(Clock { hour: hour as u8, minute: minute as u8, second: second as u8, microsecond: microsecond as u32 })
}

/// The `fold` argument, if there is one, and otherwise `default`.
#[inline]
pub fn read_fold(t: &Thread, given: Option<&Value>, default: bool) -> PyResult<bool> {
    match read_fields(t, [default.into()], [given])? {
        [fold @ (0 | 1)] => Ok(fold == 1),
        [other] => raise!(t, ValueError, "fold must be either 0 or 1, not {other}"),
    }
}

#[inline]
pub fn pack_day(day: Day) -> [u8; 4] {
    [(day.year >> 8) as u8, day.year as u8, day.month, day.day]
}

#[inline]
pub fn unpack_day([high, low, month, day]: [u8; 4]) -> Day {
    Day { year: u16::from_be_bytes([high, low]).into(), month, day }
}

#[inline]
pub fn pack_clock(clock: Clock) -> [u8; 6] {
    let [_, high, middle, low] = clock.microsecond.to_be_bytes();
    [clock.hour, clock.minute, clock.second, high, middle, low]
}

#[inline]
pub fn unpack_clock([hour, minute, second, high, middle, low]: [u8; 6]) -> Clock {
    Clock { hour, minute, second, microsecond: u32::from_be_bytes([0, high, middle, low]) }
}

/// The packed fields, if a constructor's first argument is a pickled state: `N` bytes, or as many Latin-1 characters
/// from an old pickle, whose field at `telltale` is `plausible`.
#[inline]
pub fn pickled_state<const N: usize>(
    t: &Thread,
    class_name: &str,
    state: &Value,
    (telltale, plausible): (usize, fn(u32) -> bool),
) -> PyResult<Option<[u8; N]>> {
    if let Some(bytes) = state.downcast::<Bytes>() {
        return Ok(<[u8; N]>::try_from(bytes.as_slice()).ok().filter(|bytes| plausible(bytes[telltale].into())));
    }
    let Some(text) = state.downcast().map(Str::as_text).filter(|text| text.len() == N && plausible(text.at(telltale)))
    else {
        return Ok(None);
    };
    if text.chars().any(|code| code > u8::MAX.into()) {
        raise!(
            t,
            ValueError,
            "Failed to encode latin1 string when unpickling a {class_name} object. \
             pickle.load(data, encoding='latin1') is assumed."
        );
    }
    Ok(Some(std::array::from_fn(|at| text.at(at) as u8)))
}

/// What `__reduce_ex__` gives for a time or a datetime. The fold, at `fold_at`, needs protocol 4.
pub fn reduce(class: &Type, packed: &mut [u8], fold_at: Option<usize>, protocol: i32, zone: Option<&Value>) -> Value {
    if let Some(at) = fold_at.filter(|_| protocol > 3) {
        packed[at] |= PICKLED_FOLD;
    }
    let state = Bytes::new(packed);
    (class, zone.map_or_else(|| tuple![&state], |zone| tuple![&state, zone])).into()
}

/// Calls a subclass with its fields, a zone, and the fold by name if it is set.
pub fn call_subclass(t: &Thread, class: &Type, fields: &[i32], zone: Option<Value>, fold: bool) -> PyResult {
    let values: Vec<Value> =
        fields.iter().map(|&field| field.into()).chain([zone.into()]).chain(fold.then(|| 1.into())).collect();
    let names = fold.then(|| tuple![intern!("fold")]);
    ops::call(t, &class.as_value(), Args::with_names(&values, names.as_deref()))
}
