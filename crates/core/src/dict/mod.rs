//! Insertion-ordered storage for `dict`.

use crate::prelude::*;

/// A mutable mapping that keeps the order of insertion.
#[class("dict", subclassable, unhashable, marked_by = DICT_SUBCLASS, flag = MAPPING, flag = MATCH_SELF, flag = NOT_A_SEQUENCE)]
pub struct Dict {
    header: Header,
}

impl Dict {
    pub fn new() -> Ref<Self> { todo!() }
    pub fn with_capacity(_capacity: usize) -> Ref<Self> { todo!() }
    pub fn len(&self) -> usize { todo!() }
    pub fn is_empty(&self) -> bool { self.len() == 0 }
    pub fn get(&self, _t: &Thread, _key: &Value) -> PyResult<Option<Value>> { todo!() }
    pub fn contains(&self, _t: &Thread, _key: &Value) -> PyResult<bool> { todo!() }
    pub fn set(&self, _t: &Thread, _key: Value, _value: Value) -> PyResult<()> { todo!() }
    pub fn remove(&self, _t: &Thread, _key: &Value) -> PyResult<Option<Value>> { todo!() }
    /// The `_str` methods are for namespaces: they compare string keys by their text alone, so they run no `__eq__`.
    pub fn get_str(&self, _key: &Str) -> Option<Value> { todo!() }
    pub fn set_str(&self, _key: &Str, _value: Value) { todo!() }
    pub fn remove_str(&self, _key: &Str) -> Option<Value> { todo!() }
    /// The entry at or after `position`, which starts at zero and is moved past it. Safe while the dict changes.
    pub fn next_entry(&self, _position: &mut usize) -> Option<(Value, Value)> { todo!() }
    pub fn entries(&self) -> impl Iterator<Item = (Value, Value)> {
        let mut position = 0;
        std::iter::from_fn(move || self.next_entry(&mut position))
    }
    pub fn copy(&self) -> Ref<Self> { todo!() }
    pub fn clear(&self) { todo!() }
    /// Adds the items of a dict, or of anything with `keys`.
    pub fn update(&self, _t: &Thread, _mapping: &Value) -> PyResult<()> { todo!() }

    /// Names this dict's present keys and where their values lie. No other dict or state has the same number.
    /// Zero while none is assigned; adding or removing a key, or moving the entries, resets it.
    pub fn keys_version(&self) -> u32 { todo!() }
    /// Assigns a version if there is none. Zero if the numbers have run out or a key is not an exact string.
    pub fn ensure_keys_version(&self) -> u32 { todo!() }
    /// Where the value of `key` lies, for as long as the keys' version stands. Writing there bypasses watchpoints.
    pub fn value_address(&self, _key: &Str) -> Option<std::ptr::NonNull<Value>> { todo!() }
    /// While set, every change is announced to `watch::dict_will_change`.
    pub fn watched(&self) -> &std::cell::Cell<bool> { todo!() }
}
