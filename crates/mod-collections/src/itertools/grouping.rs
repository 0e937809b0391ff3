//! The iterators that put neighbouring items together: `batched`, `pairwise` and `groupby`.

use super::{Source, apply, or_end};
use std::cell::Cell;
use taipan_builtin_containers::arguments::for_new;
use taipan_core::prelude::*;

super::export_iterators!(Batched, Pairwise, GroupBy, Group);

/// An iterator of tuples of n successive items. The last may be shorter, which is a ValueError if strict is true.
///
/// >>> list(batched(range(5), 2))
/// [(0, 1), (2, 3), (4,)]
#[class("itertools.batched", subclassable)]
struct Batched {
    header: Header,
    source: Source,
    size: usize,
    strict: bool,
    /// Empty, and kept for its room.
    spare: Field<Vec<Value>>,
}

#[slot(Batched, new, "batched(iterable, n, *, strict=False)")]
fn new_batched(t: &Thread, class: &Type, iterable: &Value, size: isize, strict: bool) -> PyResult<Ref<Batched>> {
    if size < 1 {
        raise!(t, ValueError, "n must be at least one");
    }
    Ok(Batched {
        header: Header::new(),
        source: Source::new(t, iterable)?,
        size: size as usize,
        strict,
        spare: Field::default(),
    }
    .allocate_as(class))
}

#[slot(Batched, next)]
fn next_batched(t: &Thread, this: &Batched) -> PyResult<Option<Value>> {
    let mut batch = this.spare.take();
    while batch.len() < this.size
        && let Some(item) = this.source.next(t)?
    {
        batch.try_reserve(1).map_err(|_| exception::memory_error(t))?;
        batch.push(item);
    }
    if this.strict && (1..this.size).contains(&batch.len()) {
        raise!(t, ValueError, "batched(): incomplete batch");
    }
    let tuple = (!batch.is_empty()).then(|| Tuple::from_fn(batch.len(), |at| std::mem::take(&mut batch[at])).into());
    batch.clear();
    this.spare.set(batch);
    Ok(tuple)
}

/// An iterator of each item paired with the one after it.
#[class("itertools.pairwise", subclassable)]
struct Pairwise {
    header: Header,
    source: Source,
    previous: Field<Option<Value>>,
}

#[slot(Pairwise, new, "pairwise(iterable, /)")]
fn new_pairwise(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<Pairwise>> {
    let source = Source::new(t, &for_new::<Pairwise>(t, class, args, 1, 1)?[0])?;
    Ok(Pairwise { header: Header::new(), source, previous: Field::empty() }.allocate_as(class))
}

#[slot(Pairwise, next)]
fn next_pairwise(t: &Thread, this: &Pairwise) -> PyResult<Option<Value>> {
    let advance = || {
        let item = this.source.next(t);
        this.previous.set(item.as_ref().ok().cloned().flatten());
        item
    };
    let first = or_end!(this.previous.get().map_or_else(advance, |previous| Ok(Some(previous)))?);
    Ok(advance()?.map(|second| (first, second).into()))
}

/// An iterator of pairs: a key, and an iterator over a run of neighbouring items that have that key.
///
/// Without a key function each item is its own key. Going on to the next pair ends the previous run's iterator.
#[class("itertools.groupby", subclassable)]
struct GroupBy {
    header: Header,
    source: Value,
    key_function: Option<Value>,
    /// The key and the item that were fetched but not yet yielded.
    waiting: Field<Option<(Value, Value)>>,
    run_key: Field<Option<Value>>,
    /// Names the one group that may still yield.
    run_number: Cell<u64>,
}

#[class("itertools._grouper")]
struct Group {
    header: Header,
    parent: Ref<GroupBy>,
    key: Value,
    run_number: u64,
}

#[slot(GroupBy, new, "groupby(iterable, key=None)")]
fn new_group_by(t: &Thread, class: &Type, iterable: &Value, key_function: Option<Value>) -> PyResult<Ref<GroupBy>> {
    let (source, (waiting, run_key, run_number)) = (ops::iter(t, iterable)?, Default::default());
    Ok(GroupBy { header: Header::new(), source, key_function, waiting, run_key, run_number }.allocate_as(class))
}

impl GroupBy {
    /// Fetches an item to wait in place of the present one, and returns its key.
    fn fetch(&self, t: &Thread) -> PyResult<Option<Value>> {
        let item = or_end!(ops::next(t, &self.source)?);
        let key = match &self.key_function {
            Some(function) => or_end!(apply(t, function, std::slice::from_ref(&item))?),
            None => item.clone(),
        };
        self.waiting.set(Some((key.clone(), item)));
        Ok(Some(key))
    }

    fn waiting_key(&self, t: &Thread) -> PyResult<Option<Value>> {
        self.waiting.get().map_or_else(|| self.fetch(t), |(key, _)| Ok(Some(key)))
    }
}

#[slot(GroupBy, next)]
fn next_group_by(t: &Thread, this: &GroupBy) -> PyResult<Option<Value>> {
    this.run_number.set(this.run_number.get() + 1);
    let mut key = or_end!(this.waiting_key(t)?);
    while let Some(run_key) = this.run_key.get()
        && ops::same_or_equal(t, &run_key, &key)?
    {
        key = or_end!(this.fetch(t)?);
    }
    this.run_key.set(Some(key.clone()));
    let group =
        Group { header: Header::new(), parent: this.to_ref(), key: key.clone(), run_number: this.run_number.get() };
    Ok(Some((key, group.allocate()).into()))
}

#[slot(Group, next)]
fn next_in_group(t: &Thread, this: &Group) -> PyResult<Option<Value>> {
    let parent = &this.parent;
    if parent.run_number.get() != this.run_number
        || !ops::same_or_equal(t, &this.key, &or_end!(parent.waiting_key(t)?))?
    {
        return Ok(None);
    }
    Ok(parent.waiting.take().map(|(_, item)| item))
}
