//! Forking, and the functions that run around it.

use std::cell::RefCell;

use taipan_core::audit;
use taipan_core::import::import;
use taipan_core::prelude::*;
use taipan_os::process::{self, Pid};
use taipan_os::{Fd, fd, terminal};

use super::POSIX;
use crate::call::OrRaise;

type Hooks = PerInterpreter<RefCell<Vec<Value>>>;
static BEFORE: Hooks = PerInterpreter::new(RefCell::default);
static IN_CHILD: Hooks = PerInterpreter::new(RefCell::default);
static IN_PARENT: Hooks = PerInterpreter::new(RefCell::default);

/// Has functions called around each fork: those for before it last first, the others in the order given.
#[function(POSIX, "register_at_fork(*, before=?, after_in_child=?, after_in_parent=?)")]
fn register_at_fork(t: &Thread, before: Option<Value>, child: Option<Value>, parent: Option<Value>) -> PyResult<()> {
    let given =
        [("before", before, &BEFORE), ("after_in_child", child, &IN_CHILD), ("after_in_parent", parent, &IN_PARENT)];
    if given.iter().all(|(_, hook, _)| hook.is_none()) {
        raise!(t, TypeError, "At least one argument is required.");
    }
    for (name, hook, _) in &given {
        if let Some(hook) = hook.as_ref().filter(|hook| !ops::is_callable(hook)) {
            raise!(t, TypeError, "'{name}' must be callable, not {}", hook.class().short_name());
        }
    }
    given.into_iter().for_each(|(_, hook, hooks)| hooks.borrow_mut().extend(hook));
    Ok(())
}

fn run_hooks(t: &Thread, hooks: &Hooks, reversed: bool) {
    let mut hooks = hooks.borrow().clone();
    if reversed {
        hooks.reverse();
    }
    for hook in hooks {
        if call!(t, &hook).is_err() {
            exception::write_unraisable(t, Some("Exception ignored in atfork callback"), Some(&hook));
        }
    }
}

/// Holding the import lock keeps the child from inheriting it mid-import.
pub fn before_fork(t: &Thread) -> PyResult<()> {
    let imports = import(t, "_imp")?;
    run_hooks(t, &BEFORE, true);
    call_method!(t, &imports, "acquire_lock").map(drop)
}

pub fn after_fork(t: &Thread, is_child: bool) -> PyResult<()> {
    if is_child {
        crate::signal::forget_pending();
        crate::thread::forget_other_threads(t);
    }
    call_method!(t, &import(t, "_imp")?, "release_lock")?;
    run_hooks(t, if is_child { &IN_CHILD } else { &IN_PARENT }, false);
    Ok(())
}

/// Forks so that Python can go on in the child.
pub fn fork_with_hooks(t: &Thread) -> PyResult<Pid> {
    if t.interpreter().finalizing.get() {
        raise!(t, PythonFinalizationError, "can't fork at interpreter shutdown");
    }
    if t.interpreter().forbids.fork {
        raise!(t, RuntimeError, "fork not supported for isolated subinterpreters");
    }
    before_fork(t)?;
    let outcome = process::fork();
    after_fork(t, outcome == Ok(0))?;
    outcome.or_raise(t)
}

fn fork_and_warn(t: &Thread, function: &str) -> PyResult<Pid> {
    let mut threads = 0;
    taipan_core::thread::for_each(|other| threads += usize::from(other.id.get() != t.id.get()));
    let pid = fork_with_hooks(t)?;
    if pid != 0 && threads > 0 {
        let message = format!(
            "This process (pid={}) is multi-threaded, use of {function}() may lead to deadlocks in the child.",
            process::getpid()
        );
        // The child exists, so the caller must get its id even if warnings are errors.
        if exception::warn(t, exception::DeprecationWarning::static_type(), &message, 1).is_err() {
            t.clear_exception();
        }
    }
    Ok(pid)
}

/// Copies this process. Returns 0 in the child, and the child's id in the parent.
#[function(POSIX, "fork()")]
fn fork(t: &Thread) -> PyResult<Pid> {
    audit!(t, "os.fork")?;
    fork_and_warn(t, "fork")
}

/// Forks with a new pseudo-terminal for the child. Returns what `fork` does, and the parent's end of the terminal.
#[function(POSIX, "forkpty()")]
fn forkpty(t: &Thread) -> PyResult<(Pid, Fd)> {
    audit!(t, "os.forkpty")?;
    let [master, slave] = terminal::openpty().or_raise(t)?;
    let pid = fork_and_warn(t, "forkpty");
    if !matches!(pid, Ok(1..)) {
        _ = fd::close(master);
    }
    if matches!(pid, Ok(0)) {
        terminal::login_tty(slave).unwrap_or_else(|_| process::_exit(1));
        return Ok((0, -1));
    }
    _ = fd::close(slave);
    pid.map(|pid| (pid, master))
}
