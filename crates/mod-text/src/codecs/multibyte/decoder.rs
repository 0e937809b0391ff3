//! Decoding bytes that come in pieces.

use super::{Errors, codec_of, state_bytes};
use crate::codecs::driver;
use std::borrow::Cow;
use std::cell::Cell;
use taipan_cjk::{Codec, INCOMPLETE, State};
use taipan_core::prelude::*;
use taipan_core::str::codec::error_arguments;
use taipan_text::codec::Fault;

const MAX_PENDING: usize = 8;

#[derive(Trace)]
pub struct Decoder {
    codec: &'static Codec,
    state: Cell<State>,
    /// The start of a character.
    pending: Field<Vec<u8>>,
}

impl Decoder {
    pub fn new(codec: &'static Codec) -> Self {
        Self { codec, state: Cell::new(codec.decoder_state()), pending: Field::new(Vec::new()) }
    }

    /// Keeps the bytes from `start`, if they are few enough.
    fn keep(&self, t: &Thread, bytes: &[u8], start: usize, reason: &'static str) -> PyResult<()> {
        let rest = bytes.get(start..).unwrap_or_default();
        if rest.len() > MAX_PENDING {
            let arguments =
                error_arguments(self.codec.name, Bytes::new(bytes).into(), &Fault { range: 0..bytes.len(), reason });
            return Err(exception::raise_with(t, exception::UnicodeDecodeError::static_type(), &arguments));
        }
        self.pending.set(rest.to_vec());
        Ok(())
    }

    pub fn feed(&self, t: &Thread, input: &[u8], errors: Option<&str>, is_final: bool) -> PyResult<Ref<Str>> {
        let pending = self.pending.take();
        let whole = if pending.is_empty() { Cow::Borrowed(input) } else { Cow::Owned([&pending, input].concat()) };
        let mut was_cut_short = false;
        let decoded = driver::decode(t, self.codec.name, errors, &whole, 0, &mut |input, at, out| {
            let mut state = self.state.get();
            let outcome = self.codec.decode(&mut state, input, at, is_final, out);
            self.state.set(state);
            was_cut_short = outcome.as_ref().is_err_and(|fault| fault.reason == INCOMPLETE);
            Ok(outcome)
        });
        // The caller may yet supply what was missing.
        if decoded.is_err() && was_cut_short {
            self.pending.set(pending);
        }
        let (text, reached) = decoded?;
        self.keep(t, &whole, reached, "pending buffer overflow")?;
        Ok(text)
    }

    fn reset(&self) {
        let mut state = self.state.get();
        self.codec.reset_decoder(&mut state);
        self.state.set(state);
        self.pending.take();
    }
}

#[class("_multibytecodec.MultibyteIncrementalDecoder", subclassable)]
pub struct IncrementalDecoder {
    header: Header,
    decoder: Decoder,
    pub(super) errors: Errors,
}

#[slot(IncrementalDecoder, new, "IncrementalDecoder(errors=?)")]
fn new_incremental(t: &Thread, class: &Type, errors: Option<&str>) -> PyResult<Ref<IncrementalDecoder>> {
    let (decoder, errors) = (Decoder::new(codec_of(t, class)?), Errors::new(errors));
    Ok(IncrementalDecoder { header: Header::new(), decoder, errors }.allocate_as(class))
}

/// Give the text of the whole characters so far. In the final piece, part of a character is an error.
#[method(IncrementalDecoder, "decode(self, /, input, final=False)")]
fn decode(t: &Thread, this: &IncrementalDecoder, input: Buffer, is_final: bool) -> PyResult<Ref<Str>> {
    this.errors.with(t, |errors| this.decoder.feed(t, input.as_slice(), errors, is_final))
}

/// Forget the bytes so far.
#[method(IncrementalDecoder, "reset(self, /)")]
fn reset(this: &IncrementalDecoder) {
    this.decoder.reset();
}

