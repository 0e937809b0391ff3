//! The intrinsics manifest: names, signatures and effects, never semantics.
//!
//! [`Effects`] is all that the optimiser knows about a call. With the `read` feature, [`Manifest::parse`] reads and
//! checks a YAML manifest. `docs/intrinsics.md` describes the format.

#![forbid(unsafe_code)]

mod effects;
#[cfg(feature = "read")]
mod record;

pub use effects::{Effects, Flags, Regions};
#[cfg(feature = "read")]
pub use record::{Arch, Error, Manifest, Record, Signature};
