//! Expressions above the level of calls and subscripts, by precedence climbing.

use smallvec::{SmallVec, smallvec};
use taipan_ast::{BoolOp, CmpOp, ExprContext, ExprKind, Operator, Span, UnaryOp};

use super::Signature;
use crate::parser::{Node, Parsed, Parser, Remembered, Stop};
use crate::token::Kind;

pub(crate) type Nodes<'a> = SmallVec<[Node<'a>; 8]>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precedence {
    Or,
    And,
    Not,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Sign,
    Power,
}

#[derive(Clone, Copy)]
enum Infix {
    Boolean(BoolOp),
    Comparison,
    Binary(Operator),
}

/// An infix operator, its precedence, and that of its right operand.
#[inline]
fn infix(kind: Kind) -> Option<(Infix, Precedence, Precedence)> {
    use Precedence::*;
    let binary = |operator, own, right| (Infix::Binary(operator), own, right);
    Some(match kind {
        Kind::Or => (Infix::Boolean(BoolOp::Or), Or, And),
        Kind::And => (Infix::Boolean(BoolOp::And), And, Not),
        Kind::EqualEqual
        | Kind::NotEqual
        | Kind::Less
        | Kind::LessEqual
        | Kind::Greater
        | Kind::GreaterEqual
        | Kind::In
        | Kind::Not
        | Kind::Is => (Infix::Comparison, Comparison, BitOr),
        Kind::Bar => binary(Operator::BitOr, BitOr, BitXor),
        Kind::Caret => binary(Operator::BitXor, BitXor, BitAnd),
        Kind::Ampersand => binary(Operator::BitAnd, BitAnd, Shift),
        Kind::LeftShift => binary(Operator::LShift, Shift, Sum),
        Kind::RightShift => binary(Operator::RShift, Shift, Sum),
        Kind::Plus => binary(Operator::Add, Sum, Product),
        Kind::Minus => binary(Operator::Sub, Sum, Product),
        Kind::Star => binary(Operator::Mult, Product, Sign),
        Kind::Slash => binary(Operator::Div, Product, Sign),
        Kind::DoubleSlash => binary(Operator::FloorDiv, Product, Sign),
        Kind::Percent => binary(Operator::Mod, Product, Sign),
        Kind::At => binary(Operator::MatMult, Product, Sign),
        Kind::DoubleStar => binary(Operator::Pow, Power, Sign),
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    /// What may follow `=`: a `yield`, or expressions that may be starred.
    pub fn assigned_value(&mut self) -> Parsed<Node<'a>> {
        if self.peek() == Kind::Yield { self.yield_expression() } else { self.star_expressions() }
    }

    pub fn yield_expression(&mut self) -> Parsed<Node<'a>> {
        let start = self.expect(Kind::Yield)?;
        let kind = match self.after(Kind::From, Self::expression)? {
            Some(value) => ExprKind::YieldFrom { value },
            None => ExprKind::Yield { value: self.attempt(Self::star_expressions)? },
        };
        Ok(self.node(start, kind))
    }

    pub fn star_expressions(&mut self) -> Parsed<Node<'a>> {
        self.tuple_or_single(Self::star_expression)
    }

    /// One `item`, or a bare tuple if a comma follows it.
    #[inline]
    pub fn tuple_or_single(&mut self, item: fn(&mut Self) -> Parsed<Node<'a>>) -> Parsed<Node<'a>> {
        let start = self.here();
        let first = item(self)?;
        if self.peek() != Kind::Comma {
            return Ok(first);
        }
        let items = self.items_after(first, item)?;
        Ok(self.node(start, ExprKind::Tuple { elts: self.expressions_of(&items), ctx: ExprContext::Load }))
    }

    /// The rest of a list that begins with `first`, and any trailing comma.
    pub fn items_after(&mut self, first: Node<'a>, item: fn(&mut Self) -> Parsed<Node<'a>>) -> Parsed<Nodes<'a>> {
        let mut items = smallvec![first];
        while self.eat(Kind::Comma)
            && let Some(next) = self.attempt(item)?
        {
            items.push(next);
        }
        Ok(items)
    }

    pub fn starred(&mut self, operand: fn(&mut Self) -> Parsed<Node<'a>>) -> Parsed<Node<'a>> {
        let start = self.expect(Kind::Star)?;
        let value = operand(self)?;
        Ok(self.node(start, ExprKind::Starred { value, ctx: ExprContext::Load }))
    }

    pub fn star_expression(&mut self) -> Parsed<Node<'a>> {
        if self.peek() == Kind::Star { self.starred(Self::bitwise_or) } else { self.expression() }
    }

    pub fn star_named_expression(&mut self) -> Parsed<Node<'a>> {
        if self.peek() == Kind::Star { self.starred(Self::bitwise_or) } else { self.named_expression() }
    }

    /// An expression or a walrus, where `=` is probably a slip for `==`.
    pub fn named_expression(&mut self) -> Parsed<Node<'a>> {
        if self.diagnosing && !self.at_pair(Kind::Name, Kind::ColonEqual) {
            self.diagnose_named_expression()?;
        }
        self.walrus_or_expression()
    }

    pub fn walrus_or_expression(&mut self) -> Parsed<Node<'a>> {
        if !self.at_pair(Kind::Name, Kind::ColonEqual) {
            let value = self.expression()?;
            return if self.peek() == Kind::ColonEqual { Err(Stop::Mismatch) } else { Ok(value) };
        }
        let start = self.here();
        let id = self.name()?;
        let target = self.node(start, ExprKind::Name { id, ctx: ExprContext::Store });
        self.advance();
        let value = self.expression()?;
        self.needs_version(8, "Assignment expressions are")?;
        Ok(self.node(start, ExprKind::NamedExpr { target, value }))
    }

    pub fn expression(&mut self) -> Parsed<Node<'a>> {
        self.remembering(Remembered::Expression, |parser| {
            parser.nested(|parser| {
                if parser.diagnosing {
                    parser.diagnose_expression()?;
                }
                parser.conditional_or_lambda()
            })
        })
    }

    #[inline]
    pub fn conditional_or_lambda(&mut self) -> Parsed<Node<'a>> {
        let start = self.here();
        if self.peek() == Kind::Lambda {
            return self.nested(Self::lambda);
        }
        let body = self.disjunction()?;
        let conditional = self.after(Kind::If, |parser| {
            let test = parser.disjunction()?;
            parser.expect(Kind::Else)?;
            let orelse = parser.expression()?;
            Ok(parser.node(start, ExprKind::IfExp { test, body, orelse }))
        })?;
        Ok(conditional.unwrap_or(body))
    }

    #[inline(never)]
    fn lambda(&mut self) -> Parsed<Node<'a>> {
        let start = self.advance();
        let args = self.parameters(Signature::Lambda)?;
        let colon = self.expect(Kind::Colon)?;
        if let Kind::FStringMiddle | Kind::TStringMiddle = self.peek() {
            let letter = if self.peek() == Kind::FStringMiddle { 'f' } else { 't' };
            let message = format!("{letter}-string: lambda expressions are not allowed without parentheses");
            return Err(self.hint(start.to(colon), message));
        }
        let body = self.expression()?;
        Ok(self.node(start, ExprKind::Lambda { args, body }))
    }

    #[inline]
    pub fn disjunction(&mut self) -> Parsed<Node<'a>> {
        self.remembering(Remembered::Disjunction, |parser| parser.operators(Precedence::Or))
    }

    pub fn bitwise_or(&mut self) -> Parsed<Node<'a>> {
        self.operators(Precedence::BitOr)
    }

    /// An expression whose operators bind at least as tightly as `lowest`.
    pub fn operators(&mut self, lowest: Precedence) -> Parsed<Node<'a>> {
        let start = self.here();
        let mut left = self.prefixed(lowest)?;
        while let Some((operator, own, right)) = infix(self.peek())
            && own >= lowest
            && let Some(whole) = self.attempt(|parser| parser.apply(start, left, operator, right))?
        {
            left = whole;
        }
        Ok(left)
    }

    #[inline(never)]
    fn apply(&mut self, start: Span, left: Node<'a>, operator: Infix, tighter: Precedence) -> Parsed<Node<'a>> {
        match operator {
            Infix::Boolean(op) => self.boolean_chain(start, left, op, tighter),
            Infix::Comparison => self.comparison_chain(start, left),
            Infix::Binary(op) => {
                self.advance();
                let right = self.nested(|parser| parser.operators(tighter))?;
                if op == Operator::MatMult {
                    self.needs_version(5, "The '@' operator is")?;
                }
                Ok(self.node(start, ExprKind::BinOp { left, op, right }))
            }
        }
    }

    #[inline(never)]
    fn boolean_chain(&mut self, start: Span, first: Node<'a>, op: BoolOp, tighter: Precedence) -> Parsed<Node<'a>> {
        let keyword = self.peek();
        self.advance();
        let mut values: Nodes = smallvec![first, self.operators(tighter)?];
        while let Some(next) = self.after(keyword, |parser| parser.operators(tighter))? {
            values.push(next);
        }
        Ok(self.node(start, ExprKind::BoolOp { op, values: self.expressions_of(&values) }))
    }

    #[inline(never)]
    fn comparison_chain(&mut self, start: Span, left: Node<'a>) -> Parsed<Node<'a>> {
        let mut ops = SmallVec::<[CmpOp; 8]>::new();
        let mut comparators = Nodes::new();
        while let Some((op, right)) =
            self.attempt(|parser| Ok((parser.comparison_operator()?, parser.bitwise_or()?)))?
        {
            ops.push(op);
            comparators.push(right);
        }
        if ops.is_empty() {
            return Err(Stop::Mismatch);
        }
        Ok(self.node(
            start,
            ExprKind::Compare { left, ops: self.slice(&ops), comparators: self.expressions_of(&comparators) },
        ))
    }

    fn comparison_operator(&mut self) -> Parsed<CmpOp> {
        let op = match self.peek() {
            Kind::EqualEqual => CmpOp::Eq,
            Kind::NotEqual => match (self.text(self.token()), self.options.barry_as_flufl) {
                ("<>", false) => {
                    return Err(self.error_at_furthest("invalid syntax.  Maybe you meant '!=' instead of '<>'?"));
                }
                ("!=", true) => return Err(self.error_at_furthest("with Barry as BDFL, use '<>' instead of '!='")),
                _ => CmpOp::NotEq,
            },
            Kind::Less => CmpOp::Lt,
            Kind::LessEqual => CmpOp::LtE,
            Kind::Greater => CmpOp::Gt,
            Kind::GreaterEqual => CmpOp::GtE,
            Kind::In => CmpOp::In,
            Kind::Not if self.peek_second() == Kind::In => CmpOp::NotIn,
            Kind::Is if self.peek_second() == Kind::Not => CmpOp::IsNot,
            Kind::Is => CmpOp::Is,
            _ => return Err(Stop::Mismatch),
        };
        self.position += if matches!(op, CmpOp::NotIn | CmpOp::IsNot) { 2 } else { 1 };
        Ok(op)
    }

    #[inline]
    fn prefixed(&mut self, lowest: Precedence) -> Parsed<Node<'a>> {
        let (op, tighter) = match self.peek() {
            Kind::Not if lowest <= Precedence::Not => (UnaryOp::Not, Precedence::Not),
            Kind::Not => return self.diagnose(Self::misplaced_not).and(Err(Stop::Mismatch)),
            Kind::Plus => (UnaryOp::UAdd, Precedence::Sign),
            Kind::Minus => (UnaryOp::USub, Precedence::Sign),
            Kind::Tilde => (UnaryOp::Invert, Precedence::Sign),
            Kind::Await => return self.await_expression(),
            _ => return self.primary(),
        };
        let start = self.advance();
        let operand = self.nested(|parser| parser.operators(tighter))?;
        Ok(self.node(start, ExprKind::UnaryOp { op, operand }))
    }

    fn await_expression(&mut self) -> Parsed<Node<'a>> {
        let start = self.advance();
        let value = self.primary()?;
        self.needs_version(5, "Await expressions are")?;
        Ok(self.node(start, ExprKind::Await { value }))
    }
}
