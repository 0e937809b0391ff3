//! Registers and memory. A register is only a name for whichever of Cranelift's values was last written to it.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I8, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use taipan_ir::{Access, Field, Repr, Value};

use super::lower::Lowering;
use crate::machine::{Data, Places};

pub const MEMORY: MemFlagsData = MemFlagsData::trusted();

#[derive(Clone, Copy)]
pub struct Reg(usize);

#[derive(Clone, Copy)]
pub struct Variable {
    kind: clif::Type,
    value: Option<clif::Value>,
}

#[derive(Clone, Copy)]
pub enum Operand {
    Reg(Reg),
    Constant(i64),
    Memory(clif::Value, i32),
}

impl From<Reg> for Operand {
    fn from(register: Reg) -> Self {
        Self::Reg(register)
    }
}

impl From<i64> for Operand {
    fn from(constant: i64) -> Self {
        Self::Constant(constant)
    }
}

impl Operand {
    fn memory(self) -> (clif::Value, i32) {
        let Self::Memory(base, offset) = self else { unreachable!("the operand must be in memory") };
        (base, offset)
    }
}

/// It is set if the value is not zero, unless it is negated.
#[derive(Clone, Copy)]
pub struct Flag {
    pub value: clif::Value,
    pub is_negated: bool,
}

impl From<clif::Value> for Flag {
    fn from(value: clif::Value) -> Self {
        Self { value, is_negated: false }
    }
}

impl std::ops::Not for Flag {
    type Output = Self;

    fn not(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }
}

pub fn machine_type(repr: Repr) -> clif::Type {
    match repr {
        Repr::Float => F64,
        Repr::Bool => I8,
        Repr::Object | Repr::Int | Repr::Void => I64,
    }
}

impl Lowering<'_> {
    /// Constants are made anew for each use, so that they hold no register in between.
    pub fn value(&mut self, value: Value) -> clif::Value {
        match (self.job.function.bits(value), self.job.function[value].repr) {
            (Some(bits), Repr::Float) => self.cursor.ins().f64const(f64::from_bits(bits)),
            (Some(bits), repr) => self.cursor.ins().iconst(machine_type(repr), bits as i64),
            (None, _) => self.values[value.index()].expect("a definition dominates its uses"),
        }
    }

    /// A value as it is stored or passed: a truth value fills its word.
    pub fn widened(&mut self, value: Value) -> clif::Value {
        let lowered = self.value(value);
        if self.job.function[value].repr == Repr::Bool { self.convert(lowered, I64) } else { lowered }
    }

    pub fn holding(&mut self, value: clif::Value) -> Reg {
        self.variables.push(Variable { kind: self.cursor.func.dfg.value_type(value), value: Some(value) });
        Reg(self.variables.len() - 1)
    }

    pub fn kind_of(&self, register: Reg) -> clif::Type {
        self.variables[register.0].kind
    }

    /// The same bits, or the same truth, in another type.
    fn convert(&mut self, value: clif::Value, kind: clif::Type) -> clif::Value {
        match (self.cursor.func.dfg.value_type(value), kind) {
            (from, to) if from == to => value,
            (I8, _) => self.cursor.ins().uextend(kind, value),
            (_, I8) => self.cursor.ins().ireduce(kind, value),
            _ => self.cursor.ins().bitcast(kind, MemFlagsData::new(), value),
        }
    }

    pub fn read(&mut self, from: impl Into<Operand>) -> clif::Value {
        match from.into() {
            Operand::Reg(register) => self.variables[register.0].value.expect("a register is written first"),
            Operand::Constant(bits) => self.cursor.ins().iconst(I64, bits),
            Operand::Memory(base, offset) => self.cursor.ins().load(I64, MEMORY, base, offset),
        }
    }

    pub fn read_as(&mut self, from: impl Into<Operand>, kind: clif::Type) -> clif::Value {
        match from.into() {
            Operand::Memory(base, offset) => self.cursor.ins().load(kind, MEMORY, base, offset),
            from => {
                let value = self.read(from);
                self.convert(value, kind)
            }
        }
    }

    pub fn write(&mut self, to: impl Into<Operand>, value: clif::Value) {
        match to.into() {
            Operand::Reg(register) => {
                self.variables[register.0].value = Some(self.convert(value, self.kind_of(register)));
            }
            to => {
                let (base, offset) = to.memory();
                self.cursor.ins().store(MEMORY, value, base, offset);
            }
        }
    }

    pub fn pointer_to(&mut self, memory: Operand) -> clif::Value {
        let (base, offset) = memory.memory();
        if offset == 0 { base } else { self.cursor.ins().iadd_imm_s(base, i64::from(offset)) }
    }
}

