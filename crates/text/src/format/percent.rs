//! The templates of the `%` operator: `%[(key)][flags][width][.precision][length]type`.
//!
//! The parts of a directive are read one at a time, because arguments are fetched in between and errors come in order.

use super::{Align, Sign, Spec};
use crate::{Text, TextBuf, TooLarge, search};

/// The message of a `ValueError`.
pub type Malformed = &'static str;

/// A width or a precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Absent,
    /// `*`
    FromArguments,
    Given(usize),
    /// The digits exceed the limit.
    TooBig,
}

/// How one value is laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub left: bool,
    pub zero: bool,
    pub alternate: bool,
    pub sign: Option<Sign>,
    pub width: usize,
    pub precision: Option<usize>,
}

impl Layout {
    /// The layout that has the same effect on an integer as `spec`, if there is one.
    #[inline]
    pub fn for_integer(spec: &Spec) -> Option<Self> {
        let (left, zero) = match (u8::try_from(spec.fill).ok()?, spec.align) {
            _ if spec.grouping.or(spec.fraction_grouping).is_some()
                || spec.precision.is_some()
                || spec.no_negative_zero =>
            {
                return None;
            }
            (b' ', Align::Left) => (true, false),
            (b' ', Align::Right) => (false, false),
            (b'0', Align::AfterSign) => (false, true),
            _ => return None,
        };
        Some(Self { left, zero, alternate: spec.alternate, sign: spec.sign, width: spec.width, precision: None })
    }

    /// The format spec that lays a number out in the same way. Its precision suits floats only.
    pub fn number_spec(&self, kind: u8) -> Spec {
        let (fill, align) = match (self.left, self.zero) {
            (true, _) => (b' ', Align::Left),
            (false, true) => (b'0', Align::AfterSign),
            (false, false) => (b' ', Align::Right),
        };
        let Self { sign, alternate, width, precision, .. } = *self;
        Spec { fill: fill.into(), sign, alternate, width, precision, ..Spec::new(kind, align) }
    }

    /// Appends text, cut to the precision and padded to the width.
    #[inline]
    pub fn write_text(&self, out: &mut TextBuf, text: Text<'_>) -> Result<(), TooLarge> {
        let text = self.precision.filter(|&limit| limit < text.len()).map_or(text, |limit| text.slice(..limit));
        if self.width <= text.len() {
            out.push_text(text);
            return Ok(());
        }
        Spec { width: self.width, ..Spec::new(b's', if self.left { Align::Left } else { Align::Right }) }
            .write_padded(out, text)
    }

    /// Appends an integer. The precision is the least number of digits, and `prefix` is the likes of `0x`.
    pub fn write_integer(
        &self,
        out: &mut TextBuf,
        negative: bool,
        prefix: &[u8],
        digits: &[u8],
    ) -> Result<(), TooLarge> {
        let sign: &[u8] = match self.sign {
            _ if negative => b"-",
            Some(Sign::Plus) => b"+",
            Some(Sign::Space) => b" ",
            _ => b"",
        };
        let zeros = self.precision.unwrap_or(0).saturating_sub(digits.len());
        let spare = self.width.saturating_sub(sign.len() + prefix.len() + zeros + digits.len());
        let (before, zeros, after) = match (self.left, self.zero) {
            (true, _) => (0, zeros, spare),
            (false, true) => (0, zeros + spare, 0),
            (false, false) => (spare, zeros, 0),
        };
        out.push_repeated(b' '.into(), before)?;
        out.push_latin1(sign);
        out.push_latin1(prefix);
        out.push_repeated(b'0'.into(), zeros)?;
        out.push_latin1(digits);
        out.push_repeated(b' '.into(), after)
    }
}

pub struct Template<'a> {
    text: Text<'a>,
    at: usize,
}

impl<'a> Template<'a> {
    #[inline]
    pub fn new(text: Text<'a>) -> Self {
        Self { text, at: 0 }
    }

    /// The index of the next unread character.
    pub fn position(&self) -> usize {
        self.at
    }

    #[inline]
    fn peek(&self) -> Option<u8> {
        u8::try_from(self.text.get(self.at)?).ok()
    }

    #[inline]
    fn eat(&mut self, ascii: u8) -> bool {
        let found = self.peek() == Some(ascii);
        if found {
            self.at += 1;
        }
        found
    }

    /// Copies literal text to `out`, and returns whether a directive follows.
    #[inline(always)]
    pub fn copy_literal(&mut self, out: &mut TextBuf) -> bool {
        loop {
            let rest = self.text.slice(self.at..);
            let Some(percent) = search::find_char(rest, b'%'.into()) else {
                out.push_text(rest);
                return false;
            };
            self.at += percent + 1;
            let doubled = self.eat(b'%');
            out.push_text(rest.slice(..percent + usize::from(doubled)));
            if !doubled {
                return true;
            }
        }
    }

    /// Reads a directive that is nothing but its type, as most are.
    #[inline(always)]
    pub fn bare_kind(&mut self) -> Option<u8> {
        let kind = self.peek().filter(|kind| matches!(kind, b's' | b'd' | b'r' | b'i'))?;
        self.at += 1;
        Some(kind)
    }

    #[inline]
    pub fn has_key(&self) -> bool {
        self.peek() == Some(b'(')
    }

    /// Reads `(key)`, in which parentheses may nest.
    #[inline]
    pub fn key(&mut self) -> Result<Text<'a>, Malformed> {
        let (start, mut depth) = (self.at + 1, 0usize);
        while self.at < self.text.len() {
            depth = depth + usize::from(self.peek() == Some(b'(')) - usize::from(self.peek() == Some(b')'));
            self.at += 1;
            if depth == 0 {
                return Ok(self.text.slice(start..self.at - 1));
            }
        }
        Err("incomplete format key")
    }

    #[inline]
    pub fn flags(&mut self) -> Layout {
        let mut layout = Layout::default();
        loop {
            match self.peek() {
                Some(b'-') => layout.left = true,
                Some(b'0') => layout.zero = true,
                Some(b'#') => layout.alternate = true,
                Some(b'+') => layout.sign = Some(Sign::Plus),
                Some(b' ') => layout.sign = layout.sign.or(Some(Sign::Space)),
                _ => return layout,
            }
            self.at += 1;
        }
    }

    #[inline]
    pub fn width(&mut self) -> Count {
        self.count(isize::MAX as usize)
    }

    #[inline]
    pub fn precision(&mut self) -> Count {
        match self.eat(b'.').then(|| self.count(i32::MAX as usize)) {
            None => Count::Absent,
            Some(Count::Absent) => Count::Given(0),
            Some(count) => count,
        }
    }

    #[inline]
    fn count(&mut self, limit: usize) -> Count {
        if self.eat(b'*') {
            return Count::FromArguments;
        }
        let (start, mut value) = (self.at, 0usize);
        while let Some(digit @ b'0'..=b'9') = self.peek() {
            value = value.saturating_mul(10).saturating_add((digit - b'0').into());
            self.at += 1;
        }
        match value {
            _ if self.at == start => Count::Absent,
            _ if value > limit => Count::TooBig,
            _ => Count::Given(value),
        }
    }

    /// Reads the conversion type, skipping one of C's length modifiers.
    #[inline]
    pub fn kind(&mut self) -> Result<u32, Malformed> {
        self.at += 1 + usize::from(matches!(self.peek(), Some(b'h' | b'l' | b'L')));
        self.text.get(self.at - 1).ok_or("incomplete format")
    }
}
