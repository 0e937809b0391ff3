//! The JIT: when to compile, what to assume, and how to get back to the interpreter. `docs/jit.md` is the overview.
//!
//! [`tier`] decides what is hot, [`profile`] watches it run, [`build`] turns it into IR, [`worker`] optimises and
//! compiles that on another thread, and [`runtime`] is what the resulting [`unit`] calls when it cannot go on.

mod build;
mod helpers;
mod operands;
mod profile;
mod reason;
mod report;
mod runtime;
mod sabotage;
mod settings;
mod statistics;
mod stress;
mod tier;
mod unit;
mod worker;

/// One static for each record of the manifests that compiled code calls.
#[allow(clippy::type_complexity)]
mod table {
    use taipan_intrinsics::abi::*;

    use crate::build::emitters::{self, Emitter};
    use crate::build::targets::{self, Arch};

    include!(concat!(env!("OUT_DIR"), "/intrinsics.rs"));
}
