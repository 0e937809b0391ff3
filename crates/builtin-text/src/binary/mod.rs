//! `bytes` and `bytearray`: the operators that they share.

mod case;
mod construct;
mod convert;
mod edit;
mod mutate;
mod search;

pub use construct::{bytes_from_object, call_bytes_method};
pub use convert::hex_with_separator;

use crate::options::warn_about_bytes;
use crate::subject::{self, Subject};
use std::ops::Deref;
use taipan_core::Slice;
use taipan_core::bytes::ByteArrayView;
use taipan_core::native::Receiver;
use taipan_core::prelude::*;
use taipan_core::str::{TextWriter, Width};
use taipan_text::Alphabet;

/// A `bytes`, or a `bytearray` that cannot be resized meanwhile. Results have the same one of the two types.
pub enum Binary<'a> {
    Bytes(&'a Bytes),
    Array(ByteArrayView<'a>),
}

impl<'a> Binary<'a> {
    #[inline]
    pub fn of(value: &'a Value) -> Option<Self> {
        value.downcast().map(Self::Bytes).or_else(|| value.downcast().map(ByteArray::view).map(Self::Array))
    }

    /// A result that `fill` writes in full.
    #[inline(always)]
    fn overwrite(&self, t: &Thread, len: usize, fill: impl FnOnce(&mut [u8])) -> PyResult {
        match self {
            Self::Bytes(_) => Bytes::overwrite(t, len, fill).map(Value::from),
            Self::Array(_) => ByteArray::overwrite(t, len, fill).map(Value::from),
        }
    }

    fn is_bytes(&self) -> bool {
        matches!(self, Self::Bytes(_))
    }
}

#[expect(unsafe_code, reason = "the trait's method is unsafe, though this body is not")]
impl<'a> Receiver<'a> for Binary<'a> {
    #[inline]
    unsafe fn receive(value: &'a Value) -> Self {
        Self::of(value).expect("a method is called only with an instance of its class")
    }
}

impl Deref for Binary<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Bytes(bytes) => bytes.as_slice(),
            Self::Array(view) => view,
        }
    }
}

impl Subject for Binary<'_> {
    const ALPHABET: Alphabet = Alphabet::Ascii;

    #[inline]
    fn text(&self) -> Text<'_> {
        Text::Latin1(self)
    }

    fn has_least_width(&self) -> bool {
        true
    }

    #[inline(always)]
    fn part(&self, part: Text) -> Value {
        match self {
            Self::Bytes(bytes) if part.len() == bytes.len() && bytes.is_exact() => bytes.to_value(),
            Self::Bytes(_) => Bytes::new(part.raw_bytes()).into(),
            Self::Array(_) => ByteArray::new(part.raw_bytes()).into(),
        }
    }

    fn copy(&self, t: &Thread, text: Text) -> PyResult {
        self.build(t, text.len(), Width::Latin1, |mut out| out.write(text))
    }

    #[inline(always)]
    fn build(&self, t: &Thread, len: usize, _: Width, fill: impl FnOnce(TextWriter)) -> PyResult {
        self.overwrite(t, len, |out| fill(TextWriter::Latin1(out)))
    }
}

/// The contents of a bytes-like argument. A `bytes` is read directly, without the buffer protocol.
pub enum BytesLike<'a> {
    Bytes(&'a [u8]),
    Buffer(Buffer),
}

impl<'a> BytesLike<'a> {
    #[inline]
    pub fn read(t: &Thread, value: &'a Value) -> PyResult<Self> {
        match value.downcast_exact::<Bytes>() {
            Some(bytes) => Ok(Self::Bytes(bytes.as_slice())),
            None => Buffer::readable(t, value).map(Self::Buffer),
        }
    }

    /// `None`, with no exception pending, if the value does not give up a buffer.
    #[inline]
    fn try_read(t: &Thread, value: &'a Value) -> Option<Self> {
        Buffer::is_supported_by(value).then(|| Self::read(t, value).inspect_err(|_| t.clear_exception()).ok())?
    }

    #[inline]
    fn text(&self) -> Text<'_> {
        Text::Latin1(self)
    }
}

impl Deref for BytesLike<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Buffer(buffer) => buffer.as_slice(),
        }
    }
}

/// An integer as a byte. `None` if it is out of range.
#[inline]
fn try_byte(t: &Thread, value: &Value) -> PyResult<Option<u8>> {
    let number = value.as_small().map_or_else(|| number::to_isize_clamped(t, value), |small| Ok(small as isize))?;
    Ok(u8::try_from(number).ok())
}

#[inline]
fn to_byte(t: &Thread, value: &Value) -> PyResult<u8> {
    try_byte(t, value)?.ok_or_else(|| error!(t, ValueError, "byte must be in range(0, 256)"))
}

