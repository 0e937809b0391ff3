//! Parameters, calls and returns.

use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder};
use taipan_ir::{Callee, Op, Returns, Value};

use super::lower::Lowering;
use super::places::{MEMORY, Operand, Reg};
use crate::machine::{Calls, Places};
use crate::split_operands;

impl Lowering<'_> {
    pub fn call_address(&mut self, address: clif::Value, args: &[clif::Value], returns: clif::Type) -> clif::Value {
        let func = &mut *self.cursor.func;
        let types = args.iter().map(|&arg| func.dfg.value_type(arg)).collect();
        let signature = *self.signatures.entry((types, returns)).or_insert_with_key(|(types, _)| {
            let (params, call_conv) = (types.iter().copied().map(AbiParam::new).collect(), func.signature.call_conv);
            func.import_signature(clif::Signature { params, returns: vec![AbiParam::new(returns)], call_conv })
        });
        let call = self.cursor.ins().call_indirect(signature, address, args);
        self.cursor.func.dfg.first_result(call)
    }

    fn pass_array(&mut self, values: &[Value]) -> clif::Value {
        let size = &mut self.cursor.func.sized_stack_slots[self.outgoing].size;
        *size = (*size).max(values.len() as u32 * 8);
        let array = self.cursor.ins().stack_addr(I64, self.outgoing, 0);
        for (position, &value) in (0..).zip(values) {
            let word = self.value(value);
            self.write(Operand::Memory(array, 8 * position), word);
        }
        array
    }
}

impl Calls for Lowering<'_> {
    fn parameter(&mut self) -> Reg {
        let value = match self.job.function[self.current].op {
            Op::Param(index) => self.params[usize::from(index)],
            Op::Argument(index) => self.cursor.ins().load(I64, MEMORY, self.params[2], index as i32 * 8),
            op => unreachable!("{op:?} is no parameter"),
        };
        self.holding(value)
    }

    fn call(&mut self, callee: &Callee) -> Reg {
        let operands = &self.job.function[self.current].args;
        let (direct, listed) = split_operands(callee, operands);
        let mut args = vec![self.params[0]];
        args.extend(direct.iter().map(|&operand| self.widened(operand)));
        if callee.array_from.is_some() {
            args.extend([self.pass_array(listed), self.read(listed.len() as i64)]);
        }
        let address = self.value(operands[0]);
        let result = match callee.foreign {
            Some(foreign) => self.call_foreign(foreign, address, &args[1..]),
            None => self.call_address(address, &args, if callee.returns == Returns::Float { F64 } else { I64 }),
        };
        self.holding(result)
    }

    fn call_runtime(&mut self, function: u64, args: &[Operand], result: Option<Reg>) {
        let pass = |&arg| if let Operand::Memory(..) = arg { self.pointer_to(arg) } else { self.read(arg) };
        let (args, address): (Vec<_>, _) = (args.iter().map(pass).collect(), self.read(function as i64));
        let returned = self.call_address(address, &args, I64);
        result.inspect(|&result| self.write(result, returned));
    }

    fn return_value(&mut self, value: Value) {
        let (job, result) = (self.job, self.consume(value));
        job.before_return(self, result);
        let result = self.read(result);
        self.cursor.ins().return_(&[result]);
    }
}
