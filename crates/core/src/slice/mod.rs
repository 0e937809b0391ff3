//! Slices.

use crate::prelude::*;

/// The bounds and step of an extended subscript.
///
/// slice(stop) or slice(start, stop[, step]) is what a[start:stop:step] passes to __getitem__.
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
    /// Neither zero nor `isize::MIN`.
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
    #[inline]
    pub fn new(start: Value, stop: Value, step: Value) -> Ref<Self> {
        Self { header: Header::new(), start, stop, step }.allocate()
    }

    #[inline]
    pub fn bounds(&self, t: &Thread) -> PyResult<Bounds> {
        Bounds::new(t, &self.start, &self.stop, &self.step)
    }
}

/// One part of a slice, clamped to the range of an index. `None` stands for `default`.
#[inline(always)]
pub fn bound(t: &Thread, value: &Value, default: isize) -> PyResult<isize> {
    match value.as_small() {
        Some(number) => Ok(number as isize),
        None if value.is_none() => Ok(default),
        None => other_bound(t, value),
    }
}

#[cold]
fn other_bound(t: &Thread, value: &Value) -> PyResult<isize> {
    number::to_isize_clamped(t, &exact_bound(t, value)?)
}

/// One part of a slice that is not `None`, as an int of any size.
pub fn exact_bound(t: &Thread, value: &Value) -> PyResult {
    if !number::has_index(value) {
        raise!(t, TypeError, "slice indices must be integers or None or have an __index__ method");
    }
    number::index(t, value)
}

impl Bounds {
    pub const ALL: Self = Self { start: 0, stop: isize::MAX, step: 1 };

    #[inline(always)]
    pub fn new(t: &Thread, start: &Value, stop: &Value, step: &Value) -> PyResult<Self> {
        let step = bound(t, step, 1)?.max(-isize::MAX);
        let (first, end) = match step {
            0 => raise!(t, ValueError, "slice step cannot be zero"),
            ..0 => (isize::MAX, isize::MIN),
            _ => (0, isize::MAX),
        };
        Ok(Self { start: bound(t, start, first)?, stop: bound(t, stop, end)?, step })
    }

    #[inline]
    pub fn within(self, len: usize) -> Span {
        let (len, backward) = (len as isize, isize::from(self.step < 0));
        let resolve = |at: isize| if at < 0 { (at + len).max(-backward) } else { at.min(len - backward) };
        let (start, stop) = (resolve(self.start), resolve(self.stop));
        let distance = if self.step < 0 { start - stop } else { stop - start }.max(0) as usize;
        let stride = self.step.unsigned_abs();
        Span { start, step: self.step, len: if stride <= 1 { distance } else { distance.div_ceil(stride) } }
    }
}

impl Span {
    /// The index of the item that the slice selects in place `at`.
    #[inline(always)]
    pub fn index(self, at: usize) -> usize {
        self.start.wrapping_add(self.step.wrapping_mul(at as isize)) as usize
    }

    #[inline]
    pub fn indices(self) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator {
        (0..self.len).map(move |at| self.index(at))
    }

    /// The indices, if the step is one.
    #[inline(always)]
    pub fn contiguous(self) -> Option<std::ops::Range<usize>> {
        (self.step == 1).then(|| self.start as usize..self.start as usize + self.len)
    }

    /// The same indices in rising order.
    pub fn ascending(self) -> Self {
        match self.len.checked_sub(1) {
            Some(last) if self.step < 0 => Self { start: self.index(last) as isize, step: -self.step, len: self.len },
            _ => self,
        }
    }
}

/// `container[start:stop]`, with no slice object for the built-in sequences.
pub fn get_slice(t: &Thread, container: &Value, start: &Value, stop: &Value) -> PyResult {
    get_stepped_slice(t, container, start, stop, &Value::none())
}

/// `container[start:stop:step]`.
#[inline]
pub fn get_stepped_slice(t: &Thread, container: &Value, start: &Value, stop: &Value, step: &Value) -> PyResult {
    if let Some(list) = container.downcast_exact::<List>() {
        return Ok(list.slice(t, Bounds::new(t, start, stop, step)?)?.into());
    }
    if let Some(tuple) = container.downcast_exact::<Tuple>() {
        return Ok(tuple.slice(t, Bounds::new(t, start, stop, step)?)?.into());
    }
    if let Some(text) = container.downcast_exact::<Str>().filter(|_| step.is_none()) {
        let span = Bounds::new(t, start, stop, step)?.within(text.len());
        if span.len == text.len() {
            return Ok(container.clone());
        }
        return Ok(text.slice(span.start as usize..span.start as usize + span.len).into());
    }
    ops::get_item(t, container, &Slice::new(start.clone(), stop.clone(), step.clone()).into())
}

/// `container[start:stop] = value`.
pub fn set_slice(t: &Thread, container: &Value, start: &Value, stop: &Value, value: &Value) -> PyResult<()> {
    match container.downcast_exact::<List>() {
        Some(list) => list.assign_slice(t, Bounds::new(t, start, stop, &Value::none())?, value),
        None => ops::set_item(t, container, &Slice::new(start.clone(), stop.clone(), Value::none()).into(), value),
    }
}
