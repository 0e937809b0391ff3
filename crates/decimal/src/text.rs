//! The specification's syntax for numbers, read and written.

use crate::context::FAR_EXPONENT;
use crate::{Decimal, Kind, digits};

#[derive(Clone, Copy, PartialEq)]
pub enum Notation {
    Scientific,
    /// Exponents are multiples of three.
    Engineering,
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|it| !it.is_ascii_digit()).unwrap_or(text.len()))
}

fn parse_special(negative: bool, text: &[u8]) -> Option<Decimal> {
    let text = text.to_ascii_lowercase();
    let (kind, payload) = match &text[..] {
        b"inf" | b"infinity" => return Some(Decimal::infinity(negative)),
        [b'n', b'a', b'n', payload @ ..] => (Kind::QuietNan, payload),
        [b's', b'n', b'a', b'n', payload @ ..] => (Kind::SignalingNan, payload),
        _ => return None,
    };
    split_digits(payload).1.is_empty().then(|| Decimal::from_digits(negative, kind, payload, 0))
}

pub(crate) fn push_zeros(out: &mut String, count: i64) {
    out.extend(std::iter::repeat_n('0', count.max(0) as usize));
}

/// Writes `digits` with a point after the first `point` of them, adding zeros on the side that needs them.
#[inline]
pub(crate) fn push_with_point(out: &mut String, digits: &str, point: i64) {
    let (whole, fraction) = digits.split_at(point.clamp(0, digits.len() as i64) as usize);
    out.push_str(if whole.is_empty() { "0" } else { whole });
    if fraction.is_empty() {
        push_zeros(out, point - whole.len() as i64);
    } else {
        out.push('.');
        push_zeros(out, -point);
        out.push_str(fraction);
    }
}

pub(crate) fn push_exponent(out: &mut String, exponent: i64, capitals: bool) {
    out.push(if capitals { 'E' } else { 'e' });
    if exponent >= 0 {
        out.push('+');
    }
    out.push_str(itoa::Buffer::new().format(exponent));
}

impl Decimal {
    /// From ASCII digits. An exponent that no context allows is replaced by another such.
    pub fn from_digits(negative: bool, kind: Kind, digits: &[u8], exponent: i64) -> Self {
        Self {
            coefficient: digits::parse(digits, &[]),
            exponent: exponent.clamp(-FAR_EXPONENT, FAR_EXPONENT),
            negative,
            kind,
        }
    }

    pub fn parse(text: &[u8]) -> Option<Self> {
        let (negative, text) = split_sign(text);
        let (whole, rest) = split_digits(text);
        let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
        if whole.is_empty() && fraction.is_empty() {
            return parse_special(negative, text);
        }
        let exponent = match rest {
            [] => 0,
            [b'e' | b'E', rest @ ..] => {
                let (below_zero, rest) = split_sign(rest);
                let (digits @ [_, ..], []) = split_digits(rest) else { return None };
                let append = |size: i64, digit: &u8| size.saturating_mul(10).saturating_add((digit - b'0').into());
                let size = digits.iter().fold(0, append).min(FAR_EXPONENT);
                if below_zero { -size } else { size }
            }
            _ => return None,
        };
        Some(Self::finite(negative, digits::parse(whole, fraction), exponent - fraction.len() as i64))
    }

    /// Calls `read` with the digits of the coefficient.
    pub fn with_digits<R>(&self, read: impl FnOnce(&str) -> R) -> R {
        digits::with_text(&self.coefficient, read)
    }

    /// Whether a finite number is written without an exponent.
    pub(crate) fn is_plain(&self) -> bool {
        self.exponent <= 0 && self.adjusted() >= -6
    }

    /// Writes all but the sign.
    pub(crate) fn write_magnitude(&self, out: &mut String, notation: Notation, capitals: bool) {
        self.with_digits(|digits| match self.kind {
            Kind::Infinite => out.push_str("Infinity"),
            Kind::QuietNan | Kind::SignalingNan => {
                out.push_str(if self.is_signaling() { "sNaN" } else { "NaN" });
                out.push_str(digits.trim_start_matches('0'));
            }
            Kind::Finite => {
                let true_point = self.exponent + digits.len() as i64;
                let point = match notation {
                    _ if self.is_plain() => true_point,
                    Notation::Scientific => 1,
                    Notation::Engineering if self.is_zero() => (true_point + 1).rem_euclid(3) - 1,
                    Notation::Engineering => (true_point - 1).rem_euclid(3) + 1,
                };
                push_with_point(out, digits, point);
                if point != true_point {
                    push_exponent(out, true_point - point, capitals);
                }
            }
        });
    }

    /// The usual text, if the coefficient is one word and needs no exponent.
    #[inline]
    pub fn write_plain<'a>(&self, buffer: &'a mut [u8; 32]) -> Option<&'a [u8]> {
        let mut rest =
            u64::try_from(self.coefficient.as_small()?).ok().filter(|_| self.is_finite() && self.is_plain())?;
        let (mut start, point) = (buffer.len(), buffer.len() - self.exponent.unsigned_abs() as usize);
        while rest > 0 || start >= point {
            if start == point && self.exponent < 0 {
                start -= 1;
                buffer[start] = b'.';
            }
            start -= 1;
            (buffer[start], rest) = (b'0' + (rest % 10) as u8, rest / 10);
        }
        buffer[start - 1] = b'-';
        Some(&buffer[start - usize::from(self.negative)..])
    }

    pub fn to_text(&self, notation: Notation, capitals: bool) -> String {
        let mut out = String::with_capacity(32 + self.digits() as usize);
        if self.negative {
            out.push('-');
        }
        self.write_magnitude(&mut out, notation, capitals);
        out
    }
}
