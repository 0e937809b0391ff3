//! Finding codecs by name, and running the ones that are written in Python.

use super::CODECS;
use super::builtin::Codec;
use std::cell::Cell;
use taipan_core::buffer::MemoryView;
use taipan_core::import;
use taipan_core::prelude::*;
use taipan_core::str::codec::{DECODE, ENCODE, LOOKUP_TEXT_CODEC};

struct Registry {
    search_functions: Ref<List>,
    /// By normalised name.
    found: Ref<Dict>,
    /// Whether the `encodings` package has had its chance to register the first search function.
    is_primed: Cell<bool>,
}

static REGISTRY: PerInterpreter<Registry> =
    PerInterpreter::new(|| Registry { search_functions: List::new(), found: Dict::new(), is_primed: Cell::new(false) });

fn prime(t: &Thread) -> PyResult<()> {
    if !REGISTRY.is_primed.get() {
        import::import(t, "encodings")?;
        REGISTRY.is_primed.set(true);
    }
    Ok(())
}

/// Lower case, with one underscore for each inner run of punctuation.
#[inline]
pub fn normalize(encoding: &str, mut push: impl FnMut(u8)) {
    let (mut has_begun, mut is_after_gap) = (false, false);
    for byte in encoding.bytes() {
        let is_kept = byte.is_ascii_alphanumeric() || byte == b'.';
        if is_kept {
            if has_begun && is_after_gap {
                push(b'_');
            }
            push(byte.to_ascii_lowercase());
            has_begun = true;
        }
        is_after_gap = !is_kept;
    }
}

/// Add a search function, which is given an encoding's name and returns a CodecInfo or None.
#[function(CODECS, "register(search_function, /)")]
fn register(t: &Thread, function: &Value) -> PyResult<()> {
    if !ops::is_callable(function) {
        raise!(t, TypeError, "argument must be callable");
    }
    // The standard codecs come first, even when they are loaded lazily. While they load, this import does nothing.
    prime(t)?;
    REGISTRY.search_functions.try_push(t, function.clone())
}

/// Remove a search function, if it is registered, and forget the codecs found so far.
#[function(CODECS, "unregister(search_function, /)")]
fn unregister(function: &Value) {
    if let Some(at) = REGISTRY.search_functions.items().position(|known| known.is(function)) {
        REGISTRY.search_functions.remove(at);
        REGISTRY.found.clear();
    }
}

/// The CodecInfo for an encoding.
#[function(CODECS, "lookup(encoding, /)")]
fn lookup(t: &Thread, encoding: &str) -> PyResult<Ref<Tuple>> {
    let mut name = Vec::with_capacity(encoding.len());
    normalize(encoding, |byte| name.push(byte));
    let name = Str::interned_latin1(&name);
    if let Some(Ok(info)) = REGISTRY.found.get_str(&name).map(Value::into_ref) {
        return Ok(info);
    }
    prime(t)?;
    if REGISTRY.search_functions.is_empty() {
        raise!(t, LookupError, "no codec search functions registered: can't find encoding");
    }
    for search in REGISTRY.search_functions.items() {
        match call!(t, &search, &name)?.into_ref::<Tuple>() {
            Ok(info) if info.len() == 4 => {
                REGISTRY.found.set_str(&name, info.to_value());
                return Ok(info);
            }
            Err(other) if other.is_none() => {}
            _ => raise!(t, TypeError, "codec search functions must return 4-tuples"),
        }
    }
    raise!(t, LookupError, "unknown encoding: {encoding}")
}

/// `alternative` is what the error advises for codecs that are not text encodings.
fn lookup_text(t: &Thread, encoding: &str, alternative: Option<&str>) -> PyResult<Ref<Tuple>> {
    let info = lookup(t, encoding)?;
    match (ops::find_attribute(t, &info.as_value(), intern!("_is_text_encoding"))?, alternative) {
        (None, _) => Ok(info),
        (Some(is_text), _) if ops::truth(t, &is_text)? => Ok(info),
        (_, None) => raise!(t, LookupError, "'{encoding}' is not a text encoding"),
        (_, Some(function)) => {
            raise!(t, LookupError, "'{encoding}' is not a text encoding; use {function} to handle arbitrary codecs")
        }
    }
}

