//! What an operation may do, and so what the optimiser may do with it.

use bitflags::bitflags;

bitflags! {
    /// The flags of `set_flags` and `clear_flags`, which spell them in lower case.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Flags: u64 {
        /// Kept though its result is unused.
        const NO_DCE = 1 << 0;
        /// Stays in its loop.
        const NO_HOIST = 1 << 1;
        /// Never merged with an equal call.
        const NO_CSE = 1 << 2;
        /// Nothing moves across it.
        const BARRIER = 1 << 3;
        const COMPILER_BARRIER = Self::BARRIER.bits();
        /// Needs the state of the calling frames.
        const REQUIRE_STATE = 1 << 4;
        /// May run Python code or look at frames.
        const RUNTIME_CALL = 1 << 5;
        /// May write any part of the heap.
        const HEAP_INV = 1 << 6;
        const CAN_THROW = 1 << 7;
        const CALL = 1 << 8;
        const ACC_READ = 1 << 9;
        const ACC_WRITE = 1 << 10;
        const LOAD = 1 << 11;
        const STORE = 1 << 12;
        /// Returns a new object.
        const ALLOC = 1 << 13;
        const NO_DST = 1 << 14;
        const REQUIRE_TMP = 1 << 15;
        const TERMINATOR = 1 << 16;
        const CF = 1 << 17;
        const COMMUTATIVE = 1 << 18;
        const NO_NULLPTR = 1 << 19;
        const MEM_BARRIER = 1 << 20;
        const GC_BARRIER = 1 << 21;
        const IS_CHECK = 1 << 22;
        const PSEUDO_DST = 1 << 23;
        const IMPLICIT_RUNTIME_CALL = 1 << 24;
        const LOW_LEVEL = 1 << 25;
        const REF_PTR_SPECIAL = 1 << 26;
        const IFCVT = 1 << 27;
        const NATIVE = 1 << 28;
        /// May decline, with nothing changed, and leave the operation to the interpreter.
        const CAN_DEOPTIMIZE = 1 << 29;
        const CATCH_INPUT = 1 << 30;
        const FLAT_STRING = 1 << 31;
    }
}

impl Flags {
    /// The eight flags that `safe_intrinsic` clears.
    pub const UNSAFE: Self = Self::from_bits_retain(0xff);
    pub const DEFAULT: Self = Self::UNSAFE.union(Self::CALL).union(Self::ACC_READ).union(Self::ACC_WRITE);
}

bitflags! {
    /// Disjoint parts of the heap. Memory that never changes is in none of them.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Regions: u32 {
        /// Whatever has no region of its own, such as an object's type or a function's defaults.
        const OTHER = 1 << 0;
        /// An instance's shape and its spill pointer.
        const SHAPE = 1 << 1;
        /// A list's length, capacity and storage pointer.
        const LIST_SIZE = 1 << 2;
        const LIST_ITEMS = 1 << 3;
        const CELL = 1 << 4;
        /// A dict's keys, and where its values lie.
        const DICT = 1 << 5;
        const SET = 1 << 6;
        /// The items of an array or bytearray.
        const BUFFER = 1 << 7;
        /// How far an iterator has got.
        const ITERATOR = 1 << 8;
        /// The registers of an interpreter frame.
        const FRAME = 1 << 9;
        /// An object's flag bits.
        const HEADER = 1 << 10;
        /// The sequence that an iterator runs over, until it ends.
        const ITERATED = 1 << 11;
        const DICT_VALUES = 1 << 12;
        const ATTRIBUTES = 0xffff << 16;
    }
}

impl Regions {
    pub const COUNT: usize = u32::BITS as usize;

    /// The part of [`Regions::ATTRIBUTES`] that holds the attribute at a byte offset.
    pub fn attribute(offset: i32) -> Self {
        Self::from_bits_retain(1 << (16 + (offset / 8) % 16))
    }

    /// The number of each region, below [`Regions::COUNT`].
    pub fn indices(self) -> impl Iterator<Item = usize> {
        let mut rest = self.bits();
        std::iter::from_fn(move || {
            let index = (rest != 0).then(|| rest.trailing_zeros() as usize);
            rest &= rest.wrapping_sub(1);
            index
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Effects {
    pub flags: Flags,
    pub reads: Regions,
    pub writes: Regions,
}

impl Effects {
    /// What a record has when it says nothing.
    pub const WORST: Self = Self { flags: Flags::DEFAULT, reads: Regions::all(), writes: Regions::all() };
    pub const PURE: Self = Self { flags: Flags::empty(), reads: Regions::empty(), writes: Regions::empty() };

    pub fn is_removable(self) -> bool {
        !self.flags.contains(Flags::NO_DCE)
    }

    pub fn is_hoistable(self) -> bool {
        !self.flags.contains(Flags::NO_HOIST)
    }

    pub fn is_mergeable(self) -> bool {
        !self.flags.contains(Flags::NO_CSE)
    }

    pub fn runs_python(self) -> bool {
        self.flags.contains(Flags::RUNTIME_CALL)
    }

    pub fn can_throw(self) -> bool {
        self.flags.contains(Flags::CAN_THROW)
    }

    pub fn can_decline(self) -> bool {
        self.flags.contains(Flags::CAN_DEOPTIMIZE)
    }
}
