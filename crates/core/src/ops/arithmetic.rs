//! Operators.

use super::BinaryOp;
use crate::prelude::*;
use crate::types::{C_RUNTIME, RepeatFn, SlotId, UnaryFn, flags};

/// The slots of an operator and of its in-place form.
#[inline]
pub fn slots_of(op: BinaryOp) -> (SlotId, SlotId) {
    match op.plain() {
        BinaryOp::Add => (SlotId::add, SlotId::inplace_add),
        BinaryOp::And => (SlotId::and, SlotId::inplace_and),
        BinaryOp::FloorDivide => (SlotId::floor_divide, SlotId::inplace_floor_divide),
        BinaryOp::Lshift => (SlotId::lshift, SlotId::inplace_lshift),
        BinaryOp::MatrixMultiply => (SlotId::matrix_multiply, SlotId::inplace_matrix_multiply),
        BinaryOp::Multiply => (SlotId::multiply, SlotId::inplace_multiply),
        BinaryOp::Remainder => (SlotId::remainder, SlotId::inplace_remainder),
        BinaryOp::Or => (SlotId::or, SlotId::inplace_or),
        BinaryOp::Power => (SlotId::power, SlotId::inplace_power),
        BinaryOp::Rshift => (SlotId::rshift, SlotId::inplace_rshift),
        BinaryOp::Subtract => (SlotId::subtract, SlotId::inplace_subtract),
        BinaryOp::TrueDivide => (SlotId::true_divide, SlotId::inplace_true_divide),
        BinaryOp::Xor => (SlotId::xor, SlotId::inplace_xor),
        _ => (SlotId::get_item, SlotId::get_item),
    }
}

/// The operands' functions for a slot in the order in which they are tried: the right one first if it is a subclass's.
#[inline(always)]
fn candidates<F>(a: &Type, b: &Type, id: SlotId, function: impl Fn(&Type) -> Option<F>) -> [Option<F>; 2] {
    match a.slots().agree(b.slots(), id) {
        true => [function(a), None],
        false if a.slots().has(id) && b.slots().has(id) && b.is_subtype(a) => [function(b), function(a)],
        false => [function(a), function(b)],
    }
}

/// Asks both operands, and declines if they do.
#[inline]
pub fn try_operator(t: &Thread, id: SlotId, a: &Value, b: &Value) -> PyResult {
    let [first, second] = candidates(a.class(), b.class(), id, |class| class.slots().binary(id));
    attempt!(first, t, a, b);
    attempt!(second, t, a, b);
    Ok(Value::not_implemented())
}

/// Any operator of `BINARY_OP`, the in-place ones and subscription too.
pub fn binary(t: &Thread, op: BinaryOp, a: &Value, b: &Value) -> PyResult {
    let (plain, inplace) = slots_of(op);
    match op {
        BinaryOp::Subscr => return ops::get_item(t, a, b),
        BinaryOp::Power => return power(t, a, b, &Value::none()),
        BinaryOp::InplacePower => return inplace_power(t, a, b, &Value::none()),
        _ if op.is_inplace() => attempt!(a.class().slots().binary(inplace), t, a, b),
        _ => {}
    }
    let result = try_operator(t, plain, a, b)?;
    if result.is_not_implemented() { sequence_operator(t, op, a, b) } else { Ok(result) }
}

/// As `binary`, for a caller that will release the operands that `are_dying` straight afterwards.
#[inline]
pub fn binary_consuming(t: &Thread, op: BinaryOp, a: &Value, b: &Value, are_dying: [bool; 2]) -> PyResult {
    let is_reusable =
        |operand: &Value| operand.header().is_some_and(|it| it.refcount() == 1 && it.class().has_flag(flags::FOREIGN));
    if are_dying[0] && is_reusable(a) || are_dying[1] && is_reusable(b) {
        return (C_RUNTIME.get().operate_on_temporaries)(t, op, [a, b], are_dying);
    }
    binary(t, op, a, b)
}

