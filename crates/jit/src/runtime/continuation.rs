//! Completes an instruction whose inlined callee was finished by the interpreter.

use taipan_bytecode::BinaryOp;
use taipan_core::frame::Frame;
use taipan_core::prelude::*;
use taipan_interp::Executable;
use taipan_regcode::{Op, Register, Test};

use crate::build;
use crate::helpers::operations::check_init_result;

/// `held` is the instance that an `__init__` was called for, or the operands of an operator.
pub fn complete(t: &Thread, frame: &Frame, mut result: Value, held: [Option<Value>; 2]) -> PyResult<()> {
    let executable = Executable::running_in(frame);
    let (op, mut next) = (executable.op_at(frame.pc.get()), executable.index_of(frame.pc.get()) + 1);
    match (op, held) {
        (_, [Some(instance), None]) => result = check_init_result(t, &result).map(|()| instance)?,
        (Op::Binary { op, .. }, [Some(a), Some(b)]) if result.is_not_implemented() => {
            result = reflect_operator(t, op, &a, &b)?
        }
        (
            Op::Compare { op, .. }
            | Op::Test { test: Test::Compare(op), .. }
            | Op::Branch { test: Test::Compare(op), .. },
            [Some(a), Some(b)],
        ) if result.is_not_implemented() => {
            result = reflect_comparison(t, Comparison::ALL[op as usize], &a, &b)?;
        }
        _ => {}
    }
    match op {
        Op::Test { when, .. } => result = (ops::truth(t, &result)? == when).into(),
        Op::Branch { when, target, .. } if ops::truth(t, &result)? == when => next = target,
        Op::LoadMethod { receiver, .. } => frame.registers()[receiver.index()].set(None),
        _ => {}
    }
    if let Some(dst) = op.destination().filter(|&dst| dst != Register::DISCARD) {
        frame.registers()[dst.index()].set(Some(result));
    }
    frame.pc.set(executable.pc_at(next));
    Ok(())
}

/// What is left of an operator once the left operand has declined.
fn reflect_operator(t: &Thread, op: BinaryOp, a: &Value, b: &Value) -> PyResult {
    let [_, reflected, _] = build::method_names(op);
    if !std::ptr::eq(a.class(), b.class())
        && let Some(method) = ops::find_special(t, b, &reflected)?
    {
        let result = method.call(t, b, Args::new(std::slice::from_ref(a)))?;
        if !result.is_not_implemented() {
            return Ok(result);
        }
    }
    let symbol = if op == BinaryOp::Power { "** or pow()" } else { op.text() };
    raise!(t, TypeError, "unsupported operand type(s) for {symbol}: '{}' and '{}'", a.type_name(), b.type_name())
}

fn reflect_comparison(t: &Thread, op: Comparison, a: &Value, b: &Value) -> PyResult {
    let result = b.class().slots().compare.get().map(|compare| compare(t, b, a, op.reflected())).transpose()?;
    match result.filter(|result| !result.is_not_implemented()) {
        Some(result) => Ok(result),
        None if op.is_equality() => Ok((a.is(b) == (op == Comparison::Eq)).into()),
        None => raise!(
            t,
            TypeError,
            "'{}' not supported between instances of '{}' and '{}'",
            op.symbol(),
            a.type_name(),
            b.type_name()
        ),
    }
}
