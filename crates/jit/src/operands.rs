//! Which registers an instruction reads and writes.

use smallvec::{SmallVec, smallvec};
use taipan_regcode::{Op, Operand, Program, Register};

/// What an instruction reads. The profile and the builder both number operands in this order.
pub fn inputs(op: Op, program: &Program) -> SmallVec<[Operand; 6]> {
    match op {
        Op::Move { source: a, .. } | Op::Unpack { source: a, .. } | Op::GetIterator { iterable: a, .. } => smallvec![a],
        Op::StoreGlobal { value, .. } | Op::StoreName { value, .. } | Op::Return { value } | Op::Yield { value, .. } => smallvec![value],
        Op::Negate { value, .. } | Op::Invert { value, .. } | Op::EndHandling { previous: value } => smallvec![value],
        Op::LoadAttribute { object, .. } | Op::LoadMethod { object, .. } | Op::LoadSpecial { object, .. } => smallvec![object],
        Op::ReraiseUnless { exception, .. } | Op::BeginHandling { exception, .. } => smallvec![exception],
        Op::CheckBound { variable: a } | Op::MakeCell { variable: a } => smallvec![Operand::Borrow(a)],
        Op::LoadCell { cell: a, .. } | Op::Next { iterator: a, .. } => smallvec![Operand::Borrow(a)],
        Op::StoreCell { cell: a, value } | Op::Send { receiver: a, value, .. } => smallvec![Operand::Borrow(a), value],
        Op::Binary { a, b, .. } | Op::Compare { a, b, .. } | Op::Test { a, b, .. } | Op::Branch { a, b, .. } => smallvec![a, b],
        Op::StoreAttribute { object: a, value: b, .. } | Op::GetItem { container: a, key: b, .. } => smallvec![a, b],
        Op::Append { list: a, item: b } | Op::Raise { exception: a, cause: b } | Op::Reraise { exception: a, origin: b } => smallvec![a, b],
        Op::SetItem { container, key, value } => smallvec![container, key, value],
        Op::GetSlice { container, start, stop, .. } => smallvec![container, start, stop],
        Op::CallSpread { callee, positional, keywords, .. } => smallvec![callee, positional, keywords],
        Op::LoadSuper { inputs, .. } | Op::SetSlice { inputs } | Op::Routine { inputs, .. } => program.operands(inputs).into(),
        Op::Call { inputs: list, .. } | Op::Build { items: list, .. } => program.operands(list).into(),
        Op::CopyClosure { .. } | Op::LoadGlobal { .. } | Op::LoadName { .. } | Op::Jump { .. } | Op::Loop { .. } | Op::MakeGenerator => smallvec![],
    }
}

/// The register that gets an instruction's one result, which may be `DISCARD`.
pub fn destination(op: Op) -> Option<Register> {
    match op {
        Op::Move { dst, .. } | Op::LoadCell { dst, .. } | Op::LoadGlobal { dst, .. } | Op::LoadName { dst, .. } => Some(dst),
        Op::LoadAttribute { dst, .. } | Op::LoadMethod { dst, .. } | Op::LoadSpecial { dst, .. } | Op::LoadSuper { dst, .. } => Some(dst),
        Op::GetItem { dst, .. } | Op::GetSlice { dst, .. } | Op::Binary { dst, .. } | Op::Negate { dst, .. } => Some(dst),
        Op::Invert { dst, .. } | Op::Compare { dst, .. } | Op::Test { dst, .. } | Op::Build { dst, .. } => Some(dst),
        Op::Routine { dst, .. } | Op::GetIterator { dst, .. } | Op::Next { dst, .. } | Op::Call { dst, .. } => Some(dst),
        Op::CallSpread { dst, .. } | Op::Yield { dst, .. } | Op::Send { dst, .. } | Op::BeginHandling { dst, .. } => Some(dst),
        Op::MakeCell { variable } => Some(variable),
        _ => None,
    }
}

/// Every register that an instruction gives a new value.
pub fn outputs(op: Op, program: &Program) -> SmallVec<[Register; 4]> {
    let mut registers: SmallVec<_> = destination(op).into_iter().collect();
    match op {
        Op::LoadMethod { receiver, .. } | Op::LoadSpecial { receiver, .. } | Op::LoadSuper { receiver, .. } => registers.push(receiver),
        Op::Unpack { targets, .. } => registers.extend(program.operands(targets).iter().filter_map(taken)),
        Op::CopyClosure { count } => registers.extend((1..=count).map(|back| Register(program.variable_count as u16 - back))),
        _ => {}
    }
    registers.retain(|register| *register != Register::DISCARD);
    registers
}

pub fn taken(operand: &Operand) -> Option<Register> {
    match *operand {
        Operand::Take(register) => Some(register),
        _ => None,
    }
}

pub fn register(operand: &Operand) -> Option<Register> {
    match *operand {
        Operand::Take(register) | Operand::Borrow(register) => Some(register),
        _ => None,
    }
}
