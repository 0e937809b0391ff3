//! The functions through which the core, and crates that must not know each other, call upwards.
//!
//! `#[hook(NAME)]` on a function supplies one; all are installed before any Python runs.

use crate::{Code, Dict, Global, List, PyResult, Ref, Str, Thread, Value};
use std::cell::Cell;

pub struct Hook<F>(Cell<Option<F>>);

// SAFETY: a hook is written before a second thread exists.
unsafe impl<F: Sync> Sync for Hook<F> {}

impl<F: Copy> Hook<F> {
    pub const fn empty() -> Self {
        Self(Cell::new(None))
    }

    pub fn install(&self, function: F) {
        self.0.set(Some(function));
    }

    #[inline(always)]
    #[track_caller]
    pub fn get(&self) -> F {
        self.0.get().expect("the executable links the crate that supplies this hook")
    }

    #[inline(always)]
    pub fn installed(&self) -> Option<F> {
        self.0.get()
    }
}

/// Whether any code is traced. If so, no call of a Python function may be skipped, even one whose answer is known.
pub static IS_TRACING: Global<Cell<bool>> = Global::new(Cell::new(false));

/// Tells tracing that a thread has gone, and with it any trace or profile function that it had.
pub static THREAD_LEFT: Hook<fn()> = Hook::empty();

/// What `compile` takes besides the source.
pub struct CompileOptions<'a> {
    pub filename: &'a Str,
    /// `exec`, `eval`, `single` or `func_type`.
    pub mode: &'a str,
    pub flags: u32,
    /// -1 stands for the interpreter's own level.
    pub optimize: i32,
}

pub type CompileFn = fn(&Thread, source: &Value, &CompileOptions) -> PyResult<Ref<Code>>;
pub type TakeRemainingFn = fn(&Thread, &List, iterator: &Value) -> PyResult<()>;
pub type RunCodeFn = fn(&Thread, &Code, globals: &Dict, locals: &Value, closure: Option<&crate::Tuple>) -> PyResult;

/// Compiles a `str`, a buffer or a syntax tree.
pub static COMPILE: Hook<CompileFn> = Hook::empty();
/// Runs a code object as `exec` does. It leaves `__builtins__` to the caller.
pub static RUN_CODE: Hook<RunCodeFn> = Hook::empty();
/// Runs the Python handlers of the signals that have arrived. Called on the main thread only.
pub static HANDLE_SIGNALS: Hook<fn(&Thread) -> PyResult<()>> = Hook::empty();
/// Runs what C has queued with `Py_AddPendingCall`, which asks for that as a signal does.
pub static RUN_PENDING_CALLS: Hook<fn(&Thread) -> PyResult<()>> = Hook::empty();
/// Lets the allocator set aside again what it gave up when memory ran out, and says whether all of it is back.
pub static RESTORE_RESERVE: Hook<fn() -> bool> = Hook::empty();
/// Tells the allocator that the program has turned out to run for a while, so that memory matters more than faults.
pub static END_START_UP: Hook<fn()> = Hook::empty();
/// Moves to a list, in one go, what is left in an iterator of a native module. It leaves any other iterator alone.
pub static TAKE_REMAINING: Hook<TakeRemainingFn> = Hook::empty();
/// `_imp.create_dynamic`: loads the extension module that a spec names.
pub static CREATE_EXTENSION: Hook<fn(&Thread, spec: &Value) -> PyResult> = Hook::empty();
/// `_imp.exec_dynamic`.
pub static EXECUTE_EXTENSION: Hook<fn(&Thread, module: &Value) -> PyResult<()>> = Hook::empty();
