//! `for` loops.
//!
//! An iterator that this code makes over a range, sequence, dict, `enumerate` or `zip` exists only *in parts*: it is a
//! call that an exit can make, and advancing it replaces that call by another with new operands. An iterator that
//! came from elsewhere is advanced in memory.

use std::mem::offset_of;

use taipan_bytecode::CodeFlags;
use taipan_core::dict::DictItemIterator;
use taipan_core::generator::Generator;
use taipan_core::list::ListIterator;
use taipan_core::prelude::*;
use taipan_core::range::{Range, RangeIterator};
use taipan_core::str::iterator::{AsciiIterator, BytesIterator};
use taipan_core::tuple::TupleIterator;
use taipan_intrinsics::abi::Intrinsic;
use taipan_ir::{self as ir, Access, Block, Cond, Field, Inst, IntOp, Op, Operands, Regions, Repr};

use super::subscripts::Sequence;
use super::values::address_of;
use super::view::{View, is};
use super::{Builder, V};
use crate::helpers::operations::NEXT_DICT_VALUE;
use crate::reason::Reason;
use crate::table;

#[derive(Clone, Copy, PartialEq)]
enum Iterator {
    /// The next number, the step and how many remain.
    Range,
    /// The sequence and the next index.
    Over(Sequence),
    /// A string that need not be ASCII, and the next index.
    Text,
    /// A list and how many of its items remain, which are taken from the last.
    Backward,
    /// Another iterator and the next count.
    Enumerate,
    /// Other iterators.
    Zip,
    /// The dict, the next position, how many entries remain, its length at the start, and which part it gives.
    Dict,
}

const ITERATORS: [(Iterator, &Intrinsic); 10] = [
    (Iterator::Dict, &table::DICT_ITERATOR),
    (Iterator::Backward, &table::LIST_REVERSE_ITERATOR),
    (Iterator::Range, &table::RANGE_ITERATOR),
    (Iterator::Over(Sequence::List), &table::LIST_ITERATOR),
    (Iterator::Over(Sequence::Tuple), &table::TUPLE_ITERATOR),
    (Iterator::Over(Sequence::Ascii), &table::ASCII_ITERATOR),
    (Iterator::Over(Sequence::Bytes), &table::BYTES_ITERATOR),
    (Iterator::Text, &table::TEXT_ITERATOR),
    (Iterator::Enumerate, &table::ENUMERATE_ITERATOR),
    (Iterator::Zip, &table::ZIP_ITERATOR),
];

impl Iterator {
    /// Whether advancing changes the part at this position, other than by advancing it.
    fn counts_with(self, position: usize) -> bool {
        matches!(
            (self, position),
            (Self::Range, 0 | 2)
                | (Self::Dict, 1 | 2)
                | (Self::Over(_) | Self::Text | Self::Backward | Self::Enumerate, 1)
        )
    }

    fn nests_at(self, position: usize) -> bool {
        matches!((self, position), (Self::Enumerate, 0) | (Self::Zip, _))
    }
}

const MOST_KINDS_OF_ITERATOR: usize = 3;

/// Whether a loop that sees several classes of iterator gains by an arm for this one.
fn is_simple(class: &Type) -> bool {
    is::<ListIterator>(class) || is::<TupleIterator>(class) || is::<RangeIterator>(class)
}

fn field(field: Field, offset: usize) -> Access {
    Access::new(field, offset as i32, Regions::ITERATOR)
}

