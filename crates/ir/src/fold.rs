//! Constant folding, algebraic identities and the ranges of integers.
//!
//! The builder folds each instruction as it goes, and value numbering folds again with what it has learnt.

use crate::word;

use crate::{Cond, Field, FloatOp, Function, Inst, IntOp, Op, Repr, Value};

/// The least and greatest value of an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: i64,
    pub max: i64,
}

impl Range {
    pub const FULL: Self = Self::new(i64::MIN, i64::MAX);
    /// What an immediate can hold.
    pub const SMALL: Self = Self::new(i64::MIN >> 1, i64::MAX >> 1);
    /// What a float holds exactly.
    pub const EXACT: Self = Self::new(-(1 << 53), 1 << 53);
    pub const SIZE: Self = Self::new(0, 1 << 56);

    pub const fn new(min: i64, max: i64) -> Self {
        Self { min, max }
    }

    pub fn is_within(self, outer: Self) -> bool {
        outer.min <= self.min && self.max <= outer.max
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    pub fn of_field(field: Field) -> Self {
        let bits = u32::from(field.bytes()) * 8;
        match field {
            Field::Size => Self::SIZE,
            Field::U32 | Field::U16 | Field::U8 => Self::new(0, (1 << bits) - 1),
            _ => Self::new(i64::MIN >> (64 - bits), i64::MAX >> (64 - bits)),
        }
    }

    /// The range of `self op other`, unless that can overflow.
    fn apply(self, op: IntOp, other: Self) -> Option<Self> {
        let corners = |apply: fn(i64, i64) -> Option<i64>| {
            let mut range = Self::new(i64::MAX, i64::MIN);
            for (a, b) in [(self.min, other.min), (self.min, other.max), (self.max, other.min), (self.max, other.max)] {
                let corner = apply(a, b)?;
                range = range.union(Self::new(corner, corner));
            }
            Some(range)
        };
        let is_shift = other.is_within(Self::new(0, 62));
        match op {
            IntOp::Add => corners(i64::checked_add),
            IntOp::Sub => corners(i64::checked_sub),
            IntOp::Mul => corners(i64::checked_mul),
            IntOp::Shl if is_shift => corners(|a, b| a.checked_mul(1 << b)),
            IntOp::Shl => None,
            IntOp::Sar if is_shift => corners(|a, b| Some(a >> b)),
            IntOp::Sar | IntOp::FloorDiv => Some(self.union(Self::new(0, 0))),
            IntOp::Mod => Some(Self::new(0, other.max.max(1) - 1)),
            IntOp::And if self.min >= 0 || other.min >= 0 => [self, other]
                .iter()
                .filter(|range| range.min >= 0)
                .map(|range| range.max)
                .min()
                .map(|max| Self::new(0, max)),
            IntOp::And | IntOp::Or | IntOp::Xor => {
                let both = self.union(other);
                let mask = u64::MAX.checked_shr(both.max.max(!both.min).leading_zeros()).unwrap_or(0) as i64;
                Some(Self::new(if both.min < 0 { !mask } else { 0 }, mask))
            }
        }
    }

    /// The outcome of a comparison, if it is the same for all values.
    fn decide(self, cond: Cond, other: Self) -> Option<bool> {
        let less = if self.max < other.min { Some(true) } else { (self.min >= other.max).then_some(false) };
        match cond {
            Cond::Eq if self.max < other.min || other.max < self.min => Some(false),
            Cond::Eq => (self == other && self.min == self.max).then_some(true),
            Cond::Lt => less,
            Cond::Below => less.filter(|_| self.min >= 0 && other.min >= 0),
            Cond::Gt => other.decide(Cond::Lt, self),
            Cond::Ne => self.decide(Cond::Eq, other).map(|equal| !equal),
            Cond::Ge => less.map(|less| !less),
            Cond::Le => other.decide(Cond::Ge, self),
        }
    }
}

fn evaluate(op: IntOp, a: i64, b: i64) -> Option<i64> {
    Some(match op {
        IntOp::Add => a.wrapping_add(b),
        IntOp::Sub => a.wrapping_sub(b),
        IntOp::Mul => a.wrapping_mul(b),
        IntOp::And => a & b,
        IntOp::Or => a | b,
        IntOp::Xor => a ^ b,
        IntOp::Shl => a.wrapping_shl(b as u32),
        IntOp::Sar => a.wrapping_shr(b as u32),
        IntOp::FloorDiv => a.checked_div_euclid(b)?,
        IntOp::Mod => a.checked_rem_euclid(b)?,
    })
}

impl Function {
    pub(crate) fn range_of(&self, inst: &Inst) -> Range {
        let operand = |position: usize| self[inst.args[position]].range;
        match inst.op {
            Op::Const(bits) | Op::Known(bits) => Range::new(bits as i64, bits as i64),
            Op::UntagInt => Range::SMALL,
            Op::BoolToInt => Range::new(0, 1),
            Op::Load(access) => Range::of_field(access.field),
            Op::Int(op) | Op::Checked(op) => operand(0).apply(op, operand(1)).unwrap_or(inst.range),
            Op::Select => operand(1).union(operand(2)),
            _ => inst.range,
        }
    }

