//! Emitting instructions, and moving values between representations.

use std::ptr::NonNull;

use taipan_core::prelude::*;
use taipan_core::watch::Subject;
use taipan_core::{Bool, Float, Int};
use taipan_intrinsics::abi::{Intrinsic, Kind};
use taipan_ir::{Access, Cond, Exit, Field, Inst, IntOp, Op, Operands, Repr, Returns};
use taipan_layout::{header, tag};

use super::env::{Env, Fact};
use super::{Builder, V};
use crate::reason::Reason;
use crate::table;

pub const CLASS: Access = Access::fixed(Field::I64, header::CLASS as i32);

pub fn address_of<T>(object: &T) -> i64 {
    std::ptr::from_ref(object) as i64
}

impl Builder<'_> {
    pub(super) fn append(&mut self, mut inst: Inst) -> V {
        if let Some(equal) = self.ir.fold(&mut inst) {
            return equal;
        }
        for &arg in &inst.args {
            if self.ir[arg].op.is_rebuildable() {
                self.escaped.insert(arg);
            }
        }
        self.ir.append(self.block.expect("instructions go on a path"), inst)
    }

    pub(super) fn emit(&mut self, op: Op, repr: Repr, args: &[V]) -> V {
        self.append(Inst::new(op, repr, args))
    }

    /// Emits an operation that is safe only because of the latest guard.
    pub(super) fn emit_proven(&mut self, op: Op, repr: Repr, args: &[V]) -> V {
        self.append(Inst { after: self.proof, ..Inst::new(op, repr, args) })
    }

    /// Emits an operation that may exit, unless folding shows that it cannot.
    pub(super) fn emit_checked(&mut self, op: Op, repr: Repr, args: &[V], reason: Reason) -> V {
        let placeholder = Some(Exit::new(taipan_ir::StateId(0), 0));
        let mut inst = Inst { exit: placeholder, ..Inst::new(op, repr, args) };
        if let Some(equal) = self.ir.fold(&mut inst) {
            return equal;
        }
        if inst.exit.is_some() {
            inst.exit = self.exit(reason);
        }
        self.append(inst)
    }

    pub(super) fn guard(&mut self, condition: V, reason: Reason) {
        if self.ir.bits(condition) != Some(1) {
            self.proof = Some(self.emit_checked(Op::Guard, Repr::Void, &[condition], reason));
        }
    }

    pub(super) fn check(&mut self) {
        if !self.may_guess(Reason::Finalizer) {
            let (address, exit) = (self.ir.int(table::RUN_FINALIZERS.address as i64), self.exit(Reason::Raise));
            self.append(Inst { exit, ..Inst::new(Op::Call(&table::RUN_FINALIZERS.callee), Repr::Void, &[address]) });
            self.env.shapes.clear();
        }
        let exit = self.exit(Reason::Attention);
        self.append(Inst { exit, ..Inst::new(Op::Check, Repr::Void, &[]) });
        (self.env.has_dropped, self.env.needs_check) = (false, false);
    }

    pub(super) fn check_if_dropped(&mut self) {
        if self.env.has_dropped || self.env.needs_check {
            self.check();
        }
    }

    pub(super) fn load(&mut self, access: Access, address: &[V]) -> V {
        self.emit_proven(Op::Load(access), access.field.repr(), address)
    }

    pub(super) fn store(&mut self, access: Access, address_and_value: &[V]) {
        self.emit(Op::Store(access), Repr::Void, address_and_value);
    }

    /// Stores an object and drops the one that it replaces.
    pub(super) fn swap(&mut self, access: Access, address_and_value: &[V]) {
        self.emit(Op::Swap(access), Repr::Object, address_and_value);
        self.env.needs_check = true;
    }

    pub(super) fn int_op(&mut self, op: IntOp, a: V, b: V) -> V {
        self.emit(Op::Int(op), Repr::Int, &[a, b])
    }

    pub(super) fn int_op_with(&mut self, op: IntOp, a: V, constant: i64) -> V {
        let constant = self.ir.int(constant);
        self.int_op(op, a, constant)
    }

    pub(super) fn compare(&mut self, cond: Cond, a: V, b: V) -> V {
        let op = if self.ir[a].repr == Repr::Float { Op::CompareFloat(cond) } else { Op::CompareInt(cond) };
        self.emit(op, Repr::Bool, &[a, b])
    }

    pub(super) fn compare_with(&mut self, cond: Cond, a: V, constant: i64) -> V {
        let constant =
            if self.ir[a].repr == Repr::Float { self.ir.float(constant as f64) } else { self.ir.int(constant) };
        self.compare(cond, a, constant)
    }

    pub(super) fn guard_that(&mut self, cond: Cond, a: V, constant: i64, reason: Reason) {
        let holds = self.compare_with(cond, a, constant);
        self.guard(holds, reason);
    }

    pub(super) fn not(&mut self, condition: V) -> V {
        self.emit(Op::Not, Repr::Bool, &[condition])
    }

    pub(super) fn select(&mut self, condition: V, yes: V, no: V) -> V {
        self.emit(Op::Select, self.ir[yes].repr, &[condition, yes, no])
    }

    /// The object must stay alive for as long as the unit is valid.
    pub(super) fn constant(&mut self, object: &Value) -> V {
        if let Some(number) = object.as_small() {
            self.ir.int(number)
        } else if let Some(number) = object.as_immediate_float() {
            self.ir.float(number)
        } else if let Some(truth) = object.as_bool() {
            self.ir.bool(truth)
        } else {
            let is_counted = object.header().is_some_and(|header| !header.is_immortal());
            self.ir.constant(if is_counted { Op::Known(object.word()) } else { Op::Const(object.word()) }, Repr::Object)
        }
    }

    pub(super) fn none(&mut self) -> V {
        self.constant(&Value::none())
    }

    /// The object that a constant stands for.
    pub(super) fn known(&self, value: V) -> Option<Value> {
        let bits = self.ir.bits(value)?;
        match self.ir[value].repr {
            // SAFETY: constants are alive, and nothing dies during a build.
            Repr::Object => (bits != 0).then(|| unsafe { Borrowed::from_word(bits) }.to_value()),
            Repr::Int => Some((bits as i64).into()),
            Repr::Float => Some(f64::from_bits(bits).into()),
            Repr::Bool | Repr::Void => Some((bits != 0).into()),
        }
    }

    /// The number or truth value inside an object, if the path has one at hand, or else the value itself.
    pub(super) fn unboxed(&self, value: V) -> V {
        self.unboxed_in(&self.env, value)
    }

    pub(super) fn unboxed_in(&self, env: &Env, value: V) -> V {
        match self.ir[value].op {
            Op::TagInt | Op::TagFloat | Op::BoxInt | Op::BoxFloat | Op::BoxBool => self.ir[value].args[0],
            Op::Immediate => self.ir[value].after.unwrap_or(value),
            _ if self.ir[value].repr != Repr::Object => value,
            _ => match env.facts.iter().rev().find(|(subject, _)| *subject == value) {
                Some(&(_, Fact::Number(number))) => number,
                _ => value,
            },
        }
    }

    /// A part of a fresh object, as the program sees it.
    pub(super) fn part(&mut self, object: V, position: usize) -> Option<V> {
        let part = self.ir[object].args[position];
        if self.ir[part].repr == Repr::Object && self.ir[part].op.is_constant() {
            return self.known(part).map(|object| self.constant(&object));
        }
        Some(self.unboxed(part))
    }

    pub(super) fn object(&mut self, value: V) -> V {
        if matches!(self.ir[value].op, Op::Argument(_)) && self.unboxed(value) == value {
            return value;
        }
        let (value, may_tag) = (self.unboxed(value), !self.scope().tier.boxes_numbers());
        match self.ir[value].repr {
            Repr::Int if may_tag => self.emit_checked(Op::TagInt, Repr::Object, &[value], Reason::Tag),
            Repr::Int => self.emit(Op::BoxInt, Repr::Object, &[value]),
            Repr::Float => self.emit_checked(
                if may_tag { Op::TagFloat } else { Op::BoxFloat },
                Repr::Object,
                &[value],
                Reason::Tag,
            ),
            Repr::Bool => match self.ir.bits(value) {
                Some(bits) => self.ir.constant(Op::Const(Value::bool(bits != 0).word()), Repr::Object),
                None => self.emit(Op::BoxBool, Repr::Object, &[value]),
            },
            Repr::Object | Repr::Void => value,
        }
    }

    pub(super) fn object_or_empty(&mut self, value: Option<V>) -> V {
        match value {
            Some(value) => self.object(value),
            None => self.ir.constant(Op::Const(0), Repr::Object),
        }
    }

    pub(super) fn objects(&mut self, values: &[V]) -> Operands {
        values.iter().map(|&value| self.object(value)).collect()
    }

    /// Guards that an object is an immediate of one kind, and gives its number.
    pub(super) fn untag(&mut self, value: V, repr: Repr, reason: Reason) -> V {
        if self.ir[self.unboxed(value)].repr == repr {
            return self.unboxed(value);
        }
        let object = self.object(value);
        let number =
            self.emit_checked(if repr == Repr::Int { Op::UntagInt } else { Op::UntagFloat }, repr, &[object], reason);
        self.learn(object, Fact::Number(number));
        number
    }

    /// Guards that a value is an int, counting a truth value that is at hand as one.
    pub(super) fn int(&mut self, value: V) -> V {
        match self.unboxed(value) {
            truth if self.ir[truth].repr == Repr::Bool => self.emit(Op::BoolToInt, Repr::Int, &[truth]),
            _ => self.untag(value, Repr::Int, Reason::Type),
        }
    }

    /// Whether an object is an immediate int.
    pub(super) fn is_int(&mut self, value: V) -> V {
        match self.ir[self.unboxed(value)].repr {
            Repr::Object => {
                let bit = self.int_op_with(IntOp::And, value, tag::INT as i64);
                self.compare_with(Cond::Ne, bit, 0)
            }
            repr => self.ir.bool(repr != Repr::Float),
        }
    }

    /// The exact class of a value, if this path knows it, and the guard that showed it.
    pub(super) fn class_in(&self, env: &Env, value: V) -> Option<(NonNull<Type>, Option<V>)> {
        let inst = &self.ir[self.unboxed_in(env, value)];
        let class = match (inst.repr, inst.op) {
            _ if self.maybe_empty.contains(&value) && inst.repr == Repr::Float => return None,
            (Repr::Int, _) => Int::static_type().into(),
            (Repr::Float, _) => Float::static_type().into(),
            (Repr::Bool, _) => Bool::static_type().into(),
            (_, Op::Const(_) | Op::Known(_)) => self.known(value)?.class().into(),
            (_, Op::New(_)) => self.known(inst.args[0])?.downcast::<Type>()?.into(),
            _ => {
                return env.facts.iter().rev().find_map(|&(subject, fact)| match fact {
                    Fact::Class(class, proof) if subject == value => Some((class, proof)),
                    _ => None,
                });
            }
        };
        Some((class, None))
    }

    pub(super) fn class_of(&self, value: V) -> Option<Ref<Type>> {
        // SAFETY: nothing dies during a build.
        self.class_in(&self.env, value).map(|(class, _)| unsafe { class.as_ref() }.to_ref())
    }

    /// Whether a word is one of some constants. Equal sets give equal tests.
    pub(super) fn one_of(&mut self, word: V, choices: impl Iterator<Item = i64>) -> V {
        let mut operands: Operands = choices.map(|choice| self.ir.int(choice)).collect();
        if operands.is_empty() {
            return self.ir.bool(false);
        }
        operands.sort_unstable();
        operands.dedup();
        operands.insert(0, word);
        self.emit(Op::OneOf, Repr::Bool, &operands)
    }

    /// Whether a value's class is one of `classes`. An immediate exits.
    pub(super) fn has_class(&mut self, value: V, classes: &[&Type]) -> V {
        classes.iter().for_each(|class| self.depend_on(Subject::class(class, None)));
        if let Some((known, proof)) = self.class_in(&self.env, value) {
            self.proof = proof;
            return self.ir.bool(classes.iter().any(|&class| known == class.into()));
        }
        let low_bits = self.int_op_with(IntOp::And, value, tag::MASK as i64);
        self.guard_that(Cond::Eq, low_bits, 0, Reason::Type);
        let actual = self.load(CLASS, &[value]);
        self.one_of(actual, classes.iter().map(|&class| address_of(class)))
    }

    /// Builds one of several cases, for a value of one of these classes.
    pub(super) fn classes_case(&mut self, value: V, classes: &[&Type], is_last: bool, arm: impl FnOnce(&mut Self)) {
        if self.block.is_some() {
            let matches = self.has_class(value, classes);
            self.case(matches, is_last, arm);
        }
    }

    pub(super) fn class_case(&mut self, value: V, class: &Type, is_last: bool, arm: impl FnOnce(&mut Self)) {
        self.classes_case(value, &[class], is_last, |this| {
            this.note_class(value, class);
            arm(this);
        });
    }

    pub(super) fn guard_class(&mut self, value: V, class: &Type) {
        self.class_case(value, class, true, |_| {});
    }

    pub(super) fn note_class(&mut self, value: V, class: &Type) {
        if self.class_in(&self.env, value).is_none() {
            self.learn(value, Fact::Class(class.into(), self.proof));
        }
    }

    /// Calls an intrinsic, first boxing whatever it takes as an object. One that can run Python takes the current
    /// instruction's inputs, so no guard may follow it.
    pub(super) fn call(&mut self, intrinsic: &'static Intrinsic, args: &[V]) -> V {
        let mut operands = Operands::from_slice(&[self.ir.int(intrinsic.address as i64)]);
        for (position, &arg) in args.iter().enumerate() {
            let kind = intrinsic.params[position.min(intrinsic.params.len() - 1)];
            operands.push(if matches!(kind, Kind::Int | Kind::Float | Kind::Real | Kind::Bool) {
                arg
            } else {
                self.object(arg)
            });
        }
        let result = self.call_address(&intrinsic.callee, &operands);
        if let Kind::Class(class) = intrinsic.result {
            self.learn(result, Fact::Class(class.get().into(), None));
        }
        result
    }

    pub(super) fn call_address(&mut self, callee: &'static taipan_ir::Callee, operands: &[V]) -> V {
        self.call_giving(callee, operands, 0)
    }

    /// `given` has a bit for each operand in the callee's array whose reference passes to it.
    pub(super) fn call_giving(&mut self, callee: &'static taipan_ir::Callee, operands: &[V], given: u64) -> V {
        let mut inst = Inst { after: self.proof, ..Inst::new(Op::Call(callee), callee.returns.repr(), operands) };
        let mut handler = None;
        if self.unwinding.is_some() && !callee.effects.is_removable() && !callee.effects.can_decline() {
            // A handler may have no effects, so it gets no further.
            let never = self.ir.bool(false);
            self.guard(never, Reason::Raise);
            return self
                .ir
                .constant(Op::Const(if inst.repr == Repr::Object { Value::none().word() } else { 0 }), inst.repr);
        } else if callee.effects.runs_python() {
            self.check_if_dropped();
            self.take_inputs();
            self.record_progress();
            // The callee only borrows these, and may rebind whatever keeps them alive.
            let constants: Operands =
                operands.iter().copied().filter(|&operand| matches!(self.ir[operand].op, Op::Known(_))).collect();
            let exit = Exit::new(self.capture(&constants), Reason::Raise as u8);
            handler =
                (callee.returns == Returns::Owned).then(|| self.handler_for_call()).flatten().zip(Some(exit.clone()));
            inst.exit = Some(Exit { is_caught: handler.is_some(), ..exit });
            self.env.needs_check = true;
            self.env.shapes.clear();
            let listed = inst.args.iter_mut().skip(1 + callee.array_from.map_or(0, usize::from));
            for (operand, _) in listed.zip(0..u64::BITS).filter(|(_, position)| given >> position & 1 != 0) {
                *operand = self.emit(Op::Give, Repr::Int, &[*operand]);
            }
        } else if callee.effects.can_throw() {
            inst.exit = self.exit(Reason::Raise);
        } else if callee.effects.can_decline() {
            inst.exit = self.exit(Reason::Range);
        }
        let result = self.append(inst);
        handler.into_iter().for_each(|(handler, exit)| self.catch_from_call(result, handler, exit));
        result
    }

    pub(super) fn second_result(&mut self) -> V {
        let address = self.ir.int(address_of(&*crate::helpers::operations::SECOND_RESULT));
        let flag = self.load(Access::new(Field::U8, 0, taipan_ir::Regions::OTHER), &[address]);
        self.compare_with(Cond::Ne, flag, 0)
    }

    /// Completes the current instruction with a call, whose result, if any, is the instruction's.
    pub(super) fn finish_with(&mut self, intrinsic: &'static Intrinsic, args: &[V]) {
        let result = self.call(intrinsic, args);
        let result = if self.ir[result].repr == Repr::Void { self.none() } else { result };
        self.finish(Some(result));
    }
}
