//! Buffered writing.

use taipan_core::prelude::*;
use taipan_os::Errno;

use super::{Buffered, Locked, Random, State, Writer, ask_raw};
use crate::file::FileIO;

fn would_block(t: &Thread, accepted: usize) -> Raised {
    let arguments = [Errno::AGAIN.0.into(), "write could not complete without blocking".into(), accepted.into()];
    exception::raise_with(t, exception::BlockingIOError::static_type(), &arguments)
}

impl State {
    /// Keeps `data` for later, if that needs no call to the raw stream.
    #[inline]
    fn try_hold(&mut self, data: &[u8]) -> bool {
        if !self.ahead.is_empty() {
            return self.try_edit(data);
        }
        let fits = data.len() < self.capacity && data.len() <= self.capacity - self.pending.len();
        if fits {
            self.pending.extend_from_slice(data);
        }
        fits
    }

    fn try_edit(&mut self, data: &[u8]) -> bool {
        let (start, end) = (self.consumed, self.consumed + data.len());
        let Some(room) = self.ahead.get_mut(start..end).filter(|_| self.editable) else { return false };
        room.copy_from_slice(data);
        self.edited =
            if self.edited.is_empty() { start..end } else { self.edited.start.min(start)..self.edited.end.max(end) };
        self.consumed = end;
        true
    }
}

impl Locked<'_> {
    /// Writes from the front of `data` until at most `leave` bytes are left, and says whether it got that far.
    fn drain(&mut self, data: &mut &[u8], leave: usize) -> PyResult<bool> {
        while data.len() > leave {
            let Some(count) = self.write_raw(data)? else { return Ok(false) };
            *data = &data[count..];
            // A signal can cut a write short without an error, and the next might block for ever.
            self.t.check_signals()?;
        }
        Ok(true)
    }

    fn try_write_pending(&mut self) -> PyResult<bool> {
        let mut pending = std::mem::take(&mut self.pending);
        let mut rest = &pending[..];
        let outcome = self.drain(&mut rest, 0);
        pending.drain(..pending.len() - rest.len());
        self.pending = pending;
        outcome
    }

    fn write_edits(&mut self) -> PyResult<()> {
        let Some(file) = self.raw.downcast::<FileIO>().map(FileIO::to_ref) else { return Ok(()) };
        let origin = self.tell_raw()? - self.ahead.len() as i64;
        while !self.edited.is_empty() {
            self.edited.start +=
                file.write_at(self.t, &self.ahead[self.edited.clone()], origin + self.edited.start as i64)?;
        }
        Ok(())
    }

    pub(super) fn write_pending(&mut self) -> PyResult<()> {
        if !self.edited.is_empty() {
            self.write_edits()?;
        }
        if self.pending.is_empty() || self.try_write_pending()? { Ok(()) } else { Err(would_block(self.t, 0)) }
    }

    fn write(&mut self, data: &[u8]) -> PyResult<()> {
        if !self.ahead.is_empty() {
            self.synchronize()?;
        }
        if self.try_hold(data) {
            return Ok(());
        }
        let (mut rest, capacity) = (data, self.capacity);
        _ = self.try_write_pending()? && self.drain(&mut rest, capacity - 1)?;
        let (held, refused) = rest.split_at(rest.len().min(capacity - self.pending.len()));
        self.pending.extend_from_slice(held);
        if refused.is_empty() { Ok(()) } else { Err(would_block(self.t, data.len() - refused.len())) }
    }
}

impl Buffered<'_> {
    #[inline]
    pub fn write(self, t: &Thread, data: &[u8]) -> PyResult<()> {
        if self.is_closed(t)? {
            raise!(t, ValueError, "write to closed file");
        }
        if self.core.state.try_borrow_mut().is_ok_and(|mut state| state.try_hold(data)) {
            return Ok(());
        }
        self.lock_open(t, "write to")?.write(data)
    }

    pub fn writes(self) -> bool {
        self.core.writes.get()
    }
}

/// Takes all of some bytes, and returns their number.
#[method(Writer, "write(self, buffer, /)")]
#[method(Random, "write(self, buffer, /)")]
fn write(t: &Thread, this: &Value, data: &Value) -> PyResult<usize> {
    Buffer::with_bytes(t, data, |data| Buffered::of(this).write(t, data).map(|()| data.len()))
}

/// Passes on to the raw stream whatever is still held.
#[method(Writer, "flush(self, /)")]
#[method(Random, "flush(self, /)")]
fn flush(t: &Thread, this: &Value) -> PyResult<()> {
    Buffered::of(this).lock_open(t, "flush of")?.synchronize()
}

#[method(Writer, "writable(self, /)")]
#[method(Random, "writable(self, /)")]
fn writable(t: &Thread, this: &Value) -> PyResult {
    ask_raw(t, this, intern!("writable"))
}
