//! Making instances for C, and whether the collector may look inside them.
//!
//! The collector finds objects by walking pages, so C's "tracking" only says whether `tp_traverse` is safe to call. The
//! header has no bit to spare for that: it is the last byte of the object's cell.

use crate::calling::{call_c, result};
use crate::class::activate;
use crate::class::fields::{Fields, tp};
use crate::exposure::LEN_SHIFT;
use crate::memory::PyObject_Free;
use crate::prelude::*;
use std::cell::Cell;
use std::ptr::NonNull;
use taipan_core::heap::{self, HEAP};
use taipan_core::types::flags;
use taipan_core::{gc, instance};
use taipan_layout::page::GRANULE;

#[inline(always)]
fn zeroed_room(class: &Type, size: usize) -> Option<NonNull<u8>> {
    let is_collected = class.has_flag(flags::HAVE_GC);
    let size = size.checked_add(is_collected.into())?.checked_next_multiple_of(GRANULE)?;
    let room = HEAP.allocate(size, is_collected)?;
    // SAFETY: cells are whole, aligned granules. Volatile writes keep the short loop from becoming a call.
    unsafe {
        match size {
            ..=128 => (0..size / GRANULE).for_each(|at| room.cast::<u128>().add(at).write_volatile(0)),
            _ => room.write_bytes(0, size),
        }
    }
    Some(room)
}

/// For an instance whose built-in base is about to write its payload.
pub fn room_for_payload(class: &Type, payload_size: usize) -> Option<NonNull<u8>> {
    let room = zeroed_room(
        class,
        instance::allocation_size(class, payload_size).max(class.instance_size()).max(payload_size),
    )?;
    // SAFETY: the room has the size that the class asked for.
    unsafe { instance::initialize(room, class, payload_size) };
    class.header().retain();
    Some(room)
}

/// The bytes that C's items take, with a sentinel and padding.
fn items_size(class: &Type, count: usize) -> Option<usize> {
    if class.item_size() == 0 {
        Some(0)
    } else {
        count.checked_add(1)?.checked_mul(class.item_size())?.checked_add(size_of::<Value>())
    }
}

/// Most instances are a few fields of C's and nothing else.
#[inline(always)]
fn allocate(t: &Thread, class: &Type, count: usize, extra: usize) -> PyResult<Exposed> {
    let is_plain = class.flags() & (flags::READY | flags::MANAGED_DICT) == flags::READY
        && class.item_size() | extra == 0
        && !class.info().layout.collected;
    match is_plain.then(|| zeroed_room(class, class.basic_size())).flatten() {
        // SAFETY: the room has the size that the class asked for.
        Some(room) => Ok(unsafe { initialize(room.cast(), class) }),
        None => allocate_any(t, class, count, extra),
    }
}

#[inline(never)]
fn allocate_any(t: &Thread, class: &Type, count: usize, extra: usize) -> PyResult<Exposed> {
    if !class.has_info() {
        crate::class::ready(t, class)?;
    }
    let size = items_size(class, count).and_then(|items| items.checked_add(class.instance_size() + extra));
    let room = size.and_then(|size| zeroed_room(class, size)).ok_or_else(|| exception::memory_error(t))?;
    // SAFETY: the room has the size that the class asked for, and a class with items counts them after the header.
    unsafe {
        let object = initialize(room.cast(), class);
        if class.item_size() != 0 {
            // An int's attributes follow as many digits as its tag counts.
            let shift = if class.has_flag(flags::INT_SUBCLASS) { LEN_SHIFT } else { 0 };
            room.cast::<Header>().add(1).cast().write(count << shift);
        }
        if class.info().layout.basic_size != size_of::<Header>() {
            give_blank_payload(room, class);
        }
        if class.has_flag(flags::MANAGED_DICT) {
            instance::initialize(room, class, instance::fixed_and_item_size(&object));
        }
        Ok(object)
    }
}

