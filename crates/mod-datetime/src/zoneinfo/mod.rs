//! The module `_zoneinfo`: the zones of the IANA database. The package `zoneinfo` finds and unpacks their files.

mod cache;
mod history;
mod rule;

use crate::datetime::{self, DateTime};
use crate::fields::{self, Day, Moment};
use crate::zone::{self, TzInfo};
use history::{History, Setting};
use taipan_core::import::import_attribute;
use taipan_core::prelude::*;
use taipan_numeric::calendar::MAX_ORDINAL;

native_module!(ZONEINFO, "_zoneinfo", "The native class behind the zoneinfo package.");

#[module_init(ZONEINFO)]
fn initialize(t: &Thread, module: &Module) -> PyResult<()> {
    if !import_attribute(t, "datetime", "tzinfo")?.is(&TzInfo::static_type().as_value()) {
        raise!(t, ImportError, "_zoneinfo needs the datetime module to be using _datetime");
    }
    module.add_class::<ZoneInfo>();
    Ok(())
}

/// A time zone of the IANA database, found by a key such as 'Europe/Paris'.
#[class("zoneinfo.ZoneInfo", base = TzInfo, subclassable, weakref)]
pub struct ZoneInfo {
    base: TzInfo,
    key: Value,
    origin: Origin,
    pub history: History,
}

enum Origin {
    Cache,
    Key,
    /// With the file's `repr`.
    File(String),
}

impl Trace for Origin {
    const HOLDS_REFERENCES: bool = false;
}

impl ZoneInfo {
    fn read(t: &Thread, class: &Type, file: &Value, key: Value, origin: Origin) -> PyResult {
        let history = History::read(t, file)?;
        Ok(Self { base: TzInfo::payload(), key, origin, history }.allocate_as(class).into())
    }

    /// A time, which has no date, passes `None`.
    #[inline]
    fn setting_for(&self, t: &Thread, when: &Value) -> PyResult<Option<&Setting>> {
        let (moment, fold) = match when.downcast::<DateTime>() {
            Some(when) => (when.moment(), when.fold),
            None if when.is_none() => return Ok(self.history.constant()),
            None => reading_of_lookalike(t, when)?,
        };
        Ok(Some(self.history.at_reading(moment, fold)))
    }

    /// What the zone's clocks show when UTC is `moment`, with the fold.
    #[inline]
    pub fn localize(&self, t: &Thread, moment: Moment) -> PyResult<(Moment, bool)> {
        let (setting, fold) = self.history.at_instant(moment);
        Ok((moment.plus(t, setting.offset.total())?, fold))
    }
}

/// Reads an object that stands in for a datetime.
#[cold]
fn reading_of_lookalike(t: &Thread, when: &Value) -> PyResult<(Moment, bool)> {
    let ordinal = fields::read_field(t, &call_method!(t, when, "toordinal")?)?;
    let field = |name| fields::read_field(t, &ops::get_attribute(t, when, name)?);
    let clock =
        fields::check_clock(t, [field(intern!("hour"))?, field(intern!("minute"))?, field(intern!("second"))?, 0])?;
    let fold = ops::find_attribute(t, when, intern!("fold"))?;
    let day = Day::from_ordinal(ordinal.clamp(1, MAX_ORDINAL));
    Ok((Moment { day, clock }, fields::read_fold(t, fold.as_ref(), false)?))
}

/// Read a zone from a binary TZif file. The key is only for show.
#[class_method(ZoneInfo, "from_file(cls, file_obj, /, key=None)")]
fn from_file(t: &Thread, class: &Type, file: &Value, key: Option<Value>) -> PyResult {
    ZoneInfo::read(t, class, file, key.into(), Origin::File(ops::repr(t, file)?.to_string()))
}

#[getter(ZoneInfo, "key")]
fn key(this: &ZoneInfo) -> Value {
    this.key.clone()
}

#[class_init(ZoneInfo)]
fn add_members(_t: &Thread, namespace: &Dict) -> PyResult<()> {
    taipan_core::descriptor::present_as_members(namespace, &["key"]);
    Ok(())
}

/// Give how far ahead of UTC the zone is at a datetime.
#[method(ZoneInfo, "utcoffset(self, dt, /)")]
fn utc_offset(t: &Thread, this: &ZoneInfo, when: &Value) -> PyResult {
    Ok(this.setting_for(t, when)?.map(|setting| &setting.offset).into())
}

/// Give the part of the offset at a datetime that is for daylight saving.
#[method(ZoneInfo, "dst(self, dt, /)")]
fn dst(t: &Thread, this: &ZoneInfo, when: &Value) -> PyResult {
    Ok(this.setting_for(t, when)?.map(|setting| &setting.saving).into())
}

/// Give the zone's abbreviation at a datetime.
#[method(ZoneInfo, "tzname(self, dt, /)")]
fn name(t: &Thread, this: &ZoneInfo, when: &Value) -> PyResult {
    Ok(this.setting_for(t, when)?.map(|setting| &setting.name).into())
}

/// Take a datetime in this zone whose fields show UTC, and give the one whose fields show local time.
#[method(ZoneInfo, "fromutc(self, dt, /)")]
fn from_utc(t: &Thread, this: &ZoneInfo, given: &Value) -> PyResult {
    let when = zone::own_datetime(t, &this.as_value(), given)?;
    if given.is_exactly::<DateTime>() {
        let (moment, fold) = this.localize(t, when.moment())?;
        return datetime::make(t, when.class(), moment, Some(this.to_value()), fold);
    }
    // A subclass may have its own addition.
    let (setting, fold) = this.history.at_instant(when.moment());
    let local = ops::add(t, given, &setting.offset.as_value())?;
    if !fold {
        return Ok(local);
    }
    ops::call_method(t, &local, intern!("replace"), Args::with_names(&[1.into()], Some(&tuple![intern!("fold")])))
}

#[slot(ZoneInfo, repr)]
fn repr(t: &Thread, this: &ZoneInfo) -> PyResult<String> {
    Ok(match &this.origin {
        Origin::File(file) if this.key.is_none() => format!("{}.from_file({file})", this.class().name()),
        _ => format!("{}(key={})", this.class().name(), ops::repr(t, &this.key)?),
    })
}

#[slot(ZoneInfo, str)]
fn to_str(t: &Thread, this: &ZoneInfo) -> PyResult {
    this.key.unless_none().map_or_else(|| repr(t, this).map(Value::from), |key| Ok(key.clone()))
}

#[method(ZoneInfo, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &ZoneInfo) -> PyResult {
    if let Origin::File(_) = this.origin {
        let error = import_attribute(t, "pickle", "PicklingError")?;
        return Err(exception::raise_object(
            t,
            &call!(t, &error, "Cannot pickle a ZoneInfo file from a file stream.")?,
        ));
    }
    let from_cache = u8::from(matches!(this.origin, Origin::Cache));
    Ok((ops::get_attribute(t, &this.as_value(), intern!("_unpickle"))?, (&this.key, from_cache)).into())
}
