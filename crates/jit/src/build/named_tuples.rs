//! Calls to subclasses of `tuple` whose `__new__` is written in Python, as that of a named tuple is.

use taipan_core::Function;
use taipan_core::prelude::*;
use taipan_core::types::{SlotId, flags};
use taipan_core::watch::Subject;
use taipan_ir::{Cond, IntOp, Operands};
use taipan_layout::tag;

use super::calls::Arguments;
use super::inlining::Purpose;
use super::plans::Plan;
use super::values::CLASS;
use super::view::{Case, is};
use super::{Builder, V};
use crate::profile::Detail;
use crate::reason::Reason;

/// More arguments than this may not fit a tuple that compiled code can do without.
const MOST_FIELDS: usize = 16;

/// Whether `tuple.__new__` makes the instances, and they have nothing that a tuple lacks.
fn is_bare_tuple(class: &Type) -> bool {
    class.has_flag(flags::HEAP_TYPE)
        && !class.has_flag(flags::FOREIGN)
        && class.has_flag(flags::HAVE_GC)
        && class.lineage().find(|class| !class.dispatches(SlotId::new)).is_some_and(is::<Tuple>)
        && class.dict_offset().is_none()
        && class.attributes_offset().is_none()
        && class.root_shape().is_none()
        && class.slot_offsets().next().is_none()
        && class.slots().finalize.get().is_none()
}

impl Builder<'_> {
    /// Inlines `__new__`, if nothing is left to do when that gives an instance of exactly the class.
    pub(super) fn inline_new_of_tuple(&mut self, class: &Type, arguments: &Arguments) -> bool {
        let is_plain = class.is_subtype(Tuple::static_type())
            && class.dispatches(SlotId::new)
            && class.has_object_init()
            && arguments.values.len() <= MOST_FIELDS;
        if !is_plain || self.class_attribute(class, intern!("__init__")).is_none() {
            return false;
        }
        let case = Case { class: class.class().to_ref(), detail: Detail::of(&class.as_value()) };
        let Some(Plan::Constant(new)) = self.plan_load(&case, intern!("__new__"), false).map(|arm| arm.plan) else {
            return false;
        };
        let target = new.downcast_exact::<Function>().and_then(|new| self.target(new));
        let Some(target) = target.filter(|target| self.should_inline(target, &[])) else { return false };
        self.depend_on(Subject::class(class, None));
        let class = self.constant(&class.as_value());
        let Some(parameters) = self.bind(&target, &arguments.with_first(class)) else { return false };
        let names = self.constant(&arguments.names.clone().into());
        let for_init = self.new_tuple(&[names].iter().chain(&arguments.values).copied().collect::<Operands>());
        self.inline(&target, &parameters, [Some(class), Some(for_init)], Some(Purpose::New));
        true
    }

    /// Guards that what `__new__` returns is of exactly the class.
    pub(super) fn guard_made_by(&mut self, result: V, class: V) {
        let actual = match self.class_of(result) {
            Some(known) => self.constant(&known.as_value()),
            None => {
                let low_bits = self.int_op_with(IntOp::And, result, tag::MASK as i64);
                self.guard_that(Cond::Eq, low_bits, 0, Reason::Unsupported);
                self.load(CLASS, &[result])
            }
        };
        let is_exact = if actual == class { self.ir.bool(true) } else { self.compare(Cond::Eq, actual, class) };
        self.guard(is_exact, Reason::Unsupported);
    }

    /// The path goes on unless this is `tuple.__new__(class, items)` with both arguments at hand.
    pub(super) fn call_new_of_tuple(&mut self, callee: &Value, arguments: &Arguments) {
        let (&[class, items], None) = (&arguments.values[..], &arguments.names) else { return };
        if !Tuple::static_type().lookup(intern!("__new__")).is_some_and(|new| new.is(callee)) {
            return;
        }
        let class =
            self.known(class).and_then(|class| class.into_ref::<Type>().ok()).filter(|class| is_bare_tuple(class));
        if let Some((class, items)) = class.zip(self.tuple_items(items).filter(|items| items.len() <= MOST_FIELDS)) {
            self.depend_on(Subject::class(&class, None));
            let instance = self.allocate_tuple(&class, &items);
            self.deliver(instance);
        }
    }
}
