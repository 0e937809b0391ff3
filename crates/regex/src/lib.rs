//! The engine that runs `_sre` programs.
//!
//! `re._compiler` emits a list of words, and so does [`syntax`], which stands in for it. [`Regex::new`] checks them while
//! translating them into a flat program of our own (`translate`), then works out which characters can come next at each
//! instruction (`symbols`). The backtracking machine (`machine`) uses that to avoid recording choices that cannot
//! succeed, and a search (`search`) skips the places where no match can start. Nothing recurses but `syntax`, and that
//! not far, so neither patterns nor subjects can exhaust the native stack.

mod branch;
mod class;
mod code;
mod locale;
mod machine;
mod program;
mod search;
mod symbols;
pub mod syntax;
#[cfg(test)]
mod tests;
mod translate;

use std::sync::OnceLock;

use taipan_text::{Text, Unit, with_units};

pub use class::{Fold, is_ascii_cased, is_unicode_cased};
pub use code::{InvalidCode, MAGIC, MAX_GROUPS, MAX_REPEAT};
use machine::Machine;
pub use machine::{Captures, SavedCaptures, Scratch, Stopped};
use program::Program;
use search::Prefilter;
use symbols::{Symbols, symbol_at};

/// Where in the subject a match has to lie.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Placement {
    /// It begins at the start position.
    AtStart,
    /// It runs from the start position to the end.
    Whole,
    /// It begins at the start position or as soon after as possible.
    Anywhere,
}

/// One question to put to a [`Regex`].
#[derive(Clone, Copy)]
pub struct Query<'a> {
    /// Everything up to the end position. Anchors and look-behind see what precedes `start`.
    pub subject: Text<'a>,
    pub start: usize,
    pub placement: Placement,
    /// Refuse an empty match at `start`, because the previous match was that one.
    pub must_advance: bool,
}

pub struct Regex {
    /// What a match can begin with.
    first: Symbols,
    program: Program,
    /// Built by the first search, since many patterns are only ever matched. It is large, and aligned for vectors.
    prefilter: OnceLock<Box<Prefilter>>,
}

impl Regex {
    /// Check and translate the `code` of a pattern that has `groups` capturing groups.
    pub fn new(code: &[u32], groups: usize) -> Result<Self, InvalidCode> {
        let program = translate::translate(code, groups)?;
        Ok(Self { first: program.viable[0], program, prefilter: OnceLock::new() })
    }

    /// Whether one character shows that `run` would find nothing, as it does for most of the patterns that a lexer tries.
    #[inline(always)]
    pub fn plainly_fails(&self, query: &Query) -> bool {
        query.placement != Placement::Anywhere
            && !self.first.contains(with_units!(query.subject, |units| symbol_at(units, query.start)))
    }

    /// Find a match. A long search calls `keep_going` now and then, and stops if that returns false.
    pub fn run<'s>(
        &self,
        query: &Query,
        scratch: &'s mut Scratch,
        keep_going: &mut dyn FnMut() -> bool,
    ) -> Result<Option<Captures<'s>>, Stopped> {
        let found = with_units!(query.subject, |units| self.run_on(units, query, scratch, keep_going))?;
        Ok(found.then(|| scratch.captures(self.program.groups)))
    }

    fn run_on<U: Unit>(
        &self,
        units: &[U],
        query: &Query,
        scratch: &mut Scratch,
        keep_going: &mut dyn FnMut() -> bool,
    ) -> Result<bool, Stopped> {
        if units.len().checked_sub(query.start).is_none_or(|rest| rest < self.program.shortest) {
            return Ok(false);
        }
        let mut machine = Machine::new(&self.program, units, query, scratch, keep_going)?;
        if query.placement != Placement::Anywhere {
            return machine.attempt(query.start);
        }
        let prefilter = self.prefilter.get_or_init(|| Box::new(Prefilter::new(&self.program)));
        let mut from = query.start;
        while let Some(start) = prefilter.next_candidate(query.subject, units, from) {
            if machine.attempt(start)? {
                return Ok(true);
            }
            from = prefilter.after_failure(&self.program, units, start);
        }
        Ok(false)
    }
}
