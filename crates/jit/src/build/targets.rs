//! Which architecture's emitters are in use.

use std::cell::Cell;

use taipan_core::prelude::*;
pub use taipan_manifest::Arch;

// The emitter of a record with `codegen_virt` is looked for in these. To override one, an architecture gets a module
// that imports all of `emitters` and defines a function of the same name.
#[allow(unused_imports, reason = "only records with `codegen_virt` use them")]
pub use super::{emitters as amd64, emitters as arm32, emitters as arm64};
use crate::settings::JIT;

static EMITTING_FOR: Global<Cell<Option<Arch>>> = Global::new(Cell::new(Some(Arch::HOST)));

pub fn emitting_for() -> Option<Arch> {
    EMITTING_FOR.get()
}

/// From now on use the emitters of this architecture, or with None call every impl. This is for testing emitters.
#[function(JIT, "_emit_for(architecture, /)")]
fn emit_for(t: &Thread, architecture: &Value) -> PyResult<()> {
    let find = |name| {
        let name = ops::str(t, name)?.to_string();
        Arch::named(&name).ok_or_else(|| error!(t, ValueError, "unknown architecture '{name}'"))
    };
    architecture.unless_none().map(find).transpose().map(|arch| EMITTING_FOR.set(arch))
}