/// Zeros are an empty payload for most built-in classes. This mends the others.
///
/// # Safety
/// `room` must be a new instance of `class`.
unsafe fn give_blank_payload(room: NonNull<u8>, class: &Type) {
    let blank = if class.has_flag(flags::DICT_SUBCLASS) {
        Some(Dict::new().into())
    } else if class.has_flag(flags::LIST_SUBCLASS) {
        Some(List::new().into())
    } else if class.has_flag(flags::EXCEPTION_SUBCLASS) {
        let native = class.lineage().find(|base| base.definition().is_some());
        native.and_then(|native| exception::allocate(native, Tuple::empty().to_ref()))
    } else {
        None
    };
    // SAFETY: the blank has the class's payload, which moves to the room before its cell is freed.
    unsafe {
        if let Some(blank) = blank.map(|blank: Value| blank.into_word() as *mut u8) {
            let (start, end) = (size_of::<Header>(), class.info().layout.basic_size);
            room.as_ptr().add(start).copy_from_nonoverlapping(blank.add(start), end - start);
            PyObject_Free(blank.cast());
        } else if class.has_flag(flags::TUPLE_SUBCLASS) {
            room.add(taipan_layout::tuple::HASH).cast::<i64>().write(-1);
        }
    }
}

/// # Safety
/// `room` must be large enough for an instance of `class`.
#[inline(always)]
unsafe fn initialize(room: NonNull<Header>, class: &Type) -> Exposed {
    if class.is_heap() {
        class.header().retain();
    }
    // SAFETY: the caller's promise. A count of one with no flags is an exposed object, whose reference is the result.
    unsafe {
        room.cast::<[usize; 2]>().write([1, std::ptr::from_ref(class) as usize]);
        std::mem::transmute::<NonNull<Header>, Exposed>(room)
    }
}

#[export]
unsafe fn PyObject_Init(t: &Thread, room: Option<NonNull<Header>>, class: &'static Type) -> PyResult<Exposed> {
    // SAFETY: C vouches for the room.
    room.map(|room| unsafe { initialize(room, class) }).ok_or_else(|| exception::memory_error(t))
}

#[export]
unsafe fn PyObject_InitVar(
    t: &Thread,
    room: Option<NonNull<Header>>,
    class: &'static Type,
    count: isize,
) -> PyResult<Exposed> {
    // SAFETY: C vouches for the room.
    unsafe {
        room.inspect(|room| room.add(1).cast().write(count));
        PyObject_Init(t, room, class)
    }
}

/// This only tells tracers of references, and there are none.
#[export]
fn _Py_ResurrectReference() {}

/// Stops when `visit` gives zero.
#[export]
fn PyUnstable_GC_VisitObjects(visit: usize, data: usize) {
    let objects = gc::find_objects(|_| true);
    objects.iter().find(|object| call_c!(visit, Lent::of(object), data => c_int) == 0);
}

#[export(_Py_NewReferenceNoTotal)]
unsafe fn _Py_NewReference(object: *mut u64) {
    // SAFETY: C vouches that this is a dead object of its own.
    unsafe { object.write(1) }
}

#[unsafe(no_mangle)]
pub extern "C" fn PyType_GenericAlloc(class: &Type, count: usize) -> Option<Exposed> {
    crate::Outcome::into_c(allocate(Thread::current(), class, count, 0))
}

/// An instance from the class's own `tp_alloc`.
pub fn instantiate(t: &Thread, class: &Type) -> PyResult {
    result(t, call_c!(class.get(tp::ALLOC), Lent::object(class), 0isize => Option<Exposed>))
}

#[export]
fn PyType_GenericNew(t: &Thread, class: &Type) -> PyResult {
    activate();
    instantiate(t, class)
}

#[export]
fn _PyObject_New(t: &Thread, class: &'static Type) -> PyResult<Exposed> {
    allocate(t, class, 0, 0)
}

#[export]
fn _PyObject_NewVar(t: &Thread, class: &'static Type, count: usize) -> PyResult<Exposed> {
    allocate(t, class, count, 0)
}

