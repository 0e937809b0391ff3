//! A compiled function, class body or module.

use std::rc::Rc;

use crate::{Constant, Text};

/// An identifier.
pub type Name = Rc<str>;

bitflags::bitflags! {
    /// `co_flags`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    #[repr(transparent)]
    pub struct CodeFlags: u32 {
        const OPTIMIZED = 0x1;
        const NEWLOCALS = 0x2;
        const VARARGS = 0x4;
        const VARKEYWORDS = 0x8;
        const NESTED = 0x10;
        const GENERATOR = 0x20;
        const COROUTINE = 0x80;
        const ITERABLE_COROUTINE = 0x100;
        const ASYNC_GENERATOR = 0x200;
        const FUTURE_DIVISION = 0x2_0000;
        const FUTURE_ABSOLUTE_IMPORT = 0x4_0000;
        const FUTURE_WITH_STATEMENT = 0x8_0000;
        const FUTURE_PRINT_FUNCTION = 0x10_0000;
        const FUTURE_UNICODE_LITERALS = 0x20_0000;
        const FUTURE_BARRY_AS_BDFL = 0x40_0000;
        const FUTURE_GENERATOR_STOP = 0x80_0000;
        const FUTURE_ANNOTATIONS = 0x100_0000;
        const NO_MONITORING_EVENTS = 0x200_0000;
        const HAS_DOCSTRING = 0x400_0000;
        const METHOD = 0x800_0000;

        /// Every feature that `compile` inherits from its caller.
        const FUTURES = 0x1FE_0000;
        /// The kinds of code whose call makes an object to resume.
        const RESUMABLE = Self::GENERATOR.bits() | Self::COROUTINE.bits() | Self::ASYNC_GENERATOR.bits();
    }
}

impl CodeFlags {
    /// How many of `*args` and `**kwargs` the code has.
    #[inline]
    pub fn variadic_count(self) -> u32 {
        (self & (Self::VARARGS | Self::VARKEYWORDS)).bits().count_ones()
    }
}

bitflags::bitflags! {
    /// The role of one slot among a frame's locals. A parameter that is captured is both `LOCAL` and `CELL`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    #[repr(transparent)]
    pub struct LocalKind: u8 {
        const POSITIONAL = 0x02;
        const KEYWORD = 0x04;
        const VARIADIC = 0x08;
        /// A variable of a comprehension inlined into a module or class body, which `locals()` leaves out.
        const HIDDEN = 0x10;
        const LOCAL = 0x20;
        const CELL = 0x40;
        const FREE = 0x80;
    }
}

/// The fields of a code object, as `marshal` stores them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code {
    /// Counts the positional-only parameters too.
    pub arg_count: u32,
    pub posonly_arg_count: u32,
    pub kwonly_arg_count: u32,
    pub stack_size: u32,
    pub flags: CodeFlags,
    pub bytecode: Vec<u8>,
    pub consts: Vec<Constant>,
    pub names: Vec<Name>,
    /// Plain locals (parameters first), then the other cells, then free variables.
    pub local_names: Vec<Name>,
    /// One for each of `local_names`.
    pub local_kinds: Vec<LocalKind>,
    pub filename: Text,
    pub name: Name,
    pub qualname: Name,
    pub first_line: i32,
    pub position_table: Vec<u8>,
    pub exception_table: Vec<u8>,
}
