//! The instruction set. Everything known about an opcode comes from the one table in this file.
//!
//! Opcodes above 255 are pseudo-instructions: they exist in the compiler's flow graph and never in a code object.

/// What an instruction's argument means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    None,
    /// A count, a stack distance or a selector.
    Number,
    /// An index into the constants.
    Const,
    /// An index into the names; shifted left by [`Opcode::name_shift`], with flags below it.
    Name,
    /// An index into the locals, or two of four bits each.
    Local,
    /// The index of a local that holds a cell.
    Cell,
    /// A distance in code units from the end of the instruction's caches.
    Jump,
    /// The start of an exception handler.
    Handler,
}

/// The direction of a relative jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jump {
    Forward,
    Backward,
}

/// A column of the table as an array, so that reading it is one load wherever it is inlined.
macro_rules! by_number {
    ($default:expr; $($number:literal: $value:expr),*) => {
        &const {
            let mut column = [$default; Opcode::ALL[Opcode::ALL.len() - 1] as usize + 1];
            $(column[$number] = $value;)*
            column
        }
    };
}

macro_rules! opcodes {
    ($n:ident; $($variant:ident = $number:literal, $name:literal, $operand:ident, $caches:literal,
        $pops:expr => $pushes:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u16)]
        pub enum Opcode {
            $($variant = $number,)*
        }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$variant,)*];

            #[inline]
            pub const fn from_number(number: u16) -> Option<Opcode> {
                // Under a profile, a `match` becomes a jump that is hard to predict.
                let column = by_number!(None; $($number: Some(Opcode::$variant)),*);
                if (number as usize) < column.len() { column[number as usize] } else { None }
            }

            pub const fn name(self) -> &'static str {
                match self {
                    $(Opcode::$variant => $name,)*
                }
            }

            #[inline]
            pub const fn operand(self) -> Operand {
                by_number!(Operand::None; $($number: Operand::$operand),*)[self as usize]
            }

            /// How many zeroed code units follow the instruction.
            #[inline]
            pub const fn caches(self) -> u32 {
                by_number!(0u8; $($number: $caches),*)[self as usize] as u32
            }

            /// How many stack entries the instruction reaches, and how many it leaves in their place.
            #[inline]
            pub const fn pops_and_pushes(self, arg: u32) -> (i64, i64) {
                let $n = arg as i64;
                match self {
                    $(Opcode::$variant => ($pops, $pushes),)*
                }
            }
        }
    };
}

