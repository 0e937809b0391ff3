//! Completes an instruction whose inlined callee was finished by the interpreter.

use taipan_bytecode::BinaryOp;
use taipan_core::frame::Frame;
use taipan_core::prelude::*;
use taipan_core::types::{returned_length, returned_truth};
use taipan_interp::Executable;
use taipan_regcode::{Op, Register, Test};

use crate::build::{self, Purpose};
use crate::helpers::operations::check_init_result;

/// `held` is the instance that an `__init__` was called for, the operands of an operator, or what its purpose says.
pub fn complete(t: &Thread, frame: &Frame, mut result: Value, held: [Option<Value>; 3]) -> PyResult<()> {
    let executable = Executable::running_in(frame);
    let (op, mut next) = (executable.op_at(frame.pc.get()), executable.index_of(frame.pc.get()) + 1);
    let [first, second, purpose] = held;
    let purpose = purpose.as_ref().map(Purpose::of);
    match (op, [first, second]) {
        _ if purpose == Some(Purpose::Length) => result = returned_length(t, &result)?.into(),
        _ if purpose == Some(Purpose::Truth) => _ = returned_truth(t, &result)?,
        _ if purpose == Some(Purpose::Inequality) && !result.is_not_implemented() => {
            result = (!ops::truth(t, &result)?).into()
        }
        _ if purpose == Some(Purpose::Iterator) => result = ops::returned_iterator(t, result)?,
        (_, [Some(class), Some(arguments)]) if purpose == Some(Purpose::New) => {
            initialize(t, &result, &class, &arguments)?
        }
        (_, [Some(instance), None]) => result = check_init_result(t, &result).map(|()| instance)?,
        (Op::Binary { op, .. }, [Some(a), Some(b)]) if result.is_not_implemented() => {
            result = finish_operator(t, op, &a, &b, purpose)?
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

/// As `complete`, for a callee that has raised.
pub fn fail(t: &Thread, frame: &Frame, [first, second, purpose]: [Option<Value>; 3]) -> PyResult<()> {
    let executable = Executable::running_in(frame);
    match (purpose.as_ref().map(Purpose::of), executable.op_at(frame.pc.get()), first.zip(second)) {
        (Some(Purpose::Attribute), _, Some((object, name))) => {
            Err(ops::blame(t, &object, name.downcast().expect("a name is a string")))
        }
        (Some(Purpose::Item), Op::Next { target, .. }, _) => {
            t.catch::<exception::StopIteration, ()>(Err(Raised))?;
            frame.pc.set(executable.pc_at(target));
            Ok(())
        }
        _ => Err(Raised),
    }
}

/// What is left of calling a class once `__new__` has returned.
fn initialize(t: &Thread, made: &Value, class: &Value, arguments: &Value) -> PyResult<()> {
    let arguments = arguments.downcast_exact::<Tuple>().and_then(|tuple| tuple.as_slice().split_first());
    let (names, values) = arguments.expect("the builder made them");
    if class.downcast().is_some_and(|class| made.class().is_subtype(class))
        && let Some(init) = ops::find_special(t, made, intern!("__init__"))?
    {
        let args = Args::with_names(values, names.downcast_exact());
        check_init_result(t, &init.call(t, made, args)?)?;
    }
    Ok(())
}

/// What is left of an operator once the inlined method has declined.
fn finish_operator(t: &Thread, op: BinaryOp, a: &Value, b: &Value, purpose: Option<Purpose>) -> PyResult {
    let [plain, reflected, _] = build::method_names(op);
    let left = (purpose == Some(Purpose::InPlace)).then_some((a, plain, b));
    let right =
        (purpose != Some(Purpose::Reflected) && !std::ptr::eq(a.class(), b.class())).then_some((b, reflected, a));
    for (receiver, name, other) in left.into_iter().chain(right) {
        if let Some(method) = ops::find_special(t, receiver, &name)? {
            let result = method.call(t, receiver, Args::new(std::slice::from_ref(other)))?;
            if !result.is_not_implemented() {
                return Ok(result);
            }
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
