//! `OrderedDict`.
//!
//! The order is the dict's own, whose table can move an entry to either end in amortised constant time. What this class
//! adds is a count of changes, by which its iterators notice any.

use std::cell::Cell;
use taipan_builtin_containers::dict::{self, DictItems, DictKeys, DictValues};
use taipan_builtin_containers::iterators::{reduce_to_items, self_iterating};
use taipan_builtin_containers::sequence;
use taipan_core::prelude::*;

/// A dict whose order can be rearranged, and counts when it is compared with another of its kind.
#[class("collections.OrderedDict", base = Dict, subclassable, weakref, unhashable)]
pub struct OrderedDict {
    dict: Dict,
    changes: Cell<u64>,
    #[dict]
    attributes: Field<Option<Ref<Dict>>>,
}

taipan_core::expose_dict!(OrderedDict);
taipan_mod_typing::class_getitem!(OrderedDict);

impl OrderedDict {
    fn note_change(&self) {
        self.changes.set(self.changes.get() + 1);
    }

    fn note_removal(&self) {
        self.note_change();
        self.dict.tidy();
    }

    fn find(&self, t: &Thread, key: &Value) -> PyResult<Option<usize>> {
        self.dict.find(t, key, ops::hash(t, key)?)
    }

    fn remove(&self, t: &Thread, key: &Value) -> PyResult<Option<Value>> {
        let Some(position) = self.find(t, key)? else { return Ok(None) };
        let entry = self.dict.remove_at(position);
        self.note_removal();
        Ok(entry.map(|(_, value)| value))
    }
}

#[slot(OrderedDict, new, "OrderedDict(other=(), /, **kwargs)")]
fn new(class: &Type, _args: Args) -> Ref<OrderedDict> {
    OrderedDict { dict: Dict::payload(), changes: Cell::new(0), attributes: Field::empty() }.allocate_as(class)
}

#[slot(OrderedDict, init, "OrderedDict(other=(), /, **kwargs)")]
fn init(t: &Thread, this: &Value, args: Args) -> PyResult<()> {
    if let given @ 2.. = args.positional().len() {
        raise!(t, TypeError, "expected at most 1 argument, got {given}");
    }
    update(t, this, args)
}

/// Add the items of a mapping or an iterable of pairs, if one is given, and then the keyword arguments.
#[method(OrderedDict, "update(self, other=(), /, **kwargs)")]
fn update(t: &Thread, this: &Value, args: Args) -> PyResult<()> {
    match args.positional() {
        [] => {}
        [source] => update_from(t, this, source)?,
        given => raise!(t, TypeError, "update() takes at most 1 positional argument ({} given)", given.len()),
    }
    args.keywords().try_for_each(|(name, value)| ops::set_item(t, this, &name.as_value(), value))
}

/// Stores through `__setitem__`, which a subclass may override.
fn update_from(t: &Thread, this: &Value, source: &Value) -> PyResult<()> {
    if let Some(source) = source.downcast_exact::<Dict>() {
        return source.copy().entries().try_for_each(|(key, value)| ops::set_item(t, this, &key, &value));
    }
    if let Some(keys) = ops::find_attribute(t, source, intern!("keys"))? {
        return ops::for_each(t, &call!(t, &keys)?, |key| {
            ops::set_item(t, this, &key, &ops::get_item(t, source, &key)?)
        });
    }
    let pairs = ops::find_attribute(t, source, intern!("items"))?
        .map_or_else(|| Ok(source.clone()), |items| call!(t, &items))?;
    ops::for_each(t, &pairs, |pair| {
        let parts = ops::iter(t, &pair)?;
        let key = ops::next(t, &parts)?.ok_or_else(|| error!(t, ValueError, "need more than 0 values to unpack"))?;
        let value = ops::next(t, &parts)?.ok_or_else(|| error!(t, ValueError, "need more than 1 value to unpack"))?;
        if ops::next(t, &parts)?.is_some() {
            raise!(t, ValueError, "too many values to unpack (expected 2)");
        }
        ops::set_item(t, this, &key, &value)
    })
}

/// A new instance whose keys are the items of the iterable, all with the same value.
#[class_method(OrderedDict, "fromkeys(cls, /, iterable, value=None)")]
fn from_keys(t: &Thread, class: &Value, iterable: &Value, value: &Value) -> PyResult {
    dict::from_keys(t, class, iterable, value)
}

#[slot(OrderedDict, set_item)]
fn set_item(t: &Thread, this: &OrderedDict, key: &Value, value: Option<&Value>) -> PyResult<()> {
    let Some(value) = value else { return this.remove(t, key)?.map(drop).ok_or_else(|| exception::key_error(t, key)) };
    let hash = ops::hash(t, key)?;
    match this.dict.find(t, key, hash)? {
        Some(position) => this.dict.rebind(position, value.clone()),
        None => {
            this.note_change();
            this.dict.add_absent(t, key.clone(), hash, value.clone())?;
        }
    }
    Ok(())
}

