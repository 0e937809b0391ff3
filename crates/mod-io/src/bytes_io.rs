//! `BytesIO`.

use std::cell::{Cell, RefCell, RefMut};

use taipan_core::buffer::{MemoryView, WritableBuffer};
use taipan_core::prelude::*;
use taipan_mod_os::call::reserve;

use crate::abstract_classes::BufferedIOBase;
use crate::base::{IOBase, closed_file, restore_attributes};
use crate::{Size, line_length};

/// A binary stream in memory.
#[class("_io.BytesIO", base = BufferedIOBase, subclassable, weakref)]
#[derive(Default)]
pub struct BytesIO {
    base: IOBase,
    #[untraced]
    contents: RefCell<Contents>,
    /// It may lie past the end.
    position: Cell<usize>,
    closed: Cell<bool>,
    /// While this is not zero, the contents are owned and do not move.
    exports: Cell<usize>,
}

enum Contents {
    /// Copied by the first write. It is exactly `bytes`, so it is in no cycle and its release runs nothing.
    Shared(Ref<Bytes>),
    Owned(Vec<u8>),
}

impl Default for Contents {
    fn default() -> Self {
        Self::Owned(Vec::new())
    }
}

impl Contents {
    #[inline]
    fn as_slice(&self) -> &[u8] {
        match self {
            Self::Shared(bytes) => bytes.as_slice(),
            Self::Owned(bytes) => bytes,
        }
    }
}

impl BytesIO {
    #[inline]
    fn check_resizable(&self, t: &Thread) -> PyResult<()> {
        if self.exports.get() > 0 {
            raise!(t, BufferError, "Existing exports of data: object cannot be re-sized");
        }
        Ok(())
    }

    fn len(&self) -> usize {
        self.contents.borrow().as_slice().len()
    }

    /// The first `keep` bytes at least, ready to be changed.
    #[inline]
    fn owned(&self, keep: usize) -> RefMut<'_, Vec<u8>> {
        RefMut::map(self.contents.borrow_mut(), |contents| {
            if let Contents::Shared(bytes) = contents {
                *contents = Contents::Owned(bytes.as_slice()[..keep.min(bytes.len())].to_vec());
            }
            let Contents::Owned(bytes) = contents else { unreachable!("it has just been copied") };
            bytes
        })
    }

    /// Reads as many bytes as `length` chooses of those that are left.
    #[inline]
    fn take(&self, t: &Thread, length: impl FnOnce(&[u8]) -> usize) -> PyResult<Ref<Bytes>> {
        check_open(t, self)?;
        let contents = self.contents.borrow();
        let rest = contents.as_slice().get(self.position.get()..).unwrap_or_default();
        let taken = &rest[..length(rest).min(rest.len())];
        self.position.update(|position| position + taken.len());
        Ok(match &*contents {
            Contents::Shared(all) if all.len() == taken.len() => all.clone(),
            _ => Bytes::new(taken),
        })
    }

    fn replace_contents(&self, t: &Thread, data: &Value) -> PyResult<()> {
        let contents = match data.downcast_exact::<Bytes>() {
            Some(bytes) => Contents::Shared(bytes.to_ref()),
            None => Contents::Owned(Buffer::readable(t, data)?.to_vec()),
        };
        self.check_resizable(t)?;
        self.contents.replace(contents);
        Ok(())
    }
}

#[slot(BytesIO, new, "BytesIO(*args, **kwargs)")]
fn new(class: &Type, _: Args) -> Ref<BytesIO> {
    BytesIO::default().allocate_as(class)
}

#[slot(BytesIO, init, "BytesIO(initial_bytes=b'')")]
fn init(t: &Thread, this: &BytesIO, initial: Option<&Value>) -> PyResult<()> {
    this.replace_contents(t, initial.and_then(Value::unless_none).unwrap_or(&Bytes::empty().as_value()))?;
    this.position.set(0);
    this.closed.set(false);
    Ok(())
}

#[slot(BytesIO, construct, "BytesIO(initial_bytes=b'')")]
fn construct(t: &Thread, _: &Type, initial: Option<&Value>) -> PyResult<Ref<BytesIO>> {
    let stream = BytesIO::default().allocate();
    initial.map_or(Ok(()), |_| init(t, &stream, initial)).map(|()| stream)
}

#[method(BytesIO, "flush(self, /)")]
#[inline]
pub fn check_open(t: &Thread, this: &BytesIO) -> PyResult<()> {
    if this.closed.get() { Err(closed_file(t)) } else { Ok(()) }
}

#[method(BytesIO, "readable(self, /)")]
#[method(BytesIO, "writable(self, /)")]
#[method(BytesIO, "seekable(self, /)")]
fn allows(t: &Thread, this: &BytesIO) -> PyResult<bool> {
    check_open(t, this).map(|()| true)
}

