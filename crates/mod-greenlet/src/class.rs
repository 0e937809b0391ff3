//! The class `greenlet`.

use crate::GreenletExit;
use crate::home::Home;
use crate::stack::Stack;
use crate::switching::{self, Message};
use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use taipan_core::frame::{Frame, FrameObject};
use taipan_core::prelude::*;
use taipan_core::thread::SuspendedCalls;
use taipan_core::types::flags;
use taipan_core::{BaseObject, instance};
use taipan_mod_memory::contextvars::Context;

pub static MAIN_COUNT: Global<Cell<usize>> = Global::new(Cell::new(0));

/// A line of calls that runs until it switches to another.
///
/// The first switch to it calls run. When that ends, its result or its exception goes to the parent, which by default is
/// the greenlet that made this one.
#[class("greenlet.greenlet", subclassable, weakref)]
pub struct Greenlet {
    header: Header,
    c_weak_references: usize,
    #[dict]
    dict: Field<Option<Ref<Dict>>>,
    pub state: Box<State>,
}

// gevent's classes add their fields after those of `PyGreenlet`.
const _: () = assert!(size_of::<Greenlet>() == 40);

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Phase {
    #[default]
    Pending,
    Active,
    Dead,
}

#[derive(Default, Trace)]
pub struct State {
    pub phase: Cell<Phase>,
    /// It is dead, and has left its stack for good.
    pub has_returned: Cell<bool>,
    pub is_main: bool,
    pub run: Field<Option<Value>>,
    /// What looking up `run` gave, until it is called.
    pub body: Field<Option<Value>>,
    pub parent: Field<Option<Ref<Greenlet>>>,
    /// Set when it starts. Until then it belongs to its parent's thread.
    #[untraced]
    pub home: OnceCell<Rc<Home>>,
    #[untraced]
    pub stack: Cell<Option<Stack>>,
    /// The thread has these three while the greenlet runs.
    pub context: Field<Option<Value>>,
    #[untraced]
    pub calls: SuspendedCalls,
    pub stack_pointer: Cell<usize>,
}

impl Drop for State {
    fn drop(&mut self) {
        if self.is_main {
            MAIN_COUNT.update(|count| count - 1);
        }
    }
}

impl Greenlet {
    fn allocate_with(class: &Type, state: Box<State>) -> Ref<Self> {
        Self { header: Header::new(), c_weak_references: 0, dict: Field::empty(), state }.allocate_as(class)
    }

    pub fn main_of(home: Rc<Home>) -> Ref<Self> {
        let mut state = Box::<State>::default();
        (state.is_main, state.phase, state.home) = (true, Cell::new(Phase::Active), home.into());
        MAIN_COUNT.update(|count| count + 1);
        Self::allocate_with(Self::static_type(), state)
    }

    /// This greenlet, its parent, and so on.
    fn lineage(&self) -> impl Iterator<Item = Ref<Self>> {
        std::iter::successors(Some(self.to_ref()), |greenlet| greenlet.state.parent.get())
    }

    #[inline]
    pub fn home(&self) -> Option<Rc<Home>> {
        self.state.home.get().cloned().or_else(|| self.lineage().find_map(|it| it.state.home.get().cloned()))
    }

    fn has_lost_thread(&self) -> bool {
        self.state.home.get().is_some_and(|home| home.has_ended())
    }

    pub fn is_active(&self) -> bool {
        self.state.phase.get() == Phase::Active && !self.has_lost_thread()
    }

    fn is_running_in(&self, home: &Home) -> bool {
        home.current.get().is_some_and(|current| std::ptr::eq(&*current, self))
    }

    fn context<'a>(&'a self, t: &'a Thread, verb: &str) -> PyResult<&'a Field<Option<Value>>> {
        match self.state.home.get().filter(|home| self.is_running_in(home)) {
            None => Ok(&self.state.context),
            Some(home) if Rc::ptr_eq(home, &Home::of(t)) => Ok(&t.context),
            _ => raise!(t, ValueError, "cannot {verb} context of a greenlet that is running in a different thread"),
        }
    }
}

#[slot(Greenlet, new, "greenlet(run=None, parent=None)")]
fn new(t: &Thread, class: &Type, _args: Args) -> PyResult {
    if let Some(refuse) = BaseObject::static_type().slots().new.get().filter(|_| class.has_flag(flags::IS_ABSTRACT)) {
        return refuse(t, &class.as_value(), Args::new(&[]));
    }
    let state = Box::<State>::default();
    state.parent.set(Some(crate::current(t)));
    Ok(Greenlet::allocate_with(class, state).into())
}

#[slot(Greenlet, init, "greenlet(run=?, parent=None)")]
fn init(t: &Thread, this: &Greenlet, run: Option<&Value>, parent: Option<&Value>) -> PyResult<()> {
    run.map_or(Ok(()), |_| set_run(t, this, run))?;
    parent.map_or(Ok(()), |_| set_parent(t, this, parent))
}

#[slot(Greenlet, finalize)]
fn finalize(t: &Thread, this: &Greenlet) {
    let needs_ending = this.is_active() && !this.state.is_main && !t.interpreter().finalizing.get();
    match this.state.home.get().filter(|_| needs_ending) {
        Some(home) if Rc::ptr_eq(home, &Home::of(t)) => switching::end(t, home, this),
        Some(home) => home.abandoned.borrow_mut().push(this.to_ref()),
        None => {}
    }
}

#[slot(Greenlet, truth)]
fn truth(this: &Greenlet) -> bool {
    this.is_active()
}

