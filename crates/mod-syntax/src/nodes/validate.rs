//! The rules that parsed trees keep by construction, checked for trees that programs build.
//!
//! Each node's children have been checked before it, so every rule here looks only one level down.

use super::import::Importer;
use taipan_ast::*;
use taipan_core::{PyResult, Thread, error};

pub(super) enum Fault {
    Value(String),
    Type(&'static str),
}

type Checked = Result<(), Fault>;

fn ensure(condition: bool, message: impl Into<String>) -> Checked {
    if condition { Ok(()) } else { Err(Fault::Value(message.into())) }
}

fn nonempty<T>(items: &[T], field: &str, owner: &str) -> Checked {
    if items.is_empty() { ensure(false, format!("empty {field} on {owner}")) } else { Ok(()) }
}

fn check_name(name: &str) -> Checked {
    match name {
        "None" | "True" | "False" => ensure(false, format!("identifier field can't represent '{name}' constant")),
        _ => Ok(()),
    }
}

fn check_capture(name: Option<&str>) -> Checked {
    ensure(name != Some("_"), "can't capture name '_' in patterns")?;
    name.map_or(Ok(()), check_name)
}

fn check_span(Span { line, col, end_line, end_col }: Span) -> Checked {
    if line > end_line {
        ensure(false, format!("AST node line range ({line}, {end_line}) is not valid"))
    } else if (line < 0 && end_line != line) || (col < 0 && col != end_col) {
        ensure(
            false,
            format!("AST node column range ({col}, {end_col}) for line range ({line}, {end_line}) is not valid"),
        )
    } else if line == end_line && col > end_col {
        ensure(false, format!("line {line}, column {col}-{end_col} is not a valid range"))
    } else {
        Ok(())
    }
}

fn raise(t: &Thread, fault: Fault) -> taipan_core::Raised {
    match fault {
        Fault::Value(message) => error!(t, ValueError, "{message}"),
        Fault::Type(message) => error!(t, TypeError, "{message}"),
    }
}

pub(super) trait Validate: Sized {
    /// `context` is the one that the node must have, if it is an expression.
    fn check(&self, _context: ExprContext) -> Checked {
        Ok(())
    }

    fn validated(self, from: &Importer) -> PyResult<Self> {
        self.check(from.context.get()).map(|()| self).map_err(|fault| raise(from.t, fault))
    }
}

impl Validate for Comprehension<'_> {}
impl Validate for Keyword<'_> {}
impl Validate for WithItem<'_> {}

impl Validate for Alias<'_> {
    fn check(&self, _: ExprContext) -> Checked {
        [Some(self.name), self.asname].into_iter().flatten().try_for_each(check_name)
    }
}

impl Validate for Arg<'_> {
    fn check(&self, _: ExprContext) -> Checked {
        check_span(self.span).and(check_name(self.arg))
    }
}

impl Validate for Arguments<'_> {
    fn check(&self, _: ExprContext) -> Checked {
        ensure(
            self.defaults.len() <= self.posonlyargs.len() + self.args.len(),
            "more positional defaults than args on arguments",
        )?;
        ensure(
            self.kw_defaults.len() == self.kwonlyargs.len(),
            "length of kwonlyargs is not the same as kw_defaults on arguments",
        )
    }
}

impl Validate for MatchCase<'_> {
    fn check(&self, _: ExprContext) -> Checked {
        without_stars([self.pattern])?;
        nonempty(self.body, "body", "match_case")
    }
}

impl Validate for ExceptHandler<'_> {
    fn check(&self, _: ExprContext) -> Checked {
        check_span(self.span)?;
        self.name.map_or(Ok(()), check_name)?;
        nonempty(self.body, "body", "ExceptHandler")
    }
}

impl Validate for TypeParam<'_> {
    fn check(&self, _: ExprContext) -> Checked {
        let (TypeParamKind::TypeVar { name, .. }
        | TypeParamKind::ParamSpec { name, .. }
        | TypeParamKind::TypeVarTuple { name, .. }) = self.kind;
        check_span(self.span).and(check_name(name))
    }
}

