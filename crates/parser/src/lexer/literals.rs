//! The extent of numbers and plain strings. Their values are the parser's business.

use super::{END, Input, Lexed, Lexer, is_word_byte};
use crate::error::Warning;
use crate::token::{Kind, Token};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Quotes {
    pub symbol: u8,
    pub triple: bool,
}

impl Quotes {
    pub fn len(self) -> usize {
        if self.triple { 3 } else { 1 }
    }

    pub fn starts(self, text: &[u8]) -> bool {
        text.starts_with(&[self.symbol; 3][..self.len()])
    }

    pub fn describe_unterminated(self, noun: &str, line: i32) -> String {
        let style = if self.triple { "triple-quoted " } else { "" };
        format!("unterminated {style}{noun} literal (detected at line {line})")
    }
}

impl<I: Input> Lexer<I> {
    pub(super) fn number(&mut self) -> Lexed<Token> {
        let name = match (self.peek(), self.byte_after(1).to_ascii_lowercase()) {
            (b'0', b'x') => self.prefixed_digits(16, "hexadecimal")?,
            (b'0', b'o') => self.prefixed_digits(8, "octal")?,
            (b'0', b'b') => self.prefixed_digits(2, "binary")?,
            _ => self.decimal()?,
        };
        if is_word_byte(self.peek()) && !self.options.extra_tokens {
            self.check_word_after_number(name)?;
        }
        Ok(self.token(Kind::Number))
    }

    fn prefixed_digits(&mut self, radix: u32, name: &'static str) -> Lexed<&'static str> {
        self.at.offset += 2;
        loop {
            self.eat(b'_');
            let start = self.at.offset;
            self.skip_while(|byte| char::from(byte).is_digit(radix));
            let next = self.peek();
            if next.is_ascii_digit() {
                self.at.offset += 1;
                return Err(self.fail(format!("invalid digit '{}' in {name} literal", char::from(next))));
            }
            if self.at.offset == start {
                return Err(self.fail(format!("invalid {name} literal")));
            }
            if next != b'_' {
                return Ok(name);
            }
        }
    }

    fn decimal_digits(&mut self) -> Lexed<()> {
        while self.peek().is_ascii_digit() {
            self.skip_while(|byte| byte.is_ascii_digit());
            if self.eat(b'_') && !self.peek().is_ascii_digit() {
                return Err(self.fail("invalid decimal literal"));
            }
        }
        Ok(())
    }

    fn decimal(&mut self) -> Lexed<&'static str> {
        self.decimal_digits()?;
        if !matches!(self.peek(), b'.' | b'e' | b'E' | b'j' | b'J') {
            return self.check_leading_zeros().map(|()| "decimal");
        }
        if self.eat(b'.') {
            self.decimal_digits()?;
        }
        if matches!(self.peek(), b'e' | b'E') {
            let signed = matches!(self.byte_after(1), b'+' | b'-');
            // Otherwise the `e` begins the next token, as in `1else`.
            if signed || self.byte_after(1).is_ascii_digit() {
                self.at.offset += 1 + usize::from(signed);
                if !self.peek().is_ascii_digit() {
                    return Err(self.fail("invalid decimal literal"));
                }
                self.decimal_digits()?;
            }
        }
        Ok(if self.eat(b'j') || self.eat(b'J') { "imaginary" } else { "decimal" })
    }

    fn check_leading_zeros(&self) -> Lexed<()> {
        let digits = self.token_text();
        if digits[0] != b'0' || self.options.extra_tokens {
            return Ok(());
        }
        let Some(zeros) = digits.iter().position(|digit| !matches!(digit, b'0' | b'_')) else { return Ok(()) };
        let message =
            "leading zeros in decimal integer literals are not permitted; use an 0o prefix for octal integers";
        Err(self.fail_over(self.token_start.offset + zeros, message))
    }

    /// Old code such as `1if x else y` earns a warning; any other word that touches a number is an error.
    #[cold]
    fn check_word_after_number(&mut self, name: &str) -> Lexed<()> {
        let rest = self.rest_of_line();
        let word = &rest[..rest.iter().take_while(|&&byte| is_word_byte(byte)).count()];
        let message = format!("invalid {name} literal");
        if matches!(word, b"and" | b"else" | b"for" | b"or" | b"not" | [b'i', b'f' | b'n' | b's', ..]) {
            self.warnings.push(Warning { message_as_error: message.clone(), message, span: self.at.point(-1) });
        } else if word[0].is_ascii() {
            return Err(self.fail(message));
        }
        Ok(())
    }

    /// Called at a quote that follows a word. `None` if the word is no prefix.
    pub(super) fn prefixed_string(&mut self) -> Option<Lexed<Token>> {
        let bit = |letter: u8| b"bfrtu".iter().position(|&known| known == letter).map(|at| 1u8 << at);
        let mut letters = 0;
        for letter in self.token_text() {
            letters |= bit(letter.to_ascii_lowercase()).filter(|bit| letters & bit == 0)?;
        }
        let has = |letter: char| bit(letter as u8).is_some_and(|bit| letters & bit != 0);
        let clashes = [('u', 'b'), ('u', 'r'), ('u', 'f'), ('u', 't'), ('b', 'f'), ('b', 't'), ('f', 't')];
        if let Some((one, other)) = clashes.into_iter().find(|&(one, other)| has(one) && has(other)) {
            return Some(Err(
                self.fail_over(self.at.offset, format!("'{one}' and '{other}' prefixes are incompatible"))
            ));
        }
        Some(match ['f', 't'].into_iter().find(|&letter| has(letter)) {
            Some(letter) => self.start_interpolated(letter, has('r')),
            None => self.string(),
        })
    }

    pub(super) fn opening_quotes(&mut self) -> Quotes {
        let symbol = self.peek();
        let quotes = Quotes { symbol, triple: self.rest_of_line().starts_with(&[symbol; 3]) };
        self.at.offset += quotes.len();
        quotes
    }

    pub(super) fn string(&mut self) -> Lexed<Token> {
        let quotes = self.opening_quotes();
        let mut has_escaped_quote = false;
        loop {
            let rest = self.rest_of_line();
            self.at.offset += memchr::memchr3(quotes.symbol, b'\\', b'\n', rest).unwrap_or(rest.len());
            match self.peek() {
                b'\\' => {
                    self.at.offset += 1;
                    match self.take() {
                        b'\r' => _ = self.take(),
                        escaped => has_escaped_quote |= escaped == quotes.symbol,
                    }
                }
                END => break,
                b'\n' if !quotes.triple => break,
                _ if quotes.starts(self.rest_of_line()) => {
                    self.at.offset += quotes.len();
                    return Ok(self.token(Kind::String));
                }
                _ => self.at.offset += 1,
            }
        }
        let mut message = quotes.describe_unterminated("string", self.at.line);
        match self.strings.last() {
            Some(outer) if outer.quotes == quotes => message = format!("{}-string: expecting '}}'", outer.letter),
            _ if has_escaped_quote && !quotes.triple => message += "; perhaps you escaped the end quote?",
            _ => {}
        }
        Err(self.open_string(self.token_start, message))
    }
}
