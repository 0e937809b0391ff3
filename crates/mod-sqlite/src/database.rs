//! An open database, and the lock that lets one thread at a time into it.
//!
//! SQLite's own mutex is off: it would be waited for with the GIL held. This lock is held only around calls into the
//! library, so adapters, converters and factories run outside it. The database stays open until its last statement and
//! blob have gone, so no handle ever dangles.

use crate::errors::raise_code;
use libsqlite3_sys::*;
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::{Condvar, Mutex, PoisonError};
use taipan_core::prelude::*;

/// Work that a destructor leaves for whichever thread is inside the database, since it must not wait.
pub enum Chore {
    Reset(*mut sqlite3_stmt),
    Finalize(*mut sqlite3_stmt),
    CloseBlob(*mut sqlite3_blob),
}

/// A reentrant ticket lock. The GIL guards all of it but `announced`, which is touched only when a thread has to wait.
#[derive(Default)]
struct Lock {
    holder: Cell<Option<*const Thread>>,
    depth: Cell<usize>,
    issued: Cell<u64>,
    serving: Cell<u64>,
    announced: (Mutex<u64>, Condvar),
    chores: RefCell<Vec<Chore>>,
}

struct Handle(Cell<*mut sqlite3>);

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle is null or open, and whatever else used it has gone.
        unsafe { sqlite3_close(self.0.get()) };
    }
}

/// An open database.
#[class("sqlite3.Database")]
pub struct Database {
    header: Header,
    #[untraced]
    handle: Handle,
    #[untraced]
    lock: Lock,
    /// Owns the callables that the library points to, each under a key for what it was registered as.
    callbacks: Ref<Dict>,
}

/// # Safety
/// `pointer` must be null, or lead to a terminated string that lives for `'a`.
pub unsafe fn c_bytes<'a>(pointer: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_bytes())
}

impl Database {
    pub fn open(t: &Thread, path: &CStr, is_uri: bool, timeout: f64) -> PyResult<Ref<Self>> {
        let flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
        let (flags, mut raw) = (if is_uri { flags | SQLITE_OPEN_URI } else { flags }, null_mut());
        // SAFETY: the path is terminated. Even a failure gives a handle, which must be closed.
        let status = t.without_gil(|| unsafe { sqlite3_open_v2(path.as_ptr(), &mut raw, flags, null()) });
        let (handle, lock) = (Handle(Cell::new(raw)), Lock::default());
        let database = Self { header: Header::new(), handle, lock, callbacks: Dict::new() }.allocate();
        let inside = database.enter(t);
        inside.check(status)?;
        // SAFETY: the database is open, and the switch takes an int and an optional pointer.
        unsafe {
            sqlite3_busy_timeout(raw, (timeout * 1000.0) as i32);
            // The bundled build turns this on, and a stock one does not.
            sqlite3_db_config(raw, SQLITE_DBCONFIG_ENABLE_FKEY, 0, null_mut::<i32>());
        }
        crate::math::register(&inside)?;
        drop(inside);
        Ok(database)
    }

    /// Closes it now, letting other threads run, unless a statement or a call in progress still needs it.
    pub fn close(t: &Thread, this: Ref<Self>) {
        if this.header.refcount() == 1 {
            let handle = Handle(Cell::new(this.handle.0.replace(null_mut())));
            t.without_gil(|| drop(handle));
        }
    }

    pub fn interrupt(&self) {
        // SAFETY: this is the one call that any thread may make at any time.
        unsafe { sqlite3_interrupt(self.handle.0.get()) }
    }

    #[inline]
    pub fn enter<'a>(&'a self, t: &'a Thread) -> Inside<'a> {
        let lock = &self.lock;
        if lock.holder.get() != Some(t) {
            let ticket = lock.issued.replace(lock.issued.get() + 1);
            if ticket != lock.serving.get() {
                let (announced, changed) = &lock.announced;
                let announced = || announced.lock().unwrap_or_else(PoisonError::into_inner);
                t.without_gil(|| drop(changed.wait_while(announced(), |serving| *serving != ticket)));
            }
            lock.holder.set(Some(t));
        }
        lock.depth.set(lock.depth.get() + 1);
        Inside { t, database: self }
    }

