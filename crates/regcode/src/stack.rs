//! The bytecode's stack, as lowering simulates it.
//!
//! An entry only says where its value is, so loading a variable or a constant, copying and swapping emit nothing. Several
//! entries may share a temporary, and the last to be popped takes it. The *home* of the entry at depth `n` is the
//! `n`th temporary; entries are moved there where paths join and where a handler would look for them.

use crate::joins::{Registers, word_and_bit};
use crate::{Op, Operand, Program, Register, Source};

#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Temporary(u16),
    /// A variable that has a value, or a constant.
    Alias(Operand),
}

pub struct Stack {
    pub program: Program,
    /// The bytecode offset of the instructions being emitted.
    pub offset: u32,
    entries: Vec<Entry>,
    /// How many entries refer to each temporary.
    uses: Vec<u32>,
    /// Whether two entries may share a temporary.
    has_copied: bool,
    /// The variables and live temporaries that are certain to have a value.
    filled: Vec<u64>,
    /// How many operands may have no value, less the number that are allowed to.
    missing: i32,
    /// The registers below `first_unwatched` that have been emptied, which a handler must not count on.
    pub losses: Vec<Register>,
    first_unwatched: Register,
}

impl Stack {
    pub fn new(source: &Source, step_count: usize) -> Self {
        let likely = step_count * 5 / 8 + 2;
        let mut stack = Self {
            program: Program {
                ops: Vec::with_capacity(likely),
                offsets: Vec::with_capacity(likely),
                operands: Vec::with_capacity(likely),
                variable_count: source.variable_count,
                ..Program::default()
            },
            offset: 0,
            entries: Vec::with_capacity(16),
            uses: Vec::with_capacity(16),
            filled: vec![0; source.variable_count as usize / 64 + 1],
            has_copied: false,
            missing: 0,
            losses: Vec::new(),
            first_unwatched: Register(0),
        };
        (0..source.parameter_count).for_each(|parameter| stack.set_filled(Register(parameter as u16), true));
        stack
    }

    #[inline(always)]
    pub fn emit(&mut self, op: Op) {
        self.program.ops.push(op);
        self.program.offsets.push(self.offset);
    }

    pub fn emit_move(&mut self, dst: Register, source: Operand) {
        self.set_filled(dst, self.has_value(source));
        self.emit(Op::Move { dst, source });
    }

    pub fn filled(&self) -> &Registers {
        &self.filled
    }

    #[inline(always)]
    pub fn is_filled(&self, register: Register) -> bool {
        let (word, bit) = word_and_bit(register);
        self.filled[word] & bit != 0
    }

    #[inline(always)]
    pub fn set_filled(&mut self, register: Register, is_filled: bool) {
        let (word, bit) = word_and_bit(register);
        if is_filled {
            self.filled[word] |= bit;
        } else {
            self.filled[word] &= !bit;
            self.note_loss(register);
        }
    }

    #[inline(always)]
    fn has_value(&self, operand: Operand) -> bool {
        operand.register().map_or(operand != Operand::Absent, |register| self.is_filled(register))
    }

    #[inline(always)]
    fn may_be_missing(&self, entry: Entry) -> bool {
        match entry {
            Entry::Alias(operand) => matches!(operand, Operand::Absent),
            Entry::Temporary(temporary) => !self.is_filled(self.register(temporary)),
        }
    }

    /// The entry at `distance` from the top is about to be used as an optional operand.
    #[inline(always)]
    pub fn allow_missing(&mut self, distance: usize) {
        self.missing -= i32::from(self.may_be_missing(self.entries[self.depth() - distance]));
    }

    pub fn misses_operand(&self) -> bool {
        self.missing != 0
    }

    pub fn note_losses_below(&mut self, limit: Option<Register>) {
        self.first_unwatched = limit.unwrap_or(Register(0));
        self.losses.clear();
    }

    #[inline(always)]
    fn note_loss(&mut self, register: Register) {
        if register < self.first_unwatched {
            std::hint::cold_path();
            self.losses.push(register);
        }
    }

    pub fn depth(&self) -> usize {
        self.entries.len()
    }

    /// How many entries, from the bottom, are at home.
    pub fn settled_depth(&self) -> u32 {
        self.entries.iter().zip(0..).take_while(|&(&entry, home)| entry == Entry::Temporary(home)).count() as u32
    }

    pub fn register_count(&self) -> usize {
        self.program.variable_count as usize + self.uses.len()
    }

    /// Wraps if there are too many registers, which lowering checks at its end.
    pub fn register(&self, temporary: u16) -> Register {
        Register((self.program.variable_count as u16).wrapping_add(temporary))
    }

    #[inline(always)]
    fn uses(&mut self, temporary: u16) -> &mut u32 {
        if usize::from(temporary) >= self.uses.len() {
            self.add_temporaries(temporary);
        }
        &mut self.uses[usize::from(temporary)]
    }

    #[cold]
    fn add_temporaries(&mut self, last: u16) {
        self.uses.resize(usize::from(last) + 1, 0);
        self.filled.resize(self.register_count() / 64 + 1, 0);
    }

    /// Takes an unused temporary, the home of `position` if it can.
    #[inline(always)]
    fn claim(&mut self, position: usize) -> u16 {
        let mut temporary = position as u16;
        if *self.uses(temporary) != 0 {
            temporary = self.uses.iter().position(|&uses| uses == 0).unwrap_or(self.uses.len()) as u16;
        }
        *self.uses(temporary) = 1;
        self.set_filled(self.register(temporary), true);
        temporary
    }

