//! The iterators that compute their items: `accumulate` and `starmap`.

use super::{apply, or_end};
use taipan_builtin_containers::arguments::for_new;
use taipan_core::prelude::*;

super::export_iterators!(Accumulate, StarMap);

/// An iterator of running totals, or of the running results of another function of two arguments.
#[class("itertools.accumulate", subclassable)]
struct Accumulate {
    header: Header,
    source: Value,
    function: Option<Value>,
    /// Set until it has been yielded.
    initial: Field<Option<Value>>,
    total: Field<Option<Value>>,
}

#[slot(Accumulate, new, "accumulate(iterable, func=None, *, initial=None)")]
fn new_accumulate(
    t: &Thread,
    class: &Type,
    iterable: &Value,
    function: Option<Value>,
    initial: Option<Value>,
) -> PyResult<Ref<Accumulate>> {
    let (source, initial) = (ops::iter(t, iterable)?, Field::new(initial));
    Ok(Accumulate { header: Header::new(), source, function, initial, total: Field::empty() }.allocate_as(class))
}

#[slot(Accumulate, next)]
fn next_accumulate(t: &Thread, this: &Accumulate) -> PyResult<Option<Value>> {
    let item = or_end!(this.initial.take().map_or_else(|| ops::next(t, &this.source), |initial| Ok(Some(initial)))?);
    let total = match (this.total.get(), &this.function) {
        (None, _) => item,
        (Some(total), None) => ops::add(t, &total, &item)?,
        (Some(total), Some(function)) => or_end!(apply(t, function, &[total, item])?),
    };
    this.total.set(Some(total.clone()));
    Ok(Some(total))
}

/// An iterator over the results of calling a function with each item of the iterable as its list of arguments.
#[class("itertools.starmap", subclassable)]
struct StarMap {
    header: Header,
    function: Value,
    source: Value,
}

#[slot(StarMap, new, "starmap(function, iterable, /)")]
fn new_star_map(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<StarMap>> {
    let args = for_new::<StarMap>(t, class, args, 2, 2)?;
    Ok(StarMap { header: Header::new(), function: args[0].clone(), source: ops::iter(t, &args[1])? }.allocate_as(class))
}

#[slot(StarMap, next)]
fn next_star_map(t: &Thread, this: &StarMap) -> PyResult<Option<Value>> {
    let args = Tuple::from_iterable(t, &or_end!(ops::next(t, &this.source)?))?;
    apply(t, &this.function, args.as_slice())
}
