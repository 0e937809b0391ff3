//! The sequence protocol.

use crate::prelude::*;
use taipan_capi::class::PyType_GetSlot;
use taipan_capi::null_argument;
use taipan_core::Slice;
use taipan_core::types::{SlotId, flags};

#[export]
fn PySequence_Check(object: Borrowed) -> bool {
    ops::is_sequence(&object)
}

fn reject_mapping(t: &Thread, object: &Value) -> PyResult<()> {
    if ops::is_mapping(object) && !ops::is_sequence(object) && !object.class().dispatches(SlotId::get_item) {
        raise!(t, TypeError, "{} is not a sequence", object.type_name());
    }
    Ok(())
}

/// The numbers of `sq_ass_item`, `sq_item` and `sq_length` for `PyType_GetSlot`.
const C_SET_ITEM: c_int = 39;
const C_GET_ITEM: c_int = 44;
const C_LENGTH: c_int = 45;

/// A slot of a class from C, whose own subscripting may be built on these functions.
///
/// # Safety
/// `F` must be that slot's type.
#[inline]
unsafe fn c_slot<F>(sequence: &Value, number: c_int) -> Option<F> {
    let class = Some(sequence.class()).filter(|class| class.has_flag(flags::DEFINED_IN_C))?;
    // SAFETY: the caller's promise, and a missing slot is null.
    unsafe { std::mem::transmute_copy(&PyType_GetSlot(class, number).ok()?) }
}

fn c_length(sequence: &Value) -> Option<PyResult<usize>> {
    // SAFETY: that is the slot's type, and the object came from C.
    let len = unsafe { c_slot::<unsafe extern "C" fn(u64) -> isize>(sequence, C_LENGTH)?(sequence.word()) };
    Some(len.try_into().map_err(|_| null_argument()))
}

fn c_index(sequence: &Value, index: isize) -> PyResult<isize> {
    Ok(if index < 0 { index + c_length(sequence).unwrap_or(Ok(0))? as isize } else { index })
}

/// The items of an exact list or tuple. The borrow must end before Python code runs.
#[inline]
fn plain_items(sequence: &Value) -> Option<&[Value]> {
    // SAFETY: callers only count the items or copy one.
    let of_list = |list| unsafe { List::as_slice(list) };
    sequence.downcast_exact().map(of_list).or_else(|| sequence.downcast_exact().map(Tuple::as_slice))
}

#[export(PySequence_Length)]
fn PySequence_Size(t: &Thread, sequence: &Value) -> PyResult<usize> {
    if let Some(items) = plain_items(sequence) {
        return Ok(items.len());
    }
    if let Some(len) = c_length(sequence) {
        return len;
    }
    if !sequence.class().is_heap() && sequence.class().slots().has(SlotId::length) {
        reject_mapping(t, sequence)?;
    }
    ops::length(t, sequence)
}

/// A method written in Python is given an index that counts from the start. Native ones see to that themselves.
fn subscript(t: &Thread, sequence: &Value, slot: SlotId, index: isize) -> PyResult {
    reject_mapping(t, sequence)?;
    let class = sequence.class();
    let counts_from_end = index < 0 && class.dispatches(slot) && class.slots().has(SlotId::length);
    Ok(if counts_from_end { index + ops::length(t, sequence)? as isize } else { index }.into())
}

#[export]
pub fn PySequence_GetItem(t: &Thread, sequence: &Value, index: isize) -> PyResult {
    if let Some(item) = plain_items(sequence).and_then(|items| items.get(index as usize)) {
        return Ok(item.clone());
    }
    // SAFETY: that is the slot's type, and the object came from C.
    unsafe {
        if let Some(get) = c_slot::<unsafe extern "C" fn(u64, isize) -> Option<Value>>(sequence, C_GET_ITEM) {
            return get(sequence.word(), c_index(sequence, index)?).ok_or_else(null_argument);
        }
    }
    if !ops::is_mapping(sequence) {
        raise!(t, TypeError, "'{}' object does not support indexing", sequence.type_name());
    }
    ops::get_item(t, sequence, &subscript(t, sequence, SlotId::get_item, index)?)
}

/// A null item deletes.
#[export]
fn PySequence_SetItem(t: &Thread, sequence: &Value, index: isize, item: Option<Borrowed>) -> PyResult<()> {
    // SAFETY: that is the slot's type, and both objects came from C.
    unsafe {
        if let Some(set) = c_slot::<unsafe extern "C" fn(u64, isize, u64) -> c_int>(sequence, C_SET_ITEM) {
            let outcome = set(sequence.word(), c_index(sequence, index)?, item.map_or(0, |item| item.word()));
            return if outcome < 0 { Err(null_argument()) } else { Ok(()) };
        }
    }
    let index = subscript(t, sequence, SlotId::set_item, index)?;
    match item {
        Some(item) => ops::set_item(t, sequence, &index, &stored(item)),
        None => ops::delete_item(t, sequence, &index),
    }
}

#[export]
fn PySequence_DelItem(t: &Thread, sequence: &Value, index: isize) -> PyResult<()> {
    PySequence_SetItem(t, sequence, index, None)
}

