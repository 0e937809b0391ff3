//! The types of item that an array can hold.

use crate::scalar::{self, Fault, MAX_ITEM_SIZE};
use std::ffi::{CStr, c_int};
use taipan_core::prelude::*;
use taipan_numeric::packing::{ByteOrder, Scalar};

/// Starts as CPython's `arraydescr`.
#[repr(C)]
pub struct ItemType {
    pub typecode: u8,
    c_item_size: c_int,
    pub scalar: Scalar,
    pub format: &'static CStr,
}

/// The bytes of one item, and then padding.
pub type Encoded = [u8; MAX_ITEM_SIZE];

const fn item_type(typecode: u8, format: &'static CStr) -> ItemType {
    let scalar = Scalar::native(if matches!(typecode, b'u' | b'w') { b'I' } else { typecode }).expect("a native code");
    ItemType { typecode, c_item_size: scalar.size as c_int, scalar, format }
}

pub static ITEM_TYPES: [ItemType; 14] = [
    item_type(b'b', c"b"),
    item_type(b'B', c"B"),
    item_type(b'u', c"w"),
    item_type(b'w', c"w"),
    item_type(b'h', c"h"),
    item_type(b'H', c"H"),
    item_type(b'i', c"i"),
    item_type(b'I', c"I"),
    item_type(b'l', c"l"),
    item_type(b'L', c"L"),
    item_type(b'q', c"q"),
    item_type(b'Q', c"Q"),
    item_type(b'f', c"f"),
    item_type(b'd', c"d"),
];

/// The code point in a string of one character. `subject` is what an error calls the value.
pub fn character(t: &Thread, value: &Value, subject: &str) -> PyResult<u32> {
    match value.downcast::<Str>() {
        Some(text) if text.len() == 1 => Ok(text.as_text().at(0)),
        Some(text) => {
            raise!(t, TypeError, "{subject} must be a unicode character, not a string of length {}", text.len())
        }
        None => raise!(t, TypeError, "{subject} must be a unicode character, not {}", value.class().full_name()),
    }
}

impl ItemType {
    pub fn named(typecode: u32) -> Option<&'static Self> {
        ITEM_TYPES.iter().find(|known| u32::from(known.typecode) == typecode)
    }

    #[inline]
    pub fn is_text(&self) -> bool {
        matches!(self.typecode, b'u' | b'w')
    }

    pub fn name(&self) -> Ref<Str> {
        Str::from_code_point(self.typecode.into())
    }

    #[inline(always)]
    pub fn decode(&self, t: &Thread, bytes: &[u8]) -> PyResult {
        if !self.is_text() {
            return Ok(scalar::decode(self.scalar.kind, ByteOrder::NATIVE, bytes));
        }
        match ByteOrder::NATIVE.read(bytes) as u32 {
            code if code <= char::MAX.into() => Ok(Str::from_code_point(code).into()),
            _ => raise!(t, ValueError, "chr() arg not in range(0x110000)"),
        }
    }

    /// Can run Python, and so change any array.
    #[inline]
    pub fn encode(&self, t: &Thread, value: &Value) -> PyResult<Encoded> {
        let mut encoded = Encoded::default();
        let out = &mut encoded[..self.scalar.size.into()];
        if self.is_text() {
            ByteOrder::NATIVE.write(character(t, value, "array item")?.into(), out);
            return Ok(encoded);
        }
        match scalar::encode(t, self.scalar, ByteOrder::NATIVE, value, out) {
            Err(Fault::OutOfRange(number)) => Err(self.out_of_range(t, number)),
            Err(Fault::Raised) => Err(Raised),
            _ => Ok(encoded),
        }
    }

    /// The message names the widest C type on the way to this one that the number fails to fit.
    #[cold]
    fn out_of_range(&self, t: &Thread, number: i128) -> Raised {
        let c_type = match self.typecode {
            b'Q' if number < 0 => return error!(t, OverflowError, "can't convert negative int to unsigned"),
            b'q' | b'Q' => return error!(t, OverflowError, "int too big to convert"),
            b'I' | b'L' if number < 0 => {
                return error!(t, OverflowError, "can't convert negative value to unsigned int");
            }
            b'I' if u64::try_from(number).is_ok() => "unsigned int",
            b'I' | b'L' => return error!(t, OverflowError, "Python int too large to convert to C unsigned long"),
            _ if i64::try_from(number).is_err() => {
                return error!(t, OverflowError, "Python int too large to convert to C long");
            }
            b'B' => "unsigned byte integer",
            b'b' if i16::try_from(number).is_ok() => "signed char",
            b'b' | b'h' => "signed short integer",
            b'H' if i32::try_from(number).is_ok() => "unsigned short",
            _ => "signed integer",
        };
        error!(
            t,
            OverflowError,
            "{c_type} is {}",
            if number < 0 { "less than minimum" } else { "greater than maximum" }
        )
    }
}
