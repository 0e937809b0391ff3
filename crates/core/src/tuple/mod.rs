//! Tuples, laid out as CPython's.

mod compare;

pub use compare::{Hasher, compare_items, less, next_candidate};

use crate::heap;
use crate::prelude::*;
use std::cell::Cell;
use std::mem::{ManuallyDrop, offset_of};
use std::ptr::NonNull;
use taipan_layout::tuple as layout;

/// An immutable sequence.
///
/// Without an argument it is empty; otherwise it holds the items of the iterable.
#[class(
    "tuple",
    subclassable,
    manual_trace,
    marked_by = TUPLE_SUBCLASS,
    flag = SEQUENCE,
    flag = MATCH_SELF,
    item_size = size_of::<Value>(),
    size = Tuple::size
)]
pub struct Tuple {
    header: Header,
    len: usize,
    /// An exact tuple keeps its hash here. In a subclass, a positive number is the owned word of an attachment.
    extra: Cell<i64>,
    items: [Value; 0],
}

const _: () = assert!(offset_of!(Tuple, len) == layout::LEN && offset_of!(Tuple, extra) == layout::HASH);
const _: () = assert!(offset_of!(Tuple, items) == layout::ITEMS);

const NO_EXTRA: i64 = -1;
const MAX_LEN: usize = isize::MAX as usize / size_of::<Value>() / 2;

static EMPTY: Global<Tuple> =
    Global::new(Tuple { header: Header::immortal(Tuple::TYPE), len: 0, extra: Cell::new(NO_EXTRA), items: [] });

/// A `Ref<Tuple>` of items that are `Into<Value>`.
#[macro_export]
macro_rules! tuple {
    ($($item:expr),* $(,)?) => {
        $crate::Tuple::from_array([$(::core::convert::Into::<$crate::Value>::into($item)),*])
    };
}

