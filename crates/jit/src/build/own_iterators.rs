//! Loops over objects whose `__iter__` and `__next__` are written in Python.
//!
//! Both are inlined. A `StopIteration` that `__next__` raises itself, or gets from native code, is a jump out of the loop.

use taipan_core::prelude::*;
use taipan_core::types::SlotId;
use taipan_core::watch::Subject;
use taipan_ir::{self as ir, Cond, Exit, Inst, Repr};
use taipan_regcode::Op;

use super::inlining::Purpose;
use super::view::View;
use super::{Builder, V};
use crate::reason::Reason;
use crate::table;

impl Builder<'_> {
    pub(super) fn inline_iter(&mut self, iterable: V, view: &View) -> bool {
        let Some(class) = view.only_class() else { return false };
        self.inline_method(&class, intern!("__iter__"), &[iterable], [None; 2], Some(Purpose::Iterator), |_| {})
    }

    /// Guards that what `__iter__` returns is an iterator.
    pub(super) fn guard_iterator(&mut self, result: V) {
        match self.class_of(result) {
            _ if self.is_in_parts(result) => {}
            Some(class) if class.slots().has(SlotId::next) => self.depend_on(Subject::class(&class, None)),
            _ => {
                let is_iterator = self.call(&table::IS_ITERATOR, &[result]);
                self.guard(is_iterator, Reason::Unsupported);
            }
        }
    }

    pub(super) fn inline_next(&mut self, iterator: V, class: &Type) -> bool {
        self.inline_method(class, intern!("__next__"), &[iterator], [None; 2], Some(Purpose::Item), |_| {})
    }

    /// Whether a `StopIteration` from the current instruction would end a loop, with no handler seeing it first.
    pub(super) fn can_end_loop(&self) -> bool {
        self.scope().purpose == Some(Purpose::Item)
            && self.unwinding.is_none()
            && self.program().handler_for(self.scope().pc).is_none()
    }

    /// `raise exception`, given `can_end_loop`.
    pub(super) fn raise_to_end_loop(&mut self, exception: V) {
        if self.known(exception).is_some_and(|it| it.is(&exception::StopIteration::static_type().as_value())) {
            self.keep_variables(exception);
        } else if self.is_only_in_hand(exception) {
            self.guard_unobserved_stop(exception);
        } else {
            return self.leave(Reason::Unsupported);
        }
        self.end_loop();
    }

    /// Builds the path for a call's having failed, given `can_end_loop`. `exit` is the one that it would have taken.
    pub(super) fn end_loop_on_failure(&mut self, result: V, exit: Exit) {
        let has_raised = self.compare_with(Cond::Eq, result, 0);
        self.when_rarely(has_raised, |this| {
            // An exception that comes out of Python has had this frame built already, and the interpreter takes over.
            this.append(Inst { exit: Some(exit.clone()), ..Inst::new(ir::Op::Check, Repr::Void, &[]) });
            let exception = this.pending_exception();
            this.unwinding = Some(exit);
            this.guard_unobserved_stop(exception);
            this.unwinding = None;
            this.clear_pending_exception();
            this.end_loop();
        });
    }

    fn guard_unobserved_stop(&mut self, exception: V) {
        let is_private = self.call(&table::IS_UNOBSERVED, &[exception]);
        self.guard(is_private, Reason::Unsupported);
        let class = self.constant(&exception::StopIteration::static_type().as_value());
        let is_stop = self.call(&table::PLAINLY_CATCHES, &[exception, class]);
        self.guard(is_stop, Reason::Unsupported);
    }

    fn end_loop(&mut self) {
        let none = self.none();
        self.return_with(none, |this| {
            let Op::Next { target, .. } = this.op() else { unreachable!("only a loop asks for an item") };
            this.go_to(target);
        });
    }
}
