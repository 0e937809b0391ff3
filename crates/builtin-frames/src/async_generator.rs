//! Asynchronous generators, and the awaitables that each drive one up to its next `yield`.

use crate::generator::{throw_arguments, yielded};
use std::cell::Cell;
use taipan_core::generator::{AsyncGenerator, Generator, State, Yielded};
use taipan_core::prelude::*;
use taipan_core::types::Resumed;
use taipan_interp::generator as engine;

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    New,
    Awaited,
    Spent,
}

#[derive(Trace)]
enum Request {
    Send(Value),
    Throw(Ref<Tuple>),
    Close,
}

/// What `asend` and `__anext__` return.
#[class("async_generator_asend")]
struct Step {
    header: Header,
    owner: Ref<AsyncGenerator>,
    request: Request,
    progress: Cell<Progress>,
}

/// What `athrow` and `aclose` return.
#[class("async_generator_athrow")]
struct ThrowingStep {
    step: Step,
}

/// How the awaiter resumes a step.
#[derive(Clone, Copy)]
enum Resumption<'a> {
    Send(&'a Value),
    Throw(&'a [Value]),
}

impl Step {
    fn new(t: &Thread, owner: &AsyncGenerator, request: Request) -> PyResult<Self> {
        if !owner.generator.hooks_called.replace(true) {
            owner.generator.origin_or_finalizer.set(t.async_generator_finalizer.get());
            t.async_generator_first_iteration.get().map(|hook| call!(t, &hook, owner)).transpose()?;
        }
        Ok(Self { header: Header::new(), owner: owner.to_ref(), request, progress: Cell::new(Progress::New) })
    }

    fn generator(&self) -> &Generator {
        &self.owner.generator
    }

    fn method_name(&self) -> &'static str {
        match self.request {
            Request::Send(_) => "asend",
            Request::Throw(_) => "athrow",
            Request::Close => "aclose",
        }
    }

    fn is_send(&self) -> bool {
        matches!(self.request, Request::Send(_))
    }

    fn set_progress(&self, progress: Progress) {
        self.progress.set(progress);
        // Only a step that was never awaited has anything to say when it dies.
        taipan_core::heap::skip_finalizer(&self.header);
    }

    /// Claims the generator for this step.
    fn start(&self, t: &Thread, resumption: Resumption) -> PyResult<()> {
        let generator = self.generator();
        if generator.awaited.get() {
            self.set_progress(Progress::Spent);
            let method = if self.is_send() { "anext" } else { self.method_name() };
            raise!(t, RuntimeError, "{method}(): asynchronous generator is already running");
        }
        if let (false, Resumption::Send(value)) = (self.is_send(), resumption) {
            if generator.closed.get() {
                self.set_progress(Progress::Spent);
                return Err(exception::raise_with(t, exception::StopAsyncIteration::static_type(), &[]));
            }
            if !value.is_none() {
                raise!(t, RuntimeError, "can't send non-None value to a just-started coroutine");
            }
        }
        self.set_progress(Progress::Awaited);
        generator.awaited.set(true);
        Ok(())
    }

    fn resume(&self, t: &Thread, resumption: Resumption) -> PyResult<Resumed> {
        let (generator, progress) = (self.generator(), self.progress.get());
        match (progress, resumption) {
            (Progress::Spent, _) if self.is_send() => {
                raise!(t, RuntimeError, "cannot reuse already awaited __anext__()/asend()")
            }
            (Progress::Spent, _) => raise!(t, RuntimeError, "cannot reuse already awaited aclose()/athrow()"),
            (_, Resumption::Send(_)) if !self.is_send() && generator.state.get() == State::Finished => {
                self.set_progress(Progress::Spent);
                return Ok(Resumed::Returned(Value::none()));
            }
            (Progress::New, _) => self.start(t, resumption)?,
            (Progress::Awaited, _) => {}
        }
        let outcome = match (resumption, &self.request) {
            (Resumption::Throw(arguments), _) => engine::throw(t, generator, arguments, true),
            (Resumption::Send(value), _) if progress == Progress::Awaited || !value.is_none() => {
                engine::send(t, generator, value.clone())
            }
            (_, Request::Send(value)) => engine::send(t, generator, value.clone()),
            (_, Request::Throw(arguments)) => engine::throw(t, generator, arguments.as_slice(), false),
            (_, Request::Close) => {
                generator.closed.set(true);
                engine::throw(t, generator, &[exception::GeneratorExit::static_type().into()], false)
            }
        };
        self.interpret(t, outcome)
    }

    /// Passes on what the generator awaits; anything else ends the step.
    fn interpret(&self, t: &Thread, outcome: PyResult<Resumed>) -> PyResult<Resumed> {
        if matches!(&outcome, Ok(Resumed::Yielded(value)) if !value.is_exactly::<Yielded>()) {
            return outcome;
        }
        self.generator().awaited.set(false);
        self.progress.set(Progress::Spent);
        let closing = matches!(self.request, Request::Close);
        match outcome {
            Ok(Resumed::Yielded(_)) if closing => raise!(t, RuntimeError, "async generator ignored GeneratorExit"),
            Ok(Resumed::Yielded(item)) => {
                return Ok(Resumed::Returned(item.downcast_exact::<Yielded>().map(|it| &it.value).into()));
            }
            Ok(Resumed::Returned(_)) => _ = exception::raise_with(t, exception::StopAsyncIteration::static_type(), &[]),
            Err(Raised) => {}
        }
        if t.exception_is::<exception::StopAsyncIteration>() || t.exception_is::<exception::GeneratorExit>() {
            self.generator().closed.set(true);
            if closing {
                t.clear_exception();
                return Ok(Resumed::Returned(Value::none()));
            }
        }
        Err(Raised)
    }

    fn close(&self, t: &Thread) -> PyResult<()> {
        if self.progress.get() == Progress::Spent {
            return Ok(());
        }
        let outcome = self.resume(t, Resumption::Throw(&[exception::GeneratorExit::static_type().into()]));
        let outcome = t.catch::<exception::StopAsyncIteration, _>(t.catch::<exception::GeneratorExit, _>(outcome))?;
        if let Some(Some(Resumed::Yielded(_))) = outcome {
            raise!(t, RuntimeError, "coroutine ignored GeneratorExit");
        }
        Ok(())
    }

    fn warn_if_never_awaited(&self, t: &Thread) -> PyResult<()> {
        if self.progress.get() != Progress::New {
            return Ok(());
        }
        let name = ops::repr(t, &self.generator().qualname.get().as_value())?;
        let message = format!("coroutine method '{}' of {name} was never awaited", self.method_name());
        exception::warn(t, exception::RuntimeWarning::static_type(), &message, 1)
    }
}

