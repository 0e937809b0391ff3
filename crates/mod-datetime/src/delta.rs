//! The class `timedelta`.

use crate::{DAY, SECOND, attributes, fields};
use std::cell::Cell;
use taipan_core::Float;
use taipan_core::number::{BigInt, OrRaise};
use taipan_core::prelude::*;
use taipan_numeric::{Error, big, small};

const MAX_DAYS: i32 = 999_999_999;

/// A length of time, to the microsecond.
#[class("datetime.timedelta", subclassable)]
pub struct Delta {
    header: Header,
    hash: Cell<i64>,
    /// Only this field can be negative; the others are less than a day and less than a second.
    days: i32,
    seconds: i32,
    microseconds: i32,
}

impl Delta {
    fn from_parts(days: i32, rest: i64) -> Self {
        Self {
            header: Header::new(),
            hash: Cell::new(-1),
            days,
            seconds: (rest / SECOND) as i32,
            microseconds: (rest % SECOND) as i32,
        }
    }

    /// Any number of microseconds that fits a word is in range.
    pub fn of(microseconds: i64) -> Ref<Self> {
        Self::from_parts(microseconds.div_euclid(DAY) as i32, microseconds.rem_euclid(DAY)).allocate()
    }

    fn checked(t: &Thread, total: i128) -> PyResult<Self> {
        let (days, rest) = match i64::try_from(total) {
            Ok(total) => (total.div_euclid(DAY).into(), total.rem_euclid(DAY)),
            Err(_) => (total.div_euclid(DAY.into()), total.rem_euclid(DAY.into()) as i64),
        };
        match i32::try_from(days) {
            Ok(days) if (-MAX_DAYS..=MAX_DAYS).contains(&days) => Ok(Self::from_parts(days, rest)),
            Ok(days) => raise!(t, OverflowError, "days={days}; must have magnitude <= {MAX_DAYS}"),
            Err(_) => raise!(t, OverflowError, "Python int too large to convert to C int"),
        }
    }

    pub fn from_fields(t: &Thread, class: &Type, days: i32, seconds: i32, microseconds: i32) -> PyResult<Ref<Self>> {
        let rest = i64::from(seconds) * SECOND + i64::from(microseconds);
        Ok(Self::checked(t, i128::from(days) * i128::from(DAY) + i128::from(rest))?.allocate_as(class))
    }

    pub fn days(&self) -> i32 {
        self.days
    }

    /// In microseconds.
    #[inline]
    pub fn total(&self) -> i128 {
        i128::from(self.days) * i128::from(DAY)
            + i128::from(i64::from(self.seconds) * SECOND + i64::from(self.microseconds))
    }
}

fn make(t: &Thread, total: i128) -> PyResult {
    Ok(Delta::checked(t, total)?.allocate().into())
}

fn clamp(total: BigInt) -> i128 {
    i128::try_from(total).unwrap_or(i128::MAX)
}

/// Sums a constructor's arguments exactly, but for the fractions of a microsecond in floats.
#[derive(Default)]
struct Total {
    whole: BigInt,
    fraction: f64,
}

impl Total {
    fn add(&mut self, t: &Thread, name: &str, amount: &Value, unit: i64) -> PyResult<()> {
        if let Some(count) = number::as_big(amount) {
            self.whole += count * unit;
        } else if let Some(count) = number::as_f64(amount) {
            self.whole += big::from_f64(count).or_raise(t)? * unit;
            let rest = count.fract() * unit as f64;
            self.whole += rest as i64;
            self.fraction += rest.fract();
        } else {
            raise!(t, TypeError, "unsupported type for timedelta {name} component: {}", amount.type_name());
        }
        Ok(())
    }

    /// A tie goes to the even total.
    fn rounded(self) -> i128 {
        let whole = clamp(self.whole);
        let parity = (whole & 1) as f64;
        let nearest = if self.fraction.fract().abs() == 0.5 {
            (self.fraction + parity).round_ties_even() - parity
        } else {
            self.fraction.round()
        };
        whole.saturating_add(nearest as i128)
    }
}

