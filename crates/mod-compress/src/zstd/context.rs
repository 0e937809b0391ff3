//! Safe wrappers around the library's contexts.
//!
//! Setting up a context costs more than compressing a short message, so the last one of each kind is kept for reuse.

#![expect(unsafe_code, reason = "the library has C's interface")]

use super::Failure;
use super::dictionary::{Content, Usage};
use crate::decoding::Decompress;
use crate::streaming::{Progress, Window, pump};
use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering::AcqRel};
use zstd_sys::ZSTD_ResetDirective::{ZSTD_reset_session_and_parameters, ZSTD_reset_session_only};
use zstd_sys::*;

/// The bindings take enums, and Python gives any number.
mod by_number {
    use zstd_sys::{ZSTD_CCtx, ZSTD_DCtx, ZSTD_bounds};

    unsafe extern "C" {
        pub fn ZSTD_CCtx_setParameter(context: *mut ZSTD_CCtx, parameter: i32, value: i32) -> usize;
        pub fn ZSTD_DCtx_setParameter(context: *mut ZSTD_DCtx, parameter: i32, value: i32) -> usize;
        pub safe fn ZSTD_cParam_getBounds(parameter: i32) -> ZSTD_bounds;
        pub safe fn ZSTD_dParam_getBounds(parameter: i32) -> ZSTD_bounds;
    }
}

/// A larger context is not kept.
const SPARE_SIZE_LIMIT: usize = 4 << 20;

static SPARE_COMPRESSION: AtomicPtr<ZSTD_CCtx> = AtomicPtr::new(null_mut());
static SPARE_DECOMPRESSION: AtomicPtr<ZSTD_DCtx> = AtomicPtr::new(null_mut());

/// A size, or the reason that a result stands for.
pub fn size(result: usize) -> Result<usize, String> {
    // SAFETY: both take any number, and the reason is a static string.
    unsafe {
        if ZSTD_isError(result) == 0 {
            Ok(result)
        } else {
            Err(CStr::from_ptr(ZSTD_getErrorName(result)).to_string_lossy().into())
        }
    }
}

pub fn check(result: usize, action: &'static str) -> Result<usize, Failure> {
    size(result).map_err(|reason| Failure::Unable(action, reason))
}

pub fn bounds(parameter: i32, compresses: bool) -> Result<(i32, i32), Failure> {
    let (bounds, action) = match compresses {
        true => (by_number::ZSTD_cParam_getBounds(parameter), "get zstd compression parameter bounds"),
        false => (by_number::ZSTD_dParam_getBounds(parameter), "get zstd decompression parameter bounds"),
    };
    check(bounds.error, action).map(|_| (bounds.lowerBound, bounds.upperBound))
}

pub fn frame_size(data: &[u8]) -> Result<usize, String> {
    // SAFETY: the pointer and length are a slice's.
    size(unsafe { ZSTD_findFrameCompressedSize(data.as_ptr().cast(), data.len()) })
}

/// The decompressed size if that is recorded, and the id of the dictionary.
pub fn frame_header(data: &[u8]) -> Option<(Option<u64>, u32)> {
    let (start, len) = (data.as_ptr().cast(), data.len());
    // SAFETY: the pointer and length are a slice's.
    let (size, dictionary) = unsafe { (ZSTD_getFrameContentSize(start, len), ZSTD_getDictID_fromFrame(start, len)) };
    (size != ZSTD_CONTENTSIZE_ERROR as u64).then_some(((size != UNKNOWN_SIZE).then_some(size), dictionary))
}

pub const UNKNOWN_SIZE: u64 = ZSTD_CONTENTSIZE_UNKNOWN as u64;

/// Returns the library's result.
///
/// # Safety
/// `call` must write as much output as it counts.
unsafe fn transfer(window: &mut Window, call: impl FnOnce(&mut ZSTD_outBuffer, &mut ZSTD_inBuffer) -> usize) -> usize {
    let mut input = ZSTD_inBuffer { src: window.input.as_ptr().cast(), size: window.input.len(), pos: 0 };
    let mut output = ZSTD_outBuffer { dst: window.output().cast(), size: window.room, pos: 0 };
    let result = call(&mut output, &mut input);
    // SAFETY: the caller's promise.
    unsafe { window.leave(input.size - input.pos, output.size - output.pos) };
    result
}

