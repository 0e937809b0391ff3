//! Dicts. A number that is lent to C is boxed where it lies, so that the dict keeps the box alive.

use crate::attributes::{give_found, interned};
use crate::errors::ignoring_failure;
use crate::mapping::PyMapping_Keys;
use crate::prelude::*;
use std::ptr::NonNull;
use taipan_core::dict::{MappingProxy, hash_key};
use taipan_core::import::import_attribute;

pub fn key_from(text: &CStr) -> PyResult {
    Ok(taipan_capi::utf8(text.to_bytes())?.into())
}

#[inline]
fn lend(place: NonNull<Value>) -> Lent {
    // SAFETY: the place is in a live entry, and exposing runs no Python. An immediate is replaced by its equal.
    unsafe { Lent::storing(&Borrowed::from_word(place.as_ref().word()), |boxed| place.write(boxed)) }
}

/// The position must hold an entry.
#[inline]
pub fn lend_value(dict: &Dict, position: usize) -> Lent {
    lend(dict.value_address_at(position))
}

#[export]
fn PyDict_New() -> Ref<Dict> {
    Dict::new()
}

#[export]
fn _PyDict_NewPresized(capacity: isize) -> Ref<Dict> {
    Dict::with_capacity(capacity.clamp(0, 1 << 17) as usize)
}

#[export]
fn PyDict_Size(dict: &Dict) -> usize {
    dict.len()
}

#[export]
fn PyDict_Copy(t: &Thread, dict: &Dict) -> PyResult<Ref<Dict>> {
    if Dict::plain(&dict.as_value()).is_some() {
        return Ok(dict.copy());
    }
    let copy = Dict::new();
    copy.update(t, &dict.as_value())?;
    Ok(copy)
}

#[export]
fn PyDict_Clear(dict: Borrowed) {
    dict.downcast().inspect(|dict: &&Dict| dict.clear());
}

#[export]
fn _PyDict_GetItem_KnownHash(t: &Thread, dict: &Dict, key: &Value, hash: i64) -> PyResult<Option<Lent>> {
    Ok(dict.find(t, key, hash)?.map(|position| lend_value(dict, position)))
}

#[export]
pub fn PyDict_GetItemWithError(t: &Thread, dict: &Dict, key: &Value) -> PyResult<Option<Lent>> {
    match dict.find_plainly(key) {
        Some(position) => Ok(position.map(|position| lend_value(dict, position))),
        None => _PyDict_GetItem_KnownHash(t, dict, key, hash_key(t, key)?),
    }
}

#[export]
fn _PyDict_GetItemStringWithError(t: &Thread, dict: &Dict, key: &str) -> PyResult<Option<Lent>> {
    PyDict_GetItemWithError(t, dict, &key.into())
}

#[export]
fn PyDict_GetItem(t: &Thread, dict: Borrowed, key: &Value) -> Option<Lent> {
    let dict: &Dict = dict.downcast()?;
    if let Some(position) = dict.find_plainly(key) {
        return position.map(|position| lend_value(dict, position));
    }
    let place = "PyDict_GetItem(); consider using PyDict_GetItemRef() or PyDict_GetItemWithError()";
    t.preserving_exception(|| {
        ignoring_failure(t, place, ops::hash(t, key).and_then(|hash| _PyDict_GetItem_KnownHash(t, dict, key, hash)))
    })
}

#[export]
fn PyDict_GetItemString(t: &Thread, dict: Borrowed, key: &CStr) -> Option<Lent> {
    let place = "PyDict_GetItemString(); consider using PyDict_GetItemStringRef()";
    PyDict_GetItem(t, dict, &ignoring_failure(t, place, key_from(key).map(Some))?)
}

#[export]
fn PyDict_GetItemRef(t: &Thread, dict: Borrowed, key: &Value, out: Out<Option<Exposed>>) -> PyResult<bool> {
    give_found(out, || Ok(PyDict_GetItemWithError(t, checked(&dict)?, key)?.map(Lent::to_value)))
}

#[export]
fn PyDict_GetItemStringRef(t: &Thread, dict: Borrowed, key: &CStr, out: Out<Option<Exposed>>) -> PyResult<bool> {
    give_found(out, || Ok(PyDict_GetItemWithError(t, checked(&dict)?, &key_from(key)?)?.map(Lent::to_value)))
}

/// For functions that must clear their result before they fail.
fn checked(dict: &Value) -> PyResult<&Dict> {
    dict.downcast().ok_or_else(bad_internal_call)
}

#[export]
fn PyDict_Contains(t: &Thread, dict: &Dict, key: &Value) -> PyResult<bool> {
    dict.contains(t, key)
}

#[export]
fn PyDict_ContainsString(t: &Thread, dict: &Dict, key: &str) -> PyResult<bool> {
    dict.contains(t, &key.into())
}

#[export]
fn PyDict_SetItem(t: &Thread, dict: &Dict, key: Borrowed, value: Borrowed) -> PyResult<()> {
    dict.set(t, stored(key), stored(value))
}

#[export(_PyDict_SetItem_KnownHash_LockHeld)]
fn _PyDict_SetItem_KnownHash(t: &Thread, dict: &Dict, key: Borrowed, value: Borrowed, hash: i64) -> PyResult<()> {
    dict.set_hashed(t, stored(key), hash, stored(value))
}

#[export]
fn PyDict_SetItemString(t: &Thread, dict: &Dict, key: &CStr, value: Borrowed) -> PyResult<()> {
    dict.set(t, interned(key)?.into(), stored(value))
}