fn untracked(object: Exposed) -> Exposed {
    PyObject_GC_UnTrack(object.borrowed());
    object
}

#[export]
fn _PyObject_GC_New(t: &Thread, class: &'static Type) -> PyResult<Exposed> {
    allocate(t, class, 0, 0).map(untracked)
}

#[export]
fn _PyObject_GC_NewVar(t: &Thread, class: &'static Type, count: usize) -> PyResult<Exposed> {
    allocate(t, class, count, 0).map(untracked)
}

#[export]
fn PyUnstable_Object_GC_NewWithExtraData(t: &Thread, class: &'static Type, extra: usize) -> PyResult<Exposed> {
    allocate(t, class, 0, extra).map(untracked)
}

#[export]
unsafe fn _PyObject_GC_Resize(t: &Thread, object: NonNull<Header>, count: usize) -> PyResult<Exposed> {
    // SAFETY: C vouches that this is an untracked object with items, which nothing else holds. Its contents move.
    unsafe {
        let class = object.as_ref().class();
        let kept = class.basic_size() + count.min(object.add(1).cast::<usize>().read()) * class.item_size();
        let resized = _PyObject_GC_NewVar(t, class, count)?;
        let start = size_of::<Header>() + size_of::<usize>();
        (resized.word() as *mut u8)
            .add(start)
            .copy_from_nonoverlapping(object.cast().add(start).as_ptr(), kept - start);
        PyObject_Free(object.as_ptr().cast());
        Header::release(class.header().into());
        Ok(resized)
    }
}

/// The byte that is set while `tp_traverse` must not be called. Only C's own collected objects have one.
/// Tuples are always safe to traverse, and have none, since C may give a plain one its own class.
#[inline]
fn untracked_mark(object: &Header) -> Option<&Cell<u8>> {
    const MARKED: u64 = flags::FOREIGN | flags::HAVE_GC;
    // SAFETY: `zeroed_room` gave each such object a last byte of its own.
    (object.class().flags() & (MARKED | flags::TUPLE_SUBCLASS) == MARKED && !object.is_immortal()).then(|| unsafe {
        let object = NonNull::from(object);
        object.cast::<Cell<u8>>().add(HEAP.usable_size(object) - 1).as_ref()
    })
}

#[inline]
pub fn is_tracked(object: &Header) -> bool {
    untracked_mark(object).map_or_else(|| object.class().has_flag(flags::TUPLE_SUBCLASS), |mark| mark.get() == 0)
}

#[export]
fn PyObject_GC_Track(object: Borrowed) {
    object.header().and_then(untracked_mark).inspect(|mark| mark.set(0));
}

#[export]
pub fn PyObject_GC_UnTrack(object: Borrowed) {
    object.header().and_then(untracked_mark).inspect(|mark| mark.set(1));
}

#[export]
fn PyObject_GC_IsTracked(object: Borrowed) -> bool {
    object.header().and_then(untracked_mark).map_or_else(|| gc::is_tracked(&object), |mark| mark.get() == 0)
}

#[export]
fn PyObject_IS_GC(object: Borrowed) -> bool {
    object.class().has_flag(flags::HAVE_GC) && object.downcast::<Type>().is_none_or(Type::is_heap)
}

#[export]
fn PyObject_GC_IsFinalized(object: Borrowed) -> bool {
    object.header().is_some_and(heap::is_finalized)
}

#[export]
fn PyGC_Collect(t: &Thread) -> usize {
    if gc::COLLECTOR.is_enabled() { gc::collect(t) } else { 0 }
}

#[export]
fn PyGC_IsEnabled() -> bool {
    gc::COLLECTOR.is_enabled()
}

/// Says whether the collector was on.
fn switch_collector(is_on: bool) -> bool {
    let was_on = PyGC_IsEnabled();
    gc::COLLECTOR.set_enabled(is_on);
    was_on
}

#[export]
fn PyGC_Enable() -> bool {
    switch_collector(true)
}

#[export]
fn PyGC_Disable() -> bool {
    switch_collector(false)
}
