//! Where each value is used and live, and which word of the native frame is its slot.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use taipan_ir::{Block, Function, Op, Repr, Value};

use super::schedule::{Schedule, Span, find_fused};
use crate::exits::Plan;

/// What an instruction wants a value for.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Operand,
    /// A slot serves as well as a register.
    Exit,
}

pub struct Liveness {
    pub is_fused: Vec<bool>,
    /// By block, without its phis.
    pub live_in: Vec<Vec<Value>>,
    /// Counted from the first. Values share one if no position has both of them live.
    pub slots: Vec<u32>,
    pub slot_count: u32,
    /// Each use as an operand, and its position, sorted.
    operands: Vec<(Value, u32)>,
    /// Where each value's entries start there.
    first_operand: Vec<u32>,
    /// From a value's definition to the last position at which it is live.
    spans: Vec<Span>,
}

impl Liveness {
    pub fn new(function: &Function, schedule: &Schedule, plan: &Plan) -> Self {
        let count = function.insts.len();
        let mut this = Self {
            is_fused: find_fused(function, &schedule.order, plan.needed.iter().flatten().copied()),
            live_in: vec![Vec::new(); function.blocks.len()],
            slots: vec![0; count],
            slot_count: 0,
            operands: Vec::new(),
            first_operand: vec![0; count + 1],
            spans: vec![Span::default(); count],
        };
        let (mut spans, mut operands, mut used_elsewhere) = (std::mem::take(&mut this.spans), Vec::new(), Vec::new());
        let (mut defined_in, mut last_seen_in) = (vec![Function::ENTRY; count], vec![Function::ENTRY; count]);
        for &block in &schedule.order {
            for (position, inst) in schedule.insts(function, block) {
                (defined_in[inst.index()], last_seen_in[inst.index()]) = (block, block);
                spans[inst.index()] = Span { first: position, last: position };
                this.visit_uses(function, plan, block, inst, &mut |value, how| {
                    spans[value.index()].last = position;
                    if how == Use::Operand {
                        operands.push((value, position));
                    }
                    if std::mem::replace(&mut last_seen_in[value.index()], block) != block {
                        used_elsewhere.push((value, block));
                    }
                });
            }
        }
        (this.spans, this.operands) = (spans, operands);
        this.index_operands();
        used_elsewhere.sort_unstable();
        this.spread_to_definitions(function, schedule, &used_elsewhere, &defined_in);
        this.assign_slots(function, schedule);
        this
    }

    /// A jump uses what it gives to phis, and an instruction uses the operands of whatever is fused into it.
    pub fn visit_uses(
        &self,
        function: &Function,
        plan: &Plan,
        block: Block,
        inst: Value,
        visit: &mut impl FnMut(Value, Use),
    ) {
        match function[inst].op {
            _ if self.is_fused[inst.index()] => return,
            Op::Phi => {}
            Op::Jump => {
                phi_inputs(function, block).for_each(|(_, input)| self.visit_operand(function, input, visit));
            }
            _ => function[inst].args.iter().for_each(|&arg| self.visit_operand(function, arg, visit)),
        }
        if let Some(point) = plan.point_of[inst.index()] {
            plan.needed[point as usize].iter().for_each(|&value| visit(value, Use::Exit));
        }
    }

    fn visit_operand(&self, function: &Function, value: Value, visit: &mut impl FnMut(Value, Use)) {
        if self.is_fused[value.index()] {
            function[value].args.iter().for_each(|&arg| self.visit_operand(function, arg, visit));
        } else if !function[value].op.is_constant() {
            visit(value, Use::Operand);
        }
    }

    fn index_operands(&mut self) {
        self.operands.sort_unstable();
        self.operands.iter().for_each(|(value, _)| self.first_operand[value.index() + 1] += 1);
        (1..self.first_operand.len()).for_each(|index| self.first_operand[index] += self.first_operand[index - 1]);
    }

    /// `uses` are sorted by value, so one that a block has already is the last that it has.
    fn spread_to_definitions(
        &mut self,
        function: &Function,
        schedule: &Schedule,
        uses: &[(Value, Block)],
        defined_in: &[Block],
    ) {
        let mut pending = Vec::new();
        for &(value, block) in uses {
            pending.push(block);
            while let Some(block) = pending.pop() {
                let (live_in, span) = (&mut self.live_in[block.index()], &mut self.spans[value.index()]);
                if block != defined_in[value.index()] && live_in.last() != Some(&value) {
                    live_in.push(value);
                    for &pred in &function[block].preds {
                        span.last = span.last.max(schedule.place(pred).span.last);
                        pending.push(pred);
                    }
                }
            }
        }
    }

    fn assign_slots(&mut self, function: &Function, schedule: &Schedule) {
        let mut wanted = Vec::new();
        for &block in &schedule.order {
            for &value in &function[block].insts {
                let Span { mut first, mut last } = self.spans[value.index()];
                // The jumps to a phi may write its slot.
                for &pred in function[block].preds.iter().filter(|_| function[value].op == Op::Phi) {
                    let jump = schedule.place(pred).span.last;
                    (first, last) = (first.min(jump), last.max(jump));
                }
                if function[value].repr != Repr::Void && first < last {
                    wanted.push((first, last, value));
                }
            }
        }
        wanted.sort_unstable();
        let (mut taken, mut free) = (BinaryHeap::<Reverse<(u32, u32)>>::new(), BinaryHeap::new());
        for (first, last, value) in wanted {
            while let Some(&Reverse((_, slot))) = taken.peek().filter(|Reverse((until, _))| *until < first) {
                taken.pop();
                free.push(Reverse(slot));
            }
            let Reverse(slot) = free.pop().unwrap_or(Reverse(self.slot_count));
            self.slot_count = self.slot_count.max(slot + 1);
            self.slots[value.index()] = slot;
            taken.push(Reverse((last, slot)));
        }
    }

    fn uses_of(&self, value: Value) -> &[(Value, u32)] {
        &self.operands[self.first_operand[value.index()] as usize..self.first_operand[value.index() + 1] as usize]
    }

    pub fn is_operand(&self, value: Value) -> bool {
        !self.uses_of(value).is_empty()
    }

    /// About when a value is next an operand, from a position on. The next round of a loop comes before what follows it.
    pub fn next_use(&self, value: Value, position: u32, innermost_loop: Option<Span>) -> Option<u32> {
        let uses = self.uses_of(value);
        let from = |position: u32| uses.get(uses.partition_point(|&(_, at)| at < position)).map(|&(_, at)| at);
        let Some(Span { first, last }) = innermost_loop else { return from(position) };
        match (from(position), from(first).filter(|&at| at <= last && self.spans[value.index()].first < first)) {
            (Some(at), _) if at <= last => Some(at),
            (_, Some(in_next_round)) => Some(in_next_round + last - first),
            (later, None) => later.map(|at| at + last - first),
        }
    }
}

/// The phis that a block jumps to, each with what it gets from there.
pub fn phi_inputs(function: &Function, from: Block) -> impl Iterator<Item = (Value, Value)> {
    let target = function[from].succs[0];
    let position = function.pred_position(from, target);
    function.phis(target).iter().map(move |&phi| (phi, function[phi].args[position]))
}
