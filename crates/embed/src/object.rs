//! References to Python objects.

use std::fmt;

use taipan_core::prelude::*;

use crate::error::attempt;
use crate::{FromPython, IntoPython, Result};

/// A reference to a Python object, which cannot outlive its [`Interpreter`](crate::Interpreter) or leave its thread.
#[derive(Clone)]
pub struct Object<'py> {
    t: &'py Thread,
    value: Value,
}

impl<'py> Object<'py> {
    pub(crate) fn make(t: &'py Thread, make: impl FnOnce(&Thread) -> PyResult) -> Result<Self> {
        attempt(t, make).map(|value| Self { t, value })
    }

    /// Reads an attribute.
    pub fn get(&self, name: &str) -> Result<Self> {
        Self::make(self.t, |t| ops::get_attribute(t, &self.value, &Str::interned(name)))
    }

    /// Assigns an attribute.
    pub fn set(&self, name: &str, value: impl IntoPython) -> Result<()> {
        attempt(self.t, |t| ops::set_attribute(t, &self.value, &Str::interned(name), &value.into_python(t)?))
    }

    /// Calls the object with the items of a tuple or a `Vec`, or with nothing for `()`.
    pub fn call(&self, arguments: impl IntoPython) -> Result<Self> {
        Self::make(self.t, |t| {
            let arguments = arguments.into_python(t)?;
            let arguments = arguments.unless_none().map(|items| Tuple::from_iterable(t, items)).transpose()?;
            ops::call(t, &self.value, Args::new(arguments.as_deref().map_or(&[], Tuple::as_slice)))
        })
    }

    /// Converts the object to a Rust value.
    pub fn extract<T: FromPython>(&self) -> Result<T> {
        attempt(self.t, |t| T::from_python(t, &self.value))
    }
}

impl IntoPython for &Object<'_> {
    fn into_python(self, _: &Thread) -> PyResult {
        Ok(self.value.clone())
    }
}

/// Shows the object's `repr`.
impl fmt::Debug for Object<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match attempt(self.t, |t| ops::repr(t, &self.value)) {
            Ok(shown) => write!(out, "{shown}"),
            Err(error) => write!(out, "<repr() raised {error}>"),
        }
    }
}