impl Tuple {
    #[inline]
    pub fn empty() -> &'static Self {
        &EMPTY
    }

    #[inline]
    pub fn from_array<const N: usize>(items: [Value; N]) -> Ref<Self> {
        let items = ManuallyDrop::new(items);
        // SAFETY: each item is moved out once, and the array is not dropped.
        Self::from_fn(N, |index| unsafe { std::ptr::read(&items[index]) })
    }

    pub fn from_vec(items: Vec<Value>) -> Ref<Self> {
        let mut items = items.into_iter();
        Self::from_fn(items.len(), |_| items.next().unwrap_or_default())
    }

    pub fn from_slice(items: &[Value]) -> Ref<Self> {
        Self::from_fn(items.len(), |index| items[index].clone())
    }

    /// `item` is called with each index in turn, and must not run Python.
    #[inline(always)]
    pub fn from_fn(len: usize, item: impl FnMut(usize) -> Value) -> Ref<Self> {
        Self::build(Self::static_type(), len, item).unwrap_or_else(|| heap::out_of_memory())
    }

    /// As `from_fn`, for a length that the program chose.
    #[inline]
    pub fn try_from_fn(t: &Thread, len: usize, item: impl FnMut(usize) -> Value) -> PyResult<Ref<Self>> {
        Self::build(Self::static_type(), len, item).ok_or_else(|| exception::memory_error(t))
    }

    /// An instance of `tuple` or of a subclass.
    pub fn from_slice_as(t: &Thread, class: &Type, items: &[Value]) -> PyResult<Ref<Self>> {
        Self::build(class, items.len(), |index| items[index].clone()).ok_or_else(|| exception::memory_error(t))
    }

    #[inline(always)]
    fn build(class: &Type, len: usize, mut item: impl FnMut(usize) -> Value) -> Option<Ref<Self>> {
        if len == 0 && std::ptr::eq(class, Self::static_type()) {
            return Some(Self::empty().to_ref());
        }
        if len > MAX_LEN {
            return None;
        }
        let tuple = heap::try_allocate(class, Self { header: Header::new(), len, extra: Cell::new(NO_EXTRA), items: [] })?;
        for index in 0..len {
            // SAFETY: the allocation has room for `len` items after the struct.
            unsafe { tuple.as_ptr().add(1).cast::<Value>().add(index).write(item(index)) };
        }
        Some(tuple)
    }

    /// `tuple(iterable)`.
    pub fn from_iterable(t: &Thread, iterable: &Value) -> PyResult<Ref<Self>> {
        if let Some(tuple) = iterable.downcast_exact::<Self>() {
            return Ok(tuple.to_ref());
        }
        let list = match iterable.downcast_exact::<List>() {
            Some(list) => list.to_ref(),
            None if iterable.is_exactly::<crate::Range>() => List::from_iterable(t, iterable)?,
            None => {
                let list = List::new();
                ops::for_each(t, iterable, |item| list.try_push(t, item))?;
                list
            }
        };
        // SAFETY: cloning and allocating run no Python.
        let items = unsafe { list.as_slice() };
        Self::try_from_fn(t, items.len(), |index| items[index].clone())
    }

    #[inline(always)]
    fn size(&self) -> usize {
        size_of::<Self>() + self.len * size_of::<Value>()
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[Value] {
        // SAFETY: `len` items follow the struct, and never change.
        unsafe { std::slice::from_raw_parts(self.items.as_ptr(), self.len) }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<&Value> {
        self.as_slice().get(index)
    }

    pub fn slice(&self, t: &Thread, bounds: crate::slice::Bounds) -> PyResult<Ref<Self>> {
        let (items, span) = (self.as_slice(), bounds.within(self.len));
        if span.len == self.len && span.step == 1 && self.is_exact() {
            return Ok(self.to_ref());
        }
        Self::try_from_fn(t, span.len, |at| items[span.index(at)].clone())
    }

    #[inline]
    pub fn hash(&self, t: &Thread) -> PyResult<i64> {
        match self.extra.get() {
            hash if hash != NO_EXTRA && self.is_exact() => Ok(hash),
            _ => self.compute_hash(t),
        }
    }

    fn compute_hash(&self, t: &Thread) -> PyResult<i64> {
        t.check_stack(" while hashing a tuple")?;
        let mut hasher = Hasher::default();
        for item in self.as_slice() {
            hasher.add(ops::hash(t, item)?);
        }
        let hash = hasher.finish_with_length(self.len);
        if self.is_exact() {
            self.extra.set(hash);
        }
        Ok(hash)
    }

    /// Further values that an instance of a subclass owns, such as the hidden fields of a struct sequence.
    #[inline]
    pub(crate) fn attachment(&self) -> Option<&Self> {
        // SAFETY: in a subclass only `attach` stores a positive number, and this tuple keeps that alive.
        (!self.is_exact() && self.extra.get() > 0).then(|| unsafe { &*(self.extra.get() as *const Self) })
    }

    pub(crate) fn attach(&self, attachment: Ref<Self>) {
        assert!(!self.is_exact() && self.attachment().is_none());
        self.extra.set(attachment.into_value().into_word() as i64);
    }

    /// The slots, of which C may not have filled all yet.
    #[inline(always)]
    fn slots(&self) -> NonNull<[Option<Value>]> {
        NonNull::slice_from_raw_parts(NonNull::from(&self.items).cast(), self.len)
    }
}

/// Immediates are not worth a call of the visitor.
#[inline]
pub(crate) fn trace_slots(slots: &[Option<Value>], visit: &mut Visitor) {
    slots.iter().flatten().filter(|item| item.header().is_some()).for_each(visit);
}

/// Drops the items from last to first, which is the order in which CPython runs their finalisers.
///
/// # Safety
/// The slots must be owned by the caller, and not be read again.
#[inline(always)]
pub(crate) unsafe fn drop_slots(slots: NonNull<[Option<Value>]>) {
    for index in (0..slots.len()).rev() {
        // SAFETY: the caller's promise.
        drop(unsafe { slots.cast::<Option<Value>>().add(index).read() });
    }
}

/// A cycle through a tuple also runs through something mutable, so there is nothing to sever.
impl Trace for Tuple {
    const HOLDS_REFERENCES: bool = true;

    fn trace(&self, visit: &mut Visitor) {
        // SAFETY: the slots follow the struct.
        trace_slots(unsafe { self.slots().as_ref() }, visit);
        self.attachment().inspect(|attachment| visit(&attachment.as_value()));
    }
}

impl Drop for Tuple {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the tuple owns its items and its attachment, and is dead.
        unsafe {
            drop(self.attachment().map(|attachment| Ref::from_raw(NonNull::from(attachment))));
            drop_slots(self.slots());
        }
    }
}

#[class("tuple_iterator")]
pub struct TupleIterator {
    header: Header,
    pub index: Cell<usize>,
    /// Unset once the end was reached.
    pub tuple: Field<Option<Ref<Tuple>>>,
}

impl TupleIterator {
    #[inline]
    pub fn new(tuple: Ref<Tuple>) -> Ref<Self> {
        Self { header: Header::new(), index: Cell::new(0), tuple: Field::new(Some(tuple)) }.allocate()
    }

    #[inline(always)]
    pub fn advance(&self) -> Option<Value> {
        // SAFETY: the borrow ends before the field is written.
        let item = unsafe { self.tuple.peek() }.as_ref()?.get(self.index.get()).cloned();
        match item {
            Some(_) => self.index.set(self.index.get() + 1),
            None => self.tuple.set(None),
        }
        item
    }
}
