//! `product`, `permutations`, `combinations` and `combinations_with_replacement`.
//!
//! Each keeps a row of indices into its pools, and differs only in how it gets from one row to the next.

use std::cell::{Cell, RefCell};
use taipan_core::prelude::*;

super::export_iterators!(Product, Permutations, Combinations, Multisets);

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Fresh,
    Running,
    Finished,
}

#[derive(Trace)]
struct Indices {
    /// No Python runs while this is borrowed.
    row: RefCell<Vec<usize>>,
    stage: Cell<Stage>,
}

impl Indices {
    /// The first row has `len` indices. There are no rows unless `exists`.
    fn new(t: &Thread, exists: bool, len: usize, first: fn(usize) -> usize) -> PyResult<Self> {
        let mut row = Vec::new();
        if exists {
            row.try_reserve_exact(len).map_err(|_| exception::memory_error(t))?;
            row.extend((0..len).map(first));
        }
        Ok(Self { row: RefCell::new(row), stage: Cell::new(if exists { Stage::Fresh } else { Stage::Finished }) })
    }

    /// What `read` makes of the next row. `advance` changes a row into its successor, if it has one.
    #[inline(always)]
    fn next(
        &self,
        advance: impl FnOnce(&mut [usize]) -> Option<()>,
        read: impl FnOnce(&[usize]) -> Ref<Tuple>,
    ) -> Option<Value> {
        let mut row = self.row.borrow_mut();
        match self.stage.replace(Stage::Finished) {
            Stage::Fresh => {}
            Stage::Running => advance(&mut row)?,
            Stage::Finished => return None,
        }
        self.stage.set(Stage::Running);
        Some(read(&row).into())
    }
}

#[inline]
fn pick(pool: &Tuple, row: &[usize]) -> Ref<Tuple> {
    Tuple::from_fn(row.len(), |at| pool.as_slice()[row[at]].clone())
}

fn row_length(t: &Thread, len: isize) -> PyResult<usize> {
    usize::try_from(len).map_err(|_| error!(t, ValueError, "r must be non-negative"))
}

/// An iterator over every tuple that has one item from each iterable. The last varies fastest.
///
/// repeat stands for giving all the iterables that many times.
#[class("itertools.product", subclassable)]
struct Product {
    header: Header,
    pools: Vec<Ref<Tuple>>,
    indices: Indices,
}

#[slot(Product, new, "product(*iterables, repeat=1)")]
fn new_product(t: &Thread, class: &Type, iterables: &[Value], repeat: isize) -> PyResult<Ref<Product>> {
    let repeat = usize::try_from(repeat).map_err(|_| error!(t, ValueError, "repeat argument cannot be negative"))?;
    let len = iterables.len().checked_mul(repeat).filter(|&len| len <= isize::MAX as usize / size_of::<usize>());
    let len = len.ok_or_else(|| error!(t, OverflowError, "repeat argument too large"))?;
    let mut pools = Vec::new();
    pools.try_reserve_exact(len).map_err(|_| exception::memory_error(t))?;
    for at in 0..len {
        let pool = iterables
            .get(at)
            .map_or_else(|| Ok(Ref::clone(&pools[at - iterables.len()])), |it| Tuple::from_iterable(t, it))?;
        pools.push(pool);
    }
    let indices = Indices::new(t, pools.iter().all(|pool| !pool.is_empty()), len, |_| 0)?;
    Ok(Product { header: Header::new(), pools, indices }.allocate_as(class))
}

#[slot(Product, next)]
fn next_product(this: &Product) -> Option<Value> {
    let advance = |row: &mut [usize]| {
        for (index, pool) in row.iter_mut().zip(&this.pools).rev() {
            *index += 1;
            if *index < pool.len() {
                return Some(());
            }
            *index = 0;
        }
        None
    };
    this.indices.next(advance, |row| Tuple::from_fn(row.len(), |at| this.pools[at].as_slice()[row[at]].clone()))
}

