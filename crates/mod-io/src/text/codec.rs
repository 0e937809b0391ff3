//! Incremental encoding and decoding. The three commonest encodings need no Python objects.

use std::cell::{Cell, RefCell};

use taipan_core::import::import_attribute;
use taipan_core::prelude::*;
use taipan_core::str::codec::LOOKUP_TEXT_CODEC;
use taipan_mod_os::convert::{Bits, as_array};
use taipan_text::codec::utf8;

use crate::newline::{Endings, Newline};

#[derive(Clone, Copy, PartialEq)]
pub enum Native {
    Utf8,
    Latin1,
    Ascii,
}

impl Native {
    fn named(name: &str) -> Option<Self> {
        [Self::Utf8, Self::Latin1, Self::Ascii].into_iter().find(|codec| codec.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Latin1 => "iso8859-1",
            Self::Ascii => "ascii",
        }
    }
}

pub enum Codec {
    Native(Native),
    /// A `CodecInfo`, and its name.
    Registered(Value, String),
}

impl Codec {
    pub fn find(t: &Thread, encoding: &str) -> PyResult<Self> {
        if let Some(native) = Native::named(encoding) {
            return Ok(Self::Native(native));
        }
        let info = LOOKUP_TEXT_CODEC.get()(t, encoding)?;
        let name = ops::find_attribute(t, &info, intern!("name"))?;
        let name = name.as_ref().and_then(Value::downcast::<Str>).map(Str::to_string).unwrap_or_default();
        Ok(Native::named(&name).map_or(Self::Registered(info, name), Self::Native))
    }

    pub fn decoder(&self, t: &Thread, errors: &Str, newline: Newline) -> PyResult<Ref<Decoder>> {
        let decoder = Decoder {
            errors: Field::new(Some(errors.to_ref())),
            endings: newline.tracker().into(),
            ..Decoder::default()
        };
        match self {
            Self::Native(native) => decoder.native.set(Some(*native)),
            Self::Registered(info, _) => decoder.inner.set(Some(call_method!(t, info, "incrementaldecoder", errors)?)),
        }
        Ok(decoder.allocate())
    }
}

/// Wraps an incremental decoder, or None for input that is text already, to read any kind of line ending.
/// It never splits "\r\n" between two results, and with `translate` it turns every ending into "\n".
#[class("_io.IncrementalNewlineDecoder", subclassable)]
#[derive(Default)]
pub struct Decoder {
    header: Header,
    /// A text file uses this class for all its decoding, so it may have a native codec, and may track no endings.
    native: Cell<Option<Native>>,
    endings: Cell<Option<Endings>>,
    inner: Field<Option<Value>>,
    /// Unset before `__init__`.
    errors: Field<Option<Ref<Str>>>,
    /// The start of a UTF-8 sequence.
    incomplete: RefCell<Vec<u8>>,
}

/// The input that a decoder has taken but not decoded, and a number for the rest of its state.
#[derive(Default)]
pub struct DecoderState {
    pub undecoded: Vec<u8>,
    pub flags: u64,
}

fn expect_text(t: &Thread, output: Value) -> PyResult<Ref<Str>> {
    output
        .into_ref()
        .map_err(|other| error!(t, TypeError, "decoder should return a string result, not '{}'", other.type_name()))
}

impl Decoder {
    pub fn is_native(&self) -> bool {
        self.native.get().is_some()
    }

    fn errors(&self, t: &Thread) -> PyResult<Ref<Str>> {
        self.errors.get().ok_or_else(|| error!(t, ValueError, "IncrementalNewlineDecoder.__init__() not called"))
    }

    fn decode_utf8(&self, t: &Thread, input: &[u8], is_last: bool) -> PyResult<Ref<Str>> {
        let joined =
            Some(self.incomplete.borrow()).filter(|start| !start.is_empty()).map(|start| [&start, input].concat());
        let (input, mut text) = (joined.as_deref().unwrap_or(input), TextBuf::new());
        let (text, used) = match Str::from_ascii_bytes(input) {
            Some(ascii) => (ascii, input.len()),
            None if let Some(valid) = utf8::Valid::check(input).filter(|valid| valid.len > 1) => {
                (Str::build(t, valid.len, valid.width, |out| valid.write(out))?, input.len())
            }
            None => match utf8::decode(input, 0, is_last, &mut text) {
                Ok(used) => (Str::from_text(text.as_text()), used),
                Err(_) => self.decode_faulty_utf8(t, input, is_last)?,
            },
        };
        self.incomplete.replace(input.get(used..).unwrap_or_default().to_vec());
        Ok(text)
    }

    #[cold]
    fn decode_faulty_utf8(&self, t: &Thread, input: &[u8], is_last: bool) -> PyResult<(Ref<Str>, usize)> {
        let answer =
            call!(t, &import_attribute(t, "_codecs", "utf_8_decode")?, Bytes::new(input), self.errors(t)?, is_last)?;
        let Some([text, used]) = as_array(&answer) else {
            raise!(t, TypeError, "decoder must return a tuple (object,integer)")
        };
        Ok((expect_text(t, text.clone())?, number::to_isize(t, used)? as usize))
    }

