//! The pass over a function's steps: its blocks, and the handlers that cover them.
//!
//! It also proves that every operand that must have a value has one, which lets both tiers read registers unchecked.

use crate::joins::Joins;
use crate::stack::Stack;
use crate::steps::{self, NO_JOIN, Step, Steps};
use crate::{Handler, Invalid, Landmark, Op, Program, Source};
use taipan_bytecode::Opcode;

/// The interpreter adds a register of its own, and the last number is `DISCARD`.
pub const MOST_REGISTERS: usize = u16::MAX as usize - 1;
pub const TOO_MANY_REGISTERS: &str = "more than 65,534 variables and temporaries";

pub struct Lowering<'a> {
    /// Those after the one being lowered.
    pub steps: &'a [Step],
    pub stack: Stack,
    pub joins: &'a mut Joins,
    /// Whether control can pass to the next step.
    pub falls_through: bool,
    /// The entries of the exception table that have not ended yet.
    handlers: &'a [taipan_bytecode::Handler],
    /// Whether the first of those knows of the present path.
    has_told_handler: bool,
}

pub fn lower(source: &Source) -> Result<Program, Invalid> {
    lower_noting(source, None)
}

/// The places in the bytecode, in order, that lie between two instructions of its lowering.
pub fn landmarks(source: &Source) -> Vec<Landmark> {
    let mut landmarks = Vec::new();
    lower_noting(source, Some(&mut landmarks)).map_or_else(|_| Vec::new(), |_| landmarks)
}

fn lower_noting(source: &Source, mut landmarks: Option<&mut Vec<Landmark>>) -> Result<Program, Invalid> {
    if source.variable_count as usize > MOST_REGISTERS {
        return Err(Invalid::at(0, TOO_MANY_REGISTERS));
    }
    let Steps { steps, handlers, join_count } = &steps::decode(source)?;
    let mut joins = Joins::new(*join_count, source.variable_count);
    let mut program = loop {
        landmarks.iter_mut().for_each(|landmarks| landmarks.clear());
        let (stack, joins) = (Stack::new(source, steps.len()), &mut joins);
        let pass = Lowering { steps, stack, joins, falls_through: true, handlers, has_told_handler: false };
        let program = pass.run(landmarks.as_deref_mut())?;
        if !joins.need_another_pass() {
            break program;
        }
    };
    if *join_count > 0 {
        let handler_targets = program.handlers.iter_mut().map(|handler| &mut handler.target);
        let targets = program.ops.iter_mut().filter_map(Op::target_mut).chain(handler_targets);
        targets.for_each(|target| *target = joins.first_op(*target));
    }
    Ok(program)
}

impl Lowering<'_> {
    fn op_count(&self) -> u32 {
        self.stack.program.ops.len() as u32
    }

    fn run(mut self, mut landmarks: Option<&mut Vec<Landmark>>) -> Result<Program, Invalid> {
        while let Some(step) = self.steps.split_off_first() {
            self.lower_step(step, landmarks.as_deref_mut()).map_err(|reason| step.invalid(reason))?;
        }
        if self.falls_through {
            return Err(Invalid::at(self.stack.offset, "control leaves the code"));
        }
        let register_count = self.stack.register_count();
        if register_count > MOST_REGISTERS {
            return Err(Invalid::at(0, TOO_MANY_REGISTERS));
        }
        Ok(Program { register_count: register_count as u32, ..self.stack.program })
    }

    #[inline(always)]
    fn lower_step(&mut self, step: &Step, landmarks: Option<&mut Vec<Landmark>>) -> Result<(), &'static str> {
        if step.join != NO_JOIN {
            self.start_block(step.join)?;
        }
        if !self.falls_through {
            return Ok(());
        }
        if usize::from(step.reach) > self.stack.depth() || step.reach == u16::MAX {
            return Err("the stack's depth is out of range");
        }
        let handler = if self.handlers.is_empty() { None } else { self.prepare_for_handler(step)? };
        let start = self.op_count();
        if let Some(landmarks) = landmarks {
            landmarks.push(Landmark { offset: step.offset, op: start, settled: self.stack.settled_depth() });
        }
        self.stack.offset = step.offset;
        self.translate(step)?;
        if let Some(handler) = handler {
            self.cover(step, start, handler);
        }
        if self.stack.misses_operand() { Err("an operand may be missing") } else { Ok(()) }
    }

    /// Moves every entry home, and lets the present path go on at a join.
    pub fn leave_for(&mut self, join: u32) -> Result<(), &'static str> {
        let depth = self.stack.depth();
        self.stack.settle(depth);
        self.joins.arrive(join, depth, depth, self.stack.filled())
    }

    fn start_block(&mut self, join: u32) -> Result<(), &'static str> {
        if self.falls_through {
            self.leave_for(join)?;
        }
        let state = self.joins.enter(join, self.op_count());
        self.falls_through = state.map(|(depth, filled)| self.stack.reset(depth, filled)).is_some();
        self.has_told_handler = false;
        Ok(())
    }

    /// Finds the step's handler, and puts what that keeps where it expects it.
    #[inline(always)]
    fn prepare_for_handler(&mut self, step: &Step) -> Result<Option<taipan_bytecode::Handler>, &'static str> {
        while self.handlers.first().is_some_and(|handler| handler.end <= step.offset / 2) {
            self.handlers = &self.handlers[1..];
            self.has_told_handler = false;
            self.stack.note_losses_below(None);
        }
        let Some(&handler) = self.handlers.first().filter(|it| it.start <= step.offset / 2) else { return Ok(None) };
        let kept = handler.depth as usize;
        if kept > self.stack.depth() {
            return Err("a handler expects a deeper stack");
        }
        self.stack.settle(kept);
        if !std::mem::replace(&mut self.has_told_handler, true) {
            self.joins.arrive(handler.target, kept, kept + 1 + usize::from(handler.lasti), self.stack.filled())?;
            self.stack.note_losses_below(Some(self.stack.register(kept as u16)));
        }
        Ok(Some(handler))
    }

    /// Puts the step's instructions, from `start` on, under a handler.
    fn cover(&mut self, step: &Step, start: u32, entry: taipan_bytecode::Handler) {
        // That step cannot fail, and puts a value back where it took one.
        let can_fail = step.opcode != Opcode::PushExcInfo;
        while let Some(register) = self.stack.losses.pop() {
            match can_fail {
                true => self.joins.lose(entry.target, register),
                false => self.has_told_handler = false,
            }
        }
        let (end, first_dead) = (self.op_count(), self.stack.register(entry.depth as u16));
        let handler = Handler { start, end, target: entry.target, first_dead, saves_origin: entry.lasti };
        let handlers = &mut self.stack.program.handlers;
        match handlers.last_mut() {
            Some(last) if *last == (Handler { start: last.start, end: start, ..handler }) => last.end = end,
            _ if start < end => handlers.push(handler),
            _ => {}
        }
    }
}
