//! The generic operations, each with the full semantics of its Python spelling.

/// Returns from the caller unless the function is missing or declines.
macro_rules! attempt {
    ($function:expr, $($argument:expr),*) => {
        if let Some(function) = $function {
            let result = function($($argument),*)?;
            if !result.is_not_implemented() {
                return Ok(result);
            }
        }
    };
}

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
