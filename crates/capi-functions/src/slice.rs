//! Slices.

use crate::parameters::{SUCCESS, Success};
use crate::prelude::*;
use taipan_core::slice::{Bounds, Slice, bound};

#[export]
fn PySlice_New(start: Option<Borrowed>, stop: Option<Borrowed>, step: Option<Borrowed>) -> Ref<Slice> {
    Slice::new(start.into(), stop.into(), step.into())
}

#[export]
fn PySlice_Unpack(t: &Thread, slice: &Slice, start: &mut isize, stop: &mut isize, step: &mut isize) -> PyResult<()> {
    Bounds { start: *start, stop: *stop, step: *step } = slice.bounds(t)?;
    Ok(())
}

#[export]
fn PySlice_AdjustIndices(len: usize, start: &mut isize, stop: &mut isize, step: isize) -> usize {
    let span = Bounds { start: *start, stop: *stop, step }.within(len);
    // Both ends are clamped by the same rule.
    (*start, *stop) = (span.start, Bounds { start: *stop, stop: *stop, step }.within(len).start);
    span.len
}

#[export]
fn PySlice_GetIndicesEx(
    t: &Thread,
    slice: &Slice,
    len: usize,
    start: &mut isize,
    stop: &mut isize,
    step: &mut isize,
    selected: &mut usize,
) -> PyResult<()> {
    PySlice_Unpack(t, slice, start, stop, step)?;
    *selected = PySlice_AdjustIndices(len, start, stop, *step);
    Ok(())
}

/// Takes only ints, and clamps nothing. It returns -1, with no exception, for a slice that it cannot serve.
#[export]
fn PySlice_GetIndices(slice: &Slice, len: isize, start: &mut isize, stop: &mut isize, step: &mut isize) -> c_int {
    let part = |part: &Value, default: isize, origin: isize| match part.unless_none().map(number::as_i64) {
        None => Some(default),
        Some(index) => index.map(|index| index as isize + if index < 0 { origin } else { 0 }),
    };
    let mut read = || {
        *step = part(&slice.step, 1, 0)?;
        *start = part(&slice.start, if *step < 0 { len - 1 } else { 0 }, len)?;
        *stop = part(&slice.stop, if *step < 0 { -1 } else { len }, len)?;
        (*stop <= len && *start < len && *step != 0).then_some(0)
    };
    read().unwrap_or(-1)
}

#[export]
fn _PyEval_SliceIndex(t: &Thread, part: &Value, index: &mut isize) -> PyResult<Success> {
    *index = bound(t, part, *index)?;
    Ok(SUCCESS)
}

#[export]
fn _PyEval_SliceIndexNotNone(t: &Thread, part: &Value, index: &mut isize) -> PyResult<Success> {
    if !number::has_index(part) {
        raise!(t, TypeError, "slice indices must be integers or have an __index__ method");
    }
    _PyEval_SliceIndex(t, part, index)
}

#[export]
fn _PySlice_FromIndices(start: isize, stop: isize) -> Ref<Slice> {
    Slice::new(start.into(), stop.into(), Value::none())
}
