//! The first pass over expressions.

use taipan_ast::{Comprehension, Expr, ExprContext, ExprKind, Keyword, Span};

use super::collect::{Collector, Context, check_assignable};
use super::*;
use crate::Error;
use crate::diagnostics::syntax_error;

impl ComprehensionKind {
    /// The name of its code object.
    pub(crate) fn name(self) -> &'static str {
        ["<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"][self as usize]
    }

    fn description(self) -> &'static str {
        ["list comprehension", "set comprehension", "dict comprehension", "generator expression"][self as usize]
    }
}

impl<'a> Collector<'a, '_> {
    pub fn expressions(&mut self, expressions: impl IntoIterator<Item = &'a Expr<'a>>) -> Result {
        expressions.into_iter().try_for_each(|expression| self.expression(expression))
    }

    pub fn expression(&mut self, expression: &'a Expr<'a>) -> Result {
        use ExprKind::*;
        self.stack.check()?;
        let span = expression.span;
        match expression.kind {
            Name { id, ctx } => self.name(id, ctx, span),
            Constant { .. } => Ok(()),
            Attribute { value, attr, ctx } => {
                check_access(attr, ctx, span)?;
                self.expression(value)
            }
            Call { func, args, keywords } => {
                self.expression(func)?;
                self.arguments(args, keywords)
            }
            BoolOp { values: items, .. }
            | JoinedStr { values: items }
            | TemplateStr { values: items }
            | Set { elts: items }
            | List { elts: items, .. }
            | Tuple { elts: items, .. } => self.expressions(items),
            BinOp { left, right, .. } | Subscript { value: left, slice: right, .. } => {
                self.expression(left)?;
                self.expression(right)
            }
            UnaryOp { operand: value, .. } | Starred { value, .. } => self.expression(value),
            IfExp { test, body, orelse } => self.expressions([test, body, orelse]),
            Dict { keys, values } => self.expressions(keys.iter().flatten().copied().chain(values)),
            Compare { left, comparators, .. } => self.expressions([left].into_iter().chain(comparators)),
            FormattedValue { value, format_spec, .. } | Interpolation { value, format_spec, .. } => {
                self.expressions([value].into_iter().chain(format_spec))
            }
            Slice { lower, upper, step } => self.expressions([lower, upper, step].into_iter().flatten()),
            NamedExpr { target, value } => self.named_expression(target, value, span),
            Lambda { args, body } => {
                self.defaults(args)?;
                self.open(ScopeKey::Body(address(expression)), ("lambda", ScopeKind::Function, span), |this| {
                    this.parameters(args)?;
                    this.expression(body)
                })?;
                Ok(())
            }
            ListComp { elt, generators } => self.comprehension(expression, ComprehensionKind::List, generators, &[elt]),
            SetComp { elt, generators } => self.comprehension(expression, ComprehensionKind::Set, generators, &[elt]),
            DictComp { key, value, generators } => {
                self.comprehension(expression, ComprehensionKind::Dict, generators, &[value, key])
            }
            GeneratorExp { elt, generators } => {
                self.comprehension(expression, ComprehensionKind::Generator, generators, &[elt])
            }
            Yield { value } => self.suspension(value, span),
            YieldFrom { value } => self.suspension(Some(value), span),
            Await { value } => self.awaited(value, span),
        }
    }

    pub fn arguments(&mut self, positional: &'a [Expr<'a>], keywords: &'a [Keyword<'a>]) -> Result {
        self.expressions(positional)?;
        keywords.iter().try_for_each(|keyword| check_assignable(keyword.arg.unwrap_or_default(), keyword.span))?;
        self.expressions(keywords.iter().map(|keyword| keyword.value))
    }

    fn name(&mut self, name: &'a str, access: ExprContext, span: Span) -> Result {
        check_access(name, access, span)?;
        // `__debug__` is read at compile time.
        if self.context.unevaluated || name == "__debug__" {
            return Ok(());
        }
        if access != ExprContext::Load {
            return self.note(name, Usage::ASSIGNED, span);
        }
        self.note(name, Usage::READ, span)?;
        if name == "super" && self.scope().kind.is_function_like() {
            self.note(CLASS_CELL, Usage::READ, span)?;
        }
        Ok(())
    }

    /// Refuses `construct` in the scopes that are evaluated lazily or out of sight.
    fn forbid_in_type_scope(&mut self, construct: &str, span: Span) -> Result {
        let place = match self.scope().kind {
            ScopeKind::Annotation => "an annotation",
            ScopeKind::TypeVariable => self.context.type_variable_part,
            ScopeKind::TypeAlias => "a type alias",
            ScopeKind::TypeParameters => "the definition of a generic",
            _ => return Ok(()),
        };
        syntax_error(span, format!("{construct} cannot be used within {place}"))
    }

    fn suspension(&mut self, value: Option<&'a Expr<'a>>, span: Span) -> Result {
        self.forbid_in_type_scope("yield expression", span)?;
        self.expressions(value)?;
        self.scope().is_generator = true;
        match self.scope().comprehension {
            Some(kind) => syntax_error(span, format!("'yield' inside {}", kind.description())),
            None => Ok(()),
        }
    }

    fn awaited(&mut self, value: &'a Expr<'a>, span: Span) -> Result {
        self.forbid_in_type_scope("await expression", span)?;
        if !self.may_await() {
            let in_function = self.scope().kind.is_function_like();
            let message = if in_function { "'await' outside async function" } else { "'await' outside function" };
            return syntax_error(span, message);
        }
        self.expression(value)?;
        self.scope().is_coroutine = true;
        Ok(())
    }

    /// A comprehension may always await; whether it is itself in the right place is checked at its end.
    fn may_await(&mut self) -> bool {
        self.is_async_function() || self.scope().comprehension.is_some() || self.allows_top_level_await()
    }

    fn named_expression(&mut self, target: &'a Expr<'a>, value: &'a Expr<'a>, span: Span) -> Result {
        self.forbid_in_type_scope("named expression", span)?;
        if self.context.in_comprehension_iterable {
            return syntax_error(span, "assignment expression cannot be used in a comprehension iterable expression");
        }
        if self.scope().comprehension.is_some() {
            let ExprKind::Name { id, .. } = target.kind else {
                return Err(Error::Malformed("NamedExpr target must be a Name"));
            };
            self.bind_outside_comprehension(id, target.span)?;
        }
        self.expressions([value, target])
    }

    /// Binds the target of `:=` in the nearest scope that is no comprehension.
    fn bind_outside_comprehension(&mut self, name: &'a str, span: Span) -> Result {
        let mut next = Some(self.current);
        while let Some(id) = next {
            let (scope, usage) = (&self.table[id], self.usage_in(id, name));
            next = scope.parent;
            let place = match scope.kind {
                ScopeKind::Function if scope.comprehension.is_some() => {
                    if usage.contains(Usage::ITERATION_VARIABLE | Usage::ASSIGNED) {
                        let message =
                            format!("assignment expression cannot rebind comprehension iteration variable '{name}'");
                        return syntax_error(span, message);
                    }
                    continue;
                }
                ScopeKind::Function => {
                    let declared = if usage.contains(Usage::GLOBAL) { Usage::GLOBAL } else { Usage::NONLOCAL };
                    self.declare(name, declared, span)?;
                    return self.note_in(id, name, Usage::ASSIGNED, span);
                }
                ScopeKind::Module => return self.declare(name, Usage::GLOBAL, span),
                ScopeKind::Annotation => continue,
                ScopeKind::Class => "in a class body",
                ScopeKind::TypeParameters => "within the definition of a generic",
                ScopeKind::TypeAlias => "in a type alias",
                ScopeKind::TypeVariable => "in a TypeVar bound",
            };
            return syntax_error(span, format!("assignment expression within a comprehension cannot be used {place}"));
        }
        unreachable!("every scope lies in the module")
    }

    fn comprehension(
        &mut self,
        expression: &'a Expr<'a>,
        kind: ComprehensionKind,
        clauses: &'a [Comprehension<'a>],
        results: &[&'a Expr<'a>],
    ) -> Result {
        let span = expression.span;
        let outermost = clauses.first().ok_or(Error::Malformed("comprehension with no generators"))?;
        self.iterable(outermost.iter)?;
        let header = (kind.name().trim_matches(['<', '>']), ScopeKind::Function, span);
        let scope = self.open(ScopeKey::Body(address(expression)), header, |this| {
            this.scope().comprehension = Some(kind);
            this.note(".0", Usage::PARAMETER, span)?;
            for (index, clause) in clauses.iter().enumerate() {
                let context = Context { in_iteration_target: true, ..this.context };
                this.with_context(context, |this| this.expression(clause.target))?;
                if index > 0 {
                    this.iterable(clause.iter)?;
                }
                this.expressions(clause.ifs)?;
                this.scope().is_coroutine |= clause.is_async;
            }
            this.expressions(results.iter().copied())?;
            this.scope().is_generator = kind == ComprehensionKind::Generator;
            Ok(())
        })?;
        if self.table[scope].is_coroutine && kind != ComprehensionKind::Generator {
            if !self.may_await() {
                return syntax_error(span, "asynchronous comprehension outside of an asynchronous function");
            }
            self.scope().is_coroutine = true;
        }
        Ok(())
    }

    fn iterable(&mut self, iterable: &'a Expr<'a>) -> Result {
        self.with_context(Context { in_comprehension_iterable: true, ..self.context }, |this| this.expression(iterable))
    }
}

fn check_access(name: &str, access: ExprContext, span: Span) -> Result {
    match access {
        ExprContext::Store => check_assignable(name, span),
        ExprContext::Del if name == "__debug__" => syntax_error(span, "cannot delete __debug__"),
        _ => Ok(()),
    }
}