fn is_name(node: &Expr) -> bool {
    matches!(node.kind, ExprKind::Name { .. })
}

impl Validate for Stmt<'_> {
    fn check(&self, _: ExprContext) -> Checked {
        use StmtKind::*;
        check_span(self.span)?;
        let owner = self.kind.class_name();
        match self.kind {
            FunctionDef { name, body, .. } | AsyncFunctionDef { name, body, .. } | ClassDef { name, body, .. } => {
                check_name(name).and(nonempty(body, "body", owner))
            }
            For { body, .. } | AsyncFor { body, .. } | While { body, .. } | If { body, .. } => {
                nonempty(body, "body", owner)
            }
            With { items, body, .. } | AsyncWith { items, body, .. } => {
                nonempty(items, "items", owner).and(nonempty(body, "body", owner))
            }
            Delete { targets } | Assign { targets, .. } => nonempty(targets, "targets", owner),
            AnnAssign { target, simple: true, .. } if !is_name(target) => {
                Err(Fault::Type("AnnAssign with simple non-Name target"))
            }
            TypeAlias { name, .. } if !is_name(name) => Err(Fault::Type("TypeAlias with non-Name name")),
            Match { cases, .. } => nonempty(cases, "cases", owner),
            Raise { exc: None, cause } => ensure(cause.is_none(), "Raise with cause but no exception"),
            Try { body, handlers, orelse, finalbody } | TryStar { body, handlers, orelse, finalbody } => {
                nonempty(body, "body", owner)?;
                ensure(
                    !handlers.is_empty() || !finalbody.is_empty(),
                    format!("{owner} has neither except handlers nor finalbody"),
                )?;
                ensure(!handlers.is_empty() || orelse.is_empty(), format!("{owner} has orelse but no except handlers"))
            }
            ImportFrom { level: ..0, .. } => ensure(false, "Negative ImportFrom level"),
            Import { names } | ImportFrom { names, .. } => nonempty(names, "names", owner),
            Global { names } | Nonlocal { names } => nonempty(names, "names", owner),
            _ => Ok(()),
        }
    }
}

fn check_clauses(clauses: &[Comprehension]) -> Checked {
    ensure(!clauses.is_empty(), "comprehension with no generators")
}

pub(super) fn clauses(t: &Thread, clauses: &[Comprehension]) -> PyResult<()> {
    check_clauses(clauses).map_err(|fault| raise(t, fault))
}

fn check_context(node: &Expr, expected: ExprContext) -> Checked {
    use ExprKind::*;
    match node.kind {
        Attribute { ctx, .. }
        | Subscript { ctx, .. }
        | Starred { ctx, .. }
        | Name { ctx, .. }
        | List { ctx, .. }
        | Tuple { ctx, .. } => {
            if ctx == expected {
                Ok(())
            } else {
                ensure(false, format!("expression must have {expected:?} context but has {ctx:?} instead"))
            }
        }
        _ if expected == ExprContext::Load => Ok(()),
        _ => ensure(false, format!("expression which can't be assigned to in {expected:?} context")),
    }
}

impl Validate for Expr<'_> {
    fn check(&self, context: ExprContext) -> Checked {
        use ExprKind::*;
        check_span(self.span)?;
        if let Name { id, .. } = self.kind {
            check_name(id)?;
        }
        check_context(self, context)?;
        match self.kind {
            BoolOp { values, .. } => ensure(values.len() >= 2, "BoolOp with less than 2 values"),
            Dict { keys, values } => {
                ensure(keys.len() == values.len(), "Dict doesn't have the same number of keys as values")
            }
            ListComp { generators, .. }
            | SetComp { generators, .. }
            | DictComp { generators, .. }
            | GeneratorExp { generators, .. } => check_clauses(generators),
            Compare { ops, comparators, .. } => {
                ensure(!comparators.is_empty(), "Compare with no comparators")?;
                ensure(comparators.len() == ops.len(), "Compare has a different number of comparators and operands")
            }
            _ => Ok(()),
        }
    }
}

