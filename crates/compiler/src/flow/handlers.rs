//! Exception handlers: which one covers each instruction, and moving them out of the way of normal flow.

use taipan_bytecode::ResumePoint;

use super::*;
use crate::unit::NOWHERE;

impl Graph {
    /// Gives each instruction the innermost handler that is set up on the way to it.
    pub(super) fn assign_handlers(&mut self) {
        if !self.has_handlers {
            return;
        }
        // A handler runs under the one that was innermost when it was set up, so this also links each to the next out.
        let mut on_entry: Vec<Option<BlockId>> = vec![None; self.blocks.len()];
        let mut worklist = Worklist::from_entry(self);
        while let Some(id) = worklist.pop() {
            let mut handler = on_entry[id.0 as usize];
            let mut yielded_outside_try = false;
            for index in 0..self[id].code.len() {
                let instruction = &mut self[id].code[index];
                let outer = handler.and_then(|handler| on_entry[handler.0 as usize]);
                match instruction.opcode {
                    Opcode::SetupFinally | Opcode::SetupCleanup | Opcode::SetupWith => {
                        let (target, wants_lasti) =
                            (BlockId(instruction.arg), instruction.opcode != Opcode::SetupFinally);
                        on_entry[target.0 as usize] = handler.replace(target);
                        worklist.add(target);
                        (self[target].is_handler, self[target].wants_lasti) = (true, wants_lasti);
                        continue;
                    }
                    Opcode::PopBlock => {
                        handler = outer;
                        instruction.erase();
                        continue;
                    }
                    Opcode::YieldValue => yielded_outside_try = handler.is_some() && outer.is_none(),
                    Opcode::Resume if yielded_outside_try => instruction.arg |= ResumePoint::OUTSIDE_TRY,
                    _ => {}
                }
                instruction.handler = handler;
            }
            for successor in self[id].successors().filter(|&successor| worklist.add(successor)) {
                on_entry[successor.0 as usize] = handler;
            }
        }
    }

    /// Lays out the blocks that only an exception can lead to after all the others.
    pub(super) fn move_handlers_last(&mut self) {
        if !self.has_handlers || !self.blocks.iter().any(|block| block.is_handler) {
            return;
        }
        let mut worklist = Worklist::from_entry(self);
        self.flood(&mut worklist);
        let warm = worklist.seen.clone();
        for id in self.layout().filter(|&id| self[id].is_handler) {
            worklist.add(id);
        }
        self.flood(&mut worklist);
        let is_warm = |id: BlockId| warm.get(id.0 as usize) == Some(&true);
        // The only blocks that `seen` does not cover are the jumps about to be added.
        let is_cold = |id: BlockId| !is_warm(id) && worklist.seen.get(id.0 as usize) != Some(&false);

        self.each(|graph, id| {
            if let Some(next) = graph[id].fallthrough().filter(|&next| is_cold(id) && is_warm(next)) {
                graph.insert_after(id, vec![Instruction::new(Opcode::JumpNoInterrupt, next.0, NOWHERE)]);
            }
        });
        let (cold, mut order): (Vec<_>, Vec<_>) = self.layout().partition(|&id| is_cold(id));
        order.extend(cold);
        for (index, &id) in order.iter().enumerate() {
            self[id].next = order.get(index + 1).copied();
        }
        self.remove_nops_and_idle_jumps();
    }

    fn flood(&self, worklist: &mut Worklist) {
        while let Some(id) = worklist.pop() {
            for successor in self[id].successors() {
                worklist.add(successor);
            }
        }
    }
}
