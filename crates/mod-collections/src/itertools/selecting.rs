//! The iterators that pass on some of another's items: `compress`, `dropwhile`, `takewhile`, `filterfalse` and `islice`.

use super::{Source, apply, or_end};
use std::cell::Cell;
use taipan_builtin_containers::arguments::for_new;
use taipan_builtin_containers::iterators::satisfies;
use taipan_core::prelude::*;

super::export_iterators!(Compress, DropWhile, TakeWhile, FilterFalse, Islice);

/// An iterator over the items of data whose counterparts in selectors are true.
#[class("itertools.compress", subclassable)]
struct Compress {
    header: Header,
    data: Value,
    selectors: Value,
}

#[slot(Compress, new, "compress(data, selectors)")]
fn new_compress(t: &Thread, class: &Type, data: &Value, selectors: &Value) -> PyResult<Ref<Compress>> {
    Ok(Compress { header: Header::new(), data: ops::iter(t, data)?, selectors: ops::iter(t, selectors)? }
        .allocate_as(class))
}

#[slot(Compress, next)]
fn next_compress(t: &Thread, this: &Compress) -> PyResult<Option<Value>> {
    loop {
        let (item, selector) = (or_end!(ops::next(t, &this.data)?), or_end!(ops::next(t, &this.selectors)?));
        if ops::truth(t, &selector)? {
            return Ok(Some(item));
        }
    }
}

/// An iterator's items, and a predicate to try them on.
#[derive(Trace)]
struct Trial {
    predicate: Value,
    source: Value,
    has_failed: Cell<bool>,
}

impl Trial {
    fn new<C: NativeClass>(t: &Thread, class: &Type, args: Args) -> PyResult<Self> {
        let args = for_new::<C>(t, class, args, 2, 2)?;
        Ok(Self { predicate: args[0].clone(), source: ops::iter(t, &args[1])?, has_failed: Cell::new(false) })
    }

    /// The next item, with a note made if the predicate rejects it.
    fn next(&self, t: &Thread) -> PyResult<Option<Value>> {
        let item = or_end!(ops::next(t, &self.source)?);
        if !ops::truth(t, &or_end!(apply(t, &self.predicate, std::slice::from_ref(&item))?))? {
            self.has_failed.set(true);
        }
        Ok(Some(item))
    }
}

/// An iterator over the items from the first that the predicate rejects.
#[class("itertools.dropwhile", subclassable)]
struct DropWhile {
    header: Header,
    trial: Trial,
}

#[slot(DropWhile, new, "dropwhile(predicate, iterable, /)")]
fn new_drop_while(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<DropWhile>> {
    Ok(DropWhile { header: Header::new(), trial: Trial::new::<DropWhile>(t, class, args)? }.allocate_as(class))
}

#[slot(DropWhile, next)]
fn next_drop_while(t: &Thread, this: &DropWhile) -> PyResult<Option<Value>> {
    while !this.trial.has_failed.get() {
        let item = or_end!(this.trial.next(t)?);
        if this.trial.has_failed.get() {
            return Ok(Some(item));
        }
    }
    ops::next(t, &this.trial.source)
}

/// An iterator over the items before the first that the predicate rejects.
#[class("itertools.takewhile", subclassable)]
struct TakeWhile {
    header: Header,
    trial: Trial,
}

#[slot(TakeWhile, new, "takewhile(predicate, iterable, /)")]
fn new_take_while(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<TakeWhile>> {
    Ok(TakeWhile { header: Header::new(), trial: Trial::new::<TakeWhile>(t, class, args)? }.allocate_as(class))
}

#[slot(TakeWhile, next)]
fn next_take_while(t: &Thread, this: &TakeWhile) -> PyResult<Option<Value>> {
    let trial = &this.trial;
    Ok(if trial.has_failed.get() { None } else { trial.next(t)?.filter(|_| !trial.has_failed.get()) })
}

/// An iterator over the items for which the function gives a false result. With None, over the false items.
#[class("itertools.filterfalse", subclassable)]
struct FilterFalse {
    header: Header,
    trial: Trial,
}

#[slot(FilterFalse, new, "filterfalse(function, iterable, /)")]
fn new_filter_false(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<FilterFalse>> {
    Ok(FilterFalse { header: Header::new(), trial: Trial::new::<FilterFalse>(t, class, args)? }.allocate_as(class))
}

#[slot(FilterFalse, next)]
fn next_filter_false(t: &Thread, this: &FilterFalse) -> PyResult<Option<Value>> {
    loop {
        let item = or_end!(ops::next(t, &this.trial.source)?);
        if !or_end!(t.catch::<exception::StopIteration, _>(satisfies(t, &this.trial.predicate, &item))?) {
            return Ok(Some(item));
        }
    }
}

/// An iterator over a slice of an iterable: islice(iterable, stop) or islice(iterable, start, stop[, step]).
///
/// The numbers cannot be negative.
#[class("itertools.islice", subclassable)]
struct Islice {
    header: Header,
    source: Source,
    /// How many items have been taken from the source.
    taken: Cell<usize>,
    /// The index of the next item to pass on.
    wanted: Cell<usize>,
    stop: usize,
    step: usize,
}

#[slot(Islice, new, "islice(iterable, /, *bounds)")]
fn new_islice(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<Islice>> {
    let args = for_new::<Islice>(t, class, args, 2, 4)?;
    let (start, stop) = if args.len() == 2 { (None, args.get(1)) } else { (args.get(1), args.get(2)) };
    let number = |given: Option<&Value>, default: usize| match given.and_then(Value::unless_none) {
        Some(given) => usize::try_from(number::to_isize(t, given).inspect_err(|_| t.clear_exception()).ok()?).ok(),
        None => Some(default),
    };
    let out_of_range =
        |what| error!(t, ValueError, "{what} for islice() must be None or an integer: 0 <= x <= sys.maxsize.");
    let is_far_below_zero = stop.and_then(number::as_i64).is_some_and(|stop| stop < -1);
    let stop = number(stop, usize::MAX)
        .ok_or_else(|| out_of_range(if is_far_below_zero { "Indices" } else { "Stop argument" }))?;
    let start = number(start, 0).ok_or_else(|| out_of_range("Indices"))?;
    let Some(step @ 1..) = number(args.get(3), 1) else {
        raise!(t, ValueError, "Step for islice() must be a positive integer or None.");
    };
    let source = Source::new(t, &args[0])?;
    Ok(Islice { header: Header::new(), source, taken: Cell::new(0), wanted: Cell::new(start), stop, step }
        .allocate_as(class))
}

#[slot(Islice, next)]
fn next_islice(t: &Thread, this: &Islice) -> PyResult<Option<Value>> {
    while this.taken.get() < this.wanted.get() {
        drop(or_end!(this.source.next(t)?));
        this.taken.update(|taken| taken + 1);
    }
    if this.taken.get() >= this.stop {
        this.source.close();
        return Ok(None);
    }
    let item = this.source.next(t)?;
    this.taken.update(|taken| taken + 1);
    this.wanted.set(this.wanted.get().saturating_add(this.step).min(this.stop));
    Ok(item)
}
