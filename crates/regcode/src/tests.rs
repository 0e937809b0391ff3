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
