//! The register code that both tiers run, and its lowering from bytecode.
//!
//! Registers are the code's variables, in CPython's order, and then temporaries. An operand either borrows a register or
//! takes it, so each temporary dies at the instruction that CPython would pop it in. The rules:
//!
//! - A dead temporary holds no counted reference: it is empty, or keeps a stale immediate or immortal.
//! - An instruction reads its operands, releases those that it takes, and then writes its results, releasing what
//!   they replace. If it raises, it writes nothing, and unwinding releases whatever it had yet to take.
//! - No instruction names a register twice if it takes it.
//! - Where control flow joins, the live temporaries are the first few.
#![forbid(unsafe_code)]

mod frozen;
mod joins;
mod lower;
mod op;
mod stack;
mod steps;
#[cfg(test)]
mod tests;
mod translate;
mod uses;

pub use frozen::{FrozenCode, FrozenConstant};
pub use lower::{landmarks, lower};
pub use op::{Collection, Op, Operand, Operands, Register, Routine, Stop, Test};

/// All that lowering knows of a code object.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub variable_count: u32,
    /// The first variables, which a call binds.
    pub parameter_count: u32,
    /// The last variables, which the closure fills.
    pub free_count: u32,
    pub constant_count: u32,
    pub name_count: u32,
    pub bytecode: &'a [u8],
    pub exception_table: &'a [u8],
}

/// Catches what the instructions from `start` up to `end` raise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "bake", derive(databake::Bake), databake(path = taipan_regcode))]
pub struct Handler {
    pub start: u32,
    pub end: u32,
    pub target: u32,
    /// Unwinding releases every temporary from this one on. It then stores here the index of the raising instruction,
    /// if `saves_origin`, and the exception in the next free one.
    pub first_dead: Register,
    pub saves_origin: bool,
}

/// A place where a debugger can move a frame from or to.
#[derive(Clone, Copy, Debug)]
pub struct Landmark {
    /// In bytes.
    pub offset: u32,
    /// The instruction that runs next.
    pub op: u32,
    /// How many entries of the bytecode's stack are in the temporaries of the same numbers.
    pub settled: u32,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Program {
    pub ops: Vec<Op>,
    /// For each instruction, the offset in bytes of the bytecode that it stands for.
    pub offsets: Vec<u32>,
    /// The storage behind `Operands`.
    pub operands: Vec<Operand>,
    /// Sorted, and disjoint.
    pub handlers: Vec<Handler>,
    pub variable_count: u32,
    /// Variables and temporaries.
    pub register_count: u32,
}

impl Program {
    #[inline]
    pub fn operands(&self, list: Operands) -> &[Operand] {
        &self.operands[list.range()]
    }

    pub fn handler_for(&self, index: u32) -> Option<&Handler> {
        self.handlers.get(self.handlers.partition_point(|handler| handler.end <= index)).filter(|it| it.start <= index)
    }
}

impl std::fmt::Display for Program {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        for (index, op) in self.ops.iter().enumerate() {
            write!(out, "{index:4} {op:?}")?;
            op.list().map_or(Ok(()), |list| write!(out, " {:?}", self.operands(list)))?;
            writeln!(out)?;
        }
        self.handlers.iter().try_for_each(|handler| writeln!(out, "     {handler:?}"))
    }
}

/// Bytecode that CPython's compiler would not have made, or that is beyond a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invalid {
    pub reason: &'static str,
    /// The byte that the reason is about, if there is one.
    pub byte: Option<u8>,
    /// In bytes.
    pub offset: u32,
}

impl Invalid {
    fn at(offset: u32, reason: &'static str) -> Self {
        Self { reason, byte: None, offset }
    }
}

impl std::fmt::Display for Invalid {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.reason)?;
        self.byte.map_or(Ok(()), |byte| write!(out, " {byte}"))
    }
}
