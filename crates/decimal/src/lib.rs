//! Decimal floating-point arithmetic, as the General Decimal Arithmetic Specification defines it.
//!
//! An operation is a method of `Context` that gathers conditions in `Context::status`. Coefficients take no heap
//! memory up to 38 digits. Roots, exponentials and logarithms are computed in binary.
#![forbid(unsafe_code)]

mod arithmetic;
mod context;
mod convert;
mod digits;
mod digitwise;
mod fixed_point;
pub mod format;
mod natural;
mod number;
mod order;
mod power;
mod quantum;
mod short;
pub mod status;
mod text;

pub use context::{Context, MAX_EMAX, MAX_PRECISION, MIN_EMIN, MIN_ETINY, Rounding};
pub use natural::Natural;
pub use number::{Decimal, Kind};
pub use short::Short;
pub use text::Notation;
