//! The bases of the three layers, for streams written in Python.

use taipan_core::buffer::WritableBuffer;
use taipan_core::prelude::*;
use taipan_mod_os::call::reserve;

use crate::base::{IOBase, despite_signals};
use crate::{DEFAULT_BUFFER_SIZE, unsupported};

/// The base of unbuffered binary streams. A subclass provides `readinto` and `write`.
#[class("_io._RawIOBase", base = IOBase, subclassable)]
pub struct RawIOBase;

/// The base of buffered binary streams. A subclass provides `read`, `read1` and `write`.
#[class("_io._BufferedIOBase", base = IOBase, subclassable)]
pub struct BufferedIOBase;

/// The base of text streams.
#[class("_io._TextIOBase", base = IOBase, subclassable)]
pub struct TextIOBase;

/// Reads at most `size` bytes with one call of `readinto`, or everything. None means that it would block.
#[method(RawIOBase, "read(self, size=-1, /)")]
fn raw_read(t: &Thread, this: &Value, size: isize) -> PyResult {
    let Ok(size) = usize::try_from(size) else { return call_method!(t, this, "readall") };
    let room = ByteArray::overwrite(t, size, |room| room.fill(0))?;
    let answer = call_method!(t, this, "readinto", &room)?;
    if answer.is_none() {
        return Ok(answer);
    }
    let count = number::to_index(t, &answer, exception::ValueError::static_type())?;
    match room.view().get(..count as usize) {
        Some(data) => Ok(Bytes::new(data).into()),
        None => raise!(t, ValueError, "readinto returned {count} outside buffer size {}", room.len()),
    }
}

/// Joins what `read` gives until it gives nothing. `None` means that it would block and there is nothing yet.
pub fn read_to_end(t: &Thread, mut data: Vec<u8>, mut read: impl FnMut() -> PyResult) -> PyResult<Option<Ref<Bytes>>> {
    loop {
        let answer = despite_signals(t, &mut read)?;
        match answer.downcast::<Bytes>() {
            Some(piece) if !piece.is_empty() => {
                reserve(t, &mut data, piece.len())?;
                data.extend_from_slice(piece.as_slice());
            }
            None if !answer.is_none() => raise!(t, TypeError, "read() should return bytes"),
            None if data.is_empty() => return Ok(None),
            _ => return Ok(Some(Bytes::new(&data))),
        }
    }
}

/// Reads to the end.
#[method(RawIOBase, "readall(self, /)")]
fn raw_readall(t: &Thread, this: &Value) -> PyResult<Option<Ref<Bytes>>> {
    read_to_end(t, Vec::new(), || call_method!(t, this, "read", DEFAULT_BUFFER_SIZE))
}

#[method(RawIOBase, "readinto(self, /, *args)")]
#[method(RawIOBase, "write(self, /, *args)")]
fn left_to_subclass(t: &Thread, _: &Value, _: &[Value]) -> PyResult<()> {
    Err(exception::raise_with(t, exception::NotImplementedError::static_type(), &[]))
}

fn fill_from(t: &Thread, stream: &Value, method: &Str, mut buffer: Buffer) -> PyResult<usize> {
    let requested = buffer.len();
    let answer = ops::call_method(t, stream, method, Args::new(&[requested.into()]))?;
    let Some(data) = answer.downcast::<Bytes>() else { raise!(t, TypeError, "read() should return bytes") };
    let Some(room) = buffer.as_mut_slice().get_mut(..data.len()) else {
        raise!(t, ValueError, "read() returned too much data: {requested} bytes requested, {} returned", data.len());
    };
    room.copy_from_slice(data.as_slice());
    Ok(data.len())
}

/// Fills a buffer from `read`, and returns how many bytes came.
#[method(BufferedIOBase, "readinto(self, buffer, /)")]
fn readinto(t: &Thread, this: &Value, WritableBuffer(buffer): WritableBuffer) -> PyResult<usize> {
    fill_from(t, this, intern!("read"), buffer)
}

/// Fills a buffer from `read1`, and returns how many bytes came.
#[method(BufferedIOBase, "readinto1(self, buffer, /)")]
fn readinto1(t: &Thread, this: &Value, WritableBuffer(buffer): WritableBuffer) -> PyResult<usize> {
    fill_from(t, this, intern!("read1"), buffer)
}

/// Returns the stream underneath, and leaves this one unusable.
#[method(BufferedIOBase, "detach(self, /)")]
#[method(TextIOBase, "detach(self, /)")]
fn detach(t: &Thread, _: &Value) -> PyResult<()> {
    unsupported(t, "detach")
}

/// Reads until it has `size` items, or to the end.
#[method(BufferedIOBase, "read(self, size=-1, /)")]
#[method(TextIOBase, "read(self, size=-1, /)")]
fn read(t: &Thread, _: &Value, _: i32) -> PyResult<()> {
    unsupported(t, "read")
}

/// Reads at most `size` bytes, with at most one read from the raw stream.
#[method(BufferedIOBase, "read1(self, size=-1, /)")]
fn read1(t: &Thread, _: &Value, _: i32) -> PyResult<()> {
    unsupported(t, "read1")
}

/// Reads one line with its ending, or at most `size` characters of it.
#[method(TextIOBase, "readline(self, size=-1, /)")]
fn readline(t: &Thread, _: &Value, _: i32) -> PyResult<()> {
    unsupported(t, "readline")
}

/// Writes all of some bytes, and returns their number.
#[method(BufferedIOBase, "write(self, b, /)")]
fn write_bytes(t: &Thread, _: &Value, _: Buffer) -> PyResult<()> {
    unsupported(t, "write")
}

/// Writes a string, and returns its length.
#[method(TextIOBase, "write(self, s, /)")]
fn write_text(t: &Thread, _: &Value, _: &Str) -> PyResult<()> {
    unsupported(t, "write")
}

#[getter(TextIOBase, "encoding")]
#[getter(TextIOBase, "errors")]
#[getter(TextIOBase, "newlines")]
fn unknown() {}
