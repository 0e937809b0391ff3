//! Mistakes in the arguments of calls and the parameters of functions.

use taipan_ast::Span;

use super::EQUAL_FOR_COMPARISON;
use crate::grammar::Signature;
use crate::parser::{Parsed, Parser};
use crate::token::Kind;

impl Parser<'_> {
    #[cold]
    pub fn diagnose_argument(&mut self) -> Parsed<()> {
        self.diagnose(|parser| match parser.peek() {
            Kind::DoubleStar => parser.assignment_to_unpacking(),
            Kind::Name if parser.peek_second() == Kind::Equal => parser.malformed_keyword_value(),
            _ => parser.expression_as_keyword(),
        })
    }

    /// `f(*a=b)` and `f(**a=b)`
    pub fn assignment_to_unpacking(&mut self) -> Parsed<()> {
        let noun = if self.peek() == Kind::Star { "iterable" } else { "keyword" };
        let stars = self.advance();
        self.expression()?;
        self.expect(Kind::Equal)?;
        let value = self.expression()?;
        Err(self.error(stars.to(value.span), format!("cannot assign to {noun} argument unpacking")))
    }

    /// `f(a=)` and `f(a=b for b in c)`
    fn malformed_keyword_value(&mut self) -> Parsed<()> {
        let span = self.advance().to(self.advance());
        if let Kind::Comma | Kind::RightParen = self.peek() {
            return Err(self.error(span, "expected argument value expression"));
        }
        self.expression()?;
        self.comprehension_clauses()?;
        Err(self.error(span, EQUAL_FOR_COMPARISON))
    }

    /// `f(a.b=c)` and `f(None=c)`
    fn expression_as_keyword(&mut self) -> Parsed<()> {
        if matches!(self.peek(), Kind::True | Kind::False | Kind::None) && self.peek_second() == Kind::Equal {
            let message = format!("cannot assign to {}", self.text(self.token()));
            let span = self.advance().to(self.advance());
            return Err(self.error(span, message));
        }
        let keyword = self.expression()?;
        let equal = self.expect(Kind::Equal)?;
        Err(self.error(keyword.span.to(equal), "expression cannot contain assignment, perhaps you meant \"==\"?"))
    }

    /// Arguments out of order, or a generator expression among others; from after the parenthesis.
    pub fn malformed_arguments(&mut self) -> Parsed<()> {
        let valid = self.arguments()?;
        if self.at_comprehension() {
            let Some(element) = valid.positional.last() else { return Ok(()) };
            let end = self.end_of_clauses()?;
            if valid.positional.len() == 1 {
                self.expect(Kind::Comma)?;
                self.attempt(Self::arguments)?;
            }
            return Err(self.error(element.span.to(end), "Generator expression must be parenthesized"));
        }
        let comma = self.expect(Kind::Comma)?;
        if self.peek() == Kind::Star {
            self.separated(Kind::Comma, Self::starred_expression)?;
            return Err(self.error_from(comma, "iterable argument unpacking follows keyword argument unpacking"));
        }
        self.diagnose(|parser| {
            let element = parser.expression()?;
            let end = parser.end_of_clauses()?;
            Err(parser.error(element.span.to(end), "Generator expression must be parenthesized"))
        })?;
        self.arguments()?;
        let suffix = if valid.unpacks_keywords { " unpacking" } else { "" };
        Err(self.error_at_furthest(format!("positional argument follows keyword argument{suffix}")))
    }

    /// The last expression in the clauses of a comprehension.
    fn end_of_clauses(&mut self) -> Parsed<Span> {
        let clauses = self.comprehension_clauses()?;
        let last = clauses[clauses.len() - 1];
        Ok(last.ifs.last().unwrap_or(last.iter).span)
    }

    /// `def f(a, (b, c))`, from the inner parenthesis.
    pub fn parenthesized_parameters(&mut self, signature: Signature) -> Parsed<()> {
        let start = self.advance();
        self.separated(Kind::Comma, |parser| parser.parameter(signature, Self::expression))?;
        self.eat(Kind::Comma);
        let end = self.expect(Kind::RightParen)?;
        let owner = if signature == Signature::Function { "Function" } else { "Lambda expression" };
        Err(self.error(start.to(end), format!("{owner} parameters cannot be parenthesized")))
    }
}
