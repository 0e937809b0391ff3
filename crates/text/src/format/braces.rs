//! The templates of `str.format`: literal text and `{name!conversion:spec}` fields.

use super::spec::Cursor;
use crate::{Text, Unit, search, with_units};

/// The message of a `ValueError`.
pub type Malformed = &'static str;

pub struct Field<'a> {
    pub name: Text<'a>,
    pub conversion: Option<u32>,
    pub spec: Text<'a>,
    /// Whether the spec has fields of its own.
    pub nested: bool,
}

/// Literal text, and the field that follows it if any.
pub struct Piece<'a> {
    pub literal: Text<'a>,
    pub field: Option<Field<'a>>,
}

/// The unparsed part of a template.
pub struct Template<'a>(pub Text<'a>);

#[inline(always)]
fn find_either(text: Text<'_>, first: u8, second: u8) -> Option<usize> {
    with_units!(text, |units| units.iter().position(|unit| unit.code() == first.into() || unit.code() == second.into()))
}

impl<'a> Template<'a> {
    #[inline(always)]
    pub fn next_piece(&mut self) -> Result<Option<Piece<'a>>, Malformed> {
        let text = self.0;
        let Some(at) = find_either(text, b'{', b'}') else {
            self.0 = Text::EMPTY;
            return Ok((!text.is_empty()).then_some(Piece { literal: text, field: None }));
        };
        match text.get(at + 1) {
            Some(next) if next == text.at(at) => {
                self.0 = text.slice(at + 2..);
                Ok(Some(Piece { literal: text.slice(..=at), field: None }))
            }
            _ if text.has_at(at, b'}') => Err("Single '}' encountered in format string"),
            None => Err("Single '{' encountered in format string"),
            Some(_) => {
                self.0 = text.slice(at + 1..);
                Ok(Some(Piece { literal: text.slice(..at), field: Some(self.field()?) }))
            }
        }
    }

    /// Parses from after a field's opening brace to after its closing one.
    #[inline(always)]
    fn field(&mut self) -> Result<Field<'a>, Malformed> {
        let text = self.0;
        let mut at = name_end(text)?;
        let mut field = Field { name: text.slice(..at), conversion: None, spec: Text::EMPTY, nested: false };
        if text.has_at(at, b'!') {
            let conversion = text.get(at + 1).ok_or("end of string while looking for conversion specifier")?;
            field.conversion = (conversion != 0).then_some(conversion);
            at += 2;
            if at < text.len() && !text.has_at(at, b'}') && !text.has_at(at, b':') {
                return Err("expected ':' after conversion specifier");
            }
        }
        if !text.has_at(at, b'}') {
            let (start, mut depth) = (at + 1, 1);
            while depth > 0 {
                at += 1;
                match u8::try_from(text.get(at).ok_or("unmatched '{' in format spec")?) {
                    Ok(b'{') => (depth, field.nested) = (depth + 1, true),
                    Ok(b'}') => depth -= 1,
                    _ => {}
                }
            }
            field.spec = text.slice(start..at);
        }
        self.0 = text.slice(at + 1..);
        Ok(field)
    }
}

#[inline(always)]
fn name_end(text: Text<'_>) -> Result<usize, Malformed> {
    let mut in_brackets = false;
    for at in 0..text.len() {
        match u8::try_from(text.at(at)) {
            Ok(b']') => in_brackets = false,
            _ if in_brackets => {}
            Ok(b'[') => in_brackets = true,
            Ok(b'{') => return Err("unexpected '{' in field name"),
            Ok(b'}' | b':' | b'!') => return Ok(at),
            _ => {}
        }
    }
    Err("expected '}' before end of string")
}

/// An argument or a subscript: a number if it is all digits.
#[derive(Clone, Copy)]
pub enum Key<'a> {
    Index(usize),
    Name(Text<'a>),
}

impl<'a> Key<'a> {
    #[inline]
    fn parse(text: Text<'a>) -> Result<Self, Malformed> {
        with_units!(text, |units| {
            let mut cursor = Cursor(units);
            let number = cursor.number().map_err(|_| "Too many decimal digits in format string")?;
            Ok(number.filter(|_| cursor.0.is_empty()).map_or(Self::Name(text), Self::Index))
        })
    }
}

pub enum Step<'a> {
    Attribute(Text<'a>),
    Item(Key<'a>),
}

/// The unparsed `.attribute` and `[item]` steps of a field's name.
pub struct Steps<'a>(pub Text<'a>);

/// Splits a field's name into the argument and the steps from it.
#[inline(always)]
pub fn split_name(name: Text<'_>) -> Result<(Key<'_>, Steps<'_>), Malformed> {
    let end = find_either(name, b'.', b'[').unwrap_or(name.len());
    Ok((Key::parse(name.slice(..end))?, Steps(name.slice(end..))))
}

impl<'a> Steps<'a> {
    #[inline]
    pub fn next_step(&mut self) -> Result<Option<Step<'a>>, Malformed> {
        let text = self.0;
        let (step, end, next) = if text.is_empty() {
            return Ok(None);
        } else if text.has_at(0, b'.') {
            let end = find_either(text.slice(1..), b'.', b'[').map_or(text.len(), |at| at + 1);
            (Step::Attribute(text.slice(1..end)), end, end)
        } else if text.has_at(0, b'[') {
            let end = search::find_char(text, b']'.into()).ok_or("Missing ']' in format string")?;
            (Step::Item(Key::parse(text.slice(1..end))?), end, end + 1)
        } else {
            return Err("Only '.' or '[' may follow ']' in format field specifier");
        };
        self.0 = text.slice(next..);
        if end == 1 { Err("Empty attribute in format string") } else { Ok(Some(step)) }
    }
}
