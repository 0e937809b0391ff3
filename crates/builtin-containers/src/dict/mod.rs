//! The methods of `dict`.

mod iterators;
mod proxy;
mod views;

pub use views::{DictItems, DictKeys, DictValues};

use crate::sequence::{self, push_repr};
use taipan_core::dict::DictKeyIterator;
use taipan_core::prelude::*;
use taipan_core::set::Table;

#[slot(Dict, new, "dict(*args, **kwargs)")]
fn new(class: &Type, _args: Args) -> Ref<Dict> {
    Dict::payload().allocate_as(class)
}

#[slot(Dict, init, "dict(*args, **kwargs)")]
pub fn init(t: &Thread, this: &Dict, args: Args) -> PyResult<()> {
    update_from_arguments(t, this, args, "dict")
}

#[slot(Dict, construct, "dict(*args, **kwargs)")]
fn construct(t: &Thread, _class: &Type, args: Args) -> PyResult<Ref<Dict>> {
    let dict = Dict::new();
    init(t, &dict, args)?;
    Ok(dict)
}

/// Add the items of a mapping or an iterable of pairs, if one is given, and then the keyword arguments.
#[method(Dict, "update(self, other=?, /, **kwargs)")]
fn update(t: &Thread, this: &Dict, args: Args) -> PyResult<()> {
    update_from_arguments(t, this, args, "update")
}

fn update_from_arguments(t: &Thread, dict: &Dict, args: Args, name: &str) -> PyResult<()> {
    if let [source] = Args::new(args.positional()).between(t, name, 0, 1)? {
        update_from(t, dict, source)?;
    }
    args.keywords().try_for_each(|(name, value)| dict.set(t, name.to_value(), value.clone()))
}

/// Adds the items of a mapping or an iterable of pairs.
fn update_from(t: &Thread, dict: &Dict, source: &Value) -> PyResult<()> {
    if source.is_exactly::<Dict>() || ops::find_attribute(t, source, intern!("keys"))?.is_some() {
        return dict.update(t, source);
    }
    let mut index = 0;
    ops::for_each(t, source, |pair| {
        let pair = pair.into_ref::<Tuple>().and_then(|it| if it.is_exact() { Ok(it) } else { Err(it.into()) });
        let pair = pair.or_else(|pair| as_pair(t, &pair, index))?;
        let [key, value] = pair.as_slice() else {
            raise!(
                t,
                ValueError,
                "dictionary update sequence element #{index} has length {}; 2 is required",
                pair.len()
            );
        };
        index += 1;
        dict.set(t, key.clone(), value.clone())
    })
}

fn as_pair(t: &Thread, element: &Value, index: usize) -> PyResult<Ref<Tuple>> {
    let pair = match t.catch::<exception::TypeError, _>(ops::iter(t, element))? {
        Some(iterator) => Tuple::from_iterable(t, &iterator),
        None => Err(error!(t, TypeError, "object is not iterable")),
    };
    if pair.is_err() && t.exception_is::<exception::TypeError>() {
        return Err(exception::add_note(
            t,
            &format!("Cannot convert dictionary update sequence element #{index} to a sequence"),
        ));
    }
    pair
}

/// A new instance whose keys are the items of the iterable, all with the same value.
#[class_method(Dict, "fromkeys(cls, iterable, value=None, /)")]
pub fn from_keys(t: &Thread, class: &Value, iterable: &Value, value: &Value) -> PyResult {
    let result = call!(t, class)?;
    let Some(dict) = result.downcast_exact::<Dict>() else {
        ops::for_each(t, iterable, |key| ops::set_item(t, &result, &key, value))?;
        return Ok(result);
    };
    if let Some(keys) = iterable.downcast_exact::<Dict>() {
        dict.reserve(t, keys.len())?;
        keys.hashed_entries().try_for_each(|(hash, key, _)| dict.set_hashed(t, key, hash, value.clone()))?;
    } else if let Some(keys) = Table::of(iterable).filter(|_| crate::set::is_exact(iterable)) {
        dict.reserve(t, keys.len())?;
        keys.entries().try_for_each(|(key, hash)| dict.set_hashed(t, key, hash, value.clone()))?;
    } else {
        ops::for_each(t, iterable, |key| dict.set(t, key, value.clone()))?;
    }
    Ok(result)
}

#[slot(Dict, length)]
fn length(this: &Dict) -> usize {
    this.len()
}

/// The value of key.
#[slot(Dict, get_item)]
#[method(Dict, "__getitem__(self, key, /)")]
fn get_item(t: &Thread, this: &Dict, key: &Value) -> PyResult {
    this.get(t, key)?.map_or_else(|| missing(t, this, key), Ok)
}

