//! Storage for `set` and `frozenset`. Both dereference to the [`Table`] that they hold.

mod iterator;
mod table;

pub use iterator::SetIterator;
pub use table::{Entries, Table, hash_item};

use crate::prelude::*;
use std::cell::Cell;
use std::ops::Deref;

/// An unordered collection of distinct items.
#[class("set", subclassable, weakref, unhashable, flag = MATCH_SELF)]
pub struct Set {
    header: Header,
    table: Table,
}

/// An immutable, hashable collection of distinct items.
#[class("frozenset", subclassable, weakref, flag = MATCH_SELF)]
pub struct FrozenSet {
    header: Header,
    table: Table,
    hash: Cell<i64>,
    /// Zero until it is asked for.
    fingerprint: Cell<u64>,
}

/// Where `PySet_GET_SIZE` reads.
const _: () = assert!(std::mem::offset_of!(Set, table) + Table::LEN_OFFSET == 24);

const NO_HASH: i64 = -1;

impl Set {
    #[inline]
    pub fn new() -> Ref<Self> {
        Self::with_table(Self::static_type(), Table::new())
    }

    /// An instance of `set` or of a subclass.
    #[inline]
    pub fn with_table(class: &Type, table: Table) -> Ref<Self> {
        Self { header: Header::new(), table }.allocate_as(class)
    }
}

impl FrozenSet {
    /// An instance of `frozenset` or of a subclass.
    #[inline]
    pub fn with_table(class: &Type, table: Table) -> Ref<Self> {
        Self { header: Header::new(), table, hash: Cell::new(NO_HASH), fingerprint: Cell::new(0) }.allocate_as(class)
    }

    pub fn from_items(t: &Thread, items: &[Value]) -> PyResult<Ref<Self>> {
        let table = Table::new();
        items.iter().try_for_each(|item| table.add(t, item.clone()))?;
        Ok(Self::with_table(Self::static_type(), table))
    }

    #[inline]
    pub fn hash(&self) -> i64 {
        if self.hash.get() == NO_HASH {
            self.hash.set(self.table.combined_hash());
        }
        self.hash.get()
    }

    /// Whether the hashes alone show that `other` has an item that this set lacks. That settles most failing tests of
    /// inclusion between small sets without a probe.
    #[inline]
    pub fn plainly_lacks_some_of(&self, other: &Self) -> bool {
        self.len().max(other.len()) <= u64::BITS as usize && other.fingerprint() & !self.fingerprint() != 0
    }

    #[inline(always)]
    fn fingerprint(&self) -> u64 {
        if self.fingerprint.get() == 0 {
            self.fingerprint.set(self.table.fingerprint());
        }
        self.fingerprint.get()
    }
}

impl Table {
    /// The table of any set or frozenset.
    #[inline]
    pub fn of(value: &Value) -> Option<&Self> {
        let exact = value.downcast_exact::<Set>().map(Set::deref);
        exact.or_else(|| value.downcast_exact::<FrozenSet>().map(FrozenSet::deref)).or_else(|| Self::of_subclass(value))
    }

    fn of_subclass(value: &Value) -> Option<&Self> {
        value.downcast::<Set>().map(Set::deref).or_else(|| value.downcast::<FrozenSet>().map(FrozenSet::deref))
    }

    /// Adds the items of an iterable.
    pub fn update(&self, t: &Thread, iterable: &Value) -> PyResult<()> {
        if let Some(other) = Self::of(iterable) {
            return self.merge(t, other);
        }
        if let Some(dict) = iterable.downcast_exact::<Dict>() {
            self.reserve(t, dict.len())?;
            return dict.hashed_entries().try_for_each(|(hash, key, _)| self.add_hashed(t, key, hash));
        }
        if let Some(text) = iterable.downcast_exact::<Str>() {
            return self.add_characters(t, text);
        }
        ops::for_each(t, iterable, |item| hash_item(t, &item).and_then(|hash| self.add_hashed(t, item, hash)))
    }

    /// Text repeats its characters, so those seen lately are passed over without a lookup.
    #[inline(never)]
    fn add_characters(&self, t: &Thread, text: &Str) -> PyResult<()> {
        let mut recent = [u32::MAX; 128];
        for code in text.as_text().chars() {
            let seen = &mut recent[code as usize % 128];
            if *seen != code {
                *seen = code;
                let character = Str::from_code_point(code);
                let hash = character.hash();
                self.add_hashed(t, character.into(), hash)?;
            }
        }
        Ok(())
    }

    /// `item in self`, where a set stands for the frozenset that equals it.
    #[inline]
    pub fn contains(&self, t: &Thread, item: &Value) -> PyResult<bool> {
        self.contains_hashed(t, item, hash_to_find(t, item)?)
    }

    /// Removes `item`, and says whether it was there. A set stands for the frozenset that equals it.
    pub fn discard(&self, t: &Thread, item: &Value) -> PyResult<bool> {
        self.discard_hashed(t, item, hash_to_find(t, item)?)
    }
}

#[inline(always)]
fn hash_to_find(t: &Thread, item: &Value) -> PyResult<i64> {
    ops::hash(t, item).or_else(|_| hash_as_frozen(t, item))
}

#[cold]
fn hash_as_frozen(t: &Thread, item: &Value) -> PyResult<i64> {
    match item.downcast::<Set>().filter(|_| t.exception_is::<exception::TypeError>()) {
        Some(set) => {
            t.clear_exception();
            Ok(set.combined_hash())
        }
        None => Err(table::unhashable(t, item)),
    }
}

impl Deref for Set {
    type Target = Table;

    #[inline(always)]
    fn deref(&self) -> &Table {
        &self.table
    }
}

impl Deref for FrozenSet {
    type Target = Table;

    #[inline(always)]
    fn deref(&self) -> &Table {
        &self.table
    }
}
