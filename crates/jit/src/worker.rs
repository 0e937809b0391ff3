//! The compiler thread. It exists only while there is work, sees nothing but IR, and is gone before any `fork`.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::{Mutex, MutexGuard, Once};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use taipan_backend::{Backend, Compiled, Runtime};
use taipan_core::{Global, stress};
use taipan_ir::{Function, passes};

use crate::runtime;
use crate::settings::{Mode, backend, mode};
use crate::statistics::{Log, log_level};
use crate::unit::Unit;

const STACK_SIZE: usize = 16 << 20;
/// This many instructions take about as long to compile as a thread takes to start and end.
const LARGEST_WITHOUT_THREAD: usize = 300;

struct Job {
    function: Function,
    runtime: Runtime,
    backend: Backend,
    /// The title under which to log the optimised IR.
    title: Option<String>,
    /// The address of the random numbers by which guards are to fail.
    generator: Option<i64>,
}

struct Queue {
    jobs: VecDeque<Job>,
    finished: VecDeque<(Result<Compiled, String>, Duration)>,
    is_being_worked: bool,
    thread: Option<JoinHandle<()>>,
}

static QUEUE: Mutex<Queue> =
    Mutex::new(Queue { jobs: VecDeque::new(), finished: VecDeque::new(), is_being_worked: false, thread: None });
/// The units whose jobs have been submitted, in order.
static WAITING: Global<RefCell<VecDeque<Rc<Unit>>>> = Global::new(RefCell::new(VecDeque::new()));

fn queue() -> MutexGuard<'static, Queue> {
    QUEUE.lock().expect("a panic aborts")
}

fn verify(maker: &str, function: &Function) {
    if stress::is_on(stress::Mode::Verify)
        && let Err(problem) = function.verify()
    {
        panic!("{maker} broke a rule of the IR at {problem}\n{function}");
    }
}

fn work() {
    let next_job = || {
        let mut queue = queue();
        queue.is_being_worked = !queue.jobs.is_empty();
        queue.jobs.pop_front()
    };
    while let Some(Job { mut function, runtime, backend, title, generator }) = next_job() {
        let start = Instant::now();
        verify("the builder", &function);
        passes::optimise(&mut function, verify);
        crate::sabotage::plant(&mut function);
        generator.inspect(|&generator| crate::stress::add_failing_guards(&mut function, generator));
        title.inspect(|title| eprintln!("jit: IR of {title}\n{function}"));
        let outcome = backend.compile(&function, &runtime);
        queue().finished.push_back((outcome, start.elapsed()));
    }
}

pub fn submit(unit: &Rc<Unit>, function: Function) {
    WAITING.borrow_mut().push_back(unit.clone());
    let (mut queue, is_small) = (queue(), function.insts.len() <= LARGEST_WITHOUT_THREAD);
    queue.jobs.push_back(Job {
        function,
        runtime: runtime::addresses(unit),
        backend: backend(),
        title: unit.place.as_ref().filter(|_| log_level() >= Log::Ir).map(ToString::to_string),
        generator: stress::is_on(stress::Mode::Guards).then(crate::stress::address_of_generator),
    });
    let is_done_here = mode() == Mode::Eager || is_small && !queue.is_being_worked;
    if is_done_here && !taipan_core::Thread::current().is_deep_in_native_stack() {
        drop(queue);
        finish_work();
        return work();
    }
    if !queue.is_being_worked {
        // Without a thread the job waits for the next attempt, and its code is interpreted meanwhile.
        let previous = std::mem::replace(&mut queue.thread, spawn().ok());
        queue.is_being_worked = queue.thread.is_some();
        previous.map(JoinHandle::join);
    }
}

/// Signals are for the program's own threads, so the new one starts with all of them blocked.
fn spawn() -> std::io::Result<JoinHandle<()>> {
    static AT_FORK: Once = Once::new();
    // SAFETY: each call gets valid pointers, and the handler may run in any thread.
    unsafe {
        AT_FORK.call_once(|| _ = libc::pthread_atfork(Some(finish_work), None, None));
        let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let thread = std::thread::Builder::new().name("taipan-jit".into()).stack_size(STACK_SIZE).spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        thread
    }
}

extern "C" fn finish_work() {
    let thread = queue().thread.take();
    thread.map(JoinHandle::join);
}

pub fn install_finished() {
    while !WAITING.borrow().is_empty() {
        let Some((outcome, took)) = queue().finished.pop_front() else { return };
        let unit = WAITING.borrow_mut().pop_front().expect("each job has its unit");
        unit.install(outcome, took);
        if Rc::strong_count(&unit) == 1 {
            unit.retire();
        }
    }
}