#[inline(never)]
fn missing(t: &Thread, dict: &Dict, key: &Value) -> PyResult {
    if !dict.is_exact()
        && let Some(method) = ops::lookup_special(t, &dict.as_value(), intern!("__missing__"))?
    {
        return ops::call(t, &method, Args::new(std::slice::from_ref(key)));
    }
    Err(exception::key_error(t, key))
}

#[slot(Dict, set_item)]
fn set_item(t: &Thread, this: &Dict, key: &Value, value: Option<&Value>) -> PyResult<()> {
    match value {
        Some(value) => this.set(t, key.clone(), value.clone()),
        None => this.remove(t, key)?.map(drop).ok_or_else(|| exception::key_error(t, key)),
    }
}

/// Whether the dict has that key.
#[slot(Dict, contains)]
#[method(Dict, "__contains__(self, key, /)")]
fn contains(t: &Thread, this: &Dict, key: &Value) -> PyResult<bool> {
    this.contains(t, key)
}

#[slot(Dict, iter)]
fn iter(this: &Dict) -> Ref<DictKeyIterator> {
    DictKeyIterator::new(this.to_ref())
}

/// Whether two dicts have the same items, in any order.
pub fn equal(t: &Thread, a: &Dict, b: &Dict) -> PyResult<bool> {
    if a.len() != b.len() {
        return Ok(false);
    }
    for (hash, key, value) in a.hashed_entries() {
        match b.get_hashed(t, &key, hash)? {
            Some(other) if ops::same_or_equal(t, &value, &other)? => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

#[slot(Dict, compare)]
fn compare(t: &Thread, this: &Dict, other: &Value, op: Comparison) -> PyResult {
    match other.downcast::<Dict>() {
        Some(other) if op.is_equality() => Ok((equal(t, this, other)? == (op == Comparison::Eq)).into()),
        _ => Ok(Value::not_implemented()),
    }
}

#[slot(Dict, or)]
fn or(t: &Thread, left: &Value, right: &Value) -> PyResult {
    let (Some(left), Some(_)) = (left.downcast::<Dict>(), right.downcast::<Dict>()) else {
        return Ok(Value::not_implemented());
    };
    let union = copy(t, left)?;
    update_from(t, &union, right)?;
    Ok(union.into())
}

#[slot(Dict, inplace_or)]
fn inplace_or(t: &Thread, this: &Dict, source: &Value) -> PyResult {
    update_from(t, this, source).map(|()| this.to_value())
}

#[slot(Dict, repr)]
pub fn repr(t: &Thread, this: &Dict) -> PyResult {
    let show = || {
        let mut out = TextBuf::from("{");
        for (index, (key, value)) in this.entries().enumerate() {
            out.push_latin1(if index == 0 { b"" } else { b", " });
            push_repr(t, &mut out, &key)?;
            out.push_latin1(b": ");
            push_repr(t, &mut out, &value)?;
        }
        out.push_char('}');
        Ok(out.into())
    };
    t.guarding_repr(&this.as_value(), show).unwrap_or_else(|| Ok("{...}".into()))
}

/// The value of key, or default if there is none.
#[method(Dict, "get(self, key, default=None, /)")]
fn get(t: &Thread, this: &Dict, key: &Value, default: &Value) -> PyResult {
    Ok(this.get(t, key)?.unwrap_or_else(|| default.clone()))
}

/// The value of key. If there is none, default is stored first.
#[method(Dict, "setdefault(self, key, default=None, /)")]
fn set_default(t: &Thread, this: &Dict, key: &Value, default: &Value) -> PyResult {
    this.set_default(t, key, default)
}

/// Take out key and return its value. If there is none, return default, or raise KeyError if that was not given.
#[method(Dict, "pop(self, key, default=?, /)")]
fn pop(t: &Thread, this: &Dict, key: &Value, default: Option<&Value>) -> PyResult {
    let removed = if this.is_empty() { None } else { this.remove(t, key)? };
    removed.or_else(|| default.cloned()).ok_or_else(|| exception::key_error(t, key))
}

/// Take out the newest item and return it as a pair.
#[method(Dict, "popitem(self, /)")]
fn pop_item(t: &Thread, this: &Dict) -> PyResult<(Value, Value)> {
    this.pop_last().ok_or_else(|| error!(t, KeyError, "popitem(): dictionary is empty"))
}

/// Take out every item.
#[method(Dict, "clear(self, /)")]
fn clear(this: &Dict) {
    this.clear();
}

/// A new dict of the same items.
#[method(Dict, "copy(self, /)")]
fn copy(t: &Thread, this: &Dict) -> PyResult<Ref<Dict>> {
    let copy = Dict::new();
    if !this.is_empty() {
        copy.update(t, &this.as_value())?;
    }
    Ok(copy)
}

/// The bytes that the dict takes up, not counting its keys and values.
#[method(Dict, "__sizeof__(self, /)")]
fn size(this: &Dict) -> usize {
    sequence::size_with(this, this.allocated_bytes())
}
