//! `Blob`: one stored value, read and written in place.

use crate::connection::Connection;
use crate::database::{Chore, Database, Inside};
use crate::errors::fail;
use libsqlite3_sys::*;
use std::cell::Cell;
use std::ptr::null_mut;
use taipan_core::Slice;
use taipan_core::prelude::*;
use taipan_core::slice::Span;
use taipan_core::weakref::WeakRef;
use taipan_mod_os::convert::CText;

struct Handle {
    /// Null once closed.
    raw: Cell<*mut sqlite3_blob>,
    database: Field<Option<Ref<Database>>>,
}

/// Never severed, since the blob must be closed before its database.
impl Trace for Handle {
    const HOLDS_REFERENCES: bool = true;

    fn trace(&self, visit: &mut Visitor) {
        self.database.trace(visit);
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if let Some(database) = self.database.take() {
            database.schedule(Chore::CloseBlob(self.raw.get()));
        }
    }
}

/// A BLOB in the database, used like a file of a fixed size or indexed like a bytearray.
#[class("sqlite3.Blob", weakref, flag = NOT_A_SEQUENCE)]
pub struct Blob {
    header: Header,
    handle: Handle,
    connection: Ref<Connection>,
    position: Cell<usize>,
}

/// Open the BLOB in one column of the row with this id.
#[method(Connection, "blobopen(self, table, column, rowid, /, *, readonly=False, name='main')")]
fn open(
    t: &Thread,
    this: &Connection,
    CText(table): CText,
    CText(column): CText,
    row: &Value,
    is_read_only: bool,
    CText(name): CText,
) -> PyResult<Ref<Blob>> {
    let row = number::as_i64(&number::index(t, row)?);
    let row = row.ok_or_else(|| error!(t, OverflowError, "Python int too large to convert to SQLite INTEGER"))?;
    let (database, mut raw) = (this.database(t)?, null_mut());
    // SAFETY: the names are terminated.
    database.enter(t).blocking(|db| unsafe {
        sqlite3_blob_open(db, name.as_ptr(), table.as_ptr(), column.as_ptr(), row, (!is_read_only).into(), &mut raw)
    })?;
    let handle = Handle { raw: Cell::new(raw), database: Field::new(Some(database)) };
    let blob = Blob { header: Header::new(), handle, connection: this.to_ref(), position: Cell::new(0) }.allocate();
    let (reference, mut blobs) = (WeakRef::new(t, &blob.as_value(), None)?, this.blobs.borrow_mut());
    if blobs.len() == blobs.capacity() {
        blobs.retain(|blob| blob.upgrade().is_some());
    }
    blobs.push(reference);
    Ok(blob)
}

/// A blob that is open, with its database locked.
struct Open<'a> {
    inside: &'a Inside<'a>,
    raw: *mut sqlite3_blob,
    len: usize,
}

impl Open<'_> {
    /// The library refuses a range that is out of bounds.
    fn read(&self, start: usize, len: usize) -> PyResult<Ref<Bytes>> {
        let mut outcome = Ok(0);
        let data = Bytes::overwrite(self.inside.t, len, |out| {
            // SAFETY: the blob is open, and the pointer and length are a slice's.
            let read = |_| unsafe { sqlite3_blob_read(self.raw, out.as_mut_ptr().cast(), len as i32, start as i32) };
            outcome = self.inside.blocking(read);
        })?;
        outcome.map(|_| data)
    }

    fn write(&self, start: usize, data: &[u8]) -> PyResult<()> {
        if data.len() > self.len.saturating_sub(start) {
            raise!(self.inside.t, ValueError, "data longer than blob length");
        }
        // SAFETY: the blob is open, and the pointer and length are a slice's.
        let write = |_| unsafe { sqlite3_blob_write(self.raw, data.as_ptr().cast(), data.len() as i32, start as i32) };
        self.inside.blocking(write).map(drop)
    }

    /// Where the bytes that a span passes over start, and those bytes. The span is not empty.
    fn read_around(&self, span: Span) -> PyResult<(usize, Ref<Bytes>)> {
        let (first, last) = (span.index(0), span.index(span.len - 1));
        Ok((first.min(last), self.read(first.min(last), first.abs_diff(last) + 1)?))
    }

    fn index(&self, index: isize) -> PyResult<usize> {
        let index = if index < 0 { self.len.checked_add_signed(index) } else { Some(index as usize) };
        index.filter(|&at| at < self.len).ok_or_else(|| error!(self.inside.t, IndexError, "Blob index out of range"))
    }
}

impl Blob {
    fn with<R>(&self, t: &Thread, work: impl FnOnce(Open) -> PyResult<R>) -> PyResult<R> {
        self.connection.database(t)?;
        let database = self.handle.database.get();
        let inside = database.as_ref().map(|database| database.enter(t));
        let (Some(inside), false) = (&inside, self.handle.raw.get().is_null()) else {
            fail!(t, ProgrammingError, "Cannot operate on a closed blob.");
        };
        let raw = self.handle.raw.get();
        // SAFETY: the blob is open.
        work(Open { inside, raw, len: unsafe { sqlite3_blob_bytes(raw) } as usize })
    }

    /// `inside` is of the blob's database. Closing can commit, and so can fail.
    pub fn release(&self, inside: &Inside) -> i32 {
        let (raw, _database) = (self.handle.raw.replace(null_mut()), self.handle.database.take());
        // SAFETY: the blob is null or open, and is not used again.
        inside.t.without_gil(|| unsafe { sqlite3_blob_close(raw) })
    }
}

