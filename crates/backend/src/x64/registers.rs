//! Register allocation, in the same one pass that emits the code.
//!
//! A live value is in a register, in its slot, or in both. One that ever has to leave its register is *spilled*: it is
//! stored where it is computed, which linking sees to. So evicting takes no code, and paths that meet need only agree
//! on what the registers hold.

use smallvec::SmallVec;
use taipan_ir::{Block, Op, Repr, Value};

use super::assembler::{FLOAT_SCRATCH, Flag, Operand, RSP, Reg};
use super::link::Mark;
use super::liveness::{Use, phi_inputs};
use super::lower::Lowering;
use crate::machine::Places;

/// Sets of registers, a bit for each.
const VOLATILE_WORDS: u32 = 0b0000_0111_1100_0111;
pub const CALLEE_SAVED: u32 = 0xf000;
const FLOATS: u32 = 0x7fff << 16;
/// How many registers of each kind a loop begins with free.
const SPARE_IN_LOOP: u32 = 3;
const LIVE_OUT: u32 = u32::MAX;

pub type Assignment = SmallVec<[(Reg, Value); 8]>;
/// Each is a destination and its source.
pub type Moves = SmallVec<[(Operand, Operand); 8]>;

pub fn members(mut set: u32) -> impl Iterator<Item = Reg> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| Reg(set.trailing_zeros() as u8));
        set &= set.wrapping_sub(1);
        lowest
    })
}

fn kind_for(repr: Repr) -> u32 {
    if repr == Repr::Float { FLOATS } else { VOLATILE_WORDS | CALLEE_SAVED }
}

pub struct Registers {
    pub is_spilled: Vec<bool>,
    pub ever_used: u32,
    /// Those that the current instruction is using.
    pub locked: u32,
    occupied: u32,
    holders: [Value; 32],
    register_of: Vec<Option<Reg>>,
    /// Twice the current position, and one more once the instruction can no longer exit.
    now: u32,
    /// When the current block last needs each value.
    needed_until: Vec<u32>,
    /// What the registers hold at the start of each block, as the first path to get there decided.
    entries: Vec<Option<Assignment>>,
    /// The register of a phi that each value will be given to.
    hints: Vec<Option<Reg>>,
}

impl Registers {
    pub fn new(is_spilled: Vec<bool>, blocks: usize) -> Self {
        let values = is_spilled.len();
        Self {
            is_spilled,
            ever_used: 0,
            locked: 0,
            occupied: 0,
            holders: [Value(0); 32],
            register_of: vec![None; values],
            now: 0,
            needed_until: vec![0; values],
            entries: vec![None; blocks],
            hints: vec![None; values],
        }
    }

    pub fn of(&self, value: Value) -> Option<Reg> {
        self.register_of[value.index()]
    }

    fn held(&self, among: u32) -> Assignment {
        members(self.occupied & among).map(|register| (register, self.holders[usize::from(register.0)])).collect()
    }

    /// Whether anything but the current instruction's operation needs the value.
    pub fn outlives(&self, value: Value) -> bool {
        self.needed_until[value.index()] > self.now
    }

    fn assign(&mut self, register: Reg, value: Value) {
        (self.holders[usize::from(register.0)], self.register_of[value.index()]) = (value, Some(register));
        self.occupied |= register.bit();
    }

    fn free(&mut self, register: Reg) {
        self.register_of[self.holders[usize::from(register.0)].index()] = None;
        self.occupied &= !register.bit();
    }

    fn evict(&mut self, register: Reg) {
        self.is_spilled[self.holders[usize::from(register.0)].index()] = true;
        self.free(register);
    }

    fn free_unneeded_from(&mut self, time: u32) {
        for register in members(self.occupied) {
            if self.needed_until[self.holders[usize::from(register.0)].index()] < time {
                self.free(register);
            }
        }
    }

    fn lock(&mut self, register: Reg) -> Reg {
        self.locked |= register.bit();
        self.ever_used |= register.bit();
        register
    }

    pub fn begin_instruction(&mut self, position: u32) {
        (self.now, self.locked) = (2 * position, 0);
        self.free_unneeded_from(self.now);
    }

    /// The operands have been passed, and the callee may overwrite what its convention allows.
    pub fn call(&mut self) {
        self.free_unneeded_from(self.now + 1);
        members(self.occupied & !CALLEE_SAVED).for_each(|register| self.evict(register));
    }

    pub fn clear(&mut self) {
        members(self.occupied).for_each(|register| self.free(register));
    }

    /// Each side of a branch starts with what the registers hold now.
    pub fn branch_to(&mut self, block: Block) {
        self.entries[block.index()] = Some(self.held(!0));
    }
}

