//! The bytes of a pickle, from memory or from a file that is left just after the pickle's end.

use crate::unpickling_error;
use taipan_core::prelude::*;

/// How much is asked of a file that can show its bytes without consuming them.
const LOOK_AHEAD: usize = 128 << 10;

/// The methods of a file.
#[derive(Clone, Trace)]
pub struct File {
    read: Value,
    read_line: Value,
    peek: Option<Value>,
}

impl File {
    pub fn new(t: &Thread, file: &Value) -> PyResult<Self> {
        let find = |name| ops::find_attribute(t, file, name);
        match (find(intern!("peek"))?, find(intern!("read"))?, find(intern!("readline"))?) {
            (peek, Some(read), Some(read_line)) => Ok(Self { read, read_line, peek }),
            _ => raise!(t, TypeError, "file must have 'read' and 'readline' attributes"),
        }
    }
}

pub struct Input {
    /// The bytes at hand.
    chunk: Ref<Bytes>,
    position: usize,
    /// The end of the frame if there is one, and otherwise of the chunk.
    limit: usize,
    is_in_frame: bool,
    /// The chunk was only peeked at, so what is used of it has yet to be read from the file.
    is_peeked: bool,
    file: Option<File>,
}

fn as_bytes(t: &Thread, data: Value) -> PyResult<Ref<Bytes>> {
    data.into_ref().or_else(|data| Bytes::new_as(t, Bytes::static_type(), Buffer::readable(t, &data)?.as_slice()))
}

#[cold]
pub fn truncated(t: &Thread) -> Raised {
    unpickling_error!(t, "pickle data was truncated")
}

impl Input {
    fn new(chunk: Ref<Bytes>, file: Option<File>) -> Self {
        Self { limit: chunk.len(), chunk, position: 0, is_in_frame: false, is_peeked: false, file }
    }

    pub fn from_memory(t: &Thread, data: &Value) -> PyResult<Self> {
        Ok(Self::new(as_bytes(t, data.clone())?, None))
    }

    pub fn from_file(file: File) -> Self {
        Self::new(Bytes::empty().to_ref(), Some(file))
    }

    #[inline(always)]
    pub fn opcode(&mut self, t: &Thread) -> PyResult<u8> {
        if self.position == self.limit && !self.fetch(t, 1)? {
            raise!(t, EOFError, "Ran out of input");
        }
        self.position += 1;
        Ok(self.chunk.as_slice()[self.position - 1])
    }

    /// Steps over `opcode` if it is next, and at hand.
    #[inline(always)]
    pub fn skip(&mut self, opcode: u8) -> bool {
        if self.position < self.limit && self.chunk.as_slice()[self.position] == opcode {
            self.position += 1;
            return true;
        }
        false
    }

    #[inline(always)]
    pub fn take(&mut self, t: &Thread, count: usize) -> PyResult<&[u8]> {
        if count > self.limit - self.position && !self.fetch(t, count)? {
            return Err(truncated(t));
        }
        self.position += count;
        Ok(&self.chunk.as_slice()[self.position - count..self.position])
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self, t: &Thread) -> PyResult<[u8; N]> {
        let bytes = self.take(t, N)?;
        Ok(std::array::from_fn(|at| bytes[at]))
    }

    /// As `take`. A large payload that was read from a file by itself is not copied again.
    pub fn take_object(&mut self, t: &Thread, count: usize) -> PyResult<Ref<Bytes>> {
        self.take(t, count)?;
        match count == self.chunk.len() && self.chunk.is_exact() {
            true => Ok(self.chunk.clone()),
            false => {
                Bytes::new_as(t, Bytes::static_type(), &self.chunk.as_slice()[self.position - count..self.position])
            }
        }
    }

    /// The next line, without its newline.
    pub fn line(&mut self, t: &Thread) -> PyResult<&[u8]> {
        let length =
            |input: &Self| input.chunk.as_slice()[input.position..input.limit].iter().position(|&byte| byte == b'\n');
        let mut found = length(self);
        if found.is_none() {
            self.leave_frame(t)?;
            found = length(self);
        }
        if let (None, Some(file)) = (found, self.file.clone()) {
            self.settle(t)?;
            self.hold(as_bytes(t, call!(t, &file.read_line)?)?, false);
            found = length(self);
        }
        let length = found.ok_or_else(|| truncated(t))?;
        Ok(&self.take(t, length + 1)?[..length])
    }

    pub fn enter_frame(&mut self, t: &Thread, length: usize) -> PyResult<()> {
        if self.is_in_frame && self.position < self.limit {
            return Err(unpickling_error!(t, "beginning of a new frame before end of current frame"));
        }
        self.take(t, length)?;
        (self.position, self.limit, self.is_in_frame) = (self.position - length, self.position, true);
        t.check_signals()
    }

    fn leave_frame(&mut self, t: &Thread) -> PyResult<()> {
        if std::mem::take(&mut self.is_in_frame) && self.position < self.limit {
            return Err(unpickling_error!(t, "pickle exhausted before end of frame"));
        }
        self.limit = self.chunk.len();
        Ok(())
    }

    /// Tries to have `count` bytes at hand, when the frame or the chunk has fewer.
    #[inline(never)]
    fn fetch(&mut self, t: &Thread, count: usize) -> PyResult<bool> {
        self.leave_frame(t)?;
        let suffices = |input: &Self| count <= input.limit - input.position;
        let Some(File { read, peek, .. }) = self.file.clone().filter(|_| !suffices(self)) else {
            return Ok(suffices(self));
        };
        self.settle(t)?;
        if let Some(peek) = peek.filter(|_| count < LOOK_AHEAD) {
            match t.catch::<exception::NotImplementedError, _>(call!(t, &peek, LOOK_AHEAD))? {
                Some(seen) => self.hold(as_bytes(t, seen)?, true),
                None => self.file.iter_mut().for_each(|file| file.peek = None),
            }
        }
        if !suffices(self) {
            self.hold(as_bytes(t, call!(t, &read, count)?)?, false);
        }
        Ok(suffices(self))
    }

    fn hold(&mut self, chunk: Ref<Bytes>, is_peeked: bool) {
        (self.position, self.limit, self.is_peeked) = (0, chunk.len(), is_peeked);
        self.chunk = chunk;
    }

    /// Moves the file past the bytes that were used, and lets go of the rest.
    pub fn settle(&mut self, t: &Thread) -> PyResult<()> {
        if let Some(file) = self.file.as_ref().filter(|_| self.is_peeked && self.position > 0) {
            call!(t, &file.read, self.position)?;
        }
        self.hold(Bytes::empty().to_ref(), false);
        Ok(())
    }
}
