//! Tuples, laid out as CPython's.

mod compare;
pub(crate) mod slots;

pub use compare::{Hasher, compare_items, less, next_candidate, shared_prefix};
pub(crate) use compare::{plain, plain_hash, plainly_equal};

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
    /// The hash, once it is known. But in a subclass, a number among `ADDRESSES` is the owned word of an attachment.
    extra: Cell<i64>,
    items: [Value; 0],
}

const _: () = assert!(offset_of!(Tuple, len) == layout::LEN && offset_of!(Tuple, extra) == layout::HASH);
const _: () = assert!(offset_of!(Tuple, items) == layout::ITEMS);

const NO_EXTRA: i64 = -1;
const ADDRESSES: std::ops::Range<i64> = 0..1 << 57;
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

    #[inline(always)]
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
        Self::join(Self::static_type(), items, &[]).unwrap_or_else(|| heap::out_of_memory())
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
        Self::join(class, items, &[]).ok_or_else(|| exception::memory_error(t))
    }

    pub fn concat(t: &Thread, first: &[Value], second: &[Value]) -> PyResult<Ref<Self>> {
        Self::join(Self::static_type(), first, second).ok_or_else(|| exception::memory_error(t))
    }

    #[inline(always)]
    fn join(class: &Type, first: &[Value], second: &[Value]) -> Option<Ref<Self>> {
        // SAFETY: the two parts fill the room.
        unsafe {
            Self::build_with(class, first.len() + second.len(), |room| {
                slots::clone_into(first, room);
                slots::clone_into(second, room.add(first.len()));
            })
        }
    }

    #[inline(always)]
    fn build(class: &Type, len: usize, mut item: impl FnMut(usize) -> Value) -> Option<Ref<Self>> {
        // SAFETY: every index is written.
        unsafe { Self::build_with(class, len, |room| (0..len).for_each(|index| room.add(index).write(item(index)))) }
    }

    /// # Safety
    /// `fill` must write `len` values, without running Python.
    #[inline(always)]
    unsafe fn build_with(class: &Type, len: usize, fill: impl FnOnce(NonNull<Value>)) -> Option<Ref<Self>> {
        if len == 0 && std::ptr::eq(class, Self::static_type()) {
            return Some(Self::empty().to_ref());
        }
        if len > MAX_LEN {
            return None;
        }
        let tuple =
            heap::try_allocate(class, Self { header: Header::new(), len, extra: Cell::new(NO_EXTRA), items: [] })?;
        fill(tuple.slots().cast());
        Some(tuple)
    }

    /// `tuple(iterable)`.
    pub fn from_iterable(t: &Thread, iterable: &Value) -> PyResult<Ref<Self>> {
        if let Some(tuple) = iterable.downcast_exact::<Self>() {
            return Ok(tuple.to_ref());
        }
        let list = match iterable.downcast_exact::<List>() {
            Some(list) => list.to_ref(),
            None if iterable.is_exactly::<crate::Range>() || iterable.is_exactly::<crate::Set>() => {
                List::from_iterable(t, iterable)?
            }
            None => {
                let list = List::new();
                ops::for_each(t, iterable, |item| list.try_push(t, item))?;
                list
            }
        };
        // SAFETY: cloning and allocating run no Python.
        Self::from_slice_as(t, Self::static_type(), unsafe { list.as_slice() })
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

    /// The items, with `None` for a slot that C has yet to fill.
    pub fn items_or_gaps(&self) -> impl Iterator<Item = Option<Value>> {
        slots::with_gaps(self.as_slice()).iter().cloned()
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
        match span.contiguous() {
            Some(_) if span.len == self.len && self.is_exact() => Ok(self.to_ref()),
            Some(part) => Self::from_slice_as(t, Self::static_type(), &items[part]),
            None => Self::try_from_fn(t, span.len, |at| items[span.index(at)].clone()),
        }
    }

    #[inline]
    pub fn hash(&self, t: &Thread) -> PyResult<i64> {
        self.cached_hash().map_or_else(|| self.compute_hash(t), Ok)
    }

    #[inline(always)]
    fn cached_hash(&self) -> Option<i64> {
        Some(self.extra.get()).filter(|&hash| hash != NO_EXTRA && self.can_cache(hash))
    }

    #[inline(always)]
    fn can_cache(&self, hash: i64) -> bool {
        !ADDRESSES.contains(&hash) || self.is_exact()
    }

    fn compute_hash(&self, t: &Thread) -> PyResult<i64> {
        t.check_stack(" while hashing a tuple")?;
        self.hash_with(|item| ops::hash(t, item))
    }

    #[inline(always)]
    fn hash_with<E>(&self, hash_item: impl Fn(&Value) -> Result<i64, E>) -> Result<i64, E> {
        let mut hasher = Hasher::default();
        for item in self.as_slice() {
            hasher.add(hash_item(item)?);
        }
        let hash = hasher.finish_with_length(self.len);
        if self.can_cache(hash) && self.attachment().is_none() {
            self.extra.set(hash);
        }
        Ok(hash)
    }

    /// Further values that an instance of a subclass owns, such as the hidden fields of a struct sequence.
    #[inline]
    pub fn attachment(&self) -> Option<&Self> {
        let address = Some(self.extra.get()).filter(|&extra| !self.can_cache(extra))?;
        // SAFETY: in a subclass only `attach` stores an address, and this tuple keeps that alive.
        unsafe { (address as *const Self).as_ref() }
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

/// A cycle through a tuple also runs through something mutable, so there is nothing to sever.
impl Trace for Tuple {
    const HOLDS_REFERENCES: bool = true;

    fn trace(&self, visit: &mut Visitor) {
        // SAFETY: the slots follow the struct.
        slots::trace(unsafe { self.slots().as_ref() }, visit);
        self.attachment().inspect(|attachment| visit(&attachment.as_value()));
    }
}

impl Drop for Tuple {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the tuple owns its items and its attachment, and is dead.
        unsafe {
            slots::release(self.slots());
            drop(self.attachment().map(|attachment| Ref::from_raw(NonNull::from(attachment))));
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
