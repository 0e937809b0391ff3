//! `str.format`, the `%` operator and the `_string` module.

mod braces;
mod module;
pub mod percent;

use taipan_core::prelude::*;
use taipan_core::str::Fits;
use taipan_numeric::format::{self as numeric, FormatError, Punctuation};
use taipan_text::format::{Align, Sign, Spec, SpecError};

/// The parsers report a malformed template with a message, which becomes a `ValueError`.
trait WellFormed<T> {
    fn well_formed(self, t: &Thread) -> PyResult<T>;
}

impl<T> WellFormed<T> for Result<T, &'static str> {
    #[inline]
    fn well_formed(self, t: &Thread) -> PyResult<T> {
        self.map_err(|message| error!(t, ValueError, "{message}"))
    }
}

/// Appends text that may be huge.
#[inline]
fn write_text(t: &Thread, out: &mut TextBuf, text: Text) -> PyResult<()> {
    if text.len() > 256 {
        out.try_reserve(text.len()).fits(t)?;
    }
    out.push_text(text);
    Ok(())
}

#[inline]
fn write_small_int(out: &mut TextBuf, number: i64) {
    out.push_latin1(itoa::Buffer::new().format(number).as_bytes());
}

/// For a spec that suits floats and does not involve the locale.
fn write_float(t: &Thread, out: &mut TextBuf, number: f64, spec: &Spec) -> PyResult<()> {
    use taipan_core::number::OrRaise;
    match numeric::float(out, number, spec, Punctuation::PLAIN) {
        Ok(()) => Ok(()),
        Err(FormatError::Number(error)) => Err(error).or_raise(t),
        Err(other) => unreachable!("the caller checked the spec, and yet: {other:?}"),
    }
}

fn parse_str_spec(t: &Thread, string: &Str, spec: Text) -> PyResult<Spec> {
    let refuse = |error: SpecError| error!(t, ValueError, "{}", error.message(string.class().name()));
    let spec = Spec::parse(spec, b's', Align::Left).map_err(refuse)?;
    let unsuitable = match spec {
        _ if spec.kind != u32::from(b's') => return Err(refuse(SpecError::UnknownKind(spec.kind))),
        Spec { sign: Some(Sign::Space), .. } => "Space",
        Spec { sign: Some(_), .. } => "Sign",
        Spec { no_negative_zero: true, .. } => "Negative zero coercion (z)",
        Spec { alternate: true, .. } => "Alternate form (#)",
        Spec { align: Align::AfterSign, .. } => "'=' alignment",
        _ => return Ok(spec),
    };
    raise!(t, ValueError, "{unsuitable} not allowed in string format specifier")
}

/// The characters that a precision leaves.
fn truncated<'a>(string: &'a Str, spec: &Spec) -> Text<'a> {
    string.as_text().slice(..spec.precision.unwrap_or(usize::MAX).min(string.len()))
}

/// The string cut to the precision of format_spec, and aligned in its width.
#[method(Str, "__format__(self, format_spec, /)")]
fn format_str(t: &Thread, this: &Str, spec: &Str) -> PyResult<Ref<Str>> {
    if spec.is_empty() {
        return ops::str(t, &this.as_value());
    }
    let spec = parse_str_spec(t, this, spec.as_text())?;
    let (text, mut out) = (truncated(this, &spec), TextBuf::new());
    if spec.width <= text.len() {
        return Ok(this.part(text));
    }
    spec.write_padded(&mut out, text).fits(t)?;
    Str::try_from_text(t, out.as_text())
}

/// Appends `format(value, spec)`. The commonest cases need no intermediate objects.
fn write_formatted(t: &Thread, out: &mut TextBuf, value: &Value, spec: Text) -> PyResult<()> {
    if let Some(string) = value.downcast_exact::<Str>() {
        if spec.is_empty() {
            return write_text(t, out, string.as_text());
        }
        let spec = parse_str_spec(t, string, spec)?;
        return spec.write_padded(out, truncated(string, &spec)).fits(t);
    }
    if let Some(number) = value.as_small().filter(|_| spec.is_empty()) {
        write_small_int(out, number);
        return Ok(());
    }
    if let Some(number) = value.as_immediate_float()
        && let Ok(spec) = Spec::parse(spec, 0, Align::Right)
        && matches!(u8::try_from(spec.kind), Ok(0 | b'f' | b'e' | b'g' | b'%'))
    {
        return write_float(t, out, number, &spec);
    }
    write_text(t, out, ops::format(t, value, &Str::from_text(spec))?.as_text())
}

/// The string for finished output. If that equals the template or the first argument, the object is shared.
#[inline]
fn finish(t: &Thread, template: &Str, first_argument: Option<&Value>, out: &TextBuf) -> PyResult<Ref<Str>> {
    let mut candidates = first_argument.and_then(Value::downcast_exact::<Str>).into_iter().chain([template]);
    match candidates.find(|string| string.len() == out.len() && string.as_text() == out.as_text()) {
        Some(string) => Ok(string.to_exact()),
        None => Str::try_from_text(t, out.as_text()),
    }
}
