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
use super::{Builder, HELD_SLOTS, V};
use crate::reason::Reason;
use crate::tier::Tier;

pub const DEEPEST: usize = 7;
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
    /// It is `__get__` or `__getattr__`. The object and the name are held.
    Attribute,
    /// It is `__iter__`.
    Iterator,
    /// It is `__next__`, for a loop.
    Item,
    /// It is `__eq__`, for `!=`.
    Inequality,
}

impl Purpose {
    pub fn of(held: &Value) -> Self {
        let number = held.as_small().expect("a purpose is held as an int");
        use Purpose::*;
        [Length, Truth, InPlace, Reflected, New, Attribute, Iterator, Item, Inequality][number as usize]
    }
}

impl Builder<'_> {
    pub(super) fn should_inline(&self, target: &Target, arguments: &[V]) -> bool {
        let is_ordinary =
            target.tier.code().flags & (CodeFlags::OPTIMIZED | CodeFlags::RESUMABLE) == CodeFlags::OPTIMIZED;
        is_ordinary && target.tier.site(0).samples > 0 && self.is_worth_inlining(target, arguments)
    }

    pub(super) fn is_worth_inlining(&self, target: &Target, arguments: &[V]) -> bool {
        let (tier, code) = (&target.tier, target.tier.code());
        let is_ordinary = target.namespaces.is_some() && !super::entry::counts_references(code);
        let is_huge =
            tier.program().ops.len().max(8 * tier.program().register_count as usize) > 4 * LARGEST_WITH_FRESH_ARGUMENT;
        // A function that raises often is worth inlining only where its exceptions can be caught in line.
        let catches = || matches!(self.op(), Op::Next { .. }) || self.quiet_handler().is_some();
        let exits_often = tier.exits_by_design() && !(catches() && self.may_guess(Reason::Unsupported));
        if !is_ordinary || exits_often || self.unwinding.is_some() || self.scopes.len() > DEEPEST || is_huge {
            return false;
        }
        let (size, has_loop) = (tier.reached().count(), tier.reached().any(|(_, op)| matches!(op, Op::Loop { .. })));
        let recursions = self.scopes.iter().filter(|scope| Rc::ptr_eq(&scope.tier, tier)).count();
        let saves_allocation = arguments.iter().any(|&argument| self.is_fresh(argument));
        let limit = match () {
            _ if recursions > 1 => 0,
            _ if recursions == 1 => 2 * TINY,
            _ if !self.site().is_frequent() => TINY,
            _ if self.inlined_instructions > BUDGET => TINY * if saves_allocation { 3 } else { 1 },
            _ if has_loop && !code.flags.contains(CodeFlags::GENERATOR) => LARGEST_WITH_LOOP,
            _ if saves_allocation => LARGEST_WITH_FRESH_ARGUMENT,
            _ => LARGEST,
        };
        size <= limit && self.inlined_instructions < if saves_allocation { 3 } else { 2 } * BUDGET
    }

    /// Completes the current instruction with the body of a function. `held` is what the return needs.
    pub(super) fn inline(&mut self, target: &Target, parameters: &[V], held: [Option<V>; 2], purpose: Option<Purpose>) {
        let namespaces = target.namespaces.clone().expect("only these are inlined");
        if target.known.is_none() {
            self.guard_namespaces(target.function, &namespaces);
        }
        self.take_inputs();
        let held = [Some(target.function), held[0], held[1], purpose.map(|purpose| self.ir.int(purpose as i64))];
        self.push_inlined(&target.tier, namespaces, 0, held, parameters.iter().copied().map(Some));
        self.scope_mut().purpose = purpose;
        self.build_inlined();
    }

    pub(super) fn push_inlined(
        &mut self,
        tier: &Rc<Tier>,
        namespaces: [Ref<Dict>; 2],
        start: u32,
        held: [Option<V>; HELD_SLOTS],
        registers: impl Iterator<Item = Option<V>>,
    ) {
        if !self.assumptions.inlined.iter().any(|other| Rc::ptr_eq(other, tier)) {
            self.assumptions.inlined.push(tier.clone());
        }
        self.inlined_instructions += tier.reached().count();
        self.push_scope(tier, namespaces, start, held);
        let base = self.scope().base;
        self.env.slots[base..].iter_mut().zip(registers).for_each(|(slot, value)| *slot = value);
    }

    pub(super) fn build_inlined(&mut self) {
        self.go_to(self.scope().pc);
        self.build_scope();
        self.scopes.pop();
    }

    /// Drops the innermost frame, and has `go_on` end the path in the one before.
    pub(super) fn return_with(&mut self, result: V, go_on: impl FnOnce(&mut Self)) {
        let callee = self.scopes.pop().expect("this is an inlined function");
        let dropped = self.env.slots.split_off(callee.base);
        self.env.needs_check |=
            dropped.into_iter().flatten().any(|value| value != result && self.may_be_last_reference(value));
        self.state = None;
        go_on(self);
        self.scopes.push(callee);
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
            _ if purpose == Some(Purpose::Inequality) => {
                let is_equal = self.truth_value(result, Reason::Unsupported);
                result = self.not(is_equal);
            }
            _ if purpose == Some(Purpose::Iterator) => self.guard_iterator(result),
            (_, Some(class)) if purpose == Some(Purpose::New) => {
                let for_init = self.held()[2].expect("it is held with the class");
                return self.return_from_new(result, [class, for_init]);
            }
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
        self.return_with(result, |this| this.deliver(result));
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
