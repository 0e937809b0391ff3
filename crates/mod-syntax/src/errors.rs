//! The front end's errors and warnings, as Python's.

use taipan_builtin_exceptions::display::source_line;
use taipan_builtin_exceptions::warnings::{Origin, warn_explicit};
use taipan_compiler::Diagnostic;
use taipan_core::exception::{
    IncompleteInputError, IndentationError, MemoryError, SyntaxError, SyntaxWarning, TabError, ValueError,
};
use taipan_core::prelude::*;
use taipan_parser::{ErrorKind, normalize_newlines};

pub struct Reporter<'a> {
    pub t: &'a Thread,
    pub filename: &'a Str,
}

pub fn class_for(kind: ErrorKind) -> &'static Type {
    match kind {
        ErrorKind::Syntax => SyntaxError::static_type(),
        ErrorKind::Indentation => IndentationError::static_type(),
        ErrorKind::Tab => TabError::static_type(),
        ErrorKind::IncompleteInput => IncompleteInputError::static_type(),
        ErrorKind::TooComplex => MemoryError::static_type(),
        ErrorKind::DisguisedConstant => ValueError::static_type(),
    }
}

impl Reporter<'_> {
    pub fn syntax_error(
        &self,
        class: &Type,
        message: &str,
        [line, offset, end_line, end_offset]: [i32; 4],
        text: Option<String>,
    ) -> Raised {
        exception::raise_with(
            self.t,
            class,
            &[message.into(), tuple![self.filename, line, offset, text, end_line, end_offset].into()],
        )
    }

    pub fn parser_error(&self, error: &taipan_parser::Error, source: &str) -> Raised {
        if matches!(error.kind, ErrorKind::TooComplex | ErrorKind::DisguisedConstant) {
            return error!(self.t, class = class_for(error.kind), "{}", error.message);
        }
        let place = [error.line, error.offset, error.end_line, error.end_offset];
        self.syntax_error(class_for(error.kind), &error.message, place, Some(error.text.clone()));
        let metadata =
            error.last_statement.map(|(line, column)| (line, column, &*normalize_newlines(source, true)).into());
        exception::with_pending(self.t, |raised: &SyntaxError| raised.metadata.set(metadata))
    }

    pub fn diagnostic(&self, Diagnostic { message, span }: &Diagnostic) -> Raised {
        let place = [span.line, span.col.saturating_add(1), span.end_line, span.end_col.saturating_add(1)];
        self.syntax_error(SyntaxError::static_type(), message, place, source_line(self.t, self.filename, span.line))
    }

    pub fn compiler_error(&self, error: &taipan_compiler::Error) -> Raised {
        match error {
            taipan_compiler::Error::Syntax(diagnostic) => self.diagnostic(diagnostic),
            taipan_compiler::Error::TooDeep => {
                error!(self.t, RecursionError, "maximum recursion depth exceeded during compilation")
            }
            taipan_compiler::Error::Malformed(message) => error!(self.t, SystemError, "{message}"),
        }
    }

    /// If the filters make an error of the warning, `as_error` raises one that shows the place better.
    pub fn warn(&self, message: &str, line: i32, as_error: impl FnOnce() -> Raised) -> PyResult<()> {
        let category = SyntaxWarning::static_type().as_value();
        let outcome = warn_explicit(self.t, &category, &message.into(), &Origin::at(self.filename, line), None);
        self.t.catch::<SyntaxWarning, _>(outcome)?.ok_or_else(as_error)
    }
}
