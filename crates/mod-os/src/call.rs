//! Making system calls on behalf of Python.

use taipan_core::prelude::*;
use taipan_os::{self as os, Errno};

/// Turns `errno` into an `OSError`.
pub trait OrRaise<T>: Sized {
    /// The exception names up to two files.
    fn or_raise_for(self, t: &Thread, files: &[&Value]) -> PyResult<T>;

    #[inline]
    fn or_raise(self, t: &Thread) -> PyResult<T> {
        self.or_raise_for(t, &[])
    }
}

impl<T> OrRaise<T> for os::Result<T> {
    #[inline]
    fn or_raise_for(self, t: &Thread, files: &[&Value]) -> PyResult<T> {
        self.map_err(|error| exception::os_error(t, error.0, files))
    }
}

/// Makes the call without the GIL, and again after each signal whose handler does not raise.
pub fn retry<T>(t: &Thread, mut call: impl FnMut() -> os::Result<T>) -> PyResult<os::Result<T>> {
    loop {
        match t.without_gil(&mut call) {
            Err(Errno::INTR) => t.check_signals()?,
            outcome => return Ok(outcome),
        }
    }
}

pub fn blocking<T>(t: &Thread, call: impl FnMut() -> os::Result<T>) -> PyResult<T> {
    retry(t, call)?.or_raise(t)
}

/// An empty buffer with room for a size that the program chose.
pub fn room_for(t: &Thread, size: usize) -> PyResult<Vec<u8>> {
    let mut buffer = Vec::new();
    reserve(t, &mut buffer, size).map(|()| buffer)
}

#[inline]
pub fn reserve<T>(t: &Thread, buffer: &mut Vec<T>, additional: usize) -> PyResult<()> {
    buffer.try_reserve(additional).map_err(|_| exception::memory_error(t))
}

/// Warns that `source` was left open. This happens in finalisers, so a warning that is an error is only reported.
pub fn warn_unclosed(t: &Thread, what: &str, source: &Value) {
    t.preserving_exception(|| {
        let warned = ops::repr(t, source)
            .and_then(|shown| exception::warn_of_leak(t, source, &format!("unclosed {what}{shown}")));
        // Anything else means that the interpreter is too far into its shutdown to warn.
        if warned.is_err() && t.exception_is::<exception::Warning>() {
            exception::write_unraisable(t, Some("Exception ignored while finalizing"), Some(source));
        }
    });
}
