//! Python's grammar, one subject to a file.

mod atoms;
mod calls;
mod compound;
mod definitions;
mod imports;
mod numbers;
mod operators;
mod parameters;
mod patterns;
mod simple;
mod strings;
mod targets;

pub(crate) use operators::Precedence;
pub(crate) use parameters::Signature;
pub(crate) use simple::augmented_operator;
pub(crate) use targets::is_single_target;

use taipan_ast::Mod;

use crate::Mode;
use crate::parser::{Parsed, Parser, require};
use crate::token::Kind;

impl<'a> Parser<'a> {
    pub fn root(&mut self) -> Parsed<Mod<'a>> {
        let root = match self.options.mode {
            Mode::Single => return self.interactive(),
            Mode::Exec => {
                let body = self.statements_until(Kind::EndMarker)?;
                Mod::Module { body, type_ignores: self.slice(&self.list.type_ignores) }
            }
            Mode::Eval => Mod::Expression { body: self.tuple_or_single(Self::expression)? },
            Mode::FuncType => self.function_type()?,
        };
        while self.eat(Kind::Newline) {}
        require(self.peek() == Kind::EndMarker).map(|()| root)
    }

    fn interactive(&mut self) -> Parsed<Mod<'a>> {
        let mut body = Vec::new();
        if let Some(statement) = self.compound_statement()? {
            body.push(statement);
            self.expect(Kind::Newline)?;
        } else if self.eat(Kind::Newline) {
            body.push(self.statement_since(self.previous().span, taipan_ast::StmtKind::Pass));
        } else {
            self.simple_statements(&mut body)?;
        }
        let rest = &self.source[self.furthest_token().end as usize..];
        let has_code = |line: &str| !matches!(line.trim_start_matches([' ', '\t', '\x0c']).as_bytes(), [] | [b'#', ..]);
        if rest.lines().any(has_code) {
            // Whatever is wrong with the further statements is beside the point.
            self.list.failure = None;
            return Err(self.error_at_furthest("multiple statements found while compiling a single statement"));
        }
        Ok(Mod::Interactive { body: self.slice(&body) })
    }

    /// `(int, *str, **bytes) -> None`, as in a function's type comment.
    fn function_type(&mut self) -> Parsed<Mod<'a>> {
        self.expect(Kind::LeftParen)?;
        let mut types = Vec::new();
        let mut stars = 0;
        while stars < 2 && if types.is_empty() { self.peek() != Kind::RightParen } else { self.eat(Kind::Comma) } {
            if self.eat(Kind::DoubleStar) {
                stars = 2;
            } else if stars == 0 {
                stars = u8::from(self.eat(Kind::Star));
            } else {
                require(false)?;
            }
            types.push(self.expression()?);
        }
        self.expect(Kind::RightParen)?;
        self.expect(Kind::Arrow)?;
        Ok(Mod::FunctionType { argtypes: self.expressions_of(&types), returns: self.expression()? })
    }
}
