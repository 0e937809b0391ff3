//! `Cursor`: running statements, and fetching their rows.
//!
//! A cursor stays one row ahead, so that a statement lets go of its locks as soon as its last row is fetched.

use crate::assigned;
use crate::connection::Connection;
use crate::database::{Chore, Inside};
use crate::errors::fail;
use crate::row::Row;
use crate::statement::Statement;
use crate::values::{Datum, bytes};
use libsqlite3_sys::*;
use std::cell::Cell;
use taipan_core::prelude::*;
use taipan_mod_os::convert::{CText, unsigned};

/// A statement in use, with what its parameters point into.
#[derive(Trace)]
struct Run {
    statement: Ref<Statement>,
    arguments: Option<Ref<Tuple>>,
    converters: Vec<Option<Value>>,
}

impl Drop for Run {
    fn drop(&mut self) {
        if self.arguments.is_some() {
            self.statement.database().schedule(Chore::Reset(self.statement.raw()));
        }
        self.statement.is_in_use.set(false);
    }
}

/// Runs SQL on a connection, and gives the rows that result.
#[class("sqlite3.Cursor", subclassable, weakref)]
pub struct Cursor {
    header: Header,
    /// Set while there is a row to fetch.
    run: Field<Option<Run>>,
    connection: Field<Option<Ref<Connection>>>,
    pub description: Field,
    pub row_factory: Field,
    last_row_id: Cell<Option<i64>>,
    row_count: Cell<i64>,
    array_size: Cell<u32>,
    is_closed: Cell<bool>,
    is_busy: Cell<bool>,
}

#[slot(Cursor, new, "Cursor(*args, **kwargs)")]
fn new(class: &Type, _arguments: Args) -> Ref<Cursor> {
    Cursor {
        header: Header::new(),
        run: Field::empty(),
        connection: Field::empty(),
        description: Field::new(Value::none()),
        row_factory: Field::new(Value::none()),
        last_row_id: Cell::new(None),
        row_count: Cell::new(-1),
        array_size: Cell::new(1),
        is_closed: Cell::new(false),
        is_busy: Cell::new(false),
    }
    .allocate_as(class)
}

#[slot(Cursor, init, "Cursor(connection, /)")]
fn init(t: &Thread, this: &Cursor, connection: &Value) -> PyResult<()> {
    let Some(connection) = connection.downcast::<Connection>() else {
        raise!(t, TypeError, "Cursor() argument 1 must be sqlite3.Connection, not {}", connection.type_name());
    };
    this.ensure_idle(t)?;
    connection.check_thread(t)?;
    this.run.set(None);
    this.connection.set(Some(connection.to_ref()));
    this.description.set(Value::none());
    this.row_factory.set(Value::none());
    this.last_row_id.set(None);
    this.row_count.set(-1);
    this.array_size.set(1);
    Ok(())
}

impl Cursor {
    pub fn on(connection: &Connection) -> Ref<Self> {
        let cursor = new(Self::static_type(), Args::default());
        cursor.connection.set(Some(connection.to_ref()));
        cursor
    }

    fn ensure_idle(&self, t: &Thread) -> PyResult<()> {
        if self.is_busy.get() {
            fail!(t, ProgrammingError, "Recursive use of cursors not allowed.");
        }
        Ok(())
    }

    fn connection(&self, t: &Thread) -> PyResult<Ref<Connection>> {
        let Some(connection) = self.connection.get() else {
            fail!(t, ProgrammingError, "Base Cursor.__init__ not called.")
        };
        Ok(connection)
    }

    /// Does `work` if the cursor can be used, and keeps others from using it meanwhile.
    #[inline]
    fn exclusively<R>(&self, t: &Thread, work: impl FnOnce(&Connection) -> PyResult<R>) -> PyResult<R> {
        let connection = self.connection(t)?;
        if self.is_closed.get() {
            fail!(t, ProgrammingError, "Cannot operate on a closed cursor.");
        }
        self.ensure_idle(t)?;
        connection.database(t)?;
        self.is_busy.set(true);
        let outcome = work(&connection);
        self.is_busy.set(false);
        outcome
    }

