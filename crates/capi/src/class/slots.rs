//! Which of C's slots stands for which of the runtime's, and the copying between them.

use super::fields::{ASYNC, Fields, MAPPING, NUMBER, Place, SEQUENCE, buffer, mapping, sequence, tp};
use super::{from_c, into_c};
use crate::prelude::*;
use crate::thunk::Thunk;
use crate::{buffer as buffers, generic};
use std::cell::Cell;
use taipan_core::BaseObject;
use taipan_core::types::{SlotId, classes_in, flags};

/// The adapters for one signature.
#[derive(Clone, Copy)]
struct Adapters {
    into_c: *const (),
    from_c: *const (),
}

pub struct Link {
    /// What `PyType_Slot` calls it.
    pub number: c_int,
    pub place: Place,
    pub slot: SlotId,
    adapters: Adapters,
}

// SAFETY: the pointers are to functions.
unsafe impl Sync for Link {}

macro_rules! links {
    ($($slot:ident: $($number:literal $place:expr => $adapter:ident),+;)*) => {
        &[$($(Link {
            number: $number,
            place: $place,
            slot: SlotId::$slot,
            adapters: Adapters { into_c: into_c::$adapter as *const (), from_c: from_c::$adapter as *const () },
        },)+)*]
    };
}

/// Where C has two slots for one, the first takes precedence.
pub static LINKS: &[Link] = links! {
    finalize: 80 tp::FINALIZE => finalize;
    new: 65 tp::NEW => new;
    init: 60 tp::INIT => init;
    call: 50 tp::CALL => call;
    get_attribute: 58 tp::GETATTRO => get_attribute, 57 tp::GETATTR => get_attribute_by_text;
    set_attribute: 69 tp::SETATTRO => set_attribute, 68 tp::SETATTR => set_attribute_by_text;
    descriptor_get: 54 tp::DESCR_GET => descriptor_get;
    descriptor_set: 55 tp::DESCR_SET => assign;
    hash: 59 tp::HASH => hash;
    compare: 67 tp::RICH_COMPARE => compare;
    repr: 66 tp::REPR => unary;
    str: 70 tp::STR => unary;
    iter: 62 tp::ITER => unary;
    next: 63 tp::ITER_NEXT => next;
    awaitable: 77 ASYNC.at(0) => unary;
    async_iter: 78 ASYNC.at(1) => unary;
    async_next: 79 ASYNC.at(2) => unary;
    send: 81 ASYNC.at(3) => send;
    length: 45 sequence::LENGTH => length, 4 mapping::LENGTH => length;
    get_item: 5 MAPPING.at(1) => binary, 44 sequence::ITEM => item;
    set_item: 3 MAPPING.at(2) => assign, 39 sequence::ASSIGN_ITEM => assign_item;
    concat: 40 SEQUENCE.at(1) => binary;
    repeat: 46 SEQUENCE.at(2) => repeat;
    contains: 41 SEQUENCE.at(7) => contains;
    inplace_concat: 42 SEQUENCE.at(8) => binary;
    inplace_repeat: 43 SEQUENCE.at(9) => repeat;
    add: 7 NUMBER.at(0) => binary;
    subtract: 36 NUMBER.at(1) => binary;
    multiply: 29 NUMBER.at(2) => binary;
    remainder: 34 NUMBER.at(3) => binary;
    divmod: 10 NUMBER.at(4) => binary;
    power: 33 NUMBER.at(5) => ternary;
    negative: 30 NUMBER.at(6) => unary;
    positive: 32 NUMBER.at(7) => unary;
    absolute: 6 NUMBER.at(8) => unary;
    truth: 9 NUMBER.at(9) => truth;
    invert: 27 NUMBER.at(10) => unary;
    lshift: 28 NUMBER.at(11) => binary;
    rshift: 35 NUMBER.at(12) => binary;
    and: 8 NUMBER.at(13) => binary;
    xor: 38 NUMBER.at(14) => binary;
    or: 31 NUMBER.at(15) => binary;
    to_int: 26 NUMBER.at(16) => unary;
    to_float: 11 NUMBER.at(18) => unary;
    inplace_add: 14 NUMBER.at(19) => binary;
    inplace_subtract: 23 NUMBER.at(20) => binary;
    inplace_multiply: 18 NUMBER.at(21) => binary;
    inplace_remainder: 21 NUMBER.at(22) => binary;
    inplace_power: 20 NUMBER.at(23) => ternary;
    inplace_lshift: 17 NUMBER.at(24) => binary;
    inplace_rshift: 22 NUMBER.at(25) => binary;
    inplace_and: 15 NUMBER.at(26) => binary;
    inplace_xor: 25 NUMBER.at(27) => binary;
    inplace_or: 19 NUMBER.at(28) => binary;
    floor_divide: 12 NUMBER.at(29) => binary;
    true_divide: 37 NUMBER.at(30) => binary;
    inplace_floor_divide: 16 NUMBER.at(31) => binary;
    inplace_true_divide: 24 NUMBER.at(32) => binary;
    index: 13 NUMBER.at(33) => unary;
    matrix_multiply: 75 NUMBER.at(34) => binary;
    inplace_matrix_multiply: 76 NUMBER.at(35) => binary;
    get_buffer: 1 buffer::GET => get_buffer;
};

