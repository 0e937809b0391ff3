//! Making exceptions pending.

use super::*;
use crate::types::flags;

/// Lets `change` at the pending exception, if it is a `T`.
#[inline]
pub fn with_pending<T: Object>(t: &Thread, change: impl FnOnce(&T)) -> Raised {
    t.pending_exception().as_ref().and_then(Value::downcast).map(change);
    Raised
}

/// `class(*args)`, which must give an exception.
pub fn instantiate(t: &Thread, class: &Type, args: &[Value]) -> PyResult {
    // Most built-in classes only keep their arguments.
    if class.has_flag(flags::STATIC_BUILTIN)
        && class.has_layout_of(BaseException::static_type())
        && let Some(exception) = allocate(class, Tuple::from_slice(args))
    {
        return Ok(exception);
    }
    let exception =
        t.preserving_exception(|| ops::call(t, &class.as_value(), Args::new(args)).map_err(|_| t.take_exception()));
    match exception {
        Ok(exception) if exception.downcast::<BaseException>().is_some() => Ok(exception),
        Ok(other) => {
            let (class, returned) = (ops::repr(t, &class.as_value())?, ops::repr(t, &other.class().as_value())?);
            raise!(t, TypeError, "calling {class} should have returned an instance of BaseException, not {returned}")
        }
        Err(failure) => Err(t.restore_exception(failure)),
    }
}

/// Raises an exception instance, with the one being handled as its context.
#[inline]
pub fn raise_instance(t: &Thread, exception: Value) -> Raised {
    if let Some(handled) = t.handled_exception() {
        set_context(&exception, handled);
    }
    t.restore_exception(exception)
}

/// If `exception` is already among the contexts of `context`, that link is cut, so that no cycle forms.
fn set_context(exception: &Value, context: Value) {
    let Some(this) = exception.downcast::<BaseException>().filter(|_| !exception.is(&context)) else { return };
    // Programs can make cycles of their own, which a second walker at half the speed detects.
    let (mut link, mut follower) = (context.clone(), context.clone());
    let context_of = |link: &Value| link.downcast::<BaseException>()?.context.get();
    for follower_moves in [false, true].into_iter().cycle() {
        match context_of(&link) {
            Some(next) if next.is(exception) => {
                link.downcast::<BaseException>().inspect(|link| link.context.set(None));
                break;
            }
            Some(next) if !next.is(&follower) => link = next,
            _ => break,
        }
        if follower_moves {
            follower = context_of(&follower).unwrap_or_default();
        }
    }
    this.context.set(Some(context));
}

fn message_value(message: std::fmt::Arguments) -> Value {
    message.as_str().map_or_else(|| message.to_string().into(), Value::from)
}

/// What `raise!` calls.
#[cold]
pub fn raise_formatted(t: &Thread, class: &Type, message: std::fmt::Arguments) -> Raised {
    raise_with(t, class, &[message_value(message)])
}

/// Raises `class(*args)`.
pub fn raise_with(t: &Thread, class: &Type, args: &[Value]) -> Raised {
    instantiate(t, class, args).map_or(Raised, |exception| raise_instance(t, exception))
}

/// The instance that an operand of `raise` stands for. `role` is "exceptions" or "exception causes".
fn raised_instance(t: &Thread, operand: &Value, role: &str) -> PyResult {
    match operand.downcast::<Type>() {
        Some(class) if class.has_flag(flags::EXCEPTION_SUBCLASS) => instantiate(t, class, &[]),
        _ if operand.downcast::<BaseException>().is_some() => Ok(operand.clone()),
        _ => raise!(t, TypeError, "{role} must derive from BaseException"),
    }
}

/// The `raise` statement: takes a class or an instance, and chains the handled exception as its context.
pub fn raise_object(t: &Thread, exception: &Value) -> Raised {
    raised_instance(t, exception, "exceptions").map_or(Raised, |exception| raise_instance(t, exception))
}

