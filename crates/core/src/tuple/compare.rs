//! Hashing, comparing and searching runs of items.

use crate::prelude::*;
use crate::types::SlotId;
use std::cmp::Ordering;

/// Combines the hashes of items as CPython does, with the rounds of xxHash. The order of a set of tuples shows it.
pub struct Hasher(u64);

const PRIME_1: u64 = 0x9E37_79B1_85EB_CA87;
const PRIME_2: u64 = 0xC2B2_AE3D_27D4_EB4F;
const PRIME_5: u64 = 0x27D4_EB2F_1656_67C5;

impl Default for Hasher {
    #[inline]
    fn default() -> Self {
        Self(PRIME_5)
    }
}

impl Hasher {
    #[inline]
    pub fn add(&mut self, hash: i64) {
        self.0 = self.0.wrapping_add((hash as u64).wrapping_mul(PRIME_2)).rotate_left(31).wrapping_mul(PRIME_1);
    }

    #[inline]
    pub fn finish_with_length(self, len: usize) -> i64 {
        Self(self.0.wrapping_add(len as u64 ^ PRIME_5 ^ 3_527_539)).finish()
    }

    #[inline]
    pub fn finish(self) -> i64 {
        if self.0 == u64::MAX { 1_546_275_796 } else { self.0 as i64 }
    }
}

/// The first of `items` that might equal `needle`. It skips only those that plainly do not, and runs no Python.
#[inline]
pub fn next_candidate(items: &[Value], needle: &Value) -> Option<usize> {
    if needle.is_small() {
        return items.iter().position(|item| item.is(needle) || !item.is_small());
    }
    if let Some(needle) = needle.downcast_exact::<Str>() {
        return items.iter().position(|item| item.downcast_exact::<Str>().is_none_or(|item| item == needle));
    }
    if let Some(needle) = needle.as_immediate_float() {
        return items.iter().position(|item| item.as_immediate_float().is_none_or(|item| item == needle));
    }
    next_candidate_for_object(items, needle)
}

/// `None`, classes and most instances equal only themselves, unless the item has another opinion.
fn next_candidate_for_object(items: &[Value], needle: &Value) -> Option<usize> {
    let has_no_opinion = |value: &Value| value.class().shares_with_object(SlotId::compare);
    if !has_no_opinion(needle) || needle.downcast::<Str>().is_some() {
        return (!items.is_empty()).then_some(0);
    }
    items.iter().position(|item| item.is(needle) || !(item.is_exactly::<Str>() || has_no_opinion(item)))
}

/// `value` if it is a tuple that compares as `tuple` does, as a named tuple is.
#[inline(always)]
pub(crate) fn plain(value: &Value) -> Option<&Tuple> {
    let is_plain =
        |tuple: &&Tuple| tuple.is_exact() || tuple.class().slots().agree(Tuple::static_type().slots(), SlotId::compare);
    value.downcast().filter(is_plain)
}

/// `a is b or a == b`, if that can be told without running Python: for ints, strings and shallow tuples of them.
#[inline(always)]
pub(crate) fn plainly_equal(a: &Value, b: &Value) -> Option<bool> {
    equal_within(a, b, PLAIN_DEPTH)
}

/// The hash, if it can be had without running Python: for numbers, strings, objects that hash by identity, and shallow
/// tuples of them.
#[inline(always)]
pub(crate) fn plain_hash(value: &Value) -> Option<i64> {
    hash_within(value, PLAIN_DEPTH)
}

#[inline(always)]
fn hash_within(value: &Value, depth: u32) -> Option<i64> {
    match value.as_small() {
        // Every int in this range is its own hash.
        Some(number @ 0..=0xFFFF_FFFF_FFFF) => Some(number),
        None if let Some(text) = value.downcast_exact::<Str>() => Some(text.hash()),
        _ => other_hash_within(value, depth),
    }
}

fn other_hash_within(value: &Value, depth: u32) -> Option<i64> {
    let hashes_as = |class: &Type| value.class().slots().agree(class.slots(), SlotId::hash);
    match value.downcast::<Tuple>() {
        Some(tuple) if tuple.is_exact() || hashes_as(Tuple::static_type()) => {
            let compute = || {
                tuple.hash_with(|item| depth.checked_sub(1).and_then(|depth| hash_within(item, depth)).ok_or(())).ok()
            };
            tuple.cached_hash().or_else(compute)
        }
        _ if value.header().is_none() || value.as_bool().is_some() => number::hash_of(value),
        _ if hashes_as(crate::BaseObject::static_type()) => Some(ops::identity_hash(value)),
        _ => None,
    }
}

