//! `__format__` of the numeric classes.

use taipan_core::prelude::*;
use taipan_core::{Complex, Float, Int};
use taipan_numeric::format::{self, FormatError, Punctuation};
use taipan_os::locale;
use taipan_text::format::{Align, Spec};

type Writer<'a> = &'a dyn Fn(&mut TextBuf, &Spec, Punctuation) -> Result<(), FormatError>;

/// Calls `write` with the punctuation of the current locale.
fn with_locale<R>(write: impl FnOnce(Punctuation) -> R) -> R {
    let locale::Conventions { numeric, groupings: [_, (_, groups)], .. } = locale::conventions();
    let decode =
        |(_, bytes): (_, Vec<u8>)| locale::decode(&bytes).into_iter().filter_map(char::from_u32).collect::<String>();
    let [decimal_point, separator] = locale::with_charset_of(libc::LC_NUMERIC, || numeric.map(decode));
    write(Punctuation {
        decimal_point: &decimal_point,
        separator: &separator,
        groups: groups.strip_suffix(&[0]).unwrap_or(&groups),
    })
}

fn format_with(t: &Thread, this: &Value, spec: &Str, default_kind: u8, write: Writer) -> PyResult {
    if spec.is_empty() {
        return ops::str(t, this).map(Value::from);
    }
    let mut out = TextBuf::with_capacity(32);
    let outcome = match Spec::parse(spec.as_text(), default_kind, Align::Right) {
        Ok(spec) if spec.kind == u32::from(b'n') => with_locale(|punctuation| write(&mut out, &spec, punctuation)),
        Ok(spec) => write(&mut out, &spec, Punctuation::PLAIN),
        Err(error) => Err(FormatError::Spec(error)),
    };
    outcome.map(|()| out.into()).map_err(|error| match error {
        FormatError::Spec(error) => error!(t, ValueError, "{}", error.message(this.type_name())),
        FormatError::Number(error) => number::raise_error(t, error),
        FormatError::TooManyDigits => number::too_many_digits(t, None),
    })
}

/// Write the number as a format spec asks.
#[method(Int, "__format__(self, format_spec, /)")]
fn format_int(t: &Thread, this: &Value, spec: &Str) -> PyResult {
    let limit = number::MAX_STR_DIGITS.get();
    format_with(t, this, spec, b'd', &|out, spec, locale| {
        format::int(out, crate::int::view(this).limbs(), spec, locale, limit)
    })
}

/// Write the number as a format spec asks.
#[method(Float, "__format__(self, format_spec, /)")]
fn format_float(t: &Thread, this: &Value, spec: &Str) -> PyResult {
    format_with(t, this, spec, 0, &|out, spec, locale| format::float(out, crate::float::get(this), spec, locale))
}

/// Write the number as a format spec asks.
#[method(Complex, "__format__(self, format_spec, /)")]
fn format_complex(t: &Thread, this: &Complex, spec: &Str) -> PyResult {
    format_with(t, &this.as_value(), spec, 0, &|out, spec, locale| format::complex(out, this.get(), spec, locale))
}
