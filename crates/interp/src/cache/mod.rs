//! Inline caches. No cache keeps an object alive: each is guarded by a version that is never used again once what it
//! refers to has changed or died.

mod attribute;
mod global;
mod plan;
mod superclass;
mod table;

pub use attribute::{State, peek_attribute, poke_attribute};
pub use plan::Form;

use crate::cursor::Cursor;
use crate::kind::Kind;
use crate::semantics::name;
use plan::Access;
use taipan_bytecode::CodeFlags;
use taipan_regcode::Op;

/// Rewrites the instruction into a cached form that applies to its present operands, if there is one.
#[inline(never)]
pub fn specialize(at: Cursor) -> bool {
    let code = &at.frame.code;
    // Most of a module or a class body runs once, so there an instruction first only notes that it has run.
    let is_first_run = || at.form().get() == Kind::Adaptive && at.instruction.guard.replace(1) == 0;
    if !code.flags.contains(CodeFlags::OPTIMIZED) && is_first_run() {
        return false;
    }
    let done = match at.executable().op_at(at.pc()) {
        Op::LoadAttribute { name: index, .. } => table::install(at, name(code, index), Access::Attribute),
        Op::LoadMethod { name: index, .. } => table::install(at, name(code, index), Access::Method),
        Op::StoreAttribute { name: index, .. } => table::install(at, name(code, index), Access::Store),
        Op::LoadSuper { name: index, .. } => superclass::specialize(at, name(code, index)),
        Op::LoadGlobal { name: index, .. } | Op::LoadName { name: index, .. } => {
            global::specialize_load(at, name(code, index))
        }
        Op::StoreGlobal { name: index, .. } | Op::StoreName { name: index, .. } => {
            global::specialize_store(at, name(code, index))
        }
        _ => None,
    };
    done.is_some()
}
