//! `_subinterpreters`: making, entering and ending interpreters. `_interpreters` and its kin are Python on top of this.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;

use taipan_builtin_exceptions::display;
use taipan_core::import;
use taipan_core::number::{Float, Int};
use taipan_core::prelude::*;
use taipan_core::thread::{Interpreter, Restrictions};

use crate::config::Config;
use crate::paths::Paths;
use crate::{shutdown, startup};

native_module!(SUBINTERPRETERS, "_subinterpreters", "The low-level half of `_interpreters`.");

/// What the main interpreter was started with, and each later one is too.
static SETTINGS: Global<OnceCell<(Config, Paths)>> = Global::new(OnceCell::new());
static LIVING: Global<RefCell<BTreeMap<i64, &Interpreter>>> = Global::new(RefCell::new(BTreeMap::new()));
static LAST_ID: Global<Cell<i64>> = Global::new(Cell::new(0));

pub fn keep_settings(config: Config, paths: Paths) -> &'static (Config, Paths) {
    SETTINGS.get_or_init(|| (config, paths))
}

#[module_init(SUBINTERPRETERS)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    static SHARED: Global<OnceCell<Ref<Dict>>> = Global::new(OnceCell::new());
    module.add("shared", SHARED.get_or_init(Dict::new));
    Ok(())
}

/// An exception must not leave its interpreter, so one that escapes `work` is shown there and replaced.
fn inside<R>(t: &Thread, other: &'static Interpreter, work: impl FnOnce(&Thread) -> PyResult<R>) -> PyResult<R> {
    let outcome = t.enter(other, |t| work(t).inspect_err(|_| display::display(t, &t.take_exception())));
    outcome.map_err(|_| error!(t, RuntimeError, "interpreter {} failed", other.id))
}

fn find(t: &Thread, id: i64) -> PyResult<&'static Interpreter> {
    let found = LIVING.borrow().get(&id).copied();
    found.ok_or_else(|| error!(t, ValueError, "there is no subinterpreter {id}"))
}

/// Start an interpreter that may do what the arguments say, and return its id.
#[function(SUBINTERPRETERS, "create(fork, exec, threads, daemon_threads, /)")]
fn create(t: &Thread, fork: bool, exec: bool, threads: bool, daemon_threads: bool) -> PyResult<i64> {
    let (config, paths) = SETTINGS.get().expect("kept before the main interpreter starts");
    LAST_ID.update(|id| id + 1);
    let forbids = Restrictions { fork: !fork, exec: !exec, threads: !threads, daemon_threads: !daemon_threads };
    let interpreter = Interpreter::new(LAST_ID.get(), forbids);
    let started = inside(t, interpreter, |t| {
        startup::start(t, config, paths)?;
        let path = Value::from(t.interpreter().sys_attribute(intern!("path")));
        import::SCRIPT_FOLDER.get().map(|folder| call_method!(t, &path, "insert", 0, folder)).transpose()
    });
    started.inspect_err(|_| interpreter.release())?;
    LIVING.borrow_mut().insert(interpreter.id, interpreter);
    Ok(interpreter.id)
}

/// End a subinterpreter, once its threads have ended.
#[function(SUBINTERPRETERS, "destroy(id, /)")]
fn destroy(t: &Thread, id: i64) -> PyResult<()> {
    let interpreter = find(t, id)?;
    LIVING.borrow_mut().remove(&id);
    t.enter(interpreter, shutdown::finalize);
    interpreter.release();
    Ok(())
}

/// Call a function of a module in a subinterpreter. What goes in and comes out must be of built-in classes.
#[function(SUBINTERPRETERS, "call(id, module, function, /, *args)")]
fn call_inside(t: &Thread, id: i64, module: &str, function: &str, args: &[Value]) -> PyResult {
    inside(t, find(t, id)?, |t| ops::call(t, &import::import_attribute(t, module, function)?, Args::new(args)))
}

/// Return the id of the interpreter that is running.
#[function(SUBINTERPRETERS, "current()")]
fn current(t: &Thread) -> i64 {
    t.interpreter().id
}

/// Whether an object is immutable and built-in throughout, so that any interpreter can use it as it is.
#[function(SUBINTERPRETERS, "is_plain(obj, /)")]
fn is_plain(t: &Thread, object: &Value) -> PyResult<bool> {
    let Some(tuple) = object.downcast_exact::<Tuple>() else {
        let classes = [Str::static_type(), Bytes::static_type(), Int::static_type(), Float::static_type()];
        return Ok(object.is_none() || object.as_bool().is_some() || classes.iter().any(|it| it.is(object.class())));
    };
    t.check_stack(" while sharing a tuple")?;
    tuple.as_slice().iter().try_fold(true, |so_far, item| Ok(so_far && is_plain(t, item)?))
}

/// Ends those that the program left open, so that their output reaches its files.
pub fn destroy_remaining(t: &Thread) {
    let remaining: Vec<i64> = LIVING.borrow().keys().copied().collect();
    let advice = "remaining subinterpreters; close them with Interpreter.close()";
    if !remaining.is_empty() && exception::warn(t, exception::RuntimeWarning::static_type(), advice, 1).is_err() {
        t.clear_exception();
    }
    // One may have ended another meanwhile.
    remaining.into_iter().for_each(|id| destroy(t, id).unwrap_or_else(|_| t.clear_exception()));
}
