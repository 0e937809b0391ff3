//! `Connection`: opening and closing, cursors, the cache of statements, and transactions.

use crate::blob::Blob;
use crate::cursor::{self, Cursor};
use crate::database::{Database, Inside};
use crate::errors::fail;
use crate::statement::Statement;
use crate::{LEGACY_TRANSACTION_CONTROL, SQLITE, assigned, deprecate};
use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use taipan_core::audit;
use taipan_core::native::{FromArg, Parameter};
use taipan_core::prelude::*;
use taipan_core::weakref::WeakRef;
use taipan_mod_os::convert::CText;
use taipan_mod_os::path::OsText;

#[derive(Clone, Copy, PartialEq)]
enum Autocommit {
    /// The isolation level decides.
    Legacy,
    On,
    /// A transaction is always open.
    Off,
}

impl Autocommit {
    fn new(t: &Thread, value: &Value) -> PyResult<Self> {
        match value.as_bool() {
            Some(true) => Ok(Self::On),
            Some(false) => Ok(Self::Off),
            None if number::as_i64(value) == Some(LEGACY_TRANSACTION_CONTROL) => Ok(Self::Legacy),
            None => raise!(t, ValueError, "autocommit must be True, False, or sqlite3.LEGACY_TRANSACTION_CONTROL"),
        }
    }
}

/// The level's name and the statement that begins a transaction at it, unless none is begun implicitly.
#[derive(Clone, Copy)]
struct Isolation(Option<(&'static str, &'static CStr)>);

impl Isolation {
    fn new(t: &Thread, value: &Value) -> PyResult<Self> {
        const LEVELS: [(&str, &CStr); 4] = [
            ("", c"BEGIN "),
            ("DEFERRED", c"BEGIN DEFERRED"),
            ("IMMEDIATE", c"BEGIN IMMEDIATE"),
            ("EXCLUSIVE", c"BEGIN EXCLUSIVE"),
        ];
        let name = match value.downcast::<Str>() {
            Some(name) => name.to_str(t)?,
            None if value.is_none() => return Ok(Self(None)),
            None => raise!(t, TypeError, "isolation_level must be str or None"),
        };
        match LEVELS.into_iter().find(|level| level.0.eq_ignore_ascii_case(name)) {
            None if name.contains('\0') => raise!(t, ValueError, "embedded null character"),
            None => raise!(t, ValueError, "isolation_level string must be '', 'DEFERRED', 'IMMEDIATE', or 'EXCLUSIVE'"),
            level => Ok(Self(level)),
        }
    }
}

impl FromArg<'_> for Isolation {
    fn from_arg(t: &Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        Self::new(t, value)
    }
}

/// A connection to an SQLite database.
#[class("sqlite3.Connection", subclassable)]
pub struct Connection {
    header: Header,
    is_initialized: Cell<bool>,
    /// Statements by their text, oldest first.
    cache: Ref<Dict>,
    cache_size: Cell<usize>,
    pub blobs: RefCell<Vec<Ref<WeakRef>>>,
    database: Field<Option<Ref<Database>>>,
    /// The only thread that may use it, if there is one.
    thread: Cell<Option<u64>>,
    pub detection: Cell<i32>,
    isolation: Cell<Isolation>,
    autocommit: Cell<Autocommit>,
    row_factory: Field,
    pub text_factory: Field,
}

#[slot(Connection, new, "Connection(*args, **kwargs)")]
fn new(class: &Type, _arguments: Args) -> Ref<Connection> {
    Connection {
        header: Header::new(),
        is_initialized: Cell::new(false),
        cache: Dict::new(),
        cache_size: Cell::new(0),
        blobs: RefCell::default(),
        database: Field::empty(),
        thread: Cell::new(None),
        detection: Cell::new(0),
        isolation: Cell::new(Isolation(None)),
        autocommit: Cell::new(Autocommit::Legacy),
        row_factory: Field::new(Value::none()),
        text_factory: Field::new(Str::static_type().into()),
    }
    .allocate_as(class)
}

fn warn_of_positions(t: &Thread, function: &str, arguments: Args) -> PyResult<()> {
    if !(2..=8).contains(&arguments.positional().len()) {
        return Ok(());
    }
    let names =
        "'timeout', 'detect_types', 'isolation_level', 'check_same_thread', 'factory', 'cached_statements' and 'uri'";
    let future = format!("Parameters {names} will become keyword-only parameters in Python 3.15.");
    deprecate(t, &format!("Passing more than 1 positional argument to {function}() is deprecated. {future}"))
}

