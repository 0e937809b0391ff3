//! Calls, and the protocol by which compiled code enters, shows itself to the runtime and returns.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I8, I32, I64};
use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder};
use taipan_ir::{Callee, Returns, Value};
use taipan_layout::thread;

use super::lower::{Lowering, MEMORY};
use crate::{Activation, split_operands};

impl Lowering<'_> {
    pub(crate) fn call_address(
        &mut self,
        address: clif::Value,
        args: &[clif::Value],
        returns: clif::Type,
    ) -> clif::Value {
        let func = &mut *self.cursor.func;
        let types = args.iter().map(|&arg| func.dfg.value_type(arg)).collect();
        let signature = *self.signatures.entry((types, returns)).or_insert_with_key(|(types, _)| {
            let (params, call_conv) = (types.iter().copied().map(AbiParam::new).collect(), func.signature.call_conv);
            func.import_signature(clif::Signature { params, returns: vec![AbiParam::new(returns)], call_conv })
        });
        let call = self.cursor.ins().call_indirect(signature, address, args);
        self.cursor.func.dfg.first_result(call)
    }

    pub(crate) fn call_runtime(&mut self, address: u64, args: &[clif::Value]) -> clif::Value {
        let address = self.word(address);
        self.call_address(address, args, I64)
    }

    pub(crate) fn call(&mut self, callee: &Callee) -> clif::Value {
        let (direct, listed) = split_operands(callee, &self.function[self.current].args);
        let mut args = vec![self.params[0]];
        args.extend(direct.iter().map(|&operand| self.widened(operand)));
        if callee.array_from.is_some() {
            args.extend([self.pass_array(listed), self.word(listed.len() as u64)]);
        }
        let inlined_depth = if callee.effects.runs_python() { self.publish_call_site() } else { 0 };
        self.add_depth(inlined_depth);
        let address = self.operand(0);
        let result = match callee.foreign {
            Some(foreign) => self.call_foreign(foreign, address, &args[1..]),
            None => self.call_address(address, &args, if callee.returns == Returns::Float { F64 } else { I64 }),
        };
        self.add_depth(-inlined_depth);
        let is_caught = self.function[self.current].exit.as_ref().is_some_and(|exit| exit.is_caught);
        if (callee.effects.can_throw() || callee.effects.can_decline()) && !is_caught {
            let failed = match callee.returns {
                _ if callee.foreign.is_some() => {
                    self.cursor.ins().load(I64, MEMORY, self.params[0], thread::EXCEPTION as i32)
                }
                Returns::Float => self.cursor.ins().fcmp(FloatCC::Unordered, result, result),
                returns => self.cursor.ins().icmp_imm_s(IntCC::Equal, result, returns.failure()),
            };
            self.exit_if(failed);
        }
        if callee.returns == Returns::Bool { self.cursor.ins().ireduce(I8, result) } else { result }
    }

    fn pass_array(&mut self, values: &[Value]) -> clif::Value {
        let size = &mut self.cursor.func.sized_stack_slots[self.outgoing].size;
        *size = (*size).max(values.len() as u32 * 8);
        for (position, &value) in values.iter().enumerate() {
            let (word, address) =
                (self.value(value), self.cursor.ins().stack_addr(I64, self.outgoing, position as i32 * 8));
            self.cursor.ins().store(MEMORY, word, address, 0);
        }
        self.cursor.ins().stack_addr(I64, self.outgoing, 0)
    }

    /// Says which state describes this activation from now on, and gives the number of inlined frames in it.
    fn publish_call_site(&mut self) -> i64 {
        let point = self.exit_point();
        let number = self.cursor.ins().iconst(I32, i64::from(point));
        self.store_in_activation(number, offset_of!(Activation, exit));
        let state = self.plan.exits.points[point as usize].state;
        i64::from(
            self.function[state].depth - self.plan.exits.linked_depth.expect("code that calls Python enters first"),
        )
    }

    fn add_depth(&mut self, frames: i64) {
        if frames != 0 {
            self.add_in_memory(I32, self.params[0], thread::RECURSION_REMAINING, -frames);
        }
    }

    pub(crate) fn enter(&mut self) {
        let t = self.params[0];
        let previous = self.cursor.ins().load(I64, MEMORY, t, thread::FRAME as i32);
        self.store_in_activation(previous, offset_of!(Activation, previous));
        let unit = self.word(self.runtime.unit);
        self.store_in_activation(unit, offset_of!(Activation, unit));
        let link = self.cursor.ins().stack_addr(I64, self.activation, Activation::TAG);
        self.cursor.ins().store(MEMORY, link, t, thread::FRAME as i32);

        let remaining = self.cursor.ins().load(I32, MEMORY, t, thread::RECURSION_REMAINING as i32);
        let left = self.cursor.ins().iadd_imm_s(remaining, -i64::from(self.plan.exits.linked_depth.unwrap_or(0)));
        self.cursor.ins().store(MEMORY, left, t, thread::RECURSION_REMAINING as i32);
        let deepest = self.function.states.iter().map(|state| state.depth).max().unwrap_or(0);
        let is_too_deep = self.cursor.ins().icmp_imm_s(IntCC::SignedLessThan, remaining, i64::from(deepest));
        self.exit_if(is_too_deep);

        let lowest = self.cursor.ins().iadd_imm_s(link, -i64::from(self.runtime.stack_margin));
        let limit = self.cursor.ins().load(I64, MEMORY, t, thread::NATIVE_STACK_LIMIT as i32);
        let is_low = self.cursor.ins().icmp(IntCC::UnsignedLessThan, lowest, limit);
        self.exit_if(is_low);
        self.poll();
    }

    fn load_flags(&mut self, address: u64) -> clif::Value {
        let address = self.word(address);
        self.cursor.ins().load(I32, MEMORY, address, 0)
    }

    pub(crate) fn poll(&mut self) {
        let interrupts = self.load_flags(self.runtime.interrupts);
        self.exit_if(interrupts);
    }

    pub(crate) fn check_releases(&mut self) {
        let attention = self.load_flags(self.runtime.unit);
        let is_urgent = self.cursor.ins().band_imm_u(attention, i64::from(self.runtime.urgent));
        self.exit_if(is_urgent);
    }

    pub(crate) fn check(&mut self) {
        let (attention, attend, done) = (self.load_flags(self.runtime.unit), self.new_block(), self.new_block());
        self.cursor.ins().brif(attention, attend, &[], done, &[]);
        self.start_cold(attend);
        let args = [self.cursor.ins().stack_addr(I64, self.activation, 0), self.word(self.runtime.unit)];
        let (must_exit, exit) = (self.call_runtime(self.runtime.attend, &args), self.exit());
        self.cursor.ins().brif(must_exit, exit, &[], done, &[]);
        self.start(done);
    }

    pub(crate) fn leave_normally(&mut self) {
        let result = self.operand(0);
        if let Some(depth) = self.plan.exits.linked_depth {
            let address = self.cursor.ins().stack_addr(I64, self.activation, offset_of!(Activation, previous) as i32);
            let previous = self.cursor.ins().load(I64, MEMORY, address, 0);
            self.cursor.ins().store(MEMORY, previous, self.params[0], thread::FRAME as i32);
            self.add_depth(-i64::from(depth));
        }
        if self.has_released {
            let (attention, finish, plain) = (self.load_flags(self.runtime.unit), self.new_block(), self.new_block());
            self.cursor.ins().brif(attention, finish, &[], plain, &[]);
            self.start_cold(finish);
            let unit = self.word(self.runtime.unit);
            let result = self.call_runtime(self.runtime.finish, &[result, unit]);
            self.cursor.ins().return_(&[result]);
            self.start(plain);
        }
        self.cursor.ins().return_(&[result]);
    }
}
