//! A connection's limits, switches and extensions.

use crate::connection::Connection;
use crate::constants::SWITCHES;
use crate::database::c_bytes;
use crate::errors::fail;
use libsqlite3_sys::*;
use std::ptr::{null, null_mut};
use taipan_core::audit;
use taipan_core::prelude::*;
use taipan_mod_os::convert::CText;

/// Abort the statements that are running. Any thread may call this.
#[method(Connection, "interrupt(self, /)")]
fn interrupt(t: &Thread, this: &Connection) -> PyResult<()> {
    this.database_from_any_thread(t).map(|database| database.interrupt())
}

/// How many rows have been changed since the database was opened.
#[getter(Connection, "total_changes")]
fn total_changes(t: &Thread, this: &Connection) -> PyResult<i64> {
    let database = this.database_from_any_thread(t)?;
    let inside = database.enter(t);
    // SAFETY: the database is open.
    Ok(unsafe { sqlite3_total_changes64(inside.raw()) })
}

/// Set one of the SQLITE_LIMIT_* limits, unless limit is negative, and return what it was.
#[method(Connection, "setlimit(self, category, limit, /)")]
fn set_limit(t: &Thread, this: &Connection, category: i32, limit: i32) -> PyResult<i32> {
    this.inside(t, |inside| match inside.limit(category, limit) {
        ..0 => fail!(t, ProgrammingError, "'category' is out of bounds"),
        old => Ok(old),
    })
}

/// One of the SQLITE_LIMIT_* limits.
#[method(Connection, "getlimit(self, category, /)")]
fn limit(t: &Thread, this: &Connection, category: i32) -> PyResult<i32> {
    set_limit(t, this, category, -1)
}

/// Sets the switch unless `new` is negative, and returns its state.
fn switch(t: &Thread, this: &Connection, which: i32, new: i32) -> PyResult<bool> {
    this.inside(t, |inside| {
        if !SWITCHES.iter().any(|known| known.1 == which) {
            raise!(t, ValueError, "unknown config 'op': {which}");
        }
        let mut state = 0i32;
        // SAFETY: each of these switches takes an int and a pointer to one.
        inside.check(unsafe { sqlite3_db_config(inside.raw(), which, new, &raw mut state) }).map(|()| state != 0)
    })
}

/// Turn one of the SQLITE_DBCONFIG_* switches on or off.
#[method(Connection, "setconfig(self, op, enable=True, /)")]
fn set_switch(t: &Thread, this: &Connection, which: i32, enable: bool) -> PyResult<()> {
    if switch(t, this, which, enable.into())? != enable {
        fail!(t, OperationalError, "Unable to set config");
    }
    Ok(())
}

/// Whether one of the SQLITE_DBCONFIG_* switches is on.
#[method(Connection, "getconfig(self, op, /)")]
fn is_switched_on(t: &Thread, this: &Connection, which: i32) -> PyResult<bool> {
    switch(t, this, which, -1)
}

/// Allow or forbid loading extensions from shared libraries.
#[method(Connection, "enable_load_extension(self, enable, /)")]
fn allow_extensions(t: &Thread, this: &Connection, enable: bool) -> PyResult<()> {
    audit!(t, "sqlite3.enable_load_extension", this, enable)?;
    // SAFETY: the database is open.
    this.inside(t, |inside| inside.check(unsafe { sqlite3_enable_load_extension(inside.raw(), enable.into()) }))
}

/// Load an extension from a shared library.
#[method(Connection, "load_extension(self, name, /, *, entrypoint=None)")]
fn load_extension(t: &Thread, this: &Connection, CText(name): CText, entry: Option<CText>) -> PyResult<()> {
    audit!(t, "sqlite3.load_extension", this, &*name.to_string_lossy())?;
    let (entry, mut complaint) = (entry.as_ref().map_or(null(), |entry| entry.0.as_ptr()), null_mut());
    // SAFETY: the names are terminated or optional, and the complaint is ours to free.
    this.inside(t, |inside| unsafe {
        if sqlite3_load_extension(inside.raw(), name.as_ptr(), entry, &mut complaint) == SQLITE_OK {
            return Ok(());
        }
        let message = String::from_utf8_lossy(c_bytes(complaint).unwrap_or_default()).into_owned();
        sqlite3_free(complaint.cast());
        fail!(t, OperationalError, "{message}")
    })
}