pub struct Compression {
    raw: *mut ZSTD_CCtx,
    /// What the context may point into.
    dictionary: Option<Arc<Content>>,
    /// Whether it has been set up with nothing that reuse could carry over, such as threads or a prefix.
    is_plain: bool,
    pub last_mode: ZSTD_EndDirective,
}

// SAFETY: a context belongs to no thread.
unsafe impl Send for Compression {}

impl Compression {
    pub fn new() -> Result<Self, Failure> {
        let spare = Some(SPARE_COMPRESSION.swap(null_mut(), AcqRel)).filter(|spare| !spare.is_null());
        // SAFETY: it takes no arguments.
        let raw = spare.or_else(|| Some(unsafe { ZSTD_createCCtx() }).filter(|raw| !raw.is_null()));
        Ok(Self {
            raw: raw.ok_or(Failure::OutOfMemory)?,
            dictionary: None,
            is_plain: true,
            last_mode: ZSTD_EndDirective::ZSTD_e_end,
        })
    }

    pub fn set(&mut self, parameter: i32, value: i32) -> bool {
        self.is_plain &= parameter == super::parameters::LEVEL;
        // SAFETY: the context is live, and the library checks the numbers.
        size(unsafe { by_number::ZSTD_CCtx_setParameter(self.raw, parameter, value) }).is_ok()
    }

    /// `None` if the dictionary cannot be digested.
    pub fn use_dictionary(
        &mut self,
        content: &Arc<Content>,
        usage: Usage,
        level: i32,
    ) -> Option<Result<usize, Failure>> {
        let (start, len) = (content.bytes.as_ptr().cast(), content.bytes.len());
        self.dictionary = Some(content.clone());
        // SAFETY: the context is live, and keeps the content and its digests alive.
        let result = unsafe {
            match usage {
                Usage::Digested => ZSTD_CCtx_refCDict(self.raw, content.for_compression(level)?),
                Usage::Undigested => ZSTD_CCtx_loadDictionary(self.raw, start, len),
                Usage::Prefix => ZSTD_CCtx_refPrefix(self.raw, start, len),
            }
        };
        Some(check(result, "load Zstandard dictionary or prefix for compression"))
    }

    pub fn pledge(&mut self, size: u64) -> Result<usize, Failure> {
        // SAFETY: the context is live.
        check(unsafe { ZSTD_CCtx_setPledgedSrcSize(self.raw, size) }, "set pledged uncompressed content size")
    }

    /// A failure abandons the frame.
    pub fn compress(&mut self, mut input: &[u8], out: &mut Vec<u8>, mode: ZSTD_EndDirective) -> Result<(), Failure> {
        use ZSTD_EndDirective::{ZSTD_e_continue, ZSTD_e_end};
        // With room for the worst case, a whole frame is compressed in place and not through the context's buffers.
        // SAFETY: it takes any number.
        _ = out.try_reserve_exact(unsafe { ZSTD_compressBound(input.len()) });
        let outcome = pump(&mut input, out, usize::MAX, |window| {
            let mode = if window.is_last { mode } else { ZSTD_e_continue };
            // SAFETY: the context is live, and the buffers are as long as declared.
            let result = unsafe { transfer(window, |out, input| ZSTD_compressStream2(self.raw, out, input, mode)) };
            Ok(match check(result, "compress Zstandard data")? {
                _ if mode == ZSTD_e_continue => Progress::Going,
                0 => Progress::Ended,
                _ => Progress::Flushing,
            })
        });
        self.last_mode = if outcome.is_ok() { mode } else { ZSTD_e_end };
        // SAFETY: the context is live.
        outcome.map(drop).inspect_err(|_| _ = unsafe { ZSTD_CCtx_reset(self.raw, ZSTD_reset_session_only) })
    }
}

