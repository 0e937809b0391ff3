//! Turns lines of text into tokens.
//!
//! A line is taken from the input only when a byte of it is needed, so that `tokenize` reads no further than it must
//! and the end of the input is reported on its last line. The text holds no NUL, which stands for that end.

mod indentation;
mod interpolated;
mod literals;
mod operators;

use taipan_ast::Span;
use taipan_text::unicode;

use crate::error::{Error, ErrorKind, Warning, characters_before};
use crate::token::{Kind, Token};
use indentation::Indentation;
use interpolated::Interpolated;
use operators::Bracket;

const END: u8 = 0;

/// Where a lexer's lines come from.
pub trait Input {
    /// All that has been read so far, and possibly more.
    fn text(&self) -> &str;
    /// The end of the line that starts at the offset `start`, reading it if need be; `None` once there is no more.
    fn line_end(&mut self, start: usize) -> Option<usize>;
}

impl Input for &str {
    #[inline]
    fn text(&self) -> &str {
        self
    }

    fn line_end(&mut self, start: usize) -> Option<usize> {
        let rest = &self.as_bytes()[start..];
        (!rest.is_empty()).then(|| start + memchr::memchr(b'\n', rest).map_or(rest.len(), |at| at + 1))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct LexerOptions {
    /// Yield comments and blank lines, and let some malformed code through, as `tokenize` does.
    pub extra_tokens: bool,
    pub type_comments: bool,
}

/// Why a lexer stopped.
#[derive(Debug)]
pub enum Failure {
    /// A fault within one token, which outranks any error in the grammar before it.
    Token(Box<Error>),
    /// As `Token`, for a string that has no closing quote.
    OpenString(Box<Error>),
    EndOfInput,
    UnmatchedDedent,
    InconsistentTabs,
    TooManyIndents,
    TextAfterBackslash,
}

impl Failure {
    pub fn describe(&self) -> (ErrorKind, &str) {
        match self {
            Failure::Token(error) | Failure::OpenString(error) => (error.kind, &error.message),
            Failure::EndOfInput => (ErrorKind::Syntax, "unexpected EOF while parsing"),
            Failure::UnmatchedDedent => (ErrorKind::Indentation, "unindent does not match any outer indentation level"),
            Failure::InconsistentTabs => (ErrorKind::Tab, "inconsistent use of tabs and spaces in indentation"),
            Failure::TooManyIndents => (ErrorKind::Indentation, "too many levels of indentation"),
            Failure::TextAfterBackslash => {
                (ErrorKind::Syntax, "unexpected character after line continuation character")
            }
        }
    }
}

type Lexed<T> = Result<T, Failure>;

/// A place in the text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    pub offset: usize,
    pub line: i32,
    pub line_start: usize,
}

impl Cursor {
    pub fn column(self) -> i32 {
        (self.offset - self.line_start) as i32
    }

