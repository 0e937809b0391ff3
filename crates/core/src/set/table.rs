//! The open-addressed hash table inside a set.
//!
//! A set iterates in the order of its slots, and programs print sets. So the probe sequence, the reuse of vacated slots and
//! the moments and sizes of growth are all CPython's. At least one slot is always unused, so probing ends. Comparing items
//! can run Python; a lookup starts again if that changed the table.
//!
//! Most slots are empty, in no pattern that a processor could predict, so walks follow a bitmap of the full ones.

use crate::list::block;
use crate::prelude::*;
use crate::tuple::plainly_equal;
use std::cell::Cell;
use std::ptr::NonNull;

/// Without an item, a slot is unused if its hash is zero, and vacated if that is `VACATED`.
#[derive(Clone)]
#[repr(C)]
struct Slot {
    item: Option<Value>,
    hash: i64,
}

/// No item has this hash.
const VACATED: i64 = -1;
const MIN_SLOTS: usize = 8;
/// How many neighbours are tried before a probe jumps.
const NEIGHBOURS: usize = 9;
const WORD_BITS: usize = u64::BITS as usize;

/// The slots of every table that has no block. They are never written.
static NO_SLOTS: [[u64; 2]; MIN_SLOTS] = [[0; 2]; MIN_SLOTS];

#[repr(C)]
pub struct Table {
    /// Slots that are not unused.
    occupied: Cell<usize>,
    len: Cell<usize>,
    mask: Cell<usize>,
    slots: Cell<NonNull<Slot>>,
    /// The bitmap, if one word holds it. A longer one follows the slots in their block.
    short_bitmap: Cell<u64>,
    /// Where `pop` resumes.
    finger: Cell<usize>,
}

/// Hashes an item for a set.
#[inline(always)]
pub fn hash_item(t: &Thread, item: &Value) -> PyResult<i64> {
    ops::hash(t, item).map_err(|_| unhashable(t, item))
}

#[cold]
pub(super) fn unhashable(t: &Thread, item: &Value) -> Raised {
    crate::dict::unhashable(t, item, "set element")
}

/// The slots at which a hash is looked for: short runs of neighbours, joined by jumps that use more and more of its bits.
struct Probe {
    at: usize,
    run_start: usize,
    unused_bits: u64,
    mask: usize,
}

impl Probe {
    #[inline(always)]
    fn new(hash: i64, mask: usize) -> Self {
        let at = hash as usize & mask;
        Self { at, run_start: at, unused_bits: hash as u64, mask }
    }

    #[inline(always)]
    fn advance(&mut self) {
        let run_end = self.run_start + NEIGHBOURS;
        if self.at < run_end && run_end <= self.mask {
            self.at += 1;
        } else {
            self.unused_bits >>= 5;
            self.run_start = (self.run_start * 5 + 1).wrapping_add(self.unused_bits as usize) & self.mask;
            self.at = self.run_start;
        }
    }
}

enum Place {
    Found(usize),
    /// Where the item would go.
    Absent(usize),
}

/// The size of the block for `count` slots.
#[inline(always)]
const fn bytes_for(count: usize) -> usize {
    count * size_of::<Slot>() + if count > WORD_BITS { count / 8 } else { 0 }
}

impl Default for Table {
    fn default() -> Self {
        Self::new()
    }
}

impl Table {
    pub(super) const LEN_OFFSET: usize = std::mem::offset_of!(Self, len);

