//! Removes the checks that cannot fire.
//!
//! Only a call to Python or a release can leave something for a `Check` to find. A function that never calls Python
//! cannot recurse or be seen, so it needs no `Enter` either.

use crate::{Cfg, Function, Op};

/// What has happened since the last check.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Since {
    #[default]
    Nothing,
    Release,
    Call,
}

pub fn remove_idle_checks(function: &mut Function) {
    let order = Cfg::new(function).order;
    let mut at_end = vec![Since::Nothing; function.blocks.len()];
    let mut calls_python = false;
    for &block in &order {
        // Every back edge polls, which settles too.
        let mut since = function[block].preds.iter().map(|pred| at_end[pred.index()]).max().unwrap_or_default();
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain(|&value| {
            match function[value].op {
                Op::Check => match std::mem::take(&mut since) {
                    Since::Nothing => return false,
                    Since::Release => function[value].op = Op::CheckReleases,
                    Since::Call => {}
                },
                Op::Release(_) => since = since.max(Since::Release),
                op if op.effects().runs_python() => (since, calls_python) = (Since::Call, true),
                _ => {}
            }
            true
        });
        function[block].insts = insts;
        at_end[block.index()] = since;
    }
    if !calls_python {
        let mut insts = std::mem::take(&mut function[Function::ENTRY].insts);
        insts.retain(|&value| function[value].op != Op::Enter);
        function[Function::ENTRY].insts = insts;
    }
}
