//! Going from one greenlet to another.
//!
//! A greenlet's own stack holds no reference to it while it is suspended, so that it ends when the program lets go of it.

use crate::class::{Greenlet, Phase, State};
use crate::home::Home;
use crate::stack::{self, Stack};
use crate::{Error, GreenletExit};
use std::ptr::NonNull;
use std::rc::Rc;
use taipan_core::prelude::*;

/// What a switch carries.
pub enum Message {
    One(Value),
    Arguments(Ref<Tuple>, Option<Ref<Dict>>),
    Exception(Value),
}

impl Message {
    pub fn of(positional: &[Value], keywords: Option<Ref<Dict>>) -> Self {
        match (positional, keywords.filter(|it| !it.is_empty())) {
            ([only], None) => Self::One(only.clone()),
            (_, keywords) => Self::Arguments(Tuple::from_slice(positional), keywords),
        }
    }

    /// What a greenlet's parent gets when it ends with this exception.
    fn of_ending(exception: Value) -> Self {
        if exception.is_instance::<GreenletExit>() { Self::One(exception) } else { Self::Exception(exception) }
    }

    /// As the result of the `switch` that was waiting for it.
    fn into_result(self, t: &Thread) -> PyResult {
        match self {
            Self::One(value) => Ok(value),
            Self::Arguments(positional, None) => Ok(positional.into()),
            Self::Arguments(positional, Some(keywords)) if positional.is_empty() => Ok(keywords.into()),
            Self::Arguments(positional, Some(keywords)) => Ok(tuple![positional, keywords].into()),
            Self::Exception(exception) => Err(t.restore_exception(exception)),
        }
    }

    fn pass_to(self, t: &Thread, run: &Value) -> PyResult {
        match self {
            Self::One(value) => call!(t, run, value),
            Self::Arguments(positional, named) => ops::call_with_dict(t, run, positional.as_slice(), named.as_deref()),
            Self::Exception(exception) => Err(t.restore_exception(exception)),
        }
    }
}

pub fn switch(t: &Thread, target: &Greenlet, message: Message) -> PyResult {
    let home = Home::of(t);
    let target = find_receiver(t, &home, target.to_ref()).map_err(|_| Raised)?;
    // SAFETY: `depart` has just given it.
    unsafe { depart(&home, target, message).take(t) };
    arrive(t, &home)?.into_result(t)
}

pub fn throw(t: &Thread, target: &Greenlet, exception: Value) -> PyResult {
    let has_ended = target.state.phase.get() == Phase::Dead;
    switch(t, target, if has_ended { Message::of_ending(exception) } else { Message::Exception(exception) })
}

fn check_thread(t: &Thread, home: &Rc<Home>, target: &Greenlet) -> PyResult<()> {
    let complaint = match target.home() {
        Some(other) if Rc::ptr_eq(&other, home) => return Ok(()),
        Some(other) if !other.has_ended() => {
            let (current, expected) = (home.thread_id, other.thread_id);
            format!("Cannot switch to a different thread\n\tCurrent:  {current:#x}\n\tExpected: {expected:#x}")
        }
        _ => "cannot switch to a different thread (which happens to have exited)".into(),
    };
    Err(exception::raise_with(t, Error::static_type(), &[complaint.into()]))
}

/// The first greenlet that is not dead, from `target` up, made ready to run. An error gives the one that cannot run.
fn find_receiver(t: &Thread, home: &Rc<Home>, mut target: Ref<Greenlet>) -> Result<Ref<Greenlet>, Ref<Greenlet>> {
    loop {
        if check_thread(t, home, &target).is_err() {
            return Err(target);
        }
        match target.state.phase.get() {
            Phase::Active => return Ok(target),
            Phase::Dead => target = parent_of(home, &target),
            Phase::Pending if start(t, home, &target).is_err() => return Err(target),
            Phase::Pending => {}
        }
    }
}

fn parent_of(home: &Home, greenlet: &Greenlet) -> Ref<Greenlet> {
    greenlet.state.parent.get().or_else(|| home.main.get()).expect("a thread that runs has not ended")
}

