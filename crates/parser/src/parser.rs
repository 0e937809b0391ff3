//! The parser's state, and the steps that every rule is written in.
//!
//! A rule that meets the wrong token stops with a *mismatch*, leaving the position anywhere; [`Parser::attempt`]
//! rewinds. Optional parts of expressions are attempted, so `a + )` is read as `a` and fails at the `+`. That lets
//! diagnosis reason about the valid beginning of broken code. A generic error points at the furthest token that any
//! rule has looked at.

use std::cell::Cell;

use foldhash::HashMap;
use taipan_ast::{Arena, Expr, ExprKind, Name, Span};
use taipan_text::{TextBuf, unicode};

use crate::Options;
use crate::error::{Error, ErrorKind, Warning};
use crate::token::{Kind, Token};
use crate::token_list::TokenList;

/// How deeply rules may nest. Brackets and blocks have far lower limits of their own, in the lexer.
const MAX_DEPTH: u32 = 6000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Mismatch,
    /// Nothing more is to be tried; the parser holds the error.
    Error,
}

pub(crate) type Parsed<T> = Result<T, Stop>;
pub(crate) type Node<'a> = &'a Expr<'a>;

/// The rules whose outcomes are remembered in the second pass, which reads the same tokens many times over.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Remembered {
    Expression,
    Disjunction,
    Primary,
    Atom,
}

type Memo<'a> = HashMap<(Remembered, usize), (Parsed<Node<'a>>, usize)>;

pub(crate) struct Parser<'a> {
    pub arena: &'a Arena,
    pub source: &'a str,
    pub options: Options,
    pub list: TokenList<'a>,
    pub position: usize,
    pub furthest: Cell<usize>,
    depth: u32,
    pub diagnosing: bool,
    pub memo: Option<Memo<'a>>,
    pub error: Option<Box<Error>>,
    pub warnings: Vec<Warning>,
    /// Literals before this token have had their warnings, should they be read again.
    pub warned_until: usize,
    pub last_statement: (i32, i32),
}

impl<'a> Parser<'a> {
    pub fn new(arena: &'a Arena, source: &'a str, options: Options) -> Self {
        let mut list = TokenList::new(source, &options);
        Parser {
            arena,
            source,
            options,
            warnings: std::mem::take(&mut list.lexer.warnings),
            list,
            position: 0,
            furthest: Cell::new(0),
            depth: 0,
            diagnosing: false,
            memo: None,
            error: None,
            warned_until: 0,
            last_statement: (0, 0),
        }
    }

    /// The last token is never taken, so there always is a next one.
    #[inline]
    pub fn token(&self) -> &Token {
        self.furthest.set(self.furthest.get().max(self.position));
        &self.list.tokens[self.position]
    }

    #[inline]
    pub fn peek(&self) -> Kind {
        self.token().kind
    }

    /// Whether the next two tokens are these. Looks at the second only if the first matches.
    #[inline]
    pub fn at_pair(&self, first: Kind, second: Kind) -> bool {
        self.peek() == first && self.peek_second() == second
    }

    /// Only when the next token is known not to be the last.
    #[inline]
    pub fn peek_second(&self) -> Kind {
        self.furthest.set(self.furthest.get().max(self.position + 1));
        self.list.tokens[self.position + 1].kind
    }

    #[inline]
    pub fn here(&self) -> Span {
        self.token().span
    }

    #[inline]
    pub fn previous(&self) -> &Token {
        &self.list.tokens[self.position - 1]
    }

    /// From `start` to the end of the last token taken.
    #[inline]
    pub fn since(&self, start: Span) -> Span {
        start.to(self.previous().span)
    }

    /// Takes a token that has been peeked at.
    #[inline]
    pub fn advance(&mut self) -> Span {
        self.position += 1;
        self.previous().span
    }

    #[inline]
    pub fn eat(&mut self, kind: Kind) -> bool {
        let found = self.peek() == kind;
        if found {
            self.position += 1;
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, kind: Kind) -> Parsed<Span> {
        require(self.peek() == kind).map(|()| self.advance())
    }

    #[inline]
    pub fn text(&self, token: &Token) -> &'a str {
        &self.source[token.start as usize..token.end as usize]
    }

    #[inline]
    pub fn at_word(&self, word: &str) -> bool {
        self.peek() == Kind::Name && self.text(self.token()) == word
    }

