//! The buffer protocol.

use crate::native::{FromArg, Parameter};
use crate::prelude::*;

/// A view of an object's memory, which cannot be resized until this is dropped.
pub struct Buffer {}

impl Buffer {
    /// For exporters of plain bytes. `exports` is raised until the view is dropped.
    ///
    /// # Safety
    /// The memory must stay where it is while `owner` lives and `exports` is not zero, and `exports` must be inside `owner`.
    pub unsafe fn of_bytes(_owner: Value, _memory: *mut [u8], _writable: bool, _exports: Option<&std::cell::Cell<usize>>) -> Self { todo!() }
    pub fn is_supported_by(_value: &Value) -> bool { todo!() }
    /// Contiguous bytes, or "a bytes-like object is required".
    pub fn readable(_t: &Thread, _value: &Value) -> PyResult<Self> { todo!() }
    pub fn writable(_t: &Thread, _value: &Value) -> PyResult<Self> { todo!() }
    pub fn as_slice(&self) -> &[u8] { todo!() }
    /// For a view that was asked for as `writable`.
    pub fn as_mut_slice(&mut self) -> &mut [u8] { todo!() }
}

impl FromArg<'_> for Buffer {
    fn from_arg(t: &Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        Self::readable(t, value)
    }
}