/// The value of key. If there is none, default is stored first.
#[method(OrderedDict, "setdefault(self, /, key, default=None)")]
fn set_default(t: &Thread, this: &Value, key: &Value, default: Value) -> PyResult {
    if ops::contains(t, this, key)? {
        ops::get_item(t, this, key)
    } else {
        ops::set_item(t, this, key, &default).map(|()| default)
    }
}

/// Take out key and return its value. If there is none, return default, or raise KeyError if that was not given.
#[method(OrderedDict, "pop(self, /, key, default=?)")]
fn pop(t: &Thread, this: &OrderedDict, key: &Value, default: Option<Value>) -> PyResult {
    this.remove(t, key)?.or(default).ok_or_else(|| exception::key_error(t, key))
}

/// Take out the last item, or the first if last is false, and return it as a pair.
#[method(OrderedDict, "popitem(self, /, last=True)")]
fn pop_item(t: &Thread, this: &OrderedDict, last: bool) -> PyResult<(Value, Value)> {
    let entry = if last { this.dict.pop_last() } else { this.dict.pop_first() };
    this.note_removal();
    entry.ok_or_else(|| error!(t, KeyError, "dictionary is empty"))
}

/// Make key the last, or the first if last is false. It is a KeyError if it is not there.
#[method(OrderedDict, "move_to_end(self, /, key, last=True)")]
fn move_to_end(t: &Thread, this: &OrderedDict, key: &Value, last: bool) -> PyResult<()> {
    let position = this.find(t, key)?.ok_or_else(|| exception::key_error(t, key))?;
    if this.dict.move_to_end(t, position, last)? {
        this.note_removal();
    }
    Ok(())
}

/// Take out every item.
#[method(OrderedDict, "clear(self, /)")]
fn clear(this: &OrderedDict) {
    this.note_change();
    this.dict.clear();
}

/// A new instance of the same class, with the same items.
#[method(OrderedDict, "copy(self, /)")]
fn copy(t: &Thread, this: &OrderedDict) -> PyResult {
    let copy = call!(t, &this.class().to_value())?;
    match copy.downcast_exact::<OrderedDict>().filter(|_| this.is_exact() && this.dict.has_only_string_keys()) {
        Some(copy) => copy.dict.merge(t, &this.dict)?,
        None => {
            let changes = this.changes.get();
            for (key, _) in this.dict.entries() {
                ops::set_item(t, &copy, &key, &ops::get_item(t, &this.as_value(), &key)?)?;
                if this.changes.get() != changes {
                    return Err(mutated(t));
                }
            }
        }
    }
    Ok(copy)
}

#[slot(OrderedDict, compare)]
fn compare(t: &Thread, this: &OrderedDict, other: &Value, op: Comparison) -> PyResult {
    let Some(items) = other.downcast::<Dict>().filter(|_| op.is_equality()) else {
        return Ok(Value::not_implemented());
    };
    let is_equal =
        dict::equal(t, &this.dict, items)? && other.downcast().map_or(Ok(true), |other| same_order(t, this, other))?;
    Ok((is_equal == (op == Comparison::Eq)).into())
}

fn same_order(t: &Thread, a: &OrderedDict, b: &OrderedDict) -> PyResult<bool> {
    let changes = || (a.changes.get(), b.changes.get());
    let before = changes();
    for ((a, _), (b, _)) in a.dict.entries().zip(b.dict.entries()) {
        let is_equal = ops::same_or_equal(t, &a, &b)?;
        if changes() != before {
            return Err(mutated(t));
        }
        if !is_equal {
            return Ok(false);
        }
    }
    Ok(a.dict.len() == b.dict.len())
}

fn mutated(t: &Thread) -> Raised {
    error!(t, RuntimeError, "OrderedDict mutated during iteration")
}

#[slot(OrderedDict, or)]
fn or(t: &Thread, left: &Value, right: &Value) -> PyResult {
    if !left.is_instance::<Dict>() || !right.is_instance::<Dict>() {
        return Ok(Value::not_implemented());
    }
    let model = if left.is_instance::<OrderedDict>() { left } else { right };
    inplace_or(t, &call!(t, &model.class().to_value(), left)?, right)
}

#[slot(OrderedDict, inplace_or)]
fn inplace_or(t: &Thread, this: &Value, source: &Value) -> PyResult {
    update_from(t, this, source).map(|()| this.clone())
}

#[slot(OrderedDict, repr)]
fn repr(t: &Thread, this: &Value) -> PyResult {
    let open = format!("{}(", this.class().short_name());
    if ops::length(t, this)? == 0 {
        return Ok(format!("{open})").into());
    }
    let show = || {
        let items = Dict::new();
        items.update(t, this)?;
        sequence::display(t, &open, [Value::from(items)], ")")
    };
    t.guarding_repr(this, show).unwrap_or_else(|| Ok("...".into()))
}

