//! `TAIPAN_STRESS=guards`: exits are taken at random, so that the state of each one is put to the test.

use std::cell::Cell;

use taipan_core::Global;
use taipan_ir::{Access, Cfg, Cond, Exit, Field, Function, Inst, IntOp, Op, Regions, Repr};

use crate::reason::Reason;

/// A linear congruential generator, which compiled code steps. The multiplier is Knuth's.
static RANDOM: Global<Cell<i64>> = Global::new(Cell::new(1));
const MULTIPLIER: i64 = 6_364_136_223_846_793_005;
/// Much more often, and the far end of a long function would never run.
const ONE_IN: u64 = 128;

pub fn address_of_generator() -> i64 {
    RANDOM.as_ptr() as i64
}

/// Puts a guard that seldom fails before each test of an optimised function, so the passes see what they always do.
pub fn add_failing_guards(function: &mut Function, generator: i64) {
    let word = Access::new(Field::I64, 0, Regions::FRAME);
    let [generator, multiplier, one, least] =
        [generator, MULTIPLIER, 1, i64::MIN + (u64::MAX / ONE_IN) as i64].map(|number| function.int(number));
    for block in Cfg::new(function).order {
        for value in std::mem::take(&mut function[block].insts) {
            let inst = &function[value];
            // The guard of a branch exits to its other side, so it must not fail without cause.
            let may_fail = |exit: &Exit| {
                exit.reason != Reason::Unreached as u8 && !matches!(inst.op, Op::Call(_) | Op::Enter | Op::Exit)
            };
            if let Some(exit) = inst.exit.clone().filter(may_fail) {
                // In a handler, the reason is what says that an exception is pending.
                let reason = if exit.reason == Reason::Raise as u8 { exit.reason } else { Reason::Stress as u8 };
                let mut emit = |op, repr, args: &[_]| function.append(block, Inst::new(op, repr, args));
                let previous = emit(Op::Load(word), Repr::Int, &[generator]);
                let product = emit(Op::Int(IntOp::Mul), Repr::Int, &[previous, multiplier]);
                let next = emit(Op::Int(IntOp::Add), Repr::Int, &[product, one]);
                emit(Op::Store(word), Repr::Void, &[generator, next]);
                let holds = emit(Op::CompareInt(Cond::Ge), Repr::Bool, &[next, least]);
                let guard = emit(Op::Guard, Repr::Void, &[holds]);
                function[guard].exit = Some(Exit { reason, ..exit });
            }
            function[block].insts.push(value);
        }
    }
}
