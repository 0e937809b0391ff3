//! The registry of error handlers, and the standard ones as Python functions.

use super::CODECS;
use std::cell::OnceCell;
use std::ops::Range;
use taipan_core::exception::{BaseException, UnicodeDecodeError, UnicodeEncodeError, UnicodeTranslateError};
use taipan_core::native::ModuleDef;
use taipan_core::prelude::*;
use taipan_core::str::codec::LOOKUP_ERROR_HANDLER;
use taipan_text::codec::{Handler, Replacement};

/// Holds the standard handlers, and cannot be imported.
static STANDARD: ModuleDef = ModuleDef { name: "builtins", doc: "" };

fn registry(t: &Thread) -> PyResult<&'static Dict> {
    static HANDLERS: PerInterpreter<OnceCell<Ref<Dict>>> = PerInterpreter::new(OnceCell::new);
    if let Some(handlers) = HANDLERS.get() {
        return Ok(handlers);
    }
    let (handlers, standard) = (Dict::new(), Module::from_definition(t, &STANDARD));
    standard.execute(t)?;
    for (function_name, function) in standard.dict().entries() {
        let name = function_name.downcast().and_then(Str::as_ascii).map(|name| name.trim_end_matches("_errors"));
        if let Some(name) = name.filter(|name| Handler::named(name).is_some()) {
            handlers.set_str(&Str::new(name), function);
        }
    }
    Ok(HANDLERS.get_or_init(|| handlers))
}

/// The error handler that is registered under a name.
#[function(CODECS, "lookup_error(name, /)")]
#[hook(LOOKUP_ERROR_HANDLER)]
pub fn lookup_error(t: &Thread, name: &str) -> PyResult {
    registry(t)?.get_str(&Str::new(name)).ok_or_else(|| error!(t, LookupError, "unknown error handler name '{name}'"))
}

/// Register an error handler: it is given the exception, and returns a replacement and the position to go on from.
#[function(CODECS, "register_error(errors, handler, /)")]
fn register_error(t: &Thread, name: &str, handler: Value) -> PyResult<()> {
    if !ops::is_callable(&handler) {
        raise!(t, TypeError, "handler must be callable");
    }
    registry(t).map(|registry| registry.set_str(&Str::new(name), handler))
}

/// Remove an error handler that is not a standard one, and say whether it was registered.
#[function(CODECS, "_unregister_error(errors, /)")]
fn unregister_error(t: &Thread, name: &str) -> PyResult<bool> {
    if Handler::named(name).is_some() {
        raise!(t, ValueError, "cannot un-register built-in error handler '{name}'");
    }
    Ok(registry(t)?.remove_str(&Str::new(name)).is_some())
}

fn typed_attribute<T: Object>(t: &Thread, error: &Value, name: &Str) -> PyResult<Ref<T>> {
    let expected = if std::ptr::eq(T::static_type(), Bytes::static_type()) { "bytes" } else { "string" };
    match ops::get_attribute(t, error, name)?.into_ref() {
        Ok(value) => Ok(value),
        Err(value) if value.is_none() => raise!(t, TypeError, "UnicodeError '{name}' attribute is not set"),
        Err(_) => raise!(t, TypeError, "UnicodeError '{name}' attribute must be a {expected}"),
    }
}

/// The input that a Unicode error is about.
pub fn object_of<T: Object>(t: &Thread, error: &Value) -> PyResult<Ref<T>> {
    typed_attribute(t, error, intern!("object"))
}

/// An error's `start` and `end`, each forced into an input of `len` items. They may be out of order.
fn bounds_of(t: &Thread, error: &Value, len: usize) -> PyResult<Range<usize>> {
    let read = |name| PyResult::Ok(number::to_isize(t, &ops::get_attribute(t, error, name)?)?.max(0) as usize);
    Ok(read(intern!("start"))?.min(len.saturating_sub(1))..read(intern!("end"))?.max(1).min(len))
}

fn handle(t: &Thread, handler: Handler, error: &Value) -> PyResult<(Value, usize)> {
    let translates = matches!(handler, Handler::Ignore | Handler::Replace | Handler::BackslashReplace);
    let encoding = || match handler {
        Handler::SurrogatePass => typed_attribute::<Str>(t, error, intern!("encoding")).map(|name| name.to_string()),
        _ => Ok(String::new()),
    };
    let outcome =
        if error.is_instance::<UnicodeEncodeError>() || (translates && error.is_instance::<UnicodeTranslateError>()) {
            let text = object_of::<Str>(t, error)?;
            let Range { start, end } = bounds_of(t, error, text.len())?;
            let refused = text.as_text().slice(start..end.max(start));
            let replacement: Option<Value> = match handler.replace_text(refused, &encoding()?) {
                _ if handler == Handler::Replace && error.is_instance::<UnicodeTranslateError>() => {
                    Some("\u{FFFD}".repeat(refused.len()).into())
                }
                Some(Replacement::Text(text)) => Some(text.into()),
                Some(Replacement::Bytes(bytes)) => Some(Bytes::new(&bytes).into()),
                None => None,
            };
            replacement.map(|replacement| (replacement, end))
        } else if handler.decodes() && error.is_instance::<UnicodeDecodeError>() {
            let (bytes, mut out) = (object_of::<Bytes>(t, error)?, TextBuf::new());
            let Range { start, end } = bounds_of(t, error, bytes.len())?;
            let skipped =
                handler.replace_bytes(&bytes.as_slice()[start..], end.saturating_sub(start), &encoding()?, &mut out);
            skipped.map(|skipped| (out.into(), if translates { end } else { start + skipped }))
        } else {
            raise!(t, TypeError, "don't know how to handle {} in error callback", error.class().full_name());
        };
    outcome.ok_or_else(|| exception::raise_object(t, error))
}

/// Raise the error.
#[function(STANDARD, "strict_errors(exc, /)")]
fn strict(t: &Thread, error: &Value) -> PyResult {
    if !error.is_instance::<BaseException>() {
        raise!(t, TypeError, "codec must pass exception instance");
    }
    Err(exception::raise_object(t, error))
}

macro_rules! standard_handlers {
    ($($signature:literal, $handler:ident, $doc:literal;)*) => {$(
        const _: () = {
            #[doc = $doc]
            #[function(STANDARD, $signature)]
            fn handler(t: &Thread, error: &Value) -> PyResult<(Value, usize)> {
                handle(t, Handler::$handler, error)
            }
        };
    )*};
}

standard_handlers! {
    "ignore_errors(exc, /)", Ignore, "Skip what could not be converted.";
    "replace_errors(exc, /)", Replace, "Put '?' in encoded output, and U+FFFD in text.";
    "xmlcharrefreplace_errors(exc, /)", XmlCharRefReplace, "Encode a character as an XML numeric reference.";
    "backslashreplace_errors(exc, /)", BackslashReplace, "Spell what could not be converted with hexadecimal escapes.";
    "namereplace_errors(exc, /)", NameReplace, "Encode a character as an escape with its Unicode name.";
    "surrogatepass(exc, /)", SurrogatePass, "Let UTF-8, UTF-16 and UTF-32 carry lone surrogates.";
    "surrogateescape(exc, /)", SurrogateEscape, "Carry undecodable bytes through text as U+DC80 to U+DCFF.";
}
