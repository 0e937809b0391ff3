//! Named tuples that native modules define.

use crate::prelude::*;

/// Describes a class that is made on first use. It lives in a static.
pub struct StructSeq {}

impl StructSeq {
    /// `name` has the module in front. The first `visible` fields are the tuple's items; a field named "" has no attribute.
    pub const fn new(_name: &'static str, _doc: &'static str, _fields: &'static [&'static str], _visible: usize) -> Self { Self {} }
    /// Python code cannot make instances.
    pub const fn sealed(self) -> Self { self }
    pub fn class(&'static self) -> &'static Type { todo!() }
    /// Takes one value for each field.
    pub fn make(&'static self, _values: Vec<Value>) -> Value { todo!() }
}
