//! Context variables.

use crate::prelude::*;
use taipan_mod_memory::contextvars::{Context, Variable, copy_context};

fn expected<'a, T: Object>(t: &Thread, object: &'a Value) -> PyResult<&'a T> {
    object
        .downcast()
        .ok_or_else(|| error!(t, TypeError, "an instance of {} was expected", T::static_type().short_name()))
}

#[export]
fn PyContext_New(t: &Thread) -> PyResult {
    call!(t, &Context::static_type().as_value())
}

#[export]
fn PyContext_Copy(t: &Thread, context: &Value) -> PyResult {
    call_method!(t, &expected::<Context>(t, context)?.as_value(), "copy")
}

#[export]
fn PyContext_CopyCurrent(t: &Thread) -> Ref<Context> {
    copy_context(t)
}

#[export]
fn PyContext_Enter(t: &Thread, context: Borrowed) -> PyResult<()> {
    expected::<Context>(t, &context)?.enter(t)
}

#[export]
fn PyContext_Exit(t: &Thread, context: Borrowed) -> PyResult<()> {
    expected::<Context>(t, &context)?.exit(t)
}

#[export]
fn PyContextVar_New(t: &Thread, name: &str, default: Option<Borrowed>) -> PyResult {
    let named = Dict::new();
    default.inspect(|default| named.set_str(intern!("default"), stored(*default)));
    ops::call_with_dict(t, &Variable::static_type().as_value(), &[name.into()], Some(&named))
}

/// Gives null if there is no value and no default.
#[export]
fn PyContextVar_Get(
    t: &Thread,
    variable: Borrowed,
    default: Option<Borrowed>,
    mut out: Out<Option<Exposed>>,
) -> PyResult<()> {
    out.give(None);
    out.give(expected::<Variable>(t, &variable)?.current(t, default.map(Borrowed::to_value)));
    Ok(())
}

#[export]
fn PyContextVar_Set(t: &Thread, variable: &Value, value: Borrowed) -> PyResult {
    call_method!(t, &expected::<Variable>(t, variable)?.as_value(), "set", stored(value))
}

#[export]
fn PyContextVar_Reset(t: &Thread, variable: &Value, token: &Value) -> PyResult<()> {
    call_method!(t, &expected::<Variable>(t, variable)?.as_value(), "reset", token).map(drop)
}
