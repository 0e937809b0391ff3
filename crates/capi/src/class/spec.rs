//! Heap classes that C describes with a `PyType_Spec`.

use super::fields::{Fields, Place, heap, tp};
use super::ready::{ready, ready_all};
use super::{activate, slots};
use crate::descriptor::MemberDefinition;
use crate::prelude::*;
use crate::{allocation, entries, lasting_text, lifetime, utf8};
use taipan_core::BaseObject;
use taipan_core::types::{SlotId, classes_in, flags, most_derived_metaclass};

/// `PyType_Spec`.
#[repr(C)]
struct Spec {
    name: *const c_char,
    /// If negative, how much the class adds to its base.
    basic_size: c_int,
    item_size: c_int,
    flags: c_uint,
    slots: *const SpecSlot,
}

/// `PyType_Slot`.
#[repr(C)]
struct SpecSlot {
    number: c_int,
    value: usize,
}

impl Spec {
    fn slots(&self, t: &Thread) -> PyResult<Vec<(Place, usize)>> {
        let place = |slot: &SpecSlot| {
            slots::numbered(slot.number).ok_or_else(|| error!(t, RuntimeError, "invalid slot offset"))
        };
        // SAFETY: the API ends the array with a zero number.
        let slots = (0..).map(|at| unsafe { &*self.slots.add(at) }).take_while(|slot| slot.number != 0);
        let slots = slots.map(|slot| Ok((place(slot)?, slot.value))).collect::<PyResult<Vec<_>>>()?;
        for (place, name) in [(tp::MEMBERS, "members"), (tp::DOC, "doc")] {
            if slots.iter().filter(|slot| slot.0 == place).count() > 1 {
                raise!(t, SystemError, "Multiple Py_tp_{name} slots are not supported.");
            }
        }
        Ok(slots)
    }
}

/// Where the data that a class adds to this base starts.
fn data_offset(base: &Type) -> usize {
    base.basic_size().next_multiple_of(16)
}

fn bases_of(t: &Thread, given: Option<Borrowed>, slots: &[(Place, usize)]) -> PyResult<Ref<Tuple>> {
    let in_slot = |wanted| slots.iter().find(|&&(place, value)| place == wanted && value != 0);
    // SAFETY: these two slots hold objects.
    let declared = in_slot(tp::BASES).or(in_slot(tp::BASE)).map(|slot| unsafe { Borrowed::from_word(slot.1 as u64) });
    let bases = given.or(declared).unwrap_or(BaseObject::static_type().as_value());
    let wrapped = Tuple::from_slice(std::slice::from_ref(&bases));
    // SAFETY: a header's second word is its class, which a static class has only once it is ready.
    let is_classless = unsafe { (bases.word() as *const usize).add(1).read() } == 0;
    let bases = if is_classless { None } else { bases.downcast().map(Tuple::to_ref) }.unwrap_or(wrapped);
    ready_all(t, &bases)?;
    Ok(bases)
}

#[export]
fn PyType_FromMetaclass(
    t: &Thread,
    metaclass: Option<&'static Type>,
    module: Option<Borrowed>,
    spec: &'static Spec,
    bases: Option<Borrowed>,
) -> PyResult<Ref<Type>> {
    activate();
    if spec.name.is_null() {
        raise!(t, SystemError, "Type spec does not define the name field.");
    }
    let slots = spec.slots(t)?;
    let bases = bases_of(t, bases, &slots)?;
    // SAFETY: the API makes it a string.
    let dotted = unsafe { CStr::from_ptr(spec.name) };
    let name = utf8(dotted.to_bytes())?;
    let is_immutable = u64::from(spec.flags) & flags::IMMUTABLE != 0;
    if let Some(base) = classes_in(&bases).find(|base| is_immutable && !base.has_flag(flags::IMMUTABLE)) {
        raise!(t, TypeError, "Creating immutable type {name} from mutable base {}", base.full_name());
    }
    let metaclass = metaclass.unwrap_or(Type::static_type());
    ready(t, metaclass)?;
    let metaclass = most_derived_metaclass(t, metaclass, bases.as_slice())?;
    if !metaclass.has_flag(flags::TYPE_SUBCLASS) {
        raise!(t, TypeError, "Metaclass '{}' is not a subclass of 'type'.", ops::repr(t, &metaclass.as_value())?);
    }
    if metaclass.slots().has(SlotId::new) && !metaclass.slots().agree(Type::static_type().slots(), SlotId::new) {
        raise!(t, TypeError, "Metaclasses with custom tp_new are not supported.");
    }
    let base = Type::best_base(t, &bases)?;
    let basic_size = basic_size(t, spec, &base)?;
    let (module_name, name) = name.rsplit_once('.').map_or((None, name), |(module, name)| (Some(module), name));

    let class = allocation::instantiate(t, &metaclass)?.into_ref::<Type>().map_err(|_| bad_internal_call())?;
    class.set(tp::FLAGS, (u64::from(spec.flags) | flags::HEAP_TYPE) as usize);
    class.use_own_tables();
    class.set(tp::NAME, lasting_text(dotted).as_ptr() as usize);
    class.set(tp::BASIC_SIZE, basic_size);
    class.set(tp::ITEM_SIZE, spec.item_size as usize);
    for &(place, value) in &slots {
        fill_slot(t, &class, spec, &base, place, value)?;
    }
    let objects = [
        (heap::NAME, Some(name.into())),
        (heap::MODULE, module.map(Borrowed::to_value)),
        (tp::BASE, Some(base.into())),
        (tp::BASES, Some(bases.into())),
    ];
    objects.into_iter().for_each(|(place, object)| class.set(place, object.map_or(0, Value::into_word) as usize));
    class.default_to(tp::DEALLOC, || lifetime::dealloc_subclass as *const () as usize);
    ready(t, &class)?;
    match module_name {
        _ if class.dict().get_str(intern!("__module__")).is_some() => {}
        Some(module) => class.dict().set_str(intern!("__module__"), module.into()),
        None => {
            let message = format!("builtin type {name} has no __module__ attribute");
            exception::warn(t, exception::DeprecationWarning::static_type(), &message, 1)?;
        }
    }
    Ok(class)
}

