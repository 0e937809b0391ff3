//! Comparing and searching exact strings, which runs no Python.

use taipan_core::prelude::*;
use taipan_core::set::{FrozenSet, Table};
use taipan_ir::{Cond, IntOp, Op};

use super::subscripts::{ASCII_CHARACTER, Sequence};
use super::view::{View, is};
use super::{Builder, V};
use crate::profile::Detail;
use crate::reason::Reason;
use crate::table;

/// The builder does not look through a larger constant.
const MOST_MEMBERS: usize = 512;

/// A bit for each ASCII character that is in a string, or in a tuple or frozen set of nothing but exact strings.
fn ascii_members(container: &Value) -> Option<u128> {
    let bit = |text: &Str, at: usize| 1u128.unbounded_shl(text.as_text().at(at));
    let add = |bits: u128, member: &Value| {
        member.downcast_exact::<Str>().map(|text| if text.len() == 1 { bits | bit(text, 0) } else { bits })
    };
    if let Some(text) = container.downcast_exact::<Str>() {
        (text.len() <= MOST_MEMBERS).then(|| (0..text.len()).fold(0, |bits, at| bits | bit(text, at)))
    } else if let Some(tuple) = container.downcast_exact::<Tuple>() {
        Some(tuple.as_slice()).filter(|items| items.len() <= MOST_MEMBERS)?.iter().try_fold(0, add)
    } else {
        let table =
            Table::of(container).filter(|table| container.is_exactly::<FrozenSet>() && table.len() <= MOST_MEMBERS)?;
        table.items().try_fold(0, |bits, member| add(bits, &member))
    }
}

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

    /// Most profiles do not tell, so this is found out by a guard that exits for `Reason::Type`.
    pub(super) fn may_not_be_ascii(&self, view: &View) -> bool {
        self.site().has_failed(Reason::Type) || view.cases.iter().any(|case| matches!(case.detail, Detail::WideText))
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

    /// `text in container`, for a string or a constant collection of them. The path goes on for other containers.
    pub(super) fn search_for_string(&mut self, text: V, container: V, view: &View) {
        let known = self.known(container);
        let characters = known.as_ref().and_then(ascii_members);
        if let Some(characters) = characters.filter(|&characters| characters != 0) {
            self.search_for_character(text, characters);
        }
        let is_choice = characters.is_some() && known.is_some_and(|known| known.is_exactly::<Tuple>());
        if !is_choice && !view.is_exactly::<Str>() {
            return;
        }
        self.guard_class(text, Str::static_type());
        let answer = if is_choice {
            self.call(&table::STR_IS_AMONG, &[text, container])
        } else {
            self.guard_class(container, Str::static_type());
            self.call(&table::STR_CONTAINS, &[container, text])
        };
        self.conclude(answer);
    }

    /// Tests one ASCII character against a bit for each. The path goes on for any other string.
    fn search_for_character(&mut self, text: V, characters: u128) {
        self.guard_class(text, Str::static_type());
        let (length, is_ascii) = (self.sequence_length(text, Sequence::Ascii), self.is_compact_ascii(text));
        let zero = self.ir.int(0);
        let ascii_length = self.select(is_ascii, length, zero);
        let is_character = self.compare_with(Cond::Eq, ascii_length, 1);
        self.when(is_character, |this| {
            let code = this.load(ASCII_CHARACTER, &[text]);
            let [low, high] = [characters, characters >> 64].map(|half| this.ir.int(half as i64));
            let (is_low, position) = (this.compare_with(Cond::Lt, code, 64), this.int_op_with(IntOp::And, code, 63));
            let half = this.select(is_low, low, high);
            let shifted = this.int_op(IntOp::Sar, half, position);
            let bit = this.int_op_with(IntOp::And, shifted, 1);
            let answer = this.compare_with(Cond::Ne, bit, 0);
            this.conclude(answer);
        });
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
