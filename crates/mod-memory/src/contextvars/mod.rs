//! The module `_contextvars`.

mod bindings;
mod context;
mod variable;

pub use context::{Context, OBSERVE_SWITCH};
use taipan_core::prelude::*;
pub use variable::{Token, Variable};

native_module!(CONTEXTVARS, "_contextvars", "Variables whose values belong to a thread or a task.");

#[module_init(CONTEXTVARS)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<Context>();
    module.add_class::<Variable>();
    module.add_class::<Token>();
    Ok(())
}

/// Make a copy of the context that is running.
#[function(CONTEXTVARS, "copy_context()")]
pub fn copy_context(t: &Thread) -> Ref<Context> {
    context::copy(&Context::current(t))
}
