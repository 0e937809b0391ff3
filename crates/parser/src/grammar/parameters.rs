//! The parameters of functions and lambdas.

use taipan_ast::{Arg, Arguments, Span};

use super::atoms::is_starred;
use super::operators::Nodes;
use crate::parser::{Node, Parsed, Parser, Stop, require};
use crate::token::Kind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Signature {
    Function,
    Lambda,
}

impl Signature {
    pub fn closer(self) -> Kind {
        if self == Signature::Function { Kind::RightParen } else { Kind::Colon }
    }
}

#[derive(Default)]
struct Collected<'a> {
    positional: Vec<Arg<'a>>,
    /// How many of them came before a `/`.
    positional_only: usize,
    defaults: Nodes<'a>,
    has_star: bool,
    vararg: Option<&'a Arg<'a>>,
    keyword_only: Vec<Arg<'a>>,
    keyword_defaults: Vec<Option<Node<'a>>>,
    kwarg: Option<&'a Arg<'a>>,
}

impl<'a> Parser<'a> {
    /// Reads up to the token that closes the list.
    pub fn parameters(&mut self, signature: Signature) -> Parsed<&'a Arguments<'a>> {
        let mut all = Collected::default();
        while self.peek() != signature.closer() {
            match self.peek() {
                _ if all.kwarg.is_some() => return Err(self.parameter_after_kwarg(signature)),
                Kind::Slash => self.slash(signature, &mut all)?,
                Kind::Star => self.star_parameter(signature, &mut all)?,
                Kind::DoubleStar => {
                    self.advance();
                    all.kwarg = Some(self.variadic(signature, Self::expression, "var-keyword")?);
                }
                Kind::LeftParen if all.defaults.is_empty() && all.positional_only == 0 && !all.has_star => {
                    self.diagnose(|parser| parser.parenthesized_parameters(signature))?;
                    return Err(Stop::Mismatch);
                }
                _ => self.named_parameter(signature, &mut all)?,
            }
        }
        let (posonlyargs, args) = self.slice(&all.positional).split_at(all.positional_only);
        if !posonlyargs.is_empty() {
            self.needs_version(8, "Positional-only parameters are")?;
        }
        Ok(self.arena.alloc(Arguments {
            posonlyargs,
            args,
            vararg: all.vararg,
            kwonlyargs: self.slice(&all.keyword_only),
            kw_defaults: self.slice(&all.keyword_defaults),
            kwarg: all.kwarg,
            defaults: self.expressions_of(&all.defaults),
        }))
    }

    fn named_parameter(&mut self, signature: Signature, all: &mut Collected<'a>) -> Parsed<()> {
        let mut arg = self.parameter(signature, Self::expression)?;
        let needs_default = !all.has_star && !all.defaults.is_empty();
        if needs_default && self.peek() != Kind::Equal {
            require(self.diagnosing)?;
            self.end_parameter(signature)?;
            return Err(self.error(arg.span, "parameter without a default follows parameter with a default"));
        }
        let default = self.default_value()?;
        arg.type_comment = self.end_parameter(signature)?;
        if all.has_star {
            all.keyword_only.push(arg);
            all.keyword_defaults.push(default);
        } else {
            all.positional.push(arg);
            all.defaults.extend(default);
        }
        Ok(())
    }

    fn default_value(&mut self) -> Parsed<Option<Node<'a>>> {
        let equal = self.here();
        if !self.eat(Kind::Equal) {
            return Ok(None);
        }
        if let Kind::RightParen | Kind::Comma = self.peek() {
            return Err(self.hint(equal, "expected default value expression"));
        }
        self.expression().map(Some)
    }

    pub fn parameter(
        &mut self,
        signature: Signature,
        annotation: fn(&mut Self) -> Parsed<Node<'a>>,
    ) -> Parsed<Arg<'a>> {
        let start = self.here();
        let arg = self.name()?;
        let annotation = if signature == Signature::Function { self.after(Kind::Colon, annotation)? } else { None };
        Ok(Arg { arg, annotation, type_comment: None, span: self.since(start) })
    }

    /// The comma after a parameter, which the last may omit, and its type comment.
    fn end_parameter(&mut self, signature: Signature) -> Parsed<Option<&'a str>> {
        let has_comma = self.eat(Kind::Comma);
        let comment = if signature == Signature::Function { self.type_comment() } else { None };
        require(has_comma || self.peek() == signature.closer()).map(|()| comment)
    }

    fn slash(&mut self, signature: Signature, all: &mut Collected<'a>) -> Parsed<()> {
        let slash = self.advance();
        if all.has_star {
            return Err(self.hint(slash, "/ must be ahead of *"));
        } else if all.positional_only != 0 {
            return Err(self.hint(slash, "/ may appear only once"));
        } else if all.positional.is_empty() {
            require(self.diagnosing && self.eat(Kind::Comma))?;
            return Err(self.error(slash, "at least one argument must precede /"));
        } else if self.peek() == Kind::Star {
            return Err(self.hint(self.here(), "expected comma between / and *"));
        }
        all.positional_only = all.positional.len();
        require(self.eat(Kind::Comma) || self.peek() == signature.closer())
    }

    fn star_parameter(&mut self, signature: Signature, all: &mut Collected<'a>) -> Parsed<()> {
        let star = self.advance();
        if std::mem::replace(&mut all.has_star, true) {
            require(self.diagnosing)?;
            if !self.eat(Kind::Comma) {
                self.parameter(signature, Self::expression)?;
                self.end_parameter(signature)?;
            }
            return Err(self.error(star, "* argument may appear only once"));
        }
        if self.eat(Kind::Comma) || self.peek() == signature.closer() {
            return self.check_after_bare_star(signature, star);
        }
        all.vararg = Some(self.variadic(signature, Self::star_expression, "var-positional")?);
        Ok(())
    }

    fn check_after_bare_star(&mut self, signature: Signature, star: Span) -> Parsed<()> {
        const NOTHING_NAMED: &str = "named arguments must follow bare *";
        match (self.peek(), signature) {
            (Kind::RightParen | Kind::DoubleStar, Signature::Function) => Err(self.hint(star, NOTHING_NAMED)),
            (Kind::Colon | Kind::DoubleStar, Signature::Lambda) => Err(self.hint_at_furthest(NOTHING_NAMED)),
            (Kind::TypeComment, Signature::Function) => {
                Err(self.hint_at_furthest("bare * has associated type comment"))
            }
            _ => Ok(()),
        }
    }

    fn variadic(
        &mut self,
        signature: Signature,
        annotation: fn(&mut Self) -> Parsed<Node<'a>>,
        noun: &str,
    ) -> Parsed<&'a Arg<'a>> {
        let arg = self.parameter(signature, annotation)?;
        if self.peek() == Kind::Equal && !arg.annotation.is_some_and(is_starred) {
            return Err(self.hint(self.here(), format!("{noun} argument cannot have default value")));
        }
        let type_comment = self.end_parameter(signature)?;
        Ok(self.arena.alloc(Arg { type_comment, ..arg }))
    }

    fn parameter_after_kwarg(&mut self, signature: Signature) -> Stop {
        let span = match self.peek() {
            Kind::Star | Kind::DoubleStar | Kind::Slash => Ok(self.here()),
            _ if self.diagnosing => self.parameter(signature, Self::expression).map(|arg| arg.span),
            _ => Err(Stop::Mismatch),
        };
        span.map_or_else(|stop| stop, |span| self.hint(span, "arguments cannot follow var-keyword argument"))
    }
}