macro_rules! awaitable {
    ($class:ident, |$this:ident| $step:expr) => {
        const _: () = {
            #[slot($class, iter)]
            #[slot($class, awaitable)]
            fn itself(this: &Value) -> Value {
                this.clone()
            }

            #[slot($class, send)]
            fn send_slot(t: &Thread, $this: &$class, value: &Value) -> PyResult<Resumed> {
                $step.resume(t, Resumption::Send(value))
            }

            #[slot($class, next)]
            fn next(t: &Thread, this: &$class) -> PyResult<Option<Value>> {
                send_slot(t, this, &Value::none()).map(engine::next_item)
            }

            #[slot($class, finalize)]
            fn finalize(t: &Thread, $this: &$class) -> PyResult<()> {
                $step.warn_if_never_awaited(t)
            }

            /// Resume with a value.
            #[method($class, "send(self, value, /)")]
            fn send(t: &Thread, this: &$class, value: &Value) -> PyResult {
                yielded(t, send_slot(t, this, value))
            }

            /// Raise an exception where the generator stopped.
            #[method($class, "throw(self, /, *args)")]
            fn throw(t: &Thread, $this: &$class, args: Args) -> PyResult {
                yielded(t, $step.resume(t, Resumption::Throw(throw_arguments(t, "throw", args)?)))
            }

            /// Raise GeneratorExit where the generator stopped.
            #[method($class, "close(self, /)")]
            fn close(t: &Thread, $this: &$class) -> PyResult<()> {
                $step.close(t)
            }
        };
    };
}

awaitable!(Step, |this| this);
awaitable!(ThrowingStep, |this| this.step);

#[slot(AsyncGenerator, async_iter)]
fn itself(this: &Value) -> Value {
    this.clone()
}

#[slot(AsyncGenerator, async_next)]
fn async_next(t: &Thread, this: &AsyncGenerator) -> PyResult<Ref<Step>> {
    asend(t, this, Value::none())
}

/// Return an awaitable that resumes the generator with a value.
#[method(AsyncGenerator, "asend(self, value, /)")]
fn asend(t: &Thread, this: &AsyncGenerator, value: Value) -> PyResult<Ref<Step>> {
    Step::new(t, this, Request::Send(value)).map(Step::allocate)
}

/// Return an awaitable that raises an exception in the generator.
#[method(AsyncGenerator, "athrow(self, /, *args)")]
fn athrow(t: &Thread, this: &AsyncGenerator, args: Args) -> PyResult<Ref<ThrowingStep>> {
    let request = Request::Throw(Tuple::from_slice(throw_arguments(t, "athrow", args)?));
    Ok(ThrowingStep { step: Step::new(t, this, request)? }.allocate())
}

/// Return an awaitable that raises GeneratorExit in the generator.
#[method(AsyncGenerator, "aclose(self, /)")]
fn aclose(t: &Thread, this: &AsyncGenerator) -> PyResult<Ref<ThrowingStep>> {
    Ok(ThrowingStep { step: Step::new(t, this, Request::Close)? }.allocate())
}

#[getter(AsyncGenerator, "ag_running")]
fn running(this: &AsyncGenerator) -> bool {
    this.generator.awaited.get()
}
