//! Names, constants, and all that stands in brackets by itself: displays and comprehensions.

use taipan_ast::{Comprehension, Constant, ExprContext, ExprKind};

use super::operators::Nodes;
use crate::diagnosis::Targets;
use crate::parser::{Node, Parsed, Parser, Stop, require};
use crate::token::Kind;

const LOAD: ExprContext = ExprContext::Load;

/// What a list, set or parenthesised form holds.
enum Contents<'a> {
    Items(Nodes<'a>),
    Comprehension(Node<'a>, &'a [Comprehension<'a>]),
}

impl<'a> Parser<'a> {
    #[inline]
    pub fn atom(&mut self) -> Parsed<Node<'a>> {
        let start = self.here();
        let value = match self.peek() {
            Kind::Name => return self.name().map(|id| self.node(start, ExprKind::Name { id, ctx: LOAD })),
            Kind::Number => return self.number(),
            Kind::String | Kind::FStringStart | Kind::TStringStart => return self.strings(),
            Kind::LeftParen => return self.or_diagnose(Self::parenthesized, Self::malformed_group),
            Kind::LeftBracket => return self.or_diagnose(Self::list, Self::malformed_comprehension),
            Kind::LeftBrace => return self.or_diagnose(Self::dict_or_set, Self::malformed_comprehension),
            Kind::True => Constant::Bool(true),
            Kind::False => Constant::Bool(false),
            Kind::None => Constant::None,
            Kind::Ellipsis => Constant::Ellipsis,
            _ => return Err(Stop::Mismatch),
        };
        self.advance();
        Ok(self.node(start, ExprKind::Constant { value, kind: None }))
    }

    #[inline(never)]
    fn parenthesized(&mut self) -> Parsed<Node<'a>> {
        let start = self.advance();
        if self.peek() == Kind::Yield {
            let value = self.yield_expression()?;
            return self.expect(Kind::RightParen).map(|_| value);
        }
        let kind = match self.contents(Kind::RightParen)? {
            Contents::Items(items) if items.len() == 1 && self.list.tokens[self.position - 2].kind != Kind::Comma => {
                return require(!is_starred(items[0])).map(|()| items[0]);
            }
            Contents::Items(items) => ExprKind::Tuple { elts: self.expressions_of(&items), ctx: LOAD },
            Contents::Comprehension(elt, generators) => ExprKind::GeneratorExp { elt, generators },
        };
        Ok(self.node(start, kind))
    }

    #[inline(never)]
    fn list(&mut self) -> Parsed<Node<'a>> {
        let start = self.advance();
        let kind = match self.contents(Kind::RightBracket)? {
            Contents::Items(items) => ExprKind::List { elts: self.expressions_of(&items), ctx: LOAD },
            Contents::Comprehension(elt, generators) => ExprKind::ListComp { elt, generators },
        };
        Ok(self.node(start, kind))
    }

    fn contents(&mut self, closer: Kind) -> Parsed<Contents<'a>> {
        if self.eat(closer) {
            return Ok(Contents::Items(Nodes::new()));
        }
        let first = self.star_named_expression()?;
        self.contents_after(first, closer)
    }

    fn contents_after(&mut self, first: Node<'a>, closer: Kind) -> Parsed<Contents<'a>> {
        let contents = if self.at_comprehension() && !is_starred(first) {
            Contents::Comprehension(first, self.comprehension_clauses()?)
        } else {
            Contents::Items(self.items_after(first, Self::star_named_expression)?)
        };
        self.expect(closer).map(|_| contents)
    }

    #[inline(never)]
    fn dict_or_set(&mut self) -> Parsed<Node<'a>> {
        let start = self.advance();
        let kind = if matches!(self.peek(), Kind::RightBrace | Kind::DoubleStar) {
            self.dict(None)?
        } else {
            let can_be_key = self.peek() != Kind::Star && !self.at_pair(Kind::Name, Kind::ColonEqual);
            let first = self.star_named_expression()?;
            if can_be_key && self.peek() == Kind::Colon {
                self.dict(Some(first))?
            } else {
                match self.contents_after(first, Kind::RightBrace)? {
                    Contents::Items(items) => ExprKind::Set { elts: self.expressions_of(&items) },
                    Contents::Comprehension(elt, generators) => ExprKind::SetComp { elt, generators },
                }
            }
        };
        Ok(self.node(start, kind))
    }

    /// The rest of a dict, perhaps after its first key.
    fn dict(&mut self, first_key: Option<Node<'a>>) -> Parsed<ExprKind<'a>> {
        let (mut keys, mut values) = (Vec::new(), Nodes::new());
        if let Some(key) = first_key {
            let value = self.dict_value(key)?;
            if self.at_comprehension() {
                let generators = self.comprehension_clauses()?;
                return self.expect(Kind::RightBrace).map(|_| ExprKind::DictComp { key, value, generators });
            }
            keys.push(first_key);
            values.push(value);
        }
        while (keys.is_empty() || self.eat(Kind::Comma)) && self.peek() != Kind::RightBrace {
            let key = if self.eat(Kind::DoubleStar) { None } else { Some(self.expression()?) };
            values.push(if let Some(key) = key { self.dict_value(key)? } else { self.bitwise_or()? });
            keys.push(key);
        }
        self.expect(Kind::RightBrace)?;
        Ok(ExprKind::Dict { keys: self.slice(&keys), values: self.expressions_of(&values) })
    }

    fn dict_value(&mut self, key: Node<'a>) -> Parsed<Node<'a>> {
        self.diagnose(|parser| parser.malformed_dict_value(key))?;
        self.expect(Kind::Colon)?;
        self.expression()
    }

    #[inline]
    pub fn at_comprehension(&self) -> bool {
        self.peek() == Kind::For || self.at_pair(Kind::Async, Kind::For)
    }

    pub fn comprehension_clauses(&mut self) -> Parsed<&'a [Comprehension<'a>]> {
        let mut clauses = Vec::new();
        while self.at_comprehension()
            && let Some(clause) = self.attempt(Self::comprehension_clause)?
        {
            clauses.push(clause);
        }
        require(!clauses.is_empty()).map(|()| self.slice(&clauses))
    }

    fn comprehension_clause(&mut self) -> Parsed<Comprehension<'a>> {
        let is_async = self.eat(Kind::Async);
        self.advance();
        let target = self.or_diagnose(Self::loop_target, |parser| {
            parser.diagnose(Self::missing_in)?;
            parser.unassignable(Targets::Loop)
        })?;
        let iter = self.disjunction()?;
        let mut ifs = Nodes::new();
        while let Some(test) = self.after(Kind::If, Self::disjunction)? {
            ifs.push(test);
        }
        if is_async {
            self.needs_version(6, "Async comprehensions are")?;
        }
        Ok(Comprehension { target, iter, ifs: self.expressions_of(&ifs), is_async })
    }
}

pub(super) fn is_starred(node: Node) -> bool {
    matches!(node.kind, ExprKind::Starred { .. })
}
