//! Numbers, and conversions to and from tagged words.

use taipan_ir::{FloatOp, IntOp, Op, Range, Repr, Value};
use taipan_layout::{float, header, tag};

use super::assembler::{Flag, Operand, RAX, RCX, RDI, RDX, Reg, SCRATCH, XMM0};
use super::lower::Lowering;
use crate::division::reciprocal;

impl Lowering<'_> {
    pub fn compute(&mut self, op: Op) -> Reg {
        match (op, &self.args()[..]) {
            (Op::Int(op @ (IntOp::FloorDiv | IntOp::Mod)), &[x, y]) => self.divide(op, x, y),
            (Op::Int(op @ (IntOp::Shl | IntOp::Sar)), &[x, y]) => self.shift(op, x, y),
            (Op::Int(op), &[x, y]) => self.int(op, x, y),
            (Op::Checked(op), &[x, y]) => {
                let result = self.int(op, x, y);
                self.exit_if(Flag::Overflow);
                result
            }
            (Op::Float(op), &[x, y]) => self.float(op, x, y),
            (Op::Float(op), &[x]) => self.float(op, x, x),
            (Op::CompareInt(_) | Op::CompareFloat(_) | Op::Not, _) => self.truth(),
            (Op::Select, &[condition, yes, no]) => self.select(condition, yes, no),
            (Op::BoxBool, &[condition]) => self.box_truth(condition),
            (Op::BoolToInt | Op::Immediate | Op::Give, &[x]) => self.consume(x),
            (Op::IntToFloat, &[x]) => {
                let (x, result) = (self.register(x), self.result(Repr::Float));
                self.code.int_to_float(result, x);
                result
            }
            (Op::FloatToInt, &[x]) => {
                let (x, result) = (self.register(x), self.result(Repr::Int));
                self.code.float_to_int(result, x);
                // Only `i64::MIN` overflows.
                self.code.compare(result, 1);
                self.exit_if(Flag::Overflow);
                result
            }
            (Op::UntagInt, &[x]) => self.untag_int(x),
            (Op::UntagFloat | Op::UnboxFloat | Op::UnboxNumber, &[x]) => self.unbox_float(op, x),
            (Op::TagInt | Op::BoxInt, &[x]) => self.tag_int(op, x),
            (Op::TagFloat | Op::BoxFloat, &[x]) => self.tag_float(x),
            _ => unreachable!("{op:?} is not arithmetic"),
        }
    }

    /// The register that becomes the result, with the left operand in it, and the right operand.
    fn two_operands(&mut self, x: Value, y: Value, commutes: bool) -> (Reg, Operand) {
        let is_spent = |value: Value| self.registers.of(value).is_some() && !self.registers.outlives(value);
        let swaps = commutes && !is_spent(x) && (is_spent(y) || self.function.bits(x).is_some());
        let (x, y) = if swaps { (y, x) } else { (x, y) };
        let right = self.operand(y);
        (self.consume(x), right)
    }

    fn int(&mut self, op: IntOp, x: Value, y: Value) -> Reg {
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

    fn shift(&mut self, op: IntOp, x: Value, y: Value) -> Reg {
        let count = self.function.bits(y).map(|count| count as u32);
        if count.is_none() {
            self.claim(RCX.bit());
            self.code.copy(RCX, self.location(y));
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
        let result = match self.function.bits(y).filter(|&divisor| divisor as i64 > 1).map(reciprocal) {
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
            self.code.multiply(result, self.location(y));
            self.code.negate(result);
            self.code.add(result, dividend);
        }
        result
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

    fn untag_int(&mut self, x: Value) -> Reg {
        let word = self.register(x);
        self.code.test_bits(word, tag::INT as i32);
        self.exit_if(Flag::Equal);
        self.registers.pass_exit();
        let result = self.consume(x);
        self.code.shift_right(result, Some(1));
        result
    }

    /// Sets `Flag::Equal` for an immediate float.
    fn test_for_float(&mut self, word: Reg) {
        self.code.address_of(SCRATCH, word.at(-(tag::FLOAT as i32)));
        self.code.test_bits(SCRATCH, tag::MASK as i32);
    }

    fn unbox_float(&mut self, op: Op, x: Value) -> Reg {
        let (word, bits, result) = (self.register(x), self.temporary(Repr::Int), self.result(Repr::Float));
        let done = self.code.label();
        self.test_for_float(word);
        if op == Op::UntagFloat {
            self.exit_if(Flag::NotEqual);
        } else {
            self.aside_if(Flag::NotEqual, |this| {
                let (exit, boxed) = (this.exit(), this.code.label());
                this.code.test_bits(word, tag::INT as i32);
                this.code.jump_if(Flag::Equal, boxed);
                if op == Op::UnboxNumber {
                    this.code.copy(bits, word);
                    this.code.shift_right(bits, Some(1));
                    this.code.int_to_float(result, bits);
                    this.code.add(bits, Range::EXACT.max);
                    this.code.compare(bits, 2 * Range::EXACT.max);
                    this.code.jump_if(Flag::NotAbove, done);
                }
                this.code.jump(exit);
                this.code.bind(boxed);
                this.code.compare(word.at(header::CLASS as i32), this.runtime.float_type as i64);
                this.code.jump_if(Flag::NotEqual, exit);
                this.code.copy(result, word.at(float::VALUE as i32));
                this.code.jump(done);
            });
        }
        self.code.copy(bits, word);
        self.code.rotate_left(bits, Some(64 - tag::FLOAT_ROTATION));
        self.code.subtract(bits, tag::FLOAT_BIAS as i64);
        self.code.copy(result, bits);
        self.code.bind(done);
        result
    }

    fn tag_int(&mut self, op: Op, x: Value) -> Reg {
        let number = self.register(x);
        let tagged = Operand::Indexed { base: number, index: number, shift: 0, offset: tag::INT as i32 };
        if op == Op::TagInt && self.function[self.current].exit.is_none() {
            let result = self.late_result(Repr::Object);
            self.code.address_of(result, tagged);
            return result;
        }
        let result = self.result(Repr::Object);
        self.code.copy(result, number);
        self.code.add(result, result);
        self.code.address_of(result, tagged);
        self.box_or_exit_if(Flag::Overflow, number, result)
    }

    fn tag_float(&mut self, x: Value) -> Reg {
        let (number, result) = (self.register(x), self.result(Repr::Object));
        self.code.compare_floats(number, number.into());
        self.exit_if(Flag::Unordered);
        self.code.copy(result, number);
        self.code.add(result, tag::FLOAT_BIAS as i64);
        self.code.rotate_left(result, Some(tag::FLOAT_ROTATION));
        self.test_for_float(result);
        self.box_or_exit_if(Flag::NotEqual, number, result)
    }

    /// The flag says that the number does not fit an immediate.
    fn box_or_exit_if(&mut self, flag: Flag, number: Reg, result: Reg) -> Reg {
        let (function, parameter) = match self.function[self.current].op {
            Op::BoxInt => (self.runtime.box_int, RDI),
            Op::BoxFloat => (self.runtime.box_float, XMM0),
            _ => {
                self.exit_if(flag);
                return result;
            }
        };
        let (saved, done) = (self.registers_to_save(false), self.code.label());
        self.aside_if(flag, |this| {
            this.call_saving(saved, function, Some(result), |code, _| code.copy(parameter, number));
            this.code.jump(done);
        });
        self.code.bind(done);
        result
    }
}
