//! Control passing between frames: entering, returning, yielding and unwinding.
//!
//! A linked frame counts once against the recursion limit. Its `caller` says whether leaving it continues in the frame
//! before, at the instruction that called, or ends this run of the loop.

use crate::cursor::{Cursor, Onward, Step};
use crate::instruction::{Kind, RELAYS, WANTS_RESULT};
use crate::tracing::{self, monitoring::Event};
use crate::{Executable, generator, tier};
use std::ptr::NonNull;
use taipan_core::frame::{Caller, Frame, FrameLink};
use taipan_core::generator::{Coroutine, Generator, State};
use taipan_core::prelude::*;

/// Where control is after leaving a frame.
pub enum Left<'f> {
    To(Cursor<'f>),
    /// The innermost frame has an exception to handle.
    Raising,
    /// Out of the loop, with its result.
    Loop(Value),
}

#[cold]
pub fn too_deep(t: &Thread) -> Raised {
    error!(t, RecursionError, "maximum recursion depth exceeded")
}

#[inline(always)]
pub fn has_depth(t: &Thread) -> bool {
    t.recursion_remaining.get() > 0
}

#[inline(always)]
pub fn link(t: &Thread, frame: &Frame) {
    t.recursion_remaining.set(t.recursion_remaining.get() - 1);
    frame.previous.set(t.frame_link.replace(FrameLink::to(frame)));
}

/// Returns the frame to continue in, if the loop is to continue.
#[inline(always)]
fn unlink<'f>(t: &Thread, frame: &Frame) -> Option<Cursor<'f>> {
    t.recursion_remaining.set(t.recursion_remaining.get() + 1);
    t.frame_link.set(frame.previous.get());
    // SAFETY: a frame that the loop itself entered has an interpreted frame before it, which is still running.
    (frame.caller.get() != Caller::Native)
        .then(|| unsafe { Cursor::at(NonNull::new_unchecked(frame.previous.get().0 as *mut Frame)) })
}

#[inline(always)]
pub fn can_resume(t: &Thread, generator: &Generator, sending_none: bool) -> bool {
    (generator.state.get() == State::Suspended || generator.state.get() == State::Created && sending_none)
        && has_depth(t)
}

/// Links a generator that is created or suspended, and returns where it stopped.
#[inline(always)]
pub fn wake<'f>(t: &Thread, generator: &Generator, caller: Caller) -> Cursor<'f> {
    generator.state.set(State::Running);
    generator.handled.previous.set(t.handled.replace(Some(NonNull::from(&generator.handled))));
    // SAFETY: whoever resumes a generator keeps it alive, and nothing else can finish it while it runs.
    let at = unsafe { Cursor::at(generator.frame_pointer()) };
    at.frame.caller.set(caller);
    link(t, at.frame);
    at
}

/// The generator or coroutine that a `Send` can resume without leaving the loop.
#[inline(always)]
pub fn inline_receiver<'f>(t: &Thread, send: Cursor<'f>, sending_none: bool) -> Option<&'f Generator> {
    let receiver = send.borrow(send.a());
    let generator =
        receiver.downcast_exact::<Generator>().or_else(|| Some(&receiver.downcast_exact::<Coroutine>()?.generator))?;
    // SAFETY: the sender's register keeps it alive.
    can_resume(t, generator, sending_none).then(|| unsafe { &*std::ptr::from_ref(generator) })
}

/// Continues a generator that `can_resume`, going straight to the innermost of those that it delegates to.
#[inline(always)]
pub fn send_to<'f>(t: &Thread, generator: &Generator, caller: Caller, value: Value) -> Step<'f> {
    // SAFETY: only a generator that is created or suspended can be resumed.
    let wake = |generator: &Generator, caller| (unsafe { generator.noted_delegate() }, wake(t, generator, caller));
    let (mut noted, mut stop) = wake(generator, caller);
    // The note leads down a long chain with one load for each link, where the frame's register takes four.
    while stop.has(RELAYS)
        && stop.instruction.kind.get() != Kind::Traced
        && let Some(delegate) =
            noted.filter(|it| can_resume(t, it, false)).or_else(|| inline_receiver(t, stop.target(), false))
    {
        stop.frame.pc.set(stop.target().pc());
        (noted, stop) = wake(delegate, Caller::Frame);
    }
    stop.deliver(value);
    // SAFETY: that is what `set_frame_entry` leaves in an instruction at which a generator stops.
    let entry = unsafe { std::mem::transmute::<u64, Option<tier::Entry>>(stop.instruction.cache.get()) };
    enter_or_count(t, stop.target(), entry)
}