#[slot(Greenlet, repr)]
fn repr(t: &Thread, this: &Greenlet) -> String {
    let condition = match this.state.phase.get() {
        _ if this.has_lost_thread() => "(thread exited) dead",
        Phase::Pending => "pending",
        Phase::Active if this.is_running_in(&Home::of(t)) => "current active started",
        Phase::Active => "suspended active started",
        Phase::Dead => "dead",
    };
    let (class, thread) = (this.header.class().name(), this.state.home.get().map_or(0, |home| home.thread_id));
    let suffix = if this.state.is_main && this.is_active() { " main" } else { "" };
    format!("<{class} object at {this:p} (otid={thread:#x}) {condition}{suffix}>")
}

/// Go on in this greenlet, or in the nearest parent that is not dead. Return what the next switch back here is given.
#[method(Greenlet, "switch(self, /, *args, **kwargs)")]
fn switch(t: &Thread, this: &Greenlet, args: Args) -> PyResult {
    switching::switch(t, this, Message::of(args.positional(), args.has_keywords().then(|| args.keywords().to_dict())))
}

/// Switch to this greenlet and raise an exception there, by default GreenletExit.
#[method(Greenlet, "throw(self, typ=?, val=None, tb=None, /)")]
pub fn throw(
    t: &Thread,
    this: &Greenlet,
    kind: Option<&Value>,
    value: Option<&Value>,
    traceback: Option<&Value>,
) -> PyResult {
    let kind = kind.cloned().unwrap_or_else(|| GreenletExit::static_type().to_value());
    if exception::as_exception_class(&kind).is_none() && !kind.is_instance::<exception::BaseException>() {
        raise!(t, TypeError, "exceptions must be classes, or instances, not {}", kind.type_name());
    }
    let exception = taipan_interp::generator::exception_to_throw(t, &[kind, value.into(), traceback.into()])?;
    switching::throw(t, this, exception)
}

/// Refuse to be copied or pickled.
#[method(Greenlet, "__getstate__(self, /)")]
fn state(t: &Thread, this: &Value) -> PyResult<()> {
    raise!(t, TypeError, "cannot serialize '{}' object", this.type_name())
}

#[getter(Greenlet, "__dict__")]
fn dict(t: &Thread, this: &Value) -> PyResult {
    instance::get_dict(t, this)
}

#[setter(Greenlet, "__dict__")]
fn set_dict(t: &Thread, this: &Value, value: Option<&Value>) -> PyResult<()> {
    if value.is_none() {
        raise!(t, TypeError, "__dict__ may not be deleted");
    }
    instance::set_dict(t, this, value)
}

/// What the first switch will call.
#[getter(Greenlet, "run")]
fn run(t: &Thread, this: &Greenlet) -> PyResult {
    let run = this.state.run.get().filter(|_| this.state.phase.get() == Phase::Pending);
    run.ok_or_else(|| error!(t, AttributeError, "run"))
}

#[setter(Greenlet, "run")]
fn set_run(t: &Thread, this: &Greenlet, run: Option<&Value>) -> PyResult<()> {
    if this.state.phase.get() != Phase::Pending {
        raise!(t, AttributeError, "run cannot be set after the start of the greenlet");
    }
    this.state.run.set(run.cloned());
    Ok(())
}

/// The greenlet that goes on when this one ends.
#[getter(Greenlet, "parent")]
fn parent(this: &Greenlet) -> Option<Ref<Greenlet>> {
    this.state.parent.get()
}

#[setter(Greenlet, "parent")]
pub fn set_parent(t: &Thread, this: &Greenlet, parent: Option<&Value>) -> PyResult<()> {
    let Some(parent) = parent else { raise!(t, AttributeError, "can't delete attribute") };
    if this.state.is_main {
        raise!(t, AttributeError, "cannot set the parent of a main greenlet");
    }
    let Some(parent) = parent.downcast::<Greenlet>() else {
        raise!(t, TypeError, "GreenletChecker: Expected any type of greenlet, not {}", parent.type_name())
    };
    if parent.lineage().any(|ancestor| std::ptr::eq(&*ancestor, this)) {
        raise!(t, ValueError, "cyclic parent chain");
    }
    if this.state.home.get().is_some_and(|home| parent.home().is_none_or(|other| !Rc::ptr_eq(home, &other))) {
        raise!(t, ValueError, "parent cannot be on a different thread");
    }
    this.state.parent.set(Some(parent.to_ref()));
    Ok(())
}

/// Whether it has ended, or its thread has.
#[getter(Greenlet, "dead")]
fn is_dead(this: &Greenlet) -> bool {
    this.state.phase.get() == Phase::Dead || this.has_lost_thread()
}

/// The innermost frame, if it is suspended.
#[getter(Greenlet, "gr_frame")]
fn frame(this: &Greenlet) -> Option<Ref<FrameObject>> {
    // SAFETY: the calls stay suspended while no Python runs.
    unsafe { this.state.calls.frame_link().resolve() }.map(Frame::to_object)
}

/// The contextvars.Context that it runs in, or None until it needs one.
#[getter(Greenlet, "gr_context")]
fn context(t: &Thread, this: &Greenlet) -> PyResult<Option<Value>> {
    Ok(this.context(t, "get")?.get())
}

#[setter(Greenlet, "gr_context")]
fn set_context(t: &Thread, this: &Greenlet, context: Option<&Value>) -> PyResult<()> {
    let Some(context) = context else { raise!(t, AttributeError, "can't delete context attribute") };
    if !context.is_none() && !context.is_exactly::<Context>() {
        raise!(t, TypeError, "greenlet context must be a contextvars.Context or None");
    }
    this.context(t, "set")?.set(context.unless_none().cloned());
    Ok(())
}
