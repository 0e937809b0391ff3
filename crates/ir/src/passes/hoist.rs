//! Moves what is the same in every iteration out of its loop.
//!
//! Only blocks that every iteration executes are searched. A hoisted guard exits to the state on the jump into the
//! loop, and so may fail for a loop that would never have run; the builder then leaves that state out next time.

use crate::memory::writes_of;
use crate::{Cfg, Function, Loop, Op};

/// Returns whether anything moved.
pub fn hoist_invariants(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let moved = cfg.loops(function).iter().fold(false, |moved, each| hoist_from(function, &cfg, each) | moved);
    for &block in &cfg.order {
        let terminator = function.terminator(block);
        if function[terminator].op == Op::Jump {
            function[terminator].exit = None;
        }
    }
    moved
}

fn hoist_from(function: &mut Function, cfg: &Cfg, each: &Loop) -> bool {
    let preheader = function[each.header].preds[0];
    let jump = function.terminator(preheader);
    let entry_exit = function[jump].exit.clone();
    let written = writes_of(function, &each.blocks);
    let latches: Vec<_> = cfg.latches(function, each.header).collect();
    let mut varies = function.placed(&each.blocks);
    let mut hoisted = Vec::new();
    for &block in each.blocks.iter().filter(|&&block| latches.iter().all(|&latch| cfg.dominates(block, latch))) {
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain(|&value| {
            let inst = &mut function[value];
            let effects = inst.op.effects();
            let stays = !effects.is_hoistable()
                || effects.reads.intersects(written)
                || inst.args.iter().chain(&inst.after).any(|input| varies[input.index()])
                || inst.exit.is_some() && entry_exit.is_none();
            if !stays {
                inst.exit = inst.exit.as_ref().and(entry_exit.clone());
                varies[value.index()] = false;
                hoisted.push(value);
            }
            stays
        });
        function[block].insts = insts;
    }
    let moved = !hoisted.is_empty();
    let insts = &mut function[preheader].insts;
    insts.splice(insts.len() - 1..insts.len() - 1, hoisted);
    moved
}
