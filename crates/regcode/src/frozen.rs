//! Code that was compiled and lowered when the executable was built, in a form that a static can have.

use crate::{Handler, Op, Operand, Program};

/// The fields of a code object, but for the file's name, and the program that they lower to.
///
/// What defining a function reads comes first, to share cache lines.
#[repr(C)]
#[cfg_attr(feature = "bake", derive(databake::Bake), databake(path = taipan_regcode))]
pub struct FrozenCode<'a> {
    pub arg_count: u32,
    pub posonly_arg_count: u32,
    pub kwonly_arg_count: u32,
    pub stack_size: u32,
    pub flags: u32,
    pub first_line: i32,
    pub name: &'a str,
    pub qualname: &'a str,
    pub local_kinds: &'a [u8],
    pub bytecode: &'a [u8],
    pub consts: &'a [FrozenConstant<'a>],
    pub names: &'a [&'a str],
    pub local_names: &'a [&'a str],
    pub position_table: &'a [u8],
    pub exception_table: &'a [u8],
    pub ops: &'a [Op],
    pub offsets: &'a [u32],
    pub operands: &'a [Operand],
    pub handlers: &'a [Handler],
    pub register_count: u32,
}

/// The kinds of constant that the frozen modules have.
#[cfg_attr(feature = "bake", derive(databake::Bake), databake(path = taipan_regcode))]
pub enum FrozenConstant<'a> {
    None,
    Ellipsis,
    Bool(bool),
    Int(i64),
    /// Its bits, since not every float has a literal.
    Float(u64),
    /// A string that is interned.
    Name(&'a str),
    Str(&'a str),
    Bytes(&'a [u8]),
    Tuple(&'a [FrozenConstant<'a>]),
    FrozenSet(&'a [FrozenConstant<'a>]),
    /// Start, stop and step.
    Slice(&'a [FrozenConstant<'a>]),
    Code(&'a FrozenCode<'a>),
}

impl FrozenCode<'_> {
    pub fn program(&self) -> Program {
        Program {
            ops: self.ops.to_vec(),
            offsets: self.offsets.to_vec(),
            operands: self.operands.to_vec(),
            handlers: self.handlers.to_vec(),
            variable_count: self.local_kinds.len() as u32,
            register_count: self.register_count,
        }
    }
}
