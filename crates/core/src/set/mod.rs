//! Storage for `set` and `frozenset`.

use crate::prelude::*;

/// An unordered collection of distinct items.
#[class("set", subclassable, weakref, unhashable, flag = MATCH_SELF)]
pub struct Set {
    header: Header,
}

/// An immutable set.
#[class("frozenset", subclassable, weakref, flag = MATCH_SELF)]
pub struct FrozenSet {
    header: Header,
}

impl Set {
    pub fn new() -> Ref<Self> { todo!() }
    pub fn len(&self) -> usize { todo!() }
    pub fn is_empty(&self) -> bool { self.len() == 0 }
    pub fn add(&self, _t: &Thread, _item: Value) -> PyResult<()> { todo!() }
    pub fn discard(&self, _t: &Thread, _item: &Value) -> PyResult<bool> { todo!() }
    pub fn contains(&self, _t: &Thread, _item: &Value) -> PyResult<bool> { todo!() }
    pub fn update(&self, _t: &Thread, _iterable: &Value) -> PyResult<()> { todo!() }
}

impl FrozenSet {
    pub fn from_items(_t: &Thread, _items: &[Value]) -> PyResult<Ref<Self>> { todo!() }
}
