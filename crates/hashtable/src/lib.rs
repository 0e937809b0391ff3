//! A hash table for the runtime's own bookkeeping, keyed by addresses or by anything with a hash and an equality.
//!
//! It knows nothing of objects and takes its memory from the global allocator, never from the object heap, so the
//! code that traces that heap can use it. Destructors are `Drop`: an entry's run when it is replaced or cleared, or
//! when the table goes, and not when it is stolen. The order of entries is unspecified.
#![forbid(unsafe_code)]

use hashbrown::hash_table::{Entry, HashTable};
use std::ops::ControlFlow;

/// How a table tells its keys apart. Equal keys must have equal hashes.
pub trait Keys<K> {
    /// The table spreads the result, so it need only differ between keys.
    fn hash(key: &K) -> u64;
    fn equal(a: &K, b: &K) -> bool;
}

/// Keys that are addresses, or any other words.
pub struct Addresses;

impl Keys<usize> for Addresses {
    /// Alignment leaves the low four bits zero, so they go to the top.
    #[inline]
    fn hash(address: &usize) -> u64 {
        address.rotate_right(4) as u64
    }

    #[inline]
    fn equal(a: &usize, b: &usize) -> bool {
        a == b
    }
}

pub type AddressTable<V> = Table<usize, V, Addresses>;

pub struct Table<K, V, S> {
    entries: HashTable<(K, V)>,
    keys: std::marker::PhantomData<S>,
}

impl<K, V, S> Default for Table<K, V, S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K, V, S> Table<K, V, S> {
    /// Allocates nothing.
    pub const fn new() -> Self {
        Self { entries: HashTable::new(), keys: std::marker::PhantomData }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The bytes that the table takes, without what its entries point to.
    pub fn footprint(&self) -> usize {
        size_of::<Self>() + self.entries.allocation_size()
    }

    /// Drops every entry, and gives back the memory.
    pub fn clear(&mut self) {
        self.entries = HashTable::new();
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&K, &V)> {
        self.entries.iter().map(|(key, value)| (key, value))
    }

    /// Visits each entry once, until `visit` breaks.
    pub fn visit<B>(&self, mut visit: impl FnMut(&K, &V) -> ControlFlow<B>) -> ControlFlow<B> {
        self.iter().try_for_each(|(key, value)| visit(key, value))
    }
}

impl<K, V, S: Keys<K>> Table<K, V, S> {
    /// `hashbrown` uses both ends of a hash, and addresses vary only in the middle. A folded product mixes every bit into both.
    #[inline]
    fn spread(key: &K) -> u64 {
        const GOLDEN_RATIO: u128 = 0x9e37_79b9_7f4a_7c15;
        let product = u128::from(S::hash(key)) * GOLDEN_RATIO;
        product as u64 ^ (product >> 64) as u64
    }

    #[inline]
    fn entry(&mut self, key: &K) -> Entry<'_, (K, V)> {
        self.entries.entry(Self::spread(key), |entry| S::equal(&entry.0, key), |entry| Self::spread(&entry.0))
    }

    #[inline]
    pub fn get(&self, key: &K) -> Option<&V> {
        self.entries.find(Self::spread(key), |entry| S::equal(&entry.0, key)).map(|entry| &entry.1)
    }

    /// Stores a value, and hands back the one that it replaces.
    #[inline]
    pub fn set(&mut self, key: K, value: V) -> Option<V> {
        match self.entry(&key) {
            Entry::Occupied(entry) => return Some(std::mem::replace(&mut entry.into_mut().1, value)),
            Entry::Vacant(entry) => entry.insert((key, value)),
        };
        None
    }

    /// The key's value, which `make` supplies if there is none. It takes one lookup.
    #[inline]
    pub fn get_or_set(&mut self, key: K, make: impl FnOnce() -> V) -> &mut V {
        &mut self.entry(&key).or_insert_with(|| (key, make())).into_mut().1
    }

    /// Removes an entry, and hands back its value instead of dropping it.
    #[inline]
    pub fn steal(&mut self, key: &K) -> Option<V> {
        let entry = self.entries.find_entry(Self::spread(key), |entry| S::equal(&entry.0, key)).ok()?;
        Some(entry.remove().0.1)
    }
}
