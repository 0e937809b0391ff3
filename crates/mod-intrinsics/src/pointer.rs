//! What a `void*` is in Python. It is no int, so that a stray number cannot be passed for one.

use std::mem::offset_of;

use taipan_core::prelude::*;

/// An address that a library gave out. A null pointer is None instead.
#[class("taipan.intrinsics.Pointer")]
pub struct Pointer {
    header: Header,
    pub(crate) address: u64,
}

impl Pointer {
    pub const ADDRESS_OFFSET: usize = offset_of!(Self, address);

    pub fn or_none(address: u64) -> Value {
        (address != 0).then(|| Self { header: Header::new(), address }.allocate()).into()
    }
}

#[slot(Pointer, new, "Pointer(address, /)")]
fn new(t: &Thread, _class: &Type, address: &Value) -> PyResult {
    match number::to_u64(t, &number::index(t, address)?)? {
        0 => raise!(t, ValueError, "a Pointer cannot be null: use None"),
        address => Ok(Pointer::or_none(address)),
    }
}

/// The address, as an int.
#[getter(Pointer, "address")]
fn address(this: &Pointer) -> u64 {
    this.address
}

#[slot(Pointer, repr)]
fn repr(this: &Pointer) -> String {
    format!("Pointer({:#x})", this.address)
}

#[slot(Pointer, hash)]
fn hash(t: &Thread, this: &Pointer) -> PyResult<i64> {
    ops::hash(t, &this.address.rotate_right(4).into())
}

#[slot(Pointer, compare)]
fn compare(this: &Pointer, other: &Value, op: Comparison) -> Value {
    match other.downcast::<Pointer>().filter(|_| op.is_equality()) {
        Some(other) => op.holds(&this.address, &other.address).into(),
        None => Value::not_implemented(),
    }
}
