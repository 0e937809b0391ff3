//! The bytecode's stack, as lowering simulates it.
//!
//! An entry only says where its value is, so loading a variable or a constant, copying and swapping emit nothing. Several
//! entries may share a temporary, and the last to be popped takes it. The *home* of the entry at depth `n` is the
//! `n`th temporary; entries are moved there where paths join and where a handler would look for them.

use crate::{Op, Operand, Program, Register};

#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Temporary(u16),
    /// A variable or a constant.
    Alias(Operand),
}

#[derive(Default)]
pub struct Stack {
    pub program: Program,
    /// The bytecode offset of the instructions being emitted.
    pub offset: u32,
    entries: Vec<Entry>,
    /// How many entries refer to each temporary.
    uses: Vec<u32>,
}

impl Stack {
    pub fn emit(&mut self, op: Op) {
        self.program.ops.push(op);
        self.program.offsets.push(self.offset);
    }

    pub fn depth(&self) -> usize {
        self.entries.len()
    }

    /// How many entries, from the bottom, are at home.
    pub fn settled_depth(&self) -> u32 {
        self.entries.iter().zip(0..).take_while(|&(&entry, home)| entry == Entry::Temporary(home)).count() as u32
    }

    pub fn temporary_count(&self) -> usize {
        self.uses.len()
    }

    /// Wraps if there are too many registers, which lowering checks at its end.
    pub fn register(&self, temporary: u16) -> Register {
        Register((self.program.variable_count as u16).wrapping_add(temporary))
    }

    fn uses(&mut self, temporary: u16) -> &mut u32 {
        let index = usize::from(temporary);
        if index >= self.uses.len() {
            self.uses.resize(index + 1, 0);
        }
        &mut self.uses[index]
    }

    /// Takes an unused temporary, the home of `position` if it can.
    fn claim(&mut self, position: usize) -> u16 {
        let unused = |temporary: &usize| self.uses.get(*temporary).is_none_or(|&uses| uses == 0);
        let temporary = [position].into_iter().chain(0..).find(unused).expect("the search is endless") as u16;
        *self.uses(temporary) = 1;
        temporary
    }

    /// Starts a block, with every entry at home.
    pub fn reset(&mut self, depth: usize) {
        self.entries.clear();
        self.uses.fill(0);
        (0..depth).for_each(|_| _ = self.push_temporary());
    }

    pub fn push_temporary(&mut self) -> Register {
        let temporary = self.claim(self.depth());
        self.entries.push(Entry::Temporary(temporary));
        self.register(temporary)
    }

    pub fn push_alias(&mut self, operand: Operand) {
        self.entries.push(Entry::Alias(operand));
    }

    /// Gives up one entry's claim on its value.
    fn consume(&mut self, entry: Entry) -> Operand {
        match entry {
            Entry::Alias(operand) => operand,
            Entry::Temporary(temporary) => {
                *self.uses(temporary) -= 1;
                let kind = if *self.uses(temporary) == 0 { Operand::Take } else { Operand::Borrow };
                kind(self.register(temporary))
            }
        }
    }

    /// The operand must be used by the next instruction that is emitted.
    pub fn pop(&mut self) -> Operand {
        let entry = self.entries.pop().expect("depths were checked");
        self.consume(entry)
    }

    /// Pops the top entry, and releases its value now.
    pub fn discard(&mut self) {
        if let Operand::Take(dst) = self.pop() {
            self.emit(Op::Move { dst, source: Operand::Absent });
        }
    }

    /// Borrows the entry at `distance` from the top, which is at 1.
    pub fn peek(&self, distance: usize) -> Operand {
        match self.entries[self.depth() - distance] {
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
    }

    pub fn swap(&mut self, distance: usize) {
        let depth = self.depth();
        self.entries.swap(depth - 1, depth - distance);
    }

    fn move_to(&mut self, position: usize, temporary: u16) {
        let entry = std::mem::replace(&mut self.entries[position], Entry::Temporary(temporary));
        let (dst, source) = (self.register(temporary), self.consume(entry));
        self.emit(Op::Move { dst, source });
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
        if count > 1 {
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
    pub fn settle(&mut self, count: usize) {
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
                self.emit(Op::Move { dst: self.register(refuge), source: Operand::Take(self.register(home)) });
            }
            *self.uses(home) = 1;
            self.move_to(position, home);
        }
    }
}
