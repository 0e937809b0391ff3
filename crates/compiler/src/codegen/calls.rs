//! Calls, with the shortcuts for methods, `super()` and reductions of generator expressions.

use taipan_ast::{Expr, ExprContext, ExprKind, Keyword};
use taipan_bytecode::Opcode::*;
use taipan_bytecode::{CommonConstant, Intrinsic1};

use super::displays::{Display, starred};
use super::expressions::at_attribute;
use super::*;
use crate::symbols::{CLASS_CELL, ScopeKey, address};

/// Set in `LoadSuperAttr`'s argument when `super` was given its two arguments.
const EXPLICIT_SUPER: u32 = 2;

fn unpacks(args: &[Expr], keywords: &[Keyword]) -> bool {
    args.iter().any(|arg| starred(arg).is_some()) || keywords.iter().any(|keyword| keyword.arg.is_none())
}

pub(super) fn check_keywords(keywords: &[Keyword]) -> Result {
    if keywords.len() < 2 {
        return Ok(());
    }
    let mut seen = IndexSet::default();
    let named = keywords.iter().filter_map(|keyword| Some((keyword.arg?, keyword.span)));
    let repeats = named.filter_map(|(name, span)| match seen.insert_full(name) {
        (first, false) => Some((first, name, span)),
        _ => None,
    });
    match repeats.min_by_key(|&(first, ..)| first) {
        Some((_, name, span)) => syntax_error(span, format!("keyword argument repeated: {name}")),
        None => Ok(()),
    }
}

