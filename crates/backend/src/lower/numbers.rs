//! Conversions between numbers and tagged words.

use taipan_ir::{Cond, Op, Range, Repr, Value};
use taipan_layout::{float, header, tag};

use super::{Job, call_if};
use crate::machine::Machine;

pub fn untag_int<M: Machine>(m: &mut M, x: Value) -> M::Reg {
    let word = m.register(x);
    let is_int = m.has_any_bit(word, tag::INT as i32);
    m.exit_if(!is_int);
    m.pass_exit();
    let result = m.consume(x);
    m.halve(result);
    result
}

/// For a number that is known to fit.
pub fn tag_small_int<M: Machine>(m: &mut M, x: Value) -> M::Reg {
    let (number, result) = (m.register(x), m.late_result(Repr::Object));
    m.double(result, number, tag::INT as i32);
    result
}

/// What does not fit an immediate is passed to `boxer`. Without one, the code exits.
pub fn tag_int<M: Machine>(m: &mut M, x: Value, boxer: Option<u64>) -> M::Reg {
    let (number, result) = (m.register(x), m.result(Repr::Object));
    let needs_box = m.double_checked(result, number, tag::INT as i32);
    box_if(m, needs_box, boxer, number, result)
}

/// As `tag_int`, but a NaN always exits.
pub fn tag_float<M: Machine>(m: &mut M, x: Value, boxer: Option<u64>) -> M::Reg {
    let (number, result) = (m.register(x), m.result(Repr::Object));
    let is_nan = m.is_nan(number);
    m.exit_if(is_nan);
    m.copy(result, number);
    m.add(result, tag::FLOAT_BIAS as i64);
    m.rotate_left(result, tag::FLOAT_ROTATION);
    let needs_box = !is_immediate_float(m, result);
    box_if(m, needs_box, boxer, number, result)
}

fn box_if<M: Machine>(m: &mut M, flag: M::Flag, boxer: Option<u64>, number: M::Reg, result: M::Reg) -> M::Reg {
    match boxer {
        Some(boxer) => {
            let done = m.label(Some(result));
            call_if(m, flag, (boxer, &[number.into()]), Some(result), done);
            m.bind(done);
        }
        None => m.exit_if(flag),
    }
    result
}

fn is_immediate_float<M: Machine>(m: &mut M, word: M::Reg) -> M::Flag {
    let (difference, untagged) = (m.scratch(), m.at(word, -(tag::FLOAT as i32)));
    m.address_of(difference, untagged);
    !m.has_any_bit(difference, tag::MASK as i32)
}

impl Job<'_> {
    pub(super) fn unbox_float<M: Machine>(&self, m: &mut M, op: Op, x: Value) -> M::Reg {
        let (word, bits, result) = (m.register(x), m.temporary(Repr::Int), m.result(Repr::Float));
        let (done, is_other) = (m.label(Some(result)), !is_immediate_float(m, word));
        if op == Op::UntagFloat {
            m.exit_if(is_other);
        } else {
            m.aside_if(is_other, |m| {
                let (exit, boxed, is_int) = (m.exit(), m.label(None), m.has_any_bit(word, tag::INT as i32));
                m.jump_if(!is_int, boxed);
                if op == Op::UnboxNumber {
                    m.copy(bits, word);
                    m.halve(bits);
                    m.int_to_float(result, bits);
                    m.add(bits, Range::EXACT.max);
                    let is_exact = m.compare(Cond::Below, bits, 2 * Range::EXACT.max + 1);
                    m.jump_if(is_exact, done);
                }
                m.jump(exit);
                m.bind(boxed);
                let class = m.at(word, header::CLASS as i32);
                let is_float = m.compare(Cond::Eq, class, self.runtime.float_type as i64);
                m.jump_if(!is_float, exit);
                let contents = m.at(word, float::VALUE as i32);
                m.copy(result, contents);
                m.jump(done);
            });
        }
        m.copy(bits, word);
        m.rotate_left(bits, 64 - tag::FLOAT_ROTATION);
        m.add(bits, -(tag::FLOAT_BIAS as i64));
        m.copy(result, bits);
        m.bind(done);
        result
    }
}
