//! Line endings.

use taipan_core::prelude::*;
use taipan_text::search::{find, find_char};
use taipan_text::{Unit, with_units};

const CR: u32 = '\r' as u32;
const LF: u32 = '\n' as u32;

/// The `newline` argument of a text stream.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Newline {
    /// `None`: any ending is read as "\n".
    #[default]
    Translated,
    /// `""`: any ending ends a line, and is left as it is.
    Untranslated,
    Lf,
    Cr,
    CrLf,
}

impl Newline {
    const SPELLINGS: [(Self, &str); 4] =
        [(Self::Untranslated, ""), (Self::Lf, "\n"), (Self::Cr, "\r"), (Self::CrLf, "\r\n")];

    pub fn parse(argument: Option<&str>) -> Option<Self> {
        argument.map_or(Some(Self::Translated), |text| Some(Self::SPELLINGS.iter().find(|it| it.1 == text)?.0))
    }

    pub fn argument(self) -> Option<&'static str> {
        Some(Self::SPELLINGS.iter().find(|it| it.0 == self)?.1)
    }

    /// What tracks the endings that are read, if any kind counts.
    pub fn tracker(self) -> Option<Endings> {
        matches!(self, Self::Translated | Self::Untranslated).then(|| Endings::new(self == Self::Translated))
    }

    /// The length of the first line of text that has been through the tracker, if its ending is there.
    #[inline]
    pub fn line_length(self, text: Text) -> Option<usize> {
        Some(match self {
            Self::Translated | Self::Lf => find_char(text, LF)? + 1,
            Self::Cr => find_char(text, CR)? + 1,
            Self::CrLf => find(text, Text::ascii("\r\n"))? + 2,
            Self::Untranslated => {
                let at = find_ending(text)?;
                at + 1 + usize::from(is_crlf(text, at))
            }
        })
    }

    /// `text` as it is to be written, if that is different.
    #[inline]
    pub fn expand(self, text: Text) -> Option<TextBuf> {
        let ending =
            self.argument().filter(|_| matches!(self, Self::Cr | Self::CrLf) && find_char(text, LF).is_some())?;
        let (mut expanded, mut rest) = (TextBuf::with_capacity(text.len() + 16), text);
        while let Some(at) = find_char(rest, LF) {
            expanded.push_text(rest.slice(..at));
            expanded.push_str(ending);
            rest = rest.slice(at + 1..);
        }
        expanded.push_text(rest);
        Some(expanded)
    }
}

#[inline]
pub fn find_ending(text: Text) -> Option<usize> {
    match text {
        Text::Latin1(bytes) => memchr::memchr2(b'\n', b'\r', bytes),
        _ => with_units!(text, |units| units.iter().position(|unit| matches!(unit.code(), CR | LF))),
    }
}

fn is_crlf(text: Text, at: usize) -> bool {
    text.has_at(at, b'\r') && text.has_at(at + 1, b'\n')
}

/// Notes which endings go by, translates them if asked to, and never lets a piece end inside "\r\n".
#[derive(Clone, Copy, Default)]
pub struct Endings {
    translate: bool,
    /// The last piece ended with "\r", which was held back.
    pub holds_cr: bool,
    /// One bit for each of [`Self::KINDS`].
    seen: u8,
}

impl Endings {
    const KINDS: [&str; 3] = ["\r", "\n", "\r\n"];

    pub fn new(translate: bool) -> Self {
        Self { translate, ..Self::default() }
    }

    pub fn reset(self) -> Self {
        Self::new(self.translate)
    }

    /// The piece as it is to be read, if that is different.
    pub fn feed(&mut self, text: Text, is_last: bool) -> Option<TextBuf> {
        if !self.holds_cr && find_char(text, CR).is_none() {
            self.seen |= u8::from(self.seen & 2 == 0 && find_char(text, LF).is_some()) << 1;
            return None;
        }
        if std::mem::take(&mut self.holds_cr) {
            let mut whole = TextBuf::from("\r");
            whole.push_text(text);
            return self.feed(whole.as_text(), is_last).or(Some(whole));
        }
        self.holds_cr = !is_last && text.chars().next_back() == Some(CR);
        let whole = text.slice(..text.len() - usize::from(self.holds_cr));
        let (mut translated, mut rest) = (TextBuf::with_capacity(if self.translate { text.len() } else { 0 }), whole);
        while let Some(at) = find_ending(rest) {
            let kind = if is_crlf(rest, at) { 2 } else { usize::from(rest.at(at) == LF) };
            self.seen |= 1 << kind;
            if self.translate {
                translated.push_text(rest.slice(..at));
                translated.push(LF);
            }
            rest = rest.slice(at + Self::KINDS[kind].len()..);
        }
        if !self.translate {
            return self.holds_cr.then(|| whole.into());
        }
        translated.push_text(rest);
        Some(translated)
    }

    /// The `newlines` attribute: None, one string, or a tuple of them.
    pub fn seen(self) -> Value {
        let kinds = Self::KINDS.into_iter().enumerate().filter(|(bit, _)| self.seen >> bit & 1 == 1);
        let mut kinds: Vec<Value> = kinds.map(|(_, kind)| kind.into()).collect();
        if kinds.len() > 1 { Tuple::from_vec(kinds).into() } else { kinds.pop().into() }
    }
}