impl<'a> Generator<'a, '_> {
    pub(super) fn call(
        &mut self,
        span: Span,
        callee: &'a Expr<'a>,
        args: &'a [Expr<'a>],
        keywords: &'a [Keyword<'a>],
    ) -> Result {
        check_keywords(keywords)?;
        if let ExprKind::Attribute { value: owner, attr, ctx: ExprContext::Load } = callee.kind
            && args.len() + keywords.len() + usize::from(!keywords.is_empty()) < STACK_GUIDELINE
            && !unpacks(args, keywords)
            && !self.is_imported(owner)
        {
            self.load_attribute(callee, owner, attr, true)?;
            self.expressions(args)?;
            let names_at = at_attribute(callee.span, callee, attr);
            return self.call_with_keywords(at_attribute(span, callee, attr), names_at, args.len(), keywords);
        }
        self.lint_callee(callee);
        self.expression(callee)?;
        let end = self.reduction(callee, args, keywords)?;
        self.emit(callee.span, PushNull);
        self.call_with(span, 0, args, None, keywords)?;
        if let Some(end) = end {
            self.place(end);
        }
        Ok(())
    }

    /// What the module imports is most likely a module, whose attributes are no methods.
    fn is_imported(&self, owner: &Expr) -> bool {
        matches!(owner.kind, ExprKind::Name { id, .. }
            if self.table[ScopeId::MODULE].symbol(id).usage.contains(Usage::IMPORTED))
    }

    /// Pushes an attribute or, `as_method`, a callable and what to pass as its first argument.
    pub(super) fn load_attribute(
        &mut self,
        whole: &'a Expr<'a>,
        owner: &'a Expr<'a>,
        name: &'a str,
        as_method: bool,
    ) -> Result {
        let at_name = at_attribute(whole.span, whole, name);
        if let ExprKind::Call { func, args, keywords: [] } = owner.kind
            && name != CLASS_CELL
            && self.is_plain_super(func, args)
        {
            self.expression(func)?;
            self.expressions(args)?;
            if args.is_empty() {
                self.load(owner.span, CLASS_CELL)?;
                self.load(owner.span, self.unit.header.locals[0])?;
            }
            let explicit = if args.is_empty() { 0 } else { EXPLICIT_SUPER };
            self.emit_name(whole.span, LoadSuperAttr, name, explicit | u32::from(as_method));
            self.emit(at_name, Nop);
        } else {
            self.expression(owner)?;
            self.emit_name(at_name, LoadAttr, name, as_method.into());
        }
        Ok(())
    }

    /// Whether this calls a `super` that the source does not rebind, with arguments that are known.
    fn is_plain_super(&self, callee: &Expr, args: &[Expr]) -> bool {
        let arity = self.unit.header.arity;
        matches!(callee.kind, ExprKind::Name { id: "super", .. })
            && self.scope().symbol("super").binding == Binding::ImplicitGlobal
            && self.table[ScopeId::MODULE].symbol("super").binding == Binding::Unknown
            && match args {
                [] => {
                    arity.positional_only + arity.positional_or_keyword > 0
                        && self.captured_binding(CLASS_CELL) == Binding::Free
                }
                [_, _] => !unpacks(args, &[]),
                _ => false,
            }
    }

    /// For `all`, `any` or `tuple` of a generator expression, emits a loop that runs if the callee on the stack is the
    /// built-in. Returns the label that the loop ends at, to be placed after the ordinary call.
    fn reduction(&mut self, callee: &'a Expr<'a>, args: &'a [Expr<'a>], keywords: &[Keyword]) -> Result<Option<Label>> {
        let (ExprKind::Name { id, .. }, [generator @ Expr { kind: ExprKind::GeneratorExp { .. }, .. }], []) =
            (callee.kind, args, keywords)
        else {
            return Ok(None);
        };
        let (builtin, if_exhausted) = match id {
            _ if self.table[self.table.scope_of(ScopeKey::Body(address(generator)))].is_coroutine => return Ok(None),
            "all" => (CommonConstant::All, Some(true)),
            "any" => (CommonConstant::Any, Some(false)),
            "tuple" => (CommonConstant::Tuple, None),
            _ => return Ok(None),
        };
        let (span, [next, exhausted, rebound, end]) = (callee.span, self.labels());
        self.emit_all(span, &[(Copy, 1), (LoadCommonConstant, builtin as u32), (IsOp, 0)]);
        self.emit_all(span, &[(PopJumpIfFalse, rebound.0), (PopTop, 0)]);
        if if_exhausted.is_none() {
            self.emit_with(span, BuildList, 0);
        }
        self.expression(generator)?;
        self.place(next);
        self.jump(span, ForIter, exhausted);
        match if_exhausted {
            Some(result) => self.branch(span, result, next),
            None => self.emit_all(span, &[(ListAppend, 2), (Jump, next.0)]),
        }
        self.emit(NOWHERE, PopIter);
        if let Some(result) = if_exhausted {
            self.load_const(span, Constant::Bool(!result));
        }
        self.jump(span, Jump, end);
        self.end_for(exhausted);
        match if_exhausted {
            Some(result) => self.load_const(span, Constant::Bool(result)),
            None => self.emit_with(span, CallIntrinsic1, Intrinsic1::ListToTuple as u32),
        }
        self.jump(span, Jump, end);
        self.place(rebound);
        Ok(Some(end))
    }

    /// Calls with `pushed` arguments that are on the stack, then `args`, then the variable `last`, then `keywords`.
    pub(super) fn call_with(
        &mut self,
        span: Span,
        pushed: usize,
        args: &'a [Expr<'a>],
        last: Option<&'a str>,
        keywords: &'a [Keyword<'a>],
    ) -> Result {
        if args.len() + keywords.len() * 2 <= STACK_GUIDELINE && !unpacks(args, keywords) {
            self.expressions(args)?;
            last.map_or(Ok(()), |name| self.load(span, name))?;
            return self.call_with_keywords(span, span, pushed + args.len() + usize::from(last.is_some()), keywords);
        }
        match args {
            [Expr { kind: ExprKind::Starred { value, .. }, .. }] if pushed == 0 => self.expression(value)?,
            _ => self.display(span, Display::Tuple, args, pushed, last)?,
        }
        self.keyword_dict(span, keywords)?;
        self.emit(span, CallFunctionEx);
        Ok(())
    }

    fn call_with_keywords(&mut self, span: Span, names_at: Span, pushed: usize, keywords: &'a [Keyword<'a>]) -> Result {
        if keywords.is_empty() {
            self.emit_count(span, Call, pushed);
            return Ok(());
        }
        self.expressions(keywords.iter().map(|keyword| keyword.value))?;
        self.load_names(names_at, keywords.iter().filter_map(|keyword| keyword.arg));
        self.emit_count(span, CallKw, pushed + keywords.len());
        Ok(())
    }

    fn keyword_dict(&mut self, span: Span, keywords: &'a [Keyword<'a>]) -> Result {
        if keywords.is_empty() {
            self.emit(span, PushNull);
        }
        for (index, run) in keywords.chunk_by(|a, b| a.arg.is_some() && b.arg.is_some()).enumerate() {
            let is_unpacked = run[0].arg.is_none();
            if is_unpacked {
                if index == 0 {
                    self.emit_with(span, BuildMap, 0);
                }
                self.expression(run[0].value)?;
            } else {
                self.pairs(span, NOWHERE, run.len(), |this, index| {
                    this.load_const(span, run[index].arg.unwrap_or_default().into());
                    this.expression(run[index].value)
                })?;
            }
            if is_unpacked || index > 0 {
                self.emit_with(span, DictMerge, 1);
            }
        }
        Ok(())
    }
}
