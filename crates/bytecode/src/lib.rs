//! CPython 3.14's instruction set and code objects, as plain data.

#![forbid(unsafe_code)]

mod code;
mod constant;
mod decode;
pub mod exception_table;
pub mod marshal;
mod opcode;
mod operand;
pub mod position_table;

pub use code::{Code, CodeFlags, LocalKind, Name};
pub use constant::{Constant, Text};
pub use decode::{DecodeError, Instruction, Instructions, instructions};
pub use exception_table::Handler;
pub use opcode::{INSTRUMENTED, Jump, Opcode, Operand};
pub use operand::*;
pub use position_table::Position;

/// The number at the head of a `.pyc` file, before the `\r\n` that completes it.
pub const MAGIC_NUMBER: u16 = 3627;
