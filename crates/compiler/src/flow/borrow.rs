//! Finding the loads that can borrow a local's reference instead of taking their own.
//!
//! A load can if its value is consumed within the block, is not stored to a local, and the local is not overwritten
//! while the value is on the stack. Handlers are never reached from here, so their loads all own.

use taipan_bytecode::Opcode::*;

use super::*;

/// An entry on the stack: the instruction that answers for it, and the local that it was loaded from.
#[derive(Clone, Copy, Default)]
struct Entry {
    origin: Option<u32>,
    local: Option<u32>,
}

struct Simulation {
    stack: Vec<Entry>,
    /// For each instruction of the block.
    must_own: Vec<bool>,
}

impl Graph {
    pub(super) fn borrow_locals(&mut self) {
        let mut simulation = Simulation { stack: Vec::with_capacity(16), must_own: Vec::with_capacity(128) };
        let mut worklist = Worklist::from_entry(self);
        while let Some(id) = worklist.pop() {
            let block = &mut self[id];
            simulation.run(block);
            for (instruction, _) in block.code.iter_mut().zip(&simulation.must_own).filter(|(_, owns)| !**owns) {
                match instruction.opcode {
                    LoadFast => instruction.opcode = LoadFastBorrow,
                    LoadFastLoadFast => instruction.opcode = LoadFastBorrowLoadFastBorrow,
                    _ => {}
                }
            }
            // As in CPython, the search stops at an empty block.
            let next = block.fallthrough().filter(|_| !block.code.is_empty());
            for successor in block.code.iter().rev().take(2).filter_map(Instruction::target).chain(next) {
                worklist.add(successor);
            }
        }
    }
}

impl Simulation {
    fn run(&mut self, block: &Block) {
        self.stack.clear();
        self.stack.resize(block.depth.unwrap_or(0) as usize, Entry::default());
        self.must_own.clear();
        self.must_own.resize(block.code.len(), false);
        for (index, instruction) in block.code.iter().enumerate() {
            self.step(index as u32, instruction);
        }
        for origin in self.stack.iter().filter_map(|entry| entry.origin) {
            self.must_own[origin as usize] = true;
        }
    }

    fn step(&mut self, index: u32, &Instruction { opcode, arg, .. }: &Instruction) {
        let loaded = |local: u32| Entry { origin: Some(index), local: Some(local) };
        let (high, low, depth) = (arg >> 4, arg & 15, self.stack.len());
        let (pops, pushes) = opcode.pops_and_pushes(arg);
        match opcode {
            LoadFast => self.stack.push(loaded(arg)),
            LoadFastLoadFast => self.stack.extend([loaded(high), loaded(low)]),
            DeleteFast => self.overwrite(arg),
            LoadFastAndClear => {
                self.overwrite(arg);
                self.stack.push(loaded(arg));
            }
            StoreFast => self.store(arg),
            StoreFastLoadFast => {
                self.store(high);
                self.stack.push(loaded(low));
            }
            StoreFastStoreFast => [high, low].into_iter().for_each(|local| self.store(local)),
            Copy => self.stack.push(self.stack[depth - arg as usize]),
            Swap => self.stack.swap(depth - 1, depth - arg as usize),
            // These leave their operands in place. CPython charges what they push to the block's first instruction.
            FormatSimple | GetAnext | GetLen | GetYieldFromIter | ImportFrom | MatchKeys | MatchMapping
            | MatchSequence | WithExceptStart => {
                self.stack.extend((pops < pushes).then_some(Entry { origin: Some(0), local: None }))
            }
            DictMerge | DictUpdate | ListAppend | ListExtend | MapAdd | Reraise | SetAdd | SetUpdate => {
                self.replace(pops - pushes, 0);
            }
            EndSend | SetFunctionAttribute => drop(self.stack.remove(depth - 2)),
            CheckExcMatch | Send => self.replace(1, 1),
            ForIter => self.replace(0, 1),
            LoadSpecial | PushExcInfo => self.stack.insert(depth - 1, Entry::default()),
            LoadAttr | LoadSuperAttr => {
                let receiver = self.stack[depth - 1];
                self.replace(pops, 1);
                self.stack.extend((arg & 1 != 0).then_some(receiver));
            }
            _ => self.replace(pops, pushes),
        }
    }

    fn replace(&mut self, pops: i64, pushes: i64) {
        self.stack.truncate(self.stack.len() - pops as usize);
        self.stack.extend((0..pushes).map(|_| Entry::default()));
    }

    fn store(&mut self, local: u32) {
        if let Some(origin) = self.stack.pop().and_then(|entry| entry.origin) {
            self.must_own[origin as usize] = true;
        }
        self.overwrite(local);
    }

    fn overwrite(&mut self, local: u32) {
        for origin in self.stack.iter().filter(|entry| entry.local == Some(local)).filter_map(|entry| entry.origin) {
            self.must_own[origin as usize] = true;
        }
    }
}
