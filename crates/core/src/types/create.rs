//! Makes heap classes.

use super::foreign::allocate_with_members;
use super::{HeapTail, SlotId, TypeInfo, c_name, classes_in, flags};
use crate::descriptor::{ClassMethod, GetSetDescriptor, MemberDescriptor, StaticMethod, Super};
use crate::prelude::*;
use crate::{BaseObject, CellObject, Function, heap, instance, weakref};
use std::cell::Cell;

static LAST_SERIAL: Global<Cell<u64>> = Global::new(Cell::new(0));

pub(super) fn next_serial() -> u64 {
    LAST_SERIAL.set(LAST_SERIAL.get() + 1);
    LAST_SERIAL.get()
}

/// The metaclass, among `metaclass` and those of the bases, that derives from all the others.
pub fn most_derived_metaclass(t: &Thread, metaclass: &Type, bases: &[Value]) -> PyResult<Ref<Type>> {
    let mut winner = metaclass;
    for candidate in bases.iter().map(Value::class) {
        if candidate.is_subtype(winner) {
            winner = candidate;
        } else if !winner.is_subtype(candidate) {
            let rule =
                "the metaclass of a derived class must be a (non-strict) subclass of the metaclasses of all its bases";
            raise!(t, TypeError, "metaclass conflict: {rule}");
        }
    }
    Ok(winner.to_ref())
}

/// The nearest class in the lineage that adds fields.
pub(super) fn solid_base(class: &Type) -> &Type {
    let differs =
        |class: &Type, base: &Type| class.basic_size() != base.basic_size() || class.item_size() != base.item_size();
    class.lineage().find(|class| class.base().is_none_or(|base| differs(class, base))).unwrap_or(class)
}

/// The base whose instances have the fields of all the others'.
pub(super) fn best_base(t: &Thread, bases: &Tuple) -> PyResult<Ref<Type>> {
    let mut best: Option<&Type> = None;
    for base in bases.as_slice() {
        let Some(base) = base.downcast::<Type>() else { raise!(t, TypeError, "bases must be types") };
        if !base.has_flag(flags::BASE_TYPE) {
            raise!(t, TypeError, "type '{}' is not an acceptable base type", base.name());
        }
        let covers = |a: &Type, b: &Type| a.lineage().any(|class| class.is(solid_base(b)));
        match best {
            Some(best) if covers(best, base) => {}
            Some(best) if !covers(base, best) => raise!(t, TypeError, "multiple bases have instance lay-out conflict"),
            _ => best = Some(base),
        }
    }
    Ok(best.unwrap_or(BaseObject::static_type()).to_ref())
}

/// What a class gives its instances beyond what its base does.
#[derive(Default)]
struct Additions {
    slots: Vec<Ref<Str>>,
    dict: bool,
    weak_references: bool,
}

impl Additions {
    fn of(t: &Thread, name: &Str, base: &Type, bases: &Tuple, namespace: &Dict) -> PyResult<Self> {
        let may_add_dict = !base.gives_dict();
        let may_add_weak = !base.supports_weak_references() && base.item_size() == 0;
        let Some(declared) = namespace.get_str(intern!("__slots__")) else {
            return Ok(Self { slots: Vec::new(), dict: may_add_dict, weak_references: may_add_weak });
        };
        let declared = if declared.is_instance::<Str>() { vec![declared] } else { ops::collect(t, &declared)? };
        if !declared.is_empty() && base.item_size() != 0 {
            raise!(t, TypeError, "nonempty __slots__ not supported for subtype of '{}'", base.name());
        }
        let mut added = Self::default();
        for item in &declared {
            let slot = slot_name(t, item)?;
            if slot.equals("__dict__") {
                if std::mem::replace(&mut added.dict, true) || !may_add_dict {
                    raise!(t, TypeError, "__dict__ slot disallowed: we already got one");
                }
            } else if slot.equals("__weakref__") {
                if std::mem::replace(&mut added.weak_references, true) || !may_add_weak {
                    raise!(t, TypeError, "__weakref__ slot disallowed: we already got one");
                }
            } else {
                added.slots.push(mangle(name, slot));
            }
        }
        added.check_conflicts(t, namespace)?;
        added.slots.sort_by(|a, b| a.as_text().chars().cmp(b.as_text().chars()));
        added.dict |= may_add_dict && classes_in(bases).any(Type::gives_dict);
        added.weak_references |= may_add_weak && classes_in(bases).any(Type::supports_weak_references);
        Ok(added)
    }

