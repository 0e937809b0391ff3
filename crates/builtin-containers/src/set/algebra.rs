//! Operations between a set's table and any iterable.
//!
//! Which operand is walked, and which is copied, decides the order of the result and which of two equal items it holds.
//! Those choices are CPython's.

use taipan_core::prelude::*;
use taipan_core::set::{Table, hash_item};

#[inline]
pub fn copy(t: &Thread, table: &Table) -> PyResult<Table> {
    let copy = Table::new();
    copy.merge(t, table)?;
    Ok(copy)
}

/// The items of `table` that pass.
#[inline]
fn select(t: &Thread, table: &Table, passes: impl Fn(&Value, i64) -> PyResult<bool>) -> PyResult<Table> {
    let selected = Table::new();
    for (item, hash) in table.entries() {
        if passes(&item, hash)? {
            selected.add_hashed(t, item, hash)?;
        }
    }
    Ok(selected)
}

/// Whether asking `container` about each item of `items` always gives `answer`.
#[inline(always)]
fn always_answers(t: &Thread, container: &Table, items: &Table, answer: bool) -> PyResult<bool> {
    for (item, hash) in items.entries() {
        if container.contains_hashed(t, &item, hash)? != answer {
            return Ok(false);
        }
    }
    Ok(true)
}

/// As `always_answers`, for any iterable.
fn always_answers_iterable(t: &Thread, container: &Table, iterable: &Value, answer: bool) -> PyResult<bool> {
    let items = ops::iter(t, iterable)?;
    while let Some(item) = ops::next(t, &items)? {
        if container.contains_hashed(t, &item, hash_item(t, &item)?)? != answer {
            return Ok(false);
        }
    }
    Ok(true)
}

#[inline]
pub fn includes(t: &Thread, whole: &Table, part: &Table) -> PyResult<bool> {
    Ok(part.len() <= whole.len() && always_answers(t, whole, part, true)?)
}

pub fn is_subset(t: &Thread, table: &Table, iterable: &Value) -> PyResult<bool> {
    match Table::of(iterable) {
        Some(other) => includes(t, other, table),
        None => Ok(intersection(t, table, iterable)?.len() == table.len()),
    }
}

pub fn is_superset(t: &Thread, table: &Table, iterable: &Value) -> PyResult<bool> {
    match Table::of(iterable) {
        Some(other) => includes(t, table, other),
        None => always_answers_iterable(t, table, iterable, true),
    }
}

pub fn is_disjoint(t: &Thread, table: &Table, iterable: &Value) -> PyResult<bool> {
    match Table::of(iterable) {
        Some(other) if std::ptr::eq(table, other) => Ok(table.is_empty()),
        Some(other) if super::is_exact(iterable) && other.len() > table.len() => always_answers(t, other, table, false),
        Some(other) if super::is_exact(iterable) => always_answers(t, table, other, false),
        _ => always_answers_iterable(t, table, iterable, false),
    }
}

fn common(t: &Thread, a: &Table, b: &Table) -> PyResult<Table> {
    if std::ptr::eq(a, b) {
        return copy(t, a);
    }
    let (larger, smaller) = if b.len() > a.len() { (b, a) } else { (a, b) };
    select(t, smaller, |item, hash| larger.contains_hashed(t, item, hash))
}

pub fn intersection(t: &Thread, table: &Table, iterable: &Value) -> PyResult<Table> {
    if let Some(other) = Table::of(iterable) {
        return common(t, table, other);
    }
    let (items, result) = (ops::iter(t, iterable)?, Table::new());
    while let Some(item) = ops::next(t, &items)? {
        let hash = ops::hash(t, &item)?;
        if table.contains_hashed(t, &item, hash)? {
            result.add_hashed(t, item, hash)?;
            if result.len() >= table.len() {
                break;
            }
        }
    }
    Ok(result)
}

pub fn difference(t: &Thread, table: &Table, iterable: &Value) -> PyResult<Table> {
    // When the other operand is much the smaller, removing its items from a copy is less work.
    let is_worth_walking = |other_len: usize| table.len() / 4 <= other_len;
    if let Some(other) = Table::of(iterable).filter(|other| is_worth_walking(other.len())) {
        return select(t, table, |item, hash| Ok(!other.contains_hashed(t, item, hash)?));
    }
    if let Some(other) = iterable.downcast_exact::<Dict>().filter(|other| is_worth_walking(other.len())) {
        return select(t, table, |item, hash| Ok(other.find(t, item, hash)?.is_none()));
    }
    let result = copy(t, table)?;
    remove_all(t, &result, iterable)?;
    Ok(result)
}

pub fn remove_all(t: &Thread, table: &Table, iterable: &Value) -> PyResult<()> {
    let remove_each =
        |other: &Table| other.entries().try_for_each(|(item, hash)| table.discard_hashed(t, &item, hash).map(drop));
    match Table::of(iterable) {
        Some(other) if std::ptr::eq(table, other) => table.clear(),
        Some(other) if other.len() / 8 > table.len() => remove_each(&common(t, table, other)?)?,
        Some(other) => remove_each(other)?,
        None => ops::for_each(t, iterable, |item| table.discard_hashed(t, &item, hash_item(t, &item)?).map(drop))?,
    }
    table.compact(t)
}

pub fn symmetric_difference(t: &Thread, table: &Table, iterable: &Value) -> PyResult<Table> {
    let result = Table::new();
    result.update(t, iterable)?;
    toggle_each(t, &result, table.entries())?;
    Ok(result)
}

/// Removes the items that the table has, and adds those that it lacks.
pub fn toggle_all(t: &Thread, table: &Table, iterable: &Value) -> PyResult<()> {
    if let Some(dict) = iterable.downcast_exact::<Dict>() {
        return toggle_each(t, table, dict.hashed_entries().map(|(hash, key, _)| (key, hash)));
    }
    match Table::of(iterable) {
        Some(other) if std::ptr::eq(table, other) => table.clear(),
        Some(other) => toggle_each(t, table, other.entries())?,
        None => {
            let distinct = Table::new();
            distinct.update(t, iterable)?;
            toggle_each(t, table, distinct.entries())?;
        }
    }
    Ok(())
}

fn toggle_each(t: &Thread, table: &Table, entries: impl Iterator<Item = (Value, i64)>) -> PyResult<()> {
    for (item, hash) in entries {
        if !table.discard_hashed(t, &item, hash)? {
            table.add_hashed(t, item, hash)?;
        }
    }
    Ok(())
}
