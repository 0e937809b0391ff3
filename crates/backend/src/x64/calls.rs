//! The native frame, parameters, calls and returns.

use std::mem::offset_of;

use smallvec::SmallVec;
use taipan_ir::{Block, Callee, Function, Op, Repr, Returns, Value};

use super::assembler::{Assembler, Operand, RAX, RCX, RDI, RDX, RSI, RSP, Reg, THREAD, UNIT, XMM0};
use super::link::{Label, Part};
use super::lower::Lowering;
use super::registers::{CALLEE_SAVED, Moves, members};
use crate::machine::{Calls, Places};
use crate::{Activation, split_operands};

/// As the System V convention has them.
const WORD_PARAMETERS: [Reg; 6] = [RDI, RSI, RDX, RCX, Reg(8), Reg(9)];
const FLOAT_PARAMETERS: u8 = 8;

/// The native frame. From the stack pointer up: arguments that have no register, the activation, the slots, and an
/// array of arguments.
pub struct Frame {
    activation: i32,
    pub slots: i32,
    array: i32,
    size: i32,
    /// Takes the exit whose number is in `RDX`.
    pub leave: Label,
    /// Returns what is in `RAX`.
    epilogue: Label,
}

/// Hands out the places of a call's arguments.
#[derive(Default)]
struct Parameters {
    words: usize,
    floats: u8,
    on_stack: i32,
}

impl Parameters {
    fn new(callee: &Callee) -> Self {
        Self { words: if callee.foreign.is_some() { 0 } else { 1 }, ..Self::default() }
    }

    fn next(&mut self, repr: Repr) -> Operand {
        if repr == Repr::Float && self.floats < FLOAT_PARAMETERS {
            self.floats += 1;
            Reg(XMM0.0 + self.floats - 1).into()
        } else if repr != Repr::Float && self.words < WORD_PARAMETERS.len() {
            self.words += 1;
            WORD_PARAMETERS[self.words - 1].into()
        } else {
            self.on_stack += 8;
            RSP.at(self.on_stack - 8)
        }
    }
}

impl Frame {
    pub fn new(function: &Function, order: &[Block], slot_count: u32, code: &mut Assembler) -> Self {
        let (mut activation, mut longest_array) = (0, 0);
        for &value in order.iter().flat_map(|&block| &function[block].insts) {
            if let Op::Call(callee) = function[value].op {
                let ((direct, listed), mut parameters) =
                    (split_operands(callee, &function[value].args), Parameters::new(callee));
                direct.iter().for_each(|&operand| _ = parameters.next(function[operand].repr));
                (activation, longest_array) = (activation.max(parameters.on_stack), longest_array.max(listed.len()));
            }
        }
        let slots = activation + size_of::<Activation>() as i32;
        let array = slots + 8 * slot_count as i32;
        let size = array + 8 * longest_array as i32;
        Self { activation, slots, array, size, leave: code.label(), epilogue: code.label() }
    }

    pub fn field(&self, offset: usize) -> Operand {
        RSP.at(self.activation + offset as i32)
    }
}

