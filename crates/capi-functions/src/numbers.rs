//! The number protocol.

use crate::prelude::*;
use taipan_core::import::import_attribute;
use taipan_core::ops::BinaryOp;
use taipan_core::types::SlotId;
use taipan_core::{Complex, Int};

macro_rules! operators {
    ($($name:ident $op:ident,)*) => {$(
        #[export]
        fn $name(t: &Thread, a: &Value, b: &Value) -> PyResult {
            ops::binary(t, BinaryOp::$op, a, b)
        }
    )*};
}

operators! {
    PyNumber_MatrixMultiply MatrixMultiply,
    PyNumber_FloorDivide FloorDivide,
    PyNumber_TrueDivide TrueDivide,
    PyNumber_Remainder Remainder,
    PyNumber_Lshift Lshift,
    PyNumber_Rshift Rshift,
    PyNumber_And And,
    PyNumber_Xor Xor,
    PyNumber_Or Or,
    PyNumber_InPlaceAdd InplaceAdd,
    PyNumber_InPlaceSubtract InplaceSubtract,
    PyNumber_InPlaceMultiply InplaceMultiply,
    PyNumber_InPlaceMatrixMultiply InplaceMatrixMultiply,
    PyNumber_InPlaceFloorDivide InplaceFloorDivide,
    PyNumber_InPlaceTrueDivide InplaceTrueDivide,
    PyNumber_InPlaceRemainder InplaceRemainder,
    PyNumber_InPlaceLshift InplaceLshift,
    PyNumber_InPlaceRshift InplaceRshift,
    PyNumber_InPlaceAnd InplaceAnd,
    PyNumber_InPlaceXor InplaceXor,
    PyNumber_InPlaceOr InplaceOr,
}

/// Exports operations of the core as they are.
macro_rules! operations {
    ($($name:ident($($operand:ident),+) = $operation:path;)*) => {$(
        #[export]
        fn $name(t: &Thread, $($operand: &Value),+) -> PyResult {
            $operation(t, $($operand),+)
        }
    )*};
}

operations! {
    PyNumber_Add(a, b) = ops::add;
    PyNumber_Subtract(a, b) = ops::subtract;
    PyNumber_Multiply(a, b) = ops::multiply;
    PyNumber_Divmod(a, b) = ops::divmod;
    PyNumber_Power(base, exponent, modulus) = ops::power;
    PyNumber_InPlacePower(base, exponent, modulus) = ops::inplace_power;
    PyNumber_Negative(operand) = ops::negative;
    PyNumber_Positive(operand) = ops::positive;
    PyNumber_Absolute(operand) = ops::absolute;
    PyNumber_Invert(operand) = ops::invert;
}

#[export]
fn PyNumber_Check(object: Option<Borrowed>) -> bool {
    object
        .is_some_and(|it| number::is_real(&it) || it.class().slots().has(SlotId::to_int) || it.is_instance::<Complex>())
}

#[export]
fn PyIndex_Check(object: Borrowed) -> bool {
    number::has_index(&object)
}

// These three give an object that is of the class already back as it is, and not another box of its number.

#[export(_PyNumber_Index)]
fn PyNumber_Index(t: &Thread, object: Borrowed) -> PyResult {
    if object.is_exactly::<Int>() { Ok(object.to_value()) } else { number::index(t, &object) }
}

#[export]
fn PyNumber_Long(t: &Thread, object: Borrowed) -> PyResult {
    if object.is_exactly::<Int>() { Ok(object.to_value()) } else { number::to_int(t, &object) }
}

#[export]
fn PyNumber_Float(t: &Thread, object: Borrowed) -> PyResult {
    number::to_float(t, &object)
}

/// Without a class to raise, a number that is out of range is clamped.
#[export]
fn PyNumber_AsSsize_t(t: &Thread, object: &Value, class: Option<&Type>) -> PyResult<isize> {
    class.map_or_else(|| number::to_isize_clamped(t, object), |class| number::to_index(t, object, class))
}

#[export]
fn PyNumber_ToBase(t: &Thread, object: &Value, base: c_int) -> PyResult {
    let function = match base {
        2 => "bin",
        8 => "oct",
        10 => return Ok(number::int_to_decimal(t, &number::index(t, object)?)?.into()),
        16 => "hex",
        _ => raise!(t, SystemError, "PyNumber_ToBase: base must be 2, 8, 10 or 16"),
    };
    call!(t, &import_attribute(t, "builtins", function)?, object)
}
