//! Inline caches. No cache keeps an object alive: each is guarded by a version that is never used again once what it
//! refers to has changed or died.

mod attribute;
mod global;
mod plan;

pub use plan::forget_plans;

use crate::cursor::Cursor;
use crate::semantics::name;
use taipan_regcode::Op;

/// Rewrites the instruction into a cached form that applies to its present operands, if there is one.
#[inline(never)]
pub fn specialize(at: Cursor) -> bool {
    let known = at.instruction.kind.get().follows_plan().then(|| plan::recall(at)).flatten();
    known.unwrap_or_else(|| specialize_afresh(at))
}

#[inline(never)]
fn specialize_afresh(at: Cursor) -> bool {
    let code = &at.frame.code;
    let done = match at.executable().op_at(at.pc()) {
        Op::LoadAttribute { name: index, .. } => plan::install(at, name(code, index), plan::Access::Attribute),
        Op::LoadMethod { name: index, .. } => plan::install(at, name(code, index), plan::Access::Method),
        Op::StoreAttribute { name: index, .. } => plan::install(at, name(code, index), plan::Access::Store),
        Op::LoadSuper { name: index, .. } => attribute::specialize_super(at, name(code, index)),
        Op::LoadGlobal { name: index, .. } | Op::LoadName { name: index, .. } => global::specialize_load(at, name(code, index)),
        Op::StoreGlobal { name: index, .. } | Op::StoreName { name: index, .. } => global::specialize_store(at, name(code, index)),
        _ => None,
    };
    done.is_some()
}
