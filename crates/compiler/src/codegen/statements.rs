//! Simple statements, conditionals and loops.

use taipan_ast::{Alias, Expr, ExprContext, ExprKind, Operator, StmtKind};
use taipan_bytecode::{CommonConstant, Intrinsic1};

use super::exceptions::Try;
use super::expressions::{SUBSCRIPT, at_attribute, binary_op};
use super::unwind::Region;
use super::*;

impl<'a> Generator<'a, '_> {
    pub(super) fn statement(&mut self, statement: &'a Stmt<'a>) -> Result {
        use StmtKind::*;
        self.stack.check()?;
        let span = statement.span;
        match statement.kind {
            FunctionDef { .. } | AsyncFunctionDef { .. } => self.function(statement)?,
            ClassDef { .. } => self.class(statement)?,
            TypeAlias { name, type_params, value } => self.type_alias(statement, name, type_params, value)?,
            Return { value } => self.return_statement(span, value)?,
            Delete { targets } => self.expressions(targets)?,
            Assign { targets, value, .. } => {
                self.expression(value)?;
                for (index, target) in targets.iter().enumerate() {
                    if index + 1 < targets.len() {
                        self.emit_with(span, Opcode::Copy, 1);
                    }
                    self.expression(target)?;
                }
            }
            AugAssign { target, op, value } => self.augmented_assignment(span, target, op, value)?,
            AnnAssign { target, annotation, value, simple } => {
                self.annotated_assignment(span, target, annotation, value, simple)?;
            }
            Raise { exc, cause } => {
                let operands = [exc, cause].into_iter().map_while(|operand| operand);
                self.expressions(operands.clone())?;
                self.emit_count(span, Opcode::RaiseVarargs, operands.count());
            }
            Assert { test, msg } => self.assertion(span, test, msg)?,
            Import { names } => names.iter().try_for_each(|alias| self.import(span, alias))?,
            ImportFrom { module, names, level } => self.import_from(span, module.unwrap_or_default(), names, level)?,
            Global { .. } | Nonlocal { .. } => {}
            Expr { value } => self.expression_statement(span, value)?,
            Pass => self.emit(span, Opcode::Nop),
            Break => self.break_or_continue(span, true)?,
            Continue => self.break_or_continue(span, false)?,
            _ => {
                let outer = std::mem::replace(&mut self.unit.in_conditional, true);
                self.compound_statement(statement)?;
                self.unit.in_conditional = outer;
            }
        }
        Ok(())
    }

    fn compound_statement(&mut self, statement: &'a Stmt<'a>) -> Result {
        let span = statement.span;
        match statement.kind {
            StmtKind::If { test, body, orelse } => self.if_statement(test, body, orelse),
            StmtKind::While { test, body, orelse } => {
                let (next, [otherwise, exit]) = (self.here(), self.labels());
                self.in_region(span, Region::Loop { next, exit, holds_iterator: false }, |this| {
                    this.jump_if(test, false, otherwise)?;
                    this.statements(body)
                })?;
                self.jump(NOWHERE, Opcode::Jump, next);
                self.place(otherwise);
                self.loop_else(orelse, exit)
            }
            StmtKind::For { target, iter, body, orelse, .. } => {
                let exit = self.for_loop(span, target, iter, body)?;
                self.loop_else(orelse, exit)
            }
            StmtKind::AsyncFor { target, iter, body, orelse, .. } => {
                let exit = self.async_for_loop(span, target, iter, body)?;
                self.loop_else(orelse, exit)
            }
            StmtKind::With { items, body, .. } => self.with_statement(items, body, false),
            StmtKind::AsyncWith { items, body, .. } => self.with_statement(items, body, true),
            StmtKind::Match { subject, cases } => self.match_statement(subject, cases),
            StmtKind::Try { body, handlers, orelse, finalbody } => {
                self.try_statement(Try { span, body, handlers, orelse, is_star: false }, finalbody)
            }
            StmtKind::TryStar { body, handlers, orelse, finalbody } => {
                self.try_statement(Try { span, body, handlers, orelse, is_star: true }, finalbody)
            }
            _ => unreachable!("simple statements are handled by the caller"),
        }
    }

    fn expression_statement(&mut self, span: Span, value: &'a Expr<'a>) -> Result {
        if self.is_interactive && self.outer.is_empty() {
            self.expression(value)?;
            self.emit_with(span, Opcode::CallIntrinsic1, Intrinsic1::Print as u32);
        } else if self.is_constant(value) {
            self.emit(span, Opcode::Nop);
            return Ok(());
        } else {
            self.expression(value)?;
        }
        self.emit(NOWHERE, Opcode::PopTop);
        Ok(())
    }

    fn if_statement(&mut self, test: &'a Expr<'a>, body: &'a [Stmt<'a>], orelse: &'a [Stmt<'a>]) -> Result {
        let [otherwise, end] = self.labels();
        self.jump_if(test, false, otherwise)?;
        self.statements(body)?;
        if !orelse.is_empty() {
            self.jump(NOWHERE, Opcode::JumpNoInterrupt, end);
        }
        self.place(otherwise);
        self.statements(orelse)?;
        self.place(end);
        Ok(())
    }

    fn loop_else(&mut self, orelse: &'a [Stmt<'a>], exit: Label) -> Result {
        self.statements(orelse)?;
        self.place(exit);
        Ok(())
    }

    /// Returns the label that `break` jumps to.
    fn for_loop(
        &mut self,
        span: Span,
        target: &'a Expr<'a>,
        iter: &'a Expr<'a>,
        body: &'a [Stmt<'a>],
    ) -> Result<Label> {
        let [next, exhausted, exit] = self.labels();
        self.in_region(span, Region::Loop { next, exit, holds_iterator: true }, |this| {
            this.expression(iter)?;
            this.emit(iter.span, Opcode::GetIter);
            this.place(next);
            this.jump(iter.span, Opcode::ForIter, exhausted);
            // Keeps the target's line in traces even when storing to it starts on another.
            this.emit(target.span, Opcode::Nop);
            this.expression(target)?;
            this.statements(body)
        })?;
        self.jump(NOWHERE, Opcode::Jump, next);
        self.end_for(exhausted);
        Ok(exit)
    }

    pub(super) fn end_for(&mut self, exhausted: Label) {
        self.place(exhausted);
        self.emit_all(NOWHERE, &[(Opcode::EndFor, 0), (Opcode::PopIter, 0)]);
    }

    fn async_for_loop(
        &mut self,
        span: Span,
        target: &'a Expr<'a>,
        iter: &'a Expr<'a>,
        body: &'a [Stmt<'a>],
    ) -> Result<Label> {
        self.expression(iter)?;
        self.emit(iter.span, Opcode::GetAiter);
        let (next, [exhausted, exit]) = (self.here(), self.labels());
        let send = self.await_next(span, exhausted);
        self.emit(span, Opcode::NotTaken);
        self.in_region(span, Region::Loop { next, exit, holds_iterator: true }, |this| {
            this.expression(target)?;
            this.statements(body)
        })?;
        self.jump(NOWHERE, Opcode::Jump, next);
        self.place(exhausted);
        self.jump(iter.span, Opcode::EndAsyncFor, send);
        Ok(exit)
    }

    /// Awaits the next item of the asynchronous iterator on the stack. Returns the label that `EndAsyncFor` needs.
    pub(super) fn await_next(&mut self, span: Span, exhausted: Label) -> Label {
        self.jump(span, Opcode::SetupFinally, exhausted);
        self.emit(span, Opcode::GetAnext);
        let send = self.delegate(span, ResumePoint::Await);
        self.emit(span, Opcode::PopBlock);
        send
    }

    fn augmented_assignment(&mut self, span: Span, target: &'a Expr<'a>, op: Operator, value: &'a Expr<'a>) -> Result {
        use Opcode::*;
        let at = target.span;
        let operate = |this: &mut Self| {
            this.expression(value)?;
            this.emit_with(span, BinaryOp, binary_op(op).inplace() as u32);
            Ok(())
        };
        match target.kind {
            ExprKind::Name { id, .. } => {
                self.variable(at, id, ExprContext::Load)?;
                operate(self)?;
                self.store(at, id)?;
            }
            ExprKind::Attribute { value: owner, attr, .. } => {
                self.expression(owner)?;
                self.emit_with(at, Copy, 1);
                let at = at_attribute(at, target, attr);
                self.emit_name(at, LoadAttr, attr, 0);
                operate(self)?;
                self.emit_with(at, Swap, 2);
                self.emit_name(at, StoreAttr, attr, 0);
            }
            ExprKind::Subscript { value: owner, slice, .. } => {
                self.expression(owner)?;
                let (load, store): (&[_], &[_]) = if self.index_or_bounds(slice)? {
                    (
                        &[(Copy, 3), (Copy, 3), (Copy, 3), (BinarySlice, 0)],
                        &[(Swap, 4), (Swap, 3), (Swap, 2), (StoreSlice, 0)],
                    )
                } else {
                    (&[(Copy, 2), (Copy, 2), (BinaryOp, SUBSCRIPT)], &[(Swap, 3), (Swap, 2), (StoreSubscr, 0)])
                };
                self.emit_all(at, load);
                operate(self)?;
                self.emit_all(at, store);
            }
            _ => return Err(Error::Malformed("invalid node type for augmented assignment")),
        }
        Ok(())
    }

    fn assertion(&mut self, span: Span, test: &'a Expr<'a>, message: Option<&'a Expr<'a>>) -> Result {
        self.lint_assertion(span, test);
        if self.options.optimize > 0 {
            return Ok(());
        }
        let holds = self.label();
        self.jump_if(test, true, holds)?;
        self.emit_with(span, Opcode::LoadCommonConstant, CommonConstant::AssertionError as u32);
        if let Some(message) = message {
            self.expression(message)?;
            self.emit_with(span, Opcode::Call, 0);
        }
        self.emit_with(test.span, Opcode::RaiseVarargs, 1);
        self.place(holds);
        Ok(())
    }

    fn import(&mut self, span: Span, alias: &'a Alias<'a>) -> Result {
        self.load_const(span, Constant::Int(0));
        self.load_const(span, Constant::None);
        self.emit_name(span, Opcode::ImportName, alias.name, 0);
        let (package, submodules) = alias.name.split_once('.').unzip();
        let (Some(name), Some(submodules)) = (alias.asname, submodules) else {
            return self.store(span, alias.asname.or(package).unwrap_or(alias.name));
        };
        for (index, submodule) in submodules.split('.').enumerate() {
            if index > 0 {
                self.emit_all(span, &[(Opcode::Swap, 2), (Opcode::PopTop, 0)]);
            }
            self.emit_mangled(span, Opcode::ImportFrom, submodule, 0);
        }
        self.store(span, name)?;
        self.emit(span, Opcode::PopTop);
        Ok(())
    }

    fn import_from(&mut self, span: Span, module: &'a str, aliases: &'a [Alias<'a>], level: i32) -> Result {
        self.load_const(span, Constant::Int(level.into()));
        self.load_names(span, aliases.iter().map(|alias| alias.name));
        self.emit_name(span, Opcode::ImportName, module, 0);
        if let [Alias { name: "*", .. }, ..] = aliases {
            self.emit_with(span, Opcode::CallIntrinsic1, Intrinsic1::ImportStar as u32);
            self.emit(NOWHERE, Opcode::PopTop);
            return Ok(());
        }
        for alias in aliases {
            self.emit_name(span, Opcode::ImportFrom, alias.name, 0);
            self.store(span, alias.asname.unwrap_or(alias.name))?;
        }
        self.emit(span, Opcode::PopTop);
        Ok(())
    }
}
