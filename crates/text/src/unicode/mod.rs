//! The Unicode 16 character database, answering as CPython 3.14 does.
//!
//! `char`'s own methods follow the toolchain's Unicode version, so they must not be used on Python text.

mod names;
mod normalization;
mod properties;
mod rare;
pub mod v3_2;

pub use names::{lookup, lookup_sequence, name};
pub use normalization::{Form, is_normalized, normalize};
pub use properties::*;
pub use rare::{decomposition, numeric};

pub const VERSION: &str = "16.0.0";

#[inline]
pub const fn is_surrogate(code: u32) -> bool {
    matches!(code, 0xD800..0xE000)
}
