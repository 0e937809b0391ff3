//! Lists. One that C has seen holds only pointers, and in a new one they are null.

use crate::parameters::born_exposed;
use crate::prelude::*;
use taipan_core::slice::Bounds;

/// The slots of a list or tuple that is exposed.
#[inline]
pub fn slots(items: &[Value]) -> &[Field<Option<Value>>] {
    // SAFETY: each is null or a value, and C itself writes to them.
    unsafe { std::slice::from_raw_parts(items.as_ptr().expose_provenance() as *const _, items.len()) }
}

/// Empties slots that hold immediates, for C to fill. Lists and tuples allow for that when they are traced and dropped.
#[inline]
pub fn vacate(slots: &[Field<Option<Value>>]) {
    slots.iter().for_each(|slot| std::mem::forget(slot.take()));
}

/// The borrow must end before Python code runs.
#[inline]
fn slot(list: &List, index: isize) -> Option<&Field<Option<Value>>> {
    // SAFETY: callers are done with the slot before they release anything.
    slots(unsafe { list.as_slice() }).get(index as usize)
}

/// Bounds that are clamped, and never count from the end.
pub fn clamped(start: isize, stop: isize) -> Bounds {
    Bounds { start: start.max(0), stop: stop.max(start).max(0), step: 1 }
}

#[export]
fn PyList_New(t: &Thread, len: isize) -> PyResult<Ref<List>> {
    let list = List::try_from_fn(t, len.try_into().map_err(|_| bad_internal_call())?, |_| Value::small(0))?;
    // SAFETY: the list is new.
    vacate(slots(unsafe { list.as_slice() }));
    Ok(born_exposed(list))
}

#[export]
fn PyList_Size(list: &List) -> usize {
    list.len()
}

#[inline]
pub fn lend(slot: &Field<Option<Value>>) -> Option<Lent> {
    // SAFETY: lending runs no Python.
    unsafe { slot.peek() }.as_ref().map(Lent::of)
}

#[export]
fn PyList_GetItem(t: &Thread, list: &List, index: isize) -> PyResult<Option<Lent>> {
    slot(list, index).map(lend).ok_or_else(|| error!(t, IndexError, "list index out of range"))
}

#[export]
fn PyList_GetItemRef(t: &Thread, list: Borrowed, index: isize) -> PyResult<Option<Value>> {
    let list = list.downcast().ok_or_else(|| error!(t, TypeError, "expected a list"))?;
    Ok(PyList_GetItem(t, list, index)?.map(Lent::to_value))
}

#[export]
fn PyList_SetItem(t: &Thread, list: &List, index: isize, item: Option<Value>) -> PyResult<()> {
    slot(list, index).ok_or_else(|| error!(t, IndexError, "list assignment index out of range"))?.set(item);
    Ok(())
}

#[export]
fn PyList_Append(t: &Thread, list: &List, item: Borrowed) -> PyResult<()> {
    list.try_push(t, item.to_value())
}

#[export]
fn PyList_Insert(t: &Thread, list: &List, index: isize, item: Borrowed) -> PyResult<()> {
    let index = if index < 0 { list.len().saturating_add_signed(index) } else { index as usize };
    list.try_insert(t, index, item.to_value())
}

#[export]
fn PyList_Extend(t: &Thread, list: &List, iterable: &Value) -> PyResult<()> {
    list.extend(t, iterable)
}

#[export]
fn _PyList_Extend(t: &Thread, list: &List, iterable: &Value) -> PyResult {
    list.extend(t, iterable).map(Value::from)
}

#[export]
fn PyList_Clear(list: &List) {
    list.clear();
}

#[export]
fn PyList_GetSlice(t: &Thread, list: &List, start: isize, stop: isize) -> PyResult<Ref<List>> {
    list.slice(t, clamped(start, stop))
}

/// Null items delete.
#[export]
fn PyList_SetSlice(t: &Thread, list: &List, start: isize, stop: isize, items: Option<&Value>) -> PyResult<()> {
    let bounds = clamped(start, stop);
    // C trims a list that it has not filled in this way, and the list's own methods expect no gaps.
    for index in bounds.within(list.len()).indices() {
        slot(list, index as isize).filter(|slot| !slot.is_set()).inspect(|slot| slot.set(Some(Value::none())));
    }
    items.map_or_else(|| list.delete_slice(t, bounds), |items| list.assign_slice(t, bounds, items))
}

#[export]
fn PyList_Sort(t: &Thread, list: &List) -> PyResult<()> {
    list.sort(t, None, false)
}

#[export]
fn PyList_Reverse(list: &List) {
    list.reverse();
}

#[export]
fn PyList_AsTuple(list: &List) -> Ref<Tuple> {
    born_exposed(list.to_tuple())
}
