//! What `_warnings` offers to Python.

use super::filters::{CONTEXT, DEFAULT_ACTION, FILTERS, ONCE_REGISTRY, VERSION};
use super::origin::line_from_loader;
use super::{Origin, lock};
use taipan_core::exception::{UserWarning, Warning};
use taipan_core::import;
use taipan_core::prelude::*;

native_module!(WARNINGS, "_warnings", "The part of the warnings module that works at any time.");

#[module_init(WARNINGS)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add("filters", FILTERS.get());
    module.add("_onceregistry", ONCE_REGISTRY.get());
    module.add("_defaultaction", DEFAULT_ACTION.get());
    Ok(())
}

/// Make `_warnings_context` on first use: this module is loaded before anything can be imported.
#[function(WARNINGS, "__getattr__(name, /)")]
fn missing_attribute(t: &Thread, name: &Str) -> PyResult {
    if !name.equals("_warnings_context") {
        raise!(t, AttributeError, "module '_warnings' has no attribute '{name}'");
    }
    if !CONTEXT.is_set() {
        CONTEXT.set(Some(call!(t, &import::import_attribute(t, "_contextvars", "ContextVar")?, name)?));
    }
    Ok(CONTEXT.get().into())
}

fn category_of(t: &Thread, message: &Value, category: Option<Value>) -> PyResult {
    let warning = Warning::static_type().as_value();
    let category = match ops::is_instance(t, message, &warning)? {
        true => message.class().into(),
        false => category.unwrap_or_else(|| UserWarning::static_type().into()),
    };
    if !ops::is_subclass(t, &category, &warning).unwrap_or(false) {
        raise!(t, TypeError, "category must be a Warning subclass, not '{}'", category.type_name());
    }
    Ok(category)
}

/// Issue a warning, which the filters then show, ignore or raise.
///
/// It is blamed on the frame `stacklevel` calls up, passing over files whose paths start with any of
/// `skip_file_prefixes`. `source` is the object that a ResourceWarning is about.
#[function(WARNINGS, "warn(message, category=None, stacklevel=1, source=None, *, skip_file_prefixes=?)")]
fn warn(
    t: &Thread,
    message: &Value,
    category: Option<Value>,
    level: isize,
    source: Option<&Value>,
    skipped: Option<&Tuple>,
) -> PyResult<()> {
    let category = category_of(t, message, category)?;
    let prefixes = skipped.map_or(&[][..], Tuple::as_slice).iter().map(|prefix| {
        prefix
            .downcast()
            .ok_or_else(|| error!(t, TypeError, "Found non-str '{}' in skip_file_prefixes.", prefix.type_name()))
    });
    let prefixes = prefixes.collect::<PyResult<Vec<_>>>()?;
    let level = if prefixes.is_empty() { level } else { level.max(2) };
    super::warn_explicit(t, &category, message, &Origin::on_stack(t, level, &prefixes), source)
}

/// Issue a warning that is blamed on a given place.
#[function(
    WARNINGS,
    "warn_explicit(message, category, filename, lineno, module=?, registry=None, module_globals=None, source=None)"
)]
#[expect(clippy::too_many_arguments, reason = "the signature is Python's")]
fn warn_explicit(
    t: &Thread,
    message: &Value,
    category: &Value,
    filename: Ref<Str>,
    line: i32,
    module: Option<Value>,
    registry: Option<Value>,
    globals: Option<&Value>,
    source: Option<&Value>,
) -> PyResult<()> {
    let text = match globals.map(|globals| globals.downcast().ok_or(globals)) {
        Some(Ok(globals)) => line_from_loader(t, globals, line)?,
        Some(Err(other)) => raise!(t, TypeError, "module_globals must be a dict, not '{}'", other.type_name()),
        None => None,
    };
    super::warn_explicit(t, category, message, &Origin { filename, line, module, registry, text }, source)
}

/// Take the lock around the filters.
#[function(WARNINGS, "_acquire_lock()")]
fn acquire_lock(t: &Thread) {
    lock::acquire(t);
}

/// Give up the lock around the filters.
#[function(WARNINGS, "_release_lock()")]
fn release_lock(t: &Thread) -> PyResult<()> {
    if lock::release(t) { Ok(()) } else { raise!(t, RuntimeError, "cannot release un-acquired lock") }
}

/// Forget which warnings have been shown, because the filters have changed.
#[function(WARNINGS, "_filters_mutated_lock_held()")]
fn filters_mutated(t: &Thread) -> PyResult<()> {
    if !lock::is_held(t) {
        raise!(t, RuntimeError, "warnings lock is not held");
    }
    VERSION.set(VERSION.get() + 1);
    Ok(())
}
