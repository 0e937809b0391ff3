//! The Python half of the standard library.
//!
//! CPython's `Lib` is a build dependency. The build script packs it, with the modules in `python/`, into this crate;
//! [`prefix`] finds it or unpacks it at run time, because tools read it as real files. The modules that start-up
//! imports are also compiled ahead of time: see [`frozen`].

#![forbid(unsafe_code)]

mod home;

pub use home::{LIB, prefix};
use taipan_regcode::FrozenCode;

/// A module whose code is part of the executable.
pub struct Frozen {
    pub name: &'static str,
    /// The module in `Lib` that the code was compiled from.
    pub origin: &'static str,
    pub is_package: bool,
    /// The import system needs it, so `-X frozen_modules=off` does not apply.
    pub is_bootstrap: bool,
    pub filename: &'static str,
    pub code: &'static FrozenCode<'static>,
    /// The same code in `marshal`'s format, for those who ask for that.
    pub data: &'static [u8],
}

pub static FROZEN: &[Frozen] = &include!(concat!(env!("OUT_DIR"), "/frozen.rs"));

pub fn frozen(name: &str) -> Option<&'static Frozen> {
    FROZEN.iter().find(|module| module.name == name)
}
