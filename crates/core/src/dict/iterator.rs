//! Iterating over a dict, which must keep its keys meanwhile.

use super::Dict;
use super::table::Entry;
use crate::prelude::*;
use std::cell::Cell;
use std::mem::offset_of;

/// A place in a dict.
#[derive(Trace)]
#[repr(C)]
pub struct Cursor {
    /// Unset once the end was reached.
    dict: Field<Option<Ref<Dict>>>,
    /// Going forward, the first position not yet seen; going backward, the last one seen.
    position: Cell<usize>,
    /// The dict's length at the start, or `usize::MAX` once it was seen to differ.
    expected_len: Cell<usize>,
    remaining: Cell<usize>,
}

impl Cursor {
    /// How far an entry's value lies after its key, for compiled code.
    pub const KEY_TO_VALUE: usize = offset_of!(Entry, value) - offset_of!(Entry, key);

    #[inline]
    pub fn new(dict: Ref<Dict>, backward: bool) -> Self {
        let position = Cell::new(if backward { dict.table.positions().end } else { 0 });
        let len = Cell::new(dict.len());
        Self { dict: Field::new(Some(dict)), position, expected_len: len.clone(), remaining: len }
    }

    /// Goes on from where compiled code, which keeps these numbers itself, had got to.
    pub fn restore(&self, position: usize, remaining: usize, expected_len: usize) {
        self.position.set(position);
        self.remaining.set(remaining);
        self.expected_len.set(expected_len);
    }

    pub fn duplicate(&self) -> Self {
        let Self { dict, position, expected_len, remaining } = self;
        let (position, expected_len, remaining) = (position.clone(), expected_len.clone(), remaining.clone());
        Self { dict: Field::new(dict.get()), position, expected_len, remaining }
    }

    /// Ends a forward iteration that has not begun, and gives the dict for the caller to read whole.
    #[inline]
    pub fn take_if_unused(&self) -> Option<Ref<Dict>> {
        let is_unused = |dict: &Ref<Dict>| self.position.get() == 0 && dict.len() == self.expected_len.get();
        self.dict.get().filter(is_unused).inspect(|_| self.dict.set(None))
    }

    pub fn remaining(&self) -> usize {
        if self.dict.get().is_some_and(|dict| dict.len() == self.expected_len.get()) { self.remaining.get() } else { 0 }
    }

    #[inline(always)]
    pub fn key(&self, t: &Thread, backward: bool) -> PyResult<Option<Value>> {
        self.step(t, backward, Dict::key_at)
    }

    #[inline(always)]
    pub fn value(&self, t: &Thread, backward: bool) -> PyResult<Option<Value>> {
        self.step(t, backward, Dict::value_at)
    }

    #[inline(always)]
    pub fn item(&self, t: &Thread, backward: bool) -> PyResult<Option<(Value, Value)>> {
        self.step(t, backward, Dict::entry_at)
    }

    #[inline(always)]
    fn step<R>(&self, t: &Thread, backward: bool, fetch: impl Fn(&Dict, usize) -> Option<R>) -> PyResult<Option<R>> {
        // SAFETY: the borrow is not used after `finish`, which alone writes the field or runs Python.
        let Some(dict) = (unsafe { self.dict.peek() }) else { return Ok(None) };
        let from = self.position.get();
        let found = match backward {
            true => dict.previous_position(from).filter(|_| from <= dict.table.positions().end),
            false => dict.next_position(from),
        };
        let is_resized = dict.len() != self.expected_len.get();
        match found {
            Some(position) if !is_resized && self.remaining.get() > 0 => {
                self.position.set(position + usize::from(!backward));
                self.remaining.set(self.remaining.get() - 1);
                Ok(fetch(dict, position))
            }
            _ => self.finish(t, is_resized, found.is_some()).map(|()| None),
        }
    }

    #[inline(never)]
    fn finish(&self, t: &Thread, is_resized: bool, has_more: bool) -> PyResult<()> {
        if is_resized {
            self.expected_len.set(usize::MAX);
            raise!(t, RuntimeError, "dictionary changed size during iteration");
        }
        self.dict.set(None);
        if has_more {
            raise!(t, RuntimeError, "dictionary keys changed during iteration");
        }
        Ok(())
    }
}

macro_rules! forward_iterators {
    ($($name:ident $python_name:literal $method:ident -> $item:ty;)*) => {$(
        #[class($python_name)]
        pub struct $name {
            header: Header,
            pub cursor: Cursor,
        }

        impl $name {
            #[inline]
            pub fn new(dict: Ref<Dict>) -> Ref<Self> {
                Self { header: Header::new(), cursor: Cursor::new(dict, false) }.allocate()
            }

            #[inline(always)]
            pub fn advance(&self, t: &Thread) -> PyResult<Option<$item>> {
                self.cursor.$method(t, false)
            }
        }
    )*};
}

forward_iterators! {
    DictKeyIterator "dict_keyiterator" key -> Value;
    DictValueIterator "dict_valueiterator" value -> Value;
    DictItemIterator "dict_itemiterator" item -> (Value, Value);
}
