//! Watchers: functions of C that are told of changes to dicts and classes, and of switches between contexts.

use crate::prelude::*;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use taipan_core::watch::{self, DictChange, OBSERVE_CLASS, OBSERVE_DICT};
use taipan_core::weakref::WeakRef;
use taipan_mod_memory::contextvars::OBSERVE_SWITCH;

type DictWatcher = extern "C" fn(event: c_int, dict: Lent, key: Option<Lent>, new: Option<Lent>) -> c_int;
type ClassWatcher = extern "C" fn(class: Lent) -> c_int;
type ContextWatcher = extern "C" fn(event: c_int, context: Lent) -> c_int;

/// The watchers of one kind, by id. A set of them is a byte.
struct Watchers<F> {
    kind: &'static str,
    /// CPython keeps the ids before this for itself.
    first: usize,
    functions: [Cell<Option<F>>; 8],
}

static OF_DICTS: Global<Watchers<DictWatcher>> = Global::new(Watchers::new("dict", 2));
static OF_CLASSES: Global<Watchers<ClassWatcher>> = Global::new(Watchers::new("type", 1));
static OF_CONTEXTS: Global<Watchers<ContextWatcher>> = Global::new(Watchers::new("context", 0));

impl<F: Copy> Watchers<F> {
    const fn new(kind: &'static str, first: usize) -> Self {
        Self { kind, first, functions: [const { Cell::new(None) }; _] }
    }

    fn add(&self, t: &Thread, function: F) -> PyResult<c_int> {
        let Some(id) = (self.first..self.functions.len()).find(|&id| self.functions[id].get().is_none()) else {
            raise!(t, RuntimeError, "no more {} watcher IDs available", self.kind)
        };
        self.functions[id].set(Some(function));
        Ok(id as c_int)
    }

    /// The set of just that watcher.
    fn bit(&self, t: &Thread, id: c_int) -> PyResult<u8> {
        match self.functions.get(id as usize).map(Cell::get) {
            None => raise!(t, ValueError, "Invalid {} watcher ID {id}", self.kind),
            Some(None) => raise!(t, ValueError, "No {} watcher set for ID {id}", self.kind),
            Some(Some(_)) => Ok(1 << id),
        }
    }

    fn clear(&self, t: &Thread, id: c_int) -> PyResult<()> {
        self.bit(t, id).map(|_| self.functions[id as usize].set(None))
    }

    /// A watcher that fails stops nothing. `describe` is given its id.
    fn tell(&self, set: u8, call: impl Fn(F) -> c_int, describe: impl Fn(usize) -> String) {
        let t = Thread::current();
        for (id, function) in self.functions.iter().enumerate().filter(|(id, _)| set >> id & 1 != 0) {
            t.preserving_exception(|| {
                if function.get().is_some_and(|function| call(function) < 0) {
                    let place = t.preserving_exception(|| describe(id));
                    let message = format!("Exception ignored in {place}");
                    exception::write_unraisable(t, Some(&message), None);
                }
            });
        }
    }
}

fn shown(object: &Value) -> String {
    ops::repr(Thread::current(), object).map_or_else(|_| object.type_name().into(), |text| text.to_string())
}

#[export]
fn PyDict_AddWatcher(t: &Thread, function: DictWatcher) -> PyResult<c_int> {
    OBSERVE_DICT.install(dict_will_change);
    OF_DICTS.add(t, function)
}

#[export]
fn PyDict_ClearWatcher(t: &Thread, id: c_int) -> PyResult<()> {
    OF_DICTS.clear(t, id)
}

fn watchable_dict<'a>(t: &Thread, object: &'a Value) -> PyResult<&'a Dict> {
    object.downcast().ok_or_else(|| error!(t, ValueError, "Cannot watch non-dictionary"))
}

#[export]
fn PyDict_Watch(t: &Thread, id: c_int, dict: &Value) -> PyResult<()> {
    let (dict, bit) = (watchable_dict(t, dict)?, OF_DICTS.bit(t, id)?);
    // Compiled code may be storing globals in place.
    if dict.watched().replace(true) && dict.observers().get() == 0 {
        watch::dict_will_change(dict, None);
    }
    dict.observers().update(|set| set | bit);
    Ok(())
}

#[export]
fn PyDict_Unwatch(t: &Thread, id: c_int, dict: &Value) -> PyResult<()> {
    let (dict, bit) = (watchable_dict(t, dict)?, OF_DICTS.bit(t, id)?);
    dict.observers().update(|set| set & !bit);
    Ok(())
}

