//! `_abc`: the registries and caches of abstract base classes.

use crate::decorator::is_abstract;
use hashbrown::HashMap;
use std::cell::{Cell, OnceCell, RefCell};
use taipan_core::prelude::*;
use taipan_core::set::FrozenSet;
use taipan_core::types::{AttributeAccess, flags};
use taipan_core::weakref::WeakRef;
use taipan_core::{Code, Function, Set};

native_module!(ABC, "_abc", "The bookkeeping behind the abc module. Use that instead.");

/// Counts registrations, each of which may make an earlier "no" wrong.
static REGISTRATIONS: Global<Cell<u64>> = Global::new(Cell::new(0));

/// The code of `ABCMeta.__instancecheck__`, and the function of this module to which it only passes its arguments on.
type StandardCheck = (Ref<Code>, Value);

static STANDARD_CHECK: Global<OnceCell<Option<StandardCheck>>> = Global::new(OnceCell::new());

/// Classes by their serial numbers. An entry whose class has died goes when the table next fills.
#[derive(Default)]
struct WeakClasses(RefCell<HashMap<u64, Ref<WeakRef>>>);

impl WeakClasses {
    fn contains(&self, class: &Value) -> bool {
        class.downcast().is_some_and(|class: &Type| self.0.borrow().contains_key(&class.serial()))
    }

    fn insert(&self, t: &Thread, class: &Type) -> PyResult<()> {
        let (entry, mut table) = (WeakRef::new(t, &class.as_value(), None)?, self.0.borrow_mut());
        if table.len() == table.capacity() {
            table.retain(|_, entry| entry.upgrade().is_some());
            let live = table.len();
            table.reserve(live);
        }
        table.insert(class.serial(), entry);
        Ok(())
    }

    fn classes(&self) -> Vec<Value> {
        self.0.borrow().values().filter_map(|entry| entry.upgrade()).collect()
    }

    fn clear(&self) {
        self.0.borrow_mut().clear();
    }

    fn to_set(&self, t: &Thread) -> PyResult<Ref<Set>> {
        let set = Set::new();
        self.classes().iter().try_for_each(|class| set.add(t, WeakRef::new(t, class, None)?.into()))?;
        Ok(set)
    }
}

/// What an abstract base class knows about its subclasses.
#[class("_abc._abc_data")]
#[derive(Default)]
struct Knowledge {
    header: Header,
    #[untraced]
    registered: WeakClasses,
    #[untraced]
    subclasses: WeakClasses,
    /// Good as long as `registrations_seen` is up to date.
    #[untraced]
    strangers: WeakClasses,
    registrations_seen: Cell<u64>,
}

#[slot(Knowledge, new, "_abc_data()")]
fn new_knowledge(_class: &Type) -> Ref<Knowledge> {
    Knowledge { registrations_seen: Cell::new(REGISTRATIONS.get()), ..Knowledge::default() }.allocate()
}

impl Knowledge {
    fn of(t: &Thread, class: &Value) -> PyResult<Ref<Self>> {
        let found = ops::get_attribute(t, class, intern!("_abc_impl"))?;
        found.into_ref().map_err(|_| error!(t, TypeError, "_abc_impl is set to a wrong type"))
    }

    fn is_stranger(&self, class: &Value) -> bool {
        self.registrations_seen.get() == REGISTRATIONS.get() && self.strangers.contains(class)
    }

    /// Whether the class is a subclass, if that has been worked out before.
    fn recall(&self, class: &Value) -> Option<bool> {
        let is_subclass = self.subclasses.contains(class);
        (is_subclass || self.is_stranger(class)).then_some(is_subclass)
    }
}

/// The first abstract class is `abc.ABC`, which is made before any program could have changed its metaclass.
fn standard_check_of(first: &Value) -> Option<StandardCheck> {
    let check = first.class().lookup(intern!("__instancecheck__"))?.into_ref::<Function>().ok()?;
    check.module.get().downcast::<Str>().filter(|module| module.equals("abc"))?;
    Some((check.code(), check.globals.get_str(intern!("_abc_instancecheck"))?))
}

