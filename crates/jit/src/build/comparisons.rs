//! Comparisons, truth, identity and membership.

use taipan_core::prelude::*;
use taipan_core::set::FrozenSet;
use taipan_core::types::C_RUNTIME;
use taipan_core::watch::Subject;
use taipan_core::{BaseObject, Bool, Float, Int, Set};
use taipan_ir::{Cond, Op, Range, Repr};
use taipan_regcode::{self as regcode, Test};

use super::view::{Numeric, View, is};
use super::{Builder, V};
use crate::reason::Reason;
use crate::table;

pub fn method_name(op: Comparison) -> &'static Str {
    [intern!("__lt__"), intern!("__le__"), intern!("__eq__"), intern!("__ne__"), intern!("__gt__"), intern!("__ge__")]
        [op as usize]
}

pub fn comparison(op: taipan_bytecode::Comparison) -> Comparison {
    Comparison::ALL[op as usize]
}

/// A constant tuple up to this long is searched by comparing with each item.
const LONGEST_UNROLLED_SEARCH: usize = 8;

impl Builder<'_> {
    /// Completes a `Compare`, `Test` or `Branch` whose question has this answer.
    pub(super) fn conclude(&mut self, answer: V) {
        match self.op() {
            regcode::Op::Branch { when, target, .. } => {
                self.take_inputs();
                let next = self.scope().pc + 1;
                if when { self.branch(answer, target, next) } else { self.branch(answer, next, target) }
            }
            regcode::Op::Test { when: false, .. } => {
                let opposite = self.not(answer);
                self.finish(Some(opposite));
            }
            _ => self.finish(Some(answer)),
        }
    }

    fn conclude_that(&mut self, answer: bool) {
        let answer = self.ir.bool(answer);
        self.conclude(answer);
    }

    pub(super) fn test(&mut self, test: Test, a: V, b: Option<V>) {
        let answer = match (test, b) {
            (Test::Compare(op), Some(b)) => return self.compare_objects(comparison(op), a, b),
            (Test::Is, Some(b)) if self.may_be_boxed_for_c([a, b]) => self.call(&table::IDENTICAL, &[a, b]),
            (Test::Is, Some(b)) => self.identical(a, b),
            (Test::In, Some(b)) => return self.contains(a, b),
            (Test::Catches, Some(b)) => self.catches(a, b),
            _ => return self.truth(a),
        };
        self.conclude(answer);
    }

    /// Whether both may be numbers, and C may have boxed one.
    fn may_be_boxed_for_c(&mut self, operands: [V; 2]) -> bool {
        if !operands.iter().all(|&it| self.class_of(it).is_none_or(|class| is::<Int>(&class) || is::<Float>(&class))) {
            return false;
        }
        self.has_c_run()
    }

    /// `int` is touched when C first runs.
    pub(super) fn has_c_run(&mut self) -> bool {
        self.depend_on(Subject::class(Int::static_type(), None));
        C_RUNTIME.installed().is_some()
    }

    pub(super) fn identical(&mut self, a: V, b: V) -> V {
        let (plain_a, plain_b) = (self.unboxed(a), self.unboxed(b));
        let differ_in_class = self.class_of(a).zip(self.class_of(b)).is_some_and(|(a, b)| !std::ptr::eq(&*a, &*b));
        if plain_a == plain_b || differ_in_class {
            return self.ir.bool(!differ_in_class);
        }
        if [(a, b), (b, a)].iter().any(|&(fresh, other)| self.is_fresh(fresh) && self.ir[other].op != Op::Phi) {
            return self.ir.bool(false);
        }
        let (a, b) = (self.object(a), self.object(b));
        self.compare(Cond::Eq, a, b)
    }

    fn truth(&mut self, value: V) {
        let plain = self.unboxed(value);
        let view = self.view(0, value);
        if self.ir[plain].repr == Repr::Bool {
            return self.conclude(plain);
        }
        let mut classes = view.classes();
        let is_closed = !view.plain.contains(crate::profile::Plain::TOO_MANY_OBJECTS)
            && classes.iter().all(|class| self.has_plain_truth(class));
        // The singletons come first: they need no load, and an immediate may still follow them.
        let mut singletons = Vec::new();
        classes.retain(|class| {
            match () {
                _ if is::<Bool>(class) => singletons.extend([Value::bool(true), Value::bool(false)]),
                _ if std::ptr::eq(&**class, Value::none().class()) => singletons.push(Value::none()),
                _ => return true,
            }
            false
        });
        let numbers = view.numbers();
        let is_closed = is_closed && (classes.is_empty() || matches!(numbers, None | Some(Numeric::Int)));
        for (position, singleton) in singletons.iter().enumerate() {
            if self.block.is_some() {
                let constant = self.constant(singleton);
                let matches = self.identical(value, constant);
                let is_last = is_closed && position + 1 == singletons.len() && numbers.is_none() && classes.is_empty();
                self.case(matches, is_last, |this| this.conclude_that(singleton.is_true()));
            }
        }
        if let Some(numbers) = numbers.filter(|_| self.block.is_some()) {
            self.truth_of_number(value, &view, numbers, is_closed && classes.is_empty());
        }
        if is_closed {
            self.truth_of_objects(value, &classes);
        } else if let [class] = &classes[..]
            && self.block.is_some()
            && view.only_objects().is_some()
        {
            self.inline_truth(value, class);
        }
        if self.block.is_some() {
            let answer = self.call(&table::TRUTH, &[value]);
            self.conclude(answer);
        }
    }

    fn truth_of_objects(&mut self, value: V, classes: &[Ref<Type>]) {
        let (sized, always_true): (Vec<&Type>, Vec<&Type>) =
            classes.iter().map(|class| &**class).partition(|class| self.length_field(class).is_some());
        if !always_true.is_empty() {
            self.classes_case(value, &always_true, sized.is_empty(), |this| this.conclude_that(true));
        }
        for (position, class) in sized.iter().enumerate() {
            self.class_case(value, class, position + 1 == sized.len(), |this| {
                let length = this.length(value, class).expect("the class has a length field");
                let answer = this.compare_with(Cond::Ne, length, 0);
                this.conclude(answer);
            });
        }
    }

    fn truth_of_number(&mut self, value: V, view: &View, numbers: Numeric, is_last: bool) {
        let arm = |this: &mut Self| {
            let number = if is_last && numbers != Numeric::Int { this.float(value, view) } else { this.int(value) };
            let answer = this.compare_with(Cond::Ne, number, 0);
            this.conclude(answer);
        };
        if is_last {
            return arm(self);
        }
        let is_int = self.is_int(value);
        self.when(is_int, arm);
    }

    /// Whether instances are always true, or are true unless `length` is zero.
    fn has_plain_truth(&mut self, class: &Type) -> bool {
        let is_singleton = is::<Bool>(class) || std::ptr::eq(class, Value::none().class());
        is_singleton
            || class.slots().truth.get().is_none()
                && (class.slots().length.get().is_none() || self.length_field(class).is_some())
    }

    pub(super) fn compare_objects(&mut self, op: Comparison, a: V, b: V) {
        let (a, b) = (self.unbox_if_truth(0, a), self.unbox_if_truth(1, b));
        let views = [self.numeric_view(0, a), self.numeric_view(1, b)];
        let cond = [Cond::Lt, Cond::Le, Cond::Eq, Cond::Ne, Cond::Gt, Cond::Ge][op as usize];
        let is_inexact = |&operand: &V| {
            let number = &self.ir[self.unboxed(operand)];
            number.repr == Repr::Int && number.op.is_constant() && !number.range.is_within(Range::EXACT)
        };
        let on_floats = self.may_guess(Reason::Range) && ![a, b].iter().any(is_inexact);
        self.numeric_cases([a, b], &views, [true, on_floats], |this, numbers| {
            // Python compares an int with a float exactly.
            let [a, b] = numbers.map(|number| {
                if this.ir[number].op == Op::IntToFloat { this.exact_float(this.ir[number].args[0]) } else { number }
            });
            let answer = this.compare(cond, a, b);
            this.conclude(answer);
        });
        if self.block.is_none()
            || op.is_equality() && self.compare_equal(op, [a, b], &views)
            || self.inline_comparison(op, [a, b], &views)
        {
            return;
        }
        if views.iter().all(View::is_exactly::<Str>) {
            return self.order_strings(op, cond, [a, b]);
        }
        let op = self.ir.int(op as i64);
        match self.op() {
            regcode::Op::Compare { .. } => self.finish_with(&table::COMPARE, &[op, a, b]),
            _ => {
                let answer = self.call(&table::COMPARE_TRUTH, &[op, a, b]);
                self.conclude(answer);
            }
        }
    }

    /// `==` and `!=` for strings, and for classes that leave them to `object`.
    fn compare_equal(&mut self, op: Comparison, [a, b]: [V; 2], views: &[View; 2]) -> bool {
        let conclude = |this: &mut Self, equal: V| {
            let answer = if op == Comparison::Eq { equal } else { this.not(equal) };
            this.conclude(answer);
        };
        self.equate_strings([a, b], views, conclude);
        if self.block.is_none() {
            return true;
        }
        let classes = [&views[0], &views[1]].map(View::few_classes);
        let [Some(left), Some(right)] = classes else { return false };
        let by_identity = |class: &Ref<Type>| {
            [intern!("__eq__"), intern!("__ne__")].iter().all(|name| inherits::<BaseObject>(class, name))
        };
        if !left.iter().chain(&right).all(by_identity) {
            return false;
        }
        for (operand, classes) in [(a, left), (b, right)] {
            self.classes_case(operand, &classes.iter().map(|class| &**class).collect::<Vec<_>>(), true, |_| {});
        }
        let same = self.identical(a, b);
        conclude(self, same);
        true
    }

    fn contains(&mut self, item: V, container: V) {
        let constants = self
            .known(container)
            .and_then(|known| known.downcast_exact::<Tuple>().map(|tuple| tuple.as_slice().to_vec()));
        let ints = constants.and_then(|items| items.iter().map(Value::as_small).collect::<Option<Vec<_>>>());
        if let Some(ints) = ints.filter(|ints| ints.len() <= LONGEST_UNROLLED_SEARCH && self.view(0, item).is_int()) {
            let number = self.int(item);
            for candidate in ints {
                let matches = self.compare_with(Cond::Eq, number, candidate);
                if !self.when(matches, |this| this.conclude_that(true)) {
                    return;
                }
            }
            return self.conclude_that(false);
        }
        let view = self.view(1, container);
        self.search_dict(container, item, [&view, &self.view(0, item)]);
        if self.block.is_some() && self.view(0, item).is_exactly::<Str>() {
            self.search_for_string(item, container, &view);
        }
        if self.block.is_none() || self.inline_membership(&view, container, item) {
            return;
        }
        let set = view
            .only_class()
            .filter(|class| is::<Set>(class) || is::<FrozenSet>(class))
            .inspect(|class| self.guard_class(container, class));
        let answer = self.call(if set.is_some() { &table::SET_CONTAINS } else { &table::CONTAINS }, &[container, item]);
        self.conclude(answer);
    }

    /// What a class has under a name, for as long as the unit is valid. `None` if that keeps changing.
    pub(super) fn class_attribute(&mut self, class: &Type, name: &Str) -> Option<Option<Value>> {
        let subject = Subject::class(class, Some(name));
        (subject.changes() == 0 && class.ensure_version() != 0).then(|| {
            self.depend_on(subject);
            class.lookup(name)
        })
    }
}

/// Whether a class takes a special method from the built-in class `C`.
pub fn inherits<C: NativeClass>(class: &Type, name: &Str) -> bool {
    let same_method = || class.lookup(name).map(|it| it.word()) == C::static_type().lookup(name).map(|it| it.word());
    is::<C>(class) || class.is_subtype(C::static_type()) && same_method()
}
