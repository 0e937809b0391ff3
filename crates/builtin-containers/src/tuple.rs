//! The methods of `tuple`.

use crate::arguments;
use crate::sequence::{self, SearchBound, Subscript, position};
use taipan_core::prelude::*;
use taipan_core::slice::Bounds;
use taipan_core::tuple::TupleIterator;

#[slot(Tuple, new, "tuple(iterable=(), /)")]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<Tuple>> {
    let exact = match arguments::for_new::<Tuple>(t, class, args, 0, 1)? {
        [iterable] => Tuple::from_iterable(t, iterable)?,
        _ => Tuple::empty().to_ref(),
    };
    if std::ptr::eq(class, Tuple::static_type()) { Ok(exact) } else { Tuple::from_slice_as(t, class, exact.as_slice()) }
}

#[slot(Tuple, construct, "tuple(iterable=(), /)")]
fn construct(t: &Thread, _class: &Type, iterable: &Value) -> PyResult<Ref<Tuple>> {
    Tuple::from_iterable(t, iterable)
}

#[slot(Tuple, length)]
fn length(this: &Tuple) -> usize {
    this.len()
}

#[slot(Tuple, hash)]
fn hash(t: &Thread, this: &Tuple) -> PyResult<i64> {
    this.hash(t)
}

#[slot(Tuple, get_item)]
fn get_item(t: &Thread, this: &Tuple, key: &Value) -> PyResult {
    match Subscript::of(t, key, "tuple")? {
        Subscript::Index(index) => this
            .get(position(index, this.len()))
            .cloned()
            .ok_or_else(|| error!(t, IndexError, "tuple index out of range")),
        Subscript::Slice(bounds) => Ok(this.slice(t, bounds)?.into()),
    }
}

/// The first index in `start..end` whose item is `needle` or equals it.
fn find(t: &Thread, tuple: &Tuple, needle: &Value, mut start: usize, end: usize) -> PyResult<Option<usize>> {
    let items = &tuple.as_slice()[..end.min(tuple.len())];
    while let Some(skipped) = items.get(start..).and_then(|rest| tuple::next_candidate(rest, needle)) {
        if ops::same_or_equal(t, &items[start + skipped], needle)? {
            return Ok(Some(start + skipped));
        }
        start += skipped + 1;
    }
    Ok(None)
}

#[slot(Tuple, contains)]
fn contains(t: &Thread, this: &Tuple, item: &Value) -> PyResult<bool> {
    Ok(find(t, this, item, 0, usize::MAX)?.is_some())
}

#[slot(Tuple, iter)]
fn iter(this: &Tuple) -> Ref<TupleIterator> {
    TupleIterator::new(this.to_ref())
}

#[slot(Tuple, concat)]
fn concat(t: &Thread, this: &Tuple, other: &Value) -> PyResult<Ref<Tuple>> {
    let Some(other) = other.downcast::<Tuple>() else {
        raise!(t, TypeError, "can only concatenate tuple (not \"{}\") to tuple", other.type_name());
    };
    match (this.as_slice(), other.as_slice()) {
        ([], _) => other.slice(t, Bounds::ALL),
        (_, []) => this.slice(t, Bounds::ALL),
        (a, b) => Tuple::concat(t, a, b),
    }
}

#[slot(Tuple, repeat)]
fn repeat(t: &Thread, this: &Tuple, times: isize) -> PyResult<Ref<Tuple>> {
    if times == 1 {
        return this.slice(t, Bounds::ALL);
    }
    let mut items = this.as_slice().iter().cycle();
    Tuple::try_from_fn(t, this.len().saturating_mul(times.max(0) as usize), |_| items.next().into())
}

#[slot(Tuple, compare)]
fn compare(t: &Thread, this: &Tuple, other: &Value, op: Comparison) -> PyResult {
    match other.downcast::<Tuple>() {
        Some(other) => tuple::compare_items(t, this.as_slice(), other.as_slice(), op),
        None => Ok(Value::not_implemented()),
    }
}

#[slot(Tuple, repr)]
fn repr(t: &Thread, this: &Tuple) -> PyResult {
    let show = || sequence::display(t, "(", this.items_or_gaps(), if this.len() == 1 { ",)" } else { ")" });
    t.guarding_repr(&this.as_value(), show).unwrap_or_else(|| Ok("(...)".into()))
}

/// The position of the first item that equals value. It is a ValueError if none does.
#[method(Tuple, "index(self, value, start=0, stop=sys.maxsize, /)")]
fn index(t: &Thread, this: &Tuple, value: &Value, start: SearchBound, stop: Option<SearchBound>) -> PyResult<usize> {
    let (start, stop) = sequence::search_range(start, stop, this.len());
    let found = find(t, this, value, start, stop)?;
    found.ok_or_else(|| error!(t, ValueError, "tuple.index(x): x not in tuple"))
}

/// How many items equal value.
#[method(Tuple, "count(self, value, /)")]
fn count(t: &Thread, this: &Tuple, value: &Value) -> PyResult<usize> {
    sequence::count_matches(|from| find(t, this, value, from, usize::MAX))
}

#[method(Tuple, "__getnewargs__(self, /)")]
fn new_arguments(t: &Thread, this: &Tuple) -> PyResult<(Ref<Tuple>,)> {
    Ok((this.slice(t, Bounds::ALL)?,))
}
