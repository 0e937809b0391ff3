//! The `match` statement.

use taipan_ast::{
    Constant, ExprContext, ExprKind, MatchCase, Name, Operator, Pattern, PatternKind, Span, StmtKind, UnaryOp,
};

use super::atoms::is_starred;
use super::operators::Nodes;
use crate::diagnosis::noun_for;
use crate::parser::{Node, Parsed, Parser, Stop, require};
use crate::token::Kind;

impl<'a> Parser<'a> {
    pub fn match_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let header = self.advance();
        let subject = self.tuple_or_single(Self::star_named_expression)?;
        require(!is_starred(subject))?;
        self.colon()?;
        self.indent("'match' statement", header)?;
        let mut cases = vec![self.case()?];
        while !self.eat(Kind::Dedent) {
            cases.push(self.case()?);
        }
        self.needs_version(10, "Pattern matching is")?;
        Ok(StmtKind::Match { subject, cases: self.slice(&cases) })
    }

    fn case(&mut self) -> Parsed<MatchCase<'a>> {
        require(self.at_word("case"))?;
        let header = self.advance();
        let start = self.here();
        let pattern = self.sequence_or_single(start, None)?;
        let guard = self.after(Kind::If, Self::named_expression)?;
        self.colon()?;
        Ok(MatchCase { pattern: self.arena.alloc(pattern), guard, body: self.block("'case' statement", header)? })
    }

    fn pattern_since(&self, start: Span, kind: PatternKind<'a>) -> Pattern<'a> {
        Pattern { kind, span: self.since(start) }
    }

    /// Patterns between commas, up to `closer`. A lone one makes a sequence only in square brackets.
    fn sequence_or_single(&mut self, start: Span, closer: Option<Kind>) -> Parsed<Pattern<'a>> {
        let is_empty = closer == Some(self.peek());
        let items = if is_empty { Vec::new() } else { self.separated(Kind::Comma, Self::sequence_item)? };
        let has_trailing_comma = self.eat(Kind::Comma);
        if let Some(closer) = closer {
            self.expect(closer)?;
        }
        match items[..] {
            [only] if !has_trailing_comma && closer != Some(Kind::RightBracket) => {
                require(!matches!(only.kind, PatternKind::MatchStar { .. })).map(|()| only)
            }
            _ => Ok(self.pattern_since(start, PatternKind::MatchSequence { patterns: self.slice(&items) })),
        }
    }

    fn sequence_item(&mut self) -> Parsed<Pattern<'a>> {
        let start = self.here();
        if !self.eat(Kind::Star) {
            return self.pattern();
        }
        let name = self.capture_or_wildcard()?;
        Ok(self.pattern_since(start, PatternKind::MatchStar { name }))
    }

    fn capture_or_wildcard(&mut self) -> Parsed<Option<Name<'a>>> {
        if !self.at_word("_") {
            return self.capture().map(Some);
        }
        self.advance();
        Ok(None)
    }

    fn capture(&mut self) -> Parsed<Name<'a>> {
        require(!self.at_word("_"))?;
        let name = self.name()?;
        require(!matches!(self.peek(), Kind::Dot | Kind::LeftParen | Kind::Equal)).map(|()| name)
    }

    fn pattern(&mut self) -> Parsed<Pattern<'a>> {
        let start = self.here();
        let alternatives = self.nested(|parser| parser.separated(Kind::Bar, Self::closed_pattern))?;
        let pattern = match alternatives[..] {
            [only] => only,
            _ => self.pattern_since(start, PatternKind::MatchOr { patterns: self.slice(&alternatives) }),
        };
        if !self.eat(Kind::As) {
            return Ok(pattern);
        }
        let name = self.or_diagnose(Self::capture, |parser| {
            if parser.at_word("_") {
                return Err(parser.error(parser.here(), "cannot use '_' as a target"));
            }
            let target = parser.expression()?;
            Err(parser.error(target.span, format!("cannot use {} as pattern target", noun_for(target))))
        })?;
        Ok(self
            .pattern_since(start, PatternKind::MatchAs { pattern: Some(self.arena.alloc(pattern)), name: Some(name) }))
    }

    fn closed_pattern(&mut self) -> Parsed<Pattern<'a>> {
        let start = self.here();
        let kind = match self.peek() {
            opener @ (Kind::LeftParen | Kind::LeftBracket) => {
                self.advance();
                let closer = if opener == Kind::LeftParen { Kind::RightParen } else { Kind::RightBracket };
                return self.sequence_or_single(start, Some(closer));
            }
            Kind::LeftBrace => self.mapping_pattern()?,
            Kind::Name if self.at_word("_") || !matches!(self.peek_second(), Kind::Dot | Kind::LeftParen) => {
                PatternKind::MatchAs { pattern: None, name: self.capture_or_wildcard()? }
            }
            Kind::Name => match self.dotted_value()? {
                cls if self.peek() == Kind::LeftParen => self.class_pattern(cls)?,
                value => PatternKind::MatchValue { value },
            },
            _ => match self.literal_value()? {
                &taipan_ast::Expr {
                    kind: ExprKind::Constant { value: value @ (Constant::None | Constant::Bool(_)), .. },
                    ..
                } => PatternKind::MatchSingleton { value },
                value => PatternKind::MatchValue { value },
            },
        };
        Ok(self.pattern_since(start, kind))
    }

    fn dotted_value(&mut self) -> Parsed<Node<'a>> {
        let start = self.here();
        let mut value = self.atom()?;
        while let Some(attr) = self.after(Kind::Dot, Self::name)? {
            value = self.node(start, ExprKind::Attribute { value, attr, ctx: ExprContext::Load });
        }
        Ok(value)
    }

    fn literal_value(&mut self) -> Parsed<Node<'a>> {
        match self.peek() {
            Kind::None | Kind::True | Kind::False | Kind::String | Kind::FStringStart | Kind::TStringStart => {
                self.atom()
            }
            _ => self.signed_number(),
        }
    }

    /// A number with its sign, or a complex one in two parts.
    fn signed_number(&mut self) -> Parsed<Node<'a>> {
        let is_imaginary = |node: Node| matches!(node.kind, ExprKind::Constant { value: Constant::Complex { .. }, .. });
        let start = self.here();
        let is_negative = self.eat(Kind::Minus);
        let operand = self.number()?;
        let left =
            if is_negative { self.node(start, ExprKind::UnaryOp { op: UnaryOp::USub, operand }) } else { operand };
        let op = match self.peek() {
            Kind::Plus => Operator::Add,
            Kind::Minus => Operator::Sub,
            _ => return Ok(left),
        };
        if is_imaginary(operand) {
            return Err(self.error(operand.span, "real number required in complex literal"));
        }
        self.advance();
        let right = self.number()?;
        if !is_imaginary(right) {
            return Err(self.error(right.span, "imaginary number required in complex literal"));
        }
        Ok(self.node(start, ExprKind::BinOp { left, op, right }))
    }

    fn mapping_pattern(&mut self) -> Parsed<PatternKind<'a>> {
        self.advance();
        let (mut keys, mut patterns, mut rest) = (Nodes::new(), Vec::new(), None);
        while self.peek() != Kind::RightBrace && rest.is_none() {
            if self.eat(Kind::DoubleStar) {
                rest = Some(self.capture()?);
            } else {
                keys.push(if self.at_pair(Kind::Name, Kind::Dot) {
                    self.dotted_value()?
                } else {
                    self.literal_value()?
                });
                self.expect(Kind::Colon)?;
                patterns.push(self.pattern()?);
            }
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::RightBrace)?;
        Ok(PatternKind::MatchMapping { keys: self.expressions_of(&keys), patterns: self.slice(&patterns), rest })
    }

    fn class_pattern(&mut self, cls: Node<'a>) -> Parsed<PatternKind<'a>> {
        self.advance();
        let (mut positional, mut names, mut named) = (Vec::new(), Vec::new(), Vec::new());
        while self.peek() != Kind::RightParen {
            if self.at_pair(Kind::Name, Kind::Equal) {
                names.push(self.name()?);
                self.advance();
                named.push(self.pattern()?);
            } else if names.is_empty() {
                positional.push(self.pattern()?);
            } else {
                self.diagnose(|parser| {
                    let late = parser.separated(Kind::Comma, Self::pattern)?;
                    Err(parser.error(
                        late[0].span.to(late[late.len() - 1].span),
                        "positional patterns follow keyword patterns",
                    ))
                })?;
                return Err(Stop::Mismatch);
            }
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::RightParen)?;
        let (patterns, kwd_attrs, kwd_patterns) = (self.slice(&positional), self.slice(&names), self.slice(&named));
        Ok(PatternKind::MatchClass { cls, patterns, kwd_attrs, kwd_patterns })
    }
}
