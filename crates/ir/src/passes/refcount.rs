//! Inserts reference counting.
//!
//! Each owned value holds one reference, from its definition to its last use. A last use that consumes a reference
//! takes that one; any other consuming use gets a new one. States count as uses, and a local is in every state until
//! it is rebound, so objects die no sooner than in the interpreter.

use super::borrow::Ownership;
use crate::{Block, Cfg, Function, Inst, Kinds, Op, Repr, Value};

/// Few references are held at once, so a vector is the fastest set.
type Live = Vec<Value>;

/// The counting around one instruction or edge.
#[derive(Default)]
struct Counts {
    retained: Vec<Value>,
    released: Vec<Value>,
    /// The references held while the instruction runs.
    held: Live,
}

struct Counter<'a> {
    function: &'a mut Function,
    ownership: Ownership,
    live_in: Vec<Live>,
}

pub fn count_references(function: &mut Function) {
    let cfg = Cfg::new(function);
    let ownership = Ownership::new(function, &cfg);
    let mut counter = Counter { live_in: vec![Live::new(); function.blocks.len()], function, ownership };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in cfg.order.iter().rev() {
            let (live, _) = counter.plan(block);
            changed |= live.len() != counter.live_in[block.index()].len();
            counter.live_in[block.index()] = live;
        }
    }
    let plans: Vec<_> = cfg.order.iter().map(|&block| (counter.dead_on_entry(block), counter.plan(block).1)).collect();
    for (&block, (dead, plan)) in cfg.order.iter().zip(plans) {
        counter.rewrite(block, dead, plan);
    }
}

fn insert(live: &mut Live, value: Value) -> bool {
    let is_new = !live.contains(&value);
    if is_new {
        live.push(value);
    }
    is_new
}

fn remove(live: &mut Live, value: Value) -> bool {
    live.iter().position(|&other| other == value).map(|position| live.remove(position)).is_some()
}

impl Counter<'_> {
    fn live_out(&self, block: Block) -> Live {
        let mut live = Live::new();
        for &value in self.function[block].succs.iter().flat_map(|succ| &self.live_in[succ.index()]) {
            insert(&mut live, value);
        }
        live
    }

    /// What only the other side of a branch needs.
    fn dead_on_entry(&self, block: Block) -> Vec<Value> {
        let &[pred] = &self.function[block].preds[..] else { return Vec::new() };
        let mut dead = self.live_out(pred);
        dead.retain(|value| !self.live_in[block.index()].contains(value));
        dead
    }

    /// Works backwards through a block, giving what is live at its start and the counting for each instruction.
    fn plan(&self, block: Block) -> (Live, Vec<Counts>) {
        let mut live = self.live_out(block);
        let mut plan: Vec<_> =
            self.function[block].insts.iter().rev().map(|&value| self.step(block, value, &mut live)).collect();
        plan.reverse();
        (live, plan)
    }

    fn step(&self, block: Block, value: Value, live: &mut Live) -> Counts {
        let (function, mut counts) = (&*self.function, Counts::default());
        let inst = &function[value];
        if self.ownership.is_owned(value) && !remove(live, value) {
            counts.released.push(value);
        }
        let operands: Vec<(Value, bool)> = match inst.op {
            Op::Phi | Op::Immediate => return counts,
            Op::Jump => {
                let succ = function[block].succs[0];
                let position = function.pred_position(block, succ);
                function.phis(succ).iter().map(|&phi| (function[phi].args[position], true)).collect()
            }
            op => inst.args.iter().enumerate().map(|(at, &arg)| (arg, op.consumes(at, inst.args.len()))).collect(),
        };
        let mut keep_alive = |used| {
            if let Some(owner) = self.ownership.owner(function, used)
                && insert(live, owner)
            {
                counts.released.push(owner);
            }
        };
        self.ownership.visit_exit_uses(function, value, &mut keep_alive);
        for &(operand, is_consumed) in &operands {
            if !(is_consumed && self.ownership.is_owned(operand)) {
                keep_alive(operand);
            }
        }
        if inst.exit.is_some() {
            counts.held = live.clone();
        }
        for (operand, _) in operands.into_iter().filter(|&(_, is_consumed)| is_consumed) {
            let is_moved = self.ownership.is_owned(operand) && insert(live, operand);
            if !is_moved && self.ownership.kinds(operand).contains(Kinds::COUNTED) {
                counts.retained.push(operand);
            }
        }
        if matches!(inst.op, Op::UntagInt | Op::UntagFloat) {
            counts.released.retain(|&released| released != inst.args[0]);
        }
        // CPython clears a frame's locals from last to first.
        counts.released.reverse();
        counts
    }

    fn rewrite(&mut self, block: Block, mut dead: Vec<Value>, plan: Vec<Counts>) {
        for (value, counts) in std::mem::take(&mut self.function[block].insts).into_iter().zip(plan) {
            let op = self.function[value].op;
            if op == Op::Phi {
                self.function[block].insts.push(value);
                dead.extend(counts.released);
                continue;
            }
            self.count(block, Op::Release, &std::mem::take(&mut dead));
            self.count(block, Op::Retain, &counts.retained);
            if matches!(op, Op::Jump | Op::Return) {
                self.count(block, Op::Release, &counts.released);
            }
            self.function[block].insts.push(value);
            if let Some(exit) = &mut self.function[value].exit {
                exit.owned = counts.held;
            }
            if self.ownership.is_retained(value) {
                self.count(block, Op::Retain, &[value]);
            }
            if !matches!(op, Op::Jump | Op::Return | Op::Exit) {
                self.count(block, Op::Release, &counts.released);
            }
        }
    }

    fn count(&mut self, block: Block, op: fn(Kinds) -> Op, values: &[Value]) {
        for &value in values {
            self.function.append(block, Inst::new(op(self.ownership.kinds(value)), Repr::Void, &[value]));
        }
    }
}
