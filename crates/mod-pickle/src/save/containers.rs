//! Tuples, lists, dicts and sets, and the items that a reduction adds to an object.

use super::{Owners, Saver};
use crate::opcode::*;
use crate::pickling_error;
use std::iter::repeat_n;
use taipan_core::Set;
use taipan_core::prelude::*;
use taipan_core::set::FrozenSet;

/// The most items that one instruction adds.
const BATCH: usize = 1000;

/// Names an item's place in a note.
struct ItemNumber(usize);

impl std::fmt::Display for ItemNumber {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "item {}", self.0)
    }
}

impl Saver<'_> {
    pub(super) fn save_tuple(&mut self, tuple: &Tuple, owners: Owners) -> PyResult<()> {
        let (object, len) = (tuple.as_value(), tuple.len());
        if len == 0 {
            self.out.raw(if self.protocol > 0 { &[EMPTY_TUPLE] } else { &[MARK, TUPLE] });
            return Ok(());
        }
        // If Python code has the tuple written meanwhile, the memo becomes another owner.
        let references = tuple.header().refcount();
        let short = [TUPLE1, TUPLE2, TUPLE3].get(len - 1).copied().filter(|_| self.protocol >= 2);
        if short.is_none() {
            self.out.op(MARK);
        }
        for (index, item) in tuple.as_slice().iter().enumerate() {
            // A tuple is memoised last, so one that is shared can be entered again by way of its own items.
            let item_owners = if owners == Owners::One { Owners::of(item, 1) } else { Owners::Unknown };
            self.save_item(item, item_owners).map_err(|_| self.add_note(&object, &ItemNumber(index)))?;
        }
        if owners == Owners::One && Owners::of(&object, references) == Owners::One {
            self.out.op(short.unwrap_or(TUPLE));
            return self.memoize(&object, owners);
        }
        let discard = match short {
            Some(_) => repeat_n(POP, len),
            None if self.binary => repeat_n(POP_MARK, 1),
            None => repeat_n(POP, len + 1),
        };
        self.finish_built(&object, &[short.unwrap_or(TUPLE)], discard)
    }

    pub(super) fn save_list(&mut self, list: &List, owners: Owners) -> PyResult<()> {
        let object = list.as_value();
        self.out.raw(if self.binary { &[EMPTY_LIST] } else { &[MARK, LIST] });
        self.memoize(&object, owners)?;
        let save = |saver: &mut Self, (index, item): (usize, Value)| {
            saver.save_item(&item, Owners::of(&item, 2)).map_err(|_| saver.add_note(&object, &ItemNumber(index)))
        };
        if self.protocol > 0 && list.len() == 1 {
            return save(self, (0, list.get(0).into())).map(|()| self.out.op(APPEND));
        }
        if self.protocol == 0 {
            return self.save_appended(&object, &ops::iter(self.t, &object)?);
        }
        self.save_batches(&object, || list.len(), list.items().enumerate(), APPENDS, save)
    }

    pub(super) fn save_dict(&mut self, dict: &Dict, owners: Owners) -> PyResult<()> {
        self.save_entries::<true>(&dict.as_value(), owners, || dict.len(), dict.entries())
    }

    /// The entries are new references. An instance does not own its keys, which all of its shape share.
    #[inline(always)]
    pub(super) fn save_entries<const OWNS_KEYS: bool>(
        &mut self,
        dict: &Value,
        owners: Owners,
        len: impl Fn() -> usize,
        mut entries: impl Iterator<Item = (Value, Value)>,
    ) -> PyResult<()> {
        self.out.raw(if self.binary { &[EMPTY_DICT] } else { &[MARK, DICT] });
        self.memoize(dict, owners)?;
        if self.protocol == 0 {
            return self.save_assigned(dict, &ops::iter(self.t, &call_method!(self.t, dict, "items")?)?);
        }
        let save = |saver: &mut Self, (key, value)| {
            let key_owners = if OWNS_KEYS { Owners::of(&key, 2) } else { Owners::Unknown };
            saver.save_item(&key, key_owners)?;
            saver.save_item(&value, Owners::of(&value, 2)).map_err(|_| saver.add_key_note(dict, &key))
        };
        if len() == 1
            && let Some(entry) = entries.next()
        {
            return save(self, entry).map(|()| self.out.op(SETITEM));
        }
        self.save_batches(dict, len, entries, SETITEMS, save)
    }

    #[cold]
    fn add_key_note(&self, mapping: &Value, key: &Value) -> Raised {
        let failure = self.t.take_exception();
        match ops::repr(self.t, key) {
            Ok(key) => {
                self.t.restore_exception(failure);
                self.add_note(mapping, &format_args!("item {key}"))
            }
            Err(raised) => {
                exception::chain_pending(self.t, failure);
                raised
            }
        }
    }

    pub(super) fn save_set(&mut self, set: &Set) -> PyResult<()> {
        let object = set.as_value();
        if self.protocol < 4 {
            return self.save_as_call_with_list(&object);
        }
        self.out.op(EMPTY_SET);
        self.memoize(&object, Owners::Unknown)?;
        self.save_batches(
            &object,
            || set.len(),
            set.items(),
            ADDITEMS,
            |saver, item| saver.save_part(&item, &object, "element"),
        )
    }

    pub(super) fn save_frozen_set(&mut self, set: &FrozenSet) -> PyResult<()> {
        let object = set.as_value();
        if self.protocol < 4 {
            return self.save_as_call_with_list(&object);
        }
        self.out.op(MARK);
        set.items().try_for_each(|item| self.save_part(&item, &object, "element"))?;
        self.finish_built(&object, &[FROZENSET], [POP_MARK])
    }

    fn save_as_call_with_list(&mut self, set: &Value) -> PyResult<()> {
        self.save_call(set, set.class().into(), tuple![List::from_iterable(self.t, set)?])
    }

    /// Writes the items of a built-in container, which has to keep its length, in batches that each end with `add`.
    #[inline(always)]
    fn save_batches<T>(
        &mut self,
        container: &Value,
        len: impl Fn() -> usize,
        mut items: impl Iterator<Item = T>,
        add: u8,
        save: impl Fn(&mut Self, T) -> PyResult<()>,
    ) -> PyResult<()> {
        let expected = len();
        // As in CPython, a dict or a set whose last batch is full gets an empty one after it.
        for _ in 0..(expected + usize::from(expected > 0 && add != APPENDS)).div_ceil(BATCH) {
            self.out.op(MARK);
            for item in items.by_ref().take(BATCH) {
                save(self, item)?;
            }
            self.out.op(add);
            if len() != expected {
                let kind = if add == SETITEMS { "dictionary" } else { container.type_name() };
                raise!(self.t, RuntimeError, "{kind} changed size during iteration");
            }
        }
        Ok(())
    }

    /// Writes the items that an iterator has for appending to `object`.
    pub(super) fn save_appended(&mut self, object: &Value, items: &Value) -> PyResult<()> {
        let mut numbers = (0..).map(ItemNumber);
        self.save_stream(items, [APPEND, APPENDS], &mut |saver, item| {
            numbers.next().map_or(Ok(()), |number| saver.save_part(&item, object, number))
        })
    }

    /// Writes the pairs that an iterator has for assigning to `object`.
    pub(super) fn save_assigned(&mut self, object: &Value, pairs: &Value) -> PyResult<()> {
        self.save_stream(pairs, [SETITEM, SETITEMS], &mut |saver, pair| match pair
            .downcast::<Tuple>()
            .map(Tuple::as_slice)
        {
            Some([key, value]) => {
                saver.save(key).and_then(|()| saver.save(value).map_err(|_| saver.add_key_note(object, key)))
            }
            _ => Err(error!(saver.t, TypeError, "dict items iterator must return 2-tuples")),
        })
    }

    /// Writes an iterator's items in batches. A lone item needs no mark, so each batch begins by looking one ahead.
    fn save_stream(
        &mut self,
        items: &Value,
        [add_one, add_many]: [u8; 2],
        save: &mut dyn FnMut(&mut Self, Value) -> PyResult<()>,
    ) -> PyResult<()> {
        let next = |saver: &Self| saver.prepare_for_python().and_then(|()| ops::next(saver.t, items));
        while let Some(mut item) = next(self)? {
            let mut ahead = if self.protocol == 0 { None } else { next(self)? };
            let (mut count, is_lone) = (1, ahead.is_none());
            if !is_lone {
                self.out.op(MARK);
            }
            while let Some(following) = ahead {
                save(self, std::mem::replace(&mut item, following))?;
                count += 1;
                ahead = if count == BATCH { None } else { next(self)? };
            }
            save(self, item)?;
            self.out.op(if is_lone { add_one } else { add_many });
            if self.protocol > 0 && count < BATCH {
                break;
            }
        }
        Ok(())
    }

    /// The error for a part of a reduction that is of the wrong kind.
    pub(super) fn misfit(&self, what: &str, expected: &str, found: &Value) -> Raised {
        pickling_error!(self.t, "{what} must be {expected}, not {}", found.class().full_name())
    }
}
