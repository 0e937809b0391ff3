//! Starting threads, and waiting for them.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64};

use taipan_core::audit;
use taipan_core::prelude::*;
use taipan_core::thread::ThreadStart;
use taipan_os::{Errno, c, process, thread};

use super::{MAIN_IDENT, STACK_SIZE, THREAD, locks};
use crate::call::OrRaise;
use crate::convert::Bits;
use crate::timeout;

const DEFAULT_STACK_SIZE: usize = 8 << 20;
/// The least with which the interpreter can still raise `RecursionError` rather than overflow.
const LEAST_STACK_SIZE: usize = 256 << 10;

/// What a thread shares with its handle. Part of it is written and waited on without the GIL.
struct Status {
    /// Zero until the thread is started.
    ident: AtomicU64,
    native_id: AtomicI32,
    done: AtomicBool,
    /// Held until `done` is set.
    running: thread::Lock,
}

impl Status {
    fn new(ident: u64) -> Arc<Self> {
        Arc::new(Self { ident: ident.into(), native_id: 0.into(), done: false.into(), running: thread::Lock::held() })
    }

    fn finish(&self) {
        self.done.store(true, SeqCst);
        self.running.release();
    }

    fn join(&self, t: &Thread, timeout: Option<std::time::Duration>) -> PyResult<()> {
        match self.ident.load(SeqCst) {
            0 => raise!(t, RuntimeError, "thread not started"),
            _ if self.done.load(SeqCst) => {}
            ident if ident == t.id.get() => raise!(t, RuntimeError, "Cannot join current thread"),
            _ if t.interpreter().finalizing.get() => {
                raise!(t, PythonFinalizationError, "cannot join thread at interpreter shutdown")
            }
            _ if locks::acquire(t, &self.running, timeout)? => _ = self.running.release(),
            _ => {}
        }
        Ok(())
    }
}

struct Entry {
    status: Arc<Status>,
    /// The interpreter whose shutdown waits for it, if any.
    awaited_by: Option<i64>,
}

/// The threads that have a handle and have not finished, by the address of their status.
static LIVING: Global<RefCell<BTreeMap<usize, Entry>>> = Global::new(RefCell::new(BTreeMap::new()));
/// How many threads started here are running Python.
static COUNT: PerInterpreter<Cell<usize>> = PerInterpreter::new(Cell::default);

fn register(status: &Arc<Status>, awaited_by: Option<i64>) {
    LIVING.borrow_mut().insert(Arc::as_ptr(status) as usize, Entry { status: status.clone(), awaited_by });
}

fn unregister(status: &Arc<Status>) {
    LIVING.borrow_mut().remove(&(Arc::as_ptr(status) as usize));
}

fn find(wanted: impl Fn(&Entry, u64) -> bool) -> Option<Arc<Status>> {
    let living = LIVING.borrow();
    living.values().find(|entry| wanted(entry, entry.status.ident.load(SeqCst))).map(|entry| entry.status.clone())
}

/// The kernel's id for a Python thread id, which unlike a `pthread_t` is safe to use after the thread has ended.
pub fn native_id_of(t: &Thread, ident: u64) -> PyResult<i32> {
    if ident == t.id.get() {
        return Ok(thread::gettid());
    }
    if ident == MAIN_IDENT.get() {
        return Ok(process::getpid());
    }
    let status = find(|entry, candidate| candidate == ident && entry.status.native_id.load(SeqCst) != 0);
    status.map(|status| status.native_id.load(SeqCst)).ok_or(Errno(c::ESRCH)).or_raise(t)
}

/// In the child of a fork, ends every thread but this one, which becomes the main thread.
#[allow(unsafe_code)]
pub fn forget_other_threads(t: &Thread) {
    let mut thread_locals = Vec::new();
    t.interpreter().for_each_thread(|other| thread_locals.extend((!std::ptr::eq(other, t)).then(|| other.dict.take())));
    // SAFETY: this runs first in the child.
    unsafe { t.forget_other_threads() };
    MAIN_IDENT.set(t.id.get());
    drop((t.running_task.take(), t.running_loop.take()));
    LIVING.borrow_mut().retain(|_, Entry { status, .. }| {
        let survives = status.ident.load(SeqCst) == t.id.get();
        if !survives {
            status.finish();
        }
        survives
    });
    COUNT.set(LIVING.borrow().values().filter(|entry| entry.status.native_id.load(SeqCst) != 0).count());
}

/// A thread that can be waited for.
#[class("_thread._ThreadHandle")]
pub struct Handle {
    header: Header,
    #[untraced]
    status: Arc<Status>,
}

impl Handle {
    fn new(ident: u64) -> Ref<Self> {
        Self { header: Header::new(), status: Status::new(ident) }.allocate()
    }