    fn check_conflicts(&self, t: &Thread, namespace: &Dict) -> PyResult<()> {
        let is_consumed =
            |name: &Str| ["__qualname__", "__classcell__", "__classdictcell__"].iter().any(|it| name.equals(it));
        match self.slots.iter().find(|slot| namespace.get_str(slot).is_some() && !is_consumed(slot)) {
            Some(slot) => raise!(t, ValueError, "'{slot}' in __slots__ conflicts with class variable"),
            None => Ok(()),
        }
    }
}

fn slot_name<'a>(t: &Thread, item: &'a Value) -> PyResult<&'a Str> {
    let Some(name) = item.downcast::<Str>() else {
        raise!(t, TypeError, "__slots__ items must be strings, not '{}'", item.type_name());
    };
    if !taipan_text::unicode::is_identifier(name.as_text()) {
        raise!(t, TypeError, "__slots__ must be identifiers");
    }
    Ok(name)
}

/// A private name, as code inside the class spells it.
fn mangle(class: &Str, name: &Str) -> Ref<Str> {
    let (class, text) = (class.to_string(), name.to_string());
    match class.trim_start_matches('_') {
        class if !class.is_empty() && text.starts_with("__") && !text.ends_with("__") => {
            Str::interned(&format!("_{class}{text}"))
        }
        _ => name.intern(),
    }
}

#[slot(Type, new, "type(*args, **kwargs)")]
fn new(t: &Thread, metaclass: &Type, args: Args) -> PyResult {
    let [name, bases, namespace] = args.positional() else {
        raise!(t, TypeError, "type.__new__() takes exactly 3 arguments ({} given)", args.positional().len());
    };
    fn argument<'a, T: Object>(t: &Thread, value: &'a Value, position: usize) -> PyResult<&'a T> {
        let (wanted, given) = (T::static_type(), if value.is_none() { "None" } else { value.type_name() });
        value.downcast().ok_or_else(|| {
            error!(t, TypeError, "type.__new__() argument {position} must be {}, not {given}", wanted.name())
        })
    }
    let (name, bases, namespace) = (argument(t, name, 1)?, argument::<Tuple>(t, bases, 2)?, argument(t, namespace, 3)?);
    for base in bases.as_slice().iter().filter(|base| !base.is_instance::<Type>()) {
        if ops::find_attribute(t, base, intern!("__mro_entries__"))?.is_some() {
            raise!(t, TypeError, "type() doesn't support MRO entry resolution; use types.new_class()");
        }
    }
    let winner = most_derived_metaclass(t, metaclass, bases.as_slice())?;
    if !winner.is(metaclass)
        && !winner.slots().agree(Type::static_type().slots(), SlotId::new)
        && let Some(new) = winner.slots().new.get()
    {
        return new(t, &winner.as_value(), args);
    }
    Ok(build(t, &winner, name, bases, namespace, args.keywords())?.into())
}

impl Type {
    /// Makes a mutable class, as `type(name, bases, namespace)` does; `name` may have a module in front.
    pub fn create(t: &Thread, name: &str, bases: &[&Type], namespace: &Dict) -> PyResult<Ref<Type>> {
        let (module, name) = name.rsplit_once('.').unwrap_or(("builtins", name));
        let namespace = namespace.copy();
        add_default(&namespace, intern!("__module__"), || module.into());
        let bases = Tuple::from_fn(bases.len(), |at| bases[at].to_value());
        let metaclass = most_derived_metaclass(t, Type::static_type(), bases.as_slice())?;
        build(t, &metaclass, &Str::new(name), &bases, &namespace, Keywords::default())
    }
}