/// Open the database in a file, or with ':memory:' a new one in memory.
#[function(
    SQLITE,
    "connect(database, timeout=5.0, detect_types=0, isolation_level='', check_same_thread=True, factory=ConnectionType, \
     cached_statements=128, uri=False, *, autocommit=sqlite3.LEGACY_TRANSACTION_CONTROL)"
)]
fn connect(t: &Thread, arguments: Args) -> PyResult {
    warn_of_positions(t, "sqlite3.connect", arguments)?;
    let factory = arguments.positional().get(5).or_else(|| arguments.keywords().get("factory"));
    ops::call(t, factory.unwrap_or(&Connection::static_type().as_value()), arguments)
}

#[slot(
    Connection,
    init,
    "Connection(database, timeout=5.0, detect_types=0, isolation_level='', check_same_thread=True, factory=?, \
     cached_statements=128, uri=False, *, autocommit=-1)"
)]
#[expect(clippy::too_many_arguments, reason = "the signature is Python's")]
fn init(
    t: &Thread,
    this: &Connection,
    path: &Value,
    timeout: f64,
    detection: i32,
    isolation: Isolation,
    checks_thread: bool,
    _factory: Option<&Value>,
    cache_size: i32,
    is_uri: bool,
    autocommit: &Value,
    arguments: Args,
) -> PyResult<()> {
    warn_of_positions(t, "_sqlite3.Connection", arguments)?;
    let autocommit = Autocommit::new(t, autocommit)?;
    audit!(t, "sqlite3.connect", path)?;
    let OsText(path) = OsText::new(t, path)?;
    this.is_initialized.set(false);
    this.shut(t)?;
    this.database.set(Some(Database::open(t, &path, is_uri, timeout)?));
    this.cache_size.set(cache_size.max(0) as usize);
    this.thread.set(checks_thread.then(|| t.id.get()));
    this.detection.set(detection);
    this.isolation.set(isolation);
    this.autocommit.set(autocommit);
    this.row_factory.set(Value::none());
    this.text_factory.set(Str::static_type().into());
    audit!(t, "sqlite3.connect/handle", this)?;
    this.is_initialized.set(true);
    if autocommit == Autocommit::Off { this.inside(t, |inside| inside.execute(c"BEGIN")) } else { Ok(()) }
}

impl Connection {
    pub fn check_thread(&self, t: &Thread) -> PyResult<()> {
        if let Some(creator) = self.thread.get().filter(|&creator| creator != t.id.get()) {
            let rule = "SQLite objects created in a thread can only be used in that same thread.";
            let user = t.id.get();
            fail!(
                t,
                ProgrammingError,
                "{rule} The object was created in thread id {creator} and this is thread id {user}."
            );
        }
        Ok(())
    }

    fn ensure_initialized(&self, t: &Thread) -> PyResult<()> {
        if !self.is_initialized.get() {
            fail!(t, ProgrammingError, "Base Connection.__init__ not called.");
        }
        Ok(())
    }

    #[inline]
    pub fn database_from_any_thread(&self, t: &Thread) -> PyResult<Ref<Database>> {
        self.ensure_initialized(t)?;
        let Some(database) = self.database.get() else {
            fail!(t, ProgrammingError, "Cannot operate on a closed database.")
        };
        Ok(database)
    }

    #[inline]
    pub fn database(&self, t: &Thread) -> PyResult<Ref<Database>> {
        self.check_thread(t)?;
        self.database_from_any_thread(t)
    }

    pub fn inside<R>(&self, t: &Thread, work: impl FnOnce(&Inside) -> PyResult<R>) -> PyResult<R> {
        work(&self.database(t)?.enter(t))
    }

    /// A statement for this text that no cursor is using, marked as in use.
    pub fn claim_statement(&self, t: &Thread, sql: &Str) -> PyResult<Ref<Statement>> {
        let sql = sql.to_exact();
        let statement = match self.cache.get_str(&sql).and_then(|cached| cached.into_ref::<Statement>().ok()) {
            Some(cached) if !cached.is_in_use.get() => {
                cached.was_used_lately.set(true);
                cached
            }
            _ => Statement::prepare(t, &*self.database(t)?, &sql)?,
        };
        statement.is_in_use.set(true);
        // An authorizer, or another thread, may have closed the database while the statement was prepared.
        if !statement.was_used_lately.get()
            && self.database.get().is_some_and(|it| std::ptr::eq(&*it, statement.database()))
        {
            self.cache.set_str(&sql, statement.to_value());
            self.trim_cache(t)?;
        }
        Ok(statement)
    }

