//! Slices.

use crate::prelude::*;

/// The bounds and step of an extended subscript.
#[class("slice")]
pub struct Slice {
    header: Header,
    pub start: Value,
    pub stop: Value,
    pub step: Value,
}

/// A slice's numbers, before the length of the sequence is known: finding them can run Python that changes it.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub start: isize,
    pub stop: isize,
    pub step: isize,
}

/// The indices that a slice selects.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: isize,
    pub step: isize,
    pub len: usize,
}

impl Slice {
    pub fn new(start: Value, stop: Value, step: Value) -> Ref<Self> {
        Self { header: Header::new(), start, stop, step }.allocate()
    }

    pub fn bounds(&self, _t: &Thread) -> PyResult<Bounds> { todo!() }
}

impl Bounds {
    pub fn within(self, _len: usize) -> Span { todo!() }
}

impl Span {
    pub fn indices(self) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator {
        (0..self.len).map(move |at| self.start.wrapping_add(self.step.wrapping_mul(at as isize)) as usize)
    }
}

/// `container[start:stop]`, with no slice object for the built-in sequences.
pub fn get_slice(_t: &Thread, _container: &Value, _start: &Value, _stop: &Value) -> PyResult { todo!() }
/// `container[start:stop] = value`.
pub fn set_slice(_t: &Thread, _container: &Value, _start: &Value, _stop: &Value, _value: &Value) -> PyResult<()> { todo!() }
