//! Copying a whole database: to another, to and from bytes, and to SQL.

use crate::connection::Connection;
use crate::errors::fail;
use libsqlite3_sys::*;
use taipan_core::import::import_attribute;
use taipan_core::prelude::*;
use taipan_mod_os::convert::CText;

/// Copy the database to target, so many pages at a time, calling progress(status, remaining, total) after each step.
///
/// While either database is locked, wait for sleep seconds and try again.
#[method(Connection, "backup(self, /, target, *, pages=-1, progress=None, name='main', sleep=0.25)")]
fn backup(
    t: &Thread,
    this: &Connection,
    target: &Connection,
    pages: i32,
    progress: Option<&Value>,
    CText(name): CText,
    pause: f64,
) -> PyResult<()> {
    let (source, target) = (this.database(t)?, target.database_from_any_thread(t)?);
    if source.as_ptr() == target.as_ptr() {
        raise!(t, ValueError, "target cannot be the same connection instance");
    }
    if progress.is_some_and(|progress| !ops::is_callable(progress)) {
        raise!(t, TypeError, "progress argument must be a callable");
    }
    // Always in one order, so that two backups in opposite directions cannot deadlock.
    let enter_both = || match source.as_ptr() < target.as_ptr() {
        true => (source.enter(t), target.enter(t)),
        false => {
            let to = target.enter(t);
            (source.enter(t), to)
        }
    };
    let (from, to) = enter_both();
    // SAFETY: both databases stay open, and are locked for each call that involves the backup. It is finished once.
    unsafe {
        let backup = sqlite3_backup_init(to.raw(), c"main".as_ptr(), from.raw(), name.as_ptr());
        if backup.is_null() {
            return Err(to.raise(sqlite3_errcode(to.raw())));
        }
        drop((from, to));
        let copy = || loop {
            let locks = enter_both();
            let status = t.without_gil(|| sqlite3_backup_step(backup, if pages == 0 { -1 } else { pages }));
            let (remaining, total) = (sqlite3_backup_remaining(backup), sqlite3_backup_pagecount(backup));
            drop(locks);
            progress.map(|progress| call!(t, progress, status, remaining, total)).transpose()?;
            match status {
                SQLITE_OK => {}
                SQLITE_BUSY | SQLITE_LOCKED => _ = t.without_gil(|| sqlite3_sleep((pause * 1000.0) as i32)),
                _ => return PyResult::Ok(()),
            }
            t.check_signals()?;
        };
        let (outcome, (_from, to)) = (copy(), enter_both());
        let status = t.without_gil(|| sqlite3_backup_finish(backup));
        outcome.and_then(|()| to.check(status))
    }
}

/// The bytes that the database would have as a file.
#[method(Connection, "serialize(self, /, *, name='main')")]
fn serialize(t: &Thread, this: &Connection, CText(name): CText) -> PyResult<Ref<Bytes>> {
    // SAFETY: the name is terminated. The copy has the length that is stored, and is ours to free.
    this.inside(t, |inside| unsafe {
        let (raw, mut len) = (inside.raw(), 0);
        let copy = t.without_gil(|| sqlite3_serialize(raw, name.as_ptr(), &mut len, 0));
        if copy.is_null() {
            fail!(t, OperationalError, "unable to serialize '{}'", name.to_string_lossy());
        }
        let bytes = Bytes::new_as(t, Bytes::static_type(), std::slice::from_raw_parts(copy, len as usize));
        sqlite3_free(copy.cast());
        bytes
    })
}

/// Replace the database with one in memory that starts with the bytes of such a file.
#[method(Connection, "deserialize(self, data, /, *, name='main')")]
fn deserialize(t: &Thread, this: &Connection, data: Buffer, CText(name): CText) -> PyResult<()> {
    const FLAGS: u32 = SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE;
    let (data, len) = (data.as_slice(), data.len() as i64);
    // SAFETY: the name is terminated, and the library takes over the copy whether it succeeds or not.
    this.inside(t, |inside| unsafe {
        // The library would free the pages that a cursor or a blob is reading.
        if sqlite3_txn_state(inside.raw(), name.as_ptr()) > SQLITE_TXN_NONE && is_running(inside.raw()) {
            return inside.check(SQLITE_BUSY);
        }
        let copy = sqlite3_malloc64(len.max(1) as u64).cast::<u8>();
        if copy.is_null() {
            return Err(exception::memory_error(t));
        }
        copy.copy_from_nonoverlapping(data.as_ptr(), data.len());
        inside.blocking(|raw| sqlite3_deserialize(raw, name.as_ptr(), copy, len, len, FLAGS)).map(drop)
    })
}

/// # Safety
/// The database must be open and locked.
unsafe fn is_running(database: *mut sqlite3) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        let next = |after| Some(sqlite3_next_stmt(database, after)).filter(|statement| !statement.is_null());
        std::iter::successors(next(std::ptr::null_mut()), |&after| next(after)).any(|it| sqlite3_stmt_busy(it) != 0)
    }
}

/// The lines of SQL that would make the database again, or those of its objects whose names are LIKE filter.
#[method(Connection, "iterdump(self, /, *, filter=None)")]
fn dump(t: &Thread, this: &Connection, filter: Value) -> PyResult {
    this.database_from_any_thread(t)?;
    let (arguments, names) = ([this.to_value(), filter], tuple![intern!("filter")]);
    ops::call(t, &import_attribute(t, "sqlite3.dump", "_iterdump")?, Args::with_names(&arguments, Some(&names)))
}
