//! Slices that are read with no slice object.

use taipan_core::prelude::*;
use taipan_ir::Repr;

use super::env::Fact;
use super::view::is;
use super::{Builder, V};
use crate::reason::Reason;
use crate::table;

impl Builder<'_> {
    /// A built-in sequence and plain bounds run no Python, so what is known about the heap survives.
    pub(super) fn get_slice(&mut self, container: V, mut bounds: [V; 3]) {
        let none = self.none();
        let is_plain =
            |class: &Ref<Type>| is::<List>(class) || is::<Tuple>(class) || is::<Str>(class) && bounds[2] == none;
        let class = self.view(0, container).only_class().filter(is_plain);
        let Some(class) = class.filter(|_| self.may_guess(Reason::Range) && self.may_guess(Reason::Raise)) else {
            return self.finish_with(&table::GET_SLICE, &[container, bounds[0], bounds[1], bounds[2]]);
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
