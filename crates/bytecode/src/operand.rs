//! The meanings of instructions' numeric arguments.

macro_rules! selector {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $number:literal, $text:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "bake", derive(databake::Bake), databake(path = taipan_bytecode))]
        #[repr(u8)]
        pub enum $name {
            $($variant = $number,)*
        }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            #[inline]
            pub const fn from_arg(arg: u32) -> Option<$name> {
                match arg {
                    $($number => Some($name::$variant),)*
                    _ => None,
                }
            }

            /// How `dis` and error messages spell it.
            pub const fn text(self) -> &'static str {
                match self {
                    $($name::$variant => $text,)*
                }
            }
        }
    };
}

selector! {
    /// The argument of `BinaryOp`.
    BinaryOp {
        Add = 0, "+";
        And = 1, "&";
        FloorDivide = 2, "//";
        Lshift = 3, "<<";
        MatrixMultiply = 4, "@";
        Multiply = 5, "*";
        Remainder = 6, "%";
        Or = 7, "|";
        Power = 8, "**";
        Rshift = 9, ">>";
        Subtract = 10, "-";
        TrueDivide = 11, "/";
        Xor = 12, "^";
        InplaceAdd = 13, "+=";
        InplaceAnd = 14, "&=";
        InplaceFloorDivide = 15, "//=";
        InplaceLshift = 16, "<<=";
        InplaceMatrixMultiply = 17, "@=";
        InplaceMultiply = 18, "*=";
        InplaceRemainder = 19, "%=";
        InplaceOr = 20, "|=";
        InplacePower = 21, "**=";
        InplaceRshift = 22, ">>=";
        InplaceSubtract = 23, "-=";
        InplaceTrueDivide = 24, "/=";
        InplaceXor = 25, "^=";
        Subscr = 26, "[]";
    }
}

impl BinaryOp {
    const INPLACE_OFFSET: usize = BinaryOp::InplaceAdd as usize;

    #[inline]
    pub const fn is_inplace(self) -> bool {
        self as usize >= Self::INPLACE_OFFSET && !matches!(self, BinaryOp::Subscr)
    }

    /// The operator without its `=`.
    #[inline]
    pub const fn plain(self) -> BinaryOp {
        if self.is_inplace() { Self::ALL[self as usize - Self::INPLACE_OFFSET] } else { self }
    }

    /// The augmented form of an arithmetic operator.
    #[inline]
    pub const fn inplace(self) -> BinaryOp {
        if (self as usize) < Self::INPLACE_OFFSET { Self::ALL[self as usize + Self::INPLACE_OFFSET] } else { self }
    }
}

selector! {
    /// A rich comparison, numbered as in the C API. `CompareOp` packs it with flags: see [`Comparison::unpack`].
    Comparison {
        Lt = 0, "<";
        Le = 1, "<=";
        Eq = 2, "==";
        Ne = 3, "!=";
        Gt = 4, ">";
        Ge = 5, ">=";
    }
}

impl Comparison {
    /// Set in `CompareOp`'s argument when the result is converted to `bool`.
    pub const TO_BOOL: u32 = 16;

    /// The argument of `CompareOp`. Its low bits are the outcomes that make it true: unordered, less, greater, equal.
    pub const fn pack(self) -> u32 {
        (self as u32) << 5 | [2, 10, 8, 7, 4, 12][self as usize]
    }

    /// The comparison in `CompareOp`'s argument, and whether its result is converted to `bool`.
    #[inline]
    pub fn unpack(arg: u32) -> Option<(Comparison, bool)> {
        Some((Comparison::from_arg(arg >> 5)?, arg & Self::TO_BOOL != 0))
    }
}

selector! {
    /// The argument of `CallIntrinsic1`.
    Intrinsic1 {
        Invalid = 0, "INTRINSIC_1_INVALID";
        Print = 1, "INTRINSIC_PRINT";
        ImportStar = 2, "INTRINSIC_IMPORT_STAR";
        StopIterationError = 3, "INTRINSIC_STOPITERATION_ERROR";
        AsyncGenWrap = 4, "INTRINSIC_ASYNC_GEN_WRAP";
        UnaryPositive = 5, "INTRINSIC_UNARY_POSITIVE";
        ListToTuple = 6, "INTRINSIC_LIST_TO_TUPLE";
        TypeVar = 7, "INTRINSIC_TYPEVAR";
        ParamSpec = 8, "INTRINSIC_PARAMSPEC";
        TypeVarTuple = 9, "INTRINSIC_TYPEVARTUPLE";
        SubscriptGeneric = 10, "INTRINSIC_SUBSCRIPT_GENERIC";
        TypeAlias = 11, "INTRINSIC_TYPEALIAS";
    }
}

selector! {
    /// The argument of `CallIntrinsic2`.
    Intrinsic2 {
        Invalid = 0, "INTRINSIC_2_INVALID";
        PrepReraiseStar = 1, "INTRINSIC_PREP_RERAISE_STAR";
        TypeVarWithBound = 2, "INTRINSIC_TYPEVAR_WITH_BOUND";
        TypeVarWithConstraints = 3, "INTRINSIC_TYPEVAR_WITH_CONSTRAINTS";
        SetFunctionTypeParams = 4, "INTRINSIC_SET_FUNCTION_TYPE_PARAMS";
        SetTypeParamDefault = 5, "INTRINSIC_SET_TYPEPARAM_DEFAULT";
    }
}

selector! {
    /// The argument of `LoadCommonConstant`; its text is the built-in's name.
    CommonConstant {
        AssertionError = 0, "AssertionError";
        NotImplementedError = 1, "NotImplementedError";
        Tuple = 2, "tuple";
        All = 3, "all";
        Any = 4, "any";
    }
}

selector! {
    /// The argument of `LoadSpecial`.
    SpecialMethod {
        Enter = 0, "__enter__";
        Exit = 1, "__exit__";
        AsyncEnter = 2, "__aenter__";
        AsyncExit = 3, "__aexit__";
    }
}

selector! {
    /// The argument of `ConvertValue`, and the bits above the lowest two in that of `BuildInterpolation`.
    Conversion {
        Str = 1, "s";
        Repr = 2, "r";
        Ascii = 3, "a";
    }
}

selector! {
    /// The argument of `SetFunctionAttribute`.
    FunctionAttribute {
        Defaults = 1, "defaults";
        KwDefaults = 2, "kwdefaults";
        Annotations = 4, "annotations";
        Closure = 8, "closure";
        Annotate = 16, "annotate";
    }
}

selector! {
    /// The argument of `GetAwaitable`: what produced the value, for the error message.
    Awaited {
        Expression = 0, "await";
        AsyncEnter = 1, "__aenter__";
        AsyncExit = 2, "__aexit__";
    }
}

selector! {
    /// The low two bits of `Resume`'s argument.
    ResumePoint {
        Start = 0, "start";
        Yield = 1, "yield";
        YieldFrom = 2, "yield from";
        Await = 3, "await";
    }
}

impl ResumePoint {
    pub const MASK: u32 = 3;
    /// Set when the only handler around the `yield` is the generator's implicit one, so closing it need run nothing.
    pub const OUTSIDE_TRY: u32 = 4;
}
