//! A safe wrapper around zlib's streams.

#![expect(unsafe_code, reason = "the library has C's interface")]

use crate::decoding::Decompress;
use crate::streaming::{Progress, Window, pump};
use libz_rs_sys as z;
use std::ffi::CStr;
use std::sync::{Mutex, MutexGuard};

/// A status other than `Z_OK`, with the library's explanation if it gave one.
pub struct Failure {
    pub status: i32,
    pub detail: Option<String>,
}

impl Failure {
    pub const fn of(status: i32) -> Self {
        Self { status, detail: None }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Deflate(DeflateOptions),
    Inflate,
}

#[derive(Clone, Copy, PartialEq)]
pub struct DeflateOptions {
    pub level: i32,
    pub method: i32,
    pub window_bits: i32,
    pub memory_level: i32,
    pub strategy: i32,
}

pub struct Stream {
    /// Boxed, because zlib's state may point back to it.
    raw: Box<z::z_stream>,
    direction: Direction,
    /// What to inflate with, once the data asks for it.
    dictionary: Option<Vec<u8>>,
}

// SAFETY: a stream owns its state, and points into its input and output only during a call.
unsafe impl Send for Stream {}

/// Clearing a new stream's memory costs more than a short message does, so the last of each direction is used again.
static SPARES: [Mutex<Option<Stream>>; 2] = [const { Mutex::new(None) }; 2];

impl Direction {
    fn deflates(self) -> bool {
        self != Self::Inflate
    }

    /// Never waits, since a fork may have left it locked.
    fn spare(self) -> Option<MutexGuard<'static, Option<Stream>>> {
        SPARES[usize::from(self.deflates())].try_lock().ok()
    }
}

const STREAM_SIZE: i32 = size_of::<z::z_stream>() as i32;

pub fn version() -> String {
    // SAFETY: it returns a static C string.
    unsafe { CStr::from_ptr(z::zlibVersion()) }.to_string_lossy().into_owned()
}

pub fn adler32(start: u32, data: &[u8]) -> u32 {
    // SAFETY: the pointer and length are a slice's.
    unsafe { z::adler32_z(start.into(), data.as_ptr(), data.len()) as u32 }
}

pub fn crc32(start: u32, data: &[u8]) -> u32 {
    // SAFETY: the pointer and length are a slice's.
    unsafe { z::crc32_z(start.into(), data.as_ptr(), data.len()) as u32 }
}

impl Stream {
    fn start(direction: Direction, initialize: impl FnOnce(*mut z::z_stream) -> i32) -> Result<Self, Failure> {
        let mut raw = Box::<z::z_stream>::default();
        match initialize(&raw mut *raw) {
            z::Z_OK => Ok(Self { raw, direction, dictionary: None }),
            status => Err(Failure::of(status)),
        }
    }

    fn reuse(direction: Direction, reset: impl FnOnce(*mut z::z_stream) -> i32) -> Option<Self> {
        let mut stream = direction.spare()?.take_if(|spare| spare.direction == direction)?;
        stream.dictionary = None;
        (reset(&raw mut *stream.raw) == z::Z_OK).then_some(stream)
    }

    pub fn recycle(self) {
        if let Some(mut spare) = self.direction.spare() {
            *spare = Some(self);
        }
    }

    pub fn deflate(options: DeflateOptions) -> Result<Self, Failure> {
        // SAFETY: the stream is live and of this direction.
        if let Some(stream) = Self::reuse(Direction::Deflate(options), |raw| unsafe { z::deflateReset(raw) }) {
            return Ok(stream);
        }
        let DeflateOptions { level, method, window_bits, memory_level, strategy } = options;
        // SAFETY: the stream is fresh, and the library checks the options.
        Self::start(Direction::Deflate(options), |raw| unsafe {
            z::deflateInit2_(raw, level, method, window_bits, memory_level, strategy, z::zlibVersion(), STREAM_SIZE)
        })
    }

    pub fn inflate(window_bits: i32) -> Result<Self, Failure> {
        // SAFETY: the stream is live and of this direction, and the library checks the option.
        if let Some(stream) = Self::reuse(Direction::Inflate, |raw| unsafe { z::inflateReset2(raw, window_bits) }) {
            return Ok(stream);
        }
        // SAFETY: the stream is fresh, and the library checks the option.
        Self::start(Direction::Inflate, |raw| unsafe {
            z::inflateInit2_(raw, window_bits, z::zlibVersion(), STREAM_SIZE)
        })
    }

