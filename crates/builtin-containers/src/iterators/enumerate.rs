//! `enumerate`.

use super::self_iterating;
use taipan_core::prelude::*;

/// An iterator of pairs: a count that begins at start, and an item of the iterable.
#[class("enumerate", subclassable)]
pub struct Enumerate {
    header: Header,
    source: Value,
    /// An exact int.
    count: Field,
}

impl Enumerate {
    pub fn from_parts(iterator: Value, next_count: i64) -> Ref<Self> {
        Self { header: Header::new(), source: iterator, count: Field::new(next_count.into()) }.allocate()
    }
}

self_iterating!(Enumerate);
taipan_mod_typing::class_getitem!(Enumerate);

#[slot(Enumerate, new, "enumerate(iterable, start=0)")]
fn new(t: &Thread, class: &Type, iterable: &Value, start: &Value) -> PyResult<Ref<Enumerate>> {
    let count = Field::new(number::index(t, start)?);
    Ok(Enumerate { header: Header::new(), source: ops::iter(t, iterable)?, count }.allocate_as(class))
}

/// Calling the class itself words its complaints differently from `__new__`.
#[slot(Enumerate, construct, "enumerate(iterable, start=0)")]
fn construct(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<Enumerate>> {
    let (names, given) = (["iterable", "start"], args.values().len());
    match given {
        1 | 2 => {}
        _ if args.positional().is_empty() => raise!(t, TypeError, "enumerate() missing required argument 'iterable'"),
        _ => raise!(t, TypeError, "enumerate() takes at most 2 arguments ({given} given)"),
    }
    let unbound = &names[args.positional().len()..given];
    if let Some((name, _)) = args.keywords().find(|(name, _)| !unbound.iter().any(|known| name.equals(known))) {
        raise!(t, TypeError, "'{name}' is an invalid keyword argument for enumerate()");
    }
    let argument = |at: usize| args.positional().get(at).or_else(|| args.keywords().get(names[at]));
    new(t, class, argument(0).unwrap_or(&args.values()[0]), argument(1).unwrap_or(&Value::small(0)))
}

#[slot(Enumerate, next)]
fn next(t: &Thread, this: &Enumerate) -> PyResult<Option<Value>> {
    let Some(item) = ops::next(t, &this.source)? else { return Ok(None) };
    let count = this.count.get();
    this.count.set(match count.as_small() {
        Some(count) => (count + 1).into(),
        None => ops::add(t, &count, &Value::small(1))?,
    });
    Ok(Some((count, item).into()))
}

#[method(Enumerate, "__reduce__(self, /)")]
fn reduce(this: &Enumerate) -> Value {
    (this.class(), (&this.source, this.count.get())).into()
}
