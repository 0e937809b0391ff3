//! Runs a codec's step over the whole input, consulting the error handler at each fault.

use super::handlers::{self, lookup_error};
use taipan_core::exception::{UnicodeDecodeError, UnicodeEncodeError};
use taipan_core::prelude::*;
use taipan_core::str::codec::{encode_error, error_arguments};
use taipan_text::codec::{Decoded, Encoded, Fault, Handler, Replacement};

pub type DecodeStep<'a> = dyn FnMut(&[u8], usize, &mut TextBuf) -> PyResult<Decoded> + 'a;
pub type EncodeStep<'a> = dyn FnMut(Text, usize, &mut Vec<u8>) -> PyResult<Encoded> + 'a;

/// Calls a registered handler. One exception object serves for every fault, so the input is copied once.
struct Callback<'a> {
    name: &'a str,
    encoding: &'a str,
    exception: Option<Value>,
}

impl Callback<'_> {
    /// Returns the replacement and the position to go on from, which has not been checked.
    fn call(
        &mut self,
        t: &Thread,
        class: &Type,
        input: impl FnOnce() -> Value,
        fault: &Fault,
    ) -> PyResult<(Value, isize)> {
        let handler = lookup_error(t, self.name)?;
        let exception = match &self.exception {
            Some(exception) => {
                ops::set_attribute(t, exception, intern!("start"), &fault.range.start.into())?;
                ops::set_attribute(t, exception, intern!("end"), &fault.range.end.into())?;
                ops::set_attribute(t, exception, intern!("reason"), &fault.reason.into())?;
                exception
            }
            None => self.exception.insert(ops::call(
                t,
                &class.as_value(),
                Args::new(&error_arguments(self.encoding, input(), fault)),
            )?),
        };
        let is_decoding = std::ptr::eq(class, UnicodeDecodeError::static_type());
        let is_suitable = |replacement: &Value| {
            replacement.is_instance::<Str>() || (!is_decoding && replacement.is_instance::<Bytes>())
        };
        match call!(t, &handler, exception)?.downcast().map(Tuple::as_slice) {
            Some([replacement, position]) if is_suitable(replacement) => {
                let is_multibyte = taipan_cjk::Codec::named(self.encoding).is_some();
                let convert = if is_multibyte { number::to_isize_clamped } else { number::to_isize };
                Ok((replacement.clone(), convert(t, position)?))
            }
            _ if is_decoding => raise!(t, TypeError, "decoding error handler must return (str, int) tuple"),
            _ => raise!(t, TypeError, "encoding error handler must return (str/bytes, int) tuple"),
        }
    }
}

fn resolve_position(t: &Thread, position: isize, len: usize) -> PyResult<usize> {
    let position = if position < 0 { position + len as isize } else { position };
    let checked = usize::try_from(position).ok().filter(|&position| position <= len);
    checked.ok_or_else(|| error!(t, IndexError, "position {position} from error handler out of bounds"))
}

/// Decodes `input` from `at`, and returns the text and the position reached.
pub fn decode(
    t: &Thread,
    encoding: &str,
    errors: Option<&str>,
    input: &[u8],
    mut at: usize,
    step: &mut DecodeStep,
) -> PyResult<(Ref<Str>, usize)> {
    let mut callback = Callback { name: errors.unwrap_or("strict"), encoding, exception: None };
    let handler = errors.and_then(Handler::named);
    let (mut out, mut swapped_input) = (TextBuf::new(), None::<Ref<Bytes>>);
    let given_len = input.len();
    loop {
        let input = swapped_input.as_deref().map_or(input, Bytes::as_slice);
        let fault = match step(input, at, &mut out)? {
            Ok(reached) => {
                return Ok((
                    Str::try_from_text(t, out.as_text())?,
                    if reached == input.len() { given_len } else { reached },
                ));
            }
            Err(fault) => fault,
        };
        let (rest, refused) = (&input[fault.range.start..], fault.range.len());
        if let Some(skipped) = handler.and_then(|handler| handler.replace_bytes(rest, refused, encoding, &mut out)) {
            at = fault.range.start + skipped;
            continue;
        }
        let (replacement, position) =
            callback.call(t, UnicodeDecodeError::static_type(), || Bytes::new(input).into(), &fault)?;
        let object = handlers::object_of::<Bytes>(t, callback.exception.as_ref().expect("the call made it"))?;
        at = resolve_position(t, position, object.len())?;
        out.push_text(replacement.downcast::<Str>().expect("the call checked it").as_text());
        swapped_input = Some(object);
    }
}

pub struct Encoder<'a> {
    pub encoding: &'a str,
    /// Replacement bytes must be a whole number of these.
    pub unit_size: usize,
    /// Whether replacement text is refused unless it is ASCII.
    pub needs_ascii: bool,
    pub step: &'a mut EncodeStep<'a>,
}

impl Encoder<'_> {
    /// Appends `text` to `out`, which may hold a byte order mark.
    pub fn run(&mut self, t: &Thread, text: &Str, errors: Option<&str>, mut out: Vec<u8>) -> PyResult<Ref<Bytes>> {
        let mut callback = Callback { name: errors.unwrap_or("strict"), encoding: self.encoding, exception: None };
        let (handler, mut at) = (errors.and_then(Handler::named), 0);
        while let Err(mut fault) = (self.step)(text.as_text(), at, &mut out)? {
            if handler == Some(Handler::SurrogateEscape) && matches!(self.encoding, "utf-8" | "ascii" | "latin-1") {
                // These codecs report a run that is not all escaped bytes from the first that is not one.
                let before = out.len();
                out.extend(text.as_text().slice(fault.range.clone()).chars().map_while(Handler::escaped_byte));
                fault.range.start += out.len() - before;
            }
            let refused = text.as_text().slice(fault.range.clone());
            let replacement;
            (replacement, at) = match handler.and_then(|handler| handler.replace_text(refused, self.encoding)) {
                Some(replacement) => (replacement, fault.range.end),
                None => {
                    let (value, position) =
                        callback.call(t, UnicodeEncodeError::static_type(), || text.to_value(), &fault)?;
                    (to_replacement(&value), resolve_position(t, position, text.len())?)
                }
            };
            if !self.write_replacement(&replacement, &mut out)? {
                return Err(encode_error(t, self.encoding, text, &fault));
            }
        }
        Bytes::new_as(t, Bytes::static_type(), &out)
    }

    /// Returns whether the replacement was acceptable.
    fn write_replacement(&mut self, replacement: &Replacement, out: &mut Vec<u8>) -> PyResult<bool> {
        Ok(match replacement {
            Replacement::Text(text) => {
                (!self.needs_ascii || text.as_text().is_ascii()) && (self.step)(text.as_text(), 0, out)?.is_ok()
            }
            Replacement::Bytes(bytes) => {
                out.extend(bytes);
                bytes.len().is_multiple_of(self.unit_size)
            }
        })
    }
}

/// `value` is a `str` or a `bytes`.
fn to_replacement(value: &Value) -> Replacement {
    match value.downcast::<Bytes>() {
        Some(bytes) => Replacement::Bytes(bytes.as_slice().into()),
        None => Replacement::Text(value.downcast::<Str>().expect("the call checked it").as_text().into()),
    }
}
