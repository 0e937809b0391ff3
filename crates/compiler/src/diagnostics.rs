//! Errors, warnings and the guard against runaway nesting.

use taipan_ast::Span;

use crate::Result;

/// The message of a `SyntaxError` or `SyntaxWarning`, and what it is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub message: String,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    Syntax(Box<Diagnostic>),
    /// A `RecursionError`.
    TooDeep,
    /// A `SystemError`: the tree has a shape that no source produces.
    Malformed(&'static str),
}

#[cold]
pub(crate) fn syntax_error<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Error::Syntax(Box::new(Diagnostic { message: message.into(), span })))
}

/// Measures how far the native stack has grown since it was made.
#[derive(Clone, Copy)]
pub(crate) struct StackGuard {
    origin: usize,
    budget: usize,
}

impl StackGuard {
    pub fn new(budget: usize) -> StackGuard {
        StackGuard { origin: Self::here(), budget }
    }

    #[inline]
    pub fn check(self) -> Result {
        if self.origin.abs_diff(Self::here()) > self.budget { Err(Error::TooDeep) } else { Ok(()) }
    }

    #[inline]
    fn here() -> usize {
        let marker = 0u8;
        (&raw const marker).addr()
    }
}