    /// Starts a block, with every entry at home.
    pub fn reset(&mut self, depth: usize, filled: &Registers) {
        for entry in self.entries.drain(..) {
            if let Entry::Temporary(temporary) = entry {
                self.uses[usize::from(temporary)] = 0;
            }
        }
        self.has_copied = false;
        (0..depth).for_each(|_| _ = self.push_temporary());
        self.filled.iter_mut().zip(filled).for_each(|(own, given)| *own = *given);
    }

    #[inline(always)]
    pub fn push_temporary(&mut self) -> Register {
        let temporary = self.claim(self.depth());
        self.entries.push(Entry::Temporary(temporary));
        self.register(temporary)
    }

    /// A temporary that the next instruction may leave empty.
    pub fn push_optional(&mut self) -> Register {
        let register = self.push_temporary();
        self.set_filled(register, false);
        register
    }

    #[inline(always)]
    pub fn push_alias(&mut self, operand: Operand) {
        self.entries.push(Entry::Alias(operand));
    }

    /// Gives up one entry's claim on its value.
    #[inline(always)]
    fn consume(&mut self, entry: Entry) -> Operand {
        match entry {
            Entry::Alias(operand) => operand,
            Entry::Temporary(temporary) => {
                let register = self.register(temporary);
                let uses = &mut self.uses[usize::from(temporary)];
                *uses -= 1;
                if *uses > 0 {
                    return Operand::Borrow(register);
                }
                self.note_loss(register);
                Operand::Take(register)
            }
        }
    }

    /// The operand must be used by the next instruction that is emitted.
    #[inline(always)]
    pub fn pop(&mut self) -> Operand {
        let entry = self.entries.pop().expect("the step's reach was checked");
        self.missing += i32::from(self.may_be_missing(entry));
        self.consume(entry)
    }

    /// Pops `count` entries, and adds them to the program's operands, deepest first.
    pub fn pop_into_operands(&mut self, count: usize) {
        let start = self.program.operands.len();
        for _ in 0..count {
            let operand = self.pop();
            self.program.operands.push(operand);
        }
        self.program.operands[start..].reverse();
    }

    /// Pops the top entry, and releases its value now.
    pub fn discard(&mut self) {
        self.allow_missing(1);
        if let Operand::Take(dst) = self.pop() {
            self.emit(Op::Move { dst, source: Operand::Absent });
        }
    }

    /// Borrows the entry at `distance` from the top, which is at 1.
    pub fn peek(&mut self, distance: usize) -> Operand {
        let entry = self.entries[self.depth() - distance];
        self.missing += i32::from(self.may_be_missing(entry));
        match entry {
            Entry::Alias(operand) => operand,
            Entry::Temporary(temporary) => Operand::Borrow(self.register(temporary)),
        }
    }

    pub fn copy(&mut self, distance: usize) {
        let entry = self.entries[self.depth() - distance];
        if let Entry::Temporary(temporary) = entry {
            *self.uses(temporary) += 1;
        }
        self.entries.push(entry);
        self.has_copied = true;
    }

    pub fn swap(&mut self, distance: usize) {
        let depth = self.depth();
        self.entries.swap(depth - 1, depth - distance);
    }

    fn move_to(&mut self, position: usize, temporary: u16) {
        let entry = std::mem::replace(&mut self.entries[position], Entry::Temporary(temporary));
        let (dst, source) = (self.register(temporary), self.consume(entry));
        self.emit_move(dst, source);
    }

    fn give_own_temporary(&mut self, position: usize) {
        let temporary = self.claim(position);
        self.move_to(position, temporary);
    }

    /// Adds an entry beneath the top one, leaving both at home if the rest are.
    pub fn insert_temporary(&mut self) -> Register {
        let position = self.depth() - 1;
        self.push_alias(Operand::None);
        self.swap(2);
        self.give_own_temporary(position + 1);
        let temporary = self.claim(position);
        self.entries[position] = Entry::Temporary(temporary);
        self.register(temporary)
    }

    /// Makes sure that no two of the top `count` entries share a temporary.
    #[inline]
    pub fn separate(&mut self, count: usize) {
        if count > 1 && self.has_copied {
            self.separate_several(count);
        }
    }

    fn separate_several(&mut self, count: usize) {
        let first = self.depth() - count;
        for position in first..self.depth() {
            let entry = self.entries[position];
            if matches!(entry, Entry::Temporary(it) if self.uses[usize::from(it)] > 1)
                && self.entries[first..position].contains(&entry)
            {
                self.give_own_temporary(position);
            }
        }
    }

    /// Copies `variable`, which is about to change, for each entry that stands for it but the top `spared`.
    pub fn detach_from(&mut self, variable: Register, spared: usize) {
        for position in 0..self.depth() - spared {
            if self.entries[position] == Entry::Alias(Operand::Borrow(variable)) {
                self.give_own_temporary(position);
            }
        }
    }

    /// Moves the bottom `count` entries home.
    #[inline(always)]
    pub fn settle(&mut self, count: usize) {
        if self.entries[..count].iter().zip(0..).any(|(&entry, home)| entry != Entry::Temporary(home as u16)) {
            self.move_home(count);
        }
    }

    fn move_home(&mut self, count: usize) {
        for position in 0..count {
            let home = position as u16;
            if self.entries[position] == Entry::Temporary(home) {
                continue;
            }
            let squatters = *self.uses(home);
            if squatters > 0 {
                let first = self.entries.iter().position(|&entry| entry == Entry::Temporary(home));
                let refuge = self.claim(first.expect("a used temporary has an entry"));
                *self.uses(refuge) = squatters;
                self.entries
                    .iter_mut()
                    .filter(|it| **it == Entry::Temporary(home))
                    .for_each(|it| *it = Entry::Temporary(refuge));
                self.emit_move(self.register(refuge), Operand::Take(self.register(home)));
            }
            *self.uses(home) = 1;
            self.move_to(position, home);
        }
    }
}
