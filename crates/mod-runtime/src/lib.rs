//! The modules through which a program sees the interpreter itself.

#![deny(unsafe_code)]

pub mod atexit;
mod faulthandler;
pub mod imp;
pub mod marshal;
mod namespace;
mod opcode;
pub mod sys;
mod types;

pub use faulthandler::explain_panics;
pub use namespace::SimpleNamespace;
