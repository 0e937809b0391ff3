//! Decodes bytecode into simple steps, checks their indices, and numbers the places where paths join.

use crate::{Invalid, Source};
use taipan_bytecode::{Handler, Opcode, Operand, ResumePoint, exception_table, instructions};

#[derive(Clone, Copy)]
pub struct Step {
    pub opcode: Opcode,
    /// How many entries the stack must have.
    pub reach: u16,
    /// For a jump, the join that it leads to.
    pub arg: u32,
    /// In bytes.
    pub offset: u32,
    /// The number of the join that this step starts, or `NO_JOIN`.
    pub join: u32,
}

pub const NO_JOIN: u32 = u32::MAX;

impl Step {
    pub fn invalid(&self, reason: &'static str) -> Invalid {
        Invalid::at(self.offset, reason)
    }
}

pub struct Steps {
    pub steps: Vec<Step>,
    /// Their targets are joins.
    pub handlers: Vec<Handler>,
    pub join_count: u32,
}

/// In the argument of a `YieldValue` step, beside CPython's own low bit.
pub const YIELD_IS_UNGUARDED: u32 = 2;

#[derive(Clone, Copy, PartialEq)]
enum Treatment {
    Plain,
    Jump,
    /// It stands for no step, for two, or for one with another argument.
    Rewritten,
}

#[derive(Clone, Copy)]
enum Indexed {
    Nothing,
    Constants,
    Names,
    Variables,
    FreeVariables,
}

/// What decoding asks about an opcode. A table answers without the branches that would be most of the cost.
#[derive(Clone, Copy)]
struct Traits {
    plain_form: Opcode,
    treatment: Treatment,
    indexed: Indexed,
    name_shift: u8,
    /// The reach is `least_reach + reach_per_unit * (arg & units)`.
    least_reach: u8,
    reach_per_unit: u8,
    units: u32,
}

impl Traits {
    const fn of(opcode: Opcode) -> Self {
        use Opcode::*;
        let reaches = [opcode.pops_and_pushes(0).0, opcode.pops_and_pushes(1).0, opcode.pops_and_pushes(2).0];
        Self {
            plain_form: match opcode {
                LoadFastBorrow => LoadFast,
                PopIter | EndFor => PopTop,
                _ => opcode,
            },
            treatment: match opcode {
                Nop | NotTaken | Resume | YieldValue => Treatment::Rewritten,
                LoadFastLoadFast | LoadFastBorrowLoadFastBorrow => Treatment::Rewritten,
                StoreFastLoadFast | StoreFastStoreFast => Treatment::Rewritten,
                EndAsyncFor => Treatment::Plain,
                _ if opcode.is_jump() => Treatment::Jump,
                _ => Treatment::Plain,
            },
            indexed: match opcode.operand() {
                Operand::Const => Indexed::Constants,
                Operand::Name => Indexed::Names,
                Operand::Local | Operand::Cell => Indexed::Variables,
                _ if matches!(opcode, CopyFreeVars) => Indexed::FreeVariables,
                _ => Indexed::Nothing,
            },
            name_shift: opcode.name_shift() as u8,
            least_reach: reaches[0] as u8,
            reach_per_unit: (reaches[1] - reaches[0]) as u8,
            units: if reaches[2] == reaches[0] { 1 } else { u32::MAX },
        }
    }
}

static TRAITS: [Traits; 256] = {
    let mut table = [Traits::of(Opcode::Nop); 256];
    let mut number = 0;
    while number < table.len() {
        if let Some(opcode) = Opcode::from_number(number as u16) {
            table[number] = Traits::of(opcode);
        }
        number += 1;
    }
    table
};

struct Decoder {
    steps: Vec<Step>,
    /// By `Indexed`.
    limits: [u64; 5],
}

impl Decoder {
    #[inline(always)]
    fn push(&mut self, opcode: Opcode, arg: u32, offset: u32) -> Result<(), Invalid> {
        let traits = &TRAITS[opcode as u8 as usize];
        if u64::from(arg >> traits.name_shift) >= self.limits[traits.indexed as usize] {
            return Err(Invalid::at(offset, "index out of range"));
        }
        let reach = u64::from(traits.least_reach) + u64::from(traits.reach_per_unit) * u64::from(arg & traits.units);
        let reach = reach.min(u16::MAX.into()) as u16;
        self.steps.push(Step { opcode: traits.plain_form, reach, arg, offset, join: NO_JOIN });
        Ok(())
    }

    fn rewrite(&mut self, opcode: Opcode, arg: u32, offset: u32) -> Result<(), Invalid> {
        use Opcode::*;
        let (first, second) = match opcode {
            LoadFastLoadFast | LoadFastBorrowLoadFastBorrow => (LoadFast, LoadFast),
            StoreFastLoadFast => (StoreFast, LoadFast),
            StoreFastStoreFast => (StoreFast, StoreFast),
            YieldValue => return self.push(opcode, arg & 1, offset),
            Resume if arg & ResumePoint::OUTSIDE_TRY != 0 => {
                if let Some(last) = self.steps.last_mut().filter(|last| last.opcode == YieldValue) {
                    last.arg |= YIELD_IS_UNGUARDED;
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.push(first, arg >> 4, offset)?;
        self.push(second, arg & 15, offset)
    }
}

pub fn decode(source: &Source) -> Result<Steps, Invalid> {
    let limits = [source.constant_count, source.name_count, source.variable_count, source.free_count + 1];
    let [constants, names, variables, free_variables] = limits.map(u64::from);
    let mut decoder = Decoder {
        steps: Vec::with_capacity(source.bytecode.len() / 4 + 4),
        limits: [u64::MAX, constants, names, variables, free_variables],
    };
    let mut jumps = Vec::with_capacity(16);
    for instruction in instructions(source.bytecode) {
        let it = instruction.map_err(|error| Invalid {
            reason: "unknown opcode",
            byte: Some(error.byte),
            offset: error.offset * 2,
        })?;
        match TRAITS[it.opcode as u8 as usize].treatment {
            Treatment::Plain => decoder.push(it.opcode, it.arg, it.offset * 2)?,
            Treatment::Rewritten => decoder.rewrite(it.opcode, it.arg, it.offset * 2)?,
            Treatment::Jump => {
                jumps.push(decoder.steps.len());
                decoder.push(it.opcode, it.target().unwrap_or(u32::MAX), it.offset * 2)?;
            }
        }
    }
    let mut decoded = Steps { steps: decoder.steps, handlers: Vec::new(), join_count: 0 };
    for index in jumps {
        let jump = decoded.steps[index];
        // An exhausted loop skips the `END_FOR` that its jump names.
        decoded.steps[index].arg = decoded.join_at(jump.arg, (jump.opcode == Opcode::ForIter).into(), jump.offset)?;
    }
    for handler in exception_table::read(source.exception_table) {
        let target = decoded.join_at(handler.target, 0, handler.start.saturating_mul(2))?;
        decoded.handlers.push(Handler { target, ..handler });
    }
    Ok(decoded)
}

impl Steps {
    /// The join that is `skipped` steps after the first one at or after a code unit.
    fn join_at(&mut self, unit: u32, skipped: usize, origin: u32) -> Result<u32, Invalid> {
        let index = self.steps.partition_point(|step| step.offset / 2 < unit) + skipped;
        let step = self.steps.get_mut(index).ok_or(Invalid::at(origin, "control leaves the code"))?;
        if step.join == NO_JOIN {
            step.join = self.join_count;
            self.join_count += 1;
        }
        Ok(step.join)
    }
}
