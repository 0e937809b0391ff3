//! The register interpreter and its inline caches.
//!
//! Each instruction exists twice. `generic` runs the lowering's own form and decides everything; `dispatch` runs a
//! packed form whose fast paths may decline to it. What an instruction means, apart from where its operands are, is in
//! `semantics`, which compiled code calls too. Calls between Python functions, and resumptions of generators, stay inside
//! one run of the loop.

mod arithmetic;
mod binding;
mod cache;
mod call;
mod cursor;
mod dispatch;
mod executable;
mod fast;
pub mod generator;
mod generic;
mod instruction;
mod kind;
pub mod semantics;
pub mod tier;
pub mod tracing;
mod transfer;

pub use cache::{peek_attribute, poke_attribute};
pub use call::{call_function, call_releasing, call_with_parameters, check_init_result, spread_releasing};
pub use dispatch::resume;
pub use executable::Executable;