    /// Abandons the last statement, and readies the next.
    fn begin(&self, t: &Thread, connection: &Connection, sql: &Str, is_batch: bool) -> PyResult<Run> {
        self.run.set(None);
        self.description.set(Value::none());
        self.row_count.set(-1);
        let run = Run { statement: connection.claim_statement(t, sql)?, arguments: None, converters: Vec::new() };
        let inside = run.statement.database().enter(t);
        // The statement's last user may have left it to be reset.
        inside.catch_up();
        if is_batch && run.statement.is_read_only(&inside) {
            fail!(t, ProgrammingError, "executemany() can only execute DML statements.");
        }
        if run.statement.changes_rows {
            connection.begin_implicitly(&inside)?;
            self.row_count.set(0);
        }
        drop(inside);
        Ok(run)
    }

    /// Steps to the next row, if there is one.
    #[inline]
    fn advance(&self, inside: &Inside, statement: &Statement) -> PyResult<bool> {
        let has_row = statement.step(inside).inspect_err(|_| self.row_count.set(-1))?;
        if !has_row && statement.changes_rows {
            // SAFETY: the database is open.
            self.row_count.set(self.row_count.get() + unsafe { sqlite3_changes64(inside.raw()) });
        }
        Ok(has_row)
    }

    /// Binds the parameters and takes the first step. `then` is told whether that came to a row.
    fn launch(
        &self,
        t: &Thread,
        connection: &Connection,
        run: &mut Run,
        parameters: &Value,
        then: impl FnOnce(&Inside, &mut Run, bool) -> PyResult<()>,
    ) -> PyResult<()> {
        let statement = run.statement.clone();
        let outcome = statement.arguments(t, parameters).and_then(|arguments| {
            // An adapter or an iterator may have closed it.
            connection.database(t)?;
            let inside = statement.database().enter(t);
            // SAFETY: the run keeps the arguments until the statement has been reset.
            unsafe { statement.bind(&inside, run.arguments.insert(arguments)) }?;
            let has_row = self.advance(&inside, &statement)?;
            then(&inside, run, has_row)
        });
        outcome.inspect_err(|_| self.row_count.set(-1))
    }

    fn fetch(&self, t: &Thread, connection: &Connection) -> PyResult<Option<Ref<Tuple>>> {
        // SAFETY: only the code that made the cursor busy changes the run, and it does so after its last use here.
        let Some(run) = (unsafe { self.run.peek() }) else { return Ok(None) };
        let (statement, text_factory) = (&run.statement, connection.text_factory.get());
        let is_plain = run.converters.is_empty() && text_factory.is(&Str::static_type().as_value());
        let converted = if is_plain { None } else { Some(convert_row(t, run, &text_factory)?) };
        let inside = statement.database().enter(t);
        let row = converted.map_or_else(|| plain_row(&inside, statement), Ok)?;
        let has_row = self.advance(&inside, statement);
        drop(inside);
        if !matches!(has_row, Ok(true)) {
            self.run.set(None);
        }
        has_row.map(|_| Some(row))
    }
}

/// # Safety
/// The statement must be at a row, and the result must be used before it moves on.
#[inline]
unsafe fn column<'a>(_inside: &'a Inside, statement: &Statement, at: i32) -> Datum<'a> {
    // SAFETY: the caller's promise. Without the library's mutex, all values are as good as protected.
    unsafe { Datum::of(sqlite3_column_value(statement.raw(), at)) }
}

#[inline]
fn cell(inside: &Inside, statement: &Statement, at: i32) -> PyResult {
    // SAFETY: a cursor keeps a statement only while it is at a row.
    let (t, datum) = (inside.t, unsafe { column(inside, statement, at) });
    datum.to_value(t).or_else(|Raised| match datum {
        Datum::Text(text) if t.exception_is::<exception::UnicodeDecodeError>() => {
            t.clear_exception();
            let name = statement.column_name(inside, at);
            let message =
                [b"Could not decode to UTF-8 column '", name, b"' with text '", &text[..text.len().min(198)], b"'"];
            let shown = |&byte: &u8| if byte.is_ascii() { byte.into() } else { char::REPLACEMENT_CHARACTER };
            fail!(t, OperationalError, "{}", message.concat().iter().take(198).map(shown).collect::<String>())
        }
        _ => Err(Raised),
    })
}