fn dict_will_change(dict: &Dict, change: &DictChange) {
    const EVENTS: [&str; 6] = ["ADDED", "MODIFIED", "DELETED", "CLONED", "CLEARED", "DEALLOCATED"];
    let (event, key, new) = match change {
        DictChange::Add(key, new) => (0, Some(key), Some(new)),
        DictChange::Rebind(key, new) => (1, Some(key), Some(new)),
        DictChange::Remove(key) => (2, Some(key), None),
        DictChange::Copy(other) => (3, Some(other), None),
        DictChange::Clear if dict.is_empty() => return,
        DictChange::Clear => (4, None, None),
        DictChange::Death => {
            // A watcher may take a reference and release it, which must not free the dict again.
            dict.header().retain();
            (5, None, None)
        }
    };
    let [key, new] = [key, new].map(|value| value.map(Exposed::of));
    let [key, new] = [&key, &new].map(|value| value.as_ref().map(Exposed::lend));
    OF_DICTS.tell(
        dict.observers().get(),
        |watcher| watcher(event as c_int, Lent::object(dict), key, new),
        |_| format!("PyDict_EVENT_{} watcher callback for <dict at {dict:p}>", EVENTS[event]),
    );
}

/// By address, each class that has been watched, and the set of its watchers.
type WatchedClasses = BTreeMap<u64, (Ref<WeakRef>, u8)>;

static WATCHED_CLASSES: Global<RefCell<WatchedClasses>> = Global::new(RefCell::new(BTreeMap::new()));

#[export]
fn PyType_AddWatcher(t: &Thread, function: ClassWatcher) -> PyResult<c_int> {
    OBSERVE_CLASS.install(class_will_change);
    OF_CLASSES.add(t, function)
}

#[export]
fn PyType_ClearWatcher(t: &Thread, id: c_int) -> PyResult<()> {
    OF_CLASSES.clear(t, id)
}

fn change_watchers(t: &Thread, id: c_int, class: &Value, change: fn(u8, u8) -> u8) -> PyResult<()> {
    if !class.is_instance::<Type>() {
        raise!(t, ValueError, "Cannot watch non-type");
    }
    let (bit, reference) = (OF_CLASSES.bit(t, id)?, WeakRef::new(t, class, None)?);
    let mut watched = WATCHED_CLASSES.borrow_mut();
    // An entry may be that of a dead class at the same address.
    let old = watched.get(&class.word()).filter(|(old, _)| old.upgrade().is_some()).map_or(0, |entry| entry.1);
    watched.insert(class.word(), (reference, change(old, bit)));
    Ok(())
}

#[export]
fn PyType_Watch(t: &Thread, id: c_int, class: &Value) -> PyResult<()> {
    change_watchers(t, id, class, |set, bit| set | bit)
}

#[export]
fn PyType_Unwatch(t: &Thread, id: c_int, class: &Value) -> PyResult<()> {
    change_watchers(t, id, class, |set, bit| set & !bit)
}

fn class_will_change(base: &Type) {
    let mut affected = Vec::new();
    WATCHED_CLASSES.borrow_mut().retain(|_, (reference, set)| {
        let Some(class) = reference.upgrade().filter(|_| *set != 0) else { return false };
        if class.downcast::<Type>().is_some_and(|class| class.is_subtype(base)) {
            affected.push((class, *set));
        }
        true
    });
    for (class, set) in affected {
        let describe = |id| format!("type watcher callback #{id} for {}", shown(&class));
        OF_CLASSES.tell(set, |watcher| watcher(Lent::of(&class)), describe);
    }
}

#[export]
fn PyContext_AddWatcher(t: &Thread, function: ContextWatcher) -> PyResult<c_int> {
    OBSERVE_SWITCH.install(context_has_switched);
    OF_CONTEXTS.add(t, function)
}

#[export]
fn PyContext_ClearWatcher(t: &Thread, id: c_int) -> PyResult<()> {
    OF_CONTEXTS.clear(t, id)
}

fn context_has_switched(t: &Thread) {
    const SWITCHED: c_int = 1;
    let context = t.context.get().unwrap_or_default();
    let describe = |_| format!("Py_CONTEXT_SWITCHED watcher callback for {}", shown(&context));
    OF_CONTEXTS.tell(u8::MAX, |watcher| watcher(SWITCHED, Lent::of(&context)), describe);
}