opcodes! {
    n;
    // Variant = number, name, operand, caches, pops => pushes
    Cache = 0, "CACHE", None, 0, 0 => 0;
    BinarySlice = 1, "BINARY_SLICE", None, 0, 3 => 1;
    BuildTemplate = 2, "BUILD_TEMPLATE", None, 0, 2 => 1;
    CallFunctionEx = 4, "CALL_FUNCTION_EX", None, 0, 4 => 1;
    CheckEgMatch = 5, "CHECK_EG_MATCH", None, 0, 2 => 2;
    CheckExcMatch = 6, "CHECK_EXC_MATCH", None, 0, 2 => 2;
    CleanupThrow = 7, "CLEANUP_THROW", None, 0, 3 => 2;
    DeleteSubscr = 8, "DELETE_SUBSCR", None, 0, 2 => 0;
    EndFor = 9, "END_FOR", None, 0, 1 => 0;
    EndSend = 10, "END_SEND", None, 0, 2 => 1;
    ExitInitCheck = 11, "EXIT_INIT_CHECK", None, 0, 1 => 0;
    FormatSimple = 12, "FORMAT_SIMPLE", None, 0, 1 => 1;
    FormatWithSpec = 13, "FORMAT_WITH_SPEC", None, 0, 2 => 1;
    GetAiter = 14, "GET_AITER", None, 0, 1 => 1;
    GetAnext = 15, "GET_ANEXT", None, 0, 1 => 2;
    GetIter = 16, "GET_ITER", None, 0, 1 => 1;
    Reserved = 17, "RESERVED", None, 0, 0 => 0;
    GetLen = 18, "GET_LEN", None, 0, 1 => 2;
    GetYieldFromIter = 19, "GET_YIELD_FROM_ITER", None, 0, 1 => 1;
    InterpreterExit = 20, "INTERPRETER_EXIT", None, 0, 1 => 0;
    LoadBuildClass = 21, "LOAD_BUILD_CLASS", None, 0, 0 => 1;
    LoadLocals = 22, "LOAD_LOCALS", None, 0, 0 => 1;
    MakeFunction = 23, "MAKE_FUNCTION", None, 0, 1 => 1;
    MatchKeys = 24, "MATCH_KEYS", None, 0, 2 => 3;
    MatchMapping = 25, "MATCH_MAPPING", None, 0, 1 => 2;
    MatchSequence = 26, "MATCH_SEQUENCE", None, 0, 1 => 2;
    Nop = 27, "NOP", None, 0, 0 => 0;
    NotTaken = 28, "NOT_TAKEN", None, 0, 0 => 0;
    PopExcept = 29, "POP_EXCEPT", None, 0, 1 => 0;
    PopIter = 30, "POP_ITER", None, 0, 1 => 0;
    PopTop = 31, "POP_TOP", None, 0, 1 => 0;
    PushExcInfo = 32, "PUSH_EXC_INFO", None, 0, 1 => 2;
    PushNull = 33, "PUSH_NULL", None, 0, 0 => 1;
    ReturnGenerator = 34, "RETURN_GENERATOR", None, 0, 0 => 1;
    ReturnValue = 35, "RETURN_VALUE", None, 0, 1 => 1;
    SetupAnnotations = 36, "SETUP_ANNOTATIONS", None, 0, 0 => 0;
    StoreSlice = 37, "STORE_SLICE", None, 0, 4 => 0;
    StoreSubscr = 38, "STORE_SUBSCR", None, 1, 3 => 0;
    ToBool = 39, "TO_BOOL", None, 3, 1 => 1;
    UnaryInvert = 40, "UNARY_INVERT", None, 0, 1 => 1;
    UnaryNegative = 41, "UNARY_NEGATIVE", None, 0, 1 => 1;
    UnaryNot = 42, "UNARY_NOT", None, 0, 1 => 1;
    WithExceptStart = 43, "WITH_EXCEPT_START", None, 0, 5 => 6;
    BinaryOp = 44, "BINARY_OP", Number, 5, 2 => 1;
    BuildInterpolation = 45, "BUILD_INTERPOLATION", Number, 0, 2 + (n & 1) => 1;
    BuildList = 46, "BUILD_LIST", Number, 0, n => 1;
    BuildMap = 47, "BUILD_MAP", Number, 0, 2 * n => 1;
    BuildSet = 48, "BUILD_SET", Number, 0, n => 1;
    BuildSlice = 49, "BUILD_SLICE", Number, 0, n => 1;
    BuildString = 50, "BUILD_STRING", Number, 0, n => 1;
    BuildTuple = 51, "BUILD_TUPLE", Number, 0, n => 1;
    Call = 52, "CALL", Number, 3, 2 + n => 1;
    CallIntrinsic1 = 53, "CALL_INTRINSIC_1", Number, 0, 1 => 1;
    CallIntrinsic2 = 54, "CALL_INTRINSIC_2", Number, 0, 2 => 1;
    CallKw = 55, "CALL_KW", Number, 3, 3 + n => 1;
    CompareOp = 56, "COMPARE_OP", Number, 1, 2 => 1;
    ContainsOp = 57, "CONTAINS_OP", Number, 1, 2 => 1;
    ConvertValue = 58, "CONVERT_VALUE", Number, 0, 1 => 1;
    Copy = 59, "COPY", Number, 0, n => 1 + n;
    CopyFreeVars = 60, "COPY_FREE_VARS", Number, 0, 0 => 0;
    DeleteAttr = 61, "DELETE_ATTR", Name, 0, 1 => 0;
    DeleteDeref = 62, "DELETE_DEREF", Cell, 0, 0 => 0;
    DeleteFast = 63, "DELETE_FAST", Local, 0, 0 => 0;
    DeleteGlobal = 64, "DELETE_GLOBAL", Name, 0, 0 => 0;
    DeleteName = 65, "DELETE_NAME", Name, 0, 0 => 0;
    DictMerge = 66, "DICT_MERGE", Number, 0, 4 + n => 3 + n;
    DictUpdate = 67, "DICT_UPDATE", Number, 0, 1 + n => n;
    EndAsyncFor = 68, "END_ASYNC_FOR", Jump, 0, 2 => 0;
    ExtendedArg = 69, "EXTENDED_ARG", Number, 0, 0 => 0;
    ForIter = 70, "FOR_ITER", Jump, 1, 1 => 2;
    GetAwaitable = 71, "GET_AWAITABLE", Number, 0, 1 => 1;
    ImportFrom = 72, "IMPORT_FROM", Name, 0, 1 => 2;
    ImportName = 73, "IMPORT_NAME", Name, 0, 2 => 1;
    IsOp = 74, "IS_OP", Number, 0, 2 => 1;
    JumpBackward = 75, "JUMP_BACKWARD", Jump, 1, 0 => 0;
    JumpBackwardNoInterrupt = 76, "JUMP_BACKWARD_NO_INTERRUPT", Jump, 0, 0 => 0;
    JumpForward = 77, "JUMP_FORWARD", Jump, 0, 0 => 0;
    ListAppend = 78, "LIST_APPEND", Number, 0, 1 + n => n;
    ListExtend = 79, "LIST_EXTEND", Number, 0, 1 + n => n;
    LoadAttr = 80, "LOAD_ATTR", Name, 9, 1 => 1 + (n & 1);
    LoadCommonConstant = 81, "LOAD_COMMON_CONSTANT", Number, 0, 0 => 1;
    LoadConst = 82, "LOAD_CONST", Const, 0, 0 => 1;
    LoadDeref = 83, "LOAD_DEREF", Local, 0, 0 => 1;
    LoadFast = 84, "LOAD_FAST", Local, 0, 0 => 1;
    LoadFastAndClear = 85, "LOAD_FAST_AND_CLEAR", Local, 0, 0 => 1;
    LoadFastBorrow = 86, "LOAD_FAST_BORROW", Local, 0, 0 => 1;
    LoadFastBorrowLoadFastBorrow = 87, "LOAD_FAST_BORROW_LOAD_FAST_BORROW", Local, 0, 0 => 2;
    LoadFastCheck = 88, "LOAD_FAST_CHECK", Local, 0, 0 => 1;
    LoadFastLoadFast = 89, "LOAD_FAST_LOAD_FAST", Local, 0, 0 => 2;
    LoadFromDictOrDeref = 90, "LOAD_FROM_DICT_OR_DEREF", Cell, 0, 1 => 1;
    LoadFromDictOrGlobals = 91, "LOAD_FROM_DICT_OR_GLOBALS", Name, 0, 1 => 1;
    LoadGlobal = 92, "LOAD_GLOBAL", Name, 4, 0 => 1 + (n & 1);
    LoadName = 93, "LOAD_NAME", Name, 0, 0 => 1;
    LoadSmallInt = 94, "LOAD_SMALL_INT", Number, 0, 0 => 1;
    LoadSpecial = 95, "LOAD_SPECIAL", Number, 0, 1 => 2;
    LoadSuperAttr = 96, "LOAD_SUPER_ATTR", Name, 1, 3 => 1 + (n & 1);
    MakeCell = 97, "MAKE_CELL", Cell, 0, 0 => 0;
    MapAdd = 98, "MAP_ADD", Number, 0, 2 + n => n;
    MatchClass = 99, "MATCH_CLASS", Number, 0, 3 => 1;
    PopJumpIfFalse = 100, "POP_JUMP_IF_FALSE", Jump, 1, 1 => 0;
    PopJumpIfNone = 101, "POP_JUMP_IF_NONE", Jump, 1, 1 => 0;
    PopJumpIfNotNone = 102, "POP_JUMP_IF_NOT_NONE", Jump, 1, 1 => 0;
    PopJumpIfTrue = 103, "POP_JUMP_IF_TRUE", Jump, 1, 1 => 0;
    RaiseVarargs = 104, "RAISE_VARARGS", Number, 0, n => 0;
    Reraise = 105, "RERAISE", Number, 0, 1 + n => n;
    Send = 106, "SEND", Jump, 1, 2 => 2;
    SetAdd = 107, "SET_ADD", Number, 0, 1 + n => n;
    SetFunctionAttribute = 108, "SET_FUNCTION_ATTRIBUTE", Number, 0, 2 => 1;
    SetUpdate = 109, "SET_UPDATE", Number, 0, 1 + n => n;
    StoreAttr = 110, "STORE_ATTR", Name, 4, 2 => 0;
    StoreDeref = 111, "STORE_DEREF", Cell, 0, 1 => 0;
    StoreFast = 112, "STORE_FAST", Local, 0, 1 => 0;
    StoreFastLoadFast = 113, "STORE_FAST_LOAD_FAST", Local, 0, 1 => 1;
    StoreFastStoreFast = 114, "STORE_FAST_STORE_FAST", Local, 0, 2 => 0;
    StoreGlobal = 115, "STORE_GLOBAL", Name, 0, 1 => 0;
    StoreName = 116, "STORE_NAME", Name, 0, 1 => 0;
    Swap = 117, "SWAP", Number, 0, n => n;
    UnpackEx = 118, "UNPACK_EX", Number, 0, 1 => 1 + (n & 0xFF) + (n >> 8);
    UnpackSequence = 119, "UNPACK_SEQUENCE", Number, 1, 1 => n;
    YieldValue = 120, "YIELD_VALUE", Number, 0, 1 => 1;
    Resume = 128, "RESUME", Number, 0, 0 => 0;
    AnnotationsPlaceholder = 256, "ANNOTATIONS_PLACEHOLDER", None, 0, 0 => 0;
    Jump = 257, "JUMP", Jump, 0, 0 => 0;
    JumpIfFalse = 258, "JUMP_IF_FALSE", Jump, 0, 1 => 1;
    JumpIfTrue = 259, "JUMP_IF_TRUE", Jump, 0, 1 => 1;
    JumpNoInterrupt = 260, "JUMP_NO_INTERRUPT", Jump, 0, 0 => 0;
    LoadClosure = 261, "LOAD_CLOSURE", Local, 0, 0 => 1;
    PopBlock = 262, "POP_BLOCK", None, 0, 0 => 0;
    SetupCleanup = 263, "SETUP_CLEANUP", Handler, 0, 0 => 2;
    SetupFinally = 264, "SETUP_FINALLY", Handler, 0, 0 => 1;
    SetupWith = 265, "SETUP_WITH", Handler, 0, 0 => 1;
    StoreFastMaybeNull = 266, "STORE_FAST_MAYBE_NULL", Local, 0, 1 => 0;
}