#[slot(Delta, new)]
#[slot(Delta, construct)]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<Delta>> {
    const NAMES: [&str; 7] = ["days", "seconds", "microseconds", "milliseconds", "minutes", "hours", "weeks"];
    const UNITS: [i64; 7] = [DAY, SECOND, 1, 1000, 60 * SECOND, 3600 * SECOND, 7 * DAY];
    /// From the smallest unit, which decides how the fractions round.
    const ORDER: [usize; 7] = [2, 3, 1, 4, 5, 0, 6];
    static SIGNATURE: taipan_core::native::Signature =
        taipan_core::native::Signature { name: "__new__", ..fields::constructor(&NAMES, 0, 7) };
    let given = SIGNATURE.bind::<7>(t, &class.as_value(), args)?;
    let mut amounts = ORDER.into_iter().filter_map(|at| Some((at, given[at]?)));
    let plain = amounts.clone().map(|(at, amount)| Some(i128::from(amount.as_small()?) * i128::from(UNITS[at]))).sum();
    let total = match plain {
        Some(total) => total,
        None => {
            let mut total = Total::default();
            amounts.try_for_each(|(at, amount)| total.add(t, NAMES[at], amount, UNITS[at]))?;
            total.rounded()
        }
    };
    Ok(Delta::checked(t, total)?.allocate_as(class))
}

#[class_init(Delta)]
fn add_limits(_t: &Thread, namespace: &Dict) -> PyResult<()> {
    crate::add_limits(
        namespace,
        Delta::from_parts(-MAX_DAYS, 0).allocate().into(),
        Delta::from_parts(MAX_DAYS, DAY - 1).allocate().into(),
        1,
    );
    taipan_core::descriptor::present_as_members(namespace, &["days", "seconds", "microseconds"]);
    Ok(())
}

attributes! { Delta, |this|
    days "days": this.days;
    seconds "seconds": this.seconds;
    microseconds "microseconds": this.microseconds;
}

fn total_of(value: &Value) -> Option<i128> {
    value.downcast().map(Delta::total)
}

/// Declines unless both operands are durations.
fn with_totals(a: &Value, b: &Value, operation: impl FnOnce(i128, i128) -> PyResult) -> PyResult {
    total_of(a).zip(total_of(b)).map_or_else(|| Ok(Value::not_implemented()), |(a, b)| operation(a, b))
}

#[slot(Delta, add)]
fn add(t: &Thread, a: &Value, b: &Value) -> PyResult {
    with_totals(a, b, |a, b| make(t, a + b))
}

#[slot(Delta, subtract)]
fn subtract(t: &Thread, a: &Value, b: &Value) -> PyResult {
    with_totals(a, b, |a, b| make(t, a - b))
}

/// An int or a float as a numerator and a denominator.
fn ratio(t: &Thread, factor: &Value) -> PyResult<Option<(BigInt, BigInt)>> {
    if !factor.is_instance::<Float>() {
        return Ok(number::as_big(factor).map(|int| (int, BigInt::ONE)));
    }
    let result = call_method!(t, factor, "as_integer_ratio")?;
    match result.downcast().map(Tuple::as_slice) {
        Some([numerator, denominator]) => Ok(Some((number::to_big(t, numerator)?, number::to_big(t, denominator)?))),
        Some(_) => raise!(t, ValueError, "as_integer_ratio() must return a 2-tuple"),
        None => raise!(
            t,
            TypeError,
            "unexpected return type from as_integer_ratio(): expected tuple, not '{}'",
            result.type_name()
        ),
    }
}

fn scale(t: &Thread, total: i128, ratio: Option<(BigInt, BigInt)>) -> PyResult {
    let Some((numerator, denominator)) = ratio else { return Ok(Value::not_implemented()) };
    make(t, clamp(big::div_mod_nearest(&(numerator * total), &denominator).or_raise(t)?.0))
}

#[slot(Delta, multiply)]
fn multiply(t: &Thread, a: &Value, b: &Value) -> PyResult {
    let Some((total, factor)) = total_of(a).zip(Some(b)).or(total_of(b).zip(Some(a))) else {
        return Ok(Value::not_implemented());
    };
    match factor.as_small() {
        Some(factor) => make(t, total.saturating_mul(factor.into())),
        None => scale(t, total, ratio(t, factor)?),
    }
}

