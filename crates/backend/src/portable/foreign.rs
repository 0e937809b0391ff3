//! Calls to users' C functions, in Cranelift's types.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use taipan_ir::{Foreign, Number};

use super::lower::Lowering;

fn machine_type(number: Number) -> clif::Type {
    match number {
        Number::I8 | Number::U8 | Number::Bool => I8,
        Number::I16 | Number::U16 => I16,
        Number::I32 | Number::U32 => I32,
        Number::I64 | Number::U64 => I64,
        Number::F32 => F32,
        Number::F64 => F64,
    }
}

impl Lowering<'_> {
    /// `operands` are whole words and doubles, and so is the result.
    pub fn call_foreign(&mut self, foreign: Foreign, address: clif::Value, operands: &[clif::Value]) -> clif::Value {
        let narrow =
            |(&param, &operand)| if param == Number::F32 { self.cursor.ins().fdemote(F32, operand) } else { operand };
        let args: Vec<_> = foreign.params.iter().zip(operands).map(narrow).collect();
        let kind = foreign.result.unwrap_or(Number::I64);
        let result = self.call_address(address, &args, machine_type(kind));
        match kind {
            Number::I64 | Number::U64 => result,
            Number::F32 => self.cursor.ins().fpromote(F64, result),
            Number::F64 => {
                // This changes only a signalling NaN, one of which stands for an unbound variable.
                let nothing = self.cursor.ins().f64const(-0.0);
                self.cursor.ins().fadd(result, nothing)
            }
            Number::Bool => {
                let truth = self.cursor.ins().icmp_imm_u(IntCC::NotEqual, result, 0);
                self.cursor.ins().uextend(I64, truth)
            }
            _ if kind.is_signed() => self.cursor.ins().sextend(I64, result),
            _ => self.cursor.ins().uextend(I64, result),
        }
    }
}
