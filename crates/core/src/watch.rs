//! Watchpoints, by which compiled code treats class attributes, globals and functions as constants.
//!
//! The owner of a watched object calls in here before it changes, while the old value is still alive. Nothing here
//! runs Python, but for C's observers, which the API binds to change nothing. Names are told apart by their hashes, so a collision only invalidates more than it had to.

use crate::hooks::Hook;
use crate::{Dict, Function, Global, Header, Str, Type, Value};
use hashbrown::HashMap;
use std::cell::{Cell, RefCell};
use std::rc::Weak;

/// Something that holds only while what it watches is unchanged.
pub trait Dependent {
    fn invalidate(&self);
}

pub enum DictChange {
    Add(Value, Value),
    Rebind(Value, Value),
    Remove(Value),
    /// The dict is empty, and gets the entries of this one.
    Copy(Value),
    Clear,
    Death,
}

/// Told before each change to a dict that has observers.
pub static OBSERVE_DICT: Hook<fn(&Dict, &DictChange)> = Hook::empty();
/// Once installed, it is told before each change to any class.
pub static OBSERVE_CLASS: Hook<fn(&Type)> = Hook::empty();

/// A watched object, or one name in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Subject {
    address: usize,
    name: Option<i64>,
}

impl Subject {
    fn new<T>(object: &T, name: Option<&Str>) -> Self {
        Self { address: std::ptr::from_ref(object) as usize, name: name.map(Str::hash) }
    }

    /// Without a name: the class's life, its bases and all its special methods.
    pub fn class(class: &Type, name: Option<&Str>) -> Self {
        class.info().watched.set(true);
        Self::new(class, name)
    }

    /// Without a key: the dict's life, and changes to all keys at once.
    pub fn dict(dict: &Dict, key: Option<&Str>) -> Self {
        dict.watched().set(true);
        Self::new(dict, key)
    }

    /// The function's code and defaults.
    pub fn function(function: &Function) -> Self {
        function.watched.set(true);
        Self::new(function, None)
    }

    /// The functions that a descriptor wraps.
    pub fn descriptor(descriptor: &Header) -> Self {
        Self::new(descriptor, None)
    }

    pub fn add_dependent(self, dependent: Weak<dyn Dependent>) {
        EPOCH.update(|epoch| epoch + 1);
        forget_unwatched();
        with_point(self, |point| {
            if point.dependents.len() == point.dependents.capacity() {
                point.dependents.retain(|other| other.strong_count() > 0);
            }
            point.dependents.push(dependent);
        });
    }

    /// How often this name has been rebound since its object was first watched.
    pub fn changes(self) -> u32 {
        WATCHED
            .borrow()
            .as_ref()
            .and_then(|all| all.get(&self.address)?.get(&self.name))
            .map_or(0, |point| point.changes)
    }

    fn fire(self, is_rebinding: bool) {
        let dependents = match self.name {
            Some(_) => with_point(self, |point| {
                point.changes = point.changes.saturating_add(is_rebinding.into());
                std::mem::take(&mut point.dependents)
            }),
            None => {
                let points = WATCHED.borrow_mut().as_mut().and_then(|all| all.remove(&self.address));
                points.into_iter().flatten().flat_map(|(_, point)| point.dependents).collect()
            }
        };
        dependents.iter().filter_map(Weak::upgrade).for_each(|dependent| dependent.invalidate());
    }
}

#[derive(Default)]
struct Watchpoint {
    dependents: Vec<Weak<dyn Dependent>>,
    changes: u32,
}

type Watchpoints = HashMap<Option<i64>, Watchpoint>;

static WATCHED: Global<RefCell<Option<HashMap<usize, Watchpoints>>>> = Global::new(RefCell::new(None));

static EPOCH: Global<Cell<u64>> = Global::new(Cell::new(1));

/// Changes whenever anything gains a dependent. Until then, a watchpoint that has fired need not fire again.
#[inline]
pub(crate) fn epoch() -> u64 {
    EPOCH.get()
}

/// Functions and descriptors do not announce their deaths, so their watchpoints go when the table next fills.
fn forget_unwatched() {
    let mut watched = WATCHED.borrow_mut();
    let Some(all) = watched.as_mut().filter(|all| all.len() == all.capacity()) else { return };
    // A point with a name counts changes, and goes with its dict or class.
    let matters = |(name, point): (&Option<i64>, &Watchpoint)| {
        name.is_some() || point.dependents.iter().any(|dependent| dependent.strong_count() > 0)
    };
    all.retain(|_, points| points.iter().any(matters));
    let live = all.len();
    all.reserve(live);
}

fn with_point<R>(subject: Subject, work: impl FnOnce(&mut Watchpoint) -> R) -> R {
    work(
        WATCHED
            .borrow_mut()
            .get_or_insert_default()
            .entry(subject.address)
            .or_default()
            .entry(subject.name)
            .or_default(),
    )
}

/// Called for a class whose `watched` flag is set, when it or a base changes or it dies. `None` stands for any attribute.
pub fn class_will_change(class: &Type, name: Option<&Str>) {
    let is_special = |name: &Str| name.as_ascii().is_some_and(|name| name.starts_with("__") && name.ends_with("__"));
    Subject::new(class, name.filter(|name| !is_special(name))).fire(true);
}

#[cold]
pub(crate) fn announce(dict: &Dict, change: DictChange) {
    if dict.observers().get() != 0 {
        OBSERVE_DICT.get()(dict, &change);
    }
    match &change {
        DictChange::Add(key, _) | DictChange::Rebind(key, _) | DictChange::Remove(key) => {
            dict_will_change(dict, Some(key));
        }
        _ => dict_will_change(dict, None),
    }
}

/// Called for a watched dict before a key is added, rebound or removed. `None` stands for all keys, and for its death.
pub fn dict_will_change(dict: &Dict, key: Option<&Value>) {
    let name = key.and_then(Value::downcast_exact::<Str>);
    crate::types::dict_will_change(dict, name);
    Subject::new(dict, name).fire(name.is_some_and(|name| dict.get_str(name).is_some()));
}

/// Called before a function's code or defaults are replaced.
pub fn function_will_change(function: &Function) {
    if let Some(will_lose_code) = crate::tier::FUNCTION_WILL_CHANGE.installed() {
        will_lose_code(function);
    }
    if function.watched.replace(false) {
        Subject::new(function, None).fire(true);
    }
}

/// Called before a `property`, `classmethod` or `staticmethod` that already has its functions is given others.
pub fn descriptor_will_change(descriptor: &Header) {
    Subject::descriptor(descriptor).fire(true);
}

#[test]
fn watchpoints_that_nothing_depends_on_do_not_pile_up() {
    struct Witness(Cell<bool>);
    impl Dependent for Witness {
        fn invalidate(&self) {
            self.0.set(true);
        }
    }
    let (witness, subject) = (std::rc::Rc::new(Witness(Cell::new(false))), |address| Subject { address, name: None });
    subject(0).add_dependent(std::rc::Rc::<Witness>::downgrade(&witness));
    (1..10_000).for_each(|address| subject(address).add_dependent(Weak::<Witness>::new()));
    assert!(WATCHED.borrow().as_ref().is_some_and(|all| all.len() < 100));
    subject(0).fire(false);
    assert!(witness.0.get());
}
