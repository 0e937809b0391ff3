//! Callbacks that watch a connection: its authorizer, progress handler and tracer.

use crate::connection::Connection;
use crate::database::{Inside, c_bytes};
use crate::errors::DataError;
use crate::values::decode;
use crate::{SQLITE, deprecate};
use libsqlite3_sys::*;
use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::ptr::null_mut;
use taipan_core::prelude::*;

static REPORTS_EXCEPTIONS: PerInterpreter<Cell<bool>> = PerInterpreter::new(Cell::default);

/// Choose whether exceptions in callbacks are reported, through sys.unraisablehook, or dropped.
#[function(SQLITE, "enable_callback_tracebacks(enable, /)")]
fn enable_reports(enable: i32) {
    REPORTS_EXCEPTIONS.set(enable != 0);
}

/// The library cannot carry an exception, so it ends here.
pub fn report(t: &Thread, callable: &Value) {
    if REPORTS_EXCEPTIONS.get() {
        let shown =
            t.preserving_exception(|| ops::repr(t, callable).map(|shown| shown.to_string()).unwrap_or_default());
        exception::write_unraisable(t, Some(&format!("Exception ignored on sqlite3 callback {shown}")), None);
    } else {
        t.clear_exception();
    }
}

/// # Safety
/// `data` must be what `Inside::register` gave the library, and the GIL must be held.
pub unsafe fn registered(data: *mut c_void) -> Value {
    // SAFETY: the database keeps the callable alive. The new reference lets it be replaced while it runs.
    unsafe { Borrowed::from_word(data as u64) }.to_value()
}

/// Runs `work` under the GIL with the registered callable, and answers `refusal` if it fails.
///
/// # Safety
/// `data` must be what `Inside::register` gave the library.
unsafe fn consult(data: *mut c_void, refusal: i32, work: impl FnOnce(&Thread, &Value) -> PyResult<i32>) -> i32 {
    Thread::with_gil(|t| {
        // SAFETY: the caller's promise.
        let callable = unsafe { registered(data) };
        t.preserving_exception(|| work(t, &callable).inspect_err(|_| report(t, &callable)).unwrap_or(refusal))
    })
}

/// Warns if any of the leading parameters, called `names`, was passed by keyword.
pub fn warn_of_keywords(t: &Thread, method: &str, names: &[&str], arguments: Args) -> PyResult<()> {
    if arguments.positional().len() >= names.len() {
        return Ok(());
    }
    let (plural, names) = match names {
        [first, second, third] => ("s", format!("'{first}', '{second}' and '{third}'")),
        _ => ("", format!("'{}'", names[0])),
    };
    let future = format!("Parameter{plural} {names} will become positional-only in Python 3.15.");
    deprecate(
        t,
        &format!("Passing keyword argument{plural} {names} to _sqlite3.Connection.{method}() is deprecated. {future}"),
    )
}

pub fn remove_all(inside: &Inside) {
    // SAFETY: the database is open.
    unsafe {
        sqlite3_set_authorizer(inside.raw(), None, null_mut());
        sqlite3_progress_handler(inside.raw(), 0, None, null_mut());
        sqlite3_trace_v2(inside.raw(), 0, None, null_mut());
    }
}

/// Have a callable allow or deny each access that a statement makes as it is compiled. None removes it.
#[method(Connection, "set_authorizer(self, /, authorizer_callback)")]
fn set_authorizer(t: &Thread, this: &Connection, callable: &Value, arguments: Args) -> PyResult<()> {
    warn_of_keywords(t, "set_authorizer", &["authorizer_callback"], arguments)?;
    this.inside(t, |inside| {
        // SAFETY: the database is open, and the callback expects a registered callable.
        inside.register(b"authorizer", callable, |data| unsafe {
            sqlite3_set_authorizer(inside.raw(), callable.unless_none().and(Some(authorize)), data)
        })
    })
}

unsafe extern "C" fn authorize(
    data: *mut c_void,
    action: i32,
    first: *const c_char,
    second: *const c_char,
    database: *const c_char,
    trigger: *const c_char,
) -> i32 {
    // SAFETY: the library passes the registered callable, and strings that are null or terminated.
    unsafe {
        consult(data, SQLITE_DENY, |t, callable| {
            let text = |pointer| c_bytes(pointer).map(|text| decode(t, text)).transpose();
            let answer = call!(t, callable, action, text(first)?, text(second)?, text(database)?, text(trigger)?)?;
            if number::is_int(&answer) { number::to_i32(t, &answer) } else { Ok(SQLITE_DENY) }
        })
    }
}

/// Have a callable run after every n of SQLite's instructions, and abort the statement if it returns true.
#[method(Connection, "set_progress_handler(self, /, progress_handler, n)")]
fn set_progress_handler(t: &Thread, this: &Connection, callable: &Value, period: i32, arguments: Args) -> PyResult<()> {
    warn_of_keywords(t, "set_progress_handler", &["progress_handler"], arguments)?;
    this.inside(t, |inside| {
        inside.register(b"progress", callable, |data| {
            // SAFETY: the database is open, and the callback expects a registered callable.
            unsafe { sqlite3_progress_handler(inside.raw(), period, callable.unless_none().and(Some(progress)), data) };
            SQLITE_OK
        })
    })
}

unsafe extern "C" fn progress(data: *mut c_void) -> i32 {
    // SAFETY: the library passes the registered callable.
    unsafe { consult(data, 1, |t, callable| ops::truth(t, &call!(t, callable)?).map(i32::from)) }
}

/// Have a callable told the text of each statement as it starts. None removes it.
#[method(Connection, "set_trace_callback(self, /, trace_callback)")]
fn set_tracer(t: &Thread, this: &Connection, callable: &Value, arguments: Args) -> PyResult<()> {
    warn_of_keywords(t, "set_trace_callback", &["trace_callback"], arguments)?;
    this.inside(t, |inside| {
        // SAFETY: the database is open, and the callback expects a registered callable.
        inside.register(b"trace", callable, |data| unsafe {
            sqlite3_trace_v2(inside.raw(), SQLITE_TRACE_STMT, callable.unless_none().and(Some(trace)), data)
        })
    })
}

unsafe extern "C" fn trace(_event: u32, data: *mut c_void, statement: *mut c_void, sql: *mut c_void) -> i32 {
    // SAFETY: the library passes the registered callable, a statement and its text. The expansion is ours to free.
    unsafe {
        consult(data, 0, |t, callable| {
            let expanded = sqlite3_expanded_sql(statement.cast());
            if expanded.is_null() {
                error!(t, class = DataError::static_type(), "Expanded SQL string exceeds the maximum string length");
                report(t, callable);
            }
            let text = decode(t, c_bytes(expanded).or(c_bytes(sql.cast())).unwrap_or_default());
            sqlite3_free(expanded.cast());
            call!(t, callable, text?).map(|_| 0)
        })
    }
}