#[export]
fn PyDict_SetDefault(t: &Thread, dict: &Dict, key: Borrowed, default: Borrowed) -> PyResult<Lent> {
    let hash = hash_key(t, &key)?;
    match _PyDict_GetItem_KnownHash(t, dict, &key, hash)? {
        Some(present) => Ok(present),
        None => dict.add_absent(t, stored(key), hash, default.to_value()).map(|()| Lent::of(&default)),
    }
}

/// Whether the key was there already.
#[export]
fn PyDict_SetDefaultRef(
    t: &Thread,
    dict: Borrowed,
    key: Borrowed,
    default: Borrowed,
    mut out: Out<Option<Exposed>>,
) -> PyResult<bool> {
    out.give(None);
    let (dict, hash) = (checked(&dict)?, hash_key(t, &key)?);
    let present = dict.get_hashed(t, &key, hash)?;
    let was_present = present.is_some();
    if !was_present {
        dict.add_absent(t, stored(key), hash, stored(default))?;
    }
    out.give(present.or_else(|| Some(default.to_value())));
    Ok(was_present)
}

#[export]
fn PyDict_DelItem(t: &Thread, dict: &Dict, key: &Value) -> PyResult<()> {
    dict.remove(t, key)?.map(drop).ok_or_else(|| exception::key_error(t, key))
}

#[export]
fn PyDict_DelItemString(t: &Thread, dict: &Dict, key: &str) -> PyResult<()> {
    PyDict_DelItem(t, dict, &key.into())
}

/// An empty dict does not ask for the key's hash.
fn pop(t: &Thread, dict: &Dict, key: Option<&Value>) -> PyResult<Option<Value>> {
    if dict.is_empty() { Ok(None) } else { dict.remove(t, key.ok_or_else(bad_internal_call)?) }
}

#[export]
fn PyDict_Pop(t: &Thread, dict: Borrowed, key: Option<&Value>, out: Out<Option<Exposed>>) -> PyResult<bool> {
    give_found(out, || pop(t, checked(&dict)?, key))
}

#[export]
fn PyDict_PopString(t: &Thread, dict: Borrowed, key: &CStr, out: Out<Option<Exposed>>) -> PyResult<bool> {
    give_found(out, || pop(t, checked(&dict)?, Some(&key_from(key)?)))
}

#[export]
fn _PyDict_Pop(t: &Thread, dict: &Dict, key: &Value, default: Option<&Value>) -> PyResult {
    pop(t, dict, Some(key))?.or_else(|| default.cloned()).ok_or_else(|| exception::key_error(t, key))
}

#[export]
fn PyDict_Next(dict: Borrowed, cursor: &mut usize, mut key: Out<Lent>, mut value: Out<Lent>) -> bool {
    let Some(dict) = dict.downcast::<Dict>() else { return false };
    let Some(position) = dict.next_position(*cursor) else { return false };
    *cursor = position + 1;
    if key.is_wanted() {
        key.put(lend(dict.key_address_at(position)));
    }
    if value.is_wanted() {
        value.put(lend_value(dict, position));
    }
    true
}

fn listed(dict: &Dict, part: impl Fn((Value, Value)) -> Value) -> Ref<List> {
    let mut entries = dict.entries();
    List::from_fn(dict.len(), |_| entries.next().map(&part).unwrap_or_default())
}

#[export]
pub fn PyDict_Keys(dict: &Dict) -> Ref<List> {
    listed(dict, |(key, _)| key)
}

#[export]
pub fn PyDict_Values(dict: &Dict) -> Ref<List> {
    listed(dict, |(_, value)| value)
}

#[export]
pub fn PyDict_Items(dict: &Dict) -> Ref<List> {
    listed(dict, Value::from)
}

#[export]
fn PyDict_Update(t: &Thread, dict: &Dict, mapping: &Value) -> PyResult<()> {
    dict.update(t, mapping)
}

#[export]
fn PyDict_Merge(t: &Thread, dict: &Dict, mapping: &Value, overwrite: c_int) -> PyResult<()> {
    if overwrite != 0 {
        return dict.update(t, mapping);
    }
    if let Some(other) = Dict::plain(mapping) {
        return other.entries().try_for_each(|(key, value)| dict.set_default(t, &key, &value).map(drop));
    }
    for key in PyMapping_Keys(t, mapping)?.items() {
        if !dict.contains(t, &key)? {
            dict.set(t, key.clone(), ops::get_item(t, mapping, &key)?)?;
        }
    }
    Ok(())
}

#[export]
fn PyDict_MergeFromSeq2(t: &Thread, dict: &Dict, pairs: &Value, overwrite: c_int) -> PyResult<()> {
    let pairs = ops::iter(t, pairs)?;
    if overwrite != 0 {
        return call_inherited::<Dict>(t, intern!("update"), &[dict.into(), pairs]).map(drop);
    }
    ops::for_each(t, &pairs, |pair| PyDict_Merge(t, dict, &call!(t, &Dict::static_type().as_value(), (pair,))?, 0))
}

#[export]
fn PyDictProxy_New(t: &Thread, mapping: &Value) -> PyResult {
    call!(t, &MappingProxy::static_type().as_value(), mapping)
}

#[export]
fn PyODict_New(t: &Thread) -> PyResult {
    call!(t, &import_attribute(t, "_collections", "OrderedDict")?)
}

#[export]
fn PyODict_SetItem(t: &Thread, dict: &Value, key: &Value, value: Borrowed) -> PyResult<()> {
    let class = import_attribute(t, "_collections", "OrderedDict")?;
    call_method!(t, &class, "__setitem__", dict, key, stored(value)).map(drop)
}

#[export]
fn PyODict_DelItem(t: &Thread, dict: &Value, key: &Value) -> PyResult<()> {
    call_method!(t, &import_attribute(t, "_collections", "OrderedDict")?, "__delitem__", dict, key).map(drop)
}
