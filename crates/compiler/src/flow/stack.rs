//! The depth of the stack.

use super::*;
use crate::Error;

impl Graph {
    /// Records each block's depth on entry, and returns the greatest depth anywhere.
    pub(super) fn measure_stack(&mut self) -> Result<u32> {
        let mut deepest = 0;
        let mut pending = Vec::with_capacity(self.blocks.len());
        pending.push((ENTRY, 0));
        while let Some((id, mut depth)) = pending.pop() {
            let on_entry = u32::try_from(depth).map_err(|_| Error::Malformed("Invalid CFG, stack underflow"))?;
            match self[id].depth.replace(on_entry) {
                None => deepest = deepest.max(depth),
                Some(known) if known == on_entry => continue,
                Some(_) => return Err(Error::Malformed("Invalid CFG, inconsistent stackdepth")),
            }
            for instruction in &self[id].code {
                if let Some(target) = instruction.target().filter(|_| instruction.opcode != Opcode::EndAsyncFor) {
                    pending.push((target, depth + instruction.opcode.stack_effect(instruction.arg, true)));
                }
                depth += instruction.opcode.stack_effect(instruction.arg, false);
                deepest = deepest.max(depth);
            }
            pending.extend(self[id].fallthrough().map(|next| (next, depth)));
        }
        Ok(deepest as u32)
    }
}