    /// Does it now if that takes no waiting.
    pub fn schedule(&self, chore: Chore) {
        let (t, lock) = (Thread::current(), &self.lock);
        if lock.holder.get() == Some(t) || lock.issued.get() == lock.serving.get() {
            self.enter(t).run(chore);
        } else {
            lock.chores.borrow_mut().push(chore);
        }
    }
}

/// Holds the lock.
pub struct Inside<'a> {
    pub t: &'a Thread,
    database: &'a Database,
}

impl Inside<'_> {
    pub fn raw(&self) -> *mut sqlite3 {
        self.database.handle.0.get()
    }

    fn run(&self, chore: Chore) {
        // SAFETY: chores are done in order, and a handle's last one frees it.
        unsafe {
            match chore {
                Chore::Reset(statement) => sqlite3_reset(statement),
                Chore::Finalize(statement) => sqlite3_finalize(statement),
                Chore::CloseBlob(blob) => sqlite3_blob_close(blob),
            }
        };
    }

    pub fn catch_up(&self) {
        let chores = &self.database.lock.chores;
        while !chores.borrow().is_empty() {
            chores.take().into_iter().for_each(|chore| self.run(chore));
        }
    }

    #[cold]
    pub fn raise(&self, status: i32) -> Raised {
        // SAFETY: both accept the handle even if it is null, and a message is a terminated string.
        let (code, message) = unsafe {
            match sqlite3_extended_errcode(self.raw()) {
                code if code & 0xff == status & 0xff => (code, c_bytes(sqlite3_errmsg(self.raw()))),
                _ => (status, c_bytes(sqlite3_errstr(status))),
            }
        };
        raise_code(self.t, code, &String::from_utf8_lossy(message.unwrap_or_default()))
    }

    #[inline]
    pub fn check(&self, status: i32) -> PyResult<()> {
        if status == SQLITE_OK { Ok(()) } else { Err(self.raise(status)) }
    }

    /// Makes a call that may take long, letting other threads run. A collation's exception comes out here.
    #[inline]
    pub fn blocking(&self, call: impl FnOnce(*mut sqlite3) -> i32) -> PyResult<i32> {
        let raw = self.raw();
        match self.t.without_gil(|| call(raw)) {
            _ if self.t.has_exception() => Err(Raised),
            status @ (SQLITE_OK | SQLITE_ROW | SQLITE_DONE) => Ok(status),
            status => Err(self.raise(status)),
        }
    }

    /// Runs any number of statements, and ignores their rows.
    pub fn execute(&self, sql: &CStr) -> PyResult<()> {
        // SAFETY: the text is terminated, and the other arguments are optional.
        self.blocking(|raw| unsafe { sqlite3_exec(raw, sql.as_ptr(), None, null_mut(), null_mut()) }).map(drop)
    }

    pub fn is_in_transaction(&self) -> bool {
        // SAFETY: the database is open.
        unsafe { sqlite3_get_autocommit(self.raw()) == 0 }
    }

    /// Reads a limit, and sets it unless `new` is negative.
    pub fn limit(&self, category: i32, new: i32) -> i32 {
        // SAFETY: the database is open, and the library checks the category.
        unsafe { sqlite3_limit(self.raw(), category, new) }
    }

    pub fn check_query_length(&self, len: usize) -> PyResult<()> {
        if len > self.limit(SQLITE_LIMIT_SQL_LENGTH, -1) as usize {
            crate::errors::fail!(self.t, DataError, "query string is too large");
        }
        Ok(())
    }

    /// Has `install` point the library at `callable`, and keeps that alive in place of what `key` stood for.
    pub fn register(&self, key: &[u8], callable: &Value, install: impl FnOnce(*mut c_void) -> i32) -> PyResult<()> {
        self.check(install(callable.word() as *mut c_void))?;
        self.database.callbacks.set(self.t, Bytes::new(&key.to_ascii_lowercase()).into(), callable.clone())
    }
}

impl Drop for Inside<'_> {
    #[inline]
    fn drop(&mut self) {
        let lock = &self.database.lock;
        if lock.depth.get() == 1 {
            self.catch_up();
            lock.holder.set(None);
            lock.serving.set(lock.serving.get() + 1);
            if lock.issued.get() != lock.serving.get() {
                *lock.announced.0.lock().unwrap_or_else(PoisonError::into_inner) = lock.serving.get();
                lock.announced.1.notify_all();
            }
        }
        lock.depth.set(lock.depth.get() - 1);
    }
}
