//! What parsing reports.

use taipan_ast::Span;

/// The Python exception that an [`Error`] becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Syntax,
    Indentation,
    Tab,
    /// The text might be valid if it went on. Reported only on request.
    IncompleteInput,
    /// `MemoryError`: the text nests beyond the parser's limit.
    TooComplex,
    /// `ValueError`: a name becomes `None`, `True` or `False` when it is normalised.
    DisguisedConstant,
}

/// A syntax error, with the attributes of the exception. Offsets count characters from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub line: i32,
    pub offset: i32,
    pub end_line: i32,
    pub end_offset: i32,
    pub text: String,
    /// The line and column of the last compound statement before the error, from which tracebacks look for misspelt
    /// keywords. Absent if the source was never parsed as far as a grammatical error.
    pub last_statement: Option<(i32, i32)>,
}

/// A `SyntaxWarning`, in source order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub message: String,
    pub span: Span,
    pub(crate) message_as_error: String,
}

impl Warning {
    /// What to raise instead if the warning filters make an error of it.
    pub fn to_error(&self, source: &str) -> Error {
        let source = crate::normalize_newlines(source, false);
        let text = source_line(&source, self.span.line).trim_end_matches('\n');
        Error::new(ErrorKind::Syntax, self.message_as_error.clone(), self.span, text)
    }
}

impl Error {
    /// An error on the line `text`, from byte columns that count from 0.
    pub(crate) fn new(kind: ErrorKind, message: String, span: Span, text: &str) -> Error {
        Error {
            kind,
            message,
            line: span.line,
            offset: characters_before(text, span.col + 1),
            end_line: span.end_line,
            end_offset: characters_before(text, span.end_col + 1),
            text: text.to_owned(),
            last_statement: None,
        }
    }
}

/// How many characters begin in the first `bytes` bytes of `line`, with the end of the line counting as one more.
pub(crate) fn characters_before(line: &str, bytes: i32) -> i32 {
    let Ok(bytes) = usize::try_from(bytes) else { return bytes };
    let count = line.char_indices().take_while(|&(at, _)| at < bytes).count();
    (count + usize::from(bytes > line.len())) as i32
}

/// Line `number` of `source`, counting from 1, with its newline. Past the end it is the last line.
pub(crate) fn source_line(source: &str, number: i32) -> &str {
    source.split_inclusive('\n').take(number.max(1) as usize).last().unwrap_or("")
}
