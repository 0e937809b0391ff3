//! The context that operators use, which each thread and task has for itself.

use crate::context::{ATTRIBUTES, Context};
use crate::{DECIMAL, State};
use taipan_core::native::Signature;
use taipan_core::prelude::*;
use taipan_mod_memory::contextvars;

/// Give the current context.
#[function(DECIMAL, "getcontext()")]
#[inline]
pub fn current(t: &Thread) -> PyResult<Ref<Context>> {
    let state = State::get(t)?;
    let bound = contextvars::Context::current(t).get(&state.variable).and_then(|value| value.into_ref().ok());
    Ok(bound.unwrap_or_else(|| make_current(t, state, &state.templates[0])))
}

fn make_current(t: &Thread, state: &State, context: &Context) -> Ref<Context> {
    let mut context = context.to_ref();
    if state.templates.iter().any(|template| template.as_ptr() == context.as_ptr()) {
        context = context.duplicate().allocate();
        context.flags().set(0);
    }
    contextvars::Context::current(t).replace(&state.variable, Some(context.to_value()));
    context
}

/// The context of an optional argument.
#[inline]
pub fn given_or_current(t: &Thread, argument: Option<&Value>) -> PyResult<Ref<Context>> {
    match argument.map(Value::downcast::<Context>) {
        None => current(t),
        Some(Some(context)) => Ok(context.to_ref()),
        Some(None) => raise!(t, TypeError, "optional argument must be a context"),
    }
}

/// Make a context the current one.
#[function(DECIMAL, "setcontext(context, /)")]
fn set_context(t: &Thread, context: &Value) -> PyResult<()> {
    let Some(context) = context.downcast() else { raise!(t, TypeError, "argument must be a context") };
    make_current(t, State::get(t)?, context);
    Ok(())
}

pub const fn optional_parameters(parameters: &'static [&'static str]) -> Signature {
    let positional = parameters.len();
    Signature {
        name: "function",
        parameters,
        required: 0,
        positional_only: 0,
        positional,
        varargs: false,
        varkeywords: false,
    }
}

#[class("decimal.ContextManager")]
struct ContextManager {
    header: Header,
    inner: Ref<Context>,
    outer: Ref<Context>,
}

/// Give a context manager within which a copy of ctx, or of the current context, is current. Keywords set the
/// copy's attributes.
#[function(DECIMAL, "localcontext(ctx=None, **kwargs)")]
fn local_context(t: &Thread, args: Args) -> PyResult<Ref<ContextManager>> {
    const PARAMETERS: [&str; 9] = {
        let mut parameters = ["ctx"; 9];
        parameters.split_at_mut(1).1.copy_from_slice(&ATTRIBUTES);
        parameters
    };
    static SIGNATURE: Signature = optional_parameters(&PARAMETERS);
    let [original, settings @ ..] = SIGNATURE.bind::<9>(t, &Value::none(), args)?;
    let inner = given_or_current(t, original.and_then(Value::unless_none))?.duplicate().allocate();
    inner.configure(t, &settings)?;
    Ok(ContextManager { header: Header::new(), inner, outer: current(t)? }.allocate())
}

#[method(ContextManager, "__enter__(self, /)")]
fn enter(t: &Thread, this: &ContextManager) -> PyResult<Ref<Context>> {
    Ok(make_current(t, State::get(t)?, &this.inner))
}

#[method(ContextManager, "__exit__(self, /, *exception)")]
fn exit(t: &Thread, this: &ContextManager, _exception: &[Value]) -> PyResult<()> {
    set_context(t, &this.outer.as_value())
}
