//! The exported functions.

use crate::extension::{ModuleDefinition, create_module};
use crate::prelude::*;
use std::ptr::NonNull;
use taipan_core::heap;

#[export]
unsafe fn _Py_Dealloc(object: NonNull<Header>) {
    // SAFETY: `Py_DECREF` calls this when it has dropped the last reference.
    unsafe { heap::destroy(object) }
}

#[export]
fn PyModuleDef_Init(definition: &'static ModuleDefinition) -> Value {
    definition.ready().to_value()
}

#[export]
fn PyModule_Create2(t: &Thread, definition: &'static ModuleDefinition, _api_version: c_int) -> PyResult<Ref<Module>> {
    create_module(t, definition.ready(), None)
}

#[export(_Py_IncRef)]
fn Py_IncRef(object: Option<Borrowed>) {
    std::mem::forget(object.map(Borrowed::to_value));
}

#[export]
fn PyObject_GenericGetAttr(t: &Thread, object: &Value, name: &Value) -> PyResult {
    ops::generic_get_attribute(t, object, ops::attribute_name(t, name)?)
}
