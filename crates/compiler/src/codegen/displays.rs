//! Building tuples, lists, sets and dicts, and unpacking into targets.

use taipan_ast::{Expr, ExprContext, ExprKind};
use taipan_bytecode::Intrinsic1;
use taipan_bytecode::Opcode::*;

use super::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Display {
    Tuple,
    List,
    Set,
}

/// What follows the `*`, if there is one.
pub(super) fn starred<'a>(expression: &Expr<'a>) -> Option<&'a Expr<'a>> {
    match expression.kind {
        ExprKind::Starred { value, .. } => Some(value),
        _ => None,
    }
}

impl<'a> Generator<'a, '_> {
    pub(super) fn sequence(&mut self, span: Span, kind: Display, items: &'a [Expr<'a>], access: ExprContext) -> Result {
        match access {
            ExprContext::Load => self.display(span, kind, items, 0, None),
            ExprContext::Del => self.expressions(items),
            ExprContext::Store => {
                let mut stars = items.iter().enumerate().filter(|(_, item)| starred(item).is_some());
                let star = stars.next().map(|(index, _)| index);
                self.unpack(span, items.len(), star, "assignment")?;
                if stars.next().is_some() {
                    return syntax_error(span, "multiple starred expressions in assignment");
                }
                self.expressions(items.iter().map(|item| starred(item).unwrap_or(item)))
            }
        }
    }

    /// Replaces an iterable with `count` values, of which the one at `star` is a list of the surplus.
    pub(super) fn unpack(&mut self, span: Span, count: usize, star: Option<usize>, construct: &str) -> Result {
        match star.map(|before| (before, count - before - 1)) {
            None => self.emit_count(span, UnpackSequence, count),
            Some((before @ ..256, after @ ..0x7F_FFFF)) => self.emit_count(span, UnpackEx, before | after << 8),
            Some(_) => return syntax_error(span, format!("too many expressions in star-unpacking {construct}")),
        }
        Ok(())
    }

    /// Collects `pushed` values from the stack, then `items`, then the variable `last`.
    pub(super) fn display(
        &mut self,
        span: Span,
        kind: Display,
        items: &'a [Expr<'a>],
        pushed: usize,
        last: Option<&'a str>,
    ) -> Result {
        let (build, add, extend) =
            if kind == Display::Set { (BuildSet, SetAdd, SetUpdate) } else { (BuildList, ListAppend, ListExtend) };
        let total = pushed + items.len() + usize::from(last.is_some());
        let first_star = items.iter().position(|item| starred(item).is_some());
        let Some(stacked) = (total > STACK_GUIDELINE).then_some(0).or(first_star) else {
            self.expressions(items)?;
            last.map_or(Ok(()), |name| self.load(span, name))?;
            self.emit_count(span, if kind == Display::Tuple { BuildTuple } else { build }, total);
            return Ok(());
        };
        self.expressions(&items[..stacked])?;
        self.emit_count(span, build, pushed + stacked);
        for item in &items[stacked..] {
            self.expression(starred(item).unwrap_or(item))?;
            self.emit_with(span, if starred(item).is_some() { extend } else { add }, 1);
        }
        if let Some(name) = last {
            self.load(span, name)?;
            self.emit_with(span, add, 1);
        }
        if kind == Display::Tuple {
            self.emit_with(span, CallIntrinsic1, Intrinsic1::ListToTuple as u32);
        }
        Ok(())
    }

    pub(super) fn dict(&mut self, span: Span, keys: &'a [Option<&'a Expr<'a>>], values: &'a [Expr<'a>]) -> Result {
        const LONGEST_RUN: usize = STACK_GUIDELINE / 2 + 2;
        let mut start = 0;
        while start < keys.len() {
            let run = keys[start..].iter().take(LONGEST_RUN).take_while(|key| key.is_some()).count();
            if run > 0 {
                self.pairs(span, span, run, |this, index| {
                    this.expressions(keys[start + index].into_iter().chain([&values[start + index]]))
                })?;
            } else {
                if start == 0 {
                    self.emit_with(span, BuildMap, 0);
                }
                self.expression(&values[start])?;
            }
            if start > 0 || run == 0 {
                self.emit_with(span, DictUpdate, 1);
            }
            start += run.max(1);
        }
        if keys.is_empty() {
            self.emit_with(span, BuildMap, 0);
        }
        Ok(())
    }

    /// Builds a dict of `count` entries, each pushed by `pair`. `growing` is the position of adding them one by one.
    pub(super) fn pairs(
        &mut self,
        span: Span,
        growing: Span,
        count: usize,
        pair: impl Fn(&mut Self, usize) -> Result,
    ) -> Result {
        if count * 2 <= STACK_GUIDELINE {
            (0..count).try_for_each(|index| pair(self, index))?;
            self.emit_count(span, BuildMap, count);
            return Ok(());
        }
        self.emit_with(growing, BuildMap, 0);
        for index in 0..count {
            pair(self, index)?;
            self.emit_with(growing, MapAdd, 1);
        }
        Ok(())
    }
}
