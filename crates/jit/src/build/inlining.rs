//! Inlining. An inlined function's frame exists only in the states that exits and the runtime can build it from.
//!
//! What happens to its result depends on the instruction that called. Only the common outcome is compiled; for any
//! other, a guard on the `Return` exits and `runtime::continuation` does the rest.

use std::rc::Rc;

use taipan_bytecode::{BinaryOp, CodeFlags};
use taipan_core::prelude::*;
use taipan_ir::{Cond, Repr};
use taipan_regcode::Op;

use super::calls::{Arguments, Target};
use super::view::View;
use super::{Builder, V, arithmetic, comparisons};
use crate::reason::Reason;

const DEEPEST: usize = 7;
/// Sizes count the instructions that have run. A function this small is smaller than a call to it.
const TINY: usize = 12;
const LARGEST_WITH_LOOP: usize = 30;
const LARGEST: usize = 60;
/// For a function that is passed something which it may save from being allocated.
const LARGEST_WITH_FRESH_ARGUMENT: usize = 120;
const BUDGET: usize = 300;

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
    pub(super) fn inline(&mut self, target: &Target, parameters: &[V], held: [Option<V>; 2]) {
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
        self.push_scope(&target.tier, namespaces, 0, [Some(target.function), held[0], held[1]]);
        let base = self.scope().base;
        self.env.slots[base..].iter_mut().zip(parameters).for_each(|(slot, &parameter)| *slot = Some(parameter));
        self.go_to(0);
        self.build_scope();
        self.scopes.pop();
    }

    pub(super) fn return_to_caller(&mut self, mut result: V) {
        let caller = &self.scopes[self.scopes.len() - 2];
        match (caller.tier.program().ops[caller.pc as usize], self.held()[1]) {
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

    /// Completes the current instruction with a special method of `values[0]`, if that is one Python function.
    pub(super) fn call_special(&mut self, view: &View, name: &Str, values: &[V]) -> bool {
        let Some((method, class)) =
            view.only_class().and_then(|class| Some((self.python_method(&class, name)?, class)))
        else {
            return false;
        };
        self.guard_class(values[0], &class);
        self.call_known(&method, values);
        true
    }

    /// Inlines the left operand's method for an operator, where Python would try that first.
    fn inline_left_method(&mut self, name: &Str, [a, b]: [V; 2], views: &[View; 2]) -> bool {
        let Some(left) = views[0].only_class() else { return false };
        let Some(target) = self.python_method(&left, name).and_then(|method| self.target(&method)) else {
            return false;
        };
        let right = views[1].few_classes();
        let waits = |right: &Ref<Type>| std::ptr::eq(&**right, &*left) || !right.is_subtype(&left);
        let goes_first = right.as_ref().is_some_and(|right| right.iter().all(waits));
        if !(goes_first || views[1].only_numbers().is_some()) || !self.should_inline(&target, &[a, b]) {
            return false;
        }
        let Some(parameters) = self.bind(&target, &Arguments::positional(&[a, b])) else { return false };
        self.guard_class(a, &left);
        match right.as_deref() {
            Some([right]) => self.guard_class(b, right),
            Some(right) => self.classes_case(b, &right.iter().map(|class| &**class).collect::<Vec<_>>(), true, |_| {}),
            None if views[1].is_int() => _ = self.int(b),
            None => _ = self.float(b, &views[1]),
        }
        self.inline(&target, &parameters, [Some(a), Some(b)]);
        true
    }

    pub(super) fn inline_operator(&mut self, op: BinaryOp, operands: [V; 2], views: &[View; 2]) -> bool {
        let Some(left) = views[0].only_class().filter(|class| class.has_flag(taipan_core::types::flags::HEAP_TYPE))
        else {
            return false;
        };
        let [plain, _, in_place] = arithmetic::method_names(op);
        // A sequence falls back on concatenating or repeating, which the continuation does not do.
        let is_sequence = left.slots().concat.get().is_some() || left.slots().repeat.get().is_some();
        let is_in_place = op.is_inplace() && left.lookup(&in_place).is_some();
        !is_sequence && !is_in_place && self.inline_left_method(&plain, operands, views)
    }

    pub(super) fn inline_membership(&mut self, view: &View, container: V, item: V) -> bool {
        let Some(class) = view.only_class() else { return false };
        let target = self.python_method(&class, intern!("__contains__")).and_then(|method| self.target(&method));
        let Some(target) = target.filter(|target| self.should_inline(target, &[item])) else { return false };
        let Some(parameters) = self.bind(&target, &Arguments::positional(&[container, item])) else { return false };
        self.guard_class(container, &class);
        self.inline(&target, &parameters, [None; 2]);
        true
    }

    pub(super) fn inline_comparison(&mut self, op: Comparison, operands: [V; 2], views: &[View; 2]) -> bool {
        self.inline_left_method(comparisons::method_name(op), operands, views)
    }
}
