//! Slices that are read with no slice object.

use taipan_core::Slice;
use taipan_core::prelude::*;
use taipan_ir::Repr;
use taipan_layout::header;

use super::env::Fact;
use super::view::is;
use super::{Builder, V};
use crate::reason::Reason;
use crate::table;

impl Builder<'_> {
    /// The path goes on unless the key is a slice that the container can do without.
    pub(super) fn get_by_slice(&mut self, container: V, key: V) {
        if let Some(bounds) = self.parts_of::<Slice>(key, header::SIZE).filter(|_| self.is_fresh(key)) {
            self.get_slice(container, [bounds[0], bounds[1], bounds[2]]);
        } else if let Some(slice) = self.known(key).and_then(|key| key.into_ref::<Slice>().ok()) {
            let bounds = [&slice.start, &slice.stop, &slice.step].map(|bound| self.constant(bound));
            self.slice_sequence(container, bounds);
        }
    }

    pub(super) fn get_slice(&mut self, container: V, bounds: [V; 3]) {
        self.slice_sequence(container, bounds);
        if self.block.is_some() {
            self.finish_with(&table::GET_SLICE, &[container, bounds[0], bounds[1], bounds[2]]);
        }
    }

    /// A built-in sequence with plain bounds runs no Python. The path goes on for anything else.
    fn slice_sequence(&mut self, container: V, mut bounds: [V; 3]) {
        let none = self.none();
        let is_plain =
            |class: &Ref<Type>| is::<List>(class) || is::<Tuple>(class) || is::<Str>(class) && bounds[2] == none;
        let class = self.view(0, container).only_class().filter(is_plain);
        let Some(class) = class.filter(|_| self.may_guess(Reason::Range) && self.may_guess(Reason::Raise)) else {
            return;
        };
        self.guard_class(container, &class);
        for bound in bounds.iter_mut().filter(|bound| **bound != none) {
            *bound = self.untag(*bound, Repr::Int, Reason::Range);
        }
        let slice = self.call(&table::SLICE_SEQUENCE, &[container, bounds[0], bounds[1], bounds[2]]);
        self.learn(slice, Fact::Class((&*class).into(), None));
        self.finish(Some(slice));
    }
}
