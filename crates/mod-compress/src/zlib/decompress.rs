//! Decompressing, at once or piece by piece.

use super::stream::{Failure, Stream};
use super::{ZLIB, lock, run_long, to_bytes, z};
use std::sync::Mutex;
use taipan_core::prelude::*;

const ACTIVITY: &str = "decompressing data";

/// Decompress a whole stream.
///
/// wbits is as for compress; 0 takes the window's size from the header, and adding 32 accepts either header.
#[function(ZLIB, "decompress(data, /, wbits=15, bufsize=16384)")]
fn decompress_at_once(t: &Thread, data: Buffer, window_bits: i32, size_hint: isize) -> PyResult<Ref<Bytes>> {
    if size_hint < 0 {
        raise!(t, ValueError, "bufsize must be non-negative");
    }
    let mut stream =
        Stream::inflate(window_bits).map_err(|failure| failure.raise(t, "preparing to decompress data"))?;
    let (mut input, mut out) = (data.as_slice(), Vec::new());
    match run_long(t, input.len(), || stream.run(&mut input, &mut out, usize::MAX, z::Z_SYNC_FLUSH)) {
        Ok(true) => to_bytes(t, &out),
        Ok(false) => Err(Failure::of(z::Z_BUF_ERROR).raise(t, ACTIVITY)),
        Err(failure) => Err(failure.raise(t, ACTIVITY)),
    }
}

#[derive(Default)]
struct State {
    stream: Option<Stream>,
    is_at_end: bool,
    /// What followed the end of the stream.
    unused: Vec<u8>,
    /// From `consumed` on, the input that the output limit left unread.
    pending: Vec<u8>,
    consumed: usize,
    /// Whether the last call stopped because its output was full.
    hit_limit: bool,
}

impl State {
    fn new(t: &Thread, window_bits: i32, dictionary: Option<&Value>) -> PyResult<Mutex<Self>> {
        if dictionary.is_some_and(|dictionary| !Buffer::is_supported_by(dictionary)) {
            raise!(t, TypeError, "zdict argument must support the buffer protocol");
        }
        let mut stream = Stream::inflate(window_bits).map_err(|failure| {
            failure.raise_value_error(t, "Invalid initialization option", "creating decompression object")
        })?;
        match dictionary.map(|dictionary| Buffer::readable(t, dictionary)).transpose()? {
            // Raw data has no header in which to ask for it.
            Some(bytes) if window_bits < 0 => {
                stream.set_dictionary(bytes.as_slice()).map_err(|failure| failure.raise(t, "setting zdict"))?
            }
            Some(bytes) => stream.set_dictionary_on_request(bytes.to_vec()),
            None => {}
        }
        Ok(Mutex::new(Self { stream: Some(stream), ..Self::default() }))
    }

    fn unread(&self) -> &[u8] {
        &self.pending[self.consumed..]
    }

    fn inflate(&mut self, input: &mut &[u8], out: &mut Vec<u8>, limit: usize) -> Result<(), Failure> {
        self.is_at_end |= self.stream.as_mut().ok_or(Failure::ENDED)?.run(input, out, limit, z::Z_SYNC_FLUSH)?;
        self.hit_limit = out.len() == limit;
        if self.is_at_end {
            self.unused.extend_from_slice(std::mem::take(input));
        }
        Ok(())
    }

    /// Whatever was pending is replaced by what is left of `input`.
    fn inflate_new(&mut self, mut input: &[u8], out: &mut Vec<u8>, limit: usize) -> Result<(), Failure> {
        let outcome = self.inflate(&mut input, out, limit);
        (self.pending, self.consumed) = (input.to_vec(), 0);
        outcome
    }

    /// Goes on with what is pending, followed by `input`.
    fn inflate_more(&mut self, input: &[u8], out: &mut Vec<u8>, limit: usize) -> Result<(), Failure> {
        if self.unread().is_empty() {
            return self.inflate_new(input, out, limit);
        }
        let mut pending = std::mem::take(&mut self.pending);
        if self.consumed > pending.len() / 2 {
            pending.drain(..std::mem::take(&mut self.consumed));
        }
        pending.extend_from_slice(input);
        let mut rest = &pending[self.consumed..];
        let outcome = self.inflate(&mut rest, out, limit);
        (self.consumed, self.pending) = (pending.len() - rest.len(), pending);
        outcome
    }
}

/// Decompresses a stream piece by piece, handing back the input that it did not get to.
#[class("zlib.Decompress")]
struct Decompressor {
    header: Header,
    #[untraced]
    state: Mutex<State>,
}

/// A decompressor for data that comes in pieces. zdict must be the one that the data was compressed with.
#[function(ZLIB, "decompressobj(wbits=15, zdict=b'')")]
fn decompressor(t: &Thread, window_bits: i32, dictionary: Option<&Value>) -> PyResult<Ref<Decompressor>> {
    Ok(Decompressor { header: Header::new(), state: State::new(t, window_bits, dictionary)? }.allocate())
}

