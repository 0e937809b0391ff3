//! The native half of the `greenlet` package, which is loaded in place of the wheel's own. That one copies stacks and
//! rewrites CPython's private state; here each greenlet has a native stack of its own.

#![allow(improper_ctypes_definitions)]

mod c_api;
mod class;
mod home;
mod stack;
mod switching;

use class::Greenlet;
use home::Home;
use taipan_core::native::ModuleDef;
use taipan_core::prelude::*;

/// It is not among the built-in modules, since it is nothing without its package.
static GREENLET: ModuleDef =
    ModuleDef { name: "greenlet._greenlet", doc: "Lines of calls that take turns in a thread." };

#[hook(taipan_capi::SUBSTITUTE_EXTENSION)]
fn substitute(t: &Thread, name: &Str) -> PyResult<Option<Ref<Module>>> {
    let module = name.equals(GREENLET.name).then(|| Module::from_definition(t, &GREENLET));
    module.map(|module| module.execute(t).map(|()| module)).transpose()
}

/// A switch that cannot be made.
#[class("greenlet.error", base = exception::Exception, subclassable)]
struct Error;

/// Ends a greenlet quietly: its parent gets the exception as a result.
#[class("greenlet.GreenletExit", base = exception::BaseException, subclassable)]
struct GreenletExit;

#[module_init(GREENLET)]
fn init(t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<Greenlet>();
    module.add_class::<Error>();
    module.add_class::<GreenletExit>();
    for feature in ["GC", "TRACING", "CONTEXT_VARS", "STANDARD_THREADING"] {
        module.add(&format!("GREENLET_USE_{feature}"), 1);
    }
    module.add("CLOCKS_PER_SEC", 1_000_000);
    module.add("_C_API", c_api::capsule());
    // Programs that import only the class reach these through it.
    for name in ["getcurrent", "error", "GreenletExit", "settrace", "gettrace"].map(Str::interned) {
        Greenlet::static_type().store(&name, Some(ops::get_attribute(t, &module.as_value(), &name)?));
    }
    Ok(())
}

/// The greenlet that is running.
#[function(GREENLET, "getcurrent()")]
fn current(t: &Thread) -> Ref<Greenlet> {
    let home = Home::of(t);
    switching::end_abandoned(t, &home);
    home.current()
}

/// Have callback(event, (origin, target)) called after each switch in this thread. Return the one that it replaces.
#[function(GREENLET, "settrace(callback, /)")]
fn set_tracer(t: &Thread, callback: &Value) -> Option<Value> {
    Home::of(t).tracer.replace(callback.unless_none().cloned())
}

/// The callback that settrace() was given, or None.
#[function(GREENLET, "gettrace()")]
fn tracer(t: &Thread) -> Option<Value> {
    Home::of(t).tracer.get()
}

/// How many main greenlets exist.
#[function(GREENLET, "get_total_main_greenlets()")]
fn main_count() -> usize {
    class::MAIN_COUNT.get()
}

/// How many ended threads have yet to be cleaned up after. That is done at once, so it is zero.
#[function(GREENLET, "get_pending_cleanup_count()")]
fn pending_cleanups() -> i32 {
    0
}

/// None, which says that no search is made for the leaks of ended threads.
#[function(GREENLET, "get_clocks_used_doing_optional_cleanup()")]
fn cleanup_time() {}

/// Do nothing, since no search is made for the leaks of ended threads.
#[function(GREENLET, "enable_optional_cleanup(flag, /)")]
fn enable_cleanup(_flag: &Value) {}
