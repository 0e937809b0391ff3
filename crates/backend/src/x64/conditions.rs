//! Truth values. Most exist only in the flags, just before the instruction that uses them.

use taipan_ir::{Cond, Op, Repr, Value};

use super::assembler::{FLOAT_SCRATCH, Flag, Operand, Reg, SCRATCH};
use super::link::Label;
use super::lower::Lowering;
use super::schedule::tested_bits;
use crate::machine::{Data, Places, Tests};

/// The flag that says, after a comparison of integers, that the condition holds.
fn flag_of(cond: Cond) -> Flag {
    match cond {
        Cond::Eq => Flag::Equal,
        Cond::Ne => Flag::NotEqual,
        Cond::Lt => Flag::Less,
        Cond::Le => Flag::NotGreater,
        Cond::Gt => Flag::Greater,
        Cond::Ge => Flag::NotLess,
        Cond::Below => Flag::Below,
    }
}

impl Lowering<'_> {
    fn fused_op(&self, value: Value) -> Option<Op> {
        self.liveness.is_fused[value.index()].then(|| self.function[value].op)
    }

    /// Jumps if the condition has that outcome. `target` is asked once the operands are in their places.
    pub fn jump_on(&mut self, condition: Value, outcome: bool, target: impl FnOnce(&mut Self) -> Label) {
        match (self.fused_op(condition), &self.function[condition].args[..]) {
            (Some(Op::Not), &[opposite]) => self.jump_on(opposite, !outcome, target),
            (Some(Op::OneOf), &[subject, ref choices @ .., last]) => {
                let subject = if choices.is_empty() { self.comparand(subject) } else { self.register(subject).into() };
                let (target, otherwise) = (target(self), self.code.label());
                for &choice in choices {
                    self.code.compare(subject, self.place_of(choice));
                    self.code.jump_if(Flag::Equal, if outcome { target } else { otherwise });
                }
                self.code.compare(subject, self.place_of(last));
                self.code.jump_if(if outcome { Flag::Equal } else { Flag::NotEqual }, target);
                self.code.bind(otherwise);
            }
            _ => {
                let (flag, target) = (self.flag_for(condition), target(self));
                self.code.jump_if(if outcome { flag } else { !flag }, target);
            }
        }
    }

    /// Sets the flags, and gives the one that says that the condition holds.
    fn flag_for(&mut self, condition: Value) -> Flag {
        if self.fused_op(condition).is_some() {
            return self.evaluate(condition);
        }
        let truth = self.comparand(condition);
        self.code.test(truth);
        Flag::NotEqual
    }

    /// A register or memory.
    fn comparand(&mut self, value: Value) -> Operand {
        match self.fused_op(value) {
            Some(Op::Load(access)) => self.address(access, &self.function[value].args),
            // What is tested is mostly used next.
            _ => self.register(value).into(),
        }
    }

    fn evaluate(&mut self, condition: Value) -> Flag {
        match (self.function[condition].op, &self.function[condition].args[..]) {
            (Op::Not, &[opposite]) => !self.flag_for(opposite),
            (Op::CompareFloat(cond), &[a, b]) => self.compare_floats(cond, a, b),
            (Op::CompareInt(cond), &[a, b]) => {
                if let Some((word, mask)) = tested_bits(self.function, condition).filter(|_| self.fused_op(a).is_some())
                {
                    let word = self.register(word);
                    self.code.test_bits(word, mask);
                    return flag_of(cond);
                }
                let (a, b) = (self.comparand(a), self.operand(b));
                self.compare(cond, a, b)
            }
            (op, _) => unreachable!("{op:?} is no condition"),
        }
    }

    /// A NaN sets the flags as if it were both below and equal, so only "above" can be asked directly.
    fn compare_floats(&mut self, cond: Cond, a: Value, b: Value) -> Flag {
        let (a, b) = if matches!(cond, Cond::Gt | Cond::Ge) { (a, b) } else { (b, a) };
        let (left, right) = (self.register(a), self.operand(b));
        let equal = match cond {
            Cond::Eq | Cond::Ne if a != b => {
                self.code.copy(FLOAT_SCRATCH, right);
                self.code.mask_if_floats_equal(FLOAT_SCRATCH, left.into());
                self.code.copy(SCRATCH, FLOAT_SCRATCH);
                self.code.test(SCRATCH);
                Flag::NotEqual
            }
            _ => {
                self.code.compare_floats(left, right);
                Flag::Ordered
            }
        };
        match cond {
            Cond::Eq => equal,
            Cond::Ne => !equal,
            Cond::Le | Cond::Ge => Flag::NotBelow,
            Cond::Lt | Cond::Gt | Cond::Below => Flag::Above,
        }
    }
}

impl Tests for Lowering<'_> {
    fn compare(&mut self, cond: Cond, a: impl Into<Operand>, b: impl Into<Operand>) -> Flag {
        match b.into() {
            Operand::Constant(0) => self.code.test(a),
            b => self.code.compare(a, b),
        }
        flag_of(cond)
    }

    fn compare_32(&mut self, cond: Cond, memory: Operand, constant: i32) -> Flag {
        self.code.compare_32(memory, constant);
        flag_of(cond)
    }

    fn has_any_bit(&mut self, word: impl Into<Operand>, mask: i32) -> Flag {
        self.code.test_bits(word, mask);
        Flag::NotEqual
    }

    fn is_nan(&mut self, float: Reg) -> Flag {
        self.code.compare_floats(float, float.into());
        Flag::Unordered
    }

    fn truth(&mut self, condition: Value) -> Reg {
        let (flag, result) = (self.evaluate(condition), self.late_result(Repr::Bool));
        self.code.set_if(flag, result);
        result
    }

    fn select_constant(&mut self, condition: Value, yes: u64, no: u64) -> Reg {
        let (flag, result) = (self.flag_for(condition), self.late_result(Repr::Object));
        self.code.copy(result, no as i64);
        self.code.move_if(flag, result, Operand::Constant(yes as i64));
        result
    }

    fn select(&mut self, condition: Value, yes: Value, no: Value) -> Reg {
        let (flag, yes, result) = (self.flag_for(condition), self.operand(yes), self.consume(no));
        if result.is_float() {
            let done = self.code.label();
            self.code.jump_if(!flag, done);
            self.code.copy(result, yes);
            self.code.bind(done);
        } else {
            self.code.move_if(flag, result, yes);
        }
        result
    }
}