/// `raise exception from cause`.
pub fn raise_with_cause(t: &Thread, exception: &Value, cause: &Value) -> Raised {
    let Ok(exception) = raised_instance(t, exception, "exceptions") else { return Raised };
    let Ok(cause) = cause.unless_none().map(|cause| raised_instance(t, cause, "exception causes")).transpose() else {
        return Raised;
    };
    raise_instance(t, exception);
    with_pending(t, |raised: &BaseException| raised.set_cause(cause))
}

/// Replaces the pending exception with a new one that has it as both cause and context.
pub fn raise_from_pending(t: &Thread, class: &Type, message: std::fmt::Arguments) -> Raised {
    let cause = t.take_exception();
    raise_formatted(t, class, message);
    with_pending(t, |raised: &BaseException| {
        raised.context.set(Some(cause.clone()));
        raised.set_cause(Some(cause));
    })
}

/// Makes `earlier` the context of the pending exception, or makes it pending if there is none.
pub fn chain_pending(t: &Thread, earlier: Value) {
    match t.pending_exception() {
        Some(pending) => set_context(&pending, earlier),
        None => _ = t.restore_exception(earlier),
    }
}

/// `exception.add_note(note)`, whatever its class has made of that method.
pub fn append_note(t: &Thread, exception: &Value, note: &Str) -> PyResult<()> {
    let Some(notes) = ops::find_attribute(t, exception, intern!("__notes__"))? else {
        return ops::set_attribute(t, exception, intern!("__notes__"), &List::from_vec(vec![note.into()]).into());
    };
    let Some(notes) = notes.downcast::<List>() else {
        raise!(t, TypeError, "Cannot add note: __notes__ is not a list")
    };
    notes.push(note.into());
    Ok(())
}

/// Adds a note to the pending exception.
pub fn add_note(t: &Thread, note: &str) -> Raised {
    let exception = t.take_exception();
    _ = append_note(t, &exception, &Str::new(note));
    chain_pending(t, exception);
    Raised
}

#[cold]
pub fn memory_error(t: &Thread) -> Raised {
    raise_with(t, MemoryError::static_type(), &[])
}

pub fn key_error(t: &Thread, key: &Value) -> Raised {
    raise_with(t, KeyError::static_type(), std::slice::from_ref(key))
}

/// With the `obj` and `name` that suggestions need.
pub fn attribute_error(t: &Thread, object: &Value, name: &Str, message: std::fmt::Arguments) -> Raised {
    let error = AttributeError::blank(AttributeError::static_type(), tuple![message_value(message)]);
    error.obj.set(Some(object.clone()));
    error.name.set(Some(name.into()));
    raise_instance(t, error.into())
}

pub fn name_error(t: &Thread, class: &Type, name: &Str, message: std::fmt::Arguments) -> Raised {
    raise_formatted(t, class, message);
    with_pending(t, |error: &NameError| error.name.set(Some(name.into())))
}

/// The subclass of `OSError` for `errno`, with up to two file names.
pub fn os_error(t: &Thread, errno: i32, filenames: &[&Value]) -> Raised {
    if errno == libc::EINTR && t.check_signals().is_err() {
        return Raised;
    }
    let described = std::io::Error::from_raw_os_error(errno).to_string();
    let message = if errno == 0 { "Error" } else { described.rsplit_once(" (os error").map_or(&*described, |it| it.0) };
    let mut args = vec![errno.into(), message.into()];
    // The number between the two names is a Windows error code.
    args.extend(filenames.first().copied().cloned());
    args.extend(filenames.get(1).into_iter().flat_map(|&second| [Value::small(0), second.clone()]));
    raise_with(t, OSError::static_type(), &args)
}

pub fn stop_iteration(t: &Thread, value: Value) -> Raised {
    let args = Tuple::from_slice(value.unless_none().map_or(&[], std::slice::from_ref));
    let stop = StopIteration::blank(StopIteration::static_type(), args);
    stop.value.set(Some(value));
    raise_instance(t, stop.into())
}

/// If the pending exception is a `StopIteration`, takes it and returns its value.
pub fn take_stop_iteration(t: &Thread) -> PyResult {
    match t.take_exception().into_ref::<StopIteration>() {
        Ok(stop) => Ok(stop.value.get().unwrap_or_default()),
        Err(other) => Err(t.restore_exception(other)),
    }
}
