//! Dicts. A key that needs no Python to be found is looked up once, however often it is then tested, read or written.

use taipan_core::Function;
use taipan_core::prelude::*;
use taipan_ir::{Access, Cond, Field, Regions};

use super::comparisons::inherits;
use super::view::{View, is};
use super::{Builder, V};
use crate::reason::Reason;
use crate::table;

const VALUE: Access = Access::new(Field::Object, 0, Regions::DICT_VALUES);

impl Builder<'_> {
    /// Guards that a value is a dict, or of a subclass that leaves `method` alone, if the view says so.
    fn guard_dict(&mut self, dict: V, view: &View, method: &Str) -> Option<Ref<Type>> {
        view.only_class().filter(|class| inherits::<Dict>(class, method)).inspect(|class| self.guard_class(dict, class))
    }

    /// The address of a key's value, or zero, if the keys that were seen can be found without Python.
    pub(super) fn find_key(&mut self, dict: V, key: V, key_view: &View) -> Option<V> {
        self.env.last_sought = Some([dict, key]);
        let is_plain = key_view
            .cases
            .iter()
            .all(|case| case.class.lookup(intern!("__hash__")).is_some_and(|hash| !hash.is_exactly::<Function>()));
        (is_plain && self.may_guess(Reason::Range)).then(|| self.call(&table::DICT_FIND, &[dict, key]))
    }

    /// Builds `if_absent`, which must end its path, and goes on where the key is present.
    fn unless_present(&mut self, place: V, if_absent: impl FnOnce(&mut Self)) {
        let is_absent = self.compare_with(Cond::Eq, place, 0);
        self.when(is_absent, if_absent);
    }

    /// Completes the current instruction with the value at `place`, or as `if_absent` does.
    pub(super) fn finish_with_value(&mut self, place: V, if_absent: impl FnOnce(&mut Self)) {
        self.unless_present(place, if_absent);
        let value = self.load(VALUE, &[place]);
        self.finish(Some(value));
    }

    /// Like the next two, this leaves the path open unless the container is a dict.
    pub(super) fn get_from_dict(&mut self, dict: V, key: V, [view, key_view]: [&View; 2]) {
        let Some(class) = self.guard_dict(dict, view, intern!("__getitem__")) else { return };
        let generic = |this: &mut Self| {
            this.finish_with(if is::<Dict>(&class) { &table::DICT_GET_ITEM } else { &table::GET_ITEM }, &[dict, key])
        };
        match self.find_key(dict, key, key_view) {
            // A missing key is an error, and most code never meets one.
            Some(place) if is::<Dict>(&class) && self.may_guess(Reason::Missing) && !self.is_likely_to_raise() => {
                self.finish_with_value(place, |this| this.leave(Reason::Missing))
            }
            Some(place) => self.finish_with_value(place, generic),
            None => generic(self),
        }
    }

    pub(super) fn set_in_dict(&mut self, dict: V, key: V, value: V, [view, key_view]: [&View; 2]) {
        if self.guard_dict(dict, view, intern!("__setitem__")).is_none() {
            return;
        }
        let generic = |this: &mut Self| this.finish_with(&table::DICT_SET_ITEM, &[dict, key, value]);
        // A key that has not just been looked up is most likely new.
        let was_sought = self.env.last_sought == Some([dict, key]);
        let Some(place) = was_sought.then(|| self.find_key(dict, key, key_view)).flatten() else {
            return generic(self);
        };
        self.unless_present(place, generic);
        let value = self.object(value);
        self.swap(VALUE, &[place, value]);
        self.finish(None);
    }

    pub(super) fn search_dict(&mut self, dict: V, key: V, [view, key_view]: [&View; 2]) {
        if self.guard_dict(dict, view, intern!("__contains__")).is_some() {
            let answer = match self.find_key(dict, key, key_view) {
                Some(place) => self.compare_with(Cond::Ne, place, 0),
                None => self.call(&table::DICT_CONTAINS, &[dict, key]),
            };
            self.conclude(answer);
        }
    }
}