impl Places for Lowering<'_> {
    type Reg = Reg;
    type Operand = Operand;
    type Flag = Flag;

    fn location(&mut self, value: Value) -> Operand {
        self.operand(value)
    }

    fn operand(&mut self, value: Value) -> Operand {
        self.register(value).into()
    }

    fn register(&mut self, value: Value) -> Reg {
        let value = self.value(value);
        self.holding(value)
    }

    fn consume(&mut self, value: Value) -> Reg {
        self.register(value)
    }

    fn temporary(&mut self, repr: Repr) -> Reg {
        self.variables.push(Variable { kind: machine_type(repr), value: None });
        Reg(self.variables.len() - 1)
    }
}

impl Data for Lowering<'_> {
    fn scratch(&mut self) -> Reg {
        self.temporary(Repr::Int)
    }

    fn thread(&mut self) -> Reg {
        self.holding(self.params[0])
    }

    fn unit(&mut self) -> Reg {
        let unit = self.read(self.job.runtime.unit as i64);
        self.holding(unit)
    }

    fn at(&mut self, base: Reg, offset: i32) -> Operand {
        Operand::Memory(self.read(base), offset)
    }

    fn global(&mut self, address: u64) -> Operand {
        Operand::Memory(self.read(address as i64), 0)
    }

    fn activation(&mut self, offset: usize) -> Operand {
        Operand::Memory(self.cursor.ins().stack_addr(I64, self.activation, 0), offset as i32)
    }

    fn address(&mut self, access: Access, parts: &[Value]) -> Operand {
        let mut base = self.value(parts[0]);
        if let Some(&index) = parts.get(1) {
            let index = self.value(index);
            let scaled = self.cursor.ins().ishl_imm_u(index, i64::from(access.field.bytes().ilog2()));
            base = self.cursor.ins().iadd(base, scaled);
        }
        Operand::Memory(base, access.offset)
    }

    fn copy(&mut self, to: impl Into<Operand>, from: impl Into<Operand>) {
        let to = to.into();
        let value = if let Operand::Reg(to) = to { self.read_as(from, self.kind_of(to)) } else { self.read(from) };
        self.write(to, value);
    }

    fn address_of(&mut self, to: Reg, memory: Operand) {
        let pointer = self.pointer_to(memory);
        self.write(to, pointer);
    }

    fn load(&mut self, field: Field, to: Reg, memory: Operand) {
        let ((base, offset), ins) = (memory.memory(), self.cursor.ins());
        let value = match field {
            Field::I32 => ins.sload32(MEMORY, base, offset),
            Field::U32 => ins.uload32(MEMORY, base, offset),
            Field::I16 => ins.sload16(I64, MEMORY, base, offset),
            Field::U16 => ins.uload16(I64, MEMORY, base, offset),
            Field::I8 => ins.sload8(I64, MEMORY, base, offset),
            Field::U8 => ins.uload8(I64, MEMORY, base, offset),
            _ => ins.load(machine_type(field.repr()), MEMORY, base, offset),
        };
        self.write(to, value);
    }

    fn store(&mut self, field: Field, memory: Operand, from: Operand) {
        let ((base, offset), value) = (memory.memory(), self.read(from));
        let ins = self.cursor.ins();
        match field.bytes() {
            1 => ins.istore8(MEMORY, value, base, offset),
            2 => ins.istore16(MEMORY, value, base, offset),
            4 => ins.istore32(MEMORY, value, base, offset),
            _ => ins.store(MEMORY, value, base, offset),
        };
    }

    fn subtract_32(&mut self, memory: Operand, amount: i32) -> Flag {
        let old = self.read_as(memory, I32);
        let new = self.cursor.ins().iadd_imm_s(old, -i64::from(amount));
        self.write(memory, new);
        self.cursor.ins().icmp_imm_s(IntCC::SignedLessThan, new, 0).into()
    }

    fn change_count(&mut self, count: Operand, change: i32, may_be_negative: bool) -> Flag {
        let old = self.read_as(count, I32);
        let mut new = self.cursor.ins().iadd_imm_s(old, i64::from(change));
        if may_be_negative {
            // Undoing the change for a negative count is cheaper than a branch that `None` makes unpredictable.
            let sign = self.cursor.ins().sshr_imm_u(old, 31);
            new = if change > 0 { self.cursor.ins().iadd(new, sign) } else { self.cursor.ins().isub(new, sign) };
        }
        self.write(count, new);
        !Flag::from(new)
    }
}
