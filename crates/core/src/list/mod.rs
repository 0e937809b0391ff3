//! Lists, laid out as CPython's.

use crate::prelude::*;

/// A mutable sequence.
#[class("list", subclassable, unhashable, marked_by = LIST_SUBCLASS, flag = SEQUENCE, flag = MATCH_SELF)]
pub struct List {
    header: Header,
}

impl List {
    pub fn new() -> Ref<Self> { todo!() }
    pub fn from_vec(_items: Vec<Value>) -> Ref<Self> { todo!() }
    /// `item` is called with each index in turn, and must not run Python.
    pub fn from_fn(_len: usize, _item: impl FnMut(usize) -> Value) -> Ref<Self> { todo!() }
    pub fn len(&self) -> usize { todo!() }
    pub fn is_empty(&self) -> bool { self.len() == 0 }
    pub fn get(&self, _index: usize) -> Option<Value> { todo!() }
    /// Stores `item` and returns the old one, or hands `item` back if the index is out of range.
    pub fn replace(&self, _index: usize, _item: Value) -> Result<Value, Value> { todo!() }
    pub fn push(&self, _item: Value) { todo!() }
    pub fn pop(&self) -> Option<Value> { todo!() }
    pub fn insert(&self, _index: usize, _item: Value) { todo!() }
    pub fn extend(&self, _t: &Thread, _iterable: &Value) -> PyResult<()> { todo!() }
    pub fn clear(&self) { todo!() }
    pub fn to_vec(&self) -> Vec<Value> { todo!() }
    pub fn to_tuple(&self) -> Ref<Tuple> { todo!() }
    pub fn sort(&self, _t: &Thread, _key: Option<&Value>, _reverse: bool) -> PyResult<()> { todo!() }
}
