//! The back end for x86-64. It allocates registers and emits code in one pass.

mod arithmetic;
mod assembler;
mod calls;
mod conditions;
mod data;
mod foreign;
mod link;
mod liveness;
mod lower;
mod registers;
mod schedule;

pub use lower::compile;
