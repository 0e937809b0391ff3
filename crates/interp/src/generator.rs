//! Resuming, throwing into and closing generators of all three kinds from native code.

use crate::call::write_frame;
use crate::cursor::{Cursor, Step};
use crate::instruction::Kind;
use crate::tracing::{self, monitoring::Event};
use crate::transfer::Left;
use crate::{Executable, dispatch, transfer};
use taipan_core::frame::{Caller, FrameLink};
use taipan_core::generator::{Generator, State};
use taipan_core::prelude::*;
use taipan_core::types::Resumed;
use taipan_core::{CellObject, Function};
use taipan_regcode::{Op, Register};

fn stopped_at(generator: &Generator) -> Option<Op> {
    let frame = generator.frame().filter(|_| generator.state.get() == State::Suspended)?;
    Some(Executable::running_in(frame).op_at(frame.pc.get()))
}

/// What a suspended generator is yielding from or awaiting.
#[inline]
pub fn delegate(generator: &Generator) -> Option<Value> {
    match stopped_at(generator)? {
        Op::Yield { delegate, .. } if delegate != Register::DISCARD => {
            generator.frame()?.registers()[delegate.index()].get()
        }
        _ => None,
    }
}

/// Whether closing the generator would run none of its code, and no tracer would hear of it.
fn closes_silently(generator: &Generator) -> bool {
    matches!(generator.state.get(), State::Created | State::Finished)
        || matches!(stopped_at(generator), Some(Op::Yield { unguarded: true, .. })) && !tracing::is_active()
}

/// Spares a dying generator its finaliser, if that would only release the frame.
pub fn skip_idle_finalizer(generator: &Generator) {
    if closes_silently(generator) && delegate(generator).is_none() {
        taipan_core::heap::skip_finalizer(generator.header());
    }
}

/// Notes where a new coroutine was made, if `sys.set_coroutine_origin_tracking_depth` asks for that.
#[inline]
pub fn record_origin(t: &Thread, generator: &Generator) {
    if t.coroutine_origin_depth.get() > 0 && generator.is_coroutine() {
        let frames =
            std::iter::successors(t.frame(), |frame| frame.back()).take(t.coroutine_origin_depth.get() as usize);
        let places = frames.map(|frame| (frame.code.filename.get(), frame.line(), &frame.code.name).into());
        generator.origin_or_finalizer.set(Some(Tuple::from_vec(places.collect()).into()));
    }
}

/// Calls a generator function with no frame on the stack, if `count` arguments are just what it takes.
#[inline(always)]
pub fn start_with(
    t: &Thread,
    function: &Function,
    count: usize,
    argument: impl FnMut(usize) -> Value,
) -> Option<Value> {
    // SAFETY: no Python runs before the generator holds the code.
    let code = unsafe { function.peek_code() };
    let executable = Executable::if_lowered(code).filter(|executable| executable.generator_start.0 == count)?;
    // SAFETY: the frame is written whole, and is then at an instruction of its code.
    let (generator, mut at) = unsafe {
        let generator = Generator::new(function, code, executable.register_count, |frame| {
            write_frame(frame, function.to_ref(), executable, count, argument)
        });
        let at = Cursor::at(generator.frame_pointer());
        (generator, at)
    };
    for op in &executable.program.ops[..executable.generator_start.1 as usize] {
        match *op {
            Op::MakeCell { variable } => at.give(CellObject::new(at.register(variable.0).take()).into()),
            _ => at.copy_closure(),
        };
        at = at.next();
    }
    at.frame.pc.set(at.pc());
    record_origin(t, &generator);
    Some(generator.into())
}

/// What a generator is woken with.
enum Message {
    Value(Value),
    /// The pending exception.
    Exception {
        closing: bool,
    },
}

/// The outcome for a generator that cannot be woken.
#[cold]
fn refuse(t: &Thread, generator: &Generator, message: Message) -> PyResult<Resumed> {
    match (generator.state.get(), message) {
        (State::Running, _) => raise!(t, ValueError, "{} already executing", generator.kind()),
        (State::Finished, Message::Exception { closing: true }) => Err(Raised),
        (State::Finished, _) if generator.is_coroutine() => {
            raise!(t, RuntimeError, "cannot reuse already awaited coroutine")
        }
        (State::Finished, Message::Value(_)) => Ok(Resumed::Returned(Value::none())),
        (State::Finished, _) => Err(Raised),
        _ if !transfer::has_depth(t) => Err(transfer::too_deep(t)),
        _ => raise!(t, TypeError, "can't send non-None value to a just-started {}", generator.kind()),
    }
}