    /// An existing value that equals `inst`. Failing that, `inst` may have been turned into something cheaper.
    pub fn fold(&mut self, inst: &mut Inst) -> Option<Value> {
        let &first = inst.args.first()?;
        let (source, bits) = (self[first].op, self.bits(first));
        let inner = self[first].args.first().copied();
        match (inst.op, source) {
            (Op::Checked(op), _) => {
                self[first].range.apply(op, self[inst.args[1]].range)?;
                (inst.op, inst.exit) = (Op::Int(op), None);
                self.fold(inst)
            }
            (Op::Int(op), _) => self.fold_int(op, inst),
            (Op::Float(op), _) => self.fold_float(op, inst),
            (Op::CompareInt(cond), _) => self.fold_comparison(cond, first, inst.args[1]),
            (Op::CompareFloat(Cond::Ne), _) => {
                let differ = f64::from_bits(bits?) != f64::from_bits(self.bits(inst.args[1])?);
                Some(self.bool(differ))
            }
            (Op::OneOf, _) if inst.args.len() == 2 => {
                inst.op = Op::CompareInt(Cond::Eq);
                self.fold(inst)
            }
            (Op::OneOf, _) => {
                let is_among = inst.args[1..].iter().any(|&choice| self.bits(choice) == bits);
                bits.map(|_| self.bool(is_among))
            }
            (Op::Not, Op::Not) => inner,
            (Op::Not, _) => Some(self.bool(bits? == 0)),
            (Op::Select, _) => Some(inst.args[if bits? != 0 { 1 } else { 2 }]),
            (Op::BoolToInt, _) => Some(self.int(bits? as i64)),
            (Op::IntToFloat, _) => Some(self.float(bits? as i64 as f64)),
            // Arithmetic on the result has relied on its range, which only the test itself may have ensured.
            (Op::UntagInt, Op::TagInt | Op::BoxInt) => {
                inner.filter(|&number| self[number].range.is_within(Range::SMALL))
            }
            (Op::UntagFloat | Op::UnboxFloat | Op::UnboxNumber, Op::TagFloat | Op::BoxFloat) => inner,
            (Op::UntagInt | Op::UntagFloat | Op::UnboxFloat | Op::UnboxNumber, Op::Immediate) => {
                inst.args[0] = inner?;
                self.fold(inst)
            }
            (Op::UntagInt, Op::Const(bits)) => Some(self.int(word::untag_int(bits)?)),
            (Op::UntagFloat | Op::UnboxFloat | Op::UnboxNumber, Op::Const(bits)) => {
                Some(self.float(word::untag_float(bits)?))
            }
            (Op::TagInt | Op::BoxInt, Op::UntagInt) | (Op::TagFloat | Op::BoxFloat, Op::UntagFloat) => {
                (inst.op, inst.args[0], inst.after, inst.exit) = (Op::Immediate, inner?, Some(first), None);
                None
            }
            (Op::TagInt | Op::BoxInt, Op::Const(bits)) => {
                Some(self.constant(Op::Const(word::tag_int(bits as i64)?), Repr::Object))
            }
            (Op::TagFloat | Op::BoxFloat, Op::Const(bits)) => {
                Some(self.constant(Op::Const(word::tag_float(f64::from_bits(bits))?), Repr::Object))
            }
            (Op::TagInt | Op::BoxInt, _) if self[first].range.is_within(Range::SMALL) => {
                (inst.op, inst.exit) = (Op::TagInt, None);
                None
            }
            _ => None,
        }
    }

