//! A safe wrapper around liblzma's streams.

#![expect(unsafe_code, reason = "the library has C's interface")]

use super::filters::Chain;
use super::{CHECK_UNKNOWN, FORMAT_ALONE, FORMAT_XZ, Status, check};
use crate::decoding::Decompress;
use crate::streaming::{Progress, Window, pump};
use liblzma_sys::*;
use taipan_core::prelude::*;

pub fn is_check_supported(id: lzma_check) -> bool {
    // SAFETY: it takes any number.
    unsafe { lzma_check_is_supported(id) != 0 }
}

pub struct Stream {
    raw: Box<lzma_stream>,
    pub integrity: lzma_check,
}

// SAFETY: a stream owns its state, and points into its input and output only during a call.
unsafe impl Send for Stream {}

impl Stream {
    fn start(
        t: &Thread,
        integrity: lzma_check,
        initialize: impl FnOnce(*mut lzma_stream) -> lzma_ret,
    ) -> PyResult<Self> {
        // SAFETY: a fresh stream is all zeros.
        let mut stream = Self { raw: Box::new(unsafe { std::mem::zeroed() }), integrity };
        check(t, initialize(&raw mut *stream.raw)).map(|()| stream)
    }

    pub fn preset_xz_encoder(t: &Thread, preset: u32, integrity: lzma_check) -> PyResult<Self> {
        // SAFETY: the stream is fresh, and the library checks the options.
        Self::start(t, integrity, |raw| unsafe { lzma_easy_encoder(raw, preset, integrity) })
    }

    pub fn xz_encoder(t: &Thread, chain: &Chain, integrity: lzma_check) -> PyResult<Self> {
        // SAFETY: the stream is fresh, and the library checks the filters and copies them.
        Self::start(t, integrity, |raw| unsafe { lzma_stream_encoder(raw, chain.terminated().as_ptr(), integrity) })
    }

    pub fn alone_encoder(t: &Thread, options: &lzma_options_lzma) -> PyResult<Self> {
        // SAFETY: the stream is fresh, and the library checks the options and copies them.
        Self::start(t, LZMA_CHECK_NONE, |raw| unsafe { lzma_alone_encoder(raw, options) })
    }

    pub fn raw(t: &Thread, chain: &Chain, compresses: bool) -> PyResult<Self> {
        let initialize = if compresses { lzma_raw_encoder } else { lzma_raw_decoder };
        // SAFETY: the stream is fresh, and the library checks the filters and copies them.
        Self::start(t, LZMA_CHECK_NONE, |raw| unsafe { initialize(raw, chain.terminated().as_ptr()) })
    }

    pub fn decoder(t: &Thread, format: i32, memory_limit: u64) -> PyResult<Self> {
        const FLAGS: u32 = LZMA_TELL_ANY_CHECK | LZMA_TELL_NO_CHECK;
        // SAFETY: the stream is fresh.
        Self::start(t, if format == FORMAT_ALONE { LZMA_CHECK_NONE } else { CHECK_UNKNOWN }, |raw| unsafe {
            match format {
                FORMAT_XZ => lzma_stream_decoder(raw, memory_limit, FLAGS),
                FORMAT_ALONE => lzma_alone_decoder(raw, memory_limit),
                _ => lzma_auto_decoder(raw, memory_limit, FLAGS),
            }
        })
    }

    fn call(&mut self, window: &mut Window, action: lzma_action) -> Result<Progress, Status> {
        let raw = &mut *self.raw;
        (raw.next_in, raw.avail_in) = (window.input.as_ptr(), window.input.len());
        (raw.next_out, raw.avail_out) = (window.output(), window.room);
        // SAFETY: the stream is live, both buffers are as long as declared, and the library writes what it counts.
        unsafe {
            let status = lzma_code(raw, action);
            window.leave(raw.avail_in, raw.avail_out);
            match status {
                LZMA_STREAM_END => return Ok(Progress::Ended),
                LZMA_OK if action == LZMA_FINISH => return Ok(Progress::Flushing),
                LZMA_GET_CHECK | LZMA_NO_CHECK => self.integrity = lzma_get_check(raw),
                LZMA_BUF_ERROR if window.input.is_empty() || window.room == 0 => {}
                LZMA_OK => {}
                _ => return Err(Status(status)),
            }
        }
        Ok(Progress::Going)
    }

    pub fn compress(&mut self, mut input: &[u8], out: &mut Vec<u8>, is_last: bool) -> Result<(), Status> {
        let action = if is_last { LZMA_FINISH } else { LZMA_RUN };
        pump(&mut input, out, usize::MAX, |window| self.call(window, action)).map(drop)
    }
}

impl Decompress for Stream {
    type Fault = Status;

    fn decompress(&mut self, input: &mut &[u8], out: &mut Vec<u8>, limit: usize) -> Result<bool, Status> {
        pump(input, out, limit, |window| self.call(window, LZMA_RUN))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is fresh or live, and is not used again.
        unsafe { lzma_end(&raw mut *self.raw) }
    }
}
