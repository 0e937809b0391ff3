//! `filter`.

use super::self_iterating;
use crate::arguments;
use taipan_core::prelude::*;

/// An iterator over the items for which the function gives a true result. With None, over the true items.
#[class("filter", subclassable)]
pub struct Filter {
    header: Header,
    predicate: Value,
    source: Value,
}

self_iterating!(Filter);

#[slot(Filter, new, "filter(function, iterable, /)")]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<Filter>> {
    let args = arguments::for_new::<Filter>(t, class, args, 2, 2)?;
    Ok(Filter { header: Header::new(), predicate: args[0].clone(), source: ops::iter(t, &args[1])? }.allocate_as(class))
}

/// The truth of `predicate(item)`, or of the item itself if the predicate is `None`.
#[inline]
pub fn satisfies(t: &Thread, predicate: &Value, item: &Value) -> PyResult<bool> {
    match predicate.is_none() {
        true => ops::truth(t, item),
        false => ops::truth(t, &ops::call(t, predicate, Args::new(std::slice::from_ref(item)))?),
    }
}

#[slot(Filter, next)]
fn next(t: &Thread, this: &Filter) -> PyResult<Option<Value>> {
    while let Some(item) = ops::next(t, &this.source)? {
        match t.catch::<exception::StopIteration, _>(satisfies(t, &this.predicate, &item))? {
            Some(false) => {}
            keeps => return Ok(keeps.map(|_| item)),
        }
    }
    Ok(None)
}

#[method(Filter, "__reduce__(self, /)")]
fn reduce(this: &Filter) -> Value {
    (this.class(), (&this.predicate, &this.source)).into()
}
