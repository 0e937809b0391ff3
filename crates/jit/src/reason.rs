//! Why compiled code exits, and why some code is not compiled.

/// Declares causes, each with the words that the report has for it.
macro_rules! causes {
    ($name:ident: $($cause:ident $explanation:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum $name { $(#[doc = $explanation] $cause),* }

        impl $name {
            #[allow(dead_code, reason = "only exits are numbered")]
            pub const ALL: [Self; [$($explanation),*].len()] = [$(Self::$cause),*];

            pub fn explanation(self) -> &'static str {
                match self { $(Self::$cause => $explanation),* }
            }
        }
    };
}

causes! { Reason:
    Unreached "this line had not run before",
    Type "a value had a class or shape not seen here before",
    Overflow "an int outgrew 64 bits",
    Range "an index or other operand was out of the usual range",
    Missing "a dict lacked a key",
    Tag "a number was very large, very small or a NaN",
    LoopEntry "a variable entered the loop with another type than it has inside",
    Hoisted "a test that was moved out of the loop failed",
    Keys "the module gained or lost a global",
    Finalizer "an object's finaliser had to run",
    Unsupported "only the interpreter does this",
    Raise "an exception was raised",
    Interrupt "a signal, the collector or another thread wanted a turn",
    Attention "something that was taken for constant changed",
    Captured "the frame was kept or written to",
    Stress "TAIPAN_STRESS made a guard fail",
}

causes! { Refusal:
    TooLarge "it is too large",
    Irreducible "a jump enters a loop from the side",
    Namespace "its globals or built-ins are not a plain dict of names",
    CountsReferences "it calls sys.getrefcount, and compiled code borrows its arguments",
    TooShort "it does too little before it yields or returns",
    ExitsTooOften "it raises, or has its frames looked at, too often to gain",
    Backend "no machine code could be made",
}

impl Reason {
    pub const COUNT: usize = Self::ALL.len();

    /// Whether compiling again, with what the exit taught, can avoid it.
    pub fn is_wrong_guess(self) -> bool {
        self < Self::Unsupported
    }

    /// How much an exit counts towards replacing its unit. A rare class or path is cheaper to exit for than to compile,
    /// and the profile learns more meanwhile.
    pub fn weight(self) -> u32 {
        if matches!(self, Self::Type | Self::Unreached) { 1 } else { 16 }
    }

    /// After this many compilations have failed in one place, the next makes no such guess there.
    pub fn tolerance(self) -> u32 {
        match self {
            Self::Type | Self::Keys | Self::Hoisted => 3,
            Self::Unsupported => 2,
            _ => 1,
        }
    }
}
