//! What can follow an atom: attributes, calls and subscripts.

use taipan_ast::{Expr, ExprContext, ExprKind, Keyword, Span};

use super::atoms::is_starred;
use super::operators::Nodes;
use crate::parser::{Node, Parsed, Parser, Remembered, Stop, require};
use crate::token::Kind;

const LOAD: ExprContext = ExprContext::Load;

#[derive(Default)]
pub(crate) struct CallArguments<'a> {
    pub positional: Nodes<'a>,
    pub keywords: Vec<Keyword<'a>>,
    /// Whether there has been a `**`.
    pub unpacks_keywords: bool,
}

impl<'a> Parser<'a> {
    #[inline]
    pub fn primary(&mut self) -> Parsed<Node<'a>> {
        self.remembering(Remembered::Primary, |parser| {
            let start = parser.here();
            let mut value = parser.atom()?;
            while matches!(parser.peek(), Kind::Dot | Kind::LeftParen | Kind::LeftBracket)
                && let Some(longer) = parser.attempt(|parser| parser.trailer(start, value))?
            {
                value = longer;
            }
            // `f {x}` and the like are read as far as their mistakes, as a generator argument would be.
            if parser.diagnosing && parser.peek() == Kind::LeftBrace {
                parser.diagnose(Self::malformed_comprehension)?;
            }
            Ok(value)
        })
    }

    fn trailer(&mut self, start: Span, value: Node<'a>) -> Parsed<Node<'a>> {
        let kind = match self.peek() {
            Kind::Dot => {
                self.advance();
                ExprKind::Attribute { value, attr: self.name()?, ctx: LOAD }
            }
            Kind::LeftParen => {
                self.diagnose(Self::malformed_comprehension)?;
                let (args, keywords) = self.argument_list(true)?;
                ExprKind::Call { func: value, args, keywords }
            }
            _ => {
                self.diagnose(Self::malformed_comprehension)?;
                self.advance();
                let slice = self.subscript()?;
                self.expect(Kind::RightBracket)?;
                ExprKind::Subscript { value, slice, ctx: LOAD }
            }
        };
        Ok(self.node(start, kind))
    }

    /// Arguments with their parentheses, which a lone generator expression may share.
    pub fn argument_list(&mut self, allow_generator: bool) -> Parsed<(&'a [Expr<'a>], &'a [Keyword<'a>])> {
        let start = self.expect(Kind::LeftParen)?;
        if self.eat(Kind::RightParen) {
            return Ok((&[], &[]));
        }
        let rule = |parser: &mut Self| {
            let CallArguments { positional, keywords, .. } = parser.arguments()?;
            if let ([elt], [], true) = (&positional[..], &keywords[..], allow_generator)
                && parser.at_comprehension()
                && !is_starred(elt)
            {
                let generators = parser.comprehension_clauses()?;
                parser.expect(Kind::RightParen)?;
                return Ok((
                    std::slice::from_ref(parser.node(start, ExprKind::GeneratorExp { elt, generators })),
                    &[][..],
                ));
            }
            parser.eat(Kind::Comma);
            parser.expect(Kind::RightParen)?;
            Ok((parser.expressions_of(&positional), parser.slice(&keywords)))
        };
        self.or_diagnose(rule, Self::malformed_arguments)
    }

    /// One argument or more, for as long as they are in a valid order.
    pub fn arguments(&mut self) -> Parsed<CallArguments<'a>> {
        let mut arguments = CallArguments::default();
        self.argument(&mut arguments)?;
        while self.after(Kind::Comma, |parser| parser.argument(&mut arguments))?.is_some() {}
        Ok(arguments)
    }

    fn argument(&mut self, arguments: &mut CallArguments<'a>) -> Parsed<()> {
        if self.diagnosing {
            self.diagnose_argument()?;
        }
        let start = self.here();
        let arg = match self.peek() {
            Kind::DoubleStar => None,
            Kind::Name if self.peek_second() == Kind::Equal => Some(self.name()?),
            kind => {
                let is_starred = kind == Kind::Star;
                require(if is_starred { !arguments.unpacks_keywords } else { arguments.keywords.is_empty() })?;
                let value = if is_starred { self.starred_expression()? } else { self.walrus_or_expression()? };
                require(self.peek() != Kind::Equal)?;
                arguments.positional.push(value);
                return Ok(());
            }
        };
        self.advance();
        let value = self.expression()?;
        arguments.unpacks_keywords |= arg.is_none();
        arguments.keywords.push(Keyword { arg, value, span: self.since(start) });
        Ok(())
    }

    /// `*` and a whole expression, as calls and subscripts allow.
    pub fn starred_expression(&mut self) -> Parsed<Node<'a>> {
        require(self.peek() == Kind::Star)?;
        self.diagnose(Self::assignment_to_unpacking)?;
        match self.starred(Self::expression) {
            Err(Stop::Mismatch) => Err(self.hint_at_furthest("Invalid star expression")),
            outcome => outcome,
        }
    }

    fn subscript(&mut self) -> Parsed<Node<'a>> {
        let index = self.tuple_or_single(Self::subscript_item)?;
        if !is_starred(index) {
            return Ok(index);
        }
        Ok(self.node(index.span, ExprKind::Tuple { elts: std::slice::from_ref(index), ctx: LOAD }))
    }

    fn subscript_item(&mut self) -> Parsed<Node<'a>> {
        let start = self.here();
        let lower = match self.peek() {
            Kind::Star => return self.starred_expression(),
            Kind::Name if self.peek_second() == Kind::ColonEqual => return self.named_expression(),
            Kind::Colon => None,
            _ => match self.named_expression()? {
                index if self.peek() != Kind::Colon => return Ok(index),
                lower => Some(lower),
            },
        };
        self.advance();
        let upper = self.attempt(Self::expression)?;
        let step = if self.eat(Kind::Colon) { self.attempt(Self::expression)? } else { None };
        Ok(self.node(start, ExprKind::Slice { lower, upper, step }))
    }
}
