//! Blocks, and the statements of control flow that hold them.

use taipan_ast::{ExceptHandler, ExprKind, Span, Stmt, StmtKind, WithItem};

use crate::diagnosis::Targets;
use crate::parser::{Node, Parsed, Parser, Stop, require};
use crate::report::extent_of;
use crate::token::Kind;

type Block<'a> = &'a [Stmt<'a>];

impl<'a> Parser<'a> {
    pub fn statements_until(&mut self, end: Kind) -> Parsed<Block<'a>> {
        let mut body = Vec::new();
        while self.peek() != end {
            self.forget_outcomes();
            match self.compound_statement()? {
                Some(statement) => {
                    if self.diagnosing && statement.span.line >= self.last_statement.0 {
                        self.last_statement = (statement.span.line, statement.span.col);
                    }
                    body.push(statement);
                }
                None => self.simple_statements(&mut body)?,
            }
        }
        Ok(self.slice(&body))
    }

    /// `None` if what comes next does not begin like one.
    pub fn compound_statement(&mut self) -> Parsed<Option<Stmt<'a>>> {
        let start = self.here();
        let is_async = self.peek() == Kind::Async;
        let kind = match if is_async { self.peek_second() } else { self.peek() } {
            Kind::Def => return self.definition().map(Some),
            Kind::For => self.for_statement()?,
            Kind::With => self.with_statement()?,
            _ if is_async => return Err(Stop::Mismatch),
            Kind::Class | Kind::At => return self.definition().map(Some),
            Kind::If => return self.if_statement().map(Some),
            Kind::While => self.while_statement()?,
            Kind::Try => self.try_statement()?,
            Kind::Name if self.at_word("match") => match self.attempt(Self::match_statement)? {
                Some(kind) => kind,
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        Ok(Some(self.statement_since(start, kind)))
    }

    /// The colon that ends a header, which is easy to forget at the end of the line.
    pub fn colon(&mut self) -> Parsed<()> {
        if self.peek() == Kind::Newline {
            return Err(self.hint_at_furthest("expected ':'"));
        }
        self.expect(Kind::Colon).map(drop)
    }

    /// A token for which nothing else could stand.
    pub fn insist_on(&mut self, kind: Kind, text: char) -> Parsed<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.error(extent_of(*self.token()), format!("expected '{text}'"))) }
    }

    /// The body of the `owner` that begins at `header`.
    pub fn block(&mut self, owner: &str, header: Span) -> Parsed<Block<'a>> {
        if self.peek() != Kind::Newline {
            let mut body = Vec::new();
            self.simple_statements(&mut body)?;
            return Ok(self.slice(&body));
        }
        self.indent(owner, header)?;
        let body = self.nested(|parser| parser.statements_until(Kind::Dedent))?;
        self.advance();
        require(!body.is_empty()).map(|()| body)
    }

    pub fn indent(&mut self, owner: &str, header: Span) -> Parsed<()> {
        let has_type_comment = self.previous().kind == Kind::TypeComment;
        self.expect(Kind::Newline)?;
        if self.eat(Kind::Indent) {
            return Ok(());
        }
        require(self.diagnosing)?;
        let place = if has_type_comment { String::new() } else { format!(" after {owner} on line {}", header.line) };
        Err(self.indentation_error(format!("expected an indented block{place}")))
    }

    /// An `else` or `finally` with its block; empty if there is none.
    fn clause(&mut self, keyword: Kind, owner: &str) -> Parsed<Block<'a>> {
        let header = self.here();
        if !self.eat(keyword) {
            return Ok(&[]);
        }
        self.insist_on(Kind::Colon, ':')?;
        self.block(owner, header)
    }

    fn else_clause(&mut self) -> Parsed<Block<'a>> {
        let body = self.clause(Kind::Else, "'else' statement")?;
        if self.diagnosing && !body.is_empty() && self.peek() == Kind::Elif {
            return Err(self.error_at_furthest("'elif' block follows an 'else' block"));
        }
        Ok(body)
    }

    /// A keyword, a condition and a block.
    fn guarded_block(&mut self, owner: &str) -> Parsed<(Span, Node<'a>, Block<'a>)> {
        let header = self.advance();
        let test = self.named_expression()?;
        self.colon()?;
        Ok((header, test, self.block(owner, header)?))
    }

    fn if_statement(&mut self) -> Parsed<Stmt<'a>> {
        let (start, test, body) = self.guarded_block("'if' statement")?;
        let mut branches = Vec::new();
        while self.peek() == Kind::Elif {
            branches.push(self.guarded_block("'elif' statement")?);
        }
        let mut orelse = self.else_clause()?;
        for &(start, test, body) in branches.iter().rev() {
            orelse = self.slice(&[self.statement_since(start, StmtKind::If { test, body, orelse })]);
        }
        Ok(self.statement_since(start, StmtKind::If { test, body, orelse }))
    }

    fn while_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let (_, test, body) = self.guarded_block("'while' statement")?;
        Ok(StmtKind::While { test, body, orelse: self.else_clause()? })
    }

    fn for_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let is_async = self.eat(Kind::Async);
        let header = self.advance();
        let target = self.or_diagnose(Self::loop_target, |parser| parser.unassignable(Targets::Loop))?;
        let iter = self.star_expressions()?;
        self.colon()?;
        let type_comment = self.type_comment();
        let (body, orelse) = (self.block("'for' statement", header)?, self.else_clause()?);
        if !is_async {
            return Ok(StmtKind::For { target, iter, body, orelse, type_comment });
        }
        self.needs_version(5, "Async for loops are")?;
        Ok(StmtKind::AsyncFor { target, iter, body, orelse, type_comment })
    }

    fn with_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let is_async = self.eat(Kind::Async);
        let header = self.advance();
        let parenthesized = self.after(Kind::LeftParen, |parser| {
            let items = parser.separated(Kind::Comma, Self::with_item)?;
            parser.eat(Kind::Comma);
            parser.expect(Kind::RightParen)?;
            require(matches!(parser.peek(), Kind::Colon | Kind::Newline)).map(|()| items)
        })?;
        let items = parenthesized.map_or_else(|| self.separated(Kind::Comma, Self::with_item), Ok)?;
        self.colon()?;
        let (items, type_comment) = (self.slice(&items), self.type_comment());
        let body = self.block("'with' statement", header)?;
        if !is_async {
            return Ok(StmtKind::With { items, body, type_comment });
        }
        self.needs_version(5, "Async with statements are")?;
        Ok(StmtKind::AsyncWith { items, body, type_comment })
    }

    fn with_item(&mut self) -> Parsed<WithItem<'a>> {
        let context_expr = self.expression()?;
        let target = |parser: &mut Self| {
            let target = parser.star_primary().and_then(|target| parser.stored(target))?;
            require(matches!(parser.peek(), Kind::Comma | Kind::RightParen | Kind::Colon | Kind::Newline))
                .map(|()| target)
        };
        let optional_vars =
            self.after(Kind::As, |parser| parser.or_diagnose(target, Self::unassignable_with_target))?;
        Ok(WithItem { context_expr, optional_vars })
    }

    fn try_statement(&mut self) -> Parsed<StmtKind<'a>> {
        let body = self.clause(Kind::Try, "'try' statement")?;
        if !matches!(self.peek(), Kind::Except | Kind::Finally) {
            return Err(self.hint_at_furthest("expected 'except' or 'finally' block"));
        }
        let is_star = self.at_pair(Kind::Except, Kind::Star);
        let mut handlers = Vec::new();
        while self.peek() == Kind::Except {
            if self.at_pair(Kind::Except, Kind::Star) != is_star {
                self.diagnose(Self::mixed_handlers)?;
                return Err(Stop::Mismatch);
            }
            handlers.push(self.handler()?);
        }
        let (handlers, orelse) = (self.slice(&handlers), self.else_clause()?);
        let finalbody = self.clause(Kind::Finally, "'finally' statement")?;
        if !is_star {
            return Ok(StmtKind::Try { body, handlers, orelse, finalbody });
        }
        self.needs_version(11, "Except* expressions are")?;
        Ok(StmtKind::TryStar { body, handlers, orelse, finalbody })
    }

    fn handler(&mut self) -> Parsed<ExceptHandler<'a>> {
        let header = self.advance();
        let is_star = self.eat(Kind::Star);
        let (r#type, name) = match self.peek() {
            Kind::Colon | Kind::Newline if is_star => {
                return Err(self.hint_at_furthest("expected one or more exception types"));
            }
            Kind::Colon | Kind::Newline => (None, None),
            _ => self.or_diagnose(Self::caught, |parser| parser.malformed_handler(is_star))?,
        };
        self.colon()?;
        let body = self.block(if is_star { "'except*' statement" } else { "'except' statement" }, header)?;
        Ok(ExceptHandler { r#type, name, body, span: self.span_since(header) })
    }

    /// What a handler catches, and the name that it gives it.
    fn caught(&mut self) -> Parsed<(Option<Node<'a>>, Option<&'a str>)> {
        let start = self.here();
        let first = self.expression()?;
        if self.peek() != Kind::Comma {
            let name = self.after(Kind::As, Self::name)?;
            return require(matches!(self.peek(), Kind::Colon | Kind::Newline)).map(|()| (Some(first), name));
        }
        let elts = self.items_after(first, Self::expression).map(|types| self.expressions_of(&types))?;
        require(self.peek() == Kind::Colon)?;
        self.needs_version(14, "except expressions without parentheses are")?;
        Ok((Some(self.node(start, ExprKind::Tuple { elts, ctx: taipan_ast::ExprContext::Load })), None))
    }
}
