//! Weak references.

use crate::prelude::*;

/// A reference that does not keep its referent alive.
#[class("weakref.ReferenceType", subclassable)]
pub struct WeakRef {
    header: Header,
}

impl WeakRef {
    pub fn new(_t: &Thread, _referent: &Value, _callback: Option<Value>) -> PyResult<Ref<Self>> { todo!() }
    pub fn upgrade(&self) -> Option<Value> { todo!() }
}

/// Kills the weak references to a dead object and runs their callbacks. The object may have none.
pub fn clear_referent(_t: &Thread, _object: &Header) { todo!() }
