//! What can be assigned to or deleted. A target is read as an expression and then converted.

use taipan_ast::{Expr, ExprContext, ExprKind};

use crate::parser::{Node, Parsed, Parser, Stop};
use crate::token::Kind;

pub(crate) fn is_single_target(node: &Expr) -> bool {
    matches!(node.kind, ExprKind::Name { .. } | ExprKind::Attribute { .. } | ExprKind::Subscript { .. })
}

impl<'a> Parser<'a> {
    /// `node` in the context `ctx`, or a mismatch if it cannot be a target.
    pub fn as_target(&self, node: &Expr<'a>, ctx: ExprContext) -> Parsed<Expr<'a>> {
        let each = |items: &[Expr<'a>]| {
            self.arena.alloc_slice_try_fill_iter(items.iter().map(|item| self.as_target(item, ctx)))
        };
        let kind = match node.kind {
            ExprKind::Name { id, .. } => ExprKind::Name { id, ctx },
            ExprKind::Attribute { value, attr, .. } => ExprKind::Attribute { value, attr, ctx },
            ExprKind::Subscript { value, slice, .. } => ExprKind::Subscript { value, slice, ctx },
            ExprKind::Tuple { elts, .. } => ExprKind::Tuple { elts: each(elts)?, ctx },
            ExprKind::List { elts, .. } => ExprKind::List { elts: each(elts)?, ctx },
            ExprKind::Starred { value, .. } if ctx == ExprContext::Store => {
                ExprKind::Starred { value: self.stored(value)?, ctx }
            }
            _ => return Err(Stop::Mismatch),
        };
        Ok(Expr { kind, span: node.span })
    }

    pub fn stored(&self, node: &Expr<'a>) -> Parsed<Node<'a>> {
        Ok(self.arena.alloc(self.as_target(node, ExprContext::Store)?))
    }

    /// One target, not yet converted. It stops before any operator, `in` above all.
    pub fn star_primary(&mut self) -> Parsed<Node<'a>> {
        if self.peek() == Kind::Star { self.starred(Self::primary) } else { self.primary() }
    }

    pub fn star_targets(&mut self) -> Parsed<Node<'a>> {
        let targets = self.tuple_or_single(Self::star_primary)?;
        self.stored(targets)
    }

    /// The targets of a `for`, and the `in` after them.
    pub fn loop_target(&mut self) -> Parsed<Node<'a>> {
        let target = self.star_targets()?;
        self.expect(Kind::In).map(|_| target)
    }
}
