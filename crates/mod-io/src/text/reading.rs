//! Reading text, a decoded chunk at a time.

use taipan_core::prelude::*;
use taipan_core::str::Fits;

use super::position::Snapshot;
use super::{Decoder, TextFile};
use crate::base::despite_signals;
use crate::buffered::Buffered;
use crate::newline::Newline;
use crate::{Size, unsupported};

/// The next line of a text stream whose class may have its own `readline`.
pub fn line_from_override(t: &Thread, stream: &Value) -> PyResult<Ref<Str>> {
    call_method!(t, stream, "readline")?.into_ref().map_err(|other| {
        error!(t, OSError, "readline() should have returned a str object, not '{}'", other.type_name())
    })
}

fn unless_blocked(t: &Thread, answer: Value) -> PyResult {
    if answer.is_none() {
        raise!(t, BlockingIOError, "Read returned None.");
    }
    Ok(answer)
}

impl TextFile {
    pub(super) fn decoder(&self, t: &Thread) -> PyResult<Ref<Decoder>> {
        self.decoder.get().map_or_else(|| unsupported(t, "not readable"), Ok)
    }

    pub(super) fn set_decoded(&self, text: Option<Ref<Str>>) {
        self.consumed.set(0);
        self.decoded.set(text);
    }

    pub(super) fn forget_decoded(&self) {
        self.snapshot.set(None);
        self.set_decoded(None);
    }

    fn fetch(&self, t: &Thread, size: usize) -> PyResult<Ref<Bytes>> {
        let buffer = self.buffer(t)?;
        if let Some(buffered) = Buffered::pristine(&buffer).filter(|buffered| buffered.reads()) {
            return buffered.read_some(t, Some(size));
        }
        let method = if self.has_read1.get() { intern!("read1") } else { intern!("read") };
        let answer =
            unless_blocked(t, despite_signals(t, || ops::call_method(t, &buffer, method, Args::new(&[size.into()])))?)?;
        match answer.downcast_exact::<Bytes>() {
            Some(bytes) => Ok(bytes.to_ref()),
            None if Buffer::is_supported_by(&answer) => Ok(Bytes::new(Buffer::readable(t, &answer)?.as_slice())),
            None => raise!(
                t,
                TypeError,
                "underlying {method}() should have returned a bytes-like object, not '{}'",
                answer.type_name()
            ),
        }
    }

    /// Replaces the decoded text, with about `wanted` characters if that is more than a chunk. False means the end.
    fn read_chunk(&self, t: &Thread, wanted: usize) -> PyResult<bool> {
        let decoder = self.decoder(t)?;
        let before = self.telling.get().then(|| decoder.state(t)).transpose()?;
        let size = (wanted as f64 * self.bytes_per_character.get().max(1.0)).min(f64::from(1 << 26)) as usize;
        let input = self.fetch(t, size.max(self.chunk_size.get()))?;
        let text = decoder.decode(t, &input.as_value(), input.is_empty())?;
        let more = !input.is_empty() || !text.is_empty();
        self.bytes_per_character.set(if text.is_empty() { 0.0 } else { input.len() as f64 / text.len() as f64 });
        self.set_decoded(Some(text));
        if let Some(before) = before {
            self.snapshot.set(Some(Snapshot::new(before, input)));
        }
        Ok(more)
    }

    /// Hands out as much of the decoded text as `length` chooses, if it chooses.
    #[inline]
    fn take<R>(&self, length: impl FnOnce(Text) -> Option<usize>, keep: impl FnOnce(&Str, Text) -> R) -> Option<R> {
        let decoded = self.decoded.get()?;
        let rest = decoded.as_text().slice(self.consumed.get()..);
        let taken = rest.slice(..length(rest)?);
        self.consumed.update(|consumed| consumed + taken.len());
        Some(keep(&decoded, taken))
    }

    /// Gathers text across chunks, until `length` finds the end, given what has been gathered and what follows.
    fn gather(&self, t: &Thread, wanted: usize, length: impl Fn(Text, Text) -> Option<usize>) -> PyResult<Ref<Str>> {
        let mut gathered = TextBuf::new();
        loop {
            let decoded = self.decoded.get().unwrap_or_else(|| Str::empty().to_ref());
            let rest = decoded.as_text().slice(self.consumed.get()..);
            let end = length(gathered.as_text(), rest);
            let taken = rest.slice(..end.unwrap_or(rest.len()));
            gathered.try_reserve(taken.len()).fits(t)?;
            gathered.push_text(taken);
            self.consumed.update(|consumed| consumed + taken.len());
            if end.is_some() {
                break;
            }
            if !self.read_chunk(t, wanted.saturating_sub(gathered.len()))? {
                self.forget_decoded();
                break;
            }
        }
        Ok(Str::from_text(gathered.as_text()))
    }

    #[inline]
    fn read_line(&self, t: &Thread, limit: usize) -> PyResult<Ref<Str>> {
        self.check_open(t)?;
        self.pass_on_pending(t)?;
        let newline = self.newline.get();
        let length_within = |rest: Text, limit: usize| {
            newline.line_length(rest.slice(..rest.len().min(limit))).or((rest.len() >= limit).then_some(limit))
        };
        if let Some(line) = self.take(|rest| length_within(rest, limit), Str::part) {
            return Ok(line);
        }
        self.gather(t, 0, |start, rest| {
            // No tracker keeps this ending in one piece.
            let straddles =
                newline == Newline::CrLf && start.chars().next_back() == Some('\r'.into()) && rest.has_at(0, b'\n');
            if straddles { Some(1) } else { length_within(rest, limit - start.len()) }
        })
    }

    fn read_to_end(&self, t: &Thread) -> PyResult<Ref<Str>> {
        let input = unless_blocked(t, call_method!(t, &self.buffer(t)?, "read")?)?;
        let tail = self.decoder(t)?.decode(t, &input, true)?;
        let head = self.take(|rest| Some(rest.len()), Str::part);
        self.forget_decoded();
        head.map_or_else(|| Ok(tail.clone()), |head| head.add(t, &tail))
    }
}

/// Reads until it has `size` characters, or to the end.
#[method(TextFile, "read(self, size=-1, /)")]
fn read(t: &Thread, this: &TextFile, size: Size) -> PyResult<Ref<Str>> {
    this.check_open(t)?;
    this.decoder(t)?;
    this.pass_on_pending(t)?;
    let Some(size) = size.limit() else { return this.read_to_end(t) };
    match this.take(|rest| (size <= rest.len()).then_some(size), Str::part) {
        Some(text) => Ok(text),
        None => this.gather(t, size, |start, rest| Some(size - start.len()).filter(|&missing| missing <= rest.len())),
    }
}

/// Reads one line with its ending, or at most `size` characters of it.
#[method(TextFile, "readline(self, size=-1, /)")]
fn readline(t: &Thread, this: &TextFile, size: isize) -> PyResult<Ref<Str>> {
    this.read_line(t, Size(size).or_all())
}

#[slot(TextFile, next)]
fn next(t: &Thread, this: &TextFile) -> PyResult<Option<Value>> {
    this.telling.set(false);
    let line = if this.is_exact() { this.read_line(t, usize::MAX)? } else { line_from_override(t, &this.as_value())? };
    if line.is_empty() {
        this.snapshot.set(None);
        this.telling.set(this.seekable.get());
        return Ok(None);
    }
    Ok(Some(line.into()))
}
