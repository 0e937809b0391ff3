//! Why compiled code exits, and why some code is not compiled.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub enum Reason {
    /// The instruction had never run.
    Unreached,
    /// An operand was of a kind that the profile had not seen.
    Type,
    /// An integer outgrew 64 bits.
    Overflow,
    /// An index, divisor or other operand was outside what the fast path handles.
    Range,
    /// A dict lacked a key.
    Missing,
    /// A number needed a box.
    Tag,
    /// A variable entered a loop with another type than it has inside.
    LoopEntry,
    /// A guard failed after being moved out of its loop.
    Hoisted,
    /// A module gained or lost a global.
    Keys,
    /// A free would have run Python.
    Finalizer,
    /// Only the interpreter implements the instruction.
    Unsupported,
    /// An exception is pending, and the interpreter finds its handler.
    Raise,
    /// A signal, the collector or another thread wants a turn, or the stack is deep.
    Interrupt,
    /// An assumption was invalidated.
    Attention,
    /// The program has kept a frame, or written to it.
    Captured,
}

impl Reason {
    pub const ALL: [Self; 15] = {
        use Reason::*;
        [
            Unreached,
            Type,
            Overflow,
            Range,
            Missing,
            Tag,
            LoopEntry,
            Hoisted,
            Keys,
            Finalizer,
            Unsupported,
            Raise,
            Interrupt,
            Attention,
            Captured,
        ]
    };
    pub const COUNT: usize = Self::ALL.len();

    /// Whether compiling again, with what the exit taught, can avoid it.
    pub fn is_wrong_guess(self) -> bool {
        self < Self::Unsupported
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Self::Unreached => "this line had not run before",
            Self::Type => "a value had a class or shape not seen here before",
            Self::Overflow => "an int outgrew 64 bits",
            Self::Range => "an index or other operand was out of the usual range",
            Self::Missing => "a dict lacked a key",
            Self::Tag => "a number was very large, very small or a NaN",
            Self::LoopEntry => "a variable entered the loop with another type than it has inside",
            Self::Hoisted => "a test that was moved out of the loop failed",
            Self::Keys => "the module gained or lost a global",
            Self::Finalizer => "an object's finaliser had to run",
            Self::Unsupported => "only the interpreter does this",
            Self::Raise => "an exception was raised",
            Self::Interrupt => "a signal, the collector or another thread wanted a turn",
            Self::Attention => "something that was taken for constant changed",
            Self::Captured => "the frame was kept or written to",
        }
    }

    /// After this many compilations have failed in one place, the next makes no such guess there.
    pub fn tolerance(self) -> u8 {
        match self {
            Self::Type | Self::Keys | Self::Hoisted => 3,
            Self::Unsupported => 2,
            _ => 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Refusal {
    TooLarge,
    /// A jump enters a loop from the side.
    Irreducible,
    /// Its globals, built-ins or locals are not plain dicts.
    Namespace,
    /// It would hand back to the interpreter too soon to gain anything.
    TooShort,
    /// It keeps raising, or meeting instructions that only the interpreter has.
    ExitsTooOften,
    Backend,
}

impl Refusal {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::TooLarge => "it is too large",
            Self::Irreducible => "a jump enters a loop from the side",
            Self::Namespace => "its globals or built-ins are not a plain dict of names",
            Self::TooShort => "it does too little before it yields or returns",
            Self::ExitsTooOften => "it leaves for the interpreter too often",
            Self::Backend => "no machine code could be made",
        }
    }
}
