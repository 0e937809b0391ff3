//! The instructions. A `name` indexes the code's names, and a `target` its instructions.

use taipan_bytecode::{BinaryOp, Comparison, SpecialMethod};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "bake", derive(databake::Bake), databake(path = taipan_regcode))]
pub struct Register(pub u16);

impl Register {
    /// As the destination of a call, a routine or a yield: the result is released at once.
    pub const DISCARD: Self = Self(u16::MAX);

    #[inline(always)]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl std::fmt::Debug for Register {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        if *self == Self::DISCARD { write!(out, "_") } else { write!(out, "r{}", self.0) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "bake", derive(databake::Bake), databake(path = taipan_regcode))]
pub enum Operand {
    Borrow(Register),
    /// The register is dead afterwards.
    Take(Register),
    Constant(u16),
    Int(u16),
    None,
    /// No value. Only an operand that is documented as optional may be this, or name an empty register.
    Absent,
}

/// A run of `Program::operands`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(Rust, packed(2))]
pub struct Operands {
    pub start: u32,
    pub len: u16,
}

impl Operands {
    #[inline(always)]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.len)
    }
}

/// The derived form would borrow the packed fields.
#[cfg(feature = "bake")]
impl databake::Bake for Operands {
    fn bake(&self, _: &databake::CrateEnv) -> databake::TokenStream {
        let Self { start, len } = *self;
        databake::quote!(taipan_regcode::Operands { start: #start, len: #len })
    }
}

#[cfg(feature = "bake")]
impl databake::BakeSize for Operands {
    fn borrows_size(&self) -> usize {
        0
    }
}

impl std::fmt::Debug for Operands {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "..")
    }
}

/// A question about `a` and `b` whose answer is a bool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "bake", derive(databake::Bake), databake(path = taipan_regcode))]
pub enum Test {
    /// The truth of `a`; `b` is absent.
    Truth,
    /// The truth of the comparison's result.
    Compare(Comparison),
    Is,
    /// `a in b`.
    In,
    /// Whether the exception `a` is caught by `except b`.
    Catches,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "bake", derive(databake::Bake), databake(path = taipan_regcode))]
#[repr(u8)]
pub enum Collection {
    Tuple,
    List,
    Set,
    /// Keys and values alternate.
    Dict,
    /// The items are strings, which are joined.
    String,
    /// Two or three items.
    Slice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "bake", derive(databake::Bake), databake(path = taipan_regcode))]
pub enum Stop {
    Iteration,
    AsyncIteration,
}

/// An operation that borrows its inputs and gives one result, so one entry point runs them all. Most are the bytecode
/// of the same name, with its argument; the inputs are what that reads from the stack, deepest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "bake", derive(databake::Bake), databake(path = taipan_regcode))]
#[repr(u8)]
pub enum Routine {
    /// For an index too large for an operand.
    LoadConstant,
    LoadCommonConstant,
    LoadBuildClass,
    LoadLocals,
    LoadFromDictOrGlobals,
    /// The mapping, and the cell that the argument names.
    LoadFromDictOrDeref,
    DeleteName,
    DeleteGlobal,
    DeleteAttr,
    /// The cell that the argument names.
    DeleteDeref,
    DeleteSubscr,
    SetupAnnotations,
    ImportName,
    ImportFrom,
    MakeFunction,
    SetFunctionAttribute,
    ListExtend,
    SetAdd,
    SetUpdate,
    MapAdd,
    DictUpdate,
    /// The callee, the dict and the update.
    DictMerge,
    ConvertValue,
    FormatSimple,
    FormatWithSpec,
    BuildInterpolation,
    BuildTemplate,
    GetLen,
    MatchMapping,
    MatchSequence,
    MatchKeys,
    MatchClass,
    GetYieldFromIter,
    GetAwaitable,
    GetAiter,
    GetAnext,
    /// Gives a tuple of the match and the rest.
    CheckEgMatch,
    ClassOf,
    TracebackOf,
    /// The `value` of a `StopIteration`.
    StopValue,
    CallIntrinsic1,
    CallIntrinsic2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "bake", derive(databake::Bake), databake(path = taipan_regcode))]
pub enum Op {
    /// `source` is optional, so this also empties a register.
    Move {
        dst: Register,
        source: Operand,
    },
    /// Raises `UnboundLocalError` if the variable is empty.
    CheckBound {
        variable: Register,
    },
    /// Wraps the variable's contents, if any, in a new cell.
    MakeCell {
        variable: Register,
    },
    /// Fills the last `count` variables with the function's closure.
    CopyClosure {
        count: u16,
    },
    LoadCell {
        dst: Register,
        cell: Register,
    },
    StoreCell {
        cell: Register,
        value: Operand,
    },
    LoadGlobal {
        dst: Register,
        name: u32,
    },
    StoreGlobal {
        name: u32,
        value: Operand,
    },
    LoadName {
        dst: Register,
        name: u32,
    },
    StoreName {
        name: u32,
        value: Operand,
    },

