//! The bytes of a pickle, cut into frames and passed to a file as those fill.

use crate::opcode::FRAME;
use taipan_core::prelude::*;

/// A frame ends at the first object after this many bytes. A payload as large goes outside any frame.
pub const FRAME_TARGET: usize = 64 << 10;
/// A frame shorter than this is not worth a header.
const SHORTEST_FRAME: usize = 4;
const FRAME_HEADER: usize = 9;

pub struct Output<'a> {
    bytes: Vec<u8>,
    /// Where the contents of the open frame start, after room for its header.
    frame: Option<usize>,
    /// At this length the frame is full, or more memory has to be found.
    checkpoint: usize,
    /// The file's `write`. Without one, everything stays in `bytes`.
    write: Option<&'a Value>,
    /// Large strings and bytes, each with its place in `bytes`. They are copied just once, into the result.
    omitted: Vec<(usize, Value)>,
}

impl<'a> Output<'a> {
    pub fn new(write: Option<&'a Value>) -> Self {
        Self { bytes: Vec::with_capacity(1024), frame: None, checkpoint: FRAME_TARGET, write, omitted: Vec::new() }
    }

    #[inline(always)]
    pub fn op(&mut self, opcode: u8) {
        self.bytes.push(opcode);
    }

    /// For a few bytes only: memory for more than that can run out, which `payload` reports.
    #[inline(always)]
    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline(always)]
    pub fn op_with<const N: usize>(&mut self, opcode: u8, operand: [u8; N]) {
        self.op(opcode);
        self.bytes.extend(operand);
    }

    pub fn append(&mut self, t: &Thread, bytes: &[u8]) -> PyResult<()> {
        self.bytes.try_reserve(bytes.len()).map_err(|_| exception::memory_error(t))?;
        self.raw(bytes);
        Ok(())
    }

    /// An instruction of protocol 0, whose operand is a line of text.
    pub fn line(&mut self, t: &Thread, opcode: u8, text: &[u8]) -> PyResult<()> {
        self.op(opcode);
        self.append(t, text).map(|()| self.op(b'\n'))
    }

    /// An instruction whose `header` counts the `bytes` after it. If there is an `object`, those are its buffer or its UTF-8.
    pub fn payload(&mut self, t: &Thread, header: &[u8], bytes: &[u8], object: Option<&Value>) -> PyResult<()> {
        if bytes.len() >= FRAME_TARGET {
            return self.large_payload(t, header, bytes, object);
        }
        self.raw(header);
        self.raw(bytes);
        Ok(())
    }

    /// An instruction whose one byte of operand counts the `bytes` after it.
    #[inline(always)]
    pub fn short_payload(&mut self, opcode: u8, bytes: &[u8]) {
        self.op(opcode);
        self.op(bytes.len() as u8);
        match bytes.len() {
            ..4 => bytes.iter().for_each(|&byte| self.op(byte)),
            4..8 => self.raw_by_ends::<4>(bytes),
            8..=16 => self.raw_by_ends::<8>(bytes),
            _ => self.raw(bytes),
        }
    }

    /// Two overlapping moves of `N` bytes cost less than a call to `memcpy`.
    #[inline(always)]
    fn raw_by_ends<const N: usize>(&mut self, bytes: &[u8]) {
        let Some((&first, &last)) = bytes.first_chunk::<N>().zip(bytes.last_chunk::<N>()) else {
            return self.raw(bytes);
        };
        self.bytes.extend(first);
        self.bytes.truncate(self.bytes.len() + bytes.len() - 2 * N);
        self.bytes.extend(last);
    }

    #[cold]
    fn large_payload(&mut self, t: &Thread, header: &[u8], bytes: &[u8], object: Option<&Value>) -> PyResult<()> {
        let was_framing = self.close_frame();
        self.raw(header);
        match (self.write, object) {
            (Some(write), _) => {
                let exporter = object.filter(|object| !object.is_exactly::<Str>());
                let object = exporter.map_or_else(|| copy(t, bytes), |object| Ok(object.clone()))?;
                self.flush(t)?;
                call!(t, write, object)?;
            }
            (None, Some(object)) if object.is_exactly::<Str>() || object.is_exactly::<Bytes>() => {
                self.omitted.push((self.bytes.len(), object.clone()));
            }
            (None, _) => self.append(t, bytes)?,
        }
        if was_framing {
            self.open_frame();
        }
        Ok(())
    }

    pub fn open_frame(&mut self) {
        self.raw(&[FRAME; FRAME_HEADER]);
        self.frame = Some(self.bytes.len());
        self.checkpoint = self.bytes.len() + FRAME_TARGET;
    }

    /// Says whether a frame was open.
    fn close_frame(&mut self) -> bool {
        let Some(start) = self.frame.take() else { return false };
        match self.bytes.len() - start {
            ..SHORTEST_FRAME => drop(self.bytes.drain(start - FRAME_HEADER..start)),
            len => self.bytes[start - size_of::<u64>()..start].copy_from_slice(&(len as u64).to_le_bytes()),
        }
        true
    }

    /// Called before each object.
    #[inline(always)]
    pub fn boundary(&mut self, t: &Thread) -> PyResult<()> {
        if self.bytes.len() < self.checkpoint { Ok(()) } else { self.pass_checkpoint(t) }
    }

    #[cold]
    fn pass_checkpoint(&mut self, t: &Thread) -> PyResult<()> {
        if self.close_frame() {
            self.flush(t)?;
            self.open_frame();
        }
        self.checkpoint = self.bytes.len() + FRAME_TARGET;
        // Enough for all that can be written unchecked before the next checkpoint.
        self.bytes.try_reserve(3 * FRAME_TARGET).map_err(|_| exception::memory_error(t))?;
        t.check_signals()
    }

    fn flush(&mut self, t: &Thread) -> PyResult<()> {
        if let Some(write) = self.write {
            call!(t, write, copy(t, &self.bytes)?)?;
            self.bytes.clear();
        }
        Ok(())
    }

    /// Returns the pickle, or `None` if it went to a file.
    pub fn finish(mut self, t: &Thread) -> PyResult {
        self.close_frame();
        match self.write {
            Some(_) => self.flush(t).map(Value::from),
            None if self.omitted.is_empty() => copy(t, &self.bytes),
            None => self.assemble(t),
        }
    }

    fn assemble(&self, t: &Thread) -> PyResult {
        let (mut parts, mut done) = (Vec::new(), 0);
        for (place, object) in &self.omitted {
            parts.push(&self.bytes[std::mem::replace(&mut done, *place)..*place]);
            parts.push(match object.downcast::<Str>() {
                Some(text) => text.to_str(t)?.as_bytes(),
                None => object.downcast().map_or(&[][..], Bytes::as_slice),
            });
        }
        parts.push(&self.bytes[done..]);
        let fill = |mut room: &mut [u8]| {
            for part in &parts {
                room.split_off_mut(..part.len()).expect("there is room for all").copy_from_slice(part);
            }
        };
        Bytes::overwrite(t, parts.iter().map(|part| part.len()).sum(), fill).map(Value::from)
    }
}

fn copy(t: &Thread, bytes: &[u8]) -> PyResult {
    Ok(Bytes::new_as(t, Bytes::static_type(), bytes)?.into())
}
