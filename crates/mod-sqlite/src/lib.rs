//! `_sqlite3`, on a bundled SQLite.

mod adapters;
mod blob;
mod connection;
mod constants;
mod copying;
mod cursor;
mod database;
mod errors;
mod functions;
mod hooks;
mod math;
mod row;
mod settings;
mod statement;
mod values;

use libsqlite3_sys as sys;
use taipan_core::prelude::*;
use taipan_mod_os::convert::CText;

native_module!(SQLITE, "_sqlite3", "The native half of `sqlite3`.");

const PARSE_DECLTYPES: i32 = 1;
const PARSE_COLNAMES: i32 = 2;
const LEGACY_TRANSACTION_CONTROL: i64 = -1;

#[module_init(SQLITE)]
fn initialize(_t: &Thread, module: &Module) -> PyResult<()> {
    /// DB-API's level at which threads may share the module, connections and cursors.
    const SERIALIZED: i32 = 3;
    let numbers = [constants::RESULT_CODES, constants::ACTIONS_AND_LIMITS, constants::SWITCHES];
    numbers.into_iter().flatten().for_each(|&(name, number)| module.add(name, number));
    errors::classes().into_iter().for_each(|class| module.add(class.short_name(), class));
    module.add("PARSE_DECLTYPES", PARSE_DECLTYPES);
    module.add("PARSE_COLNAMES", PARSE_COLNAMES);
    module.add("LEGACY_TRANSACTION_CONTROL", LEGACY_TRANSACTION_CONTROL);
    module.add("sqlite_version", &*sys::SQLITE_VERSION.to_string_lossy());
    module.add("threadsafety", SERIALIZED);
    module.add("adapters", &adapters::REGISTRY.adapters);
    module.add("converters", &adapters::REGISTRY.converters);
    module.add_class::<connection::Connection>();
    module.add_class::<cursor::Cursor>();
    module.add_class::<adapters::PrepareProtocol>();
    module.add_class::<row::Row>();
    module.add_class::<blob::Blob>();
    Ok(())
}

/// Whether the text ends with a whole SQL statement and its semicolon.
#[function(SQLITE, "complete_statement(statement)")]
fn is_complete(CText(sql): CText) -> bool {
    // SAFETY: the text is terminated.
    unsafe { sys::sqlite3_complete(sql.as_ptr()) != 0 }
}

/// The value given to the setter of an attribute that cannot be deleted.
fn assigned<'a>(t: &Thread, name: &str, value: Option<&'a Value>) -> PyResult<&'a Value> {
    value.ok_or_else(|| error!(t, AttributeError, "cannot delete {name} attribute"))
}

fn deprecate(t: &Thread, message: &str) -> PyResult<()> {
    exception::warn(t, exception::DeprecationWarning::static_type(), message, 1)
}