/// The slots that `PyType_Slot` has numbers for, and that the runtime's own slots do not mirror.
const UNLINKED: [(c_int, Place); 16] = [
    (2, buffer::RELEASE),
    (47, tp::ALLOC),
    (48, tp::BASE),
    (49, tp::BASES),
    (51, tp::CLEAR),
    (52, tp::DEALLOC),
    (53, tp::DEL),
    (56, tp::DOC),
    (61, tp::IS_GC),
    (64, tp::METHODS),
    (71, tp::TRAVERSE),
    (72, tp::MEMBERS),
    (73, tp::GETSET),
    (74, tp::FREE),
    (82, tp::VECTORCALL),
    (83, super::fields::heap::TOKEN),
];

pub fn numbered(number: c_int) -> Option<Place> {
    static PLACES: [Option<Place>; 84] = {
        let (mut places, mut at) = ([None; _], 0);
        while at < LINKS.len() + UNLINKED.len() {
            let (number, place) =
                if at < LINKS.len() { (LINKS[at].number, LINKS[at].place) } else { UNLINKED[at - LINKS.len()] };
            places[number as usize] = Some(place);
            at += 1;
        }
        places
    };
    *PLACES.get(number as usize)?
}

fn groups() -> impl Iterator<Item = &'static [Link]> {
    LINKS.chunk_by(|a, b| a.slot == b.slot)
}

fn native(class: &Type, slot: SlotId) -> &Cell<usize> {
    // SAFETY: the slots are a row of nullable pointers, in the order of their ids.
    unsafe { &*std::ptr::from_ref(class.slots()).cast::<Cell<usize>>().add(slot as usize) }
}

impl Link {
    /// The exported functions that C recognises by address, each with the native slot that it is.
    fn namesakes(&self) -> impl Iterator<Item = (usize, usize)> {
        let of_object =
            |function: *const ()| Some((function as usize, native(BaseObject::static_type(), self.slot).get()));
        let pairs = match self.slot {
            SlotId::get_attribute => [of_object(generic::PyObject_GenericGetAttr as _), None],
            SlotId::set_attribute => [of_object(generic::PyObject_GenericSetAttr as _), None],
            SlotId::hash => [
                of_object(generic::PyObject_GenericHash as _),
                Some((generic::PyObject_HashNotImplemented as *const () as usize, 0)),
            ],
            _ => [None, None],
        };
        pairs.into_iter().flatten()
    }

    fn to_native(&self, function: usize) -> usize {
        let namesake = self.namesakes().find(|pair| pair.0 == function).map(|pair| pair.1);
        namesake.unwrap_or_else(|| adapt(function, self.adapters.into_c, self.adapters.from_c))
    }

    fn to_c(&self, function: usize) -> usize {
        let namesake = self.namesakes().find(|pair| pair.1 == function).map(|pair| pair.0);
        namesake.unwrap_or_else(|| adapt(function, self.adapters.from_c, self.adapters.into_c))
    }

