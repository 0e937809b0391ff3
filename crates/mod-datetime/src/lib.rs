//! `_datetime` and `_zoneinfo`. The payloads are laid out as in CPython's `datetime.h`, whose macros read them.
//!
//! All arithmetic is on counts of microseconds, and objects are unpacked to plain values first.
#![forbid(unsafe_code)]

mod date;
mod datetime;
mod delta;
mod fields;
mod local;
mod numerals;
mod text;
mod time;
mod zone;
mod zoneinfo;

pub use {date::Date, datetime::DateTime, delta::Delta, time::Time, zone::FixedZone, zone::TzInfo, zone::utc};

use taipan_core::prelude::*;
use taipan_numeric::calendar::{MAX_YEAR, MIN_YEAR};

const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;

native_module!(pub DATETIME, "_datetime", "Dates, times, durations and time zones.");

#[module_init(DATETIME)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<date::Date>();
    module.add_class::<datetime::DateTime>();
    module.add_class::<time::Time>();
    module.add_class::<delta::Delta>();
    module.add_class::<zone::TzInfo>();
    module.add_class::<zone::FixedZone>();
    module.add("MINYEAR", MIN_YEAR);
    module.add("MAXYEAR", MAX_YEAR);
    module.add("UTC", zone::utc());
    Ok(())
}

/// Gives a class its `min`, `max` and `resolution`.
fn add_limits(namespace: &Dict, least: Value, greatest: Value, resolution: i64) {
    namespace.set_str(intern!("min"), least);
    namespace.set_str(intern!("max"), greatest);
    namespace.set_str(intern!("resolution"), delta::Delta::of(resolution).into());
}

/// The hash in `cache`, which is -1 until `compute` has supplied it.
fn cached_hash(cache: &std::cell::Cell<i64>, compute: impl FnOnce() -> PyResult<i64>) -> PyResult<i64> {
    if cache.get() == -1 {
        cache.set(compute()?);
    }
    Ok(cache.get())
}

/// Declares read-only attributes.
macro_rules! attributes {
    ($class:ident, |$this:ident| $($function:ident $name:tt: $value:expr;)*) => {$(
        #[getter($class, $name)]
        fn $function($this: &$class) -> Value {
            Value::from($value)
        }
    )*};
}
use attributes;
