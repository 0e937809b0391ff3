//! `count`, `cycle` and `repeat`.

use crate::functools::display_call;
use std::cell::Cell;
use taipan_core::prelude::*;

super::export_iterators!(Count, Cycle, Repeat);

/// An endless iterator of numbers that begin at start and lie step apart.
#[class("itertools.count", subclassable)]
struct Count {
    header: Header,
    next: Field,
    step: Value,
}

fn is_unit_step(step: &Value) -> bool {
    number::as_i64(step) == Some(1)
}

#[slot(Count, new, "count(start=0, step=1)")]
fn new_count(t: &Thread, class: &Type, start: Value, step: Value) -> PyResult<Ref<Count>> {
    let is_number = |value: &Value| {
        let slots = value.class().slots();
        slots.index.get().or(slots.to_int.get()).or(slots.to_float.get()).is_some()
            || value.is_instance::<taipan_core::Complex>()
    };
    if !is_number(&start) || !is_number(&step) {
        raise!(t, TypeError, "a number is required");
    }
    // Plain counting yields exact ints, even from a bool or a subclass.
    let start = number::as_i64(&start).filter(|_| is_unit_step(&step)).map_or(start, Value::from);
    Ok(Count { header: Header::new(), next: Field::new(start), step }.allocate_as(class))
}

#[slot(Count, next)]
fn next_count(t: &Thread, this: &Count) -> PyResult<Option<Value>> {
    let number = this.next.get();
    this.next.set(match (number.as_small(), this.step.as_small()) {
        (Some(number), Some(step)) => (number + step).into(),
        _ => ops::add(t, &number, &this.step)?,
    });
    Ok(Some(number))
}

#[slot(Count, repr)]
fn repr_count(t: &Thread, this: &Count) -> PyResult {
    let (name, args) = (this.class().short_name().to_owned(), [this.next.get(), this.step.clone()]);
    display_call(t, &name, &args[..if is_unit_step(&this.step) { 1 } else { 2 }], None)
}

/// An iterator over the items of an iterable, and then over copies of them, round and round.
#[class("itertools.cycle", subclassable)]
struct Cycle {
    header: Header,
    source: Field<Option<Value>>,
    saved: Ref<List>,
    index: Cell<usize>,
}

#[slot(Cycle, new, "cycle(iterable, /)")]
fn new_cycle(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<Cycle>> {
    let iterable = &taipan_builtin_containers::arguments::for_new::<Cycle>(t, class, args, 1, 1)?[0];
    let source = Field::new(Some(ops::iter(t, iterable)?));
    Ok(Cycle { header: Header::new(), source, saved: List::new(), index: Cell::new(0) }.allocate_as(class))
}

#[slot(Cycle, next)]
fn next_cycle(t: &Thread, this: &Cycle) -> PyResult<Option<Value>> {
    if let Some(source) = this.source.get() {
        if let Some(item) = ops::next(t, &source)? {
            return this.saved.try_push(t, item.clone()).map(|()| Some(item));
        }
        this.source.set(None);
    }
    let index = this.index.get();
    this.index.set(if index + 1 < this.saved.len() { index + 1 } else { 0 });
    Ok(this.saved.get(index))
}

/// An iterator that yields one object again and again: endlessly, or the given number of times.
#[class("itertools.repeat", subclassable)]
pub struct Repeat {
    header: Header,
    item: Value,
    /// Negative if there is no end.
    remaining: Cell<isize>,
}

impl Repeat {
    fn remaining(&self) -> Option<usize> {
        self.remaining.get().try_into().ok()
    }

    pub fn move_to(&self, t: &Thread, list: &List) -> PyResult<()> {
        let Some(count) = self.remaining() else { return Ok(()) };
        list.extend_by(t, count, |_| self.item.clone()).map(|()| self.remaining.set(0))
    }
}

#[slot(Repeat, new, "repeat(object, times=?)")]
fn new_repeat(class: &Type, item: Value, times: Option<isize>) -> Ref<Repeat> {
    Repeat { header: Header::new(), item, remaining: Cell::new(times.map_or(-1, |times| times.max(0))) }
        .allocate_as(class)
}

#[slot(Repeat, next)]
fn next_repeat(this: &Repeat) -> Option<Value> {
    match this.remaining.get() {
        0 => return None,
        remaining @ 1.. => this.remaining.set(remaining - 1),
        _ => {}
    }
    Some(this.item.clone())
}

#[method(Repeat, "__length_hint__(self, /)")]
fn length_hint(t: &Thread, this: &Repeat) -> PyResult<usize> {
    this.remaining().ok_or_else(|| error!(t, TypeError, "len() of unsized object"))
}

#[slot(Repeat, repr)]
fn repr_repeat(t: &Thread, this: &Repeat) -> PyResult {
    let args: Vec<Value> = [this.item.clone()].into_iter().chain(this.remaining().map(Value::from)).collect();
    let name = this.class().short_name().to_owned();
    display_call(t, &name, &args, None)
}
