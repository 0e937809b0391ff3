//! Numbers.

use taipan_ir::{FloatOp, IntOp, Value};

use super::assembler::{Flag, Operand, RAX, RCX, RDX, Reg, SCRATCH};
use super::lower::Lowering;
use crate::division::reciprocal;
use crate::machine::{Arithmetic, Places};

impl Lowering<'_> {
    /// The register that becomes the result, with the left operand in it, and the right operand.
    fn two_operands(&mut self, x: Value, y: Value, commutes: bool) -> (Reg, Operand) {
        let is_spent = |value: Value| self.registers.of(value).is_some() && !self.registers.outlives(value);
        let swaps = commutes && !is_spent(x) && (is_spent(y) || self.function.bits(x).is_some());
        let (x, y) = if swaps { (y, x) } else { (x, y) };
        let right = self.operand(y);
        (self.consume(x), right)
    }

    fn shift(&mut self, op: IntOp, x: Value, y: Value) -> Reg {
        let count = self.function.bits(y).map(|count| count as u32);
        if count.is_none() {
            self.claim(RCX.bit());
            self.code.copy(RCX, self.place_of(y));
        }
        let result = self.consume(x);
        if op == IntOp::Shl {
            self.code.shift_left(result, count);
        } else {
            self.code.shift_right(result, count);
        }
        result
    }

    /// For a negative `x`, the floor of `x / y` is `!(!x / y)`, so one unsigned division serves both signs.
    fn divide(&mut self, op: IntOp, x: Value, y: Value) -> Reg {
        self.claim(RAX.bit() | RDX.bit());
        let (dividend, may_be_negative) = (self.register(x), self.function[x].range.min < 0);
        self.code.copy(RAX, dividend);
        if may_be_negative {
            self.code.copy(SCRATCH, dividend);
            self.code.shift_right(SCRATCH, Some(63));
            self.code.xor(RAX, SCRATCH);
        }
        let result = match self.function.bits(y).and_then(reciprocal) {
            Some((multiplier, shift)) => {
                self.code.copy(RDX, multiplier as i64);
                self.code.multiply_wide(RDX);
                self.code.shift_right_unsigned(RDX, Some(shift));
                RDX
            }
            None => {
                let divisor = self.register(y);
                self.code.divide(divisor);
                RAX
            }
        };
        if may_be_negative {
            self.code.xor(result, SCRATCH);
        }
        if op == IntOp::Mod {
            self.code.multiply(result, self.place_of(y));
            self.code.negate(result);
            self.code.add(result, dividend);
        }
        result
    }
}

impl Arithmetic for Lowering<'_> {
    fn int(&mut self, op: IntOp, x: Value, y: Value) -> Reg {
        match op {
            IntOp::FloorDiv | IntOp::Mod => return self.divide(op, x, y),
            IntOp::Shl | IntOp::Sar => return self.shift(op, x, y),
            _ => {}
        }
        let (result, right) = self.two_operands(x, y, op != IntOp::Sub);
        match op {
            IntOp::Add => self.code.add(result, right),
            IntOp::Sub => self.code.subtract(result, right),
            IntOp::Mul => self.code.multiply(result, right),
            IntOp::And => self.code.and(result, right),
            IntOp::Or => self.code.or(result, right),
            IntOp::Xor => self.code.xor(result, right),
            _ => unreachable!("{op:?} needs particular registers"),
        }
        result
    }

    fn checked(&mut self, op: IntOp, x: Value, y: Value) -> (Reg, Flag) {
        (self.int(op, x, y), Flag::Overflow)
    }

    fn float(&mut self, op: FloatOp, x: Value, y: Value) -> Reg {
        let (result, right) = self.two_operands(x, y, matches!(op, FloatOp::Add | FloatOp::Mul));
        match op {
            FloatOp::Add => self.code.add_floats(result, right),
            FloatOp::Sub => self.code.subtract_floats(result, right),
            FloatOp::Mul => self.code.multiply_floats(result, right),
            FloatOp::Div => self.code.divide_floats(result, right),
            FloatOp::Neg => self.code.xor_float_bits(result, i64::MIN.into()),
            FloatOp::Abs => self.code.and_float_bits(result, i64::MAX.into()),
            FloatOp::Sqrt => self.code.square_root(result, result.into()),
            FloatOp::Floor => self.code.round_down(result, result.into()),
        }
        result
    }

    fn add(&mut self, to: impl Into<Operand>, amount: i64) {
        self.code.add(to, amount);
    }

    fn halve(&mut self, word: Reg) {
        self.code.shift_right(word, Some(1));
    }

    fn rotate_left(&mut self, word: Reg, count: u32) {
        self.code.rotate_left(word, Some(count));
    }

    fn double(&mut self, to: Reg, word: Reg, plus: i32) {
        self.code.address_of(to, Operand::Indexed { base: word, index: word, shift: 0, offset: plus });
    }

    fn double_checked(&mut self, to: Reg, word: Reg, plus: i32) -> Flag {
        self.code.copy(to, word);
        self.code.add(to, to);
        self.double(to, word, plus);
        Flag::Overflow
    }

    fn int_to_float(&mut self, to: Reg, word: Reg) {
        self.code.int_to_float(to, word);
    }

    fn float_to_int(&mut self, to: Reg, float: Reg) -> Flag {
        self.code.float_to_int(to, float);
        // A failure gives `i64::MIN`, and only that overflows.
        self.code.compare(to, 1);
        Flag::Overflow
    }
}
