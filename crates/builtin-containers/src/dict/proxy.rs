//! `mappingproxy`, which forwards every read to its mapping.

use crate::sequence;
use taipan_bytecode::BinaryOp;
use taipan_core::dict::MappingProxy;
use taipan_core::prelude::*;

taipan_mod_typing::class_getitem!(MappingProxy);

#[slot(MappingProxy, new, "mappingproxy(mapping)")]
fn new(t: &Thread, _class: &Type, mapping: Value) -> PyResult<Ref<MappingProxy>> {
    if !ops::is_mapping(&mapping) || mapping.is_instance::<List>() || mapping.is_instance::<Tuple>() {
        raise!(t, TypeError, "mappingproxy() argument must be a mapping, not {}", mapping.type_name());
    }
    Ok(MappingProxy::new(mapping))
}

/// The mapping behind a proxy, which may be another proxy, to any depth.
#[inline]
fn target<'a>(t: &Thread, proxy: &'a MappingProxy) -> PyResult<&'a Value> {
    t.check_stack(" while reading through a mappingproxy").map(|()| &proxy.mapping)
}

#[slot(MappingProxy, length)]
fn length(t: &Thread, this: &MappingProxy) -> PyResult<usize> {
    ops::length(t, target(t, this)?)
}

#[slot(MappingProxy, get_item)]
fn get_item(t: &Thread, this: &MappingProxy, key: &Value) -> PyResult {
    ops::get_item(t, target(t, this)?, key)
}

#[slot(MappingProxy, contains)]
fn contains(t: &Thread, this: &MappingProxy, key: &Value) -> PyResult<bool> {
    ops::contains(t, target(t, this)?, key)
}

#[slot(MappingProxy, iter)]
fn iter(t: &Thread, this: &MappingProxy) -> PyResult {
    ops::iter(t, target(t, this)?)
}

#[slot(MappingProxy, hash)]
fn hash(t: &Thread, this: &MappingProxy) -> PyResult<i64> {
    ops::hash(t, target(t, this)?)
}

#[slot(MappingProxy, compare)]
fn compare(t: &Thread, this: &MappingProxy, other: &Value, op: Comparison) -> PyResult {
    ops::compare(t, target(t, this)?, other, op)
}

#[slot(MappingProxy, str)]
fn str(t: &Thread, this: &MappingProxy) -> PyResult<Ref<Str>> {
    ops::str(t, target(t, this)?)
}

#[slot(MappingProxy, repr)]
fn repr(t: &Thread, this: &MappingProxy) -> PyResult {
    sequence::display(t, "mappingproxy(", [this.mapping.clone()], ")")
}

#[slot(MappingProxy, or)]
fn or(t: &Thread, left: &Value, right: &Value) -> PyResult {
    let unwrap = |operand| Value::downcast_exact(operand).map_or(Ok(operand), |proxy| target(t, proxy));
    ops::binary(t, BinaryOp::Or, unwrap(left)?, unwrap(right)?)
}

#[slot(MappingProxy, inplace_or)]
fn inplace_or(t: &Thread, _this: &MappingProxy, _other: &Value) -> PyResult {
    raise!(t, TypeError, "'|=' is not supported by mappingproxy; use '|' instead")
}

/// The value of key, or default if there is none.
#[method(MappingProxy, "get(self, key, default=None, /)")]
fn get(t: &Thread, this: &MappingProxy, key: &Value, default: &Value) -> PyResult {
    match this.mapping.downcast_exact::<Dict>() {
        Some(dict) => Ok(dict.get(t, key)?.unwrap_or_else(|| default.clone())),
        None => call_method!(t, target(t, this)?, "get", key, default),
    }
}

/// The mapping's view of its keys.
#[method(MappingProxy, "keys(self, /)")]
fn keys(t: &Thread, this: &MappingProxy) -> PyResult {
    call_method!(t, target(t, this)?, "keys")
}

/// The mapping's view of its values.
#[method(MappingProxy, "values(self, /)")]
fn values(t: &Thread, this: &MappingProxy) -> PyResult {
    call_method!(t, target(t, this)?, "values")
}

/// The mapping's view of its items.
#[method(MappingProxy, "items(self, /)")]
fn items(t: &Thread, this: &MappingProxy) -> PyResult {
    call_method!(t, target(t, this)?, "items")
}

/// A copy of the mapping itself.
#[method(MappingProxy, "copy(self, /)")]
fn copy(t: &Thread, this: &MappingProxy) -> PyResult {
    call_method!(t, target(t, this)?, "copy")
}

/// An iterator over the keys from last to first.
#[method(MappingProxy, "__reversed__(self, /)")]
fn reversed(t: &Thread, this: &MappingProxy) -> PyResult {
    call_method!(t, target(t, this)?, "__reversed__")
}
