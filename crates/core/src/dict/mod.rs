//! Insertion-ordered storage for `dict`.
//!
//! `table` holds the entries and `lookup` finds them. This file adds what the rest of the runtime sees: every change is
//! announced to watchers first, and displaced values are dropped only once the table is whole again.

mod iterator;
mod lookup;
mod table;

pub use iterator::{Cursor, DictItemIterator, DictKeyIterator, DictValueIterator};
pub use lookup::hash_key;
pub(crate) use lookup::unhashable;

use crate::prelude::*;
use crate::types::SlotId;
use crate::watch::DictChange;
use crate::{heap, watch};
use std::cell::Cell;
use std::ptr::NonNull;
use table::Table;

/// A mutable mapping that keeps the order of insertion.
///
/// It starts with the items of a mapping or an iterable of pairs, if one is given, and then the keyword arguments.
#[class(
    "dict",
    subclassable,
    unhashable,
    manual_trace,
    marked_by = DICT_SUBCLASS,
    flag = MAPPING,
    flag = MATCH_SELF,
    flag = NOT_A_SEQUENCE
)]
pub struct Dict {
    header: Header,
    /// Starts with the length, which C reads.
    table: Table,
    keys_version: Cell<u32>,
    watched: Cell<bool>,
    observers: Cell<u8>,
    /// Whether a key that is not an exact string was ever added.
    has_other_keys: Cell<bool>,
}

const _: () = assert!(size_of::<Dict>() == 48);

/// A read-only view of a mapping.
#[class("mappingproxy", flag = MAPPING, flag = NOT_A_SEQUENCE)]
pub struct MappingProxy {
    header: Header,
    pub mapping: Value,
}

impl MappingProxy {
    pub fn new(mapping: Value) -> Ref<Self> {
        Self { header: Header::new(), mapping }.allocate()
    }
}

/// How many positions there may be for each entry of a tidy dict.
const SPARSE_FACTOR: usize = 8;

static LAST_KEYS_VERSION: Global<Cell<u32>> = Global::new(Cell::new(0));

/// The entries cannot grow.
struct OutOfRoom;

impl Dict {
    /// Where the version of the keys lies, for compiled code.
    pub const KEYS_VERSION_OFFSET: usize = std::mem::offset_of!(Self, keys_version);

    /// An empty dict to be allocated, alone or as the first field of a subclass.
    #[inline]
    pub fn payload() -> Self {
        Self::with_table(Table::new())
    }

    #[inline]
    fn with_table(table: Table) -> Self {
        let (keys_version, watched, observers, has_other_keys) = Default::default();
        Self { header: Header::new(), table, keys_version, watched, observers, has_other_keys }
    }

    #[inline]
    pub fn new() -> Ref<Self> {
        Self::payload().allocate()
    }

