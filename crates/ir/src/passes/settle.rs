//! Removes the checks that cannot fire.
//!
//! Only a call to Python or a release can leave something for a `Check` to find. A function that never calls Python
//! cannot recurse or be seen, so it needs no `Enter` either.

use crate::{Cfg, Function, Op};

pub fn remove_idle_checks(function: &mut Function) {
    let order = Cfg::new(function).order;
    let mut unsettled_at_end = vec![false; function.blocks.len()];
    let mut calls_python = false;
    for &block in &order {
        // Every back edge polls, which settles too.
        let mut unsettled = function[block].preds.iter().any(|pred| unsettled_at_end[pred.index()]);
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain(|&value| {
            let op = function[value].op;
            calls_python |= op.effects().runs_python();
            unsettled |= op.effects().runs_python() || matches!(op, Op::Release(_));
            op != Op::Check || std::mem::take(&mut unsettled)
        });
        function[block].insts = insts;
        unsettled_at_end[block.index()] = unsettled;
    }
    if !calls_python {
        let mut insts = std::mem::take(&mut function[Function::ENTRY].insts);
        insts.retain(|&value| function[value].op != Op::Enter);
        function[Function::ENTRY].insts = insts;
    }
}
