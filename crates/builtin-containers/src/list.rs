//! The methods of `list`.

use crate::arguments;
use crate::sequence::{self, SearchBound, Subscript, clamped_position, position};
use taipan_core::list::ListIterator;
use taipan_core::prelude::*;

#[slot(List, new, "list(iterable=(), /)")]
fn new(class: &Type, _args: Args) -> Ref<List> {
    List::new_as(class)
}

#[slot(List, init, "list(iterable=(), /)")]
fn init(t: &Thread, this: &List, args: Args) -> PyResult<()> {
    let iterable = arguments::for_init::<List>(t, this.class(), args)?;
    this.clear();
    iterable.map_or(Ok(()), |iterable| this.extend(t, iterable))
}

#[slot(List, construct, "list(iterable=(), /)")]
fn construct(t: &Thread, _class: &Type, iterable: Option<&Value>) -> PyResult<Ref<List>> {
    iterable.map_or_else(|| Ok(List::new()), |iterable| List::from_iterable(t, iterable))
}

#[slot(List, length)]
fn length(this: &List) -> usize {
    this.len()
}

/// The item at an index, or a new list of those in a slice.
#[slot(List, get_item)]
#[method(List, "__getitem__(self, index, /)")]
fn get_item(t: &Thread, this: &List, key: &Value) -> PyResult {
    match Subscript::of(t, key, "list")? {
        Subscript::Index(index) => {
            this.get(position(index, this.len())).ok_or_else(|| error!(t, IndexError, "list index out of range"))
        }
        Subscript::Slice(bounds) => Ok(this.slice(t, bounds)?.into()),
    }
}

#[slot(List, set_item)]
fn set_item(t: &Thread, this: &List, key: &Value, value: Option<&Value>) -> PyResult<()> {
    let displaced = match (Subscript::of(t, key, "list")?, value) {
        (Subscript::Index(index), Some(value)) => this.replace(position(index, this.len()), value.clone()).ok(),
        (Subscript::Index(index), None) => this.remove(position(index, this.len())),
        (Subscript::Slice(bounds), Some(value)) => return this.assign_slice(t, bounds, value),
        (Subscript::Slice(bounds), None) => return this.delete_slice(t, bounds),
    };
    displaced.map(drop).ok_or_else(|| error!(t, IndexError, "list assignment index out of range"))
}

#[slot(List, contains)]
fn contains(t: &Thread, this: &List, item: &Value) -> PyResult<bool> {
    Ok(this.find(t, item, 0, usize::MAX)?.is_some())
}

#[slot(List, iter)]
fn iter(this: &List) -> Ref<ListIterator> {
    ListIterator::new(this.to_ref())
}

#[slot(List, concat)]
fn concat(t: &Thread, this: &List, other: &Value) -> PyResult<Ref<List>> {
    let Some(other) = other.downcast::<List>() else {
        raise!(t, TypeError, "can only concatenate list (not \"{}\") to list", other.type_name());
    };
    this.concat(t, other)
}

#[slot(List, inplace_concat)]
fn inplace_concat(t: &Thread, this: &List, iterable: &Value) -> PyResult {
    this.extend(t, iterable).map(|()| this.to_value())
}

#[slot(List, repeat)]
fn repeat(t: &Thread, this: &List, times: isize) -> PyResult<Ref<List>> {
    let repeated = List::new();
    repeated.append_copies(t, this, times.max(0) as usize)?;
    Ok(repeated)
}

#[slot(List, inplace_repeat)]
fn inplace_repeat(t: &Thread, this: &List, times: isize) -> PyResult {
    this.repeat_in_place(t, times.max(0) as usize).map(|()| this.to_value())
}

