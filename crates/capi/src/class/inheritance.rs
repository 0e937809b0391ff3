//! What a class from C takes from its bases, by the rules that the API documents for each field.

use super::fields::{Fields, MANAGED_DICT_OFFSET, MANAGED_WEAK_OFFSET, TABLES, buffer, tp};
use super::slots::LINKS;
use crate::generic::PyObject_HashNotImplemented;
use crate::prelude::*;
use taipan_core::types::{SlotId, classes_in, flags};

/// The sizes and offsets, the collector's slots and `tp_new`, all of which come from the one base that gives the layout.
pub fn inherit_layout(class: &Type, base: &Type) {
    let ignores_collector =
        !class.has_flag(flags::HAVE_GC) && class.get(tp::TRAVERSE) == 0 && class.get(tp::CLEAR) == 0;
    if ignores_collector && base.has_flag(flags::HAVE_GC) {
        class.switch_flag(flags::HAVE_GC, true);
        [tp::TRAVERSE, tp::CLEAR].into_iter().for_each(|place| class.set(place, base.get(place)));
    }
    for place in [tp::BASIC_SIZE, tp::ITEM_SIZE, tp::WEAK_LIST_OFFSET, tp::DICT_OFFSET] {
        class.default_to(place, || base.get(place));
    }
    // Where C counts from the end of the object, the runtime keeps the dict or the list itself.
    for (place, flag, managed) in [
        (tp::DICT_OFFSET, flags::MANAGED_DICT, MANAGED_DICT_OFFSET),
        (tp::WEAK_LIST_OFFSET, flags::MANAGED_WEAKREF, MANAGED_WEAK_OFFSET),
    ] {
        let offset = class.get(place) as isize;
        class.switch_flag(flag, offset < 0 || offset == 0 && class.has_flag(flag));
        if class.has_flag(flag) {
            class.set(place, managed);
        }
    }
    if class.get(tp::NEW) == 0 && base.base().is_none() && !class.is_heap() {
        class.switch_flag(flags::DISALLOW_INSTANTIATION, true);
    }
    class.default_to(tp::NEW, || base.get(tp::NEW));
    if class.has_flag(flags::DISALLOW_INSTANTIATION) {
        class.set(tp::NEW, 0);
    }
}

/// The other slots, which come from all along the MRO.
pub fn inherit_behaviour(class: &Type, base: &Type) {
    classes_in(&class.mro()).filter(|ancestor| !ancestor.is(class)).for_each(|ancestor| inherit_from(class, ancestor));
    TABLES.iter().for_each(|table| class.default_to(table.pointer, || base.get(table.pointer)));
    class.default_to(tp::HASH, || PyObject_HashNotImplemented as *const () as usize);
}

fn inherit_from(class: &Type, ancestor: &Type) {
    let compares_by_method =
        [intern!("__eq__"), intern!("__hash__")].iter().any(|it| class.dict().get_str(it).is_some());
    let pairs = [[tp::GETATTR, tp::GETATTRO], [tp::SETATTR, tp::SETATTRO], [tp::RICH_COMPARE, tp::HASH]];
    for pair in &pairs[..if compares_by_method { 2 } else { 3 }] {
        if pair.iter().all(|&place| class.get(place) == 0) {
            pair.iter().for_each(|&place| class.set(place, ancestor.get(place)));
        }
    }
    if class.get(tp::CALL) == 0 && ancestor.has_flag(flags::HAVE_VECTORCALL) {
        class.switch_flag(flags::HAVE_VECTORCALL, true);
    }
    let stands_alone = |slot| {
        !matches!(slot, SlotId::new | SlotId::get_attribute | SlotId::set_attribute | SlotId::compare | SlotId::hash)
    };
    let linked = LINKS.iter().filter(|link| stands_alone(link.slot)).map(|link| link.place);
    for place in linked.chain([tp::DEALLOC, tp::ALLOC, tp::FREE, tp::IS_GC, tp::VECTORCALL_OFFSET, buffer::RELEASE]) {
        // What the ancestor merely inherited must not hide what a later class in the MRO defines.
        if ancestor.base().is_none_or(|older| older.get(place) != ancestor.get(place)) {
            class.default_to(place, || ancestor.get(place));
        }
    }
    let binds_alike = class.get(tp::DESCR_GET) == ancestor.get(tp::DESCR_GET) && class.has_flag(flags::IMMUTABLE);
    if binds_alike && ancestor.has_flag(flags::METHOD_DESCRIPTOR) {
        class.switch_flag(flags::METHOD_DESCRIPTOR, true);
    }
    if !class.has_flag(flags::COLLECTION) {
        class.switch_flag(ancestor.flags() & flags::COLLECTION, true);
    }
}
