//! Ending the interpreter so that every finaliser runs while as much as possible still works.
//!
//! Modules are first only let go of, so that the collector finalises their objects with all globals intact. Those that
//! survive have their namespaces blanked, latest first, and `sys` and `builtins` last. Memory is left to the system.

use taipan_core::prelude::*;
use taipan_core::thread::gil;
use taipan_core::weakref::WeakRef;
use taipan_core::{gc, import, stress};
use taipan_mod_runtime::atexit;

use crate::{last_words, streams, subinterpreters};

/// Where a program's own objects tend to be kept alive.
const SYS_HIDING_PLACES: &[&str] = &[
    "path",
    "argv",
    "ps1",
    "ps2",
    "last_exc",
    "last_type",
    "last_value",
    "last_traceback",
    "path_hooks",
    "path_importer_cache",
    "meta_path",
    "__interactivehook__",
];

static ORIGINAL_BUILTINS: PerInterpreter<Field<Option<Ref<Dict>>>> = PerInterpreter::new(Field::empty);

pub fn remember_builtins(builtins: &Dict) {
    ORIGINAL_BUILTINS.set(Some(builtins.copy()));
}

/// Returns whether the standard streams could be flushed.
pub fn finalize(t: &Thread) -> bool {
    let flushed = stop_program(t);
    take_apart(t, flushed)
}

/// As `finalize`, for when the process is about to end.
pub fn finalize_for_exit(t: &Thread) -> bool {
    let flushed = stop_program(t);
    flushed && !last_words::may_have_any(t) || take_apart(t, flushed)
}

fn stop_program(t: &Thread) -> bool {
    let joined = import::loaded(t, intern!("threading"))
        .and_then(|threading| threading.map(|threading| call_method!(t, &threading, "_shutdown")).transpose());
    if joined.is_err() {
        exception::write_unraisable(t, Some("Exception ignored on threading shutdown"), None);
    }
    atexit::run(t);
    if t.interpreter().is_main() {
        subinterpreters::destroy_remaining(t);
        gil::exclude_other_threads(t);
        taipan_mod_os::remove_signal_handlers();
    }
    t.interpreter().finalizing.set(true);
    flush_streams(t)
}

fn take_apart(t: &Thread, flushed: bool) -> bool {
    let modules = release_modules(t);
    gc::collect(t);
    let (sys, builtins) = (t.interpreter().sys(), t.interpreter().builtins());
    for module in modules.iter().rev().filter_map(|module| module.upgrade()?.into_ref::<Module>().ok()) {
        if !std::ptr::eq(module.dict(), sys) && !std::ptr::eq(module.dict(), builtins) {
            blank(module.dict());
        }
    }
    t.release_references();
    gc::collect(t);
    let flushed = flushed && flush_streams(t);
    import::audit::remove_hooks();
    blank(sys);
    if stress::is_on(stress::Mode::Leaks) && t.interpreter().is_main() {
        report_leaks();
    }
    flushed
}

fn report_leaks() {
    for (class, count) in stress::leaked_instances() {
        crate::complain(format!("leaked: {count} of class {class}\n"));
    }
}

fn flush_streams(t: &Thread) -> bool {
    let output = streams::flush(t, intern!("stdout"));
    if output.is_err() {
        exception::write_unraisable(t, Some("Exception ignored while flushing sys.stdout"), None);
    }
    let errors = streams::flush(t, intern!("stderr"));
    t.clear_exception();
    output.and(errors).is_ok()
}

/// Drops the interpreter's own references to modules and to what the program added, and returns weak ones to the
/// modules.
fn release_modules(t: &Thread) -> Vec<Ref<WeakRef>> {
    let (sys, builtins, modules) = (t.interpreter().sys(), t.interpreter().builtins(), t.interpreter().modules());
    builtins.set_str(intern!("_"), Value::none());
    SYS_HIDING_PLACES.iter().for_each(|name| sys.set_str(&Str::interned(name), Value::none()));
    for name in ["stdin", "stdout", "stderr"] {
        sys.set_str(&Str::interned(name), sys.get_str(&Str::interned(&format!("__{name}__"))).into());
    }
    let loaded = modules.entries().map(|(_, module)| module).filter(Value::is_instance::<Module>);
    let weak = loaded.filter_map(|module| WeakRef::new(t, &module, None).ok()).collect();
    modules.clear();
    if let Some(original) = ORIGINAL_BUILTINS.take() {
        let additions = builtins.copy();
        builtins.clear();
        for (name, value) in original.entries() {
            builtins.set_str(name.downcast().expect("native names are strings"), value);
        }
        drop(additions);
    }
    weak
}

/// Sets a module's variables to `None`, the private ones first, so that finalisers can count on the public ones.
fn blank(namespace: &Dict) {
    let is_private = |name: &Str| name.as_text().has_at(0, b'_') && !name.as_text().has_at(1, b'_');
    for private_only in [true, false] {
        for name in namespace.entries().filter_map(|(name, _)| name.into_ref::<Str>().ok()) {
            if (is_private(&name) || !private_only) && !name.equals("__builtins__") {
                namespace.set_str(&name, Value::none());
            }
        }
    }
}
