//! Readies the built-in classes. Start-up gives each only its slots, and makes no object.

use super::special::SPECIALS;
use super::{HEAP_CLASS_SIZE, SlotId, TypeInfo, flags, wrap};
use crate::BaseObject;
use crate::descriptor::{
    BuiltinFunction, ClassMethodDescriptor, GetSetDescriptor, MethodDescriptor, StaticMethod, WrapperDescriptor,
};
use crate::instance::Storage;
use crate::native::{CLASSES, ClassDef, Member, Owner, SLOTS, SlotDef};
use crate::prelude::*;

/// Readies every class in `native::CLASSES`, with the slots in `native::SLOTS`.
pub(crate) fn initialize() {
    let mut definitions: Vec<&'static ClassDef> = CLASSES.iter().collect();
    for definition in &definitions {
        let (class, root) = (definition.class.get(), BaseObject::static_type());
        let base = definition.base.map_or(root, |base| base.get());
        class.base.set((!class.is(root)).then(|| base.to_ref()));
    }
    definitions.sort_by_cached_key(|definition| definition.class.get().lineage().count());
    definitions.iter().for_each(|definition| lay_out(definition));
    for SlotDef { class, slot, .. } in SLOTS {
        class.get().slots().install(*slot);
        class.get().info().named_slots.update(|set| set | 1 << slot.id() as u32);
    }
    definitions.iter().for_each(|definition| inherit_slots(definition));
    definitions.iter().for_each(|definition| definition.class.get().classify_attribute_access());
}

fn lay_out(definition: &'static ClassDef) {
    let class = definition.class.get();
    let base = class.base();
    let layout = definition.layout.as_ref().or(base.map(|base| base.info().layout)).expect("`object` has a layout");
    let inherited = base.map_or(0, |base| base.flags() & (flags::INHERITED | flags::COLLECTION));
    let collected = if layout.collected { flags::HAVE_GC } else { 0 };
    class.flags.set(definition.flags | inherited | collected | flags::READY | flags::IMMUTABLE | flags::STATIC_BUILTIN);
    let (payload_size, varies) = match class.has_flag(flags::TYPE_SUBCLASS) {
        true => (HEAP_CLASS_SIZE, false),
        false => (layout.basic_size, layout.variable_size.is_some()),
    };
    let dict_offset = base.and_then(Type::dict_offset).unwrap_or(layout.dict_offset);
    // CPython makes its modules' exceptions as a `class` statement would.
    let is_module_exception =
        base.is_some_and(|base| base.has_flag(flags::EXCEPTION_SUBCLASS)) && definition.name.to_bytes().contains(&b'.');
    let weakly_referable =
        definition.weakref || is_module_exception || base.is_some_and(Type::supports_weak_references);
    let info = TypeInfo::new(layout, Storage::native(payload_size, varies, dict_offset), weakly_referable);
    class.info.set(Box::leak(Box::new(TypeInfo { definition: Some(definition), ..info })));
    class.name.set(definition.name.as_ptr());
    class.basic_size.set(payload_size);
    class.item_size.set(layout.item_size);
}

fn inherit_slots(definition: &ClassDef) {
    let class = definition.class.get();
    let (slots, Some(base)) = (class.slots(), class.base()) else { return };
    // Shutdown looks for finalisers only among the objects that are collected.
    assert!(
        !slots.has(SlotId::finalize) || class.has_flag(flags::HAVE_GC),
        "{} must be declared with `has_finalizer`",
        class.name()
    );
    let unhashable = definition.unhashable || slots.has(SlotId::compare) && !slots.has(SlotId::hash);
    let sealed = base.base().is_none() && !slots.has(SlotId::new) || class.has_flag(flags::DISALLOW_INSTANTIATION);
    slots.inherit(base.slots());
    if unhashable {
        slots.clear(SlotId::hash);
    }
    if sealed {
        slots.clear(SlotId::new);
        class.flags.set(class.flags() | flags::DISALLOW_INSTANTIATION);
    }
}

fn declared_slots(class: &Type) -> impl Iterator<Item = &'static SlotDef> {
    SLOTS.iter().filter(move |slot| slot.class.get().is(class))
}

impl Type {
    /// The parameters that a built-in class's constructor binds.
    pub fn text_signature(&self) -> Option<&'static str> {
        let is_telling = |text: &&str| !text.is_empty() && !text.starts_with("(*args");
        let of = |id| declared_slots(self).filter(|it| it.slot.id() == id).map(|it| it.text_signature).find(is_telling);
        [SlotId::construct, SlotId::init, SlotId::new].into_iter().find_map(of)
    }
}

#[cold]
pub(super) fn fill_dict(class: &Type) -> Ref<Dict> {
    let (members, slots): (Vec<_>, _) = (Owner::of_type(class).members().collect(), class.info().named_slots.get());
    let dict = Dict::with_capacity(members.len() + slots.count_ones() as usize + 1);
    class.dict.set(Some(dict.clone()));
    add_slot_wrappers(class, &dict, slots);
    for member in &members {
        if let Some((name, value)) = describe(class, member, &members) {
            dict.set_str(&Str::interned(name), value);
        }
    }
    if dict.get_str(intern!("__doc__")).is_none() {
        dict.set_str(intern!("__doc__"), class.definition().map(|it| it.doc).filter(|doc| !doc.is_empty()).into());
    }
    class.guard_dict(&dict);
    for member in &members {
        if let Member::ClassInit(complete) = member {
            let t = Thread::current();
            t.preserving_exception(|| {
                if complete(t, &dict).is_err() {
                    exception::write_unraisable(t, Some("Exception ignored while completing"), Some(&class.as_value()));
                }
            });
            class.modified(None);
        }
    }
    dict
}

pub(super) fn add_slot_wrappers(class: &Type, dict: &Dict, declared: u64) {
    for special in SPECIALS.iter().filter(|special| declared >> special.slot as u32 & 1 != 0) {
        let Some(function) = class.slots().function(special.slot) else { continue };
        if dict.get_str(special.name()).is_some() {
            continue;
        } else if special.slot == SlotId::new {
            dict.set_str(special.name(), BuiltinFunction::new(&wrap::NEW, class.to_value()).into());
        } else if special.is_wrapped() {
            dict.set_str(special.name(), WrapperDescriptor::new(class, special, function).into());
        }
    }
    if !class.slots().has(SlotId::hash) && dict.get_str(intern!("__hash__")).is_none() {
        dict.set_str(intern!("__hash__"), Value::none());
    }
}

/// The entry that a declaration gets in its class's dict.
fn describe(class: &Type, member: &'static Member, all: &[&'static Member]) -> Option<(&'static str, Value)> {
    Some(match member {
        Member::Method(function) => (function.name, MethodDescriptor::new(class, function).into()),
        Member::ClassMethod(function) => (function.name, ClassMethodDescriptor::new(class, function).into()),
        Member::StaticMethod(function) => {
            let callable = BuiltinFunction::static_method(function, class);
            (function.name, StaticMethod::new(callable.into()).into())
        }
        Member::Getter { name, doc, get } => {
            let set = all.iter().find_map(|other| match other {
                Member::Setter { name: other, set } if other == name => Some(*set),
                _ => None,
            });
            (name, GetSetDescriptor::new(class, name, doc, *get, set).into())
        }
        _ => return None,
    })
}
