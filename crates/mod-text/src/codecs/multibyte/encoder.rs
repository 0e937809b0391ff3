//! Encoding text that comes in pieces.

use super::{Errors, codec_of, state_bytes};
use crate::codecs::driver;
use std::cell::Cell;
use taipan_cjk::{Codec, State};
use taipan_core::prelude::*;
use taipan_core::str::codec::encode_error;
use taipan_text::codec::Fault;

/// In bytes of UTF-8.
const MAX_PENDING: usize = 8;

#[derive(Trace)]
pub struct Encoder {
    codec: &'static Codec,
    state: Cell<State>,
    /// A character that may combine with the next.
    pending: Field<Option<Ref<Str>>>,
}

pub fn as_text(t: &Thread, input: &Value) -> PyResult<Ref<Str>> {
    input.downcast::<Str>().map_or_else(|| ops::str(t, input), |text| Ok(text.to_ref()))
}

impl Encoder {
    pub fn new(codec: &'static Codec) -> Self {
        Self { codec, state: Cell::new(codec.encoder_state()), pending: Field::empty() }
    }

    fn with_state<R>(&self, work: impl FnOnce(&mut State) -> R) -> R {
        let mut state = self.state.get();
        let result = work(&mut state);
        self.state.set(state);
        result
    }

    pub fn feed(&self, t: &Thread, text: &Str, errors: Option<&str>, is_final: bool) -> PyResult<Ref<Bytes>> {
        let whole = self.pending.get().map_or_else(|| Ok(text.to_ref()), |pending| pending.add(t, text))?;
        let mut reached = whole.len();
        let mut step = |part: Text, at, out: &mut Vec<u8>| {
            // An error handler's replacement waits for nothing, and is not the end.
            let is_replacement = !std::ptr::eq(part.raw_bytes(), whole.as_text().raw_bytes());
            Ok(self.with_state(|state| {
                let end = self.codec.encode(state, part, at, is_final || is_replacement, out)?;
                if !is_replacement {
                    reached = end;
                    if is_final {
                        self.codec.reset_encoder(state, out);
                    }
                }
                Ok(())
            }))
        };
        let mut run = driver::Encoder { encoding: self.codec.name, unit_size: 1, needs_ascii: false, step: &mut step };
        let bytes = run.run(t, &whole, errors, Vec::new())?;
        self.pending.set((reached < whole.len()).then(|| whole.slice(reached..whole.len())));
        Ok(bytes)
    }
}

#[class("_multibytecodec.MultibyteIncrementalEncoder", subclassable)]
pub struct IncrementalEncoder {
    header: Header,
    encoder: Encoder,
    pub(super) errors: Errors,
}

#[slot(IncrementalEncoder, new, "IncrementalEncoder(errors=?)")]
fn new_incremental(t: &Thread, class: &Type, errors: Option<&str>) -> PyResult<Ref<IncrementalEncoder>> {
    let (encoder, errors) = (Encoder::new(codec_of(t, class)?), Errors::new(errors));
    Ok(IncrementalEncoder { header: Header::new(), encoder, errors }.allocate_as(class))
}

/// Give the bytes for as much of the text so far as is settled, or for all of it if this is the final piece.
#[method(IncrementalEncoder, "encode(self, /, input, final=False)")]
fn encode(t: &Thread, this: &IncrementalEncoder, input: &Value, is_final: bool) -> PyResult<Ref<Bytes>> {
    this.errors.with(t, |errors| this.encoder.feed(t, &*as_text(t, input)?, errors, is_final))
}

/// Forget the text so far.
#[method(IncrementalEncoder, "reset(self, /)")]
fn reset(this: &IncrementalEncoder) {
    this.encoder.with_state(|state| this.encoder.codec.reset_encoder(state, &mut Vec::new()));
    this.encoder.pending.set(None);
}

/// Give the state as an int.
#[method(IncrementalEncoder, "getstate(self, /)")]
fn get_state(t: &Thread, this: &IncrementalEncoder) -> PyResult {
    let pending = this.encoder.pending.get();
    let pending = pending.as_deref().unwrap_or(Str::empty()).to_str(t)?.as_bytes();
    let bytes = [&[pending.len() as u8], pending, &this.encoder.state.get()].concat();
    Ok(taipan_numeric::big::from_bytes(&bytes, true, false).into())
}

/// Return to a state that getstate gave.
#[method(IncrementalEncoder, "setstate(self, state, /)")]
fn set_state(t: &Thread, this: &IncrementalEncoder, state: &Value) -> PyResult<()> {
    if !number::is_int(state) {
        raise!(t, TypeError, "setstate() argument must be int, not {}", state.type_name());
    }
    let bytes = state_bytes::<{ 1 + MAX_PENDING + size_of::<State>() }>(t, state)?;
    let Some((pending, state)) =
        bytes[1..].split_at_checked(bytes[0].into()).and_then(|(a, b)| Some((a, b.first_chunk()?)))
    else {
        let fault = Fault { range: 0..bytes.len(), reason: "pending buffer too large" };
        return Err(encode_error(t, this.encoder.codec.name, &Str::from_text(Text::Latin1(&bytes)), &fault));
    };
    this.encoder.pending.set(Some(Str::decode(t, pending, "utf-8", "strict")?));
    this.encoder.state.set(*state);
    Ok(())
}

#[class("_multibytecodec.MultibyteStreamWriter", subclassable)]
pub struct StreamWriter {
    header: Header,
    encoder: Encoder,
    pub(super) errors: Errors,
    stream: Value,
}

#[slot(StreamWriter, new, "StreamWriter(stream, errors=?)")]
fn new_writer(t: &Thread, class: &Type, stream: Value, errors: Option<&str>) -> PyResult<Ref<StreamWriter>> {
    let (encoder, errors) = (Encoder::new(codec_of(t, class)?), Errors::new(errors));
    Ok(StreamWriter { header: Header::new(), encoder, errors, stream }.allocate_as(class))
}

#[getter(StreamWriter, "stream")]
fn stream(this: &StreamWriter) -> Value {
    this.stream.clone()
}

impl StreamWriter {
    fn send(&self, t: &Thread, text: &Str, is_final: bool) -> PyResult<()> {
        let bytes = self.errors.with(t, |errors| self.encoder.feed(t, text, errors, is_final))?;
        call_method!(t, &self.stream, "write", bytes).map(drop)
    }
}

/// Encode text to the stream.
#[method(StreamWriter, "write(self, strobj, /)")]
fn write(t: &Thread, this: &StreamWriter, text: &Value) -> PyResult<()> {
    this.send(t, &*as_text(t, text)?, false)
}

/// Encode each text of a sequence to the stream.
#[method(StreamWriter, "writelines(self, lines, /)")]
fn write_lines(t: &Thread, this: &StreamWriter, lines: &Value) -> PyResult<()> {
    if !ops::is_sequence(lines) {
        raise!(t, TypeError, "arg must be a sequence object");
    }
    ops::for_each(t, lines, |line| write(t, this, &line))
}

/// Write a character that was waiting for the next.
#[method(StreamWriter, "reset(self, /)")]
fn reset_writer(t: &Thread, this: &StreamWriter) -> PyResult<()> {
    if this.encoder.pending.is_set() { this.send(t, Str::empty(), true) } else { Ok(()) }
}
