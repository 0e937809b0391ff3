//! What follows a backslash, and what stands between square brackets.

use super::flag;
use super::parse::Parser;
use super::set::Set;
use super::tree::Node;
use crate::class::{Category, Fold};
use crate::code::anchor;

/// What has the same meaning inside brackets as outside them.
enum Member {
    Char(u32),
    Category(Category, bool),
}

impl Parser<'_> {
    /// After a backslash outside brackets.
    pub(super) fn escape(&mut self) -> Option<Node> {
        let boundary = if self.is_unicode() { anchor::UNICODE_BOUNDARY } else { anchor::BOUNDARY };
        let node = match self.peek()? {
            'A' => Node::Anchor(anchor::START),
            'Z' | 'z' => Node::Anchor(anchor::END),
            'b' => Node::Anchor(boundary),
            'B' => Node::Anchor(boundary + 1),
            '1'..='9' if !(0..3).all(|ahead| self.peek_at(ahead).is_some_and(|it| it.is_digit(8))) => {
                let number = self.number(10, 2)?;
                return self.backreference(number - 1);
            }
            _ => {
                return Some(match self.escaped_member()? {
                    Member::Char(code) => self.literal(code),
                    Member::Category(category, negated) => {
                        let mut set = Set::new(self.fold());
                        set.add_category(category, negated);
                        Node::Set(set)
                    }
                });
            }
        };
        self.at += 1;
        Some(node)
    }

    pub(super) fn literal(&self, code: u32) -> Node {
        match self.fold() {
            Fold::Exact => Node::Char(code),
            fold => Node::Set(Set { ranges: vec![(code, code)], ..Set::new(fold) }),
        }
    }

    pub(super) fn dot(&self) -> Node {
        let line_break = (!self.has(flag::DOT_ALL)).then_some((0x0A, 0x0A));
        Node::Set(Set { ranges: line_break.into_iter().collect(), negated: true, ..Set::new(Fold::Exact) })
    }

    fn escaped_member(&mut self) -> Option<Member> {
        if self.peek()?.is_digit(8) {
            return self.number(8, 3).filter(|&code| code <= 0xFF).map(Member::Char);
        }
        let (letter, code) = (self.peek()?, self.take()?);
        let category = |ascii, unicode| {
            Some(Member::Category(if self.is_unicode() { unicode } else { ascii }, letter.is_ascii_uppercase()))
        };
        Some(Member::Char(match letter {
            'd' | 'D' => return category(Category::Digit, Category::UnicodeDigit),
            's' | 'S' => return category(Category::Space, Category::UnicodeSpace),
            'w' | 'W' => return category(Category::Word, Category::UnicodeWord),
            'x' => self.hexadecimal(2)?,
            'u' if !self.source.is_bytes => self.hexadecimal(4)?,
            'U' if !self.source.is_bytes => self.hexadecimal(8)?,
            _ if letter.is_ascii_alphanumeric() => 0x07 + "abtnvfr".find(letter)? as u32,
            _ => code,
        }))
    }

    fn hexadecimal(&mut self, digits: usize) -> Option<u32> {
        let end = self.at + digits;
        self.number(16, digits).filter(|&code| self.at == end && code <= char::MAX.into())
    }

    /// After an opening bracket.
    pub(super) fn bracketed(&mut self) -> Option<Node> {
        // `re` warns of this, and of the doubled signs below, since they may come to mean more.
        if self.peek()? == '[' {
            return None;
        }
        let mut set = Set { negated: self.eat('^'), ..Set::new(self.fold()) };
        loop {
            let member = self.member()?;
            let is_range = self.peek()? == '-' && self.peek_at(1)? != ']';
            match member {
                Member::Char(code) if !is_range => set.ranges.push((code, code)),
                Member::Category(category, negated) if !is_range => set.add_category(category, negated),
                Member::Category(..) => return None,
                Member::Char(first) => {
                    self.at += 1;
                    let (false, Member::Char(last)) = (self.peek()? == '-', self.member()?) else { return None };
                    set.ranges.push((first <= last).then_some((first, last))?);
                }
            }
            if self.eat(']') {
                return Some(Node::Set(set));
            }
        }
    }

    fn member(&mut self) -> Option<Member> {
        match self.peek()? {
            '\\' => {
                self.at += 1;
                self.escaped_member()
            }
            sign @ ('-' | '&' | '~' | '|') if self.peek_at(1)? == sign => None,
            _ => self.take().map(Member::Char),
        }
    }
}