/// Decompress more data, returning at most max_length bytes unless that is 0. Unread input goes to unconsumed_tail.
#[method(Decompressor, "decompress(self, data, /, max_length=0)")]
fn decompress(t: &Thread, this: &Decompressor, data: Buffer, limit: isize) -> PyResult<Ref<Bytes>> {
    let limit = match limit {
        ..0 => raise!(t, ValueError, "max_length must be non-negative"),
        0 => usize::MAX,
        _ => limit as usize,
    };
    let (state, input, mut out) = (&this.state, data.as_slice(), Vec::new());
    run_long(t, input.len(), || lock(state).inflate_new(input, &mut out, limit))
        .map_err(|failure| failure.raise(t, ACTIVITY))?;
    to_bytes(t, &out)
}

/// Decompress unconsumed_tail, and return all the output that is left.
#[method(Decompressor, "flush(self, length=16384, /)")]
fn flush(t: &Thread, this: &Decompressor, size_hint: isize) -> PyResult<Ref<Bytes>> {
    if size_hint <= 0 {
        raise!(t, ValueError, "length must be greater than zero");
    }
    let (state, unread, mut out) = (&this.state, lock(&this.state).unread().len(), Vec::new());
    let outcome = run_long(t, unread, || {
        let mut state = lock(state);
        if !state.is_at_end {
            state.inflate_more(&[], &mut out, usize::MAX)?;
        }
        if state.is_at_end {
            state.stream = None;
        }
        Ok(())
    });
    outcome.map_err(|failure: Failure| failure.raise(t, ACTIVITY))?;
    to_bytes(t, &out)
}

/// An independent decompressor in the same state.
#[method(Decompressor, "copy(self, /)")]
#[method(Decompressor, "__copy__(self, /)")]
fn copy(t: &Thread, this: &Decompressor) -> PyResult<Ref<Decompressor>> {
    let duplicate = |state: &mut State| {
        let stream = Some(state.stream.as_mut().ok_or(Failure::ENDED)?.try_clone()?);
        Ok(State { stream, unused: state.unused.clone(), pending: state.pending.clone(), ..*state })
    };
    let state: Result<_, Failure> = duplicate(&mut lock(&this.state));
    let state = state
        .map_err(|failure| failure.raise_value_error(t, "Inconsistent stream state", "copying decompression object"))?;
    Ok(Decompressor { header: Header::new(), state: Mutex::new(state) }.allocate())
}

/// An independent decompressor in the same state.
#[method(Decompressor, "__deepcopy__(self, memo, /)")]
fn deep_copy(t: &Thread, this: &Decompressor, _memo: &Value) -> PyResult<Ref<Decompressor>> {
    copy(t, this)
}

/// The input that max_length left unread, which must be passed again.
#[getter(Decompressor, "unconsumed_tail")]
fn unconsumed_tail(this: &Decompressor) -> Ref<Bytes> {
    Bytes::new(lock(&this.state).unread())
}

/// Decompresses a stream piece by piece, keeping the input that it did not get to.
#[class("zlib._ZlibDecompressor")]
pub struct BufferingDecompressor {
    header: Header,
    #[untraced]
    state: Mutex<State>,
}

#[slot(BufferingDecompressor, new, "_ZlibDecompressor(wbits=15, zdict=b'')")]
fn new(
    t: &Thread,
    _class: &Type,
    window_bits: i32,
    dictionary: Option<&Value>,
) -> PyResult<Ref<BufferingDecompressor>> {
    Ok(BufferingDecompressor { header: Header::new(), state: State::new(t, window_bits, dictionary)? }.allocate())
}

/// Decompress more data, returning at most max_length bytes unless that is negative.
#[method(BufferingDecompressor, "decompress(self, /, data, max_length=-1)")]
fn decompress_buffered(t: &Thread, this: &BufferingDecompressor, data: Buffer, limit: isize) -> PyResult<Ref<Bytes>> {
    let (state, input, mut out) = (&this.state, data.as_slice(), Vec::new());
    if lock(state).is_at_end {
        raise!(t, EOFError, "End of stream already reached");
    }
    let (available, limit) = (input.len() + lock(state).unread().len(), usize::try_from(limit).unwrap_or(usize::MAX));
    run_long(t, available, || lock(state).inflate_more(input, &mut out, limit))
        .map_err(|failure| failure.raise(t, ACTIVITY))?;
    to_bytes(t, &out)
}

/// Whether there can be no more output until there is more input.
#[getter(BufferingDecompressor, "needs_input")]
fn needs_input(this: &BufferingDecompressor) -> bool {
    let state = lock(&this.state);
    !state.is_at_end && !state.hit_limit && state.unread().is_empty()
}

macro_rules! end_of_stream_getters {
    ($($class:ident),*) => {$(
        const _: () = {
            /// Whether the end of the stream has been reached.
            #[getter($class, "eof")]
            fn is_at_end(this: &$class) -> bool {
                lock(&this.state).is_at_end
            }

            /// The bytes that followed the end of the stream.
            #[getter($class, "unused_data")]
            fn unused_data(this: &$class) -> Ref<Bytes> {
                Bytes::new(&lock(&this.state).unused)
            }
        };
    )*};
}

end_of_stream_getters!(Decompressor, BufferingDecompressor);