impl Places for Lowering<'_> {
    type Reg = Reg;
    type Operand = Operand;
    type Flag = Flag;

    fn location(&mut self, value: Value) -> Operand {
        self.place_of(value)
    }

    fn operand(&mut self, value: Value) -> Operand {
        self.registers.of(value).map(|register| self.registers.lock(register));
        self.place_of(value)
    }

    fn register(&mut self, value: Value) -> Reg {
        let from = self.operand(value);
        if let Operand::Reg(register) = from {
            return register;
        }
        let register = self.temporary(self.function[value].repr);
        self.code.copy(register, from);
        if !matches!(from, Operand::Constant(_)) {
            self.registers.assign(register, value);
        }
        register
    }

    fn consume(&mut self, value: Value) -> Reg {
        match self.operand(value) {
            Operand::Reg(register) if !self.registers.outlives(value) => {
                self.registers.free(register);
                register
            }
            from => {
                let register = self.result(self.function[value].repr);
                self.code.copy(register, from);
                register
            }
        }
    }

    fn result(&mut self, repr: Repr) -> Reg {
        let available = kind_for(repr) & !self.registers.occupied & !self.registers.locked;
        match self.registers.hints[self.current.index()].filter(|hint| available & hint.bit() != 0) {
            Some(hint) => self.registers.lock(hint),
            None => self.temporary(repr),
        }
    }

    fn late_result(&mut self, repr: Repr) -> Reg {
        self.registers.locked = 0;
        self.registers.free_unneeded_from(self.registers.now + 1);
        self.result(repr)
    }

    fn temporary(&mut self, repr: Repr) -> Reg {
        let usable = kind_for(repr) & !self.registers.locked;
        let free = usable & !self.registers.occupied;
        let register = members(free & (self.registers.ever_used | !CALLEE_SAVED)).next().unwrap_or_else(|| {
            let distance = |&(_, value): &(Reg, Value)| self.next_use(value).unwrap_or(u32::MAX);
            let (victim, value) = self.registers.held(usable).into_iter().max_by_key(distance).expect("few are locked");
            let is_cheap = self.registers.is_spilled[value.index()] || self.place.innermost_loop.is_none();
            members(free).next().filter(|_| !is_cheap || self.next_use(value).is_some()).unwrap_or_else(|| {
                self.registers.evict(victim);
                victim
            })
        });
        self.registers.lock(register)
    }

    fn pass_exit(&mut self) {
        self.registers.now |= 1;
    }
}

