//! `format()` for ints, floats and complex numbers.

use taipan_text::format::{Align, Sign, Spec, SpecError};
use taipan_text::{TextBuf, TooLarge};

use crate::float::{self, Notation, Style};
use crate::limbs::Limbs;
use crate::{Complex, Error, big};

#[derive(Debug, PartialEq)]
pub enum FormatError {
    Spec(SpecError),
    Number(Error),
    /// An int has more decimal digits than the limit allows.
    TooManyDigits,
}

impl From<Error> for FormatError {
    fn from(error: Error) -> Self {
        Self::Number(error)
    }
}

impl From<TooLarge> for FormatError {
    fn from(_: TooLarge) -> Self {
        Error::Memory.into()
    }
}

type Result<T = ()> = std::result::Result<T, FormatError>;

fn refuse<T>(message: &'static str) -> Result<T> {
    Err(Error::Value(message).into())
}

/// How a locale writes numbers, for the `n` type.
#[derive(Clone, Copy, Debug)]
pub struct Punctuation<'a> {
    pub decimal_point: &'a str,
    pub separator: &'a str,
    /// Group sizes from the right, as in C's `lconv`: the last repeats, and 127 or more ends the grouping.
    pub groups: &'a [u8],
}

impl Punctuation<'_> {
    pub const PLAIN: Self = Self { decimal_point: ".", separator: "", groups: &[] };

    /// `self` if the spec asks for the locale, else what the spec says.
    fn for_spec(self, spec: &Spec) -> Self {
        match (spec.grouping, kind(spec)) {
            (_, 'n') => self,
            (None, _) => Self::PLAIN,
            (Some(b','), _) => Self { separator: ",", groups: &[3], ..Self::PLAIN },
            (_, 'b' | 'o' | 'x' | 'X') => Self { separator: "_", groups: &[4], ..Self::PLAIN },
            _ => Self { separator: "_", groups: &[3], ..Self::PLAIN },
        }
    }

    /// Separates `digits` into groups, with leading zeros up to `min_width` that are grouped too.
    pub fn group(&self, digits: &str, mut min_width: usize) -> Result<String> {
        let mut reversed = Vec::new();
        reversed
            .try_reserve(min_width.max(digits.len()).saturating_mul(2 + self.separator.len()))
            .map_err(Error::from)?;
        let mut digits = digits.bytes().rev();
        for index in 0.. {
            let size = self.groups.get(index).or(self.groups.last()).filter(|size| (1..127).contains(*size));
            let size = size.map_or(usize::MAX, |&size| size.into()).min(digits.len().max(min_width).max(1));
            reversed.extend((0..size).map(|_| digits.next().unwrap_or(b'0')));
            if digits.len() == 0 && min_width <= size {
                break;
            }
            reversed.extend(self.separator.bytes().rev());
            min_width = min_width.saturating_sub(size + width(self.separator));
        }
        reversed.reverse();
        Ok(String::from_utf8(reversed).expect("each separator was reversed twice"))
    }
}

/// Only a locale's punctuation can be beyond ASCII.
#[inline]
fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}

fn kind(spec: &Spec) -> char {
    char::from_u32(spec.kind).unwrap_or(char::REPLACEMENT_CHARACTER)
}

fn unknown_kind<T>(spec: &Spec) -> Result<T> {
    Err(FormatError::Spec(SpecError::UnknownKind(spec.kind)))
}

/// A number's text, in the order written. Padding and separators are still to be added.
pub struct Parts<'a> {
    pub negative: bool,
    pub prefix: &'a str,
    pub digits: &'a str,
    /// The point and all that follows.
    pub tail: &'a str,
}

impl Parts<'_> {
    pub fn write(&self, out: &mut TextBuf, spec: &Spec, punctuation: Punctuation<'_>) -> Result {
        let sign = match spec.sign {
            _ if self.negative => "-",
            Some(Sign::Plus) => "+",
            Some(Sign::Space) => " ",
            _ => "",
        };
        let other_width = sign.len() + self.prefix.len() + width(self.tail);
        let grouped;
        let digits = if punctuation.groups.is_empty() || self.digits.is_empty() {
            self.digits
        } else {
            let zero_filled = spec.fill == u32::from(b'0') && spec.align == Align::AfterSign;
            grouped =
                punctuation.group(self.digits, if zero_filled { spec.width.saturating_sub(other_width) } else { 0 })?;
            &grouped
        };
        let (before, after) = spec.padding(other_width + width(digits));
        let (outer, inner) = if spec.align == Align::AfterSign { (0, before) } else { (before, 0) };
        for (padding, pieces) in [(outer, [sign, self.prefix]), (inner, [digits, self.tail]), (after, [""; 2])] {
            if padding > 0 {
                out.push_repeated(spec.fill, padding)?;
            }
            pieces.into_iter().filter(|piece| !piece.is_empty()).for_each(|piece| out.push_str(piece));
        }
        Ok(())
    }
}

