//! The classes `tzinfo` and `timezone`, and the questions that times put to a zone.

use crate::datetime::{self, DateTime};
use crate::delta::{self, Delta};
use crate::zoneinfo::ZoneInfo;
use crate::{DAY, SECOND, text};
use std::cell::OnceCell;
use taipan_core::prelude::*;

static UTC: Global<OnceCell<Ref<FixedZone>>> = Global::new(OnceCell::new());

/// The base of the classes that describe time zones.
#[class("datetime.tzinfo", subclassable)]
pub struct TzInfo {
    header: Header,
}

impl TzInfo {
    pub fn payload() -> Self {
        Self { header: Header::new() }
    }
}

/// A time zone whose offset from UTC never changes.
#[class("datetime.timezone", base = TzInfo, acyclic)]
pub struct FixedZone {
    base: TzInfo,
    pub offset: Ref<Delta>,
    name: Option<Ref<Str>>,
}

impl FixedZone {
    fn unchecked(offset: Ref<Delta>, name: Option<Ref<Str>>) -> Ref<Self> {
        Self { base: TzInfo::payload(), offset, name }.allocate()
    }

    pub fn create(t: &Thread, offset: Ref<Delta>, name: Option<Ref<Str>>) -> PyResult {
        check_offset(t, &offset)?;
        Ok(if name.is_none() && offset.total() == 0 { utc() } else { Self::unchecked(offset, name).into() })
    }

    fn is_utc(&self) -> bool {
        self.as_value().is(&utc())
    }
}

pub fn utc() -> Value {
    UTC.get_or_init(|| FixedZone::unchecked(Delta::of(0), None)).to_value()
}

/// Checks a `tzinfo` argument.
pub fn read(t: &Thread, given: Option<&Value>) -> PyResult<Option<Value>> {
    match given.and_then(Value::unless_none) {
        Some(other) if !other.is_instance::<TzInfo>() => {
            raise!(
                t,
                TypeError,
                "tzinfo argument must be None or of a tzinfo subclass, not type '{}'",
                other.type_name()
            )
        }
        zone => Ok(zone.cloned()),
    }
}

/// Checks the zone in a pickle.
pub fn read_pickled(t: &Thread, given: Option<&Value>) -> PyResult<Option<Value>> {
    t.catch::<exception::TypeError, _>(read(t, given))?.ok_or_else(|| error!(t, TypeError, "bad tzinfo state arg"))
}

fn check_offset(t: &Thread, offset: &Delta) -> PyResult<()> {
    if offset.total().abs() >= DAY.into() {
        raise!(
            t,
            ValueError,
            "offset must be a timedelta strictly between -timedelta(hours=24) and timedelta(hours=24), not {}",
            delta::repr(offset)
        );
    }
    Ok(())
}

/// A zone, or none, with what its methods are asked about: a datetime, or `None` for a time.
#[derive(Clone, Copy)]
pub struct Zoned<'a> {
    pub zone: Option<&'a Value>,
    pub subject: Option<&'a DateTime>,
}

