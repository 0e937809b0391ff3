//! The modules through which a program sees the interpreter itself.

#![forbid(unsafe_code)]

pub mod atexit;
pub mod imp;
pub mod marshal;
mod namespace;
mod opcode;
pub mod sys;
mod types;

pub use namespace::SimpleNamespace;