/// Discards the contents.
#[method(BytesIO, "close(self, /)")]
fn close(t: &Thread, this: &BytesIO) -> PyResult<()> {
    this.check_resizable(t)?;
    this.contents.take();
    this.closed.set(true);
    Ok(())
}

#[getter(BytesIO, "closed")]
fn closed(this: &BytesIO) -> bool {
    this.closed.get()
}

/// The whole contents.
#[method(BytesIO, "getvalue(self, /)")]
fn getvalue(t: &Thread, this: &BytesIO) -> PyResult<Ref<Bytes>> {
    check_open(t, this)?;
    let mut contents = this.contents.borrow_mut();
    let value = match &*contents {
        Contents::Shared(bytes) => return Ok(bytes.clone()),
        Contents::Owned(bytes) => Bytes::new(bytes),
    };
    // Sharing keeps large contents from being in memory twice.
    if this.exports.get() == 0 && value.len() > 1 << 16 {
        *contents = Contents::Shared(value.clone());
    }
    Ok(value)
}

/// A view through which the contents can be read and changed. They cannot be resized while it lasts.
#[method(BytesIO, "getbuffer(self, /)")]
#[allow(unsafe_code)]
fn getbuffer(t: &Thread, this: &BytesIO) -> PyResult<Ref<MemoryView>> {
    check_open(t, this)?;
    let memory = std::ptr::from_mut(this.owned(usize::MAX).as_mut_slice());
    // SAFETY: whatever would move or free the contents checks `exports` first.
    MemoryView::from_buffer(t, unsafe { Buffer::of_bytes(this.to_value(), memory, true, Some(&this.exports)) })
}

/// Reads at most `size` bytes, or everything.
#[method(BytesIO, "read(self, size=-1, /)")]
#[method(BytesIO, "read1(self, size=-1, /)")]
fn read(t: &Thread, this: &BytesIO, size: Size) -> PyResult<Ref<Bytes>> {
    this.take(t, |_| size.or_all())
}

/// Reads one line with its ending, or at most `size` bytes of it.
#[method(BytesIO, "readline(self, size=-1, /)")]
fn readline(t: &Thread, this: &BytesIO, size: Size) -> PyResult<Ref<Bytes>> {
    this.take(t, |rest| line_length(rest, size.or_all()).unwrap_or(rest.len()))
}

#[slot(BytesIO, iter)]
fn iter(this: &Value) -> Value {
    this.clone()
}

#[slot(BytesIO, next)]
fn next(t: &Thread, this: &BytesIO) -> PyResult<Option<Value>> {
    readline(t, this, Size(-1)).map(|line| (!line.is_empty()).then(|| line.into()))
}

/// Reads the remaining lines, or stops once they hold `size` bytes.
#[method(BytesIO, "readlines(self, size=None, /)")]
fn readlines(t: &Thread, this: &BytesIO, size: Option<&Value>) -> PyResult<Ref<List>> {
    let enough = match size {
        Some(size) if !number::is_int(size) => {
            raise!(t, TypeError, "integer argument expected, got '{}'", size.type_name())
        }
        size => size.map(|size| number::to_isize(t, size)).transpose()?.filter(|&size| size > 0),
    };
    check_open(t, this)?;
    let (lines, contents, mut start) = (List::new(), this.contents.borrow(), 0);
    let rest = contents.as_slice().get(this.position.get()..).unwrap_or_default();
    let mut newlines = memchr::memchr_iter(b'\n', rest);
    while start < enough.map_or(rest.len(), |enough| rest.len().min(enough as usize)) {
        let end = newlines.next().map_or(rest.len(), |at| at + 1);
        lines.push(Bytes::new(&rest[start..end]).into());
        start = end;
    }
    this.position.update(|position| position + start);
    Ok(lines)
}

/// Fills a buffer, and returns how many bytes there were for it.
#[method(BytesIO, "readinto(self, buffer, /)")]
fn readinto(t: &Thread, this: &BytesIO, WritableBuffer(mut buffer): WritableBuffer) -> PyResult<usize> {
    check_open(t, this)?;
    let start = this.position.get().min(this.len());
    let count = buffer.len().min(this.len() - start);
    let contents = this.contents.borrow();
    // The buffer may be a view of these very contents.
    let copy = (this.exports.get() > 0).then(|| contents.as_slice()[start..][..count].to_vec());
    buffer.as_mut_slice()[..count]
        .copy_from_slice(copy.as_deref().unwrap_or_else(|| &contents.as_slice()[start..][..count]));
    this.position.update(|position| position + count);
    Ok(count)
}