#[method(OrderedDict, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &Value) -> PyResult<Ref<Tuple>> {
    super::reduce_mapping(t, this, tuple![], call_method!(t, this, "__getstate__")?)
}

#[derive(Clone, Copy)]
enum Part {
    Key,
    Value,
    Item,
}

#[derive(Clone, Copy)]
struct Place {
    part: Part,
    backward: bool,
    /// Going forward, the first position not yet seen; going backward, the last one seen.
    position: usize,
    remaining: usize,
    /// The dict's count of changes and its length at the start.
    changes: u64,
    len: usize,
}

#[class("odict_iterator")]
struct OrderedIterator {
    header: Header,
    /// Unset once the end was reached.
    source: Field<Option<Ref<OrderedDict>>>,
    place: Cell<Place>,
}

self_iterating!(OrderedIterator);

impl OrderedIterator {
    fn new(source: &OrderedDict, part: Part, backward: bool) -> Ref<Self> {
        let (position, len) = (if backward { usize::MAX } else { 0 }, source.dict.len());
        Self::at(
            Some(source.to_ref()),
            Place { part, backward, position, remaining: len, changes: source.changes.get(), len },
        )
    }

    fn at(source: Option<Ref<OrderedDict>>, place: Place) -> Ref<Self> {
        Self { header: Header::new(), source: Field::new(source), place: Cell::new(place) }.allocate()
    }
}

#[slot(OrderedIterator, next)]
fn next(t: &Thread, this: &OrderedIterator) -> PyResult<Option<Value>> {
    let place = this.place.get();
    // The source is put back only when an item was found. A change after the last item goes unnoticed.
    let Some(source) = this.source.take().filter(|_| place.remaining > 0) else { return Ok(None) };
    let dict = &source.dict;
    if source.changes.get() != place.changes {
        return Err(mutated(t));
    }
    if dict.len() != place.len {
        raise!(t, RuntimeError, "OrderedDict changed size during iteration");
    }
    let found =
        if place.backward { dict.previous_position(place.position) } else { dict.next_position(place.position) };
    let Some(position) = found else { return Ok(None) };
    let item = match place.part {
        Part::Key => dict.key_at(position),
        Part::Value => dict.value_at(position),
        Part::Item => dict.entry_at(position).map(Value::from),
    };
    this.place.set(Place {
        position: position + usize::from(!place.backward),
        remaining: place.remaining - 1,
        ..place
    });
    this.source.set(Some(source));
    Ok(item)
}

#[method(OrderedIterator, "__reduce__(self, /)")]
fn reduce_iterator(t: &Thread, this: &OrderedIterator) -> PyResult<(Value, Value)> {
    let copy = OrderedIterator::at(this.source.get(), this.place.get());
    reduce_to_items(t, || next(t, &copy))
}

#[slot(OrderedDict, iter)]
fn iter(this: &OrderedDict) -> Ref<OrderedIterator> {
    OrderedIterator::new(this, Part::Key, false)
}

/// An iterator from the last key to the first.
#[method(OrderedDict, "__reversed__(self, /)")]
fn reversed(this: &OrderedDict) -> Ref<OrderedIterator> {
    OrderedIterator::new(this, Part::Key, true)
}

macro_rules! views {
    ($($(#[$doc:meta])* $signature:literal => $class:ident($name:literal, $base:ident, $part:expr);)*) => {$(
        #[class($name, base = $base)]
        struct $class {
            view: $base,
        }

        const _: () = {
            $(#[$doc])*
            #[method(OrderedDict, $signature)]
            fn view(this: &OrderedDict) -> Ref<$class> {
                $class { view: $base::payload(&this.dict) }.allocate()
            }

            #[slot($class, iter)]
            fn iter(this: &$class) -> Ref<OrderedIterator> {
                iterate_view(&this.view.dict, $part, false)
            }

            /// An iterator from the last to the first.
            #[method($class, "__reversed__(self, /)")]
            fn reversed(this: &$class) -> Ref<OrderedIterator> {
                iterate_view(&this.view.dict, $part, true)
            }
        };
    )*};
}

fn iterate_view(dict: &Dict, part: Part, backward: bool) -> Ref<OrderedIterator> {
    OrderedIterator::new(dict.as_value().downcast().expect("only an OrderedDict makes these views"), part, backward)
}

views! {
    /// A live, set-like view of the keys.
    "keys(self, /)" => OrderedKeys("odict_keys", DictKeys, Part::Key);
    /// A live view of the values.
    "values(self, /)" => OrderedValues("odict_values", DictValues, Part::Value);
    /// A live, set-like view of the pairs of key and value.
    "items(self, /)" => OrderedItems("odict_items", DictItems, Part::Item);
}
