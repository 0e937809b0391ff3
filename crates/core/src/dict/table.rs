//! The hash table inside a dict. Nothing here runs Python or drops a value, except the table's own `Drop`.
//!
//! Entries lie in a dense array in the order of insertion; a removed one leaves a hole. A sparse index, in the same block,
//! finds them by hash. An index slot holds an entry's position, tagged in its spare high bits with more of the hash, so
//! most collisions are dismissed without touching an entry. At least one slot is always empty, so probing ends.

use crate::list::block;
use crate::{Global, Value};
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

#[repr(C)]
pub struct Entry {
    pub hash: i64,
    /// `None` in a hole, whose value is not owned.
    pub key: Option<Value>,
    pub value: ManuallyDrop<Value>,
}

impl Entry {
    const HOLE: Self = Self { hash: 0, key: None, value: ManuallyDrop::new(Value::small(0)) };
}

const EMPTY: u32 = 0;
const REMOVED: u32 = 1;
/// What a slot adds to a position, to tell it from the two above.
const POSITION_BIAS: u32 = 2;
const MIN_SLOTS: usize = 8;
const MAX_SLOTS: usize = 1 << 32;

/// What a block holds between its index and its entries. These are not in the table, because C lays its subclasses of
/// `dict` out after 48 bytes.
#[repr(C, align(8))]
struct Counts {
    /// Entries before this position are holes.
    start: Cell<u32>,
    /// How many more insertions both the index and the entries can take.
    room: Cell<u32>,
}

/// What a table that has no block points to. Its mask spans one slot, and its counts stay zero.
#[repr(C)]
struct NoBlock([u32; 2], Counts);

static NO_BLOCK: Global<NoBlock> = Global::new(NoBlock([EMPTY; 2], Counts { start: Cell::new(0), room: Cell::new(0) }));

#[repr(C)]
pub struct Table {
    len: Cell<usize>,
    entries: Cell<NonNull<Entry>>,
    /// One less than the number of index slots, or zero while there is no block.
    mask: Cell<u32>,
    /// Entries from this position on are uninitialised.
    end: Cell<u32>,
}

/// The slots at which a hash is looked for. The first follows the hash's low bits, so that consecutive ints stay together,
/// mixed with the next few, so that the `id`s of objects, which are multiples of 16, do not.
pub struct Probe {
    slot: usize,
    unused_bits: u64,
    mask: u32,
    tag: u32,
}

impl Probe {
    #[inline(always)]
    fn advance(&mut self) {
        self.unused_bits >>= 5;
        self.slot = (self.slot * 5 + 1).wrapping_add(self.unused_bits as usize) & self.mask as usize;
    }
}

/// Two thirds of the slots may be used.
const fn capacity_of(slots: usize) -> usize {
    slots * 2 / 3
}

const fn bytes_for(slots: usize, capacity: usize) -> usize {
    slots * size_of::<u32>() + size_of::<Counts>() + capacity * size_of::<Entry>()
}

/// The fewest slots that can index that many entries.
#[inline(always)]
fn slots_for(capacity: usize) -> Option<usize> {
    Some(capacity.checked_add(capacity.div_ceil(2))?.checked_next_power_of_two()?.max(MIN_SLOTS))
}

impl Table {
    #[inline]
    pub const fn new() -> Self {
        // SAFETY: this is the end of the static.
        let entries = unsafe { NonNull::from_ref(&NO_BLOCK).add(1) }.cast();
        Self { len: Cell::new(0), entries: Cell::new(entries), mask: Cell::new(0), end: Cell::new(0) }
    }

    #[inline(always)]
    fn counts(&self) -> &Counts {
        // SAFETY: the counts lie just before the entries, and no borrow of them outlasts the block.
        unsafe { self.entries.get().cast::<Counts>().sub(1).as_ref() }
    }

    #[inline(always)]
    fn index(&self) -> NonNull<u32> {
        // SAFETY: the slots lie just before the counts.
        unsafe { self.entries.get().byte_sub(size_of::<Counts>()).cast::<u32>().sub(self.slots()) }
    }