impl Zoned<'_> {
    fn ask(self, t: &Thread, method: &Str) -> PyResult {
        self.zone.map_or(Ok(Value::none()), |zone| ops::call_method(t, zone, method, Args::new(&[self.subject.into()])))
    }

    fn ask_for_offset(self, t: &Thread, method: &Str) -> PyResult<Option<Ref<Delta>>> {
        match self.ask(t, method)?.into_ref::<Delta>() {
            Ok(offset) => check_offset(t, &offset).map(|()| Some(offset)),
            Err(other) if other.is_none() => Ok(None),
            Err(other) => {
                raise!(t, TypeError, "tzinfo.{method}() must return None or timedelta, not '{}'", other.type_name())
            }
        }
    }

    pub fn utc_offset(self, t: &Thread) -> PyResult<Option<Ref<Delta>>> {
        let Some(zone) = self.zone else { return Ok(None) };
        if let Some(fixed) = zone.downcast_exact::<FixedZone>() {
            return Ok(Some(fixed.offset.clone()));
        }
        let Some((named, when)) = zone.downcast_exact::<ZoneInfo>().zip(self.subject) else {
            return self.ask_for_offset(t, intern!("utcoffset"));
        };
        let offset = &named.history.at_reading(when.moment(), when.fold).offset;
        check_offset(t, offset).map(|()| Some(offset.clone()))
    }

    /// The offset from UTC in microseconds.
    pub fn offset(self, t: &Thread) -> PyResult<Option<i64>> {
        Ok(self.utc_offset(t)?.map(|offset| offset.total() as i64))
    }

    pub fn dst(self, t: &Thread) -> PyResult<Option<Ref<Delta>>> {
        self.ask_for_offset(t, intern!("dst"))
    }

    pub fn name(self, t: &Thread) -> PyResult {
        match self.ask(t, intern!("tzname"))? {
            name if name.is_none() || name.is_instance::<Str>() => Ok(name),
            other => raise!(t, TypeError, "tzinfo.tzname() must return None or a string, not '{}'", other.type_name()),
        }
    }

    /// The offsets that put two readings on one time line: zero if they share a zone or are both naive.
    /// `None` if only one is naive.
    pub fn offsets_with(self, t: &Thread, other: Self) -> PyResult<Option<(i64, i64)>> {
        if self.has_zone_of(other) {
            return Ok(Some((0, 0)));
        }
        Ok(match (self.offset(t)?, other.offset(t)?) {
            (None, None) => Some((0, 0)),
            (mine, theirs) => mine.zip(theirs),
        })
    }

    /// Whether asking the zone runs no Python.
    pub fn is_native(self) -> bool {
        self.zone.is_none_or(|zone| zone.is_exactly::<FixedZone>() || zone.is_exactly::<ZoneInfo>())
    }

    #[inline]
    pub fn has_zone_of(self, other: Self) -> bool {
        self.zone.map(Value::word) == other.zone.map(Value::word)
    }

    /// How a `repr` mentions the zone.
    pub fn repr_argument(self, t: &Thread) -> PyResult<String> {
        self.zone.map_or(Ok(String::new()), |zone| Ok(format!(", tzinfo={}", ops::repr(t, zone)?)))
    }
}

/// The result of comparing a naive reading with an aware one.
pub fn compare_unlike(t: &Thread, op: Comparison, kind: &str) -> PyResult {
    if !op.is_equality() {
        raise!(t, TypeError, "can't compare offset-naive and offset-aware {kind}");
    }
    Ok((op == Comparison::Ne).into())
}

#[slot(TzInfo, new)]
fn new(class: &Type, _args: Args) -> Ref<TzInfo> {
    TzInfo::payload().allocate_as(class)
}

/// Give the zone's name at a datetime, or None.
#[method(TzInfo, "tzname(self, dt, /)")]
fn abstract_name(t: &Thread, _this: &Value, _when: &Value) -> PyResult {
    raise!(t, NotImplementedError, "a tzinfo subclass must implement tzname()")
}

/// Give how far ahead of UTC the zone is at a datetime, or None.
#[method(TzInfo, "utcoffset(self, dt, /)")]
fn abstract_offset(t: &Thread, _this: &Value, _when: &Value) -> PyResult {
    raise!(t, NotImplementedError, "a tzinfo subclass must implement utcoffset()")
}

/// Give the part of the offset at a datetime that is for daylight saving, or None.
#[method(TzInfo, "dst(self, dt, /)")]
fn abstract_dst(t: &Thread, _this: &Value, _when: &Value) -> PyResult {
    raise!(t, NotImplementedError, "a tzinfo subclass must implement dst()")
}

pub fn own_datetime<'a>(t: &Thread, this: &Value, given: &'a Value) -> PyResult<&'a DateTime> {
    let Some(when) = given.downcast::<DateTime>() else { raise!(t, TypeError, "fromutc: argument must be a datetime") };
    if !when.zoned().zone.is_some_and(|zone| zone.is(this)) {
        raise!(t, ValueError, "fromutc: dt.tzinfo is not self");
    }
    Ok(when)
}

/// Take a datetime in this zone whose fields show UTC, and give the one whose fields show local time.
#[method(TzInfo, "fromutc(self, dt, /)")]
fn from_utc(t: &Thread, this: &Value, given: &Value) -> PyResult {
    let when = own_datetime(t, this, given)?;
    let Some(offset) = when.zoned().utc_offset(t)? else {
        raise!(t, ValueError, "fromutc: non-None utcoffset() result required")
    };
    let Some(saving) = when.zoned().dst(t)? else { raise!(t, ValueError, "fromutc: non-None dst() result required") };
    let standard = datetime::shift(t, when, offset.total() - saving.total())?;
    let Some(shifted) = standard.downcast::<DateTime>() else {
        raise!(t, TypeError, "fromutc: argument must be a datetime")
    };
    match (Zoned { subject: Some(shifted), ..when.zoned() }).dst(t)?.map(|saving| saving.total()) {
        Some(0) => Ok(standard),
        Some(saving) => datetime::shift(t, shifted, saving),
        None => raise!(t, ValueError, "fromutc: tz.dst() gave inconsistent results; cannot convert"),
    }
}

