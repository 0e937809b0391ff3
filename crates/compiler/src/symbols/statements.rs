//! The first pass over statements, definitions and patterns.

use taipan_ast::{
    Alias, Arg, Arguments, Expr, ExprKind, Pattern, PatternKind, Span, Stmt, StmtKind, TypeParam, TypeParamKind,
};

use super::collect::{Collector, Context, check_assignable};
use super::*;
use crate::diagnostics::syntax_error;

impl<'a> Collector<'a, '_> {
    pub fn statements(&mut self, body: &'a [Stmt<'a>]) -> Result {
        body.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &'a Stmt<'a>) -> Result {
        use StmtKind::*;
        self.stack.check()?;
        let span = statement.span;
        match statement.kind {
            FunctionDef { .. } | AsyncFunctionDef { .. } => self.function(statement),
            ClassDef { .. } => self.class(statement),
            TypeAlias { name, type_params, value } => self.type_alias(statement, name, type_params, value),
            Return { value } => self.expressions(value),
            Delete { targets } => self.expressions(targets),
            Assign { targets, value, .. } => self.expressions(targets.iter().chain([value])),
            AugAssign { target, value, .. } => self.expressions([target, value]),
            AnnAssign { target, annotation, value, simple } => {
                self.annotated_target(target, simple, value.is_some(), span)?;
                self.variable_annotation(annotation)?;
                self.expressions(value)
            }
            Raise { exc, cause } => self.expressions(exc.into_iter().chain(cause)),
            Assert { test, msg } => self.expressions([test].into_iter().chain(msg)),
            Import { names } => self.imports(names),
            ImportFrom { module, names, level } => {
                self.imports(names)?;
                let is_future = module == Some("__future__") && level == 0;
                if is_future { self.table.features.check_placement(statement) } else { Ok(()) }
            }
            Global { names } => names.iter().try_for_each(|name| self.declaration(name, Usage::GLOBAL, span)),
            Nonlocal { names } => names.iter().try_for_each(|name| self.declaration(name, Usage::NONLOCAL, span)),
            Expr { value } => self.expression(value),
            Pass | Break | Continue => Ok(()),
            _ => self.with_context(Context { conditional: true, ..self.context }, |this| this.compound(statement)),
        }
    }

    fn compound(&mut self, statement: &'a Stmt<'a>) -> Result {
        use StmtKind::*;
        match statement.kind {
            AsyncFor { .. } => self.require_async("async for", statement.span)?,
            AsyncWith { .. } => self.require_async("async with", statement.span)?,
            _ => {}
        }
        match statement.kind {
            For { target, iter, body, orelse, .. } | AsyncFor { target, iter, body, orelse, .. } => {
                self.expressions([target, iter])?;
                self.statements(body)?;
                self.statements(orelse)
            }
            While { test, body, orelse } | If { test, body, orelse } => {
                self.expression(test)?;
                self.statements(body)?;
                self.statements(orelse)
            }
            With { items, body, .. } | AsyncWith { items, body, .. } => {
                for item in items {
                    self.expressions([item.context_expr].into_iter().chain(item.optional_vars))?;
                }
                self.statements(body)
            }
            Match { subject, cases } => {
                self.expression(subject)?;
                cases.iter().try_for_each(|case| {
                    self.pattern(case.pattern)?;
                    self.expressions(case.guard)?;
                    self.statements(case.body)
                })
            }
            Try { body, handlers, orelse, finalbody } | TryStar { body, handlers, orelse, finalbody } => {
                self.statements(body)?;
                for handler in handlers {
                    self.expressions(handler.r#type)?;
                    self.bind(handler.name, handler.span)?;
                    self.statements(handler.body)?;
                }
                self.statements(orelse)?;
                self.statements(finalbody)
            }
            _ => unreachable!("simple statements are handled by the caller"),
        }
    }

    fn require_async(&mut self, construct: &str, span: Span) -> Result {
        if self.allows_top_level_await() {
            self.scope().is_coroutine = true;
        }
        if !self.scope().is_coroutine {
            return syntax_error(span, format!("'{construct}' outside async function"));
        }
        Ok(())
    }

    fn bind(&mut self, name: Option<&'a str>, span: Span) -> Result {
        name.map_or(Ok(()), |name| self.note(name, Usage::ASSIGNED, span))
    }

    fn imports(&mut self, aliases: &'a [Alias<'a>]) -> Result {
        for alias in aliases {
            let name = alias.asname.unwrap_or(alias.name);
            if name != "*" {
                self.note(name.split_once('.').map_or(name, |(package, _)| package), Usage::IMPORTED, alias.span)?;
            } else if self.current != ScopeId::MODULE {
                return syntax_error(alias.span, "import * only allowed at module level");
            }
        }
        Ok(())
    }

    fn declaration(&mut self, name: &'a str, usage: Usage, span: Span) -> Result {
        let keyword = if usage == Usage::GLOBAL { "global" } else { "nonlocal" };
        let earlier = self.usage_in(self.current, name);
        let message = if earlier.contains(Usage::PARAMETER) {
            format!("name '{name}' is parameter and {keyword}")
        } else if earlier.contains(Usage::READ) {
            format!("name '{name}' is used prior to {keyword} declaration")
        } else if earlier.contains(Usage::ANNOTATED) {
            format!("annotated name '{name}' can't be {keyword}")
        } else if earlier.contains(Usage::ASSIGNED) {
            format!("name '{name}' is assigned to before {keyword} declaration")
        } else {
            return self.declare(name, usage, span);
        };
        syntax_error(span, message)
    }

    fn annotated_target(&mut self, target: &'a Expr<'a>, simple: bool, has_value: bool, span: Span) -> Result {
        self.scope().has_annotations = true;
        let ExprKind::Name { id, .. } = target.kind else {
            return self.expression(target);
        };
        if !simple {
            return self.bind(has_value.then_some(id), target.span);
        }
        let earlier = self.usage_in(self.current, id);
        if earlier.intersects(Usage::GLOBAL | Usage::NONLOCAL) && self.current != ScopeId::MODULE {
            let keyword = if earlier.contains(Usage::GLOBAL) { "global" } else { "nonlocal" };
            return syntax_error(span, format!("annotated name '{id}' can't be {keyword}"));
        }
        self.note(id, Usage::ANNOTATED | Usage::ASSIGNED, target.span)
    }

    fn variable_annotation(&mut self, annotation: &'a Expr<'a>) -> Result {
        let (kind, span) = (self.scope().kind, annotation.span);
        // A module's annotations can be asked for while it is still running, so any of them may be yet to come.
        if kind == ScopeKind::Module || (kind == ScopeKind::Class && self.context.conditional) {
            self.scope().supply(EXECUTED_ANNOTATIONS);
            self.note(EXECUTED_ANNOTATIONS, Usage::READ, span)?;
        }
        let scope = match self.scope().annotations {
            Some(scope) => scope,
            None => self.new_scope("__annotate__", ScopeKind::Annotation, span),
        };
        self.scope().annotations = Some(scope);
        let in_class = kind == ScopeKind::Class && !self.table.features.quotes_annotations();
        self.within(scope, |this| {
            this.see_class_if(in_class, span)?;
            this.context.unevaluated = kind == ScopeKind::Function;
            this.expression(annotation)
        })
    }

    fn function(&mut self, statement: &'a Stmt<'a>) -> Result {
        let (StmtKind::FunctionDef { name, args, body, decorator_list, returns, type_params, .. }
        | StmtKind::AsyncFunctionDef { name, args, body, decorator_list, returns, type_params, .. }) = statement.kind
        else {
            unreachable!("the caller matched a function")
        };
        let span = statement.span;
        self.note(name, Usage::ASSIGNED, span)?;
        self.defaults(args)?;
        self.expressions(decorator_list)?;
        self.generic(statement, name, type_params, |this| {
            this.signature(statement, args, returns)?;
            this.open(ScopeKey::Body(address(statement)), (name, ScopeKind::Function, span), |this| {
                this.scope().is_coroutine = matches!(statement.kind, StmtKind::AsyncFunctionDef { .. });
                this.parameters(args)?;
                this.statements(body)
            })?;
            Ok(())
        })
    }

    pub fn defaults(&mut self, args: &'a Arguments<'a>) -> Result {
        self.expressions(args.defaults.iter().chain(args.kw_defaults.iter().flatten().copied()))
    }

    pub fn parameters(&mut self, args: &'a Arguments<'a>) -> Result {
        let named = [args.posonlyargs, args.args, args.kwonlyargs].into_iter().flatten();
        named.chain(args.vararg).chain(args.kwarg).try_for_each(|arg| self.note(arg.arg, Usage::PARAMETER, arg.span))
    }

    fn signature(&mut self, function: &'a Stmt<'a>, args: &'a Arguments<'a>, returns: Option<&'a Expr<'a>>) -> Result {
        let in_class = self.scope().sees_class || self.scope().kind == ScopeKind::Class;
        let header = ("__annotate__", ScopeKind::Annotation, function.span);
        self.open(ScopeKey::Signature(address(function)), header, |this| {
            this.see_class_if(in_class, function.span)?;
            let parameters = args.posonlyargs.iter().chain(args.args).chain(args.vararg).chain(args.kwarg);
            for annotation in parameters.chain(args.kwonlyargs).filter_map(|arg: &Arg| arg.annotation).chain(returns) {
                this.scope().has_annotations = true;
                this.expression(annotation)?;
            }
            Ok(())
        })?;
        Ok(())
    }

    fn class(&mut self, statement: &'a Stmt<'a>) -> Result {
        let StmtKind::ClassDef { name, bases, keywords, body, decorator_list, type_params } = statement.kind else {
            unreachable!("the caller matched a class")
        };
        let span = statement.span;
        self.note(name, Usage::ASSIGNED, span)?;
        self.expressions(decorator_list)?;
        self.generic(statement, name, type_params, |this| {
            this.arguments(bases, keywords)?;
            this.open(ScopeKey::Body(address(statement)), (name, ScopeKind::Class, span), |this| {
                this.context.class = Some(name);
                if !type_params.is_empty() {
                    this.note("__type_params__", Usage::ASSIGNED, span)?;
                    this.note(TYPE_PARAMS, Usage::READ, span)?;
                }
                this.statements(body)
            })?;
            Ok(())
        })
    }

    fn type_alias(
        &mut self,
        statement: &'a Stmt<'a>,
        target: &'a Expr<'a>,
        type_params: &'a [TypeParam<'a>],
        value: &'a Expr<'a>,
    ) -> Result {
        let ExprKind::Name { id, .. } = target.kind else {
            return Err(crate::Error::Malformed("TypeAlias with non-Name name"));
        };
        self.expression(target)?;
        let in_class = self.scope().kind == ScopeKind::Class;
        self.generic(statement, id, type_params, |this| {
            this.open(ScopeKey::Body(address(statement)), (id, ScopeKind::TypeAlias, statement.span), |this| {
                this.see_class_if(in_class, value.span)?;
                this.expression(value)
            })?;
            Ok(())
        })
    }

    /// Runs `visit` in the scope of a definition's type parameters, if it has any.
    fn generic(
        &mut self,
        statement: &'a Stmt<'a>,
        name: &'a str,
        type_params: &'a [TypeParam<'a>],
        visit: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        if type_params.is_empty() {
            return visit(self);
        }
        let (span, in_class) = (statement.span, self.scope().kind == ScopeKind::Class);
        self.open(ScopeKey::TypeParameters(address(statement)), (name, ScopeKind::TypeParameters, span), |this| {
            this.see_class_if(in_class, span)?;
            match statement.kind {
                StmtKind::ClassDef { .. } => {
                    this.note(TYPE_PARAMS, Usage::ASSIGNED | Usage::READ, span)?;
                    this.note(GENERIC_BASE, Usage::ASSIGNED | Usage::READ, span)?;
                    this.context.class = Some(name);
                    this.scope().mangles_like = Some(this.current);
                }
                StmtKind::FunctionDef { args, .. } | StmtKind::AsyncFunctionDef { args, .. } => {
                    this.note(".defaults", Usage::PARAMETER, span)?;
                    if args.kw_defaults.iter().any(Option::is_some) {
                        this.note(".kwdefaults", Usage::PARAMETER, span)?;
                    }
                }
                _ => {}
            }
            type_params.iter().try_for_each(|parameter| this.type_parameter(parameter))?;
            visit(this)
        })?;
        Ok(())
    }

    fn type_parameter(&mut self, parameter: &'a TypeParam<'a>) -> Result {
        let (name, bound, default, default_part) = match parameter.kind {
            TypeParamKind::TypeVar { name, bound, default_value } => (name, bound, default_value, "a TypeVar default"),
            TypeParamKind::ParamSpec { name, default_value } => (name, None, default_value, "a ParamSpec default"),
            TypeParamKind::TypeVarTuple { name, default_value } => {
                (name, None, default_value, "a TypeVarTuple default")
            }
        };
        self.note(name, Usage::TYPE_PARAMETER | Usage::ASSIGNED, parameter.span)?;
        if name == CLASS_DICT_CELL {
            return syntax_error(parameter.span, format!("reserved name '{name}' cannot be used for type parameter"));
        }
        let bound_part = match bound {
            Some(Expr { kind: ExprKind::Tuple { .. }, .. }) => "a TypeVar constraint",
            _ => "a TypeVar bound",
        };
        let (node, in_class) = (address(parameter), self.scope().sees_class);
        let parts = [(ScopeKey::Bound(node), bound, bound_part), (ScopeKey::Default(node), default, default_part)];
        for (key, value, part) in parts {
            let Some(value) = value else { continue };
            self.open(key, (name, ScopeKind::TypeVariable, value.span), |this| {
                this.context.type_variable_part = part;
                this.see_class_if(in_class, value.span)?;
                this.expression(value)
            })?;
        }
        Ok(())
    }

    fn patterns(&mut self, patterns: impl IntoIterator<Item = &'a Pattern<'a>>) -> Result {
        patterns.into_iter().try_for_each(|pattern| self.pattern(pattern))
    }

    fn pattern(&mut self, pattern: &'a Pattern<'a>) -> Result {
        self.stack.check()?;
        match pattern.kind {
            PatternKind::MatchValue { value } => self.expression(value),
            PatternKind::MatchSingleton { .. } => Ok(()),
            PatternKind::MatchSequence { patterns } | PatternKind::MatchOr { patterns } => self.patterns(patterns),
            PatternKind::MatchStar { name } => self.bind(name, pattern.span),
            PatternKind::MatchMapping { keys, patterns, rest } => {
                self.expressions(keys)?;
                self.patterns(patterns)?;
                self.bind(rest, pattern.span)
            }
            PatternKind::MatchClass { cls, patterns, kwd_attrs, kwd_patterns } => {
                self.expression(cls)?;
                self.patterns(patterns)?;
                kwd_attrs.iter().zip(kwd_patterns).try_for_each(|(name, value)| check_assignable(name, value.span))?;
                self.patterns(kwd_patterns)
            }
            PatternKind::MatchAs { pattern: inner, name } => {
                self.patterns(inner)?;
                self.bind(name, pattern.span)
            }
        }
    }
}
