//! Reads and checks intrinsics manifests, and generates the runtime's tables from them.
//!
//! [`Manifest::parse`] goes on after a mistake, so that one run reports them all. `docs/intrinsics.md` has the format.

#![forbid(unsafe_code)]

mod bind;
mod effects;
pub mod keys;
mod library;
mod problems;
mod record;
mod yaml;

pub use bind::build;
pub use effects::names;
pub use problems::{Problem, Source, Word};
pub use record::{Dialect, Manifest, Record};
pub use yaml::MAX_FILE_SIZE;