/// The opcodes that `sys.monitoring` swaps in within CPython, each with the one that it stands for. No code object here
/// holds them, but `_opcode` describes them.
pub const INSTRUMENTED: &[(u16, Opcode)] = &[
    (234, Opcode::EndFor),
    (235, Opcode::PopIter),
    (236, Opcode::EndSend),
    (237, Opcode::ForIter),
    (238, Opcode::Nop),
    (239, Opcode::JumpForward),
    (240, Opcode::NotTaken),
    (241, Opcode::PopJumpIfTrue),
    (242, Opcode::PopJumpIfFalse),
    (243, Opcode::PopJumpIfNone),
    (244, Opcode::PopJumpIfNotNone),
    (245, Opcode::Resume),
    (246, Opcode::ReturnValue),
    (247, Opcode::YieldValue),
    (248, Opcode::EndAsyncFor),
    (249, Opcode::LoadSuperAttr),
    (250, Opcode::Call),
    (251, Opcode::CallKw),
    (252, Opcode::CallFunctionEx),
    (253, Opcode::JumpBackward),
    (254, Opcode::Nop),
    (255, Opcode::ExtendedArg),
];

impl Opcode {
    #[inline]
    pub const fn has_arg(self) -> bool {
        !matches!(self.operand(), Operand::None)
    }

