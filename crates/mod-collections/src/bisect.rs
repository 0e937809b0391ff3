//! `_bisect`: binary search in sorted sequences.

use taipan_core::native::{FromArg, Parameter};
use taipan_core::prelude::*;

native_module!(BISECT, "_bisect", "Binary search in, and insertion into, sorted sequences.");

/// Which side of any equal items a new one goes.
#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

/// The end of the part to search. `None` and -1 both stand for the end of the sequence.
struct End(Option<isize>);

impl FromArg<'_> for End {
    fn from_arg(t: &Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        if value.is_none() {
            return Ok(Self(None));
        }
        if !number::has_index(value) {
            raise!(t, TypeError, "argument should be integer or None, not '{}'", value.type_name());
        }
        Ok(Self(Some(number::to_index(t, value, exception::OverflowError::static_type())?).filter(|&end| end != -1)))
    }
}

fn rank(t: &Thread, key: Option<&Value>, item: Value) -> PyResult {
    match key {
        Some(key) => call!(t, key, item),
        None => Ok(item),
    }
}

fn search(
    t: &Thread,
    side: Side,
    items: &Value,
    wanted: &Value,
    mut low: isize,
    end: End,
    key: Option<&Value>,
) -> PyResult<isize> {
    if low < 0 {
        raise!(t, ValueError, "lo must be non-negative");
    }
    let mut high = end.0.map_or_else(|| ops::length(t, items).map(|len| len as isize), Ok)?;
    let list = items.downcast_exact::<List>();
    if list.is_none() && !ops::is_sequence(items) {
        let lack = if ops::is_mapping(items) { "is not a sequence" } else { "object does not support indexing" };
        let quote = if ops::is_mapping(items) { "" } else { "'" };
        raise!(t, TypeError, "{quote}{}{quote} {lack}", items.type_name());
    }
    while low < high {
        let middle = low.midpoint(high);
        let item = list
            .and_then(|list| list.get(middle as usize))
            .map_or_else(|| ops::get_item(t, items, &middle.into()), Ok)?;
        let item = rank(t, key, item)?;
        let is_before = match side {
            Side::Left => tuple::less(t, &item, wanted)?,
            Side::Right => !tuple::less(t, wanted, &item)?,
        };
        (low, high) = if is_before { (middle + 1, high) } else { (low, middle) };
    }
    Ok(low)
}

fn insert(
    t: &Thread,
    side: Side,
    items: &Value,
    item: Value,
    low: isize,
    end: End,
    key: Option<&Value>,
) -> PyResult<()> {
    let at = search(t, side, items, &rank(t, key, item.clone())?, low, end, key)?;
    match items.downcast_exact::<List>() {
        Some(list) => list.try_insert(t, at as usize, item),
        None => call_method!(t, items, "insert", at, item).map(drop),
    }
}

/// The position in the sorted a[lo:hi] before any items that equal x. A key function is applied to the items, not to x.
#[function(BISECT, "bisect_left(a, x, lo=0, hi=None, *, key=None)")]
fn bisect_left(
    t: &Thread,
    items: &Value,
    wanted: &Value,
    low: isize,
    end: End,
    key: Option<&Value>,
) -> PyResult<isize> {
    search(t, Side::Left, items, wanted, low, end, key)
}

/// The position in the sorted a[lo:hi] after any items that equal x. A key function is applied to the items, not to x.
#[function(BISECT, "bisect_right(a, x, lo=0, hi=None, *, key=None)")]
fn bisect_right(
    t: &Thread,
    items: &Value,
    wanted: &Value,
    low: isize,
    end: End,
    key: Option<&Value>,
) -> PyResult<isize> {
    search(t, Side::Right, items, wanted, low, end, key)
}

/// Insert x into the sorted a[lo:hi], before any items that equal it.
#[function(BISECT, "insort_left(a, x, lo=0, hi=None, *, key=None)")]
fn insort_left(t: &Thread, items: &Value, item: Value, low: isize, end: End, key: Option<&Value>) -> PyResult<()> {
    insert(t, Side::Left, items, item, low, end, key)
}

/// Insert x into the sorted a[lo:hi], after any items that equal it.
#[function(BISECT, "insort_right(a, x, lo=0, hi=None, *, key=None)")]
fn insort_right(t: &Thread, items: &Value, item: Value, low: isize, end: End, key: Option<&Value>) -> PyResult<()> {
    insert(t, Side::Right, items, item, low, end, key)
}