    /// The capacity is a hint.
    pub fn with_capacity(capacity: usize) -> Ref<Self> {
        let dict = Self::new();
        if capacity != 0 {
            dict.table.allocate(capacity);
        }
        dict
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.table.len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn allocated_bytes(&self) -> usize {
        self.table.allocated_bytes()
    }

    #[inline]
    pub fn get(&self, t: &Thread, key: &Value) -> PyResult<Option<Value>> {
        self.get_hashed(t, key, hash_key(t, key)?)
    }

    #[inline]
    pub fn get_hashed(&self, t: &Thread, key: &Value, hash: i64) -> PyResult<Option<Value>> {
        Ok(self.find(t, key, hash)?.map(|position| self.value_of_found(position)))
    }

    #[inline]
    pub fn contains(&self, t: &Thread, key: &Value) -> PyResult<bool> {
        Ok(self.find(t, key, hash_key(t, key)?)?.is_some())
    }

    pub fn set(&self, t: &Thread, key: Value, value: Value) -> PyResult<()> {
        let hash = hash_key(t, &key)?;
        self.set_hashed(t, key, hash, value)
    }

    #[inline]
    pub fn set_hashed(&self, t: &Thread, key: Value, hash: i64, value: Value) -> PyResult<()> {
        match self.find(t, &key, hash)? {
            Some(position) => self.rebind(position, value),
            None => self.add_absent(t, key, hash, value)?,
        }
        Ok(())
    }

    /// The value of `key`, which becomes `default` if there is none.
    pub fn set_default(&self, t: &Thread, key: &Value, default: &Value) -> PyResult {
        let hash = hash_key(t, key)?;
        if let Some(value) = self.get_hashed(t, key, hash)? {
            return Ok(value);
        }
        self.add_absent(t, key.clone(), hash, default.clone())?;
        Ok(default.clone())
    }

    /// Adds a key that `find` has just failed to find.
    #[inline]
    pub fn add_absent(&self, t: &Thread, key: Value, hash: i64, value: Value) -> PyResult<()> {
        self.append(key, hash, value).map_err(|OutOfRoom| exception::memory_error(t))
    }

    pub fn remove(&self, t: &Thread, key: &Value) -> PyResult<Option<Value>> {
        let position = self.find(t, key, hash_key(t, key)?)?;
        Ok(position.and_then(|position| self.remove_at(position)).map(|(_, value)| value))
    }

    /// The `_str` methods are for namespaces: they compare string keys by their text alone, so they run no `__eq__`.
    #[inline]
    pub fn get_str(&self, key: &Str) -> Option<Value> {
        self.find_str(key).map(|position| self.value_of_found(position))
    }

    pub fn set_str(&self, key: &Str, value: Value) {
        match self.find_str(key) {
            Some(position) => self.rebind(position, value),
            None => self.add_absent_str(key, value),
        }
    }

    #[inline(always)]
    pub(crate) fn add_absent_str(&self, key: &Str, value: Value) {
        self.append(key.to_value(), key.hash(), value).unwrap_or_else(|OutOfRoom| heap::out_of_memory());
    }

    pub fn remove_str(&self, key: &Str) -> Option<Value> {
        self.remove_at(self.find_str(key)?).map(|(_, value)| value)
    }

    /// The hash, key and value at a position, which are cloned only as far as `view` does so.
    #[inline(always)]
    fn view_at<R>(&self, position: usize, view: impl FnOnce(i64, &Value, &Value) -> R) -> Option<R> {
        // SAFETY: every `view` in this module only clones.
        let entry = unsafe { self.table.entries() }.get(position)?;
        Some(view(entry.hash, entry.key.as_ref()?, &entry.value))
    }

    #[inline(always)]
    pub fn key_at(&self, position: usize) -> Option<Value> {
        self.view_at(position, |_, key, _| key.clone())
    }

    #[inline(always)]
    pub fn value_at(&self, position: usize) -> Option<Value> {
        self.view_at(position, |_, _, value| value.clone())
    }

    #[inline(always)]
    pub fn entry_at(&self, position: usize) -> Option<(Value, Value)> {
        self.view_at(position, |_, key, value| (key.clone(), value.clone()))
    }

    #[inline(always)]
    fn value_of_found(&self, position: usize) -> Value {
        // SAFETY: a lookup has just found a live entry there.
        Value::clone(&unsafe { self.table.entries().get_unchecked(position) }.value)
    }

    /// The value at `position`, if the key there is this very one. It spares a caller who can guess the place a lookup.
    #[inline(always)]
    pub fn value_if_at(&self, position: usize, key: &Value) -> Option<Value> {
        self.view_at(position, |_, stored, value| stored.is(key).then(|| value.clone()))?
    }

    /// The first position from `from` on that holds an entry.
    #[inline(always)]
    pub fn next_position(&self, from: usize) -> Option<usize> {
        let positions = self.table.positions();
        (from.max(positions.start)..positions.end).find(|&position| self.view_at(position, |_, _, _| ()).is_some())
    }

    /// The last position before `before` that holds an entry.
    #[inline]
    pub fn previous_position(&self, before: usize) -> Option<usize> {
        let positions = self.table.positions();
        (positions.start..before.min(positions.end)).rfind(|&position| self.view_at(position, |_, _, _| ()).is_some())
    }

    /// The entry at or after `position`, which starts at zero and is moved past it. Safe while the dict changes.
    #[inline]
    pub fn next_entry(&self, position: &mut usize) -> Option<(Value, Value)> {
        *position = self.next_position(*position)? + 1;
        self.entry_at(*position - 1)
    }

    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (Value, Value)> {
        let mut position = 0;
        std::iter::from_fn(move || self.next_entry(&mut position))
    }

    /// As `entries`, with each key's hash in front.
    #[inline]
    pub fn hashed_entries(&self) -> impl Iterator<Item = (i64, Value, Value)> {
        let mut from = 0;
        std::iter::from_fn(move || {
            from = self.next_position(from)? + 1;
            self.view_at(from - 1, |hash, key, value| (hash, key.clone(), value.clone()))
        })
    }

    #[inline(always)]
    fn will_change(&self, change: impl FnOnce() -> DictChange) {
        if self.watched.get() {
            watch::announce(self, change());
        }
    }

    /// Gives the entry at `position` another value.
    #[inline]
    pub fn rebind(&self, position: usize, value: Value) {
        // Storing the same value again is no change, and must not discard compiled code.
        if self.view_at(position, |_, _, old| !old.is(&value)) == Some(true) {
            self.will_change(|| DictChange::Rebind(self.key_at(position).into(), value.clone()));
            // SAFETY: the entry is live, so it owns the old value.
            drop(unsafe { self.table.value_address(position).replace(value) });
        }
    }

    #[inline(always)]
    fn append(&self, key: Value, hash: i64, value: Value) -> Result<(), OutOfRoom> {
        if self.table.room() == 0 {
            self.rebuild(self.table.next_growth(), 0)?;
        }
        self.will_change(|| DictChange::Add(key.clone(), value.clone()));
        self.keys_version.set(0);
        self.has_other_keys.set(self.has_other_keys.get() | key.downcast_exact::<Str>().is_none());
        self.table.append(hash, key, value);
        Ok(())
    }

    #[inline(never)]
    fn rebuild(&self, extra: usize, holes: usize) -> Result<(), OutOfRoom> {
        self.keys_version.set(0);
        self.table.rebuild(extra, holes).ok_or(OutOfRoom)
    }

    /// Makes room for `extra` more keys.
    pub fn reserve(&self, t: &Thread, extra: usize) -> PyResult<()> {
        if extra <= self.table.room() {
            return Ok(());
        }
        self.rebuild(extra.max(self.len()), 0).map_err(|OutOfRoom| exception::memory_error(t))
    }

    #[inline]
    pub fn remove_at(&self, position: usize) -> Option<(Value, Value)> {
        self.will_change(|| DictChange::Remove(self.key_at(position).into()));
        self.keys_version.set(0);
        self.table.take(position).map(|(_, key, value)| (key, value))
    }

    pub fn pop_last(&self) -> Option<(Value, Value)> {
        let position = self.previous_position(usize::MAX)?;
        let entry = self.remove_at(position);
        self.table.trim(position);
        entry
    }

    pub fn pop_first(&self) -> Option<(Value, Value)> {
        self.remove_at(self.next_position(0)?)
    }

    /// Drops the holes at the end, and all of them once they far outnumber the entries. Calling this after each removal
    /// keeps every walk proportional to the length, at the price of moving entries under any iterator.
    #[inline]
    pub fn tidy(&self) {
        self.table.trim(self.previous_position(usize::MAX).map_or(0, |last| last + 1));
        if self.table.positions().len() > SPARSE_FACTOR * (self.len() + 1) {
            // If there is no memory to move to, the old block serves.
            let _ = self.rebuild(self.len(), 0);
        }
    }

    /// Makes the entry at `position` the last or the first, in amortised constant time, and says whether it moved.
    pub fn move_to_end(&self, t: &Thread, mut position: usize, last: bool) -> PyResult<bool> {
        let positions = self.table.positions();
        let is_in_place = if last { position + 1 == positions.end } else { position == positions.start };
        if is_in_place {
            return Ok(false);
        }
        if self.table.room() == 0 || (!last && positions.start == 0) {
            let holes = if last { 0 } else { self.len() / 2 + 1 };
            position = holes + (0..position).filter(|&earlier| self.view_at(earlier, |_, _, _| ()).is_some()).count();
            self.rebuild(self.len(), holes).map_err(|OutOfRoom| exception::memory_error(t))?;
        }
        self.keys_version.set(0);
        match self.table.take(position) {
            Some((hash, key, value)) if last => self.table.append(hash, key, value),
            Some((hash, key, value)) => self.table.prepend(hash, key, value),
            None => {}
        }
        Ok(true)
    }

    pub fn copy(&self) -> Ref<Self> {
        let copy = Self::with_table(self.table.duplicate().unwrap_or_else(|| heap::out_of_memory()));
        copy.has_other_keys.set(self.has_other_keys.get());
        copy.allocate()
    }

    pub fn clear(&self) {
        self.will_change(|| DictChange::Clear);
        self.replace_table(Table::new(), false);
    }

    fn replace_table(&self, table: Table, has_other_keys: bool) {
        self.keys_version.set(0);
        self.has_other_keys.set(has_other_keys);
        self.table.exchange(&table);
    }

    /// `value` if it is a dict that iterates as `dict` does, so that its table can be read directly.
    #[inline]
    pub fn plain(value: &Value) -> Option<&Self> {
        value.downcast::<Self>().filter(|dict| dict.class().slots().agree(Self::static_type().slots(), SlotId::iter))
    }

    /// Adds the items of a dict, or of anything with `keys`.
    pub fn update(&self, t: &Thread, mapping: &Value) -> PyResult<()> {
        if let Some(other) = Self::plain(mapping) {
            return self.merge(t, other);
        }
        let keys = call_method!(t, mapping, "keys")?;
        let Some(iterator) = t.catch::<exception::TypeError, _>(ops::iter(t, &keys))? else {
            let (mapping, keys) = (mapping.class().full_name(), keys.class().full_name());
            raise!(t, TypeError, "{mapping}.keys() returned a non-iterable (type {keys})");
        };
        for key in List::from_iterable(t, &iterator)?.items() {
            let value = ops::get_item(t, mapping, &key)?;
            self.set(t, key, value)?;
        }
        Ok(())
    }

    /// Adds the entries of `other`, whatever its class overrides.
    pub fn merge(&self, t: &Thread, other: &Self) -> PyResult<()> {
        if other.is_empty() || std::ptr::eq(self, other) {
            return Ok(());
        }
        if self.is_empty() {
            let table = other.table.duplicate().ok_or_else(|| exception::memory_error(t))?;
            self.will_change(|| DictChange::Copy(other.to_value()));
            self.replace_table(table, other.has_other_keys.get());
            return Ok(());
        }
        if other.len() > self.len() {
            self.reserve(t, other.len())?;
        }
        let end = other.table.positions().end;
        for (hash, key, value) in other.hashed_entries() {
            self.set_hashed(t, key, hash, value)?;
            if other.table.positions().end != end {
                raise!(t, RuntimeError, "dict mutated during update");
            }
        }
        Ok(())
    }

    /// Names this dict's present keys and where their values lie. No other dict or state has the same number.
    /// Zero while none is assigned; adding or removing a key, or moving the entries, resets it.
    #[inline(always)]
    pub fn keys_version(&self) -> u32 {
        self.keys_version.get()
    }

    /// Assigns a version if there is none. Zero if the numbers have run out or a key is not an exact string.
    pub fn ensure_keys_version(&self) -> u32 {
        if self.keys_version.get() == 0
            && self.has_only_string_keys()
            && let Some(version) = LAST_KEYS_VERSION.get().checked_add(1)
        {
            LAST_KEYS_VERSION.set(version);
            self.keys_version.set(version);
        }
        self.keys_version.get()
    }

    /// If true, every key is an exact string. It stays false after the last other key is removed.
    #[inline]
    pub fn has_only_string_keys(&self) -> bool {
        !self.has_other_keys.get()
    }

    /// Where the value of `key` lies, for as long as the keys' version stands. Writing there bypasses watchpoints.
    pub fn value_address(&self, key: &Str) -> Option<NonNull<Value>> {
        self.find_str(key).map(|position| self.table.value_address(position))
    }

    /// Where the value at a position that `find` returned lies.
    #[inline]
    pub fn value_address_at(&self, position: usize) -> NonNull<Value> {
        self.table.value_address(position)
    }

    /// As `value_address_at`, for the key. Only an equal key may be written there.
    #[inline]
    pub fn key_address_at(&self, position: usize) -> NonNull<Value> {
        self.table.key_address(position)
    }

    /// While set, every change is announced to `watch::dict_will_change`.
    #[inline(always)]
    pub fn watched(&self) -> &Cell<bool> {
        &self.watched
    }

    /// A bit for each of C's watchers. While any is set, the dict is watched and nothing writes to it in place.
    #[inline]
    pub fn observers(&self) -> &Cell<u8> {
        &self.observers
    }
}

impl Trace for Dict {
    const HOLDS_REFERENCES: bool = true;

    fn trace(&self, visit: &mut Visitor) {
        // SAFETY: visitors run no Python.
        for entry in unsafe { self.table.entries() } {
            let Some(key) = &entry.key else { continue };
            if self.has_other_keys.get() {
                visit(key);
            }
            visit(&entry.value);
        }
    }

    fn sever(&mut self) {
        self.clear();
    }
}

impl Drop for Dict {
    #[inline]
    fn drop(&mut self) {
        self.will_change(|| DictChange::Death);
    }
}
