//! The flow graph of one code object, and the passes that lead from naive instructions to the final ones.
//!
//! Passes delete an instruction by turning it into a `Nop`, which stays for as long as it alone marks its line. Blocks
//! are emptied but never unlinked, so a jump's target always exists.

mod borrow;
mod constants;
mod handlers;
mod jumps;
mod lines;
mod locals;
mod peephole;
mod stack;
mod swaps;

use std::ops::{Index, IndexMut};

use taipan_ast::Span;
use taipan_bytecode::{Constant, Opcode, Operand};

use crate::Result;
use crate::unit::{Constants, Header, Instruction, Sequence};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockId(pub u32);

const ENTRY: BlockId = BlockId(0);

#[derive(Default)]
pub struct Block {
    pub code: Vec<Instruction>,
    /// The block that is laid out after it.
    pub next: Option<BlockId>,
    /// The depth of the stack on entry, once measured, if it is reachable.
    pub depth: Option<u32>,
    /// For a handler, whether it is given the offset of the instruction that raised.
    pub wants_lasti: bool,
    is_handler: bool,
    is_target: bool,
    predecessors: u32,
    /// The handlers of the places that deletions have left past the end of `code`, nearest last. In CPython a
    /// `NotTaken` takes over the first of these, which shows in the exception table although it cannot raise.
    vacated: Vec<Option<BlockId>>,
}

pub struct Graph {
    blocks: Vec<Block>,
    /// Most code sets up none, and then only a block's last instruction can have a target.
    has_handlers: bool,
}

/// What the passes find out besides the instructions.
pub struct Outcome {
    pub constants: Vec<Constant>,
    pub stack_size: u32,
}

impl Instruction {
    /// The block that it jumps to, or the handler that it sets up.
    #[inline]
    pub fn target(&self) -> Option<BlockId> {
        matches!(self.opcode.operand(), Operand::Jump | Operand::Handler).then_some(BlockId(self.arg))
    }

    fn is_nop(&self) -> bool {
        self.opcode == Opcode::Nop
    }

    fn set(&mut self, opcode: Opcode, arg: u32) {
        (self.opcode, self.arg) = (opcode, arg);
    }

    fn erase(&mut self) {
        self.set(Opcode::Nop, 0);
    }
}

impl Block {
    fn falls_through(&self) -> bool {
        self.code.last().is_none_or(|last| last.opcode.falls_through())
    }

    fn fallthrough(&self) -> Option<BlockId> {
        self.next.filter(|_| self.falls_through())
    }

    /// Where its last instruction jumps.
    fn jump(&self) -> Option<BlockId> {
        self.code.last().filter(|last| last.opcode.is_jump()).map(|last| BlockId(last.arg))
    }

    /// The block that control passes to or may jump to, leaving handlers aside.
    fn successors(&self) -> impl Iterator<Item = BlockId> + use<> {
        self.fallthrough().into_iter().chain(self.jump())
    }

    /// The index of the first instruction that may have a target.
    fn first_with_target(&self, has_handlers: bool) -> usize {
        if has_handlers { 0 } else { self.code.len().saturating_sub(1) }
    }

    fn exits(&self) -> bool {
        self.code.last().is_some_and(|last| last.opcode.is_exit())
    }

    fn has_no_line(&self) -> bool {
        self.code.iter().all(|instruction| instruction.span.line < 0)
    }

    /// Accounts for `count` instructions that were inserted.
    fn reoccupy(&mut self, count: usize) {
        self.vacated.truncate(self.vacated.len().saturating_sub(count));
    }

    fn push(&mut self, opcode: Opcode, arg: u32, span: Span) {
        self.code.push(Instruction::new(opcode, arg, span));
    }
}

