//! Version numbers, and the cache of searches along the MRO that they validate.
//!
//! A class gets a version only if all its bases can. The cache holds addresses inside the classes' dicts, which are good as
//! long as the entry's version is some class's, because a class loses its version before its dict's keys change.

use super::{SlotId, classes_in, flags};
use crate::prelude::*;
use crate::{GlobalTable, watch};
use hashbrown::HashMap;
use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

const CACHE_SIZE: usize = 4096;
const LONGEST_CACHED_NAME: usize = 100;

struct Entry {
    version: Cell<u32>,
    name: Field<Option<Ref<Str>>>,
    place: Cell<Option<NonNull<Value>>>,
}

static CACHE: GlobalTable<Entry, CACHE_SIZE> =
    GlobalTable::new(|| Entry { version: Cell::new(0), name: Field::empty(), place: Cell::new(None) });
static LAST_VERSION: Global<Cell<u32>> = Global::new(Cell::new(0));

/// The class, name and watch epoch of recent rebindings, so that a counter in a class does not visit all its subclasses
/// each time.
static ANNOUNCED: Global<[Cell<(u64, i64, u64)>; 64]> = Global::new([const { Cell::new((0, 0, 0)) }; 64]);

#[inline(always)]
fn entry_for(version: u32, name: &Str) -> &'static Entry {
    &CACHE[(version as usize ^ std::ptr::from_ref(name) as usize >> 4) % CACHE_SIZE]
}

/// Whether neither value is a descriptor, and the new one can become one only if the old one could have.
#[inline]
pub fn is_mere_rebinding(old: &Value, new: &Value) -> bool {
    let is_data = |class: &Type| {
        !class.slots().has(SlotId::descriptor_get)
            && !class.slots().has(SlotId::descriptor_set)
            && !class.has_flag(flags::METHOD_DESCRIPTOR)
    };
    let (old, new) = (old.class(), new.class());
    is_data(old) && is_data(new) && (new.has_flag(flags::IMMUTABLE) || !old.has_flag(flags::IMMUTABLE))
}

/// The class that each class dict belongs to, by the dict's address.
type Owners = HashMap<u64, NonNull<Type>>;

static OWNERS: Global<RefCell<Option<Owners>>> = Global::new(RefCell::new(None));

/// Called before a watched dict changes. C code and the collector's introspection can write to a class's dict directly.
pub fn dict_will_change(dict: &Dict, key: Option<&Str>) {
    let owner = OWNERS.borrow().as_ref().and_then(|owners| owners.get(&dict.as_value().word()).copied());
    // SAFETY: a class leaves the table when it dies.
    owner.inspect(|class| unsafe { class.as_ref() }.modified(key));
}

impl Type {
    /// From now on, writing to the dict directly costs the class its version.
    pub(super) fn guard_dict(&self, dict: &Dict) {
        dict.watched().set(true);
        OWNERS.borrow_mut().get_or_insert_default().insert(dict.as_value().word(), NonNull::from(self));
    }

    pub(super) fn release_dict(&self) {
        if let (Some(dict), Some(owners)) = (self.dict.get(), OWNERS.borrow_mut().as_mut()) {
            owners.remove(&dict.as_value().word());
        }
    }

    /// Assigns a version if there is none. Zero if the class cannot be cached.
    pub fn ensure_version(&self) -> u32 {
        if self.version() != 0 || !self.info().cacheable.get() {
            return self.version();
        }
        let bases_have_versions = match self.is_heap() {
            true => self.mro.is_set() && classes_in(&self.bases()).all(|base| base.ensure_version() != 0),
            false => self.base().is_none_or(|base| base.ensure_version() != 0),
        };
        if let Some(version) = LAST_VERSION.get().checked_add(1).filter(|_| bases_have_versions) {
            LAST_VERSION.set(version);
            self.version.set(version);
        }
        self.version()
    }

    /// Announces that an attribute of this class, or anything about it, is about to change.
    pub fn modified(&self, name: Option<&Str>) {
        self.tell_observers();
        self.for_each_descendant(&mut |class| class.lose_version(name));
    }

    /// Announces a change that subclasses do not share.
    pub(crate) fn modified_alone(&self) {
        self.lose_version(None);
    }

    /// This comes first, since they may look attributes up.
    #[inline]
    fn tell_observers(&self) {
        watch::OBSERVE_CLASS.installed().inspect(|observe| observe(self));
    }

    fn lose_version(&self, name: Option<&Str>) {
        self.tell_watchers(name);
        self.version.set(0);
    }

    fn tell_watchers(&self, name: Option<&Str>) {
        if self.info().watched.get() {
            watch::class_will_change(self, name);
        }
    }

    /// Announces that an attribute is about to be rebound where it lies, with no consequence for how it is reached.
    pub(super) fn value_will_change(&self, name: &Str) {
        self.tell_observers();
        let announcement = (self.info().serial, name.hash(), watch::epoch());
        if ANNOUNCED[name.hash() as usize % ANNOUNCED.len()].replace(announcement) != announcement {
            self.for_each_descendant(&mut |class| class.tell_watchers(Some(name)));
        }
    }

    /// Searches the MRO, through a cache.
    #[inline(always)]
    pub fn lookup(&self, name: &Str) -> Option<Value> {
        // SAFETY: nothing has changed since the search.
        self.locate(name).map(|place| unsafe { place.as_ref() }.clone())
    }

    /// Where `lookup` finds its value, for as long as the version stands. Meanwhile, the value there changes only
    /// in a way that `is_mere_rebinding`.
    #[inline(always)]
    pub fn locate(&self, name: &Str) -> Option<NonNull<Value>> {
        let entry = entry_for(self.version(), name);
        // SAFETY: the borrow ends at once.
        let has_name = unsafe { entry.name.peek() }.as_ref().is_some_and(|cached| std::ptr::eq(&**cached, name));
        if has_name && entry.version.get() == self.version() {
            entry.place.get()
        } else {
            self.locate_and_remember(name)
        }
    }

    #[inline(never)]
    fn locate_and_remember(&self, name: &Str) -> Option<NonNull<Value>> {
        // A visitor makes the names of its methods afresh for each call, so their addresses never recur.
        if !name.is_interned()
            && let Some(twin) = name.interned_twin()
        {
            return self.locate(&twin);
        }
        let place = classes_in(&self.mro()).find_map(|class| class.dict().value_address(name));
        if name.is_exact() && name.len() <= LONGEST_CACHED_NAME && self.ensure_version() != 0 {
            let entry = entry_for(self.version(), name);
            entry.version.set(self.version());
            entry.place.set(place);
            entry.name.set(Some(name.to_ref()));
        }
        place
    }

    /// The first class along the MRO whose dict has `name`, and the value there.
    pub fn search(&self, name: &Str) -> Option<(Ref<Type>, Value)> {
        classes_in(&self.mro()).find_map(|class| class.dict().get_str(name).map(|value| (class.to_ref(), value)))
    }

    /// Empties the cache, which releases the names in it.
    pub fn clear_lookup_cache() {
        CACHE.iter().for_each(|entry| entry.name.set(None));
    }
}
