//! Changing a `bytearray`. Reading an argument can run Python that resizes it, so arguments are read first.

use super::construct::{for_each_item, init_bytearray};
use super::{BytesLike, bytearray_index_error, cannot_concatenate, read_bytearray_index, to_byte};
use crate::subject::resolve_index;
use taipan_core::Slice;
use taipan_core::prelude::*;
use taipan_core::slice::{Bounds, Span};
use taipan_core::str::TextWriter;
use taipan_text::search;

#[slot(ByteArray, set_item)]
fn set_item(t: &Thread, this: &ByteArray, key: &Value, value: Option<&Value>) -> PyResult<()> {
    if let Some(slice) = key.downcast_exact::<Slice>() {
        return set_slice(t, this, slice.bounds(t)?, value);
    }
    let index = read_bytearray_index(t, key)?;
    let byte = value.map(|value| to_byte(t, value)).transpose()?;
    let at = resolve_index(index, this.len());
    match byte {
        Some(byte) => this.set(at, byte).ok_or_else(|| bytearray_index_error(t)),
        None if at < this.len() => this.splice(t, at..at + 1, &[]),
        None => Err(bytearray_index_error(t)),
    }
}

fn set_slice(t: &Thread, this: &ByteArray, bounds: Bounds, value: Option<&Value>) -> PyResult<()> {
    let Some(value) = value else { return assign(t, this, bounds, &[]) };
    if let Some(bytes) = value.downcast_exact::<Bytes>() {
        return assign(t, this, bounds, bytes.as_slice());
    }
    if let Some(other) = value.downcast::<ByteArray>().filter(|other| !std::ptr::eq(*other, this)) {
        return assign(t, this, bounds, &other.view());
    }
    let slots = value.class().slots();
    if number::has_index(value)
        || slots.to_int.get().or(slots.to_float.get()).is_some()
        || value.downcast::<Str>().is_some()
    {
        raise!(t, TypeError, "can assign only bytes, buffers, or iterables of ints in range(0, 256)");
    }
    let copy = ByteArray::new(&[]);
    init_bytearray(t, &copy, Some(value), None, None)?;
    assign(t, this, bounds, &copy.view())
}

fn assign(t: &Thread, this: &ByteArray, bounds: Bounds, new: &[u8]) -> PyResult<()> {
    let span = bounds.within(this.len());
    if span.step == 1 {
        return this.splice(t, span.start as usize..span.start as usize + span.len, new);
    }
    if new.is_empty() {
        return delete_stride(t, this, span);
    }
    if new.len() != span.len {
        raise!(t, ValueError, "attempt to assign bytes of size {} to extended slice of size {}", new.len(), span.len);
    }
    this.with_mut(|contents| span.indices().zip(new).for_each(|(at, &byte)| contents[at] = byte));
    Ok(())
}

fn delete_stride(t: &Thread, this: &ByteArray, span: Span) -> PyResult<()> {
    this.check_resizable(t)?;
    let Some(lowest) = span.indices().next().min(span.indices().next_back()) else { return Ok(()) };
    this.with_mut(|contents| {
        for deleted in 1..=span.len {
            let from = lowest + (deleted - 1) * span.step.unsigned_abs() + 1;
            let end = if deleted == span.len { contents.len() } else { from + span.step.unsigned_abs() - 1 };
            contents.copy_within(from..end, from - deleted);
        }
    });
    this.resize(t, this.len() - span.len)
}

#[slot(ByteArray, inplace_concat)]
fn concat_in_place(t: &Thread, this: &ByteArray, tail: &Value) -> PyResult {
    this.extend(t, &BytesLike::try_read(t, tail).ok_or_else(|| cannot_concatenate(t, &this.as_value(), tail))?)?;
    Ok(this.to_value())
}

#[slot(ByteArray, inplace_repeat)]
fn repeat_in_place(t: &Thread, this: &ByteArray, count: isize) -> PyResult {
    let (len, count) = (this.len(), count.max(0) as usize);
    this.resize(t, len.checked_mul(count).ok_or_else(|| exception::memory_error(t))?)?;
    this.with_mut(|contents| {
        if let Some((first, rest)) = contents.split_at_mut_checked(len).filter(|_| count > 1) {
            TextWriter::Latin1(rest).write_repeated(Text::Latin1(first), count - 1);
        }
    });
    Ok(this.to_value())
}

