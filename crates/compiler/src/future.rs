//! `from __future__ import …`.

use taipan_ast::{Mod, Span, Stmt, StmtKind};
use taipan_bytecode::CodeFlags;

use crate::Result;
use crate::diagnostics::syntax_error;

/// Features that are always on, and may still be named.
const MANDATORY: &[&str] = &[
    "nested_scopes",
    "generators",
    "division",
    "absolute_import",
    "with_statement",
    "print_function",
    "unicode_literals",
    "generator_stop",
];

/// What a module's opening future statements ask for.
#[derive(Clone, Copy, Debug)]
pub struct Features {
    pub flags: CodeFlags,
    /// Where the last of them is.
    last: Option<Span>,
}

impl Features {
    pub fn scan(tree: &Mod, inherited: CodeFlags) -> Result<Features> {
        let mut features = Features { flags: inherited & CodeFlags::FUTURES, last: None };
        let (Mod::Module { body, .. } | Mod::Interactive { body }) = *tree else {
            return Ok(features);
        };
        for statement in &body[usize::from(taipan_ast::docstring(body).is_some())..] {
            let StmtKind::ImportFrom { module: Some("__future__"), names, level: 0 } = statement.kind else {
                break;
            };
            for alias in names {
                features.flags |= match alias.name {
                    "annotations" => CodeFlags::FUTURE_ANNOTATIONS,
                    "barry_as_FLUFL" => CodeFlags::FUTURE_BARRY_AS_BDFL,
                    "braces" => return syntax_error(alias.span, "not a chance"),
                    name if MANDATORY.contains(&name) => CodeFlags::empty(),
                    name => return syntax_error(alias.span, format!("future feature {name:.100} is not defined")),
                };
            }
            features.last = Some(statement.span);
        }
        Ok(features)
    }

    /// Whether annotations are kept as their source text.
    pub fn quotes_annotations(&self) -> bool {
        self.flags.contains(CodeFlags::FUTURE_ANNOTATIONS)
    }

    /// Refuses a future statement that is not among the opening ones.
    pub(crate) fn check_placement(&self, statement: &Stmt) -> Result {
        let Span { line, col, .. } = statement.span;
        if self.last.is_none_or(|last| line > last.line || (line == last.end_line && col > last.end_col)) {
            return syntax_error(statement.span, "from __future__ imports must occur at the beginning of the file");
        }
        Ok(())
    }
}
