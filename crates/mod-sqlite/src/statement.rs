//! Prepared statements: their parameters, and what their columns are called.

use crate::adapters::{adapt, are_ready, converter};
use crate::database::{Chore, Database, Inside, c_bytes};
use crate::errors::fail;
use crate::values::{Datum, decode, freeze};
use crate::{PARSE_COLNAMES, PARSE_DECLTYPES};
use libsqlite3_sys::*;
use std::cell::Cell;
use std::ptr::{null, null_mut};
use taipan_core::prelude::*;

#[derive(Trace)]
struct Handle {
    /// Null if the text has no statement. The functions used here accept that, but for stepping.
    raw: *mut sqlite3_stmt,
    database: Ref<Database>,
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.database.schedule(Chore::Finalize(self.raw));
    }
}

/// A compiled SQL statement.
#[class("sqlite3.Statement")]
pub struct Statement {
    header: Header,
    handle: Handle,
    /// Whether it is an INSERT, UPDATE, DELETE or REPLACE.
    pub changes_rows: bool,
    /// The name of each parameter with its sigil, or `None` for `?`.
    parameter_names: Vec<Option<Ref<Str>>>,
    has_named_parameters: bool,
    pub is_in_use: Cell<bool>,
    /// Spares it from the cache's next eviction.
    pub was_used_lately: Cell<bool>,
    /// The description, and how often the statement had been recompiled when that was made.
    description: Field<Option<(Value, i32)>>,
}

/// What follows any space and comments.
fn skip_blanks(mut sql: &str) -> &str {
    loop {
        sql = sql.trim_start_matches([' ', '\t', '\x0c', '\n', '\r']);
        let end = match sql.as_bytes() {
            [b'-', b'-', ..] => "\n",
            [b'/', b'*', ..] => "*/",
            _ => return sql,
        };
        sql = sql[2..].split_once(end).map_or("", |(_, rest)| rest);
    }
}

impl Statement {
    pub fn prepare(t: &Thread, database: &Database, sql: &Str) -> PyResult<Ref<Self>> {
        let (sql, inside) = (sql.to_str(t)?, database.enter(t));
        inside.check_query_length(sql.len())?;
        if sql.contains('\0') {
            fail!(t, ProgrammingError, "the query contains a null character");
        }
        let (mut raw, mut tail) = (null_mut(), null());
        // SAFETY: the pointer and length are a string's, and the length is within the limit.
        let outcome = inside.blocking(|db| unsafe {
            sqlite3_prepare_v2(db, sql.as_ptr().cast(), sql.len() as i32, &mut raw, &mut tail)
        });
        let handle = Handle { raw, database: database.to_ref() };
        outcome?;
        if !skip_blanks(sql.get(tail.addr() - sql.as_ptr().addr()..).unwrap_or_default()).is_empty() {
            fail!(t, ProgrammingError, "You can only execute one statement at a time.");
        }
        let starts_with =
            |verb: &str| skip_blanks(sql).get(..verb.len()).is_some_and(|it| it.eq_ignore_ascii_case(verb));
        // SAFETY: the statement is live, and owns the names.
        let parameter_names: Vec<_> = unsafe {
            let name = |at| c_bytes(sqlite3_bind_parameter_name(raw, at)).map(|name| decode(t, name)).transpose();
            (1..=sqlite3_bind_parameter_count(raw)).map(name).collect::<PyResult<_>>()?
        };
        let statement = Self {
            header: Header::new(),
            handle,
            changes_rows: ["insert", "update", "delete", "replace"].into_iter().any(starts_with),
            has_named_parameters: parameter_names.iter().flatten().any(|name| is_named(name)),
            parameter_names,
            is_in_use: Cell::new(false),
            was_used_lately: Cell::new(false),
            description: Field::empty(),
        };
        Ok(statement.allocate())
    }

    pub fn raw(&self) -> *mut sqlite3_stmt {
        self.handle.raw
    }

    pub fn database(&self) -> &Database {
        &self.handle.database
    }

    /// One value that SQLite can store for each parameter, from a sequence or a dict.
    pub fn arguments(&self, t: &Thread, given: &Value) -> PyResult<Ref<Tuple>> {
        let count = self.parameter_names.len();
        if let Some(tuple) = given.downcast_exact::<Tuple>()
            && tuple.len() == count
            && !self.has_named_parameters
            && are_ready(tuple.as_slice())
        {
            return Ok(tuple.to_ref());
        }
        let by_name = given.is_instance::<Dict>();
        if !by_name && !ops::is_sequence(given) {
            fail!(t, ProgrammingError, "parameters are of unsupported type");
        }
        let supplied = if by_name { count } else { ops::length(t, given)? };
        if supplied != count {
            let counts = format!("The current statement uses {count}, and there are {supplied} supplied.");
            fail!(t, ProgrammingError, "Incorrect number of bindings supplied. {counts}");
        }
        let argument = |(at, name): (usize, &Option<Ref<Str>>)| {
            let value = match (by_name, name) {
                (true, Some(name)) => match ops::find_item(t, given, &name.slice(1..name.len()).into())? {
                    Some(value) => value,
                    None => fail!(t, ProgrammingError, "You did not supply a value for binding parameter {name}."),
                },
                (true, None) => {
                    let cause = "but you supplied a dictionary (which has only names)";
                    fail!(t, ProgrammingError, "Binding {} has no name, {cause}.", at + 1)
                }
                (false, Some(name)) if is_named(name) => {
                    let cause = "but you supplied a sequence which requires nameless (qmark) placeholders";
                    fail!(t, ProgrammingError, "Binding {} ('{name}') is a named parameter, {cause}.", at + 1)
                }
                (false, _) => ops::get_item(t, given, &at.into())?,
            };
            if are_ready(std::slice::from_ref(&value)) {
                Ok(value)
            } else {
                freeze(t, adapt(t, &value, None, Some(&value))?)
            }
        };
        self.parameter_names.iter().enumerate().map(argument).collect::<PyResult<_>>().map(Tuple::from_vec)
    }