    /// Gives a table that has no block an empty one, with room for `capacity` entries and few more. Most dicts whose size is
    /// known ahead are records, which never grow.
    #[inline(always)]
    pub fn allocate(&self, capacity: usize) -> Option<()> {
        let slots = slots_for(capacity)?;
        // An odd number fills the cell.
        self.allocate_slots(slots, (capacity | 1).clamp(capacity_of(MIN_SLOTS), capacity_of(slots)))?;
        // SAFETY: the block starts with `slots` slots. The commonest size is cleared without a call.
        unsafe {
            self.index().write_bytes(0, MIN_SLOTS);
            if slots > MIN_SLOTS {
                self.index().add(MIN_SLOTS).write_bytes(0, slots - MIN_SLOTS);
            }
        }
        Some(())
    }

    /// The index is left for the caller to initialise.
    #[inline(always)]
    fn allocate_slots(&self, slots: usize, capacity: usize) -> Option<()> {
        debug_assert!(self.mask.get() == 0 && capacity <= capacity_of(slots));
        let index = (slots <= MAX_SLOTS).then(|| block::allocate(bytes_for(slots, capacity)))??.cast::<u32>();
        // SAFETY: the counts and then the entries follow the slots in the block.
        unsafe {
            let counts = index.add(slots).cast();
            counts.write(Counts { start: Cell::new(0), room: Cell::new(capacity as u32) });
            self.entries.set(counts.add(1).cast());
        }
        self.mask.set((slots - 1) as u32);
        Some(())
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len.get()
    }

    #[inline(always)]
    pub fn room(&self) -> usize {
        self.counts().room.get() as usize
    }

    /// The positions that may hold entries.
    #[inline(always)]
    pub fn positions(&self) -> std::ops::Range<usize> {
        self.counts().start.get() as usize..self.end.get() as usize
    }

    #[inline(always)]
    fn slots(&self) -> usize {
        self.mask.get() as usize + 1
    }

    pub fn allocated_bytes(&self) -> usize {
        if self.mask.get() == 0 { 0 } else { bytes_for(self.slots(), self.end.get() as usize + self.room()) }
    }

    /// How much to ask `rebuild` for when there is no room. A full index doubles either way, and a snug block first grows to
    /// what its index can take.
    #[inline]
    pub fn next_growth(&self) -> usize {
        if self.end.get() as usize == self.len() { self.len() / 4 + 1 } else { self.len().max(1) }
    }

    /// Changes when the entries move.
    #[inline(always)]
    pub fn identity(&self) -> (NonNull<Entry>, u32) {
        (self.entries.get(), self.mask.get())
    }

    /// # Safety
    /// The table must not change while the borrow lasts.
    #[inline(always)]
    pub unsafe fn entries(&self) -> &[Entry] {
        // SAFETY: entries before the end are initialised.
        unsafe { std::slice::from_raw_parts(self.entries.get().as_ptr(), self.end.get() as usize) }
    }

    /// The value of the live entry at `position`.
    #[inline(always)]
    pub fn value_address(&self, position: usize) -> NonNull<Value> {
        assert!(position < self.end.get() as usize);
        // SAFETY: the entry is within the block.
        unsafe { self.entries.get().add(position).byte_add(std::mem::offset_of!(Entry, value)).cast() }
    }

    /// The position must hold an entry.
    #[inline]
    pub fn key_address(&self, position: usize) -> NonNull<Value> {
        assert!(position < self.end.get() as usize);
        // SAFETY: the entry is within the block.
        unsafe { self.entries.get().add(position).byte_add(std::mem::offset_of!(Entry, key)).cast() }
    }

    #[inline(always)]
    pub fn probe(&self, hash: i64) -> Probe {
        let (hash, mask) = (hash as u64, self.mask.get());
        Probe {
            slot: (hash ^ hash >> 4) as usize & mask as usize,
            unused_bits: hash,
            mask,
            tag: (hash ^ hash >> 32) as u32 & !mask,
        }
    }

