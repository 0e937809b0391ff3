//! The generic operations, each with the full semantics of its Python spelling.

mod arithmetic;
mod attribute;
mod calling;
mod comparison;
mod container;
mod iteration;
mod subclass;
mod text;

pub use arithmetic::*;
pub use attribute::*;
pub use calling::*;
pub use comparison::*;
pub use container::*;
pub use iteration::*;
pub use subclass::*;
pub use taipan_bytecode::BinaryOp;
pub use text::*;
