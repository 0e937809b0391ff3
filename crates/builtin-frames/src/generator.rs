//! Generators and coroutines, and the attributes that asynchronous generators share with them.

use taipan_core::frame::{Frame, FrameObject};
use taipan_core::generator::{AsyncGenerator, Coroutine, Generator, State};
use taipan_core::prelude::*;
use taipan_core::types::Resumed;
use taipan_core::{Code, import};
use taipan_interp::generator as engine;

/// The receiver of a method that the three classes share.
fn generator(this: &Value) -> &Generator {
    Generator::of(this).expect("the method belongs to a class of generators")
}

/// A step as a method reports it: the end is a `StopIteration`.
pub fn yielded(t: &Thread, step: PyResult<Resumed>) -> PyResult {
    match step? {
        Resumed::Yielded(value) => Ok(value),
        Resumed::Returned(result) => Err(exception::stop_iteration(t, result)),
    }
}

/// Checks the arguments of a method called `name` that throws.
pub fn throw_arguments<'a>(t: &Thread, name: &str, args: Args<'a>) -> PyResult<&'a [Value]> {
    let arguments = args.between(t, name, 1, 3)?;
    if arguments.len() > 1 {
        let message =
            format!("the (type, exc, tb) signature of {name}() is deprecated, use the single-arg signature instead.");
        exception::warn(t, exception::DeprecationWarning::static_type(), &message, 1)?;
    }
    Ok(arguments)
}

fn assign_name(t: &Thread, field: &Field<Ref<Str>>, attribute: &str, value: Option<&Value>) -> PyResult<()> {
    let Some(name) = value.and_then(Value::downcast::<Str>) else {
        raise!(t, TypeError, "{attribute} must be set to a string object")
    };
    field.set(name.to_ref());
    Ok(())
}

fn close_when_abandoned(t: &Thread, this: &Value) {
    if engine::close(t, generator(this)).is_err() {
        engine::report_ignored(t, "closing generator", this);
    }
}

fn warn_never_awaited(t: &Thread, this: &Value) -> PyResult<()> {
    call!(t, &import::import_attribute(t, "warnings", "_warn_unawaited_coroutine")?, this).map(drop)
}

pub fn finalize(t: &Thread, this: &Value) {
    let it = generator(this);
    let hook = it.origin_or_finalizer.get().filter(|_| it.is_async_generator() && !it.closed.get());
    if let Some(hook) = hook {
        if call!(t, &hook, this).is_err() {
            engine::report_ignored(t, "finalizing generator", this);
        }
    } else if !it.is_coroutine() || it.state.get() != State::Created {
        close_when_abandoned(t, this);
    } else if warn_never_awaited(t, this).is_err() {
        let is_the_warning = t.exception_is::<exception::RuntimeWarning>();
        engine::report_ignored(t, "finalizing coroutine", this);
        let message = format!("coroutine '{}' was never awaited", it.qualname.get());
        if !is_the_warning && exception::warn(t, exception::RuntimeWarning::static_type(), &message, 1).is_err() {
            engine::report_ignored(t, "finalizing coroutine", this);
        }
    }
}