    LoadAttribute {
        dst: Register,
        object: Operand,
        name: u32,
    },
    /// Gives an unbound method and `object`, or the attribute and an empty `receiver`.
    LoadMethod {
        dst: Register,
        receiver: Register,
        object: Operand,
        name: u32,
    },
    /// As `LoadMethod`, looking only at the class.
    LoadSpecial {
        dst: Register,
        receiver: Register,
        object: Operand,
        method: SpecialMethod,
    },
    /// `inputs` are the global `super`, the class and the object; `explicit` says that the call spelt the last two out.
    /// As `LoadMethod`, or as `LoadAttribute` if `receiver` is `DISCARD`.
    LoadSuper {
        dst: Register,
        receiver: Register,
        inputs: Operands,
        name: u32,
        explicit: bool,
    },
    StoreAttribute {
        object: Operand,
        name: u32,
        value: Operand,
    },
    GetItem {
        dst: Register,
        container: Operand,
        key: Operand,
    },
    SetItem {
        container: Operand,
        key: Operand,
        value: Operand,
    },
    GetSlice {
        dst: Register,
        container: Operand,
        start: Operand,
        stop: Operand,
    },
    /// `inputs` are the value, the container, the start and the stop.
    SetSlice {
        inputs: Operands,
    },

    Binary {
        op: BinaryOp,
        dst: Register,
        a: Operand,
        b: Operand,
    },
    Negate {
        dst: Register,
        value: Operand,
    },
    Invert {
        dst: Register,
        value: Operand,
    },
    /// A comparison whose result may be any object.
    Compare {
        op: Comparison,
        dst: Register,
        a: Operand,
        b: Operand,
    },
    /// Gives `True` if the test's answer is `when`.
    Test {
        test: Test,
        when: bool,
        dst: Register,
        a: Operand,
        b: Operand,
    },

    Build {
        collection: Collection,
        dst: Register,
        items: Operands,
    },
    Append {
        list: Operand,
        item: Operand,
    },
    /// Each of `targets` is a `Take` of a register to write, in order. The one at `star` gets a list.
    Unpack {
        source: Operand,
        targets: Operands,
        star: Option<u8>,
    },
    Routine {
        routine: Routine,
        arg: u32,
        dst: Register,
        inputs: Operands,
    },

    Jump {
        target: u32,
    },
    /// A back edge, which polls.
    Loop {
        target: u32,
    },
    /// Jumps if the test's answer is `when`.
    Branch {
        test: Test,
        when: bool,
        a: Operand,
        b: Operand,
        target: u32,
    },
    GetIterator {
        dst: Register,
        iterable: Operand,
    },
    /// Borrows the iterator. At its end, jumps and leaves `dst` alone.
    Next {
        dst: Register,
        iterator: Register,
        target: u32,
    },

    /// `inputs` are the callee, an optional receiver and the arguments. `names` is optional, and names the last of them.
    Call {
        dst: Register,
        inputs: Operands,
        names: Operand,
    },
    /// `callee(*positional, **keywords)`, where `keywords` is an optional dict.
    CallSpread {
        dst: Register,
        callee: Operand,
        positional: Operand,
        keywords: Operand,
    },
    /// No temporary is live but `value`.
    Return {
        value: Operand,
    },

    /// Moves the frame into a new generator and returns that. The first resumption goes on from here.
    MakeGenerator,
    /// `dst` gets what is sent. `delegate` is the register of the iterator that this yields from, else `DISCARD`.
    /// `unguarded` says that closing the generator here would run none of its code.
    Yield {
        dst: Register,
        value: Operand,
        delegate: Register,
        unguarded: bool,
    },
    /// Borrows the receiver. `dst` gets what it yields, or what it returns, in which case this jumps.
    Send {
        dst: Register,
        receiver: Register,
        value: Operand,
        target: u32,
    },

    /// Both are optional; with neither, raises the exception being handled again.
    Raise {
        exception: Operand,
        cause: Operand,
    },
    /// Adds no traceback entry. The optional `origin` is what a handler saved, and becomes the frame's position.
    Reraise {
        exception: Operand,
        origin: Operand,
    },
    /// Reraises the exception unless it is of that kind.
    ReraiseUnless {
        stop: Stop,
        exception: Operand,
    },
    /// Makes `exception` the one being handled, and gives the one that was, or `None`.
    BeginHandling {
        dst: Register,
        exception: Operand,
    },
    EndHandling {
        previous: Operand,
    },
}

const _: () = assert!(size_of::<Op>() == 16);

impl Op {
    pub fn target_mut(&mut self) -> Option<&mut u32> {
        match self {
            Op::Jump { target } | Op::Loop { target } | Op::Branch { target, .. } => Some(target),
            Op::Next { target, .. } | Op::Send { target, .. } => Some(target),
            _ => None,
        }
    }

    pub fn target(mut self) -> Option<u32> {
        self.target_mut().copied()
    }

    pub fn falls_through(self) -> bool {
        !matches!(self, Op::Jump { .. } | Op::Loop { .. } | Op::Return { .. } | Op::Raise { .. } | Op::Reraise { .. })
    }

    pub(crate) fn list(self) -> Option<Operands> {
        match self {
            Op::LoadSuper { inputs, .. }
            | Op::SetSlice { inputs }
            | Op::Routine { inputs, .. }
            | Op::Call { inputs, .. } => Some(inputs),
            Op::Build { items: list, .. } | Op::Unpack { targets: list, .. } => Some(list),
            _ => None,
        }
    }
}
