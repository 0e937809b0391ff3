//! Numbers. Most ints and floats are immediates, which have no payload: ask this module instead of downcasting.

use crate::Static;
use crate::prelude::*;
pub use taipan_numeric::BigInt;

/// An integer of any size.
#[class("int", subclassable, marked_by = INT_SUBCLASS, flag = MATCH_SELF)]
pub struct BoxedInt {
    header: Header,
}

/// A double-precision number.
#[class("float", subclassable, flag = MATCH_SELF)]
pub struct BoxedFloat {
    header: Header,
    pub value: f64,
}

/// A complex number.
#[class("complex", subclassable)]
pub struct Complex {
    header: Header,
    pub real: f64,
    pub imaginary: f64,
}

/// Names the class `int`, whose methods take a `&Value`.
pub struct Int;
/// Names the class `float`, whose methods take a `&Value`.
pub struct Float;

impl NativeClass for Int {
    const TYPE: Static<Type> = BoxedInt::TYPE;
}

impl NativeClass for Float {
    const TYPE: Static<Type> = BoxedFloat::TYPE;
}

/// True or False.
#[class("bool", base = Int)]
pub struct Bool;

#[unsafe(export_name = "_Py_TrueStruct")]
pub static TRUE: Global<BoxedInt> = Global::new(BoxedInt { header: Header::immortal(Bool::TYPE) });
#[unsafe(export_name = "_Py_FalseStruct")]
pub static FALSE: Global<BoxedInt> = Global::new(BoxedInt { header: Header::immortal(Bool::TYPE) });

/// Boxes an int whether or not it would fit an immediate.
pub fn box_int(_number: i128) -> Value { todo!() }
/// Boxes a float whether or not it would fit an immediate.
pub fn box_float(_number: f64) -> Value { todo!() }
pub fn from_big(_number: BigInt) -> Value { todo!() }
/// Whether this is an instance of `int`.
pub fn is_int(_value: &Value) -> bool { todo!() }
/// The number in any instance of `int`.
pub fn as_big(_value: &Value) -> Option<BigInt> { todo!() }
/// The number in any instance of `int`, if it fits.
pub fn as_i64(_value: &Value) -> Option<i64> { todo!() }
/// The number in any instance of `float`.
pub fn as_f64(_value: &Value) -> Option<f64> { todo!() }
pub fn has_index(_value: &Value) -> bool { todo!() }
/// `operator.index`: an exact int.
pub fn index(_t: &Thread, _value: &Value) -> PyResult { todo!() }
/// `int(value)`.
pub fn to_int(_t: &Thread, _value: &Value) -> PyResult { todo!() }
/// Through `__index__`, with an `OverflowError` if it does not fit; likewise the next three.
pub fn to_i32(_t: &Thread, _value: &Value) -> PyResult<i32> { todo!() }
pub fn to_i64(_t: &Thread, _value: &Value) -> PyResult<i64> { todo!() }
pub fn to_u64(_t: &Thread, _value: &Value) -> PyResult<u64> { todo!() }
pub fn to_isize(_t: &Thread, _value: &Value) -> PyResult<isize> { todo!() }
/// Through `__index__`, clamped to the range.
pub fn to_isize_clamped(_t: &Thread, _value: &Value) -> PyResult<isize> { todo!() }
/// Through `__index__`, with `class` for "cannot fit 'int' into an index-sized integer".
pub fn to_index(_t: &Thread, _value: &Value, _class: &Type) -> PyResult<isize> { todo!() }
/// Through `__float__` or `__index__`.
pub fn to_f64(_t: &Thread, _value: &Value) -> PyResult<f64> { todo!() }
