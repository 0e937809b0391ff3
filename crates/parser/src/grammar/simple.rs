//! Statements that hold no block.

use taipan_ast::{ExprContext, ExprKind, Operator, Span, Stmt, StmtKind};

use super::is_single_target;
use crate::diagnosis::Targets;
use crate::parser::{Node, Parsed, Parser, Stop, require};
use crate::token::Kind;

pub(crate) fn augmented_operator(kind: Kind) -> Option<Operator> {
    Some(match kind {
        Kind::PlusEqual => Operator::Add,
        Kind::MinusEqual => Operator::Sub,
        Kind::StarEqual => Operator::Mult,
        Kind::AtEqual => Operator::MatMult,
        Kind::SlashEqual => Operator::Div,
        Kind::PercentEqual => Operator::Mod,
        Kind::AmpersandEqual => Operator::BitAnd,
        Kind::BarEqual => Operator::BitOr,
        Kind::CaretEqual => Operator::BitXor,
        Kind::LeftShiftEqual => Operator::LShift,
        Kind::RightShiftEqual => Operator::RShift,
        Kind::DoubleStarEqual => Operator::Pow,
        Kind::DoubleSlashEqual => Operator::FloorDiv,
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    /// A statement from `start` to the last token taken that is not layout.
    pub fn statement_since(&self, start: Span, kind: StmtKind<'a>) -> Stmt<'a> {
        Stmt { kind, span: self.span_since(start) }
    }

    pub fn span_since(&self, start: Span) -> Span {
        let mut taken = self.list.tokens[..self.position].iter().rev();
        let last = taken.find(|token| !matches!(token.kind, Kind::Newline | Kind::Indent | Kind::Dedent));
        last.map_or(start, |last| start.to(last.span))
    }

    /// One line of statements.
    pub fn simple_statements(&mut self, body: &mut Vec<Stmt<'a>>) -> Parsed<()> {
        loop {
            let start = self.here();
            let kind = self.simple_statement()?;
            body.push(Stmt { kind, span: self.since(start) });
            if !self.eat(Kind::Semicolon) || self.peek() == Kind::Newline {
                return self.expect(Kind::Newline).map(drop);
            }
        }
    }

    pub fn simple_statement(&mut self) -> Parsed<StmtKind<'a>> {
        match self.peek() {
            Kind::Pass => self.lone_keyword(StmtKind::Pass),
            Kind::Break => self.lone_keyword(StmtKind::Break),
            Kind::Continue => self.lone_keyword(StmtKind::Continue),
            Kind::Return => {
                self.advance();
                Ok(StmtKind::Return { value: self.attempt(Self::star_expressions)? })
            }
            Kind::Raise => {
                self.advance();
                let exc = self.attempt(Self::expression)?;
                Ok(StmtKind::Raise {
                    exc,
                    cause: if exc.is_some() { self.after(Kind::From, Self::expression)? } else { None },
                })
            }
            Kind::Assert => {
                self.advance();
                Ok(StmtKind::Assert { test: self.expression()?, msg: self.after(Kind::Comma, Self::expression)? })
            }
            keyword @ (Kind::Global | Kind::Nonlocal) => {
                self.advance();
                let names = self.separated(Kind::Comma, Self::name).map(|names| self.slice(&names))?;
                Ok(if keyword == Kind::Global { StmtKind::Global { names } } else { StmtKind::Nonlocal { names } })
            }
            Kind::Del => {
                self.advance();
                self.or_diagnose(Self::delete, |parser| parser.unassignable(Targets::Deleted))
            }
            Kind::Import => self.import(),
            Kind::From => self.import_from(),
            Kind::Name if self.at_word("type") && self.peek_second() == Kind::Name => self.type_alias(),
            _ => self.assignment_or_expression(),
        }
    }

    fn lone_keyword(&mut self, kind: StmtKind<'a>) -> Parsed<StmtKind<'a>> {
        self.diagnose(Self::statement_before_if)?;
        self.advance();
        Ok(kind)
    }

    fn delete(&mut self) -> Parsed<StmtKind<'a>> {
        let first = self.primary()?;
        let nodes = self.items_after(first, Self::primary)?;
        require(matches!(self.peek(), Kind::Semicolon | Kind::Newline))?;
        let targets = nodes.iter().map(|node| self.as_target(node, ExprContext::Del));
        Ok(StmtKind::Delete { targets: self.arena.alloc_slice_try_fill_iter(targets)? })
    }

    fn type_alias(&mut self) -> Parsed<StmtKind<'a>> {
        self.advance();
        let name = self.atom().and_then(|name| self.stored(name))?;
        let type_params = self.type_parameters()?;
        self.expect(Kind::Equal)?;
        let value = self.expression()?;
        self.needs_version(12, "Type statement is")?;
        Ok(StmtKind::TypeAlias { name, type_params, value })
    }

    fn assignment_or_expression(&mut self) -> Parsed<StmtKind<'a>> {
        let start = self.position;
        let first = self.assigned_value()?;
        let is_plain_name = self.position == start + 1 && matches!(first.kind, ExprKind::Name { .. });
        let assignment = self.attempt(|parser| match parser.peek() {
            Kind::Equal => parser.assignment(first),
            _ if !is_single_target(first) => Err(Stop::Mismatch),
            Kind::Colon => parser.annotated_assignment(first, is_plain_name),
            kind => {
                let op = augmented_operator(kind).ok_or(Stop::Mismatch)?;
                parser.advance();
                if op == Operator::MatMult {
                    parser.needs_version(5, "The '@' operator is")?;
                }
                Ok(StmtKind::AugAssign { target: parser.stored(first)?, op, value: parser.assigned_value()? })
            }
        })?;
        match assignment {
            Some(kind) => Ok(kind),
            None => self.diagnose_from(start, Self::malformed_assignment).map(|()| StmtKind::Expr { value: first }),
        }
    }

    fn assignment(&mut self, mut value: Node<'a>) -> Parsed<StmtKind<'a>> {
        let mut targets = smallvec::SmallVec::<[_; 2]>::new();
        while self.peek() == Kind::Equal {
            targets.push(self.as_target(value, ExprContext::Store)?);
            self.advance();
            value = self.assigned_value()?;
        }
        Ok(StmtKind::Assign { targets: self.slice(&targets), value, type_comment: self.type_comment() })
    }

    fn annotated_assignment(&mut self, target: Node<'a>, simple: bool) -> Parsed<StmtKind<'a>> {
        self.advance();
        let annotation = self.expression()?;
        let value = self.after(Kind::Equal, Self::assigned_value)?;
        self.needs_version(6, if simple { "Variable annotation syntax is" } else { "Variable annotations syntax is" })?;
        Ok(StmtKind::AnnAssign { target: self.stored(target)?, annotation, value, simple })
    }
}
