//! `_multibytecodec`, and the `_codecs_*` modules that offer the Chinese, Japanese and Korean codecs through it.

mod decoder;
mod encoder;

use decoder::{Decoder, IncrementalDecoder, StreamReader};
use encoder::{Encoder, IncrementalEncoder, StreamWriter};
use taipan_cjk::Codec;
use taipan_core::prelude::*;

native_module!(MULTIBYTE, "_multibytecodec", "The classes behind the codecs of several bytes to a character.");

#[module_init(MULTIBYTE)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<IncrementalEncoder>();
    module.add_class::<IncrementalDecoder>();
    module.add_class::<StreamReader>();
    module.add_class::<StreamWriter>();
    Ok(())
}

#[class("_multibytecodec.MultibyteCodec")]
struct MultibyteCodec {
    header: Header,
    codec: &'static Codec,
}

fn find_codec(t: &Thread, family: &str, name: &Value) -> PyResult<Ref<MultibyteCodec>> {
    let Some(name) = name.downcast::<Str>() else { raise!(t, TypeError, "encoding name must be a string.") };
    match Codec::named(name.to_str(t)?).filter(|codec| codec.family == family) {
        Some(codec) => Ok(MultibyteCodec { header: Header::new(), codec }.allocate()),
        None => raise!(t, LookupError, "no such codec is supported."),
    }
}

macro_rules! families {
    ($($module:ident $name:tt $doc:tt;)*) => {$(
        native_module!($module, $name, $doc);

        const _: () = {
            /// Give the codec of that name.
            #[function($module, "getcodec(encoding, /)")]
            fn get_codec(t: &Thread, name: &Value) -> PyResult<Ref<MultibyteCodec>> {
                find_codec(t, &$name["_codecs_".len()..], name)
            }
        };
    )*};
}

families! {
    MAINLAND "_codecs_cn" "The codecs of mainland China.";
    HONG_KONG "_codecs_hk" "The codec of Hong Kong.";
    ISO_2022 "_codecs_iso2022" "The ISO 2022 codecs.";
    JAPAN "_codecs_jp" "The Japanese codecs.";
    KOREA "_codecs_kr" "The Korean codecs.";
    TAIWAN "_codecs_tw" "The codecs of Taiwan.";
}

/// Give the bytes for the input, and how many characters were used.
#[method(MultibyteCodec, "encode(self, /, input, errors=None)")]
fn encode(t: &Thread, this: &MultibyteCodec, input: &Value, errors: Option<&str>) -> PyResult {
    let text = encoder::as_text(t, input)?;
    Ok((Encoder::new(this.codec).feed(t, &text, errors, true)?, text.len()).into())
}

/// Give the text for the input, and how many bytes were used.
#[method(MultibyteCodec, "decode(self, /, input, errors=None)")]
fn decode(t: &Thread, this: &MultibyteCodec, input: Buffer, errors: Option<&str>) -> PyResult {
    Ok((Decoder::new(this.codec).feed(t, input.as_slice(), errors, true)?, input.len()).into())
}

/// The codec that a subclass names in its attribute `codec`.
fn codec_of(t: &Thread, class: &Type) -> PyResult<&'static Codec> {
    let codec = ops::get_attribute(t, &class.as_value(), intern!("codec"))?;
    codec
        .downcast::<MultibyteCodec>()
        .map(|it| it.codec)
        .ok_or_else(|| error!(t, TypeError, "codec is unexpected type"))
}

/// The name of an object's error handler.
#[derive(Trace)]
struct Errors(Field<Ref<Str>>);

impl Errors {
    fn new(name: Option<&str>) -> Self {
        Self(Field::new(Str::new(name.unwrap_or("strict"))))
    }

    fn with<R>(&self, t: &Thread, work: impl FnOnce(Option<&str>) -> PyResult<R>) -> PyResult<R> {
        work(Some(self.0.get().to_str(t)?))
    }

    fn assign(&self, t: &Thread, name: Option<&Value>) -> PyResult<()> {
        match name.map(Value::downcast::<Str>) {
            Some(Some(name)) => name.to_str(t).map(|name| self.0.set(Str::new(name))),
            Some(None) => raise!(t, TypeError, "errors must be a string"),
            None => raise!(t, AttributeError, "cannot delete attribute"),
        }
    }
}

macro_rules! common_members {
    ($($class:ident)*) => {$(
        const _: () = {
            /// Hides the initialisers of the bases in `codecs`.
            #[slot($class, init)]
            fn init(_this: &$class, _args: Args) {}

            /// The name of the error handler.
            #[getter($class, "errors")]
            fn errors(this: &$class) -> Ref<Str> {
                this.errors.0.get()
            }

            #[setter($class, "errors")]
            fn set_errors(t: &Thread, this: &$class, name: Option<&Value>) -> PyResult<()> {
                this.errors.assign(t, name)
            }
        };
    )*};
}

common_members!(IncrementalEncoder IncrementalDecoder StreamReader StreamWriter);

/// The little-endian bytes of a state that was given as an int.
fn state_bytes<const N: usize>(t: &Thread, state: &Value) -> PyResult<[u8; N]> {
    let mut bytes = [0; N];
    taipan_numeric::big::to_bytes(&number::to_big(t, state)?, &mut bytes, true, false)
        .map_err(|error| number::raise_error(t, error))?;
    Ok(bytes)
}
