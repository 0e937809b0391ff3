//! Large tables that every program uses.

use crate::Global;
use std::cell::OnceCell;
use std::ops::Deref;

/// A `Global` array that lives in the heap. Start-up takes that from a huge page, whereas a static's pages fault one by one.
pub struct GlobalTable<T, const N: usize> {
    entries: Global<OnceCell<Box<[T; N]>>>,
    blank: fn() -> T,
}

impl<T, const N: usize> GlobalTable<T, N> {
    pub const fn new(blank: fn() -> T) -> Self {
        Self { entries: Global::new(OnceCell::new()), blank }
    }

    #[cold]
    fn make(&self) -> Box<[T; N]> {
        let entries: Box<[T]> = (0..N).map(|_| (self.blank)()).collect();
        entries.try_into().ok().expect("there are that many")
    }
}

impl<T, const N: usize> Deref for GlobalTable<T, N> {
    type Target = [T; N];

    #[inline(always)]
    fn deref(&self) -> &[T; N] {
        self.entries.get_or_init(|| self.make())
    }
}
