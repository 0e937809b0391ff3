//! `_bz2`: the format of bzip2.

#![expect(unsafe_code, reason = "the library has C's interface")]

use crate::decoding::{Decompress, decompressor_class};
use crate::streaming::{Fault, Progress, Window, compressor_class, pump};
use bzip2_sys::*;
use taipan_core::prelude::*;

native_module!(BZ2, "_bz2", "The native half of `bz2`.");

#[module_init(BZ2)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<Compressor>();
    module.add_class::<Decompressor>();
    Ok(())
}

pub struct Status(i32);

impl Status {
    /// Not one of the library's, whose state an error leaves unfit for use.
    const SPOILED: Self = Self(i32::MIN);
}

impl Fault for Status {
    const OUT_OF_MEMORY: Self = Self(BZ_MEM_ERROR);

    fn raise(self, t: &Thread) -> Raised {
        match self.0 {
            BZ_MEM_ERROR => exception::memory_error(t),
            BZ_DATA_ERROR | BZ_DATA_ERROR_MAGIC => error!(t, OSError, "Invalid data stream"),
            status if status == Self::SPOILED.0 => {
                error!(t, ValueError, "Decompressor is unusable after a previous error")
            }
            status => error!(t, OSError, "Unrecognized error from libbzip2: {status}"),
        }
    }
}

pub struct Stream {
    /// Boxed, because the library's state points back to it.
    raw: Box<bz_stream>,
    end: unsafe extern "C" fn(*mut bz_stream) -> i32,
    has_failed: bool,
}

// SAFETY: a stream owns its state, and points into its input and output only during a call.
unsafe impl Send for Stream {}

impl Stream {
    /// Compresses at a level, or without one decompresses.
    fn new(t: &Thread, level: Option<i32>) -> PyResult<Self> {
        // SAFETY: zeros ask for the default allocator, and the library checks the level.
        unsafe {
            let mut raw = Box::new(std::mem::zeroed());
            let (status, end) = match level {
                Some(level) => (BZ2_bzCompressInit(&raw mut *raw, level, 0, 0), BZ2_bzCompressEnd as _),
                None => (BZ2_bzDecompressInit(&raw mut *raw, 0, 0), BZ2_bzDecompressEnd as _),
            };
            if status == BZ_OK { Ok(Self { raw, end, has_failed: false }) } else { Err(Status(status).raise(t)) }
        }
    }

    /// Without an action, decompresses.
    fn call(&mut self, window: &mut Window, action: Option<i32>) -> Result<Progress, Status> {
        let raw = &mut *self.raw;
        (raw.next_in, raw.avail_in) = (window.input.as_ptr().cast_mut().cast(), window.input.len() as u32);
        (raw.next_out, raw.avail_out) = (window.output().cast(), window.room as u32);
        // SAFETY: the stream is of this direction, both buffers are as long as declared, and it writes what it counts.
        unsafe {
            let status = match action {
                Some(action) => BZ2_bzCompress(raw, action),
                None => BZ2_bzDecompress(raw),
            };
            window.leave(raw.avail_in as usize, raw.avail_out as usize);
            match status {
                BZ_STREAM_END => Ok(Progress::Ended),
                BZ_FINISH_OK => Ok(Progress::Flushing),
                BZ_OK | BZ_RUN_OK => Ok(Progress::Going),
                // This is how the compressor says that it had nothing to do.
                BZ_PARAM_ERROR if action == Some(BZ_RUN) => Ok(Progress::Going),
                _ => Err(Status(status)),
            }
        }
    }

    fn compress(&mut self, mut input: &[u8], out: &mut Vec<u8>, is_last: bool) -> Result<(), Status> {
        let action = if is_last { BZ_FINISH } else { BZ_RUN };
        pump(&mut input, out, usize::MAX, |window| self.call(window, Some(action))).map(drop)
    }
}

impl Decompress for Stream {
    type Fault = Status;

    fn decompress(&mut self, input: &mut &[u8], out: &mut Vec<u8>, limit: usize) -> Result<bool, Status> {
        if self.has_failed {
            return Err(Status::SPOILED);
        }
        pump(input, out, limit, |window| self.call(window, None)).inspect_err(|_| self.has_failed = true)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the function is for this direction, and the stream is not used again.
        unsafe { (self.end)(&raw mut *self.raw) };
    }
}

compressor_class!(Compressor, "_bz2.BZ2Compressor", Stream);
decompressor_class!(Decompressor, "_bz2.BZ2Decompressor", Stream, at_end = "End of stream already reached");

#[slot(Compressor, new, "BZ2Compressor(compresslevel=9, /)")]
fn new_compressor(t: &Thread, _class: &Type, level: i32) -> PyResult<Ref<Compressor>> {
    if !(1..=9).contains(&level) {
        raise!(t, ValueError, "compresslevel must be between 1 and 9");
    }
    Stream::new(t, Some(level)).map(Compressor::new)
}

#[slot(Decompressor, new, "BZ2Decompressor()")]
fn new_decompressor(t: &Thread, _class: &Type, arguments: Args) -> PyResult<Ref<Decompressor>> {
    if !arguments.without_keywords(t, "BZ2Decompressor")?.is_empty() {
        raise!(t, TypeError, "BZ2Decompressor() takes no positional arguments");
    }
    Stream::new(t, None).map(Decompressor::new)
}
