//! Finding zones by key. A class gives the same zone for a key for as long as that zone lives.

use super::{Origin, ZoneInfo};
use taipan_core::import::import_attribute;
use taipan_core::prelude::*;

/// How many of the zones that were last asked for are kept alive.
const KEPT: usize = 8;

/// The cache of `ZoneInfo` itself. Each subclass has a `_weak_cache` instead.
struct Shared {
    weak: Field<Option<Value>>,
    /// By key, with the last to be asked for at the end.
    recent: Ref<Dict>,
}

static SHARED: PerInterpreter<Shared> = PerInterpreter::new(|| Shared { weak: Field::empty(), recent: Dict::new() });

fn new_weak_cache(t: &Thread) -> PyResult {
    call!(t, &import_attribute(t, "weakref", "WeakValueDictionary")?)
}

fn recent_of(class: &Type) -> Option<&'static Dict> {
    class.is(ZoneInfo::static_type()).then(|| &*SHARED.recent)
}

fn weak_cache_of(t: &Thread, class: &Type) -> PyResult {
    if !class.is(ZoneInfo::static_type()) {
        return ops::get_attribute(t, &class.as_value(), intern!("_weak_cache"));
    }
    if !SHARED.weak.is_set() {
        // Another thread may get there first, while this one imports.
        let made = new_weak_cache(t)?;
        SHARED.weak.set(SHARED.weak.get().or(Some(made)));
    }
    Ok(SHARED.weak.get().into())
}

fn load(t: &Thread, class: &Type, key: &Value, origin: Origin) -> PyResult {
    let file = match call!(t, &import_attribute(t, "zoneinfo._tzpath", "find_tzfile")?, key)?.unless_none() {
        Some(path) => call!(t, &import_attribute(t, "_io", "open")?, path, "rb")?,
        None => call!(t, &import_attribute(t, "zoneinfo._common", "load_tzdata")?, key)?,
    };
    let close = || call_method!(t, &file, "close");
    match ZoneInfo::read(t, class, &file, key.clone(), origin) {
        Ok(zone) => close().map(|_| zone),
        Err(raised) => t.preserving_exception(|| close().and(Err(raised))),
    }
}

#[slot(ZoneInfo, new, "ZoneInfo(key)")]
fn find(t: &Thread, class: &Type, key: &Value) -> PyResult {
    let recent = recent_of(class).filter(|_| key.is_exactly::<Str>());
    let zone = match recent.map_or(Ok(None), |recent| recent.remove(t, key))? {
        Some(zone) => zone,
        None => find_in_weak_cache(t, class, key)?,
    };
    if let Some(recent) = recent {
        recent.set(t, key.clone(), zone.clone())?;
        if recent.len() > KEPT {
            recent.pop_first();
        }
    }
    Ok(zone)
}

fn find_in_weak_cache(t: &Thread, class: &Type, key: &Value) -> PyResult {
    let cache = weak_cache_of(t, class)?;
    let mut zone = call_method!(t, &cache, "get", key, Value::none())?;
    if zone.is_none() {
        zone = call_method!(t, &cache, "setdefault", key, load(t, class, key, Origin::Cache)?)?;
    }
    if !zone.class().is_subtype(class) {
        let (found, key) = (zone.class().full_name(), ops::repr(t, key)?);
        raise!(t, RuntimeError, "Unexpected instance of {found} in {} weak cache for key {key}", class.short_name());
    }
    Ok(zone)
}

/// Read the zone that has a key, without looking in the cache or adding to it.
#[class_method(ZoneInfo, "no_cache(cls, /, key)")]
fn no_cache(t: &Thread, class: &Type, key: &Value) -> PyResult {
    load(t, class, key, Origin::Key)
}

/// Forget the zones that have the given keys, or all of them.
#[class_method(ZoneInfo, "clear_cache(cls, /, *, only_keys=None)")]
fn clear_cache(t: &Thread, class: &Type, keys: Option<&Value>) -> PyResult<()> {
    let (cache, recent) = (weak_cache_of(t, class)?, recent_of(class));
    let Some(keys) = keys else {
        recent.inspect(|recent| recent.clear());
        return call_method!(t, &cache, "clear").map(drop);
    };
    ops::for_each(t, keys, |key| {
        recent.map(|recent| recent.remove(t, &key)).transpose()?;
        call_method!(t, &cache, "pop", key, Value::none()).map(drop)
    })
}

/// Remake a zone that was pickled.
#[class_method(ZoneInfo, "_unpickle(cls, key, from_cache, /)")]
fn unpickle(t: &Thread, class: &Type, key: &Value, from_cache: bool) -> PyResult {
    if from_cache { call!(t, &class.as_value(), key) } else { no_cache(t, class, key) }
}

/// Give a subclass a cache of its own.
#[class_method(ZoneInfo, "__init_subclass__(cls, /, *args, **kwargs)")]
fn init_subclass(t: &Thread, class: &Type, _args: Args) -> PyResult<()> {
    ops::set_attribute(t, &class.as_value(), intern!("_weak_cache"), &new_weak_cache(t)?)
}
