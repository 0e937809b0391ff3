//! Keeping traces right: every line that runs has an instruction, and instructions without a line borrow one.

use super::*;
use crate::unit::NOWHERE;

impl Block {
    /// Whether it can end the function or take a signal, for which a line must be reported, and has none.
    fn needs_line(&self) -> bool {
        use Opcode::{Call, CallFunctionEx, Jump, Resume};
        self.has_no_line()
            && (self.exits() || self.code.iter().any(|it| matches!(it.opcode, Call | CallFunctionEx | Jump | Resume)))
    }
}

impl Graph {
    pub(super) fn spread_lines(&mut self) {
        self.each(Graph::copy_lineless_target);
        self.each(|graph, id| {
            if let (Some(next), Some(last)) = (graph[id].fallthrough(), graph[id].code.last())
                && graph[next].needs_line()
            {
                graph[next].code[0].span = last.span;
            }
        });
        self.each(Graph::inherit_lines);
    }

    /// Gives a jump its own copy of a shared block that needs a line, so that the copy can have the jump's.
    fn copy_lineless_target(&mut self, id: BlockId) {
        let Some(target) = self.skip_empty(self[id].jump()) else { return };
        if self[target].predecessors < 2 || self[target].falls_through() || !self[target].needs_line() {
            return;
        }
        let last = self[id].code.len() - 1;
        let mut code = self[target].code.clone();
        code[0].span = self[id].code[last].span;
        self[target].predecessors -= 1;
        let copy = self.insert_after(target, code);
        self[copy].is_target = true;
        self[id].code[last].arg = copy.0;
    }

    /// Passes each position on to the instructions without one that can only be reached from it.
    fn inherit_lines(&mut self, id: BlockId) {
        if self[id].code.is_empty() {
            return;
        }
        let mut span = NOWHERE;
        for instruction in &mut self[id].code {
            if instruction.span.line == NOWHERE.line {
                instruction.span = span;
            }
            span = instruction.span;
        }
        for successor in self[id].successors() {
            let block = &mut self[successor];
            if let (1, Some(first)) = (block.predecessors, block.code.first_mut())
                && first.span.line == NOWHERE.line
            {
                first.span = span;
            }
        }
    }

    /// Removes the `Nop`s that mark nothing, and returns whether that may have left others with nothing to mark.
    pub(super) fn remove_nops(&mut self) -> bool {
        let (mut removed, mut remain) = (false, false);
        self.each(|graph, id| {
            let length = graph[id].code.len();
            remain |= graph.remove_nops_in(id);
            removed |= graph[id].code.len() < length;
        });
        removed && remain
    }

    /// Returns whether any `Nop` remains in the block.
    pub(super) fn remove_nops_in(&mut self, id: BlockId) -> bool {
        let Some(first) = self[id].code.iter().position(Instruction::is_nop) else { return false };
        let mut code = std::mem::take(&mut self[id].code);
        let (length, mut kept, mut remain) = (code.len(), first, false);
        for index in first..length {
            let instruction = code[index];
            let line = instruction.span.line;
            let is_redundant = instruction.is_nop()
                && (line < 0
                    || code[..kept].last().is_some_and(|previous| previous.span.line == line)
                    || match code.get_mut(index + 1) {
                        Some(next) if next.span.line < 0 => {
                            next.span = instruction.span;
                            true
                        }
                        Some(next) => next.span.line == line,
                        None => self.first_line_after(id) == Some(line),
                    });
            if !is_redundant {
                code[kept] = instruction;
                kept += 1;
                remain |= instruction.is_nop();
            }
        }
        if self.has_handlers {
            let mut handlers = code[kept..].iter().rev().map(|instruction| instruction.handler).peekable();
            // Past the end of the list there is no handler either, so most blocks never need one.
            while self[id].vacated.is_empty() && handlers.next_if(Option::is_none).is_some() {}
            self[id].vacated.extend(handlers);
        }
        code.truncate(kept);
        self[id].code = code;
        remain
    }

    fn first_line_after(&self, id: BlockId) -> Option<i32> {
        let mut code = self[self.skip_empty(self[id].next)?].code.iter();
        code.find(|first| !first.is_nop() || first.span.line >= 0).map(|first| first.span.line)
    }
}
