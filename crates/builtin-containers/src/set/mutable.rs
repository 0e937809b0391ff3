//! The methods that only `set` has.

use super::{algebra, intersect_all};
use taipan_core::Set;
use taipan_core::prelude::*;
use taipan_core::set::Table;

#[slot(Set, new, "set(iterable=(), /)")]
fn new(class: &Type, _args: Args) -> Ref<Set> {
    Set::with_table(class, Table::new())
}

#[slot(Set, init, "set(iterable=(), /)")]
fn init(t: &Thread, this: &Set, args: Args) -> PyResult<()> {
    let iterables = Args::new(args.without_keywords(t, "set")?).between(t, this.class().name(), 0, 1)?;
    this.clear();
    update(t, this, iterables)
}

#[slot(Set, construct, "set(iterable=(), /)")]
fn construct(t: &Thread, _class: &Type, iterable: Option<&Value>) -> PyResult<Ref<Set>> {
    let set = Set::new();
    iterable.map_or(Ok(()), |iterable| set.update(t, iterable))?;
    Ok(set)
}

/// Put an item in, unless an equal one is there.
#[method(Set, "add(self, object, /)")]
fn add(t: &Thread, this: &Set, item: Value) -> PyResult<()> {
    this.add(t, item)
}

/// Take an item out, if it is there.
#[method(Set, "discard(self, object, /)")]
fn discard(t: &Thread, this: &Set, item: &Value) -> PyResult<()> {
    this.discard(t, item).map(drop)
}

/// Take an item out. It is a KeyError if it is not there.
#[method(Set, "remove(self, object, /)")]
fn remove(t: &Thread, this: &Set, item: &Value) -> PyResult<()> {
    if this.discard(t, item)? { Ok(()) } else { Err(exception::key_error(t, item)) }
}

/// Take out some item and return it.
#[method(Set, "pop(self, /)")]
fn pop(t: &Thread, this: &Set) -> PyResult {
    this.pop().ok_or_else(|| error!(t, KeyError, "pop from an empty set"))
}

/// Take out every item.
#[method(Set, "clear(self, /)")]
fn clear(this: &Set) {
    this.clear();
}

/// Put in the items of all the others.
#[method(Set, "update(self, /, *others)")]
fn update(t: &Thread, this: &Set, others: &[Value]) -> PyResult<()> {
    others.iter().try_for_each(|other| this.update(t, other))
}

/// Keep only the items that are in all the others.
#[method(Set, "intersection_update(self, /, *others)")]
fn intersection_update(t: &Thread, this: &Set, others: &[Value]) -> PyResult<()> {
    this.exchange(&intersect_all(t, this, others)?);
    Ok(())
}

/// Take out the items that are in any of the others.
#[method(Set, "difference_update(self, /, *others)")]
fn difference_update(t: &Thread, this: &Set, others: &[Value]) -> PyResult<()> {
    others.iter().try_for_each(|other| algebra::remove_all(t, this, other))
}

/// Take out the items that the other has too, and put in the rest of the other's.
#[method(Set, "symmetric_difference_update(self, other, /)")]
fn symmetric_difference_update(t: &Thread, this: &Set, other: &Value) -> PyResult<()> {
    algebra::toggle_all(t, this, other)
}

#[inline]
fn operator(this: &Set, other: &Value, apply: impl FnOnce(&[Value]) -> PyResult<()>) -> PyResult {
    match Table::of(other) {
        Some(_) => apply(std::slice::from_ref(other)).map(|()| this.to_value()),
        None => Ok(Value::not_implemented()),
    }
}

#[slot(Set, inplace_or)]
fn inplace_or(t: &Thread, this: &Set, other: &Value) -> PyResult {
    operator(this, other, |others| update(t, this, others))
}

#[slot(Set, inplace_and)]
fn inplace_and(t: &Thread, this: &Set, other: &Value) -> PyResult {
    operator(this, other, |others| intersection_update(t, this, others))
}

#[slot(Set, inplace_subtract)]
fn inplace_subtract(t: &Thread, this: &Set, other: &Value) -> PyResult {
    operator(this, other, |others| difference_update(t, this, others))
}

#[slot(Set, inplace_xor)]
fn inplace_xor(t: &Thread, this: &Set, other: &Value) -> PyResult {
    operator(this, other, |_| symmetric_difference_update(t, this, other))
}
