//! Lists, laid out as CPython's.
//!
//! The first `len` slots hold owned values. Any Python code can change the list, so items leave as owned copies, and
//! those that a change displaces are dropped only once the list is whole again.

pub mod block;
mod extend;
mod iterator;
mod slicing;
mod sort;

pub use iterator::{CallableIterator, ListIterator, SequenceIterator};

use crate::heap;
use crate::hooks::Hook;
use crate::prelude::*;
use crate::tuple::slots;
use std::cell::Cell;
use std::mem::offset_of;
use std::ptr::NonNull;
use taipan_layout::header::MAY_HOLD_IMMEDIATES;
use taipan_layout::list as layout;

/// Turns a value into one that C can read. Called for what is stored into a list or a cell that C has seen.
pub static EXPOSE: Hook<fn(Value) -> Value> = Hook::empty();

/// A mutable sequence.
///
/// Without an argument it starts empty; otherwise it holds the items of the iterable.
#[class("list", subclassable, unhashable, manual_trace, marked_by = LIST_SUBCLASS, flag = SEQUENCE, flag = MATCH_SELF)]
pub struct List {
    header: Header,
    len: Cell<usize>,
    items: Cell<NonNull<Value>>,
    capacity: Cell<usize>,
}

const _: () = assert!(offset_of!(List, len) == layout::LEN && offset_of!(List, items) == layout::ITEMS);
const _: () = assert!(offset_of!(List, capacity) == layout::CAPACITY);

/// A list with no more room than this never shrinks.
const SMALL_CAPACITY: usize = 64;

impl List {
    #[inline]
    fn payload() -> Self {
        Self { header: Header::new(), len: Cell::new(0), items: Cell::new(NonNull::dangling()), capacity: Cell::new(0) }
    }

    #[inline]
    pub fn new() -> Ref<Self> {
        Self::payload().allocate()
    }

    /// An empty instance of `list` or of a subclass.
    pub fn new_as(class: &Type) -> Ref<Self> {
        Self::payload().allocate_as(class)
    }

    pub fn from_vec(items: Vec<Value>) -> Ref<Self> {
        let mut items = items.into_iter();
        Self::from_fn(items.len(), |_| items.next().unwrap_or_default())
    }

    /// `item` is called with each index in turn, and must not run Python.
    #[inline]
    pub fn from_fn(len: usize, item: impl FnMut(usize) -> Value) -> Ref<Self> {
        Self::build(len, item).unwrap_or_else(|| heap::out_of_memory())
    }

    /// As `from_fn`, for a length that the program chose.
    #[inline]
    pub fn try_from_fn(t: &Thread, len: usize, item: impl FnMut(usize) -> Value) -> PyResult<Ref<Self>> {
        Self::build(len, item).ok_or_else(|| exception::memory_error(t))
    }

    #[inline(always)]
    fn build(len: usize, item: impl FnMut(usize) -> Value) -> Option<Ref<Self>> {
        // SAFETY: the room was just made.
        Self::with_room(len).inspect(|list| unsafe { list.fill(len, item) })
    }

    /// The fields are settled before the payload exists: one that is changed in memory and then moved stalls the processor.
    #[inline(always)]
    fn with_room(len: usize) -> Option<Ref<Self>> {
        let capacity = len.checked_next_multiple_of(2)?;
        let items = match capacity {
            0 => NonNull::dangling(),
            _ => block::allocate(capacity.checked_mul(size_of::<Value>())?)?.cast(),
        };
        Some(
            Self { header: Header::new(), len: Cell::new(0), items: Cell::new(items), capacity: Cell::new(capacity) }
                .allocate(),
        )
    }

    #[inline(always)]
    pub fn from_slice(t: &Thread, items: &[Value]) -> PyResult<Ref<Self>> {
        let list = Self::with_room(items.len()).ok_or_else(|| exception::memory_error(t))?;
        // SAFETY: the room was just made.
        unsafe { list.fill_from(items) };
        Ok(list)
    }

