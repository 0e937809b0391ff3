//! Python's arithmetic, parsing and formatting of numbers, on plain values.
#![forbid(unsafe_code)]

pub mod big;
pub mod complex;
mod error;
pub mod float;
pub mod hash;
pub mod parse;
pub mod small;

pub use complex::Complex;
pub use dashu_int::{IBig as BigInt, Sign, UBig as BigUint};
pub use error::{Error, Result};
