//! Rust closures that Python can call.

use std::panic::{AssertUnwindSafe, catch_unwind};

use taipan_core::prelude::*;

use crate::convert::{exactly, for_tuples};
use crate::{FromPython, IntoPython, Result};

/// A closure of up to six [`FromPython`] parameters that returns a [`Result`] of something [`IntoPython`].
///
/// Any of Python's threads may call it. A panic becomes a `RuntimeError`.
pub trait Function<Parameters>: Send + 'static {
    #[doc(hidden)]
    fn call(&self, t: &Thread, arguments: &[Value]) -> PyResult;
}

macro_rules! closures {
    ($($type:ident $argument:ident),*) => {
        impl<Closure, Output: IntoPython, $($type: FromPython),*> Function<($($type,)*)> for Closure
        where
            Closure: Fn($($type),*) -> Result<Output> + Send + 'static,
        {
            fn call(&self, t: &Thread, arguments: &[Value]) -> PyResult {
                let [$($argument),*] = exactly(t, arguments, "argument")?;
                self($($type::from_python(t, $argument)?),*).map_err(|error| error.raise(t))?.into_python(t)
            }
        }
    };
}
closures!();
for_tuples!(closures);

type Erased = dyn Fn(&Thread, &[Value]) -> PyResult;

/// A function of the program that embeds Python.
#[class("taipan.host_function")]
struct HostFunction {
    header: Header,
    #[untraced]
    closure: Box<Erased>,
}

pub(crate) fn wrap<Parameters>(function: impl Function<Parameters>) -> Value {
    let closure = Box::new(move |t: &Thread, arguments: &[Value]| function.call(t, arguments));
    HostFunction { header: Header::new(), closure }.allocate().into()
}

#[slot(HostFunction, call, "function(*args)")]
fn call(t: &Thread, this: &HostFunction, arguments: &[Value]) -> PyResult {
    // Compiled code cannot be unwound through.
    catch_unwind(AssertUnwindSafe(|| (this.closure)(t, arguments)))
        .unwrap_or_else(|_| Err(error!(t, RuntimeError, "a function written in Rust panicked")))
}
