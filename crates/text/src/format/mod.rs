//! Parsers for Python's formatting languages. Whoever knows the values does the formatting.

pub mod braces;
pub mod percent;
mod spec;

pub use spec::{Align, Sign, Spec, SpecError};
