//! Thread states, interpreters and the GIL. C's `PyThreadState` is the runtime's own `Thread`.

use crate::prelude::*;
use std::collections::VecDeque;
use std::ptr::{from_ref, null};
use std::sync::Mutex;
use taipan_core::hooks::RUN_PENDING_CALLS;
use taipan_core::thread::reentry::{self, Before};
use taipan_core::thread::{Interpreter, poll};

/// `PyGILState_STATE`.
const LOCKED: c_int = 0;
const UNLOCKED: c_int = 1;

#[export]
fn PyGILState_Ensure() -> c_int {
    let before = reentry::ensure_gil();
    if before != Before::Nothing {
        Thread::current().claims.update(|claims| claims + 1);
    }
    if before == Before::Gil { LOCKED } else { UNLOCKED }
}

#[export]
unsafe fn PyGILState_Release(t: &Thread, before: c_int) {
    let before = match t.claims.get() {
        1 => {
            // A finaliser that claims the state again must not free it.
            t.release_references();
            Before::Nothing
        }
        _ if before == UNLOCKED => Before::State,
        _ => Before::Gil,
    };
    t.claims.update(|claims| (claims - 1).max(1));
    // SAFETY: C vouches that this matches an earlier `PyGILState_Ensure`.
    unsafe { reentry::restore_gil(before) }
}

#[export]
fn PyGILState_Check() -> bool {
    reentry::holds_gil()
}

#[export]
fn PyGILState_GetThisThreadState() -> *const Thread {
    reentry::own_state().map_or(null(), from_ref)
}

#[export]
fn PyThreadState_Get(t: &Thread) -> *const Thread {
    t
}

#[export(_PyThreadState_GetCurrent)]
fn PyThreadState_GetUnchecked() -> *const Thread {
    if reentry::holds_gil() { Thread::current() } else { null() }
}

#[export(PyEval_ReleaseThread, PyEval_ReleaseLock)]
unsafe fn PyEval_SaveThread(t: &Thread) -> *const Thread {
    // SAFETY: C vouches that it touches no object until it has the GIL again.
    unsafe { reentry::restore_gil(Before::State) };
    t
}

#[export(PyEval_AcquireThread)]
unsafe fn PyEval_RestoreThread(state: *const Thread) {
    // SAFETY: C vouches for the state, and that it does not hold the GIL. Callers read `errno` afterwards.
    unsafe {
        let errno = libc::__errno_location().read();
        reentry::resume(&*state);
        libc::__errno_location().write(errno);
    }
}

#[export]
fn PyEval_AcquireLock() {
    reentry::ensure_gil();
}

#[export(PyEval_InitThreads, PyThread_init_thread)]
fn PyEval_ThreadsInitialized() -> bool {
    true
}

#[export]
unsafe fn PyThreadState_Swap(state: *const Thread) -> *const Thread {
    let old = PyThreadState_GetUnchecked();
    // SAFETY: C vouches for the state.
    unsafe {
        old.as_ref().inspect(|old| _ = PyEval_SaveThread(old));
        state.as_ref().inspect(|&state| PyEval_RestoreThread(state));
    }
    old
}

#[export(_PyThreadState_Prealloc)]
fn PyThreadState_New(interpreter: &'static Interpreter) -> *const Thread {
    reentry::new_state(interpreter)
}

#[export]
unsafe fn PyThreadState_Clear(state: *const Thread) {
    // SAFETY: C vouches for the state.
    unsafe { &*state }.release_references();
}

#[export]
unsafe fn PyThreadState_Delete(state: *const Thread) {
    let (before, is_own) = (reentry::ensure_gil(), std::ptr::eq(Thread::current(), state));
    // SAFETY: C vouches that the state is done with.
    unsafe {
        if !is_own {
            reentry::delete_state(state);
        }
        reentry::restore_gil(if is_own { Before::Nothing } else { before });
    }
}

#[export]
unsafe fn PyThreadState_DeleteCurrent() {
    // SAFETY: C vouches that the state is done with.
    unsafe { reentry::restore_gil(Before::Nothing) }
}

#[export]
fn PyThreadState_GetDict(t: &Thread) -> Lent {
    let dict = t.dict.get().unwrap_or_else(Dict::new);
    t.dict.set(Some(dict.clone()));
    Lent::object(&*dict)
}

#[export]
fn PyThreadState_GetID(state: *const Thread) -> u64 {
    state as u64
}

#[export]
unsafe fn PyThreadState_GetInterpreter(state: *const Thread) -> *const Interpreter {
    // SAFETY: C vouches for the state.
    unsafe { &*state }.interpreter()
}