pub fn divide_totals(t: &Thread, a: i128, b: i128) -> PyResult<f64> {
    let in_words = a.try_into().ok().zip(b.try_into().ok()).and_then(|(a, b)| small::true_div(a, b));
    in_words.map_or_else(|| big::true_div(&a.into(), &b.into()).or_raise(t), Ok)
}

#[slot(Delta, true_divide)]
fn true_divide(t: &Thread, a: &Value, b: &Value) -> PyResult {
    match (total_of(a), total_of(b)) {
        (Some(a), Some(b)) => divide_totals(t, a, b).map(Value::from),
        (Some(a), None) => scale(t, a, ratio(t, b)?.map(|(numerator, denominator)| (denominator, numerator))),
        _ => Ok(Value::not_implemented()),
    }
}

fn div_mod(t: &Thread, a: i128, b: i128) -> PyResult<(i128, i128)> {
    small::wide_div_mod(a, b).ok_or(Error::DIVISION_BY_ZERO).or_raise(t)
}

#[slot(Delta, floor_divide)]
fn floor_divide(t: &Thread, a: &Value, b: &Value) -> PyResult {
    match total_of(a) {
        Some(a) if number::is_int(b) => make(t, div_mod(t, a, number::to_i128_clamped(t, b)?)?.0),
        _ => with_totals(a, b, |a, b| Ok(div_mod(t, a, b)?.0.into())),
    }
}

#[slot(Delta, remainder)]
fn remainder(t: &Thread, a: &Value, b: &Value) -> PyResult {
    with_totals(a, b, |a, b| make(t, div_mod(t, a, b)?.1))
}

#[slot(Delta, divmod)]
fn divmod(t: &Thread, a: &Value, b: &Value) -> PyResult {
    with_totals(a, b, |a, b| div_mod(t, a, b).and_then(|(quotient, rest)| Ok((quotient, make(t, rest)?).into())))
}

#[slot(Delta, negative)]
fn negative(t: &Thread, this: &Delta) -> PyResult {
    make(t, -this.total())
}

#[slot(Delta, positive)]
fn positive(t: &Thread, this: &Delta) -> PyResult {
    make(t, this.total())
}

#[slot(Delta, absolute)]
fn absolute(t: &Thread, this: &Delta) -> PyResult {
    make(t, this.total().abs())
}

#[slot(Delta, truth)]
fn truth(this: &Delta) -> bool {
    this.total() != 0
}

#[slot(Delta, compare)]
fn compare(this: &Value, other: &Value, op: Comparison) -> PyResult {
    with_totals(this, other, |a, b| Ok(op.holds(&a, &b).into()))
}

#[slot(Delta, hash)]
pub fn hash(t: &Thread, this: &Delta) -> PyResult<i64> {
    crate::cached_hash(&this.hash, || ops::hash(t, &(this.days, this.seconds, this.microseconds).into()))
}

#[slot(Delta, repr)]
pub fn repr(this: &Delta) -> String {
    let parts = [("days", this.days), ("seconds", this.seconds), ("microseconds", this.microseconds)];
    let shown: Vec<_> =
        parts.iter().filter(|(_, amount)| *amount != 0).map(|(name, amount)| format!("{name}={amount}")).collect();
    format!("{}({})", this.class().name(), if shown.is_empty() { "0".into() } else { shown.join(", ") })
}

#[slot(Delta, str)]
fn to_str(this: &Delta) -> String {
    let Delta { days, seconds, microseconds, .. } = *this;
    let days =
        if days == 0 { String::new() } else { format!("{days} day{}, ", if days.abs() == 1 { "" } else { "s" }) };
    let fraction = if microseconds == 0 { String::new() } else { format!(".{microseconds:06}") };
    format!("{days}{}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// Give the whole length in seconds, as a float.
#[method(Delta, "total_seconds(self, /)")]
fn total_seconds(t: &Thread, this: &Delta) -> PyResult<f64> {
    divide_totals(t, this.total(), SECOND.into())
}

#[method(Delta, "__reduce__(self, /)")]
fn reduce(this: &Delta) -> Value {
    (this.class(), (this.days, this.seconds, this.microseconds)).into()
}
