//! `match`.
//!
//! A pattern consumes the subject on top of the stack. What it captures is tucked beneath the values still being worked
//! on, and stored only once the whole pattern has matched. A failure jumps into a ladder of pops, at the rung that
//! clears what is on the stack just then.

use taipan_ast::{self as ast, CmpOp, Expr, ExprKind, MatchCase, Pattern, PatternKind};
use taipan_bytecode::BinaryOp as Arithmetic;
use taipan_bytecode::Opcode::*;

use super::expressions::{SUBSCRIPT, constant};
use super::*;
use crate::evaluate;
use crate::unit::AS_NEXT;

/// The state of one case, or of one alternative of an or-pattern.
#[derive(Default)]
struct Attempt<'a> {
    /// The names whose values are on the stack, topmost first.
    captures: Vec<&'a str>,
    /// How many values lie above the captures, not counting the current subject.
    working: usize,
    /// The label at index `n` pops `n` values.
    ladder: Vec<Label>,
    /// Whether a pattern that cannot fail is allowed here.
    may_be_irrefutable: bool,
}

fn is_wildcard(pattern: &Pattern) -> bool {
    matches!(pattern.kind, PatternKind::MatchAs { name: None, .. })
}

impl<'a> Generator<'a, '_> {
    pub(super) fn match_statement(&mut self, subject: &'a Expr<'a>, cases: &'a [MatchCase<'a>]) -> Result {
        self.expression(subject)?;
        let end = self.label();
        let (tested, default) = match cases {
            [tested @ .., last] if !tested.is_empty() && is_wildcard(last.pattern) => (tested, Some(last)),
            _ => (cases, None),
        };
        for (index, case) in tested.iter().enumerate() {
            let (span, keeps_subject) = (case.pattern.span, index + 1 < tested.len());
            if keeps_subject {
                self.emit_with(span, Copy, 1);
            }
            let may_be_irrefutable = case.guard.is_some() || index + 1 == cases.len();
            let mut attempt = Attempt { may_be_irrefutable, ..Attempt::default() };
            self.pattern(case.pattern, &mut attempt)?;
            attempt.captures.iter().try_for_each(|name| self.store(span, name))?;
            if let Some(guard) = case.guard {
                let failed = self.rung(&mut attempt, 0);
                self.jump_if(guard, false, failed)?;
            }
            if keeps_subject {
                self.emit(AS_NEXT, PopTop);
            }
            self.statements(case.body)?;
            self.jump(NOWHERE, Jump, end);
            self.emit_ladder(span, &attempt);
        }
        if let Some(case) = default {
            self.emit(case.pattern.span, Nop);
            case.guard.map_or(Ok(()), |guard| self.jump_if(guard, false, end))?;
            self.statements(case.body)?;
        }
        self.place(end);
        Ok(())
    }

    fn rung(&mut self, attempt: &mut Attempt, pops: usize) -> Label {
        while attempt.ladder.len() <= pops {
            attempt.ladder.push(self.label());
        }
        attempt.ladder[pops]
    }

    fn fail_on(&mut self, span: Span, jump: Opcode, attempt: &mut Attempt) {
        let target = self.rung(attempt, attempt.working + attempt.captures.len());
        self.jump(span, jump, target);
    }

    fn emit_ladder(&mut self, span: Span, attempt: &Attempt) {
        for (pops, &rung) in attempt.ladder.iter().enumerate().rev() {
            self.place(rung);
            if pops > 0 {
                self.emit(span, PopTop);
            }
        }
    }

    /// Moves the top of the stack down to position `depth`.
    fn sink(&mut self, span: Span, depth: usize) {
        (2..=depth).rev().for_each(|distance| self.emit_count(span, Swap, distance));
    }

    fn capture(&mut self, span: Span, name: Option<&'a str>, attempt: &mut Attempt<'a>) -> Result {
        let Some(name) = name else {
            self.emit(span, PopTop);
            return Ok(());
        };
        if attempt.captures.contains(&name) {
            return syntax_error(span, format!("multiple assignments to name '{name}' in pattern"));
        }
        self.sink(span, attempt.working + attempt.captures.len() + 1);
        attempt.captures.push(name);
        Ok(())
    }

    fn subpattern(&mut self, pattern: &'a Pattern<'a>, attempt: &mut Attempt<'a>) -> Result {
        let outer = std::mem::replace(&mut attempt.may_be_irrefutable, true);
        self.pattern(pattern, attempt)?;
        attempt.may_be_irrefutable = outer;
        Ok(())
    }

    /// Matches the values that an unpacking has just pushed, first on top.
    fn unpacked(
        &mut self,
        patterns: impl Iterator<Item = &'a Pattern<'a>> + Clone,
        attempt: &mut Attempt<'a>,
    ) -> Result {
        attempt.working += patterns.clone().count();
        for pattern in patterns {
            attempt.working -= 1;
            self.subpattern(pattern, attempt)?;
        }
        Ok(())
    }

    fn pattern(&mut self, pattern: &'a Pattern<'a>, attempt: &mut Attempt<'a>) -> Result {
        self.stack.check()?;
        let span = pattern.span;
        match pattern.kind {
            PatternKind::MatchValue { value } => {
                let value = self.pattern_value(value);
                if !matches!(value.kind, ExprKind::Constant { .. } | ExprKind::Attribute { .. }) {
                    return syntax_error(span, "patterns may only match literals and attribute lookups");
                }
                self.expression(value)?;
                self.compare(span, CmpOp::Eq);
                self.emit(span, ToBool);
                self.fail_on(span, PopJumpIfFalse, attempt);
                Ok(())
            }
            PatternKind::MatchSingleton { value } => {
                self.load_const(span, constant(&value));
                self.compare(span, CmpOp::Is);
                self.fail_on(span, PopJumpIfFalse, attempt);
                Ok(())
            }
            PatternKind::MatchSequence { patterns } => self.sequence_pattern(span, patterns, attempt),
            PatternKind::MatchMapping { keys, patterns, rest } => {
                self.mapping_pattern(span, keys, patterns, rest, attempt)
            }
            PatternKind::MatchClass { cls, patterns, kwd_attrs, kwd_patterns } => {
                self.check_attribute_names(kwd_attrs, kwd_patterns)?;
                self.expression(cls)?;
                self.load_names(span, kwd_attrs.iter().copied());
                self.class_pattern(span, patterns, kwd_patterns, attempt)
            }
            PatternKind::MatchAs { pattern: None, name } if !attempt.may_be_irrefutable => match name {
                Some(name) => syntax_error(span, format!("name capture '{name}' makes remaining patterns unreachable")),
                None => syntax_error(span, "wildcard makes remaining patterns unreachable"),
            },
            PatternKind::MatchAs { pattern: None, name } | PatternKind::MatchStar { name } => {
                self.capture(span, name, attempt)
            }
            PatternKind::MatchAs { pattern: Some(inner), name } => {
                self.emit_with(span, Copy, 1);
                attempt.working += 1;
                self.pattern(inner, attempt)?;
                attempt.working -= 1;
                self.capture(span, name, attempt)
            }
            PatternKind::MatchOr { patterns } => self.alternatives(span, patterns, attempt),
        }
    }

    /// Signed and complex numbers count as literals in a pattern.
    fn pattern_value(&self, value: &'a Expr<'a>) -> &'a Expr<'a> {
        ast::simplify::pattern_number(self.arena, value).unwrap_or(value)
    }

    fn require_length(&mut self, span: Span, op: CmpOp, length: usize, attempt: &mut Attempt) {
        self.emit(span, GetLen);
        self.load_const(span, Constant::Int(length as i64));
        self.compare(span, op);
        self.fail_on(span, PopJumpIfFalse, attempt);
    }

    fn sequence_pattern(&mut self, span: Span, patterns: &'a [Pattern<'a>], attempt: &mut Attempt<'a>) -> Result {
        let is_star = |pattern: &Pattern| matches!(pattern.kind, PatternKind::MatchStar { .. });
        let is_ignored =
            |pattern: &Pattern| is_wildcard(pattern) || matches!(pattern.kind, PatternKind::MatchStar { name: None });
        let (count, star) = (patterns.len(), patterns.iter().position(is_star));
        if star != patterns.iter().rposition(is_star) {
            return syntax_error(span, "multiple starred names in sequence pattern");
        }
        attempt.working += 1;
        self.emit(span, MatchSequence);
        self.fail_on(span, PopJumpIfFalse, attempt);
        if star.is_none() {
            self.require_length(span, CmpOp::Eq, count, attempt);
        } else if count > 1 {
            self.require_length(span, CmpOp::GtE, count - 1, attempt);
        }
        if !patterns.iter().all(is_ignored) && star.is_none_or(|star| !is_ignored(&patterns[star])) {
            attempt.working -= 1;
            self.unpack(span, count, star, "sequence pattern")?;
            return self.unpacked(patterns.iter(), attempt);
        }
        // Nobody wants the middle, so the other items are fetched by index. Not every sequence takes negative ones.
        for (index, pattern) in patterns.iter().enumerate().filter(|(_, pattern)| !is_ignored(pattern)) {
            self.emit_with(span, Copy, 1);
            if Some(index) < star {
                self.load_const(span, Constant::Int(index as i64));
            } else {
                self.emit(span, GetLen);
                self.load_const(span, Constant::Int((count - index) as i64));
                self.emit_with(span, BinaryOp, Arithmetic::Subtract as u32);
            }
            self.emit_with(span, BinaryOp, SUBSCRIPT);
            self.subpattern(pattern, attempt)?;
        }
        attempt.working -= 1;
        self.emit(span, PopTop);
        Ok(())
    }

    /// Fails if the top of the stack is `None`, and otherwise spreads that tuple of `count` values.
    fn spread_unless_none(&mut self, span: Span, count: usize, attempt: &mut Attempt) {
        self.emit_with(span, Copy, 1);
        self.load_const(span, Constant::None);
        self.compare(span, CmpOp::IsNot);
        attempt.working += 1;
        self.fail_on(span, PopJumpIfFalse, attempt);
        attempt.working -= 1;
        self.emit_count(span, UnpackSequence, count);
    }

    fn mapping_pattern(
        &mut self,
        span: Span,
        keys: &'a [Expr<'a>],
        patterns: &'a [Pattern<'a>],
        rest: Option<&'a str>,
        attempt: &mut Attempt<'a>,
    ) -> Result {
        let count = keys.len();
        attempt.working += 1;
        self.emit(span, MatchMapping);
        self.fail_on(span, PopJumpIfFalse, attempt);
        if count == 0 && rest.is_none() {
            attempt.working -= 1;
            self.emit(span, PopTop);
            return Ok(());
        }
        if count > 0 {
            self.require_length(span, CmpOp::GtE, count, attempt);
        }
        self.mapping_keys(span, keys)?;
        self.emit(span, MatchKeys);
        attempt.working += 1;
        self.spread_unless_none(span, count, attempt);
        self.unpacked(patterns.iter(), attempt)?;
        attempt.working -= 2;
        if rest.is_none() {
            self.emit_all(span, &[(PopTop, 0), (PopTop, 0)]);
            return Ok(());
        }
        // The rest is a copy of the subject with the matched keys deleted.
        self.emit_all(span, &[(BuildMap, 0), (Swap, 3), (DictUpdate, 2), (UnpackSequence, count as u32)]);
        for remaining in (1..=count as u32).rev() {
            self.emit_all(span, &[(Copy, remaining + 1), (Swap, 2), (DeleteSubscr, 0)]);
        }
        self.capture(span, rest, attempt)
    }

    fn mapping_keys(&mut self, span: Span, keys: &'a [Expr<'a>]) -> Result {
        let mut seen = foldhash::HashSet::default();
        for key in keys {
            let key = self.pattern_value(key);
            match key.kind {
                ExprKind::Constant { value, .. } if !seen.insert(evaluate::equality_key(&constant(&value))) => {
                    let text = ast::unparse(key).map_err(|_| Error::TooDeep)?;
                    let text = String::from_utf8_lossy(&text);
                    return syntax_error(span, format!("mapping pattern checks duplicate key ({text})"));
                }
                ExprKind::Constant { .. } | ExprKind::Attribute { .. } => self.expression(key)?,
                _ => return syntax_error(span, "mapping pattern keys may only match literals and attribute lookups"),
            }
        }
        self.emit_count(span, BuildTuple, keys.len());
        Ok(())
    }

    fn check_attribute_names(&self, names: &[&str], patterns: &[Pattern]) -> Result {
        let mut seen = foldhash::HashSet::default();
        match names.iter().zip(patterns).find(|(name, _)| !seen.insert(**name)) {
            Some((name, pattern)) => {
                syntax_error(pattern.span, format!("attribute name repeated in class pattern: {name}"))
            }
            None => Ok(()),
        }
    }

    fn class_pattern(
        &mut self,
        span: Span,
        positional: &'a [Pattern<'a>],
        named: &'a [Pattern<'a>],
        attempt: &mut Attempt<'a>,
    ) -> Result {
        let count = positional.len() + named.len();
        self.emit_count(span, MatchClass, positional.len());
        self.spread_unless_none(span, count, attempt);
        attempt.working += count;
        for pattern in positional.iter().chain(named) {
            attempt.working -= 1;
            if is_wildcard(pattern) {
                self.emit(span, PopTop);
            } else {
                self.subpattern(pattern, attempt)?;
            }
        }
        Ok(())
    }

    fn alternatives(&mut self, span: Span, patterns: &'a [Pattern<'a>], attempt: &mut Attempt<'a>) -> Result {
        let matched = self.label();
        let mut names = None;
        for (index, pattern) in patterns.iter().enumerate() {
            let may_be_irrefutable = attempt.may_be_irrefutable && index + 1 == patterns.len();
            let mut alternative = Attempt { may_be_irrefutable, ..Attempt::default() };
            self.emit_with(pattern.span, Copy, 1);
            self.pattern(pattern, &mut alternative)?;
            let order = names.get_or_insert_with(|| alternative.captures.clone());
            if !self.reorder_captures(pattern.span, &mut alternative.captures, order) {
                return syntax_error(span, "alternative patterns bind different names");
            }
            self.jump(pattern.span, Jump, matched);
            self.emit_ladder(pattern.span, &alternative);
        }
        self.emit(span, PopTop);
        self.fail_on(span, Jump, attempt);

        self.place(matched);
        let names = names.unwrap_or_default();
        let depth = names.len() + 1 + attempt.working + attempt.captures.len();
        for name in names {
            self.sink(span, depth);
            if attempt.captures.contains(&name) {
                return syntax_error(span, format!("multiple assignments to name '{name}' in pattern"));
            }
            attempt.captures.push(name);
        }
        self.emit(span, PopTop);
        Ok(())
    }

    /// Rotates the captured values into `order`. Returns false if the names differ.
    fn reorder_captures(&mut self, span: Span, captures: &mut [&'a str], order: &[&'a str]) -> bool {
        if captures.len() != order.len() {
            return false;
        }
        for (wanted, name) in order.iter().enumerate().rev() {
            let Some(found) = captures.iter().position(|capture| capture == name) else {
                return false;
            };
            if found != wanted {
                captures[..=wanted].rotate_left(found + 1);
                (0..=found).for_each(|_| self.sink(span, wanted + 1));
            }
        }
        true
    }
}