#[inline(always)]
fn wake(t: &Thread, generator: &Generator, message: Message) -> PyResult<Resumed> {
    if !transfer::can_resume(t, generator, !matches!(&message, Message::Value(value) if !value.is_none())) {
        return refuse(t, generator, message);
    }
    t.check_stack(" while resuming a generator")?;
    let first = match message {
        Message::Value(value) => transfer::send_to(t, generator, Caller::Native, value),
        Message::Exception { .. } => {
            let stop = transfer::wake(t, generator, Caller::Native);
            // What is thrown in has the generator's own handled exception for context, but not its caller's.
            if generator.handled.exception.is_set() {
                exception::raise_object(t, &t.take_exception());
            }
            tracing::announce_exception(t, stop.frame, Event::PyThrow);
            Step::Raise
        }
    };
    // Compiled code may have brought the generator to its next stop already.
    let left = match first {
        Step::Continue(at) if at.instruction.kind.get() == Kind::Yield => {
            at.frame.pc.set(at.pc());
            transfer::yield_from(t, at)
        }
        Step::Continue(at) if at.instruction.kind.get() == Kind::Return => {
            at.frame.pc.set(at.pc());
            transfer::return_from(t, at)
        }
        Step::Continue(at) => Left::To(at),
        _ => Left::Raising,
    };
    let result = match left {
        Left::Loop(result) => result,
        Left::To(at) => dispatch::run(t, Some(at))?,
        Left::Raising => dispatch::run(t, None)?,
    };
    Ok(if generator.state.get() == State::Suspended { Resumed::Yielded(result) } else { Resumed::Returned(result) })
}

pub fn send(t: &Thread, generator: &Generator, value: Value) -> PyResult<Resumed> {
    wake(t, generator, Message::Value(value))
}

/// A step as the `next` slot reports it. Whoever wants the result uses the `send` slot.
#[inline(always)]
pub fn next_item(step: Resumed) -> Option<Value> {
    match step {
        Resumed::Yielded(item) => Some(item),
        Resumed::Returned(_) => None,
    }
}

#[slot(Generator, next)]
pub fn next(t: &Thread, generator: &Generator) -> PyResult<Option<Value>> {
    wake(t, generator, Message::Value(Value::none())).map(next_item)
}

/// Runs `work` on the generator's delegate, with the generator marked as running.
fn while_delegating<R>(t: &Thread, generator: &Generator, work: impl FnOnce() -> PyResult<R>) -> PyResult<R> {
    t.check_stack(" while resuming a generator")?;
    generator.state.set(State::Running);
    let outcome = work();
    generator.state.set(State::Suspended);
    outcome
}

/// Reports the pending exception, which arose while `doing` something to `object`.
pub fn report_ignored(t: &Thread, doing: &str, object: &Value) {
    let shown =
        t.preserving_exception(|| ops::repr(t, object).map_or_else(|_| String::new(), |shown| format!(" {shown}")));
    exception::write_unraisable(t, Some(&format!("Exception ignored while {doing}{shown}")), None);
}

fn close_delegate(t: &Thread, delegate: &Value) -> PyResult<()> {
    if let Some(inner) = Generator::of(delegate).filter(|it| !it.is_async_generator()) {
        return close(t, inner).map(drop);
    }
    match ops::find_attribute(t, delegate, intern!("close")) {
        Ok(close) => close.map_or(Ok(()), |close| call!(t, &close).map(drop)),
        Err(Raised) => {
            report_ignored(t, "closing generator", delegate);
            Ok(())
        }
    }
}

