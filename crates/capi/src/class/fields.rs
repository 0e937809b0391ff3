//! The words of `PyTypeObject`, of `PyHeapTypeObject` and of the tables that they point to.

use std::cell::Cell;
use taipan_core::Type;

pub const MANAGED_DICT_OFFSET: usize = -1isize as usize;
pub const MANAGED_WEAK_OFFSET: usize = -32isize as usize;

/// One of `tp_as_number` and its like.
#[derive(Clone, Copy, PartialEq)]
pub struct Table {
    pub pointer: Place,
    /// The word at which a heap class has its own.
    own: usize,
    len: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    table: Option<&'static Table>,
    word: usize,
}

const fn field(word: usize) -> Place {
    Place { table: None, word }
}

pub const ASYNC: Table = Table { pointer: field(10), own: 52, len: 4 };
pub const NUMBER: Table = Table { pointer: field(12), own: 56, len: 36 };
pub const MAPPING: Table = Table { pointer: field(14), own: 92, len: 3 };
pub const SEQUENCE: Table = Table { pointer: field(13), own: 95, len: 10 };
pub const BUFFER: Table = Table { pointer: field(20), own: 105, len: 2 };
pub const TABLES: [Table; 5] = [ASYNC, NUMBER, MAPPING, SEQUENCE, BUFFER];

impl Table {
    pub const fn at(&'static self, word: usize) -> Place {
        Place { table: Some(self), word }
    }
}

macro_rules! places {
    ($($family:ident($place:expr) { $($name:ident = $word:literal)* })*) => {$(
        pub mod $family {
            use super::*;

            $(pub const $name: Place = Place { word: $word, ..$place };)*
        }
    )*};
}

places! {
    tp(field(0)) {
        NAME = 3 BASIC_SIZE = 4 ITEM_SIZE = 5 DEALLOC = 6 VECTORCALL_OFFSET = 7 GETATTR = 8 SETATTR = 9 REPR = 11
        HASH = 15 CALL = 16 STR = 17 GETATTRO = 18 SETATTRO = 19 FLAGS = 21 DOC = 22 TRAVERSE = 23 CLEAR = 24
        RICH_COMPARE = 25 WEAK_LIST_OFFSET = 26 ITER = 27 ITER_NEXT = 28 METHODS = 29 MEMBERS = 30 GETSET = 31
        BASE = 32 DICT = 33 DESCR_GET = 34 DESCR_SET = 35 DICT_OFFSET = 36 INIT = 37 ALLOC = 38 NEW = 39 FREE = 40
        IS_GC = 41 BASES = 42 DEL = 47 FINALIZE = 49 VECTORCALL = 50
    }
    heap(field(0)) { NAME = 107 SLOTS = 108 QUALNAME = 109 MODULE = 111 TOKEN = 113 }
    sequence(SEQUENCE.at(0)) { LENGTH = 0 ITEM = 3 ASSIGN_ITEM = 5 }
    mapping(MAPPING.at(0)) { LENGTH = 0 }
    buffer(BUFFER.at(0)) { GET = 0 RELEASE = 1 }
}

/// Whoever writes a word vouches that it is what the API says of that field.
pub trait Fields {
    fn cell(&self, place: Place) -> Option<&Cell<usize>>;

    /// Zero if the class lacks the table.
    #[inline(always)]
    fn get(&self, place: Place) -> usize {
        self.cell(place).map_or(0, Cell::get)
    }

    /// A static class that lacks the table is given one.
    fn set(&self, place: Place, word: usize) {
        if let Some(table) = place.table.filter(|table| word != 0 && self.get(table.pointer) == 0) {
            self.set(table.pointer, vec![0usize; table.len].leak().as_ptr() as usize);
        }
        self.cell(place).inspect(|cell| cell.set(word));
    }

    /// Fills a word that is zero.
    fn default_to(&self, place: Place, word: impl FnOnce() -> usize) {
        self.cell(place).filter(|cell| cell.get() == 0).inspect(|cell| cell.set(word()));
    }

    /// Points a heap class at the tables in its tail.
    fn use_own_tables(&self) {
        for table in TABLES {
            self.set(table.pointer, self.cell(field(table.own)).map_or(0, |cell| cell.as_ptr() as usize));
        }
    }

    /// Unlike `Type::set_flags`, serves for a class that is not ready.
    fn switch_flag(&self, flag: u64, is_on: bool) {
        let others = self.get(tp::FLAGS) & !flag as usize;
        self.set(tp::FLAGS, if is_on { others | flag as usize } else { others });
    }
}

impl Fields for Type {
    #[inline(always)]
    fn cell(&self, place: Place) -> Option<&Cell<usize>> {
        let own = std::ptr::from_ref(self).cast::<Cell<usize>>();
        // SAFETY: the places lie inside a class, or inside a table that it points to. Only heap classes are asked for theirs.
        unsafe {
            let start = place.table.map_or(own, |table| (*own.add(table.pointer.word)).get() as *const _);
            (!start.is_null()).then(|| &*start.add(place.word))
        }
    }
}
