//! `str`: construction and operators.

mod case;
mod edit;
mod search;
mod translate;

use crate::options::check_codec_names;
use crate::subject::{self, Subject};
use taipan_core::Slice;
use taipan_core::prelude::*;
use taipan_core::str::codec::{DECODE, ENCODE};
use taipan_core::str::{Fits, TextWriter, Width};
use taipan_text::codec::utf8;
use taipan_text::{Alphabet, escape, with_units};

impl Subject for Str {
    const ALPHABET: Alphabet = Alphabet::Unicode;

    #[inline(always)]
    fn text(&self) -> Text<'_> {
        self.as_text()
    }

    fn has_least_width(&self) -> bool {
        self.is_ascii()
    }

    #[inline(always)]
    fn part(&self, part: Text) -> Value {
        Str::part(self, part).into()
    }

    fn copy(&self, t: &Thread, text: Text) -> PyResult {
        Ok(Str::try_from_text(t, text)?.into())
    }

    #[inline]
    fn build(&self, t: &Thread, len: usize, extra: Width, fill: impl FnOnce(TextWriter)) -> PyResult {
        Ok(Str::build(t, len, self.width().max(extra), fill)?.into())
    }
}

/// Decodes as `bytes.decode` and `str(bytes, encoding)` do.
#[inline]
pub fn decode(t: &Thread, bytes: &[u8], encoding: Option<&str>, errors: Option<&str>) -> PyResult<Ref<Str>> {
    check_codec_names(t, encoding, errors)?;
    match (bytes.is_empty() || encoding.is_none_or(is_plainly_ascii_compatible)).then(|| Str::from_ascii_bytes(bytes)) {
        Some(Some(ascii)) => Ok(ascii),
        _ => DECODE.get()(t, bytes, encoding.unwrap_or("utf-8"), errors),
    }
}

/// The commonest spellings, for which ASCII text is just copied.
#[inline]
fn is_plainly_ascii_compatible(encoding: &str) -> bool {
    matches!(encoding, "utf-8" | "utf8" | "ascii" | "latin-1")
}

/// UTF-8 for text that fits the buffer, by way of the stack. `None` if there is a surrogate.
fn encode_short(text: &Str) -> Option<Ref<Bytes>> {
    let mut buffer = utf8::BlockBuffer::default();
    let (bytes, encoded) = with_units!(text.as_text(), |units| buffer.encode(units));
    (encoded == text.len()).then(|| Bytes::new(bytes))
}

/// Convert to bytes. `errors` names the handler for characters that the encoding lacks: 'strict' raises
/// UnicodeEncodeError, and 'ignore', 'replace', 'xmlcharrefreplace' and any registered name are also accepted.
#[method(Str, "encode(self, /, encoding='utf-8', errors='strict')")]
pub fn encode(t: &Thread, this: &Str, encoding: Option<&str>, errors: Option<&str>) -> PyResult<Ref<Bytes>> {
    check_codec_names(t, encoding, errors)?;
    match this.as_ascii() {
        Some(ascii) if encoding.is_none_or(is_plainly_ascii_compatible) => Ok(Bytes::new(ascii.as_bytes())),
        None if this.len() <= utf8::BlockBuffer::CAPACITY
            && encoding.is_none_or(|name| name == "utf-8")
            && let Some(bytes) = encode_short(this) =>
        {
            Ok(bytes)
        }
        _ => ENCODE.get()(t, this, encoding.unwrap_or("utf-8"), errors),
    }
}

#[slot(Str, new, "str(object=?, encoding=?, errors=?)")]
fn new(
    t: &Thread,
    class: &Type,
    object: Option<&Value>,
    encoding: Option<&str>,
    errors: Option<&str>,
) -> PyResult<Ref<Str>> {
    let text = match object {
        None => Str::empty().to_ref(),
        Some(object) if encoding.is_none() && errors.is_none() => ops::str(t, object)?,
        Some(object) if object.downcast::<Str>().is_some() => raise!(t, TypeError, "decoding str is not supported"),
        Some(object) => {
            let buffer = Buffer::readable(t, object).map_err(|_| {
                error!(t, TypeError, "decoding to str: need a bytes-like object, {} found", object.type_name())
            })?;
            decode(t, buffer.as_slice(), encoding, errors)?
        }
    };
    if std::ptr::eq(class, Str::static_type()) { Ok(text) } else { text.to_class(t, class) }
}

#[slot(Str, construct, "str(*args, **kwargs)")]
fn construct(t: &Thread, class: &Type, args: Args) -> PyResult {
    match args.values() {
        [object] if !args.has_keywords() && object.is_exactly::<Str>() => Ok(object.clone()),
        [object] if !args.has_keywords() => Ok(ops::str(t, object)?.into()),
        [_, _, _, _, ..] if !args.has_keywords() => {
            raise!(t, TypeError, "str expected at most 3 arguments, got {}", args.values().len())
        }
        _ => class.slots().new.get().expect("declared above")(t, &class.as_value(), args),
    }
}

#[slot(Str, str)]
fn to_str(this: &Str) -> Ref<Str> {
    this.to_exact()
}

#[slot(Str, repr)]
fn repr(t: &Thread, this: &Str) -> PyResult<Ref<Str>> {
    let text = this.as_text();
    if escape::needs_no_escapes(text) {
        return Str::build(t, text.len() + 2, Width::Ascii, |mut out| {
            [Text::ascii("'"), text, Text::ascii("'")].into_iter().for_each(|part| out.write(part));
        });
    }
    let mut out = TextBuf::new();
    out.try_reserve(text.len() + 16).fits(t)?;
    escape::write_str_repr(&mut out, text);
    Str::try_from_text(t, out.as_text())
}

#[slot(Str, hash)]
fn hash(this: &Str) -> i64 {
    this.hash()
}

#[slot(Str, compare)]
fn compare(this: &Str, other: &Value, comparison: Comparison) -> Value {
    other.downcast::<Str>().map_or_else(Value::not_implemented, |other| this.compare(other, comparison).into())
}

#[slot(Str, length)]
fn length(this: &Str) -> usize {
    this.len()
}

#[slot(Str, get_item)]
fn get_item(t: &Thread, this: &Str, key: &Value) -> PyResult {
    if let Some(slice) = key.downcast_exact::<Slice>() {
        return subject::slice(t, this, slice.bounds(t)?);
    }
    let Some(index) = subject::read_index(t, key)? else {
        raise!(t, TypeError, "string indices must be integers, not '{}'", key.type_name());
    };
    let character = this.get(subject::resolve_index(index, this.len()));
    Ok(character.ok_or_else(|| error!(t, IndexError, "string index out of range"))?.into())
}

#[slot(Str, concat)]
fn concat(t: &Thread, this: &Str, other: &Value) -> PyResult<Ref<Str>> {
    match other.downcast::<Str>() {
        Some(other) => this.add(t, other),
        None => raise!(t, TypeError, "can only concatenate str (not \"{}\") to str", other.type_name()),
    }
}

#[slot(Str, repeat)]
fn repeat(t: &Thread, this: &Str, count: isize) -> PyResult {
    subject::repeat(t, this, count, || error!(t, OverflowError, "repeated string is too long"))
}

/// The bytes of memory that the string takes.
#[method(Str, "__sizeof__(self, /)")]
fn size_of(this: &Str) -> usize {
    this.size_in_bytes()
}

/// The arguments that remake the string, for pickling.
#[method(Str, "__getnewargs__(self, /)")]
fn get_new_args(this: &Str) -> (Text<'_>,) {
    (this.as_text(),)
}