impl Drop for Compression {
    fn drop(&mut self) {
        // SAFETY: the context is live, and is not used again. Freeing accepts null.
        unsafe {
            if self.is_plain && self.dictionary.is_none() && ZSTD_sizeof_CCtx(self.raw) <= SPARE_SIZE_LIMIT {
                ZSTD_CCtx_reset(self.raw, ZSTD_reset_session_and_parameters);
                self.raw = SPARE_COMPRESSION.swap(self.raw, AcqRel);
            }
            ZSTD_freeCCtx(self.raw);
        }
    }
}

pub struct Decompression {
    raw: *mut ZSTD_DCtx,
    /// What the context may point into.
    dictionary: Option<Arc<Content>>,
}

// SAFETY: a context belongs to no thread.
unsafe impl Send for Decompression {}

impl Decompression {
    pub fn new() -> Result<Self, Failure> {
        let spare = Some(SPARE_DECOMPRESSION.swap(null_mut(), AcqRel)).filter(|spare| !spare.is_null());
        // SAFETY: it takes no arguments.
        let raw = spare.or_else(|| Some(unsafe { ZSTD_createDCtx() }).filter(|raw| !raw.is_null()));
        Ok(Self { raw: raw.ok_or(Failure::OutOfMemory)?, dictionary: None })
    }

    pub fn set(&mut self, parameter: i32, value: i32) -> bool {
        // SAFETY: the context is live, and the library checks the numbers.
        size(unsafe { by_number::ZSTD_DCtx_setParameter(self.raw, parameter, value) }).is_ok()
    }

    /// `None` if the dictionary cannot be digested.
    pub fn use_dictionary(&mut self, content: &Arc<Content>, usage: Usage) -> Option<Result<usize, Failure>> {
        let (start, len) = (content.bytes.as_ptr().cast(), content.bytes.len());
        self.dictionary = Some(content.clone());
        // SAFETY: the context is live, and keeps the content and its digest alive.
        let result = unsafe {
            match usage {
                Usage::Digested => ZSTD_DCtx_refDDict(self.raw, content.for_decompression()?),
                Usage::Undigested => ZSTD_DCtx_loadDictionary(self.raw, start, len),
                Usage::Prefix => ZSTD_DCtx_refPrefix(self.raw, start, len),
            }
        };
        Some(check(result, "load Zstandard dictionary or prefix for decompression"))
    }
}

impl Decompress for Decompression {
    type Fault = Failure;

    /// A failure abandons the frame.
    fn decompress(&mut self, input: &mut &[u8], out: &mut Vec<u8>, limit: usize) -> Result<bool, Failure> {
        /// The header is not to be trusted further than this many times the size of the input.
        const PLAUSIBLE_RATIO: usize = 256;
        // With room for all of it, a whole frame is decompressed in place and not through the context's buffers.
        if let Some((Some(size), _)) = frame_header(input).filter(|_| frame_size(input).is_ok()) {
            _ = out.try_reserve_exact((size as usize).min(limit).min(input.len().saturating_mul(PLAUSIBLE_RATIO)));
        }
        let outcome = pump(input, out, limit, |window| {
            // SAFETY: the context is live, and the buffers are as long as declared.
            let result = unsafe { transfer(window, |out, input| ZSTD_decompressStream(self.raw, out, input)) };
            Ok(if check(result, "decompress Zstandard data")? == 0 { Progress::Ended } else { Progress::Going })
        });
        // SAFETY: the context is live.
        outcome.inspect_err(|_| _ = unsafe { ZSTD_DCtx_reset(self.raw, ZSTD_reset_session_only) })
    }
}

impl Drop for Decompression {
    fn drop(&mut self) {
        // SAFETY: the context is live, and is not used again. Freeing accepts null.
        unsafe {
            if self.dictionary.is_none() && ZSTD_sizeof_DCtx(self.raw) <= SPARE_SIZE_LIMIT {
                ZSTD_DCtx_reset(self.raw, ZSTD_reset_session_and_parameters);
                self.raw = SPARE_DECOMPRESSION.swap(self.raw, AcqRel);
            }
            ZSTD_freeDCtx(self.raw);
        }
    }
}
