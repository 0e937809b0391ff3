//! Mistakes within expressions.

use taipan_ast::{ExprKind, Span};

use super::{EQUAL_FOR_COMPARISON, noun_for};
use crate::grammar::Precedence;
use crate::parser::{Node, Parsed, Parser, Remembered, require};
use crate::token::Kind;

/// The name, if it is one that began a statement in Python 2.
fn legacy_statement<'a>(node: Node<'a>) -> Option<&'a str> {
    if let ExprKind::Name { id: id @ ("print" | "exec"), .. } = node.kind { Some(id) } else { None }
}

impl<'a> Parser<'a> {
    #[cold]
    pub fn diagnose_expression(&mut self) -> Parsed<()> {
        self.diagnose(Self::unescaped_quotes)?;
        self.diagnose(Self::missing_comma)?;
        self.diagnose(Self::incomplete_conditional)?;
        self.diagnose(Self::statement_before_if)?;
        self.diagnose(Self::python2_statement)
    }

    #[cold]
    pub fn diagnose_named_expression(&mut self) -> Parsed<()> {
        self.diagnose(Self::walrus_without_name)?;
        self.diagnose(Self::equal_for_comparison)
    }

    /// An expression, with no thought for the mistakes in or after it.
    fn undiagnosed_expression(&mut self) -> Parsed<Node<'a>> {
        self.diagnosing = false;
        let outcome = self.conditional_or_lambda();
        self.diagnosing = true;
        outcome
    }

    /// `"say "hello" now"`
    fn unescaped_quotes(&mut self) -> Parsed<()> {
        self.expect(Kind::String)?;
        require(self.peek() != Kind::String)?;
        let mut span = self.undiagnosed_expression()?.span;
        while self.peek() != Kind::String {
            span = span.to(self.undiagnosed_expression()?.span);
        }
        Err(self.error(span, "invalid syntax. Is this intended to be part of the string?"))
    }

    /// `[a b]`
    fn missing_comma(&mut self) -> Parsed<()> {
        let at_soft_keyword = ["_", "case", "match", "type"].iter().any(|word| self.at_word(word));
        require(!self.at_pair(Kind::Name, Kind::String) && !at_soft_keyword)?;
        let first = self.disjunction()?;
        let second = self.undiagnosed_expression()?;
        require(legacy_statement(first).is_none() && self.previous().level > 0)?;
        Err(self.error(first.span.to(second.span), "invalid syntax. Perhaps you forgot a comma?"))
    }

    /// `a if b` and `a if b else pass`
    fn incomplete_conditional(&mut self) -> Parsed<()> {
        let body = self.disjunction()?;
        self.expect(Kind::If)?;
        let test = self.disjunction()?;
        if !self.eat(Kind::Else) {
            require(self.peek() != Kind::Colon)?;
            return Err(self.error(body.span.to(test.span), "expected 'else' after 'if' expression"));
        }
        require(self.attempt(Self::expression)?.is_none())?;
        Err(self.error_at_next("expected expression after 'else', but statement is given"))
    }

    /// `pass if a else b`
    pub fn statement_before_if(&mut self) -> Parsed<()> {
        require(matches!(self.peek(), Kind::Pass | Kind::Break | Kind::Continue))?;
        let statement = self.advance();
        self.expect(Kind::If)?;
        self.disjunction()?;
        self.expect(Kind::Else)?;
        self.nested(Self::simple_statement)?;
        Err(self.error(statement, "expected expression before 'if', but statement is given"))
    }

    /// `print a`
    fn python2_statement(&mut self) -> Parsed<()> {
        require(self.peek() == Kind::Name && self.peek_second() != Kind::LeftParen)?;
        let keyword = self.atom()?;
        // What follows any other name is read only for its own mistakes.
        let Some(name) = legacy_statement(keyword) else { return self.star_expression().map(drop) };
        let operands = self.star_expressions()?;
        let message = format!("Missing parentheses in call to '{name}'. Did you mean {name}(...)?");
        Err(self.error(keyword.span.to(operands.span), message))
    }

    /// `(a.b := c)`
    fn walrus_without_name(&mut self) -> Parsed<()> {
        let target = self.expression()?;
        self.expect(Kind::ColonEqual)?;
        self.expression()?;
        Err(self.error(target.span, format!("cannot use assignment expressions with {}", noun_for(target))))
    }

    /// `if a = b:`
    fn equal_for_comparison(&mut self) -> Parsed<()> {
        let (start, first) = (self.position, self.peek());
        require(!matches!(first, Kind::True | Kind::False | Kind::None))?;
        if let Kind::LeftParen | Kind::LeftBracket = first {
            let opening = self.here();
            let atom = self.remembering(Remembered::Atom, Self::atom)?;
            let is_display =
                matches!(atom.kind, ExprKind::List { .. } | ExprKind::Tuple { .. } | ExprKind::GeneratorExp { .. });
            require(!is_display || (atom.span.line, atom.span.col) != (opening.line, opening.col))?;
            self.position = start;
        }
        let left = self.bitwise_or()?;
        let is_name = first == Kind::Name && self.position == start + 1;
        self.expect(Kind::Equal)?;
        let right = self.bitwise_or()?;
        require(!matches!(self.peek(), Kind::Equal | Kind::ColonEqual))?;
        if is_name {
            return Err(self.error(left.span.to(right.span), EQUAL_FOR_COMPARISON));
        }
        Err(self.error(
            left.span,
            format!("cannot assign to {} here. Maybe you meant '==' instead of '='?", noun_for(left)),
        ))
    }

    /// `a + not b`
    pub fn misplaced_not(&mut self) -> Parsed<()> {
        use Kind::{At, DoubleSlash, Minus, Percent, Plus, Slash, Star, Tilde};
        require(
            self.position > 0
                && matches!(self.previous().kind, Plus | Minus | Tilde | Star | Slash | Percent | DoubleSlash | At),
        )?;
        let not = self.advance();
        let operand = self.operators(Precedence::Not)?;
        Err(self.error(not.to(operand.span), "'not' after an operator must be parenthesized"))
    }

    /// `(*a)` and `(**a)`
    pub fn malformed_group(&mut self) -> Parsed<()> {
        self.diagnose(Self::malformed_comprehension)?;
        self.advance();
        let (span, noun) = if self.peek() == Kind::DoubleStar {
            let stars = self.advance();
            self.expression().map(|_| (stars, "double starred"))?
        } else {
            (self.starred_expression()?.span, "starred")
        };
        self.expect(Kind::RightParen)?;
        Err(self.error(span, format!("cannot use {noun} expression here")))
    }

    /// `[*a for a in b]`, `{**a for a in b}` and `[a, b for a in c]`, from the opening bracket.
    pub fn malformed_comprehension(&mut self) -> Parsed<()> {
        let opener = self.peek();
        self.advance();
        self.diagnose(|parser| {
            let starred = parser.starred_expression()?;
            parser.comprehension_clauses()?;
            Err(parser.error(starred.span, "iterable unpacking cannot be used in comprehension"))
        })?;
        if opener == Kind::LeftBrace && self.peek() == Kind::DoubleStar {
            let stars = self.advance();
            self.bitwise_or()?;
            self.comprehension_clauses()?;
            self.expect(Kind::RightBrace)?;
            return Err(self.error(stars, "dict unpacking cannot be used in dict comprehension"));
        }
        require(opener != Kind::LeftParen)?;
        let first = self.star_named_expression()?;
        require(self.peek() == Kind::Comma)?;
        let end = match self.items_after(first, Self::star_named_expression)?[..] {
            [_, .., last] => last.span,
            _ => self.previous().span,
        };
        self.comprehension_clauses()?;
        Err(self.error(first.span.to(end), "did you forget parentheses around the comprehension target?"))
    }

    /// `[a for b c]`, from after the `for`.
    pub fn missing_in(&mut self) -> Parsed<()> {
        self.tuple_or_single(Self::bitwise_or)?;
        require(self.peek() != Kind::In)?;
        Err(self.error_at_furthest("'in' expected after for-loop variables"))
    }

    /// `{a: 1, b}`, `{a: *b}` and `{a: }`, from after the key.
    pub fn malformed_dict_value(&mut self, key: Node<'a>) -> Parsed<()> {
        let colon = self.here();
        if !self.eat(Kind::Colon) {
            let span = Span { col: key.span.end_col - 1, end_col: -1, ..key.span };
            return Err(self.error(span, "':' expected after dictionary key"));
        }
        if let Kind::RightBrace | Kind::Comma = self.peek() {
            return Err(self.error(colon, "expression expected after dictionary key and ':'"));
        }
        let starred = self.starred(Self::bitwise_or)?;
        Err(self.error_from(starred.span, "cannot use a starred expression in a dictionary value"))
    }

    /// `f"{}"`, from after the brace.
    pub fn missing_field_value(&mut self, letter: char) -> Parsed<()> {
        Err(self.error_at_next(match self.peek() {
            Kind::Equal | Kind::Exclamation | Kind::Colon | Kind::RightBrace => {
                format!("{letter}-string: valid expression required before '{}'", self.text(self.token()))
            }
            _ => format!("{letter}-string: expecting a valid expression after '{{'"),
        }))
    }
}
