//! The functions that C puts in its slots to get `object`'s behaviour.

use crate::Outcome;
use crate::calling::unbox;
use crate::prelude::*;
use std::ptr::{from_ref, null_mut};
use taipan_core::instance;

// The first four are known by their addresses, so they are exported as they stand.

#[unsafe(no_mangle)]
pub extern "C" fn PyObject_GenericGetAttr(object: Borrowed, name: Borrowed) -> Option<Exposed> {
    let t = Thread::current();
    ops::attribute_name(t, &name).and_then(|name| ops::generic_get_attribute(t, &unbox(object), name)).into_c()
}

#[unsafe(no_mangle)]
pub extern "C" fn PyObject_GenericSetAttr(object: Borrowed, name: Borrowed, value: Option<Borrowed>) -> c_int {
    let t = Thread::current();
    let set = |name| ops::generic_set_attribute(t, &object, name, value.map(unbox).as_deref());
    ops::attribute_name(t, &name).and_then(set).into_c()
}

#[unsafe(no_mangle)]
pub extern "C" fn PyObject_GenericHash(object: Borrowed) -> i64 {
    ops::identity_hash(&object)
}

#[unsafe(no_mangle)]
pub extern "C" fn PyObject_HashNotImplemented(object: Borrowed) -> i64 {
    Err::<i64, _>(ops::unhashable(Thread::current(), &object)).into_c()
}

/// `dict` stands in for the object's own, which no known caller asks for.
#[export]
fn _PyObject_GenericGetAttrWithDict(
    t: &Thread,
    object: &Value,
    name: &Str,
    dict: Option<&Dict>,
    is_quiet: c_int,
) -> PyResult<Option<Value>> {
    if dict.is_some() {
        return Err(bad_internal_call());
    }
    let found = ops::generic_get_attribute(t, object, name);
    if is_quiet != 0 { t.catch::<exception::AttributeError, _>(found) } else { found.map(Some) }
}

#[export]
fn PyObject_SelfIter(object: Borrowed) -> Value {
    object.to_value()
}

#[export]
fn _PyObject_NextNotImplemented(t: &Thread, object: Borrowed) -> PyResult {
    raise!(t, TypeError, "'{}' object is not iterable", object.type_name())
}

#[export]
fn PyObject_GenericGetDict(t: &Thread, object: Borrowed) -> PyResult<Ref<Dict>> {
    instance::dict(&object).ok_or_else(|| error!(t, AttributeError, "This object has no __dict__"))
}

#[export]
fn PyObject_GenericSetDict(t: &Thread, object: Borrowed, dict: Option<&Value>) -> PyResult<()> {
    if dict.is_none() && object.class().gives_dict() {
        raise!(t, TypeError, "cannot delete __dict__");
    }
    instance::set_dict(t, &object, dict)
}

#[export]
fn _PyObject_GetDictPtr(object: Borrowed) -> *mut c_void {
    let Some(attributes) = instance::attributes(&object) else {
        return instance::native_dict(&object).map_or(null_mut(), |field| from_ref(field).cast_mut().cast());
    };
    // Once exposed, the dict is never traded for slots again.
    Lent::object(&*attributes.to_dict());
    from_ref(attributes).cast_mut().wrapping_byte_add(taipan_layout::attributes::SPILL).cast()
}