    fn start(
        &self,
        t: &Thread,
        function: Value,
        args: Vec<Value>,
        keywords: Option<Ref<Dict>>,
        awaited: bool,
    ) -> PyResult<()> {
        if self.status.ident.load(SeqCst) != 0 {
            raise!(t, RuntimeError, "thread already started");
        }
        if t.interpreter().finalizing.get() {
            raise!(t, PythonFinalizationError, "can't create new thread at interpreter shutdown");
        }
        if t.interpreter().forbids.threads {
            raise!(t, RuntimeError, "thread is not supported for isolated subinterpreters");
        }
        let (inside, outside) = (self.status.clone(), self.status.clone());
        let start = ThreadStart::new(t, move |t| {
            COUNT.update(|count| count + 1);
            let outcome = ops::call_with_dict(t, &function, &args, keywords.as_deref());
            if t.catch::<exception::SystemExit, _>(outcome).is_err() {
                let shown = t.preserving_exception(|| ops::repr(t, &function).map(|text| text.to_string()));
                let message = format!("Exception ignored in thread started by {}", shown.unwrap_or_default());
                exception::write_unraisable(t, Some(&message), None);
            }
            drop((function, args, keywords));
            t.release_references();
            COUNT.update(|count| count.saturating_sub(1));
            unregister(&inside);
            inside.finish();
        });
        let stack_size =
            if STACK_SIZE.get() == 0 { DEFAULT_STACK_SIZE } else { STACK_SIZE.get().max(LEAST_STACK_SIZE) };
        let body = Box::new(move || {
            outside.native_id.store(thread::gettid(), SeqCst);
            start.run();
        });
        // The new thread cannot look at any of this before it has the GIL.
        let ident = thread::spawn(stack_size, body).map_err(|_| error!(t, RuntimeError, "can't start new thread"))?;
        self.status.ident.store(ident, SeqCst);
        register(&self.status, awaited.then_some(t.interpreter().id));
        Ok(())
    }
}

#[slot(Handle, new, "_ThreadHandle()")]
fn new(_: &Type) -> Ref<Handle> {
    Handle::new(0)
}

#[slot(Handle, repr)]
fn repr(this: &Handle) -> String {
    format!("<_thread._ThreadHandle object: ident={}>", ident(this))
}

#[getter(Handle, "ident")]
fn ident(this: &Handle) -> u64 {
    this.status.ident.load(SeqCst)
}

#[method(Handle, "is_done(self, /)")]
fn is_done(this: &Handle) -> bool {
    this.status.done.load(SeqCst)
}

/// Waits until the thread ends, or the timeout has passed.
#[method(Handle, "join(self, timeout=None, /)")]
fn join(t: &Thread, this: &Handle, seconds: Option<&Value>) -> PyResult<()> {
    this.status.join(t, seconds.map(|seconds| timeout::duration(t, seconds)).transpose()?.flatten())
}

#[method(Handle, "_set_done(self, /)")]
fn set_done(t: &Thread, this: &Handle) -> PyResult<()> {
    if ident(this) == 0 {
        raise!(t, RuntimeError, "thread not started");
    }
    unregister(&this.status);
    this.status.finish();
    Ok(())
}

/// A handle for a thread that was not started here.
#[function(THREAD, "_make_thread_handle(ident, /)")]
fn make_handle(t: &Thread, ident: &Value) -> PyResult<Ref<Handle>> {
    if !number::is_int(ident) {
        raise!(t, TypeError, "ident must be an integer");
    }
    let handle = Handle::new(Bits::new(t, ident)?.0);
    register(&handle.status, None);
    Ok(handle)
}

/// Calls a function in a new thread, and returns that thread's id.
#[function(THREAD, "start_new_thread(function, args, kwargs={}, /)")]
#[function(THREAD, "start_new(function, args, kwargs={}, /)")]
fn start_new_thread(t: &Thread, function: Value, args: &Value, keywords: Option<Value>) -> PyResult<u64> {
    if !ops::is_callable(&function) {
        raise!(t, TypeError, "first arg must be callable");
    }
    let Some(args) = args.downcast::<Tuple>() else { raise!(t, TypeError, "2nd arg must be a tuple") };
    let Ok(keywords) = keywords.map(Value::into_ref).transpose() else {
        raise!(t, TypeError, "optional 3rd arg must be a dictionary");
    };
    audit!(t, "_thread.start_new_thread", &function, args, keywords.as_ref())?;
    let handle = Handle::new(0);
    handle.start(t, function, args.as_slice().to_vec(), keywords, false).map(|()| ident(&handle))
}

/// Calls a function in a new thread, and returns a handle to wait on. Shutdown waits for it unless it is a daemon.
#[function(THREAD, "start_joinable_thread(function, handle=None, daemon=True)")]
fn start_joinable_thread(t: &Thread, function: Value, handle: Option<Value>, daemon: bool) -> PyResult<Ref<Handle>> {
    if !ops::is_callable(&function) {
        raise!(t, TypeError, "thread function must be callable");
    }
    audit!(t, "_thread.start_joinable_thread", &function, i32::from(daemon), handle.as_ref())?;
    let Ok(handle) = handle.map_or_else(|| Ok(Handle::new(0)), Value::into_ref) else {
        raise!(t, TypeError, "'handle' must be a _ThreadHandle");
    };
    handle.start(t, function, Vec::new(), None, !daemon).map(|()| handle)
}

/// How many threads started from Python are running.
#[function(THREAD, "_count()")]
fn count() -> usize {
    COUNT.get()
}

/// Waits for all other threads that are not daemons.
#[function(THREAD, "_shutdown()")]
fn shutdown(t: &Thread) {
    while let Some(status) = find(|entry, ident| entry.awaited_by == Some(t.interpreter().id) && ident != t.id.get()) {
        if status.join(t, None).is_err() {
            return exception::write_unraisable(
                t,
                Some("Exception ignored while joining a thread in _thread._shutdown()"),
                None,
            );
        }
    }
}