    pub fn concat(&self, t: &Thread, other: &Self) -> PyResult<Ref<Self>> {
        let list = Self::with_room(self.len() + other.len()).ok_or_else(|| exception::memory_error(t))?;
        // SAFETY: the room was just made, and cloning runs no Python.
        unsafe {
            list.fill_from(self.as_slice());
            list.fill_from(other.as_slice());
        }
        Ok(list)
    }

    /// `list(iterable)`.
    pub fn from_iterable(t: &Thread, iterable: &Value) -> PyResult<Ref<Self>> {
        let list = Self::new();
        list.extend(t, iterable)?;
        Ok(list)
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len.get()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn capacity(&self) -> usize {
        self.capacity.get()
    }

    /// # Safety
    /// The list must not change while the borrow lasts, so no Python code may run.
    #[inline(always)]
    pub unsafe fn as_slice(&self) -> &[Value] {
        // SAFETY: the first `len` slots are initialised.
        unsafe { std::slice::from_raw_parts(self.items.get().as_ptr(), self.len()) }
    }

    /// # Safety
    /// As for `as_slice`, and no other borrow of the items may exist.
    #[inline(always)]
    #[allow(clippy::mut_from_ref)]
    unsafe fn as_mut_slice(&self) -> &mut [Value] {
        // SAFETY: the first `len` slots are initialised.
        unsafe { std::slice::from_raw_parts_mut(self.items.get().as_ptr(), self.len()) }
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<Value> {
        // SAFETY: cloning runs no Python.
        unsafe { self.as_slice() }.get(index).cloned()
    }

    /// As `items`, with `None` for a slot that C has yet to fill.
    pub fn items_or_gaps(&self) -> impl Iterator<Item = Option<Value>> {
        // SAFETY: cloning runs no Python.
        (0..).map_while(|index| slots::with_gaps(unsafe { self.as_slice() }).get(index).cloned())
    }

    /// The items, each fetched when it is asked for, so the list may change meanwhile.
    #[inline]
    pub fn items(&self) -> impl Iterator<Item = Value> {
        (0..).map_while(|index| self.get(index))
    }

    /// Stores `item` and returns the old one, or hands `item` back if the index is out of range.
    #[inline(always)]
    pub fn replace(&self, index: usize, item: Value) -> Result<Value, Value> {
        let item = self.admit(item);
        // SAFETY: nothing is dropped during the borrow.
        match unsafe { self.as_mut_slice() }.get_mut(index) {
            Some(slot) => Ok(std::mem::replace(slot, item)),
            None => Err(item),
        }
    }

    /// Both indices must be in range.
    #[inline]
    pub fn swap(&self, a: usize, b: usize) {
        // SAFETY: no Python runs during the borrow.
        unsafe { self.as_mut_slice() }.swap(a, b);
    }

    pub fn reverse(&self) {
        // SAFETY: no Python runs during the borrow.
        unsafe { self.as_mut_slice() }.reverse();
    }

    #[inline(always)]
    pub fn push(&self, item: Value) {
        self.push_if_room(item).unwrap_or_else(|| heap::out_of_memory());
    }

    /// As `push`, for a list whose length the program decides.
    #[inline(always)]
    pub fn try_push(&self, t: &Thread, item: Value) -> PyResult<()> {
        self.push_if_room(item).ok_or_else(|| exception::memory_error(t))
    }

    #[inline(always)]
    fn push_if_room(&self, item: Value) -> Option<()> {
        let (item, len) = (self.admit(item), self.len());
        if len == self.capacity.get() {
            self.grow(1)?;
        }
        // SAFETY: the slot after the last item is within the capacity.
        unsafe { self.items.get().add(len).write(item) };
        self.len.set(len + 1);
        Some(())
    }

    #[inline]
    pub fn pop(&self) -> Option<Value> {
        let last = self.len().checked_sub(1)?;
        // SAFETY: the slot is initialised, and the shorter length gives up its ownership.
        let item = unsafe { self.items.get().add(last).read() };
        self.shorten_to(last);
        Some(item)
    }

    /// An index beyond the end appends.
    pub fn insert(&self, index: usize, item: Value) {
        self.push(item);
        self.move_last_to(index);
    }

    pub fn try_insert(&self, t: &Thread, index: usize, item: Value) -> PyResult<()> {
        self.try_push(t, item)?;
        self.move_last_to(index);
        Ok(())
    }

    #[inline]
    fn move_last_to(&self, index: usize) {
        let last = self.len() - 1;
        if index < last {
            // SAFETY: every slot from `index` to `last` is initialised, and each item ends up in exactly one.
            unsafe {
                let (slot, item) = (self.items.get().add(index), self.items.get().add(last).read());
                slot.copy_to(slot.add(1), last - index);
                slot.write(item);
            }
        }
    }

    #[inline]
    pub fn remove(&self, index: usize) -> Option<Value> {
        let following = self.len().checked_sub(index)?.checked_sub(1)?;
        // SAFETY: the slot is initialised, and those after it move down over it.
        let item = unsafe {
            let slot = self.items.get().add(index);
            let item = slot.read();
            slot.copy_from(slot.add(1), following);
            item
        };
        self.shorten_to(index + following);
        Some(item)
    }

    pub fn clear(&self) {
        if self.capacity.get() != 0 {
            drop(self.take());
        }
    }

    /// Moves the items to a list that is not an object, leaving this one empty.
    fn take(&self) -> Self {
        let taken = Self::payload();
        self.exchange(&taken);
        taken
    }

    fn exchange(&self, other: &Self) {
        other.len.set(self.len.replace(other.len.get()));
        other.items.set(self.items.replace(other.items.get()));
        other.capacity.set(self.capacity.replace(other.capacity.get()));
    }

    /// # Safety
    /// There must be room for `count` more items, and `item` must not change the list.
    #[inline(always)]
    unsafe fn fill(&self, count: usize, mut item: impl FnMut(usize) -> Value) {
        let (items, len) = (self.items.get(), self.len());
        for index in 0..count {
            // SAFETY: the caller's promise.
            unsafe { items.add(len + index).write(item(index)) };
        }
        self.len.set(len + count);
    }

    /// # Safety
    /// There must be room for `items`.
    #[inline(always)]
    unsafe fn fill_from(&self, items: &[Value]) {
        // SAFETY: the caller's promise.
        unsafe { slots::clone_into(items, self.items.get().add(self.len())) };
        self.len.set(self.len() + items.len());
    }

    /// How many leading items of the two lists are the very same.
    pub fn shared_prefix(&self, other: &Self) -> usize {
        // SAFETY: no Python runs during the borrows.
        unsafe { tuple::shared_prefix(self.as_slice(), other.as_slice()) }
    }

    pub fn to_vec(&self) -> Vec<Value> {
        // SAFETY: cloning runs no Python.
        unsafe { self.as_slice() }.to_vec()
    }

    #[inline]
    pub fn to_tuple(&self) -> Ref<Tuple> {
        // SAFETY: cloning and allocating run no Python.
        Tuple::from_slice(unsafe { self.as_slice() })
    }

    /// The first index in `start..end` whose item is `needle` or equals it.
    #[inline]
    pub fn find(&self, t: &Thread, needle: &Value, start: usize, end: usize) -> PyResult<Option<usize>> {
        // SAFETY: the borrow ends before anything is compared.
        let rest = unsafe { self.as_slice() }.get(start..end.min(self.len())).unwrap_or_default();
        match tuple::next_candidate(rest, needle) {
            Some(skipped) if !rest[skipped].is(needle) => self.find_equal(t, needle, start + skipped, end),
            skipped => Ok(skipped.map(|skipped| start + skipped)),
        }
    }

    #[inline(never)]
    fn find_equal(&self, t: &Thread, needle: &Value, mut start: usize, end: usize) -> PyResult<Option<usize>> {
        loop {
            // SAFETY: the borrow ends before anything is compared.
            let rest = unsafe { self.as_slice() }.get(start..end.min(self.len())).unwrap_or_default();
            let Some(skipped) = tuple::next_candidate(rest, needle) else { return Ok(None) };
            if ops::same_or_equal(t, &rest[skipped].clone(), needle)? {
                return Ok(Some(start + skipped));
            }
            start += skipped + 1;
        }
    }

    /// Makes room for `extra` more items.
    #[inline]
    pub fn reserve(&self, t: &Thread, extra: usize) -> PyResult<()> {
        if extra <= self.capacity.get() - self.len() {
            return Ok(());
        }
        self.grow(extra).ok_or_else(|| exception::memory_error(t))
    }

    /// Small lists double. Large ones grow by half, and one large step gets no more than it asked for.
    #[inline(never)]
    fn grow(&self, extra: usize) -> Option<()> {
        let capacity = self.capacity.get();
        let spare = capacity.clamp(4, SMALL_CAPACITY).max(capacity / 2);
        self.set_capacity(self.len().checked_add(extra)?.max(capacity + spare))
    }

    /// Records a length whose surplus items have been moved out, and returns memory that is mostly unused.
    #[inline]
    fn shorten_to(&self, len: usize) {
        self.len.set(len);
        if self.capacity.get() > SMALL_CAPACITY.max(4 * len) {
            self.shrink();
        }
    }

    /// If there is no memory to move to, the old block serves.
    #[cold]
    fn shrink(&self) {
        let _ = self.set_capacity(2 * self.len() + 2);
    }

    /// `capacity` is at least the length, and not zero.
    #[inline]
    fn set_capacity(&self, capacity: usize) -> Option<()> {
        let bytes = capacity.checked_mul(size_of::<Value>())?;
        let block = match self.capacity.get() {
            0 => block::allocate(bytes)?,
            // SAFETY: the items are a block of that size, which the result replaces.
            old => unsafe { block::resize(self.items.get().cast(), old * size_of::<Value>(), bytes)? },
        };
        self.items.set(block.cast());
        self.capacity.set(capacity);
        Some(())
    }

    #[inline(always)]
    fn is_exposed(&self) -> bool {
        is_exposed(&self.header)
    }

    #[inline(always)]
    fn admit(&self, item: Value) -> Value {
        admit(&self.header, item)
    }

    /// `admit` for items that were stored in bulk.
    #[inline]
    fn admit_stored(&self, indices: impl Iterator<Item = usize>) {
        if self.is_exposed() {
            for index in indices {
                drop(self.get(index).map(|item| self.replace(index, item)));
            }
        }
    }

    /// The slots, of which C may not have filled all yet.
    fn slots(&self) -> NonNull<[Option<Value>]> {
        NonNull::slice_from_raw_parts(self.items.get().cast(), self.len())
    }
}

#[inline(always)]
fn is_exposed(container: &Header) -> bool {
    container.bits().get() & MAY_HOLD_IMMEDIATES == 0
}

/// An item as it must be stored in the container.
#[inline(always)]
pub(crate) fn admit(container: &Header, item: Value) -> Value {
    if is_exposed(container) { expose(item) } else { item }
}

#[cold]
fn expose(item: Value) -> Value {
    EXPOSE.get()(item)
}

impl Trace for List {
    const HOLDS_REFERENCES: bool = true;

    fn trace(&self, visit: &mut Visitor) {
        // SAFETY: visitors run no Python.
        slots::trace(unsafe { self.slots().as_ref() }, visit);
    }

    fn sever(&mut self) {
        self.clear();
    }
}

impl Drop for List {
    #[inline]
    fn drop(&mut self) {
        if self.capacity.get() != 0 {
            // SAFETY: nothing else can reach the slots or their block any more.
            unsafe {
                slots::release(self.slots());
                block::free(self.items.get().cast());
            }
        }
    }
}
