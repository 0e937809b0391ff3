//! Warnings about jumping out of a `finally` block, which silently drops the exception that it runs for.

use taipan_ast::{Mod, Stmt, StmtKind};

use crate::diagnostics::StackGuard;
use crate::{Diagnostic, Options, Result};

struct Checker<'w> {
    warnings: &'w mut Vec<Diagnostic>,
    stack: StackGuard,
}

pub fn check(tree: &Mod, options: &Options, warnings: &mut Vec<Diagnostic>) -> Result {
    let (Mod::Module { body, .. } | Mod::Interactive { body }) = *tree else { return Ok(()) };
    Checker { warnings, stack: StackGuard::new(options.stack_budget) }.block(body, false)
}

impl Checker<'_> {
    /// `in_finally` says that no loop or function lies between the block and a `finally`.
    fn block(&mut self, body: &[Stmt], in_finally: bool) -> Result {
        self.stack.check()?;
        body.iter().try_for_each(|statement| self.statement(statement, in_finally))
    }

    fn statement(&mut self, statement: &Stmt, in_finally: bool) -> Result {
        use StmtKind::*;
        match statement.kind {
            Return { .. } | Break | Continue if in_finally => {
                let keyword = statement.kind.class_name().to_ascii_lowercase();
                self.warnings
                    .push(Diagnostic { message: format!("'{keyword}' in a 'finally' block"), span: statement.span });
                Ok(())
            }
            FunctionDef { body, .. } | AsyncFunctionDef { body, .. } => self.block(body, false),
            ClassDef { body, .. } | With { body, .. } | AsyncWith { body, .. } => self.block(body, in_finally),
            For { body, orelse, .. } | AsyncFor { body, orelse, .. } | While { body, orelse, .. } => {
                self.block(body, false)?;
                self.block(orelse, in_finally)
            }
            If { body, orelse, .. } => [body, orelse].iter().try_for_each(|block| self.block(block, in_finally)),
            Match { cases, .. } => cases.iter().try_for_each(|case| self.block(case.body, in_finally)),
            Try { body, handlers, orelse, finalbody } | TryStar { body, handlers, orelse, finalbody } => {
                let mut blocks = [body].into_iter().chain(handlers.iter().map(|handler| handler.body)).chain([orelse]);
                blocks.try_for_each(|block| self.block(block, in_finally))?;
                self.block(finalbody, true)
            }
            _ => Ok(()),
        }
    }
}