    /// Whether one of the runtime's own classes shows this slot, if it has the native one.
    fn is_shown_by(&self, class: &Type) -> bool {
        match self.place {
            tp::GETATTR | tp::SETATTR => false,
            sequence::LENGTH | sequence::ITEM | sequence::ASSIGN_ITEM => {
                !class.has_flag(flags::NOT_A_SEQUENCE) || class.dispatches(self.slot)
            }
            mapping::LENGTH => class.is_heap() || class.slots().has(SlotId::get_item),
            _ => true,
        }
    }
}

fn adapt(function: usize, adapter: *const (), opposite: *const ()) -> usize {
    match Thunk::at(function) {
        _ if function == 0 => 0,
        Some(thunk) if thunk.adapter == opposite as usize => thunk.context,
        _ => Thunk { adapter: adapter as usize, context: function }.address(),
    }
}

/// The native function that C's slots amount to, if it has any of them.
fn implied(class: &Type, group: &[Link]) -> Option<usize> {
    group.iter().find(|link| class.get(link.place) != 0).map(|link| link.to_native(class.get(link.place)))
}

/// The native slots that C has a function for, one bit each.
pub fn filled_in_c(class: &Type) -> u64 {
    LINKS.iter().filter(|link| class.get(link.place) != 0).fold(0, |set, link| set | 1 << link.slot as u32)
}

/// Makes the native slots follow C's, and says whether any changed.
pub fn read_c_slots(class: &Type) -> bool {
    let mut has_changed = false;
    for group in groups() {
        let function = match implied(class, group) {
            None if group[0].slot == SlotId::send && class.get(tp::ITER_NEXT) != 0 => {
                into_c::send_by_iterating as *const () as usize
            }
            function => function.unwrap_or(0),
        };
        has_changed |= native(class, group[0].slot).replace(function) != function;
    }
    let is_only_a_mapping = class.slots().has(SlotId::get_item) && class.get(sequence::ITEM) == 0;
    class.switch_flag(flags::NOT_A_SEQUENCE, is_only_a_mapping || class.has_flag(flags::DICT_SUBCLASS));
    has_changed
}

/// A metaclass from C may write to the slots of a class that `type` has made for it, and tell nobody.
#[cold]
pub fn notice_overwritten_slots(class: &Type) {
    if !class.class().has_flag(flags::FOREIGN) || !class.has_flag(flags::READY) || class.has_flag(flags::DEFINED_IN_C) {
        return;
    }
    let mut has_changed = false;
    for group in groups() {
        if let Some(function) = implied(class, group) {
            has_changed |= native(class, group[0].slot).replace(function) != function;
        }
    }
    if has_changed {
        class.note_written_slots();
    }
}

/// Makes C's slots follow the native ones.
pub fn write_c_slots(class: &Type) {
    let mro = class.mro();
    for group in groups() {
        let (slot, function) = (group[0].slot, native(class, group[0].slot).get());
        let is_only_native = function == into_c::send_by_iterating as *const () as usize;
        if is_only_native || implied(class, group).map_or(function == 0 && slot != SlotId::hash, |it| it == function) {
            continue;
        }
        // A class with the same function may have it in two forms, which the native slot does not tell apart.
        let is_alike = |base: &&Type| base.get(tp::DEALLOC) != 0 && base.slots().agree(class.slots(), slot);
        let model = classes_in(&mro).filter(|base| !base.is(class)).find(is_alike);
        for link in group {
            let made = || if link.is_shown_by(class) { link.to_c(function) } else { 0 };
            class.set(link.place, model.map_or_else(made, |model| model.get(link.place)));
        }
        match slot {
            SlotId::call => {
                class.switch_flag(flags::HAVE_VECTORCALL, model.is_some_and(|it| it.has_flag(flags::HAVE_VECTORCALL)))
            }
            SlotId::get_buffer => {
                let made = || {
                    if function == 0 || class.is(Bytes::static_type()) {
                        0
                    } else {
                        buffers::end_export as *const () as usize
                    }
                };
                class.set(buffer::RELEASE, model.map_or_else(made, |model| model.get(buffer::RELEASE)));
            }
            _ => {}
        }
    }
}
