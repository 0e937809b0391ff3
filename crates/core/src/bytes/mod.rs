//! `bytes` and `bytearray`, laid out as CPython's.

use crate::prelude::*;

/// An immutable sequence of bytes.
#[class("bytes", subclassable, marked_by = BYTES_SUBCLASS, flag = MATCH_SELF)]
pub struct Bytes {
    header: Header,
}

impl Bytes {
    pub fn new(_bytes: &[u8]) -> Ref<Self> { todo!() }
    /// Zeroed bytes that `fill` writes before anything else sees them.
    pub fn build(_t: &Thread, _len: usize, _fill: impl FnOnce(&mut [u8])) -> PyResult<Ref<Self>> { todo!() }
    pub fn as_slice(&self) -> &[u8] { todo!() }
}

/// A mutable sequence of bytes.
#[class("bytearray", subclassable, unhashable, flag = MATCH_SELF)]
pub struct ByteArray {
    header: Header,
}

impl ByteArray {
    pub fn new(_bytes: &[u8]) -> Ref<Self> { todo!() }
}
