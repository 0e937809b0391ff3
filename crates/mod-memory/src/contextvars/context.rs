//! The class `Context`.

use super::bindings::{Bindings, Node, Walk};
use super::variable::Variable;
use std::cell::Cell;
use taipan_core::hooks::Hook;
use taipan_core::prelude::*;

/// Once installed, it is told after each change of a thread's current context.
pub static OBSERVE_SWITCH: Hook<fn(&Thread)> = Hook::empty();

/// A read-only mapping from context variables to their values.
#[class("_contextvars.Context", weakref, unhashable)]
pub struct Context {
    header: Header,
    bindings: Field<Bindings>,
    len: Cell<usize>,
    entered: Cell<bool>,
    /// While this is entered, the context that was current before.
    outer: Field<Option<Value>>,
}

impl Context {
    fn new(bindings: Bindings, len: usize) -> Ref<Self> {
        let (bindings, len) = (Field::new(bindings), Cell::new(len));
        Self { header: Header::new(), bindings, len, entered: Cell::new(false), outer: Field::empty() }.allocate()
    }

    /// Makes this the thread's current context, until `exit`.
    #[inline]
    pub fn enter(&self, t: &Thread) -> PyResult<()> {
        if self.entered.replace(true) {
            raise!(t, RuntimeError, "cannot enter context: {} is already entered", ops::repr(t, &self.as_value())?);
        }
        self.outer.set(t.context.replace(Some(self.to_value())));
        OBSERVE_SWITCH.installed().inspect(|observe| observe(t));
        Ok(())
    }

    #[inline]
    pub fn exit(&self, t: &Thread) -> PyResult<()> {
        if !self.entered.get() {
            raise!(t, RuntimeError, "cannot exit context: {} has not been entered", ops::repr(t, &self.as_value())?);
        }
        if !t.context.get().is_some_and(|current| current.is(&self.as_value())) {
            raise!(t, RuntimeError, "cannot exit context: thread state references a different context object");
        }
        self.entered.set(false);
        t.context.set(self.outer.take());
        OBSERVE_SWITCH.installed().inspect(|observe| observe(t));
        Ok(())
    }

    /// A thread gets an empty context when it first needs one.
    pub fn current(t: &Thread) -> Ref<Self> {
        t.context.get().and_then(|context| context.into_ref().ok()).unwrap_or_else(|| {
            let context = Self::new(Bindings::default(), 0);
            t.context.set(Some(context.to_value()));
            context
        })
    }

    pub fn get(&self, variable: &Variable) -> Option<Value> {
        self.bindings.get().get(variable)
    }

    /// Binds or unbinds a variable, and returns the value that it had.
    pub fn replace(&self, variable: &Variable, value: Option<Value>) -> Option<Value> {
        let old = self.get(variable);
        self.len.update(|len| len + usize::from(value.is_some()) - usize::from(old.is_some()));
        self.bindings.set(self.bindings.get().with(variable, value));
        old
    }

    fn lookup(&self, t: &Thread, key: &Value) -> PyResult<Option<Value>> {
        match key.downcast() {
            Some(variable) => Ok(self.get(variable)),
            None => raise!(t, TypeError, "a ContextVar key was expected, got {}", ops::repr(t, key)?),
        }
    }

    fn equals(&self, t: &Thread, other: &Self) -> PyResult<bool> {
        let (mine, theirs) = (self.bindings.get(), other.bindings.get());
        if self.len.get() != other.len.get() {
            return Ok(false);
        }
        for node in mine.nodes() {
            if !theirs.get(&node.variable).map_or(Ok(false), |value| ops::same_or_equal(t, &node.value, &value))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn iterate(&self, project: fn(&Node) -> Value) -> Entries {
        Entries { header: Header::new(), walk: Field::new(self.bindings.get().nodes()), len: self.len.get(), project }
    }
}

#[slot(Context, new)]
fn new(t: &Thread, _class: &Type, args: Args) -> PyResult<Ref<Context>> {
    if !args.is_empty() {
        raise!(t, TypeError, "Context() does not accept any arguments");
    }
    Ok(Context::new(Bindings::default(), 0))
}

/// Make a context with the same bindings.
#[method(Context, "copy(self, /)")]
pub fn copy(this: &Context) -> Ref<Context> {
    Context::new(this.bindings.get(), this.len.get())
}

/// Call a function with this as the current context, which keeps any changes to variables.
#[method(Context, "run(self, callable, /, *args, **kwargs)")]
fn run(t: &Thread, this: &Context, args: Args) -> PyResult {
    let Some((callable, args)) = args.split_first() else {
        raise!(t, TypeError, "run() missing 1 required positional argument");
    };
    this.enter(t)?;
    let result = ops::call(t, callable, args);
    this.exit(t).and(result)
}

/// Give a variable's value here, or `default` if it has none.
#[method(Context, "get(self, key, default=None, /)")]
fn get(t: &Thread, this: &Context, key: &Value, default: Value) -> PyResult {
    Ok(this.lookup(t, key)?.unwrap_or(default))
}

#[slot(Context, get_item)]
fn get_item(t: &Thread, this: &Context, key: &Value) -> PyResult {
    this.lookup(t, key)?.ok_or_else(|| exception::key_error(t, key))
}

#[slot(Context, contains)]
fn contains(t: &Thread, this: &Context, key: &Value) -> PyResult<bool> {
    Ok(this.lookup(t, key)?.is_some())
}

#[slot(Context, length)]
fn length(this: &Context) -> usize {
    this.len.get()
}

#[slot(Context, compare)]
fn compare(t: &Thread, this: &Context, other: &Value, op: Comparison) -> PyResult {
    match other.downcast() {
        Some(other) if op.is_equality() => Ok((this.equals(t, other)? == (op == Comparison::Eq)).into()),
        _ => Ok(Value::not_implemented()),
    }
}

/// Iterate over the variables that have a value here.
#[slot(Context, iter)]
#[method(Context, "keys(self, /)")]
fn keys(this: &Context) -> Ref<Entries> {
    this.iterate(|node| node.variable.to_value()).allocate()
}

/// Iterate over the values.
#[method(Context, "values(self, /)")]
fn values(this: &Context) -> Ref<Entries> {
    this.iterate(|node| node.value.clone()).allocate()
}

/// Iterate over pairs of a variable and its value.
#[method(Context, "items(self, /)")]
fn items(this: &Context) -> Ref<Entries> {
    this.iterate(|node| (&node.variable, &node.value).into()).allocate()
}

#[class("_contextvars.context_iterator")]
struct Entries {
    header: Header,
    walk: Field<Walk>,
    len: usize,
    #[untraced]
    project: fn(&Node) -> Value,
}

#[slot(Entries, iter)]
fn entries_iter(this: &Value) -> Value {
    this.clone()
}

#[slot(Entries, next)]
fn entries_next(this: &Entries) -> Option<Value> {
    let mut walk = this.walk.take();
    let node = walk.next();
    this.walk.set(walk);
    node.map(|node| (this.project)(&node))
}

#[slot(Entries, length)]
fn entries_length(this: &Entries) -> usize {
    this.len
}
