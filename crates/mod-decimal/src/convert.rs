//! Turning decimals into text, ints, floats and tuples.

use crate::State;
use crate::context::Context;
use crate::current::{current, given_or_current};
use crate::decimal::{Decimal, operand, wrap};
use taipan_core::prelude::*;
use taipan_core::{Complex, import};
use taipan_decimal::format::Format;
use taipan_decimal::{Decimal as Number, Kind, MAX_EMAX, MIN_ETINY, Notation, Rounding};
use taipan_numeric::format::Punctuation;

fn to_text(number: &Number, notation: Notation, context: &Context) -> String {
    number.to_text(notation, context.settings.get().capitals)
}

#[slot(Decimal, str)]
fn to_str(t: &Thread, this: &Decimal) -> PyResult {
    let mut buffer = [0; _];
    match this.get().write_plain(&mut buffer) {
        Some(ascii) => Ok(Str::from_ascii_bytes(ascii).into()),
        None => Ok(to_text(this.get(), Notation::Scientific, &*current(t)?).into()),
    }
}

#[slot(Decimal, repr)]
fn repr(t: &Thread, this: &Decimal) -> PyResult<String> {
    Ok(["Decimal('", &to_text(this.get(), Notation::Scientific, &*current(t)?), "')"].concat())
}

#[method(Decimal, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &Decimal) -> PyResult {
    Ok((this.class(), (to_str(t, this)?,)).into())
}

/// Write the number with an exponent that is a multiple of three, if it needs one.
#[method(Decimal, "to_eng_string(self, /, context=None)")]
fn to_eng_string(t: &Thread, this: &Decimal, context: Option<&Value>) -> PyResult<String> {
    Ok(to_text(this.get(), Notation::Engineering, &*given_or_current(t, context)?))
}

/// Write x with an exponent that is a multiple of three, if it needs one.
#[method(Context, "to_eng_string(self, x, /)")]
fn context_to_eng_string(t: &Thread, this: &Context, x: &Value) -> PyResult<String> {
    Ok(to_text(&*operand(t, x)?, Notation::Engineering, this))
}

/// Write x with one digit before the point, if it needs an exponent.
#[method(Context, "to_sci_string(self, x, /)")]
fn to_sci_string(t: &Thread, this: &Context, x: &Value) -> PyResult<String> {
    Ok(to_text(&*operand(t, x)?, Notation::Scientific, this))
}

/// Calls `write` with the punctuation in a dict like that of `locale.localeconv`, and `usual` for what it lacks.
fn with_punctuation<R>(
    t: &Thread,
    conventions: &Value,
    usual: Punctuation,
    write: impl FnOnce(Punctuation) -> R,
) -> PyResult<R> {
    let Some(dict) = conventions.downcast::<Dict>() else { raise!(t, TypeError, "optional argument must be a dict") };
    let [point, separator, grouping] =
        ["decimal_point", "thousands_sep", "grouping"].map(|key| dict.get_str(&Str::new(key)));
    let text = |value: Option<Value>, usual: &str| match value {
        Some(value) if value.is_instance::<Str>() => Ok(ops::str(t, &value)?.to_str(t)?.to_owned()),
        Some(_) => raise!(t, TypeError, "bad argument type for built-in operation"),
        None => Ok(usual.to_owned()),
    };
    let (decimal_point, separator) = (text(point, usual.decimal_point)?, text(separator, usual.separator)?);
    let mut groups = match grouping.as_ref().and_then(Value::downcast::<List>) {
        Some(sizes) => sizes.items().map(|size| Ok(number::to_i32(t, &size)? as u8)).collect::<PyResult<_>>()?,
        None if grouping.is_none() => usual.groups.to_vec(),
        None => text(grouping, "")?.into_bytes(),
    };
    groups.truncate(groups.iter().position(|&size| size == 0).unwrap_or(groups.len()));
    if !groups.is_ascii() || !(1..=4).contains(&decimal_point.len()) || separator.len() > 4 {
        raise!(t, ValueError, "invalid override dict");
    }
    Ok(write(Punctuation { decimal_point: &decimal_point, separator: &separator, groups: &groups }))
}