    #[inline]
    pub const fn is_jump(self) -> bool {
        matches!(self.operand(), Operand::Jump)
    }

    /// Which way the argument points. `EndAsyncFor` points back at its loop's `EndSend`, but control never goes there.
    #[inline]
    pub const fn jump(self) -> Option<Jump> {
        match self {
            Opcode::JumpBackward | Opcode::JumpBackwardNoInterrupt | Opcode::EndAsyncFor => Some(Jump::Backward),
            _ if self.is_jump() => Some(Jump::Forward),
            _ => None,
        }
    }

    #[inline]
    pub const fn is_unconditional_jump(self) -> bool {
        use Opcode::*;
        matches!(self, Jump | JumpNoInterrupt | JumpForward | JumpBackward | JumpBackwardNoInterrupt)
    }

    /// Whether the instruction returns or raises.
    #[inline]
    pub const fn is_exit(self) -> bool {
        matches!(self, Opcode::ReturnValue | Opcode::RaiseVarargs | Opcode::Reraise)
    }

    /// Whether control can pass to the next instruction.
    #[inline]
    pub const fn falls_through(self) -> bool {
        !self.is_exit() && !self.is_unconditional_jump()
    }

    /// How many flag bits lie below the name's index in the argument.
    #[inline]
    pub const fn name_shift(self) -> u32 {
        match self {
            Opcode::LoadAttr | Opcode::LoadGlobal => 1,
            Opcode::LoadSuperAttr => 2,
            _ => 0,
        }
    }

    /// The change in stack depth. Only a handler's set-up depends on `jump`: it pushes on the way to the handler alone.
    #[inline]
    pub const fn stack_effect(self, arg: u32, jump: bool) -> i64 {
        if matches!(self.operand(), Operand::Handler) && !jump {
            return 0;
        }
        let (pops, pushes) = self.pops_and_pushes(arg);
        pushes - pops
    }
}