#[hook(LOOKUP_TEXT_CODEC)]
fn lookup_text_codec(t: &Thread, encoding: &str) -> PyResult {
    lookup_text(t, encoding, None).map(Value::from)
}

/// Numbered as the functions are in a `CodecInfo`.
#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Encode = 0,
    Decode = 1,
}

fn run(
    t: &Thread,
    info: &Tuple,
    direction: Direction,
    input: &Value,
    encoding: &str,
    errors: Option<&str>,
) -> PyResult {
    let function = &info.as_slice()[direction as usize];
    let result = errors.map_or_else(|| call!(t, function, input), |errors| call!(t, function, input, errors));
    let activity = if direction == Direction::Encode { "encoding" } else { "decoding" };
    let result = result.map_err(|_| exception::add_note(t, &format!("{activity} with '{encoding}' codec failed")))?;
    match (result.downcast().map(Tuple::as_slice), direction) {
        (Some([output, _]), _) => Ok(output.clone()),
        (_, Direction::Encode) => raise!(t, TypeError, "encoder must return a tuple (object, integer)"),
        (_, Direction::Decode) => raise!(t, TypeError, "decoder must return a tuple (object,integer)"),
    }
}

/// Encode any object with the codec of this name. errors names the error handler.
#[function(CODECS, "encode(obj, encoding='utf-8', errors='strict')")]
fn encode(t: &Thread, input: &Value, encoding: &str, errors: Option<&str>) -> PyResult {
    run(t, &*lookup(t, encoding)?, Direction::Encode, input, encoding, errors)
}

/// Decode any object with the codec of this name. errors names the error handler.
#[function(CODECS, "decode(obj, encoding='utf-8', errors='strict')")]
fn decode(t: &Thread, input: &Value, encoding: &str, errors: Option<&str>) -> PyResult {
    run(t, &*lookup(t, encoding)?, Direction::Decode, input, encoding, errors)
}

#[hook(ENCODE)]
fn encode_text(t: &Thread, text: &Str, encoding: &str, errors: Option<&str>) -> PyResult<Ref<Bytes>> {
    if let Some(codec) = Codec::named(encoding) {
        return codec.encode(t, text, errors);
    }
    let info = lookup_text(t, encoding, Some("codecs.encode()"))?;
    let output = run(t, &info, Direction::Encode, &text.as_value(), encoding, errors)?;
    if let Some(array) = output.downcast::<ByteArray>() {
        let message = format!(
            "encoder {encoding} returned bytearray instead of bytes; use codecs.encode() to encode to arbitrary types"
        );
        exception::warn(t, exception::RuntimeWarning::static_type(), &message, 1)?;
        return Ok(Bytes::new(&array.view()));
    }
    output.into_ref().map_err(|output| {
        let given = output.type_name();
        error!(t, TypeError, "'{encoding}' encoder returned '{given}' instead of 'bytes'; use codecs.encode() to encode to arbitrary types")
    })
}

#[hook(DECODE)]
fn decode_text(t: &Thread, bytes: &[u8], encoding: &str, errors: Option<&str>) -> PyResult<Ref<Str>> {
    if let Some(codec) = Codec::named(encoding) {
        return Ok(codec.decode(t, bytes, errors, true)?.0);
    }
    let info = lookup_text(t, encoding, Some("codecs.decode()"))?;
    // A copy, since the decoder may keep what it is given.
    let input = MemoryView::of(t, &Bytes::new_as(t, Bytes::static_type(), bytes)?.as_value())?;
    run(t, &info, Direction::Decode, &input.as_value(), encoding, errors)?.into_ref().map_err(|output| {
        let given = output.type_name();
        error!(
            t,
            TypeError,
            "'{encoding}' decoder returned '{given}' instead of 'str'; use codecs.decode() to decode to arbitrary types"
        )
    })
}
