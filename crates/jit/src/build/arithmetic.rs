//! Unary and binary operators.

use taipan_bytecode::BinaryOp;
use taipan_core::prelude::*;
use taipan_ir::{Cond, FloatOp, IntOp, Op, Range, Repr};
use taipan_regcode::{self as regcode, Operand};

use super::view::{Case, Numeric, View};
use super::{Builder, V};
use crate::reason::Reason;
use crate::table;

/// The special methods of an operator: plain, reflected and in place.
pub fn method_names(op: BinaryOp) -> [Ref<Str>; 3] {
    use BinaryOp::*;
    let stem = match op.plain() {
        Add => "add",
        Subtract => "sub",
        Multiply => "mul",
        TrueDivide => "truediv",
        FloorDivide => "floordiv",
        Remainder => "mod",
        Power => "pow",
        Lshift => "lshift",
        Rshift => "rshift",
        And => "and",
        Or => "or",
        Xor => "xor",
        _ => "matmul",
    };
    ["", "r", "i"].map(|prefix| Str::interned(&format!("__{prefix}{stem}__")))
}

impl Builder<'_> {
    pub(super) fn binary(&mut self, op: BinaryOp, a: V, b: V) {
        let (a, b, plain) = (self.unbox_if_truth(0, a), self.unbox_if_truth(1, b), op.plain());
        let views = [self.numeric_view(0, a), self.numeric_view(1, b)];
        let are_truths = [a, b].iter().all(|&operand| self.ir[self.unboxed(operand)].repr == Repr::Bool);
        let gives_truth = are_truths && matches!(plain, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
        self.numeric_cases(
            [a, b],
            &views,
            [self.has_int_form(plain, b), self.has_float_form(plain)],
            |this, [a, b]| {
                let result = if this.ir[a].repr == Repr::Int {
                    this.int_binary(plain, a, b)
                } else {
                    this.float_binary(plain, a, b)
                };
                let result = if gives_truth { this.compare_with(Cond::Ne, result, 0) } else { result };
                this.finish(Some(result));
            },
        );
        if self.block.is_some()
            && !self.append_to_string(op, [a, b], &views)
            && !self.inline_operator(op, [a, b], &views)
        {
            let op = self.ir.int(op as i64);
            // C may reuse an operand that dies here, and its destructor is better run inside the call.
            let is_from_c = |case: &Case| case.class.has_flag(taipan_core::types::flags::FOREIGN);
            let given = if views.iter().any(|view| view.cases.iter().any(is_from_c)) { self.dying(&[a, b]) } else { 0 };
            if given == 0 {
                return self.finish_with(&table::BINARY_OPERATION, &[op, a, b]);
            }
            let [address, bits] = [table::BINARY_GIVING.address as i64, given as i64].map(|word| self.ir.int(word));
            let operands = [address, op, bits, self.object(a), self.object(b)];
            let result = self.call_giving(&table::BINARY_GIVING.callee, &operands, given);
            self.finish(Some(result));
        }
    }

    /// Builds `arm` with both operands as ints and with both as floats, as far as each is `allowed` and has been seen.
    /// The path goes on if the operands may be something else.
    pub(super) fn numeric_cases(
        &mut self,
        [a, b]: [V; 2],
        views: &[View; 2],
        allowed: [bool; 2],
        mut arm: impl FnMut(&mut Self, [V; 2]),
    ) {
        let (Some(left), Some(right)) = (views[0].numbers(), views[1].numbers()) else { return };
        let has_ints = left != Numeric::Float && right != Numeric::Float;
        let has_floats = left != Numeric::Int || right != Numeric::Int;
        let is_closed =
            !views.iter().any(View::has_objects) && (allowed[0] || !has_ints) && (allowed[1] || !has_floats);
        let mut on_ints = |this: &mut Self| {
            let ints = [this.int(a), this.int(b)];
            arm(this, ints);
        };
        if has_ints && allowed[0] {
            if is_closed && !has_floats {
                return on_ints(self);
            }
            let both = self.are_ints(a, b);
            self.when(both, on_ints);
        }
        if is_closed && self.block.is_some() {
            let floats = [self.float(a, &views[0]), self.float(b, &views[1])];
            arm(self, floats);
        }
    }

    fn are_ints(&mut self, a: V, b: V) -> V {
        if [a, b].iter().all(|&operand| self.ir[self.unboxed(operand)].repr == Repr::Object) {
            let common_bits = self.int_op(IntOp::And, a, b);
            let bit = self.int_op_with(IntOp::And, common_bits, taipan_layout::tag::INT as i64);
            return self.compare_with(Cond::Ne, bit, 0);
        }
        let (a, b) = (self.is_int(a), self.is_int(b));
        let (known, other) = if self.ir.bits(a).is_some() { (a, b) } else { (b, a) };
        if self.ir.bits(known) == Some(0) { known } else { other }
    }

    fn has_int_form(&self, op: BinaryOp, b: V) -> bool {
        use BinaryOp::*;
        match op {
            And | Or | Xor => true,
            Add | Subtract | Multiply => self.may_guess(Reason::Overflow),
            FloorDivide | Remainder | TrueDivide | Rshift => self.may_guess(Reason::Range),
            Lshift => self.may_guess(Reason::Overflow) && self.may_guess(Reason::Range),
            Power => {
                self.may_guess(Reason::Overflow)
                    && self.ir[b].repr == Repr::Int
                    && matches!(self.ir.bits(b), Some(2..=4))
            }
            _ => false,
        }
    }

    fn has_float_form(&self, op: BinaryOp) -> bool {
        use BinaryOp::*;
        // A NaN exits whenever it is boxed, so code that keeps making them is better off with the generic operation.
        let is_tame = self.scope().tier.tag_failures() < 3;
        is_tame
            && (matches!(op, Add | Subtract | Multiply)
                || matches!(op, TrueDivide | FloorDivide | Remainder | Power) && self.may_guess(Reason::Range))
    }

    pub(super) fn checked(&mut self, op: IntOp, a: V, b: V) -> V {
        self.emit_checked(Op::Checked(op), Repr::Int, &[a, b], Reason::Overflow)
    }

    pub(super) fn int_binary(&mut self, op: BinaryOp, a: V, b: V) -> V {
        match op {
            BinaryOp::Add => self.checked(IntOp::Add, a, b),
            BinaryOp::Subtract => self.checked(IntOp::Sub, a, b),
            BinaryOp::Multiply => self.checked(IntOp::Mul, a, b),
            BinaryOp::And => self.int_op(IntOp::And, a, b),
            BinaryOp::Or => self.int_op(IntOp::Or, a, b),
            BinaryOp::Xor => self.int_op(IntOp::Xor, a, b),
            BinaryOp::FloorDivide | BinaryOp::Remainder => {
                self.guard_that(Cond::Gt, b, 0, Reason::Range);
                self.emit_proven(
                    Op::Int(if op == BinaryOp::Remainder { IntOp::Mod } else { IntOp::FloorDiv }),
                    Repr::Int,
                    &[a, b],
                )
            }
            BinaryOp::TrueDivide => {
                let (a, b) = (self.exact_float(a), self.exact_float(b));
                self.float_binary(op, a, b)
            }
            BinaryOp::Rshift => {
                self.guard_that(Cond::Below, b, 64, Reason::Range);
                self.int_op(IntOp::Sar, a, b)
            }
            BinaryOp::Lshift => {
                self.guard_that(Cond::Below, b, 63, Reason::Range);
                let one = self.ir.int(1);
                let factor = self.int_op(IntOp::Shl, one, b);
                self.checked(IntOp::Mul, a, factor)
            }
            _ => (1..self.ir.bits(b).expect("the exponent is constant"))
                .fold(a, |power, _| self.checked(IntOp::Mul, power, a)),
        }
    }

    /// Guards that an int loses nothing as a float, and converts it.
    pub(super) fn exact_float(&mut self, int: V) -> V {
        let shifted = self.int_op_with(IntOp::Add, int, Range::EXACT.max);
        self.guard_that(Cond::Below, shifted, 2 * Range::EXACT.max + 1, Reason::Range);
        self.emit(Op::IntToFloat, Repr::Float, &[int])
    }

    pub(super) fn float_op(&mut self, op: FloatOp, operands: &[V]) -> V {
        self.emit(Op::Float(op), Repr::Float, operands)
    }

    fn float_binary(&mut self, op: BinaryOp, a: V, b: V) -> V {
        if matches!(op, BinaryOp::TrueDivide | BinaryOp::FloorDivide | BinaryOp::Remainder) {
            self.guard_that(Cond::Ne, b, 0, Reason::Range);
        }
        match op {
            BinaryOp::Add => self.float_op(FloatOp::Add, &[a, b]),
            BinaryOp::Subtract => self.float_op(FloatOp::Sub, &[a, b]),
            BinaryOp::Multiply => self.float_op(FloatOp::Mul, &[a, b]),
            BinaryOp::TrueDivide => self.float_op(FloatOp::Div, &[a, b]),
            BinaryOp::FloorDivide => self.call(&table::FLOAT_FLOOR_DIVIDE, &[a, b]),
            BinaryOp::Remainder => self.call(&table::FLOAT_REMAINDER, &[a, b]),
            _ => {
                let is_square = self.ir.bits(b) == Some(2f64.to_bits());
                let power = if is_square {
                    self.float_op(FloatOp::Mul, &[a, a])
                } else {
                    self.call(&table::FLOAT_POWER, &[a, b])
                };
                self.guard_finite(power)
            }
        }
    }

    /// Wherever Python raises an error or gives a complex number, C gives an infinity or a NaN.
    pub(super) fn guard_finite(&mut self, number: V) -> V {
        let (magnitude, infinity) = (self.float_op(FloatOp::Abs, &[number]), self.ir.float(f64::INFINITY));
        let is_finite = self.compare(Cond::Lt, magnitude, infinity);
        self.guard(is_finite, Reason::Range);
        number
    }

    /// `text += tail` hands over the variable's reference, so that the string can grow in place.
    fn append_to_string(&mut self, op: BinaryOp, [text, tail]: [V; 2], views: &[View; 2]) -> bool {
        if op.plain() != BinaryOp::Add || !views.iter().all(View::is_exactly::<Str>) {
            return false;
        }
        self.guard_class(text, Str::static_type());
        self.guard_class(tail, Str::static_type());
        if let regcode::Op::Binary { dst, a: Operand::Borrow(variable), .. } = self.op()
            && dst == variable
        {
            let none = self.none();
            self.set_register(dst, Some(none));
        }
        self.take_inputs();
        self.finish_with(&table::STR_APPEND, &[text, tail]);
        true
    }

    pub(super) fn negate(&mut self, value: V) {
        let view = self.numeric_view(0, value);
        let result = match view.only_numbers() {
            Some(Numeric::Int) if self.may_guess(Reason::Overflow) => {
                let (zero, number) = (self.ir.int(0), self.int(value));
                self.checked(IntOp::Sub, zero, number)
            }
            Some(Numeric::Float) => {
                let number = self.float(value, &view);
                self.float_op(FloatOp::Neg, &[number])
            }
            _ if self.call_special(&view, intern!("__neg__"), &[value]) => return,
            _ => self.call(&table::NEGATE, &[value]),
        };
        self.finish(Some(result));
    }

    pub(super) fn invert(&mut self, value: V) {
        if !self.view(0, value).is_int() {
            return self.finish_with(&table::INVERT, &[value]);
        }
        let number = self.int(value);
        let result = self.int_op_with(IntOp::Xor, number, -1);
        self.finish(Some(result));
    }

    /// `+value` for a number, which is that number.
    pub(super) fn positive(&mut self, value: V) -> Option<V> {
        let view = self.view(0, value);
        match view.only_numbers()? {
            Numeric::Int => Some(self.int(value)),
            Numeric::Float => {
                self.float(value, &view);
                Some(value)
            }
            Numeric::Either => None,
        }
    }
}