fn without_stars<'a>(patterns: impl IntoIterator<Item = &'a Pattern<'a>>) -> Checked {
    ensure(
        !patterns.into_iter().any(|pattern| matches!(pattern.kind, PatternKind::MatchStar { .. })),
        "can't use MatchStar here",
    )
}

/// Whether `node` is a literal of a real number if `real`, or of an imaginary one if `imaginary`.
fn is_number(node: &Expr, real: bool, imaginary: bool) -> bool {
    match node.kind {
        ExprKind::Constant { value: Constant::Int(_) | Constant::BigInt { .. } | Constant::Float(_), .. } => real,
        ExprKind::Constant { value: Constant::Complex { .. }, .. } => imaginary,
        _ => false,
    }
}

fn is_negated_number(node: &Expr, imaginary: bool) -> bool {
    matches!(node.kind, ExprKind::UnaryOp { op: UnaryOp::USub, operand } if is_number(operand, true, imaginary))
}

fn check_pattern_value(node: &Expr) -> Checked {
    let allowed = match node.kind {
        ExprKind::Constant { value, .. } => {
            let is_literal = is_number(node, true, true) || matches!(value, Constant::Str(_) | Constant::Bytes(_));
            return ensure(is_literal, "unexpected constant inside of a literal pattern");
        }
        ExprKind::Attribute { .. } | ExprKind::JoinedStr { .. } | ExprKind::TemplateStr { .. } => true,
        ExprKind::BinOp { left, op: Operator::Add | Operator::Sub, right } => {
            (is_number(left, true, false) || is_negated_number(left, false)) && is_number(right, false, true)
        }
        _ => is_negated_number(node, true),
    };
    ensure(allowed, "patterns may only match literals and attribute lookups")
}

fn is_singleton(value: Constant) -> bool {
    matches!(value, Constant::None | Constant::Bool(_))
}

impl Validate for Pattern<'_> {
    fn check(&self, _: ExprContext) -> Checked {
        use PatternKind::*;
        check_span(self.span)?;
        match self.kind {
            MatchValue { value } => check_pattern_value(value),
            MatchSingleton { value } => {
                ensure(is_singleton(value), "MatchSingleton can only contain None, True and False")
            }
            MatchSequence { .. } => Ok(()),
            MatchMapping { keys, patterns, rest } => {
                ensure(keys.len() == patterns.len(), "MatchMapping doesn't have the same number of keys as patterns")?;
                check_capture(rest)?;
                let mut values = keys
                    .iter()
                    .filter(|key| !matches!(key.kind, ExprKind::Constant { value, .. } if is_singleton(value)));
                values.try_for_each(check_pattern_value).and(without_stars(patterns))
            }
            MatchClass { mut cls, patterns, kwd_attrs, kwd_patterns } => {
                ensure(
                    kwd_attrs.len() == kwd_patterns.len(),
                    "MatchClass doesn't have the same number of keyword attributes as patterns",
                )?;
                while let ExprKind::Attribute { value, .. } = cls.kind {
                    cls = value;
                }
                ensure(is_name(cls), "MatchClass cls field can only contain Name or Attribute nodes.")?;
                kwd_attrs
                    .iter()
                    .try_for_each(|name| check_name(name))
                    .and(without_stars(patterns.iter().chain(kwd_patterns)))
            }
            MatchStar { name } => check_capture(name),
            MatchAs { pattern, name } => {
                check_capture(name)?;
                ensure(
                    pattern.is_none() || name.is_some(),
                    "MatchAs must specify a target name if a pattern is given",
                )?;
                without_stars(pattern)
            }
            MatchOr { patterns } => {
                ensure(patterns.len() >= 2, "MatchOr requires at least 2 patterns").and(without_stars(patterns))
            }
        }
    }
}