/// Appends an int. `max_digits` limits its decimal form, unless it is 0.
pub fn int(out: &mut TextBuf, value: Limbs<'_>, spec: &Spec, locale: Punctuation<'_>, max_digits: usize) -> Result {
    let (bits, prefix) = match kind(spec) {
        'd' | 'n' | 'c' => (None, ""),
        'b' => (Some(1), "0b"),
        'o' => (Some(3), "0o"),
        'x' => (Some(4), "0x"),
        'X' => (Some(4), "0X"),
        'e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%' => return float(out, value.to_f64()?, spec, locale),
        _ => return unknown_kind(spec),
    };
    if spec.precision.is_some() {
        return refuse("Precision not allowed in integer format specifier");
    }
    if spec.no_negative_zero {
        return refuse("Negative zero coercion (z) not allowed in integer format specifier");
    }
    if kind(spec) == 'c' {
        return character(out, value, spec);
    }
    let (mut word, mut text) = (itoa::Buffer::new(), String::new());
    let digits = match (bits, value.magnitude) {
        (Some(bits), _) => {
            value.write_digits(&mut text, bits);
            if kind(spec) == 'X' {
                text.make_ascii_uppercase();
            }
            &text
        }
        (None, [] | [_]) => word.format(value.magnitude.first().copied().unwrap_or(0)),
        (None, magnitude) => {
            text = big::to_decimal(&Limbs::new(false, magnitude).to_big(), max_digits)
                .ok_or(FormatError::TooManyDigits)?;
            &text
        }
    };
    let parts = Parts { negative: value.negative, prefix: if spec.alternate { prefix } else { "" }, digits, tail: "" };
    parts.write(out, spec, locale.for_spec(spec))
}

fn character(out: &mut TextBuf, value: Limbs<'_>, spec: &Spec) -> Result {
    if spec.sign.is_some() {
        return refuse("Sign not allowed with integer format specifier 'c'");
    }
    if spec.alternate {
        return refuse("Alternate form (#) not allowed with integer format specifier 'c'");
    }
    let code =
        i64::try_from(value.to_big()).map_err(|_| Error::Overflow("Python int too large to convert to C long"))?;
    if !(0..=i64::from(u32::from(char::MAX))).contains(&code) {
        return Err(Error::Overflow("%c arg not in range(0x110000)").into());
    }
    let mut content = TextBuf::new();
    content.push(code as u32);
    Ok(spec.write_padded(out, content.as_text())?)
}

fn notation(spec: &Spec) -> Result<Notation> {
    let precision = spec.precision.unwrap_or(6);
    let notation = match kind(spec) {
        '\0' if spec.precision.is_none() => Notation::Shortest,
        '\0' | 'g' | 'G' | 'n' => Notation::General(precision),
        'e' | 'E' => Notation::Scientific(precision),
        'f' | 'F' | '%' => Notation::Fixed(precision),
        _ => return unknown_kind(spec),
    };
    if i32::try_from(precision).is_err() { refuse("precision too big") } else { Ok(notation) }
}

fn write_real(out: &mut TextBuf, value: f64, spec: &Spec, locale: Punctuation<'_>, mark_whole: bool) -> Result {
    let upper_case = kind(spec).is_ascii_uppercase();
    let style = Style { alternate: spec.alternate, mark_whole, no_negative_zero: spec.no_negative_zero, upper_case };
    let percent = kind(spec) == '%';
    let (notation, mut text) = (notation(spec)?, String::new());
    text.try_reserve(spec.precision.unwrap_or(0) + 32).map_err(Error::from)?;
    float::write(&mut text, if percent { value * 100.0 } else { value }, notation, style);
    text.extend(percent.then_some('%'));

    let punctuation = locale.for_spec(spec);
    let (digits, mut tail) = split_digits(text.trim_start_matches('-'));
    let punctuated;
    if let Some(after_point) = tail.strip_prefix('.')
        && (spec.fraction_grouping.is_some() || punctuation.decimal_point != ".")
    {
        let (fraction, exponent) = split_digits(after_point);
        punctuated = [punctuation.decimal_point, &group_fraction(fraction, spec.fraction_grouping), exponent].concat();
        tail = &punctuated;
    }
    Parts { negative: text.starts_with('-'), prefix: "", digits, tail }.write(out, spec, punctuation)
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

fn group_fraction(digits: &str, separator: Option<u8>) -> String {
    let with_separator = |(at, digit)| separator.filter(|_| at > 0 && at % 3 == 0).into_iter().chain([digit]);
    digits.bytes().enumerate().flat_map(with_separator).map(char::from).collect()
}

pub fn float(out: &mut TextBuf, value: f64, spec: &Spec, locale: Punctuation<'_>) -> Result {
    write_real(out, value, spec, locale, spec.kind == 0)
}

pub fn complex(out: &mut TextBuf, value: Complex, spec: &Spec, locale: Punctuation<'_>) -> Result {
    if kind(spec) == '%' {
        return unknown_kind(spec);
    }
    notation(spec)?;
    if spec.fill == u32::from(b'0') {
        return refuse("Zero padding is not allowed in complex format specifier");
    }
    if spec.align == Align::AfterSign {
        return refuse("'=' alignment flag is not allowed in complex format specifier");
    }
    let like_repr = spec.kind == 0;
    let bare = like_repr && value.is_written_bare();
    let (open, close) = if like_repr && !bare { ("(", "j)") } else { ("", "j") };
    let mut part_spec = Spec { width: 0, ..*spec };
    let mut content = TextBuf::from(open);
    if !bare {
        write_real(&mut content, value.re, &part_spec, locale, false)?;
        part_spec.sign = Some(Sign::Plus);
    }
    write_real(&mut content, value.im, &part_spec, locale, false)?;
    content.push_str(close);
    Ok(spec.write_padded(out, content.as_text())?)
}
