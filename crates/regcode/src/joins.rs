//! What holds at each place where paths join: the stack's depth, and which registers are certain to have a value.
//!
//! Lowering goes forward, so it meets a join before the jumps back to it, and trusts the paths that it has seen. If a
//! later one brings less, the pass is run again with what it has learnt. That is seldom, and each time knows less.

use crate::Register;

/// A set of registers, one bit each.
pub type Registers = [u64];

#[inline(always)]
pub fn word_and_bit(register: Register) -> (usize, u64) {
    (register.index() / 64, 1 << (register.index() % 64))
}

#[derive(Clone, Copy, Default)]
struct Join {
    /// The depth, and where the join's registers start in `Joins::filled`. `None` until a path leads here.
    state: Option<(u32, u32)>,
    /// Its first instruction, once this pass has come by.
    first_op: Option<u32>,
}

pub struct Joins {
    joins: Vec<Join>,
    filled: Vec<u64>,
    variable_count: usize,
    was_too_hopeful: bool,
}

impl Joins {
    pub fn new(count: u32, variable_count: u32) -> Self {
        let (joins, filled) = (vec![Join::default(); count as usize], Vec::with_capacity(count as usize));
        Self { joins, filled, variable_count: variable_count as usize, was_too_hopeful: false }
    }

    fn words(&self, depth: u32) -> usize {
        (self.variable_count + depth as usize) / 64 + 1
    }

    /// Adds a path that brings the bottom `kept` entries of the stack as they are, and has values pushed on them up to
    /// `depth`.
    pub fn arrive(&mut self, join: u32, kept: usize, depth: usize, filled: &Registers) -> Result<(), &'static str> {
        let (brought, words) = (self.variable_count + kept, self.words(depth as u32));
        let join = &mut self.joins[join as usize];
        let mut is_news = join.state.is_none();
        let &mut (known_depth, start) = join.state.get_or_insert((depth as u32, self.filled.len() as u32));
        if is_news {
            self.filled.resize(start as usize + words, u64::MAX);
        } else if known_depth as usize != depth {
            return Err("the stack's depth depends on the path");
        }
        let known = self.filled[start as usize..].iter_mut().zip(filled).take(brought.div_ceil(64));
        for (index, (known, now)) in known.enumerate() {
            let now = now | u64::MAX.unbounded_shl((brought - index * 64).min(64) as u32);
            is_news |= *known & !now != 0;
            *known &= now;
        }
        self.was_too_hopeful |= is_news && join.first_op.is_some();
        Ok(())
    }

    /// A path that has arrived may also do so with that register empty.
    pub fn lose(&mut self, join: u32, register: Register) {
        let (join, (word, bit)) = (self.joins[join as usize], word_and_bit(register));
        let Some((_, start)) = join.state else { return };
        let known = &mut self.filled[start as usize + word];
        self.was_too_hopeful |= *known & bit != 0 && join.first_op.is_some();
        *known &= !bit;
    }

    /// Starts the join at that instruction. Gives its depth and its filled registers, if any path leads to it.
    pub fn enter(&mut self, join: u32, first_op: u32) -> Option<(usize, &Registers)> {
        self.joins[join as usize].first_op = Some(first_op);
        let (depth, start) = self.joins[join as usize].state?;
        Some((depth as usize, &self.filled[start as usize..][..self.words(depth)]))
    }

    pub fn first_op(&self, join: u32) -> u32 {
        self.joins[join as usize].first_op.expect("a pass comes by every join")
    }

    /// Says whether the pass that has ended must be run again, and prepares for that.
    pub fn need_another_pass(&mut self) -> bool {
        if self.was_too_hopeful {
            self.joins.iter_mut().for_each(|join| join.first_op = None);
        }
        std::mem::take(&mut self.was_too_hopeful)
    }
}
