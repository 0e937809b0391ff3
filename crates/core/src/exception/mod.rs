//! Exceptions: their classes, and how they are raised, matched and reported.

mod classes;
mod group;
mod matching;
mod payloads;
mod raising;
mod traceback;

pub use classes::*;
pub use group::{prep_reraise_star, split};
pub use matching::*;
pub use payloads::*;
pub use raising::*;
pub use traceback::{Traceback, TracebackField, add_traceback};

use crate::hooks::Hook;
use crate::prelude::*;

type UnraisableFn = fn(&Thread, message: Option<&str>, object: Option<&Value>);
type WarnFn = fn(&Thread, category: &Type, message: &str, stack_level: isize, source: Option<&Value>) -> PyResult<()>;

pub static WRITE_UNRAISABLE: Hook<UnraisableFn> = Hook::empty();
pub static WARN: Hook<WarnFn> = Hook::empty();

/// Takes the pending exception and reports it through `sys.unraisablehook`, as "`message`: `repr(object)`".
pub fn write_unraisable(t: &Thread, message: Option<&str>, object: Option<&Value>) {
    WRITE_UNRAISABLE.get()(t, message, object);
}

/// `warnings.warn`, where level 1 is the innermost Python frame.
pub fn warn(t: &Thread, category: &Type, message: &str, stack_level: isize) -> PyResult<()> {
    WARN.get()(t, category, message, stack_level, None)
}

/// A `ResourceWarning` that `source` was never released.
pub fn warn_of_leak(t: &Thread, source: &Value, message: &str) -> PyResult<()> {
    WARN.get()(t, ResourceWarning::static_type(), message, 1, Some(source))
}