macro_rules! shared_attributes {
    ($class:ident, $code:literal, $frame:literal, $suspended:literal, $delegate:literal) => {
        const _: () = {
            #[slot($class, repr)]
            fn repr(this: &Value) -> String {
                format!("<{} object {} at {:#x}>", this.type_name(), generator(this).qualname.get(), this.word())
            }

            #[slot($class, finalize)]
            fn finalize_slot(t: &Thread, this: &Value) {
                finalize(t, this);
            }

            /// The name of the function.
            #[getter($class, "__name__")]
            fn name(this: &Value) -> Ref<Str> {
                generator(this).name.get()
            }

            #[setter($class, "__name__")]
            fn set_name(t: &Thread, this: &Value, name: Option<&Value>) -> PyResult<()> {
                assign_name(t, &generator(this).name, "__name__", name)
            }

            /// The qualified name of the function.
            #[getter($class, "__qualname__")]
            fn qualname(this: &Value) -> Ref<Str> {
                generator(this).qualname.get()
            }

            #[setter($class, "__qualname__")]
            fn set_qualname(t: &Thread, this: &Value, name: Option<&Value>) -> PyResult<()> {
                assign_name(t, &generator(this).qualname, "__qualname__", name)
            }

            #[getter($class, $code)]
            fn code(this: &Value) -> Ref<Code> {
                generator(this).code.clone()
            }

            #[getter($class, $frame)]
            fn frame(this: &Value) -> Option<Ref<FrameObject>> {
                generator(this).frame().map(Frame::to_object)
            }

            #[getter($class, $suspended)]
            fn suspended(this: &Value) -> bool {
                generator(this).state.get() == State::Suspended
            }

            /// The iterator that it is waiting for, or None.
            #[getter($class, $delegate)]
            fn delegate(this: &Value) -> Option<Value> {
                engine::delegate(generator(this))
            }

            /// The size in bytes, with the frame.
            #[method($class, "__sizeof__(self, /)")]
            fn size(this: &Value) -> usize {
                generator(this).payload_size()
            }
        };
    };
}

shared_attributes!(Generator, "gi_code", "gi_frame", "gi_suspended", "gi_yieldfrom");
shared_attributes!(Coroutine, "cr_code", "cr_frame", "cr_suspended", "cr_await");
shared_attributes!(AsyncGenerator, "ag_code", "ag_frame", "ag_suspended", "ag_await");

/// What `__await__` gives for a coroutine.
#[class("coroutine_wrapper")]
struct CoroutineWrapper {
    header: Header,
    coroutine: Ref<Coroutine>,
}

macro_rules! driving_methods {
    ($class:ident, |$this:ident| $generator:expr) => {
        const _: () = {
            #[slot($class, send)]
            fn send_slot(t: &Thread, $this: &$class, value: &Value) -> PyResult<Resumed> {
                engine::send(t, $generator, value.clone())
            }

            /// Resume with a value, and return the next one yielded; at the end, raise StopIteration.
            #[method($class, "send(self, value, /)")]
            fn send(t: &Thread, this: &$class, value: &Value) -> PyResult {
                yielded(t, send_slot(t, this, value))
            }

            /// Raise an exception where it stopped, and return the next value yielded.
            #[method($class, "throw(self, /, *args)")]
            fn throw(t: &Thread, $this: &$class, args: Args) -> PyResult {
                yielded(t, engine::throw(t, $generator, throw_arguments(t, "throw", args)?, true))
            }

            /// Raise GeneratorExit where it stopped.
            #[method($class, "close(self, /)")]
            fn close(t: &Thread, $this: &$class) -> PyResult {
                engine::close(t, $generator)
            }
        };
    };
}

driving_methods!(Generator, |this| this);
driving_methods!(Coroutine, |this| &this.generator);
driving_methods!(CoroutineWrapper, |this| &this.coroutine.generator);

#[slot(Generator, iter)]
#[slot(CoroutineWrapper, iter)]
fn itself(this: &Value) -> Value {
    this.clone()
}

#[slot(CoroutineWrapper, next)]
fn next_of_wrapper(t: &Thread, this: &CoroutineWrapper) -> PyResult<Option<Value>> {
    engine::next(t, &this.coroutine.generator)
}

#[getter(Generator, "gi_running")]
#[getter(Coroutine, "cr_running")]
fn running(this: &Value) -> bool {
    generator(this).state.get() == State::Running
}

#[getter(Coroutine, "cr_origin")]
fn origin(this: &Coroutine) -> Option<Value> {
    this.generator.origin_or_finalizer.get()
}

#[slot(Coroutine, awaitable)]
fn wrap(this: &Coroutine) -> Ref<CoroutineWrapper> {
    CoroutineWrapper { header: Header::new(), coroutine: this.to_ref() }.allocate()
}
