//! Copying, tracing and dropping the runs of values that tuples and lists hold. C may leave some of them null for a while.

use crate::{Header, Value, Visitor};
use std::ptr::NonNull;
use taipan_layout::tag;

/// A run of at least this many is worth treating in bulk.
const LONG_RUN: usize = 24;

/// Whether a run is long and holds only immediates, which need no counting. The test vectorises.
#[inline(always)]
fn is_long_and_uncounted(slots: &[Option<Value>]) -> bool {
    #[inline(never)]
    fn is_uncounted(slots: &[Option<Value>]) -> bool {
        let tagged = |slot: &Option<Value>| slot.as_ref().map_or(0, |value| value.word() | value.word() >> 1);
        slots.chunks(256).all(|chunk| chunk.iter().fold(1, |all, slot| all & tagged(slot)) == 1)
    }
    slots.len() >= LONG_RUN && slots[0].as_ref().is_some_and(|first| first.header().is_none()) && is_uncounted(slots)
}

/// Writes a clone of each item of `source`.
///
/// # Safety
/// `room` must be uninitialised memory for that many values.
#[inline(always)]
pub(crate) unsafe fn clone_into(source: &[Value], room: NonNull<Value>) {
    // SAFETY: the caller's promise, and a value is a valid `Option<Value>`.
    unsafe {
        if is_long_and_uncounted(std::slice::from_raw_parts(source.as_ptr().cast(), source.len())) {
            return room.copy_from_nonoverlapping(NonNull::from(source).cast(), source.len());
        }
        source.iter().enumerate().for_each(|(index, item)| room.add(index).write(item.clone()));
    }
}

/// Immediates are not worth a call of the visitor.
#[inline]
pub(crate) fn trace(slots: &[Option<Value>], visit: &mut Visitor) {
    slots.iter().flatten().filter(|item| item.header().is_some()).for_each(visit);
}

/// Drops the items from last to first, which is the order in which CPython runs their finalisers.
///
/// # Safety
/// The slots must be owned by the caller, and not be read again.
#[inline(always)]
pub(crate) unsafe fn release(slots: NonNull<[Option<Value>]>) {
    // SAFETY: the caller's promise.
    unsafe {
        if !is_long_and_uncounted(slots.as_ref()) {
            // Testing the tag before the null keeps an immediate to one branch.
            let words = std::slice::from_raw_parts(slots.cast::<u64>().as_ptr(), slots.len());
            for &word in words.iter().rev().filter(|&&word| word & tag::MASK == 0) {
                NonNull::new(word as *mut Header).inspect(|&object| Header::release(object));
            }
        }
    }
}
