//! `BaseException`, and the two classes that only name their argument.

use crate::attributes;
use taipan_core::exception::{self, Attribute, BaseException, StopIteration, SystemExit, Traceback};
use taipan_core::native::plural;
use taipan_core::prelude::*;

#[slot(BaseException, new, "BaseException(*args, **kwargs)")]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult {
    allocate(t, class, args.positional())
}

pub fn allocate(t: &Thread, class: &Type, args: &[Value]) -> PyResult {
    exception::allocate(class, Tuple::from_slice(args))
        .ok_or_else(|| error!(t, TypeError, "BaseException.__new__({0}) is not safe, use {0}.__new__()", class.name()))
}

/// The classes that programs raise most need nothing from `__init__`.
#[slot(exception::Exception, construct, "Exception(*args)")]
#[slot(exception::AssertionError, construct, "AssertionError(*args)")]
#[slot(exception::IndexError, construct, "IndexError(*args)")]
#[slot(exception::KeyError, construct, "KeyError(*args)")]
#[slot(exception::RuntimeError, construct, "RuntimeError(*args)")]
#[slot(exception::TypeError, construct, "TypeError(*args)")]
#[slot(exception::ValueError, construct, "ValueError(*args)")]
fn construct(t: &Thread, class: &Type, args: Args) -> PyResult {
    if args.has_keywords() {
        return Err(refuse_keywords(t, class));
    }
    allocate(t, class, args.values())
}

fn refuse_keywords(t: &Thread, class: &Type) -> Raised {
    error!(t, TypeError, "{}() takes no keyword arguments", class.name())
}

#[slot(BaseException, init, "BaseException(*args)")]
fn init_slot(t: &Thread, this: &BaseException, args: Args) -> PyResult<()> {
    init(t, this, args).map(drop)
}

/// Stores the arguments, of which none may be a keyword, and returns them.
#[inline]
pub fn init<'a>(t: &Thread, this: &BaseException, args: Args<'a>) -> PyResult<&'a [Value]> {
    if args.has_keywords() {
        return Err(refuse_keywords(t, this.class()));
    }
    store_args(this, args.values());
    Ok(args.values())
}

#[inline]
pub fn store_args(this: &BaseException, args: &[Value]) {
    // `__new__` has nearly always stored the very same objects.
    if !this.args.get().as_slice().iter().map(Value::word).eq(args.iter().map(Value::word)) {
        this.args.set(Tuple::from_slice(args));
    }
}

/// Stores each keyword in the attribute of its name, and empties the others.
pub fn store_keywords(t: &Thread, class: &str, args: Args, attributes: &[(&str, &Attribute)]) -> PyResult<()> {
    let (most, given) = (attributes.len(), args.keywords().count());
    if given > most {
        let plural = plural(most);
        raise!(t, TypeError, "{class}() takes at most {most} keyword argument{plural} ({given} given)");
    }
    if let Some((name, _)) = args.keywords().find(|(name, _)| !attributes.iter().any(|known| name.equals(known.0))) {
        raise!(t, TypeError, "{class}() got an unexpected keyword argument '{name}'");
    }
    attributes.iter().for_each(|(name, attribute)| attribute.set(args.keywords().get(name).cloned()));
    Ok(())
}

#[slot(BaseException, str)]
pub fn str(t: &Thread, this: &BaseException) -> PyResult<Ref<Str>> {
    let args = this.args.get();
    match args.as_slice() {
        [] => Ok(Str::empty().to_ref()),
        [only] => ops::str(t, only),
        _ => ops::str(t, &args.as_value()),
    }
}

#[slot(BaseException, repr)]
fn repr(t: &Thread, this: &BaseException) -> PyResult<Ref<Str>> {
    let (name, args) = (Str::new(this.class().short_name()), this.args.get());
    match args.as_slice() {
        [only] => Str::concat(t, &[&name, intern!("("), &*ops::repr(t, only)?, intern!(")")]),
        _ => name.add(t, &*ops::repr(t, &args.as_value())?),
    }
}

/// What `__reduce__` returns.
pub fn reduced(this: &BaseException, args: Ref<Tuple>, state: Option<Ref<Dict>>) -> Value {
    match state {
        Some(state) => (this.class(), args, state).into(),
        None => (this.class(), args).into(),
    }
}

/// The instance's `__dict__`, with those of `attributes` that are set.
pub fn state_with(this: &BaseException, attributes: &[(&Str, Option<Value>)]) -> Option<Ref<Dict>> {
    if attributes.iter().all(|(_, value)| value.is_none()) {
        return this.dict.get();
    }
    let state = this.dict.get().map_or_else(Dict::new, |dict| dict.copy());
    attributes.iter().for_each(|(name, value)| value.iter().for_each(|value| state.set_str(name, value.clone())));
    Some(state)
}

/// Tell pickle how to rebuild this exception.
#[method(BaseException, "__reduce__(self, /)")]
fn reduce(this: &BaseException) -> Value {
    reduced(this, this.args.get(), this.dict.get())
}

