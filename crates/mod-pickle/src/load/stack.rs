//! The pickle machine's stack and memo.

use crate::unpickling_error;
use taipan_core::prelude::*;

/// A stack of values with marks among them. Nothing below the newest mark can be reached until that is removed.
pub struct Stack {
    values: Vec<Value>,
    /// The height of the newest mark, or zero.
    floor: usize,
    /// For each mark, the floor before it.
    earlier_floors: Vec<usize>,
}

impl Stack {
    pub fn new() -> Self {
        Self { values: Vec::with_capacity(64), floor: 0, earlier_floors: Vec::new() }
    }

    #[inline(always)]
    pub fn push(&mut self, value: impl Into<Value>) {
        self.values.push(value.into());
    }

    #[cold]
    pub fn underflow(&self, t: &Thread) -> Raised {
        unpickling_error!(
            t,
            "{}",
            if self.earlier_floors.is_empty() { "unpickling stack underflow" } else { "unexpected MARK found" }
        )
    }

    /// The height below the top `count` values.
    #[inline(always)]
    pub fn below(&self, t: &Thread, count: usize) -> PyResult<usize> {
        self.values.len().checked_sub(count).filter(|&height| height >= self.floor).ok_or_else(|| self.underflow(t))
    }

    #[inline(always)]
    pub fn top(&self, t: &Thread) -> PyResult<&Value> {
        Ok(&self.values[self.below(t, 1)?])
    }

    #[inline(always)]
    pub fn pop(&mut self, t: &Thread) -> PyResult {
        Ok(self.values.swap_remove(self.below(t, 1)?))
    }

    /// Whether the next value is to be one of the first keys of a dict. Those of a large dict are unlikely to recur.
    #[inline(always)]
    pub fn expects_common_key(&self) -> bool {
        const MOST: usize = 64;
        let height = self.values.len() - self.floor;
        let container = self.values.get(self.floor.wrapping_sub(1)).and_then(Value::downcast_exact::<Dict>);
        height.is_multiple_of(2) && height < 2 * MOST && container.is_some_and(Dict::is_empty)
    }

    #[inline]
    pub fn mark(&mut self) {
        self.earlier_floors.push(std::mem::replace(&mut self.floor, self.values.len()));
    }

    /// Removes the newest mark, and returns its height.
    pub fn unmark(&mut self, t: &Thread) -> PyResult<usize> {
        let earlier = self.earlier_floors.pop().ok_or_else(|| unpickling_error!(t, "could not find MARK"))?;
        Ok(std::mem::replace(&mut self.floor, earlier))
    }

    /// Removes whichever is on top, a value or a mark.
    pub fn discard(&mut self, t: &Thread) -> PyResult<()> {
        if self.floor == self.values.len() && !self.earlier_floors.is_empty() {
            self.unmark(t).map(drop)
        } else {
            self.pop(t).map(drop)
        }
    }

    /// Removes the values above `height`.
    #[inline]
    pub fn take_above(&mut self, height: usize) -> std::vec::Drain<'_, Value> {
        self.values.drain(height..)
    }

    #[inline]
    pub fn take_tuple(&mut self, t: &Thread, height: usize) -> PyResult<Ref<Tuple>> {
        let mut items = self.take_above(height);
        Tuple::try_from_fn(t, items.len(), |_| items.next().into())
    }

    pub fn take_list(&mut self, t: &Thread, height: usize) -> PyResult<Ref<List>> {
        let mut items = self.take_above(height);
        List::try_from_fn(t, items.len(), |_| items.next().into())
    }

    /// The container that the values above `height` are meant for.
    #[inline]
    pub fn target(&self, t: &Thread, height: usize) -> PyResult {
        if height > self.floor { Ok(self.values[height - 1].clone()) } else { Err(self.underflow(t)) }
    }
}

/// The objects that a pickle can refer back to. Memory follows how many there are, however large their numbers.
#[derive(Clone, Default)]
pub struct Memo {
    /// Those numbered from zero without a gap, as any pickler numbers them.
    dense: Vec<Value>,
    sparse: foldhash::HashMap<usize, Value>,
}

impl Memo {
    /// Numbers `object` by how many there are, as `put` does.
    #[inline(always)]
    pub fn append(&mut self, object: Value) -> Option<Value> {
        if !self.sparse.is_empty() {
            return self.put(self.dense.len() + self.sparse.len(), object);
        }
        if self.dense.len() == self.dense.capacity() {
            self.dense.reserve(64);
        }
        self.dense.push(object);
        None
    }

    #[inline]
    pub fn get(&self, number: usize) -> Option<&Value> {
        self.dense.get(number).or_else(|| self.sparse.get(&number))
    }

    /// Returns the object that had the number before.
    #[inline]
    pub fn put(&mut self, number: usize, object: Value) -> Option<Value> {
        if number == self.dense.len() && self.sparse.is_empty() {
            return self.append(object);
        }
        match self.dense.get_mut(number) {
            Some(slot) => Some(std::mem::replace(slot, object)),
            None => self.sparse.insert(number, object),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (usize, &Value)> {
        self.dense.iter().enumerate().chain(self.sparse.iter().map(|(&number, object)| (number, object)))
    }
}

impl Trace for Memo {
    const HOLDS_REFERENCES: bool = true;

    fn trace(&self, visit: &mut Visitor) {
        self.entries().for_each(|(_, object)| visit(object));
    }

    fn sever(&mut self) {
        drop(std::mem::take(self));
    }
}
