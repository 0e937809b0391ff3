//! What a class written in Python adds to its native payload: `__slots__`, and attributes laid out by a shape.

use crate::prelude::*;
use std::ptr::NonNull;

/// The size of an instance of a heap class whose payload has `payload_size` bytes.
pub fn allocation_size(_class: &Type, _payload_size: usize) -> usize { todo!() }

/// Initialises what follows the payload.
///
/// # Safety
/// `room` must have `allocation_size` bytes.
pub unsafe fn initialize(_room: NonNull<u8>, _class: &Type, _payload_size: usize) { todo!() }

/// A new instance of a class whose payload is `object`'s.
pub fn allocate(_class: &Type) -> Value { todo!() }

/// Visits all that any object refers to: its payload, slots, attributes and heap class.
pub fn trace(_object: &Header, _visit: &mut Visitor) { todo!() }

/// Drops what references it can from any object.
///
/// # Safety
/// The object must be unreachable.
pub unsafe fn sever(_object: &Header) { todo!() }

/// The object's `__dict__`, made if need be, or `None` if its class gives it none.
pub fn dict(_object: &Value) -> Option<Ref<Dict>> { todo!() }

/// The getter of a `__dict__` attribute.
pub fn get_dict(_t: &Thread, _object: &Value) -> PyResult { todo!() }

/// The setter of a `__dict__` attribute.
pub fn set_dict(_t: &Thread, _object: &Value, _dict: Option<&Value>) -> PyResult<()> { todo!() }