    pub fn try_clone(&mut self) -> Result<Self, Failure> {
        // The library refuses to copy a stream that has never been given somewhere to write.
        (self.raw.next_out, self.raw.avail_out) = (std::ptr::dangling_mut(), 0);
        let (direction, source) = (self.direction, &raw mut *self.raw);
        // SAFETY: the target is fresh, and the source is live and of this direction.
        let mut copy = Self::start(direction, |raw| unsafe {
            if direction.deflates() { z::deflateCopy(raw, source) } else { z::inflateCopy(raw, source) }
        })?;
        copy.dictionary.clone_from(&self.dictionary);
        Ok(copy)
    }

    pub fn set_dictionary(&mut self, dictionary: &[u8]) -> Result<(), Failure> {
        let (raw, len) = (&raw mut *self.raw, dictionary.len().try_into().unwrap_or(u32::MAX));
        // SAFETY: the stream is live and of this direction, and it copies what it needs of the dictionary.
        let status = unsafe {
            match self.direction {
                Direction::Deflate(_) => z::deflateSetDictionary(raw, dictionary.as_ptr(), len),
                Direction::Inflate => z::inflateSetDictionary(raw, dictionary.as_ptr(), len),
            }
        };
        if status == z::Z_OK { Ok(()) } else { Err(self.failure(status)) }
    }

    pub fn set_dictionary_on_request(&mut self, dictionary: Vec<u8>) {
        self.dictionary = Some(dictionary);
    }

    fn failure(&self, status: i32) -> Failure {
        // SAFETY: a message is a static C string.
        let detail =
            (!self.raw.msg.is_null()).then(|| unsafe { CStr::from_ptr(self.raw.msg) }.to_string_lossy().into_owned());
        Failure { status, detail }
    }

    fn call(&mut self, window: &mut Window, flush: i32) -> Result<Progress, Failure> {
        let (raw, flush) = (&mut *self.raw, if window.is_last { flush } else { z::Z_NO_FLUSH });
        (raw.next_in, raw.avail_in) = (window.input.as_ptr(), window.input.len() as u32);
        (raw.next_out, raw.avail_out) = (window.output(), window.room as u32);
        // SAFETY: both buffers are as long as declared, and the library initialises the output that it counts.
        let status = unsafe {
            let status = if self.direction.deflates() { z::deflate(raw, flush) } else { z::inflate(raw, flush) };
            window.leave(raw.avail_in as usize, raw.avail_out as usize);
            status
        };
        match status {
            z::Z_STREAM_END => Ok(Progress::Ended),
            z::Z_NEED_DICT if let Some(dictionary) = self.dictionary.clone() => {
                self.set_dictionary(&dictionary).map(|()| Progress::Flushing)
            }
            z::Z_OK => Ok(Progress::Going),
            z::Z_BUF_ERROR if window.input.is_empty() || window.room == 0 => Ok(Progress::Going),
            _ => Err(self.failure(status)),
        }
    }

    /// As [`pump`].
    pub fn run(&mut self, input: &mut &[u8], out: &mut Vec<u8>, limit: usize, flush: i32) -> Result<bool, Failure> {
        pump(input, out, limit, |window| self.call(window, flush))
    }
}

/// `None` is a stream that has been flushed.
impl Decompress for Option<Stream> {
    type Fault = Failure;

    fn decompress(&mut self, input: &mut &[u8], out: &mut Vec<u8>, limit: usize) -> Result<bool, Failure> {
        self.as_mut().ok_or(Failure::ENDED)?.run(input, out, limit, z::Z_SYNC_FLUSH)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // One that was given up halfway serves as a spare too.
        if let Some(mut spare) = self.direction.spare().filter(|spare| spare.is_none()) {
            *spare = Some(Self { raw: std::mem::take(&mut self.raw), direction: self.direction, dictionary: None });
            return;
        }
        // SAFETY: the stream is live and of this direction, and is not used again.
        unsafe {
            if self.direction.deflates() {
                z::deflateEnd(&raw mut *self.raw)
            } else {
                z::inflateEnd(&raw mut *self.raw)
            }
        };
    }
}
