//! Memory access, allocation and reference counts.

use taipan_ir::{Access, Allocation, Kinds, Repr, Value};
use taipan_layout::{header, page, tag};

use super::assembler::{Assembler, Flag, Operand, RDI, RSI, Reg, SCRATCH, UNIT};
use super::link::Label;
use super::lower::Lowering;

impl Lowering<'_> {
    /// `parts` are the base, and the index if there is one.
    pub fn address(&mut self, Access { field, offset, .. }: Access, parts: &[Value]) -> Operand {
        let (base, index) = (parts[0], parts.get(1).copied());
        let distance =
            index.map_or(Some(0), |index| (self.function.bits(index)? as i64).checked_mul(field.bytes().into()));
        let fixed = distance.and_then(|distance| i32::try_from(distance).ok()?.checked_add(offset));
        let near = fixed.and_then(|offset| i32::try_from(self.function.bits(base)?).ok()?.checked_add(offset));
        match (near.filter(|&address| address > 0), fixed) {
            (Some(address), _) => Operand::Near(address as u32),
            (_, Some(offset)) => self.register(base).at(offset),
            _ => {
                let (base, index) = (self.register(base), self.register(parts[1]));
                Operand::Indexed { base, index, shift: field.bytes().ilog2() as u8, offset }
            }
        }
    }

    pub fn load(&mut self, access: Access) -> Reg {
        let (address, result) = (self.address(access, self.args()), self.late_result(access.field.repr()));
        self.code.load(access.field, result, address);
        result
    }

    fn address_and_value(&mut self, access: Access) -> (Operand, Operand) {
        let (&value, parts) = self.args().split_last().expect("a store has a value");
        (self.address(access, parts), self.operand(value))
    }

    pub fn store(&mut self, access: Access) {
        let (address, value) = self.address_and_value(access);
        self.code.store(access.field, address, value);
    }

    pub fn swap(&mut self, access: Access) -> Reg {
        let ((address, value), old) = (self.address_and_value(access), self.result(Repr::Object));
        self.code.copy(old, address);
        self.code.copy(address, value);
        old
    }

    pub fn allocate(&mut self, allocation: Allocation) -> Reg {
        let size_class = page::size_class(allocation.bytes as usize, true) as u64;
        let (cell, page, done) = (self.result(Repr::Object), self.temporary(Repr::Int), self.code.label());
        let (current, saved) = (self.code.global(self.runtime.pages + 8 * size_class), self.registers_to_save(true));
        self.code.copy(page, current);
        self.code.copy(cell, page.at(page::FREE as i32));
        self.code.test(cell);
        self.aside_if(Flag::Equal, |this| {
            this.call_saving(saved, this.runtime.allocate, Some(cell), |code, _| code.copy(RDI, size_class as i64));
            this.code.jump(done);
        });
        self.code.copy(SCRATCH, cell.at(page::NEXT_FREE_CELL as i32));
        self.code.copy(page.at(page::FREE as i32), SCRATCH);
        self.code.add(page.at(page::SLACK as i32), 1);
        self.code.bind(done);
        self.code.copy(cell.at(0), i64::from(allocation.flags) << 32 | 1);
        for (word, &value) in (1..).zip(self.args()) {
            self.code.copy(cell.at(8 * word), self.location(value));
        }
        cell
    }

    /// Changes the operand's count, if it has one, and gives the operand. `skip` is where it goes otherwise.
    fn count(&mut self, kinds: Kinds, skip: Label, [plainly, by_carry]: [fn(&mut Assembler, Operand, i32); 2]) -> Reg {
        let object = self.register(self.args()[0]);
        if kinds.contains(Kinds::IMMEDIATE) {
            self.code.test_bits(object, tag::MASK as i32);
            self.code.jump_if(Flag::NotEqual, skip);
        }
        if kinds.contains(Kinds::EMPTY) {
            self.code.test(object);
            self.code.jump_if(Flag::Equal, skip);
        }
        let count = object.at(header::REFCOUNT as i32);
        if kinds.contains(Kinds::IMMORTAL) {
            // The carry says that the object is mortal, with no branch for `None` to make unpredictable.
            self.code.compare_32(count, i32::MIN);
            by_carry(&mut self.code, count, 0);
        } else {
            plainly(&mut self.code, count, 1);
        }
        object
    }

    pub fn retain(&mut self, kinds: Kinds) {
        let done = self.code.label();
        self.count(kinds, done, [Assembler::add_32, Assembler::add_with_carry_32]);
        self.code.bind(done);
    }

    pub fn release(&mut self, kinds: Kinds) {
        let done = self.code.label();
        let object = self.count(kinds, done, [Assembler::subtract_32, Assembler::subtract_with_carry_32]);
        let saved = self.registers_to_save(false);
        self.aside_if(Flag::Equal, |this| {
            this.call_saving(saved, this.runtime.destroy, None, |code, _| {
                code.copy(RDI, object);
                code.copy(RSI, UNIT);
            });
            this.code.jump(done);
        });
        self.code.bind(done);
        self.frame.has_released = true;
    }
}