/// Write the number as a format spec asks.
#[method(Decimal, "__format__(self, format_spec, conventions=?, /)")]
fn format(t: &Thread, this: &Decimal, spec: &Value, conventions: Option<Value>) -> PyResult {
    let Some(spec) = spec.downcast::<Str>() else { raise!(t, TypeError, "format arg must be str") };
    let settings = current(t)?.settings.get();
    let Some(format) = Format::parse(spec.as_text(), settings.capitals) else {
        raise!(t, ValueError, "invalid format string")
    };
    if format.kind() == b'N' {
        let message = "Format specifier 'N' is deprecated";
        exception::warn(t, exception::DeprecationWarning::static_type(), message, 1)?;
    }
    let conventions = match conventions {
        None if format.kind().eq_ignore_ascii_case(&b'n') => {
            Some(call!(t, &import::import_attribute(t, "_locale", "localeconv")?)?)
        }
        given => given,
    };
    let write = |punctuation: Punctuation| format.apply(this.get(), settings.arithmetic.rounding, punctuation);
    let text = match conventions {
        Some(conventions) => with_punctuation(t, &conventions, format.punctuation(), write)?,
        None => write(format.punctuation()),
    };
    text.map(Value::from).ok_or_else(|| exception::memory_error(t))
}

fn finite<'a>(t: &Thread, this: &'a Decimal, target: &str) -> PyResult<&'a Number> {
    match this.get().kind {
        Kind::Finite => Ok(this.get()),
        Kind::Infinite => raise!(t, OverflowError, "cannot convert Infinity to {target}"),
        Kind::QuietNan | Kind::SignalingNan => raise!(t, ValueError, "cannot convert NaN to {target}"),
    }
}

fn to_int(t: &Thread, this: &Decimal, rounding: Rounding) -> PyResult {
    finite(t, this, "integer")?.to_integer(rounding).map(Value::from).ok_or_else(|| exception::memory_error(t))
}

#[slot(Decimal, to_int)]
#[method(Decimal, "__trunc__(self, /)")]
fn truncate(t: &Thread, this: &Decimal) -> PyResult {
    to_int(t, this, Rounding::Down)
}

#[method(Decimal, "__floor__(self, /)")]
fn floor(t: &Thread, this: &Decimal) -> PyResult {
    to_int(t, this, Rounding::Floor)
}

#[method(Decimal, "__ceil__(self, /)")]
fn ceil(t: &Thread, this: &Decimal) -> PyResult {
    to_int(t, this, Rounding::Ceiling)
}

#[method(Decimal, "__round__(self, ndigits=?, /)")]
fn round(t: &Thread, this: &Decimal, places: Option<&Value>) -> PyResult {
    let Some(places) = places else { return to_int(t, this, Rounding::HalfEven) };
    if !number::is_int(places) {
        raise!(t, TypeError, "optional arg must be an integer");
    }
    let exponent = (number::to_isize(t, places)? as i64).saturating_neg().clamp(MIN_ETINY - 1, MAX_EMAX + 1);
    crate::methods::quantize_in(t, &*current(t)?, &this.as_value(), &wrap(Number::zero(false, exponent)))
}

/// Give the numerator and the positive denominator, in lowest terms.
#[method(Decimal, "as_integer_ratio(self, /)")]
fn as_integer_ratio(t: &Thread, this: &Decimal) -> PyResult {
    finite(t, this, "integer ratio")?.to_ratio().map(Value::from).ok_or_else(|| exception::memory_error(t))
}

#[slot(Decimal, to_float)]
fn to_float(t: &Thread, this: &Decimal) -> PyResult<f64> {
    if this.get().is_signaling() {
        raise!(t, ValueError, "cannot convert signaling NaN to float");
    }
    Ok(this.get().to_f64())
}

#[method(Decimal, "__complex__(self, /)")]
fn to_complex(t: &Thread, this: &Decimal) -> PyResult<Ref<Complex>> {
    Ok(Complex::new(to_float(t, this)?, 0.0))
}

/// Give the sign, the digits and the exponent, as a named tuple.
#[method(Decimal, "as_tuple(self, /)")]
fn as_tuple(t: &Thread, this: &Decimal) -> PyResult {
    let number = this.get();
    let exponent: Value = match number.kind {
        Kind::Finite => number.exponent.into(),
        Kind::Infinite => "F".into(),
        Kind::QuietNan => "n".into(),
        Kind::SignalingNan => "N".into(),
    };
    let digits = number.with_digits(|digits| {
        let digits = if number.is_nan() { digits.trim_start_matches('0') } else { digits }.as_bytes();
        Tuple::from_fn(digits.len(), |at| (digits[at] - b'0').into())
    });
    call!(t, &State::get(t)?.tuple, u8::from(number.negative), digits, exponent)
}

/// Give the exponent of the first digit.
#[method(Decimal, "adjusted(self, /)")]
fn adjusted(this: &Decimal) -> i64 {
    if this.get().is_finite() { this.get().adjusted() } else { 0 }
}
