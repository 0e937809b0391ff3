//! The `impl` of each record that compiled code calls. Most only adapt a function that the interpreter calls too.

#![forbid(unsafe_code)]

pub mod builtins;
pub mod foreign;
pub mod math;
pub mod operations;
