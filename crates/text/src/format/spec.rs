//! The format-spec mini-language: `[[fill]align][sign][z][#][0][width][grouping][.[precision][grouping]][type]`.

use crate::{Text, TextBuf, TooLarge, Unit, unicode};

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
    SeparatorWithKind {
        separator: u8,
        kind: u32,
    },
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
    #[inline]
    pub fn parse(text: Text<'_>, default_kind: u8, default_align: Align) -> Result<Self, SpecError> {
        match text {
            Text::Latin1(units) => Self::parse_units(units, default_kind, default_align),
            _ => Self::parse_units(&text.chars().collect::<Vec<_>>(), default_kind, default_align),
        }
    }

    fn parse_units<U: Unit>(units: &[U], default_kind: u8, default_align: Align) -> Result<Self, SpecError> {
        let (mut spec, text) = (Self::new(default_kind, default_align), U::text(units));

        let fill_and_align = text.get(1).and_then(parse_align);
        let align = fill_and_align.or_else(|| text.get(0).and_then(parse_align));
        if fill_and_align.is_some() {
            spec.fill = text.at(0);
        }
        spec.align = align.unwrap_or(default_align);
        let mut cursor = Cursor(&units[usize::from(fill_and_align.is_some()) + usize::from(align.is_some())..]);
        spec.sign = cursor.sign();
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
        match cursor.0 {
            [] => {}
            [kind] => spec.kind = kind.code(),
            _ => return Err(SpecError::Invalid(text.into())),
        }
        spec.check_grouping()?;
        Ok(spec)
    }

    #[inline]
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
    #[inline]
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

#[inline]
fn parse_align(code: u32) -> Option<Align> {
    match u8::try_from(code).ok()? {
        b'<' => Some(Align::Left),
        b'>' => Some(Align::Right),
        b'^' => Some(Align::Center),
        b'=' => Some(Align::AfterSign),
        _ => None,
    }
}

/// The unread part of a spec.
pub(super) struct Cursor<'a, U>(pub &'a [U]);

impl<U: Unit> Cursor<'_, U> {
    #[inline(always)]
    fn eat(&mut self, ascii: u8) -> bool {
        let found = self.0.first().is_some_and(|unit| unit.code() == ascii.into());
        if found {
            self.0 = &self.0[1..];
        }
        found
    }

    #[inline(always)]
    fn sign(&mut self) -> Option<Sign> {
        let sign = match u8::try_from(self.0.first()?.code()) {
            Ok(b'+') => Sign::Plus,
            Ok(b'-') => Sign::Minus,
            Ok(b' ') => Sign::Space,
            _ => return None,
        };
        self.0 = &self.0[1..];
        Some(sign)
    }

    /// Reads decimal digits of any script.
    #[inline(always)]
    pub(super) fn number(&mut self) -> Result<Option<usize>, SpecError> {
        let mut value = None;
        while let [first, rest @ ..] = self.0
            && let Some(digit) = unicode::decimal(first.code())
        {
            let next = value.unwrap_or(0isize).checked_mul(10).and_then(|tens| tens.checked_add(digit.into()));
            let Some(next) = next else { return Err(SpecError::TooManyDigits) };
            (value, self.0) = (Some(next), rest);
        }
        Ok(value.map(isize::unsigned_abs))
    }

    #[inline(always)]
    fn separator(&mut self) -> Result<Option<u8>, SpecError> {
        let (separator, other) = if self.eat(b',') {
            (b',', b'_')
        } else if self.eat(b'_') {
            (b'_', b',')
        } else {
            return Ok(None);
        };
        if self.eat(other) { Err(SpecError::BothSeparators) } else { Ok(Some(separator)) }
    }
}
