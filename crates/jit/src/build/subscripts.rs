//! Subscripts, slices, lengths, unpacking and appending.

use taipan_core::buffer::{ARRAY_CLASS, array_layout};
use taipan_core::prelude::*;
use taipan_core::set::FrozenSet;
use taipan_core::{Set, str as text};
use taipan_ir::{Access, Cond, Field, IntOp, Op, Range, Regions, Repr};
use taipan_layout::{header, list, tuple};
use taipan_regcode::{Operand, Register};

use super::comparisons::inherits;
use super::values::address_of;
use super::view::{Case, View, is};
use super::{Builder, V};
use crate::profile::{Detail, Plain};
use crate::reason::Reason;
use crate::table;

const LIST_LEN: Access = Access::new(Field::Size, list::LEN as i32, Regions::LIST_SIZE);
const LIST_CAPACITY: Access = Access::new(Field::Size, list::CAPACITY as i32, Regions::LIST_SIZE);
const LIST_ITEMS: Access = Access::new(Field::Address, list::ITEMS as i32, Regions::LIST_SIZE);
const LIST_ITEM: Access = Access::new(Field::Object, 0, Regions::LIST_ITEMS);
/// Crossing into C boxes a tuple's numbers in place, but they stay the same numbers.
const TUPLE_ITEM: Access = Access::fixed(Field::Object, tuple::ITEMS as i32);
pub const ASCII_CHARACTER: Access = Access::fixed(Field::U8, Str::ASCII_OFFSET as i32);
const HEADER_BITS: Access = Access::new(Field::U32, header::BITS as i32, Regions::HEADER);
/// Where `PyObject_VAR_HEAD` has it, as every sequence here does.
const LEN: i32 = list::LEN as i32;
const SET_LEN: i32 = 24;

/// A sequence whose items compiled code reaches for itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Sequence {
    List,
    Tuple,
    Ascii,
    Bytes,
    ByteArray,
    Array(u8, Field),
}

impl Sequence {
    /// `method` is the special method in question, which a subclass may override.
    pub fn of(case: &Case, method: &Str) -> Option<Self> {
        let class = &*case.class;
        Some(match case.detail {
            _ if inherits::<List>(class, method) => Self::List,
            _ if inherits::<Tuple>(class, method) => Self::Tuple,
            Detail::None if is::<Str>(class) => Self::Ascii,
            _ if is::<Bytes>(class) => Self::Bytes,
            _ if is::<ByteArray>(class) => Self::ByteArray,
            Detail::Typecode(code) => Self::Array(code, array_field(code)?),
            _ => return None,
        })
    }

    fn length(self) -> Access {
        match self {
            Self::List => LIST_LEN,
            Self::Tuple | Self::Ascii | Self::Bytes => Access::fixed(Field::Size, LEN),
            Self::ByteArray | Self::Array(..) => Access::new(Field::Size, LEN, Regions::OTHER),
        }
    }
}

fn array_field(typecode: u8) -> Option<Field> {
    Some(match typecode {
        b'b' => Field::I8,
        b'B' => Field::U8,
        b'h' => Field::I16,
        b'H' => Field::U16,
        b'i' => Field::I32,
        b'I' => Field::U32,
        b'l' | b'q' => Field::I64,
        b'd' => Field::F64,
        _ => return None,
    })
}

