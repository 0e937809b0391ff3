//! Parsers for Python's formatting languages. Whoever knows the values does the formatting.

mod spec;

pub use spec::{Align, Sign, Spec, SpecError};
