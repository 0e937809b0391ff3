//! Reading the structure of a pattern: alternatives, repeats, groups and flags.

use super::tree::{self, Node, Sequence};
use super::{Source, flag};
use crate::class::Fold;
use crate::code::{MAX_REPEAT, anchor};
use crate::program::{Bounds, Greed};

/// Parsing and writing recurse this far at most, which `re` could manage too.
const DEEPEST: u32 = 40;
/// The length of a pattern, which keeps every offset and count of groups well within a word.
const LONGEST: usize = 1 << 20;

const SWITCHES: i32 = flag::IGNORE_CASE | flag::MULTILINE | flag::DOT_ALL | flag::VERBOSE;
const ALPHABETS: i32 = flag::ASCII | flag::UNICODE;

pub struct Parser<'a> {
    pub source: &'a Source<'a>,
    pub at: usize,
    /// Those in force here.
    flags: i32,
    names: Vec<Option<String>>,
    /// The capturing groups that enclose this place.
    open_groups: Vec<u32>,
    depth: u32,
    is_in_look_behind: bool,
}

/// The tree, the flags of the whole pattern, and the names of its groups.
pub fn parse(source: &Source) -> Option<(Sequence, i32, Vec<Option<String>>)> {
    let (names, open_groups) = Default::default();
    let mut parser =
        Parser { source, at: 0, flags: source.flags, names, open_groups, depth: 0, is_in_look_behind: false };
    parser.global_flags()?;
    let flags = if parser.is_unicode() { parser.flags | flag::UNICODE } else { parser.flags };
    if !parser.are_usable(flags) || source.text.len() > LONGEST {
        return None;
    }
    let tree = parser.alternatives()?;
    parser.peek().is_none().then_some((tree, flags, parser.names))
}

