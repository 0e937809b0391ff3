//! Inline caches. No cache keeps an object alive: each is guarded by a version that is never used again once what it
//! refers to has changed or died.

mod attribute;
mod global;
mod plan;

pub use plan::forget_plans;

use crate::cursor::{Cursor, Step};
use crate::kind::Kind;
use crate::semantics::name;
use taipan_core::Thread;
use taipan_regcode::Op;

/// Runs a cached form. Once inlined, this is part of the loop's one jump table.
#[inline(always)]
pub fn run<'f>(t: &Thread, at: Cursor<'f>, kind: Kind) -> Step<'f> {
    match kind {
        Kind::LoadGlobal => at.load_global(),
        Kind::LoadBuiltin => at.load_builtin(),
        Kind::StoreGlobal => at.store_global(),
        Kind::LoadInline => at.load_shaped(false),
        Kind::LoadSpilled => at.load_shaped(true),
        Kind::LoadMember => at.load_member(),
        Kind::LoadClassValue => at.load_class_value(false),
        Kind::LoadShapedClassValue => at.load_class_value(true),
        Kind::LoadMethod => at.load_method(false),
        Kind::LoadShapedMethod => at.load_method(true),
        Kind::LoadProperty => at.load_property(t),
        Kind::LoadGetter => at.load_getter(t),
        Kind::LoadFromModule => at.load_from_module(),
        Kind::LoadFromClass => at.load_from_class(false),
        Kind::LoadClassMethod => at.load_from_class(true),
        Kind::LoadSuperMethod => at.load_super_method(),
        Kind::StoreShaped => at.store_shaped(),
        Kind::StoreNew => at.store_new(),
        Kind::StoreMember => at.store_member(),
        _ => Step::Miss,
    }
}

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