impl Lowering<'_> {
    pub fn slot(&self, value: Value) -> Operand {
        RSP.at(self.frame.slots + 8 * self.liveness.slots[value.index()] as i32)
    }

    /// Where a value is now.
    pub fn place_of(&self, value: Value) -> Operand {
        match (self.function.bits(value), self.registers.of(value)) {
            (Some(bits), _) => Operand::Constant(bits as i64),
            (_, Some(register)) => register.into(),
            _ => {
                debug_assert!(self.registers.is_spilled[value.index()]);
                self.slot(value)
            }
        }
    }

    /// Empties these registers for the instruction's own use. It must not have located any operand.
    pub fn claim(&mut self, wanted: u32) {
        self.registers.locked |= wanted;
        for (register, value) in self.registers.held(wanted) {
            let other = self.temporary(self.function[value].repr);
            self.code.copy(other, register);
            self.registers.free(register);
            self.registers.assign(other, value);
        }
    }

    pub fn define(&mut self, value: Value, register: Reg) {
        self.registers.assign(register, value);
        self.code.section().mark(Mark::Computed(value, register));
    }

    fn next_use(&self, value: Value) -> Option<u32> {
        self.liveness.next_use(value, self.registers.now / 2, self.place.innermost_loop)
    }

    /// The registers that a call on a rare path must save.
    pub fn registers_to_save(&mut self) -> u32 {
        // Only an allocation reads its operands after such a call.
        let with_operands = matches!(self.function[self.current].op, Op::New(_));
        let mut saved = 0;
        for (register, value) in self.registers.held(!CALLEE_SAVED) {
            if self.registers.is_spilled[value.index()] && self.next_use(value).is_none() {
                self.registers.free(register);
            } else if with_operands || self.registers.outlives(value) {
                saved |= register.bit();
            }
        }
        saved
    }

    pub fn begin_block(&mut self, block: Block) {
        let (function, registers) = (self.function, &mut self.registers);
        registers.clear();
        let entry = registers.entries[block.index()].clone().unwrap_or_default();
        let known = entry.iter().map(|(_, value)| value).chain(&function[block].insts);
        known.for_each(|value| registers.needed_until[value.index()] = 0);
        for (position, inst) in self.schedule.insts(function, block) {
            self.liveness.visit_uses(function, self.plan, block, inst, &mut |value, how| {
                registers.needed_until[value.index()] = 2 * position + u32::from(how == Use::Exit);
            });
        }
        let live_out = function[block].succs.iter().flat_map(|succ| &self.liveness.live_in[succ.index()]);
        live_out.for_each(|value| registers.needed_until[value.index()] = LIVE_OUT);
        for (register, value) in entry {
            if function[value].op == Op::Phi && function.phis(block).contains(&value) {
                self.define(value, register);
            } else {
                self.registers.assign(register, value);
            }
        }
    }

    /// Puts every value where the block that this one jumps to expects it.
    pub fn conform(&mut self, from: Block) {
        let (function, target) = (self.function, self.function[from].succs[0]);
        let entry = self.registers.entries[target.index()].take().unwrap_or_else(|| self.choose_entry(from, target));
        let register_for =
            |value: Value| entry.iter().find(|(_, other)| *other == value).map(|&(register, _)| register);
        let mut moves = Moves::new();
        for (phi, input) in phi_inputs(function, from) {
            moves.push((register_for(phi).map_or(self.slot(phi), Operand::Reg), self.place_of(input)));
        }
        for &(register, value) in entry.iter().filter(|(_, value)| !function.phis(target).contains(value)) {
            moves.push((register.into(), self.place_of(value)));
        }
        for (register, value) in self.registers.held(!0) {
            if self.registers.needed_until[value.index()] == LIVE_OUT && register_for(value).is_none() {
                self.registers.evict(register);
            }
        }
        self.move_at_once(moves);
        self.registers.entries[target.index()] = Some(entry);
    }

    fn choose_entry(&mut self, from: Block, target: Block) -> Assignment {
        let (function, place) = (self.function, self.schedule.place(target));
        let headed = place.innermost_loop.filter(|span| span.first == place.span.first);
        let horizon = place.next_call.min(headed.map_or(u32::MAX, |span| span.last));
        let is_used_soon = |value: Value| {
            self.liveness.next_use(value, place.span.first, place.innermost_loop).is_some_and(|at| at <= horizon)
        };
        // What only exits need stays in its register where that saves a store in each round of a loop.
        let saves_store = |value: Value| {
            !self.registers.is_spilled[value.index()]
                && place.innermost_loop.is_some_and(|span| span.last < place.next_call)
        };
        let is_kept = |value: Value| {
            function[target].preds.len() == 1 || is_used_soon(value) || headed.is_none() && saves_store(value)
        };
        let mut entry = self.registers.held(!0);
        entry.retain(|&mut (_, value)| self.registers.needed_until[value.index()] == LIVE_OUT && is_kept(value));

        let allowed = if place.innermost_loop.is_some() { !0 } else { self.registers.ever_used | !CALLEE_SAVED };
        let mut free = entry.iter().fold(allowed, |free, (register, _)| free & !register.bit());
        let (mut unplaced, mut in_slots) = (SmallVec::<[Value; 8]>::new(), SmallVec::<[Value; 8]>::new());
        for (phi, input) in phi_inputs(function, from) {
            match self.registers.of(input).filter(|register| free & register.bit() != 0) {
                _ if !is_used_soon(phi) && !saves_store(phi) => in_slots.push(phi),
                Some(register) => {
                    free &= !register.bit();
                    entry.push((register, phi));
                }
                None => unplaced.push(phi),
            }
        }
        let invariants = self.liveness.live_in[target.index()].iter().copied();
        let invariants =
            invariants.filter(|&value| headed.is_some() && self.registers.of(value).is_none() && is_used_soon(value));
        for (value, spare) in unplaced.into_iter().map(|phi| (phi, 0)).chain(invariants.map(|it| (it, SPARE_IN_LOOP))) {
            let choices = free & kind_for(function[value].repr);
            match members(choices).next().filter(|_| choices.count_ones() > spare) {
                Some(register) => {
                    free &= !register.bit();
                    entry.push((register, value));
                }
                None => in_slots.push(value),
            }
        }
        in_slots.iter().for_each(|value| self.registers.is_spilled[value.index()] = true);
        for &(register, value) in &entry {
            self.registers.ever_used |= register.bit();
            if function.phis(target).contains(&value) {
                function[value].args.iter().for_each(|input| self.registers.hints[input.index()] = Some(register));
            }
        }
        entry
    }

    /// Reads every source before it writes any destination.
    pub fn move_at_once(&mut self, mut moves: Moves) {
        moves.retain(|(to, from)| to != from);
        while !moves.is_empty() {
            match moves.iter().position(|(to, _)| moves.iter().all(|(_, from)| from != to)) {
                Some(ready) => {
                    let (to, from) = moves.swap_remove(ready);
                    self.code.copy(to, from);
                }
                // Only cycles are left, and each is undone before the next is broken.
                None => {
                    self.code.copy(FLOAT_SCRATCH, moves[0].1);
                    moves[0].1 = FLOAT_SCRATCH.into();
                }
            }
        }
    }
}
