//! `list.sort`.
//!
//! The items leave the list while they are sorted, so Python code that runs meanwhile sees an empty list and cannot
//! reach them. Keys that are all ints, all floats or all strings have a total order that runs no Python, and any stable
//! algorithm gives the same result for them; other keys go through `taipan_sort`.

use super::List;
use crate::prelude::*;
use std::ptr::NonNull;

/// Stands for the items of a list that is being sorted. Any change to the list replaces it.
const BEING_SORTED: NonNull<Value> =
    NonNull::without_provenance(std::num::NonZero::new(2 * align_of::<Value>()).unwrap());

/// A longer sort handles signals as it goes, and their handlers see an empty list too.
const LONG: usize = 1 << 18;

impl List {
    pub fn sort(&self, t: &Thread, key: Option<&Value>, reverse: bool) -> PyResult<()> {
        let taken = self.take();
        self.items.set(BEING_SORTED);
        // SAFETY: nothing else can reach the taken items.
        let outcome = sort_items(t, unsafe { taken.as_mut_slice() }, key, reverse);
        self.exchange(&taken);
        self.admit_stored(0..self.len());
        outcome?;
        if taken.items.get() != BEING_SORTED {
            raise!(t, ValueError, "list modified during sort");
        }
        Ok(())
    }
}

/// Whether one slot, which cannot change, compares all the keys. Tuples have a quicker way.
fn share_built_in_class(keys: &[Value]) -> bool {
    let class = keys[0].class();
    !class.is_heap() && tuple::plain(&keys[0]).is_none() && keys.iter().all(|key| key.class().is(class))
}

fn sort_items(t: &Thread, items: &mut [Value], key: Option<&Value>, reverse: bool) -> PyResult<()> {
    let mut keys = None;
    if let Some(key) = key {
        let keys = keys.insert(room(t, items.len())?);
        for item in &*items {
            keys.push(ops::call(t, key, Args::new(std::slice::from_ref(item)))?);
        }
    }
    // Reversing before and after keeps equal items in their original order.
    if reverse {
        items.reverse();
        keys.iter_mut().for_each(|keys| keys.reverse());
    }
    let outcome = sort_ascending(t, items, keys.as_deref());
    if reverse {
        items.reverse();
    }
    outcome
}

fn sort_ascending(t: &Thread, items: &mut [Value], keys: Option<&[Value]>) -> PyResult<()> {
    if items.len() < 2 {
        return Ok(());
    }
    if keys.unwrap_or(items).is_sorted_by(|a, b| a.as_small().zip(b.as_small()).is_some_and(|(a, b)| a <= b)) {
        return Ok(());
    }
    if keys.is_none() && items.iter().all(Value::is_small) {
        return sort_in_pieces(t, items, &|piece| piece.sort_by_key(|item| item.word() as i64));
    }
    let keys = keys.unwrap_or(items);
    let mut ranked = room(t, items.len())?;
    let mut rank_by = |rank: &dyn Fn(&Value) -> Option<i64>| {
        ranked.clear();
        ranked.extend(keys.iter().zip(0..).map_while(|(key, index)| Some(Ranked { rank: rank(key)?, index })));
        ranked.len() == keys.len()
    };
    let check_signals = || if keys.len() > LONG { t.check_signals() } else { Ok(()) };
    let outcome;
    if rank_by(&Value::as_small) || rank_by(&float_rank) {
        outcome = sort_by_rank(t, &mut ranked);
    } else if rank_by(&text_rank) {
        let text = |entry: &Ranked| keys[entry.index].downcast_exact::<Str>().map(Str::as_text);
        let by_text = |piece: &mut [Ranked]| piece.sort_by(|a, b| text(a).cmp(&text(b)));
        outcome = sort_by_rank(t, &mut ranked).and_then(|()| {
            ranked.chunk_by_mut(|a, b| a.rank == b.rank).try_for_each(|tied| {
                check_signals()?;
                sort_in_pieces(t, tied, &by_text)
            })
        });
    } else if let Some(compare) = keys[0].class().slots().compare.get().filter(|_| share_built_in_class(keys)) {
        rank_by(&|_| Some(0));
        outcome = taipan_sort::sort_by(&mut ranked, |a, b| {
            check_signals()?;
            let (a, b) = (&keys[a.index], &keys[b.index]);
            match compare(t, a, b, Comparison::Lt)? {
                answer if answer.is_not_implemented() => ops::compare_truth(t, a, b, Comparison::Lt),
                answer => answer.as_bool().map_or_else(|| ops::truth(t, &answer), Ok),
            }
        });
    } else {
        // The first items of tuples settle most comparisons, with the answers that the tuples would have given.
        let mut rank_by_first = |rank: fn(&Value) -> Option<i64>| rank_by(&|key| rank(tuple::plain(key)?.get(0)?));
        if !(rank_by_first(Value::as_small) || rank_by_first(float_rank) || rank_by_first(text_rank)) {
            rank_by(&|_| Some(0));
        }
        outcome = taipan_sort::sort_by(&mut ranked, |a, b| {
            check_signals()?;
            if a.rank == b.rank { tuple::less(t, &keys[a.index], &keys[b.index]) } else { Ok(a.rank < b.rank) }
        });
    }
    permute(items, &mut ranked);
    outcome
}