/// Give the bytes that are not yet decoded, and the rest of the state as an int.
#[method(IncrementalDecoder, "getstate(self, /)")]
fn get_state(this: &IncrementalDecoder) -> Value {
    (Bytes::new(&this.decoder.pending.get()), u64::from_le_bytes(this.decoder.state.get())).into()
}

/// Return to a state that getstate gave.
#[method(IncrementalDecoder, "setstate(self, state, /)")]
fn set_state(t: &Thread, this: &IncrementalDecoder, state: &Tuple) -> PyResult<()> {
    let parts = match state.as_slice() {
        [pending, rest] if number::is_int(rest) => pending.downcast::<Bytes>().zip(Some(rest)),
        _ => None,
    };
    let Some((pending, rest)) = parts else { raise!(t, TypeError, "setstate(): illegal state argument") };
    let rest = state_bytes(t, rest)?;
    this.decoder.keep(t, pending.as_slice(), 0, "pending buffer too large")?;
    this.decoder.state.set(rest);
    Ok(())
}

#[class("_multibytecodec.MultibyteStreamReader", subclassable)]
pub struct StreamReader {
    header: Header,
    decoder: Decoder,
    pub(super) errors: Errors,
    stream: Value,
}

#[slot(StreamReader, new, "StreamReader(stream, errors=?)")]
fn new_reader(t: &Thread, class: &Type, stream: Value, errors: Option<&str>) -> PyResult<Ref<StreamReader>> {
    let (decoder, errors) = (Decoder::new(codec_of(t, class)?), Errors::new(errors));
    Ok(StreamReader { header: Header::new(), decoder, errors, stream }.allocate_as(class))
}

#[getter(StreamReader, "stream")]
fn stream(this: &StreamReader) -> Value {
    this.stream.clone()
}

impl StreamReader {
    /// Decodes what a method of the stream gives, going on byte by byte until there is a character.
    fn receive(&self, t: &Thread, method: &Str, size: Option<&Value>) -> PyResult<Ref<Str>> {
        if size.is_some_and(|size| !number::is_int(size)) {
            raise!(t, TypeError, "arg 1 must be an integer");
        }
        let mut size = size.map(|size| number::to_isize(t, size)).transpose()?.filter(|size| *size >= 0);
        while size != Some(0) {
            let result = ops::call_method(t, &self.stream, method, Args::new(size.map(Value::from).as_slice()))?;
            let Some(bytes) = result.downcast::<Bytes>().map(Bytes::as_slice) else {
                raise!(t, TypeError, "stream function returned a non-bytes object ({})", result.type_name());
            };
            let is_final = size.is_none() || bytes.is_empty();
            let text = self.errors.with(t, |errors| self.decoder.feed(t, bytes, errors, is_final))?;
            if is_final || !text.is_empty() {
                return Ok(text);
            }
            size = Some(1);
        }
        Ok(Str::empty().to_ref())
    }
}

/// Decode about that many bytes of the stream, or all of it.
#[method(StreamReader, "read(self, sizeobj=None, /)")]
fn read(t: &Thread, this: &StreamReader, size: Option<&Value>) -> PyResult<Ref<Str>> {
    this.receive(t, intern!("read"), size)
}

/// Decode a line of the stream.
#[method(StreamReader, "readline(self, sizeobj=None, /)")]
fn read_line(t: &Thread, this: &StreamReader, size: Option<&Value>) -> PyResult<Ref<Str>> {
    this.receive(t, intern!("readline"), size)
}

/// Decode the stream as read does, and split the text into lines.
#[method(StreamReader, "readlines(self, sizehintobj=None, /)")]
fn read_lines(t: &Thread, this: &StreamReader, size: Option<&Value>) -> PyResult {
    call_method!(t, &read(t, this, size)?.into(), "splitlines", true)
}

/// Forget the bytes so far.
#[method(StreamReader, "reset(self, /)")]
fn reset_reader(this: &StreamReader) {
    this.decoder.reset();
}
