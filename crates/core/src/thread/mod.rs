//! The state of a thread. Holding a `&Thread` means holding the GIL.

pub mod gil;
mod interpreter;
pub mod poll;
pub mod reentry;
mod suspended;

pub use interpreter::{Interpreter, PerInterpreter, Restrictions};
pub use suspended::{SuspendedCalls, for_each_chain};

use crate::frame::{Frame, FrameLink, FrameStack};
use crate::hooks::THREAD_LEFT;
use crate::{Field, Global, Header, NativeClass, PyResult, Raised, Type, Value, error};
use std::cell::{Cell, RefCell};
use std::mem::offset_of;
use std::ptr::{NonNull, null};
use taipan_layout::thread as layout;

const DEFAULT_RECURSION_LIMIT: i32 = 1000;
/// Room for raising `RecursionError`, and for native code between two checks.
const STACK_MARGIN: usize = 192 << 10;

/// The exception that `except` blocks are handling. A running generator links an entry of its own on top.
#[derive(Default)]
#[repr(C)]
pub struct HandledException {
    pub exception: Field<Option<Value>>,
    pub previous: Cell<Option<NonNull<HandledException>>>,
}

/// Starts as CPython's `PyThreadState`.
#[derive(Default)]
#[repr(C)]
pub struct Thread {
    c_links: [usize; 2],
    interpreter: Option<&'static Interpreter>,
    c_status: [usize; 3],
    pub recursion_remaining: Cell<i32>,
    recursion_limit: Cell<i32>,
    c_events: [usize; 2],
    /// The innermost frame, as it is linked; `frame` is for reading it.
    pub frame_link: Cell<FrameLink>,
    c_trace_functions: [usize; 2],
    pub profile_function: Field<Option<Value>>,
    pub trace_function: Field<Option<Value>>,
    exception: Field<Option<Value>>,
    pub handled: Cell<Option<NonNull<HandledException>>>,
    /// Per-thread state of native modules.
    pub dict: Field<Option<crate::Ref<crate::Dict>>>,
    /// How many times C has claimed this state, which it frees when that comes to zero.
    pub claims: Cell<i32>,
    pub async_exception: Field<Option<Value>>,
    /// What `threading.get_ident` returns.
    pub id: Cell<u64>,
    c_bookkeeping: [usize; 3],
    pub coroutine_origin_depth: Cell<i32>,
    pub async_generator_first_iteration: Field<Option<Value>>,
    pub async_generator_finalizer: Field<Option<Value>>,
    /// The current `contextvars.Context`.
    pub context: Field<Option<Value>>,
    c_rest: [usize; 13],

    pub frame_stack: FrameStack,
    native_stack_limit: Cell<usize>,
    native_stack_middle: Cell<usize>,
    outermost_handled: HandledException,
    /// Set while a trace or profile function runs, which is not itself traced.
    pub is_tracing: Cell<bool>,
    /// While set, a free that would run Python waits for the next poll.
    pub defers_finalizers: Cell<bool>,
    /// The last references to those objects, in the order in which they were given up.
    pub(crate) deferred_frees: RefCell<Vec<Value>>,
    pub(crate) queued_frees: RefCell<Option<Vec<NonNull<Header>>>>,
    /// The addresses of the containers whose `repr` is being made.
    being_shown: RefCell<Vec<u64>>,
    /// The `asyncio` event loop that this thread is running, and the task that it is in.
    pub running_loop: Field<Option<Value>>,
    pub running_task: Field<Option<Value>>,
}

const _: () = {
    assert!(offset_of!(Thread, recursion_remaining) == layout::RECURSION_REMAINING);
    assert!(offset_of!(Thread, frame_link) == layout::FRAME);
    assert!(offset_of!(Thread, exception) == layout::EXCEPTION);
    assert!(offset_of!(Thread, handled) == layout::HANDLED);
    assert!(offset_of!(Thread, context) == 208);
    assert!(offset_of!(Thread, frame_stack) == layout::FRAME_STACK_TOP);
    assert!(offset_of!(Thread, native_stack_limit) == layout::NATIVE_STACK_LIMIT);
};

