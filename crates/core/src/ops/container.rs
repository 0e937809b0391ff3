//! Lengths, items and membership.

use crate::hooks::Hook;
use crate::prelude::*;
use crate::types::{BinaryFn, SlotId, flags};

/// The length of the commonest containers, with no call through a slot.
#[inline(always)]
pub(crate) fn plain_length(value: &Value) -> Option<usize> {
    let sequence = value.downcast_exact().map(List::len).or_else(|| value.downcast_exact().map(Str::len));
    sequence.or_else(|| value.downcast_exact().map(Tuple::len)).or_else(|| value.downcast_exact().map(Dict::len))
}

#[inline]
pub fn length(t: &Thread, value: &Value) -> PyResult<usize> {
    if let Some(length) = plain_length(value) {
        return Ok(length);
    }
    match value.class().slots().length.get() {
        Some(length) => length(t, value),
        None => raise!(t, TypeError, "object of type '{}' has no len()", value.type_name()),
    }
}

pub fn length_hint(t: &Thread, value: &Value, default: usize) -> PyResult<usize> {
    if let Some(length) = value.class().slots().length.get()
        && let Some(length) = t.catch::<exception::TypeError, _>(length(t, value))?
    {
        return Ok(length);
    }
    let Some(method) = ops::find_special(t, value, intern!("__length_hint__"))? else { return Ok(default) };
    let hint = t.catch::<exception::TypeError, _>(method.call(t, value, Args::default()))?;
    let Some(hint) = hint.filter(|hint| !hint.is_not_implemented()) else { return Ok(default) };
    if !number::is_int(&hint) {
        raise!(t, TypeError, "__length_hint__ must be an integer, not {}", hint.type_name());
    }
    usize::try_from(number::to_isize(t, &hint)?)
        .map_err(|_| error!(t, ValueError, "__length_hint__() should return >= 0"))
}

#[inline]
pub fn get_item(t: &Thread, container: &Value, key: &Value) -> PyResult {
    container.class().slots().get_item.get().unwrap_or(subscript_class)(t, container, key)
}

fn subscript_class(t: &Thread, object: &Value, key: &Value) -> PyResult {
    let Some(class) = object.downcast::<Type>() else {
        raise!(t, TypeError, "'{}' object is not subscriptable", object.type_name())
    };
    if class.is(Type::static_type()) {
        return GENERIC_ALIAS.get()(t, object, key);
    }
    match ops::find_attribute(t, object, intern!("__class_getitem__"))? {
        Some(method) if !method.is_none() => ops::call(t, &method, Args::new(std::slice::from_ref(key))),
        _ => raise!(t, TypeError, "type '{}' is not subscriptable", class.name()),
    }
}

/// `types.GenericAlias(class, item)`.
pub static GENERIC_ALIAS: Hook<BinaryFn> = Hook::empty();

#[inline]
pub fn set_item(t: &Thread, container: &Value, key: &Value, value: &Value) -> PyResult<()> {
    match container.class().slots().set_item.get() {
        Some(assign) => assign(t, container, key, Some(value)),
        None => raise!(t, TypeError, "'{}' object does not support item assignment", container.type_name()),
    }
}

pub fn delete_item(t: &Thread, container: &Value, key: &Value) -> PyResult<()> {
    let slots = container.class().slots();
    let Some(assign) = slots.set_item.get() else {
        let is_indexed = number::has_index(key)
            && (container.class().is_heap() || slots.has(SlotId::length) || slots.has(SlotId::contains));
        raise!(
            t,
            TypeError,
            "'{}' object {} support item deletion",
            container.type_name(),
            if is_indexed { "doesn't" } else { "does not" }
        );
    };
    assign(t, container, key, None)
}

/// `None` where `get_item` would raise `KeyError`.
#[inline]
pub fn find_item(t: &Thread, mapping: &Value, key: &Value) -> PyResult<Option<Value>> {
    match mapping.downcast_exact::<Dict>() {
        Some(dict) => dict.get(t, key),
        None => t.catch::<exception::KeyError, _>(get_item(t, mapping, key)),
    }
}

#[inline]
pub fn contains(t: &Thread, container: &Value, item: &Value) -> PyResult<bool> {
    container.class().slots().contains.get().unwrap_or(contains_by_iterating)(t, container, item)
}

pub fn contains_by_iterating(t: &Thread, container: &Value, item: &Value) -> PyResult<bool> {
    let Some(iterator) = t.catch::<exception::TypeError, _>(ops::iter(t, container))? else {
        raise!(t, TypeError, "argument of type '{}' is not a container or iterable", container.type_name());
    };
    while let Some(candidate) = ops::next(t, &iterator)? {
        if ops::same_or_equal(t, &candidate, item)? {
            return Ok(true);
        }
    }
    Ok(false)
}

#[inline]
pub fn is_sequence(value: &Value) -> bool {
    is_mapping(value) && !value.class().has_flag(flags::NOT_A_SEQUENCE)
}

#[inline]
pub fn is_mapping(value: &Value) -> bool {
    value.class().slots().has(SlotId::get_item)
}
