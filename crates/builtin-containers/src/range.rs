//! The methods of `range`, and its iterators. Ranges of immediates have short cuts; the rest use generic arithmetic.

use crate::iterators::{builtin, self_iterating};
use crate::sequence;
use taipan_bytecode::BinaryOp;
use taipan_core::prelude::*;
use taipan_core::range::{Progression, RangeIterator};
use taipan_core::{Int, Range, Slice};

#[slot(Range, new, "range(*args)")]
fn new(t: &Thread, _class: &Type, args: Args) -> PyResult<Ref<Range>> {
    let index = |value: &Value| if value.is_small() { Ok(value.clone()) } else { number::index(t, value) };
    match args.between(t, "range", 1, 3)? {
        [stop] => Range::new(t, Value::small(0), index(stop)?, Value::small(1)),
        parts => Range::new(t, index(&parts[0])?, index(&parts[1])?, parts.get(2).map_or(Ok(Value::small(1)), index)?),
    }
}

#[slot(Range, construct, "range(*args)")]
fn construct(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<Range>> {
    new(t, class, args)
}

#[getter(Range, "start")]
fn start(this: &Range) -> Value {
    this.start.clone()
}

#[getter(Range, "stop")]
fn stop(this: &Range) -> Value {
    this.stop.clone()
}

#[getter(Range, "step")]
fn step(this: &Range) -> Value {
    this.step.clone()
}

#[slot(Range, length)]
fn length(t: &Thread, this: &Range) -> PyResult<usize> {
    Ok(number::to_isize(t, &this.len)? as usize)
}

#[slot(Range, truth)]
fn truth(this: &Range) -> bool {
    this.len.as_small() != Some(0)
}

/// `start + index * step`.
fn term(t: &Thread, start: &Value, step: &Value, index: &Value) -> PyResult {
    ops::add(t, start, &ops::multiply(t, index, step)?)
}

fn is_below(t: &Thread, index: &Value, len: &Value) -> PyResult<bool> {
    Ok(!number::is_negative(index) && ops::compare_truth(t, index, len, Comparison::Lt)?)
}

#[slot(Range, get_item)]
fn get_item(t: &Thread, this: &Range, key: &Value) -> PyResult {
    if let (Some(range), Some(index)) = (this.as_small(), key.as_small())
        && (0..range.len).contains(&index)
    {
        return Ok(range.at(index).into());
    }
    let at = |index: &Value| term(t, &this.start, &this.step, index);
    if let Some(slice) = key.downcast_exact::<Slice>() {
        let (start, stop, step) = crate::slice::resolve(t, slice, &this.len)?;
        return Ok(Range::new(t, at(&start)?, at(&stop)?, ops::multiply(t, &this.step, &step)?)?.into());
    }
    if !number::has_index(key) {
        raise!(t, TypeError, "range indices must be integers or slices, not {}", key.type_name());
    }
    let index = number::index(t, key)?;
    let index = if number::is_negative(&index) { ops::add(t, &index, &this.len)? } else { index };
    if !is_below(t, &index, &this.len)? {
        raise!(t, IndexError, "range object index out of range");
    }
    at(&index)
}

/// Whether arithmetic can place `value`. Anything else may define equality as it likes.
fn is_plain_int(value: &Value) -> bool {
    value.is_exactly::<Int>() || value.as_bool().is_some()
}

fn position_of_int(t: &Thread, range: &Range, value: &Value) -> PyResult<Option<Value>> {
    if let (Some(Progression { start, step, len }), Some(value)) = (range.as_small(), value.as_small()) {
        let (index, remainder) =
            if step == 1 { (value - start, 0) } else { ((value - start) / step, (value - start) % step) };
        return Ok((remainder == 0 && (0..len).contains(&index)).then(|| index.into()));
    }
    let offset = ops::subtract(t, value, &range.start)?;
    let index = ops::binary(t, BinaryOp::FloorDivide, &offset, &range.step)?;
    let is_term = ops::same_or_equal(t, &ops::multiply(t, &index, &range.step)?, &offset)?;
    Ok((is_term && is_below(t, &index, &range.len)?).then_some(index))
}

/// Compares `value` with each remaining item of `items`, and returns how many came before the first that is equal.
fn search(t: &Thread, items: &Value, value: &Value) -> PyResult<Option<usize>> {
    let mut skipped = 0;
    while let Some(item) = ops::next(t, items)? {
        if ops::same_or_equal(t, &item, value)? {
            return Ok(Some(skipped));
        }
        t.check_signals()?;
        skipped += 1;
    }
    Ok(None)
}

#[slot(Range, contains)]
fn contains(t: &Thread, this: &Range, value: &Value) -> PyResult<bool> {
    Ok(if is_plain_int(value) {
        position_of_int(t, this, value)?.is_some()
    } else {
        search(t, &iter(this), value)?.is_some()
    })
}

/// The position of value. It is a ValueError if the range does not hold it.
#[method(Range, "index(self, object, /)")]
fn index(t: &Thread, this: &Range, value: &Value) -> PyResult {
    let (found, kind) = match is_plain_int(value) {
        true => (position_of_int(t, this, value)?, "range"),
        false => (search(t, &iter(this), value)?.map(Value::from), "sequence"),
    };
    found.ok_or_else(|| error!(t, ValueError, "{kind}.index(x): x not in {kind}"))
}

/// How many items equal value.
#[method(Range, "count(self, object, /)")]
fn count(t: &Thread, this: &Range, value: &Value) -> PyResult<usize> {
    if is_plain_int(value) {
        return Ok(position_of_int(t, this, value)?.is_some().into());
    }
    let items = iter(this);
    sequence::count_matches(|_| search(t, &items, value))
}

/// What equal ranges share: the length, and the start and step as far as they matter.
fn identity(range: &Range) -> [Value; 3] {
    let matters =
        |part: &Value, least_len| range.len.as_small().is_none_or(|len| len >= least_len).then_some(part).into();
    [range.len.clone(), matters(&range.start, 1), matters(&range.step, 2)]
}

#[slot(Range, compare)]
fn compare(t: &Thread, this: &Range, other: &Value, op: Comparison) -> PyResult {
    match other.downcast_exact::<Range>() {
        Some(other) if op.is_equality() => tuple::compare_items(t, &identity(this), &identity(other), op),
        _ => Ok(Value::not_implemented()),
    }
}

#[slot(Range, hash)]
fn hash(t: &Thread, this: &Range) -> PyResult<i64> {
    Tuple::from_array(identity(this)).hash(t)
}

fn parts(range: &Range) -> [Value; 3] {
    [range.start.clone(), range.stop.clone(), range.step.clone()]
}

#[slot(Range, repr)]
fn repr(t: &Thread, this: &Range) -> PyResult {
    let shown = if this.step.as_small() == Some(1) { 2 } else { 3 };
    sequence::display(t, "range(", parts(this).into_iter().take(shown), ")")
}

#[method(Range, "__reduce__(self, /)")]
fn reduce(this: &Range) -> (Value, Ref<Tuple>) {
    (this.class().into(), Tuple::from_array(parts(this)))
}

#[slot(Range, iter)]
fn iter(this: &Range) -> Value {
    match this.as_small() {
        Some(range) => RangeIterator::new(range).into(),
        None => LongRangeIterator::new(this.start.clone(), this.step.clone(), this.len.clone()).into(),
    }
}

/// An iterator from the last item to the first.
#[method(Range, "__reversed__(self, /)")]
fn reversed(t: &Thread, this: &Range) -> PyResult {
    if let Some(range @ Progression { step, len, .. }) = this.as_small() {
        return Ok(RangeIterator::new(Progression { start: range.at((len - 1).max(0)), step: -step, len }).into());
    }
    let last = term(t, &this.start, &this.step, &ops::subtract(t, &this.len, &Value::small(1))?)?;
    Ok(LongRangeIterator::new(last, ops::negative(t, &this.step)?, this.len.clone()).into())
}

self_iterating!(RangeIterator, LongRangeIterator);

/// An iterator pickles as the range of its remaining items.
fn reduce_iterator(t: &Thread, next: Value, step: Value, remaining: &Value) -> PyResult<(Value, Value, ())> {
    let stop = term(t, &next, &step, remaining)?;
    Ok((builtin(t, intern!("iter"))?, (Range::new(t, next, stop, step)?,).into(), ()))
}

#[slot(RangeIterator, next)]
fn next(this: &RangeIterator) -> Option<Value> {
    this.advance()
}

#[method(RangeIterator, "__length_hint__(self, /)")]
fn length_hint(this: &RangeIterator) -> i64 {
    this.remaining.get()
}

#[method(RangeIterator, "__reduce__(self, /)")]
fn reduce_small(t: &Thread, this: &RangeIterator) -> PyResult<(Value, Value, ())> {
    reduce_iterator(t, this.next.get().into(), this.step.into(), &this.remaining.get().into())
}

/// Skip that many items.
#[method(RangeIterator, "__setstate__(self, object, /)")]
fn set_state(this: &RangeIterator, count: i64) {
    let count = count.clamp(0, this.remaining.get());
    this.next.set(this.next.get().wrapping_add(count.wrapping_mul(this.step)));
    this.remaining.set(this.remaining.get() - count);
}

#[class("longrange_iterator", acyclic)]
struct LongRangeIterator {
    header: Header,
    next: Field,
    step: Value,
    remaining: Field,
}

impl LongRangeIterator {
    fn new(next: Value, step: Value, remaining: Value) -> Ref<Self> {
        Self { header: Header::new(), next: Field::new(next), step, remaining: Field::new(remaining) }.allocate()
    }

    fn skip(&self, t: &Thread, count: &Value) -> PyResult<()> {
        self.next.set(term(t, &self.next.get(), &self.step, count)?);
        self.remaining.set(ops::subtract(t, &self.remaining.get(), count)?);
        Ok(())
    }
}

#[slot(LongRangeIterator, next)]
fn next_long(t: &Thread, this: &LongRangeIterator) -> PyResult<Option<Value>> {
    if this.remaining.get().as_small() == Some(0) {
        return Ok(None);
    }
    let item = this.next.get();
    this.skip(t, &Value::small(1))?;
    Ok(Some(item))
}

#[method(LongRangeIterator, "__length_hint__(self, /)")]
fn length_hint_long(this: &LongRangeIterator) -> Value {
    this.remaining.get()
}

#[method(LongRangeIterator, "__reduce__(self, /)")]
fn reduce_long(t: &Thread, this: &LongRangeIterator) -> PyResult<(Value, Value, ())> {
    reduce_iterator(t, this.next.get(), this.step.clone(), &this.remaining.get())
}

/// Skip that many items.
#[method(LongRangeIterator, "__setstate__(self, object, /)")]
fn set_state_long(t: &Thread, this: &LongRangeIterator, count: &Value) -> PyResult<()> {
    if !count.is_exactly::<Int>() {
        raise!(t, TypeError, "state must be an int, not {}", count.class().full_name());
    }
    if number::is_negative(count) {
        return Ok(());
    }
    let remaining = this.remaining.get();
    this.skip(t, if is_below(t, count, &remaining)? { count } else { &remaining })
}