    fn trim_cache(&self, t: &Thread) -> PyResult<()> {
        while self.cache.len() > self.cache_size.get()
            && let Some((sql, oldest)) = self.cache.pop_first()
        {
            if oldest.downcast::<Statement>().is_some_and(|oldest| oldest.was_used_lately.replace(false)) {
                self.cache.set(t, sql, oldest)?;
            }
        }
        Ok(())
    }

    pub fn begin_implicitly(&self, inside: &Inside) -> PyResult<()> {
        match (self.autocommit.get(), self.isolation.get().0) {
            (Autocommit::Legacy, Some((_, begin))) if !inside.is_in_transaction() => inside.execute(begin),
            _ => Ok(()),
        }
    }

    pub fn commit_implicitly(&self, inside: &Inside) -> PyResult<()> {
        if self.autocommit.get() == Autocommit::Legacy { self.end_transaction(inside, c"COMMIT") } else { Ok(()) }
    }

    fn end_transaction(&self, inside: &Inside, verb: &CStr) -> PyResult<()> {
        match self.autocommit.get() {
            Autocommit::Legacy if inside.is_in_transaction() => inside.execute(verb),
            Autocommit::Off => inside.execute(verb).and_then(|()| inside.execute(c"BEGIN")),
            _ => Ok(()),
        }
    }

    fn shut(&self, t: &Thread) -> PyResult<()> {
        let Some(database) = self.database.take() else { return Ok(()) };
        let blobs = self.blobs.take().into_iter().filter_map(|blob| blob.upgrade()?.into_ref::<Blob>().ok());
        let inside = database.enter(t);
        blobs.for_each(|blob| _ = blob.release(&inside));
        self.cache.clear();
        let must_roll_back = self.autocommit.get() == Autocommit::Off && inside.is_in_transaction();
        let outcome = if must_roll_back { inside.execute(c"ROLLBACK") } else { Ok(()) };
        drop(inside);
        Database::close(t, database);
        outcome
    }
}

/// Close the database. Changes that were not committed are lost.
#[method(Connection, "close(self, /)")]
fn close(t: &Thread, this: &Connection) -> PyResult<()> {
    this.check_thread(t)?;
    this.ensure_initialized(t)?;
    this.shut(t)
}

#[slot(Connection, finalize)]
fn finalize(t: &Thread, this: &Connection) {
    let Some(database) = this.database.get() else { return };
    taipan_mod_os::call::warn_unclosed(t, "database in ", &this.as_value());
    t.preserving_exception(|| {
        if t.interpreter().finalizing.get() {
            crate::hooks::remove_all(&database.enter(t));
        }
        drop(database);
        if this.shut(t).is_err() && !t.interpreter().finalizing.get() {
            exception::write_unraisable(t, Some("Exception ignored while closing database"), Some(&this.as_value()));
        }
    });
}

#[slot(Connection, call, "Connection(sql, /)")]
fn prepare(t: &Thread, this: &Connection, arguments: Args) -> PyResult<Ref<Statement>> {
    let (database, sql) = (this.database(t)?, &arguments.between(t, "sqlite3.Connection", 1, 1)?[0]);
    let Some(sql) = sql.downcast() else { raise!(t, TypeError, "argument 1 must be str, not {}", sql.type_name()) };
    Statement::prepare(t, &database, sql)
}

#[getter(Connection, "__text_signature__")]
fn call_signature() -> &'static str {
    "(sql, /)"
}

/// A new cursor, made by factory if that is given.
#[method(Connection, "cursor(self, /, factory=?)")]
fn new_cursor(t: &Thread, this: &Connection, factory: Option<&Value>) -> PyResult<Ref<Cursor>> {
    this.database(t)?;
    let cursor = match factory.map(|factory| call!(t, factory, this)).transpose()?.map(Value::into_ref::<Cursor>) {
        None => Cursor::on(this),
        Some(Ok(cursor)) => cursor,
        Some(Err(other)) => raise!(t, TypeError, "factory must return a cursor, not {}", other.type_name()),
    };
    if let Some(factory) = this.row_factory.get().unless_none() {
        cursor.row_factory.set(factory.clone());
    }
    Ok(cursor)
}

/// Call execute on a new cursor, and return that.
#[method(Connection, "execute(self, sql, parameters=(), /)")]
fn execute(t: &Thread, this: &Connection, sql: &Str, parameters: &Value) -> PyResult<Ref<Cursor>> {
    cursor::execute(t, &*new_cursor(t, this, None)?, sql, parameters)
}

/// Call executemany on a new cursor, and return that.
#[method(Connection, "executemany(self, sql, parameters, /)")]
fn execute_many(t: &Thread, this: &Connection, sql: &Str, batch: &Value) -> PyResult<Ref<Cursor>> {
    cursor::execute_many(t, &*new_cursor(t, this, None)?, sql, batch)
}