    /// `input` is bytes unless there is no codec.
    pub fn decode(&self, t: &Thread, input: &Value, is_last: bool) -> PyResult<Ref<Str>> {
        let errors = self.errors(t)?;
        let text = match (self.native.get(), self.inner.get()) {
            (Some(Native::Utf8), _) => self.decode_utf8(t, Buffer::readable(t, input)?.as_slice(), is_last)?,
            (Some(native), _) => {
                Str::decode(t, Buffer::readable(t, input)?.as_slice(), native.name(), errors.to_str(t)?)?
            }
            (None, Some(inner)) => expect_text(t, call_method!(t, &inner, "decode", input, is_last)?)?,
            (None, None) => expect_text(t, input.clone())?,
        };
        let Some(mut endings) = self.endings.get() else { return Ok(text) };
        let changed = endings.feed(text.as_text(), is_last);
        self.endings.set(Some(endings));
        Ok(changed.map_or(text, |changed| Str::from_text(changed.as_text())))
    }

    pub fn state(&self, t: &Thread) -> PyResult<DecoderState> {
        let (undecoded, flags) = match self.inner.get() {
            None => (self.incomplete.borrow().clone(), 0),
            Some(inner) => {
                let state = call_method!(t, &inner, "getstate")?;
                let Some([undecoded, flags]) = as_array(&state) else { raise!(t, TypeError, "illegal decoder state") };
                let Some(undecoded) = undecoded.downcast::<Bytes>() else {
                    let class = undecoded.type_name();
                    raise!(
                        t,
                        TypeError,
                        "illegal decoder state: the first item should be a bytes object, not '{class}'"
                    );
                };
                (undecoded.as_slice().to_vec(), Bits::new(t, flags)?.0)
            }
        };
        let flags = self.endings.get().map_or(flags, |endings| flags << 1 | u64::from(endings.holds_cr));
        Ok(DecoderState { undecoded, flags })
    }

    pub fn restore(&self, t: &Thread, DecoderState { undecoded, mut flags }: DecoderState) -> PyResult<()> {
        if let Some(mut endings) = self.endings.get() {
            (endings.holds_cr, flags) = (flags & 1 == 1, flags >> 1);
            self.endings.set(Some(endings));
        }
        match self.inner.get() {
            Some(inner) => _ = call_method!(t, &inner, "setstate", (Bytes::new(&undecoded), flags))?,
            None => _ = self.incomplete.replace(undecoded),
        }
        Ok(())
    }
}

#[slot(Decoder, new, "IncrementalNewlineDecoder(*args, **kwargs)")]
fn new(class: &Type, _: Args) -> Ref<Decoder> {
    Decoder::default().allocate_as(class)
}

#[slot(Decoder, init, "IncrementalNewlineDecoder(decoder, translate, errors='strict')")]
fn init(this: &Decoder, inner: &Value, translate: bool, _: &Value) {
    this.endings.set(Some(Endings::new(translate)));
    this.errors.set(Some(intern!("strict").to_ref()));
    this.inner.set(inner.unless_none().cloned());
}

#[method(Decoder, "decode(self, /, input, final=False)")]
fn decode(t: &Thread, this: &Decoder, input: &Value, is_last: bool) -> PyResult<Ref<Str>> {
    this.decode(t, input, is_last)
}

#[method(Decoder, "getstate(self, /)")]
fn getstate(t: &Thread, this: &Decoder) -> PyResult<(Ref<Bytes>, u64)> {
    this.errors(t)?;
    this.state(t).map(|state| (Bytes::new(&state.undecoded), state.flags))
}

#[method(Decoder, "setstate(self, state, /)")]
fn setstate(t: &Thread, this: &Decoder, state: &Value) -> PyResult<()> {
    this.errors(t)?;
    let Some([undecoded, flags]) = as_array(state) else { raise!(t, TypeError, "state argument must be a tuple") };
    this.restore(t, DecoderState { undecoded: Buffer::readable(t, undecoded)?.to_vec(), flags: Bits::new(t, flags)?.0 })
}

#[method(Decoder, "reset(self, /)")]
pub fn reset(t: &Thread, this: &Decoder) -> PyResult<()> {
    this.errors(t)?;
    this.endings.update(|endings| endings.map(Endings::reset));
    this.incomplete.borrow_mut().clear();
    this.inner.get().map_or(Ok(()), |inner| call_method!(t, &inner, "reset").map(drop))
}

/// The kinds of line ending seen so far.
#[getter(Decoder, "newlines")]
pub fn newlines(t: &Thread, this: &Decoder) -> PyResult<Option<Value>> {
    this.errors(t).map(|_| this.endings.get().map(Endings::seen))
}