/// Add a byte at the end.
#[method(ByteArray, "append(self, item, /)")]
fn append(t: &Thread, this: &ByteArray, item: &Value) -> PyResult<()> {
    this.push(t, to_byte(t, item)?)
}

/// Add the bytes of a buffer or an iterable at the end.
#[method(ByteArray, "extend(self, iterable_of_ints, /)")]
fn extend(t: &Thread, this: &ByteArray, source: &Value) -> PyResult<()> {
    if source.is(&this.as_value()) {
        return repeat_in_place(t, this, 2).map(drop);
    }
    if Buffer::is_supported_by(source) {
        let refuse = || error!(t, TypeError, "can't set bytearray slice from {}", source.type_name());
        let (end, tail) = (this.len(), BytesLike::try_read(t, source).ok_or_else(refuse)?);
        return if end >= this.len() { this.extend(t, &tail) } else { this.splice(t, end..end, &tail) };
    }
    if source.downcast::<Str>().is_some_and(|text| !text.is_empty()) {
        raise!(t, TypeError, "expected iterable of integers; got: 'str'");
    }
    // The hint is of no use here, but an error from it counts. Nothing is added unless every item is valid.
    ops::length_hint(t, source, 0)?;
    let tail = ByteArray::new(&[]);
    if !for_each_item(t, source, |item| tail.push(t, to_byte(t, &item)?))? {
        raise!(t, TypeError, "can't extend bytearray with {}", source.type_name());
    }
    this.extend(t, &tail.view())
}

/// Add a byte before the given index.
#[method(ByteArray, "insert(self, index, item, /)")]
fn insert(t: &Thread, this: &ByteArray, index: isize, item: &Value) -> PyResult<()> {
    let byte = to_byte(t, item)?;
    let at = if index < 0 { this.len().saturating_add_signed(index) } else { this.len().min(index as usize) };
    this.splice(t, at..at, &[byte])
}

/// Remove and return the byte at an index, by default the last.
#[method(ByteArray, "pop(self, index=-1, /)")]
fn pop(t: &Thread, this: &ByteArray, index: isize) -> PyResult<u8> {
    let at = resolve_index(index, this.len());
    match this.get(at) {
        Some(byte) => this.splice(t, at..at + 1, &[]).map(|()| byte),
        None if this.is_empty() => raise!(t, IndexError, "pop from empty bytearray"),
        None => raise!(t, IndexError, "pop index out of range"),
    }
}

/// Remove the first byte that has this value.
#[method(ByteArray, "remove(self, value, /)")]
fn remove(t: &Thread, this: &ByteArray, value: &Value) -> PyResult<()> {
    let byte = to_byte(t, value)?;
    let found = search::find_char(Text::Latin1(&this.view()), byte.into());
    let at = found.ok_or_else(|| error!(t, ValueError, "value not found in bytearray"))?;
    this.splice(t, at..at + 1, &[])
}

/// Remove every byte.
#[method(ByteArray, "clear(self, /)")]
fn clear(t: &Thread, this: &ByteArray) -> PyResult<()> {
    this.resize(t, 0)
}

/// Cut the bytes to this size, or add zeros up to it.
#[method(ByteArray, "resize(self, size, /)")]
fn resize(t: &Thread, this: &ByteArray, size: isize) -> PyResult<()> {
    this.resize(
        t,
        usize::try_from(size).map_err(|_| error!(t, ValueError, "Can only resize to positive sizes, got {size}"))?,
    )
}

/// Reverse the bytes in place.
#[method(ByteArray, "reverse(self, /)")]
fn reverse(this: &ByteArray) {
    this.with_mut(<[u8]>::reverse);
}

/// A new bytearray with the same bytes.
#[method(ByteArray, "copy(self, /)")]
fn copy(t: &Thread, this: &ByteArray) -> PyResult<Ref<ByteArray>> {
    ByteArray::overwrite(t, this.len(), |out| out.copy_from_slice(&this.view()))
}

/// The size of the block that holds the bytes.
#[method(ByteArray, "__alloc__(self, /)")]
fn allocated(this: &ByteArray) -> usize {
    this.allocated()
}

/// The bytes of memory that the object takes.
#[method(ByteArray, "__sizeof__(self, /)")]
fn size_in_bytes(this: &ByteArray) -> usize {
    size_of::<ByteArray>() + this.allocated()
}
