use crate::{Invalid, Op, Operand, Program, Register, Source, lower};
use taipan_bytecode::Opcode::{self, *};

/// Lowers the code of a function with one parameter and one other variable.
fn lowered(instructions: &[(Opcode, u8)]) -> Result<Program, Invalid> {
    let with_caches =
        |&(opcode, arg): &(Opcode, u8)| [opcode as u8, arg].into_iter().chain((0..2 * opcode.caches()).map(|_| 0));
    let bytecode: Vec<_> = instructions.iter().flat_map(with_caches).collect();
    lower(&Source {
        bytecode: &bytecode,
        exception_table: &[],
        variable_count: 2,
        parameter_count: 1,
        free_count: 0,
        constant_count: 1,
        name_count: 1,
    })
}

const PARAMETER: Operand = Operand::Borrow(Register(0));

#[test]
fn loads_and_stores_fuse_into_their_operation() {
    let program =
        lowered(&[(LoadFast, 0), (LoadSmallInt, 1), (BinaryOp, 0), (StoreFast, 1), (LoadFast, 1), (ReturnValue, 0)]);
    let sum = Op::Binary { op: taipan_bytecode::BinaryOp::Add, dst: Register(1), a: PARAMETER, b: Operand::Int(1) };
    assert_eq!(program.unwrap().ops, [sum, Op::Return { value: Operand::Borrow(Register(1)) }]);
}

#[test]
fn a_variable_is_copied_before_it_changes_under_the_stack() {
    let program = lowered(&[(LoadFast, 0), (LoadSmallInt, 1), (StoreFast, 0), (ReturnValue, 0)]);
    let (copy, store) =
        (Op::Move { dst: Register(2), source: PARAMETER }, Op::Move { dst: Register(0), source: Operand::Int(1) });
    assert_eq!(program.unwrap().ops, [copy, store, Op::Return { value: Operand::Take(Register(2)) }]);
}

#[test]
fn an_unchecked_read_of_an_unbound_variable_gets_a_check() {
    assert_eq!(lowered(&[(LoadFast, 1), (ReturnValue, 0)]).unwrap().ops[0], Op::CheckBound { variable: Register(1) });
}

#[test]
fn malformed_bytecode_is_refused() {
    let reason = |instructions: &[_]| lowered(instructions).unwrap_err().reason;
    assert_eq!(reason(&[(ReturnValue, 0)]), "the stack's depth is out of range");
    assert_eq!(reason(&[(LoadConst, 1), (ReturnValue, 0)]), "index out of range");
    assert_eq!(reason(&[(LoadConst, 0)]), "control leaves the code");
    assert_eq!(reason(&[(PushNull, 0), (ReturnValue, 0)]), "an operand may be missing");
    assert_eq!(reason(&[(LoadConst, 0), (JumpBackwardNoInterrupt, 2)]), "the stack's depth depends on the path");
}

#[test]
fn a_variable_that_a_loop_unbinds_gets_a_check() {
    let program = lowered(&[(LoadFast, 0), (PopTop, 0), (DeleteFast, 0), (JumpBackwardNoInterrupt, 4)]).unwrap();
    assert_eq!(program.ops[..2], [Op::CheckBound { variable: Register(0) }; 2]);
}

#[test]
fn code_that_is_only_jumped_back_to_is_lowered() {
    let program = lowered(&[(JumpForward, 2), (LoadFast, 0), (ReturnValue, 0), (JumpBackwardNoInterrupt, 3)]).unwrap();
    assert_eq!(program.ops, [Op::Jump { target: 2 }, Op::Return { value: PARAMETER }, Op::Jump { target: 1 }]);
}

/// Follows every path through a program, and says whether the operands of its arithmetic and returns have values.
fn finds_its_operands(program: &Program) -> bool {
    let (mut pending, mut seen) = (vec![(0, 1u64)], std::collections::HashSet::new());
    while let Some((index, mut filled)) = pending.pop() {
        if !seen.insert((index, filled)) {
            continue;
        }
        let (op, before, mut has_all) = (program.ops[index as usize], filled, true);
        program.for_each_input(op, |input| {
            has_all &= input.register().map_or(input != Operand::Absent, |it| before >> it.0 & 1 != 0);
            input.taken().inspect(|it| filled &= !(1 << it.0));
        });
        match op {
            Op::Move { dst, .. } if !has_all => filled &= !(1 << dst.0),
            Op::CheckBound { .. } if !has_all => continue,
            Op::Binary { .. } | Op::Return { .. } if !has_all => return false,
            _ => program.for_each_output(op, |it| filled |= 1 << it.0),
        }
        pending.extend(op.falls_through().then_some(index + 1).into_iter().chain(op.target()).map(|it| (it, filled)));
    }
    true
}

#[test]
fn random_bytecode_is_refused_or_finds_its_operands() {
    let loads = [LoadFast, LoadFast, LoadSmallInt, LoadFastAndClear, PushNull, Copy];
    let others = [StoreFast, DeleteFast, Swap, BinaryOp, PopJumpIfNone, JumpBackwardNoInterrupt, PopTop];
    let mut state = 1u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % limit
    };
    let mut accepted = 0;
    for _ in 0..50_000 {
        let mut instructions = vec![(LoadFast, 0)];
        for _ in 0..below(9) {
            let opcode = if below(2) == 0 { loads[below(loads.len())] } else { others[below(others.len())] };
            instructions.push((opcode, below(if opcode.is_jump() { 7 } else { 3 }) as u8));
        }
        instructions.push((ReturnValue, 0));
        if let Ok(program) = lowered(&instructions) {
            assert!(finds_its_operands(&program), "{instructions:?}");
            accepted += 1;
        }
    }
    assert!(accepted > 5000);
}
