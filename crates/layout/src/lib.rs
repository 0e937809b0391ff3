//! Offsets and tags that compiled code shares with the runtime.
//!
//! The core asserts each offset against its structs, so the back end needs no live objects to know them.
#![forbid(unsafe_code)]

/// The bits of a value's word.
pub mod tag {
    /// Selects the tag. A word with none of these bits set is a pointer, or zero for "no value".
    pub const MASK: u64 = 0b11;
    /// The low bit of an int, whose other 63 bits are the number.
    pub const INT: u64 = 0b01;
    /// The low bits of a float.
    pub const FLOAT: u64 = 0b10;
    /// A float's word is `(bits + FLOAT_BIAS).rotate_left(FLOAT_ROTATION)`, if that ends in `FLOAT` and it is no NaN.
    pub const FLOAT_BIAS: u64 = 640 << 52;
    pub const FLOAT_ROTATION: u32 = 4;
}

/// The start of every object.
pub mod header {
    /// A `u32`. The object is immortal, and is not counted, when this is negative as an `i32`.
    pub const REFCOUNT: usize = 0;
    /// A `u32` of the flags below. All are clear once C has seen the object, so clear is always the safe state.
    pub const BITS: usize = 4;
    pub const CLASS: usize = 8;
    pub const SIZE: usize = 16;

    /// Where the collector counts references while it runs; zero otherwise.
    pub const COLLECTOR_COUNT: u32 = 0xffff;
    /// Free for the collector to use while it runs.
    pub const COLLECTOR_MARKS: u32 = 0b111 << 28;
    /// A list, tuple or cell that C has not seen.
    pub const MAY_HOLD_IMMEDIATES: u32 = 1 << 24;
    /// Has not survived a collection.
    pub const YOUNG: u32 = 1 << 25;
    /// No weak reference was ever made to this object.
    pub const NO_WEAK_REFERENCES: u32 = 1 << 26;
    /// The class has a finaliser, which would do nothing for this object.
    pub const NOTHING_TO_FINALIZE: u32 = 1 << 27;
    pub const BITS_AT_BIRTH: u32 = MAY_HOLD_IMMEDIATES | YOUNG | NO_WEAK_REFERENCES;
}

/// Object pages. The heap starts with an array of page pointers, indexed by `size_class`.
pub mod page {
    pub const SIZE: usize = 16 << 10;
    /// The first free cell, or null.
    pub const FREE: usize = 0;
    /// An `isize` that allocation increments and freeing decrements.
    pub const SLACK: usize = 8;
    /// Where a free cell keeps the next one. Its reference count stays zero.
    pub const NEXT_FREE_CELL: usize = 8;
    pub const GRANULE: usize = 16;
    pub const LARGEST_CELL: usize = 512;
    pub const SIZE_CLASSES: usize = 2 * (LARGEST_CELL / GRANULE + 1);

    /// Objects that the collector looks at have pages of their own.
    #[inline(always)]
    pub const fn size_class(bytes: usize, collected: bool) -> usize {
        bytes.div_ceil(GRANULE) * 2 + collected as usize
    }
}

pub mod class {
    pub const FLAGS: usize = 168;
    pub const INFO: usize = 352;
    pub const VERSION: usize = 384;
}

pub mod tuple {
    pub const LEN: usize = 16;
    pub const HASH: usize = 24;
    pub const ITEMS: usize = 32;
}

pub mod list {
    pub const LEN: usize = 16;
    pub const ITEMS: usize = 24;
    pub const CAPACITY: usize = 32;
}

pub mod float {
    pub const VALUE: usize = 16;
}

pub mod cell {
    pub const CONTENTS: usize = 16;
}

pub mod method {
    pub const FUNCTION: usize = 16;
    pub const RECEIVER: usize = 24;
}

pub mod function {
    pub const GLOBALS: usize = 16;
    pub const BUILTINS: usize = 24;
    pub const CODE: usize = 48;
    pub const DEFAULTS: usize = 56;
    pub const CLOSURE: usize = 72;
}

/// The attributes of an instance, relative to where its class says that they start: after the header, for most.
pub mod attributes {
    pub const SHAPE: usize = 0;
    pub const SPILL: usize = 8;
    pub const INLINE: usize = 16;
}

pub mod frame {
    pub const FUNCTION: usize = 0;
    pub const CODE: usize = 8;
    pub const PREVIOUS: usize = 16;
    pub const PC: usize = 24;
    /// The frame object, or null. A frame that has one must be popped by the runtime.
    pub const OBJECT: usize = 32;
    pub const NAMESPACE: usize = 40;
    /// A `u32`.
    pub const REGISTER_COUNT: usize = 48;
    /// A `u8`.
    pub const CALLER: usize = 52;
    pub const REGISTERS: usize = 56;
}

pub mod thread {
    /// An `i32`.
    pub const RECURSION_REMAINING: usize = 48;
    pub const FRAME: usize = 72;
    pub const EXCEPTION: usize = 112;
    pub const HANDLED: usize = 120;
    pub const FRAME_STACK_TOP: usize = 320;
    pub const NATIVE_STACK_LIMIT: usize = 344;
}
