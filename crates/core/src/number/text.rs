//! Numbers to and from the text in objects.

use crate::prelude::*;
use std::borrow::Cow;
use std::cell::Cell;
use taipan_numeric::limbs::DigitBuffer;
use taipan_numeric::parse::{self, IntError};
use taipan_numeric::{BigInt, big};
use taipan_text::unicode;

pub const DEFAULT_MAX_STR_DIGITS: usize = 4300;
/// `sys.get_int_max_str_digits()`. Zero means no limit.
pub static MAX_STR_DIGITS: PerInterpreter<Cell<usize>> = PerInterpreter::new(|| Cell::new(DEFAULT_MAX_STR_DIGITS));

/// The error for text that is over the limit. `count` is its number of digits, where that is known.
#[cold]
pub fn too_many_digits(t: &Thread, count: Option<usize>) -> Raised {
    let (limit, count) = (MAX_STR_DIGITS.get(), count.map(|count| format!(": value has {count} digits")));
    error!(
        t,
        ValueError,
        "Exceeds the limit ({limit} digits) for integer string conversion{}; \
         use sys.set_int_max_str_digits() to increase the limit",
        count.unwrap_or_default()
    )
}

/// Maps the decimal digits and spaces of other scripts to ASCII, and anything else beyond ASCII to `?`.
pub fn numerals_to_ascii(text: &Str) -> Cow<'_, [u8]> {
    let translate = |code: u32| match code {
        0..0x80 => code as u8,
        _ if unicode::is_space(code) => b' ',
        _ => unicode::decimal(code).map_or(b'?', |digit| b'0' + digit),
    };
    text.as_ascii().map_or_else(|| text.as_text().chars().map(translate).collect(), |ascii| ascii.as_bytes().into())
}

/// `None` if the text is no integer in that base.
pub fn int_from_ascii(t: &Thread, text: &[u8], base: u32) -> PyResult<Option<Value>> {
    if let Some(small) = parse::small_int(text, base) {
        return Ok(Some(small.into()));
    }
    // Text that is short, or that the limit will refuse, takes too little time to be worth a copy.
    let limit = MAX_STR_DIGITS.get();
    let parsed = if text.len() <= DEFAULT_MAX_STR_DIGITS || (1..text.len()).contains(&limit) {
        parse::int(text, base, limit)
    } else {
        let (cost, text) = (super::tree_cost(text.len() as u64 * 4), text.to_vec());
        super::interruptibly(t, cost, move || parse::int(&text, base, limit))?
    };
    match parsed {
        Ok(number) => Ok(Some(number.into())),
        Err(IntError::Invalid) => Ok(None),
        Err(IntError::TooManyDigits(count)) => Err(too_many_digits(t, Some(count))),
    }
}

/// The bytes of an object, or `None` if it will not give any.
fn bytes_of(t: &Thread, value: &Value) -> Option<Buffer> {
    Buffer::readable(t, value).inspect_err(|_| t.clear_exception()).ok()
}

/// `int(value, base)`, or `None` if the object holds neither text nor bytes.
pub fn parse_int(t: &Thread, value: &Value, base: u32) -> PyResult<Option<Value>> {
    const SHOWN: usize = 200;
    let culprit = if let Some(text) = value.downcast::<Str>() {
        match int_from_ascii(t, &numerals_to_ascii(text), base)? {
            None => value.clone(),
            number => return Ok(number),
        }
    } else {
        let Some(buffer) = bytes_of(t, value) else { return Ok(None) };
        match int_from_ascii(t, buffer.as_slice(), base)? {
            None => Bytes::new(&buffer.as_slice()[..buffer.len().min(SHOWN)]).into(),
            number => return Ok(number),
        }
    };
    let shown = ops::repr(t, &culprit)?;
    raise!(
        t,
        ValueError,
        "invalid literal for int() with base {base}: {}",
        shown.as_text().slice(..shown.len().min(SHOWN))
    )
}

/// `float(value)`, for an object that holds text or bytes.
pub fn parse_float(t: &Thread, value: &Value) -> PyResult<f64> {
    let number = if let Some(text) = value.downcast::<Str>() {
        parse::float(&numerals_to_ascii(text))
    } else if let Some(buffer) = bytes_of(t, value) {
        parse::float(buffer.as_slice())
    } else {
        raise!(t, TypeError, "float() argument must be a string or a real number, not '{}'", value.type_name());
    };
    match number {
        Some(number) => Ok(number),
        None => raise!(t, ValueError, "could not convert string to float: {}", ops::repr(t, value)?),
    }
}

pub fn big_to_decimal(t: &Thread, number: &BigInt) -> PyResult<String> {
    // A refusal must be quick, so it waits for no copy and no thread.
    let limit = MAX_STR_DIGITS.get();
    if big::plainly_exceeds(number, limit) {
        return Err(too_many_digits(t, None));
    }
    let (cost, number) = (super::tree_cost(big::bit_length(number)), number.clone());
    super::interruptibly(t, cost, move || big::to_decimal(&number, limit))?.ok_or_else(|| too_many_digits(t, None))
}

/// `int.__repr__`, through `__index__`.
pub fn int_to_decimal(t: &Thread, value: &Value) -> PyResult<Ref<Str>> {
    Ok(match super::as_i64(value) {
        Some(small) => Str::new(taipan_numeric::small::Decimal::new().format(small)),
        // These have fewer digits than the least limit that can be set.
        None if let Some(int) = super::IntView::of(value)
            && let Some(text) = DigitBuffer::default().format(int.limbs()) =>
        {
            Str::new(text)
        }
        None => Str::new(&big_to_decimal(t, &super::to_big(t, value)?)?),
    })
}
