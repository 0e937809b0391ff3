//! `_thread` and `_queue`.

mod handle;
mod local;
mod locks;
mod queue;

use std::cell::Cell;
use std::ffi::CString;

use taipan_core::import::import_attribute;
use taipan_core::prelude::*;
use taipan_core::structseq::StructSeq;
use taipan_os::{c, thread};

pub use handle::{forget_other_threads, native_id_of};

use crate::call::OrRaise;
use crate::convert::{as_array, os_text};
use crate::signal::{self, Number};

native_module!(THREAD, "_thread", "The threads and locks that `threading` is built on.");

static HOOK_ARGUMENTS: StructSeq = StructSeq::new(
    "_thread._ExceptHookArgs",
    "What `threading.excepthook` is told of an exception that ended a thread.",
    &["exc_type", "exc_value", "exc_traceback", "thread"],
    4,
);

/// Zero while the program has not chosen one.
static STACK_SIZE: PerInterpreter<Cell<usize>> = PerInterpreter::new(Cell::default);
static MAIN_IDENT: Global<Cell<u64>> = Global::new(Cell::new(0));

#[module_init(THREAD)]
fn initialize(t: &Thread, module: &Module) -> PyResult<()> {
    if t.is_main() {
        MAIN_IDENT.set(t.id.get());
    }
    module.add_class::<handle::Handle>();
    module.add_class::<local::Local>();
    module.add_class::<locks::Lock>();
    module.add_class::<locks::RLock>();
    module.add("LockType", locks::Lock::static_type());
    module.add("error", exception::RuntimeError::static_type());
    module.add("_ExceptHookArgs", HOOK_ARGUMENTS.class());
    module.add("_NAME_MAXLEN", thread::NAME_MAX);
    module.add("TIMEOUT_MAX", (i64::MAX / crate::timeout::SECOND) as f64);
    Ok(())
}

/// A number that no other living thread has.
#[function(THREAD, "get_ident()")]
fn get_ident(t: &Thread) -> u64 {
    t.id.get()
}

/// The kernel's number for this thread.
#[function(THREAD, "get_native_id()")]
fn get_native_id() -> i32 {
    thread::gettid()
}

#[function(THREAD, "_get_main_thread_ident()")]
fn main_ident() -> u64 {
    MAIN_IDENT.get()
}

#[function(THREAD, "_is_main_interpreter()")]
fn is_main_interpreter(t: &Thread) -> bool {
    t.interpreter().is_main()
}

/// Whether this interpreter may start daemon threads.
#[function(THREAD, "daemon_threads_allowed()")]
fn daemon_threads_allowed(t: &Thread) -> bool {
    !t.interpreter().forbids.daemon_threads
}

/// Ends this thread, by raising SystemExit.
#[function(THREAD, "exit()")]
#[function(THREAD, "exit_thread()")]
fn exit(t: &Thread) -> PyResult<()> {
    Err(exception::raise_with(t, exception::SystemExit::static_type(), &[]))
}

/// Has the main thread run its handler for a signal, if it has one.
#[function(THREAD, "interrupt_main(signum=signal.SIGINT, /)")]
fn interrupt_main(t: &Thread, number: Option<Number>) -> PyResult<()> {
    signal::simulate(number.unwrap_or(Number(c::SIGINT)));
    t.check_signals()
}

/// Sets the stack size of new threads, or the default for 0. Returns the previous size.
#[function(THREAD, "stack_size(size=0, /)")]
fn stack_size(t: &Thread, size: isize) -> PyResult<usize> {
    match size {
        ..=-1 => raise!(t, ValueError, "size must be 0 or a positive value"),
        1..0x8000 => raise!(t, ValueError, "size not valid: {size} bytes"),
        _ => Ok(STACK_SIZE.replace(size as usize)),
    }
}

/// Gives this thread the name that system tools show.
#[function(THREAD, "set_name(name)")]
fn set_name(t: &Thread, name: &Str) -> PyResult<()> {
    let mut encoded = Vec::new();
    for code in name.as_text().chars().take_while(|&code| code != 0) {
        let character = char::from_u32(code).map(|_| Str::from_code_point(code).to_os_bytes(t)).transpose();
        let character = t.catch::<exception::UnicodeEncodeError, _>(character)?.flatten();
        encoded.extend(character.unwrap_or(b"?".into()));
    }
    encoded.truncate(thread::NAME_MAX);
    thread::set_name(&CString::new(encoded).unwrap_or_default()).or_raise(t)
}

#[function(THREAD, "_get_name()")]
fn get_name(t: &Thread) -> PyResult<Ref<Str>> {
    thread::name().or_raise(t).map(os_text)
}

/// Prints an exception that ended a thread.
#[function(THREAD, "_excepthook(args, /)")]
fn excepthook(t: &Thread, arguments: &Value) -> PyResult<()> {
    let fields = as_array(arguments).filter(|_| std::ptr::eq(arguments.class(), HOOK_ARGUMENTS.class()));
    let Some([class, error, traceback, thread]) = fields else {
        raise!(t, TypeError, "_thread.excepthook argument type must be ExceptHookArgs");
    };
    if exception::matches(class, &exception::SystemExit::static_type().as_value()) {
        return Ok(());
    }
    let file = match t.interpreter().sys_attribute(intern!("stderr")).filter(|file| !file.is_none()) {
        Some(file) => file,
        None if thread.is_none() => return Ok(()),
        None => ops::get_attribute(t, thread, intern!("_stderr"))?,
    };
    if file.is_none() {
        return Ok(());
    }
    let name = ops::find_attribute(t, thread, intern!("name"))?.unwrap_or_else(|| t.id.get().into());
    call_method!(t, &file, "write", "Exception in thread ")?;
    call_method!(t, &file, "write", ops::str(t, &name)?)?;
    call_method!(t, &file, "write", ":\n")?;
    call_method!(t, &file, "flush")?;
    call!(t, &import_attribute(t, "traceback", "print_exception")?, class, error, traceback, (), &file)?;
    call_method!(t, &file, "flush").map(drop)
}
