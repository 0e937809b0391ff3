//! Python's arithmetic, parsing and formatting of numbers, on plain values.
#![deny(unsafe_code)]

pub mod big;
pub mod calendar;
pub mod complex;
mod error;
pub mod float;
pub mod format;
pub mod hash;
pub mod iso8601;
pub mod limbs;
pub mod math;
pub mod packing;
pub mod parse;
pub mod small;
pub mod twister;

pub use complex::Complex;
pub use dashu_int::{IBig as BigInt, Sign, UBig as BigUint};
pub use error::{Error, Result};