fn build(
    t: &Thread,
    metaclass: &Type,
    name: &Str,
    bases: &Tuple,
    namespace: &Dict,
    keywords: Keywords,
) -> PyResult<Ref<Type>> {
    let bases = if bases.is_empty() { tuple![BaseObject::static_type()] } else { bases.to_ref() };
    let base = best_base(t, &bases)?;
    let dict = Dict::new();
    dict.update(t, &namespace.as_value())?;
    let added = Additions::of(t, name, &base, &bases, &dict)?;
    let class = allocate(t, metaclass, name, &base, &added)?;
    class.bases.set(Some(bases));
    class.dict.set(Some(dict.clone()));
    class.join_bases();
    adopt_namespace(t, &class, &dict)?;
    class.compute_mro(t)?;
    class.modified(None);
    add_descriptors(&class, &base, &dict, &added);
    class.guard_dict(&dict);
    let collection = classes_in(&class.mro()).map(|class| class.flags() & flags::COLLECTION).find(|&flag| flag != 0);
    class.flags.set(class.flags() | collection.unwrap_or(0) | flags::READY);
    class.update_new_class_slots();
    if dict.entries().any(|(key, _)| !key.is_instance::<Str>()) {
        let message = format!("non-string key in the __dict__ of class {}", class.name());
        exception::warn(t, exception::RuntimeWarning::static_type(), &message, 1)?;
    }
    announce_names(t, &class, &dict)?;
    let hook = Super::get_attribute(t, &class, &class.as_value(), intern!("__init_subclass__"))?;
    keywords.with_positional(&[], |args| ops::call(t, &hook, args))?;
    Ok(class)
}

fn allocate(t: &Thread, metaclass: &Type, name: &Str, base: &Type, added: &Additions) -> PyResult<Ref<Type>> {
    let c_name = c_name(t, name)?;
    let basic_size = base.basic_size() + added.slots.len() * size_of::<Value>();
    let mut class_flags = base.flags() & (flags::INHERITED | flags::MANAGED_DICT | flags::MANAGED_WEAKREF);
    class_flags |= flags::HEAP_TYPE | flags::BASE_TYPE | flags::HAVE_GC;
    class_flags |=
        (u64::from(added.dict) * flags::MANAGED_DICT) | (u64::from(added.weak_references) * flags::MANAGED_WEAKREF);
    let has_attributes = class_flags & flags::MANAGED_DICT != 0;
    class_flags |= u64::from(has_attributes && basic_size == size_of::<Header>()) * flags::INLINE_VALUES;

    let storage = base.info().storage.derive(basic_size, has_attributes);
    let mut info = TypeInfo::new(base.info().layout, storage, added.weak_references || base.supports_weak_references());
    info.serial = next_serial();
    info.destroy.set(if base.has_flag(flags::FOREIGN) { base.info().destroy.get() } else { info.storage.destructor() });
    info.slots.inherit(base.slots());
    info.dispatching.set(base.info().dispatching.get());
    let tail = HeapTail {
        c_slot_tables: [const { Cell::new(0) }; _],
        name: Field::new(name.to_ref()),
        slot_names: Tuple::from_fn(added.slots.len(), |at| added.slots[at].to_value()),
        qualname: Field::new(name.to_ref()),
        c_cached_keys: 0,
        module: None,
        c_rest: Default::default(),
    };

    let mut payload = Type::unready();
    payload.header = Header::new();
    let class = match metaclass.has_flag(flags::FOREIGN) {
        true => allocate_with_members(t, metaclass, payload, &tail.slot_names, base.basic_size())?,
        false => heap::allocate_as(metaclass, payload),
    };
    // SAFETY: `heap_class_size` made room for the tail.
    unsafe { class.as_ptr().add(1).cast::<HeapTail>().write(tail) };
    class.info.set(Box::into_raw(Box::new(info)));
    class.flags.set(class_flags);
    class.basic_size.set(basic_size);
    class.item_size.set(base.item_size());
    class.base.set(Some(base.to_ref()));
    class.keep_c_name(c_name);
    Ok(class)
}

