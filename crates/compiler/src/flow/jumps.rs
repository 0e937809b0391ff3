//! Reachability and the shapes of jumps.

use super::*;

/// A block that ends the function is copied in place of a jump to it if it has no more instructions than this.
const SHORT_EXIT: usize = 4;

impl Graph {
    /// Empties the blocks that nothing leads to, and counts the predecessors of the others.
    pub(super) fn remove_unreachable(&mut self) {
        let mut predecessors = vec![0; self.blocks.len()];
        predecessors[ENTRY.0 as usize] = 1;
        let mut pending = Vec::with_capacity(self.blocks.len());
        pending.push(ENTRY);
        while let Some(id) = pending.pop() {
            let targeting = &self[id].code[self[id].first_with_target(self.has_handlers)..];
            for successor in targeting.iter().filter_map(Instruction::target).chain(self[id].fallthrough()) {
                predecessors[successor.0 as usize] += 1;
                if predecessors[successor.0 as usize] == 1 {
                    pending.push(successor);
                }
            }
        }
        for (block, count) in self.blocks.iter_mut().zip(predecessors) {
            block.predecessors = count;
            if count == 0 {
                block.code.clear();
                block.is_handler = false;
            }
        }
    }

    /// Replaces a jump with a copy of its target, where that is a short exit or belongs to no line.
    pub(super) fn inline_short_exits(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            self.each(|graph, id| changed |= graph.inline_target(id));
        }
    }

    fn inline_target(&mut self, id: BlockId) -> bool {
        let Some(&jump) = self[id].code.last().filter(|last| last.opcode.is_unconditional_jump()) else {
            return false;
        };
        let target = &self[BlockId(jump.arg)];
        let is_lineless = !target.falls_through() && target.has_no_line();
        if !(is_lineless || target.exits() && target.code.len() <= SHORT_EXIT) {
            return false;
        }
        let mut copy = target.code.clone();
        // The jump that goes must not take its check for signals with it.
        if let Some(last) = copy.last_mut().filter(|last| last.opcode == Opcode::JumpNoInterrupt) {
            last.opcode = jump.opcode;
        }
        let code = &mut self[id].code;
        code.last_mut().expect("it ends with the jump").erase();
        code.extend(copy);
        true
    }

    /// Removes jumps to the very next instruction and `Nop`s that mark nothing, until none is left.
    pub(super) fn remove_nops_and_idle_jumps(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            changed = self.remove_nops();
            self.each(|graph, id| {
                let block = &graph[id];
                if block.code.last().is_some_and(|last| last.opcode.is_unconditional_jump())
                    && graph.skip_empty(block.jump()) == graph.skip_empty(block.next)
                {
                    graph[id].code.last_mut().expect("it ends with the jump").erase();
                    changed = true;
                }
            });
        }
    }

    /// Spells out the jumps of `and` and `or`, which keep the value that they test.
    pub(super) fn expand_short_circuits(&mut self) {
        for block in &mut self.blocks {
            let Some(last) = block.code.last_mut() else { continue };
            let jump = match last.opcode {
                Opcode::JumpIfFalse => Instruction { opcode: Opcode::PopJumpIfFalse, ..*last },
                Opcode::JumpIfTrue => Instruction { opcode: Opcode::PopJumpIfTrue, ..*last },
                _ => continue,
            };
            last.set(Opcode::Copy, 1);
            block.code.extend([Instruction { opcode: Opcode::ToBool, arg: 0, ..jump }, jump]);
            block.reoccupy(2);
        }
    }

    /// Conditional jumps only go forward, and `NotTaken` follows each so that monitoring has a place for that outcome.
    pub(super) fn make_branches_forward(&mut self) {
        let mut is_behind = vec![false; self.blocks.len()];
        let order: Vec<BlockId> = self.layout().collect();
        for id in order {
            is_behind[id.0 as usize] = true;
            let Some(&branch) = self[id].code.last() else { continue };
            let opposite = match branch.opcode {
                Opcode::PopJumpIfFalse => Opcode::PopJumpIfTrue,
                Opcode::PopJumpIfTrue => Opcode::PopJumpIfFalse,
                Opcode::PopJumpIfNone => Opcode::PopJumpIfNotNone,
                Opcode::PopJumpIfNotNone => Opcode::PopJumpIfNone,
                _ => continue,
            };
            let not_taken = Instruction::new(Opcode::NotTaken, 0, branch.span);
            if !is_behind[branch.arg as usize] {
                let handler = self[id].vacated.pop().flatten();
                self[id].code.push(Instruction { handler, ..not_taken });
                continue;
            }
            let onward = self[id].next.expect("a branch can fall through");
            self[id].code.last_mut().expect("it ends with the branch").set(opposite, onward.0);
            let back = self.insert_after(id, vec![not_taken, Instruction::new(Opcode::Jump, branch.arg, branch.span)]);
            self[back].depth = self[BlockId(branch.arg)].depth;
        }
    }
}