    fn fold_int(&mut self, op: IntOp, inst: &mut Inst) -> Option<Value> {
        let (left, right) = (inst.args[0], self.bits(inst.args[1])? as i64);
        if let Some(left) = self.bits(left) {
            return Some(self.int(evaluate(op, left as i64, right)?));
        }
        let is_power_of_two = right > 0 && right.count_ones() == 1;
        let (op, right) = match (op, right) {
            (IntOp::Add | IntOp::Sub | IntOp::Or | IntOp::Xor | IntOp::Shl | IntOp::Sar, 0) => return Some(left),
            (IntOp::Mul | IntOp::FloorDiv, 1) => return Some(left),
            (IntOp::FloorDiv, _) if is_power_of_two => (IntOp::Sar, right.trailing_zeros().into()),
            (IntOp::Mod, _) if is_power_of_two => (IntOp::And, right - 1),
            _ => return None,
        };
        (inst.op, inst.args[1]) = (Op::Int(op), self.int(right));
        None
    }

    fn fold_float(&mut self, op: FloatOp, inst: &Inst) -> Option<Value> {
        let operand = |position: usize| self.bits(inst.args[position]).map(f64::from_bits);
        let result = match op {
            FloatOp::Add => operand(0)? + operand(1)?,
            FloatOp::Sub => operand(0)? - operand(1)?,
            FloatOp::Mul => operand(0)? * operand(1)?,
            FloatOp::Div => operand(0)? / operand(1)?,
            FloatOp::Neg => -operand(0)?,
            FloatOp::Abs => operand(0)?.abs(),
            FloatOp::Sqrt => operand(0)?.sqrt(),
            FloatOp::Floor => operand(0)?.floor(),
        };
        // Two NaNs are two objects, so they must not become one constant.
        (!result.is_nan()).then(|| self.float(result))
    }

    fn fold_comparison(&mut self, cond: Cond, left: Value, right: Value) -> Option<Value> {
        let outcome = if left == right {
            matches!(cond, Cond::Eq | Cond::Le | Cond::Ge)
        } else if matches!(self[left].op, Op::New(_)) && self[right].op.is_constant() {
            cond == Cond::Ne
        } else {
            self[left].range.decide(cond, self[right].range)?
        };
        Some(self.bool(outcome))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Ranges that straddle zero and the places where arithmetic overflows, with values inside each.
    fn samples() -> Vec<(Range, i64)> {
        let points = [i64::MIN, -(1 << 62), -70_000, -1, 0, 1, 5, 62, 255, 1 << 32, (1 << 62) - 1, i64::MAX];
        let ranges = points.iter().flat_map(|&min| points.iter().map(move |&max| Range::new(min, max)));
        let ordered = ranges.filter(|range| range.min <= range.max);
        ordered
            .flat_map(|range| [range.min, range.min.midpoint(range.max), range.max].map(|value| (range, value)))
            .collect()
    }

    #[test]
    fn ranges_hold_every_result() {
        use IntOp::*;
        for op in [Add, Sub, Mul, And, Or, Xor, Shl, Sar, FloorDiv, Mod] {
            for (left, a) in samples() {
                for (right, b) in samples().into_iter().filter(|&(_, b)| b > 0 || !matches!(op, FloorDiv | Mod)) {
                    let result = evaluate(op, a, b).unwrap();
                    let range = left.apply(op, right).unwrap_or(Range::FULL);
                    assert!(range.min <= result && result <= range.max, "{a} {op:?} {b} in {left:?}, {right:?}");
                }
            }
        }
    }

    #[test]
    fn decided_comparisons_hold_for_every_value() {
        for (left, a) in samples() {
            for (right, b) in samples() {
                use Cond::*;
                let below = (a as u64) < (b as u64);
                for (cond, truth) in
                    [(Eq, a == b), (Ne, a != b), (Lt, a < b), (Le, a <= b), (Gt, a > b), (Ge, a >= b), (Below, below)]
                {
                    assert_ne!(left.decide(cond, right), Some(!truth), "{a} {cond:?} {b} in {left:?}, {right:?}");
                }
            }
        }
    }
}
