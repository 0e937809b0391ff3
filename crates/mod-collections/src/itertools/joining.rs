//! The iterators that join several into one: `chain` and `zip_longest`.

use super::{Source, or_end};
use std::cell::Cell;
use taipan_builtin_containers::arguments::for_new;
use taipan_core::prelude::*;

super::export_iterators!(Chain, ZipLongest);
taipan_mod_typing::class_getitem!(Chain);

/// An iterator over the items of each iterable in turn.
#[class("itertools.chain", subclassable)]
struct Chain {
    header: Header,
    iterables: Source,
    current: Field<Option<Value>>,
}

#[slot(Chain, new, "chain(*iterables)")]
fn new_chain(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<Chain>> {
    from_iterable(t, class, &Tuple::from_slice(for_new::<Chain>(t, class, args, 0, usize::MAX)?).into())
}

/// A chain of the iterables that one iterable yields, each fetched when it is needed.
#[class_method(Chain, "from_iterable(cls, iterable, /)")]
fn from_iterable(t: &Thread, class: &Type, iterables: &Value) -> PyResult<Ref<Chain>> {
    Ok(Chain { header: Header::new(), iterables: Source::new(t, iterables)?, current: Field::empty() }
        .allocate_as(class))
}

#[slot(Chain, next)]
fn next_chain(t: &Thread, this: &Chain) -> PyResult<Option<Value>> {
    this.next_of_current(t)?.map_or_else(|| this.next_of_following(t), |item| Ok(Some(item)))
}

impl Chain {
    #[inline(always)]
    fn next_of_current(&self, t: &Thread) -> PyResult<Option<Value>> {
        ops::next(t, &or_end!(self.current.get()))
    }

    #[inline(never)]
    fn next_of_following(&self, t: &Thread) -> PyResult<Option<Value>> {
        loop {
            self.current.set(None);
            let iterable = or_end!(self.iterables.next(t)?);
            self.current.set(Some(ops::iter(t, &iterable).inspect_err(|_| self.iterables.close())?));
            if let Some(item) = self.next_of_current(t)? {
                return Ok(Some(item));
            }
        }
    }
}

/// An iterator of tuples that hold one item from each iterable, and fillvalue for those that have ended, until all have.
#[class("itertools.zip_longest", subclassable)]
struct ZipLongest {
    header: Header,
    sources: Vec<Source>,
    open: Cell<usize>,
    fill: Value,
}

#[slot(ZipLongest, new, "zip_longest(*iterables, fillvalue=None)")]
fn new_zip_longest(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<ZipLongest>> {
    if args.keywords().any(|(name, _)| !name.equals("fillvalue")) {
        raise!(t, TypeError, "zip_longest() got an unexpected keyword argument");
    }
    let sources: Vec<_> = args.positional().iter().map(|iterable| Source::new(t, iterable)).collect::<PyResult<_>>()?;
    let (open, fill) = (Cell::new(sources.len()), args.keywords().get("fillvalue").into());
    Ok(ZipLongest { header: Header::new(), sources, open, fill }.allocate_as(class))
}

impl ZipLongest {
    /// What `source` contributes to the next row, unless it was the last to end.
    #[inline]
    fn cell(&self, t: &Thread, source: &Source) -> PyResult<Option<Value>> {
        if source.is_open() {
            if let Some(item) = source.next(t).inspect_err(|_| self.open.set(0))? {
                return Ok(Some(item));
            }
            self.open.set(self.open.get().saturating_sub(1));
        }
        Ok((self.open.get() > 0).then(|| self.fill.clone()))
    }
}

#[slot(ZipLongest, next)]
fn next_zip_longest(t: &Thread, this: &ZipLongest) -> PyResult<Option<Value>> {
    Ok(match &this.sources[..] {
        _ if this.open.get() == 0 => None,
        [first, second] => Some((or_end!(this.cell(t, first)?), or_end!(this.cell(t, second)?)).into()),
        sources => {
            let row: PyResult<Option<_>> = sources.iter().map(|source| this.cell(t, source)).collect();
            row?.map(|row| Tuple::from_vec(row).into())
        }
    })
}
