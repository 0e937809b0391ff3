//! The JIT's typed SSA, its text form and its optimisation passes.
//!
//! A [`Function`] is plain data: it names live objects only by address, and never reads them, so it can be optimised
//! on any thread. It says nothing about reference counts until [`passes::count_references`] adds them.

#![forbid(unsafe_code)]

mod cfg;
mod fold;
mod foreign;
mod function;
mod memory;
mod op;
pub mod passes;
mod text;
mod verify;
mod word;

pub use cfg::{Cfg, Loop};
pub use fold::Range;
pub use foreign::Foreign;
pub use function::{Block, BlockData, Exit, Function, Inst, Operands, State, StateId, Value};
pub use op::{Access, Allocation, Callee, Cond, Field, FloatOp, IntOp, Kinds, Op, Repr, Returns};
pub use taipan_manifest::foreign::Number;
pub use taipan_manifest::{Effects, Flags, Regions};
