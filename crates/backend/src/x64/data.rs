//! Addresses, and moving words about.

use taipan_ir::{Access, Field, Value};

use super::assembler::{Flag, Operand, Reg, SCRATCH, THREAD, UNIT};
use super::lower::Lowering;
use crate::machine::{Data, Places};

impl Data for Lowering<'_> {
    fn scratch(&mut self) -> Reg {
        SCRATCH
    }

    fn thread(&mut self) -> Reg {
        THREAD
    }

    fn unit(&mut self) -> Reg {
        UNIT
    }

    fn at(&mut self, base: Reg, offset: i32) -> Operand {
        base.at(offset)
    }

    fn global(&mut self, address: u64) -> Operand {
        self.code.global(address)
    }

    fn activation(&mut self, offset: usize) -> Operand {
        self.frame.field(offset)
    }

    fn address(&mut self, Access { field, offset, .. }: Access, parts: &[Value]) -> Operand {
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

    fn copy(&mut self, to: impl Into<Operand>, from: impl Into<Operand>) {
        self.code.copy(to, from);
    }

    fn address_of(&mut self, to: Reg, memory: Operand) {
        self.code.address_of(to, memory);
    }

    fn load(&mut self, field: Field, to: Reg, memory: Operand) {
        self.code.load(field, to, memory);
    }

    fn store(&mut self, field: Field, memory: Operand, from: Operand) {
        self.code.store(field, memory, from);
    }

    fn subtract_32(&mut self, memory: Operand, amount: i32) -> Flag {
        self.code.subtract_32(memory, amount);
        Flag::Less
    }

    fn change_count(&mut self, count: Operand, change: i32, may_be_negative: bool) -> Flag {
        if !may_be_negative {
            self.code.add_32(count, change);
            return Flag::Equal;
        }
        // The carry says that the object is mortal, with no branch for `None` to make unpredictable.
        self.code.compare_32(count, i32::MIN);
        if change > 0 {
            self.code.add_with_carry_32(count, 0);
        } else {
            self.code.subtract_with_carry_32(count, 0);
        }
        Flag::Equal
    }
}
