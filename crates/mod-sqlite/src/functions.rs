//! SQL functions, aggregates and collations that are written in Python.

use crate::connection::Connection;
use crate::errors::fail;
use crate::hooks::{registered, report, warn_of_keywords};
use crate::values::{Datum, bytes, decode, freeze};
use libsqlite3_sys::*;
use std::ffi::{CStr, c_void};
use taipan_core::prelude::*;
use taipan_mod_os::convert::CText;

type Context = *mut sqlite3_context;
type Arguments = *mut *mut sqlite3_value;

/// `count` is how many arguments the function takes, with the name of the parameter that gave that.
fn define(
    t: &Thread,
    this: &Connection,
    name: &CStr,
    (parameter, count): (&str, i32),
    callable: &Value,
    install: impl FnOnce(*mut sqlite3, *mut c_void) -> i32,
) -> PyResult<()> {
    this.inside(t, |inside| {
        let most = inside.limit(SQLITE_LIMIT_FUNCTION_ARG, -1);
        if !(-1..=most).contains(&count) {
            fail!(t, ProgrammingError, "'{parameter}' must be between -1 and {most}, not {count}");
        }
        let key = [format!("function {count} ").as_bytes(), name.to_bytes()].concat();
        inside.register(&key, callable, |data| install(inside.raw(), data)).or_else(|Raised| match parameter {
            "narg" => fail!(t, OperationalError, "Error creating function"),
            "n_arg" => fail!(t, OperationalError, "Error creating aggregate"),
            _ => Err(Raised),
        })
    })
}

/// Make a callable available in SQL, with narg arguments, or for -1 any number.
#[method(Connection, "create_function(self, /, name, narg, func, *, deterministic=False)")]
fn create_function(
    t: &Thread,
    this: &Connection,
    CText(name): CText,
    count: i32,
    callable: &Value,
    is_deterministic: bool,
    arguments: Args,
) -> PyResult<()> {
    warn_of_keywords(t, "create_function", &["name", "narg", "func"], arguments)?;
    let flags = if is_deterministic { SQLITE_UTF8 | SQLITE_DETERMINISTIC } else { SQLITE_UTF8 };
    // SAFETY: the name is terminated, and the callback expects a registered callable.
    define(t, this, &name, ("narg", count), callable, |raw, data| unsafe {
        sqlite3_create_function_v2(raw, name.as_ptr(), count, flags, data, Some(call_function), None, None, None)
    })
}

/// Make a class available in SQL as an aggregate. Its instances have step and finalize.
#[method(Connection, "create_aggregate(self, /, name, n_arg, aggregate_class)")]
fn create_aggregate(
    t: &Thread,
    this: &Connection,
    name: CText,
    count: i32,
    class: &Value,
    arguments: Args,
) -> PyResult<()> {
    warn_of_keywords(t, "create_aggregate", &["name", "n_arg", "aggregate_class"], arguments)?;
    // SAFETY: the name is terminated, and the callbacks expect a registered callable.
    define(t, this, &name.0, ("n_arg", count), class, |raw, data| unsafe {
        sqlite3_create_function_v2(raw, name.0.as_ptr(), count, SQLITE_UTF8, data, None, Some(step), Some(finish), None)
    })
}

/// Make a class available in SQL as a window function, or with None remove it.
///
/// Its instances have step, inverse, value and finalize.
#[method(Connection, "create_window_function(self, name, num_params, aggregate_class, /)")]
fn create_window_function(
    t: &Thread,
    this: &Connection,
    CText(name): CText,
    count: i32,
    class: &Value,
) -> PyResult<()> {
    let given = class.unless_none();
    // SAFETY: the name is terminated, and the callbacks expect a registered callable.
    define(t, this, &name, ("num_params", count), class, |raw, data| unsafe {
        let (step, finish) = (given.and(Some(step as _)), given.and(Some(finish as _)));
        let (value, inverse) = (given.and(Some(current_value as _)), given.and(Some(inverse as _)));
        sqlite3_create_window_function(raw, name.as_ptr(), count, SQLITE_UTF8, data, step, finish, value, inverse, None)
    })
}

/// Make a callable that compares two strings available in SQL as a collation, or with None remove it.
#[method(Connection, "create_collation(self, name, callback, /)")]
fn create_collation(t: &Thread, this: &Connection, CText(name): CText, callable: &Value) -> PyResult<()> {
    this.inside(t, |inside| {
        if !callable.is_none() && !ops::is_callable(callable) {
            raise!(t, TypeError, "parameter must be callable");
        }
        // SAFETY: the name is terminated, and the callback expects a registered callable.
        inside.register(&[b"collation ", name.to_bytes()].concat(), callable, |data| unsafe {
            let compare = callable.unless_none().and(Some(collate as _));
            sqlite3_create_collation_v2(inside.raw(), name.as_ptr(), SQLITE_UTF8, data, compare, None)
        })
    })
}

/// An exception stays pending, and comes out of the statement's step.
unsafe extern "C" fn collate(data: *mut c_void, a_len: i32, a: *const c_void, b_len: i32, b: *const c_void) -> i32 {
    Thread::with_gil(|t| {
        // SAFETY: the library passes the registered callable, and two strings of these lengths.
        let (callable, a, b) = unsafe { (registered(data), bytes(a.cast(), a_len), bytes(b.cast(), b_len)) };
        let compare = || call!(t, &callable, decode(t, a)?, decode(t, b)?);
        let Some(Ok(order)) = (!t.has_exception()).then(compare) else { return 0 };
        t.preserving_exception(|| number::to_i64(t, &order).map_or(0, |order| order.signum() as i32))
    })
}

