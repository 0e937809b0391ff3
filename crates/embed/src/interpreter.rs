//! Starting Python, running source, and shutting down.

use std::ffi::OsString;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use taipan_core::hooks::{self, CompileOptions};
use taipan_core::import;
use taipan_core::prelude::*;

use crate::{Error, Function, IntoPython, Object, Result, function};

static STARTED: AtomicBool = AtomicBool::new(false);

/// The process's one Python. It stays on the thread that made it, which is Python's main thread.
///
/// Dropping it shuts Python down: threads are joined, `atexit` functions run, and files are flushed.
pub struct Interpreter {
    t: &'static Thread,
}

impl Interpreter {
    /// Starts Python as `taipan` would, with the `PYTHON…` variables and `site`. This works once in a process.
    pub fn new() -> Result<Self> {
        Self::with_options::<&str>([])
    }

    /// As [`new`](Self::new), with options from Python's command line, such as `["-I", "-X", "jit=off"]`.
    pub fn with_options<Word: Into<OsString>>(options: impl IntoIterator<Item = Word>) -> Result<Self> {
        if STARTED.swap(true, Relaxed) {
            return Err(Error::new("RuntimeError", "Python has already been started in this process"));
        }
        let started = taipan_launch::start_embedded(options.into_iter().map(Into::into));
        started.map(|t| Self { t }).map_err(|reason| Error::new("RuntimeError", reason))
    }

    /// Runs statements in `__main__`.
    pub fn run(&self, source: &str) -> Result<()> {
        self.execute(source, "exec").map(drop)
    }

    /// Evaluates an expression in `__main__`.
    pub fn eval(&self, source: &str) -> Result<Object<'_>> {
        self.execute(source, "eval")
    }

    fn execute(&self, source: &str, mode: &str) -> Result<Object<'_>> {
        Object::make(self.t, |t| {
            let options = CompileOptions { filename: intern!("<string>"), mode, flags: 0, optimize: -1 };
            taipan_launch::execute(t, &*hooks::COMPILE.get()(t, &source.into(), &options)?)
        })
    }

    /// Imports a module. For a dotted name, the result is the last one.
    pub fn import(&self, name: &str) -> Result<Object<'_>> {
        Object::make(self.t, |t| import::import(t, name))
    }

    /// The module that `import name` gives from now on. It starts empty, unless one of that name has been imported.
    pub fn add_module(&self, name: &str) -> Result<Object<'_>> {
        Object::make(self.t, |t| import::add_module(t, &Str::interned(name)).map(Value::from))
    }

    /// Converts a Rust value to an object.
    pub fn object(&self, value: impl IntoPython) -> Result<Object<'_>> {
        Object::make(self.t, |t| value.into_python(t))
    }

    /// Makes a closure into an object that Python can call.
    pub fn function<Parameters>(&self, function: impl Function<Parameters>) -> Result<Object<'_>> {
        Object::make(self.t, |_| Ok(function::wrap(function)))
    }

    /// Lets Python's other threads run during `work`. Otherwise they run only while this one is in Python.
    pub fn without_gil<R>(&self, work: impl FnOnce() -> R + Send) -> R {
        let outcome = self.t.without_gil(|| std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)));
        // Unwinding drops objects, so it must wait for the lock.
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Drop for Interpreter {
    fn drop(&mut self) {
        taipan_launch::finalize(self.t);
    }
}
