//! The generic operations, each with the full semantics of its Python spelling.

use crate::prelude::*;
use crate::types::Resumed;
pub use taipan_bytecode::BinaryOp;

pub fn call(_t: &Thread, _callable: &Value, _args: Args) -> PyResult { todo!() }
/// `callable(*positional, **keywords)`.
pub fn call_with_dict(_t: &Thread, _callable: &Value, _positional: &[Value], _keywords: Option<&Dict>) -> PyResult { todo!() }
pub fn call_method(_t: &Thread, _receiver: &Value, _name: &Str, _args: Args) -> PyResult { todo!() }
pub fn is_callable(_value: &Value) -> bool { todo!() }
/// A special method, looked up on the class and bound.
pub fn lookup_special(_t: &Thread, _object: &Value, _name: &Str) -> PyResult<Option<Value>> { todo!() }

pub fn get_attribute(_t: &Thread, _object: &Value, _name: &Str) -> PyResult { todo!() }
/// `None` where `get_attribute` would raise `AttributeError`.
pub fn find_attribute(_t: &Thread, _object: &Value, _name: &Str) -> PyResult<Option<Value>> { todo!() }
pub fn set_attribute(_t: &Thread, _object: &Value, _name: &Str, _value: &Value) -> PyResult<()> { todo!() }
pub fn delete_attribute(_t: &Thread, _object: &Value, _name: &Str) -> PyResult<()> { todo!() }
/// `object.__getattribute__`.
pub fn generic_get_attribute(_t: &Thread, _object: &Value, _name: &Str) -> PyResult { todo!() }
/// `object.__setattr__` and `object.__delattr__`.
pub fn generic_set_attribute(_t: &Thread, _object: &Value, _name: &Str, _value: Option<&Value>) -> PyResult<()> { todo!() }

pub fn is_instance(_t: &Thread, _object: &Value, _classes: &Value) -> PyResult<bool> { todo!() }
pub fn is_subclass(_t: &Thread, _class: &Value, _classes: &Value) -> PyResult<bool> { todo!() }

pub fn repr(_t: &Thread, _value: &Value) -> PyResult<Ref<Str>> { todo!() }
pub fn str(_t: &Thread, _value: &Value) -> PyResult<Ref<Str>> { todo!() }
pub fn ascii(_t: &Thread, _value: &Value) -> PyResult<Ref<Str>> { todo!() }
pub fn format(_t: &Thread, _value: &Value, _spec: &Str) -> PyResult<Ref<Str>> { todo!() }
pub fn hash(_t: &Thread, _value: &Value) -> PyResult<i64> { todo!() }
/// `object.__hash__`.
pub fn identity_hash(_value: &Value) -> i64 { todo!() }
pub fn truth(_t: &Thread, _value: &Value) -> PyResult<bool> { todo!() }

pub fn compare(_t: &Thread, _a: &Value, _b: &Value, _op: Comparison) -> PyResult { todo!() }
/// The truth of `compare`, with no shortcut for identity.
pub fn compare_truth(_t: &Thread, _a: &Value, _b: &Value, _op: Comparison) -> PyResult<bool> { todo!() }
/// `a is b or a == b`, as containers test.
pub fn same_or_equal(_t: &Thread, _a: &Value, _b: &Value) -> PyResult<bool> { todo!() }

/// Any operator of `BINARY_OP`, the in-place ones and subscription too.
pub fn binary(_t: &Thread, _op: BinaryOp, _a: &Value, _b: &Value) -> PyResult { todo!() }
pub fn add(_t: &Thread, _a: &Value, _b: &Value) -> PyResult { todo!() }
pub fn subtract(_t: &Thread, _a: &Value, _b: &Value) -> PyResult { todo!() }
pub fn multiply(_t: &Thread, _a: &Value, _b: &Value) -> PyResult { todo!() }
pub fn divmod(_t: &Thread, _a: &Value, _b: &Value) -> PyResult { todo!() }
pub fn power(_t: &Thread, _base: &Value, _exponent: &Value, _modulus: &Value) -> PyResult { todo!() }
pub fn negative(_t: &Thread, _value: &Value) -> PyResult { todo!() }
pub fn positive(_t: &Thread, _value: &Value) -> PyResult { todo!() }
pub fn absolute(_t: &Thread, _value: &Value) -> PyResult { todo!() }
pub fn invert(_t: &Thread, _value: &Value) -> PyResult { todo!() }

pub fn length(_t: &Thread, _value: &Value) -> PyResult<usize> { todo!() }
pub fn length_hint(_t: &Thread, _value: &Value, _default: usize) -> PyResult<usize> { todo!() }
pub fn get_item(_t: &Thread, _container: &Value, _key: &Value) -> PyResult { todo!() }
pub fn set_item(_t: &Thread, _container: &Value, _key: &Value, _value: &Value) -> PyResult<()> { todo!() }
pub fn delete_item(_t: &Thread, _container: &Value, _key: &Value) -> PyResult<()> { todo!() }
/// `None` where `get_item` would raise `KeyError`.
pub fn find_item(_t: &Thread, _mapping: &Value, _key: &Value) -> PyResult<Option<Value>> { todo!() }
pub fn contains(_t: &Thread, _container: &Value, _item: &Value) -> PyResult<bool> { todo!() }
pub fn is_sequence(_value: &Value) -> bool { todo!() }
pub fn is_mapping(_value: &Value) -> bool { todo!() }

pub fn iter(_t: &Thread, _iterable: &Value) -> PyResult { todo!() }
/// `None` is the end, with no exception pending.
pub fn next(_t: &Thread, _iterator: &Value) -> PyResult<Option<Value>> { todo!() }
/// Needs no iterator object for a list or a tuple.
pub fn for_each(_t: &Thread, _iterable: &Value, _visit: impl FnMut(Value) -> PyResult<()>) -> PyResult<()> { todo!() }
pub fn collect(_t: &Thread, _iterable: &Value) -> PyResult<Vec<Value>> { todo!() }
/// One step of `yield from` or `await`.
pub fn send(_t: &Thread, _receiver: &Value, _value: &Value) -> PyResult<Resumed> { todo!() }