fn basic_size(t: &Thread, spec: &Spec, base: &Type) -> PyResult<usize> {
    if spec.basic_size >= 0 {
        return Ok(spec.basic_size as usize);
    }
    let has_items_at_end = (base.flags() | u64::from(spec.flags)) & (flags::ITEMS_AT_END | flags::TYPE_SUBCLASS) != 0;
    if base.item_size() != 0 && !has_items_at_end {
        raise!(t, SystemError, "Cannot extend variable-size class without Py_TPFLAGS_ITEMS_AT_END.");
    }
    Ok(data_offset(base) + (spec.basic_size.unsigned_abs() as usize).next_multiple_of(16))
}

/// The docstring and the members are copied, since C need not keep them.
fn fill_slot(t: &Thread, class: &Type, spec: &Spec, base: &Type, place: Place, value: usize) -> PyResult<()> {
    let value = match place {
        tp::BASE | tp::BASES => return Ok(()),
        heap::TOKEN if value == 0 => std::ptr::from_ref(spec) as usize,
        // SAFETY: the API makes it a string.
        tp::DOC if value != 0 => lasting_text(unsafe { CStr::from_ptr(value as *const c_char) }).as_ptr() as usize,
        tp::MEMBERS => {
            let own = (spec.basic_size < 0).then(|| (data_offset(base) as isize, -spec.basic_size as isize));
            // SAFETY: the API ends the array with an entry that has no name.
            let members = unsafe { entries::<MemberDefinition>(value as _) };
            let members = members.map(|member| member.placed_at(t, own)).collect::<PyResult<Vec<_>>>()?;
            for member in &members {
                member.offset_field().inspect(|&field| class.set(field, member.offset as usize));
            }
            MemberDefinition::keep(members) as usize
        }
        _ => value,
    };
    class.set(place, value);
    Ok(())
}

#[export]
fn PyType_FromModuleAndSpec(
    t: &Thread,
    module: Option<Borrowed>,
    spec: &'static Spec,
    bases: Option<Borrowed>,
) -> PyResult<Ref<Type>> {
    PyType_FromMetaclass(t, None, module, spec, bases)
}

#[export]
fn PyType_FromSpecWithBases(t: &Thread, spec: &'static Spec, bases: Option<Borrowed>) -> PyResult<Ref<Type>> {
    PyType_FromMetaclass(t, None, None, spec, bases)
}

#[export]
fn PyType_FromSpec(t: &Thread, spec: &'static Spec) -> PyResult<Ref<Type>> {
    PyType_FromMetaclass(t, None, None, spec, None)
}

#[export]
fn PyObject_GetTypeData(object: *mut u8, class: &'static Type) -> *mut u8 {
    object.wrapping_add(class.base().map_or(0, data_offset))
}

#[export]
fn PyType_GetTypeDataSize(class: &'static Type) -> usize {
    class.basic_size().saturating_sub(class.base().map_or(0, data_offset))
}

#[export]
fn PyObject_GetItemData(t: &Thread, object: Borrowed) -> PyResult<*mut u8> {
    if !object.class().has_flag(flags::ITEMS_AT_END | flags::TYPE_SUBCLASS) {
        raise!(t, TypeError, "type {} does not have Py_TPFLAGS_ITEMS_AT_END", object.type_name());
    }
    Ok((object.word() as usize + object.class().basic_size()) as *mut u8)
}
