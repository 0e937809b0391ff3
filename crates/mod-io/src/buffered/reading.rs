//! Buffered reading. No call reads the raw stream again once it has what it was asked for, since that could block.

use taipan_core::buffer::WritableBuffer;
use taipan_core::prelude::*;
use taipan_mod_os::call::reserve;

use super::{Buffered, Locked, Random, Reader, ask_raw};
use crate::abstract_classes::read_to_end;
use crate::file::FileIO;
use crate::{Size, concatenate, line_length, read_bytes};

impl Locked<'_> {
    fn copy_ahead(&mut self, room: &mut [u8]) -> usize {
        let data = self.take(room.len());
        room[..data.len()].copy_from_slice(data);
        data.len()
    }

    /// Fills `room`, unless the stream ends or would block first, or `once` stops it after one raw read.
    fn fill(&mut self, room: &mut [u8], once: bool) -> PyResult<Option<usize>> {
        let mut filled = self.copy_ahead(room);
        while let missing @ 1.. = room.len() - filled {
            self.write_pending()?;
            let rest = &mut room[filled..];
            let count = if missing >= self.capacity {
                // Whole buffers' worth bypass the buffer.
                self.discard_ahead();
                let direct = if once { missing } else { missing - missing % self.capacity };
                self.read_raw(&mut rest[..direct])?
            } else if once && filled > 0 {
                break;
            } else {
                self.refill()?.map(|_| self.copy_ahead(rest))
            };
            match count {
                None if filled == 0 => return Ok(None),
                Some(count @ 1..) if !once => filled += count,
                count => return Ok(Some(filled + count.unwrap_or(0))),
            }
        }
        Ok(Some(filled))
    }

    fn read_everything(&mut self) -> PyResult<Option<Ref<Bytes>>> {
        self.write_pending()?;
        let (t, head) = (self.t, self.unread().to_vec());
        self.discard_ahead();
        self.raw_position = None;
        let Some(readall) = ops::find_attribute(t, &self.raw, intern!("readall"))? else {
            return read_to_end(t, head, || call_method!(t, &self.raw, "read"));
        };
        let tail = call!(t, &readall)?;
        match tail.downcast::<Bytes>() {
            None if !tail.is_none() => raise!(t, TypeError, "readall() should return bytes"),
            tail if head.is_empty() => Ok(tail.map(Bytes::to_ref)),
            tail => concatenate(t, &head, tail.map_or(&[], Bytes::as_slice)).map(Some),
        }
    }

    /// Reads the raw stream once if the buffer is used up, and says whether it now holds anything.
    fn ensure_ahead(&mut self) -> PyResult<bool> {
        if self.unread().is_empty() {
            self.write_pending()?;
            self.refill()?;
        }
        Ok(!self.unread().is_empty())
    }
}

impl Buffered<'_> {
    /// Answers from the buffer alone, if `length` finds enough in it.
    #[inline]
    fn take_ready(self, length: impl FnOnce(&[u8]) -> Option<usize>) -> Option<Ref<Bytes>> {
        let mut state = self.core.state.try_borrow_mut().ok()?;
        let length = length(state.unread()).filter(|&length| length > 0)?;
        Some(Bytes::new(state.take(length)))
    }

    #[inline]
    fn read_line(self, t: &Thread, limit: usize) -> PyResult<Ref<Bytes>> {
        if let Some(line) = self.take_ready(|data| line_length(data, limit)) {
            return Ok(line);
        }
        let (mut locked, mut line) = (self.lock_open(t, "readline of")?, Vec::new());
        while line.len() < limit && line.last() != Some(&b'\n') && locked.ensure_ahead()? {
            let length = line_length(locked.unread(), limit - line.len()).unwrap_or(locked.unread().len());
            reserve(t, &mut line, length)?;
            line.extend_from_slice(locked.take(length));
        }
        Ok(Bytes::new(&line))
    }

    /// `read1`. Reading ahead in a regular file costs nothing but saves system calls; elsewhere it would take data
    /// that `select` or another process should see.
    pub fn read_some(self, t: &Thread, limit: Option<usize>) -> PyResult<Ref<Bytes>> {
        let mut locked = self.lock_open(t, "read of")?;
        let limit = limit.unwrap_or(locked.capacity);
        if (1..locked.capacity).contains(&limit) && FileIO::pristine(&locked.raw).is_some_and(FileIO::is_regular) {
            return locked.ensure_ahead().map(|_| Bytes::new(locked.take(limit)));
        }
        if limit == 0 || !locked.unread().is_empty() {
            return Ok(Bytes::new(locked.take(limit)));
        }
        locked.synchronize()?;
        Ok(read_bytes(t, limit, |room| locked.read_raw(room))?.unwrap_or_else(|| Bytes::empty().to_ref()))
    }

    pub fn reads(self) -> bool {
        self.core.reads.get()
    }
}

