//! From source text to a syntax tree, or to CPython's exact `SyntaxError`.
//!
//! The text is tokenized whole and then parsed by recursive descent. If that fails, the same parser runs again while
//! *diagnosing*: it then also looks for the mistakes that have messages of their own. Valid code pays nothing for that.
#![forbid(unsafe_code)]

mod decode;
mod diagnosis;
mod error;
mod escape;
mod grammar;
pub mod lexer;
mod parser;
mod report;
#[cfg(test)]
mod tests;
pub mod token;
mod token_list;

pub use decode::{DecodeError, decode_source, normalize_newlines};
pub use error::{Error, ErrorKind, Warning};

use std::borrow::Cow;

use taipan_ast::{Arena, Mod};

/// The third argument of `compile`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Exec,
    Eval,
    Single,
    FuncType,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub mode: Mode,
    pub type_comments: bool,
    /// Spell inequality `<>`, as after `from __future__ import barry_as_FLUFL`.
    pub barry_as_flufl: bool,
    /// In `Single` mode, do not close open blocks at the end of the text.
    pub dont_imply_dedent: bool,
    /// Report [`ErrorKind::IncompleteInput`] for text that failed at its end.
    pub allow_incomplete_input: bool,
    /// Refuse syntax that is newer than Python 3.`feature_version`.
    pub feature_version: i32,
    /// The most digits that a decimal integer may have; 0 for any number.
    pub max_int_digits: usize,
    /// Give up, as on code that nests too deeply, rather than let the native stack grow below this address.
    pub stack_floor: usize,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            mode: Mode::Exec,
            type_comments: false,
            barry_as_flufl: false,
            dont_imply_dedent: false,
            allow_incomplete_input: false,
            feature_version: 14,
            max_int_digits: 4300,
            stack_floor: 0,
        }
    }
}

/// Parses `source`, whose lines may end in any of the three usual ways. Warnings are added even if it fails.
pub fn parse<'a>(
    arena: &'a Arena,
    source: &'a str,
    options: &Options,
    warnings: &mut Vec<Warning>,
) -> Result<Mod<'a>, Box<Error>> {
    decode::check_parsable(source)?;
    let source = match normalize_newlines(source, options.mode == Mode::Exec) {
        Cow::Borrowed(text) => text,
        Cow::Owned(text) => arena.alloc_str(&text),
    };
    let mut parser = parser::Parser::new(arena, source, *options);
    let outcome = parser.root().map_err(|stop| parser.explain_failure(stop));
    parser.warnings.sort_by_key(|warning| (warning.span.line, warning.span.col));
    warnings.append(&mut parser.warnings);
    outcome
}