/// Deeper tuples are left to the generic operations, which watch the stack.
const PLAIN_DEPTH: u32 = 6;

#[inline(always)]
fn equal_within(a: &Value, b: &Value, depth: u32) -> Option<bool> {
    if a.is(b) || (a.is_small() && b.is_small()) { Some(a.is(b)) } else { objects_equal_within(a, b, depth) }
}

fn objects_equal_within(a: &Value, b: &Value, depth: u32) -> Option<bool> {
    if let Some(a) = a.downcast_exact::<Str>() {
        return Some(a == b.downcast_exact()?);
    }
    let (a, depth) = (plain(a)?, depth.checked_sub(1)?);
    let b = b.downcast().filter(|b: &&Tuple| b.class().is(a.class())).or_else(|| plain(b))?;
    for (a, b) in a.as_slice().iter().zip(b.as_slice()) {
        if !equal_within(a, b, depth)? {
            return Some(false);
        }
    }
    Some(a.len() == b.len())
}

/// How many leading items are the very same.
#[inline]
pub fn shared_prefix(a: &[Value], b: &[Value]) -> usize {
    const BLOCK: usize = 8;
    let are_same = |(a, b): &(&[Value; BLOCK], &[Value; BLOCK])| {
        a.iter().zip(*b).fold(0, |differences, (a, b)| differences | a.word() ^ b.word()) == 0
    };
    let skipped = BLOCK * a.as_chunks().0.iter().zip(b.as_chunks().0).take_while(are_same).count();
    skipped + a[skipped..].iter().zip(&b[skipped..]).take_while(|(a, b)| a.is(b)).count()
}

/// The first pair of items that differ.
#[inline(always)]
fn first_difference<'a>(t: &Thread, a: &'a [Value], b: &'a [Value]) -> PyResult<Option<(&'a Value, &'a Value)>> {
    for (a, b) in a.iter().zip(b) {
        if !plainly_equal(a, b).map_or_else(|| ops::same_or_equal(t, a, b), Ok)? {
            return Ok(Some((a, b)));
        }
    }
    Ok(None)
}

/// Compares two tuples' items lexicographically.
pub fn compare_items(t: &Thread, a: &[Value], b: &[Value], op: Comparison) -> PyResult {
    let same = shared_prefix(a, b);
    match first_difference(t, &a[same..], &b[same..])? {
        None => Ok(op.holds(&a.len(), &b.len()).into()),
        Some(_) if op.is_equality() => Ok((op == Comparison::Ne).into()),
        Some((a, b)) => ops::compare(t, a, b, op),
    }
}

/// The truth of `a < b`, with a short cut for the tuples that sorts and heaps so often hold.
#[inline(always)]
pub fn less(t: &Thread, a: &Value, b: &Value) -> PyResult<bool> {
    if let Some((a, b)) = a.as_small().zip(b.as_small()) {
        return Ok(a < b);
    }
    a.as_immediate_float().zip(b.as_immediate_float()).map_or_else(|| other_less(t, a, b), |(a, b)| Ok(a < b))
}

fn other_less(t: &Thread, a: &Value, b: &Value) -> PyResult<bool> {
    let (Some(a), Some(b)) = (a.downcast_exact::<Tuple>(), b.downcast_exact::<Tuple>()) else {
        return ops::compare_truth(t, a, b, Comparison::Lt);
    };
    for (a, b) in a.as_slice().iter().zip(b.as_slice()) {
        match plain_order(a, b) {
            Some(Ordering::Equal) => {}
            Some(order) => return Ok(order.is_lt()),
            None if plainly_equal(a, b).map_or_else(|| ops::same_or_equal(t, a, b), Ok)? => {}
            None => return ops::compare_truth(t, a, b, Comparison::Lt),
        }
    }
    Ok(a.len() < b.len())
}

/// The order of two immediates of one kind, or of two strings.
#[inline(always)]
fn plain_order(a: &Value, b: &Value) -> Option<Ordering> {
    if let Some((a, b)) = a.as_small().zip(b.as_small()) {
        return Some(a.cmp(&b));
    }
    if let Some((a, b)) = a.as_immediate_float().zip(b.as_immediate_float()) {
        return a.partial_cmp(&b);
    }
    Some(a.downcast_exact::<Str>()?.as_text().cmp(&b.downcast_exact::<Str>()?.as_text()))
}