/// Set an attribute for each item of a dict.
#[method(BaseException, "__setstate__(self, state, /)")]
fn set_state(t: &Thread, this: &Value, state: &Value) -> PyResult<()> {
    let Some(state) = state.unless_none() else { return Ok(()) };
    let Some(state) = state.downcast::<Dict>() else { raise!(t, TypeError, "state is not a dictionary") };
    state.entries().try_for_each(|(name, value)| ops::set_attribute(t, this, ops::attribute_name(t, &name)?, &value))
}

/// Replace the traceback, and return this exception.
#[method(BaseException, "with_traceback(self, tb, /)")]
fn with_traceback(t: &Thread, this: &BaseException, traceback: &Value) -> PyResult {
    set_traceback(t, this, Some(traceback)).map(|()| this.into())
}

/// Add a string to `__notes__`, which tracebacks show after the message.
#[method(BaseException, "add_note(self, note, /)")]
fn add_note(t: &Thread, this: &Value, note: &Str) -> PyResult<()> {
    exception::append_note(t, this, note)
}

fn assigned<'a>(t: &Thread, name: &str, value: Option<&'a Value>) -> PyResult<&'a Value> {
    value.ok_or_else(|| error!(t, TypeError, "{name} may not be deleted"))
}

/// The arguments that it was made with.
#[getter(BaseException, "args")]
fn args(this: &BaseException) -> Ref<Tuple> {
    this.args.get()
}

#[setter(BaseException, "args")]
fn set_args(t: &Thread, this: &BaseException, args: Option<&Value>) -> PyResult<()> {
    Tuple::from_iterable(t, assigned(t, "args", args)?).map(|args| this.args.set(args))
}

/// The frames that it has passed through.
#[getter(BaseException, "__traceback__")]
fn traceback(this: &BaseException) -> Option<Value> {
    this.traceback.get()
}

#[setter(BaseException, "__traceback__")]
fn set_traceback(t: &Thread, this: &BaseException, traceback: Option<&Value>) -> PyResult<()> {
    let traceback = assigned(t, "__traceback__", traceback)?.unless_none();
    if traceback.is_some_and(|traceback| !traceback.is_exactly::<Traceback>()) {
        raise!(t, TypeError, "__traceback__ must be a traceback or None");
    }
    this.traceback.set(traceback.cloned());
    Ok(())
}

fn linked_exception(t: &Thread, link: &str, value: Option<&Value>) -> PyResult<Option<Value>> {
    match assigned(t, &format!("__{link}__"), value)?.unless_none() {
        Some(other) if other.downcast::<BaseException>().is_none() => {
            raise!(t, TypeError, "exception {link} must be None or derive from BaseException")
        }
        linked => Ok(linked.cloned()),
    }
}

/// The exception that was being handled when it was raised.
#[getter(BaseException, "__context__")]
fn context(this: &BaseException) -> Option<Value> {
    this.context.get()
}

#[setter(BaseException, "__context__")]
fn set_context(t: &Thread, this: &BaseException, context: Option<&Value>) -> PyResult<()> {
    linked_exception(t, "context", context).map(|context| this.context.set(context))
}

/// The exception that it was raised from.
#[getter(BaseException, "__cause__")]
fn cause(this: &BaseException) -> Option<Value> {
    this.cause.get()
}

#[setter(BaseException, "__cause__")]
fn set_cause(t: &Thread, this: &BaseException, cause: Option<&Value>) -> PyResult<()> {
    linked_exception(t, "cause", cause).map(|cause| this.set_cause(cause))
}

/// Whether tracebacks leave out the context.
#[getter(BaseException, "__suppress_context__")]
fn suppress_context(this: &BaseException) -> bool {
    this.suppress_context.get()
}

#[setter(BaseException, "__suppress_context__")]
fn set_suppress_context(t: &Thread, this: &BaseException, value: Option<&Value>) -> PyResult<()> {
    let Some(value) = value else { raise!(t, TypeError, "can't delete numeric/char attribute") };
    let Some(suppress) = value.as_bool() else { raise!(t, TypeError, "attribute value type must be bool") };
    this.suppress_context.set(suppress);
    Ok(())
}

taipan_core::expose_dict!(BaseException);

#[slot(StopIteration, init, "StopIteration(*args)")]
fn init_stop_iteration(t: &Thread, this: &StopIteration, args: Args) -> PyResult<()> {
    init(t, &this.base, args).map(|args| this.value.set(args.first().cloned()))
}

attributes!(StopIteration {
    /// What the generator returned.
    "value": value,
});

#[slot(SystemExit, init, "SystemExit(*args)")]
fn init_system_exit(t: &Thread, this: &SystemExit, args: Args) -> PyResult<()> {
    match init(t, &this.base, args)? {
        [] => {}
        [code] => this.code.set(Some(code.clone())),
        _ => this.code.set(Some(this.base.args.get().into())),
    }
    Ok(())
}

attributes!(SystemExit {
    /// The exit status, or a message to print.
    "code": code,
});
