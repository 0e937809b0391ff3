//! `format()` for decimals.

use crate::text::{push_exponent, push_with_point};
use crate::{Context, Decimal, MAX_PRECISION, Notation, Rounding, digits};
use taipan_numeric::format::{Parts, Punctuation};
use taipan_text::format::{Align, Spec};
use taipan_text::{Text, TextBuf};

/// A format spec that suits a decimal.
pub struct Format {
    spec: Spec,
    /// In lower case, with `n` and the default as `g`.
    style: u8,
    capitals: bool,
    /// The `0` flag, whose zeros are grouped, unlike a fill character's.
    zero_padded: bool,
}

impl Format {
    /// `capitals` decides the case of the exponent where the spec names no type.
    pub fn parse(text: Text<'_>, capitals: bool) -> Option<Self> {
        // Unlike a float, a decimal can have its fraction grouped in a locale's style.
        let is_local = text.has_at(text.len().wrapping_sub(1), b'n');
        let (text, default) =
            if is_local { (text.slice(..text.len() - 1), 0) } else { (text, b"gG"[usize::from(capitals)]) };
        let mut spec = Spec::parse(text, default, Align::Right).ok()?;
        if is_local {
            spec.kind = (spec.kind == 0 && spec.grouping.is_none()).then_some(b'n'.into())?;
        }
        let kind = u8::try_from(spec.kind).ok().filter(|kind| b"eEfFgGnN%".contains(kind))?;
        let is_among = |at: usize, set: &[u8]| set.iter().any(|&it| text.has_at(at, it));
        let flags_start = (0..2).rev().find(|&at| is_among(at, b"<>=^")).map_or(0, |at| at + 1);
        let width_start = (flags_start..).find(|&at| !is_among(at, b"+- z#"))?;
        let zero_padded = text.has_at(width_start, b'0');
        if (zero_padded && flags_start > 0) || spec.width.max(spec.precision.unwrap_or(0)) > MAX_PRECISION as usize {
            return None;
        }
        let style = if kind.eq_ignore_ascii_case(&b'n') { b'g' } else { kind.to_ascii_lowercase() };
        Some(Self { spec, style, capitals: kind.is_ascii_uppercase(), zero_padded })
    }

    /// The presentation type, as it was written.
    pub fn kind(&self) -> u8 {
        self.spec.kind as u8
    }

    /// What the spec itself asks for.
    pub fn punctuation(&self) -> Punctuation<'static> {
        match self.spec.grouping {
            None => Punctuation::PLAIN,
            Some(mark) => {
                Punctuation { separator: if mark == b',' { "," } else { "_" }, groups: &[3], ..Punctuation::PLAIN }
            }
        }
    }

    /// `None` if there is no memory for the result.
    fn round(&self, value: &Decimal, rounding: Rounding) -> Option<Decimal> {
        let mut context = Context { rounding, ..Context::WIDEST };
        let value = if self.style == b'%' { &Decimal { exponent: value.exponent + 2, ..value.clone() } } else { value };
        let length = match (self.style, self.spec.precision.map(|it| it as i64)) {
            (b'f' | b'%', places) => {
                let exponent = places.map_or(value.exponent.min(0), |places| -places);
                return Some(context.rescale(value, exponent).0).filter(|_| context.status == 0);
            }
            (b'e', Some(places)) if !value.is_zero() => places + 1,
            (b'g', Some(most)) if value.digits() > most.max(1) => most.max(1),
            _ => return Some(value.clone()),
        };
        let mut shorten = |value: &Decimal| context.rescale(value, value.adjusted() - length + 1).0;
        let mut value = shorten(value);
        // A carry can add a digit.
        if value.digits() > length {
            value = shorten(&value);
        }
        (context.status == 0).then_some(value)
    }

    /// Writes the digits, and gives the exponent that must follow them.
    fn write_mantissa(&self, out: &mut String, value: &Decimal) -> Option<Option<i64>> {
        let true_point = value.adjusted() + 1;
        let point = match (self.style, self.spec.precision) {
            (b'e', Some(places)) if value.is_zero() => 1 - places as i64,
            (b'e', _) => 1,
            (b'g', _) if !value.is_plain() => 1,
            _ => true_point,
        };
        digits::can_hold(point.abs().saturating_mul(4)).then_some(())?;
        value.with_digits(|digits| push_with_point(out, digits, point));
        Some((self.style == b'e' || point != true_point).then_some(true_point - point))
    }

    /// `None` if there is no memory for the result.
    pub fn apply(&self, value: &Decimal, rounding: Rounding, punctuation: Punctuation<'_>) -> Option<TextBuf> {
        let (mut spec, mut negative) = (self.spec, value.negative);
        let (mut whole, mut tail) = (String::with_capacity(48), String::with_capacity(48));
        if value.is_finite() {
            let value = self.round(value, rounding)?;
            negative &= !(spec.no_negative_zero && value.is_zero());
            let exponent = self.write_mantissa(&mut whole, &value)?;
            let point = whole.find('.');
            if point.is_some() || spec.alternate {
                tail.push_str(punctuation.decimal_point);
            }
            if let Some(point) = point {
                let mut fraction = &whole[point + 1..];
                while let Some(separator) = spec.fraction_grouping.filter(|_| fraction.len() > 3) {
                    tail.push_str(&fraction[..3]);
                    tail.push(separator.into());
                    fraction = &fraction[3..];
                }
                tail.push_str(fraction);
                whole.truncate(point);
            }
            if let Some(exponent) = exponent {
                push_exponent(&mut tail, exponent, self.capitals);
            }
        } else {
            value.write_magnitude(&mut tail, Notation::Scientific, true);
            if self.zero_padded {
                (spec.fill, spec.align) = (b' '.into(), Align::Right);
            }
        }
        if self.style == b'%' {
            tail.push('%');
        }
        let mut punctuation = punctuation;
        if !self.zero_padded && !punctuation.groups.is_empty() && !whole.is_empty() {
            whole = std::mem::replace(&mut punctuation, Punctuation::PLAIN).group(&whole, 0).ok()?;
        }
        let mut out = TextBuf::with_capacity(32);
        Parts { negative, prefix: "", digits: &whole, tail: &tail }.write(&mut out, &spec, punctuation).ok()?;
        Some(out)
    }
}