/// A call from SQL that is in progress.
struct Call<'a> {
    t: &'a Thread,
    context: Context,
    callable: Value,
}

/// What to fail the statement with. An exception is pending.
enum Complaint {
    Function,
    Raised(&'static Str),
    Undefined(&'static Str),
}

impl Call<'_> {
    /// # Safety
    /// `context` must be what the library passed to a callback of this file.
    unsafe fn answer(context: Context, work: impl FnOnce(&Call) -> Result<(), Complaint>) {
        Thread::with_gil(|t| {
            // SAFETY: the caller's promise.
            let call = Call { t, context, callable: unsafe { registered(sqlite3_user_data(context)) } };
            t.preserving_exception(|| work(&call).unwrap_or_else(|complaint| call.complain(complaint)));
        });
    }

    #[cold]
    fn complain(&self, complaint: Complaint) {
        let message = match complaint {
            Complaint::Function => "user-defined function raised exception".into(),
            Complaint::Raised(name) => format!("user-defined aggregate's '{name}' method raised error"),
            Complaint::Undefined(name) => format!("user-defined aggregate's '{name}' method not defined"),
        };
        // SAFETY: the call is in progress, and the library copies the message.
        unsafe {
            match self.t {
                t if t.exception_is::<exception::MemoryError>() => sqlite3_result_error_nomem(self.context),
                t if t.exception_is::<exception::OverflowError>() => sqlite3_result_error_toobig(self.context),
                _ => sqlite3_result_error(self.context, message.as_ptr().cast(), message.len() as i32),
            }
        }
        report(self.t, &self.callable);
    }

    /// # Safety
    /// `arguments` must be the call's, and `count` their number.
    unsafe fn forward(&self, callable: &Value, count: i32, arguments: Arguments) -> PyResult {
        // SAFETY: the caller's promise.
        let argument = |at: i32| unsafe { Datum::of(*arguments.add(at as usize)) }.to_value(self.t);
        match count {
            1 => call!(self.t, callable, argument(0)?),
            _ => ops::call(self.t, callable, Args::new(&(0..count).map(argument).collect::<PyResult<Vec<_>>>()?)),
        }
    }

    fn give(&self, result: PyResult) -> PyResult<()> {
        let (t, result) = (self.t, freeze(self.t, result?)?);
        let Some(datum) = Datum::from_value(t, &result)? else {
            fail!(
                t,
                ProgrammingError,
                "User-defined functions cannot return '{}' values to SQLite",
                result.type_name()
            );
        };
        // SAFETY: the call is in progress.
        unsafe { datum.return_from(self.context) };
        Ok(())
    }

    /// Where the library keeps this group's instance. It starts as zeros, which is `None`.
    fn instance_slot(&self, create: bool) -> Option<&Field<Option<Value>>> {
        let size = if create { size_of::<Value>() as i32 } else { 0 };
        // SAFETY: the call is in progress, and the memory is aligned and lasts until the group is finished.
        unsafe { sqlite3_aggregate_context(self.context, size).cast::<Field<Option<Value>>>().as_ref() }
    }

    fn instance(&self) -> Result<Value, Complaint> {
        let find = || {
            let slot = self.instance_slot(true).ok_or_else(|| exception::memory_error(self.t))?;
            slot.get().map_or_else(|| call!(self.t, &self.callable).inspect(|new| slot.set(Some(new.clone()))), Ok)
        };
        find().map_err(|Raised| Complaint::Raised(intern!("__init__")))
    }

    /// # Safety
    /// As for `forward`.
    unsafe fn feed(&self, name: &'static Str, count: i32, arguments: Arguments) -> Result<(), Complaint> {
        let method =
            ops::get_attribute(self.t, &self.instance()?, name).map_err(|Raised| Complaint::Undefined(name))?;
        // SAFETY: the caller's promise.
        unsafe { self.forward(&method, count, arguments) }.map(drop).map_err(|Raised| Complaint::Raised(name))
    }

    fn conclude(&self, instance: &Value, name: &'static Str) -> Result<(), Complaint> {
        self.give(ops::call_method(self.t, instance, name, Args::default())).map_err(|Raised| {
            let is_undefined = self.t.exception_is::<exception::AttributeError>();
            if is_undefined { Complaint::Undefined(name) } else { Complaint::Raised(name) }
        })
    }
}

unsafe extern "C" fn call_function(context: Context, count: i32, arguments: Arguments) {
    // SAFETY: these are the library's arguments.
    unsafe {
        Call::answer(context, |call| {
            call.give(call.forward(&call.callable, count, arguments)).map_err(|Raised| Complaint::Function)
        })
    }
}

unsafe extern "C" fn step(context: Context, count: i32, arguments: Arguments) {
    // SAFETY: these are the library's arguments.
    unsafe { Call::answer(context, |call| call.feed(intern!("step"), count, arguments)) }
}

unsafe extern "C" fn inverse(context: Context, count: i32, arguments: Arguments) {
    // SAFETY: these are the library's arguments.
    unsafe { Call::answer(context, |call| call.feed(intern!("inverse"), count, arguments)) }
}

unsafe extern "C" fn current_value(context: Context) {
    // SAFETY: this is the library's argument.
    unsafe { Call::answer(context, |call| call.conclude(&call.instance()?, intern!("value"))) }
}

/// A group without rows has no instance, and its result is NULL.
unsafe extern "C" fn finish(context: Context) {
    let conclude = |call: &Call| match call.instance_slot(false).and_then(Field::take) {
        Some(instance) => call.conclude(&instance, intern!("finalize")),
        None => Ok(()),
    };
    // SAFETY: this is the library's argument.
    unsafe { Call::answer(context, conclude) }
}
