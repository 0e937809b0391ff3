//! Operators, delimiters and the matching of brackets.

use super::{Cursor, Input, Lexed, Lexer};
use crate::token::{Kind, Token};

const MAX_BRACKETS: usize = 200;

#[derive(Clone, Copy)]
pub(super) struct Bracket {
    pub symbol: u8,
    pub at: Cursor,
}

impl<I: Input> Lexer<I> {
    #[inline]
    pub(super) fn operator(&mut self, byte: u8) -> Lexed<Token> {
        if byte == b'.' && self.byte_after(1).is_ascii_digit() {
            return self.number();
        }
        self.at.offset += 1;
        let kind = match byte {
            b'(' => self.open(byte, Kind::LeftParen)?,
            b'[' => self.open(byte, Kind::LeftBracket)?,
            b'{' => self.open(byte, Kind::LeftBrace)?,
            b')' => self.close(b'(', byte, Kind::RightParen)?,
            b']' => self.close(b'[', byte, Kind::RightBracket)?,
            b'}' => self.close(b'{', byte, Kind::RightBrace)?,
            b',' => Kind::Comma,
            b';' => Kind::Semicolon,
            b'~' => Kind::Tilde,
            b'.' if self.rest_of_line().starts_with(b"..") => {
                self.at.offset += 2;
                Kind::Ellipsis
            }
            b'.' => Kind::Dot,
            b':' if self.start_format_spec() => Kind::Colon,
            b':' => self.or_with_equal(Kind::Colon, Kind::ColonEqual),
            b'=' => self.or_with_equal(Kind::Equal, Kind::EqualEqual),
            b'!' => self.or_with_equal(Kind::Exclamation, Kind::NotEqual),
            b'+' => self.or_with_equal(Kind::Plus, Kind::PlusEqual),
            b'%' => self.or_with_equal(Kind::Percent, Kind::PercentEqual),
            b'&' => self.or_with_equal(Kind::Ampersand, Kind::AmpersandEqual),
            b'|' => self.or_with_equal(Kind::Bar, Kind::BarEqual),
            b'^' => self.or_with_equal(Kind::Caret, Kind::CaretEqual),
            b'@' => self.or_with_equal(Kind::At, Kind::AtEqual),
            b'-' if self.eat(b'>') => Kind::Arrow,
            b'-' => self.or_with_equal(Kind::Minus, Kind::MinusEqual),
            b'*' if self.eat(b'*') => self.or_with_equal(Kind::DoubleStar, Kind::DoubleStarEqual),
            b'*' => self.or_with_equal(Kind::Star, Kind::StarEqual),
            b'/' if self.eat(b'/') => self.or_with_equal(Kind::DoubleSlash, Kind::DoubleSlashEqual),
            b'/' => self.or_with_equal(Kind::Slash, Kind::SlashEqual),
            b'<' if self.eat(b'<') => self.or_with_equal(Kind::LeftShift, Kind::LeftShiftEqual),
            b'<' if !self.options.extra_tokens && self.eat(b'>') => Kind::NotEqual,
            b'<' => self.or_with_equal(Kind::Less, Kind::LessEqual),
            b'>' if self.eat(b'>') => self.or_with_equal(Kind::RightShift, Kind::RightShiftEqual),
            b'>' => self.or_with_equal(Kind::Greater, Kind::GreaterEqual),
            b'\r' => Kind::UnknownOperator,
            _ if byte.is_ascii_graphic() => Kind::UnknownOperator,
            _ => return Err(self.invalid_character(byte.into())),
        };
        Ok(self.token(kind))
    }

    #[inline]
    fn or_with_equal(&mut self, alone: Kind, with_equal: Kind) -> Kind {
        if self.eat(b'=') { with_equal } else { alone }
    }

    fn open(&mut self, symbol: u8, kind: Kind) -> Lexed<Kind> {
        if self.brackets.len() == MAX_BRACKETS {
            return Err(self.fail("too many nested parentheses"));
        }
        self.brackets.push(Bracket { symbol, at: self.token_start });
        if let Some(string) = self.strings.last_mut() {
            string.open_brackets += 1;
        }
        Ok(kind)
    }

    fn close(&mut self, partner: u8, symbol: u8, kind: Kind) -> Lexed<Kind> {
        if let Some(string) = self.strings.last()
            && string.open_brackets == 0
            && symbol == b'}'
        {
            return Err(self.fail(format!("{}-string: single '}}' is not allowed", string.letter)));
        }
        let opening = self.brackets.pop();
        if opening.is_none_or(|opening| opening.symbol != partner) && !self.options.extra_tokens {
            return Err(self.fail(self.describe_mismatch(opening, symbol.into())));
        }
        if let Some(string) = self.strings.last_mut() {
            if string.open_brackets == 0 {
                let letter = string.letter;
                return Err(self.fail(format!("{letter}-string: unmatched '{}'", char::from(symbol))));
            }
            string.close_bracket(symbol);
        }
        Ok(kind)
    }

    #[cold]
    fn describe_mismatch(&self, opening: Option<Bracket>, closing: char) -> String {
        let Some(Bracket { symbol, at }) = opening else { return format!("unmatched '{closing}'") };
        if let Some(string) = self.strings.last()
            && symbol == b'{'
            && string.is_at_top_of_field()
        {
            return format!("{}-string: unmatched '{closing}'", string.letter);
        }
        let place = if at.line == self.at.line { String::new() } else { format!(" on line {}", at.line) };
        format!("closing parenthesis '{closing}' does not match opening parenthesis '{}'{place}", char::from(symbol))
    }
}
