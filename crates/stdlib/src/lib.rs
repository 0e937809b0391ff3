//! The Python half of the standard library.
//!
//! CPython's `Lib` is a build dependency. The build script packs it, with the modules in `python/`, into this crate;
//! [`prefix`] finds it or unpacks it at run time, because tools read it as real files. The modules that start-up
//! imports are also compiled ahead of time: see [`frozen`] and [`PREPARED`].

#![forbid(unsafe_code)]

mod home;

pub use home::{LIB, prefix};
use taipan_regcode::Prepared;

/// A module whose code is part of the executable.
pub struct Frozen {
    pub name: &'static str,
    /// The module in `Lib` that the code was compiled from.
    pub origin: &'static str,
    pub is_package: bool,
    /// The import system needs it, so `-X frozen_modules=off` does not apply.
    pub is_bootstrap: bool,
    /// A code object in `marshal`'s format.
    pub code: &'static [u8],
}

pub static FROZEN: &[Frozen] = &include!(concat!(env!("OUT_DIR"), "/frozen.rs"));

/// The register code of everything in `FROZEN`, sorted by source.
pub static PREPARED: &[Prepared] = &include!(concat!(env!("OUT_DIR"), "/prepared.rs"));

pub fn frozen(name: &str) -> Option<&'static Frozen> {
    FROZEN.iter().find(|module| module.name == name)
}

#[test]
fn prepared_programs_are_what_lowering_gives() {
    assert!(PREPARED.len() > FROZEN.len());
    for Prepared { source, .. } in PREPARED {
        assert_eq!(Prepared::find(PREPARED, source), Some(taipan_regcode::lower(source).unwrap()));
        let other = taipan_regcode::Source { bytecode: &source.bytecode[1..], ..*source };
        assert_eq!(Prepared::find(PREPARED, &other), None);
    }
}
