//! Decodes bytecode into steps, finds the stack's depth at each, and checks that the depths and indices make sense.

use crate::{Invalid, Source};
use taipan_bytecode::{Handler, Opcode, Operand, ResumePoint, exception_table, instructions};

#[derive(Clone, Copy)]
pub struct Step {
    pub opcode: Opcode,
    /// For a jump, the index of the step that it leads to.
    pub arg: u32,
    /// In bytes.
    pub offset: u32,
    /// An index into `Flow::handlers`.
    pub handler: Option<u32>,
    /// `None` if the step cannot be reached.
    pub depth: Option<u32>,
    pub is_target: bool,
}

impl Step {
    pub fn invalid(&self, reason: &'static str) -> Invalid {
        Invalid::at(self.offset, reason)
    }

    fn jumps(&self) -> bool {
        self.opcode.is_jump() && self.opcode != Opcode::EndAsyncFor
    }
}

pub struct Flow {
    pub steps: Vec<Step>,
    /// Their targets are indices of steps.
    pub handlers: Vec<Handler>,
}

/// In the argument of a `YieldValue` step, beside CPython's own low bit.
pub const YIELD_IS_UNGUARDED: u32 = 2;

const NO_STEP: u32 = u32::MAX;

/// Gives `push` the simple instructions that one stands for.
#[inline(always)]
fn split(opcode: Opcode, arg: u32, mut push: impl FnMut(Opcode, u32)) {
    use Opcode::*;
    let (first, (opcode, arg)) = match opcode {
        Nop | NotTaken | Resume => return,
        LoadFastLoadFast | LoadFastBorrowLoadFastBorrow => (Some(LoadFast), (LoadFast, arg)),
        StoreFastLoadFast => (Some(StoreFast), (LoadFast, arg)),
        StoreFastStoreFast => (Some(StoreFast), (StoreFast, arg)),
        LoadFastBorrow => (None, (LoadFast, arg)),
        PopIter | EndFor => (None, (PopTop, 0)),
        YieldValue => (None, (YieldValue, arg & 1)),
        _ => (None, (opcode, arg)),
    };
    first.inspect(|&first| push(first, arg >> 4));
    push(opcode, if first.is_some() { arg & 15 } else { arg });
}

pub fn analyse(source: &Source) -> Result<Flow, Invalid> {
    let mut handlers: Vec<_> = exception_table::read(source.exception_table).collect();
    let mut steps: Vec<Step> = Vec::with_capacity(source.bytecode.len() / 2);
    let mut step_at = vec![NO_STEP; source.bytecode.len() / 2];
    let mut handler = 0;
    for instruction in instructions(source.bytecode) {
        let it = instruction.map_err(|error| Invalid {
            reason: "unknown opcode",
            byte: Some(error.byte),
            offset: error.offset * 2,
        })?;
        step_at[it.start as usize] = steps.len() as u32;
        handler += handlers[handler..].iter().take_while(|entry| entry.end <= it.offset).count();
        let covering = handlers.get(handler).filter(|entry| entry.start <= it.offset).map(|_| handler as u32);
        if it.opcode == Opcode::Resume && it.arg & ResumePoint::OUTSIDE_TRY != 0 {
            steps
                .last_mut()
                .filter(|last| last.opcode == Opcode::YieldValue)
                .into_iter()
                .for_each(|last| last.arg |= YIELD_IS_UNGUARDED);
        }
        let arg = if it.opcode.is_jump() { it.target().unwrap_or(NO_STEP) } else { it.arg };
        split(it.opcode, arg, |opcode, arg| {
            steps.push(Step { opcode, arg, offset: it.offset * 2, handler: covering, depth: None, is_target: false })
        });
    }
    let step_at = |unit: u32| step_at.get(unit as usize).copied().unwrap_or(NO_STEP);
    handlers.iter_mut().for_each(|handler| handler.target = step_at(handler.target));
    for step in steps.iter_mut().filter(|step| step.jumps()) {
        // An exhausted loop skips the `END_FOR` that its jump names.
        step.arg = step_at(step.arg).saturating_add((step.opcode == Opcode::ForIter).into());
    }
    let mut flow = Flow { steps, handlers };
    flow.find_depths(source)?;
    Ok(flow)
}

fn check_index(step: &Step, source: &Source) -> Result<(), Invalid> {
    let limit = match step.opcode.operand() {
        Operand::Const => source.constant_count,
        Operand::Name => source.name_count,
        Operand::Local | Operand::Cell => source.variable_count,
        _ if step.opcode == Opcode::CopyFreeVars => source.free_count + 1,
        _ => return Ok(()),
    };
    (step.arg >> step.opcode.name_shift() < limit).then_some(()).ok_or(step.invalid("index out of range"))
}

impl Flow {
    fn find_depths(&mut self, source: &Source) -> Result<(), Invalid> {
        let mut pending = vec![(0, 0, Invalid::at(0, "no instructions"))];
        while let Some((mut at, mut depth, mut if_missing)) = pending.pop() {
            self.steps.get_mut(at).ok_or(if_missing)?.is_target = true;
            let mut last_handler = None;
            loop {
                let step = self.steps.get_mut(at).ok_or(if_missing)?;
                match step.depth.replace(depth) {
                    Some(known) if known == depth => break,
                    Some(_) => return Err(step.invalid("the stack's depth depends on the path")),
                    None => check_index(step, source)?,
                }
                let (pops, pushes) = step.opcode.pops_and_pushes(step.arg);
                let after = u16::try_from(i64::from(depth) - pops + pushes).ok().filter(|_| pops <= depth.into());
                let after = u32::from(after.ok_or(step.invalid("the stack's depth is out of range"))?);
                if_missing = step.invalid("control leaves the code");
                if step.jumps() {
                    pending.push((
                        step.arg as usize,
                        if step.opcode == Opcode::ForIter { depth } else { after },
                        if_missing,
                    ));
                }
                if let Some(handler) = step.handler.filter(|&handler| last_handler.replace(handler) != Some(handler)) {
                    let Handler { target, depth, lasti, .. } = self.handlers[handler as usize];
                    pending.push((target as usize, depth.saturating_add(1 + u32::from(lasti)), if_missing));
                }
                if !step.opcode.falls_through() {
                    break;
                }
                (at, depth) = (at + 1, after);
            }
        }
        Ok(())
    }
}
