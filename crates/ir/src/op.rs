//! The operations, and what each may do.

use bitflags::bitflags;
use taipan_manifest::{Effects, Flags, Regions};

/// How a value is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Repr {
    Void,
    /// A tagged word: an immediate number, a pointer, or zero for an empty register.
    Object,
    /// A Python `int` that fits 64 bits, or a raw address.
    Int,
    Float,
    Bool,
}

/// Wrapping arithmetic on words. An `Object` operand stands for its word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Sar,
    /// Rounds down. The divisor is positive.
    FloorDiv,
    /// Never negative. The divisor is positive.
    Mod,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Neg,
    Abs,
    Sqrt,
    Floor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    /// Unsigned less-than, for words only: both ends of a bounds check at once.
    Below,
}

/// What a memory access moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Object,
    /// An object, or zero.
    Optional,
    /// A word that is a count of things in memory, so neither negative nor huge.
    Size,
    /// The address of storage that the object owns.
    Address,
    I64,
    I32,
    U32,
    I16,
    U16,
    I8,
    U8,
    F64,
}

impl Field {
    pub fn bytes(self) -> u8 {
        match self {
            Self::Object | Self::Optional | Self::Size | Self::Address | Self::I64 | Self::F64 => 8,
            Self::I32 | Self::U32 => 4,
            Self::I16 | Self::U16 => 2,
            Self::I8 | Self::U8 => 1,
        }
    }

    pub fn repr(self) -> Repr {
        match self {
            Self::Object | Self::Optional => Repr::Object,
            Self::F64 => Repr::Float,
            _ => Repr::Int,
        }
    }
}

/// The memory at `base + offset`, or at `base + offset + index * field.bytes()` when there is an index operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub field: Field,
    pub offset: i32,
    pub region: Regions,
}

impl Access {
    pub const fn new(field: Field, offset: i32, region: Regions) -> Self {
        Self { field, offset, region }
    }

    /// A field that never changes while its object lives.
    pub const fn fixed(field: Field, offset: i32) -> Self {
        Self::new(field, offset, Regions::empty())
    }
}

/// A cell from the pages that the collector walks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Allocation {
    pub bytes: u32,
    /// The flag bits of the header.
    pub flags: u32,
}

bitflags! {
    /// What the word of an `Object` may be.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Kinds: u8 {
        const IMMEDIATE = 1;
        const IMMORTAL = 2;
        const COUNTED = 4;
        const EMPTY = 8;
    }
}

impl Kinds {
    pub const ANY_OBJECT: Self = Self::all().difference(Self::EMPTY);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Returns {
    Nothing,
    Owned,
    /// An owned object, or zero.
    Optional,
    /// An object that the first argument keeps alive until something that the callee reads is written.
    Borrowed,
    /// Zero, or a place in storage that the first argument owns.
    Address,
    Int,
    Float,
    Bool,
}

impl Returns {
    pub fn repr(self) -> Repr {
        match self {
            Self::Nothing => Repr::Void,
            Self::Owned | Self::Optional | Self::Borrowed => Repr::Object,
            Self::Address | Self::Int => Repr::Int,
            Self::Float => Repr::Float,
            Self::Bool => Repr::Bool,
        }
    }

    /// The word by which a callee says that it raised or declined. No result of this kind has it. For a float it is NaN.
    pub const fn failure(self) -> i64 {
        match self {
            Self::Owned | Self::Borrowed => 0,
            Self::Optional => 4,
            Self::Nothing | Self::Address | Self::Bool => -1,
            Self::Int | Self::Float => i64::MIN,
        }
    }
}

/// A native function. Unless it is foreign, it takes the thread and then its operands, in the C convention.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Callee {
    pub name: &'static str,
    pub effects: Effects,
    pub returns: Returns,
    /// Bit `n` says that operand `n` passes its reference to the callee.
    pub consumes: u32,
    /// Operands from this position on are passed as a pointer to an array, and a length.
    pub array_from: Option<u8>,
    pub foreign: Option<crate::Foreign>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A number, a truth value, or an object word that needs no counting.
    Const(u64),
    /// An object that the runtime keeps alive for as long as this code runs.
    Known(u64),
    /// A parameter of the native function: the thread, the function or frame, and the address of the arguments.
    Param(u8),
    /// An entry of the argument array, which the caller keeps alive.
    Argument(u32),
    /// One operand for each predecessor, in order.
    Phi,

