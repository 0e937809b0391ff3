//! `str.format`, the `%` operator and the `_string` module.

mod braces;
mod module;
pub mod percent;

use std::cell::Cell;
use taipan_core::prelude::*;
use taipan_core::str::{FORMAT_DIRECTLY, Fits, Width};
use taipan_numeric::format::{self as numeric, FormatError, Punctuation};
use taipan_text::format::percent::Layout;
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

/// Lends an empty buffer. One is kept between calls, since allocating it would cost as much as filling it.
#[inline(always)]
fn with_buffer<R>(work: impl FnOnce(&mut TextBuf) -> R) -> R {
    static SPARE: Global<Cell<Option<Box<TextBuf>>>> = Global::new(Cell::new(None));
    let mut buffer = SPARE.take().unwrap_or_default();
    let result = work(&mut buffer);
    buffer.reset(4096);
    SPARE.set(Some(buffer));
    result
}

/// Appends text that may be huge.
#[inline(always)]
fn write_text(t: &Thread, out: &mut TextBuf, text: Text) -> PyResult<()> {
    if text.len() > 256 {
        out.try_reserve(text.len()).fits(t)?;
    }
    out.push_text(text);
    Ok(())
}

#[inline]
fn write_decimal(out: &mut TextBuf, number: i64) {
    out.push_latin1(itoa::Buffer::new().format(number).as_bytes());
}

/// The radix of an integer conversion, and its prefix if the layout asks for one.
fn radix_and_prefix(kind: u8, layout: &Layout) -> (u8, &'static [u8]) {
    let (radix, prefix): (u8, &[u8]) = match kind {
        b'b' => (2, b"0b"),
        b'o' => (8, b"0o"),
        b'x' => (16, b"0x"),
        b'X' => (16, b"0X"),
        _ => (10, b""),
    };
    (radix, if layout.alternate { prefix } else { &prefix[..0] })
}

fn write_small_int(t: &Thread, out: &mut TextBuf, number: i64, layout: &Layout, kind: u8) -> PyResult<()> {
    let (mut magnitude, (radix, prefix)) = (number.unsigned_abs(), radix_and_prefix(kind, layout));
    if radix == 10 {
        return layout.write_integer(out, number < 0, prefix, itoa::Buffer::new().format(magnitude).as_bytes()).fits(t);
    }
    let alphabet = if kind == b'X' { b"0123456789ABCDEF" } else { b"0123456789abcdef" };
    let digits = &mut [0; 64][..=(magnitude.checked_ilog2().unwrap_or(0) / radix.ilog2()) as usize];
    for digit in digits.iter_mut().rev() {
        *digit = alphabet[magnitude as usize & usize::from(radix - 1)];
        magnitude >>= radix.ilog2();
    }
    layout.write_integer(out, number < 0, prefix, digits).fits(t)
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
    let text = truncated(this, &spec);
    if spec.width <= text.len() {
        return Ok(this.part(text));
    }
    let (before, after) = spec.padding(text.len());
    Str::build(t, spec.width, Width::of(spec.fill).max(text.width()), |mut out| {
        out.fill(spec.fill, before);
        out.write(text);
        out.fill(spec.fill, after);
    })
}

/// Appends an immediate number under one of the usual specs. Returns `false`, with nothing written, for anything else.
fn try_write_number(t: &Thread, out: &mut TextBuf, value: &Value, spec: Text) -> PyResult<bool> {
    let default_kind = if value.is_small() { b'd' } else { 0 };
    let Some(spec) = value.header().is_none().then(|| Spec::parse(spec, default_kind, Align::Right).ok()).flatten()
    else {
        return Ok(false);
    };
    match (value.as_small(), value.as_immediate_float(), u8::try_from(spec.kind)) {
        (Some(int), _, Ok(kind @ (b'd' | b'b' | b'o' | b'x' | b'X')))
            if let Some(layout) = Layout::for_integer(&spec) =>
        {
            write_small_int(t, out, int, &layout, kind)?;
        }
        (_, Some(float), Ok(0 | b'f' | b'e' | b'g' | b'%')) => write_float(t, out, float, &spec)?,
        _ => return Ok(false),
    }
    Ok(true)
}

#[hook(FORMAT_DIRECTLY)]
fn format_directly(t: &Thread, value: &Value, spec: &Str) -> PyResult<Option<Ref<Str>>> {
    match value.downcast_exact::<Str>() {
        Some(string) => format_str(t, string, spec).map(Some),
        None => with_buffer(|out| {
            try_write_number(t, out, value, spec.as_text())?.then(|| Str::try_from_text(t, out.as_text())).transpose()
        }),
    }
}

/// Appends `format(value, spec)`. The commonest cases need no intermediate objects.
#[inline(always)]
fn write_formatted(t: &Thread, out: &mut TextBuf, value: &Value, spec: Text) -> PyResult<()> {
    match (value.downcast_exact::<Str>(), value.as_small()) {
        (Some(string), _) if spec.is_empty() => write_text(t, out, string.as_text())?,
        (_, Some(int)) if spec.is_empty() => write_decimal(out, int),
        (Some(string), _) => {
            let spec = parse_str_spec(t, string, spec)?;
            spec.write_padded(out, truncated(string, &spec)).fits(t)?;
        }
        _ if try_write_number(t, out, value, spec)? => {}
        _ => write_text(t, out, ops::format(t, value, &Str::from_text(spec))?.as_text())?,
    }
    Ok(())
}

/// The string for finished output. If that equals the template or the first argument, the object is shared.
#[inline]
fn finish(t: &Thread, template: &Str, first_argument: Option<&Value>, out: &TextBuf) -> PyResult<Ref<Str>> {
    let is_same = |string: &Str| string.len() == out.len() && string.as_text() == out.as_text();
    match first_argument.and_then(Value::downcast_exact::<Str>) {
        Some(argument) if is_same(argument) => Ok(argument.to_ref()),
        _ if is_same(template) => Ok(template.to_exact()),
        _ => Str::try_from_text(t, out.as_text()),
    }
}