    /// Where `key` is, if the first candidate settles that: it is the very same word, or there is none.
    #[inline(always)]
    pub fn glance(&self, key: &Value, hash: i64) -> Option<Option<usize>> {
        // SAFETY: the probe is fresh, a candidate is before the end, and the borrow ends at once.
        unsafe {
            let Some(position) = self.next_candidate(&mut self.probe(hash)) else { return Some(None) };
            self.entries().get_unchecked(position).key.as_ref()?.is(key).then_some(Some(position))
        }
    }

    /// The next position whose entry may have the probe's hash.
    ///
    /// # Safety
    /// The table's `identity` must be what it was when the probe began.
    #[inline(always)]
    pub unsafe fn next_candidate(&self, probe: &mut Probe) -> Option<usize> {
        loop {
            // SAFETY: the probe's mask is the table's.
            let slot = unsafe { self.index().add(probe.slot).read() };
            // Another tag, `EMPTY` and `REMOVED` all give a number beyond the capacity.
            let position = (slot ^ probe.tag).wrapping_sub(POSITION_BIAS);
            if position >= self.end.get() && slot == EMPTY {
                return None;
            }
            probe.advance();
            if position < self.end.get() {
                return Some(position as usize);
            }
        }
    }

    /// Writes `replacement` to the first slot for `hash` that `is_wanted`. Both receive the tag. There must be such a slot.
    #[inline(always)]
    fn rewrite_slot(&self, hash: i64, is_wanted: impl Fn(u32, u32) -> bool, replacement: impl FnOnce(u32) -> u32) {
        let mut probe = self.probe(hash);
        loop {
            // SAFETY: the probe's mask is the table's, and a table with a wanted slot has a block of its own.
            let slot = unsafe { self.index().add(probe.slot).as_mut() };
            if is_wanted(*slot, probe.tag) {
                *slot = replacement(probe.tag);
                return;
            }
            probe.advance();
        }
    }

    /// A whole `Entry` would be spilled in words and read back as a vector, which stalls.
    #[inline(always)]
    fn put(&self, position: u32, hash: i64, key: Value, value: Value) {
        assert!(self.counts().room.get() > 0);
        self.rewrite_slot(hash, |slot, _| slot <= REMOVED, |tag| tag | (position + POSITION_BIAS));
        let entry = Entry { hash, key: Some(key), value: ManuallyDrop::new(value) };
        // SAFETY: callers pass a hole, or the end, which is within the capacity while there is room.
        unsafe { self.entries.get().add(position as usize).write(entry) };
        self.counts().room.set(self.counts().room.get() - 1);
        self.len.set(self.len.get() + 1);
    }

    /// Adds an entry whose key is not in the table. There must be room.
    #[inline(always)]
    pub fn append(&self, hash: i64, key: Value, value: Value) {
        self.put(self.end.get(), hash, key, value);
        self.end.set(self.end.get() + 1);
    }

    /// As `append`, before all other entries. There must be room, and a hole in front.
    pub fn prepend(&self, hash: i64, key: Value, value: Value) {
        self.counts().start.set(self.counts().start.get().checked_sub(1).expect("the caller made a hole"));
        self.put(self.counts().start.get(), hash, key, value);
    }

    /// Removes the entry at `position`, if there is one.
    #[inline]
    pub fn take(&self, position: usize) -> Option<(i64, Value, Value)> {
        // SAFETY: the borrow ends before the index is touched.
        let entries = unsafe { std::slice::from_raw_parts_mut(self.entries.get().as_ptr(), self.end.get() as usize) };
        let entry = entries.get_mut(position)?;
        let (hash, key) = (entry.hash, entry.key.take()?);
        // SAFETY: the entry is now a hole, so its value is not owned any more.
        let value = unsafe { ManuallyDrop::take(&mut entry.value) };
        while entries.get(self.counts().start.get() as usize).is_some_and(|entry| entry.key.is_none()) {
            self.counts().start.set(self.counts().start.get() + 1);
        }
        self.rewrite_slot(hash, |slot, tag| slot == tag | (position as u32 + POSITION_BIAS), |_| REMOVED);
        self.len.set(self.len.get() - 1);
        Some((hash, key, value))
    }

