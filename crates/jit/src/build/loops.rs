//! The tops and bottoms of loops.
//!
//! A loop's phis are made before its body has shown what they must hold. So they are guessed, a back edge that does not
//! fit leaves a hint, and the whole build is repeated.

use std::hash::BuildHasher;

use foldhash::{HashMap, HashSet};
use taipan_ir::{Block, Inst, Op, Repr};
use taipan_regcode as regcode;

use super::{Builder, V};
use crate::reason::{Reason, Refusal};

/// How a slot goes round a loop. A hint only ever moves down this list.
#[derive(Clone, Copy, PartialEq)]
enum Carried {
    Unchanged,
    /// An iterator that exists only as its parts.
    InParts,
    As(Repr),
}

/// What earlier attempts at this build found out.
#[derive(Default)]
pub struct Hints {
    /// By the loop's identity and the slot.
    carried: HashMap<(u64, usize), Carried>,
    /// The slots that a back edge can leave empty.
    emptied: HashSet<(u64, usize)>,
    changed: bool,
}

impl Hints {
    pub fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.changed)
    }

    pub fn demand_another_attempt(&mut self) {
        self.changed = true;
    }
}

pub struct OpenLoop {
    pub header_pc: u32,
    pub end_pc: u32,
    header: Block,
    identity: u64,
    /// For each slot: how it is carried, and its value before the loop and at the top of it.
    slots: Vec<(Carried, Option<V>, Option<V>)>,
}

pub fn combine(identity: u64, part: impl std::hash::Hash) -> u64 {
    foldhash::fast::FixedState::default().hash_one((identity, part))
}

impl Builder<'_> {
    pub(super) fn open_loop(&mut self, end_pc: u32) {
        let (header_pc, base) = (self.scope().pc, self.scope().base);
        if self.scope().pending.range(header_pc..=end_pc).next().is_some() {
            self.refusal = Some(Refusal::Irreducible);
        }
        let identity = combine(self.scope().identity, header_pc);
        let changed = self.scope().reach.changed_registers(self.program(), header_pc as usize..end_pc as usize + 1);
        let carried: Vec<Carried> = (0..self.env.slots.len())
            .map(|slot| {
                let is_changed = slot.checked_sub(base).is_some_and(|register| changed.get(register) == Some(&true));
                self.hints.carried.get(&(identity, slot)).copied().unwrap_or_else(|| self.first_guess(slot, is_changed))
            })
            .collect();
        self.record_progress();
        self.seal_fresh_objects();
        self.env.shapes.clear();
        let header = self.ir.add_block();
        let entered = self.env.slots.clone();
        let slots: Vec<_> = carried
            .into_iter()
            .zip(entered)
            .enumerate()
            .map(|(slot, (how, value))| self.carry(header, identity, slot, how, value))
            .collect();
        let exit = if self.may_guess(Reason::Hoisted) { self.exit(Reason::Hoisted) } else { None };
        self.jump_to(header, Inst { exit, ..Inst::new(Op::Jump, Repr::Void, &[]) });
        (self.block, self.state, self.proof) = (Some(header), None, None);
        self.env.slots = slots.iter().map(|&(_, _, at_top)| at_top).collect();
        for &(_, _, at_top) in slots.iter().filter(|slot| slot.0 == Carried::InParts) {
            self.place_iterator(at_top.expect("an iterator is carried"));
        }
        self.scope_mut().loops.push(OpenLoop { header_pc, end_pc, header, identity, slots });
    }

    fn first_guess(&self, slot: usize, is_changed: bool) -> Carried {
        match (self.op(), self.env.slots[slot]) {
            (regcode::Op::Next { iterator, .. }, Some(value))
                if slot == self.scope().base + iterator.index() && self.is_in_parts(value) =>
            {
                Carried::InParts
            }
            (_, Some(value)) if is_changed && self.ir[self.unboxed(value)].repr != Repr::Object => {
                Carried::As(self.ir[self.unboxed(value)].repr)
            }
            _ => Carried::Unchanged,
        }
    }

    /// Makes the phis for one slot, and feeds them what enters the loop.
    fn carry(
        &mut self,
        header: Block,
        identity: u64,
        slot: usize,
        how: Carried,
        entering: Option<V>,
    ) -> (Carried, Option<V>, Option<V>) {
        let repr = match (how, entering) {
            (Carried::Unchanged, _) => return (how, entering, entering),
            (Carried::InParts, Some(iterator)) if self.is_in_parts(iterator) => {
                return (how, entering, Some(self.iterator_of_phis(header, iterator)));
            }
            (Carried::InParts, _) => Repr::Object,
            (Carried::As(repr), _) => self.coerce_for_loop(slot, entering, repr),
        };
        let phi = self.add_phi(header, repr);
        self.loop_phis.insert(phi);
        self.feed(phi, entering);
        if self.hints.emptied.contains(&(identity, slot)) {
            self.doubt_filled(phi);
        }
        (Carried::As(repr), entering, Some(phi))
    }

    /// Unboxes what enters a loop that keeps it unboxed, if that is a fair guess. Gives how it will be carried.
    fn coerce_for_loop(&mut self, slot: usize, entering: Option<V>, repr: Repr) -> Repr {
        let is_unknown =
            |this: &Self, value: V| this.ir[this.unboxed(value)].repr == Repr::Object && this.could_be(value, repr);
        if let Some(value) = entering.filter(|&value| is_unknown(self, value) && self.may_guess(Reason::LoopEntry)) {
            self.untag(value, repr, Reason::LoopEntry);
        }
        let entering = self.common_repr(slot, [entering.map(|value| self.unboxed(value))].into_iter());
        if entering == repr { repr } else { Repr::Object }
    }

    pub(super) fn close_loop(&mut self, open: usize) {
        self.record_progress();
        let exit = self.exit(Reason::Interrupt);
        self.append(Inst { exit, ..Inst::new(Op::Poll, Repr::Void, &[]) });
        let OpenLoop { header, identity, ref slots, .. } = self.scope().loops[open];
        for (slot, (how, entered, at_top)) in slots.clone().into_iter().enumerate() {
            let value = self.env.slots[slot];
            let arriving = self.common_repr(slot, [value.map(|value| self.unboxed(value))].into_iter());
            let better = match (how, at_top) {
                (Carried::Unchanged, _) if value == at_top => continue,
                (Carried::Unchanged, _) => {
                    Carried::As(if value.is_none() && entered.is_some() { Repr::Object } else { arriving })
                }
                (Carried::InParts, Some(iterator)) if self.feed_iterator(iterator, value) => continue,
                (Carried::As(repr), Some(phi)) if repr == arriving || repr == Repr::Object => {
                    let was_filled = !self.maybe_empty.contains(&phi);
                    self.feed(phi, value);
                    if was_filled && self.maybe_empty.contains(&phi) {
                        self.hints.changed |= self.hints.emptied.insert((identity, slot));
                    }
                    continue;
                }
                _ => Carried::As(Repr::Object),
            };
            self.revise((identity, slot), better);
        }
        self.jump_to(header, Inst::new(Op::Jump, Repr::Void, &[]));
    }

    fn revise(&mut self, key: (u64, usize), better: Carried) {
        let hint = self.hints.carried.entry(key).or_insert(better);
        if *hint != better {
            *hint = Carried::As(Repr::Object);
        }
        self.hints.changed = true;
    }
}
