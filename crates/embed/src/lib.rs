//! The safe API for running Python inside a Rust program. The `taipan` crate exports it, with the runtime linked in.

#![warn(missing_docs)]

mod convert;
mod error;
mod function;
mod interpreter;
mod object;

pub use convert::{FromPython, IntoPython};
pub use error::{Error, Result};
pub use function::Function;
pub use interpreter::Interpreter;
pub use object::Object;
