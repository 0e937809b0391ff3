//! The intrinsics manifest: names, signatures and effects, never semantics.
//!
//! [`Effects`] is all that the optimiser knows about a call. With the `read` feature, [`Manifest::parse`] reads and
//! checks a YAML manifest, and [`bind`] turns it into Rust. `docs/intrinsics.md` describes the format.

#![forbid(unsafe_code)]

#[cfg(feature = "read")]
mod bind;
mod effects;
#[cfg(feature = "read")]
mod record;

#[cfg(feature = "read")]
pub use bind::{bind, build};
pub use effects::{Effects, Flags, Regions};
#[cfg(feature = "read")]
pub use record::{Arch, Error, Manifest, Record, Signature};