/// Returns the generator's result, if it returned one.
pub fn close(t: &Thread, generator: &Generator) -> PyResult {
    if closes_silently(generator) && delegate(generator).is_none() {
        generator.finish();
        return Ok(Value::none());
    }
    if delegate(generator).is_none_or(|it| while_delegating(t, generator, || close_delegate(t, &it)).is_ok()) {
        exception::raise_with(t, exception::GeneratorExit::static_type(), &[]);
    }
    match t.catch::<exception::GeneratorExit, _>(wake(t, generator, Message::Exception { closing: true }))? {
        Some(Resumed::Yielded(_)) => raise!(t, RuntimeError, "{} ignored GeneratorExit", generator.kind()),
        Some(Resumed::Returned(result)) => Ok(result),
        None => Ok(Value::none()),
    }
}

/// The exception that the one to three arguments of `throw` describe.
pub fn exception_to_throw(t: &Thread, arguments: &[Value]) -> PyResult {
    let (kind, value, traceback) =
        (&arguments[0], arguments.get(1).and_then(Value::unless_none), arguments.get(2).and_then(Value::unless_none));
    if traceback.is_some_and(|it| !it.is_exactly::<exception::Traceback>()) {
        raise!(t, TypeError, "throw() third argument must be a traceback object");
    }
    let thrown = match (exception::as_exception_class(kind), value) {
        (Some(class), Some(value)) if value.class().is_subtype(class) => value.clone(),
        (Some(class), value) => {
            let arguments =
                value.map_or(&[][..], |it| it.downcast::<Tuple>().map_or(std::slice::from_ref(it), Tuple::as_slice));
            // An exception that cannot be made is replaced by the reason.
            exception::instantiate(t, class, arguments).unwrap_or_else(|_| t.take_exception())
        }
        (None, _) if kind.downcast::<exception::BaseException>().is_none() => {
            raise!(
                t,
                TypeError,
                "exceptions must be classes or instances deriving from BaseException, not {}",
                kind.type_name()
            )
        }
        (None, Some(_)) => raise!(t, TypeError, "instance exception may not have a separate value"),
        (None, None) => kind.clone(),
    };
    thrown
        .downcast::<exception::BaseException>()
        .zip(traceback)
        .inspect(|(it, traceback)| it.traceback.set(Some((*traceback).clone())));
    Ok(thrown)
}

/// `None` if the delegate has no `throw`.
fn throw_into_delegate(
    t: &Thread,
    generator: &Generator,
    delegate: &Value,
    arguments: &[Value],
    closes: bool,
) -> PyResult<Option<PyResult<Resumed>>> {
    let inner = Generator::of(delegate).filter(|it| !it.is_async_generator());
    let method =
        if inner.is_some() { Some(Value::none()) } else { ops::find_attribute(t, delegate, intern!("throw"))? };
    let Some((method, frame)) = method.zip(generator.frame()).filter(|_| generator.state.get() == State::Suspended)
    else {
        return Ok(None);
    };
    // The generator's frame is linked, though it does not run, so that it shows in the delegate's stack.
    frame.previous.set(t.frame_link.replace(FrameLink::to(frame)));
    let outcome = while_delegating(t, generator, || match inner {
        Some(inner) => throw(t, inner, arguments, closes),
        None => ops::call(t, &method, Args::new(arguments)).map(Resumed::Yielded),
    });
    t.frame_link.set(frame.previous.take());
    Ok(Some(outcome))
}

/// `closes` says that a `GeneratorExit` closes the delegate, and is not thrown into it.
pub fn throw(t: &Thread, generator: &Generator, arguments: &[Value], closes: bool) -> PyResult<Resumed> {
    const PENDING: Message = Message::Exception { closing: false };
    if let Some(delegate) = delegate(generator) {
        if closes && exception::matches(&arguments[0], &exception::GeneratorExit::static_type().as_value()) {
            if while_delegating(t, generator, || close_delegate(t, &delegate)).is_err() {
                return wake(t, generator, PENDING);
            }
        } else if let Some(outcome) = throw_into_delegate(t, generator, &delegate, arguments, closes)? {
            // The delegate's end reaches the generator as an exception, which its bytecode expects here.
            match outcome {
                Ok(Resumed::Yielded(value)) => return Ok(Resumed::Yielded(value)),
                Ok(Resumed::Returned(result)) => _ = exception::stop_iteration(t, result),
                Err(Raised) => {}
            }
            drop(delegate);
            return wake(t, generator, PENDING);
        }
    }
    t.restore_exception(exception_to_throw(t, arguments)?);
    wake(t, generator, PENDING)
}
