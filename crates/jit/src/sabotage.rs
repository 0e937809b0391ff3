//! `TAIPAN_STRESS=miscompile-…`: faults planted in optimised code, to show that the differential fuzzer would find one.
//!
//! Each gives wrong results, but keeps the code from touching memory that it should not.

use taipan_core::stress::{self, Mode};
use taipan_ir::{Cond, Function, IntOp, Op};

pub fn plant(function: &mut Function) {
    for inst in &mut function.insts {
        match inst.op {
            Op::Checked(IntOp::Mul) if stress::is_on(Mode::MiscompileOverflow) => {
                (inst.op, inst.exit) = (Op::Int(IntOp::Mul), None);
            }
            Op::CompareFloat(Cond::Le) if stress::is_on(Mode::MiscompileCompare) => {
                inst.op = Op::CompareFloat(Cond::Lt)
            }
            Op::Release(kinds) if stress::is_on(Mode::MiscompileRelease) => inst.op = Op::Retain(kinds),
            _ => {}
        }
    }
}
