//! Making decimals from strings, tuples and other numbers.

use crate::context::Context;
use crate::current::given_or_current;
use crate::decimal::{Decimal, as_operand, cannot_convert, wrap};
use taipan_core::prelude::*;
use taipan_decimal::status::{CONVERSION_SYNTAX, FLOAT_OPERATION};
use taipan_decimal::{Decimal as Number, Kind};

/// `None` is bad syntax. If `lenient`, blanks at the ends and underscores are ignored.
fn parse(text: &Str, lenient: bool) -> Option<Number> {
    let ascii = number::numerals_to_ascii(text);
    Number::parse(&ascii).or_else(|| {
        let is_content = |byte: &u8| !matches!(byte, 9..=13 | 28..=32);
        let content = &ascii[ascii.iter().position(is_content)?..=ascii.iter().rposition(is_content)?];
        Number::parse(&content.iter().copied().filter(|&byte| byte != b'_').collect::<Vec<_>>()).filter(|_| lenient)
    })
}

fn sequence(t: &Thread, value: &Value) -> PyResult<Option<Ref<Tuple>>> {
    (value.is_instance::<Tuple>() || value.is_instance::<List>()).then(|| Tuple::from_iterable(t, value)).transpose()
}

fn from_parts(t: &Thread, parts: &Tuple) -> PyResult<Number> {
    let [sign, digits, exponent] = parts.as_slice() else {
        raise!(t, ValueError, "argument must be a sequence of length 3")
    };
    let below = |value: &Value, limit: i64, complaint: &str| {
        let int = number::is_int(value).then(|| number::to_i64(t, value)).transpose()?;
        int.filter(|it| (0..limit).contains(it)).ok_or_else(|| error!(t, ValueError, "{complaint}"))
    };
    let negative = below(sign, 2, "sign must be an integer with the value 0 or 1")? == 1;
    let (kind, exponent) = match exponent.downcast::<Str>().map(Str::as_ascii) {
        Some(Some("F")) => (Kind::Infinite, 0),
        Some(Some("n")) => (Kind::QuietNan, 0),
        Some(Some("N")) => (Kind::SignalingNan, 0),
        Some(_) => raise!(t, ValueError, "string argument in the third position must be 'F', 'n' or 'N'"),
        None if number::is_int(exponent) => (Kind::Finite, number::to_isize(t, exponent)? as i64),
        None => raise!(t, ValueError, "exponent must be an integer"),
    };
    const NOT_DIGITS: &str = "coefficient must be a tuple of digits";
    let Some(digits) = sequence(t, digits)? else { raise!(t, ValueError, "{NOT_DIGITS}") };
    let digits: Vec<_> =
        digits.as_slice().iter().map(|it| Ok(b'0' + below(it, 10, NOT_DIGITS)? as u8)).collect::<PyResult<_>>()?;
    Ok(Number::from_digits(negative, kind, if kind == Kind::Infinite { &[] } else { &digits }, exponent))
}

/// The exact value of a constructor's argument, or `None` for bad syntax.
fn read(t: &Thread, value: &Value, context: &Context, lenient: bool) -> PyResult<Option<Number>> {
    if let Some(text) = value.downcast::<Str>() {
        Ok(parse(text, lenient))
    } else if let Some(number) = as_operand(value) {
        Ok(Some(number.into_owned()))
    } else if let Some(float) = number::as_f64(value) {
        context.signal(t, FLOAT_OPERATION).map(|()| Some(float.into()))
    } else {
        sequence(t, value)?.map_or_else(|| Err(cannot_convert(t, value)), |parts| from_parts(t, &parts).map(Some))
    }
}

#[slot(Decimal, new, "Decimal(value='0', context=None)")]
fn new(t: &Thread, class: &Type, value: &Value, context: Option<&Value>) -> PyResult {
    let context = given_or_current(t, context)?;
    if value.is_exactly::<Decimal>() && class.is(Decimal::static_type()) {
        return Ok(value.clone());
    }
    let number = read(t, value, &context, true)?;
    let number = context.run(t, |it| match number {
        Some(number) => it.accept_exactly(number),
        None => it.fail(CONVERSION_SYNTAX),
    })?;
    Ok(Decimal::new(number).allocate_as(class).into())
}

/// Make a decimal as Decimal does, then apply this context to it. Blanks and underscores are not allowed.
#[method(Context, "create_decimal(self, num='0', /)")]
fn create_decimal(t: &Thread, this: &Context, value: &Value) -> PyResult {
    let number = read(t, value, this, false)?;
    let accept = |it: &mut taipan_decimal::Context| match number {
        Some(number) => it.accept(number),
        None => it.fail(CONVERSION_SYNTAX),
    };
    this.run(t, accept).map(wrap)
}

fn from_real(t: &Thread, value: &Value) -> PyResult<Number> {
    let number = crate::decimal::from_int(value).or_else(|| number::as_f64(value).map(Number::from));
    number.ok_or_else(|| error!(t, TypeError, "argument must be int or float"))
}

/// Make a decimal from a float or an int, and apply this context to it.
#[method(Context, "create_decimal_from_float(self, f, /)")]
fn create_decimal_from_float(t: &Thread, this: &Context, value: &Value) -> PyResult {
    let number = from_real(t, value)?;
    this.run(t, |it| it.fit(number)).map(wrap)
}

/// Passes an exact decimal through a subclass's constructor.
fn as_class(t: &Thread, class: &Type, decimal: Value) -> PyResult {
    if class.is(Decimal::static_type()) { Ok(decimal) } else { call!(t, &class.as_value(), decimal) }
}

/// Convert a float or an int exactly.
#[class_method(Decimal, "from_float(cls, f, /)")]
fn from_float(t: &Thread, class: &Type, value: &Value) -> PyResult {
    as_class(t, class, wrap(from_real(t, value)?))
}

/// Convert a float, an int or a decimal exactly.
#[class_method(Decimal, "from_number(cls, number, /)")]
fn from_number(t: &Thread, class: &Type, value: &Value) -> PyResult {
    if value.is_exactly::<Decimal>() {
        return as_class(t, class, value.clone());
    }
    let number = match number::as_f64(value) {
        Some(float) => float.into(),
        None => crate::decimal::operand(t, value)?.into_owned(),
    };
    as_class(t, class, wrap(number))
}
