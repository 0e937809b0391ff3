//! Decompressing, at once or piece by piece.

use super::stream::{Failure, Stream};
use super::{ZLIB, run_long, z};
use crate::decoding::{Decoder, decompressor_class, end_of_stream_getters};
use crate::streaming::{Fault, lock, to_bytes};
use std::sync::Mutex;
use taipan_core::prelude::*;

/// Decompress a whole stream.
///
/// wbits is as for compress; 0 takes the window's size from the header, and adding 32 accepts either header.
#[function(ZLIB, "decompress(data, /, wbits=15, bufsize=16384)")]
fn decompress_at_once(t: &Thread, data: Buffer, window_bits: i32, size_hint: isize) -> PyResult<Ref<Bytes>> {
    if size_hint < 0 {
        raise!(t, ValueError, "bufsize must be non-negative");
    }
    let mut stream =
        Stream::inflate(window_bits).map_err(|failure| failure.raise_while(t, "preparing to decompress data"))?;
    let (mut input, mut out) = (data.as_slice(), Vec::new());
    // Finishing spares the library from keeping a window for a next call.
    let outcome = run_long(t, input.len(), || stream.run(&mut input, &mut out, usize::MAX, z::Z_FINISH));
    stream.recycle();
    match outcome {
        Ok(true) => to_bytes(t, &out),
        Ok(false) => Err(Failure::of(z::Z_BUF_ERROR).raise(t)),
        Err(failure) => Err(failure.raise(t)),
    }
}

fn inflater(t: &Thread, window_bits: i32, dictionary: Option<&Value>) -> PyResult<Option<Stream>> {
    if dictionary.is_some_and(|dictionary| !Buffer::is_supported_by(dictionary)) {
        raise!(t, TypeError, "zdict argument must support the buffer protocol");
    }
    let mut stream = Stream::inflate(window_bits).map_err(|failure| {
        failure.raise_value_error(t, "Invalid initialization option", "creating decompression object")
    })?;
    match dictionary.map(|dictionary| Buffer::readable(t, dictionary)).transpose()? {
        // Raw data has no header in which to ask for it.
        Some(bytes) if window_bits < 0 => {
            stream.set_dictionary(bytes.as_slice()).map_err(|failure| failure.raise_while(t, "setting zdict"))?
        }
        Some(bytes) => stream.set_dictionary_on_request(bytes.to_vec()),
        None => {}
    }
    Ok(Some(stream))
}

/// Decompresses a stream piece by piece, handing back the input that it did not get to.
#[class("zlib.Decompress")]
struct Decompressor {
    header: Header,
    #[untraced]
    decoder: Mutex<Decoder<Option<Stream>>>,
}

/// A decompressor for data that comes in pieces. zdict must be the one that the data was compressed with.
#[function(ZLIB, "decompressobj(wbits=15, zdict=b'')")]
fn decompressor(t: &Thread, window_bits: i32, dictionary: Option<&Value>) -> PyResult<Ref<Decompressor>> {
    Ok(Decompressor { header: Header::new(), decoder: Decoder::new(inflater(t, window_bits, dictionary)?).into() }
        .allocate())
}

/// Decompress more data, returning at most max_length bytes unless that is 0. Unread input goes to unconsumed_tail.
#[method(Decompressor, "decompress(self, data, /, max_length=0)")]
fn decompress(t: &Thread, this: &Decompressor, data: Buffer, limit: isize) -> PyResult<Ref<Bytes>> {
    let limit = match limit {
        ..0 => raise!(t, ValueError, "max_length must be non-negative"),
        0 => usize::MAX,
        _ => limit as usize,
    };
    let (state, input, mut out) = (&this.decoder, data.as_slice(), Vec::new());
    run_long(t, input.len(), || lock(state).decode_new(input, &mut out, limit)).map_err(|failure| failure.raise(t))?;
    to_bytes(t, &out)
}

/// Decompress unconsumed_tail, and return all the output that is left.
#[method(Decompressor, "flush(self, length=16384, /)")]
fn flush(t: &Thread, this: &Decompressor, size_hint: isize) -> PyResult<Ref<Bytes>> {
    if size_hint <= 0 {
        raise!(t, ValueError, "length must be greater than zero");
    }
    let (state, unread, mut out) = (&this.decoder, lock(&this.decoder).left.unread().len(), Vec::new());
    let outcome = run_long(t, unread, || {
        let mut state = lock(state);
        if !state.left.is_at_end {
            state.decode_more(&[], &mut out, usize::MAX)?;
        }
        if state.left.is_at_end {
            state.stream.take().into_iter().for_each(Stream::recycle);
        }
        Ok(())
    });
    outcome.map_err(|failure: Failure| failure.raise(t))?;
    to_bytes(t, &out)
}

/// An independent decompressor in the same state.
#[method(Decompressor, "copy(self, /)")]
#[method(Decompressor, "__copy__(self, /)")]
fn copy(t: &Thread, this: &Decompressor) -> PyResult<Ref<Decompressor>> {
    let duplicate = |decoder: &mut Decoder<Option<Stream>>| {
        Ok(Decoder {
            stream: Some(decoder.stream.as_mut().ok_or(Failure::ENDED)?.try_clone()?),
            left: decoder.left.clone(),
        })
    };
    let decoder: Result<_, Failure> = duplicate(&mut lock(&this.decoder));
    let decoder = decoder
        .map_err(|failure| failure.raise_value_error(t, "Inconsistent stream state", "copying decompression object"))?;
    Ok(Decompressor { header: Header::new(), decoder: Mutex::new(decoder) }.allocate())
}

/// An independent decompressor in the same state.
#[method(Decompressor, "__deepcopy__(self, memo, /)")]
fn deep_copy(t: &Thread, this: &Decompressor, _memo: &Value) -> PyResult<Ref<Decompressor>> {
    copy(t, this)
}

/// The input that max_length left unread, which must be passed again.
#[getter(Decompressor, "unconsumed_tail")]
fn unconsumed_tail(this: &Decompressor) -> Ref<Bytes> {
    Bytes::new(lock(&this.decoder).left.unread())
}

end_of_stream_getters!(Decompressor);

decompressor_class!(
    BufferingDecompressor,
    "zlib._ZlibDecompressor",
    Option<Stream>,
    at_end = "End of stream already reached"
);

#[slot(BufferingDecompressor, new, "_ZlibDecompressor(wbits=15, zdict=b'')")]
fn new(
    t: &Thread,
    _class: &Type,
    window_bits: i32,
    dictionary: Option<&Value>,
) -> PyResult<Ref<BufferingDecompressor>> {
    inflater(t, window_bits, dictionary).map(BufferingDecompressor::new)
}