impl Calls for Lowering<'_> {
    fn parameter(&mut self) -> Reg {
        let is_entering = self.is_entering;
        if is_entering {
            self.registers.locked |= RSI.bit() | RDX.bit();
        }
        let result = self.result(Repr::Object);
        let arguments = if is_entering { RDX.into() } else { self.frame.field(offset_of!(Activation, arguments)) };
        match self.function[self.current].op {
            Op::Param(0) => self.code.copy(result, THREAD),
            Op::Param(1) if is_entering => self.code.copy(result, RSI),
            Op::Param(2) => self.code.copy(result, arguments),
            Op::Argument(index) => {
                let base = if is_entering { RDX } else { result };
                self.code.copy(base, arguments);
                self.code.copy(result, base.at(8 * index as i32));
            }
            op => unreachable!("{op:?} must come first"),
        }
        result
    }

    fn call(&mut self, callee: &Callee) -> Reg {
        let ((direct, listed), mut parameters) = (split_operands(callee, self.args()), Parameters::new(callee));
        for (position, &value) in (0..).zip(listed) {
            self.code.copy(RSP.at(self.frame.array + 8 * position), self.place_of(value));
        }
        let mut moves: Moves =
            direct.iter().map(|&value| (parameters.next(self.function[value].repr), self.place_of(value))).collect();
        let mut address = self.place_of(self.args()[0]);
        if let Operand::Reg(_) = address {
            moves.push((RAX.into(), std::mem::replace(&mut address, RAX.into())));
        }
        self.move_at_once(moves.clone());
        match callee.foreign {
            Some(foreign) => self.narrow_arguments(foreign, moves.iter().map(|&(place, _)| place)),
            None => self.code.copy(RDI, THREAD),
        }
        if callee.array_from.is_some() {
            let [Operand::Reg(start), Operand::Reg(length)] = [(); 2].map(|()| parameters.next(Repr::Int)) else {
                unreachable!("an array is passed in two registers")
            };
            self.code.address_of(start, RSP.at(self.frame.array));
            self.code.copy(length, listed.len() as i64);
        }
        self.code.call(address);
        self.registers.call();
        callee.foreign.inspect(|&foreign| self.widen_result(foreign));
        if callee.returns == Returns::Float { XMM0 } else { RAX }
    }

    /// The arguments are moved in order, so none but the first may be in another's register.
    fn call_runtime(&mut self, function: u64, args: &[Operand], result: Option<Reg>) {
        let mut saved: SmallVec<[Reg; 24]> = members(self.registers_to_save()).collect();
        if saved.len() % 2 == 1 {
            saved.push(UNIT);
        }
        saved.iter().for_each(|&register| self.code.push(register));
        let mut parameters = Parameters::default();
        for &arg in args {
            let is_float = matches!(arg, Operand::Reg(register) if register.is_float());
            match (parameters.next(if is_float { Repr::Float } else { Repr::Int }), arg) {
                (Operand::Reg(to), Operand::Memory { base: RSP, offset }) => {
                    self.code.address_of(to, RSP.at(offset + 8 * saved.len() as i32));
                }
                (to, _) => self.code.copy(to, arg),
            }
        }
        self.code.call(Operand::Constant(function as i64));
        result.inspect(|&result| self.code.copy(result, RAX));
        saved.iter().rev().for_each(|&register| self.code.pop(register));
    }

    fn return_value(&mut self, value: Value) {
        self.code.copy(RAX, self.place_of(value));
        self.code.jump(self.frame.epilogue);
    }
}

impl Lowering<'_> {
    /// These come last, when it is known which of the caller's registers are used.
    pub fn prologue_and_epilogue(&mut self) {
        let saved: SmallVec<[Reg; 6]> =
            members(self.registers.ever_used & CALLEE_SAVED | UNIT.bit() | THREAD.bit()).collect();
        // With the return address, the whole is a multiple of 16 bytes.
        let pushed = 8 * (saved.len() as u32 + 1);
        let size = i64::from((self.frame.size as u32 + pushed).next_multiple_of(16) - pushed);
        self.code.switch_to(Part::Prologue);
        saved.iter().for_each(|&register| self.code.push(register));
        self.code.subtract(RSP, size);
        self.code.copy(THREAD, RDI);
        self.code.copy(UNIT, self.runtime.unit as i64);
        self.code.copy(self.frame.field(offset_of!(Activation, arguments)), RDX);

        self.code.switch_to(Part::Epilogue);
        self.code.bind(self.frame.epilogue);
        self.registers.clear();
        let (job, restore) = (self.job(), self.code.label());
        job.before_return(self, RAX);
        self.code.bind(restore);
        self.code.add(RSP, size);
        saved.iter().rev().for_each(|&register| self.code.pop(register));
        self.code.return_to_caller();

        self.code.switch_to(Part::Aside);
        self.code.bind(self.frame.leave);
        job.take_exit(self, RDX, RAX);
        self.code.jump(restore);
    }
}