#[inline(always)]
pub fn resume_inline<'f>(t: &Thread, generator: &Generator, value: Value) -> Step<'f> {
    send_to(t, generator, Caller::Frame, value)
}

/// Continues at a place where compiled code may take over.
#[inline(always)]
pub fn go_round<'f>(t: &Thread, at: Cursor<'f>) -> Step<'f> {
    enter_or_count(t, at, at.executable().frame_entry(at.pc()))
}

#[inline(always)]
fn enter_or_count<'f>(t: &Thread, at: Cursor<'f>, entry: Option<tier::Entry>) -> Step<'f> {
    match entry {
        Some(entry) if !tracing::is_active() => run_compiled(t, at, entry).into(),
        _ if at.executable().turns_hot() => offer_to_jit(t, at).into(),
        _ => Step::Continue(at),
    }
}

#[inline(always)]
fn run_compiled<'f>(t: &Thread, at: Cursor<'f>, entry: tier::Entry) -> Onward<'f> {
    let frame = at.frame;
    // SAFETY: both borrows end before anything runs.
    let (namespace, object) = unsafe { (frame.namespace.peek(), frame.object.peek()) };
    let is_ordinary = namespace.as_ref().is_none_or(|namespace| namespace.is(&frame.globals().as_value()));
    // Whoever holds the frame object could look at the frame without asking for it to be brought up to date.
    let is_private = object.as_ref().is_none_or(|object| object.header().refcount() == 1);
    if !is_ordinary || !is_private || t.stack_remaining() <= tier::STACK_FOR_COMPILED_CODE {
        return Some(at);
    }
    frame.pc.set(at.pc());
    // SAFETY: the entry was compiled for this instruction, and the frame is the innermost.
    let pc = unsafe { entry(t, &frame.function, frame.registers.as_ptr().cast()) }?;
    frame.pc.set((pc.into_word() - 1) as *const ());
    // SAFETY: that is an instruction of the frame's code.
    Some(unsafe { Cursor::at(NonNull::from(frame)) })
}

#[cold]
fn offer_to_jit<'f>(t: &Thread, at: Cursor<'f>) -> Onward<'f> {
    if tracing::is_active() {
        at.executable().put_off_compiling();
        tracing::note_position(t, at);
        return Some(at);
    }
    at.frame.pc.set(at.pc());
    tier::HOT_FRAME.installed().map_or(Ok(()), |hook| hook(t, at.frame)).ok()?;
    // SAFETY: the frame is the one that was running.
    Some(unsafe { Cursor::at(NonNull::from(at.frame)) })
}

#[inline(always)]
fn put_to_sleep(t: &Thread, generator: &Generator) {
    generator.state.set(State::Suspended);
    t.handled.set(generator.handled.previous.take());
}

/// Continues after the instruction that called, or ends the loop.
#[inline(always)]
fn hand_over(caller: Option<Cursor<'_>>, result: Value) -> Left<'_> {
    match caller {
        Some(caller) => Left::To(caller.deliver(result)),
        None => Left::Loop(result),
    }
}

/// Unlinks and releases a frame whose temporaries are dead. The memory of the loop's first frame is its caller's.
#[inline(always)]
fn retire<'f>(t: &Thread, frame: &Frame, variable_count: u32) -> Option<Cursor<'f>> {
    let caller = unlink(t, frame);
    if let Some(generator) = Generator::around(frame) {
        frame.previous.take();
        put_to_sleep(t, generator);
        // SAFETY: the generator was running, and its temporaries are dead.
        unsafe { generator.finish_with_live(variable_count) };
        return caller;
    }
    // SAFETY: the frame has ended, and one that the loop entered is the last on the frame stack.
    unsafe {
        Frame::finish_with_live(frame.into(), variable_count);
        if caller.is_some() {
            t.frame_stack.pop(frame.into());
        }
    }
    caller
}

#[inline(always)]
pub fn return_from<'f>(t: &Thread, at: Cursor<'f>) -> Left<'f> {
    let mut result = at.own(at.a());
    if at.frame.caller.get() == Caller::Constructor && result.is_none() {
        at.frame.caller.set(Caller::Frame);
        result = at.frame.namespace.take().into();
    }
    if at.frame.in_generator.get() || at.frame.caller.get() == Caller::Constructor {
        return if at.frame.caller.get() == Caller::Native {
            return_to_native(t, at, result)
        } else {
            return_specially(t, at, result).map_or(Left::Raising, Left::To)
        };
    }
    hand_over(retire(t, at.frame, at.instruction.extra.get()), result)
}

