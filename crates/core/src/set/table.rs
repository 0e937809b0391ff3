//! The open-addressed hash table inside a set.
//!
//! A set iterates in the order of its slots, and programs print sets. So the probe sequence, the reuse of vacated slots and
//! the moments and sizes of growth are all CPython's. At least one slot is always unused, so probing ends. Comparing items
//! can run Python; a lookup starts again if that changed the table.

use crate::dict::plainly_equal;
use crate::list::block;
use crate::prelude::*;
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

/// The slots of every table that has no block. They are never written.
static NO_SLOTS: [[u64; 2]; MIN_SLOTS] = [[0; 2]; MIN_SLOTS];

#[repr(C)]
pub struct Table {
    /// Slots that are not unused.
    occupied: Cell<usize>,
    len: Cell<usize>,
    mask: Cell<usize>,
    slots: Cell<NonNull<Slot>>,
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

impl Default for Table {
    fn default() -> Self {
        Self::new()
    }
}

impl Table {
    pub(super) const LEN_OFFSET: usize = std::mem::offset_of!(Self, len);

    #[inline]
    pub fn new() -> Self {
        let (occupied, len, finger) = Default::default();
        Self { occupied, len, mask: Cell::new(MIN_SLOTS - 1), slots: Cell::new(NonNull::from(&NO_SLOTS).cast()), finger }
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
        if self.has_block() { (self.mask.get() + 1) * size_of::<Slot>() } else { 0 }
    }

    /// # Safety
    /// The table must not change while the borrow lasts.
    #[inline(always)]
    unsafe fn slots(&self) -> &[Slot] {
        // SAFETY: all slots are initialised.
        unsafe { std::slice::from_raw_parts(self.slots.get().as_ptr(), self.mask.get() + 1) }
    }

    #[inline(always)]
    fn locate(&self, t: &Thread, item: &Value, hash: i64) -> PyResult<Place> {
        let (mut probe, mut vacated) = (Probe::new(hash, self.mask.get()), None);
        loop {
            // SAFETY: the probe's mask is the table's, and the borrow is not used once Python may have run.
            let slot = unsafe { self.slots().get_unchecked(probe.at) };
            match &slot.item {
                Some(stored) if stored.is(item) && slot.hash == hash => return Ok(Place::Found(probe.at)),
                Some(_) if slot.hash == hash => match self.equals_stored(t, probe.at, item)? {
                    Some(true) => return Ok(Place::Found(probe.at)),
                    Some(false) => {}
                    None => {
                        (probe, vacated) = (Probe::new(hash, self.mask.get()), None);
                        continue;
                    }
                },
                Some(_) => {}
                None if slot.hash == VACATED => vacated = Some(probe.at),
                // A comparison may have filled the vacated slot since.
                None => return Ok(Place::Absent(vacated.filter(|&at| self.item_at(at).is_none()).unwrap_or(probe.at))),
            }
            probe.advance();
        }
    }

    /// Whether the item in a slot equals `item`, or `None` if comparing them moved it.
    #[inline(never)]
    fn equals_stored(&self, t: &Thread, at: usize, item: &Value) -> PyResult<Option<bool>> {
        let Some(stored) = self.item_at(at) else { return Ok(None) };
        if let Some(equal) = plainly_equal(&stored, item) {
            return Ok(Some(equal));
        }
        let before = (self.slots.get(), self.mask.get(), Some(stored.word()));
        let equal = ops::same_or_equal(t, &stored, item)?;
        drop(stored);
        Ok((before == (self.slots.get(), self.mask.get(), self.item_at(at).map(|it| it.word()))).then_some(equal))
    }

    #[inline]
    fn item_at(&self, at: usize) -> Option<Value> {
        // SAFETY: cloning runs no Python.
        unsafe { self.slots() }.get(at)?.item.clone()
    }

    #[inline]
    pub fn contains_hashed(&self, t: &Thread, item: &Value, hash: i64) -> PyResult<bool> {
        Ok(matches!(self.locate(t, item, hash)?, Place::Found(_)))
    }

    pub fn add(&self, t: &Thread, item: Value) -> PyResult<()> {
        let hash = hash_item(t, &item)?;
        self.add_hashed(t, item, hash)
    }

    #[inline]
    pub fn add_hashed(&self, t: &Thread, item: Value, hash: i64) -> PyResult<()> {
        let Place::Absent(at) = self.locate(t, &item, hash)? else { return Ok(()) };
        self.prepare_to_fill(t)?;
        // SAFETY: the slot is in the table's own block, and holds no item.
        let was_unused = unsafe { self.slots.get().add(at).replace(Slot { item: Some(item), hash }) }.hash != VACATED;
        self.len.set(self.len.get() + 1);
        self.occupied.set(self.occupied.get() + usize::from(was_unused));
        if was_unused && self.is_crowded_by(0) {
            // Without a larger block the item has to go again, or the last unused slot could be taken.
            return self.rebuild(t, self.roomy_size()).inspect_err(|_| drop(self.undo_add(at)));
        }
        Ok(())
    }