    /// The empty span that lies `distance` bytes further along the line.
    fn point(self, distance: i32) -> Span {
        let col = self.column() + distance;
        Span { line: self.line, col, end_line: self.line, end_col: col }
    }
}

pub struct Lexer<I> {
    input: I,
    options: LexerOptions,
    at: Cursor,
    line_end: usize,
    token_start: Cursor,
    starts_line: bool,
    line_is_blank: bool,
    saw_end: bool,
    indentation: Indentation,
    brackets: Vec<Bracket>,
    strings: Vec<Interpolated>,
    pub warnings: Vec<Warning>,
}

impl<I: Input> Lexer<I> {
    pub fn new(input: I, options: LexerOptions) -> Self {
        Lexer {
            input,
            options,
            at: Cursor::default(),
            line_end: 0,
            token_start: Cursor::default(),
            starts_line: true,
            line_is_blank: false,
            saw_end: false,
            indentation: Indentation::default(),
            brackets: Vec::new(),
            strings: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn input(&mut self) -> &mut I {
        &mut self.input
    }

    pub fn cursor(&self) -> Cursor {
        self.at
    }

    /// Whether any token so far has needed to look past the last byte.
    pub fn saw_end(&self) -> bool {
        self.saw_end
    }

    pub(crate) fn is_in_interpolated_string(&self) -> bool {
        !self.strings.is_empty()
    }

    /// The innermost open bracket and its place.
    pub(crate) fn open_bracket(&self) -> Option<(char, Cursor)> {
        self.brackets.last().map(|bracket| (bracket.symbol as char, bracket.at))
    }

    #[inline(always)]
    pub fn next_token(&mut self) -> Lexed<Token> {
        if self.strings.last().is_some_and(|string| string.in_text) {
            return self.interpolated_text();
        }
        self.code_token()
    }

    #[inline(always)]
    fn code_token(&mut self) -> Lexed<Token> {
        loop {
            if self.starts_line {
                self.measure_indentation()?;
            }
            if self.indentation.pending != 0 {
                return Ok(self.indentation_token());
            }
            self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\x0c'));
            let byte = self.peek();
            self.token_start = self.at;
            let token = match byte {
                b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.. => return self.word(),
                b'0'..=b'9' => return self.number(),
                b'"' | b'\'' => return self.string(),
                b'\n' => self.newline(),
                b'\r' if self.byte_after(1) == b'\n' => self.newline(),
                b'#' => self.comment(),
                b'\\' => self.join_lines().map(|()| None)?,
                END if self.brackets.is_empty() => Some(self.implied(Kind::EndMarker)),
                END => return Err(Failure::EndOfInput),
                _ => return self.operator(byte),
            };
            if let Some(token) = token {
                return Ok(token);
            }
        }
    }

    /// The next byte, from the next line if this one is spent.
    #[inline]
    fn peek(&mut self) -> u8 {
        if self.at.offset == self.line_end && !self.start_next_line() {
            return END;
        }
        self.input.text().as_bytes()[self.at.offset]
    }

    fn start_next_line(&mut self) -> bool {
        let end = if self.saw_end { None } else { self.input.line_end(self.at.offset) };
        match end {
            Some(end) => {
                self.line_end = end;
                self.at.line += 1;
                self.at.line_start = self.at.offset;
            }
            None => self.saw_end = true,
        }
        end.is_some()
    }

    #[inline]
    fn rest_of_line(&self) -> &[u8] {
        &self.input.text().as_bytes()[self.at.offset..self.line_end]
    }

    /// A byte further along this line.
    #[inline]
    fn byte_after(&self, distance: usize) -> u8 {
        self.rest_of_line().get(distance).copied().unwrap_or(END)
    }

    #[inline]
    fn take(&mut self) -> u8 {
        let byte = self.peek();
        self.at.offset += usize::from(byte != END);
        byte
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        // Rust 1.95 miscompiles a test for equality that is cast to a number and then branched on, so this branches.
        if found {
            self.at.offset += 1;
        }
        found
    }

    /// Stays within the line.
    #[inline]
    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        let rest = self.rest_of_line();
        self.at.offset += rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
    }

    #[inline]
    fn token_text(&self) -> &[u8] {
        &self.input.text().as_bytes()[self.token_start.offset..self.at.offset]
    }

    #[inline]
    fn token(&self, kind: Kind) -> Token {
        let (start, end) = (self.token_start, self.at);
        Token {
            kind,
            level: self.brackets.len() as u8,
            implied: false,
            start: start.offset as u32,
            end: end.offset as u32,
            span: Span { line: start.line, col: start.column(), end_line: end.line, end_col: end.column() },
        }
    }

    pub(crate) fn implied(&mut self, kind: Kind) -> Token {
        self.token_start = self.at;
        Token { implied: true, ..self.token(kind) }
    }

    fn newline(&mut self) -> Option<Token> {
        self.eat(b'\r');
        self.at.offset += 1;
        self.starts_line = true;
        if !self.line_is_blank && self.brackets.is_empty() {
            return Some(self.token(Kind::Newline));
        }
        self.options.extra_tokens.then(|| self.token(Kind::BlankNewline))
    }

    /// A comment that yields no token of its own becomes the start of the newline after it.
    fn comment(&mut self) -> Option<Token> {
        let rest = self.rest_of_line();
        self.at.offset += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        if self.options.type_comments
            && let Some(token) = self.type_comment()
        {
            return Some(token);
        }
        if self.options.extra_tokens {
            return Some(self.token(Kind::Comment));
        }
        if self.peek() == b'\n' { self.newline() } else { None }
    }

    fn type_comment(&mut self) -> Option<Token> {
        let comment = &self.input.text()[self.token_start.offset + 1..self.at.offset];
        let blanks = [' ', '\t'];
        let body = comment.trim_start_matches(blanks).strip_prefix("type:")?.trim_start_matches(blanks);
        let ends_word = |tag: &&str| !tag.starts_with(|next: char| next.is_ascii_alphanumeric() || !next.is_ascii());
        let (kind, length) = match body.strip_prefix("ignore").filter(ends_word) {
            Some(tag) => (Kind::TypeIgnore, tag.len()),
            None => (Kind::TypeComment, body.len()),
        };
        self.token_start.offset = self.at.offset - length;
        // Alone on a line, a function's type comment still has a newline after it.
        self.line_is_blank &= kind == Kind::TypeIgnore;
        Some(self.token(kind))
    }

    /// Steps over a backslash and the end of its line.
    fn join_lines(&mut self) -> Lexed<()> {
        self.at.offset += 1;
        self.eat(b'\r');
        if self.take() != b'\n' {
            return Err(Failure::TextAfterBackslash);
        }
        if self.peek() == END { Err(Failure::EndOfInput) } else { Ok(()) }
    }

    /// A name, a keyword, or a string with a prefix.
    #[inline]
    fn word(&mut self) -> Lexed<Token> {
        self.skip_while(is_word_byte);
        if matches!(self.peek(), b'"' | b'\'')
            && let Some(string) = self.prefixed_string()
        {
            return string;
        }
        let word = self.token_text();
        let kind = Kind::of_word(word);
        if !word.is_ascii() && !self.options.extra_tokens {
            self.check_identifier()?;
        }
        Ok(self.token(kind))
    }

    #[cold]
    fn check_identifier(&mut self) -> Lexed<()> {
        let allowed = |at: usize, character: char| match at {
            0 => character == '_' || unicode::is_identifier_start(character.into()),
            _ => unicode::is_identifier_continue(character.into()),
        };
        let word = &self.input.text()[self.token_start.offset..self.at.offset];
        let Some((at, character)) = word.char_indices().find(|&(at, character)| !allowed(at, character)) else {
            return Ok(());
        };
        self.at.offset = self.token_start.offset + at + character.len_utf8();
        Err(self.invalid_character(character))
    }

    fn invalid_character(&self, character: char) -> Failure {
        let code = u32::from(character);
        self.fail(if unicode::is_printable(code) {
            format!("invalid character '{character}' (U+{code:04X})")
        } else {
            format!("invalid non-printable character U+{code:04X}")
        })
    }

    /// An error that points at the byte before `at`.
    fn error_before(&self, at: Cursor, message: String) -> Error {
        let rest = &self.input.text()[at.line_start..];
        let text = rest.split('\n').next().unwrap_or_default();
        let offset = characters_before(text, at.column());
        Error {
            kind: ErrorKind::Syntax,
            message,
            line: at.line,
            offset,
            end_line: at.line,
            end_offset: offset,
            text: text.to_owned(),
            last_statement: None,
        }
    }

    /// A failure that points at the last byte taken.
    #[cold]
    fn fail(&self, message: impl Into<String>) -> Failure {
        Failure::Token(Box::new(self.error_before(self.at, message.into())))
    }

    /// The failure for the unterminated string that begins at `start`.
    #[cold]
    fn open_string(&self, start: Cursor, message: String) -> Failure {
        Failure::OpenString(Box::new(self.error_before(Cursor { offset: start.offset + 1, ..start }, message)))
    }

    /// A failure that covers the token up to the offset `end`.
    #[cold]
    fn fail_over(&self, end: usize, message: impl Into<String>) -> Failure {
        let mut error = self.error_before(self.at, message.into());
        error.offset = characters_before(&error.text, self.token_start.column() + 1);
        error.end_offset = characters_before(&error.text, (end - self.at.line_start) as i32 + 1);
        Failure::Token(Box::new(error))
    }
}

#[inline]
fn is_word_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let mut table = [true; 256];
        let mut byte = 0u8;
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    TABLE[byte as usize]
}
