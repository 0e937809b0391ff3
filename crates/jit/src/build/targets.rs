//! Which architecture's emitters are in use, and each one's overrides for records with `codegen_virt`.

use std::cell::Cell;

use taipan_core::prelude::*;
pub use taipan_manifest::Arch;

pub use super::{emitters as amd64, emitters as arm32};
use crate::settings::JIT;

static EMITTING_FOR: Global<Cell<Option<Arch>>> = Global::new(Cell::new(Some(Arch::HOST)));

pub fn emitting_for() -> Option<Arch> {
    EMITTING_FOR.get()
}

/// Use the emitters of 'amd64' or 'arm64', and have Cranelift compile each function for that processor as well. With
/// None, call every impl. Return how many functions it compiled for the previous choice. This is for testing emitters.
#[function(JIT, "_emit_for(architecture, /)")]
fn emit_for(t: &Thread, architecture: &Value) -> PyResult<usize> {
    let name = architecture.unless_none().map(|name| ops::str(t, name)).transpose()?.map(|name| name.to_string());
    let (arch, triple) = match name.as_deref().map(Arch::named) {
        None => (None, None),
        Some(arch @ Some(Arch::Amd64)) => (arch, Some("x86_64-unknown-linux-gnu")),
        Some(arch @ Some(Arch::Arm64)) => (arch, Some("aarch64-unknown-linux-gnu")),
        Some(_) => raise!(t, ValueError, "the architecture must be 'amd64', 'arm64' or None"),
    };
    EMITTING_FOR.set(arch);
    taipan_backend::also_compile_for(triple).map_err(|reason| error!(t, RuntimeError, "{reason}"))
}

pub mod arm64 {
    use taipan_intrinsics::abi::Intrinsic;
    use taipan_ir::{FloatOp, Op, Repr};

    use crate::build::Builder;
    pub use crate::build::emitters::*;
    use crate::reason::Reason;

    /// Every arm64 has an instruction for this, where amd64 has one only with SSE4.1.
    pub fn floor(b: &mut Builder, _: &'static Intrinsic, arguments: &[Argument]) {
        let whole = b.float_op(FloatOp::Floor, &[arguments[0].value]);
        let number = b.emit_checked(Op::FloatToInt, Repr::Int, &[whole], Reason::Range);
        b.finish(Some(number));
    }
}
