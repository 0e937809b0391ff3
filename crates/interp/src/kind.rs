//! The forms that an instruction can take.

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum Kind {
    /// Runs the `Op` itself.
    Generic,
    /// Shows the frame to the JIT first.
    Observed,
    /// Announces the events that lead up to it first.
    Traced,
    /// Looks for a cached form, and becomes that.
    Adaptive,

    Copy,
    Take,
    Clear,
    CheckBound,
    CopyClosure,
    LoadCell,
    StoreCell,

    Add,
    Subtract,
    Multiply,
    TrueDivide,
    FloorDivide,
    Remainder,
    Power,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Negate,
    Compare,
    GetItem,
    SetItem,
    BuildTuple,
    Append,
    Unpack,
    Await,
    Routine,
    Build,
    GetIterator,
    GetSlice,
    Test,

    Jump,
    Loop,
    BranchTruth,
    BranchCompare,
    BranchIs,
    BranchIn,
    Next,

    Call,
    CallWithNames,
    Return,
    MakeGenerator,
    Yield,
    Send,

    // The cached forms, which `cache` describes.
    LoadGlobal,
    LoadBuiltin,
    StoreGlobal,
    LoadSuper,
    /// Finds its plan for an attribute in the shared table. The forms from here on carry their own.
    Shared,
    LoadInline,
    LoadSpilled,
    LoadMember,
    LoadClassValue,
    LoadShapedClassValue,
    LoadMethod,
    LoadShapedMethod,
    LoadProperty,
    LoadGetter,
    LoadFromModule,
    LoadFromClass,
    LoadClassMethod,
    StoreShaped,
    StoreNew,
    StoreMember,
}