impl Builder<'_> {
    pub(super) fn length_field(&self, class: &Type) -> Option<Access> {
        let len = intern!("__len__");
        Some(match () {
            _ if inherits::<List>(class, len) => LIST_LEN,
            _ if inherits::<Tuple>(class, len) || is::<Str>(class) || is::<Bytes>(class) => Sequence::Tuple.length(),
            _ if is::<ByteArray>(class) || std::ptr::eq(class, ARRAY_CLASS.get()()) => Sequence::ByteArray.length(),
            _ if is::<Dict>(class) => Access::new(Field::Size, LEN, Regions::DICT),
            _ if is::<Set>(class) || is::<FrozenSet>(class) => Access::new(Field::Size, SET_LEN, Regions::SET),
            _ => return None,
        })
    }

    /// The length of a value that is known to be of this class.
    pub(super) fn length(&mut self, value: V, class: &Type) -> Option<V> {
        if let Some(items) = self.tuple_items(value) {
            return Some(self.ir.int(items.len() as i64));
        }
        if let Some(items) = self.fresh_dict_items(value) {
            return Some(self.ir.int(items.len() as i64 / 2));
        }
        if let Some(length) = self.known(value).and_then(|known| known.downcast_exact::<Str>().map(Str::len)) {
            return Some(self.ir.int(length as i64));
        }
        self.length_field(class).map(|field| self.load(field, &[value]))
    }

    /// The items of a tuple that is constant, or that this code made.
    pub(super) fn tuple_items(&mut self, value: V) -> Option<taipan_ir::Operands> {
        let constant = self.known(value).and_then(|known| known.downcast_exact::<Tuple>().map(Tuple::to_ref));
        match constant.filter(|tuple| tuple.len() <= 16) {
            Some(tuple) => Some(tuple.as_slice().iter().map(|item| self.constant(item)).collect()),
            None => self.parts_of::<Tuple>(value, tuple::ITEMS),
        }
    }

    pub(super) fn sequence_length(&mut self, container: V, sequence: Sequence) -> V {
        self.load(sequence.length(), &[container])
    }

    /// Where the items lie, and how to reach one. Guards whatever the class alone does not settle.
    pub(super) fn storage(&mut self, container: V, sequence: Sequence) -> (V, Access) {
        let buffer = |offset: usize| Access::new(Field::Address, offset as i32, Regions::OTHER);
        match sequence {
            Sequence::List => (self.load(LIST_ITEMS, &[container]), LIST_ITEM),
            Sequence::Tuple => (container, TUPLE_ITEM),
            Sequence::Bytes => (container, Access::fixed(Field::U8, Bytes::DATA_OFFSET as i32)),
            Sequence::ByteArray => {
                (self.load(buffer(ByteArray::START_OFFSET), &[container]), Access::new(Field::U8, 0, Regions::BUFFER))
            }
            Sequence::Ascii => self.ascii_storage(container, Reason::Type),
            Sequence::Array(typecode, field) => {
                let actual = self.load(Access::fixed(Field::U8, array_layout::TYPECODE as i32), &[container]);
                self.guard_that(Cond::Eq, actual, typecode.into(), Reason::Type);
                (self.load(buffer(array_layout::ITEMS), &[container]), Access::new(field, 0, Regions::BUFFER))
            }
        }
    }

    pub(super) fn is_compact_ascii(&mut self, string: V) -> V {
        let state = self.load(Access::fixed(Field::U32, Str::STATE_OFFSET as i32), &[string]);
        let bits = self.int_op_with(IntOp::And, state, text::state::COMPACT_ASCII.into());
        self.compare_with(Cond::Eq, bits, text::state::COMPACT_ASCII.into())
    }

    pub(super) fn ascii_storage(&mut self, string: V, reason: Reason) -> (V, Access) {
        let is_ascii = self.is_compact_ascii(string);
        self.guard(is_ascii, reason);
        (string, ASCII_CHARACTER)
    }

    /// Reads an item whose index is known to be in range.
    pub(super) fn item(&mut self, sequence: Sequence, (base, access): (V, Access), index: V) -> V {
        let item = self.load(access, &[base, index]);
        if access.field == Field::F64 {
            // Each NaN that leaves an array is a new object, and one NaN stands for an unbound variable.
            let is_number = self.compare(Cond::Eq, item, item);
            self.guard(is_number, Reason::Range);
        }
        if sequence == Sequence::Ascii { self.character(item) } else { item }
    }

    /// The string of one Latin-1 character.
    pub(super) fn character(&mut self, code: V) -> V {
        let offset = self.int_op_with(IntOp::Mul, code, address_of(Str::latin1(1)) - address_of(Str::latin1(0)));
        let address = self.int_op_with(IntOp::Add, offset, address_of(Str::latin1(0)));
        let character = self.emit(Op::Immediate, Repr::Object, &[address]);
        self.learn(character, super::env::Fact::Class(Str::static_type().into(), None));
        character
    }

    /// Gives an index counted from the start, and whether it is in range.
    fn resolve_index(&mut self, key: V, view: &View, length: V) -> (V, V) {
        let mut index = self.int(key);
        if view.plain.contains(Plain::NEGATIVE_INT) {
            let (is_negative, wrapped) =
                (self.compare_with(Cond::Lt, index, 0), self.int_op(IntOp::Add, index, length));
            index = self.select(is_negative, wrapped, index);
        }
        (index, self.compare(Cond::Below, index, length))
    }

    /// Guards that an index is in range, and gives it counted from the start.
    fn index_within(&mut self, key: V, view: &View, length: V) -> V {
        let (index, is_within) = self.resolve_index(key, view, length);
        // A first failure may only mean that the profile had seen no negative index.
        self.guard(is_within, if view.plain.contains(Plain::NEGATIVE_INT) { Reason::Range } else { Reason::Type });
        index
    }

    /// The kinds of sequence that a view has, if it has nothing else.
    pub(super) fn sequences(&self, view: &View, method: &Str) -> Option<Vec<(Ref<Type>, Sequence)>> {
        let mut found: Vec<(Ref<Type>, Sequence)> = Vec::new();
        for case in view.only_objects()? {
            let sequence = Sequence::of(case, method)?;
            match found.iter().find(|(class, _)| std::ptr::eq(&**class, &*case.class)) {
                Some(&(_, other)) if other != sequence => return None,
                Some(_) => {}
                None => found.push((case.class.clone(), sequence)),
            }
        }
        Some(found).filter(|found| found.len() <= 3)
    }

    pub(super) fn sequence_cases(
        &mut self,
        container: V,
        cases: &[(Ref<Type>, Sequence)],
        mut arm: impl FnMut(&mut Self, Sequence),
    ) {
        for (position, (class, sequence)) in cases.iter().enumerate() {
            self.class_case(container, class, position + 1 == cases.len(), |this| arm(this, *sequence));
        }
    }

    pub(super) fn get_item(&mut self, container: V, key: V) {
        let key = self.unbox_if_truth(1, key);
        if let Some(item) = self.constant_item(container, key) {
            return self.finish(Some(item));
        }
        let (view, key_view, method) = (self.view(0, container), self.numeric_view(1, key), intern!("__getitem__"));
        // An array of doubles leaves each NaN to the interpreter.
        let is_usual = |cases: &Vec<(_, Sequence)>| {
            self.may_guess(Reason::Range) || !cases.iter().any(|case| matches!(case.1, Sequence::Array(_, Field::F64)))
        };
        if let Some(cases) = self.sequences(&view, method).filter(|cases| key_view.is_int() && is_usual(cases)) {
            return self.sequence_cases(container, &cases, |this, sequence| {
                let (length, storage) = (this.sequence_length(container, sequence), this.storage(container, sequence));
                this.finish_with_item([container, key], &key_view, length, |this, index| {
                    this.item(sequence, storage, index)
                });
            });
        }
        if view.is_exactly::<Str>() && key_view.is_int() {
            self.guard_class(container, Str::static_type());
            let length = self.sequence_length(container, Sequence::Ascii);
            let read = |this: &mut Self, index| this.call(&table::STR_ITEM, &[container, index]);
            return self.finish_with_item([container, key], &key_view, length, read);
        }
        self.get_from_dict(container, key, [&view, &key_view]);
        if self.block.is_none() || self.call_special(&view, method, &[container, key]) {
            return;
        }
        self.get_by_slice(container, key);
        if self.block.is_some() {
            self.finish_with(&table::GET_ITEM, &[container, key]);
        }
    }

    /// Where an index has been out of range before, the generic operation raises the error, and there is no exit.
    fn finish_with_item(
        &mut self,
        [container, key]: [V; 2],
        view: &View,
        length: V,
        read: impl FnOnce(&mut Self, V) -> V,
    ) {
        let index = if self.may_guess(Reason::Range)
            && self.may_guess(Reason::Raise)
            && !self.site().has_failed(Reason::Type)
        {
            self.index_within(key, view, length)
        } else {
            let (index, is_within) = self.resolve_index(key, view, length);
            let is_outside = self.not(is_within);
            if !self.when_rarely(is_outside, |this| this.finish_with(&table::GET_ITEM, &[container, key])) {
                return;
            }
            index
        };
        let item = read(self, index);
        self.finish(Some(item));
    }

    fn constant_item(&mut self, container: V, key: V) -> Option<V> {
        let (index, items) = (self.known(key)?.as_small()?, self.tuple_items(container)?);
        items.get(usize::try_from(if index < 0 { index + items.len() as i64 } else { index }).ok()?).copied()
    }

    pub(super) fn set_item(&mut self, container: V, key: V, value: V) {
        let (view, key_view, method) = (self.view(0, container), self.numeric_view(1, key), intern!("__setitem__"));
        let value_view = self.numeric_view(2, value);
        let can_store = |&(_, sequence): &(Ref<Type>, Sequence)| match sequence {
            Sequence::List => true,
            Sequence::Array(_, Field::F64) => value_view.only_numbers().is_some(),
            Sequence::Array(..) | Sequence::ByteArray => value_view.is_int(),
            _ => false,
        };
        let cases = self.sequences(&view, method).filter(|cases| cases.iter().all(can_store));
        if let Some(cases) = cases.filter(|_| key_view.is_int() && self.may_guess(Reason::Range)) {
            return self.sequence_cases(container, &cases, |this, sequence| {
                this.store_item(container, sequence, (key, &key_view), (value, &value_view))
            });
        }
        self.set_in_dict(container, key, value, [&view, &key_view]);
        if self.block.is_some() && !self.call_special(&view, method, &[container, key, value]) {
            self.finish_with(&table::SET_ITEM, &[container, key, value]);
        }
    }

    fn store_item(&mut self, container: V, sequence: Sequence, (key, key_view): (V, &View), (value, view): (V, &View)) {
        let (length, (base, access)) = (self.sequence_length(container, sequence), self.storage(container, sequence));
        if sequence == Sequence::List {
            self.guard_unexposed(container);
        }
        let index = self.index_within(key, key_view, length);
        let item = match access.field {
            Field::Object => self.object(value),
            Field::F64 => self.float(value, view),
            field => {
                let (number, Range { min, max }) = (self.int(value), Range::of_field(field));
                self.guard_that(Cond::Ge, number, min, Reason::Range);
                self.guard_that(Cond::Le, number, max, Reason::Range);
                number
            }
        };
        if sequence == Sequence::List {
            self.swap(access, &[base, index, item])
        } else {
            self.store(access, &[base, index, item])
        }
        self.finish(None);
    }

    /// Zero for a list or a cell that C has seen, which must expose whatever is stored in it.
    pub(super) fn unexposed_bit(&mut self, container: V) -> V {
        let bits = self.load(HEADER_BITS, &[container]);
        self.int_op_with(IntOp::And, bits, header::MAY_HOLD_IMMEDIATES.into())
    }

    fn guard_unexposed(&mut self, list: V) {
        let bit = self.unexposed_bit(list);
        self.guard_that(Cond::Ne, bit, 0, Reason::Range);
    }

    /// Completes the current instruction by appending to what is known to be a list.
    pub(super) fn append_item(&mut self, list: V, item: V) {
        let (item, none) = (self.object(item), self.none());
        self.guard_unexposed(list);
        let (length, capacity) = (self.load(LIST_LEN, &[list]), self.load(LIST_CAPACITY, &[list]));
        let is_full = self.compare(Cond::Ge, length, capacity);
        self.when_rarely(is_full, |this| this.finish_with(&table::LIST_PUSH, &[list, item]));
        let (items, longer) = (self.load(LIST_ITEMS, &[list]), self.int_op_with(IntOp::Add, length, 1));
        // No other item changes, and no borrow of this one can exist yet.
        self.store(Access { region: Regions::LIST_SIZE, ..LIST_ITEM }, &[items, length, item]);
        self.store(LIST_LEN, &[list, longer]);
        self.finish(Some(none));
    }

    pub(super) fn unpack(&mut self, source: V, targets: &[Operand], star: Option<u8>) {
        let targets: Vec<Register> = targets.iter().filter_map(|it| it.taken()).collect();
        if let Some(items) = self.tuple_items(source).filter(|items| star.is_none() && items.len() == targets.len()) {
            return self.assign_all(&targets, &items);
        }
        let cases = self.sequences(&self.view(0, source), intern!("__iter__"));
        let holds_objects =
            |cases: &Vec<(_, Sequence)>| cases.iter().all(|case| matches!(case.1, Sequence::List | Sequence::Tuple));
        if let Some(cases) =
            cases.filter(|cases| holds_objects(cases) && star.is_none() && self.may_guess(Reason::Range))
        {
            return self.sequence_cases(source, &cases, |this, sequence| {
                let length = this.sequence_length(source, sequence);
                this.guard_that(Cond::Eq, length, targets.len() as i64, Reason::Range);
                this.unpack_exactly(source, sequence, &targets);
            });
        }
        let counts = [targets.len() as i64, star.map_or(-1, i64::from)].map(|count| self.ir.int(count));
        let items = self.call(&table::UNPACK, &[source, counts[0], counts[1]]);
        self.unpack_exactly(items, Sequence::Tuple, &targets);
    }

    fn unpack_exactly(&mut self, source: V, sequence: Sequence, targets: &[Register]) {
        let (base, access) = self.storage(source, sequence);
        let at = |position: usize| Access { offset: access.offset + 8 * position as i32, ..access };
        let items: Vec<V> = (0..targets.len()).map(|position| self.load(at(position), &[base])).collect();
        self.assign_all(targets, &items);
    }

    pub(super) fn assign_all(&mut self, targets: &[Register], values: &[V]) {
        self.take_inputs();
        targets.iter().zip(values).for_each(|(&target, &value)| self.set_register(target, Some(value)));
        self.go_on();
    }
}
