//! The methods that `set` and `frozenset` share.

pub(crate) mod algebra;
mod iterator;
mod mutable;

use crate::{arguments, sequence};
use taipan_core::Set;
use taipan_core::native::Receiver;
use taipan_core::prelude::*;
use taipan_core::set::{FrozenSet, Table};

/// Whether this is a `set` or a `frozenset`, and not an instance of a subclass.
#[inline]
pub(crate) fn is_exact(value: &Value) -> bool {
    value.is_exactly::<Set>() || value.is_exactly::<FrozenSet>()
}

/// A set or a frozenset.
#[derive(Clone, Copy)]
struct AnySet<'a> {
    object: &'a Value,
    table: &'a Table,
}

impl<'a> Receiver<'a> for AnySet<'a> {
    #[inline]
    unsafe fn receive(object: &'a Value) -> Self {
        Self::of(object).expect("only sets have the methods of sets")
    }
}

impl<'a> AnySet<'a> {
    #[inline]
    fn of(object: &'a Value) -> Option<Self> {
        Some(Self { object, table: Table::of(object)? })
    }

    /// A plain set or frozenset, whichever this one is or derives from.
    #[inline]
    fn sibling(self, table: Table) -> Value {
        match self.object.is_exactly::<FrozenSet>() || !self.object.is_instance::<Set>() {
            true => FrozenSet::with_table(FrozenSet::static_type(), table).into(),
            false => Set::with_table(Set::static_type(), table).into(),
        }
    }
}

#[slot(FrozenSet, new, "frozenset(iterable=(), /)")]
#[slot(FrozenSet, construct, "frozenset(iterable=(), /)")]
fn new_frozen(t: &Thread, class: &Type, args: Args) -> PyResult {
    let table = Table::new();
    if let [iterable] = arguments::for_new::<FrozenSet>(t, class, args, 0, 1)? {
        if iterable.is_exactly::<FrozenSet>() && std::ptr::eq(class, FrozenSet::static_type()) {
            return Ok(iterable.clone());
        }
        table.update(t, iterable)?;
    }
    Ok(FrozenSet::with_table(class, table).into())
}

#[slot(FrozenSet, hash)]
fn hash(this: &FrozenSet) -> i64 {
    this.hash()
}

#[slot(Set, length)]
#[slot(FrozenSet, length)]
fn length(this: AnySet) -> usize {
    this.table.len()
}

/// Whether the set has that item.
#[slot(Set, contains)]
#[slot(FrozenSet, contains)]
#[method(Set, "__contains__(self, object, /)")]
#[method(FrozenSet, "__contains__(self, object, /)")]
fn contains(t: &Thread, this: AnySet, item: &Value) -> PyResult<bool> {
    this.table.contains(t, item)
}

#[slot(Set, repr)]
#[slot(FrozenSet, repr)]
fn repr(t: &Thread, this: AnySet) -> PyResult {
    let name = this.object.type_name().to_owned();
    let show = || match this.table.items().collect::<Vec<_>>() {
        items if items.is_empty() => Ok(format!("{name}()").into()),
        items if this.object.is_exactly::<Set>() => sequence::display(t, "{", items, "}"),
        items => sequence::display(t, &format!("{name}({{"), items, "})"),
    };
    t.guarding_repr(this.object, show).unwrap_or_else(|| Ok(format!("{name}(...)").into()))
}

/// Compares two set-like objects, given their lengths and a test that the one that should be smaller is in the other.
#[inline(always)]
pub(crate) fn compare_by_inclusion(
    op: Comparison,
    a: usize,
    b: usize,
    is_included: impl FnOnce() -> PyResult<bool>,
) -> PyResult {
    let is_negated = op == Comparison::Ne;
    let holds = if is_negated { a == b } else { op.holds(&a, &b) } && is_included()?;
    Ok((holds != is_negated).into())
}

#[slot(Set, compare)]
#[slot(FrozenSet, compare)]
fn compare(t: &Thread, this: &Value, other: &Value, op: Comparison) -> PyResult {
    let (part, whole) = if matches!(op, Comparison::Gt | Comparison::Ge) { (other, this) } else { (this, other) };
    match part.downcast_exact::<FrozenSet>().zip(whole.downcast_exact::<FrozenSet>()) {
        Some((part, whole)) if whole.plainly_lacks_some_of(part) => Ok((op == Comparison::Ne).into()),
        _ => compare_tables(t, Table::of(part), Table::of(whole), if part.is(this) { op } else { op.reflected() }),
    }
}

#[inline(never)]
fn compare_tables(t: &Thread, part: Option<&Table>, whole: Option<&Table>, op: Comparison) -> PyResult {
    let Some((part, whole)) = part.zip(whole) else { return Ok(Value::not_implemented()) };
    compare_by_inclusion(op, part.len(), whole.len(), || algebra::includes(t, whole, part))
}

