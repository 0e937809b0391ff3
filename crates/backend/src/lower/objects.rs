//! Allocation and reference counts.

use taipan_ir::{Allocation, Cond, Kinds, Repr, Value};
use taipan_layout::{header, page, tag};

use super::{Job, call_if};
use crate::machine::Machine;

/// Changes an object's count, and gives the flag that says that it is now zero. Goes to `skip` if it has none.
fn count<M: Machine>(m: &mut M, kinds: Kinds, object: M::Reg, change: i32, skip: M::Label) -> M::Flag {
    if kinds.contains(Kinds::IMMEDIATE) {
        let is_immediate = m.has_any_bit(object, tag::MASK as i32);
        m.jump_if(is_immediate, skip);
    }
    if kinds.contains(Kinds::EMPTY) {
        let is_empty = m.compare(Cond::Eq, object, 0);
        m.jump_if(is_empty, skip);
    }
    let count = m.at(object, header::REFCOUNT as i32);
    m.change_count(count, change, kinds.contains(Kinds::IMMORTAL))
}

pub fn retain<M: Machine>(m: &mut M, kinds: Kinds, object: Value) {
    let (object, done) = (m.register(object), m.label(None));
    count(m, kinds, object, 1, done);
    m.bind(done);
}

impl Job<'_> {
    pub(super) fn release<M: Machine>(&self, m: &mut M, kinds: Kinds, object: Value) {
        let (object, unit, done) = (m.register(object), m.unit(), m.label(None));
        let is_dead = count(m, kinds, object, -1, done);
        call_if(m, is_dead, (self.runtime.destroy, &[object.into(), unit.into()]), None, done);
        m.bind(done);
    }

    pub(super) fn allocate<M: Machine>(&self, m: &mut M, allocation: Allocation, words: &[Value]) -> M::Reg {
        let cell = self.take_cell(m, page::size_class(allocation.bytes as usize, true));
        let count_and_flags = m.at(cell, 0);
        m.copy(count_and_flags, i64::from(allocation.flags) << 32 | 1);
        for (position, &word) in (1..).zip(words) {
            let (field, word) = (m.at(cell, 8 * position), m.location(word));
            m.copy(field, word);
        }
        cell
    }

    fn take_cell<M: Machine>(&self, m: &mut M, size_class: usize) -> M::Reg {
        let (cell, page) = (m.result(Repr::Object), m.temporary(Repr::Int));
        let (done, current) = (m.label(Some(cell)), m.global(self.runtime.pages + 8 * size_class as u64));
        m.copy(page, current);
        let (free, slack) = (m.at(page, page::FREE as i32), m.at(page, page::SLACK as i32));
        m.copy(cell, free);
        let is_full = m.compare(Cond::Eq, cell, 0);
        call_if(m, is_full, (self.runtime.allocate, &[(size_class as i64).into()]), Some(cell), done);
        let next = m.at(cell, page::NEXT_FREE_CELL as i32);
        m.copy(free, next);
        m.add(slack, 1);
        m.bind(done);
        cell
    }
}
