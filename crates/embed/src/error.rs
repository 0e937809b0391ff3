//! Exceptions as plain data, which can outlive the interpreter.

use std::fmt;

use taipan_core::import;
use taipan_core::prelude::*;

/// The result of anything that can raise.
pub type Result<T> = std::result::Result<T, Error>;

/// A Python exception.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// The name of its class, such as `ValueError`.
    pub class: String,
    /// What `str` makes of it.
    pub message: String,
    /// The report that Python would print. Empty for an error that was made in Rust.
    pub traceback: String,
}

impl Error {
    /// An error for a [`Function`](crate::Function) to return. If `class` is not the name of a built-in exception,
    /// Python sees a `RuntimeError`.
    pub fn new(class: &str, message: impl fmt::Display) -> Self {
        Self { class: class.into(), message: message.to_string(), traceback: String::new() }
    }

    /// Takes the pending exception.
    pub(crate) fn take(t: &Thread) -> Self {
        let exception = t.take_exception();
        let text = |text: PyResult<Ref<Str>>| {
            text.map(|text| text.to_string()).inspect_err(|_| t.clear_exception()).unwrap_or_default()
        };
        let (message, traceback) = (text(ops::str(t, &exception)), text(report(t, &exception)));
        Self { class: exception.class().short_name().to_string(), message, traceback }
    }

    pub(crate) fn raise(&self, t: &Thread) -> Raised {
        let named = t.interpreter().builtins().get_str(&Str::new(&self.class));
        match named.as_ref().and_then(exception::as_exception_class) {
            Some(class) => exception::raise_with(t, class, &[self.message.as_str().into()]),
            None => error!(t, RuntimeError, "{self}"),
        }
    }
}

fn report(t: &Thread, exception: &Value) -> PyResult<Ref<Str>> {
    let lines = call!(t, &import::import_attribute(t, "traceback", "format_exception")?, exception)?;
    ops::str(t, &call_method!(t, &Str::empty().as_value(), "join", lines)?)
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {}", self.class, self.message)
    }
}

impl std::error::Error for Error {}

/// Runs an operation of the runtime's, and turns what it raises into an [`Error`].
pub(crate) fn attempt<T>(t: &Thread, operation: impl FnOnce(&Thread) -> PyResult<T>) -> Result<T> {
    operation(t).map_err(|Raised| Error::take(t))
}