    #[inline]
    pub fn new() -> Self {
        let (occupied, len, short_bitmap, finger) = Default::default();
        let slots = Cell::new(NonNull::from(&NO_SLOTS).cast());
        Self { occupied, len, mask: Cell::new(MIN_SLOTS - 1), slots, short_bitmap, finger }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len.get()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    fn has_block(&self) -> bool {
        self.slots.get() != NonNull::from(&NO_SLOTS).cast()
    }

    pub fn allocated_bytes(&self) -> usize {
        if self.has_block() { bytes_for(self.mask.get() + 1) } else { 0 }
    }

    /// # Safety
    /// `at` must be within the mask, and the table must not change while the borrow lasts.
    #[inline(always)]
    unsafe fn slot(&self, at: usize) -> &Slot {
        debug_assert!(at <= self.mask.get());
        // SAFETY: all slots are initialised.
        unsafe { self.slots.get().add(at).as_ref() }
    }

    /// A bit for each slot that holds an item. The borrow must end before the table is rebuilt.
    #[inline(always)]
    fn bitmap(&self) -> &[Cell<u64>] {
        let count = self.mask.get() + 1;
        if count <= WORD_BITS {
            return std::slice::from_ref(&self.short_bitmap);
        }
        // SAFETY: `bytes_for` made room for these words, and they were zeroed with the slots.
        unsafe { std::slice::from_raw_parts(self.slots.get().add(count).as_ptr().cast(), count / WORD_BITS) }
    }

    /// Calls `visit` with each slot that holds an item, in order. It must not change this table or run Python.
    #[inline(always)]
    fn each_full(&self, mut visit: impl FnMut(usize, &Slot)) {
        for (index, word) in self.bitmap().iter().enumerate() {
            let mut bits = word.get();
            while bits != 0 {
                let at = index * WORD_BITS + bits.trailing_zeros() as usize;
                // SAFETY: only slots have bits.
                visit(at, unsafe { self.slot(at) });
                bits &= bits - 1;
            }
        }
    }

    /// Fills a slot that holds no item, or empties one that does, and returns what it was.
    ///
    /// # Safety
    /// The table must have a block, and `at` must be within the mask.
    #[inline(always)]
    unsafe fn toggle(&self, at: usize, slot: Slot) -> Slot {
        // SAFETY: the caller's promise.
        unsafe {
            self.bitmap().get_unchecked(at / WORD_BITS).update(|bits| bits ^ 1 << (at % WORD_BITS));
            self.slots.get().add(at).replace(slot)
        }
    }

    /// Nearly always, a probe meets the very same word or an unused slot before anything that needs thought.
    #[inline(always)]
    fn locate(&self, t: &Thread, item: &Value, hash: i64) -> PyResult<Place> {
        let mut probe = Probe::new(hash, self.mask.get());
        loop {
            // SAFETY: the probe's mask is the table's, and no Python runs during the borrow.
            let slot = unsafe { self.slot(probe.at) };
            match &slot.item {
                Some(_) if slot.hash != hash => probe.advance(),
                Some(stored) if stored.is(item) => return Ok(Place::Found(probe.at)),
                None if slot.hash != VACATED => return Ok(Place::Absent(probe.at)),
                _ => return self.locate_carefully(t, item, hash),
            }
        }
    }

    #[inline(never)]
    fn locate_carefully(&self, t: &Thread, item: &Value, hash: i64) -> PyResult<Place> {
        'again: loop {
            let (mut probe, mut vacated) = (Probe::new(hash, self.mask.get()), None);
            loop {
                // SAFETY: the probe's mask is the table's, and the borrow is not used once Python may have run.
                let slot = unsafe { self.slot(probe.at) };
                match &slot.item {
                    Some(_) if slot.hash != hash => {}
                    Some(stored) => match plainly_equal(stored, item)
                        .map_or_else(|| self.ask(t, probe.at, item), |it| Ok(Some(it)))?
                    {
                        Some(true) => return Ok(Place::Found(probe.at)),
                        Some(false) => {}
                        None => continue 'again,
                    },
                    None if slot.hash == VACATED => vacated = Some(probe.at),
                    // A comparison may have filled the vacated slot since.
                    None => {
                        return Ok(Place::Absent(vacated.filter(|&at| self.item_at(at).is_none()).unwrap_or(probe.at)));
                    }
                }
                probe.advance();
            }
        }
    }

    /// Whether the item in a slot equals `item`, or `None` if comparing them moved it.
    fn ask(&self, t: &Thread, at: usize, item: &Value) -> PyResult<Option<bool>> {
        let state = || (self.slots.get(), self.mask.get(), self.item_at(at).map(|stored| stored.word()));
        let before = state();
        let equal = ops::same_or_equal(t, &self.item_at(at).into(), item)?;
        Ok((state() == before).then_some(equal))
    }

    #[inline]
    fn item_at(&self, at: usize) -> Option<Value> {
        // SAFETY: the slot is in range, and cloning runs no Python.
        (at <= self.mask.get()).then(|| unsafe { self.slot(at) }.item.clone())?
    }

    #[inline(always)]
    pub fn contains_hashed(&self, t: &Thread, item: &Value, hash: i64) -> PyResult<bool> {
        Ok(matches!(self.locate(t, item, hash)?, Place::Found(_)))
    }

    pub fn add(&self, t: &Thread, item: Value) -> PyResult<()> {
        let hash = hash_item(t, &item)?;
        self.add_hashed(t, item, hash)
    }

    #[inline(always)]
    pub fn add_hashed(&self, t: &Thread, item: Value, hash: i64) -> PyResult<()> {
        let Place::Absent(at) = self.locate(t, &item, hash)? else { return Ok(()) };
        self.prepare_to_fill(t)?;
        // SAFETY: the table has a block, and the place is in it. The slot that is replaced holds nothing to drop.
        let was_unused =
            std::mem::ManuallyDrop::new(unsafe { self.toggle(at, Slot { item: Some(item), hash }) }).hash != VACATED;
        self.len.set(self.len.get() + 1);
        self.occupied.set(self.occupied.get() + usize::from(was_unused));
        if was_unused && self.is_crowded_by(0) { self.grow_after_filling(t, at) } else { Ok(()) }
    }

