//! Compressing, at once or piece by piece.

use super::stream::{DeflateOptions, Failure, Stream};
use super::{Error, MEMORY_LEVEL, ZLIB, run_long, short, z};
use crate::streaming::{lock, to_bytes};
use std::sync::Mutex;
use taipan_core::prelude::*;

/// Compress data at a level from 0 to 9.
///
/// wbits is the logarithm of the window's size: as it is for a zlib header, negated for none, and plus 16 for gzip's.
#[function(ZLIB, "compress(data, /, level=-1, wbits=15)")]
fn compress_at_once(t: &Thread, data: Buffer, level: i32, window_bits: i32) -> PyResult<Ref<Bytes>> {
    let options = DeflateOptions {
        level,
        method: z::Z_DEFLATED,
        window_bits,
        memory_level: MEMORY_LEVEL,
        strategy: z::Z_DEFAULT_STRATEGY,
    };
    if let Some(compressed) = short::compress(options, data.as_slice()) {
        return to_bytes(t, &compressed);
    }
    let stream = Stream::deflate(options).map_err(|failure| match failure.status {
        z::Z_STREAM_ERROR => error!(t, class = Error::static_type(), "Bad compression level"),
        _ => failure.raise_while(t, "compressing data"),
    })?;
    feed(t, &Mutex::new(Some(stream)), data.as_slice(), z::Z_FINISH, "compressing data")
}

/// The stream is given up when it ends.
fn feed(
    t: &Thread,
    stream: &Mutex<Option<Stream>>,
    mut input: &[u8],
    flush: i32,
    activity: &str,
) -> PyResult<Ref<Bytes>> {
    let mut out = Vec::new();
    let outcome = run_long(t, input.len(), || {
        let mut stream = lock(stream);
        if stream.as_mut().ok_or(Failure::ENDED)?.run(&mut input, &mut out, usize::MAX, flush)? {
            stream.take().into_iter().for_each(Stream::recycle);
        }
        Ok(())
    });
    outcome.map_err(|failure: Failure| failure.raise_while(t, activity))?;
    to_bytes(t, &out)
}

/// Compresses a stream piece by piece.
#[class("zlib.Compress")]
struct Compressor {
    header: Header,
    #[untraced]
    stream: Mutex<Option<Stream>>,
}

impl Compressor {
    fn new(stream: Stream) -> Ref<Self> {
        Self { header: Header::new(), stream: Mutex::new(Some(stream)) }.allocate()
    }
}

/// A compressor for data that comes in pieces. zdict holds byte sequences that the data is likely to contain.
#[function(ZLIB, "compressobj(level=-1, method=8, wbits=15, memLevel=8, strategy=0, zdict=?)")]
fn compressor(
    t: &Thread,
    level: i32,
    method: i32,
    window_bits: i32,
    memory_level: i32,
    strategy: i32,
    dictionary: Option<Buffer>,
) -> PyResult<Ref<Compressor>> {
    let mut stream =
        Stream::deflate(DeflateOptions { level, method, window_bits, memory_level, strategy }).map_err(|failure| {
            failure.raise_value_error(t, "Invalid initialization option", "creating compression object")
        })?;
    if let Some(dictionary) = dictionary {
        stream.set_dictionary(dictionary.as_slice()).map_err(|_| error!(t, ValueError, "Invalid dictionary"))?;
    }
    Ok(Compressor::new(stream))
}

/// Take more data, and return whatever compressed bytes are ready.
#[method(Compressor, "compress(self, data, /)")]
fn compress(t: &Thread, this: &Compressor, data: Buffer) -> PyResult<Ref<Bytes>> {
    feed(t, &this.stream, data.as_slice(), z::Z_NO_FLUSH, "compressing data")
}

/// Return the compressed bytes that were held back. The default mode, Z_FINISH, also ends the stream.
#[method(Compressor, "flush(self, mode=4, /)")]
fn flush(t: &Thread, this: &Compressor, mode: i32) -> PyResult<Ref<Bytes>> {
    if mode == z::Z_NO_FLUSH { Ok(Bytes::new(&[])) } else { feed(t, &this.stream, &[], mode, "flushing") }
}

/// An independent compressor in the same state.
#[method(Compressor, "copy(self, /)")]
#[method(Compressor, "__copy__(self, /)")]
fn copy(t: &Thread, this: &Compressor) -> PyResult<Ref<Compressor>> {
    let copy = lock(&this.stream).as_mut().map_or(Err(Failure::ENDED), Stream::try_clone);
    copy.map(Compressor::new)
        .map_err(|failure| failure.raise_value_error(t, "Inconsistent stream state", "copying compression object"))
}

/// An independent compressor in the same state.
#[method(Compressor, "__deepcopy__(self, memo, /)")]
fn deep_copy(t: &Thread, this: &Compressor, _memo: &Value) -> PyResult<Ref<Compressor>> {
    copy(t, this)
}
