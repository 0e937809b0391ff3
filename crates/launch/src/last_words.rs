//! Whether taking the program's objects apart at exit could do anything that leaving them to the system would not.

use taipan_core::heap::HEAP;
use taipan_core::prelude::*;
use taipan_core::types::flags;
use taipan_core::weakref::WeakRef;
use taipan_core::{gc, instance, stress};

use crate::streams;

/// The standard streams must have been flushed.
pub fn may_have_any(t: &Thread) -> bool {
    if gc::COLLECTOR.debug.get() != 0 || stress::is_on(stress::Mode::Leaks) {
        return true;
    }
    let names = [intern!("stdin"), intern!("stdout"), intern!("stderr")];
    let silent: Vec<_> = names.into_iter().filter_map(|name| layers_of_plain_stream(t, name)).flatten().collect();
    t.clear_exception();
    let has_finalizer = |object: &Value| {
        let class = object.class();
        class.has_flag(flags::FOREIGN)
            || class.slots().finalize.get().is_some() && !silent.iter().any(|it| it.is(object))
    };
    let mut found = false;
    HEAP.for_each_collected(|object| {
        let value = object.as_value();
        found = found || has_finalizer(&value) || has_callback(&value) || is_extension(&value);
    });
    // What the collector does not look at can only be found through what it does.
    HEAP.for_each_collected(|object| {
        if !found {
            instance::trace(object, &mut |held| found = found || has_finalizer(held));
        }
    });
    found
}

fn has_callback(object: &Value) -> bool {
    WeakRef::of(object).is_some_and(|reference| reference.callback().is_some())
}

/// It may have a function that frees its state.
fn is_extension(object: &Value) -> bool {
    object.downcast::<Module>().is_some_and(|module| !module.c_definition.get().is_null())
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