    /// Forgets the holes from `end` on, so that taking the last entry again and again is linear.
    pub fn trim(&self, end: usize) {
        // SAFETY: the borrow ends at once.
        debug_assert!(unsafe { self.entries() }[end..].iter().all(|entry| entry.key.is_none()));
        self.end.set(self.end.get().min(end as u32));
        self.counts().start.set(self.counts().start.get().min(self.end.get()));
    }

    /// Moves the entries to a block with room for `extra` more, leaving `holes` holes in front and none between.
    #[inline(never)]
    pub fn rebuild(&self, extra: usize, holes: usize) -> Option<()> {
        let slots =
            slots_for(self.len().checked_add(extra)?.checked_add(holes)?).filter(|&slots| slots <= MAX_SLOTS)?;
        let capacity = capacity_of(slots);
        if self.mask.get() == 0 && holes == 0 {
            return self.allocate(capacity);
        }
        let rebuilt = Self::new();
        rebuilt.allocate(capacity)?;
        // SAFETY: the holes are within the new capacity. Each live entry is moved once, and the old block is then emptied.
        unsafe {
            (0..holes).for_each(|position| rebuilt.entries.get().add(position).write(Entry::HOLE));
            rebuilt.counts().start.set(holes as u32);
            rebuilt.end.set(holes as u32);
            rebuilt.counts().room.set(rebuilt.counts().room.get() - holes as u32);
            for entry in self.entries() {
                if let Entry { hash, key: Some(key), value } = std::ptr::read(entry) {
                    rebuilt.append(hash, key, ManuallyDrop::into_inner(value));
                }
            }
        }
        self.end.set(0);
        self.exchange(&rebuilt);
        Some(())
    }

    /// A table with the same entries. One without holes is copied as it is.
    pub fn duplicate(&self) -> Option<Self> {
        // SAFETY: cloning runs no Python.
        let entries = unsafe { self.entries() };
        if entries.is_empty() {
            return Some(Self::new());
        }
        if entries.len() != self.len() || entries.len() * 8 < self.slots() {
            let copy = Self::new();
            copy.allocate(self.len())?;
            for entry in entries {
                entry.key.iter().for_each(|key| copy.append(entry.hash, key.clone(), Value::clone(&entry.value)));
            }
            return Some(copy);
        }
        let copy = Self::new();
        copy.allocate_slots(self.slots(), entries.len() + self.room())?;
        // SAFETY: the blocks have the same slots, and the copy has room for the entries.
        unsafe {
            copy.index().copy_from_nonoverlapping(self.index(), self.slots());
            for (position, Entry { hash, key, value }) in entries.iter().enumerate() {
                copy.entries.get().add(position).write(Entry { hash: *hash, key: key.clone(), value: value.clone() });
            }
        }
        copy.len.set(self.len.get());
        copy.end.set(self.end.get());
        copy.counts().room.set(self.counts().room.get());
        Some(copy)
    }

    #[inline]
    pub fn exchange(&self, other: &Self) {
        other.len.set(self.len.replace(other.len.get()));
        other.entries.set(self.entries.replace(other.entries.get()));
        other.mask.set(self.mask.replace(other.mask.get()));
        other.end.set(self.end.replace(other.end.get()));
    }
}

impl Drop for Table {
    #[inline]
    fn drop(&mut self) {
        if self.mask.get() == 0 {
            return;
        }
        // SAFETY: nothing else can reach the entries or their block any more.
        unsafe {
            for entry in self.entries() {
                if let Some(key) = std::ptr::read(&entry.key) {
                    drop(key);
                    drop(std::ptr::read(&*entry.value));
                }
            }
            block::free(self.index().cast());
        }
    }
}
