//! Comparing and searching exact strings, which runs no Python.

use taipan_core::prelude::*;
use taipan_ir::{Cond, Op};

use super::subscripts::ASCII_CHARACTER;
use super::values::address_of;
use super::view::{View, is};
use super::{Builder, V};
use crate::table;

/// A constant string up to this long is searched by comparing with each character.
const MOST_CHARACTERS_TRIED: usize = 12;

fn is_text_or_none(view: &View) -> bool {
    let is_either = |class: &Type| is::<Str>(class) || std::ptr::eq(class, Value::none().class());
    view.only_objects().is_some_and(|cases| cases.iter().all(|case| is_either(&case.class)))
}

impl Builder<'_> {
    /// `==` and `!=` between a string and another string or `None`. The path goes on for other operands.
    pub(super) fn equate_strings(&mut self, operands: [V; 2], views: &[View; 2], conclude: impl Fn(&mut Self, V)) {
        let Some(text) = (0..2).find(|&at| views[at].is_exactly::<Str>() && is_text_or_none(&views[1 - at])) else {
            return;
        };
        let (other, other_view) = (operands[1 - text], &views[1 - text]);
        self.guard_class(operands[text], Str::static_type());
        if !other_view.is_exactly::<Str>() {
            let (none, no) = (self.none(), self.ir.bool(false));
            let is_none = self.identical(other, none);
            self.case(is_none, !other_view.cases.iter().any(|case| is::<Str>(&case.class)), |this| conclude(this, no));
        }
        self.class_case(other, Str::static_type(), true, |this| {
            this.compare_strings(operands[0], operands[1], conclude)
        });
    }

    pub(super) fn order_strings(&mut self, op: Comparison, cond: Cond, [a, b]: [V; 2]) {
        self.guard_class(a, Str::static_type());
        self.guard_class(b, Str::static_type());
        let answer = if self.is_shared_character(a) && self.is_shared_character(b) {
            // They lie in one array, in the order of their codes.
            let [a, b] = [a, b].map(|text| match self.ir.bits(text) {
                Some(address) => self.ir.int(address as i64),
                None => self.ir[text].args[0],
            });
            self.compare(cond, a, b)
        } else {
            let op = self.ir.int(op as i64);
            self.call(&table::STR_COMPARE, &[op, a, b])
        };
        self.conclude(answer);
    }

    /// `text in container`, for a string or a constant tuple of them. The path goes on for other containers.
    pub(super) fn search_for_string(&mut self, text: V, container: V, view: &View) {
        let are_strings = |tuple: &Tuple| tuple.as_slice().iter().all(Value::is_exactly::<Str>);
        let is_choice = self.known(container).is_some_and(|known| known.downcast_exact().is_some_and(are_strings));
        if !is_choice && !view.is_exactly::<Str>() {
            return;
        }
        self.guard_class(text, Str::static_type());
        let answer =
            if let Some(characters) = self.few_characters(container).filter(|_| self.ir[text].op == Op::Immediate) {
                self.one_of(self.ir[text].args[0], characters.into_iter().map(|code| address_of(Str::latin1(code))))
            } else if is_choice {
                self.call(&table::STR_IS_AMONG, &[text, container])
            } else {
                self.guard_class(container, Str::static_type());
                self.call(&table::STR_CONTAINS, &[container, text])
            };
        self.conclude(answer);
    }

    /// The characters of a short, constant ASCII string.
    fn few_characters(&self, text: V) -> Option<Vec<u8>> {
        Some(
            self.known(text)?
                .downcast_exact::<Str>()?
                .as_ascii()
                .filter(|it| it.len() <= MOST_CHARACTERS_TRIED)?
                .as_bytes()
                .to_vec(),
        )
    }

    /// Most strings that are compared are the same object, or differ in length.
    fn compare_strings(&mut self, a: V, b: V, conclude: impl Fn(&mut Self, V)) {
        let (same, [yes, no]) = (self.compare(Cond::Eq, a, b), [true, false].map(|truth| self.ir.bool(truth)));
        if self.is_shared_character(a) && self.is_shared_character(b) {
            return conclude(self, same);
        }
        let [first, second] = [a, b].map(|text| {
            self.guard_class(text, Str::static_type());
            self.length(text, Str::static_type()).expect("a string has a length")
        });
        if !self.when(same, |this| conclude(this, yes)) {
            return;
        }
        let differ = self.compare(Cond::Ne, first, second);
        if !self.when(differ, |this| conclude(this, no)) {
            return;
        }
        let character =
            |text: V| Some(self.known(text)?.downcast::<Str>()?.as_ascii().filter(|it| it.len() == 1)?.as_bytes()[0]);
        if let Some((text, character)) = character(b).map(|it| (a, it)).or_else(|| Some((b, character(a)?))) {
            let is_ascii = self.is_compact_ascii(text);
            self.when(is_ascii, |this| {
                let first = this.load(ASCII_CHARACTER, &[text]);
                let equal = this.compare_with(Cond::Eq, first, character.into());
                conclude(this, equal);
            });
        }
        let equal = self.call(&table::STR_EQUAL, &[a, b]);
        conclude(self, equal);
    }

    /// Whether a string is known to be the one shared object for its one character.
    fn is_shared_character(&self, text: V) -> bool {
        let is_shared = |text: &Str| {
            text.len() == 1
                && u8::try_from(text.as_text().at(0)).is_ok_and(|code| std::ptr::eq(Str::latin1(code), text))
        };
        self.ir[text].op == Op::Immediate || self.known(text).is_some_and(|text| text.downcast().is_some_and(is_shared))
    }
}
