//! Sets and frozensets.

use crate::prelude::*;
use taipan_core::Set;
use taipan_core::set::{FrozenSet, Table, hash_item};

fn table_from(t: &Thread, iterable: Option<&Value>) -> PyResult<Table> {
    let table = Table::new();
    iterable.map(|iterable| table.update(t, iterable)).transpose()?;
    Ok(table)
}

fn table_of(set: &Value) -> PyResult<&Table> {
    Table::of(set).ok_or_else(bad_internal_call)
}

#[export]
fn PySet_New(t: &Thread, iterable: Option<&Value>) -> PyResult<Ref<Set>> {
    Ok(Set::with_table(Set::static_type(), table_from(t, iterable)?))
}

#[export]
fn PyFrozenSet_New(t: &Thread, iterable: Option<&Value>) -> PyResult<Ref<FrozenSet>> {
    Ok(FrozenSet::with_table(FrozenSet::static_type(), table_from(t, iterable)?))
}

#[export]
fn PySet_Size(set: Borrowed) -> PyResult<usize> {
    Ok(table_of(&set)?.len())
}

#[export]
fn PySet_Contains(t: &Thread, set: Borrowed, item: &Value) -> PyResult<bool> {
    table_of(&set)?.contains_hashed(t, item, hash_item(t, item)?)
}

/// A frozenset can be filled for as long as only its maker has it.
#[export]
fn PySet_Add(t: &Thread, set: Borrowed, item: Borrowed) -> PyResult<()> {
    if set.downcast::<FrozenSet>().is_some_and(|frozen| frozen.header().refcount() != 1) {
        return Err(bad_internal_call());
    }
    table_of(&set)?.add(t, stored(item))
}

#[export]
fn _PySet_Update(t: &Thread, set: &Set, iterable: &Value) -> PyResult<()> {
    set.update(t, iterable)
}

#[export]
fn PySet_Discard(t: &Thread, set: &Set, item: &Value) -> PyResult<bool> {
    set.discard_hashed(t, item, hash_item(t, item)?)
}

#[export]
fn PySet_Pop(t: &Thread, set: &Set) -> PyResult {
    set.pop().ok_or_else(|| error!(t, KeyError, "pop from an empty set"))
}

#[export]
fn PySet_Clear(set: &Set) {
    set.clear();
}

#[export]
fn _PySet_NextEntry(set: Borrowed, cursor: &mut usize, mut item: Out<Lent>, mut hash: Out<i64>) -> PyResult<bool> {
    let Some((found, its_hash)) = table_of(&set)?.next_entry(cursor) else { return Ok(false) };
    item.put(Lent::of(&found));
    hash.put(its_hash);
    Ok(true)
}
