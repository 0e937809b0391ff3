//! What an intrinsics manifest says: names, signatures and effects, never semantics.
//!
//! [`Effects`] is all that the optimiser knows about a call. The crate `manifest-reader` reads the YAML.

#![forbid(unsafe_code)]

mod arch;
mod effects;
pub mod foreign;

pub use arch::Arch;
pub use effects::{Effects, Flags, Regions};
