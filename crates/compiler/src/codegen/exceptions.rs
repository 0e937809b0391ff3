//! `try` and `with`.
//!
//! A `Setup…` pseudo-instruction protects the code up to the matching `PopBlock`; neither survives assembly.

use taipan_ast::{ExceptHandler, WithItem};
use taipan_bytecode::Opcode::*;
use taipan_bytecode::{Awaited, Intrinsic1, Intrinsic2, SpecialMethod};

use super::unwind::Region;
use super::*;

/// The parts of a `try` statement other than its `finally` block.
#[derive(Clone, Copy)]
pub(super) struct Try<'a> {
    pub span: Span,
    pub body: &'a [Stmt<'a>],
    pub handlers: &'a [ExceptHandler<'a>],
    pub orelse: &'a [Stmt<'a>],
    pub is_star: bool,
}

impl<'a> Generator<'a, '_> {
    pub(super) fn try_statement(&mut self, parts: Try<'a>, finally: &'a [Stmt<'a>]) -> Result {
        if finally.is_empty() {
            return self.try_except(parts);
        }
        let [raised, cleanup, exit] = self.labels();
        self.jump(parts.span, SetupFinally, raised);
        self.in_region(parts.span, Region::Try { finally: Some(finally) }, |this| {
            if parts.handlers.is_empty() { this.statements(parts.body) } else { this.try_except(parts) }
        })?;
        self.emit(NOWHERE, PopBlock);
        self.statements(finally)?;
        self.jump(NOWHERE, JumpNoInterrupt, exit);

        self.start_handling(NOWHERE, raised, cleanup);
        let warned = self.warnings.len();
        self.in_region(NOWHERE, Region::Finally, |this| this.statements(finally))?;
        self.warnings.truncate(warned);
        self.emit_with(NOWHERE, Reraise, 0);
        self.abandon_handling(cleanup);
        self.place(exit);
        Ok(())
    }

    /// Makes the raised exception the one being handled, keeping the previous one beneath it.
    fn start_handling(&mut self, span: Span, raised: Label, cleanup: Label) {
        self.place(raised);
        self.jump(span, SetupCleanup, cleanup);
        self.emit(span, PushExcInfo);
    }

    /// Restores the previous exception when handling one raises another.
    fn abandon_handling(&mut self, cleanup: Label) {
        self.place(cleanup);
        self.emit_all(NOWHERE, &[(Copy, 3), (PopExcept, 0), (Reraise, 1)]);
    }

    fn try_except(&mut self, Try { span, body, handlers, orelse, is_star }: Try<'a>) -> Result {
        let [raised, cleanup, otherwise, end] = self.labels();
        self.jump(span, SetupFinally, raised);
        self.in_region(span, Region::Try { finally: None }, |this| this.statements(body))?;
        self.emit(NOWHERE, PopBlock);
        if !is_star {
            self.statements(orelse)?;
        }
        self.jump(NOWHERE, JumpNoInterrupt, otherwise);

        self.start_handling(NOWHERE, raised, cleanup);
        if is_star {
            self.in_region(span, Region::GroupHandlers, |this| this.group_handlers(handlers, end))?;
        } else {
            self.in_region(span, Region::Plain, |this| this.handlers(handlers, end))?;
        }
        self.emit_with(NOWHERE, Reraise, 0);
        self.abandon_handling(cleanup);

        self.place(otherwise);
        if is_star {
            self.statements(orelse)?;
        }
        self.place(end);
        Ok(())
    }

    fn handlers(&mut self, handlers: &'a [ExceptHandler<'a>], end: Label) -> Result {
        for (index, &ExceptHandler { r#type, name, body, span }) in handlers.iter().enumerate() {
            let [next, failed] = self.labels();
            if let Some(class) = r#type {
                self.expression(class)?;
                self.emit(span, CheckExcMatch);
                self.jump(span, PopJumpIfFalse, next);
            } else if index + 1 < handlers.len() {
                return syntax_error(span, "default 'except:' must be last");
            }
            self.store_or_pop(span, name)?;
            if name.is_some() {
                self.jump(span, SetupCleanup, failed);
            }
            self.in_region(span, Region::Handler(name), |this| this.statements(body))?;
            if name.is_some() {
                self.emit(NOWHERE, PopBlock);
            }
            self.emit_all(NOWHERE, &[(PopBlock, 0), (PopExcept, 0)]);
            self.unbind(NOWHERE, name)?;
            self.jump(NOWHERE, JumpNoInterrupt, end);
            if name.is_some() {
                self.place(failed);
                self.unbind(NOWHERE, name)?;
                self.emit_with(NOWHERE, Reraise, 1);
            }
            self.place(next);
        }
        Ok(())
    }

    /// Between clauses the stack holds the original group, a list of what the clauses raised, and the unmatched rest.
    /// This ends with what is to be raised on top, unless that is nothing and it has jumped to `end`.
    fn group_handlers(&mut self, handlers: &'a [ExceptHandler<'a>], end: Label) -> Result {
        for (index, &ExceptHandler { r#type, name, body, span }) in handlers.iter().enumerate() {
            let [failed, finished, unmatched, next] = self.labels();
            if index == 0 {
                self.emit_all(span, &[(BuildList, 0), (Copy, 2)]);
            }
            if let Some(class) = r#type {
                self.expression(class)?;
                self.emit_all(span, &[(CheckEgMatch, 0), (Copy, 1), (PopJumpIfNone, unmatched.0)]);
            }
            self.store_or_pop(span, name)?;
            self.jump(span, SetupCleanup, failed);
            self.in_region(span, Region::Handler(name), |this| this.statements(body))?;
            self.emit(NOWHERE, PopBlock);
            self.unbind(NOWHERE, name)?;
            self.jump(NOWHERE, JumpNoInterrupt, finished);

            self.place(failed);
            self.unbind(NOWHERE, name)?;
            self.emit_all(NOWHERE, &[(ListAppend, 3), (PopTop, 0), (JumpNoInterrupt, next.0)]);
            self.place(finished);
            self.emit_all(NOWHERE, &[(Nop, 0), (JumpNoInterrupt, next.0)]);
            self.place(unmatched);
            self.emit(span, PopTop);
            self.place(next);
        }
        let [combine, reraise] = self.labels();
        self.emit_all(NOWHERE, &[(ListAppend, 1), (JumpNoInterrupt, combine.0)]);
        self.place(combine);
        self.emit_with(NOWHERE, CallIntrinsic2, Intrinsic2::PrepReraiseStar as u32);
        self.emit_all(NOWHERE, &[(Copy, 1), (PopJumpIfNotNone, reraise.0)]);
        self.emit_all(NOWHERE, &[(PopTop, 0), (PopBlock, 0), (PopExcept, 0), (JumpNoInterrupt, end.0)]);
        self.place(reraise);
        self.emit_all(NOWHERE, &[(PopBlock, 0), (Swap, 2), (PopExcept, 0)]);
        Ok(())
    }

    fn store_or_pop(&mut self, span: Span, name: Option<&'a str>) -> Result {
        match name {
            Some(name) => self.store(span, name)?,
            None => self.emit(span, PopTop),
        }
        Ok(())
    }

    pub(super) fn with_statement(&mut self, items: &'a [WithItem<'a>], body: &'a [Stmt<'a>], is_async: bool) -> Result {
        use SpecialMethod::*;
        let Some((item, rest)) = items.split_first() else {
            return self.statements(body);
        };
        let span = item.context_expr.span;
        let (enter, leave) = if is_async { (AsyncEnter, AsyncExit) } else { (Enter, Exit) };
        let [raised, cleanup, suppressed, exit] = self.labels();
        self.expression(item.context_expr)?;
        self.emit_all(span, &[(Copy, 1), (LoadSpecial, leave as u32), (Swap, 2), (Swap, 3)]);
        self.emit_all(span, &[(LoadSpecial, enter as u32), (Call, 0)]);
        if is_async {
            self.await_top(span, Awaited::AsyncEnter);
        }
        self.jump(span, SetupWith, raised);
        self.in_region(span, Region::With { span, is_async }, |this| {
            match item.optional_vars {
                Some(target) => this.expression(target)?,
                None => this.emit(span, PopTop),
            }
            this.with_statement(rest, body, is_async)
        })?;
        self.emit(if is_async { span } else { NOWHERE }, PopBlock);
        self.exit_context(span, is_async);
        self.jump(span, Jump, exit);

        self.start_handling(span, raised, cleanup);
        self.emit(span, WithExceptStart);
        if is_async {
            self.await_top(span, Awaited::AsyncExit);
        }
        self.branch(NOWHERE, true, suppressed);
        self.emit_with(NOWHERE, Reraise, 2);
        self.place(suppressed);
        self.emit_all(NOWHERE, &[(PopTop, 0), (PopBlock, 0), (PopExcept, 0), (PopTop, 0), (PopTop, 0), (PopTop, 0)]);
        self.jump(NOWHERE, JumpNoInterrupt, exit);
        self.abandon_handling(cleanup);
        self.place(exit);
        Ok(())
    }

    /// Calls the `__exit__` or `__aexit__` on the stack to say that nothing was raised.
    pub(super) fn exit_context(&mut self, span: Span, is_async: bool) {
        for _ in 0..3 {
            self.load_const(span, Constant::None);
        }
        self.emit_with(span, Call, 3);
        if is_async {
            self.await_top(span, Awaited::AsyncExit);
        }
        self.emit(span, PopTop);
    }

    /// Ends a generator's or coroutine's code, and wraps it all so that a `StopIteration` cannot escape.
    pub(super) fn guard_against_stop_iteration(&mut self) {
        self.load_const(NOWHERE, Constant::None);
        self.emit(NOWHERE, ReturnValue);
        let handler = self.here();
        self.emit_all(NOWHERE, &[(CallIntrinsic1, Intrinsic1::StopIterationError as u32), (Reraise, 1)]);
        self.jump(NOWHERE, SetupCleanup, handler);
        self.hoist(1, 0);
    }

    /// Moves the last `count` instructions, at which no label may point, to `position`, which no label may precede.
    pub(super) fn hoist(&mut self, count: usize, position: usize) {
        self.unit.code.instructions[position..].rotate_right(count);
        for offset in &mut self.unit.code.labels {
            *offset = offset.saturating_add(count as u32);
        }
    }
}
