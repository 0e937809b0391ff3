//! Leaving enclosing constructs early, by `break`, `continue` or `return`.

use taipan_ast::{Expr, ExprContext};

use super::*;

const MAX_REGIONS: usize = 21;

/// A construct that the code being generated lies within.
#[derive(Clone, Copy)]
pub(super) enum Region<'a> {
    Loop {
        next: Label,
        exit: Label,
        holds_iterator: bool,
    },
    /// The body of a `try`, with its `finally` block if that is what protects it.
    Try {
        finally: Option<&'a [Stmt<'a>]>,
    },
    /// A `finally` block that runs for an exception, which is on the stack above the one handled before.
    Finally,
    With {
        span: Span,
        is_async: bool,
    },
    /// The body of an `except` clause, with the name that it binds.
    Handler(Option<&'a str>),
    /// The clauses of an `except*`, which cannot be left early.
    GroupHandlers,
    /// A `finally` block that runs with a value to return on the stack.
    PendingReturn,
    /// Leaving it takes nothing, but it counts towards the limit on nesting.
    Plain,
}

impl<'a> Generator<'a, '_> {
    pub(super) fn in_region(
        &mut self,
        span: Span,
        region: Region<'a>,
        generate: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        if self.unit.regions.len() >= MAX_REGIONS {
            return syntax_error(span, "too many statically nested blocks");
        }
        self.unit.regions.push(region);
        generate(self)?;
        self.unit.regions.pop();
        Ok(())
    }

    pub(super) fn break_or_continue(&mut self, statement: Span, is_break: bool) -> Result {
        let mut span = statement;
        self.emit(span, Opcode::Nop);
        let Some(region @ Region::Loop { next, exit, .. }) = self.unwind(&mut span, false, true)? else {
            let message = if is_break { "'break' outside loop" } else { "'continue' not properly in loop" };
            return syntax_error(statement, message);
        };
        if is_break {
            self.leave_region(&mut span, region, false)?;
        }
        self.jump(span, Opcode::Jump, if is_break { exit } else { next });
        Ok(())
    }

    pub(super) fn return_statement(&mut self, statement: Span, value: Option<&'a Expr<'a>>) -> Result {
        let scope = self.scope();
        if !scope.kind.is_function_like() {
            return syntax_error(statement, "'return' outside function");
        }
        if value.is_some() && scope.is_generator && scope.is_coroutine {
            return syntax_error(statement, "'return' with value in async generator");
        }
        // A constant is loaded after unwinding, which saves carrying it through.
        let constant = value.map_or(Some(Constant::None), |value| self.as_constant(value));
        let mut span = statement;
        match value {
            Some(value) if constant.is_none() => self.expression(value)?,
            Some(value) => {
                span = value.span;
                self.emit(span, Opcode::Nop);
            }
            None => {}
        }
        if value.is_none_or(|value| value.span.line != statement.line) {
            span = statement;
            self.emit(span, Opcode::Nop);
        }
        self.unwind(&mut span, constant.is_none(), false)?;
        if let Some(constant) = constant {
            self.load_const(span, constant);
        }
        self.emit(span, Opcode::ReturnValue);
        Ok(())
    }

    /// Leaves every region, or those within the innermost loop, which it then returns.
    fn unwind(&mut self, span: &mut Span, keep_top: bool, stop_at_loop: bool) -> Result<Option<Region<'a>>> {
        let regions = self.unit.regions.clone();
        let mut reached = None;
        // A `finally` block is generated as if outside its `try`, so each region is dropped before it is left.
        while let Some(region) = self.unit.regions.pop() {
            if stop_at_loop && matches!(region, Region::Loop { .. }) {
                reached = Some(region);
                break;
            }
            self.leave_region(span, region, keep_top)?;
        }
        self.unit.regions = regions;
        Ok(reached)
    }

    /// Once code from other lines has run, `span` is cleared, so that the jump does not seem to go back to its own.
    fn leave_region(&mut self, span: &mut Span, region: Region<'a>, keep_top: bool) -> Result {
        use Opcode::*;
        let at = *span;
        let uncover: &[_] = if keep_top { &[(Swap, 2)] } else { &[] };
        match region {
            Region::Plain | Region::Loop { holds_iterator: false, .. } => {}
            Region::Loop { .. } | Region::PendingReturn => {
                self.emit_all(at, uncover);
                self.emit(at, PopTop);
            }
            Region::Try { finally: None } => self.emit(at, PopBlock),
            Region::Try { finally: Some(body) } => {
                self.emit(at, PopBlock);
                if keep_top {
                    self.in_region(at, Region::PendingReturn, |this| this.statements(body))?;
                } else {
                    self.statements(body)?;
                }
                *span = NOWHERE;
            }
            Region::Finally => {
                self.emit_all(at, &[uncover, &[(PopTop, 0)], uncover, &[(PopBlock, 0), (PopExcept, 0)]].concat())
            }
            Region::With { span: item, is_async } => {
                self.emit(item, PopBlock);
                if keep_top {
                    self.emit_all(item, &[(Swap, 3), (Swap, 2)]);
                }
                self.exit_context(item, is_async);
                *span = NOWHERE;
            }
            Region::Handler(name) => {
                if name.is_some() {
                    self.emit(at, PopBlock);
                }
                self.emit_all(at, uncover);
                self.emit_all(at, &[(PopBlock, 0), (PopExcept, 0)]);
                self.unbind(at, name)?;
            }
            Region::GroupHandlers => {
                return syntax_error(at, "'break', 'continue' and 'return' cannot appear in an except* block");
            }
        }
        Ok(())
    }

    /// Unbinds the name of an `except` clause. It is stored first because the clause may have deleted it.
    pub(super) fn unbind(&mut self, span: Span, name: Option<&'a str>) -> Result {
        let Some(name) = name else { return Ok(()) };
        self.load_const(span, Constant::None);
        self.store(span, name)?;
        self.variable(span, name, ExprContext::Del)
    }
}