/// Close the blob.
#[method(Blob, "close(self, /)")]
fn close(t: &Thread, this: &Blob) -> PyResult<()> {
    this.connection.database(t)?;
    let Some(database) = this.handle.database.get() else { return Ok(()) };
    let inside = database.enter(t);
    match this.release(&inside) {
        // These repeat the failure of an earlier read or write.
        SQLITE_READONLY | SQLITE_ABORT => Ok(()),
        status => inside.check(status),
    }
}

/// Return the blob.
#[method(Blob, "__enter__(self, /)")]
fn enter(t: &Thread, this: &Blob) -> PyResult<Ref<Blob>> {
    this.with(t, |_| Ok(this.to_ref()))
}

/// Close the blob.
#[method(Blob, "__exit__(self, type, val, tb, /)")]
fn exit(t: &Thread, this: &Blob, _class: &Value, _value: &Value, _traceback: &Value) -> PyResult<bool> {
    enter(t, this)?;
    close(t, this).map(|()| false)
}

/// Read at most length bytes from the current position, or if that is negative all the rest.
#[method(Blob, "read(self, length=-1, /)")]
fn read(t: &Thread, this: &Blob, limit: i32) -> PyResult<Ref<Bytes>> {
    this.with(t, |blob| {
        let start = this.position.get();
        let len = blob.len.saturating_sub(start).min(limit.try_into().unwrap_or(usize::MAX));
        blob.read(start, len).inspect(|_| this.position.set(start + len))
    })
}

/// Write bytes at the current position. They must fit.
#[method(Blob, "write(self, data, /)")]
fn write(t: &Thread, this: &Blob, data: Buffer) -> PyResult<()> {
    this.with(t, |blob| {
        let start = this.position.get();
        blob.write(start, data.as_slice()).map(|()| this.position.set(start + data.len()))
    })
}

/// Move to offset, counted from the start, the current position or the end, for an origin of 0, 1 or 2.
#[method(Blob, "seek(self, offset, origin=0, /)")]
fn seek(t: &Thread, this: &Blob, offset: i32, origin: i32) -> PyResult<()> {
    this.with(t, |blob| {
        let Some(&base) = [0, this.position.get(), blob.len].get(origin as usize) else {
            raise!(t, ValueError, "'origin' should be os.SEEK_SET, os.SEEK_CUR, or os.SEEK_END");
        };
        match offset.checked_add(base as i32).map(usize::try_from) {
            None => raise!(t, OverflowError, "seek offset results in overflow"),
            Some(Ok(position)) if position <= blob.len => this.position.set(position),
            Some(_) => raise!(t, ValueError, "offset out of blob range"),
        }
        Ok(())
    })
}

/// The current position.
#[method(Blob, "tell(self, /)")]
fn tell(t: &Thread, this: &Blob) -> PyResult<usize> {
    this.with(t, |_| Ok(this.position.get()))
}

#[slot(Blob, length)]
fn length(t: &Thread, this: &Blob) -> PyResult<usize> {
    this.with(t, |blob| Ok(blob.len))
}

enum Key {
    Index(isize),
    Slice(taipan_core::slice::Bounds),
}

impl Key {
    fn new(t: &Thread, key: &Value) -> PyResult<Self> {
        match key.downcast::<Slice>() {
            Some(slice) => slice.bounds(t).map(Self::Slice),
            None if number::has_index(key) => {
                number::to_index(t, key, exception::IndexError::static_type()).map(Self::Index)
            }
            None => raise!(t, TypeError, "Blob indices must be integers"),
        }
    }
}

#[slot(Blob, get_item)]
fn get_item(t: &Thread, this: &Blob, key: &Value) -> PyResult {
    let key = Key::new(t, key)?;
    this.with(t, |blob| {
        let span = match key {
            Key::Index(index) => return Ok(blob.read(blob.index(index)?, 1)?.get(0).into()),
            Key::Slice(bounds) => bounds.within(blob.len),
        };
        if span.len == 0 {
            return Ok(Bytes::empty().into());
        }
        let (start, around) = blob.read_around(span)?;
        let pick = |out: &mut [u8]| {
            out.iter_mut().zip(span.indices()).for_each(|(to, at)| *to = around.as_slice()[at - start])
        };
        Ok(if span.step == 1 { around.to_value() } else { Bytes::overwrite(t, span.len, pick)?.into() })
    })
}

#[slot(Blob, set_item)]
fn set_item(t: &Thread, this: &Blob, key: &Value, value: Option<&Value>) -> PyResult<()> {
    this.with(t, |_| Ok(()))?;
    match (Key::new(t, key)?, value) {
        (Key::Index(_), None) => raise!(t, TypeError, "Blob doesn't support item deletion"),
        (Key::Slice(_), None) => raise!(t, TypeError, "Blob doesn't support slice deletion"),
        (Key::Index(index), Some(value)) => {
            let Ok(byte) = number::to_isize_clamped(t, value)?.try_into() else {
                raise!(t, ValueError, "byte must be in range(0, 256)");
            };
            this.with(t, |blob| blob.write(blob.index(index)?, &[byte]))
        }
        (Key::Slice(bounds), Some(value)) => {
            let data = Buffer::readable(t, value)?;
            this.with(t, |blob| match bounds.within(blob.len) {
                span if span.len != data.len() => raise!(t, IndexError, "Blob slice assignment is wrong size"),
                span if span.len == 0 => Ok(()),
                span if span.step == 1 => blob.write(span.index(0), data.as_slice()),
                span => {
                    let (start, around) = blob.read_around(span)?;
                    let mut around = around.as_slice().to_vec();
                    span.indices().zip(data.as_slice()).for_each(|(at, &byte)| around[at - start] = byte);
                    blob.write(start, &around)
                }
            })
        }
    }
}
