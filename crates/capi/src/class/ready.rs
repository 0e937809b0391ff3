//! `PyType_Ready`: turns a struct that C has filled in into a class.

use super::fields::{Fields, heap, tp};
use super::inheritance::{inherit_behaviour, inherit_layout};
use super::{activate, into_c, slots};
use crate::descriptor::{GetSetDefinition, MemberDefinition};
use crate::function::{MethodDefinition, method_flags};
use crate::prelude::*;
use crate::thunk::Thunk;
use crate::{entries, utf8};
use taipan_core::BaseObject;
use taipan_core::types::flags;

/// `class` may have no class of its own yet.
pub fn ready(t: &Thread, class: &Type) -> PyResult<()> {
    activate();
    if class.has_flag(flags::READY | flags::READYING) {
        return Ok(());
    }
    class.switch_flag(flags::READYING, true);
    let outcome = link(t, class).and_then(|base| complete(t, class, &base));
    class.switch_flag(flags::READYING, false);
    class.switch_flag(flags::READY, outcome.is_ok());
    outcome
}

#[export]
fn PyType_Ready(t: &Thread, class: &'static Type) -> PyResult<()> {
    ready(t, class)
}

fn owned(object: impl Into<Value>) -> usize {
    Exposed::new(object.into()).into_boxed().into_word() as usize
}

/// Fills in the fields that hold objects, and returns the base.
fn link(t: &Thread, class: &Type) -> PyResult<Ref<Type>> {
    if class.get(tp::NAME) == 0 {
        raise!(t, SystemError, "Type does not define the tp_name field.");
    }
    // SAFETY: the API makes it a string.
    utf8(unsafe { CStr::from_ptr(class.get(tp::NAME) as *const c_char) }.to_bytes())?;
    if !class.is_heap() {
        class.switch_flag(flags::IMMUTABLE, true);
        class.header().make_immortal();
    } else if class.header().is_immortal() {
        // Cython has a static class pass for one on the heap while it is made ready, so that it may have several bases.
        class.switch_flag(flags::HEAP_TYPE, false);
    } else {
        class.default_to(heap::NAME, || owned(class.name()));
        class.default_to(heap::QUALNAME, || owned(class.name_object()));
        class.default_to(heap::SLOTS, || owned(Tuple::empty()));
    }
    class.default_to(tp::BASE, || owned(BaseObject::static_type()));
    let base = class.base().ok_or_else(bad_internal_call)?;
    ready(t, base)?;
    // SAFETY: a header's second word is its class, which C may leave for this function to fill.
    unsafe {
        if std::ptr::from_ref(class).cast::<usize>().add(1).read_volatile() == 0 {
            class.header().set_class(base.class());
        }
    }
    ready(t, class.class())?;
    class.default_to(tp::BASES, || owned(tuple![base]));
    class.default_to(tp::DICT, || owned(Dict::new()));
    ready_all(t, &class.bases())?;
    Ok(base.to_ref())
}

/// Readies the classes in a tuple, each of which may have no class of its own yet.
pub fn ready_all(t: &Thread, bases: &Tuple) -> PyResult<()> {
    bases.as_slice().iter().try_for_each(|base| {
        // SAFETY: C's tuples hold pointers, and an object with no class can only be a static class.
        let classless =
            base.header().filter(|&it| unsafe { std::ptr::from_ref(it).cast::<usize>().add(1).read_volatile() } == 0);
        // SAFETY: as above.
        let class = classless.map(|it| unsafe { &*std::ptr::from_ref(it).cast::<Type>() }).or_else(|| base.downcast());
        ready(t, class.ok_or_else(|| error!(t, TypeError, "bases must be types"))?)
    })
}

fn complete(t: &Thread, class: &Type, base: &Type) -> PyResult<()> {
    let own_slots = slots::filled_in_c(class);
    inherit_layout(class, base);
    let name = class.name();
    // mypyc gives a class that adds no fields the size of a header, whatever its base.
    if class.basic_size() == size_of::<Header>() {
        class.set(tp::BASIC_SIZE, base.basic_size());
    }
    if class.basic_size() < base.basic_size() {
        let (size, base, least) = (class.basic_size(), base.name(), base.basic_size());
        raise!(t, TypeError, "tp_basicsize for type '{name}' ({size}) is too small for base '{base}' ({least})");
    }
    if class.has_flag(flags::HAVE_GC) && class.get(tp::TRAVERSE) == 0 {
        raise!(t, SystemError, "type {name} has the Py_TPFLAGS_HAVE_GC flag but has no traverse function");
    }
    let dict_offset = (class.get(tp::DICT_OFFSET) as isize).max(0) as usize;
    // SAFETY: `link` and `inherit_layout` have set all that it needs.
    unsafe { class.adopt(t, dict_offset, class.get(tp::WEAK_LIST_OFFSET) != 0) }?;
    // The wrappers stand for the class's own slots. `__hash__` is `None` only if none is inherited either.
    let inherited_hash = class.slots().hash.get();
    slots::read_c_slots(class);
    if class.get(tp::HASH) == 0 {
        class.slots().hash.set(inherited_hash.or(BaseObject::static_type().slots().hash.get()));
    }
    class.wrap_slots(own_slots);
    add_descriptors(t, class)?;
    inherit_behaviour(class, base);
    slots::read_c_slots(class);
    class.wrap_slots(0);
    let makes_instances_in_c = class.get(tp::NEW) != 0 && Thunk::at(class.get(tp::NEW)).is_none();
    if makes_instances_in_c && class.has_type_call() && class.class().has_flag(flags::IMMUTABLE) {
        class.slots().construct.set(Some(into_c::construct));
    }
    class.note_written_slots();
    Ok(())
}

fn add_descriptors(t: &Thread, class: &Type) -> PyResult<()> {
    let dict = class.dict();
    let add = |name: &str, value: Value, replaces: bool| {
        let name = Str::interned(name);
        if replaces || dict.get_str(&name).is_none() {
            dict.set_str(&name, value);
        }
    };
    // SAFETY: the API ends each of these arrays with an entry that has no name, and they outlive the class.
    let (methods, members, getsets) = unsafe {
        (
            entries::<MethodDefinition>(class.get(tp::METHODS) as _),
            entries::<MemberDefinition>(class.get(tp::MEMBERS) as _),
            entries::<GetSetDefinition>(class.get(tp::GETSET) as _),
        )
    };
    for method in methods {
        add(method.name()?, method.describe(t, class)?, method.flags & method_flags::COEXIST != 0);
    }
    for member in members.filter(|member| !class.is_heap() || member.offset_field().is_none()) {
        add(member.name()?, member.describe(t, class)?.into(), false);
    }
    for getset in getsets {
        add(getset.name()?, getset.describe(class)?.into(), false);
    }
    add("__doc__", class.c_documentation().map(|found| found.text).into(), false);
    Ok(())
}

/// C may have written to the dict or to the slots.
#[export]
fn PyType_Modified(class: &'static Type) {
    if class.has_flag(flags::DEFINED_IN_C) && class.has_flag(flags::READY) && slots::read_c_slots(class) {
        class.note_written_slots();
    } else if class.has_info() {
        class.modified(None);
    }
}
