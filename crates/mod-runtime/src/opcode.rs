//! `_opcode`: the instruction table, for `dis`.

use taipan_bytecode::{BinaryOp, INSTRUMENTED, Intrinsic1, Intrinsic2, Opcode, Operand, SpecialMethod};
use taipan_core::prelude::*;

native_module!(OPCODE, "_opcode", "Facts about bytecode instructions.");

fn instrumented(number: i32) -> Option<Opcode> {
    INSTRUMENTED.iter().find(|&&(instrumented, _)| i32::from(instrumented) == number).map(|&(_, opcode)| opcode)
}

fn lookup(number: i32) -> Option<Opcode> {
    Opcode::from_number(number.try_into().ok()?).or_else(|| instrumented(number))
}

fn takes(number: i32, operand: Operand) -> bool {
    lookup(number).is_some_and(|opcode| opcode.operand() == operand)
}

/// Return by how much an instruction changes the depth of the stack.
#[function(OPCODE, "stack_effect(opcode, oparg=None, /, *, jump=None)")]
fn stack_effect(t: &Thread, number: i32, arg: Option<i32>, jump: Option<&Value>) -> PyResult<i64> {
    let Some(jump) = jump.map_or(Some(true), Value::as_bool) else {
        raise!(t, ValueError, "stack_effect: jump must be False, True or None");
    };
    match lookup(number) {
        Some(opcode) => Ok(opcode.stack_effect(arg.unwrap_or(0) as u32, jump)),
        None => raise!(t, ValueError, "invalid opcode or oparg"),
    }
}

/// Return whether the number is an opcode.
#[function(OPCODE, "is_valid(opcode)")]
fn is_valid(number: i32) -> bool {
    lookup(number).is_some()
}

/// Return whether the opcode uses its argument.
#[function(OPCODE, "has_arg(opcode)")]
fn has_arg(number: i32) -> bool {
    lookup(number).is_some_and(Opcode::has_arg)
}

/// Return whether the argument selects a constant.
#[function(OPCODE, "has_const(opcode)")]
fn has_const(number: i32) -> bool {
    takes(number, Operand::Const)
}

/// Return whether the argument selects a name.
#[function(OPCODE, "has_name(opcode)")]
fn has_name(number: i32) -> bool {
    takes(number, Operand::Name)
}

/// Return whether the argument is a distance to jump.
#[function(OPCODE, "has_jump(opcode)")]
fn has_jump(number: i32) -> bool {
    // CPython lists only these two of the instrumented jumps.
    takes(number, Operand::Jump) && matches!(instrumented(number), None | Some(Opcode::ForIter | Opcode::EndAsyncFor))
}

/// Return whether the argument selects a cell.
#[function(OPCODE, "has_free(opcode)")]
fn has_free(number: i32) -> bool {
    takes(number, Operand::Cell)
}

/// Return whether the argument selects a local variable.
#[function(OPCODE, "has_local(opcode)")]
fn has_local(number: i32) -> bool {
    takes(number, Operand::Local)
}

/// Return whether the opcode sets up an exception handler.
#[function(OPCODE, "has_exc(opcode)")]
fn has_exc(number: i32) -> bool {
    takes(number, Operand::Handler)
}

/// Return None: bytecode is never specialised in place, so there is nothing to count.
#[function(OPCODE, "get_specialization_stats()")]
fn specialization_stats() {}

/// Raise RuntimeError: compiled code is not attached to bytecode offsets.
#[function(OPCODE, "get_executor(code, offset)")]
fn executor(t: &Thread, _code: &taipan_core::Code, _offset: i32) -> PyResult<()> {
    raise!(t, RuntimeError, "Executors not available in this build")
}

fn list<T: Copy, V: Into<Value>>(items: &[T], describe: impl Fn(T) -> V) -> Ref<List> {
    List::from_fn(items.len(), |index| describe(items[index]).into())
}

/// Return the name and symbol of each argument of BINARY_OP.
#[function(OPCODE, "get_nb_ops()")]
fn binary_operators() -> Ref<List> {
    list(BinaryOp::ALL, |op| {
        let mut name = String::from("NB");
        for letter in format!("{op:?}").chars() {
            name.extend(letter.is_ascii_uppercase().then_some('_'));
            name.push(letter.to_ascii_uppercase());
        }
        (name, op.text())
    })
}

/// Return the name of each argument of CALL_INTRINSIC_1.
#[function(OPCODE, "get_intrinsic1_descs()")]
fn unary_intrinsics() -> Ref<List> {
    list(Intrinsic1::ALL, Intrinsic1::text)
}

/// Return the name of each argument of CALL_INTRINSIC_2.
#[function(OPCODE, "get_intrinsic2_descs()")]
fn binary_intrinsics() -> Ref<List> {
    list(Intrinsic2::ALL, Intrinsic2::text)
}

/// Return the method that each argument of LOAD_SPECIAL selects.
#[function(OPCODE, "get_special_method_names()")]
fn special_methods() -> Ref<List> {
    list(SpecialMethod::ALL, SpecialMethod::text)
}

#[module_init(OPCODE)]
fn add_constants(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add("ENABLE_SPECIALIZATION", 0);
    module.add("ENABLE_SPECIALIZATION_FT", 0);
    Ok(())
}
