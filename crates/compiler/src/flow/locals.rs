//! Local variables: where one may be unbound, pairing accesses, and the layout of the frame.

use taipan_bytecode::CodeFlags;
use taipan_bytecode::Opcode::*;

use super::*;
use crate::unit::NOWHERE;

/// This many locals are followed across blocks. Later ones are known to be bound only within the block that shows it.
const TRACKED: u32 = u64::BITS;

/// Whether an instruction leaves its local bound, if it says anything about one.
fn leaves_bound(instruction: &Instruction) -> Option<bool> {
    match instruction.opcode {
        DeleteFast | LoadFastAndClear | StoreFastMaybeNull => Some(false),
        StoreFast | LoadFast | LoadFastCheck => Some(true),
        _ => None,
    }
}

impl Graph {
    /// Makes each load of a local that may be unbound check for that.
    pub(super) fn check_unbound_locals(&mut self, header: &Header) {
        let count = header.locals.len();
        if count == 0 {
            return;
        }
        if count > TRACKED as usize {
            self.check_untracked_locals(count);
        }
        let mut unbound_on_entry = vec![0u64; self.blocks.len()];
        unbound_on_entry[ENTRY.0 as usize] = u64::MAX.unbounded_shl(header.parameter_count as u32);
        let mut is_pending = vec![true; self.blocks.len()];
        let mut pending: Vec<BlockId> = (0..self.blocks.len() as u32).rev().map(BlockId).collect();
        while let Some(id) = pending.pop() {
            is_pending[id.0 as usize] = false;
            let mut unbound = unbound_on_entry[id.0 as usize];
            let mut flow_into = |successor: BlockId, unbound: u64| {
                let known = &mut unbound_on_entry[successor.0 as usize];
                if unbound & !*known != 0 && !std::mem::replace(&mut is_pending[successor.0 as usize], true) {
                    pending.push(successor);
                }
                *known |= unbound;
            };
            for instruction in &mut self[id].code {
                if let Some(handler) = instruction.handler {
                    flow_into(handler, unbound);
                }
                let Some(is_bound) = leaves_bound(instruction) else { continue };
                let bit = 1u64.unbounded_shl(instruction.arg);
                if instruction.opcode == LoadFast && unbound & bit != 0 {
                    instruction.opcode = LoadFastCheck;
                }
                unbound = if is_bound { unbound & !bit } else { unbound | bit };
            }
            self[id].successors().for_each(|successor| flow_into(successor, unbound));
        }
    }

    fn check_untracked_locals(&mut self, count: usize) {
        let mut bound_in = vec![None; count];
        for (number, block) in self.blocks.iter_mut().enumerate() {
            for instruction in block.code.iter_mut().filter(|instruction| instruction.arg >= TRACKED) {
                let Some(is_bound) = leaves_bound(instruction) else { continue };
                let earlier = std::mem::replace(&mut bound_in[instruction.arg as usize], is_bound.then_some(number));
                if instruction.opcode == LoadFast && earlier != Some(number) {
                    instruction.opcode = LoadFastCheck;
                }
            }
        }
    }

    /// Fuses neighbouring loads and stores of the first sixteen locals, unless they are on different lines.
    pub(super) fn pair_local_accesses(&mut self) {
        for block in &mut self.blocks {
            for index in 1..block.code.len() {
                let [first, second] = &mut block.code[index - 1..=index] else { continue };
                let fused = match (first.opcode, second.opcode) {
                    (LoadFast, LoadFast) => LoadFastLoadFast,
                    (StoreFast, LoadFast) => StoreFastLoadFast,
                    (StoreFast, StoreFast) => StoreFastStoreFast,
                    _ => continue,
                };
                let (line, other) = (first.span.line, second.span.line);
                if (line == other || line < 0 || other < 0) && first.arg < 16 && second.arg < 16 {
                    first.set(fused, first.arg << 4 | second.arg);
                    second.erase();
                }
            }
        }
        while self.remove_nops() {}
    }

    /// Numbers cells and free variables among the locals, adds the prologue that sets them up, and replaces the
    /// pseudo-instructions that are not jumps.
    pub(super) fn lay_out_frame(&mut self, header: &Header) {
        let mut unused = header.locals.len() as u32..;
        let cells = header.cells.iter().map(|name| header.locals.get_index_of(name));
        let shared = cells.chain(header.frees.iter().map(|_| None));
        let slots: Vec<u32> =
            shared.filter_map(|local| local.map(|slot| slot as u32).or_else(|| unused.next())).collect();
        // `StoreFastMaybeNull` comes only with an inlined comprehension's handler.
        if self.has_handlers || !slots.is_empty() {
            self.replace_pseudo_instructions(&slots);
        }

        let mut prologue = Block::default();
        if !header.frees.is_empty() {
            prologue.push(CopyFreeVars, header.frees.len() as u32, NOWHERE);
        }
        let mut cells = slots[..header.cells.len()].to_vec();
        cells.sort_unstable();
        cells.into_iter().for_each(|slot| prologue.push(MakeCell, slot, NOWHERE));
        if header.flags.intersects(CodeFlags::RESUMABLE) {
            let span = Span { line: header.first_line, end_line: header.first_line, ..NOWHERE };
            prologue.push(ReturnGenerator, 0, span);
            prologue.push(PopTop, 0, span);
        }
        self[ENTRY].reoccupy(prologue.code.len());
        self[ENTRY].code.splice(..0, prologue.code);
    }

    fn replace_pseudo_instructions(&mut self, slots: &[u32]) {
        for instruction in self.instructions_mut() {
            match instruction.opcode {
                LoadClosure => instruction.set(LoadFast, slots[instruction.arg as usize]),
                MakeCell | LoadDeref | StoreDeref | DeleteDeref | LoadFromDictOrDeref => {
                    instruction.arg = slots[instruction.arg as usize];
                }
                StoreFastMaybeNull => instruction.opcode = StoreFast,
                SetupFinally | SetupCleanup | SetupWith => instruction.erase(),
                _ => {}
            }
        }
    }
}