    /// # Safety
    /// `arguments` must last until the statement is next reset.
    pub unsafe fn bind(&self, inside: &Inside, arguments: &Tuple) -> PyResult<()> {
        for (value, at) in arguments.as_slice().iter().zip(1..) {
            let Some(datum) = Datum::from_value(inside.t, value)? else {
                fail!(
                    inside.t,
                    ProgrammingError,
                    "Error binding parameter {at}: type '{}' is not supported",
                    value.type_name()
                );
            };
            // SAFETY: the caller's promise.
            inside.check(unsafe { datum.bind(self.raw(), at) })?;
        }
        Ok(())
    }

    /// Whether it came to a row. If not, or if it fails, it is reset.
    #[inline]
    pub fn step(&self, inside: &Inside) -> PyResult<bool> {
        let raw = self.raw();
        // SAFETY: the statement is live, and `bind` came first. Resetting keeps the error that the step left.
        let status = inside.blocking(|_| unsafe {
            let status = if raw.is_null() { SQLITE_DONE } else { sqlite3_step(raw) };
            if status != SQLITE_ROW {
                sqlite3_reset(raw);
            }
            status
        });
        status.map(|status| status == SQLITE_ROW)
    }

    pub fn is_read_only(&self, _inside: &Inside) -> bool {
        // SAFETY: the statement is live.
        unsafe { sqlite3_stmt_readonly(self.raw()) != 0 }
    }

    pub fn column_count(&self, _inside: &Inside) -> i32 {
        // SAFETY: the statement is live.
        unsafe { sqlite3_column_count(self.raw()) }
    }

    pub fn column_name<'a>(&self, _inside: &'a Inside, at: i32) -> &'a [u8] {
        // SAFETY: the statement is live, and owns the name.
        unsafe { c_bytes(sqlite3_column_name(self.raw(), at)) }.unwrap_or_default()
    }

    /// What `Cursor.description` is to be.
    pub fn describe(&self, inside: &Inside, detection: i32) -> PyResult {
        let count = self.column_count(inside);
        if count == 0 {
            return Ok(Value::none());
        }
        // SAFETY: a statement that has columns is not null.
        let compilations = unsafe { sqlite3_stmt_status(self.raw(), SQLITE_STMTSTATUS_REPREPARE, 0) };
        if let Some((description, _)) = self.description.get().filter(|cached| cached.1 == compilations) {
            return Ok(description);
        }
        let column = |at| {
            let mut name = self.column_name(inside, at);
            if let Some(bracket) =
                name.iter().position(|&byte| byte == b'[').filter(|_| detection & PARSE_COLNAMES != 0)
            {
                name = name[..bracket].strip_suffix(b" ").unwrap_or(&name[..bracket]);
            }
            Ok(tuple![decode(inside.t, name)?, (), (), (), (), (), ()].into())
        };
        let description = Value::from(Tuple::from_vec((0..count).map(column).collect::<PyResult<_>>()?));
        self.description.set(Some((description.clone(), compilations)));
        Ok(description)
    }

    /// Each column's converter, or nothing if no column has one.
    pub fn converters(&self, inside: &Inside, detection: i32) -> PyResult<Vec<Option<Value>>> {
        let choose = |at| {
            let name = self.column_name(inside, at);
            let open = name.iter().position(|&byte| byte == b'[').filter(|_| detection & PARSE_COLNAMES != 0);
            let close = open.and_then(|open| Some(open + name[open..].iter().position(|&byte| byte == b']')?));
            let bracketed = close.and_then(|close| name[..close].rsplit(|&byte| byte == b'[').next());
            if let Some(found) = bracketed.map(|name| converter(inside.t, name)).transpose()?.flatten() {
                return Ok(Some(found));
            }
            // SAFETY: the statement is live, and owns the text.
            let declared = unsafe { c_bytes(sqlite3_column_decltype(self.raw(), at)) };
            let first_word = declared.and_then(|declared| declared.split(|byte| b" (".contains(byte)).next());
            first_word.filter(|_| detection & PARSE_DECLTYPES != 0).map_or(Ok(None), |name| converter(inside.t, name))
        };
        let count = if detection == 0 { 0 } else { self.column_count(inside) };
        let converters: Vec<_> = (0..count).map(choose).collect::<PyResult<_>>()?;
        Ok(if converters.iter().any(Option::is_some) { converters } else { Vec::new() })
    }
}

fn is_named(parameter: &Str) -> bool {
    parameter.as_ascii().is_none_or(|name| !name.starts_with('?'))
}
