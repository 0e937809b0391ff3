//! Numbers, comparisons, and conversions to and from tagged words.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use taipan_ir::{Cond, FloatOp, IntOp, Op, Range};
use taipan_layout::{float, header, tag};

use super::lower::{Lowering, MEMORY};
use crate::division::reciprocal;

impl Lowering<'_> {
    pub(crate) fn compute(&mut self, op: Op) -> clif::Value {
        let x = self.operand(0);
        match op {
            Op::Int(op) => self.int(op, x),
            Op::Checked(op) => self.checked(op, x),
            Op::Float(op) => self.float(op, x),
            Op::CompareInt(cond) => {
                let y = self.operand(1);
                self.cursor.ins().icmp(conditions(cond).0, x, y)
            }
            Op::CompareFloat(cond) => {
                let y = self.operand(1);
                self.cursor.ins().fcmp(conditions(cond).1, x, y)
            }
            Op::Not => self.cursor.ins().icmp_imm_u(IntCC::Equal, x, 0),
            Op::Select => {
                let (yes, no) = (self.operand(1), self.operand(2));
                self.cursor.ins().select(x, yes, no)
            }
            Op::BoxBool => {
                let (yes, no) = (self.word(self.runtime.true_object), self.word(self.runtime.false_object));
                self.cursor.ins().select(x, yes, no)
            }
            Op::IntToFloat => self.cursor.ins().fcvt_from_sint(F64, x),
            Op::FloatToInt => self.float_to_int(x),
            Op::BoolToInt => self.cursor.ins().uextend(I64, x),
            Op::Immediate | Op::Give => x,
            Op::UntagInt => self.untag_int(x),
            Op::UntagFloat => {
                let is_other = self.is_not_float(x);
                self.exit_if(is_other);
                self.decode_float(x)
            }
            Op::UnboxFloat | Op::UnboxNumber => self.unbox_float(x, op == Op::UnboxNumber),
            Op::TagInt | Op::TagFloat | Op::BoxInt | Op::BoxFloat => self.make_object(op, x),
            _ => unreachable!("{op:?} is not arithmetic"),
        }
    }

    fn int(&mut self, op: IntOp, x: clif::Value) -> clif::Value {
        let y = self.operand(1);
        let ins = self.cursor.ins();
        match op {
            IntOp::Add => ins.iadd(x, y),
            IntOp::Sub => ins.isub(x, y),
            IntOp::Mul => ins.imul(x, y),
            IntOp::And => ins.band(x, y),
            IntOp::Or => ins.bor(x, y),
            IntOp::Xor => ins.bxor(x, y),
            IntOp::Shl => ins.ishl(x, y),
            IntOp::Sar => ins.sshr(x, y),
            IntOp::FloorDiv => self.floor_divide(x, y),
            IntOp::Mod => {
                let quotient = self.floor_divide(x, y);
                let multiple = self.cursor.ins().imul(quotient, y);
                self.cursor.ins().isub(x, multiple)
            }
        }
    }

    /// For a negative `x`, the floor of `x / y` is `!(!x / y)`, so one unsigned division serves both signs.
    fn floor_divide(&mut self, x: clif::Value, y: clif::Value) -> clif::Value {
        let sign = self.cursor.ins().sshr_imm_u(x, 63);
        let magnitude = self.cursor.ins().bxor(x, sign);
        let quotient =
            match self.function.bits(self.function[self.current].args[1]).filter(|&divisor| divisor as i64 > 1) {
                Some(divisor) => {
                    let (multiplier, shift) = reciprocal(divisor);
                    let multiplier = self.word(multiplier);
                    let high = self.cursor.ins().umulhi(magnitude, multiplier);
                    self.cursor.ins().ushr_imm_u(high, i64::from(shift))
                }
                None => self.cursor.ins().udiv(magnitude, y),
            };
        self.cursor.ins().bxor(quotient, sign)
    }

    fn checked(&mut self, op: IntOp, x: clif::Value) -> clif::Value {
        let y = self.operand(1);
        let (result, overflowed) = match op {
            IntOp::Add => self.cursor.ins().sadd_overflow(x, y),
            IntOp::Sub => self.cursor.ins().ssub_overflow(x, y),
            IntOp::Mul => self.cursor.ins().smul_overflow(x, y),
            _ => unreachable!("{op:?} has no checked form"),
        };
        self.exit_if(overflowed);
        result
    }

    fn float(&mut self, op: FloatOp, x: clif::Value) -> clif::Value {
        let y = if self.function[self.current].args.len() == 2 { self.operand(1) } else { x };
        let ins = self.cursor.ins();
        match op {
            FloatOp::Add => ins.fadd(x, y),
            FloatOp::Sub => ins.fsub(x, y),
            FloatOp::Mul => ins.fmul(x, y),
            FloatOp::Div => ins.fdiv(x, y),
            FloatOp::Neg => ins.fneg(x),
            FloatOp::Abs => ins.fabs(x),
            FloatOp::Sqrt => ins.sqrt(x),
            FloatOp::Floor => ins.floor(x),
        }
    }

    fn float_to_int(&mut self, x: clif::Value) -> clif::Value {
        let (magnitude, limit) = (self.cursor.ins().fabs(x), self.cursor.ins().f64const(-(i64::MIN as f64)));
        let fits = self.cursor.ins().fcmp(FloatCC::LessThan, magnitude, limit);
        self.exit_unless(fits);
        self.cursor.ins().fcvt_to_sint(I64, x)
    }

    fn untag_int(&mut self, word: clif::Value) -> clif::Value {
        let is_int = self.cursor.ins().band_imm_u(word, tag::INT as i64);
        self.exit_unless(is_int);
        self.cursor.ins().sshr_imm_u(word, 1)
    }

    fn is_not_float(&mut self, word: clif::Value) -> clif::Value {
        let difference = self.cursor.ins().iadd_imm_s(word, -(tag::FLOAT as i64));
        self.cursor.ins().band_imm_u(difference, tag::MASK as i64)
    }

    fn decode_float(&mut self, word: clif::Value) -> clif::Value {
        let biased = self.cursor.ins().rotr_imm_u(word, i64::from(tag::FLOAT_ROTATION));
        let bits = self.cursor.ins().iadd_imm_s(biased, -(tag::FLOAT_BIAS as i64));
        self.cursor.ins().bitcast(F64, MemFlagsData::new(), bits)
    }

    fn unbox_float(&mut self, word: clif::Value, allows_int: bool) -> clif::Value {
        let ((done, result), other, boxed) = (self.new_join(F64), self.new_block(), self.new_block());
        let is_other = self.is_not_float(word);
        self.jump_if(is_other, other);
        let decoded = self.decode_float(word);
        self.cursor.ins().jump(done, &[decoded.into()]);

        self.start_cold(other);
        let is_int = self.cursor.ins().band_imm_u(word, tag::INT as i64);
        self.jump_unless(is_int, boxed);
        let exit = self.exit();
        if allows_int {
            let number = self.cursor.ins().sshr_imm_u(word, 1);
            let shifted = self.cursor.ins().iadd_imm_s(number, Range::EXACT.max);
            let is_exact = self.cursor.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, shifted, 2 * Range::EXACT.max);
            let converted = self.cursor.ins().fcvt_from_sint(F64, number);
            self.cursor.ins().brif(is_exact, done, &[converted.into()], exit, &[]);
        } else {
            self.cursor.ins().jump(exit, &[]);
        }

        self.start_cold(boxed);
        let class = self.cursor.ins().load(I64, MEMORY, word, header::CLASS as i32);
        let is_float = self.cursor.ins().icmp_imm_u(IntCC::Equal, class, self.runtime.float_type as i64);
        self.jump_unless(is_float, exit);
        let loaded = self.cursor.ins().load(F64, MEMORY, word, float::VALUE as i32);
        self.cursor.ins().jump(done, &[loaded.into()]);
        self.start(done);
        result
    }

    /// Gives the number's word, and a condition that is not zero if the number does not fit it.
    fn encode(&mut self, number: clif::Value, is_int: bool) -> (clif::Value, clif::Value) {
        if is_int {
            let (doubled, overflowed) = self.cursor.ins().sadd_overflow(number, number);
            return (self.cursor.ins().bor_imm_u(doubled, tag::INT as i64), overflowed);
        }
        let is_nan = self.cursor.ins().fcmp(FloatCC::Unordered, number, number);
        self.exit_if(is_nan);
        let bits = self.cursor.ins().bitcast(I64, MemFlagsData::new(), number);
        let biased = self.cursor.ins().iadd_imm_s(bits, tag::FLOAT_BIAS as i64);
        let word = self.cursor.ins().rotl_imm_u(biased, i64::from(tag::FLOAT_ROTATION));
        (word, self.is_not_float(word))
    }

    fn make_object(&mut self, op: Op, number: clif::Value) -> clif::Value {
        if op == Op::TagInt && self.function[self.current].exit.is_none() {
            let doubled = self.cursor.ins().iadd(number, number);
            return self.cursor.ins().iadd_imm_u(doubled, tag::INT as i64);
        }
        let (word, needs_box) = self.encode(number, matches!(op, Op::TagInt | Op::BoxInt));
        if matches!(op, Op::TagInt | Op::TagFloat) {
            self.exit_if(needs_box);
            return word;
        }
        let ((done, result), slow) = (self.new_join(I64), self.new_block());
        self.cursor.ins().brif(needs_box, slow, &[], done, &[word.into()]);
        self.start_cold(slow);
        let boxed =
            self.call_runtime(if op == Op::BoxInt { self.runtime.box_int } else { self.runtime.box_float }, &[number]);
        self.cursor.ins().jump(done, &[boxed.into()]);
        self.start(done);
        result
    }
}

fn conditions(cond: Cond) -> (IntCC, FloatCC) {
    match cond {
        Cond::Eq => (IntCC::Equal, FloatCC::Equal),
        Cond::Ne => (IntCC::NotEqual, FloatCC::NotEqual),
        Cond::Lt => (IntCC::SignedLessThan, FloatCC::LessThan),
        Cond::Le => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        Cond::Gt => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
        Cond::Ge => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
        Cond::Below => (IntCC::UnsignedLessThan, FloatCC::LessThan),
    }
}
