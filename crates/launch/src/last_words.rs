//! Whether taking the program's objects apart at exit could do anything that leaving them to the system would not.

use taipan_core::heap::{self, HEAP};
use taipan_core::prelude::*;
use taipan_core::types::C_RUNTIME;
use taipan_core::weakref::WeakRef;
use taipan_core::{Function, gc, hooks, stress};

use crate::streams;

/// The callbacks in `Lib` that only take their dead reference out of a collection, by module and qualified name. Nearly
/// every program has some, since `threading` and `logging` do.
const TIDYING_CALLBACKS: [(&str, &str); 4] = [
    ("_weakrefset", "WeakSet.__init__.<locals>._remove"),
    ("weakref", "WeakKeyDictionary.__init__.<locals>.remove"),
    ("weakref", "WeakValueDictionary.__init__.<locals>.remove"),
    ("logging", "_removeHandlerRef"),
];

/// The standard streams must have been flushed.
pub fn may_have_any(t: &Thread) -> bool {
    let is_observed = gc::COLLECTOR.debug.get() != 0 || hooks::IS_TRACING.get() || stress::is_on(stress::Mode::Leaks);
    // There is no telling what C's destructors do.
    if is_observed || C_RUNTIME.installed().is_some() {
        return true;
    }
    let names = [intern!("stdin"), intern!("stdout"), intern!("stderr")];
    let silent: Vec<_> = names.into_iter().filter_map(|name| layers_of_plain_stream(t, name)).flatten().collect();
    t.clear_exception();
    let mut found = false;
    HEAP.for_each_collected(|header| {
        let object = header.as_value();
        found = found
            || heap::needs_finalizing(header) && !silent.iter().any(|it| it.is(&object))
            || WeakRef::of(&object).and_then(WeakRef::callback).is_some_and(|callback| !only_tidies(&callback));
    });
    found
}

fn only_tidies(callback: &Value) -> bool {
    callback.downcast::<Function>().is_some_and(|function| {
        let (home, name) = (function.module.get(), &function.code().qualname);
        let is_from = |module| home.downcast::<Str>().is_some_and(|home| home.equals(module));
        TIDYING_CALLBACKS.iter().any(|&(module, tidier)| name.equals(tidier) && is_from(module))
    })
}

/// The objects of a stream that is all native and does not own its descriptor, so that closing it only flushes it.
fn layers_of_plain_stream(t: &Thread, name: &Str) -> Option<[Value; 3]> {
    let native = |object: Value| object.class().definition().map(|_| object);
    let text = native(streams::get(t, name)?)?;
    let buffer = native(ops::get_attribute(t, &text, intern!("buffer")).ok()?)?;
    let raw = native(ops::find_attribute(t, &buffer, intern!("raw")).ok()?.unwrap_or_else(|| buffer.clone()))?;
    let owns_descriptor = ops::get_attribute(t, &raw, intern!("closefd")).ok()?;
    let may_hold_output = name.equals("stdin") && call_method!(t, &raw, "writable").ok()?.is(&true.into());
    (owns_descriptor.is(&false.into()) && !may_hold_output).then_some([text, buffer, raw])
}