#[slot(Bytes, length)]
fn bytes_length(this: &Bytes) -> usize {
    this.len()
}

#[slot(ByteArray, length)]
fn bytearray_length(this: &ByteArray) -> usize {
    this.len()
}

#[slot(Bytes, hash)]
fn hash(this: &Bytes) -> i64 {
    this.hash()
}

#[slot(Bytes, compare)]
fn compare_bytes(t: &Thread, this: &Bytes, other: &Value, comparison: Comparison) -> PyResult {
    if let Some(other) = other.downcast::<Bytes>() {
        return Ok(comparison.holds(this.as_slice(), other.as_slice()).into());
    }
    if comparison.is_equality() && other.downcast::<Str>().is_some() {
        warn_about_bytes(t, "Comparison between bytes and string")?;
    } else if comparison.is_equality() && number::is_int(other) {
        warn_about_bytes(t, "Comparison between bytes and int")?;
    }
    Ok(Value::not_implemented())
}

#[slot(ByteArray, compare)]
fn compare_bytearray(t: &Thread, this: &ByteArray, other: &Value, comparison: Comparison) -> PyResult {
    let this = this.view();
    if let Some(other) = BytesLike::try_read(t, other) {
        return Ok(comparison.holds(&*this, &*other).into());
    }
    if comparison.is_equality() && other.downcast::<Str>().is_some() {
        warn_about_bytes(t, "Comparison between bytearray and string")?;
    }
    Ok(Value::not_implemented())
}

#[slot(Bytes, get_item)]
fn get_from_bytes(t: &Thread, this: &Bytes, key: &Value) -> PyResult {
    if let Some(slice) = key.downcast_exact::<Slice>() {
        return subject::slice(t, &Binary::Bytes(this), slice.bounds(t)?);
    }
    let Some(index) = subject::read_index(t, key)? else {
        raise!(t, TypeError, "byte indices must be integers or slices, not {}", key.type_name());
    };
    let byte = this.as_slice().get(subject::resolve_index(index, this.len()));
    Ok((*byte.ok_or_else(|| error!(t, IndexError, "index out of range"))?).into())
}

fn read_bytearray_index(t: &Thread, key: &Value) -> PyResult<isize> {
    subject::read_index(t, key)?
        .ok_or_else(|| error!(t, TypeError, "bytearray indices must be integers or slices, not {}", key.type_name()))
}

#[cold]
fn bytearray_index_error(t: &Thread) -> Raised {
    error!(t, IndexError, "bytearray index out of range")
}

#[slot(ByteArray, get_item)]
fn get_from_bytearray(t: &Thread, this: &ByteArray, key: &Value) -> PyResult {
    if let Some(slice) = key.downcast_exact::<Slice>() {
        let bounds = slice.bounds(t)?;
        return subject::slice(t, &Binary::Array(this.view()), bounds);
    }
    let index = read_bytearray_index(t, key)?;
    Ok(this.get(subject::resolve_index(index, this.len())).ok_or_else(|| bytearray_index_error(t))?.into())
}

#[cold]
fn cannot_concatenate(t: &Thread, left: &Value, right: &Value) -> Raised {
    error!(t, TypeError, "can't concat {} to {}", right.type_name(), left.type_name())
}

#[slot(Bytes, concat)]
fn concat_bytes(t: &Thread, left: &Bytes, right: &Value) -> PyResult {
    match right.downcast_exact::<Bytes>() {
        Some(right) if !left.is_empty() && !right.is_empty() => join_two(t, &Binary::Bytes(left), right.as_slice()),
        _ => concat(t, &left.as_value(), right),
    }
}

#[inline(always)]
fn join_two(t: &Thread, this: &Binary, tail: &[u8]) -> PyResult {
    this.build(t, this.len() + tail.len(), Width::Latin1, |mut out| {
        out.write(this.text());
        out.write(Text::Latin1(tail));
    })
}

#[slot(ByteArray, concat)]
fn concat(t: &Thread, left: &Value, right: &Value) -> PyResult {
    let this = Binary::of(left).expect("a slot is called only with an instance of its class");
    let tail = BytesLike::try_read(t, right).ok_or_else(|| cannot_concatenate(t, left, right))?;
    if tail.is_empty() {
        return Ok(this.whole());
    }
    if this.is_empty() && this.is_bytes() && right.is_exactly::<Bytes>() {
        return Ok(right.clone());
    }
    join_two(t, &this, &tail)
}

#[slot(Bytes, repeat)]
#[slot(ByteArray, repeat)]
fn repeat(t: &Thread, this: Binary, count: isize) -> PyResult {
    subject::repeat(t, &this, count, || match this {
        Binary::Bytes(_) => error!(t, OverflowError, "repeated bytes are too long"),
        Binary::Array(_) => exception::memory_error(t),
    })
}