    #[inline]
    pub fn name(&mut self) -> Parsed<Name<'a>> {
        self.expect(Kind::Name)?;
        let text = self.text(self.previous());
        if text.is_ascii() { Ok(text) } else { self.normalized(text) }
    }

    #[cold]
    fn normalized(&mut self, name: &str) -> Parsed<Name<'a>> {
        let normal = unicode::normalize(unicode::Form::Nfkc, TextBuf::from(name).as_text()).as_text().to_string();
        if matches!(&*normal, "None" | "True" | "False") {
            let message = format!("identifier field can't represent '{normal}' constant");
            return Err(self.raise(ErrorKind::DisguisedConstant, self.previous().span, message));
        }
        Ok(self.arena.alloc_str(&normal))
    }

    pub fn type_comment(&mut self) -> Option<&'a str> {
        self.eat(Kind::TypeComment).then(|| self.text(self.previous()))
    }

    /// An expression from `start` to the last token taken.
    #[inline]
    pub fn node(&self, start: Span, kind: ExprKind<'a>) -> Node<'a> {
        self.arena.alloc(Expr { kind, span: self.since(start) })
    }

    #[inline]
    pub fn slice<T: Copy>(&self, items: &[T]) -> &'a [T] {
        if items.is_empty() { &[] } else { self.arena.alloc_slice_copy(items) }
    }

    #[inline]
    pub fn expressions_of(&self, nodes: &[Node<'a>]) -> &'a [Expr<'a>] {
        self.arena.alloc_slice_fill_iter(nodes.iter().map(|&&node| node))
    }

    /// Runs `rule`, and takes nothing if it mismatches.
    #[inline]
    pub fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        let start = self.position;
        match rule(self) {
            Ok(value) => Ok(Some(value)),
            Err(Stop::Mismatch) => {
                self.position = start;
                Ok(None)
            }
            Err(Stop::Error) => Err(Stop::Error),
        }
    }

    /// `introducer` and then `rule`, or nothing.
    #[inline]
    pub fn after<T>(&mut self, introducer: Kind, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        if self.peek() != introducer {
            return Ok(None);
        }
        self.attempt(|parser| {
            parser.advance();
            rule(parser)
        })
    }

    /// One `rule` or more, between `separator`s. A trailing separator is left.
    pub fn separated<T>(&mut self, separator: Kind, rule: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![rule(self)?];
        while let Some(item) = self.after(separator, &rule)? {
            items.push(item);
        }
        Ok(items)
    }

    /// In the second pass, runs `check` from the token at `start`. It takes nothing, and matters only if it raises.
    #[inline]
    pub fn diagnose_from(&mut self, start: usize, check: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<()> {
        if !self.diagnosing {
            return Ok(());
        }
        let resume = std::mem::replace(&mut self.position, start);
        self.attempt(check)?;
        self.position = resume;
        Ok(())
    }

    #[inline]
    pub fn diagnose(&mut self, check: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.diagnose_from(self.position, check)
    }

    /// Runs `rule`, and diagnoses from the same place if it mismatches.
    #[inline]
    pub fn or_diagnose<T>(
        &mut self,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
        check: impl FnOnce(&mut Self) -> Parsed<()>,
    ) -> Parsed<T> {
        let start = self.position;
        let outcome = rule(self);
        if let Err(Stop::Mismatch) = outcome {
            self.diagnose_from(start, check)?;
        }
        outcome
    }

    #[inline]
    pub fn remembering(&mut self, key: Remembered, rule: fn(&mut Self) -> Parsed<Node<'a>>) -> Parsed<Node<'a>> {
        if self.memo.is_some() { self.recall(key, rule) } else { rule(self) }
    }

    #[cold]
    fn recall(&mut self, key: Remembered, rule: fn(&mut Self) -> Parsed<Node<'a>>) -> Parsed<Node<'a>> {
        let key = (key, self.position);
        if let Some(&(outcome, end)) = self.memo.get_or_insert_default().get(&key) {
            self.position = end;
            return outcome;
        }
        let outcome = rule(self);
        self.memo.get_or_insert_default().insert(key, (outcome, self.position));
        outcome
    }

    /// Nothing is read again once the next statement has begun.
    #[inline]
    pub fn forget_outcomes(&mut self) {
        if let Some(memo) = &mut self.memo {
            memo.clear();
            memo.shrink_to(256);
        }
    }

    /// Runs a rule that can lead back to itself.
    #[inline]
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        if depth == MAX_DEPTH || (&raw const depth).addr() < self.options.stack_floor {
            let message = "Parser stack overflowed - Python source too complex to parse";
            return Err(self.raise(ErrorKind::TooComplex, Span::default(), message.to_owned()));
        }
        self.depth = depth + 1;
        let outcome = rule(self);
        self.depth = depth;
        outcome
    }

    /// Refuses a `feature` (with its verb: "t-strings are") that came with Python 3.`version`, if that is too new.
    #[inline]
    pub fn needs_version(&mut self, version: i32, feature: &str) -> Parsed<()> {
        if self.options.feature_version >= version {
            return Ok(());
        }
        Err(self.error_at_furthest(format!("{feature} only supported in Python 3.{version} and greater")))
    }
}

/// A mismatch unless `condition` holds.
#[inline]
pub(crate) fn require(condition: bool) -> Parsed<()> {
    if condition { Ok(()) } else { Err(Stop::Mismatch) }
}
