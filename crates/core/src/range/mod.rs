//! Ranges.

use crate::prelude::*;
use std::cell::Cell;
use taipan_bytecode::BinaryOp;

/// An arithmetic progression of integers.
///
/// range(stop) or range(start, stop[, step]) runs from start, or 0, up to but not including stop.
#[class("range", acyclic, flag = SEQUENCE)]
pub struct Range {
    header: Header,
    /// All four are exact ints, and the step is not zero.
    pub start: Value,
    pub stop: Value,
    pub step: Value,
    pub len: Value,
}

/// A range whose numbers are all immediate ints. So are its items.
#[derive(Clone, Copy)]
pub struct Progression {
    pub start: i64,
    pub step: i64,
    pub len: i64,
}

impl Progression {
    /// The arguments are immediates' numbers, and `step` is not zero.
    #[inline]
    pub fn new(start: i64, stop: i64, step: i64) -> Self {
        let distance = if step < 0 { start - stop } else { stop - start }.max(0) as u64;
        let stride = step.unsigned_abs();
        Self { start, step, len: if stride <= 1 { distance } else { distance.div_ceil(stride) } as i64 }
    }

    /// `index` is less than the length.
    #[inline(always)]
    pub fn at(self, index: i64) -> i64 {
        self.start + index * self.step
    }
}

impl Range {
    /// `range(start, stop, step)` of exact ints.
    #[inline]
    pub fn new(t: &Thread, start: Value, stop: Value, step: Value) -> PyResult<Ref<Self>> {
        let len = match (start.as_small(), stop.as_small(), step.as_small()) {
            (_, _, Some(0)) => raise!(t, ValueError, "range() arg 3 must not be zero"),
            (Some(start), Some(stop), Some(step)) => Progression::new(start, stop, step).len.into(),
            _ => big_len(t, &start, &stop, &step)?,
        };
        Ok(Self { header: Header::new(), start, stop, step, len }.allocate())
    }

    #[inline]
    pub fn as_small(&self) -> Option<Progression> {
        self.stop.as_small()?;
        Some(Progression { start: self.start.as_small()?, step: self.step.as_small()?, len: self.len.as_small()? })
    }
}

/// The quotient of the distance and the step, rounded up, is the negated floor of the opposite quotient.
fn big_len(t: &Thread, start: &Value, stop: &Value, step: &Value) -> PyResult {
    let len = ops::negative(t, &ops::binary(t, BinaryOp::FloorDivide, &ops::subtract(t, start, stop)?, step)?)?;
    Ok(if ops::compare_truth(t, &len, &Value::small(0), Comparison::Lt)? { Value::small(0) } else { len })
}

/// Steps through a [`Progression`], so every item is an immediate.
#[class("range_iterator")]
pub struct RangeIterator {
    header: Header,
    pub next: Cell<i64>,
    pub step: i64,
    pub remaining: Cell<i64>,
}

impl RangeIterator {
    #[inline]
    pub fn new(Progression { start, step, len }: Progression) -> Ref<Self> {
        Self { header: Header::new(), next: Cell::new(start), step, remaining: Cell::new(len) }.allocate()
    }

    #[inline(always)]
    pub fn advance(&self) -> Option<Value> {
        (self.remaining.get() > 0).then(|| {
            self.remaining.set(self.remaining.get() - 1);
            self.next.replace(self.next.get() + self.step).into()
        })
    }
}
