//! Lengths, subscripts and the mapping protocol.

use crate::attributes::give_found;
use crate::dict::{PyDict_Items, PyDict_Keys, PyDict_Values, key_from};
use crate::errors::ignoring_failure;
use crate::prelude::*;
use taipan_capi::null_argument;

#[export(PyObject_Length, PyMapping_Size, PyMapping_Length)]
fn PyObject_Size(t: &Thread, object: Borrowed) -> PyResult<usize> {
    ops::length(t, &object)
}

#[export]
fn PyObject_LengthHint(t: &Thread, object: &Value, default: isize) -> PyResult<usize> {
    ops::length_hint(t, object, default as usize)
}

#[export]
fn PyObject_GetItem(t: &Thread, container: Borrowed, key: &Value) -> PyResult<Exposed> {
    ops::get_item(t, &container, key).map(Exposed::part)
}

#[export]
fn PyObject_SetItem(t: &Thread, container: Borrowed, key: &Value, value: Borrowed) -> PyResult<()> {
    ops::set_item(t, &container, key, &stored(value))
}

#[export]
fn PyObject_DelItem(t: &Thread, container: &Value, key: &Value) -> PyResult<()> {
    ops::delete_item(t, container, key)
}

#[export]
fn PyObject_DelItemString(t: &Thread, container: &Value, key: &str) -> PyResult<()> {
    ops::delete_item(t, container, &key.into())
}

#[export]
fn PyMapping_Check(object: Option<Borrowed>) -> bool {
    object.is_some_and(|object| ops::is_mapping(&object))
}

#[export]
fn PyMapping_GetItemString(t: &Thread, mapping: &Value, key: &str) -> PyResult<Exposed> {
    ops::get_item(t, mapping, &key.into()).map(Exposed::part)
}

#[export]
fn PyMapping_SetItemString(t: &Thread, mapping: &Value, key: &str, value: Borrowed) -> PyResult<()> {
    ops::set_item(t, mapping, &key.into(), &stored(value))
}

#[export]
fn PyMapping_GetOptionalItem(t: &Thread, mapping: &Value, key: &Value, out: Out<Option<Exposed>>) -> PyResult<bool> {
    give_found(out, || ops::find_item(t, mapping, key))
}

#[export]
fn PyMapping_GetOptionalItemString(
    t: &Thread,
    mapping: &Value,
    key: Option<&CStr>,
    out: Out<Option<Exposed>>,
) -> PyResult<bool> {
    give_found(out, || ops::find_item(t, mapping, &key_from(key.ok_or_else(null_argument)?)?))
}

#[export]
fn PyMapping_HasKeyWithError(t: &Thread, mapping: Option<&Value>, key: Option<&Value>) -> PyResult<bool> {
    let (mapping, key) = mapping.zip(key).ok_or_else(null_argument)?;
    Ok(ops::find_item(t, mapping, key)?.is_some())
}

#[export]
fn PyMapping_HasKeyStringWithError(t: &Thread, mapping: Option<&Value>, key: Option<&CStr>) -> PyResult<bool> {
    PyMapping_HasKeyWithError(t, mapping, key.map(key_from).transpose()?.as_ref())
}

#[export]
fn PyMapping_HasKey(t: &Thread, mapping: Option<&Value>, key: Option<&Value>) -> bool {
    let place = "PyMapping_HasKey(); consider using PyMapping_HasKeyWithError(), PyMapping_GetOptionalItem() or \
                 PyObject_GetItem()";
    ignoring_failure(t, place, PyMapping_HasKeyWithError(t, mapping, key))
}

#[export]
fn PyMapping_HasKeyString(t: &Thread, mapping: Option<&Value>, key: Option<&CStr>) -> bool {
    let place = "PyMapping_HasKeyString(); consider using PyMapping_HasKeyStringWithError(), \
                 PyMapping_GetOptionalItemString() or PyMapping_GetItemString()";
    ignoring_failure(t, place, PyMapping_HasKeyStringWithError(t, mapping, key))
}

/// What a method of a mapping returns, as a list. `of_dict` does the same for an exact dict.
fn listed(t: &Thread, mapping: &Value, method: &Str, of_dict: fn(&Dict) -> Ref<List>) -> PyResult<Ref<List>> {
    if let Some(dict) = mapping.downcast_exact() {
        return Ok(of_dict(dict));
    }
    let view = ops::call_method(t, mapping, method, Args::default())?;
    if let Some(list) = view.downcast_exact::<List>() {
        return Ok(list.to_ref());
    }
    let Some(iterator) = t.catch::<exception::TypeError, _>(ops::iter(t, &view))? else {
        let (mapping, view) = (mapping.class().full_name(), view.class().full_name());
        raise!(t, TypeError, "{mapping}.{method}() returned a non-iterable (type {view})");
    };
    List::from_iterable(t, &iterator)
}

#[export]
pub fn PyMapping_Keys(t: &Thread, mapping: &Value) -> PyResult<Ref<List>> {
    listed(t, mapping, intern!("keys"), PyDict_Keys)
}

#[export]
fn PyMapping_Values(t: &Thread, mapping: &Value) -> PyResult<Ref<List>> {
    listed(t, mapping, intern!("values"), PyDict_Values)
}

#[export]
fn PyMapping_Items(t: &Thread, mapping: &Value) -> PyResult<Ref<List>> {
    listed(t, mapping, intern!("items"), PyDict_Items)
}
