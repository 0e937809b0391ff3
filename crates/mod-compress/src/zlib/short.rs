//! Compressing a short message at once, with the original zlib.
//!
//! zlib-rs is the faster by far on anything else, but it starts each stream by clearing twice as much memory.

#![expect(unsafe_code, reason = "the library has C's interface")]

use super::stream::DeflateOptions;
use libz_sys as z;
use std::mem::MaybeUninit;

const LONGEST: usize = 600;

/// Declines long data, and leaves any error for the other library to report.
pub fn compress(options: DeflateOptions, data: &[u8]) -> Option<Vec<u8>> {
    if data.len() > LONGEST {
        return None;
    }
    let DeflateOptions { level, method, window_bits, memory_level, strategy } = options;
    let (mut stream, mut out) = (MaybeUninit::<z::z_stream>::zeroed(), vec![0; LONGEST * 3 / 2]);
    let (stream, size) = (stream.as_mut_ptr(), size_of::<z::z_stream>() as i32);
    // SAFETY: a zeroed stream asks for the default allocator, and it stays in place until it is ended. The pointers and
    // lengths are those of slices, and the input is only read.
    unsafe {
        if z::deflateInit2_(stream, level, method, window_bits, memory_level, strategy, z::zlibVersion(), size)
            != z::Z_OK
        {
            return None;
        }
        ((*stream).next_in, (*stream).avail_in) = (data.as_ptr().cast_mut(), data.len() as u32);
        ((*stream).next_out, (*stream).avail_out) = (out.as_mut_ptr(), out.len() as u32);
        let status = z::deflate(stream, z::Z_FINISH);
        out.truncate((*stream).total_out as usize);
        z::deflateEnd(stream);
        (status == z::Z_STREAM_END).then_some(out)
    }
}