static CURRENT: Global<Cell<*const Thread>> = Global::new(Cell::new(null()));
/// The one that handles signals. It belongs to the main interpreter.
static MAIN: Global<Cell<*const Thread>> = Global::new(Cell::new(null()));
static ALL: Global<RefCell<Vec<NonNull<Thread>>>> = Global::new(RefCell::new(Vec::new()));

/// Visits the threads of every interpreter. `visit` must not release the GIL.
pub fn for_each(mut visit: impl FnMut(&Thread)) {
    // SAFETY: a thread leaves the list, under the GIL, before its state is freed.
    ALL.borrow().iter().for_each(|thread| visit(unsafe { thread.as_ref() }));
}

#[inline(always)]
fn stack_pointer() -> usize {
    let pointer: usize;
    // SAFETY: reads a register.
    unsafe { std::arch::asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, pure, preserves_flags)) };
    pointer
}

/// The lowest address of the calling thread's stack.
fn stack_floor(is_main: bool) -> usize {
    // SAFETY: each call gets valid pointers to what it fills.
    unsafe {
        if is_main && libc::gettid() == libc::getpid() {
            // Asking glibc about the main thread would read `/proc/self/maps`. Arguments and the environment, which
            // lie above us, end at the executable's name.
            let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
            libc::getrlimit(libc::RLIMIT_STACK, &mut limit);
            let top = (libc::getauxval(libc::AT_EXECFN) as usize).max(stack_pointer()) + libc::PATH_MAX as usize;
            return top.saturating_sub((limit.rlim_cur as usize).min(1 << 30));
        }
        let (mut attributes, mut floor, mut size) = (std::mem::zeroed(), std::ptr::null_mut(), 0);
        libc::pthread_getattr_np(libc::pthread_self(), &mut attributes);
        libc::pthread_attr_getstack(&attributes, &mut floor, &mut size);
        libc::pthread_attr_destroy(&mut attributes);
        floor as usize
    }
}

fn attach(interpreter: &'static Interpreter, is_main: bool) -> &'static Thread {
    let t = reentry::new_state(interpreter);
    bind_to_system_thread(t, is_main);
    gil::acquire(t);
    enrol(t);
    t
}

fn bind_to_system_thread(t: &Thread, is_main: bool) {
    let floor = stack_floor(is_main);
    let size = stack_pointer() - floor;
    t.native_stack_limit.set(floor + STACK_MARGIN.min(size / 3));
    t.native_stack_middle.set(floor + size / 2);
    // SAFETY: always succeeds.
    t.id.set(unsafe { libc::pthread_self() });
}

/// Completes a new state, which must stay where it is until `retire`.
fn enrol(t: &Thread) {
    let limit = t.interpreter().recursion_limit.get().unwrap_or(DEFAULT_RECURSION_LIMIT);
    t.recursion_limit.set(limit);
    t.recursion_remaining.set(limit);
    t.handled.set(Some(NonNull::from(&t.outermost_handled)));
    ALL.borrow_mut().push(NonNull::from(t));
}

fn retire(t: &Thread) {
    t.release_references();
    t.frame_stack.release();
    ALL.borrow_mut().retain(|other| !std::ptr::eq(other.as_ptr(), t));
}

/// Frees a state and gives up the GIL.
///
/// # Safety
/// `attach` must have made the state on this system thread, and nothing may use it again.
unsafe fn detach(t: *const Thread) {
    // SAFETY: the caller's promise.
    retire(unsafe { &*t });
    reentry::OWN.set(null());
    // SAFETY: `attach` leaked this box, and nothing refers to it any more.
    drop(unsafe { Box::from_raw(t.cast_mut()) });
    gil::release();
}

pub(crate) fn start_main() -> &'static Thread {
    let t = attach(Box::leak(Box::default()), true);
    MAIN.set(t);
    t
}

