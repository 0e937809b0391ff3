//! Weak proxies, which pass each operation on to their referent.

use taipan_core::ops::BinaryOp;
use taipan_core::prelude::*;
use taipan_core::weakref::{CallableProxy, Proxy, WeakRef};

/// The referent of a proxy; any other value stands for itself.
fn unwrap(t: &Thread, value: &Value) -> PyResult {
    let Some(proxy) = WeakRef::of_proxy(value) else { return Ok(value.clone()) };
    proxy.upgrade().ok_or_else(|| error!(t, ReferenceError, "weakly-referenced object no longer exists"))
}

/// Gives each function to both classes of proxy, as the slot of its name.
macro_rules! slots {
    ($(fn $name:ident($t:ident $(, $parameter:ident: $ty:ty)*) -> $result:ty $body:block)*) => {$(
        #[slot(Proxy, $name)]
        #[slot(CallableProxy, $name)]
        fn $name(t: &Thread $(, $parameter: $ty)*) -> $result {
            let $t = t;
            $body
        }
    )*};
}

macro_rules! unary_slots {
    ($($name:ident: $operation:path,)*) => {
        slots! {$(
            fn $name(t, this: &Value) -> PyResult { $operation(t, &unwrap(t, this)?).map(Value::from) }
        )*}
    };
}

macro_rules! binary_slots {
    ($($name:ident: $op:ident,)*) => {
        slots! {$(
            fn $name(t, a: &Value, b: &Value) -> PyResult { binary(t, BinaryOp::$op, a, b) }
        )*}
    };
}

#[inline(never)]
fn binary(t: &Thread, op: BinaryOp, a: &Value, b: &Value) -> PyResult {
    ops::binary(t, op, &unwrap(t, a)?, &unwrap(t, b)?)
}

unary_slots! {
    str: ops::str, iter: ops::iter, negative: ops::negative, positive: ops::positive, absolute: ops::absolute,
    invert: ops::invert, to_int: number::to_int, to_float: number::to_float, index: number::index,
}

binary_slots! {
    add: Add, subtract: Subtract, multiply: Multiply, matrix_multiply: MatrixMultiply, true_divide: TrueDivide,
    floor_divide: FloorDivide, remainder: Remainder, lshift: Lshift, rshift: Rshift, and: And, or: Or, xor: Xor,
    inplace_add: InplaceAdd, inplace_subtract: InplaceSubtract, inplace_multiply: InplaceMultiply,
    inplace_matrix_multiply: InplaceMatrixMultiply, inplace_true_divide: InplaceTrueDivide,
    inplace_floor_divide: InplaceFloorDivide, inplace_remainder: InplaceRemainder, inplace_lshift: InplaceLshift,
    inplace_rshift: InplaceRshift, inplace_and: InplaceAnd, inplace_or: InplaceOr, inplace_xor: InplaceXor,
    get_item: Subscr,
}

slots! {
    fn repr(_t, this: &Value) -> String {
        crate::weakref::describe("weakproxy", WeakRef::of_proxy(this).expect("the receiver is a proxy"), "")
    }

    fn get_attribute(t, this: &Value, name: &Str) -> PyResult {
        ops::get_attribute(t, &unwrap(t, this)?, name)
    }

    fn set_attribute(t, this: &Value, name: &Str, value: Option<&Value>) -> PyResult<()> {
        let referent = unwrap(t, this)?;
        value.map_or_else(|| ops::delete_attribute(t, &referent, name), |value| ops::set_attribute(t, &referent, name, value))
    }

    fn set_item(t, this: &Value, key: &Value, value: Option<&Value>) -> PyResult<()> {
        let referent = unwrap(t, this)?;
        value.map_or_else(|| ops::delete_item(t, &referent, key), |value| ops::set_item(t, &referent, key, value))
    }

    fn compare(t, a: &Value, b: &Value, op: Comparison) -> PyResult {
        ops::compare(t, &unwrap(t, a)?, &unwrap(t, b)?, op)
    }

    fn truth(t, this: &Value) -> PyResult<bool> {
        ops::truth(t, &unwrap(t, this)?)
    }

    fn length(t, this: &Value) -> PyResult<usize> {
        ops::length(t, &unwrap(t, this)?)
    }

    fn contains(t, this: &Value, item: &Value) -> PyResult<bool> {
        ops::contains(t, &unwrap(t, this)?, item)
    }

    fn divmod(t, a: &Value, b: &Value) -> PyResult {
        ops::divmod(t, &unwrap(t, a)?, &unwrap(t, b)?)
    }

    fn power(t, base: &Value, exponent: &Value, modulus: &Value) -> PyResult {
        ops::power(t, &unwrap(t, base)?, &unwrap(t, exponent)?, &unwrap(t, modulus)?)
    }

    fn inplace_power(t, base: &Value, exponent: &Value, _modulus: &Value) -> PyResult {
        binary(t, BinaryOp::InplacePower, base, exponent)
    }

    fn next(t, this: &Value) -> PyResult<Option<Value>> {
        let referent = unwrap(t, this)?;
        if referent.class().slots().next.get().is_none() {
            raise!(t, TypeError, "Weakref proxy referenced a non-iterator '{}' object", referent.type_name());
        }
        ops::next(t, &referent)
    }
}

#[slot(CallableProxy, call)]
fn call(t: &Thread, this: &Value, args: Args) -> PyResult {
    ops::call(t, &unwrap(t, this)?, args)
}

#[method(Proxy, "__bytes__(self, /)")]
fn to_bytes(t: &Thread, this: &Value) -> PyResult {
    call_method!(t, &unwrap(t, this)?, "__bytes__")
}

#[method(Proxy, "__reversed__(self, /)")]
fn reversed(t: &Thread, this: &Value) -> PyResult {
    call_method!(t, &unwrap(t, this)?, "__reversed__")
}
