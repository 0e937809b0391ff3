//! Inline caches. No cache keeps an object alive: each is guarded by a version that is never used again once what it
//! refers to has changed or died.

mod attribute;
mod global;
mod plan;
mod superclass;
mod table;

use crate::cursor::{Cursor, Step};
use crate::kind::Kind;
use crate::semantics::name;
use attribute::State;
use plan::{Access, Form};
use taipan_core::Thread;
use taipan_regcode::Op;

/// Runs a cached form. Once inlined, this is part of the loop's one jump table.
#[inline(always)]
pub fn run<'f>(t: &Thread, at: Cursor<'f>, kind: Kind) -> Step<'f> {
    match kind {
        Kind::LoadGlobal => at.load_global(),
        Kind::LoadBuiltin => at.load_builtin(),
        Kind::StoreGlobal => at.store_global(),
        Kind::LoadSuper => at.load_super(t),
        Kind::Shared => at.follow_shared(t),
        Kind::LoadInline => at.follow_own(t, Form::Inline, State::Shape),
        Kind::LoadSpilled => at.follow_own(t, Form::Spilled, State::Shape),
        Kind::LoadMember => at.follow_own(t, Form::Member, State::Irrelevant),
        Kind::LoadClassValue => at.follow_own(t, Form::ClassValue, State::Irrelevant),
        Kind::LoadShapedClassValue => at.follow_own(t, Form::ClassValue, State::Shape),
        Kind::LoadMethod => at.follow_own(t, Form::Method, State::Irrelevant),
        Kind::LoadShapedMethod => at.follow_own(t, Form::Method, State::Shape),
        Kind::LoadProperty => at.follow_own(t, Form::Property, State::Irrelevant),
        Kind::LoadGetter => at.follow_own(t, Form::Getter, State::Irrelevant),
        Kind::LoadFromModule => at.follow_own(t, Form::FromModule, State::ModuleKeys),
        Kind::LoadFromClass => at.follow_own(t, Form::FromClass, State::ClassVersion),
        Kind::LoadClassMethod => at.follow_own(t, Form::ClassMethod, State::ClassVersion),
        Kind::StoreShaped => at.follow_own(t, Form::StoreShaped, State::Shape),
        Kind::StoreNew => at.follow_own(t, Form::StoreNew, State::Shape),
        Kind::StoreMember => at.follow_own(t, Form::StoreMember, State::Irrelevant),
        _ => Step::Miss,
    }
}

/// Rewrites the instruction into a cached form that applies to its present operands, if there is one.
#[inline(never)]
pub fn specialize(at: Cursor) -> bool {
    let code = &at.frame.code;
    let done = match at.executable().op_at(at.pc()) {
        Op::LoadAttribute { name: index, .. } => table::install(at, name(code, index), Access::Attribute),
        Op::LoadMethod { name: index, .. } => table::install(at, name(code, index), Access::Method),
        Op::StoreAttribute { name: index, .. } => table::install(at, name(code, index), Access::Store),
        Op::LoadSuper { name: index, .. } => superclass::specialize(at, name(code, index)),
        Op::LoadGlobal { name: index, .. } | Op::LoadName { name: index, .. } => global::specialize_load(at, name(code, index)),
        Op::StoreGlobal { name: index, .. } | Op::StoreName { name: index, .. } => global::specialize_store(at, name(code, index)),
        _ => None,
    };
    done.is_some()
}

pub fn forget_plans(_: &[crate::instruction::Instruction]) {}
