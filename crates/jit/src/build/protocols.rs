//! Operators, truth and lengths that a class implements in Python.

use taipan_bytecode::BinaryOp;
use taipan_core::prelude::*;
use taipan_core::types::flags;
use taipan_core::{BaseObject, Float, Int};

use super::calls::Arguments;
use super::comparisons::inherits;
use super::inlining::Purpose;
use super::view::View;
use super::{Builder, V, arithmetic, comparisons};

/// A sequence falls back on concatenating or repeating, which the continuation does not do.
fn is_sequence(class: &Type) -> bool {
    class.slots().concat.get().is_some() || class.slots().repeat.get().is_some()
}

impl Builder<'_> {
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

    /// Inlines a method of `values[0]`, if that pays, after guarding its class and whatever `guard_others` does.
    pub(super) fn inline_method(
        &mut self,
        class: &Type,
        name: &Str,
        values: &[V],
        held: [Option<V>; 2],
        purpose: Option<Purpose>,
        guard_others: impl FnOnce(&mut Self),
    ) -> bool {
        let target = self.python_method(class, name).and_then(|method| self.target(&method));
        let Some(target) = target.filter(|target| self.should_inline(target, values)) else { return false };
        let Some(parameters) = self.bind(&target, &Arguments::positional(values)) else { return false };
        self.guard_class(values[0], class);
        guard_others(self);
        self.inline(&target, &parameters, held, purpose);
        true
    }

    /// Inlines the left operand's method for an operator, where Python would try that first.
    fn inline_left_method(&mut self, name: &Str, [a, b]: [V; 2], views: &[View; 2], purpose: Option<Purpose>) -> bool {
        let Some(left) = views[0].only_class() else { return false };
        let right = views[1].few_classes();
        let waits = |right: &Ref<Type>| std::ptr::eq(&**right, &*left) || !right.is_subtype(&left);
        let goes_first = right.as_ref().is_some_and(|right| right.iter().all(waits));
        let guard_right = |this: &mut Self| match right.as_deref() {
            Some([right]) => this.guard_class(b, right),
            Some(right) => this.classes_case(b, &right.iter().map(|class| &**class).collect::<Vec<_>>(), true, |_| {}),
            None if views[1].is_int() => _ = this.int(b),
            None => _ = this.float(b, &views[1]),
        };
        (goes_first || views[1].only_numbers().is_some())
            && self.inline_method(&left, name, &[a, b], [Some(a), Some(b)], purpose, guard_right)
    }

    /// Inlines the right operand's method, where the left one is a number and so cannot know it.
    fn inline_right_method(&mut self, op: BinaryOp, [a, b]: [V; 2], views: &[View; 2]) -> bool {
        let is_number = |class: &Type| class.is_subtype(Int::static_type()) || class.is_subtype(Float::static_type());
        let Some(right) = views[1].only_class().filter(|class| !is_number(class) && !is_sequence(class)) else {
            return false;
        };
        let [_, reflected, _] = arithmetic::method_names(op);
        self.inline_method(&right, &reflected, &[b, a], [Some(a), Some(b)], Some(Purpose::Reflected), |this| {
            _ = if views[0].is_int() { this.int(a) } else { this.float(a, &views[0]) }
        })
    }

    pub(super) fn inline_operator(&mut self, op: BinaryOp, operands: [V; 2], views: &[View; 2]) -> bool {
        if views[0].only_numbers().is_some() {
            return self.inline_right_method(op, operands, views);
        }
        let Some(left) = views[0].only_class().filter(|class| class.has_flag(flags::HEAP_TYPE) && !is_sequence(class))
        else {
            return false;
        };
        let [plain, _, in_place] = arithmetic::method_names(op);
        match op.is_inplace() && left.lookup(&in_place).is_some() {
            true => self.inline_left_method(&in_place, operands, views, Some(Purpose::InPlace)),
            false => self.inline_left_method(&plain, operands, views, None),
        }
    }

    pub(super) fn inline_membership(&mut self, view: &View, container: V, item: V) -> bool {
        let Some(class) = view.only_class() else { return false };
        self.inline_method(&class, intern!("__contains__"), &[container, item], [None; 2], None, |_| {})
    }

    pub(super) fn inline_length(&mut self, value: V, class: &Type) -> bool {
        self.inline_method(class, intern!("__len__"), &[value], [None; 2], Some(Purpose::Length), |_| {})
    }

    pub(super) fn inline_truth(&mut self, value: V, class: &Type) -> bool {
        match self.class_attribute(class, intern!("__bool__")) {
            Some(None) => self.inline_length(value, class),
            _ => self.inline_method(class, intern!("__bool__"), &[value], [None; 2], Some(Purpose::Truth), |_| {}),
        }
    }

    pub(super) fn inline_comparison(&mut self, op: Comparison, operands: [V; 2], views: &[View; 2]) -> bool {
        let name = comparisons::method_name(op);
        let negates_equality = |class: Ref<Type>| {
            op == Comparison::Ne && self.class_attribute(&class, name).is_some() && inherits::<BaseObject>(&class, name)
        };
        match views[0].only_class().is_some_and(negates_equality) {
            true => self.inline_left_method(intern!("__eq__"), operands, views, Some(Purpose::Inequality)),
            false => self.inline_left_method(name, operands, views, None),
        }
    }
}
