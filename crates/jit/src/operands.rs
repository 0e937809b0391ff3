//! An instruction's registers as lists. The profile and the builder both number inputs in this order.

use smallvec::SmallVec;
use taipan_regcode::{Op, Operand, Program, Register};

#[inline(always)]
pub fn inputs(op: Op, program: &Program) -> SmallVec<[Operand; 6]> {
    let mut inputs = SmallVec::new();
    program.for_each_input(op, |input| inputs.push(input));
    inputs
}

pub fn outputs(op: Op, program: &Program) -> SmallVec<[Register; 4]> {
    let mut outputs = SmallVec::new();
    program.for_each_output(op, |output| outputs.push(output));
    outputs
}
