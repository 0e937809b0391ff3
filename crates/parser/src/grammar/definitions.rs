//! `def`, `class` and type parameters.

use taipan_ast::{Expr, ExprKind, Stmt, StmtKind, TypeParam, TypeParamKind};

use super::Signature;
use super::operators::Nodes;
use crate::parser::{Parsed, Parser, require};
use crate::token::Kind;

impl<'a> Parser<'a> {
    pub fn definition(&mut self) -> Parsed<Stmt<'a>> {
        let mut decorators = Nodes::new();
        while self.eat(Kind::At) {
            decorators.push(self.named_expression()?);
            self.expect(Kind::Newline)?;
        }
        let (start, decorators) = (self.here(), self.expressions_of(&decorators));
        let kind = if self.peek() == Kind::Class { self.class(decorators)? } else { self.function(decorators)? };
        Ok(self.statement_since(start, kind))
    }

    fn class(&mut self, decorator_list: &'a [Expr<'a>]) -> Parsed<StmtKind<'a>> {
        let header = self.advance();
        let name = self.name()?;
        let type_params = self.type_parameters()?;
        let (bases, keywords) =
            if self.peek() == Kind::LeftParen { self.argument_list(false)? } else { (&[][..], &[][..]) };
        self.colon()?;
        let body = self.block("class definition", header)?;
        Ok(StmtKind::ClassDef { name, bases, keywords, body, decorator_list, type_params })
    }

    fn function(&mut self, decorator_list: &'a [Expr<'a>]) -> Parsed<StmtKind<'a>> {
        let is_async = self.eat(Kind::Async);
        let header = self.expect(Kind::Def)?;
        let name = self.name()?;
        let type_params = self.attempt(Self::type_parameters)?.unwrap_or_default();
        self.diagnose(|parser| parser.insist_on(Kind::LeftParen, '('))?;
        self.expect(Kind::LeftParen)?;
        let args = self.parameters(Signature::Function)?;
        self.advance();
        let returns = self.after(Kind::Arrow, Self::expression)?;
        self.diagnose(|parser| parser.insist_on(Kind::Colon, ':'))?;
        self.expect(Kind::Colon)?;
        let type_comment = self.function_type_comment()?;
        let body = self.block("function definition", header)?;
        if !is_async {
            return Ok(StmtKind::FunctionDef { name, args, body, decorator_list, returns, type_comment, type_params });
        }
        self.needs_version(5, "Async functions are")?;
        Ok(StmtKind::AsyncFunctionDef { name, args, body, decorator_list, returns, type_comment, type_params })
    }

    /// It may stand after the colon or alone on the next line.
    fn function_type_comment(&mut self) -> Parsed<Option<&'a str>> {
        if !self.options.type_comments {
            return Ok(None);
        }
        let after_colon = self.type_comment();
        if !self.at_pair(Kind::Newline, Kind::TypeComment) {
            return Ok(after_colon);
        }
        self.advance();
        let on_next_line = self.type_comment();
        require(self.at_pair(Kind::Newline, Kind::Indent))?;
        match after_colon {
            Some(_) => Err(self.hint_at_furthest("Cannot have two type comments on def")),
            None => Ok(on_next_line),
        }
    }

    /// Empty if there are none.
    pub fn type_parameters(&mut self) -> Parsed<&'a [TypeParam<'a>]> {
        if !self.eat(Kind::LeftBracket) {
            return Ok(&[]);
        }
        if self.diagnosing && self.peek() == Kind::RightBracket {
            return Err(self.error_from(self.here(), "Type parameter list cannot be empty"));
        }
        let parameters = self.separated(Kind::Comma, Self::type_parameter)?;
        self.eat(Kind::Comma);
        self.expect(Kind::RightBracket)?;
        self.needs_version(12, "Type parameter lists are")?;
        Ok(self.slice(&parameters))
    }

    fn type_parameter(&mut self) -> Parsed<TypeParam<'a>> {
        let (start, first) = (self.here(), self.peek());
        let is_variadic = self.eat(Kind::Star) || self.eat(Kind::DoubleStar);
        let name = self.name()?;
        let colon = self.here();
        let bound = if is_variadic && !self.diagnosing { None } else { self.after(Kind::Colon, Self::expression)? };
        if let Some(bound) = bound.filter(|_| is_variadic) {
            let what = if let ExprKind::Tuple { .. } = bound.kind { "constraints" } else { "bound" };
            let class = if first == Kind::Star { "TypeVarTuple" } else { "ParamSpec" };
            return Err(self.error_from(colon, format!("cannot use {what} with {class}")));
        }
        let default_value =
            self.after(Kind::Equal, if first == Kind::Star { Self::star_expression } else { Self::expression })?;
        if default_value.is_some() {
            self.needs_version(13, "Type parameter defaults are")?;
        }
        let kind = match first {
            Kind::Star => TypeParamKind::TypeVarTuple { name, default_value },
            Kind::DoubleStar => TypeParamKind::ParamSpec { name, default_value },
            _ => TypeParamKind::TypeVar { name, bound, default_value },
        };
        Ok(TypeParam { kind, span: self.since(start) })
    }
}
