//! Numbers and comparisons.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use taipan_ir::{Cond, FloatOp, IntOp, Op, Value};

use super::lower::Lowering;
use super::places::{Flag, Operand, Reg};
use crate::division::reciprocal;
use crate::machine::{Arithmetic, Tests};

impl Lowering<'_> {
    /// For a negative `x`, the floor of `x / y` is `!(!x / y)`, so one unsigned division serves both signs.
    fn floor_divide(&mut self, x: clif::Value, y: Value) -> clif::Value {
        let sign = self.cursor.ins().sshr_imm_u(x, 63);
        let magnitude = self.cursor.ins().bxor(x, sign);
        let quotient = match self.job.function.bits(y).and_then(reciprocal) {
            Some((multiplier, shift)) => {
                let multiplier = self.read(multiplier as i64);
                let high = self.cursor.ins().umulhi(magnitude, multiplier);
                self.cursor.ins().ushr_imm_u(high, i64::from(shift))
            }
            None => {
                let y = self.value(y);
                self.cursor.ins().udiv(magnitude, y)
            }
        };
        self.cursor.ins().bxor(quotient, sign)
    }

    fn update(&mut self, place: impl Into<Operand>, change: impl FnOnce(&mut Self, clif::Value) -> clif::Value) {
        let place = place.into();
        let old = self.read(place);
        let new = change(self, old);
        self.write(place, new);
    }

    fn choose(&mut self, condition: Value, yes: clif::Value, no: clif::Value) -> Reg {
        let condition = self.value(condition);
        let chosen = self.cursor.ins().select(condition, yes, no);
        self.holding(chosen)
    }
}

impl Arithmetic for Lowering<'_> {
    fn int(&mut self, op: IntOp, left: Value, right: Value) -> Reg {
        let (x, y) = (self.value(left), self.value(right));
        let ins = self.cursor.ins();
        let result = match op {
            IntOp::Add => ins.iadd(x, y),
            IntOp::Sub => ins.isub(x, y),
            IntOp::Mul => ins.imul(x, y),
            IntOp::And => ins.band(x, y),
            IntOp::Or => ins.bor(x, y),
            IntOp::Xor => ins.bxor(x, y),
            IntOp::Shl => ins.ishl(x, y),
            IntOp::Sar => ins.sshr(x, y),
            IntOp::FloorDiv => self.floor_divide(x, right),
            IntOp::Mod => {
                let quotient = self.floor_divide(x, right);
                let multiple = self.cursor.ins().imul(quotient, y);
                self.cursor.ins().isub(x, multiple)
            }
        };
        self.holding(result)
    }

    fn checked(&mut self, op: IntOp, x: Value, y: Value) -> (Reg, Flag) {
        let (x, y) = (self.value(x), self.value(y));
        let (result, has_overflowed) = match op {
            IntOp::Add => self.cursor.ins().sadd_overflow(x, y),
            IntOp::Sub => self.cursor.ins().ssub_overflow(x, y),
            IntOp::Mul => self.cursor.ins().smul_overflow(x, y),
            _ => unreachable!("{op:?} has no checked form"),
        };
        (self.holding(result), has_overflowed.into())
    }

    fn float(&mut self, op: FloatOp, x: Value, y: Value) -> Reg {
        let (x, y) = (self.value(x), self.value(y));
        let ins = self.cursor.ins();
        let result = match op {
            FloatOp::Add => ins.fadd(x, y),
            FloatOp::Sub => ins.fsub(x, y),
            FloatOp::Mul => ins.fmul(x, y),
            FloatOp::Div => ins.fdiv(x, y),
            FloatOp::Neg => ins.fneg(x),
            FloatOp::Abs => ins.fabs(x),
            FloatOp::Sqrt => ins.sqrt(x),
            FloatOp::Floor => ins.floor(x),
        };
        self.holding(result)
    }

    fn add(&mut self, to: impl Into<Operand>, amount: i64) {
        self.update(to, |this, old| this.cursor.ins().iadd_imm_s(old, amount));
    }

    fn halve(&mut self, word: Reg) {
        self.update(word, |this, old| this.cursor.ins().sshr_imm_u(old, 1));
    }

    fn rotate_left(&mut self, word: Reg, count: u32) {
        self.update(word, |this, old| this.cursor.ins().rotl_imm_u(old, i64::from(count)));
    }

    fn double(&mut self, to: Reg, word: Reg, plus: i32) {
        let word = self.read(word);
        let doubled = self.cursor.ins().iadd(word, word);
        self.write(to, doubled);
        self.add(to, plus.into());
    }

    fn double_checked(&mut self, to: Reg, word: Reg, plus: i32) -> Flag {
        let word = self.read(word);
        let (doubled, has_overflowed) = self.cursor.ins().sadd_overflow(word, word);
        self.write(to, doubled);
        self.add(to, plus.into());
        has_overflowed.into()
    }

    fn int_to_float(&mut self, to: Reg, word: Reg) {
        let word = self.read(word);
        let float = self.cursor.ins().fcvt_from_sint(F64, word);
        self.write(to, float);
    }

    fn float_to_int(&mut self, to: Reg, float: Reg) -> Flag {
        let float = self.read(float);
        let truncated = self.cursor.ins().fcvt_to_sint_sat(I64, float);
        self.write(to, truncated);
        let (magnitude, limit) = (self.cursor.ins().fabs(float), self.cursor.ins().f64const(-(i64::MIN as f64)));
        !Flag::from(self.cursor.ins().fcmp(FloatCC::LessThan, magnitude, limit))
    }
}

impl Tests for Lowering<'_> {
    fn compare(&mut self, cond: Cond, a: impl Into<Operand>, b: impl Into<Operand>) -> Flag {
        let (a, b) = (self.read(a), self.read(b));
        self.cursor.ins().icmp(conditions(cond).0, a, b).into()
    }

    fn compare_32(&mut self, cond: Cond, memory: Operand, constant: i32) -> Flag {
        let half = self.read_as(memory, I32);
        self.cursor.ins().icmp_imm_s(conditions(cond).0, half, i64::from(constant)).into()
    }

    fn has_any_bit(&mut self, word: impl Into<Operand>, mask: i32) -> Flag {
        let word = self.read(word);
        self.cursor.ins().band_imm_s(word, i64::from(mask)).into()
    }

    fn is_nan(&mut self, float: Reg) -> Flag {
        let float = self.read(float);
        self.cursor.ins().fcmp(FloatCC::Unordered, float, float).into()
    }

    fn truth(&mut self, condition: Value) -> Reg {
        let inst = &self.job.function[condition];
        let (x, y) = (self.value(inst.args[0]), inst.args.get(1).map(|&y| self.value(y)));
        let truth = match (inst.op, y) {
            (Op::CompareInt(cond), Some(y)) => self.cursor.ins().icmp(conditions(cond).0, x, y),
            (Op::CompareFloat(cond), Some(y)) => self.cursor.ins().fcmp(conditions(cond).1, x, y),
            (Op::Not, None) => self.cursor.ins().icmp_imm_u(IntCC::Equal, x, 0),
            (op, _) => unreachable!("{op:?} is no condition"),
        };
        self.holding(truth)
    }

    fn select(&mut self, condition: Value, yes: Value, no: Value) -> Reg {
        let (yes, no) = (self.value(yes), self.value(no));
        self.choose(condition, yes, no)
    }

    fn select_constant(&mut self, condition: Value, yes: u64, no: u64) -> Reg {
        let (yes, no) = (self.read(yes as i64), self.read(no as i64));
        self.choose(condition, yes, no)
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
