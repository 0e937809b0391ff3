//! Raising errors, and choosing which one a failed parse reports.

use taipan_ast::Span;

use crate::error::{Error, ErrorKind, source_line};
use crate::lexer::Failure;
use crate::parser::{Parser, Stop};
use crate::token::{Kind, Token};

/// The byte columns that become the offsets 0 and -1, with which CPython marks an unknown place.
const NO_COLUMN: i32 = -1;
const NO_END: i32 = -2;

impl Parser<'_> {
    pub fn furthest_token(&self) -> Token {
        self.list.tokens[self.furthest.get()]
    }

    pub fn describe(&self, kind: ErrorKind, span: Span, message: String) -> Error {
        let text = source_line(self.source, span.line);
        // A line keeps its newline only if nothing after it has been looked at.
        let is_current = self.furthest_token().span.end_line <= span.line;
        Error::new(kind, message, span, if is_current { text } else { text.trim_end_matches('\n') })
    }

    #[cold]
    pub fn raise(&mut self, kind: ErrorKind, span: Span, message: String) -> Stop {
        self.error = Some(Box::new(self.describe(kind, span, message)));
        Stop::Error
    }

    #[cold]
    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Stop {
        self.raise(ErrorKind::Syntax, span, message.into())
    }

    #[cold]
    pub fn error_at_furthest(&mut self, message: impl Into<String>) -> Stop {
        self.error(pointing_at(self.furthest_token()), message)
    }

    #[cold]
    pub fn error_at_next(&mut self, message: impl Into<String>) -> Stop {
        self.error(pointing_at(*self.token()), message)
    }

    /// An error that runs from `start` to as far as has been read.
    #[cold]
    pub fn error_from(&mut self, start: Span, message: impl Into<String>) -> Stop {
        let end = self.furthest_token().span;
        self.error(start.to(Span { end_col: end.end_col - 1, ..end }), message)
    }

    #[cold]
    pub fn indentation_error(&mut self, message: String) -> Stop {
        self.raise(ErrorKind::Indentation, pointing_at(self.furthest_token()), message)
    }

    /// An error in the second pass, and a mismatch in the first, since an earlier mistake may have a better claim.
    #[cold]
    pub fn hint(&mut self, span: Span, message: impl Into<String>) -> Stop {
        if self.diagnosing { self.error(span, message) } else { Stop::Mismatch }
    }

    #[cold]
    pub fn hint_at_furthest(&mut self, message: impl Into<String>) -> Stop {
        self.hint(pointing_at(self.furthest_token()), message)
    }

    /// The error for a first pass that ended in `stop`.
    #[cold]
    pub fn explain_failure(&mut self, stop: Stop) -> Box<Error> {
        let last = self.furthest_token();
        let could_go_on =
            last.kind != Kind::Error || matches!(self.list.failure, Some(Failure::EndOfInput | Failure::OpenString(_)));
        if self.options.allow_incomplete_input && could_go_on && self.furthest.get() >= self.list.first_to_see_end {
            return Box::new(self.describe(ErrorKind::IncompleteInput, pointing_at(last), "incomplete input".into()));
        }
        if stop == Stop::Mismatch && last.kind != Kind::Error {
            self.position = 0;
            self.diagnosing = true;
            self.memo = Some(Default::default());
            _ = self.root();
            // Diagnosis nests more deeply than the code does, which is no fault of the code.
            self.error.take_if(|error| error.kind == ErrorKind::TooComplex);
        }
        let raised = self.error.take().map(|error| *error);
        let error = match raised {
            Some(error) if error.kind == ErrorKind::TooComplex => error,
            _ if self.furthest_token().kind == Kind::Error => self.lexer_error(),
            Some(error) => self.later_lexer_error().unwrap_or(error),
            None if matches!(last.kind, Kind::Indent | Kind::Dedent) => {
                let message = if last.kind == Kind::Indent { "unexpected indent" } else { "unexpected unindent" };
                self.describe(ErrorKind::Indentation, pointing_at(self.furthest_token()), message.into())
            }
            None => self
                .later_lexer_error()
                .unwrap_or_else(|| self.describe(ErrorKind::Syntax, extent_of(last), "invalid syntax".into())),
        };
        Box::new(Error { last_statement: Some(self.last_statement), ..error })
    }

    fn lexer_error(&self) -> Error {
        let failure = self.list.failure.as_ref().expect("an error token has a failure");
        let at = self.list.lexer.cursor();
        let (col, end_col) = match failure {
            Failure::Token(error) | Failure::OpenString(error) => return (**error).clone(),
            Failure::EndOfInput if let Some(error) = self.unclosed_bracket() => return error,
            Failure::EndOfInput | Failure::UnmatchedDedent => (at.column() - 1, NO_END),
            Failure::InconsistentTabs | Failure::TooManyIndents => (0, NO_COLUMN),
            Failure::TextAfterBackslash => (at.column() - 1, NO_COLUMN),
        };
        let (kind, message) = failure.describe();
        self.describe(kind, Span { line: at.line, col, end_line: at.line, end_col }, message.into())
    }

    fn unclosed_bracket(&self) -> Option<Error> {
        let (symbol, at) = self.list.lexer.open_bracket()?;
        let span = Span { line: at.line, col: at.column(), end_line: at.line, end_col: NO_COLUMN };
        let text = source_line(self.source, at.line);
        let text = if self.list.lexer.cursor().line <= at.line { text } else { text.trim_end_matches('\n') };
        Some(Error::new(ErrorKind::Syntax, format!("'{symbol}' was never closed"), span, text))
    }

    /// A fault in the tokens that the parser never reached, if it is the likelier cause of the failure.
    fn later_lexer_error(&self) -> Option<Error> {
        match self.list.failure.as_ref().filter(|_| !self.list.lexer.is_in_interpolated_string())? {
            Failure::Token(error) | Failure::OpenString(error) => Some((**error).clone()),
            _ => self.unclosed_bracket().filter(|error| error.line < self.furthest_token().span.line),
        }
    }
}

/// A token's place, or the last byte read if it has none.
fn pointing_at(token: Token) -> Span {
    if token.implied { Span { col: token.span.col - 1, end_col: NO_END, ..token.span } } else { token.span }
}

pub(crate) fn extent_of(token: Token) -> Span {
    if token.implied { Span { col: NO_COLUMN, end_col: NO_COLUMN, ..token.span } } else { token.span }
}