#[hook(ops::RECALL_INSTANCE_CHECK)]
fn recall_instance_check(check: &Function, class: &Type, object: &Value) -> Option<bool> {
    let ((code, native), metaclass, name) = (STANDARD_CHECK.get()?.as_ref()?, class.class(), intern!("_abc_impl"));
    let is_plain = check.code().as_ptr() == code.as_ptr()
        && check.globals.get_str(intern!("_abc_instancecheck"))?.is(native)
        && object.class().reports_own_class()
        && metaclass.attribute_access() == AttributeAccess::Class
        && metaclass.locate(name).is_none();
    is_plain.then(|| class.lookup(name))??.downcast_exact::<Knowledge>()?.recall(&object.class().as_value())
}

/// Set up a new abstract base class.
#[function(ABC, "_abc_init(self, /)")]
fn init(t: &Thread, this: &Value) -> PyResult<()> {
    STANDARD_CHECK.get_or_init(|| standard_check_of(this));
    let names = FrozenSet::from_items(t, &abstract_names(t, this)?)?;
    ops::set_attribute(t, this, intern!("__abstractmethods__"), &names.into())?;
    ops::set_attribute(t, this, intern!("_abc_impl"), &new_knowledge(Knowledge::static_type()).into())?;
    let Some(class) = this.downcast::<Type>().filter(|class| class.is_heap()) else { return Ok(()) };
    if let Some(declared) = class.store(intern!("__abc_tpflags__"), None).and_then(|it| it.as_small()) {
        let collection = declared as u64 & flags::COLLECTION;
        if collection == flags::COLLECTION {
            raise!(t, TypeError, "__abc_tpflags__ cannot be both Py_TPFLAGS_SEQUENCE and Py_TPFLAGS_MAPPING");
        }
        class.set_flags(collection, collection);
    }
    Ok(())
}

fn abstract_names(t: &Thread, class: &Value) -> PyResult<Vec<Value>> {
    let (mut names, own) = (Vec::new(), Dict::new());
    own.update(t, &ops::get_attribute(t, class, intern!("__dict__"))?)?;
    for (name, value) in own.entries() {
        if is_abstract(t, &value)? {
            names.push(name);
        }
    }
    for base in ops::collect(t, &ops::get_attribute(t, class, intern!("__bases__"))?)? {
        let Some(inherited) = ops::find_attribute(t, &base, intern!("__abstractmethods__"))? else { continue };
        for name in ops::collect(t, &inherited)? {
            if let Some(value) = ops::find_attribute(t, class, ops::attribute_name(t, &name)?)?
                && is_abstract(t, &value)?
            {
                names.push(name);
            }
        }
    }
    Ok(names)
}

/// Make a class count as a subclass of an abstract one.
#[function(ABC, "_abc_register(self, subclass, /)")]
fn register(t: &Thread, this: &Value, subclass: &Value) -> PyResult {
    let Some(class) = subclass.downcast::<Type>() else { raise!(t, TypeError, "Can only register classes") };
    if ops::is_subclass(t, subclass, this)? {
        return Ok(subclass.clone());
    }
    if ops::is_subclass(t, this, subclass)? {
        raise!(t, RuntimeError, "Refusing to create an inheritance cycle");
    }
    Knowledge::of(t, this)?.registered.insert(t, class)?;
    REGISTRATIONS.set(REGISTRATIONS.get() + 1);
    let collection = this.downcast::<Type>().map_or(0, |this| this.flags() & flags::COLLECTION);
    let mut pending = vec![class.to_ref()];
    while let Some(class) = pending.pop().filter(|_| collection != 0) {
        if !class.has_flag(flags::IMMUTABLE) && class.flags() & flags::COLLECTION != collection {
            class.set_flags(flags::COLLECTION, collection);
            pending.extend(class.subclasses());
        }
    }
    Ok(subclass.clone())
}

