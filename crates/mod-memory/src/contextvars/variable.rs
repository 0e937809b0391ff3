//! The classes `ContextVar` and `Token`.

use super::context::Context;
use std::cell::{Cell, OnceCell};
use taipan_core::prelude::*;

static NEXT_SERIAL: Global<Cell<u64>> = Global::new(Cell::new(0));
static MISSING: Global<OnceCell<Ref<Missing>>> = Global::new(OnceCell::new());

/// A variable that has a value of its own in each context.
#[class("_contextvars.ContextVar")]
pub struct Variable {
    header: Header,
    name: Value,
    default: Option<Value>,
    pub serial: u64,
}

impl Variable {
    /// The value in the current context, else `default`, else the variable's own default.
    #[inline]
    pub fn current(&self, t: &Thread, default: Option<Value>) -> Option<Value> {
        let bound = t.context.get().and_then(|context| context.downcast_exact::<Context>()?.get(self));
        bound.or(default).or_else(|| self.default.clone())
    }
}

#[slot(Variable, new, "ContextVar(name, /, *, default=?)")]
fn new(t: &Thread, _class: &Type, name: Value, default: Option<Value>) -> PyResult<Ref<Variable>> {
    if !name.is_instance::<Str>() {
        raise!(t, TypeError, "context variable name must be a str");
    }
    ops::hash(t, &name)?;
    let serial = NEXT_SERIAL.replace(NEXT_SERIAL.get() + 1);
    Ok(Variable { header: Header::new(), name, default, serial }.allocate())
}

#[slot(Variable, repr)]
fn repr(t: &Thread, this: &Variable) -> PyResult<String> {
    let name = ops::repr(t, &this.name)?;
    let default = this.default.as_ref().map(|default| ops::repr(t, default)).transpose()?;
    let default = default.map(|default| format!(" default={default}")).unwrap_or_default();
    Ok(format!("<ContextVar name={name}{default} at {this:p}>"))
}

#[getter(Variable, "name")]
fn name(this: &Variable) -> Value {
    this.name.clone()
}

/// Give the value in the current context, else `default`, else the variable's own default, else raise LookupError.
#[method(Variable, "get(self, default=?, /)")]
fn get(t: &Thread, this: &Variable, default: Option<Value>) -> PyResult {
    let value = this.current(t, default);
    value.ok_or_else(|| exception::raise_with(t, exception::LookupError::static_type(), &[this.to_value()]))
}

/// Set the value in the current context, and return a token with which `reset` undoes that.
#[method(Variable, "set(self, value, /)")]
fn set(t: &Thread, this: &Variable, value: Value) -> Ref<Token> {
    let context = Context::current(t);
    let old_value = context.replace(this, Some(value));
    Token { header: Header::new(), context, variable: this.to_ref(), old_value, used: Cell::new(false) }.allocate()
}

/// Go back to the state before the `set` that returned this token.
#[method(Variable, "reset(self, token, /)")]
fn reset(t: &Thread, this: &Variable, given: &Value) -> PyResult<()> {
    let Some(token) = given.downcast::<Token>() else {
        raise!(t, TypeError, "expected an instance of Token, got {}", ops::repr(t, given)?);
    };
    if token.used.get() {
        raise!(t, RuntimeError, "{} has already been used once", ops::repr(t, given)?);
    }
    if token.variable.serial != this.serial {
        raise!(t, ValueError, "{} was created by a different ContextVar", ops::repr(t, given)?);
    }
    if token.context.as_ptr() != Context::current(t).as_ptr() {
        raise!(t, ValueError, "{} was created in a different Context", ops::repr(t, given)?);
    }
    token.used.set(true);
    token.context.replace(this, token.old_value.clone());
    Ok(())
}

/// The record of one `ContextVar.set`. As a context manager, it undoes that on exit.
#[class("_contextvars.Token", unhashable)]
pub struct Token {
    header: Header,
    context: Ref<Context>,
    variable: Ref<Variable>,
    old_value: Option<Value>,
    used: Cell<bool>,
}

#[class("Token.MISSING")]
struct Missing {
    header: Header,
}

fn missing() -> Value {
    MISSING.get_or_init(|| Missing { header: Header::new() }.allocate()).to_value()
}

#[slot(Missing, repr)]
fn missing_repr(_this: &Missing) -> &'static str {
    "<Token.MISSING>"
}

#[class_init(Token)]
fn add_missing(_t: &Thread, namespace: &Dict) -> PyResult<()> {
    namespace.set_str(intern!("MISSING"), missing());
    Ok(())
}

#[slot(Token, new)]
fn token_new(t: &Thread, _class: &Type, _args: Args) -> PyResult {
    raise!(t, RuntimeError, "Tokens can only be created by ContextVars")
}

#[slot(Token, repr)]
fn token_repr(t: &Thread, this: &Token) -> PyResult<String> {
    let used = if this.used.get() { " used" } else { "" };
    Ok(format!("<Token{used} var={} at {this:p}>", ops::repr(t, &this.variable.as_value())?))
}

/// The variable that was set.
#[getter(Token, "var")]
fn token_variable(this: &Token) -> Value {
    this.variable.to_value()
}

/// The value that it had before, or Token.MISSING.
#[getter(Token, "old_value")]
fn old_value(this: &Token) -> Value {
    this.old_value.clone().unwrap_or_else(missing)
}

#[method(Token, "__enter__(self, /)")]
fn enter(this: &Value) -> Value {
    this.clone()
}

/// Reset the variable.
#[method(Token, "__exit__(self, type, val, tb, /)")]
fn exit(t: &Thread, this: &Token, _class: &Value, _exception: &Value, _traceback: &Value) -> PyResult<()> {
    reset(t, &this.variable, &this.as_value())
}

taipan_mod_typing::class_getitem!(Variable);
taipan_mod_typing::class_getitem!(Token);