#[slot(List, compare)]
fn compare(t: &Thread, this: &List, other: &Value, op: Comparison) -> PyResult {
    let Some(other) = other.downcast::<List>() else { return Ok(Value::not_implemented()) };
    if op.is_equality() && this.len() != other.len() {
        return Ok((op == Comparison::Ne).into());
    }
    t.check_signals()?;
    let mut index = this.shared_prefix(other);
    while let (Some(a), Some(b)) = (this.get(index), other.get(index))
        && ops::same_or_equal(t, &a, &b)?
    {
        index += 1;
    }
    // Comparing may have changed either list, so the deciding items are fetched again.
    match (this.get(index), other.get(index)) {
        (Some(_), Some(_)) if op.is_equality() => Ok((op == Comparison::Ne).into()),
        (Some(a), Some(b)) => ops::compare(t, &a, &b, op),
        _ => Ok(op.holds(&this.len(), &other.len()).into()),
    }
}

#[slot(List, repr)]
fn repr(t: &Thread, this: &List) -> PyResult {
    t.guarding_repr(&this.as_value(), || sequence::display(t, "[", this.items_or_gaps(), "]"))
        .unwrap_or_else(|| Ok("[...]".into()))
}

/// Add an item at the end.
#[method(List, "append(self, object, /)")]
fn append(t: &Thread, this: &List, item: Value) -> PyResult<()> {
    this.try_push(t, item)
}

/// Add the items of an iterable at the end.
#[method(List, "extend(self, iterable, /)")]
fn extend(t: &Thread, this: &List, iterable: &Value) -> PyResult<()> {
    this.extend(t, iterable)
}

/// Put an item in front of the one at index.
#[method(List, "insert(self, index, object, /)")]
fn insert(t: &Thread, this: &List, index: isize, item: Value) -> PyResult<()> {
    this.try_insert(t, clamped_position(index, this.len()), item)
}

/// Take out the item at index, by default the last, and return it.
#[method(List, "pop(self, index=-1, /)")]
fn pop(t: &Thread, this: &List, index: isize) -> PyResult {
    let item = if index == -1 { this.pop() } else { this.remove(position(index, this.len())) };
    item.ok_or_else(|| {
        error!(t, IndexError, "pop {}", if this.is_empty() { "from empty list" } else { "index out of range" })
    })
}

/// Take out the first item that equals value. It is a ValueError if none does.
#[method(List, "remove(self, value, /)")]
fn remove(t: &Thread, this: &List, value: &Value) -> PyResult<()> {
    let Some(index) = this.find(t, value, 0, usize::MAX)? else {
        raise!(t, ValueError, "list.remove(x): x not in list")
    };
    drop(this.remove(index));
    Ok(())
}

/// Take out every item.
#[method(List, "clear(self, /)")]
fn clear(this: &List) {
    this.clear();
}

/// A new list of the same items.
#[method(List, "copy(self, /)")]
fn copy(t: &Thread, this: &List) -> PyResult<Ref<List>> {
    this.copy(t)
}

/// The position of the first item that equals value. It is a ValueError if none does.
#[method(List, "index(self, value, start=0, stop=sys.maxsize, /)")]
fn index(t: &Thread, this: &List, value: &Value, start: SearchBound, stop: Option<SearchBound>) -> PyResult<usize> {
    let (start, stop) = sequence::search_range(start, stop, this.len());
    let found = this.find(t, value, start, stop)?;
    found.ok_or_else(|| error!(t, ValueError, "list.index(x): x not in list"))
}

/// How many items equal value.
#[method(List, "count(self, value, /)")]
fn count(t: &Thread, this: &List, value: &Value) -> PyResult<usize> {
    sequence::count_matches(|from| this.find(t, value, from, usize::MAX))
}

/// Put the items in the opposite order.
#[method(List, "reverse(self, /)")]
fn reverse(this: &List) {
    this.reverse();
}

/// Put the items in rising order, or in falling order if reverse is true.
///
/// A key function is called once for each item, and its results are compared instead. Equal items keep their order.
#[method(List, "sort(self, /, *, key=None, reverse=False)")]
fn sort(t: &Thread, this: &List, key: Option<&Value>, reverse: bool) -> PyResult<()> {
    this.sort(t, key, reverse)
}

/// The bytes that the list takes up, not counting its items.
#[method(List, "__sizeof__(self, /)")]
fn size(this: &List) -> usize {
    sequence::size_with(this, this.capacity() * size_of::<Value>())
}