#[method(TzInfo, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &Value) -> PyResult {
    let args = ops::find_attribute(t, this, intern!("__getinitargs__"))?
        .map_or(Ok(Tuple::empty().into()), |method| call!(t, &method))?;
    let state = call_method!(t, this, "__getstate__")?;
    Ok((this.class(), args, state).into())
}

#[slot(FixedZone, new, "timezone(offset, name=?)")]
fn new_fixed(t: &Thread, _class: &Type, offset: &Value, name: Option<&Value>) -> PyResult {
    let offset = text::argument::<Delta>(t, "timezone", 1, offset)?.to_ref();
    FixedZone::create(t, offset, name.map(|name| text::argument(t, "timezone", 2, name).map(Str::to_ref)).transpose()?)
}

#[class_init(FixedZone)]
fn add_constants(_t: &Thread, namespace: &Dict) -> PyResult<()> {
    const WIDEST: i64 = DAY - 60 * SECOND;
    namespace.set_str(intern!("utc"), utc());
    namespace.set_str(intern!("min"), FixedZone::unchecked(Delta::of(-WIDEST), None).into());
    namespace.set_str(intern!("max"), FixedZone::unchecked(Delta::of(WIDEST), None).into());
    Ok(())
}

#[slot(FixedZone, compare)]
fn compare(this: &FixedZone, other: &Value, op: Comparison) -> Value {
    let other = other.downcast::<FixedZone>().filter(|_| op.is_equality());
    other.map_or_else(Value::not_implemented, |other| op.holds(&this.offset.total(), &other.offset.total()).into())
}

#[slot(FixedZone, hash)]
fn hash(t: &Thread, this: &FixedZone) -> PyResult<i64> {
    delta::hash(t, &this.offset)
}

#[slot(FixedZone, repr)]
fn repr(t: &Thread, this: &FixedZone) -> PyResult<String> {
    let class = this.class().name();
    Ok(match &this.name {
        _ if this.is_utc() => format!("{class}.utc"),
        Some(name) => {
            format!("{class}({}, {})", ops::repr(t, &this.offset.as_value())?, ops::repr(t, &name.as_value())?)
        }
        None => format!("{class}({})", ops::repr(t, &this.offset.as_value())?),
    })
}

#[slot(FixedZone, str)]
fn to_str(this: &FixedZone) -> Value {
    this.name.as_ref().map(Value::from).unwrap_or_else(|| {
        let mut name = String::from("UTC");
        text::write_offset(&mut name, Some(this.offset.total() as i64).filter(|&offset| offset != 0), ":");
        name.into()
    })
}

fn check_subject(t: &Thread, method: &str, when: &Value) -> PyResult<()> {
    if !when.is_none() && !when.is_instance::<DateTime>() {
        raise!(t, TypeError, "{method}(dt) argument must be a datetime instance or None, not {}", when.type_name());
    }
    Ok(())
}

/// Give the name that the zone was made with, or one made from its offset.
#[method(FixedZone, "tzname(self, dt, /)")]
fn fixed_name(t: &Thread, this: &FixedZone, when: &Value) -> PyResult {
    check_subject(t, "tzname", when).map(|()| to_str(this))
}

/// Give the zone's offset.
#[method(FixedZone, "utcoffset(self, dt, /)")]
fn fixed_offset(t: &Thread, this: &FixedZone, when: &Value) -> PyResult {
    check_subject(t, "utcoffset", when).map(|()| this.offset.to_value())
}

/// Give None, since the zone knows nothing of daylight saving.
#[method(FixedZone, "dst(self, dt, /)")]
fn fixed_dst(t: &Thread, _this: &Value, when: &Value) -> PyResult<()> {
    check_subject(t, "dst", when)
}

/// Add the offset to a datetime in this zone.
#[method(FixedZone, "fromutc(self, dt, /)")]
fn fixed_from_utc(t: &Thread, this: &FixedZone, given: &Value) -> PyResult {
    datetime::shift(t, own_datetime(t, &this.as_value(), given)?, this.offset.total())
}

#[method(FixedZone, "__getinitargs__(self, /)")]
fn init_arguments(this: &FixedZone) -> Ref<Tuple> {
    this.name.as_ref().map_or_else(|| tuple![&this.offset], |name| tuple![&this.offset, name])
}
