//! The live views of a dict's keys, values and items. Those of keys and items act as sets.

use crate::{sequence, set};
use taipan_core::Set;
use taipan_core::dict::MappingProxy;
use taipan_core::prelude::*;
use taipan_core::set::Table;

macro_rules! views {
    ($($class:ident($($options:tt)*), $(#[$doc:meta])* $signature:literal;)*) => {$(
        #[class($($options)*)]
        pub struct $class {
            header: Header,
            pub dict: Ref<Dict>,
        }

        impl $class {
            /// A view to be allocated, alone or as the first field of a subclass.
            #[inline]
            pub fn payload(dict: &Dict) -> Self {
                Self { header: Header::new(), dict: dict.to_ref() }
            }
        }

        const _: () = {
            $(#[$doc])*
            #[method(Dict, $signature)]
            fn view(this: &Dict) -> Ref<$class> {
                $class::payload(this).allocate()
            }

            #[slot($class, length)]
            fn length(this: &$class) -> usize {
                this.dict.len()
            }

            /// A read-only view of the dict.
            #[getter($class, "mapping")]
            fn mapping(this: &$class) -> Ref<MappingProxy> {
                MappingProxy::new(this.dict.to_value())
            }
        };
    )*};
}

views! {
    DictKeys("dict_keys", unhashable),
    /// A live, set-like view of the keys.
    "keys(self, /)";
    DictValues("dict_values"),
    /// A live view of the values.
    "values(self, /)";
    DictItems("dict_items", unhashable),
    /// A live, set-like view of the pairs of key and value.
    "items(self, /)";
}

#[slot(DictKeys, repr)]
#[slot(DictValues, repr)]
#[slot(DictItems, repr)]
fn repr(t: &Thread, this: &Value) -> PyResult {
    let show = || sequence::display(t, &format!("{}([", this.type_name()), List::from_iterable(t, this)?.items(), "])");
    t.guarding_repr(this, show).unwrap_or_else(|| Ok("...".into()))
}

#[slot(DictKeys, contains)]
fn contains_key(t: &Thread, this: &DictKeys, key: &Value) -> PyResult<bool> {
    this.dict.contains(t, key)
}

#[slot(DictItems, contains)]
fn contains_item(t: &Thread, this: &DictItems, item: &Value) -> PyResult<bool> {
    let Some([key, value]) = item.downcast::<Tuple>().map(Tuple::as_slice) else { return Ok(false) };
    this.dict.get(t, key)?.map_or(Ok(false), |stored| ops::same_or_equal(t, &stored, value))
}

fn is_view(value: &Value) -> bool {
    value.is_instance::<DictKeys>() || value.is_instance::<DictItems>()
}

/// Whether asking `container` about each item of `items` always gives `answer`.
fn always_answers(t: &Thread, container: &Value, items: &Value, answer: bool) -> PyResult<bool> {
    let items = ops::iter(t, items)?;
    while let Some(item) = ops::next(t, &items)? {
        if ops::contains(t, container, &item)? != answer {
            return Ok(false);
        }
    }
    Ok(true)
}

#[slot(DictKeys, compare)]
#[slot(DictItems, compare)]
fn compare(t: &Thread, this: &Value, other: &Value, op: Comparison) -> PyResult {
    if Table::of(other).is_none() && !is_view(other) {
        return Ok(Value::not_implemented());
    }
    let (this_len, other_len) = (ops::length(t, this)?, ops::length(t, other)?);
    let (part, whole) = if matches!(op, Comparison::Gt | Comparison::Ge) { (other, this) } else { (this, other) };
    set::compare_by_inclusion(op, this_len, other_len, || always_answers(t, whole, part, true))
}

/// Whether the view and the iterable have no item in common.
#[method(DictKeys, "isdisjoint(self, object, /)")]
#[method(DictItems, "isdisjoint(self, object, /)")]
fn is_disjoint(t: &Thread, this: &Value, other: &Value) -> PyResult<bool> {
    let len = ops::length(t, this)?;
    if this.is(other) {
        return Ok(len == 0);
    }
    match (set::is_exact(other) || is_view(other)) && ops::length(t, other)? > len {
        true => always_answers(t, other, this, false),
        false => always_answers(t, this, other, false),
    }
}

/// A new set of the items of `left`, changed by `change`.
fn combine(t: &Thread, left: &Value, change: impl FnOnce(&Table) -> PyResult<()>) -> PyResult<Ref<Set>> {
    let result = Set::new();
    match left.downcast::<DictKeys>().filter(|keys| keys.dict.is_exact()) {
        Some(keys) => result.update(t, &keys.dict.as_value())?,
        None => result.update(t, left)?,
    }
    change(&result)?;
    Ok(result)
}

#[slot(DictKeys, subtract)]
#[slot(DictItems, subtract)]
fn subtract(t: &Thread, left: &Value, right: &Value) -> PyResult<Ref<Set>> {
    combine(t, left, |result| set::algebra::remove_all(t, result, right))
}

#[slot(DictKeys, or)]
#[slot(DictItems, or)]
fn or(t: &Thread, left: &Value, right: &Value) -> PyResult<Ref<Set>> {
    combine(t, left, |result| result.update(t, right))
}

#[slot(DictKeys, xor)]
#[slot(DictItems, xor)]
fn xor(t: &Thread, left: &Value, right: &Value) -> PyResult<Ref<Set>> {
    match (left.downcast::<DictItems>(), right.downcast::<DictItems>()) {
        (Some(left), Some(right)) => differing_items(t, &left.dict, &right.dict),
        _ => combine(t, left, |result| set::algebra::toggle_all(t, result, right)),
    }
}

/// Items that the dicts share are never hashed, so their values need not be hashable.
fn differing_items(t: &Thread, left: &Dict, right: &Dict) -> PyResult<Ref<Set>> {
    let (unmatched, result) = (left.copy(), Set::new());
    for (hash, key, value) in right.hashed_entries() {
        match unmatched.get_hashed(t, &key, hash)? {
            Some(other) if ops::same_or_equal(t, &other, &value)? => {
                drop(unmatched.find(t, &key, hash)?.and_then(|position| unmatched.remove_at(position)));
            }
            _ => result.add(t, (key, value).into())?,
        }
    }
    unmatched.entries().try_for_each(|item| result.add(t, item.into()))?;
    Ok(result)
}

#[slot(DictKeys, and)]
#[slot(DictItems, and)]
fn and(t: &Thread, left: &Value, right: &Value) -> PyResult<Ref<Set>> {
    let (view, other) = if is_view(left) { (left, right) } else { (right, left) };
    let len = ops::length(t, view)?;
    if let Some(other) = other.downcast_exact::<Set>().filter(|other| len <= other.len()) {
        return Ok(Set::with_table(Set::static_type(), set::algebra::intersection(t, other, view)?));
    }
    let (larger, smaller) = if is_view(other) && ops::length(t, other)? > len { (other, view) } else { (view, other) };
    let result = Set::new();
    ops::for_each(t, smaller, |item| if ops::contains(t, larger, &item)? { result.add(t, item) } else { Ok(()) })?;
    Ok(result)
}