fn plain_row(inside: &Inside, statement: &Statement) -> PyResult<Ref<Tuple>> {
    let mut outcome = Ok(());
    let row = Tuple::from_fn(statement.column_count(inside) as usize, |at| {
        outcome.and_then(|()| cell(inside, statement, at as i32)).unwrap_or_else(|raised| {
            outcome = Err(raised);
            Value::none()
        })
    });
    outcome.map(|()| row)
}

fn convert_row(t: &Thread, run: &Run, text_factory: &Value) -> PyResult<Ref<Tuple>> {
    let (statement, inside) = (&run.statement, run.statement.database().enter(t));
    let text_factory = Some(text_factory).filter(|factory| !factory.is(&Str::static_type().as_value()));
    let read = |at: i32| {
        if let Some(Some(converter)) = run.converters.get(at as usize) {
            // SAFETY: the statement is at a row. The length is asked for after the contents, as the library requires.
            let data = unsafe {
                bytes(sqlite3_column_blob(statement.raw(), at).cast(), sqlite3_column_bytes(statement.raw(), at))
            };
            return Ok(if data.is_empty() {
                (None, Value::none())
            } else {
                (Some(converter), Bytes::new(data).into())
            });
        }
        // SAFETY: the statement is at a row.
        match (unsafe { column(&inside, statement, at) }, text_factory) {
            (Datum::Text(text), Some(factory)) => Ok((Some(factory), Bytes::new(text).into())),
            _ => Ok((None, cell(&inside, statement, at)?)),
        }
    };
    let cells: Vec<(_, Value)> = (0..statement.column_count(&inside)).map(read).collect::<PyResult<_>>()?;
    drop(inside);
    let finish = |(function, value): (Option<&Value>, Value)| {
        function.map_or_else(|| Ok(value.clone()), |it| call!(t, it, &value))
    };
    cells.into_iter().map(finish).collect::<PyResult<_>>().map(Tuple::from_vec)
}

/// Run one statement, with a sequence or a dict of values for its parameters.
#[method(Cursor, "execute(self, sql, parameters=(), /)")]
pub fn execute(t: &Thread, this: &Cursor, sql: &Str, parameters: &Value) -> PyResult<Ref<Cursor>> {
    this.exclusively(t, |connection| {
        let mut run = this.begin(t, connection, sql, false)?;
        this.launch(t, connection, &mut run, parameters, |inside, run, has_row| {
            this.description.set(run.statement.describe(inside, connection.detection.get())?);
            // SAFETY: the database is open.
            this.last_row_id.set(Some(unsafe { sqlite3_last_insert_rowid(inside.raw()) }));
            match has_row {
                true => run.converters = run.statement.converters(inside, connection.detection.get())?,
                false => run.arguments = None,
            }
            Ok(())
        })?;
        this.run.set(Some(run).filter(|run| run.arguments.is_some()));
        Ok(this.to_ref())
    })
}

/// Run one statement that changes rows, once for each set of values.
#[method(Cursor, "executemany(self, sql, seq_of_parameters, /)")]
pub fn execute_many(t: &Thread, this: &Cursor, sql: &Str, batch: &Value) -> PyResult<Ref<Cursor>> {
    this.exclusively(t, |connection| {
        let batch = ops::iter(t, batch)?;
        let mut run = this.begin(t, connection, sql, true)?;
        while let Some(parameters) = ops::next(t, &batch).inspect_err(|_| this.row_count.set(-1))? {
            this.launch(t, connection, &mut run, &parameters, |inside, run, mut has_row| {
                while has_row {
                    has_row = this.advance(inside, &run.statement)?;
                }
                run.statement.describe(inside, connection.detection.get()).map(|it| this.description.set(it))
            })?;
            t.check_signals()?;
        }
        Ok(this.to_ref())
    })
}

/// Run any number of statements. A transaction that was opened implicitly is committed first.
#[method(Cursor, "executescript(self, sql_script, /)")]
pub fn execute_script(t: &Thread, this: &Cursor, script: CText) -> PyResult<Ref<Cursor>> {
    this.exclusively(t, |connection| {
        let database = connection.database(t)?;
        let inside = database.enter(t);
        inside.check_query_length(script.0.count_bytes())?;
        connection.commit_implicitly(&inside)?;
        inside.execute(&script.0).map(|()| this.to_ref())
    })
}