/// Reads until it has `size` bytes, or to the end. None means that it would block and nothing came.
#[method(Reader, "read(self, size=-1, /)")]
#[method(Random, "read(self, size=-1, /)")]
fn read(t: &Thread, this: &Value, size: Size) -> PyResult<Option<Ref<Bytes>>> {
    let stream = Buffered::of(this);
    if let Some(data) = stream.take_ready(|data| size.limit().filter(|&size| size <= data.len())) {
        return Ok(Some(data));
    }
    if size.0 < -1 {
        raise!(t, ValueError, "read length must be non-negative or -1");
    }
    let mut locked = stream.lock_open(t, "read of")?;
    match size.limit() {
        Some(size) => read_bytes(t, size, |room| locked.fill(room, false)),
        None => locked.read_everything(),
    }
}

/// Reads at most `size` bytes, with at most one read from the raw stream.
#[method(Reader, "read1(self, size=-1, /)")]
#[method(Random, "read1(self, size=-1, /)")]
fn read1(t: &Thread, this: &Value, size: isize) -> PyResult<Ref<Bytes>> {
    Buffered::of(this).read_some(t, Size(size).limit())
}

/// Some of what comes next, without moving past it.
#[method(Reader, "peek(self, size=0, /)")]
#[method(Random, "peek(self, size=0, /)")]
fn peek(t: &Thread, this: &Value, _: isize) -> PyResult<Ref<Bytes>> {
    let mut locked = Buffered::of(this).lock_open(t, "peek of")?;
    locked.ensure_ahead().map(|_| Bytes::new(locked.unread()))
}

/// Fills a buffer, and returns how many bytes came.
#[method(Reader, "readinto(self, buffer, /)")]
#[method(Random, "readinto(self, buffer, /)")]
fn readinto(t: &Thread, this: &Value, WritableBuffer(mut buffer): WritableBuffer) -> PyResult<Option<usize>> {
    Buffered::of(this).lock_open(t, "readinto of")?.fill(buffer.as_mut_slice(), false)
}

/// As `readinto`, with at most one read from the raw stream.
#[method(Reader, "readinto1(self, buffer, /)")]
#[method(Random, "readinto1(self, buffer, /)")]
fn readinto1(t: &Thread, this: &Value, WritableBuffer(mut buffer): WritableBuffer) -> PyResult<Option<usize>> {
    Buffered::of(this).lock_open(t, "readinto of")?.fill(buffer.as_mut_slice(), true)
}

/// Reads one line with its ending, or at most `size` bytes of it.
#[method(Reader, "readline(self, size=-1, /)")]
#[method(Random, "readline(self, size=-1, /)")]
fn readline(t: &Thread, this: &Value, size: Size) -> PyResult<Ref<Bytes>> {
    Buffered::of(this).read_line(t, size.or_all())
}

#[slot(Reader, next)]
#[slot(Random, next)]
fn next(t: &Thread, this: &Value) -> PyResult<Option<Value>> {
    let line = match Buffered::exact(this) {
        Some(stream) => stream.read_line(t, usize::MAX)?,
        None => call_method!(t, this, "readline")?.into_ref().map_err(|other| {
            error!(t, OSError, "readline() should have returned a bytes object, not '{}'", other.type_name())
        })?,
    };
    Ok((!line.is_empty()).then(|| line.into()))
}

#[method(Reader, "readable(self, /)")]
#[method(Random, "readable(self, /)")]
fn readable(t: &Thread, this: &Value) -> PyResult {
    ask_raw(t, this, intern!("readable"))
}

#[method(Reader, "flush(self, /)")]
fn flush(t: &Thread, this: &Value) -> PyResult {
    ask_raw(t, this, intern!("flush"))
}
