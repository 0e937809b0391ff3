//! Doing at compile time what depends on constants alone.

use taipan_bytecode::BinaryOp as Operator;
use taipan_bytecode::Opcode::*;

use super::*;
use crate::codegen::STACK_GUIDELINE;
use crate::evaluate;
use crate::unit::NOWHERE;

/// A list or set of constants this long is filled from one constant.
const LONG_DISPLAY: usize = 3;

impl Instruction {
    fn loads_constant(&self) -> bool {
        matches!(self.opcode, LoadConst | LoadSmallInt)
    }

    fn constant(&self, constants: &Constants) -> Constant {
        if self.opcode == LoadSmallInt { Constant::Int(self.arg.into()) } else { constants.get(self.arg).clone() }
    }

    fn load(&mut self, value: Constant, constants: &mut Constants) {
        match value {
            Constant::Int(small @ 0..256) => self.set(LoadSmallInt, small as u32),
            _ => self.set(LoadConst, constants.add(value)),
        }
    }
}

/// Settles tests of constants, and turns comparisons with `None` into the jumps that exist for them.
pub(super) fn decide_tests(code: &mut [Instruction], constants: &mut Constants) {
    let mut load: Option<Instruction> = None;
    for index in 0..code.len() {
        let (current, rest) = code[index..].split_first_mut().expect("the index is in range");
        if let (LoadConst, arg) = (current.opcode, current.arg)
            && let Constant::Int(small @ 0..256) = *constants.get(arg)
        {
            current.set(LoadSmallInt, small as u32);
        }
        if (current.opcode, current.arg) != (Copy, 1) || load.is_none_or(|load| load.opcode != LoadConst) {
            load = current.loads_constant().then_some(*current);
        }
        let (Some(load), Some(next)) = (load, rest.first_mut()) else { continue };
        match next.opcode {
            PopJumpIfFalse | PopJumpIfTrue | JumpIfFalse | JumpIfTrue => {
                if matches!(next.opcode, PopJumpIfFalse | PopJumpIfTrue) {
                    current.erase();
                }
                if load.constant(constants).is_true() == matches!(next.opcode, PopJumpIfTrue | JumpIfTrue) {
                    next.opcode = Jump;
                } else {
                    next.erase();
                }
            }
            ToBool => {
                current.erase();
                next.load(Constant::Bool(load.constant(constants).is_true()), constants);
            }
            IsOp if load.constant(constants) == Constant::None => branch_on_none(current, rest),
            _ => {}
        }
    }
}

fn branch_on_none(load: &mut Instruction, rest: &mut [Instruction]) {
    let (test, jump) = match rest {
        [test, convert @ Instruction { opcode: ToBool, .. }, rest @ ..] => {
            convert.erase();
            (test, rest.first_mut())
        }
        [test, rest @ ..] => (test, rest.first_mut()),
        [] => return,
    };
    if let Some(jump @ Instruction { opcode: PopJumpIfFalse | PopJumpIfTrue, .. }) = jump {
        jump.opcode = if (test.arg == 0) == (jump.opcode == PopJumpIfTrue) { PopJumpIfNone } else { PopJumpIfNotNone };
        load.erase();
        test.erase();
    }
}

fn freeze(build: Opcode, items: Vec<Constant>) -> Constant {
    if build == BuildSet { evaluate::frozen_set(items) } else { Constant::Tuple(items.into()) }
}

/// The instruction being folded is the last of `code`.
pub(super) struct Folder<'f> {
    pub code: &'f mut [Instruction],
    pub constants: &'f mut Constants,
}