fn add_default(dict: &Dict, name: &Str, make: impl FnOnce() -> Value) {
    if dict.get_str(name).is_none() {
        dict.set_str(name, make());
    }
}

/// Acts on the entries that mean something to `type`.
fn adopt_namespace(t: &Thread, class: &Type, dict: &Dict) -> PyResult<()> {
    if let Some(module) = t.frame().and_then(|frame| frame.globals().get_str(intern!("__name__"))) {
        add_default(dict, intern!("__module__"), || module);
    }
    if let Some(qualname) = dict.remove_str(intern!("__qualname__")) {
        match qualname.downcast::<Str>() {
            Some(qualname) => class.set_qualname(qualname),
            None => raise!(t, TypeError, "type __qualname__ must be a str, not {}", qualname.type_name()),
        }
    }
    if let Some(doc) = dict.get_str(intern!("__doc__")).as_ref().and_then(Value::downcast::<Str>) {
        doc.to_str(t)?;
    }
    let plain_function = |name| dict.get_str(name).filter(Value::is_exactly::<Function>);
    if let Some(function) = plain_function(intern!("__new__")) {
        dict.set_str(intern!("__new__"), StaticMethod::new(function).into());
    }
    for name in [intern!("__init_subclass__"), intern!("__class_getitem__")] {
        if let Some(function) = plain_function(name) {
            dict.set_str(name, ClassMethod::new(function).into());
        }
    }
    for (name, contents) in
        [(intern!("__classcell__"), class.to_value()), (intern!("__classdictcell__"), dict.to_value())]
    {
        let Some(cell) = dict.remove_str(name) else { continue };
        match cell.downcast::<CellObject>() {
            Some(cell) => drop(cell.assign(Some(contents))),
            None => {
                raise!(t, TypeError, "{name} must be a nonlocal cell, not {}", ops::repr(t, &cell.class().to_value())?)
            }
        }
    }
    Ok(())
}

fn add_descriptors(class: &Type, base: &Type, dict: &Dict, added: &Additions) {
    for (index, name) in added.slots.iter().enumerate() {
        let offset = base.basic_size() + index * size_of::<Value>();
        // SAFETY: `allocate` made room there, in this class's instances and so in those of its subclasses.
        add_default(dict, name, || unsafe { MemberDescriptor::slot(class, name, offset) }.into());
    }
    if added.dict {
        let doc = "The instance's attributes.";
        let describe =
            || GetSetDescriptor::new(class, "__dict__", doc, instance::get_dict, Some(instance::set_dict)).into();
        add_default(dict, intern!("__dict__"), describe);
    }
    if added.weak_references {
        let first = |_: &Thread, this: &Value| Ok(weakref::references_to(this).first().into());
        let doc = "The first weak reference to the instance.";
        add_default(dict, intern!("__weakref__"), || {
            GetSetDescriptor::new(class, "__weakref__", doc, first, None).into()
        });
    }
    add_default(dict, intern!("__doc__"), Value::none);
    if dict.get_str(intern!("__eq__")).is_some() {
        add_default(dict, intern!("__hash__"), Value::none);
    }
}

/// Calls `__set_name__` on the attributes that have it.
fn announce_names(t: &Thread, class: &Type, dict: &Dict) -> PyResult<()> {
    for (name, value) in dict.entries().collect::<Vec<_>>() {
        let Some(method) = ops::find_special(t, &value, intern!("__set_name__"))? else { continue };
        if method.call(t, &value, Args::new(&[class.to_value(), name.clone()])).is_err() {
            let name = t.preserving_exception(|| ops::repr(t, &name))?;
            let note =
                format!("Error calling __set_name__ on '{}' instance {name} in '{}'", value.type_name(), class.name());
            return Err(exception::add_note(t, &note));
        }
    }
    Ok(())
}