/// An operator takes only sets, where the method of the same meaning takes any iterable.
#[inline]
fn operator(left: &Value, right: &Value, apply: impl FnOnce(AnySet, &[Value]) -> PyResult) -> PyResult {
    match (AnySet::of(left), Table::of(right)) {
        (Some(left), Some(_)) => apply(left, std::slice::from_ref(right)),
        _ => Ok(Value::not_implemented()),
    }
}

#[slot(Set, or)]
#[slot(FrozenSet, or)]
fn or(t: &Thread, left: &Value, right: &Value) -> PyResult {
    operator(left, right, |left, right| union(t, left, right))
}

#[slot(Set, and)]
#[slot(FrozenSet, and)]
fn and(t: &Thread, left: &Value, right: &Value) -> PyResult {
    operator(left, right, |left, right| intersection(t, left, right))
}

#[slot(Set, subtract)]
#[slot(FrozenSet, subtract)]
fn subtract(t: &Thread, left: &Value, right: &Value) -> PyResult {
    operator(left, right, |left, right| difference(t, left, right))
}

#[slot(Set, xor)]
#[slot(FrozenSet, xor)]
fn xor(t: &Thread, left: &Value, right: &Value) -> PyResult {
    operator(left, right, |left, right| symmetric_difference(t, left, &right[0]))
}

/// A new set of the items that are in this set or in any of the others.
#[method(Set, "union(self, /, *others)")]
#[method(FrozenSet, "union(self, /, *others)")]
fn union(t: &Thread, this: AnySet, others: &[Value]) -> PyResult {
    let result = algebra::copy(t, this.table)?;
    others.iter().filter(|other| !other.is(this.object)).try_for_each(|other| result.update(t, other))?;
    Ok(this.sibling(result))
}

/// A new set of the items that are in this set and in all of the others.
#[method(Set, "intersection(self, /, *others)")]
#[method(FrozenSet, "intersection(self, /, *others)")]
fn intersection(t: &Thread, this: AnySet, others: &[Value]) -> PyResult {
    Ok(this.sibling(intersect_all(t, this.table, others)?))
}

#[inline]
fn intersect_all(t: &Thread, table: &Table, others: &[Value]) -> PyResult<Table> {
    let [first, rest @ ..] = others else { return algebra::copy(t, table) };
    rest.iter()
        .try_fold(algebra::intersection(t, table, first)?, |so_far, other| algebra::intersection(t, &so_far, other))
}

/// A new set of the items that are in this set but in none of the others.
#[method(Set, "difference(self, /, *others)")]
#[method(FrozenSet, "difference(self, /, *others)")]
fn difference(t: &Thread, this: AnySet, others: &[Value]) -> PyResult {
    let [first, rest @ ..] = others else { return union(t, this, &[]) };
    let result = algebra::difference(t, this.table, first)?;
    rest.iter().try_for_each(|other| algebra::remove_all(t, &result, other))?;
    Ok(this.sibling(result))
}

/// A new set of the items that are in this set or in the other, but not in both.
#[method(Set, "symmetric_difference(self, other, /)")]
#[method(FrozenSet, "symmetric_difference(self, other, /)")]
fn symmetric_difference(t: &Thread, this: AnySet, other: &Value) -> PyResult {
    Ok(this.sibling(algebra::symmetric_difference(t, this.table, other)?))
}

/// Whether the other has every item of this set.
#[method(Set, "issubset(self, other, /)")]
#[method(FrozenSet, "issubset(self, other, /)")]
fn is_subset(t: &Thread, this: AnySet, other: &Value) -> PyResult<bool> {
    algebra::is_subset(t, this.table, other)
}

/// Whether this set has every item of the other.
#[method(Set, "issuperset(self, other, /)")]
#[method(FrozenSet, "issuperset(self, other, /)")]
fn is_superset(t: &Thread, this: AnySet, other: &Value) -> PyResult<bool> {
    algebra::is_superset(t, this.table, other)
}

/// Whether this set and the other have no item in common.
#[method(Set, "isdisjoint(self, other, /)")]
#[method(FrozenSet, "isdisjoint(self, other, /)")]
fn is_disjoint(t: &Thread, this: AnySet, other: &Value) -> PyResult<bool> {
    algebra::is_disjoint(t, this.table, other)
}

/// A set of the same items.
#[method(Set, "copy(self, /)")]
#[method(FrozenSet, "copy(self, /)")]
fn copy(t: &Thread, this: AnySet) -> PyResult {
    if this.object.is_exactly::<FrozenSet>() { Ok(this.object.clone()) } else { union(t, this, &[]) }
}

#[method(Set, "__reduce__(self, /)")]
#[method(FrozenSet, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &Value) -> PyResult {
    let items = List::from_iterable(t, this)?;
    let state = call_method!(t, this, "__getstate__")?;
    Ok((this.class(), (items,), state).into())
}

/// The bytes that the set takes up, not counting its items.
#[method(Set, "__sizeof__(self, /)")]
#[method(FrozenSet, "__sizeof__(self, /)")]
fn size(this: AnySet) -> usize {
    this.object.class().basic_size() + this.table.allocated_bytes()
}