/// Call executescript on a new cursor, and return that.
#[method(Connection, "executescript(self, sql_script, /)")]
fn execute_script(t: &Thread, this: &Connection, script: CText) -> PyResult<Ref<Cursor>> {
    cursor::execute_script(t, &*new_cursor(t, this, None)?, script)
}

/// Make the changes of the open transaction permanent.
#[method(Connection, "commit(self, /)")]
fn commit(t: &Thread, this: &Connection) -> PyResult<()> {
    this.inside(t, |inside| this.end_transaction(inside, c"COMMIT"))
}

/// Undo the changes of the open transaction.
#[method(Connection, "rollback(self, /)")]
fn rollback(t: &Thread, this: &Connection) -> PyResult<()> {
    this.inside(t, |inside| this.end_transaction(inside, c"ROLLBACK"))
}

/// Return the connection.
#[method(Connection, "__enter__(self, /)")]
fn enter(t: &Thread, this: &Connection) -> PyResult<Ref<Connection>> {
    this.database_from_any_thread(t).map(|_| this.to_ref())
}

/// Commit, or roll back if there was an exception or the commit fails.
#[method(Connection, "__exit__(self, type, value, traceback, /)")]
fn exit(t: &Thread, this: &Connection, class: &Value, value: &Value, traceback: &Value) -> PyResult<bool> {
    if ![class, value, traceback].into_iter().all(Value::is_none) {
        return rollback(t, this).map(|()| false);
    }
    commit(t, this).map(|()| false).inspect_err(|_| {
        let earlier = t.take_exception();
        _ = rollback(t, this);
        exception::chain_pending(t, earlier);
    })
}

/// Whether a transaction is open.
#[getter(Connection, "in_transaction")]
fn is_in_transaction(t: &Thread, this: &Connection) -> PyResult<bool> {
    Ok(this.database_from_any_thread(t)?.enter(t).is_in_transaction())
}

/// The kind of transaction that is begun before a statement that changes rows, or None for none.
#[getter(Connection, "isolation_level")]
fn isolation_level(t: &Thread, this: &Connection) -> PyResult<Option<&'static str>> {
    this.database_from_any_thread(t).map(|_| this.isolation.get().0.map(|level| level.0))
}

#[setter(Connection, "isolation_level")]
fn set_isolation_level(t: &Thread, this: &Connection, value: Option<&Value>) -> PyResult<()> {
    let Some(value) = value else { raise!(t, AttributeError, "cannot delete attribute") };
    this.isolation.set(Isolation::new(t, value)?);
    if value.is_none() { commit(t, this) } else { Ok(()) }
}

/// True to commit each statement, False to keep a transaction open, or LEGACY_TRANSACTION_CONTROL.
#[getter(Connection, "autocommit")]
fn autocommit(t: &Thread, this: &Connection) -> PyResult {
    this.database(t)?;
    Ok(match this.autocommit.get() {
        Autocommit::Legacy => LEGACY_TRANSACTION_CONTROL.into(),
        mode => (mode == Autocommit::On).into(),
    })
}

#[setter(Connection, "autocommit")]
fn set_autocommit(t: &Thread, this: &Connection, value: Option<&Value>) -> PyResult<()> {
    this.autocommit.set(Autocommit::new(t, assigned(t, "autocommit", value)?)?);
    this.inside(t, |inside| match (this.autocommit.get(), inside.is_in_transaction()) {
        (Autocommit::On, true) => inside.execute(c"COMMIT"),
        (Autocommit::Off, false) => inside.execute(c"BEGIN"),
        _ => Ok(()),
    })
}

/// The row_factory of new cursors.
#[getter(Connection, "row_factory")]
fn row_factory(this: &Connection) -> Value {
    this.row_factory.get()
}

#[setter(Connection, "row_factory")]
fn set_row_factory(t: &Thread, this: &Connection, value: Option<&Value>) -> PyResult<()> {
    assigned(t, "row_factory", value).map(|factory| this.row_factory.set(factory.clone()))
}

/// Turns the bytes of a text value into what is fetched. str decodes them as UTF-8.
#[getter(Connection, "text_factory")]
fn text_factory(this: &Connection) -> Value {
    this.text_factory.get()
}

#[setter(Connection, "text_factory")]
fn set_text_factory(t: &Thread, this: &Connection, value: Option<&Value>) -> PyResult<()> {
    assigned(t, "text_factory", value).map(|factory| this.text_factory.set(factory.clone()))
}
