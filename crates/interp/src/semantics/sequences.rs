//! Displays, unpacking, and the merging that `*` and `**` do.

use super::describe_callee;
use smallvec::SmallVec;
use taipan_core::prelude::*;
use taipan_core::types::SlotId;
use taipan_core::{Set, Slice};
use taipan_regcode::Collection;

pub fn build(t: &Thread, collection: Collection, items: &[Value]) -> PyResult {
    Ok(match collection {
        Collection::Tuple => Tuple::from_slice(items).into(),
        Collection::List => List::from_fn(items.len(), |index| items[index].clone()).into(),
        Collection::Set => {
            let set = Set::new();
            items.iter().try_for_each(|item| set.add(t, item.clone()))?;
            set.into()
        }
        Collection::Dict => {
            let dict = Dict::with_capacity(items.len() / 2);
            items.as_chunks().0.iter().try_for_each(|[key, value]| dict.set(t, key.clone(), value.clone()))?;
            dict.into()
        }
        Collection::String => {
            let parts: Option<SmallVec<[&Str; 8]>> = items.iter().map(Value::downcast).collect();
            Str::concat(t, &parts.ok_or_else(|| error!(t, TypeError, "only strings can be joined"))?)?.into()
        }
        Collection::Slice => Slice::new(items[0].clone(), items[1].clone(), items.get(2).into()).into(),
    })
}

/// The caller provides it, since it is too large to move cheaply.
pub type Unpacked = SmallVec<[Value; 16]>;

/// What iterating over a list or a tuple would give. Of subclasses, only those of `tuple` are common enough to look at.
///
/// # Safety
/// No Python code may run while the borrow lasts.
#[inline(always)]
pub unsafe fn items_at_hand(source: &Value) -> Option<&[Value]> {
    if let Some(tuple) = source.downcast_exact::<Tuple>() {
        return Some(tuple.as_slice());
    }
    if let Some(list) = source.downcast_exact::<List>() {
        // SAFETY: the caller's promise.
        return Some(unsafe { list.as_slice() });
    }
    let iterates_as_tuple = || source.class().slots().agree(Tuple::static_type().slots(), SlotId::iter);
    source.downcast::<Tuple>().filter(|_| iterates_as_tuple()).map(Tuple::as_slice)
}

/// `unpack` for items that are all at hand. It declines if their number is wrong.
fn split(items: &[Value], count: usize, star: Option<u8>, parts: &mut Unpacked) -> Option<()> {
    let before = star.map_or(Some(count).filter(|&count| count == items.len()), |star| Some(star.into()))?;
    let surplus = if star.is_some() { items.len().checked_sub(count - 1)? } else { 0 };
    parts.extend(items[..before].iter().cloned());
    star.inspect(|_| parts.push(List::from_fn(surplus, |index| items[before + index].clone()).into()));
    parts.extend(items[before + surplus..].iter().cloned());
    Some(())
}

/// Adds to `items` the values for `count` targets, of which the one at `star` takes a list of the surplus.
pub fn unpack(t: &Thread, source: &Value, count: usize, star: Option<u8>, items: &mut Unpacked) -> PyResult<()> {
    // SAFETY: splitting only copies references.
    if unsafe { items_at_hand(source) }.and_then(|at_hand| split(at_hand, count, star, items)).is_some() {
        return Ok(());
    }
    if !ops::is_iterable(source) {
        raise!(t, TypeError, "cannot unpack non-iterable {} object", source.type_name());
    }
    let iterator = ops::iter(t, source)?;
    let too_few = |got: usize| match star {
        Some(_) => error!(t, ValueError, "not enough values to unpack (expected at least {}, got {got})", count - 1),
        None => error!(t, ValueError, "not enough values to unpack (expected {count}, got {got})"),
    };
    let before = star.map_or(count, usize::from);
    for got in 0..before {
        items.push(ops::next(t, &iterator)?.ok_or_else(|| too_few(got))?);
    }
    if star.is_none() {
        return if ops::next(t, &iterator)?.is_none() { Ok(()) } else { Err(too_many(t, source, count)) };
    }
    let mut surplus = ops::collect(t, &iterator)?;
    let after = surplus
        .split_off(surplus.len().checked_sub(count - 1 - before).ok_or_else(|| too_few(before + surplus.len()))?);
    items.push(List::from_vec(surplus).into());
    items.extend(after);
    Ok(())
}

#[cold]
fn too_many(t: &Thread, source: &Value, count: usize) -> Raised {
    let length = source
        .downcast_exact()
        .map(List::len)
        .or(source.downcast_exact().map(Tuple::len))
        .or(source.downcast_exact().map(Dict::len));
    let got = length.filter(|&length| length > count).map_or(String::new(), |length| format!(", got {length}"));
    error!(t, ValueError, "too many values to unpack (expected {count}{got})")
}

pub fn extend(t: &Thread, list: &List, iterable: &Value) -> PyResult<()> {
    if !ops::is_iterable(iterable) {
        raise!(t, TypeError, "Value after * must be an iterable, not {}", iterable.type_name());
    }
    list.extend(t, iterable)
}

/// `{**mapping}`.
pub fn update(t: &Thread, dict: &Dict, mapping: &Value) -> PyResult<()> {
    let merged = if mapping.downcast_exact::<Dict>().is_some() {
        Ok(())
    } else {
        ops::get_attribute(t, mapping, intern!("keys")).map(drop)
    };
    t.catch::<exception::AttributeError, _>(merged.and_then(|()| dict.update(t, mapping)))?
        .ok_or_else(|| error!(t, TypeError, "'{}' object is not a mapping", mapping.type_name()))
}

/// `callee(**mapping)`, where a keyword may not be given twice.
pub fn merge_keywords(t: &Thread, callee: &Value, keywords: &Dict, mapping: &Value) -> PyResult<()> {
    let add = |key: Value, value: &dyn Fn(&Value) -> PyResult| {
        if keywords.contains(t, &key)? {
            raise!(
                t,
                TypeError,
                "{} got multiple values for keyword argument '{}'",
                describe_callee(t, callee)?,
                ops::str(t, &key)?
            );
        }
        let value = value(&key)?;
        keywords.set(t, key, value)
    };
    let iterates_as_dict = || {
        mapping
            .class()
            .lookup(intern!("__iter__"))
            .zip(Dict::static_type().lookup(intern!("__iter__")))
            .is_some_and(|(a, b)| a.is(&b))
    };
    if let Some(dict) = mapping.downcast::<Dict>().filter(|dict| dict.is_exact() || iterates_as_dict()) {
        return match keywords.is_empty() {
            true => keywords.update(t, mapping),
            false => dict.entries().try_for_each(|(key, value)| add(key, &|_| Ok(value.clone()))),
        };
    }
    let keys = call_method!(t, mapping, "keys").and_then(|keys| ops::collect(t, &keys));
    let merged =
        keys.and_then(|keys| keys.into_iter().try_for_each(|key| add(key, &|key| ops::get_item(t, mapping, key))));
    if t.catch::<exception::AttributeError, _>(merged)?.is_none() {
        raise!(
            t,
            TypeError,
            "{} argument after ** must be a mapping, not {}",
            describe_callee(t, callee)?,
            mapping.type_name()
        );
    }
    Ok(())
}