/// An iterator over every arrangement of r of the iterable's items, or of all of them.
#[class("itertools.permutations", subclassable)]
struct Permutations {
    header: Header,
    pool: Ref<Tuple>,
    len: usize,
    /// Every index of the pool: the `len` that are shown, and then the others in rising order.
    indices: Indices,
    /// For each shown index, how many of those after it are smaller.
    passed: Vec<Cell<usize>>,
}

#[slot(Permutations, new, "permutations(iterable, r=None)")]
fn new_permutations(t: &Thread, class: &Type, iterable: &Value, len: Option<&Value>) -> PyResult<Ref<Permutations>> {
    let pool = Tuple::from_iterable(t, iterable)?;
    let len = match len {
        None => pool.len(),
        Some(len) if number::is_int(len) => row_length(t, number::to_isize(t, len)?)?,
        Some(_) => raise!(t, TypeError, "Expected int as r"),
    };
    let indices = Indices::new(t, len <= pool.len(), pool.len(), |at| at)?;
    let passed = vec![Cell::new(0); len.min(pool.len())];
    Ok(Permutations { header: Header::new(), pool, len, indices, passed }.allocate_as(class))
}

#[slot(Permutations, next)]
fn next_permutation(this: &Permutations) -> Option<Value> {
    let advance = |row: &mut [usize]| {
        // The last shown index that can grow trades places with the next larger one after it. One that cannot is larger
        // than all after it, so moving it to the end keeps those in rising order.
        for at in (0..this.len).rev() {
            let larger = at + 1 + this.passed[at].replace(0);
            if larger < row.len() {
                this.passed[at].set(larger - at);
                row.swap(at, larger);
                return Some(());
            }
            (at + 1..row.len()).for_each(|next| row.swap(next - 1, next));
        }
        None
    };
    this.indices.next(advance, |row| pick(&this.pool, &row[..this.len]))
}

/// An iterator over every choice of r of the iterable's items, each in the iterable's order.
#[class("itertools.combinations", subclassable)]
struct Combinations {
    header: Header,
    pool: Ref<Tuple>,
    indices: Indices,
}

#[slot(Combinations, new, "combinations(iterable, r)")]
fn new_combinations(t: &Thread, class: &Type, iterable: &Value, len: isize) -> PyResult<Ref<Combinations>> {
    let (pool, len) = (Tuple::from_iterable(t, iterable)?, row_length(t, len)?);
    let indices = Indices::new(t, len <= pool.len(), len, |at| at)?;
    Ok(Combinations { header: Header::new(), pool, indices }.allocate_as(class))
}

#[slot(Combinations, next)]
fn next_combination(this: &Combinations) -> Option<Value> {
    let advance = |row: &mut [usize]| {
        let at = (0..row.len()).rfind(|&at| row[at] + row.len() - at < this.pool.len())?;
        let first = row[at] + 1;
        row[at..].iter_mut().zip(first..).for_each(|(index, next)| *index = next);
        Some(())
    };
    this.indices.next(advance, |row| pick(&this.pool, row))
}

/// An iterator over every choice of r of the iterable's items, where one may be chosen more than once.
#[class("itertools.combinations_with_replacement", subclassable)]
struct Multisets {
    header: Header,
    pool: Ref<Tuple>,
    indices: Indices,
}

#[slot(Multisets, new, "combinations_with_replacement(iterable, r)")]
fn new_multisets(t: &Thread, class: &Type, iterable: &Value, len: isize) -> PyResult<Ref<Multisets>> {
    let (pool, len) = (Tuple::from_iterable(t, iterable)?, row_length(t, len)?);
    let indices = Indices::new(t, len == 0 || !pool.is_empty(), len, |_| 0)?;
    Ok(Multisets { header: Header::new(), pool, indices }.allocate_as(class))
}

#[slot(Multisets, next)]
fn next_multiset(this: &Multisets) -> Option<Value> {
    let advance = |row: &mut [usize]| {
        let at = row.iter().rposition(|&index| index + 1 < this.pool.len())?;
        let next = row[at] + 1;
        row[at..].fill(next);
        Some(())
    };
    this.indices.next(advance, |row| pick(&this.pool, row))
}