/// An item's original position, and a number that stands for its key.
#[derive(Clone, Copy)]
struct Ranked {
    rank: i64,
    index: usize,
}

fn sort_by_rank(t: &Thread, ranked: &mut [Ranked]) -> PyResult<()> {
    sort_in_pieces(t, ranked, &|piece| piece.sort_by_key(|entry| entry.rank))
}

/// `sort` cannot be interrupted, but it merges sorted halves in one pass. So it gets the halves of a long slice first.
#[inline]
fn sort_in_pieces<T>(t: &Thread, items: &mut [T], sort: &impl Fn(&mut [T])) -> PyResult<()> {
    if items.len() > LONG * 8 {
        for half in items.chunks_mut(items.len().div_ceil(2)) {
            sort_in_pieces(t, half, sort)?;
            t.check_signals()?;
        }
    }
    sort(items);
    Ok(())
}

/// Orders as the number does, with both zeros alike. A NaN has no rank.
fn float_rank(key: &Value) -> Option<i64> {
    let number = key.is_exactly::<crate::Float>().then(|| number::as_f64(key))?.filter(|number| !number.is_nan())?;
    let magnitude = number.abs().to_bits() as i64;
    Some(if number < 0.0 { -magnitude } else { magnitude })
}

/// Never contradicts the order of the strings: it packs their first characters, and ends at one that is too wide.
fn text_rank(key: &Value) -> Option<i64> {
    let mut packed = [0; 8];
    for (byte, code) in packed.iter_mut().zip(key.downcast_exact::<Str>()?.as_text().chars()) {
        *byte = code.min(0xFF) as u8;
        if *byte == 0xFF {
            break;
        }
    }
    Some(i64::from_be_bytes(packed) ^ i64::MIN)
}

/// Puts the items in the order of `ranked`, which names each index once.
fn permute(items: &mut [Value], ranked: &mut [Ranked]) {
    ranked.iter_mut().for_each(|entry| entry.rank = items[entry.index].word() as i64);
    for (slot, entry) in items.iter_mut().zip(ranked) {
        // SAFETY: every item's word is written to exactly one slot, so each reference moves and none is dropped.
        unsafe { std::ptr::write(slot, Value::from_word(entry.rank as u64)) };
    }
}

fn room<T>(t: &Thread, len: usize) -> PyResult<Vec<T>> {
    let mut room = Vec::new();
    room.try_reserve_exact(len).map_err(|_| exception::memory_error(t))?;
    Ok(room)
}
