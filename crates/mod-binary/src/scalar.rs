//! Converting between objects and machine values. Each client has its own words for a value that does not fit.

use taipan_core::prelude::*;
use taipan_numeric::packing::{ByteOrder, Kind, Scalar};
use taipan_numeric::{Complex, Error};

/// The size of the largest scalar that an array or a view can hold.
pub const MAX_ITEM_SIZE: usize = 8;

pub enum Fault {
    /// The conversion to a number raised an exception.
    Raised,
    /// This integer, clamped, is outside the type's range.
    OutOfRange(i128),
    /// The float is too large for the type. In single precision an infinity was written for it.
    TooLarge(Error),
    NotOneByte,
    NotBytes,
}

impl From<Raised> for Fault {
    fn from(_: Raised) -> Self {
        Self::Raised
    }
}

#[inline(always)]
pub fn decode(kind: Kind, order: ByteOrder, bytes: &[u8]) -> Value {
    match kind {
        Kind::Unsigned if bytes.len() <= size_of::<u32>() => (order.read(bytes) as u32).into(),
        Kind::Signed => order.read_signed(bytes).into(),
        Kind::Unsigned | Kind::Pointer => order.read(bytes).into(),
        Kind::Float => order.read_float(bytes).into(),
        _ => decode_other(kind, order, bytes),
    }
}

fn decode_other(kind: Kind, order: ByteOrder, bytes: &[u8]) -> Value {
    match (kind, bytes) {
        (Kind::Bool, _) => (bytes != [0]).into(),
        (Kind::Complex, _) => {
            let (re, im) = bytes.split_at(bytes.len() / 2);
            Complex::new(order.read_float(re), order.read_float(im)).into()
        }
        (Kind::Pascal, [len, content @ ..]) => Bytes::new(&content[..content.len().min((*len).into())]).into(),
        _ => Bytes::new(bytes).into(),
    }
}

/// Writes over zeroed bytes. The conversion can run Python, so `out` must not be memory that Python can move.
#[inline(always)]
pub fn encode(t: &Thread, scalar: Scalar, order: ByteOrder, value: &Value, out: &mut [u8]) -> Result<(), Fault> {
    match scalar.kind {
        Kind::Signed | Kind::Unsigned | Kind::Pointer => match value.as_small() {
            Some(small) => encode_integer(scalar, order, small.into(), out),
            None => encode_integer(scalar, order, number::to_i128_clamped(t, value)?, out),
        },
        Kind::Float => encode_float(order, number::to_f64(t, value)?, out),
        kind => encode_other(t, kind, order, value, out),
    }
}

#[inline(always)]
fn encode_integer(scalar: Scalar, order: ByteOrder, number: i128, out: &mut [u8]) -> Result<(), Fault> {
    let (least, greatest) = scalar.limits();
    order.write(number as u64, out);
    if (least..=greatest).contains(&number) { Ok(()) } else { Err(Fault::OutOfRange(number)) }
}

#[inline]
fn encode_float(order: ByteOrder, number: f64, out: &mut [u8]) -> Result<(), Fault> {
    order.write_float(number, out).map_err(|error| {
        order.write((number as f32).to_bits().into(), out);
        Fault::TooLarge(error)
    })
}

fn encode_other(t: &Thread, kind: Kind, order: ByteOrder, value: &Value, out: &mut [u8]) -> Result<(), Fault> {
    match kind {
        Kind::Bool => out[0] = ops::truth(t, value)?.into(),
        Kind::Char => match value.downcast::<Bytes>().ok_or(Fault::NotBytes)?.as_slice() {
            [byte] => out[0] = *byte,
            _ => return Err(Fault::NotOneByte),
        },
        Kind::Complex => {
            let number = number::to_complex(t, value)?;
            for (part, out) in [number.re, number.im].into_iter().zip(out.chunks_mut(out.len() / 2)) {
                // A part that is too large is kept as the infinity that was written for it.
                encode_float(order, part, out).ok();
            }
        }
        _ if !value.is_instance::<Bytes>() && !value.is_instance::<ByteArray>() => return Err(Fault::NotBytes),
        _ => {
            let source = Buffer::readable(t, value)?;
            let (prefix, content) = out.split_at_mut(usize::from(kind == Kind::Pascal).min(out.len()));
            let len = content.len().min(source.len());
            content[..len].copy_from_slice(&source.as_slice()[..len]);
            prefix.fill(len.try_into().unwrap_or(u8::MAX));
        }
    }
    Ok(())
}

/// Fills an item of 1, 2, 4 or 8 bytes from the start of `source`. Constant lengths make each copy a single store.
#[inline]
pub fn copy_item(source: &[u8], item: &mut [u8]) {
    match item.len() {
        1 => item[0] = source[0],
        2 => item.copy_from_slice(&source[..2]),
        4 => item.copy_from_slice(&source[..4]),
        _ => item.copy_from_slice(&source[..8]),
    }
}

/// A position counted from the end if it is negative, clamped to `0..=len`.
pub fn clamp_position(position: isize, len: usize) -> usize {
    if position < 0 { len.saturating_add_signed(position) } else { (position as usize).min(len) }
}

/// An index counted from the end if it is negative, provided that it is below `len`.
#[inline]
pub fn resolve_index(index: isize, len: usize) -> Option<usize> {
    Some(if index < 0 { len.wrapping_add_signed(index) } else { index as usize }).filter(|&index| index < len)
}
