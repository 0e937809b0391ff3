//! `zlib`: DEFLATE, raw or in the zlib and gzip containers.

mod compress;
mod decompress;
mod short;
mod stream;

use crate::streaming::Fault;
use libz_rs_sys as z;
use stream::Failure;
use taipan_core::prelude::*;

native_module!(ZLIB, "zlib", "Compression in the formats of zlib and gzip, and their checksums.");

/// The data or the options are not valid.
#[class("zlib.error", base = exception::Exception, subclassable)]
struct Error;

const MEMORY_LEVEL: i32 = 8;

#[module_init(ZLIB)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    macro_rules! add_constants {
        ($($name:ident)*) => { $(module.add(stringify!($name), z::$name);)* };
    }
    add_constants!(Z_NO_COMPRESSION Z_BEST_SPEED Z_BEST_COMPRESSION Z_DEFAULT_COMPRESSION);
    add_constants!(Z_FILTERED Z_HUFFMAN_ONLY Z_RLE Z_FIXED Z_DEFAULT_STRATEGY);
    add_constants!(Z_NO_FLUSH Z_PARTIAL_FLUSH Z_SYNC_FLUSH Z_FULL_FLUSH Z_FINISH Z_BLOCK Z_TREES);
    module.add("MAX_WBITS", 15);
    module.add("DEFLATED", z::Z_DEFLATED);
    module.add("DEF_MEM_LEVEL", MEMORY_LEVEL);
    module.add("DEF_BUF_SIZE", 16384);
    module.add("ZLIB_VERSION", stream::version());
    module.add("ZLIB_RUNTIME_VERSION", stream::version());
    module.add("__version__", "1.0");
    module.add_class::<Error>();
    module.add_class::<decompress::BufferingDecompressor>();
    Ok(())
}

impl Failure {
    /// What using a stream after its end gives.
    const ENDED: Self = Self::of(z::Z_STREAM_ERROR);

    #[cold]
    fn raise_while(self, t: &Thread, activity: &str) -> Raised {
        let (class, status) = (Error::static_type(), self.status);
        let detail = match (status, self.detail.as_deref()) {
            (z::Z_MEM_ERROR, _) => return exception::memory_error(t),
            (_, Some(detail)) => detail,
            (z::Z_BUF_ERROR, _) => "incomplete or truncated stream",
            (z::Z_STREAM_ERROR, _) => "inconsistent stream state",
            (z::Z_DATA_ERROR, _) => "invalid input data",
            _ => return error!(t, class = class, "Error {status} while {activity}"),
        };
        error!(t, class = class, "Error {status} while {activity}: {detail}")
    }

    /// A stream error, which here means a bad argument, becomes a `ValueError`.
    #[cold]
    fn raise_value_error(self, t: &Thread, complaint: &str, activity: &str) -> Raised {
        if self.status == z::Z_STREAM_ERROR {
            error!(t, ValueError, "{complaint}")
        } else {
            self.raise_while(t, activity)
        }
    }
}

impl Fault for Failure {
    const OUT_OF_MEMORY: Self = Self::of(z::Z_MEM_ERROR);

    fn raise(self, t: &Thread) -> Raised {
        self.raise_while(t, "decompressing data")
    }
}

/// Runs `work`, letting other threads run meanwhile unless the input is so short that it will be over at once.
fn run_long<R>(t: &Thread, input_len: usize, work: impl FnOnce() -> R) -> R {
    if input_len < 1024 { work() } else { t.without_gil(work) }
}

fn checksum(t: &Thread, function: fn(u32, &[u8]) -> u32, data: &[u8], start: &Value) -> PyResult<u32> {
    let start = number::to_u64_masked(t, start)? as u32;
    // Checksums run about a hundred times as fast as compression.
    Ok(run_long(t, data.len() / 100, || function(start, data)))
}

/// Continue the Adler-32 checksum value over data.
#[function(ZLIB, "adler32(data, value=1, /)")]
fn adler32(t: &Thread, data: Buffer, start: &Value) -> PyResult<u32> {
    checksum(t, stream::adler32, data.as_slice(), start)
}

/// Continue the CRC-32 checksum value over data.
#[function(ZLIB, "crc32(data, value=0, /)")]
fn crc32(t: &Thread, data: Buffer, start: &Value) -> PyResult<u32> {
    checksum(t, stream::crc32, data.as_slice(), start)
}