    /// Without a larger block the newest item has to go again, or the last unused slot could be taken.
    #[inline(never)]
    fn grow_after_filling(&self, t: &Thread, at: usize) -> PyResult<()> {
        self.rebuild(t, self.roomy_size()).inspect_err(|_| {
            self.len.set(self.len.get() - 1);
            self.occupied.set(self.occupied.get() - 1);
            // SAFETY: the slot was just filled. Being the last to be, it is on no other item's probe.
            drop(unsafe { self.toggle(at, Slot { item: None, hash: 0 }) });
        })
    }

    /// Gives the table a block if it has none. That has as many slots, so a place found before is still right.
    #[inline(always)]
    fn prepare_to_fill(&self, t: &Thread) -> PyResult<()> {
        if !self.has_block() {
            self.slots.set(unused_slots(t, MIN_SLOTS)?);
        }
        Ok(())
    }

    pub fn discard_hashed(&self, t: &Thread, item: &Value, hash: i64) -> PyResult<bool> {
        let Place::Found(at) = self.locate(t, item, hash)? else { return Ok(false) };
        drop(self.vacate(at));
        Ok(true)
    }

    /// `at` is a slot that holds an item.
    #[inline]
    fn vacate(&self, at: usize) -> Option<Value> {
        self.len.set(self.len.get() - 1);
        // SAFETY: a table with an item has a block.
        unsafe { self.toggle(at, Slot { item: None, hash: VACATED }) }.item
    }

    pub fn pop(&self) -> Option<Value> {
        if self.is_empty() {
            return None;
        }
        let at = self.next_position(self.finger.get() & self.mask.get()).or_else(|| self.next_position(0))?;
        self.finger.set(at + 1);
        self.vacate(at)
    }

    #[inline(always)]
    fn next_position(&self, from: usize) -> Option<usize> {
        let (bitmap, mut index) = (self.bitmap(), from / WORD_BITS);
        let mut bits = bitmap.get(index)?.get() & u64::MAX << (from % WORD_BITS);
        while bits == 0 {
            index += 1;
            bits = bitmap.get(index)?.get();
        }
        Some(index * WORD_BITS + bits.trailing_zeros() as usize)
    }

    /// The item at or after `position`, with its hash. `position` is moved past it. Safe while the set changes.
    #[inline(always)]
    pub fn next_entry(&self, position: &mut usize) -> Option<(Value, i64)> {
        let at = self.next_position(*position)?;
        *position = at + 1;
        // SAFETY: only slots have bits, and cloning runs no Python.
        let Slot { item, hash } = unsafe { self.slot(at) }.clone();
        Some((item?, hash))
    }