impl Folder<'_> {
    fn before(&self) -> impl Iterator<Item = (usize, &Instruction)> {
        self.code.iter().enumerate().rev().skip(1).filter(|(_, instruction)| !instruction.is_nop())
    }

    fn last(&mut self) -> &mut Instruction {
        self.code.last_mut().expect("there is an instruction to fold")
    }

    /// Where the instruction's `count` operands start, if all are constants.
    fn operands_start(&self, count: usize) -> Option<usize> {
        let mut loads = self.before().take(count).map_while(|(index, load)| load.loads_constant().then_some(index));
        if count == 0 { Some(self.code.len() - 1) } else { loads.nth(count - 1) }
    }

    fn constants_from(&self, start: usize) -> Vec<Constant> {
        self.code[start..]
            .iter()
            .filter(|load| load.loads_constant())
            .map(|load| load.constant(self.constants))
            .collect()
    }

    fn erase_from(&mut self, start: usize) {
        let end = self.code.len() - 1;
        for instruction in self.code[start..end].iter_mut().filter(|instruction| !instruction.is_nop()) {
            instruction.erase();
            instruction.span = NOWHERE;
        }
    }

    fn replace_from(&mut self, start: usize, compute: impl FnOnce(Vec<Constant>) -> Option<Constant>) -> Option<()> {
        let value = compute(self.constants_from(start))?;
        self.erase_from(start);
        self.code.last_mut()?.load(value, self.constants);
        Some(())
    }

    pub fn unary(&mut self, operate: fn(&Constant) -> Option<Constant>) -> Option<()> {
        self.replace_from(self.operands_start(1)?, |operands| operate(&operands[0]))
    }

    pub fn binary(&mut self) -> Option<()> {
        let (start, op) = (self.operands_start(2)?, Operator::from_arg(self.last().arg)?);
        self.replace_from(start, |operands| evaluate::binary(op, &operands[0], &operands[1]))
    }

    pub fn tuple(&mut self) -> Option<()> {
        let count = Some(self.last().arg as usize).filter(|&count| count <= STACK_GUIDELINE)?;
        self.replace_from(self.operands_start(count)?, |items| Some(Constant::Tuple(items.into())))
    }

    /// Folds a display too long to be built on the stack, at its last addition or at its conversion to a tuple.
    pub fn long_display(&mut self) -> Option<()> {
        let last = self.last().opcode;
        let (build, add) = if last == SetAdd { (BuildSet, SetAdd) } else { (BuildList, ListAppend) };
        let start = {
            let steps = self.code.iter().enumerate().rev().skip(usize::from(last != add));
            let mut steps = steps.filter(|(_, step)| !step.is_nop());
            loop {
                match steps.next()? {
                    (start, step) if (step.opcode, step.arg) == (build, 0) => break start,
                    (_, step) if (step.opcode, step.arg) == (add, 1) && steps.next()?.1.loads_constant() => {}
                    _ => return None,
                }
            }
        };
        if last == add {
            self.last().span = NOWHERE;
        }
        self.replace_from(start, |items| Some(freeze(build, items)))
    }

    /// A list or set that `is_transient`, being only searched or iterated over, need not be mutable.
    pub fn list_or_set(&mut self, is_transient: bool) -> Option<()> {
        let build = *self.last();
        let (count, is_list) = (build.arg as usize, build.opcode == BuildList);
        if count > STACK_GUIDELINE || (count < LONG_DISPLAY && !is_transient) {
            return None;
        }
        let Some(start) = self.operands_start(count) else {
            if is_transient && is_list {
                self.last().opcode = BuildTuple;
            }
            return None;
        };
        self.replace_from(start, |items| Some(freeze(build.opcode, items)))?;
        if let (false, [.., empty, load, extend]) = (is_transient, &mut *self.code) {
            (empty.opcode, empty.arg, empty.span) = (build.opcode, 0, build.span);
            load.set(LoadConst, extend.arg);
            extend.set(if is_list { ListExtend } else { SetUpdate }, 1);
        }
        Some(())
    }
}

impl Graph {
    /// Removes each constant or copy that is popped straight away.
    pub(super) fn remove_discarded_values(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            let mut previous: Option<(BlockId, usize)> = None;
            self.each(|graph, id| {
                graph.remove_nops_in(id);
                previous = previous.filter(|_| !graph[id].is_target);
                for index in 0..graph[id].code.len() {
                    if let Some((block, at)) = previous.replace((id, index))
                        && graph[id].code[index].opcode == PopTop
                        && let push = &mut graph[block].code[at]
                        && (push.loads_constant() || (push.opcode, push.arg) == (Copy, 1))
                    {
                        push.erase();
                        graph[id].code[index].erase();
                        changed = true;
                    }
                }
            });
        }
    }

    /// Drops the constants that nothing loads, except for the first, which may be a docstring.
    pub(super) fn keep_used(&mut self, constants: Constants) -> Vec<Constant> {
        let mut constants = constants.into_vec();
        let mut is_used: Vec<bool> = (0..constants.len()).map(|index| index == 0).collect();
        for load in self.instructions_mut().filter(|load| load.opcode == LoadConst) {
            is_used[load.arg as usize] = true;
        }
        if is_used.contains(&false) {
            let count = |kept: &mut u32, &used: &bool| Some(std::mem::replace(kept, *kept + u32::from(used)));
            let renumbered: Vec<u32> = is_used.iter().scan(0, count).collect();
            for load in self.instructions_mut().filter(|load| load.opcode == LoadConst) {
                load.arg = renumbered[load.arg as usize];
            }
            let mut is_used = is_used.into_iter();
            constants.retain(|_| is_used.next() == Some(true));
        }
        constants
    }
}
