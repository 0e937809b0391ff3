//! The flat program that the machine runs.

use crate::branch::Branch;
use crate::class::{Category, Class, Fold};
use crate::symbols::Symbols;

/// An index into [`Program::instructions`].
pub type Label = u32;
/// An index into the machine's registers.
pub type Register = u32;

/// Registers 0 and 1 hold the span of the whole match, and those that follow the span of each group.
pub fn group_start(group: u32) -> Register {
    2 * group
}

/// The register after the spans holds the number of the group that closed last.
pub fn last_group_register(groups: u32) -> Register {
    group_start(groups + 1)
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Anchor {
    Start,
    LineStart,
    End,
    /// The end, or just before a newline that ends the subject.
    LastLineEnd,
    LineEnd,
    Boundary {
        word: Category,
        negated: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Greed {
    Greedy,
    Lazy,
    Possessive,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Bounds {
    pub min: u32,
    pub max: u32,
}

impl Bounds {
    #[inline]
    pub fn limit(self) -> usize {
        if self.max == crate::MAX_REPEAT { usize::MAX } else { self.max as usize }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Instruction {
    Char(u32),
    Class(u32),
    /// A repeated class. `latin1_greed` applies to one-byte subjects, where more spans never have to give back.
    Span {
        class: u32,
        bounds: Bounds,
        greed: Greed,
        latin1_greed: Greed,
    },
    At(Anchor),
    /// Record the position as a group's start or end.
    Mark(Register),
    Backreference {
        group: u32,
        fold: Fold,
    },
    IfGroup {
        group: u32,
        otherwise: Label,
    },
    Jump(Label),
    /// Try `first`, and `second` if that fails.
    Fork {
        first: Label,
        second: Label,
        /// The index of the branch that this is a part of, and the number of its way there.
        tabulated: Option<(u32, u8)>,
    },
    /// Begin a loop that needs state: its count is in `counter`, and where its last round began in the register after.
    LoopStart {
        counter: Register,
        test: Label,
    },
    /// Go round again, or on to the next instruction.
    LoopTest {
        counter: Register,
        bounds: Bounds,
        body: Label,
        lazy: bool,
    },
    /// Note in a register how many choices are open.
    AtomicStart(Register),
    /// Forget the choices made since.
    AtomicEnd(Register),
    /// Like `AtomicStart`, and the register after `saved` keeps the position.
    LookStart {
        saved: Register,
        behind: u32,
        negated: bool,
        after: Label,
    },
    LookEnd {
        saved: Register,
        negated: bool,
    },
    Fail,
    Accept,
}

/// Every label, register and class index in a program is in range, and its last instruction is `Accept`.
pub struct Program {
    pub instructions: Vec<Instruction>,
    /// For each instruction, what can come next in the subject if running from there is to succeed.
    pub viable: Vec<Symbols>,
    pub classes: Vec<Class>,
    pub branches: Vec<Branch>,
    pub groups: u32,
    pub registers: u32,
    /// No match is shorter than this.
    pub shortest: usize,
}
