//! Rewrites of neighbouring instructions, and jumps to jumps.

use taipan_bytecode::Opcode::*;
use taipan_bytecode::{Comparison, Intrinsic1};

use super::constants::Folder;
use super::*;
use crate::evaluate;

impl Graph {
    pub(super) fn simplify(&mut self, id: BlockId, constants: &mut Constants) {
        let code = &mut self[id].code;
        let mut has_swaps = false;
        for index in 0..code.len() {
            // The commonest instructions start no pattern.
            if matches!(code[index].opcode, LoadFast | LoadConst | LoadAttr | Call | Nop | StoreName | PopTop) {
                continue;
            }
            has_swaps |= code[index].opcode == Swap;
            if let [first, second, ..] = &mut code[index..] {
                combine(first, second);
            }
            let next = code.get(index + 1).map(|next| next.opcode);
            fold(Folder { code: &mut code[..=index], constants }, next);
        }
        // Each step moves along the chain, which has no more links than there are blocks unless it is an empty loop.
        for _ in 0..self.blocks.len() {
            if self.shorten_jump(id).is_none() {
                break;
            }
        }
        if has_swaps {
            swaps::simplify(&mut self[id].code);
        }
    }

    /// Takes the block's final jump one step further, if it leads to another whose outcome is known.
    fn shorten_jump(&mut self, id: BlockId) -> Option<()> {
        let (jump, target) = (*self[id].code.last()?, self[id].jump()?);
        let onward = *self[target].code.first()?;
        let opcode = match (jump.opcode, onward.opcode) {
            (JumpIfFalse, JumpIfTrue) | (JumpIfTrue, JumpIfFalse) => {
                self[id].code.last_mut()?.arg = self[target].next?.0;
                return Some(());
            }
            (Jump | JumpNoInterrupt, Jump) => Jump,
            (PopJumpIfFalse | PopJumpIfTrue | PopJumpIfNone | PopJumpIfNotNone | JumpIfFalse | JumpIfTrue, Jump)
            | (Jump | JumpNoInterrupt, JumpNoInterrupt)
            | (JumpIfFalse, JumpIfFalse)
            | (JumpIfTrue, JumpIfTrue) => jump.opcode,
            _ => return None,
        };
        if onward.arg == jump.arg {
            return None;
        }
        // Both jumps' lines may be needed in a trace, so the first leaves a `Nop` behind.
        self[id].code.last_mut()?.erase();
        self[id].push(opcode, onward.arg, onward.span);
        Some(())
    }
}

fn combine(first: &mut Instruction, second: &mut Instruction) {
    let Instruction { opcode, arg, .. } = *first;
    match (opcode, second.opcode) {
        (BuildTuple, UnpackSequence) if arg == second.arg && arg == 1 => second.erase(),
        (BuildTuple, UnpackSequence) if arg == second.arg && matches!(arg, 2 | 3) => second.opcode = Swap,
        (CompareOp, ToBool) => second.set(CompareOp, arg | Comparison::TO_BOOL),
        (IsOp | ContainsOp | UnaryNot | ToBool, ToBool) => second.set(opcode, arg),
        (IsOp | ContainsOp, UnaryNot) => second.set(opcode, arg ^ 1),
        (UnaryNot, UnaryNot) => second.erase(),
        (Swap, _) if arg == 1 => {}
        (StoreFast, StoreFast) if arg == second.arg && first.span.line == second.span.line => {
            return first.set(PopTop, 0);
        }
        (LoadGlobal, PushNull) if arg & 1 == 0 => {
            first.arg |= 1;
            return second.erase();
        }
        _ => return,
    }
    first.erase();
}

fn fold(mut folder: Folder, next: Option<Opcode>) -> Option<()> {
    let Instruction { opcode, arg, .. } = *folder.code.last()?;
    let is_transient = matches!(next, Some(GetIter | ContainsOp));
    match opcode {
        BuildTuple => folder.tuple(),
        BuildList | BuildSet => folder.list_or_set(is_transient),
        ListAppend | SetAdd if is_transient => folder.long_display(),
        BinaryOp => folder.binary(),
        UnaryNot => folder.unary(evaluate::not),
        UnaryInvert => folder.unary(evaluate::invert),
        UnaryNegative => folder.unary(evaluate::negate),
        CallIntrinsic1 if arg == Intrinsic1::UnaryPositive as u32 => folder.unary(evaluate::plus),
        CallIntrinsic1 if arg == Intrinsic1::ListToTuple as u32 => {
            if folder.long_display().is_none() && next == Some(GetIter) {
                folder.code.last_mut()?.erase();
            }
            Some(())
        }
        _ => None,
    }
}
