//! The exceptions of DB-API 2.0, and which of SQLite's result codes each stands for.

use crate::connection::Connection;
use crate::constants::RESULT_CODES;
use libsqlite3_sys as sys;
use taipan_core::prelude::*;

/// Each class is an attribute of every connection too.
macro_rules! exceptions {
    ($($(#[$doc:meta])* $class:ident($base:path) $name:literal $attribute:literal;)*) => {
        $(
            $(#[$doc])*
            #[class($name, base = $base, subclassable)]
            pub struct $class;

            const _: () = {
                #[getter(Connection, $attribute)]
                fn exception_class() -> &'static Type {
                    $class::static_type()
                }
            };
        )*

        pub fn classes() -> Vec<&'static Type> {
            vec![$($class::static_type()),*]
        }
    };
}

exceptions! {
    /// The base of this module's errors.
    Error(exception::Exception) "sqlite3.Error" "Error";
    /// A warning, which this module never raises itself.
    Warning(exception::Exception) "sqlite3.Warning" "Warning";
    /// SQLite's C interface was misused.
    InterfaceError(Error) "sqlite3.InterfaceError" "InterfaceError";
    /// The base of the errors that concern the database.
    DatabaseError(Error) "sqlite3.DatabaseError" "DatabaseError";
    /// SQLite found a fault in itself.
    InternalError(DatabaseError) "sqlite3.InternalError" "InternalError";
    /// The database could not do what was asked.
    OperationalError(DatabaseError) "sqlite3.OperationalError" "OperationalError";
    /// This module was misused.
    ProgrammingError(DatabaseError) "sqlite3.ProgrammingError" "ProgrammingError";
    /// A constraint was broken.
    IntegrityError(DatabaseError) "sqlite3.IntegrityError" "IntegrityError";
    /// A value is too large.
    DataError(DatabaseError) "sqlite3.DataError" "DataError";
    /// SQLite lacks a feature.
    NotSupportedError(DatabaseError) "sqlite3.NotSupportedError" "NotSupportedError";
}

/// Returns one of this module's exceptions.
macro_rules! fail {
    ($t:expr, $class:ident, $($message:tt)+) => {
        raise!($t, class = $crate::errors::$class::static_type(), $($message)+)
    };
}
pub(crate) use fail;

/// `code` is an extended result code.
#[cold]
pub fn raise_code(t: &Thread, code: i32, message: &str) -> Raised {
    let class = match code & 0xff {
        sys::SQLITE_NOMEM => return exception::memory_error(t),
        sys::SQLITE_INTERNAL | sys::SQLITE_NOTFOUND => InternalError::static_type(),
        sys::SQLITE_TOOBIG => DataError::static_type(),
        sys::SQLITE_CONSTRAINT | sys::SQLITE_MISMATCH => IntegrityError::static_type(),
        sys::SQLITE_MISUSE | sys::SQLITE_RANGE => InterfaceError::static_type(),
        sys::SQLITE_CORRUPT | sys::SQLITE_NOLFS.. => DatabaseError::static_type(),
        _ => OperationalError::static_type(),
    };
    let name = RESULT_CODES.iter().find(|entry| entry.1 == code).map_or("unknown", |entry| entry.0);
    let build = || {
        let error = exception::instantiate(t, class, &[message.into()])?;
        ops::set_attribute(t, &error, intern!("sqlite_errorcode"), &code.into())?;
        ops::set_attribute(t, &error, intern!("sqlite_errorname"), &name.into())?;
        PyResult::Ok(error)
    };
    build().map_or(Raised, |error| exception::raise_instance(t, error))
}