impl Graph {
    /// Cuts a sequence into blocks: after each jump or exit, and before each target.
    pub fn new(sequence: &Sequence) -> Graph {
        const NOT_TARGET: u32 = u32::MAX;
        let instructions = &sequence.instructions;
        let mut block_at = vec![NOT_TARGET; instructions.len() + 1];
        let mut has_handlers = false;
        for instruction in instructions.iter().filter(|instruction| instruction.target().is_some()) {
            has_handlers |= !instruction.opcode.is_jump();
            block_at[sequence.labels[instruction.arg as usize] as usize] = 0;
        }
        let (mut blocks, mut start) = (Vec::with_capacity(sequence.labels.len() * 2 + 2), 0);
        for (index, instruction) in instructions.iter().enumerate() {
            if instruction.opcode.is_jump() || instruction.opcode.is_exit() || block_at[index + 1] != NOT_TARGET {
                let id = blocks.len() as u32;
                let mut code = Vec::with_capacity(index + 2 - start);
                code.extend_from_slice(&instructions[start..=index]);
                let is_target = std::mem::replace(&mut block_at[start], id) != NOT_TARGET;
                start = index + 1;
                let next = (start < instructions.len()).then_some(BlockId(id + 1));
                blocks.push(Block { code, next, is_target, ..Block::default() });
            }
        }
        for block in &mut blocks {
            let first = block.first_with_target(has_handlers);
            for instruction in block.code[first..].iter_mut().filter(|instruction| instruction.target().is_some()) {
                instruction.arg = block_at[sequence.labels[instruction.arg as usize] as usize];
            }
        }
        Graph { blocks, has_handlers }
    }

    /// Leaves only real instructions, but for `Jump` and `JumpNoInterrupt`, whose direction the assembler settles.
    pub fn optimize(&mut self, header: &Header, mut constants: Constants) -> Result<Outcome> {
        self.assign_handlers();
        self.inline_short_exits();
        self.remove_unreachable();
        self.spread_lines();
        self.each(|graph, id| constants::decide_tests(&mut graph[id].code, &mut constants));
        self.each(|graph, id| graph.simplify(id, &mut constants));
        self.remove_discarded_values();
        self.remove_unreachable();
        self.remove_nops_and_idle_jumps();
        let constants = self.keep_used(constants);
        self.check_unbound_locals(header);
        self.pair_local_accesses();
        self.move_handlers_last();
        self.spread_lines();

        self.expand_short_circuits();
        let stack_size = self.measure_stack()?;
        self.lay_out_frame(header);
        self.remove_nops_and_idle_jumps();
        self.make_branches_forward();
        self.borrow_locals();
        Ok(Outcome { constants, stack_size })
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The blocks in the order of their layout.
    pub fn layout(&self) -> impl Iterator<Item = BlockId> {
        std::iter::successors(Some(ENTRY), |&id| self[id].next)
    }

    /// Visits the blocks in the order of their layout, including those that `visit` links in ahead.
    fn each(&mut self, mut visit: impl FnMut(&mut Graph, BlockId)) {
        let mut next = Some(ENTRY);
        while let Some(id) = next {
            visit(self, id);
            next = self[id].next;
        }
    }

    fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.blocks.iter_mut().flat_map(|block| &mut block.code)
    }

    fn insert_after(&mut self, previous: BlockId, code: Vec<Instruction>) -> BlockId {
        let id = BlockId(self.blocks.len() as u32);
        let next = self[previous].next.replace(id);
        self.blocks.push(Block { code, next, predecessors: 1, ..Block::default() });
        id
    }

    /// The first block with any instructions, at or after `start`.
    fn skip_empty(&self, start: Option<BlockId>) -> Option<BlockId> {
        std::iter::successors(start, |&id| self[id].next).find(|&id| !self[id].code.is_empty())
    }
}

impl Index<BlockId> for Graph {
    type Output = Block;

    #[inline]
    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id.0 as usize]
    }
}

impl IndexMut<BlockId> for Graph {
    #[inline]
    fn index_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.0 as usize]
    }
}

/// A stack of blocks to visit, in which each appears at most once in all.
struct Worklist {
    pending: Vec<BlockId>,
    seen: Vec<bool>,
}

impl Worklist {
    fn from_entry(graph: &Graph) -> Worklist {
        let mut worklist = Worklist { pending: Vec::with_capacity(8), seen: vec![false; graph.blocks.len()] };
        worklist.add(ENTRY);
        worklist
    }

    /// Returns whether the block is new.
    fn add(&mut self, id: BlockId) -> bool {
        let is_new = !std::mem::replace(&mut self.seen[id.0 as usize], true);
        if is_new {
            self.pending.push(id);
        }
        is_new
    }

    fn pop(&mut self) -> Option<BlockId> {
        self.pending.pop()
    }
}