/// The next row, or None.
#[slot(Cursor, next)]
#[method(Cursor, "fetchone(self, /)")]
fn next(t: &Thread, this: &Cursor) -> PyResult<Option<Value>> {
    let Some(row) = this.exclusively(t, |connection| this.fetch(t, connection))? else { return Ok(None) };
    match this.row_factory.get() {
        factory if factory.is_none() => Ok(Some(row.into())),
        factory if factory.is(&Row::static_type().as_value()) => {
            Ok(Some(crate::row::new(Row::static_type(), this, row).into()))
        }
        factory => call!(t, &factory, this, row).map(Some),
    }
}

#[slot(Cursor, iter)]
fn iter(this: &Cursor) -> Ref<Cursor> {
    this.to_ref()
}

fn fetch_list(t: &Thread, this: &Cursor, limit: usize) -> PyResult<Ref<List>> {
    let rows = List::new();
    while rows.len() < limit
        && let Some(row) = next(t, this)?
    {
        rows.try_push(t, row)?;
        t.check_signals()?;
    }
    Ok(rows)
}

/// A list of the next rows: size of them, or by default arraysize, if there are so many.
#[method(Cursor, "fetchmany(self, /, size=1)")]
fn fetch_many(t: &Thread, this: &Cursor, size: Option<&Value>) -> PyResult<Ref<List>> {
    fetch_list(t, this, size.map_or(Ok(this.array_size.get()), |size| unsigned(t, size, "uint32_t"))? as usize)
}

/// A list of all the rows that are left.
#[method(Cursor, "fetchall(self, /)")]
fn fetch_all(t: &Thread, this: &Cursor) -> PyResult<Ref<List>> {
    fetch_list(t, this, usize::MAX)
}

/// Abandon any rows that are left, and refuse further use.
#[method(Cursor, "close(self, /)")]
fn close(t: &Thread, this: &Cursor) -> PyResult<()> {
    this.ensure_idle(t)?;
    this.connection(t)?.database(t)?;
    this.is_closed.set(true);
    this.run.set(None);
    Ok(())
}

/// Do nothing. DB-API requires it.
#[method(Cursor, "setinputsizes(self, sizes, /)")]
fn set_input_sizes(_this: &Cursor, _sizes: &Value) {}

/// Do nothing. DB-API requires it.
#[method(Cursor, "setoutputsize(self, size, column=None, /)")]
fn set_output_size(_this: &Cursor, _size: &Value, _column: &Value) {}

#[getter(Cursor, "connection")]
fn connection(this: &Cursor) -> Option<Ref<Connection>> {
    this.connection.get()
}

/// For each column of the last query, a tuple of its name and six Nones.
#[getter(Cursor, "description")]
fn description(this: &Cursor) -> Value {
    this.description.get()
}

/// The id of the row that had last been inserted when execute returned.
#[getter(Cursor, "lastrowid")]
fn last_row_id(this: &Cursor) -> Option<i64> {
    this.last_row_id.get()
}

/// How many rows the last statement changed, or -1 if it was not of that kind.
#[getter(Cursor, "rowcount")]
fn row_count(this: &Cursor) -> i64 {
    this.row_count.get()
}

/// How many rows fetchmany gives by default.
#[getter(Cursor, "arraysize")]
fn array_size(this: &Cursor) -> u32 {
    this.array_size.get()
}

#[setter(Cursor, "arraysize")]
fn set_array_size(t: &Thread, this: &Cursor, value: Option<&Value>) -> PyResult<()> {
    let Some(value) = value else {
        raise!(t, AttributeError, "attribute 'arraysize' of '{}' objects cannot be deleted", this.class().name());
    };
    unsigned(t, value, "uint32_t").map(|size| this.array_size.set(size))
}

/// Called with the cursor and each row's tuple to make what is fetched, unless it is None.
#[getter(Cursor, "row_factory")]
fn row_factory(this: &Cursor) -> Value {
    this.row_factory.get()
}

#[setter(Cursor, "row_factory")]
fn set_row_factory(t: &Thread, this: &Cursor, value: Option<&Value>) -> PyResult<()> {
    assigned(t, "row_factory", value).map(|factory| this.row_factory.set(factory.clone()))
}
