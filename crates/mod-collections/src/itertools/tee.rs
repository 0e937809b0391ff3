//! `tee`. The items lie in a chain of blocks, each of which dies when the slowest reader has left it.

use super::{ITERTOOLS, or_end};
use std::cell::Cell;
use taipan_core::prelude::*;

super::export_iterators!(Tee);

const BLOCK_LEN: usize = 64;

#[class("itertools._tee_dataobject")]
struct Block {
    header: Header,
    source: Value,
    items: Ref<List>,
    next: Field<Option<Ref<Block>>>,
    is_fetching: Cell<bool>,
}

impl Block {
    fn new(source: Value) -> Ref<Self> {
        Self { header: Header::new(), source, items: List::new(), next: Field::empty(), is_fetching: Cell::new(false) }
            .allocate()
    }

    fn successor(&self) -> Ref<Self> {
        let next = self.next.get().unwrap_or_else(|| Self::new(self.source.clone()));
        self.next.set(Some(next.clone()));
        next
    }

    fn fetch(&self, t: &Thread) -> PyResult<Option<Value>> {
        if self.is_fetching.replace(true) {
            raise!(t, RuntimeError, "cannot re-enter the tee iterator");
        }
        let item = ops::next(t, &self.source);
        self.is_fetching.set(false);
        Ok(item?.inspect(|item| self.items.push(item.clone())))
    }
}

/// One of several independent readers of an iterator.
#[class("itertools._tee", weakref)]
struct Tee {
    header: Header,
    block: Field<Ref<Block>>,
    index: Cell<usize>,
}

impl Tee {
    fn at(block: Ref<Block>, index: usize) -> Ref<Self> {
        Self { header: Header::new(), block: Field::new(block), index: Cell::new(index) }.allocate()
    }
}

#[slot(Tee, new, "_tee(iterable, /)")]
fn new(t: &Thread, _class: &Type, iterable: &Value) -> PyResult<Ref<Tee>> {
    Ok(ops::iter(t, iterable)?.into_ref::<Tee>().map_or_else(|source| Tee::at(Block::new(source), 0), |tee| copy(&tee)))
}

/// Another reader at the same place.
#[method(Tee, "__copy__(self, /)")]
fn copy(this: &Tee) -> Ref<Tee> {
    Tee::at(this.block.get(), this.index.get())
}

#[slot(Tee, next)]
fn next(t: &Thread, this: &Tee) -> PyResult<Option<Value>> {
    // Leaving a block can run finalisers, which may advance this very reader.
    while this.index.get() >= BLOCK_LEN {
        this.index.set(0);
        let successor = this.block.get().successor();
        this.block.set(successor);
    }
    let block = this.block.get();
    let item = or_end!(block.items.get(this.index.get()).map_or_else(|| block.fetch(t), |item| Ok(Some(item)))?);
    this.index.set(this.index.get() + 1);
    Ok(Some(item))
}

/// A tuple of n independent iterators over the items of one iterable.
#[function(ITERTOOLS, "tee(iterable, n=2, /)")]
fn tee(t: &Thread, iterable: &Value, count: isize) -> PyResult<Ref<Tuple>> {
    match usize::try_from(count) {
        Err(_) => raise!(t, ValueError, "n must be >= 0"),
        Ok(0) => Ok(tuple![]),
        Ok(count) => {
            let first = new(t, Tee::static_type(), iterable)?;
            Tuple::try_from_fn(t, count, |_| copy(&first).into())
        }
    }
}
