//! Attributes, named by an object or by a C string.

use crate::errors::ignoring_failure;
use crate::prelude::*;

/// Hands over the outcome of a look-up that may find nothing: 1 and a new reference, 0 and null, or -1 and null.
#[inline]
pub fn give_found(mut out: Out<Option<Exposed>>, find: impl FnOnce() -> PyResult<Option<Value>>) -> PyResult<bool> {
    out.give(None);
    Ok(find()?.map(|found| out.put(Some(Exposed::part(found)))).is_some())
}

pub fn interned(name: &CStr) -> PyResult<Ref<Str>> {
    Ok(Str::interned(taipan_capi::utf8(name.to_bytes())?))
}

#[export]
fn PyObject_GetAttr(t: &Thread, object: &Value, name: Borrowed) -> PyResult<Exposed> {
    ops::get_attribute(t, object, ops::attribute_name(t, &name)?).map(Exposed::part)
}

#[export]
fn PyObject_GetAttrString(t: &Thread, object: &Value, name: &str) -> PyResult<Exposed> {
    ops::get_attribute(t, object, &Str::interned(name)).map(Exposed::part)
}

#[export]
fn PyObject_GetOptionalAttr(t: &Thread, object: &Value, name: Borrowed, out: Out<Option<Exposed>>) -> PyResult<bool> {
    give_found(out, || ops::find_attribute(t, object, ops::attribute_name(t, &name)?))
}

#[export]
fn PyObject_GetOptionalAttrString(
    t: &Thread,
    object: &Value,
    name: &CStr,
    out: Out<Option<Exposed>>,
) -> PyResult<bool> {
    give_found(out, || ops::find_attribute(t, object, &*interned(name)?))
}

#[export]
fn PyObject_HasAttrWithError(t: &Thread, object: &Value, name: &Value) -> PyResult<bool> {
    Ok(ops::find_attribute(t, object, ops::attribute_name(t, name)?)?.is_some())
}

#[export]
fn PyObject_HasAttrStringWithError(t: &Thread, object: &Value, name: &CStr) -> PyResult<bool> {
    Ok(ops::find_attribute(t, object, &*interned(name)?)?.is_some())
}

#[export]
fn PyObject_HasAttr(t: &Thread, object: &Value, name: &Value) -> bool {
    let place = "PyObject_HasAttr(); consider using PyObject_HasAttrWithError(), PyObject_GetOptionalAttr() or \
                 PyObject_GetAttr()";
    ignoring_failure(t, place, PyObject_HasAttrWithError(t, object, name))
}

#[export]
fn PyObject_HasAttrString(t: &Thread, object: &Value, name: &CStr) -> bool {
    let place = "PyObject_HasAttrString(); consider using PyObject_HasAttrStringWithError(), \
                 PyObject_GetOptionalAttrString() or PyObject_GetAttrString()";
    ignoring_failure(t, place, PyObject_HasAttrStringWithError(t, object, name))
}

/// A null value deletes.
#[export]
fn PyObject_SetAttr(t: &Thread, object: &Value, name: &Value, value: Option<&Value>) -> PyResult<()> {
    let name = ops::attribute_name(t, name)?;
    value.map_or_else(|| ops::delete_attribute(t, object, name), |value| ops::set_attribute(t, object, name, value))
}

#[export]
fn PyObject_SetAttrString(t: &Thread, object: &Value, name: &str, value: Option<&Value>) -> PyResult<()> {
    PyObject_SetAttr(t, object, &Str::interned(name).into(), value)
}

#[export]
fn PyObject_DelAttr(t: &Thread, object: &Value, name: &Value) -> PyResult<()> {
    PyObject_SetAttr(t, object, name, None)
}

#[export]
fn PyObject_DelAttrString(t: &Thread, object: &Value, name: &str) -> PyResult<()> {
    PyObject_SetAttrString(t, object, name, None)
}
