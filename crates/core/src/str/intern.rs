//! The table of interned strings. It holds no references: a string takes itself out as it dies.

use super::{Str, state};
use crate::prelude::*;
use hashbrown::HashTable;
use std::cell::{Cell, RefCell};
use std::ptr::{self, NonNull};

const MORTAL: u32 = 1;
const IMMORTAL: u32 = 2;

struct Entry(NonNull<Str>);

impl Entry {
    fn string<'a>(&self) -> &'a Str {
        // SAFETY: a string leaves the table before its memory is freed.
        unsafe { self.0.as_ref() }
    }
}

static TABLE: Global<RefCell<HashTable<Entry>>> = Global::new(RefCell::new(HashTable::new()));

/// The immortal interned `&'static Str` for a literal.
#[macro_export]
macro_rules! intern {
    ($text:expr) => {{
        static CACHE: $crate::str::Literal = $crate::str::Literal::new($text);
        CACHE.get()
    }};
}

#[doc(hidden)]
pub struct Literal(Global<Cell<Option<&'static Str>>>, &'static str);

impl Literal {
    pub const fn new(text: &'static str) -> Self {
        Self(Global::new(Cell::new(None)), text)
    }

    #[inline]
    pub fn get(&self) -> &'static Str {
        self.0.get().unwrap_or_else(|| self.intern())
    }

    #[cold]
    fn intern(&self) -> &'static Str {
        let string = Str::interned(self.1).intern_for_ever();
        self.0.set(Some(string));
        string
    }
}

#[inline]
fn find(text: Text, hash: i64) -> Option<Ref<Str>> {
    // A string with no references is dead, and waiting in a queue to be freed.
    let is_match = |entry: &Entry| entry.string().as_text() == text && entry.string().header().refcount() != 0;
    TABLE.borrow().find(hash as u64, is_match).map(|entry| entry.string().to_ref())
}

/// Finds the interned string with this text and hash, or interns the exact string that `make` gives.
#[inline]
fn find_or_insert(text: Text, hash: i64, make: impl FnOnce() -> Ref<Str>) -> Ref<Str> {
    if let Some(string) = find(text, hash) {
        return string;
    }
    let (string, mut table) = (make(), TABLE.borrow_mut());
    string.hash.set(hash);
    string.state.set(string.state.get() | MORTAL);
    table.insert_unique(hash as u64, Entry(NonNull::from(&*string)), |entry| entry.string().hash() as u64);
    string
}

pub(super) fn forget(string: &Str) {
    if let Ok(entry) = TABLE.borrow_mut().find_entry(string.hash() as u64, |entry| ptr::eq(entry.0.as_ptr(), string)) {
        entry.remove();
    }
}

impl Str {
    #[inline(always)]
    pub fn is_interned(&self) -> bool {
        self.state.get() & state::INTERNED != 0
    }

    pub fn interned(text: &str) -> Ref<Self> {
        if text.is_ascii() { Self::interned_latin1(text.as_bytes()) } else { Self::new(text).intern() }
    }

    /// Allocates only if the text is new.
    pub fn interned_latin1(latin1: &[u8]) -> Ref<Self> {
        let text = Text::Latin1(latin1);
        match Self::find_static(text) {
            Some(string) => string.to_ref(),
            None => find_or_insert(text, taipan_text::hash::hash_bytes(latin1) as i64, || Self::from_text(text)),
        }
    }

    /// The one exact, interned string that equals this.
    #[inline]
    pub fn intern(&self) -> Ref<Self> {
        if self.is_interned() { self.to_ref() } else { self.intern_slowly() }
    }

    /// An interned string that equals this, if the table has one.
    pub(crate) fn interned_twin(&self) -> Option<Ref<Self>> {
        find(self.as_text(), self.hash())
    }

    fn intern_slowly(&self) -> Ref<Self> {
        match Self::find_static(self.as_text()) {
            Some(string) => string.to_ref(),
            None => find_or_insert(self.as_text(), self.hash(), || self.to_exact()),
        }
    }

    pub fn intern_for_ever(&self) -> &'static Self {
        let string = self.intern();
        if string.state.get() & state::INTERNED == MORTAL {
            string.state.set(string.state.get() & !state::INTERNED | IMMORTAL);
            string.header().make_immortal();
        }
        // SAFETY: it is immortal now.
        unsafe { string.into_raw().as_ref() }
    }

    /// Spares start-up the table's growth.
    pub(crate) fn expect_interned(count: usize) {
        TABLE.borrow_mut().reserve(count, |entry| entry.string().hash() as u64);
    }

    pub fn interned_count() -> usize {
        TABLE.borrow().len()
    }
}