#[export]
fn PyThreadState_SetAsyncExc(t: &Thread, id: u64, exception: Option<&Value>) -> c_int {
    let mut replaced = Vec::new();
    t.interpreter().for_each_thread(|thread| {
        if thread.id.get() == id {
            replaced.push(thread.async_exception.replace(exception.cloned()));
        }
    });
    poll::request(poll::ASYNC_EXCEPTION);
    replaced.len() as c_int
}

#[export]
fn PyInterpreterState_Get(t: &Thread) -> *const Interpreter {
    t.interpreter()
}

#[export]
fn PyInterpreterState_Main() -> *const Interpreter {
    reentry::main_interpreter()
}

/// The interpreters that have a thread state are listed from the newest to the main one.
fn newest_interpreter_before(id: i64) -> *const Interpreter {
    let mut found = Vec::new();
    taipan_core::thread::for_each(|thread| found.push((thread.interpreter().id, from_ref(thread.interpreter()))));
    found.into_iter().filter(|it| it.0 < id).max().map_or(null(), |it| it.1)
}

#[export]
fn PyInterpreterState_Head() -> *const Interpreter {
    Thread::with_gil(|_| newest_interpreter_before(i64::MAX) as usize) as _
}

#[export]
fn PyInterpreterState_Next(interpreter: &'static Interpreter) -> *const Interpreter {
    let id = interpreter.id;
    Thread::with_gil(|_| newest_interpreter_before(id) as usize) as _
}

/// An interpreter's threads, from the newest to the oldest. Samplers ask without the GIL.
fn threads_of(interpreter: &Interpreter) -> impl Iterator<Item = *const Thread> {
    let (mut threads, has_state) = (Vec::new(), reentry::own_state().is_some());
    Thread::with_gil(|t| {
        interpreter.for_each_thread(|thread| threads.push(from_ref(thread)));
        threads.retain(|&thread| has_state || thread != from_ref(t));
    });
    threads.into_iter().rev()
}

#[export]
fn PyInterpreterState_ThreadHead(interpreter: &'static Interpreter) -> *const Thread {
    threads_of(interpreter).next().unwrap_or_default()
}

#[export]
unsafe fn PyThreadState_Next(state: *const Thread) -> *const Thread {
    // SAFETY: C vouches for the state.
    threads_of(unsafe { &*state }.interpreter()).skip_while(|&other| other != state).nth(1).unwrap_or_default()
}

#[export]
fn PyInterpreterState_GetID(interpreter: &'static Interpreter) -> i64 {
    interpreter.id
}

static INTERPRETER_DICT: PerInterpreter<Ref<Dict>> = PerInterpreter::new(Dict::new);

#[export]
fn PyInterpreterState_GetDict(t: &Thread, interpreter: &'static Interpreter) -> Lent {
    let dict = |_: &Thread| Lent::object(&**INTERPRETER_DICT);
    if std::ptr::eq(t.interpreter(), interpreter) { dict(t) } else { t.enter(interpreter, dict) }
}

#[export(Py_MakePendingCalls)]
fn PyErr_CheckSignals(t: &Thread) -> PyResult<()> {
    t.check_signals()
}

/// Each function, with its argument.
static PENDING_CALLS: Mutex<VecDeque<(usize, usize)>> = Mutex::new(VecDeque::new());

#[export]
fn Py_AddPendingCall(function: usize, argument: usize) {
    PENDING_CALLS.lock().expect("a panic ends the process").push_back((function, argument));
    poll::request(poll::SIGNAL);
}

#[hook(RUN_PENDING_CALLS)]
fn run_pending_calls(t: &Thread) -> PyResult<()> {
    let next = || PENDING_CALLS.lock().expect("a panic ends the process").pop_front();
    while let Some((function, argument)) = next() {
        let outcome = crate::calling::status(t, crate::calling::call_c!(function, argument => c_int));
        outcome.inspect_err(|_| poll::request(poll::SIGNAL))?;
    }
    Ok(())
}

/// Acts as if the signal had arrived. It may be called without the GIL.
#[export]
fn PyErr_SetInterruptEx(signal: c_int) -> c_int {
    let simulate =
        |t: &Thread| call!(t, &taipan_core::import::import_attribute(t, "_thread", "interrupt_main")?, signal);
    Thread::with_gil(|t| t.preserving_exception(|| if simulate(t).is_ok() { 0 } else { -1 }))
}

#[export]
fn PyErr_SetInterrupt() {
    PyErr_SetInterruptEx(libc::SIGINT);
}