impl Builder<'_> {
    /// The arguments, if the value is the result of this intrinsic.
    pub(super) fn operands_of(&self, value: V, intrinsic: &Intrinsic) -> Option<Operands> {
        matches!(self.ir[value].op, Op::Call(callee) if std::ptr::eq(callee, &intrinsic.callee))
            .then(|| self.ir[value].args[1..].into())
    }

    fn parts(&self, value: V) -> Option<(Iterator, Operands)> {
        ITERATORS.iter().find_map(|&(kind, intrinsic)| Some((kind, self.operands_of(value, intrinsic)?)))
    }

    pub(super) fn is_in_parts(&self, value: V) -> bool {
        self.parts(value).is_some() && !self.escaped.contains(&value)
    }

    fn iterator(&mut self, kind: Iterator, parts: &[V]) -> V {
        let intrinsic = ITERATORS.iter().find(|known| known.0 == kind).expect("only these exist in parts").1;
        self.call(intrinsic, parts)
    }

    /// A copy of an iterator, in no block yet, whose changing parts are phis of `header` fed with the original's.
    pub(super) fn iterator_of_phis(&mut self, header: Block, iterator: V) -> V {
        let (kind, parts) = self.parts(iterator).expect("it is in parts");
        let mut copy = self.ir[iterator].clone();
        for (position, &part) in parts.iter().enumerate() {
            if kind.nests_at(position) {
                copy.args[position + 1] = self.iterator_of_phis(header, part);
            } else if kind.counts_with(position) {
                let range = match (kind, position) {
                    (Iterator::Range, 0) => self.range_of_counter(parts[0], parts[1]),
                    (Iterator::Over(_) | Iterator::Text | Iterator::Backward | Iterator::Dict, _) => ir::Range::SIZE,
                    _ => ir::Range::FULL,
                };
                copy.args[position + 1] =
                    self.ir.append(header, Inst { range, ..Inst::new(Op::Phi, Repr::Int, &[part]) });
            }
        }
        self.ir.add(copy)
    }

    /// The numbers that a range gives are immediates. The one after its last may not be, but nothing computes with it.
    fn range_of_counter(&self, start: V, step: V) -> ir::Range {
        let small = ir::Range::SMALL;
        if self.ir[step].range.min > 0 {
            ir::Range::new(self.ir[start].range.min.max(small.min), small.max)
        } else {
            small
        }
    }

    pub(super) fn place_iterator(&mut self, iterator: V) {
        let (kind, parts) = self.parts(iterator).expect("it is in parts");
        parts
            .iter()
            .enumerate()
            .filter(|&(position, _)| kind.nests_at(position))
            .for_each(|(_, &inner)| self.place_iterator(inner));
        self.ir[self.block.expect("the header has begun")].insts.push(iterator);
    }

    /// Feeds the phis of `at_top` from a back edge. Gives whether the iterator is still the same one, in parts.
    pub(super) fn feed_iterator(&mut self, at_top: V, arriving: Option<V>) -> bool {
        arriving.is_some_and(|arriving| self.is_in_parts(arriving) && self.feed_parts(at_top, arriving))
    }

    fn feed_parts(&mut self, at_top: V, arriving: V) -> bool {
        let (Some((kind, phis)), Some((other, parts))) = (self.parts(at_top), self.parts(arriving)) else {
            return false;
        };
        kind == other
            && phis.iter().zip(parts).enumerate().all(|(position, (&phi, part))| match () {
                _ if kind.nests_at(position) => self.feed_parts(phi, part),
                _ if kind.counts_with(position) => {
                    self.ir[phi].args.push(part);
                    true
                }
                _ => phi == part,
            })
    }

    /// Makes an iterator here and now, so that the versions of it that only exits need are never allocated.
    pub(super) fn materialise(&mut self, value: V) -> V {
        if self.is_in_parts(value) { self.copy_iterator(value) } else { value }
    }

    fn copy_iterator(&mut self, iterator: V) -> V {
        let (kind, mut parts) = self.parts(iterator).expect("it is in parts");
        parts
            .iter_mut()
            .enumerate()
            .filter(|(position, _)| kind.nests_at(*position))
            .for_each(|(_, inner)| *inner = self.copy_iterator(*inner));
        self.iterator(kind, &parts)
    }

    /// `range(start, stop, step)` for ints.
    pub(super) fn new_range(&mut self, bounds: [V; 3]) -> V {
        self.guard_that(Cond::Ne, bounds[2], 0, Reason::Range);
        // Half the range of an immediate, so that the length is one too.
        for bound in bounds {
            let shifted = self.int_op_with(IntOp::Add, bound, 1 << 61);
            self.guard_that(Cond::Below, shifted, 1 << 62, Reason::Range);
        }
        self.call(&table::MAKE_RANGE, &bounds)
    }

    /// The first number, the step and the length of what is known to be a range. A length below zero means zero.
    fn progression(&mut self, range: V) -> [V; 3] {
        let Some(&[start, stop, step]) = self.operands_of(range, &table::MAKE_RANGE).as_deref() else {
            let [_, start, step, length] =
                [offset_of!(Range, stop), offset_of!(Range, start), offset_of!(Range, step), offset_of!(Range, len)]
                    .map(|offset| self.load(Access::fixed(Field::Object, offset as i32), &[range]))
                    .map(|number| self.untag(number, Repr::Int, Reason::Range));
            return [start, step, length];
        };
        let length = match self.ir.bits(step).map(|bits| bits as i64) {
            Some(stride) if stride != 0 => {
                let distance = if stride > 0 {
                    self.int_op(IntOp::Sub, stop, start)
                } else {
                    self.int_op(IntOp::Sub, start, stop)
                };
                let rounded_up = self.int_op_with(IntOp::Add, distance, stride.saturating_abs() - 1);
                self.int_op_with(IntOp::FloorDiv, rounded_up, stride.saturating_abs())
            }
            _ => self.call(&table::RANGE_LENGTH, &[start, stop, step]),
        };
        [start, step, length]
    }

    fn kind_of_iterator(&self, view: &View) -> Option<(Ref<Type>, Iterator)> {
        if view.is_exactly::<Range>() {
            return self.may_guess(Reason::Range).then(|| (Range::static_type().to_ref(), Iterator::Range));
        }
        if let Some(class) = view.only_class().filter(|class| super::dicts::part_iterated(class).is_some()) {
            return Some((class, Iterator::Dict));
        }
        if view.is_exactly::<Str>() && self.may_not_be_ascii(view) {
            return Some((Str::static_type().to_ref(), Iterator::Text));
        }
        let [(class, sequence)] = <[_; 1]>::try_from(self.sequences(view, intern!("__iter__"))?).ok()?;
        ITERATORS.iter().any(|known| known.0 == Iterator::Over(sequence)).then_some((class, Iterator::Over(sequence)))
    }

    /// One that is in parts already must be beyond the program's reach once the current instruction is over.
    pub(super) fn can_iterate_in_parts(&self, iterable: V, view: &View) -> bool {
        match self.is_in_parts(iterable) {
            true => self.dying(&[iterable]) != 0,
            false => self.kind_of_iterator(view).is_some(),
        }
    }

    /// An iterator in parts, given `can_iterate_in_parts`.
    pub(super) fn iterate_in_parts(&mut self, iterable: V, view: &View) -> V {
        if self.is_in_parts(iterable) {
            return iterable;
        }
        let (class, kind) = self.kind_of_iterator(view).expect("the caller has checked");
        self.guard_class(iterable, &class);
        if kind == Iterator::Dict {
            let parts = self.start_of_dict(iterable, &class);
            return self.iterator(kind, &parts);
        }
        if kind == Iterator::Range {
            let parts = self.progression(iterable);
            return self.iterator(kind, &parts);
        }
        if kind == Iterator::Over(Sequence::Ascii) {
            self.ascii_storage(iterable, Reason::Type);
        }
        let zero = self.ir.int(0);
        self.iterator(kind, &[iterable, zero])
    }

    pub(super) fn reversed_range(&mut self, range: V) -> V {
        self.guard_class(range, Range::static_type());
        let [start, step, length] = self.progression(range);
        let last_index = self.int_op_with(IntOp::Sub, length, 1);
        let (span, zero) = (self.int_op(IntOp::Mul, last_index, step), self.ir.int(0));
        let parts = [self.int_op(IntOp::Add, start, span), self.int_op(IntOp::Sub, zero, step), length];
        self.iterator(Iterator::Range, &parts)
    }

    pub(super) fn reversed_list(&mut self, list: V) -> V {
        self.guard_class(list, List::static_type());
        let length = self.sequence_length(list, Sequence::List);
        self.iterator(Iterator::Backward, &[list, length])
    }

    pub(super) fn enumerate(&mut self, inner: V, start: V) -> V {
        self.iterator(Iterator::Enumerate, &[inner, start])
    }

    pub(super) fn zip(&mut self, inners: &[V]) -> V {
        self.iterator(Iterator::Zip, inners)
    }

    pub(super) fn get_iterator(&mut self, iterable: V) {
        let view = self.view(0, iterable);
        match () {
            _ if self.is_in_parts(iterable) || self.is_fresh_generator(iterable, CodeFlags::GENERATOR) => {
                self.finish(Some(iterable))
            }
            _ if self.can_iterate_in_parts(iterable, &view) => {
                let iterator = self.iterate_in_parts(iterable, &view);
                self.finish(Some(iterator));
            }
            _ if self.iterate_by_generator(iterable) || self.inline_iter(iterable, &view) => {}
            _ => self.finish_with(&table::GET_ITERATOR, &[iterable]),
        }
    }

    pub(super) fn next(&mut self, iterator: V, end: u32) {
        // Exhaustion changes an iterator, so one that the program can still reach must be real by then.
        let is_only_here = self.env.slots.iter().filter(|&&slot| slot == Some(iterator)).count() == 1;
        if self.is_in_parts(iterator) && is_only_here {
            if let Some((item, advanced)) = self.advance(iterator, end) {
                self.replace_everywhere(iterator, advanced);
                self.finish(Some(item));
            }
            return;
        }
        let classes = self.view(0, iterator).few_classes().filter(|classes| classes.len() <= MOST_KINDS_OF_ITERATOR);
        let Some(classes) = classes.filter(|classes| classes.len() == 1 || classes.iter().all(|it| is_simple(it)))
        else {
            return self.next_of_class(iterator, None, end);
        };
        if let [class] = &classes[..] {
            return self.next_of_class(iterator, Some(class.clone()), end);
        }
        for (position, class) in classes.iter().enumerate() {
            self.class_case(iterator, class, position + 1 == classes.len(), |this| {
                this.next_of_class(iterator, Some(class.clone()), end)
            });
        }
    }

    fn next_of_class(&mut self, iterator: V, class: Option<Ref<Type>>, end: u32) {
        match class {
            Some(class) if is::<RangeIterator>(&class) => self.advance_range_in_memory(iterator, end),
            Some(class) if is::<ListIterator>(&class) => {
                self.advance_in_memory::<ListIterator>(iterator, Sequence::List, end)
            }
            Some(class) if is::<TupleIterator>(&class) => {
                self.advance_in_memory::<TupleIterator>(iterator, Sequence::Tuple, end)
            }
            Some(class) if is::<AsciiIterator>(&class) => {
                self.advance_in_memory::<AsciiIterator>(iterator, Sequence::Ascii, end)
            }
            Some(class) if is::<BytesIterator>(&class) => {
                self.advance_in_memory::<BytesIterator>(iterator, Sequence::Bytes, end)
            }
            Some(class) if is::<DictItemIterator>(&class) => self.advance_dict_items(iterator, end),
            Some(class) if self.inline_next(iterator, &class) => {}
            class => {
                let generator =
                    class.filter(|class| is::<Generator>(class)).inspect(|class| self.guard_class(iterator, class));
                let item = self.call_for_item(
                    if generator.is_some() { &table::NEXT_OF_GENERATOR } else { &table::NEXT },
                    iterator,
                    end,
                );
                self.finish(Some(item));
            }
        }
    }

    fn call_for_item(&mut self, next: &'static Intrinsic, iterator: V, end: u32) -> V {
        let item = self.call(next, &[iterator]);
        let has_ended = self.compare_with(Cond::Eq, item, 0);
        self.when(has_ended, |this| this.go_to(end));
        item
    }

    /// The key and the value come separately, so that their tuple need not exist.
    fn advance_dict_items(&mut self, iterator: V, end: u32) {
        self.guard_class(iterator, DictItemIterator::static_type());
        let key = self.call_for_item(&table::NEXT_DICT_KEY, iterator, end);
        let (place, nothing) = (self.ir.int(address_of(&*NEXT_DICT_VALUE)), self.object_or_empty(None));
        let value = self.emit(Op::Swap(field(Field::Object, 0)), Repr::Object, &[place, nothing]);
        let item = self.new_tuple(&[key, value]);
        self.finish(Some(item));
    }

    /// Gives the next item and the iterator after it, unless there certainly is none.
    fn advance(&mut self, iterator: V, end: u32) -> Option<(V, V)> {
        let (kind, mut parts) = self.parts(iterator).expect("it is in parts");
        let item = match kind {
            Iterator::Range => {
                let (item, has_ended) = (parts[0], self.compare_with(Cond::Le, parts[2], 0));
                self.when(has_ended, |this| this.go_to(end)).then_some(())?;
                (parts[0], parts[2]) =
                    (self.int_op(IntOp::Add, item, parts[1]), self.int_op_with(IntOp::Sub, parts[2], 1));
                item
            }
            Iterator::Over(sequence) => {
                self.proof = self.ir[iterator].after;
                let (length, storage) = (self.sequence_length(parts[0], sequence), self.storage(parts[0], sequence));
                let (index, has_ended) = (parts[1], self.compare(Cond::Ge, parts[1], length));
                self.when(has_ended, |this| this.go_to(end)).then_some(())?;
                parts[1] = self.int_op_with(IntOp::Add, index, 1);
                self.item(sequence, storage, index)
            }
            Iterator::Text => {
                self.proof = self.ir[iterator].after;
                let (index, length) = (parts[1], self.sequence_length(parts[0], Sequence::Ascii));
                let has_ended = self.compare(Cond::Ge, index, length);
                self.when(has_ended, |this| this.go_to(end)).then_some(())?;
                parts[1] = self.int_op_with(IntOp::Add, index, 1);
                self.call(&table::STR_ITEM, &[parts[0], index])
            }
            Iterator::Backward => {
                self.proof = self.ir[iterator].after;
                let (length, storage) =
                    (self.sequence_length(parts[0], Sequence::List), self.storage(parts[0], Sequence::List));
                parts[1] = self.int_op_with(IntOp::Sub, parts[1], 1);
                let is_within = self.compare(Cond::Below, parts[1], length);
                let has_ended = self.not(is_within);
                self.when(has_ended, |this| this.go_to(end)).then_some(())?;
                self.item(Sequence::List, storage, parts[1])
            }
            Iterator::Dict => {
                self.proof = self.ir[iterator].after;
                self.advance_over_dict(&mut parts, end)?
            }
            Iterator::Enumerate => {
                let ((item, inner), count) = (self.advance(parts[0], end)?, parts[1]);
                // The count starts as an immediate, so it cannot overflow in any loop that ends.
                (parts[0], parts[1]) = (inner, self.int_op_with(IntOp::Add, count, 1));
                self.new_tuple(&[count, item])
            }
            Iterator::Zip => {
                let (items, inners): (Operands, Operands) =
                    parts.iter().map(|&inner| self.advance(inner, end)).collect::<Option<_>>()?;
                parts = inners;
                self.new_tuple(&items)
            }
        };
        self.proof = self.ir[iterator].after;
        Some((item, self.iterator(kind, &parts)))
    }

    fn advance_range_in_memory(&mut self, iterator: V, end: u32) {
        let [next, remaining] = [offset_of!(RangeIterator, next), offset_of!(RangeIterator, remaining)]
            .map(|offset| field(Field::I64, offset));
        self.guard_class(iterator, RangeIterator::static_type());
        let step = self.load(Access::fixed(Field::I64, offset_of!(RangeIterator, step) as i32), &[iterator]);
        let count = self.load(remaining, &[iterator]);
        let has_ended = self.compare_with(Cond::Le, count, 0);
        self.when(has_ended, |this| this.go_to(end));
        let item = self.load(next, &[iterator]);
        let (following, fewer) = (self.int_op(IntOp::Add, item, step), self.int_op_with(IntOp::Sub, count, 1));
        self.store(next, &[iterator, following]);
        self.store(remaining, &[iterator, fewer]);
        self.finish(Some(item));
    }

    fn advance_in_memory<I: NativeClass>(&mut self, iterator: V, sequence: Sequence, end: u32) {
        const _: () = assert!(offset_of!(ListIterator, index) == offset_of!(TupleIterator, index));
        const _: () = assert!(offset_of!(ListIterator, list) == offset_of!(TupleIterator, tuple));
        const _: () = assert!(offset_of!(ListIterator, list) == offset_of!(AsciiIterator, sequence));
        const _: () = assert!(offset_of!(ListIterator, list) == offset_of!(BytesIterator, sequence));
        let position = field(Field::Size, offset_of!(ListIterator, index));
        let source = Access::new(Field::Optional, offset_of!(ListIterator, list) as i32, Regions::ITERATED);
        self.guard_class(iterator, I::static_type());
        let (index, container) = (self.load(position, &[iterator]), self.load(source, &[iterator]));
        let had_ended = self.compare_with(Cond::Eq, container, 0);
        self.when_rarely(had_ended, |this| this.go_to(end));
        let (length, storage) = (self.sequence_length(container, sequence), self.storage(container, sequence));
        let has_ended = self.compare(Cond::Ge, index, length);
        self.when(has_ended, |this| {
            let nothing = this.object_or_empty(None);
            this.swap(source, &[iterator, nothing]);
            this.go_to(end);
        });
        let (item, following) = (self.item(sequence, storage, index), self.int_op_with(IntOp::Add, index, 1));
        self.store(position, &[iterator, following]);
        self.finish(Some(item));
    }
}
