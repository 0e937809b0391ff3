//! The methods that an array shares with a list, and those about its memory.

use super::Array;
use crate::scalar::{clamp_position, resolve_index};
use taipan_core::prelude::*;
use taipan_core::slice;

/// Add an item at the end.
#[method(Array, "append(self, v, /)")]
fn append(t: &Thread, this: &Array, value: &Value) -> PyResult<()> {
    this.push(t, value)
}

/// Add the items of an iterable at the end. An array must have the same typecode.
#[method(Array, "extend(self, bb, /)")]
pub fn extend(t: &Thread, this: &Array, items: &Value) -> PyResult<()> {
    match items.downcast() {
        Some(other) if this.holds_same_type(other) => this.extend_from(t, other),
        Some(_) => raise!(t, TypeError, "can only extend with array of same kind"),
        None => ops::for_each(t, items, |value| this.push(t, &value)),
    }
}

/// Put an item before the one at position i.
#[method(Array, "insert(self, i, v, /)")]
fn insert(t: &Thread, this: &Array, position: isize, value: &Value) -> PyResult<()> {
    let item = this.item_type.encode(t, value)?;
    let position = clamp_position(position, this.len());
    this.splice(t, position..position, &item[..this.item_size()])
}

/// Remove the item at position i and return it.
#[method(Array, "pop(self, i=-1, /)")]
fn pop(t: &Thread, this: &Array, index: isize) -> PyResult {
    if this.len() == 0 {
        raise!(t, IndexError, "pop from empty array");
    }
    let Some(index) = resolve_index(index, this.len()) else { raise!(t, IndexError, "pop index out of range") };
    let item = this.get(t, index)?;
    this.splice(t, index..index + 1, &[]).map(|()| item.into())
}

/// Remove the first item that equals v.
#[method(Array, "remove(self, v, /)")]
fn remove(t: &Thread, this: &Array, value: &Value) -> PyResult<()> {
    match this.find(t, value, 0..usize::MAX)? {
        // The comparison may have shortened the array.
        Some(index) => this.splice(t, index.min(this.len())..(index + 1).min(this.len()), &[]),
        None => raise!(t, ValueError, "array.remove(x): x not in array"),
    }
}

/// Remove every item.
#[method(Array, "clear(self, /)")]
fn clear(t: &Thread, this: &Array) -> PyResult<()> {
    this.resize(t, 0)
}

/// Count the items that equal v.
#[method(Array, "count(self, v, /)")]
fn count(t: &Thread, this: &Array, value: &Value) -> PyResult<usize> {
    let (mut count, mut from) = (0, 0);
    while let Some(index) = this.find(t, value, from..usize::MAX)? {
        (count, from) = (count + 1, index + 1);
    }
    Ok(count)
}

/// Find the first item that equals v, or raise ValueError.
#[method(Array, "index(self, v, start=0, stop=sys.maxsize, /)")]
fn index(t: &Thread, this: &Array, value: &Value, start: &Value, stop: Option<&Value>) -> PyResult<usize> {
    let position =
        |bound| number::to_isize_clamped(t, &slice::exact_bound(t, bound)?).map(|it| clamp_position(it, this.len()));
    this.find(t, value, position(start)?..stop.map_or(Ok(usize::MAX), position)?)?
        .ok_or_else(|| error!(t, ValueError, "array.index(x): x not in array"))
}

/// Reverse the order of the items.
#[method(Array, "reverse(self, /)")]
fn reverse(this: &Array) {
    this.with_bytes_mut(|bytes| match this.item_size() {
        1 => bytes.reverse(),
        2 => bytes.as_chunks_mut::<2>().0.reverse(),
        4 => bytes.as_chunks_mut::<4>().0.reverse(),
        _ => bytes.as_chunks_mut::<8>().0.reverse(),
    });
}

/// Reverse the bytes of each item, which converts between the two byte orders.
#[method(Array, "byteswap(self, /)")]
fn swap_bytes(this: &Array) {
    this.with_bytes_mut(|bytes| match this.item_size() {
        1 => {}
        2 => bytes.as_chunks_mut::<2>().0.iter_mut().for_each(|item| item.reverse()),
        4 => bytes.as_chunks_mut::<4>().0.iter_mut().for_each(|item| item.reverse()),
        _ => bytes.as_chunks_mut::<8>().0.iter_mut().for_each(|item| item.reverse()),
    });
}

/// Make an array with the same items.
#[method(Array, "__copy__(self, /)")]
pub fn copy(t: &Thread, this: &Array) -> PyResult<Ref<Array>> {
    let copy = this.similar();
    this.with_bytes(|bytes| copy.extend(t, bytes)).map(|()| copy)
}

/// Make an array with the same items.
#[method(Array, "__deepcopy__(self, unused, /)")]
fn deep_copy(t: &Thread, this: &Array, _memo: &Value) -> PyResult<Ref<Array>> {
    copy(t, this)
}

/// Give the address of the items and their number.
#[method(Array, "buffer_info(self, /)")]
fn buffer_info(this: &Array) -> (usize, usize) {
    (this.address(), this.len())
}

/// Give the size of the array in memory, in bytes.
#[method(Array, "__sizeof__(self, /)")]
fn size_in_memory(this: &Array) -> usize {
    size_of::<Array>() + this.capacity() * this.item_size()
}