    #[inline]
    pub fn entries(&self) -> Entries<'_> {
        Entries { table: self, position: 0 }
    }

    #[inline]
    pub fn items(&self) -> impl Iterator<Item = Value> {
        self.entries().map(|(item, _)| item)
    }

    #[inline(always)]
    fn is_crowded_by(&self, extra: usize) -> bool {
        (self.occupied.get() + extra) * 5 >= self.mask.get() * 3
    }

    fn roomy_size(&self) -> usize {
        self.len() * if self.len() > 50_000 { 2 } else { 4 }
    }

    /// Grows once now, if `extra` more items would make it grow.
    #[inline]
    pub(super) fn reserve(&self, t: &Thread, extra: usize) -> PyResult<()> {
        if self.is_crowded_by(extra) { self.rebuild(t, (self.len() + extra) * 2) } else { Ok(()) }
    }

    /// Rebuilds the table if many of its slots are vacated.
    pub fn compact(&self, t: &Thread) -> PyResult<()> {
        if self.occupied.get() - self.len() > self.mask.get() / 4 { self.rebuild(t, self.roomy_size()) } else { Ok(()) }
    }

    /// Moves the items to the smallest block with more than `size` slots.
    #[inline(never)]
    fn rebuild(&self, t: &Thread, size: usize) -> PyResult<()> {
        let count = (size + 1).next_power_of_two().max(MIN_SLOTS);
        if count == MIN_SLOTS && self.mask.get() + 1 == MIN_SLOTS && self.occupied.get() == self.len() {
            return Ok(());
        }
        let rebuilt = Self::new();
        rebuilt.slots.set(unused_slots(t, count)?);
        rebuilt.mask.set(count - 1);
        // SAFETY: the new block has room. Each item is moved once, and a table whose length is zero drops none.
        unsafe { rebuilt.fill(self, |slot| std::ptr::read(slot)) };
        self.len.set(0);
        self.exchange(&rebuilt);
        Ok(())
    }

    /// Adds the items of `source` without comparing them.
    ///
    /// # Safety
    /// The table must have a block, with no slot occupied and more slots than there are items.
    #[inline(always)]
    unsafe fn fill(&self, source: &Self, take: impl Fn(&Slot) -> Slot) {
        source.each_full(|_, slot| {
            let mut probe = Probe::new(slot.hash, self.mask.get());
            // SAFETY: the probe's mask is the table's.
            unsafe {
                while self.slot(probe.at).item.is_some() {
                    probe.advance();
                }
                std::mem::forget(self.toggle(probe.at, take(slot)));
            }
        });
        self.len.set(source.len());
        self.occupied.set(source.len());
    }

    /// Adds the items of another set.
    pub fn merge(&self, t: &Thread, other: &Self) -> PyResult<()> {
        if other.is_empty() || std::ptr::eq(self, other) {
            return Ok(());
        }
        self.reserve(t, other.len())?;
        if self.occupied.get() != 0 {
            return other.entries().try_for_each(|(item, hash)| self.add_hashed(t, item, hash));
        }
        self.prepare_to_fill(t)?;
        if self.mask.get() != other.mask.get() || other.occupied.get() != other.len() {
            // SAFETY: room was made for the items.
            unsafe { self.fill(other, Slot::clone) };
            return Ok(());
        }
        // SAFETY: the tables have the same slots, and all of this one's are unused.
        other.each_full(|at, slot| std::mem::forget(unsafe { self.toggle(at, slot.clone()) }));
        self.len.set(other.len());
        self.occupied.set(other.len());
        Ok(())
    }

    pub fn clear(&self) {
        self.exchange(&Self::new());
    }

    #[inline]
    pub fn exchange(&self, other: &Self) {
        other.occupied.set(self.occupied.replace(other.occupied.get()));
        other.len.set(self.len.replace(other.len.get()));
        other.mask.set(self.mask.replace(other.mask.get()));
        other.slots.set(self.slots.replace(other.slots.get()));
        other.short_bitmap.set(self.short_bitmap.replace(other.short_bitmap.get()));
    }

    /// One bit for each remainder that the items' hashes leave modulo 64.
    pub(super) fn fingerprint(&self) -> u64 {
        let mut bits = 0;
        self.each_full(|_, slot| bits |= 1 << (slot.hash & 63));
        bits
    }

    /// The hash of a frozenset of these items, which does not depend on their order.
    pub fn combined_hash(&self) -> i64 {
        let scatter = |hash: u64| (hash ^ 89_869_747 ^ (hash << 16)).wrapping_mul(3_644_798_167);
        let mut hash = (self.len() as u64 + 1).wrapping_mul(1_927_868_237);
        self.each_full(|_, slot| hash ^= scatter(slot.hash as u64));
        match (hash ^ (hash >> 11) ^ (hash >> 25)).wrapping_mul(69_069).wrapping_add(907_133_923) as i64 {
            -1 => 590_923_713,
            hash => hash,
        }
    }
}

/// The items of a table with their hashes, each fetched when it is asked for.
pub struct Entries<'a> {
    table: &'a Table,
    position: usize,
}

impl Iterator for Entries<'_> {
    type Item = (Value, i64);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.table.next_entry(&mut self.position)
    }
}

/// `count` is a small multiple of a number of items that exist, so its size cannot overflow.
#[inline(always)]
fn unused_slots(t: &Thread, count: usize) -> PyResult<NonNull<Slot>> {
    let block = block::allocate(bytes_for(count)).ok_or_else(|| exception::memory_error(t))?;
    // SAFETY: the block has that size. An unused slot is all zeros, and so is its bit.
    unsafe { block.write_bytes(0, bytes_for(count)) };
    Ok(block.cast())
}

impl Trace for Table {
    const HOLDS_REFERENCES: bool = true;

    fn trace(&self, visit: &mut Visitor) {
        self.each_full(|_, slot| slot.item.trace(visit));
    }

    fn sever(&mut self) {
        self.clear();
    }
}

impl Drop for Table {
    #[inline]
    fn drop(&mut self) {
        if !self.has_block() {
            return;
        }
        // SAFETY: nothing else can reach the slots or their block any more, not even the Python that dropping may run.
        unsafe {
            if !self.is_empty() {
                self.each_full(|_, slot| drop(std::ptr::read(slot)));
            }
            block::free(self.slots.get().cast());
        }
    }
}
