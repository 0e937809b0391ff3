//! `_heapq`: binary heaps in lists.
//!
//! Items only ever swap places, so the list holds them all whenever a comparison runs Python or fails.

use taipan_core::prelude::*;

native_module!(HEAPQ, "_heapq", "Priority queues kept as binary heaps in lists.");

/// Which item a heap keeps at its root.
#[derive(Clone, Copy, PartialEq)]
enum Root {
    Smallest,
    Largest,
}

#[derive(Clone, Copy)]
struct Heap<'a> {
    t: &'a Thread,
    list: &'a List,
    root: Root,
}

impl Heap<'_> {
    #[inline(always)]
    fn precedes(self, a: &Value, b: &Value) -> PyResult<bool> {
        let (a, b) = if self.root == Root::Smallest { (a, b) } else { (b, a) };
        tuple::less(self.t, a, b)
    }

    /// Compares two items of a list that has to keep the length `len`.
    #[inline(always)]
    fn precedes_at(self, a: usize, b: usize, len: usize) -> PyResult<bool> {
        let precedes = self.precedes(&self.item(a)?, &self.item(b)?)?;
        if self.list.len() != len {
            raise!(self.t, RuntimeError, "list changed size during iteration");
        }
        Ok(precedes)
    }

    #[inline(always)]
    fn item(self, at: usize) -> PyResult {
        self.list.get(at).ok_or_else(|| self.out_of_range())
    }

    #[cold]
    fn out_of_range(self) -> Raised {
        error!(self.t, IndexError, "index out of range")
    }

    /// Moves the item at `at` up to its place, but not above `top`.
    fn raise(self, mut at: usize, top: usize) -> PyResult<()> {
        let len = self.list.len();
        while at > top && self.precedes_at(at, (at - 1) / 2, len)? {
            self.list.swap(at, (at - 1) / 2);
            at = (at - 1) / 2;
        }
        Ok(())
    }

    /// Moves the item at `top` down to its place. It usually belongs near the bottom, so going all the way down and then
    /// back up takes about half the comparisons of stopping on the way.
    fn sink(self, top: usize) -> PyResult<()> {
        let (len, mut at) = (self.list.len(), top);
        while at < len / 2 {
            let left = 2 * at + 1;
            let child = left + usize::from(left + 1 < len && !self.precedes_at(left, left + 1, len)?);
            self.list.swap(at, child);
            at = child;
        }
        self.raise(at, top)
    }

    fn push(self, item: Value) -> PyResult<()> {
        self.list.try_push(self.t, item)?;
        self.raise(self.list.len() - 1, 0)
    }

    fn pop(self) -> PyResult {
        let last = self.list.pop().ok_or_else(|| self.out_of_range())?;
        if self.list.is_empty() { Ok(last) } else { self.replace(last) }
    }

    fn replace(self, item: Value) -> PyResult {
        let root = self.list.replace(0, item).map_err(|_| self.out_of_range())?;
        self.sink(0).map(|()| root)
    }

    fn push_pop(self, item: Value) -> PyResult {
        if !self.list.is_empty() && self.precedes(&self.item(0)?, &item)? { self.replace(item) } else { Ok(item) }
    }

    fn build(self) -> PyResult<()> {
        (0..self.list.len() / 2).rev().try_for_each(|top| self.sink(top))
    }
}

macro_rules! heap_functions {
    ($($(#[$doc:meta])* $smallest:literal, $largest:literal => $method:ident($($item:ident)?) -> $result:ty;)*) => {$(
        const _: () = {
            $(#[$doc])*
            #[function(HEAPQ, $smallest)]
            fn smallest(t: &Thread, list: &List $(, $item: Value)?) -> PyResult<$result> {
                Heap { t, list, root: Root::Smallest }.$method($($item)?)
            }

            $(#[$doc])*
            ///
            /// This is the form for a heap whose root is its largest item.
            #[function(HEAPQ, $largest)]
            fn largest(t: &Thread, list: &List $(, $item: Value)?) -> PyResult<$result> {
                Heap { t, list, root: Root::Largest }.$method($($item)?)
            }
        };
    )*};
}

heap_functions! {
    /// Add an item to the heap.
    "heappush(heap, item, /)", "heappush_max(heap, item, /)" => push(item) -> ();
    /// Take out the heap's root and return it.
    "heappop(heap, /)", "heappop_max(heap, /)" => pop() -> Value;
    /// Take out the heap's root, then add the item, and return the old root.
    "heapreplace(heap, item, /)", "heapreplace_max(heap, item, /)" => replace(item) -> Value;
    /// Add the item, then take out the heap's root and return it.
    "heappushpop(heap, item, /)", "heappushpop_max(heap, item, /)" => push_pop(item) -> Value;
    /// Rearrange a list into a heap, in linear time.
    "heapify(heap, /)", "heapify_max(heap, /)" => build() -> ();
}
