//! Dicts. A key that needs no Python to be found is looked up once, however often it is then tested, read or written.

use std::mem::offset_of;

use taipan_builtin_containers::dict::{DictItems, DictKeys, DictValues};
use taipan_core::Function;
use taipan_core::descriptor::MethodDescriptor;
use taipan_core::dict::Cursor;
use taipan_core::prelude::*;
use taipan_ir::{Access, Cond, Field, IntOp, Regions};

use super::calls::Arguments;
use super::comparisons::inherits;
use super::env::Fact;
use super::view::{View, is};
use super::{Builder, V};
use crate::helpers::operations::Part;
use crate::reason::Reason;
use crate::table;

const VALUE: Access = Access::new(Field::Object, 0, Regions::DICT_VALUES);
const KEY: Access = Access::new(Field::Object, 0, Regions::DICT);
const VIEWED: Access = Access::fixed(Field::Object, offset_of!(DictKeys, dict) as i32);
const _: () = assert!(offset_of!(DictKeys, dict) == offset_of!(DictValues, dict));
const _: () = assert!(offset_of!(DictKeys, dict) == offset_of!(DictItems, dict));

/// What iterating gives, for a dict or one of its views.
pub fn part_iterated(class: &Type) -> Option<Part> {
    let of_view = || Part::ALL.into_iter().find(|part| std::ptr::eq(part.view_class(), class));
    inherits::<Dict>(class, intern!("__iter__")).then_some(Part::Keys).or_else(of_view)
}

impl Builder<'_> {
    /// The path goes on unless this is `keys`, `values` or `items` of what is known to be a dict.
    pub(super) fn call_for_view(&mut self, method: &MethodDescriptor, arguments: &Arguments) {
        if let Some(part) = ["keys", "values", "items"].iter().position(|&name| name == method.function.name)
            && let (&[dict], None) = (&arguments.values[..], &arguments.names)
            && is::<Dict>(method.owner())
            && self.class_of(dict).is_some_and(|class| class.is_subtype(method.owner()))
        {
            let number = self.ir.int(part as i64);
            let view = self.call(&table::DICT_VIEW, &[dict, number]);
            self.learn(view, Fact::Class(Part::ALL[part].view_class().into(), None));
            self.deliver(view);
        }
    }

    /// The parts of an iterator over a dict or a view, whose class has been guarded.
    pub(super) fn start_of_dict(&mut self, iterable: V, class: &Type) -> [V; 5] {
        let dict = match self.operands_of(iterable, &table::DICT_VIEW) {
            Some(parts) => {
                self.proof = Some(self.emit(taipan_ir::Op::Pin, taipan_ir::Repr::Void, &[]));
                parts[0]
            }
            None if class.is_subtype(Dict::static_type()) => iterable,
            None => self.load(VIEWED, &[iterable]),
        };
        let (length, part) = (self.length_of_dict(dict), part_iterated(class).expect("the caller has checked"));
        [dict, self.ir.int(0), length, length, self.ir.int(part as i64)]
    }

    fn length_of_dict(&mut self, dict: V) -> V {
        self.load(self.length_field(Dict::static_type()).expect("a dict has one"), &[dict])
    }

    /// Gives the next item, and moves the iterator's parts on. A dict whose keys have changed is an exit.
    pub(super) fn advance_over_dict(&mut self, parts: &mut [V], end: u32) -> Option<V> {
        let [dict, from, remaining, expected, part] = *parts else { unreachable!("it has five parts") };
        let length = self.length_of_dict(dict);
        let is_unchanged = self.compare(Cond::Eq, length, expected);
        self.guard(is_unchanged, Reason::Unsupported);
        let position = self.call(&table::DICT_NEXT_POSITION, &[dict, from]);
        let has_ended = self.compare_with(Cond::Lt, position, 0);
        self.when(has_ended, |this| this.go_to(end)).then_some(())?;
        self.guard_that(Cond::Gt, remaining, 0, Reason::Unsupported);
        (parts[1], parts[2]) = (self.int_op_with(IntOp::Add, position, 1), self.int_op_with(IntOp::Sub, remaining, 1));
        let place = self.call(&table::DICT_KEY_AT, &[dict, position]);
        let [key, value] =
            [KEY, Access { offset: Cursor::KEY_TO_VALUE as i32, ..VALUE }].map(|it| self.load(it, &[place]));
        Some(match Part::ALL[self.ir.bits(part).expect("it is constant") as usize] {
            Part::Keys => key,
            Part::Values => value,
            Part::Items => self.new_tuple(&[key, value]),
        })
    }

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
