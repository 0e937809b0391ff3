//! Inlining. An inlined function's frame exists only in the states that exits and the runtime can build it from.
//!
//! What happens to its result depends on the instruction that called. Only the common outcome is compiled; for any
//! other, a guard on the `Return` exits and `runtime::continuation` does the rest.

use std::rc::Rc;

use taipan_bytecode::CodeFlags;
use taipan_core::prelude::*;
use taipan_ir::{Cond, Repr};
use taipan_regcode::Op;

use super::calls::Target;
use super::{Builder, V};
use crate::reason::Reason;

const DEEPEST: usize = 7;
/// Sizes count the instructions that have run. A function this small is smaller than a call to it.
const TINY: usize = 12;
const LARGEST_WITH_LOOP: usize = 30;
const LARGEST: usize = 60;
/// For a function that is passed something which it may save from being allocated.
const LARGEST_WITH_FRESH_ARGUMENT: usize = 120;
const BUDGET: usize = 300;

/// Why a function was called, where the instruction that called it does not tell.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// It is `__len__`, for `len` or for a test of truth.
    Length,
    /// It is `__bool__`.
    Truth,
    /// It is the in-place method of an operator.
    InPlace,
    /// It is the reflected method of an operator, whose left operand has declined.
    Reflected,
    /// It is `__new__`. The class is held, and a tuple of the keywords' names, or `None`, and then the arguments.
    New,
}

impl Purpose {
    pub fn of(held: &Value) -> Self {
        let number = held.as_small().expect("a purpose is held as an int");
        [Self::Length, Self::Truth, Self::InPlace, Self::Reflected, Self::New][number as usize]
    }
}

impl Builder<'_> {
    pub(super) fn should_inline(&self, target: &Target, arguments: &[V]) -> bool {
        let (tier, code) = (&target.tier, target.tier.code());
        let is_ordinary = code.flags & (CodeFlags::OPTIMIZED | CodeFlags::RESUMABLE) == CodeFlags::OPTIMIZED
            && target.namespaces.is_some()
            && !super::entry::counts_references(code);
        let is_huge =
            tier.program().ops.len().max(8 * tier.program().register_count as usize) > 4 * LARGEST_WITH_FRESH_ARGUMENT;
        // A function that raises often is worth inlining only where its exceptions can be caught in line.
        let exits_often = tier.exits_by_design()
            && (self.quiet_handler(self.scopes.len() - 1).is_none() || !self.may_guess(Reason::Unsupported));
        if !is_ordinary
            || tier.site(0).samples == 0
            || exits_often
            || self.unwinding.is_some()
            || self.scopes.len() > DEEPEST
            || is_huge
        {
            return false;
        }
        let run = || tier.program().ops.iter().zip(0..).filter(|&(_, pc)| tier.site(pc).samples > 0).map(|(op, _)| op);
        let (size, has_loop) = (run().count(), run().any(|op| matches!(op, Op::Loop { .. })));
        let recursions = self.scopes.iter().filter(|scope| Rc::ptr_eq(&scope.tier, tier)).count();
        let limit = match () {
            _ if recursions > 1 => 0,
            _ if recursions == 1 => 2 * TINY,
            _ if !self.site().is_frequent() || self.inlined_instructions > BUDGET => TINY,
            _ if has_loop => LARGEST_WITH_LOOP,
            _ if arguments.iter().any(|&argument| self.is_fresh(argument)) => LARGEST_WITH_FRESH_ARGUMENT,
            _ => LARGEST,
        };
        size <= limit && self.inlined_instructions < 2 * BUDGET
    }

    /// Completes the current instruction with the body of a function. `held` is what the return needs.
    pub(super) fn inline(&mut self, target: &Target, parameters: &[V], held: [Option<V>; 2], purpose: Option<Purpose>) {
        let namespaces = target.namespaces.clone().expect("only these are inlined");
        if target.known.is_none() {
            self.guard_namespaces(target.function, &namespaces);
        }
        if !self.assumptions.inlined.iter().any(|other| Rc::ptr_eq(other, &target.tier)) {
            self.assumptions.inlined.push(target.tier.clone());
        }
        self.inlined_instructions +=
            (0..target.tier.program().ops.len() as u32).filter(|&pc| target.tier.site(pc).samples > 0).count();
        self.take_inputs();
        let held = [Some(target.function), held[0], held[1], purpose.map(|purpose| self.ir.int(purpose as i64))];
        self.push_scope(&target.tier, namespaces, 0, held);
        self.scope_mut().purpose = purpose;
        let base = self.scope().base;
        self.env.slots[base..].iter_mut().zip(parameters).for_each(|(slot, &parameter)| *slot = Some(parameter));
        self.go_to(0);
        self.build_scope();
        self.scopes.pop();
    }

    pub(super) fn return_to_caller(&mut self, mut result: V) {
        let caller = &self.scopes[self.scopes.len() - 2];
        let purpose = self.scope().purpose;
        match (caller.tier.program().ops[caller.pc as usize], self.held()[1]) {
            (op, _) if purpose == Some(Purpose::Length) => {
                result = self.untag(result, Repr::Int, Reason::Unsupported);
                self.guard_that(Cond::Ge, result, 0, Reason::Unsupported);
                if matches!(op, Op::Test { .. } | Op::Branch { .. }) {
                    result = self.compare_with(Cond::Ne, result, 0);
                }
            }
            (_, Some(class)) if purpose == Some(Purpose::New) => self.guard_made_by(result, class),
            (Op::Call { .. } | Op::CallSpread { .. }, Some(instance)) => {
                let none = self.none();
                let is_none = self.identical(result, none);
                self.guard(is_none, Reason::Unsupported);
                result = instance;
            }
            (Op::Binary { .. } | Op::Compare { .. }, _) => {
                let declined = self.constant(&Value::not_implemented());
                let is_declined = self.identical(result, declined);
                let is_answered = self.not(is_declined);
                self.guard(is_answered, Reason::Unsupported);
            }
            (Op::Test { .. } | Op::Branch { .. }, _) => result = self.truth_value(result, Reason::Unsupported),
            _ => {}
        }
        let callee = self.scopes.pop().expect("this is an inlined function");
        let dropped = self.env.slots.split_off(callee.base);
        self.env.needs_check |=
            dropped.into_iter().flatten().any(|value| value != result && self.may_be_last_reference(value));
        self.state = None;
        self.deliver(result);
        self.scopes.push(callee);
    }

    /// Guards that a value is `True` or `False`.
    pub(super) fn truth_value(&mut self, value: V, reason: Reason) -> V {
        if self.ir[self.unboxed(value)].repr == Repr::Bool {
            return self.unboxed(value);
        }
        let object = self.object(value);
        let [yes, no] = [true, false].map(|truth| self.ir.int(Value::bool(truth).word() as i64));
        let is_true = self.compare(Cond::Eq, object, yes);
        let expected = self.select(is_true, yes, no);
        let is_bool = self.compare(Cond::Eq, object, expected);
        self.guard(is_bool, reason);
        is_true
    }

    /// Completes the current instruction with the result of the function that it called.
    pub(super) fn deliver(&mut self, result: V) {
        match self.op() {
            Op::Test { .. } | Op::Branch { .. } => self.conclude(result),
            Op::LoadMethod { receiver, .. } => self.finish_method(result, None, Some(receiver)),
            _ => self.finish(Some(result)),
        }
    }
}
