//! `zip` and `map`, which advance several iterators together.

use super::self_iterating;
use std::cell::Cell;
use taipan_core::prelude::*;

/// A tuple of an iterator for each iterable.
pub fn iterate_each(t: &Thread, iterables: &[Value]) -> PyResult<Ref<Tuple>> {
    Ok(match iterables {
        [only] => tuple![ops::iter(t, only)?],
        [first, second] => tuple![ops::iter(t, first)?, ops::iter(t, second)?],
        _ => Tuple::from_vec(iterables.iter().map(|iterable| ops::iter(t, iterable)).collect::<PyResult<_>>()?),
    })
}

#[derive(Trace)]
struct Lockstep {
    sources: Ref<Tuple>,
    /// The sources must all end together.
    strict: Cell<bool>,
}

/// Rows up to this long need no allocation.
const SHORT_ROW: usize = 4;

impl Lockstep {
    fn new(t: &Thread, iterables: &[Value], strict: bool) -> PyResult<Self> {
        Ok(Self { sources: iterate_each(t, iterables)?, strict: Cell::new(strict) })
    }

    /// Passes the next item of each source to `finish`. `name` is the class's, for errors.
    #[inline(never)]
    fn next_row(
        &self,
        t: &Thread,
        name: &str,
        finish: impl FnOnce(&mut [Value]) -> PyResult,
    ) -> PyResult<Option<Value>> {
        let (mut short, mut long) = ([const { Value::small(0) }; SHORT_ROW], Vec::new());
        let row = short.get_mut(..self.sources.len()).unwrap_or_else(|| {
            long = vec![Value::small(0); self.sources.len()];
            &mut long
        });
        for (index, (slot, source)) in row.iter_mut().zip(self.sources.as_slice()).enumerate() {
            match ops::next(t, source)? {
                Some(item) => *slot = item,
                None if self.strict.get() => return self.check_all_ended(t, name, index).map(|()| None),
                None => return Ok(None),
            }
        }
        finish(row).map(Some)
    }

    #[cold]
    fn check_all_ended(&self, t: &Thread, name: &str, first_ended: usize) -> PyResult<()> {
        let mismatch = |index: usize, how: &str| {
            let earlier = if index == 1 { "argument 1".into() } else { format!("arguments 1-{index}") };
            error!(t, ValueError, "{name}() argument {} is {how} than {earlier}", index + 1)
        };
        if first_ended > 0 {
            return Err(mismatch(first_ended, "shorter"));
        }
        for (index, source) in self.sources.as_slice().iter().enumerate().skip(1) {
            if ops::next(t, source)?.is_some() {
                return Err(mismatch(index, "longer"));
            }
        }
        Ok(())
    }

    fn reduce(&self, class: &Type, args: Ref<Tuple>) -> Value {
        if self.strict.get() { (class, args, true).into() } else { (class, args).into() }
    }
}

self_iterating!(Zip, Map);

/// An iterator of tuples that hold one item from each iterable.
///
/// It ends with the shortest iterable. If strict is true, it is a ValueError for their lengths to differ.
///
/// >>> list(zip("xyz", [10, 20]))
/// [('x', 10), ('y', 20)]
#[class("zip", subclassable)]
pub struct Zip {
    header: Header,
    lockstep: Lockstep,
}

impl Zip {
    pub fn from_iterators(sources: Ref<Tuple>) -> Ref<Self> {
        Self { header: Header::new(), lockstep: Lockstep { sources, strict: Cell::new(false) } }.allocate()
    }
}

#[slot(Zip, new, "zip(*iterables, strict=False)")]
fn new_zip(t: &Thread, class: &Type, iterables: &[Value], strict: bool) -> PyResult<Ref<Zip>> {
    Ok(Zip { header: Header::new(), lockstep: Lockstep::new(t, iterables, strict)? }.allocate_as(class))
}

#[slot(Zip, next)]
fn next_of_zip(t: &Thread, this: &Zip) -> PyResult<Option<Value>> {
    match this.lockstep.sources.as_slice() {
        [] => Ok(None),
        [first, second] if !this.lockstep.strict.get() => {
            let Some(first) = ops::next(t, first)? else { return Ok(None) };
            Ok(ops::next(t, second)?.map(|second| (first, second).into()))
        }
        _ => this
            .lockstep
            .next_row(t, "zip", |row| Ok(Tuple::from_fn(row.len(), |at| std::mem::take(&mut row[at])).into())),
    }
}

#[method(Zip, "__reduce__(self, /)")]
fn reduce_zip(this: &Zip) -> Value {
    this.lockstep.reduce(this.class(), this.lockstep.sources.clone())
}

#[method(Zip, "__setstate__(self, object, /)")]
fn set_state_of_zip(this: &Zip, strict: bool) {
    this.lockstep.strict.set(strict);
}

/// An iterator over the results of calling a function with one item from each iterable.
///
/// It ends with the shortest iterable. If strict is true, it is a ValueError for their lengths to differ.
#[class("map", subclassable)]
pub struct Map {
    header: Header,
    function: Value,
    lockstep: Lockstep,
}

#[slot(Map, new, "map(function, iterable, /, *iterables, strict=False)")]
fn new_map(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<Map>> {
    if let Some((name, _)) = args.keywords().find(|(name, _)| !name.equals("strict")) {
        return Err(taipan_core::native::unexpected_keyword(t, "map", name, ["strict"].into_iter()));
    }
    let strict = args.keywords().next().map_or(Ok(false), |(_, strict)| ops::truth(t, strict))?;
    let [function, iterables @ ..] = args.positional() else { return Err(too_few_for_map(t)) };
    if iterables.is_empty() {
        return Err(too_few_for_map(t));
    }
    let lockstep = Lockstep::new(t, iterables, strict)?;
    Ok(Map { header: Header::new(), function: function.clone(), lockstep }.allocate_as(class))
}

fn too_few_for_map(t: &Thread) -> Raised {
    error!(t, TypeError, "map() must have at least two arguments.")
}

#[slot(Map, next)]
fn next_of_map(t: &Thread, this: &Map) -> PyResult<Option<Value>> {
    let [only] = this.lockstep.sources.as_slice() else {
        let result = this.lockstep.next_row(t, "map", |row| ops::call(t, &this.function, Args::new(row)));
        return result.or_else(|_| end_at_stop(t));
    };
    let Some(item) = ops::next(t, only)? else { return Ok(None) };
    ops::call(t, &this.function, Args::new(std::slice::from_ref(&item)))
        .map_or_else(|_| end_at_stop(t), |result| Ok(Some(result)))
}

/// A `StopIteration` from the function ends the iteration, as if the iterator had raised it.
#[cold]
fn end_at_stop(t: &Thread) -> PyResult<Option<Value>> {
    t.catch::<exception::StopIteration, _>(Err(Raised))
}

#[method(Map, "__reduce__(self, /)")]
fn reduce_map(this: &Map) -> Value {
    let args = std::iter::once(&this.function).chain(this.lockstep.sources.as_slice()).cloned().collect();
    this.lockstep.reduce(this.class(), Tuple::from_vec(args))
}

#[method(Map, "__setstate__(self, object, /)")]
fn set_state_of_map(this: &Map, strict: bool) {
    this.lockstep.strict.set(strict);
}