impl Parser<'_> {
    /// A character to be compared with those of the syntax. A surrogate is none of them.
    pub fn peek_at(&self, ahead: usize) -> Option<char> {
        let code = self.source.text.get(self.at + ahead)?;
        Some(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    pub fn peek(&self) -> Option<char> {
        self.peek_at(0)
    }

    pub fn take(&mut self) -> Option<u32> {
        self.source.text.get(self.at).inspect(|_| self.at += 1)
    }

    pub fn eat(&mut self, wanted: char) -> bool {
        self.peek() == Some(wanted) && self.take().is_some()
    }

    fn eat_all(&mut self, wanted: &str) -> bool {
        let is_next = wanted.chars().enumerate().all(|(ahead, it)| self.peek_at(ahead) == Some(it));
        if is_next {
            self.at += wanted.len();
        }
        is_next
    }

    /// The value of up to `most` digits, if there are any. It saturates.
    pub fn number(&mut self, radix: u32, most: usize) -> Option<u32> {
        let digits = (0..most).map_while(|ahead| self.peek_at(ahead)?.to_digit(radix));
        let append =
            |(count, value): (usize, u32), digit| (count + 1, value.saturating_mul(radix).saturating_add(digit));
        let (count, value) = digits.fold((0, 0), append);
        self.at += count;
        (count > 0).then_some(value)
    }

    pub fn has(&self, flag: i32) -> bool {
        self.flags & flag != 0
    }

    pub fn is_unicode(&self) -> bool {
        !self.source.is_bytes && !self.has(flag::ASCII)
    }

    pub fn fold(&self) -> Fold {
        match self.has(flag::IGNORE_CASE) {
            true if self.is_unicode() => Fold::Unicode,
            true => Fold::Ascii,
            false => Fold::Exact,
        }
    }

    fn are_usable(&self, flags: i32) -> bool {
        let alphabet = flags & !SWITCHES;
        matches!(alphabet, 0 | flag::ASCII) || alphabet == flag::UNICODE && !self.source.is_bytes
    }

    /// Passes over comments, and over spaces where they mean nothing.
    fn skip_comments(&mut self) -> Option<()> {
        loop {
            match self.peek() {
                Some(' ' | '\t'..='\r') if self.has(flag::VERBOSE) => self.at += 1,
                Some('#') if self.has(flag::VERBOSE) => _ = self.skip_past('\n')?,
                Some('(') if self.eat_all("(?#") => self.skip_past(')')?.then_some(())?,
                _ => return Some(()),
            }
        }
    }

    /// Says whether `end` came, with no backslash before it.
    fn skip_past(&mut self, end: char) -> Option<bool> {
        while let Some(next) = self.peek() {
            self.at += 1;
            match next {
                '\\' => _ = self.take()?,
                _ if next == end => return Some(true),
                _ => {}
            }
        }
        Some(false)
    }

    fn flag_letters(&mut self) -> i32 {
        let mut flags = 0;
        loop {
            flags |= match self.peek() {
                Some('a') => flag::ASCII,
                Some('i') => flag::IGNORE_CASE,
                Some('m') => flag::MULTILINE,
                Some('s') => flag::DOT_ALL,
                Some('u') => flag::UNICODE,
                Some('x') => flag::VERBOSE,
                _ => return flags,
            };
            self.at += 1;
        }
    }

    fn global_flags(&mut self) -> Option<()> {
        loop {
            self.skip_comments()?;
            let start = self.at;
            let added = if self.eat_all("(?") { self.flag_letters() } else { 0 };
            if added == 0 || !self.eat(')') {
                self.at = start;
                return Some(());
            }
            self.flags |= added;
        }
    }

    fn alternatives(&mut self) -> Option<Sequence> {
        let mut ways = vec![self.sequence()?];
        while self.eat('|') {
            ways.push(self.sequence()?);
        }
        Some(tree::either(ways))
    }

    fn sequence(&mut self) -> Option<Sequence> {
        let mut nodes = Sequence::new();
        // Where the latest item starts, if it is one that may be repeated.
        let mut repeatable = None;
        loop {
            self.skip_comments()?;
            if matches!(self.peek(), None | Some('|' | ')')) {
                return Some(nodes);
            }
            if let Some(bounds) = self.quantifier()? {
                let (body, greed) = (nodes.split_off(repeatable.take()?), self.greed());
                nodes.push(Node::Repeat { bounds, greed, body });
            } else if self.eat('(') {
                repeatable = Some(nodes.len());
                nodes.extend(self.group()?);
            } else {
                let node = self.atom()?;
                repeatable = (!matches!(node, Node::Anchor(_))).then_some(nodes.len());
                nodes.push(node);
            }
        }
    }

    fn atom(&mut self) -> Option<Node> {
        let (sign, code, by_line) = (self.peek()?, self.take()?, self.has(flag::MULTILINE));
        Some(match sign {
            '\\' => self.escape()?,
            '[' => self.bracketed()?,
            '.' => self.dot(),
            '^' => Node::Anchor(if by_line { anchor::LINE_START } else { anchor::START }),
            '$' => Node::Anchor(if by_line { anchor::LINE_END } else { anchor::LAST_LINE_END }),
            _ => self.literal(code),
        })
    }

    /// `Some(None)` if what comes next is no quantifier, as a brace need not be.
    fn quantifier(&mut self) -> Option<Option<Bounds>> {
        let (start, sign) = (self.at, self.peek()?);
        self.at += 1;
        let (min, max) = match sign {
            '?' => (0, Some(1)),
            '*' => (0, None),
            '+' => (1, None),
            '{' if self.peek() != Some('}')
                && let Some(bounds) = self.counts() =>
            {
                bounds
            }
            _ => {
                self.at = start;
                return Some(None);
            }
        };
        let is_valid = (min..MAX_REPEAT).contains(&max.unwrap_or(min));
        is_valid.then_some(Some(Bounds { min, max: max.unwrap_or(MAX_REPEAT) }))
    }

    /// After an opening brace.
    fn counts(&mut self) -> Option<(u32, Option<u32>)> {
        // `int` would refuse many more digits than this, even if they were zeros.
        const MOST_DIGITS: usize = 100;
        let count = |parser: &mut Self| {
            let start = parser.at;
            parser.number(10, usize::MAX).map(|it| if parser.at - start > MOST_DIGITS { MAX_REPEAT } else { it })
        };
        let min = count(self);
        let max = if self.eat(',') { count(self) } else { min };
        self.eat('}').then_some((min.unwrap_or(0), max))
    }

    fn greed(&mut self) -> Greed {
        match () {
            () if self.eat('?') => Greed::Lazy,
            () if self.eat('+') => Greed::Possessive,
            () => Greed::Greedy,
        }
    }

    /// After an opening parenthesis.
    fn group(&mut self) -> Option<Sequence> {
        let node = if !self.eat('?') {
            self.capture(None)?
        } else if self.eat_all("P<") {
            let name = Some(self.name('>')?);
            (!self.names.contains(&name)).then(|| self.capture(name))??
        } else if self.eat_all("P=") {
            let name = Some(self.name(')')?);
            self.backreference(self.names.iter().position(|it| *it == name)? as u32)?
        } else if self.eat('>') {
            Node::Atomic(self.body()?)
        } else if matches!(self.peek()?, '=' | '!' | '<') {
            self.look()?
        } else {
            return self.with_flags();
        };
        Some(vec![node])
    }

    /// Up to and including a closing parenthesis.
    fn body(&mut self) -> Option<Sequence> {
        self.depth += 1;
        let body = (self.depth <= DEEPEST).then(|| self.alternatives())??;
        self.depth -= 1;
        self.eat(')').then_some(body)
    }

    fn name(&mut self, end: char) -> Option<String> {
        let is_allowed = |it: &char| it.is_ascii_alphanumeric() || *it == '_';
        let name: String = (0..).map_while(|ahead| self.peek_at(ahead).filter(is_allowed)).collect();
        self.at += name.len();
        (name.starts_with(|first: char| !first.is_ascii_digit()) && self.eat(end)).then_some(name)
    }

    fn capture(&mut self, name: Option<String>) -> Option<Node> {
        // Names are searched for one by one.
        const MOST_GROUPS: usize = 2000;
        let group = (self.names.len() < MOST_GROUPS).then_some(self.names.len() as u32)?;
        self.names.push(name);
        self.open_groups.push(group);
        let body = self.body()?;
        self.open_groups.pop();
        Some(Node::Capture { group, body })
    }

    pub fn backreference(&self, group: u32) -> Option<Node> {
        let is_closed = (group as usize) < self.names.len() && !self.open_groups.contains(&group);
        (is_closed && !self.is_in_look_behind).then(|| Node::Backreference { group, fold: self.fold() })
    }

    fn look(&mut self) -> Option<Node> {
        let (is_behind, was_behind) = (self.eat('<'), self.is_in_look_behind);
        let negated = self.eat('!');
        (negated || self.eat('=')).then_some(())?;
        self.is_in_look_behind |= is_behind;
        let body = self.body()?;
        self.is_in_look_behind = was_behind;
        Some(Node::Look { is_behind, negated, body })
    }

    /// A group that captures nothing, and perhaps changes flags for its body.
    fn with_flags(&mut self) -> Option<Sequence> {
        let (outer, added) = (self.flags, self.flag_letters());
        let removed = if self.eat('-') { Some(self.flag_letters()).filter(|&flags| flags != 0)? } else { 0 };
        if !self.eat(':') || !self.are_usable(added) || removed & (added | ALPHABETS) != 0 {
            return None;
        }
        let replaced = if added & ALPHABETS != 0 { ALPHABETS } else { 0 };
        self.flags = outer & !(removed | replaced) | added;
        let body = self.body();
        self.flags = outer;
        body
    }
}
