//! Tuples, laid out as CPython's.

use crate::prelude::*;

/// An immutable sequence.
#[class("tuple", subclassable, marked_by = TUPLE_SUBCLASS, flag = SEQUENCE, flag = MATCH_SELF)]
pub struct Tuple {
    header: Header,
}

/// A `Ref<Tuple>` of items that are `Into<Value>`.
#[macro_export]
macro_rules! tuple {
    ($($item:expr),* $(,)?) => {
        $crate::Tuple::from_array([$(::core::convert::Into::<$crate::Value>::into($item)),*])
    };
}

impl Tuple {
    pub fn empty() -> &'static Self { todo!() }
    pub fn from_array<const N: usize>(_items: [Value; N]) -> Ref<Self> { todo!() }
    pub fn from_vec(_items: Vec<Value>) -> Ref<Self> { todo!() }
    pub fn from_slice(_items: &[Value]) -> Ref<Self> { todo!() }
    /// `item` is called with each index in turn, and must not run Python.
    pub fn from_fn(_len: usize, _item: impl FnMut(usize) -> Value) -> Ref<Self> { todo!() }
    /// `tuple(iterable)`.
    pub fn from_iterable(_t: &Thread, _iterable: &Value) -> PyResult<Ref<Self>> { todo!() }
    pub fn as_slice(&self) -> &[Value] { todo!() }
    pub fn len(&self) -> usize { todo!() }
    pub fn is_empty(&self) -> bool { self.len() == 0 }
}
