//! Mistakes in assignments and in the headers of statements.

use taipan_ast::{CmpOp, ExprKind};

use super::noun_for;
use crate::grammar::{augmented_operator, is_single_target};
use crate::parser::{Node, Parsed, Parser, require};
use crate::token::Kind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Targets {
    Assigned,
    Deleted,
    /// Read together with the `in` and the iterable, as if they made a comparison.
    Loop,
}

/// The first part of `node` that cannot be a target.
fn offending_part<'a>(node: Node<'a>, targets: Targets) -> Option<Node<'a>> {
    match node.kind {
        ExprKind::List { elts, .. } | ExprKind::Tuple { elts, .. } => {
            elts.iter().find_map(|item| offending_part(item, targets))
        }
        ExprKind::Starred { value, .. } if targets != Targets::Deleted => offending_part(value, targets),
        ExprKind::Compare { left, ops, .. } if targets == Targets::Loop => {
            offending_part(left, targets).filter(|_| ops[0] == CmpOp::In)
        }
        _ => Some(node).filter(|node| !is_single_target(node)),
    }
}

impl<'a> Parser<'a> {
    fn reject_target(&mut self, node: Node<'a>, targets: Targets) -> Parsed<()> {
        let Some(part) = offending_part(node, targets) else { return Ok(()) };
        let verb = if targets == Targets::Deleted { "delete" } else { "assign to" };
        Err(self.error(part.span, format!("cannot {verb} {}", noun_for(part))))
    }

    /// `del f()` and `for 1 in a`, from after the keyword.
    pub fn unassignable(&mut self, targets: Targets) -> Parsed<()> {
        let node = self.star_expressions()?;
        self.reject_target(node, targets)
    }

    /// `with a as f():`, from after the `as`.
    pub fn unassignable_with_target(&mut self) -> Parsed<()> {
        let node = self.expression()?;
        require(matches!(self.peek(), Kind::Comma | Kind::RightParen | Kind::Colon))?;
        self.reject_target(node, Targets::Assigned)
    }

    pub fn malformed_assignment(&mut self) -> Parsed<()> {
        self.diagnose(Self::unannotatable)?;
        self.diagnose(Self::unassignable_in_chain)?;
        let target = self.star_expressions()?;
        require(augmented_operator(self.peek()).is_some())?;
        self.advance();
        self.assigned_value()?;
        Err(self
            .error(target.span, format!("'{}' is an illegal expression for augmented assignment", noun_for(target))))
    }

    /// `a, b: int` and `f(): int`
    fn unannotatable(&mut self) -> Parsed<()> {
        let first = self.star_named_expression()?;
        let is_bare_tuple = self.peek() == Kind::Comma;
        self.items_after(first, Self::star_named_expression)?;
        self.expect(Kind::Colon)?;
        self.expression()?;
        let message = match first.kind {
            _ if is_bare_tuple => "only single target (not tuple) can be annotated",
            ExprKind::Tuple { .. } => "only single target (not tuple) can be annotated",
            ExprKind::List { .. } => "only single target (not list) can be annotated",
            ExprKind::Starred { .. } => return Ok(()),
            _ => "illegal target for annotation",
        };
        Err(self.error(first.span, message))
    }

    /// `a = f() = b`
    fn unassignable_in_chain(&mut self) -> Parsed<()> {
        loop {
            let is_yield = self.peek() == Kind::Yield;
            let target = self.assigned_value()?;
            self.expect(Kind::Equal)?;
            if is_yield {
                return Err(self.error(target.span, "assignment to yield expression not possible"));
            }
            self.reject_target(target, Targets::Assigned)?;
        }
    }

    /// `import a from b`
    pub fn backwards_import(&mut self) -> Parsed<()> {
        let start = self.advance();
        self.separated(Kind::Comma, Self::dotted_name)?;
        self.expect(Kind::From)?;
        self.dotted_name()?;
        Err(self.error_from(start, "Did you mean to use 'from ... import ...' instead?"))
    }

    /// `import a as b.c`, from the `as`.
    pub fn unusable_import_target(&mut self) -> Parsed<()> {
        self.expect(Kind::As)?;
        let is_name = self.peek() == Kind::Name
            && matches!(self.peek_second(), Kind::Comma | Kind::RightParen | Kind::Semicolon | Kind::Newline);
        require(!is_name)?;
        let target = self.expression()?;
        Err(self.error(target.span, format!("cannot use {} as import target", noun_for(target))))
    }

    /// An `except` after an `except*`, or the reverse; from the later one.
    pub fn mixed_handlers(&mut self) -> Parsed<()> {
        let start = self.advance();
        let is_star = self.eat(Kind::Star);
        let span = self.since(start);
        if is_star || self.peek() != Kind::Colon {
            self.expression()?;
            self.after(Kind::As, Self::name)?;
        }
        self.expect(Kind::Colon)?;
        Err(self.error(span, "cannot have both 'except' and 'except*' on the same 'try'"))
    }

    /// `except A, B as c:` and `except A as b.c:`, from the first type.
    pub fn malformed_handler(&mut self, is_star: bool) -> Parsed<()> {
        let first = self.expression()?;
        if self.eat(Kind::Comma) {
            self.tuple_or_single(Self::expression)?;
            self.expect(Kind::As)?;
            self.name()?;
            self.expect(Kind::Colon)?;
            return Err(self.error_from(first.span, "multiple exception types must be parenthesized when using 'as'"));
        }
        self.expect(Kind::As)?;
        let target = self.expression()?;
        self.expect(Kind::Colon)?;
        self.block("'except' statement", target.span)?;
        let star = if is_star { "*" } else { "" };
        Err(self.error(target.span, format!("cannot use except{star} statement with {}", noun_for(target))))
    }
}
