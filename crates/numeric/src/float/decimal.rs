//! Floats in decimal: the shortest form, fixed precisions, and rounding to decimal places.

use super::{decompose, shift_right_rounding};
use crate::{Error, Result, big};

/// No float has a nonzero digit this far after the point, or this many significant digits.
const MAX_EXACT_DIGITS: usize = 1100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// The fewest digits that read back as the same float.
    Shortest,
    /// `f`, with this many digits after the point.
    Fixed(usize),
    /// `e`, with this many digits after the point.
    Scientific(usize),
    /// `g`, with this many significant digits.
    General(usize),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// `#`: keep the point and trailing zeros.
    pub alternate: bool,
    /// Write a whole number as `1.0`, so that it cannot be taken for an int.
    pub mark_whole: bool,
    /// `z`: drop the sign of what rounds to zero.
    pub no_negative_zero: bool,
    pub upper_case: bool,
}

/// A magnitude as `0.digits * 10**point`, without leading or trailing zeros. Zero has no digits and a point of 1.
struct Decimal<'a> {
    digits: &'a str,
    point: isize,
}

/// Holds a [`Decimal`]'s digits. The common cases come from a machine word and allocate nothing.
#[derive(Default)]
struct Scratch {
    word: itoa::Buffer,
    text: String,
}

impl Scratch {
    /// Reads `123.45` or `1.2e-7`.
    fn read(&mut self, text: &str) -> Decimal<'_> {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let exponent: isize = exponent.parse().expect("a formatted float has a decimal exponent");
        self.text = [whole, fraction].concat();
        Decimal::new(&self.text, whole.len() as isize + exponent)
    }

    fn scaled(&mut self, scaled: u64, places: usize) -> Decimal<'_> {
        let digits = self.word.format(scaled);
        Decimal::new(digits, digits.len() as isize - places as isize)
    }

    fn with_places(&mut self, magnitude: f64, places: usize) -> Decimal<'_> {
        match scale_to_whole(magnitude, places) {
            Some(scaled) => self.scaled(scaled, places),
            None => self.read(&format!("{magnitude:.*}", places.min(MAX_EXACT_DIGITS))),
        }
    }

    fn with_significant(&mut self, magnitude: f64, count: usize) -> Decimal<'_> {
        // The binary exponent gives the number of whole digits, or one too few.
        let whole_digits = (((decompose(magnitude).1 + 52) * 78_913) >> 18) as isize + 1;
        let scale = |places: usize| {
            let scaled = scale_to_whole(magnitude, places)?;
            Some((scaled, places, scaled.checked_ilog10()? as usize + 1))
        };
        let first = count.checked_add_signed(-whole_digits).and_then(scale);
        match first.and_then(|(_, places, digits)| if digits > count { scale(places.checked_sub(1)?) } else { first }) {
            Some((scaled, places, digits)) if digits == count => self.scaled(scaled, places),
            _ => self.read(&format!("{magnitude:.*e}", count.min(MAX_EXACT_DIGITS) - 1)),
        }
    }
}

impl<'a> Decimal<'a> {
    fn new(digits: &'a str, point: isize) -> Self {
        let Some(last) = digits.bytes().rposition(|digit| digit != b'0') else { return Self { digits: "", point: 1 } };
        let first = digits.bytes().take_while(|&digit| digit == b'0').count();
        Self { digits: &digits[first..=last], point: point - first as isize }
    }

    /// Writes the digits with `point` of them before the point, and at least `min_places` after it.
    fn write_positional(&self, out: &mut String, point: isize, min_places: usize, keep_point: bool) {
        let (whole, fraction) = self.digits.split_at(point.clamp(0, self.digits.len() as isize) as usize);
        out.push_str(whole);
        push_zeros(out, point.max(1) as usize - whole.len());
        if keep_point || min_places > 0 || !fraction.is_empty() {
            let leading_zeros = (-point).max(0) as usize;
            out.push('.');
            push_zeros(out, leading_zeros);
            out.push_str(fraction);
            push_zeros(out, min_places.saturating_sub(leading_zeros + fraction.len()));
        }
    }

    fn write_scientific(&self, out: &mut String, min_places: usize, style: Style) {
        self.write_positional(out, 1, min_places, style.alternate);
        out.push(if style.upper_case { 'E' } else { 'e' });
        let exponent = (self.point - 1).unsigned_abs();
        out.push(if self.point < 1 { '-' } else { '+' });
        push_zeros(out, usize::from(exponent < 10));
        out.push_str(itoa::Buffer::new().format(exponent));
    }

