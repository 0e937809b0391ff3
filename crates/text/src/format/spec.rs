//! The format-spec mini-language: `[[fill]align][sign][z][#][0][width][grouping][.[precision][grouping]][type]`.

use crate::{Text, TextBuf, TooLarge, unicode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
    Center,
    /// `=`: the padding goes between the sign and the digits.
    AfterSign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Plus,
    Minus,
    Space,
}

/// A parsed spec, with the formatted type's defaults filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spec {
    pub fill: u32,
    pub align: Align,
    pub sign: Option<Sign>,
    /// `z`
    pub no_negative_zero: bool,
    /// `#`
    pub alternate: bool,
    /// Zero if absent. At most `isize::MAX`, like the precision.
    pub width: usize,
    /// `b','` or `b'_'`, already checked against `kind`.
    pub grouping: Option<u8>,
    pub precision: Option<usize>,
    pub fraction_grouping: Option<u8>,
    /// The presentation type; 0 if there is none and no default.
    pub kind: u32,
}

/// Each of these is a `ValueError`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SpecError {
    TooManyDigits,
    BothSeparators,
    MissingPrecision,
    Invalid(TextBuf),
    SeparatorWithKind { separator: u8, kind: u32 },
    /// For the formatter to report, since only it knows which types it supports.
    UnknownKind(u32),
}

impl SpecError {
    /// The message for an error met while formatting an instance of `type_name`.
    pub fn message(&self, type_name: &str) -> String {
        match self {
            Self::TooManyDigits => "Too many decimal digits in format string".into(),
            Self::BothSeparators => "Cannot specify both ',' and '_'.".into(),
            Self::MissingPrecision => "Format specifier missing precision".into(),
            Self::Invalid(spec) => format!("Invalid format specifier '{spec}' for object of type '{type_name}'"),
            Self::SeparatorWithKind { separator, kind } => {
                format!("Cannot specify '{}' with '{}'.", char::from(*separator), show_kind(*kind))
            }
            Self::UnknownKind(kind) => {
                format!("Unknown format code '{}' for object of type '{type_name}'", show_kind(*kind))
            }
        }
    }
}

fn show_kind(kind: u32) -> String {
    if (33..128).contains(&kind) { char::from(kind as u8).into() } else { format!("\\x{kind:x}") }
}

impl Spec {
    /// What an empty spec means.
    pub const fn new(kind: u8, align: Align) -> Self {
        Self {
            fill: b' ' as u32,
            align,
            sign: None,
            no_negative_zero: false,
            alternate: false,
            width: 0,
            grouping: None,
            precision: None,
            fraction_grouping: None,
            kind: kind as u32,
        }
    }

    /// The defaults are `(b's', Left)` for `str`, `(b'd', Right)` for `int`, and `(0, Right)` for `float` and `complex`.
    pub fn parse(text: Text<'_>, default_kind: u8, default_align: Align) -> Result<Self, SpecError> {
        let mut spec = Self::new(default_kind, default_align);
        let mut cursor = Cursor { text, at: 0 };

        let fill_and_align = text.get(1).and_then(parse_align);
        let align = fill_and_align.or_else(|| text.get(0).and_then(parse_align));
        if fill_and_align.is_some() {
            spec.fill = text.at(0);
        }
        spec.align = align.unwrap_or(default_align);
        cursor.at = usize::from(fill_and_align.is_some()) + usize::from(align.is_some());

        let signs = [(b'+', Sign::Plus), (b'-', Sign::Minus), (b' ', Sign::Space)];
        spec.sign = signs.into_iter().find(|&(symbol, _)| cursor.eat(symbol)).map(|(_, sign)| sign);
        spec.no_negative_zero = cursor.eat(b'z');
        spec.alternate = cursor.eat(b'#');
        if fill_and_align.is_none() && cursor.eat(b'0') {
            spec.fill = b'0'.into();
            if align.is_none() && default_align == Align::Right {
                spec.align = Align::AfterSign;
            }
        }
        spec.width = cursor.number()?.unwrap_or(0);
        spec.grouping = cursor.separator()?;
        if cursor.eat(b'.') {
            spec.precision = cursor.number()?;
            spec.fraction_grouping = cursor.separator()?;
            if spec.precision.is_none() && spec.fraction_grouping.is_none() {
                return Err(SpecError::MissingPrecision);
            }
        }
        match text.len() - cursor.at {
            0 => {}
            1 => spec.kind = text.at(cursor.at),
            _ => return Err(SpecError::Invalid(text.into())),
        }
        spec.check_grouping()?;
        Ok(spec)
    }

    fn check_grouping(&self) -> Result<(), SpecError> {
        let refuse = |separator| Err(SpecError::SeparatorWithKind { separator, kind: self.kind });
        match (self.grouping, u8::try_from(self.kind)) {
            (None, _) | (_, Ok(b'd' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'%' | 0)) => {}
            (Some(b'_'), Ok(b'b' | b'o' | b'x' | b'X')) => {}
            (Some(separator), _) => return refuse(separator),
        }
        match self.fraction_grouping {
            Some(separator) if self.kind == u32::from(b'n') => refuse(separator),
            _ => Ok(()),
        }
    }

    /// How many fill characters go before and after `len` characters of content.
    pub fn padding(&self, len: usize) -> (usize, usize) {
        let spare = self.width.saturating_sub(len);
        match self.align {
            Align::Left => (0, spare),
            Align::Right | Align::AfterSign => (spare, 0),
            Align::Center => (spare / 2, spare - spare / 2),
        }
    }

    /// Appends `content`, filled out to the width.
    pub fn write_padded(&self, out: &mut TextBuf, content: Text<'_>) -> Result<(), TooLarge> {
        let (before, after) = self.padding(content.len());
        out.try_reserve(self.width)?;
        out.push_repeated(self.fill, before)?;
        out.push_text(content);
        out.push_repeated(self.fill, after)
    }
}

fn parse_align(code: u32) -> Option<Align> {
    match u8::try_from(code).ok()? {
        b'<' => Some(Align::Left),
        b'>' => Some(Align::Right),
        b'^' => Some(Align::Center),
        b'=' => Some(Align::AfterSign),
        _ => None,
    }
}

/// Reads the decimal digits, of any script, that start `text`. Returns their value and how many there were.
pub(super) fn leading_number(text: Text<'_>) -> Result<(usize, usize), SpecError> {
    let (mut value, mut count) = (0isize, 0);
    for digit in text.chars().map_while(unicode::decimal) {
        value = value.checked_mul(10).and_then(|tens| tens.checked_add(digit.into())).ok_or(SpecError::TooManyDigits)?;
        count += 1;
    }
    Ok((value as usize, count))
}

struct Cursor<'a> {
    text: Text<'a>,
    at: usize,
}

impl Cursor<'_> {
    fn eat(&mut self, ascii: u8) -> bool {
        let found = self.text.has_at(self.at, ascii);
        self.at += usize::from(found);
        found
    }

    fn number(&mut self) -> Result<Option<usize>, SpecError> {
        let (value, count) = leading_number(self.text.slice(self.at..))?;
        self.at += count;
        Ok((count > 0).then_some(value))
    }

    fn separator(&mut self) -> Result<Option<u8>, SpecError> {
        for (separator, other) in [(b',', b'_'), (b'_', b',')] {
            if self.eat(separator) {
                return if self.eat(other) { Err(SpecError::BothSeparators) } else { Ok(Some(separator)) };
            }
        }
        Ok(None)
    }
}
