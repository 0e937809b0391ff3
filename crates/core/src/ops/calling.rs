//! Calls, and methods that need not be bound to be called.

use crate::Function;
use crate::descriptor::{self, MethodDescriptor};
use crate::prelude::*;
use crate::types::flags;

#[inline]
pub fn call(t: &Thread, callable: &Value, args: Args) -> PyResult {
    let Some(call) = callable.class().slots().call.get() else { return Err(not_callable(t, callable)) };
    t.check_stack(" while calling a Python object")?;
    call(t, callable, args)
}

#[cold]
fn not_callable(t: &Thread, object: &Value) -> Raised {
    let plain = format!("'{}' object is not callable", object.type_name());
    if let Some(module) = object.downcast_exact::<Module>()
        && let Some(name) = module.dict().get_str(intern!("__name__")).as_ref().and_then(Value::downcast::<Str>)
        && module.dict().get_str(name).is_some_and(|namesake| is_callable(&namesake))
    {
        return error!(t, TypeError, "{plain}. Did you mean: '{name}.{name}(...)'?");
    }
    error!(t, TypeError, "{plain}")
}

/// `callable(*positional, **keywords)`.
pub fn call_with_dict(t: &Thread, callable: &Value, positional: &[Value], keywords: Option<&Dict>) -> PyResult {
    let Some(keywords) = keywords.filter(|it| !it.is_empty()) else { return call(t, callable, Args::new(positional)) };
    let mut values = Vec::with_capacity(positional.len() + keywords.len());
    values.extend_from_slice(positional);
    let mut entries = keywords.entries();
    let names = Tuple::from_fn(keywords.len(), |_| {
        let (name, value) = entries.next().expect("nothing has changed the dict");
        values.push(value);
        name
    });
    if !names.as_slice().iter().all(|name| name.downcast::<Str>().is_some()) {
        raise!(t, TypeError, "keywords must be strings");
    }
    call(t, callable, Args::with_names(&values, Some(&names)))
}

pub fn call_method(t: &Thread, receiver: &Value, name: &Str, args: Args) -> PyResult {
    ops::get_method(t, receiver, name)?.call(t, receiver, args)
}

#[inline]
pub fn is_callable(value: &Value) -> bool {
    value.class().slots().call.get().is_some()
}

/// An attribute that is about to be called.
pub enum Method {
    /// Takes the receiver as its first argument.
    Unbound(Value),
    Bound(Value),
}

impl Method {
    /// What an attribute of the receiver's class stands for.
    #[inline]
    pub fn of(t: &Thread, attribute: Value, receiver: &Value) -> PyResult<Self> {
        match attribute.class().has_flag(flags::METHOD_DESCRIPTOR) {
            true => Ok(Self::Unbound(attribute)),
            false => descriptor::bind(t, attribute, receiver).map(Self::Bound),
        }
    }

    #[inline]
    pub fn callable(&self) -> &Value {
        let (Self::Unbound(callable) | Self::Bound(callable)) = self;
        callable
    }

    pub fn call(&self, t: &Thread, receiver: &Value, args: Args) -> PyResult {
        let Self::Unbound(function) = self else { return call(t, self.callable(), args) };
        if let Some(native) = function.downcast_exact::<MethodDescriptor>() {
            t.check_stack(" while calling a Python object")?;
            return native.call_on(t, receiver, args);
        }
        match (args.values(), args.names()) {
            ([], _) => call(t, function, Args::new(std::slice::from_ref(receiver))),
            ([only], names) => {
                call(t, function, Args::with_names(Borrowed::as_values(&[receiver.borrowed(), only.borrowed()]), names))
            }
            _ => args.with_first(receiver, |args| call(t, function, args)),
        }
    }
}

/// A special method, looked up on the class and bound.
pub fn lookup_special(t: &Thread, object: &Value, name: &Str) -> PyResult<Option<Value>> {
    object.class().lookup(name).map(|found| descriptor::bind(t, found, object)).transpose()
}

/// A special method, looked up on the class.
#[inline]
pub fn find_special(t: &Thread, object: &Value, name: &Str) -> PyResult<Option<Method>> {
    object.class().lookup(name).map(|found| Method::of(t, found, object)).transpose()
}

/// As `find_special`, for a method that must be there.
#[inline]
pub fn get_special(t: &Thread, object: &Value, name: &Str) -> PyResult<Method> {
    find_special(t, object, name)?.ok_or_else(|| error!(t, AttributeError, "{name}"))
}

#[inline(always)]
pub fn call_special(t: &Thread, object: &Value, name: &Str, arguments: &[Value]) -> PyResult {
    match object.class().lookup(name) {
        Some(found) if found.is_exactly::<Function>() && arguments.len() <= 2 => {
            call_function_on(t, &found, object, arguments)
        }
        _ => call_any_special(t, object, name, arguments),
    }
}

#[inline(never)]
fn call_any_special(t: &Thread, object: &Value, name: &Str, arguments: &[Value]) -> PyResult {
    get_special(t, object, name)?.call(t, object, Args::new(arguments))
}

/// Calls a Python function as a method, with at most two more arguments.
#[inline(always)]
pub(crate) fn call_function_on(t: &Thread, function: &Value, receiver: &Value, arguments: &[Value]) -> PyResult {
    let all = [
        receiver.borrowed(),
        arguments.first().unwrap_or(receiver).borrowed(),
        arguments.get(1).unwrap_or(receiver).borrowed(),
    ];
    call(t, function, Args::new(Borrowed::as_values(&all[..=arguments.len()])))
}