#[inline(always)]
fn return_to_native<'f>(t: &Thread, at: Cursor<'f>, result: Value) -> Left<'f> {
    retire_slowly(t, at.frame);
    Left::Loop(result)
}

#[inline(never)]
fn retire_slowly<'f>(t: &Thread, frame: &Frame) -> Option<Cursor<'f>> {
    retire(t, frame, frame.code.slot_count)
}

/// Returns from a generator or an `__init__` into the frame before.
#[inline(never)]
fn return_specially<'f>(t: &Thread, at: Cursor<'f>, result: Value) -> Onward<'f> {
    let instance = (at.frame.caller.get() == Caller::Constructor).then(|| at.frame.namespace.take()).flatten();
    let caller = retire(t, at.frame, at.instruction.extra.get())?;
    if let Some(instance) = instance {
        return crate::call::check_init_result(t, &result).ok().map(|()| caller.deliver(instance));
    }
    if caller.has(WANTS_RESULT) {
        caller.give(result);
        // Compiled code may take over what follows an `await` or a `yield from`.
        if !tracing::is_active() {
            return if let Step::Continue(at) = go_round(t, caller.target()) { Some(at) } else { None };
        }
    }
    Some(caller.target())
}

#[inline(always)]
pub fn yield_from<'f>(t: &Thread, mut at: Cursor<'f>) -> Left<'f> {
    let (value, mut delegate) = (at.own(at.a()), None);
    loop {
        let Some(generator) = Generator::around(at.frame) else {
            error!(t, SystemError, "yield outside a generator");
            return Left::Raising;
        };
        let caller = unlink(t, at.frame);
        at.frame.previous.take();
        put_to_sleep(t, generator);
        delegate.replace(generator).inspect(|delegate| generator.note_delegate(delegate));
        match caller {
            Some(send) if send.has(RELAYS) && send.instruction.kind.get() != Kind::Traced => at = send.next(),
            _ => return hand_over(caller, value),
        }
        at.frame.pc.set(at.pc());
    }
}

#[inline(never)]
pub fn make_generator<'f>(t: &Thread, at: Cursor<'f>) -> Left<'f> {
    if at.frame.in_generator.get() {
        error!(t, SystemError, "a generator cannot become another");
        return Left::Raising;
    }
    let caller = unlink(t, at.frame);
    // SAFETY: the frame is unlinked, and one that the loop entered is the last on the frame stack.
    let made = unsafe { Generator::adopt(at.frame.into()) };
    // SAFETY: as above.
    caller.inspect(|_| unsafe { t.frame_stack.pop(at.frame.into()) });
    generator::record_origin(t, &made);
    hand_over(caller, made.into())
}

fn release_from(frame: &Frame, first: usize) {
    frame.registers()[first..].iter().rev().for_each(|register| register.set(None));
}

/// Finds the handler for the pending exception, leaving frames until one has it or the loop must end. A reraise has no
/// new traceback entry in its own frame, and may have moved that frame's `pc` back to where the exception came from.
#[inline(never)]
pub fn unwind<'f>(t: &Thread, mut at: Cursor<'f>, mut is_reraise: bool) -> Option<Cursor<'f>> {
    loop {
        if tracing::is_active() {
            tracing::failed(t, at.frame);
        }
        if !is_reraise {
            exception::add_traceback(t, at.frame);
        }
        tracing::announce_exception(
            t,
            at.frame,
            if std::mem::take(&mut is_reraise) { Event::Reraise } else { Event::Raise },
        );
        let executable: &Executable = at.executable();
        let handler = executable.program.handler_for(executable.index_of(at.pc()));
        match handler {
            Some(handler) if tracing::is_active() => tracing::caught(t, at, at.at_index(handler.target)),
            Some(_) => {}
            None => tracing::announce_exception(t, at.frame, Event::PyUnwind),
        }
        let exception = t.take_exception();
        if let Some(handler) = handler {
            release_from(at.frame, handler.first_dead.index());
            let origin = handler.saves_origin.then(|| executable.index_of(at.frame.pc.get()).into());
            let registers = &at.frame.registers()[handler.first_dead.index()..];
            registers
                .iter()
                .zip(origin.into_iter().chain([exception]))
                .for_each(|(register, value)| register.set(Some(value)));
            return Some(at.at_index(handler.target));
        }
        release_from(at.frame, executable.program.variable_count as usize);
        if at.frame.caller.get() == Caller::Constructor {
            at.frame.namespace.set(None);
        }
        let caller = retire_slowly(t, at.frame);
        t.restore_exception(exception);
        at = caller?;
    }
}
