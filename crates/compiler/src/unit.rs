//! What code generation hands to the later stages for one code object.

use taipan_ast::Span;
use taipan_bytecode::{CodeFlags, Constant, Opcode};

use crate::{IndexMap, IndexSet};

/// The position of an instruction that belongs to no source. It may inherit that of the one before it.
pub const NOWHERE: Span = Span { line: -1, col: -1, end_line: -1, end_col: -1 };
/// The position of an instruction that takes that of the one after it.
pub const AS_NEXT: Span = Span { line: -2, col: -2, end_line: -2, end_col: -2 };

/// A place in an instruction sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub opcode: Opcode,
    /// For a jump or a handler's set-up: a label at first, and a block in the flow graph.
    pub arg: u32,
    /// The block that handles its exceptions, once the flow graph has found that.
    pub handler: Option<crate::flow::BlockId>,
    pub span: Span,
}

impl Instruction {
    pub fn new(opcode: Opcode, arg: u32, span: Span) -> Instruction {
        Instruction { opcode, arg, handler: None, span }
    }
}

/// Instructions in source order, and where each label points.
#[derive(Default)]
pub struct Sequence {
    pub instructions: Vec<Instruction>,
    pub labels: Vec<u32>,
}

/// A code object's constants, each once.
pub struct Constants(IndexSet<(Constant, usize)>);

impl Constants {
    pub fn new() -> Constants {
        Constants(IndexSet::with_capacity_and_hasher(7, Default::default()))
    }

    pub fn add(&mut self, value: Constant) -> u32 {
        // NaNs differ by identity alone, so no two are merged.
        let is_nan = match value {
            Constant::Float(value) => value.is_nan(),
            Constant::Complex(real, imag) => real.is_nan() || imag.is_nan(),
            _ => false,
        };
        self.0.insert_full((value, if is_nan { self.0.len() } else { 0 })).0 as u32
    }

    pub fn get(&self, index: u32) -> &Constant {
        &self.0[index as usize].0
    }

    pub fn into_vec(self) -> Vec<Constant> {
        self.0.into_iter().map(|(value, _)| value).collect()
    }
}

/// The numbers of parameters of each kind.
#[derive(Clone, Copy, Default)]
pub struct Arity {
    pub positional_only: u32,
    pub positional_or_keyword: u32,
    pub keyword_only: u32,
}

/// Everything about a code object but its instructions and constants.
#[derive(Default)]
pub struct Header<'a> {
    pub name: &'a str,
    pub qualname: &'a str,
    pub first_line: i32,
    pub flags: CodeFlags,
    pub arity: Arity,
    /// How many of `locals` are bound on entry.
    pub parameter_count: usize,
    pub names: IndexSet<&'a str>,
    pub locals: IndexSet<&'a str>,
    /// Instructions number the cells from 0 and the free variables after them, until the frame is laid out.
    pub cells: IndexSet<&'a str>,
    pub frees: IndexSet<&'a str>,
    /// The variables of comprehensions inlined into a module or class, and whether each is in scope just now.
    pub hidden: IndexMap<&'a str, bool>,
}
