//! Classes that C code has laid out.
//!
//! Such a class keeps the `Layout` of its built-in base, and C's fields follow that payload. Its instances, and those of
//! its subclasses, are allocated, traced and freed through the slots that C sees, which [`C_RUNTIME`] knows how to call.

use super::create::{best_base, next_serial};
use super::special::SPECIALS;
use super::{SlotId, TypeInfo, builtin, classes_in, flags};
use crate::BaseObject;
use crate::descriptor::Documentation;
use crate::hooks::Hook;
use crate::native::Layout;
use crate::prelude::*;
use std::ptr::NonNull;

pub struct CRuntime {
    pub ready: fn(&Thread, &Type) -> PyResult<()>,
    /// Zeroed room for an instance whose built-in payload has this size, with all that follows the payload ready.
    pub allocate: fn(&Type, payload_size: usize) -> Option<NonNull<u8>>,
    /// What `object.__new__` does.
    pub instantiate: fn(&Thread, &Type) -> PyResult,
    pub destroy: unsafe fn(NonNull<Header>),
    pub trace: fn(&Header, &mut Visitor),
    pub sever: fn(&Header),
    /// Told of any class, so that the slots that C sees can follow.
    pub slots_changed: fn(&Type),
    /// `ops::binary`, which tells C of the operands that die with the operation.
    pub operate_on_temporaries: fn(&Thread, ops::BinaryOp, [&Value; 2], are_dying: [bool; 2]) -> PyResult,
    /// These three act on the state of an extension module.
    pub trace_module: fn(&Module, &mut Visitor),
    pub sever_module: fn(&Module),
    pub drop_module: fn(&Module),
}

/// Installed before C first sees an object.
pub static C_RUNTIME: Hook<&'static CRuntime> = Hook::empty();

/// For instances whose items follow C's fields, and are counted in the word after the header.
static WITH_ITEMS: Layout = Layout { variable_size: Some(size_with_items), ..Layout::of::<BaseObject>(0, 0) };

unsafe fn size_with_items(object: NonNull<Header>) -> usize {
    // SAFETY: the caller passes an object of this layout.
    let (class, count) = unsafe { (object.as_ref().class(), object.add(1).cast::<isize>().read()) };
    class.basic_size() + (count.unsigned_abs() + 1) * class.item_size()
}

/// Allocates a class whose metaclass comes from C. That finds a `PyMemberDef` for each of `__slots__` after its own fields,
/// and may then read the slots of instances directly.
pub(super) fn allocate_with_members(
    t: &Thread,
    metaclass: &Type,
    mut payload: Type,
    names: &Tuple,
    first_offset: usize,
) -> PyResult<Ref<Type>> {
    const OBJECT_MEMBER: usize = 16;
    let describe = |(index, name): (usize, &Str)| {
        Ok([name.to_str(t)?.as_ptr() as usize, OBJECT_MEMBER, first_offset + index * size_of::<Value>(), 0, 0])
    };
    let members = names.as_slice().iter().filter_map(Value::downcast).enumerate().map(describe);
    let members = members.chain([Ok([0; 5])]).collect::<PyResult<Vec<_>>>()?;
    payload.c_size = names.len();
    let class = crate::heap::try_allocate_sized(metaclass, metaclass.basic_size() + size_of_val(&*members), payload);
    let class = class.ok_or_else(|| exception::memory_error(t))?;
    // SAFETY: that room was just asked for. The class keeps the names, and so their UTF-8.
    unsafe {
        class.as_ptr().byte_add(metaclass.basic_size()).cast::<[usize; 5]>().copy_from(members.as_ptr(), members.len())
    };
    Ok(class)
}

impl Type {
    /// The base whose instances have the fields of all the others'.
    pub fn best_base(t: &Thread, bases: &Tuple) -> PyResult<Ref<Type>> {
        best_base(t, bases)
    }

    /// Gives a class from C its hidden part, its place among the subclasses of its bases, and its MRO.
    ///
    /// # Safety
    /// The name, base, bases, dict, flags and sizes must be set, and the names in the tail of a heap class.
    pub unsafe fn adopt(&self, t: &Thread, dict_offset: usize, weakly_referable: bool) -> PyResult<()> {
        // NumPy's `float64` names an abstract class as its base, and has `float` only among its other bases.
        let bases = self.bases();
        let fitting = classes_in(&bases).filter(|base| base.basic_size() <= self.basic_size());
        let base = fitting.chain(self.base()).max_by_key(|base| base.info().layout.basic_size);
        let base = base.expect("the caller has set the base");
        let has_own_items = self.item_size() != 0 && base.item_size() == 0;
        let layout = if has_own_items && base.info().layout.basic_size == size_of::<Header>() {
            &WITH_ITEMS
        } else {
            base.info().layout
        };
        let storage = base.info().storage.derive_in_c(
            self.basic_size(),
            std::ptr::eq(layout, &WITH_ITEMS),
            self.has_flag(flags::MANAGED_DICT),
            dict_offset,
        );
        let info = TypeInfo { serial: next_serial(), ..TypeInfo::new(layout, storage, weakly_referable) };
        info.destroy.set(C_RUNTIME.get().destroy);
        info.slots.inherit(base.slots());
        self.info.set(Box::into_raw(Box::new(info)));
        self.flags.set(self.flags() | base.flags() & flags::INHERITED | flags::FOREIGN | flags::DEFINED_IN_C);
        self.join_bases();
        self.compute_mro(t)?;
        self.guard_dict(&self.dict());
        Ok(())
    }

    /// Some extensions, such as BTrees, hand out classes that they have never made ready.
    #[inline]
    pub(super) fn ensure_ready(&self, t: &Thread) -> PyResult<()> {
        if self.has_info() { Ok(()) } else { (C_RUNTIME.get().ready)(t, self) }
    }

    /// mypyc sets attributes of a class that it has yet to make ready.
    #[cold]
    pub(super) fn store_before_ready(&self, name: &Str, value: Option<Value>) -> Option<Value> {
        let dict = self.dict.get().unwrap_or_else(Dict::new);
        let old = dict.remove_str(name);
        value.into_iter().for_each(|value| dict.set_str(name, value));
        self.dict.set(Some(dict));
        old
    }

    /// Gives the dict a special method for each slot in the set, unless it has one.
    pub fn wrap_slots(&self, set: u64) {
        builtin::add_slot_wrappers(self, &self.dict(), set);
    }

    /// To be called once slots have been written directly.
    pub fn note_written_slots(&self) {
        let mro = self.mro();
        let is_dispatcher = |id: &SlotId| {
            classes_in(&mro).skip(1).any(|base| base.dispatches(*id) && base.slots().agree(self.slots(), *id))
        };
        let slots = SPECIALS.iter().map(|special| special.slot);
        let inherited = slots.filter(is_dispatcher).fold(0, |set, id| set | 1 << id as u32);
        self.info().dispatching.update(|set| set | inherited);
        self.info().named_slots.set(u64::MAX);
        self.classify_attribute_access();
        self.modified(None);
    }

    /// What `tp_doc` says.
    pub fn c_documentation(&self) -> Option<Documentation> {
        // SAFETY: the field is null or a string that lasts as long as the class.
        unsafe { Documentation::from_c(self.short_name(), self.c_slots_to_compare[0].get() as *const _) }
    }
}