/// Writes at the position, and returns the number of bytes. A gap before the position is filled with zeros.
#[method(BytesIO, "write(self, b, /)")]
fn write(t: &Thread, this: &BytesIO, data: &Value) -> PyResult<usize> {
    Buffer::with_bytes(t, data, |data| put(t, this, data))
}

fn put(t: &Thread, this: &BytesIO, data: &[u8]) -> PyResult<usize> {
    check_open(t, this)?;
    this.check_resizable(t)?;
    let start = this.position.get();
    if data.is_empty() {
        return Ok(0);
    }
    let end = start + data.len();
    if end > isize::MAX as usize {
        raise!(t, OverflowError, "new buffer size too large");
    }
    let mut contents = this.owned(usize::MAX);
    let growth = end.saturating_sub(contents.len());
    reserve(t, &mut contents, growth)?;
    if start > contents.len() {
        contents.resize(start, 0);
    }
    let (over, beyond) = data.split_at(data.len().min(contents.len() - start));
    if !over.is_empty() {
        contents[start..][..over.len()].copy_from_slice(over);
    }
    contents.extend_from_slice(beyond);
    this.position.set(end);
    Ok(data.len())
}

/// Writes each item, adding no line endings.
#[method(BytesIO, "writelines(self, lines, /)")]
fn writelines(t: &Thread, this: &BytesIO, lines: &Value) -> PyResult<()> {
    check_open(t, this)?;
    ops::for_each(t, lines, |line| write(t, this, &line).map(drop))
}

/// The position in the stream.
#[method(BytesIO, "tell(self, /)")]
fn tell(t: &Thread, this: &BytesIO) -> PyResult<usize> {
    check_open(t, this).map(|()| this.position.get())
}

/// Moves to an offset from the start (0), the position (1) or the end (2), and returns the new position.
#[method(BytesIO, "seek(self, pos, whence=0, /)")]
fn seek(t: &Thread, this: &BytesIO, offset: isize, whence: i32) -> PyResult<usize> {
    check_open(t, this)?;
    let origin = match whence {
        0 if offset < 0 => raise!(t, ValueError, "negative seek value {offset}"),
        0 => 0,
        1 => this.position.get(),
        2 => this.len(),
        _ => raise!(t, ValueError, "invalid whence ({whence}, should be 0, 1 or 2)"),
    };
    let Some(position) = offset.checked_add_unsigned(origin) else {
        raise!(t, OverflowError, "new position too large")
    };
    this.position.set(position.max(0) as usize);
    Ok(this.position.get())
}

/// Cuts the contents to a size, or at the position, which does not move.
#[method(BytesIO, "truncate(self, size=None, /)")]
fn truncate(t: &Thread, this: &BytesIO, size: Option<Size>) -> PyResult<usize> {
    check_open(t, this)?;
    this.check_resizable(t)?;
    let size = match size {
        Some(Size(size @ ..0)) => raise!(t, ValueError, "negative size value {size}"),
        size => size.map_or(this.position.get(), Size::or_all),
    };
    if size < this.len() {
        let mut contents = this.owned(size);
        contents.truncate(size);
        contents.shrink_to((size * 2).max(1 << 12));
    }
    Ok(size)
}

#[method(BytesIO, "__getstate__(self, /)")]
fn getstate(t: &Thread, this: &BytesIO) -> PyResult<(Ref<Bytes>, usize, Option<Ref<Dict>>)> {
    Ok((getvalue(t, this)?, this.position.get(), this.base.dict.get().map(|dict| dict.copy())))
}

#[method(BytesIO, "__setstate__(self, state, /)")]
fn setstate(t: &Thread, this: &BytesIO, state: &Value) -> PyResult<()> {
    let Some([data, position, attributes, ..]) = state.downcast::<Tuple>().map(Tuple::as_slice) else {
        raise!(
            t,
            TypeError,
            "{}.__setstate__ argument should be 3-tuple, got {}",
            this.class().name(),
            state.type_name()
        );
    };
    check_open(t, this)?;
    this.replace_contents(t, data)?;
    if !number::is_int(position) {
        raise!(t, TypeError, "second item of state must be an integer, not {}", position.type_name());
    }
    let Ok(position) = number::to_isize(t, position)?.try_into() else {
        raise!(t, ValueError, "position value cannot be negative")
    };
    this.position.set(position);
    restore_attributes(t, &this.as_value(), attributes, "third")
}

#[method(BytesIO, "__sizeof__(self, /)")]
fn size_in_bytes(this: &BytesIO) -> usize {
    size_of::<BytesIO>() + if let Contents::Owned(bytes) = &*this.contents.borrow() { bytes.capacity() } else { 0 }
}
