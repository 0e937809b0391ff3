//! Writing text. Small pieces are gathered, so that the buffer is called once a chunk.

use taipan_core::prelude::*;
use taipan_mod_os::call::reserve;
use taipan_text::codec::utf8;

use super::TextFile;
use super::codec::{self, Native};
use crate::base::despite_signals;
use crate::buffered::Buffered;
use crate::newline::find_ending;
use crate::unsupported;

impl TextFile {
    fn pass_on(&self, t: &Thread, data: &[u8]) -> PyResult<()> {
        let buffer = self.buffer(t)?;
        match Buffered::pristine(&buffer).filter(|buffered| buffered.writes()) {
            Some(buffered) => buffered.write(t, data),
            None => despite_signals(t, || call_method!(t, &buffer, "write", Bytes::new(data))).map(drop),
        }
    }

    #[inline]
    pub(super) fn pass_on_pending(&self, t: &Thread) -> PyResult<()> {
        if self.pending.borrow().is_empty() {
            return Ok(());
        }
        let mut data = self.pending.take();
        let outcome = self.pass_on(t, &data);
        // The room is used again, unless more was written in the meantime.
        if self.pending.borrow().is_empty() {
            data.clear();
            self.pending.replace(data);
        }
        outcome
    }

    #[inline]
    fn queue(&self, t: &Thread, data: &[u8]) -> PyResult<()> {
        if data.len() >= self.chunk_size.get() {
            while !self.pending.borrow().is_empty() {
                self.pass_on_pending(t)?;
            }
            return self.pass_on(t, data);
        }
        let mut pending = self.pending.borrow_mut();
        reserve(t, &mut pending, data.len())?;
        pending.extend_from_slice(data);
        Ok(())
    }

    /// Declines what is long, and what an error handler must see.
    fn try_queue_utf8(&self, text: Text) -> bool {
        let mut pending = self.pending.borrow_mut();
        let before = pending.len();
        self.native_encoder.get() == Some(Native::Utf8)
            && text.len() < self.chunk_size.get()
            && utf8::encode(text, 0, &mut pending).inspect_err(|_| pending.truncate(before)).is_ok()
    }

    fn encode(&self, t: &Thread, text: &Str) -> PyResult<Ref<Bytes>> {
        match (self.native_encoder.get(), self.encoder.get(), self.errors.get()) {
            (Some(native), _, Some(errors)) => text.encode(t, native.name(), errors.to_str(t)?),
            (_, Some(encoder), _) => call_method!(t, &encoder, "encode", text)?.into_ref().map_err(|other| {
                error!(t, TypeError, "encoder should return a bytes object, not '{}'", other.type_name())
            }),
            _ => unsupported(t, "not writable"),
        }
    }

    /// Tells an encoder whether it is at the start of the file, where it may write a byte order mark.
    pub(super) fn reset_encoder(&self, t: &Thread, at_start: bool) -> PyResult<()> {
        match self.encoder.get() {
            Some(encoder) if at_start => call_method!(t, &encoder, "reset").map(drop),
            Some(encoder) => call_method!(t, &encoder, "setstate", 0).map(drop),
            None => Ok(()),
        }
    }
}

/// Writes a string, and returns its length.
#[method(TextFile, "write(self, text, /)")]
fn write(t: &Thread, this: &TextFile, given: &Str) -> PyResult<usize> {
    this.check_open(t)?;
    let expanded = this.newline.get().expand(given.as_text()).map(|text| Str::from_text(text.as_text()));
    let text = expanded.as_deref().unwrap_or(given);
    match text.as_ascii().filter(|_| this.native_encoder.get().is_some()) {
        Some(ascii) => this.queue(t, ascii.as_bytes())?,
        None if this.try_queue_utf8(text.as_text()) => {}
        None => this.queue(t, this.encode(t, text)?.as_slice())?,
    }
    if this.pending.borrow().len() >= this.chunk_size.get() || this.write_through.get() {
        this.pass_on_pending(t)?;
    }
    if this.line_buffering.get() && find_ending(text.as_text()).is_some() {
        this.pass_on_pending(t)?;
        this.ask_buffer(t, intern!("flush"))?;
    }
    if let Some(decoder) = this.decoder.get() {
        // What was read from a stream without positions, such as a socket, is still to come.
        if this.snapshot.is_set() {
            this.forget_decoded();
        }
        codec::reset(t, &decoder)?;
    }
    Ok(given.len())
}

/// Passes on whatever is still held, and flushes the buffer.
#[method(TextFile, "flush(self, /)")]
fn flush(t: &Thread, this: &TextFile) -> PyResult {
    this.check_open(t)?;
    this.telling.set(this.seekable.get());
    this.pass_on_pending(t)?;
    this.ask_buffer(t, intern!("flush"))
}
