//! Copying, tracing and dropping the runs of values that tuples and lists hold. C may leave some of them null for a while.

use crate::{Header, Value, Visitor};
use std::ptr::NonNull;
use taipan_layout::tag;

/// A run of at least this many is worth treating in bulk.
const LONG_RUN: usize = 24;

pub fn with_gaps(run: &[Value]) -> &[Option<Value>] {
    // SAFETY: `None` is a null word.
    unsafe { std::slice::from_raw_parts(run.as_ptr().cast(), run.len()) }
}

/// Whether a run holds only immediates, which need no counting. The test vectorises.
fn is_uncounted(words: &[u64]) -> bool {
    let is_tagged = |chunk: &[u64]| chunk.iter().fold(1, |all, word| all & (word | word >> 1)) == 1;
    words[0] & tag::MASK != 0 && words.chunks(256).all(is_tagged)
}

/// Visits the objects from last to first.
#[inline(always)]
fn for_each_object(words: &[u64], visit: impl Fn(NonNull<Header>)) {
    // Testing the tag before the null keeps an immediate to one branch.
    let pointers = words.iter().rev().filter(|&&word| word & tag::MASK == 0);
    pointers.filter_map(|&word| NonNull::new(word as *mut Header)).for_each(visit);
}

/// Reads several words before it changes any count, so that no load waits to learn where the last store went.
#[inline(never)]
fn for_each_object_in_bulk(words: &[u64], visit: impl Fn(NonNull<Header>)) {
    if !is_uncounted(words) {
        let (first, fours) = words.as_rchunks();
        for &[a, b, c, d] in fours.iter().rev() {
            for_each_object(&[d], &visit);
            for_each_object(&[c], &visit);
            for_each_object(&[b], &visit);
            for_each_object(&[a], &visit);
        }
        for_each_object(first, visit);
    }
}

/// Writes a clone of each item of `source`.
///
/// # Safety
/// `room` must be uninitialised memory for that many values.
#[inline(always)]
pub(crate) unsafe fn clone_into(source: &[Value], room: NonNull<Value>) {
    // SAFETY: the caller's promise.
    unsafe {
        if source.len() >= LONG_RUN {
            return repeat_into(source, 1, room);
        }
        source.iter().enumerate().for_each(|(index, item)| room.add(index).write(item.clone()));
    }
}

/// Writes `copies` clones of `source`, one after another. Neither may be empty.
///
/// # Safety
/// `room` must be uninitialised memory for them all.
pub(crate) unsafe fn repeat_into(source: &[Value], copies: usize, room: NonNull<Value>) {
    let (mut done, count) = (source.len(), source.len() * copies);
    // SAFETY: the caller's promise. A value is a word, `source` keeps its objects alive, and every copy is counted.
    unsafe {
        let words = std::slice::from_raw_parts(source.as_ptr().cast(), source.len());
        match copies {
            1 => for_each_object_in_bulk(words, |object| object.as_ref().retain()),
            _ => for_each_object(words, |object| object.as_ref().retain_many(copies)),
        }
        room.copy_from_nonoverlapping(NonNull::from(source).cast(), done);
        while done < count {
            let step = done.min(count - done);
            room.add(done).copy_from_nonoverlapping(room, step);
            done += step;
        }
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
        let words = std::slice::from_raw_parts(slots.cast::<u64>().as_ptr(), slots.len());
        let release = |object| Header::release(object);
        if words.len() >= LONG_RUN { for_each_object_in_bulk(words, release) } else { for_each_object(words, release) }
    }
}
