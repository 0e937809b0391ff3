//! `_asyncio`: futures, tasks, and the record of what is running.

mod awaiting;
mod future;
mod registry;
mod running;
mod step;
mod task;

use std::cell::OnceCell;

use taipan_core::import::import_attribute;
use taipan_core::prelude::*;

native_module!(ASYNCIO, "_asyncio", "The native half of `asyncio`.");

#[module_init(ASYNCIO)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<future::Future>();
    module.add_class::<task::Task>();
    Ok(())
}

taipan_mod_typing::class_getitem!(future::Future, task::Task);

fn cancelled_error_class(t: &Thread) -> PyResult {
    static CLASS: PerInterpreter<Field<Option<Value>>> = PerInterpreter::new(Field::empty);
    if !CLASS.is_set() {
        CLASS.set(Some(import_attribute(t, "asyncio.exceptions", "CancelledError")?));
    }
    Ok(CLASS.get().into())
}

#[cold]
fn invalid_state(t: &Thread, message: &str) -> Raised {
    let error = import_attribute(t, "asyncio.exceptions", "InvalidStateError").and_then(|it| call!(t, &it, message));
    error.map_or(Raised, |error| exception::raise_object(t, &error))
}

/// `receiver.name(*values)`, with the last of the values passed as `context` if `has_context`.
#[inline]
fn call_in_context(t: &Thread, receiver: &Value, name: &Str, values: &[Borrowed], has_context: bool) -> PyResult<()> {
    static KEYWORDS: Global<OnceCell<Ref<Tuple>>> = Global::new(OnceCell::new());
    let keywords = has_context.then(|| &**KEYWORDS.get_or_init(|| tuple![intern!("context")]));
    ops::call_method(t, receiver, name, Args::with_names(Borrowed::as_values(values), keywords)).map(drop)
}

/// The loop of anything that acts as a future.
fn loop_of(t: &Thread, future: &Value) -> PyResult {
    match ops::find_attribute(t, future, intern!("get_loop"))? {
        Some(getter) => call!(t, &getter),
        None => ops::get_attribute(t, future, intern!("_loop")),
    }
}

/// The truth of what a setter is given.
fn assigned_flag(t: &Thread, value: Option<&Value>) -> PyResult<bool> {
    ops::truth(t, assigned(t, value)?)
}

fn assigned<'a>(t: &Thread, value: Option<&'a Value>) -> PyResult<&'a Value> {
    value.ok_or_else(|| error!(t, AttributeError, "cannot delete attribute"))
}