    Int(IntOp),
    /// `Add`, `Sub` or `Mul` that exits on overflow.
    Checked(IntOp),
    Float(FloatOp),
    CompareInt(Cond),
    CompareFloat(Cond),
    /// Whether the first operand is one of the others, which are constants. Only a guard or a branch may use it.
    OneOf,
    Not,
    /// `(condition, if_true, if_false)`, for values that are not objects.
    Select,
    IntToFloat,
    /// Truncates, and exits if the result does not fit.
    FloatToInt,
    BoolToInt,

    /// Exits unless the object is an immediate int.
    UntagInt,
    /// Exits unless the object is an immediate float.
    UntagFloat,
    /// Reads a float, immediate or boxed, and exits on anything else.
    UnboxFloat,
    /// As `UnboxFloat`, but also converts an immediate int that a float holds exactly.
    UnboxNumber,
    /// Its operand's word, known to be an object that needs no counting.
    Immediate,
    /// Its operand's word, with a reference that the call which follows must release.
    Give,
    /// Exits unless the number fits an immediate.
    TagInt,
    TagFloat,
    /// Allocates when the number does not fit an immediate.
    BoxInt,
    /// As `BoxInt`, but exits on NaN, whose identity programs can see.
    BoxFloat,
    BoxBool,

    /// `(base, index?)`
    Load(Access),
    /// `(base, index?, value)`. What was there holds no reference.
    Store(Access),
    /// `(base, index?, value)`, giving the object that was there.
    Swap(Access),
    /// The operands fill the words that follow the count and flags, starting with the type.
    New(Allocation),
    /// `(address, arguments...)`. Exits if the callee raises or declines.
    Call(&'static Callee),

    /// Exits unless its operand is true.
    Guard,
    /// Does nothing and never moves. Whatever comes `after` it relies on the branches that lead here.
    Pin,
    /// Checks the recursion limit, the native stack and for interrupts, and makes this activation visible.
    Enter,
    /// Exits if the thread has been interrupted.
    Poll,
    /// Exits if an earlier call or release left something for the interpreter to do.
    Check,
    /// A `Check` that follows only releases, and so need not ask whether frames were built.
    CheckReleases,
    Retain(Kinds),
    Release(Kinds),

    /// Into a loop, this carries the state that hoisted guards exit to.
    Jump,
    Branch,
    Return,
    Exit,
}

impl Op {
    pub fn effects(self) -> Effects {
        let pinned = Flags::NO_DCE | Flags::NO_HOIST | Flags::NO_CSE;
        let with = |flags| Effects { flags, ..Effects::PURE };
        match self {
            Self::Call(callee) => callee.effects,
            Self::Load(access) => Effects { reads: access.region, ..Effects::PURE },
            Self::Store(access) | Self::Swap(access) => Effects { writes: access.region, ..with(pinned) },
            Self::New(_) => with(Flags::NO_HOIST | Flags::NO_CSE | Flags::ALLOC),
            Self::Phi | Self::Pin => with(Flags::NO_HOIST | Flags::NO_CSE),
            // Later code relies on what these have tested, even when it has no use for the result.
            Self::Guard | Self::FloatToInt => with(Flags::NO_DCE),
            Self::UntagInt | Self::UntagFloat | Self::UnboxFloat | Self::UnboxNumber => with(Flags::NO_DCE),
            Self::Enter | Self::Poll | Self::Check | Self::CheckReleases => with(pinned),
            Self::Retain(_) | Self::Release(_) | Self::Give => with(pinned),
            Self::Jump | Self::Branch | Self::Return | Self::Exit => with(pinned),
            _ => Effects::PURE,
        }
    }

    pub fn is_constant(self) -> bool {
        matches!(self, Self::Const(_) | Self::Known(_))
    }

    /// Whether an exit can make the result from the operands, so that compiled code need not.
    pub fn is_rebuildable(self) -> bool {
        match self {
            Self::New(_) | Self::TagInt | Self::TagFloat | Self::BoxInt | Self::BoxFloat | Self::BoxBool => true,
            Self::Call(Callee { effects, .. }) => {
                effects.flags.contains(Flags::ALLOC) && effects.is_removable() && effects.reads.is_empty()
            }
            _ => false,
        }
    }

    /// Whether the operand at `position`, of `count`, hands over a reference.
    pub fn consumes(self, position: usize, count: usize) -> bool {
        match self {
            Self::Store(access) | Self::Swap(access) => position + 1 == count && access.field.repr() == Repr::Object,
            Self::New(_) | Self::Give | Self::Return => true,
            Self::Call(callee) => {
                let last = callee.array_from.map_or(usize::MAX, usize::from);
                position > 0 && callee.consumes >> (position - 1).min(last) & 1 != 0
            }
            _ => false,
        }
    }
}