#[export]
fn PySequence_GetSlice(t: &Thread, sequence: &Value, start: isize, stop: isize) -> PyResult {
    if !ops::is_mapping(sequence) {
        raise!(t, TypeError, "'{}' object is unsliceable", sequence.type_name());
    }
    taipan_core::slice::get_slice(t, sequence, &start.into(), &stop.into())
}

/// Null items delete.
#[export]
fn PySequence_SetSlice(t: &Thread, sequence: &Value, start: isize, stop: isize, items: Option<&Value>) -> PyResult<()> {
    let Some(assign) = sequence.class().slots().set_item.get() else {
        let action = if items.is_some() { "assignment" } else { "deletion" };
        raise!(t, TypeError, "'{}' object doesn't support slice {action}", sequence.type_name());
    };
    assign(t, sequence, &Slice::new(start.into(), stop.into(), Value::none()).into(), items)
}

#[export]
fn PySequence_DelSlice(t: &Thread, sequence: &Value, start: isize, stop: isize) -> PyResult<()> {
    PySequence_SetSlice(t, sequence, start, stop, None)
}

/// Classes written in Python have only the slots of the operators, which are tried in turn.
fn by_operators(t: &Thread, operators: &[SlotId], sequence: &Value, other: &Value, action: &str) -> PyResult {
    for &id in operators.iter().filter(|&&id| ops::is_sequence(sequence) && sequence.class().slots().has(id)) {
        let result = ops::try_operator(t, id, sequence, other)?;
        if !result.is_not_implemented() {
            return Ok(result);
        }
    }
    raise!(t, TypeError, "'{}' object can't be {action}", sequence.type_name())
}

#[export]
fn PySequence_Concat(t: &Thread, a: &Value, b: &Value) -> PyResult {
    match a.class().slots().concat.get() {
        Some(concat) => concat(t, a, b),
        None => by_operators(t, if ops::is_sequence(b) { &[SlotId::add] } else { &[] }, a, b, "concatenated"),
    }
}

#[export]
fn PySequence_InPlaceConcat(t: &Thread, a: &Value, b: &Value) -> PyResult {
    let slots = a.class().slots();
    let operators: &[_] = if ops::is_sequence(b) { &[SlotId::inplace_add, SlotId::add] } else { &[] };
    match slots.inplace_concat.get().or(slots.concat.get()) {
        Some(concat) => concat(t, a, b),
        None => by_operators(t, operators, a, b, "concatenated"),
    }
}

#[export]
fn PySequence_Repeat(t: &Thread, sequence: &Value, count: isize) -> PyResult {
    match sequence.class().slots().repeat.get() {
        Some(repeat) => repeat(t, sequence, count),
        None => by_operators(t, &[SlotId::multiply], sequence, &count.into(), "repeated"),
    }
}

#[export]
fn PySequence_InPlaceRepeat(t: &Thread, sequence: &Value, count: isize) -> PyResult {
    let slots = sequence.class().slots();
    match slots.inplace_repeat.get().or(slots.repeat.get()) {
        Some(repeat) => repeat(t, sequence, count),
        None => by_operators(t, &[SlotId::inplace_multiply, SlotId::multiply], sequence, &count.into(), "repeated"),
    }
}

#[export]
fn PySequence_Tuple(t: &Thread, iterable: &Value) -> PyResult<Ref<Tuple>> {
    Tuple::from_iterable(t, iterable)
}

#[export]
fn PySequence_List(t: &Thread, iterable: &Value) -> PyResult<Ref<List>> {
    List::from_iterable(t, iterable)
}

#[export]
fn PySequence_Fast(t: &Thread, iterable: Borrowed, complaint: Array<u8>) -> PyResult {
    if iterable.is_exactly::<List>() || iterable.is_exactly::<Tuple>() {
        return Ok(iterable.to_value());
    }
    match t.catch::<exception::TypeError, _>(ops::iter(t, &iterable))? {
        Some(iterator) => Ok(List::from_iterable(t, &iterator)?.into()),
        None => raise!(t, TypeError, "{}", complaint.as_c_str().unwrap_or_default().to_string_lossy()),
    }
}

#[export(PySequence_In)]
fn PySequence_Contains(t: &Thread, container: Borrowed, item: &Value) -> PyResult<bool> {
    ops::contains(t, &container, item)
}

fn search(t: &Thread, iterable: &Value) -> PyResult {
    t.catch::<exception::TypeError, _>(ops::iter(t, iterable))?
        .ok_or_else(|| error!(t, TypeError, "argument of type '{}' is not iterable", iterable.type_name()))
}

#[export]
fn PySequence_Count(t: &Thread, iterable: &Value, needle: &Value) -> PyResult<usize> {
    let mut count = 0;
    ops::for_each(t, &search(t, iterable)?, |item| {
        ops::same_or_equal(t, &item, needle).map(|equal| count += usize::from(equal))
    })?;
    Ok(count)
}

#[export]
fn PySequence_Index(t: &Thread, iterable: &Value, needle: &Value) -> PyResult<usize> {
    let (iterator, mut index) = (search(t, iterable)?, 0);
    while let Some(item) = ops::next(t, &iterator)? {
        if ops::same_or_equal(t, &item, needle)? {
            return Ok(index);
        }
        index += 1;
    }
    raise!(t, ValueError, "sequence.index(x): x not in sequence")
}