    #[cold]
    fn undo_add(&self, at: usize) -> Slot {
        self.len.set(self.len.get() - 1);
        self.occupied.set(self.occupied.get() - 1);
        // SAFETY: the slot is in the table's own block, and was the last to be filled, so no probe passes through it.
        unsafe { self.slots.get().add(at).replace(Slot { item: None, hash: 0 }) }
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
        // SAFETY: a table with an item has its own block.
        unsafe { self.slots.get().add(at).replace(Slot { item: None, hash: VACATED }) }.item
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
        // SAFETY: no Python runs during the borrow.
        Some(from + unsafe { self.slots() }.get(from..)?.iter().position(|slot| slot.item.is_some())?)
    }

    /// The item at or after `position`, with its hash. `position` is moved past it. Safe while the set changes.
    #[inline(always)]
    pub fn next_entry(&self, position: &mut usize) -> Option<(Value, i64)> {
        let at = self.next_position(*position)?;
        *position = at + 1;
        // SAFETY: the position is in range, and cloning runs no Python.
        let Slot { item, hash } = unsafe { self.slots().get_unchecked(at) }.clone();
        Some((item?, hash))
    }

    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (Value, i64)> {
        let mut position = 0;
        std::iter::from_fn(move || self.next_entry(&mut position))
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
        if !self.is_empty() {
            // SAFETY: each item is moved once, and a table whose length is zero drops none.
            unsafe { rebuilt.fill(self.slots().iter().map(|slot| std::ptr::read(slot)), self.len.replace(0)) };
        }
        self.exchange(&rebuilt);
        Ok(())
    }

    /// Adds the `count` items among `slots`, without comparing them.
    ///
    /// # Safety
    /// The table must have a block, and more unused slots than `count`.
    #[inline(always)]
    unsafe fn fill(&self, slots: impl Iterator<Item = Slot>, count: usize) {
        let (block, mask) = (self.slots.get(), self.mask.get());
        for slot in slots.filter(|slot| slot.item.is_some()) {
            let mut probe = Probe::new(slot.hash, mask);
            // SAFETY: the probe's mask is the table's.
            unsafe {
                while block.add(probe.at).as_ref().item.is_some() {
                    probe.advance();
                }
                block.add(probe.at).write(slot);
            }
        }
        self.len.set(count);
        self.occupied.set(count);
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
        // SAFETY: cloning runs no Python, and room was made for the items.
        unsafe {
            if self.mask.get() == other.mask.get() && other.occupied.get() == other.len() {
                other.slots().iter().enumerate().for_each(|(at, slot)| self.slots.get().add(at).write(slot.clone()));
                self.len.set(other.len());
                self.occupied.set(other.len());
            } else {
                self.fill(other.slots().iter().cloned(), other.len());
            }
        }
        Ok(())
    }

    pub fn clear(&self) {
        self.exchange(&Self::new());
    }

    #[inline]
    pub fn exchange(&self, other: &Self) {
        self.occupied.swap(&other.occupied);
        self.len.swap(&other.len);
        self.mask.swap(&other.mask);
        self.slots.swap(&other.slots);
    }

    /// The hash of a frozenset of these items, which does not depend on their order.
    pub fn combined_hash(&self) -> i64 {
        let scatter = |hash: u64| (hash ^ 89_869_747 ^ (hash << 16)).wrapping_mul(3_644_798_167);
        // SAFETY: no Python runs during the borrow.
        let items = unsafe { self.slots() }.iter().filter(|slot| slot.item.is_some());
        let hash = items.fold((self.len() as u64 + 1).wrapping_mul(1_927_868_237), |all, it| all ^ scatter(it.hash as u64));
        match (hash ^ (hash >> 11) ^ (hash >> 25)).wrapping_mul(69_069).wrapping_add(907_133_923) as i64 {
            -1 => 590_923_713,
            hash => hash,
        }
    }
}

#[inline]
fn unused_slots(t: &Thread, count: usize) -> PyResult<NonNull<Slot>> {
    let block = count.checked_mul(size_of::<Slot>()).and_then(block::allocate);
    let slots = block.ok_or_else(|| exception::memory_error(t))?.cast::<Slot>();
    // SAFETY: the block has `count` slots, and an unused slot is all zeros.
    unsafe { slots.write_bytes(0, count) };
    Ok(slots)
}

impl Trace for Table {
    const HOLDS_REFERENCES: bool = true;

    fn trace(&self, visit: &mut Visitor) {
        // SAFETY: visitors run no Python.
        unsafe { self.slots() }.iter().filter_map(|slot| slot.item.as_ref()).for_each(visit);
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
        // SAFETY: nothing else can reach the slots or their block any more.
        unsafe {
            if !self.is_empty() {
                NonNull::slice_from_raw_parts(self.slots.get(), self.mask.get() + 1).drop_in_place();
            }
            block::free(self.slots.get().cast(), self.allocated_bytes());
        }
    }
}
