//! The order of the blocks, and which instructions become part of others.

use taipan_ir::{Block, Cfg, Cond, Field, Function, IntOp, Loop, Op, Value};

/// The positions of a first and a last instruction.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub first: u32,
    pub last: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Place {
    pub span: Span,
    pub innermost_loop: Option<Span>,
    /// The position of the first call from the block's start on, cold ones apart.
    pub next_call: u32,
    pub is_cold: bool,
}

pub struct Schedule {
    /// Each block follows its forward predecessors, and the blocks of a loop are together. Positions count from one.
    pub order: Vec<Block>,
    places: Vec<Place>,
}

impl Schedule {
    pub fn new(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let (loops, count) = (cfg.loops(function), function.blocks.len());
        let mut headed_by = vec![None; count];
        loops.iter().for_each(|each| headed_by[each.header.index()] = Some(each));
        let (mut order, mut places) = (Vec::with_capacity(cfg.order.len()), vec![Place::default(); count]);
        arrange(&cfg.order, &mut headed_by, &mut vec![false; count], &mut order);

        let mut position = 0;
        for &block in &order {
            let mut forward = function[block].preds.iter().filter(|&&pred| cfg.precedes(pred, block));
            let is_cold =
                block != Function::ENTRY && (function[block].cold || forward.all(|pred| places[pred.index()].is_cold));
            let span = Span { first: position + 1, last: position + function[block].insts.len() as u32 };
            (places[block.index()], position) = (Place { span, is_cold, ..Place::default() }, span.last);
        }
        for each in loops.iter().rev() {
            let last = each.blocks.iter().map(|block| places[block.index()].span.last).max().unwrap_or(0);
            let span = Span { first: places[each.header.index()].span.first, last };
            each.blocks.iter().for_each(|block| places[block.index()].innermost_loop = Some(span));
        }
        let mut next_call = u32::MAX;
        for &block in order.iter().rev() {
            let place = &mut places[block.index()];
            let call = function[block].insts.iter().position(|&inst| matches!(function[inst].op, Op::Call(_)));
            next_call = call.filter(|_| !place.is_cold).map_or(next_call, |at| place.span.first + at as u32);
            place.next_call = next_call;
        }
        Self { order, places }
    }

    pub fn place(&self, block: Block) -> Place {
        self.places[block.index()]
    }

    /// A block's instructions, with their positions.
    pub fn insts<'a>(&self, function: &'a Function, block: Block) -> impl Iterator<Item = (u32, Value)> + use<'a> {
        (self.place(block).span.first..).zip(function[block].insts.iter().copied())
    }
}

fn arrange(blocks: &[Block], headed_by: &mut [Option<&Loop>], is_placed: &mut [bool], order: &mut Vec<Block>) {
    for &block in blocks {
        if let Some(each) = headed_by[block.index()].take() {
            arrange(&each.blocks, headed_by, is_placed, order);
        } else if !std::mem::replace(&mut is_placed[block.index()], true) {
            order.push(block);
        }
    }
}

/// The word and the mask, if a comparison only asks whether any of those bits is set.
pub fn tested_bits(function: &Function, comparison: Value) -> Option<(Value, i32)> {
    let (Op::CompareInt(Cond::Eq | Cond::Ne), &[masked, zero]) =
        (function[comparison].op, &function[comparison].args[..])
    else {
        return None;
    };
    let (Op::Int(IntOp::And), &[word, mask]) = (function[masked].op, &function[masked].args[..]) else { return None };
    Some((word, i32::try_from(function.bits(mask)? as i64).ok()?)).filter(|_| function.bits(zero) == Some(0))
}

/// Finds the values that never take a register, because each instruction that uses one works it out in the flags.
/// `in_exits` are those that some exit needs.
pub fn find_fused(function: &Function, order: &[Block], in_exits: impl Iterator<Item = Value>) -> Vec<bool> {
    let (mut uses, mut is_needed) = (vec![0u32; function.insts.len()], vec![false; function.insts.len()]);
    in_exits.for_each(|value| (uses[value.index()], is_needed[value.index()]) = (1, true));
    let insts = || order.iter().flat_map(|&block| &function[block].insts).copied();
    for value in insts() {
        let inst = &function[value];
        let absorbs_first = match inst.op {
            Op::Guard | Op::Branch | Op::Select | Op::BoxBool | Op::Not => true,
            _ => tested_bits(function, value).is_some(),
        };
        inst.args.iter().for_each(|arg| uses[arg.index()] += 1);
        inst.args.iter().skip(absorbs_first.into()).for_each(|arg| is_needed[arg.index()] = true);
    }
    let mut is_fused = vec![false; function.insts.len()];
    let is_used_once = |value: Value| uses[value.index()] == 1;
    let mut previous = None;
    for value in insts() {
        let inst = &function[value];
        match inst.op {
            Op::CompareInt(_) | Op::CompareFloat(_) | Op::Not | Op::OneOf | Op::Int(IntOp::And) => {
                is_fused[value.index()] = !is_needed[value.index()];
            }
            // A comparison reads memory itself if nothing can come between.
            Op::Guard | Op::Branch if is_fused[inst.args[0].index()] && is_used_once(inst.args[0]) => {
                if let (Op::CompareInt(_) | Op::OneOf, &[subject, _]) =
                    (function[inst.args[0]].op, &function[inst.args[0]].args[..])
                    && matches!(function[subject].op, Op::Load(access) if access.field == Field::I64)
                    && previous == Some(subject)
                    && is_used_once(subject)
                {
                    is_fused[subject.index()] = true;
                }
            }
            _ => {}
        }
        if !is_fused[value.index()] {
            previous = Some(value);
        }
    }
    is_fused
}
