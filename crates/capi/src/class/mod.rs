//! Classes as C sees them.
//!
//! Every class has two sets of slots: the runtime's, which take tagged values, and those of `PyTypeObject`. Once
//! [`activate`] has run they are kept in step. A slot that one side wrote is a thunk on the other, or the original
//! function again if it was a thunk already.

pub(crate) mod fields;
mod from_c;
mod inheritance;
mod into_c;
mod queries;
mod ready;
mod slots;
mod spec;

pub(crate) use into_c::{construct_from, vectorcall_of};
pub use queries::PyType_GetSlot;
pub use ready::ready;
pub(crate) use slots::notice_overwritten_slots;

use crate::descriptor::MemberDefinition;
use crate::prelude::*;
use crate::{allocation, lifetime, module, temporaries};
use fields::{Fields, tp};
use taipan_core::BaseObject;
use taipan_core::structseq::StructSeq;
use taipan_core::types::{C_RUNTIME, CRuntime, flags};

static RUNTIME: CRuntime = CRuntime {
    ready,
    allocate: allocation::room_for_payload,
    instantiate: allocation::instantiate,
    destroy: lifetime::destroy,
    trace: lifetime::trace,
    sever: lifetime::sever,
    slots_changed: show_to_c,
    operate_on_temporaries: temporaries::operate,
    trace_module: module::trace,
    sever_module: module::sever,
    drop_module: module::release,
};

/// Fills in the variables in which C reads the runtime's settings.
pub static PUBLISH_SETTINGS: taipan_core::hooks::Hook<fn(&Thread)> = taipan_core::hooks::Hook::empty();

/// Fills in what C reads of every class, which must be done before C sees an object. A program that loads no extension
/// never pays for it.
#[inline]
pub fn activate() {
    if C_RUNTIME.installed().is_none() {
        show_all_to_c();
    }
}

#[cold]
fn show_all_to_c() {
    C_RUNTIME.install(&RUNTIME);
    // Compiled code may have assumed that no small number is boxed.
    taipan_core::Int::static_type().modified(None);
    let mut pending = vec![BaseObject::static_type().to_ref()];
    while let Some(class) = pending.pop() {
        show_to_c(&class);
        pending.extend(class.subclasses().into_iter().filter(|it| it.base().is_some_and(|base| base.is(&class))));
    }
    let t = Thread::current();
    t.preserving_exception(|| PUBLISH_SETTINGS.get()(t));
}

fn show_to_c(class: &Type) {
    if class.get(tp::DEALLOC) == 0 {
        furnish(class);
    }
    if class.get(tp::MEMBERS) == 0
        && class.has_flag(flags::TUPLE_SUBCLASS)
        && let Some(definition) = StructSeq::find(class)
    {
        class.set(tp::MEMBERS, MemberDefinition::of_items(definition) as usize);
    }
    slots::write_c_slots(class);
}

/// Fills in the fields of one of the runtime's own classes that never change.
fn furnish(class: &Type) {
    drop((class.bases(), class.mro()));
    lifetime::furnish(class);
    if class.is_heap() {
        class.use_own_tables();
    }
    let inherited = |place| class.base().map_or(0, |base| base.get(place));
    class.set(tp::VECTORCALL_OFFSET, inherited(tp::VECTORCALL_OFFSET));
    let is_managed = class.has_flag(flags::MANAGED_DICT);
    class.set(tp::DICT_OFFSET, if is_managed { fields::MANAGED_DICT_OFFSET } else { class.dict_offset().unwrap_or(0) });
    match inherited(tp::WEAK_LIST_OFFSET) {
        0 if class.supports_weak_references() => class.set(tp::WEAK_LIST_OFFSET, fields::MANAGED_WEAK_OFFSET),
        offset => class.set(tp::WEAK_LIST_OFFSET, offset),
    }
}
