//! What each operation does, in terms of any [`Machine`].

mod activation;
mod numbers;
mod objects;

use taipan_ir::{Block, Function, Op, Repr, Value};

use crate::Runtime;
use crate::exits::Plan;
use crate::machine::Machine;

/// A function on its way through a back end.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub function: &'a Function,
    pub runtime: &'a Runtime,
    pub plan: &'a Plan,
}

impl Job<'_> {
    /// Emits one instruction of `block`, and gives its result if it has one.
    pub fn instruction<M: Machine>(&self, m: &mut M, block: Block, value: Value) -> Option<M::Reg> {
        let inst = &self.function[value];
        match (inst.op, &inst.args[..]) {
            (Op::Store(access), [parts @ .., stored]) => {
                let (address, stored) = (m.address(access, parts), m.operand(*stored));
                m.store(access.field, address, stored);
            }
            (Op::Retain(kinds), &[object]) => objects::retain(m, kinds, object),
            (Op::Release(kinds), &[object]) => self.release(m, kinds, object),
            (Op::Enter, _) => self.enter(m),
            (Op::Poll, _) => self.poll(m),
            (Op::Check, _) => self.check(m),
            (Op::CheckReleases, _) => self.check_releases(m),
            (Op::Guard, &[condition]) => m.guard(condition),
            (Op::Jump, _) => m.go_on_from(block),
            (Op::Branch, &[condition]) => {
                let &[yes, no] = &self.function[block].succs[..] else { unreachable!("a branch has two targets") };
                m.branch(condition, yes, no);
            }
            (Op::Return, &[result]) => m.return_value(result),
            (Op::Exit, _) => {
                let exit = m.exit();
                m.jump(exit);
            }
            _ => return Some(self.compute(m, value)),
        }
        None
    }

    fn compute<M: Machine>(&self, m: &mut M, value: Value) -> M::Reg {
        let inst = &self.function[value];
        match (inst.op, &inst.args[..]) {
            (Op::Param(_) | Op::Argument(_), _) => m.parameter(),
            (Op::Load(access), parts) => {
                let (address, result) = (m.address(access, parts), m.late_result(access.field.repr()));
                m.load(access.field, result, address);
                result
            }
            (Op::Swap(access), [parts @ .., new]) => {
                let (address, new, old) = (m.address(access, parts), m.operand(*new), m.result(Repr::Object));
                m.copy(old, address);
                m.copy(address, new);
                old
            }
            (Op::New(allocation), words) => self.allocate(m, allocation, words),
            (Op::Call(callee), _) => self.call(m, value, callee),

            (Op::Int(op), &[x, y]) => m.int(op, x, y),
            (Op::Checked(op), &[x, y]) => {
                let (result, has_overflowed) = m.checked(op, x, y);
                m.exit_if(has_overflowed);
                result
            }
            (Op::Float(op), &[x, y]) => m.float(op, x, y),
            (Op::Float(op), &[x]) => m.float(op, x, x),
            (Op::CompareInt(_) | Op::CompareFloat(_) | Op::Not, _) => m.truth(value),
            (Op::Select, &[condition, yes, no]) => m.select(condition, yes, no),
            (Op::BoolToInt | Op::Immediate | Op::Give, &[x]) => m.consume(x),
            (Op::IntToFloat, &[x]) => {
                let (x, result) = (m.register(x), m.result(Repr::Float));
                m.int_to_float(result, x);
                result
            }
            (Op::FloatToInt, &[x]) => {
                let (x, result) = (m.register(x), m.result(Repr::Int));
                let is_too_large = m.float_to_int(result, x);
                m.exit_if(is_too_large);
                result
            }

            (Op::UntagInt, &[x]) => numbers::untag_int(m, x),
            (op @ (Op::UntagFloat | Op::UnboxFloat | Op::UnboxNumber), &[x]) => self.unbox_float(m, op, x),
            (Op::TagInt, &[x]) if inst.exit.is_none() => numbers::tag_small_int(m, x),
            (Op::TagInt, &[x]) => numbers::tag_int(m, x, None),
            (Op::BoxInt, &[x]) => numbers::tag_int(m, x, Some(self.runtime.box_int)),
            (Op::TagFloat, &[x]) => numbers::tag_float(m, x, None),
            (Op::BoxFloat, &[x]) => numbers::tag_float(m, x, Some(self.runtime.box_float)),
            (Op::BoxBool, &[truth]) => m.select_constant(truth, self.runtime.true_object, self.runtime.false_object),
            (op, args) => unreachable!("{op:?} of {} operands has no code", args.len()),
        }
    }
}

/// If the flag is set, calls the runtime and goes on at `done`.
fn call_if<M: Machine>(
    m: &mut M,
    flag: M::Flag,
    (function, args): (u64, &[M::Operand]),
    result: Option<M::Reg>,
    done: M::Label,
) {
    m.aside_if(flag, |m| {
        m.call_runtime(function, args, result);
        m.jump(done);
    });
}
