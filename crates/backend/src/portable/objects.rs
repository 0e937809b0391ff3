//! Memory access, allocation and reference counts.

use cranelift_codegen::ir::types::{F64, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use taipan_ir::{Access, Allocation, Field, Kinds};
use taipan_layout::{header, page, tag};

use super::lower::{Lowering, MEMORY};

impl Lowering<'_> {
    /// The address of an access whose first `operands` operands give it.
    fn address(&mut self, access: Access, operands: usize) -> (clif::Value, i32) {
        let base = self.operand(0);
        if operands == 1 {
            return (base, access.offset);
        }
        let index = self.operand(1);
        let scaled = self.cursor.ins().ishl_imm_u(index, i64::from(access.field.bytes().ilog2()));
        (self.cursor.ins().iadd(base, scaled), access.offset)
    }

    pub(crate) fn load(&mut self, access: Access) -> clif::Value {
        let (address, offset) = self.address(access, self.function[self.current].args.len());
        let ins = self.cursor.ins();
        match access.field {
            Field::Object | Field::Optional | Field::Size | Field::Address | Field::I64 => {
                ins.load(I64, MEMORY, address, offset)
            }
            Field::F64 => ins.load(F64, MEMORY, address, offset),
            Field::I32 => ins.sload32(MEMORY, address, offset),
            Field::U32 => ins.uload32(MEMORY, address, offset),
            Field::I16 => ins.sload16(I64, MEMORY, address, offset),
            Field::U16 => ins.uload16(I64, MEMORY, address, offset),
            Field::I8 => ins.sload8(I64, MEMORY, address, offset),
            Field::U8 => ins.uload8(I64, MEMORY, address, offset),
        }
    }

    pub(crate) fn store(&mut self, access: Access) {
        let last = self.function[self.current].args.len() - 1;
        let ((address, offset), value) = (self.address(access, last), self.operand(last));
        let ins = self.cursor.ins();
        match access.field.bytes() {
            1 => ins.istore8(MEMORY, value, address, offset),
            2 => ins.istore16(MEMORY, value, address, offset),
            4 => ins.istore32(MEMORY, value, address, offset),
            _ => ins.store(MEMORY, value, address, offset),
        };
    }

    pub(crate) fn swap(&mut self, access: Access) -> clif::Value {
        let (address, offset) = self.address(access, self.function[self.current].args.len() - 1);
        let old = self.cursor.ins().load(I64, MEMORY, address, offset);
        self.store(access);
        old
    }

    pub(crate) fn allocate(&mut self, allocation: Allocation) -> clif::Value {
        let object = self.take_cell(page::size_class(allocation.bytes as usize, true));
        let first_word = self.word(u64::from(allocation.flags) << 32 | 1);
        self.cursor.ins().store(MEMORY, first_word, object, 0);
        for position in 0..self.function[self.current].args.len() {
            let word = self.operand(position);
            self.cursor.ins().store(MEMORY, word, object, (position as i32 + 1) * 8);
        }
        object
    }

    fn take_cell(&mut self, size_class: usize) -> clif::Value {
        let ((done, result), refill) = (self.new_join(I64), self.new_block());
        let current = self.word(self.runtime.pages + 8 * size_class as u64);
        let page = self.cursor.ins().load(I64, MEMORY, current, 0);
        let cell = self.cursor.ins().load(I64, MEMORY, page, page::FREE as i32);
        self.jump_unless(cell, refill);
        let next = self.cursor.ins().load(I64, MEMORY, cell, page::NEXT_FREE_CELL as i32);
        self.cursor.ins().store(MEMORY, next, page, page::FREE as i32);
        self.add_in_memory(I64, page, page::SLACK, 1);
        self.cursor.ins().jump(done, &[cell.into()]);

        self.start_cold(refill);
        let size_class = self.word(size_class as u64);
        let cell = self.call_runtime(self.runtime.allocate, &[size_class]);
        self.cursor.ins().jump(done, &[cell.into()]);
        self.start(done);
        result
    }

    pub(crate) fn add_in_memory(&mut self, kind: clif::Type, base: clif::Value, offset: usize, amount: i64) {
        let old = self.cursor.ins().load(kind, MEMORY, base, offset as i32);
        let new = self.cursor.ins().iadd_imm_s(old, amount);
        self.cursor.ins().store(MEMORY, new, base, offset as i32);
    }

    /// Changes the count of the operand, if it has one. `then` gets the new count and the block where paths rejoin.
    fn count(&mut self, kinds: Kinds, change: i64, then: impl FnOnce(&mut Self, clif::Value, clif::Block)) {
        let (object, done) = (self.operand(0), self.new_block());
        if kinds.contains(Kinds::IMMEDIATE) {
            let is_immediate = self.cursor.ins().band_imm_u(object, tag::MASK as i64);
            self.jump_if(is_immediate, done);
        }
        if kinds.contains(Kinds::EMPTY) {
            self.jump_unless(object, done);
        }
        let old = self.cursor.ins().load(I32, MEMORY, object, header::REFCOUNT as i32);
        let mut new = self.cursor.ins().iadd_imm_s(old, change);
        if kinds.contains(Kinds::IMMORTAL) {
            // Undoing the change for a negative count is cheaper than a branch that `None` makes unpredictable.
            let sign = self.cursor.ins().sshr_imm_u(old, 31);
            new = if change > 0 { self.cursor.ins().iadd(new, sign) } else { self.cursor.ins().isub(new, sign) };
        }
        self.cursor.ins().store(MEMORY, new, object, header::REFCOUNT as i32);
        then(self, new, done);
        self.cursor.ins().jump(done, &[]);
        self.start(done);
    }

    pub(crate) fn retain(&mut self, kinds: Kinds) {
        self.count(kinds, 1, |_, _, _| {});
    }

    pub(crate) fn release(&mut self, kinds: Kinds) {
        self.count(kinds, -1, |this, count, done| {
            let dead = this.new_block();
            this.cursor.ins().brif(count, done, &[], dead, &[]);
            this.start_cold(dead);
            let args = [this.operand(0), this.word(this.runtime.unit)];
            this.call_runtime(this.runtime.destroy, &args);
        });
    }
}
