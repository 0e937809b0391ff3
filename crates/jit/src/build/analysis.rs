//! What can be told about register code without running it. Control reaches no handler here, but temporaries are
//! kept for them.

use taipan_regcode::{Handler, Op, Operand, Program};

use crate::operands;

/// The part of a program that compiled code can get to from one instruction.
pub struct Reach {
    pub is_reachable: Vec<bool>,
    /// For each loop header, the last back edge of that loop or of any inside it.
    pub loop_ends: Vec<Option<u32>>,
}

/// Unless it is inlined, compiled code hands these to the interpreter, which leaves the frame.
pub fn suspends(op: Op) -> bool {
    matches!(op, Op::Yield { .. } | Op::MakeGenerator)
}

fn successors(op: Op, pc: u32) -> impl Iterator<Item = u32> {
    op.falls_through().then_some(pc + 1).into_iter().chain(op.target())
}

impl Reach {
    /// Paths end after an instruction that `is_last`, and before one that `is_beyond`.
    pub fn new(program: &Program, start: u32, is_last: fn(Op) -> bool, is_beyond: impl Fn(u32) -> bool) -> Self {
        let mut reach = Self { is_reachable: vec![false; program.ops.len()], loop_ends: vec![None; program.ops.len()] };
        let mut pending = vec![start];
        while let Some(pc) = pending.pop() {
            let op = program.ops[pc as usize];
            if std::mem::replace(&mut reach.is_reachable[pc as usize], true) || is_last(op) {
                continue;
            }
            if let Some(header) = op.target().filter(|&target| target <= pc && !is_beyond(target)) {
                reach.loop_ends[header as usize] = reach.loop_ends[header as usize].max(Some(pc));
            }
            pending.extend(successors(op, pc).filter(|&next| !is_beyond(next)));
        }
        reach.nest_loops();
        reach
    }

    /// A `break` that goes round an outer loop can come before the inner loop's last back edge.
    fn nest_loops(&mut self) {
        for header in (0..self.loop_ends.len()).rev() {
            if let Some(end) = self.loop_ends[header] {
                self.loop_ends[header] = self.loop_ends[header..=end as usize].iter().copied().max().flatten();
            }
        }
    }

    /// A handler lies apart from its loop, so the instructions that raise into it stand for its back edges.
    pub fn add_loops_through(&mut self, program: &Program, handler: &Handler) {
        let Some(end) = (handler.start..handler.end).rfind(|&pc| self.is_reachable[pc as usize]) else { return };
        let apart = Self::new(program, handler.target, suspends, |pc| self.is_reachable[pc as usize]);
        for (op, _) in program.ops.iter().zip(apart.is_reachable).filter(|&(_, is_reachable)| is_reachable) {
            if let Some(header) = op.target().filter(|&it| it <= handler.start && self.is_reachable[it as usize]) {
                self.loop_ends[header as usize] = self.loop_ends[header as usize].max(Some(end));
            }
        }
        self.nest_loops();
    }

    /// Which registers the reachable instructions among `span` write or take.
    pub fn changed_registers(&self, program: &Program, span: std::ops::Range<usize>) -> Vec<bool> {
        let mut changed = vec![false; program.register_count as usize];
        for op in span.filter(|&pc| self.is_reachable[pc]).map(|pc| program.ops[pc]).filter(|&op| !suspends(op)) {
            let inputs = operands::inputs(op, program);
            for register in inputs.iter().filter_map(|it| it.taken()).chain(operands::outputs(op, program)) {
                changed[register.index()] = true;
            }
            // A receiver may be empty, and what stays in a frame is assumed not to be.
            if let Op::Move { source: Operand::Borrow(copied), .. } = op {
                changed[copied.index()] |= copied.index() >= program.variable_count as usize;
            }
        }
        changed
    }
}

/// The temporaries that hold a value before each instruction, one bit each, if there are few enough.
pub fn live_temporaries(program: &Program) -> Option<Vec<u128>> {
    if program.register_count - program.variable_count >= u128::BITS {
        return None;
    }
    let bit =
        |index: usize| index.checked_sub(program.variable_count as usize).map_or(0, |temporary| 1u128 << temporary);
    let (mut live, mut written) = (vec![0u128; program.ops.len()], vec![0u128; program.ops.len()]);
    for (pc, &op) in program.ops.iter().enumerate() {
        program.for_each_output(op, |output| written[pc] |= bit(output.index()));
        program.for_each_input(op, |input| live[pc] |= input.register().map_or(0, |input| bit(input.index())));
        if let Op::Move { dst: released, source: Operand::Absent } = op {
            live[pc] |= bit(released.index());
        }
        live[pc] |=
            program.handler_for(pc as u32).map_or(0, |handler| bit(handler.first_dead.index()).saturating_sub(1));
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (pc, &op) in program.ops.iter().enumerate().rev() {
            let after = successors(op, pc as u32).fold(0, |after, next| after | live[next as usize]);
            let before = live[pc] | after & !written[pc];
            changed |= std::mem::replace(&mut live[pc], before) != before;
        }
    }
    Some(live)
}
