//! Joins fields into a line, quoting and escaping as the dialect requires.

use super::syntax::{Quoting, SPACE, Syntax, is_line_break};
use taipan_text::{Text, TextBuf, Unit, search, with_units};

/// The message of a `csv.Error`.
pub type Unwritable = &'static str;

pub struct Record<'a> {
    syntax: Syntax,
    terminator: Text<'a>,
    /// The terminator, unless it has nothing but line breaks, which are special anyway.
    unusual_terminator: Option<Text<'a>>,
    line: TextBuf,
    fields: usize,
    last_was_null: bool,
}

impl<'a> Record<'a> {
    pub fn new(syntax: Syntax, terminator: Text<'a>) -> Self {
        let unusual_terminator = (!terminator.chars().all(is_line_break)).then_some(terminator);
        Self {
            syntax,
            terminator,
            unusual_terminator,
            line: TextBuf::with_capacity(128),
            fields: 0,
            last_was_null: false,
        }
    }

    #[inline]
    fn is_special(&self, code: u32) -> bool {
        let Syntax { delimiter, quote, escape, .. } = self.syntax;
        (code == delimiter) | (Some(code) == quote) | (Some(code) == escape) | is_line_break(code)
            || self.unusual_terminator.is_some_and(|terminator| search::find_char(terminator, code).is_some())
    }

    /// Whether a special character takes the escape character, rather than being protected by quotes.
    fn needs_escape(&self, code: u32) -> bool {
        let Syntax { quote, escape, double_quote, quoting, .. } = self.syntax;
        quoting == Quoting::None || Some(code) == escape || (Some(code) == quote && !double_quote)
    }

    /// An empty field that would vanish on reading can be saved only by quotes that do not change its meaning.
    fn can_quote_empty(&self) -> bool {
        self.syntax.quoting != Quoting::None && !(self.last_was_null && self.syntax.quoting.has_null())
    }

    /// `None` is a null field.
    pub fn push(&mut self, field: Option<Text<'_>>, mut quoted: bool) -> Result<(), Unwritable> {
        let (Syntax { delimiter, quote, escape, skip_initial_space, .. }, text) =
            (self.syntax, field.unwrap_or(Text::EMPTY));
        self.last_was_null = field.is_none();
        if text.is_empty() && delimiter == SPACE && skip_initial_space {
            if !self.can_quote_empty() {
                return Err("empty field must be quoted if delimiter is a space and skipinitialspace is true");
            }
            quoted = true;
        }
        if self.fields > 0 {
            self.line.push(delimiter);
        }
        self.fields += 1;

        let plain = with_units!(text, |units| units.iter().take_while(|unit| !self.is_special(unit.code())).count());
        let rest = text.slice(plain..).chars();
        quoted |= rest.clone().any(|code| self.is_special(code) && !self.needs_escape(code));
        let surrounding_quote = quote.filter(|_| quoted);
        self.line.extend(surrounding_quote);
        self.line.push_text(text.slice(..plain));
        for code in rest {
            if self.is_special(code) && self.needs_escape(code) {
                self.line.push(escape.ok_or("need to escape, but no escapechar set")?);
            } else if Some(code) == quote {
                self.line.push(code);
            }
            self.line.push(code);
        }
        self.line.extend(surrounding_quote);
        Ok(())
    }

    pub fn finish(mut self) -> Result<TextBuf, Unwritable> {
        if self.fields > 0 && self.line.is_empty() {
            if !self.can_quote_empty() {
                return Err("single empty field record must be quoted");
            }
            self.line.extend([self.syntax.quote; 2].into_iter().flatten());
        }
        self.line.push_text(self.terminator);
        Ok(self.line)
    }
}