fn start(t: &Thread, home: &Rc<Home>, greenlet: &Greenlet) -> PyResult<()> {
    let (run, state) = (ops::get_attribute(t, &greenlet.as_value(), intern!("run"))?, &greenlet.state);
    // The lookup may have run Python that started the greenlet, or gave it another parent.
    check_thread(t, home, greenlet)?;
    if state.phase.get() == Phase::Pending {
        let stack = Stack::new().ok_or_else(|| exception::memory_error(t))?;
        state.body.set(Some(run));
        state.calls.start_on(stack.usable());
        state.stack_pointer.set(stack.prepare(enter));
        state.stack.set(Some(stack));
        state.home.get_or_init(|| home.clone());
        state.phase.set(Phase::Active);
    }
    Ok(())
}

/// A switch that is decided on. The thread's `Home` keeps both ends alive.
struct Hop {
    from: NonNull<State>,
    to: NonNull<State>,
}

/// Runs no Python.
fn depart(home: &Home, target: Ref<Greenlet>, message: Message) -> Hop {
    let to = NonNull::from(&*target.state);
    let origin = home.current.replace(Some(target)).expect("a thread that runs has not ended");
    let from = NonNull::from(&*origin.state);
    home.arrival.set(Some((origin, message)));
    Hop { from, to }
}

impl Hop {
    /// Returns when something switches back.
    ///
    /// # Safety
    /// No Python may have run since `depart`.
    unsafe fn take(self, t: &Thread) {
        // SAFETY: both are alive until the other side has arrived, and `to` is suspended unless it is `from`.
        unsafe {
            let (from, to) = (self.from.as_ref(), self.to.as_ref());
            if self.from != self.to {
                from.context.set(t.context.replace(to.context.take()));
                from.calls.exchange_with(t);
                to.calls.exchange_with(t);
                stack::jump(from.stack_pointer.as_ptr(), to.stack_pointer.get());
            }
        }
    }
}

fn arrive(t: &Thread, home: &Home) -> PyResult<Message> {
    let (origin, message) = home.arrival.take().expect("a switch carries something");
    if origin.state.has_returned.get() {
        origin.state.calls.release();
        // SAFETY: the last thing that ran there was the jump.
        origin.state.stack.take().into_iter().for_each(|stack| unsafe { stack.recycle() });
    }
    if let Some(tracer) = home.tracer.get() {
        let event = if matches!(message, Message::Exception(_)) { "throw" } else { "switch" };
        let was_tracing = t.is_tracing.replace(true);
        let outcome = call!(t, &tracer, event, tuple![origin, home.current()]);
        t.is_tracing.set(was_tracing);
        outcome.inspect_err(|_| home.tracer.set(None))?;
    }
    Ok(message)
}

extern "C" fn enter() -> ! {
    let t = Thread::current();
    // SAFETY: all that `live` drops after it departs is held elsewhere too.
    unsafe { live(t).take(t) };
    unreachable!("nothing switches to a dead greenlet")
}

/// A greenlet's whole life. Nothing that needs dropping is left on its stack afterwards.
fn live(t: &Thread) -> Hop {
    let home = Home::of(t);
    let run: Value = home.current().state.body.take().into();
    let arrival = arrive(t, &home);
    let unused = home.current().state.run.take();
    drop(unused);
    let outcome = arrival.and_then(|message| message.pass_to(t, &run));
    let mut message = outcome.map_or_else(|_| Message::of_ending(t.take_exception()), Message::One);
    drop(run);
    let this = home.current();
    this.state.phase.set(Phase::Dead);
    let mut heir = parent_of(&home, &this);
    let receiver = loop {
        match find_receiver(t, &home, heir) {
            Ok(receiver) => break receiver,
            Err(unable) => (message, heir) = (Message::Exception(t.take_exception()), parent_of(&home, &unable)),
        }
    };
    this.state.has_returned.set(true);
    depart(&home, receiver, message)
}

/// Raises `GreenletExit` in a suspended greenlet that nothing refers to, and comes back here when it ends.
pub fn end(t: &Thread, home: &Home, greenlet: &Greenlet) {
    let parent = greenlet.state.parent.replace(Some(home.current()));
    let outcome = exception::instantiate(t, GreenletExit::static_type(), &[]).and_then(|it| throw(t, greenlet, it));
    greenlet.state.parent.set(parent);
    if outcome.is_err() {
        exception::write_unraisable(t, None, Some(&greenlet.as_value()));
    }
}

#[inline]
pub fn end_abandoned(t: &Thread, home: &Home) {
    if !home.abandoned.borrow().is_empty() {
        t.preserving_exception(|| home.abandoned.take().into_iter().for_each(|greenlet| end(t, home, &greenlet)));
    }
}