    /// Chooses by size between the two layouts, showing at least `min_digits` significant digits.
    fn write_general(&self, out: &mut String, max_point: isize, min_digits: usize, style: Style) {
        if (-3..=max_point).contains(&self.point) {
            let places = if min_digits == 0 { 0 } else { min_digits.saturating_add_signed(-self.point) };
            self.write_positional(out, self.point, places.max(style.mark_whole.into()), style.alternate);
        } else {
            self.write_scientific(out, min_digits.saturating_sub(1), style);
        }
    }
}

fn push_zeros(out: &mut String, count: usize) {
    out.extend(std::iter::repeat_n('0', count));
}

/// `magnitude * 10**places` rounded half to even, where that can be had exactly from machine words.
fn scale_to_whole(magnitude: f64, places: usize) -> Option<u64> {
    let (mantissa, exponent) = decompose(magnitude);
    let scale = 10_u64.checked_pow(u32::try_from(places).ok()?)?;
    let count = u64::try_from(-exponent).ok()?;
    shift_right_rounding(u128::from(mantissa) * u128::from(scale), count).try_into().ok()
}

/// Appends `value`, with a `-` if it is negative.
pub fn write(out: &mut String, value: f64, notation: Notation, style: Style) {
    if !value.is_finite() {
        out.push_str(if value < 0.0 { "-" } else { "" });
        let names = if value.is_nan() { ["nan", "NAN"] } else { ["inf", "INF"] };
        return out.push_str(names[usize::from(style.upper_case)]);
    }
    let mut scratch = Scratch::default();
    let decimal = match notation {
        Notation::Shortest => scratch.read(zmij::Buffer::new().format_finite(value.abs())),
        Notation::Fixed(places) => scratch.with_places(value.abs(), places),
        Notation::Scientific(places) => scratch.with_significant(value.abs(), places + 1),
        Notation::General(count) => scratch.with_significant(value.abs(), count.max(1)),
    };
    if value.is_sign_negative() && !(style.no_negative_zero && decimal.digits.is_empty()) {
        out.push('-');
    }
    match notation {
        Notation::Shortest => decimal.write_general(out, 16, 0, style),
        Notation::Fixed(places) => decimal.write_positional(out, decimal.point, places, style.alternate),
        Notation::Scientific(places) => decimal.write_scientific(out, places, style),
        Notation::General(count) => {
            let count = count.max(1);
            let max_point = count as isize - isize::from(style.mark_whole);
            decimal.write_general(out, max_point, if style.alternate { count } else { 0 }, style);
        }
    }
}

/// Appends `repr(value)`.
pub fn write_repr(out: &mut String, value: f64) {
    // In this range zmij's layout is Python's.
    if (1e-4..1e15).contains(&value.abs()) {
        out.push_str(zmij::Buffer::new().format_finite(value));
    } else {
        write(out, value, Notation::Shortest, Style { mark_whole: true, ..Style::default() });
    }
}

pub fn repr(value: f64) -> String {
    let mut out = String::with_capacity(24);
    write_repr(&mut out, value);
    out
}

/// `round(value, places)`: the float nearest to the exact value rounded half to even in decimal.
pub fn round(value: f64, places: i64) -> Result<f64> {
    if !value.is_finite() || places > MAX_EXACT_DIGITS as i64 {
        return Ok(value);
    }
    let magnitude = match usize::try_from(places) {
        Ok(places) => round_fraction(value.abs(), places),
        Err(_) => round_whole(value.abs(), places.unsigned_abs())?,
    };
    Ok(magnitude.copysign(value))
}

fn round_fraction(magnitude: f64, places: usize) -> f64 {
    match scale_to_whole(magnitude, places) {
        // Both operands are exact, so the division rounds once.
        Some(scaled) if scaled < 1 << f64::MANTISSA_DIGITS => scaled as f64 / 10_u64.pow(places as u32) as f64,
        _ => format!("{magnitude:.places$}").parse().expect("a formatted float reads back"),
    }
}

fn round_whole(magnitude: f64, places: u64) -> Result<f64> {
    // One more decimal digit, nonzero if there is any fraction, is enough to tell a tie from a near miss.
    let tenths = big::from_f64(magnitude)? * 10_u8 + u8::from(magnitude.fract() != 0.0);
    let rounded = big::round_to_tens(&tenths, places + 1)? / 10_u8;
    big::to_f64(&rounded).map_err(|_| Error::Overflow("rounded value too large to represent"))
}