/// Work for a new system thread. What it owns is touched only under the GIL.
pub struct ThreadStart(&'static Interpreter, Box<dyn FnOnce(&Thread)>);

// SAFETY: `run` takes the GIL before it touches either field; one that is not run must be dropped under the GIL.
unsafe impl Send for ThreadStart {}

impl ThreadStart {
    pub fn new(t: &Thread, work: impl FnOnce(&Thread) + 'static) -> Self {
        Self(t.interpreter(), Box::new(work))
    }

    /// Gives the calling system thread a state and the GIL for the length of the work.
    pub fn run(self) {
        let t = attach(self.0, false);
        (self.1)(t);
        // SAFETY: the work is done.
        unsafe { detach(t) };
    }
}

impl Thread {
    /// The holder of the GIL, for code that has no `t`, such as `Drop`.
    #[inline(always)]
    pub fn current() -> &'static Self {
        // SAFETY: objects are touched only under the GIL, and taking it sets this.
        unsafe { &*CURRENT.get() }
    }

    fn become_current(&self) {
        CURRENT.set(self);
        reentry::OWN.set(self);
    }

    #[inline]
    pub fn interpreter(&self) -> &'static Interpreter {
        self.interpreter.expect("set when the thread was attached")
    }

    /// Whether this is the main thread of the main interpreter.
    pub fn is_main(&self) -> bool {
        std::ptr::eq(MAIN.get(), self)
    }

    /// Runs `work` in another interpreter, on this system thread but with a state of its own.
    pub fn enter<R>(&self, interpreter: &'static Interpreter, work: impl FnOnce(&Thread) -> R) -> R {
        let inner = Box::new(Thread {
            interpreter: Some(interpreter),
            id: self.id.clone(),
            claims: Cell::new(1),
            native_stack_limit: self.native_stack_limit.clone(),
            native_stack_middle: self.native_stack_middle.clone(),
            ..Thread::default()
        });
        enrol(&inner);
        inner.become_current();
        let result = work(&inner);
        retire(&inner);
        self.become_current();
        poll::renew_requests(self);
        result
    }

    /// Drops the thread's locals, context and hooks, which can run finalisers.
    pub fn release_references(&self) {
        self.dict.set(None);
        let hooks = [
            &self.profile_function,
            &self.trace_function,
            &self.async_generator_first_iteration,
            &self.async_generator_finalizer,
            &self.running_task,
            &self.running_loop,
        ];
        let rest = [&self.context, &self.async_exception, &self.outermost_handled.exception, &self.exception];
        hooks.into_iter().chain(rest).for_each(|field| field.set(None));
        THREAD_LEFT.installed().inspect(|hook| hook());
    }

    /// Lets other threads run during `work`, which must touch no object.
    pub fn without_gil<R>(&self, work: impl FnOnce() -> R) -> R {
        gil::release();
        let result = work();
        gil::acquire(self);
        result
    }

    /// # Safety
    /// This must be the child of a fork, where the calling thread is the only one.
    pub unsafe fn forget_other_threads(&self) {
        // SAFETY: the caller's promise.
        unsafe { gil::reset_after_fork() };
        // SAFETY: as in `for_each`.
        ALL.borrow_mut().retain(|other| unsafe { other.as_ref() }.id.get() == self.id.get());
        if self.interpreter().is_main() {
            MAIN.set(self);
        }
        THREAD_LEFT.installed().inspect(|hook| hook());
    }

    /// The innermost Python frame.
    pub fn frame(&self) -> Option<&Frame> {
        // SAFETY: a linked frame outlives any native code that it called.
        unsafe { self.frame_link.get().resolve() }
    }

    // The pending exception.

    /// Makes an exception instance pending as it is; `exception::raise_object` also chains it.
    #[inline]
    pub fn restore_exception(&self, exception: Value) -> Raised {
        self.exception.set(Some(exception));
        Raised
    }

    #[inline]
    pub fn has_exception(&self) -> bool {
        self.exception.is_set()
    }

    /// The exception behind a `Raised`.
    #[inline]
    #[track_caller]
    pub fn take_exception(&self) -> Value {
        self.exception.take().expect("an error leaves an exception pending")
    }

    #[inline]
    pub fn pending_exception(&self) -> Option<Value> {
        self.exception.get()
    }

    #[inline]
    pub fn clear_exception(&self) {
        self.exception.set(None);
    }

    pub fn exception_is_instance(&self, class: &Type) -> bool {
        // SAFETY: the test runs no Python.
        unsafe { self.exception.peek() }.as_ref().is_some_and(|exception| exception.class().is_subtype(class))
    }

    #[inline]
    pub fn exception_is<C: NativeClass>(&self) -> bool {
        self.exception_is_instance(C::static_type())
    }

    /// Turns a failure with an exception of class `C` into `None`.
    #[inline]
    pub fn catch<C: NativeClass, T>(&self, result: PyResult<T>) -> PyResult<Option<T>> {
        match result {
            Err(Raised) if self.exception_is::<C>() => {
                self.clear_exception();
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    /// Runs `work` with no exception pending, and then puts back what was.
    pub fn preserving_exception<R>(&self, work: impl FnOnce() -> R) -> R {
        let saved = self.exception.take();
        let result = work();
        self.exception.set(saved);
        result
    }

    #[inline]
    pub fn innermost_handled(&self) -> &HandledException {
        // SAFETY: there is always the outermost entry, and a generator unlinks its own before it can be freed.
        unsafe { self.handled.get().unwrap_unchecked().as_ref() }
    }

    /// What `sys.exception()` returns.
    pub fn handled_exception(&self) -> Option<Value> {
        // SAFETY: as in `innermost_handled`.
        let entries =
            std::iter::successors(Some(self.innermost_handled()), |it| Some(unsafe { it.previous.get()?.as_ref() }));
        entries.filter_map(|entry| entry.exception.get()).find(|exception| !exception.is_none())
    }

    // Recursion. Python frames are counted against the limit; native recursion is bounded by the stack itself.

    pub fn recursion_limit(&self) -> i32 {
        self.recursion_limit.get()
    }

    pub fn recursion_depth(&self) -> i32 {
        self.recursion_limit.get() - self.recursion_remaining.get()
    }

    pub fn set_recursion_limit(&self, limit: i32) {
        self.interpreter().recursion_limit.set(Some(limit));
        self.interpreter().for_each_thread(|thread| {
            thread.recursion_remaining.set(limit - thread.recursion_depth());
            thread.recursion_limit.set(limit);
        });
    }

    /// Native code that can recurse on a program's data calls this first. `place` reads like " in comparison".
    #[inline(always)]
    pub fn check_stack(&self, place: &str) -> PyResult<()> {
        if stack_pointer() < self.native_stack_limit.get() { Err(self.stack_overflow(place)) } else { Ok(()) }
    }

    #[cold]
    fn stack_overflow(&self, place: &str) -> Raised {
        // Making the exception must not trip the same check.
        let limit = self.native_stack_limit.replace(0);
        let used = (self.native_stack_middle.get() - stack_pointer()) * 2 / 1024;
        let raised = error!(self, RecursionError, "Stack overflow (used {used} kB){place}");
        self.native_stack_limit.set(limit);
        raised
    }

    /// How many bytes are left before `check_stack` fails.
    #[inline(always)]
    pub fn stack_remaining(&self) -> usize {
        stack_pointer().saturating_sub(self.native_stack_limit.get())
    }

    #[inline(always)]
    pub fn is_deep_in_native_stack(&self) -> bool {
        stack_pointer() < self.native_stack_middle.get()
    }

    /// Runs `show`, unless it is already running for `container`: the caller then writes an ellipsis.
    pub fn guarding_repr<R>(&self, container: &Value, show: impl FnOnce() -> R) -> Option<R> {
        if self.being_shown.borrow().contains(&container.word()) {
            return None;
        }
        self.being_shown.borrow_mut().push(container.word());
        let result = show();
        self.being_shown.borrow_mut().pop();
        Some(result)
    }
}
