//! F-strings and t-strings, in which the lexer alternates between text and code.

use super::literals::Quotes;
use super::{Cursor, END, Failure, Input, Lexed, Lexer};
use crate::error::Warning;
use crate::escape::invalid_escape_messages;
use crate::token::{Kind, Token};

const MAX_NESTED_STRINGS: usize = 149;
const MAX_NESTED_FIELDS: u32 = 3;

/// An f-string or t-string that has begun and not ended.
#[derive(Clone, Copy)]
pub(super) struct Interpolated {
    pub letter: char,
    pub quotes: Quotes,
    raw: bool,
    start: Cursor,
    /// Reading literal text, not the code of a replacement field.
    pub in_text: bool,
    in_format_spec: bool,
    open_fields: u32,
    /// Brackets open within this string, including the braces of its fields.
    pub open_brackets: u32,
}

impl Interpolated {
    /// Whether the innermost open bracket is the brace of a field.
    pub fn is_at_top_of_field(&self) -> bool {
        self.open_fields > 0 && self.open_brackets == self.open_fields
    }

    pub fn close_bracket(&mut self, symbol: u8) {
        if symbol == b'}' && self.is_at_top_of_field() {
            self.open_fields -= 1;
            self.in_text = true;
            self.in_format_spec = false;
        }
        self.open_brackets -= 1;
    }

    fn kind(&self, in_f_string: Kind, in_t_string: Kind) -> Kind {
        if self.letter == 'f' { in_f_string } else { in_t_string }
    }
}

impl<I: Input> Lexer<I> {
    pub(super) fn start_interpolated(&mut self, letter: char, raw: bool) -> Lexed<Token> {
        let quotes = self.opening_quotes();
        if self.strings.len() == MAX_NESTED_STRINGS {
            return Err(self.fail("too many nested f-strings or t-strings"));
        }
        let string = Interpolated {
            letter,
            quotes,
            raw,
            start: self.token_start,
            in_text: true,
            in_format_spec: false,
            open_fields: 0,
            open_brackets: 0,
        };
        self.strings.push(string);
        Ok(self.token(string.kind(Kind::FStringStart, Kind::TStringStart)))
    }

    /// Called after a colon. Whether it ends a field's code.
    pub(super) fn start_format_spec(&mut self) -> bool {
        let Some(string) = self.strings.last_mut().filter(|string| string.is_at_top_of_field()) else { return false };
        string.in_text = true;
        string.in_format_spec = true;
        true
    }

    fn innermost(&mut self) -> &mut Interpolated {
        self.strings.last_mut().expect("text is read only inside a string")
    }

    pub(super) fn interpolated_text(&mut self) -> Lexed<Token> {
        let string = *self.innermost();
        let first = self.peek();
        self.token_start = self.at;
        if first == b'{' && (self.byte_after(1) != b'{' || string.in_format_spec) {
            self.start_field()?;
            return self.operator(first);
        }
        if string.quotes.starts(self.rest_of_line()) {
            self.at.offset += string.quotes.len();
            self.strings.pop();
            return Ok(self.token(string.kind(Kind::FStringEnd, Kind::TStringEnd)));
        }
        let ends_in_doubled_brace = self.skip_text(&string)?;
        let mut token = self.token(string.kind(Kind::FStringMiddle, Kind::TStringMiddle));
        token.end -= u32::from(ends_in_doubled_brace);
        Ok(token)
    }

    fn start_field(&mut self) -> Lexed<()> {
        let string = self.innermost();
        string.in_text = false;
        string.open_fields += 1;
        if string.open_fields > MAX_NESTED_FIELDS {
            let letter = string.letter;
            return Err(self.fail(format!("{letter}-string: expressions nested too deeply")));
        }
        Ok(())
    }

    /// Passes one piece of literal text. Whether it ended in a doubled brace.
    fn skip_text(&mut self, string: &Interpolated) -> Lexed<bool> {
        let mut in_named_escape = false;
        loop {
            match self.peek() {
                END => return Err(self.unterminated(string)),
                b'\n' if !string.quotes.triple => return Err(self.unterminated(string)),
                b'{' if self.byte_after(1) == b'{' && !string.in_format_spec => break,
                b'{' => return self.start_field().map(|()| false),
                b'}' if in_named_escape => {
                    self.at.offset += 1;
                    return Ok(false);
                }
                b'}' if self.byte_after(1) == b'}' && string.open_fields == 0 => break,
                b'}' => {
                    self.innermost().in_text = false;
                    return Ok(false);
                }
                b'\\' => in_named_escape |= self.skip_escape(string.raw),
                byte if byte == string.quotes.symbol && string.quotes.starts(self.rest_of_line()) => return Ok(false),
                _ => self.at.offset += 1,
            }
        }
        self.at.offset += 2;
        Ok(true)
    }

    /// Passes a backslash and what it escapes, which is never a brace. Whether it began `\N{`.
    fn skip_escape(&mut self, raw: bool) -> bool {
        self.at.offset += 1;
        self.eat(b'\r');
        let escaped = self.peek();
        if !matches!(escaped, b'{' | b'}') {
            self.take();
            return escaped == b'N' && !raw && self.eat(b'{');
        }
        if !raw {
            let (message, message_as_error) = invalid_escape_messages(&char::from(escaped).to_string());
            self.warnings.push(Warning { message, message_as_error, span: self.at.point(0) });
        }
        false
    }

    #[cold]
    fn unterminated(&mut self, string: &Interpolated) -> Failure {
        let letter = string.letter;
        if string.in_format_spec && self.eat(b'\n') {
            return self.fail(format!(
                "{letter}-string: newlines are not allowed in format specifiers for single quoted {letter}-strings"
            ));
        }
        self.open_string(string.start, string.quotes.describe_unterminated(&format!("{letter}-string"), self.at.line))
    }
}