/// Tell whether an object is an instance of an abstract class.
#[function(ABC, "_abc_instancecheck(self, instance, /)")]
fn instance_check(t: &Thread, this: &Value, instance: &Value) -> PyResult {
    let (known, real) = (Knowledge::of(t, this)?, instance.class().to_value());
    let claimed = match instance.class().reports_own_class() {
        true => real.clone(),
        false => ops::find_attribute(t, instance, intern!("__class__"))?.unwrap_or_else(|| real.clone()),
    };
    if known.subclasses.contains(&claimed) {
        return Ok(true.into());
    }
    if claimed.is(&real) && known.is_stranger(&real) {
        return Ok(false.into());
    }
    let outcome = call_method!(t, this, "__subclasscheck__", &claimed)?;
    if claimed.is(&real) || ops::truth(t, &outcome)? {
        Ok(outcome)
    } else {
        call_method!(t, this, "__subclasscheck__", real)
    }
}

/// Tell whether a class counts as a subclass of an abstract one.
#[function(ABC, "_abc_subclasscheck(self, subclass, /)")]
fn subclass_check(t: &Thread, this: &Value, subclass: &Value) -> PyResult<bool> {
    let Some(class) = subclass.downcast::<Type>() else { raise!(t, TypeError, "issubclass() arg 1 must be a class") };
    let known = Knowledge::of(t, this)?;
    if let Some(is_subclass) = known.recall(subclass) {
        return Ok(is_subclass);
    }
    if known.registrations_seen.replace(REGISTRATIONS.get()) != REGISTRATIONS.get() {
        known.strangers.clear();
    }
    let verdict = call_method!(t, this, "__subclasshook__", subclass)?;
    let is_subclass = match verdict.as_bool() {
        Some(verdict) => verdict,
        None if !verdict.is_not_implemented() => {
            raise!(t, AssertionError, "__subclasshook__ must return either False, True, or NotImplemented")
        }
        None if this.downcast().is_some_and(|this| class.is_subtype(this)) => true,
        None => known.registered.contains(subclass) || derives_indirectly(t, this, &known, subclass)?,
    };
    if is_subclass { &known.subclasses } else { &known.strangers }.insert(t, class)?;
    Ok(is_subclass)
}

/// Asks the registered classes, and then the real subclasses.
fn derives_indirectly(t: &Thread, this: &Value, known: &Knowledge, class: &Value) -> PyResult<bool> {
    let derives_from_any =
        |bases: Vec<Value>| bases.iter().try_fold(false, |found, base| Ok(found || ops::is_subclass(t, class, base)?));
    if derives_from_any(known.registered.classes())? {
        return Ok(true);
    }
    match call_method!(t, this, "__subclasses__")?.downcast::<List>() {
        Some(subclasses) => derives_from_any(subclasses.to_vec()),
        None => raise!(t, TypeError, "__subclasses__() must return a list"),
    }
}

/// Copy a class's registry, its two caches and the version of the negative one, for debugging.
#[function(ABC, "_get_dump(self, /)")]
fn dump(t: &Thread, this: &Value) -> PyResult<Ref<Tuple>> {
    let known = Knowledge::of(t, this)?;
    Ok(tuple![
        known.registered.to_set(t)?,
        known.subclasses.to_set(t)?,
        known.strangers.to_set(t)?,
        known.registrations_seen.get()
    ])
}

/// Forget the classes that were registered with this one.
#[function(ABC, "_reset_registry(self, /)")]
fn reset_registry(t: &Thread, this: &Value) -> PyResult<()> {
    Knowledge::of(t, this).map(|known| known.registered.clear())
}

/// Forget the answers that a class has given.
#[function(ABC, "_reset_caches(self, /)")]
fn reset_caches(t: &Thread, this: &Value) -> PyResult<()> {
    Knowledge::of(t, this).map(|known| [&known.subclasses, &known.strangers].into_iter().for_each(WeakClasses::clear))
}

/// A value that changes whenever any class is registered with any abstract class.
#[function(ABC, "get_cache_token()")]
fn cache_token() -> u64 {
    REGISTRATIONS.get()
}