fn sequence_operator(t: &Thread, op: BinaryOp, a: &Value, b: &Value) -> PyResult {
    let (left, right) = (a.class().slots(), b.class().slots());
    match op {
        BinaryOp::InplaceAdd if let Some(concat) = left.inplace_concat.get() => concat(t, a, b),
        BinaryOp::Add | BinaryOp::InplaceAdd if let Some(concat) = left.concat.get() => concat(t, a, b),
        BinaryOp::InplaceMultiply if let Some(function) = left.inplace_repeat.get() => repeat(t, function, a, b),
        BinaryOp::Multiply | BinaryOp::InplaceMultiply if let Some(function) = left.repeat.get() => {
            repeat(t, function, a, b)
        }
        BinaryOp::Multiply | BinaryOp::InplaceMultiply if let Some(function) = right.repeat.get() => {
            repeat(t, function, b, a)
        }
        _ => Err(unsupported(t, op.text(), a, b)),
    }
}

fn repeat(t: &Thread, function: RepeatFn, sequence: &Value, count: &Value) -> PyResult {
    if !number::has_index(count) {
        raise!(t, TypeError, "can't multiply sequence by non-int of type '{}'", count.type_name());
    }
    function(t, sequence, number::to_index(t, count, exception::OverflowError::static_type())?)
}

#[cold]
fn unsupported(t: &Thread, operator: &str, a: &Value, b: &Value) -> Raised {
    error!(t, TypeError, "unsupported operand type(s) for {operator}: '{}' and '{}'", a.type_name(), b.type_name())
}

macro_rules! with_small_ints {
    ($($name:ident, $op:ident, $checked:ident;)*) => {$(
        #[inline]
        pub fn $name(t: &Thread, a: &Value, b: &Value) -> PyResult {
            let small = || Value::try_small(a.as_small()?.$checked(b.as_small()?)?);
            small().map_or_else(|| binary(t, BinaryOp::$op, a, b), Ok)
        }
    )*};
}

with_small_ints! {
    add, Add, checked_add;
    subtract, Subtract, checked_sub;
    multiply, Multiply, checked_mul;
}

pub fn divmod(t: &Thread, a: &Value, b: &Value) -> PyResult {
    let result = try_operator(t, SlotId::divmod, a, b)?;
    if result.is_not_implemented() { Err(unsupported(t, "divmod()", a, b)) } else { Ok(result) }
}

pub fn power(t: &Thread, base: &Value, exponent: &Value, modulus: &Value) -> PyResult {
    raise_to(t, base, exponent, modulus, "** or pow()")
}

pub fn inplace_power(t: &Thread, base: &Value, exponent: &Value, modulus: &Value) -> PyResult {
    attempt!(base.class().slots().inplace_power.get(), t, base, exponent, modulus);
    raise_to(t, base, exponent, modulus, "**=")
}

fn raise_to(t: &Thread, base: &Value, exponent: &Value, modulus: &Value, operator: &str) -> PyResult {
    let [first, second] = candidates(base.class(), exponent.class(), SlotId::power, |class| class.slots().power.get());
    attempt!(first, t, base, exponent, modulus);
    attempt!(second, t, base, exponent, modulus);
    if modulus.is_none() {
        return Err(unsupported(t, operator, base, exponent));
    }
    let slots = modulus.class().slots();
    let is_untried = [base, exponent].iter().all(|operand| !operand.class().slots().agree(slots, SlotId::power));
    attempt!(slots.power.get().filter(|_| is_untried), t, base, exponent, modulus);
    let [a, b, c] = [base, exponent, modulus].map(Value::type_name);
    raise!(t, TypeError, "unsupported operand type(s) for {operator}: '{a}', '{b}', '{c}'")
}

fn unary(t: &Thread, function: Option<UnaryFn>, value: &Value, operator: &str) -> PyResult {
    match function {
        Some(function) => function(t, value),
        None => raise!(t, TypeError, "bad operand type for {operator}: '{}'", value.type_name()),
    }
}

pub fn negative(t: &Thread, value: &Value) -> PyResult {
    unary(t, value.class().slots().negative.get(), value, "unary -")
}

pub fn positive(t: &Thread, value: &Value) -> PyResult {
    unary(t, value.class().slots().positive.get(), value, "unary +")
}

pub fn absolute(t: &Thread, value: &Value) -> PyResult {
    unary(t, value.class().slots().absolute.get(), value, "abs()")
}

pub fn invert(t: &Thread, value: &Value) -> PyResult {
    unary(t, value.class().slots().invert.get(), value, "unary ~")
}
