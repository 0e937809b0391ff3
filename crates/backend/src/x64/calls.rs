//! Calls, and the protocol by which compiled code enters, shows itself to the runtime and returns.

use std::mem::offset_of;

use smallvec::SmallVec;
use taipan_ir::{Block, Callee, Field, Function, Op, Repr, Returns};
use taipan_layout::thread;

use super::assembler::{Assembler, Flag, Operand, RAX, RCX, RDI, RDX, RSI, RSP, Reg, SCRATCH, THREAD, UNIT, XMM0};
use super::link::{Label, Part};
use super::lower::Lowering;
use super::registers::{CALLEE_SAVED, Moves, members};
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
    /// A release may have left something to attend to.
    pub has_released: bool,
    /// Takes the exit whose number is in `RDX`.
    pub leave: Label,
    /// Returns what is in `RAX`.
    epilogue: Label,
}

/// Hands out the places of a call's arguments.
struct Parameters {
    words: usize,
    floats: u8,
    on_stack: i32,
}

impl Parameters {
    fn new(callee: &Callee) -> Self {
        Self { words: if callee.foreign.is_some() { 0 } else { 1 }, floats: 0, on_stack: 0 }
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
        Self { activation, slots, array, size, has_released: false, leave: code.label(), epilogue: code.label() }
    }

    fn field(&self, offset: usize) -> Operand {
        RSP.at(self.activation + offset as i32)
    }
}

fn of_thread(offset: usize) -> Operand {
    THREAD.at(offset as i32)
}

impl Lowering<'_> {
    /// `is_entering` says that only parameters have been read so far, so that they are still in their registers.
    pub fn parameter(&mut self, is_entering: bool) -> Reg {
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

    pub fn call(&mut self, callee: &Callee) -> Reg {
        let ((direct, listed), mut parameters) = (split_operands(callee, self.args()), Parameters::new(callee));
        for (position, &value) in (0..).zip(listed) {
            self.code.copy(RSP.at(self.frame.array + 8 * position), self.location(value));
        }
        let mut moves: Moves =
            direct.iter().map(|&value| (parameters.next(self.function[value].repr), self.location(value))).collect();
        let mut address = self.location(self.args()[0]);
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
        let inlined_depth = if callee.effects.runs_python() { self.publish_call_site() } else { 0 };
        self.add_depth(inlined_depth);
        self.code.call(address);
        self.registers.call();
        self.add_depth(-inlined_depth);
        callee.foreign.inspect(|&foreign| self.widen_result(foreign));
        let is_caught = self.function[self.current].exit.as_ref().is_some_and(|exit| exit.is_caught);
        if (callee.effects.can_throw() || callee.effects.can_decline()) && !is_caught {
            let has_failed = self.test_for_failure(callee);
            self.exit_if(has_failed);
        }
        if callee.returns == Returns::Float { XMM0 } else { RAX }
    }

    fn test_for_failure(&mut self, callee: &Callee) -> Flag {
        match callee.returns.failure() {
            _ if callee.foreign.is_some() => {
                self.code.test(of_thread(thread::EXCEPTION));
                return Flag::NotEqual;
            }
            _ if callee.returns == Returns::Float => {
                self.code.compare_floats(XMM0, XMM0.into());
                return Flag::Unordered;
            }
            0 => self.code.test(RAX),
            failure => self.code.compare(RAX, failure),
        }
        Flag::Equal
    }

    /// Calls the runtime on a rare path, leaving the `saved` registers as they were. `pass` is told how far the stack
    /// pointer has moved.
    pub fn call_saving(
        &mut self,
        saved: u32,
        function: u64,
        result: Option<Reg>,
        pass: impl FnOnce(&mut Assembler, i32),
    ) {
        let mut saved: SmallVec<[Reg; 24]> = members(saved).collect();
        if saved.len() % 2 == 1 {
            saved.push(UNIT);
        }
        saved.iter().for_each(|&register| self.code.push(register));
        pass(&mut self.code, 8 * saved.len() as i32);
        self.code.call(Operand::Constant(function as i64));
        result.inspect(|&result| self.code.copy(result, RAX));
        saved.iter().rev().for_each(|&register| self.code.pop(register));
    }

    /// Says which state describes this activation from now on, and gives the number of inlined frames in it.
    fn publish_call_site(&mut self) -> i32 {
        let point = self.plan.point_of[self.current.index()].expect("a call to Python has a state");
        self.code.store(Field::U32, self.frame.field(offset_of!(Activation, exit)), i64::from(point).into());
        let state = self.plan.exits.points[point as usize].state;
        (self.function[state].depth - self.plan.exits.linked_depth.expect("code that calls Python enters first")) as i32
    }

    fn add_depth(&mut self, frames: i32) {
        if frames != 0 {
            self.code.subtract_32(of_thread(thread::RECURSION_REMAINING), frames);
        }
    }

    pub fn enter(&mut self) {
        self.code.copy(self.frame.field(offset_of!(Activation, previous)), of_thread(thread::FRAME));
        self.code.copy(self.frame.field(offset_of!(Activation, unit)), UNIT);
        self.code.address_of(SCRATCH, RSP.at(self.frame.activation + Activation::TAG));
        self.code.copy(of_thread(thread::FRAME), SCRATCH);

        let linked = self.plan.exits.linked_depth.unwrap_or(0) as i32;
        let deepest = self.function.states.iter().map(|state| state.depth).max().unwrap_or(0) as i32;
        self.add_depth(linked);
        if linked == 0 || deepest > linked {
            self.code.compare_32(of_thread(thread::RECURSION_REMAINING), deepest - linked);
        }
        self.exit_if(Flag::Less);

        self.code.subtract(SCRATCH, i64::from(self.runtime.stack_margin));
        self.code.compare(SCRATCH, of_thread(thread::NATIVE_STACK_LIMIT));
        self.exit_if(Flag::Below);
        self.poll();
    }

    pub fn poll(&mut self) {
        let interrupts = self.code.global(self.runtime.interrupts);
        self.code.compare_32(interrupts, 0);
        self.exit_if(Flag::NotEqual);
    }

    pub fn check_releases(&mut self) {
        self.code.test_bits(UNIT.at(0), self.runtime.urgent.into());
        self.exit_if(Flag::NotEqual);
    }

    pub fn check(&mut self) {
        let (saved, done, activation) = (self.registers_to_save(false), self.code.label(), self.frame.activation);
        self.code.compare_32(UNIT.at(0), 0);
        self.aside_if(Flag::NotEqual, |this| {
            this.call_saving(saved, this.runtime.attend, Some(SCRATCH), |code, pushed| {
                code.address_of(RDI, RSP.at(pushed + activation));
                code.copy(RSI, UNIT);
            });
            this.code.test(SCRATCH);
            this.exit_if(Flag::NotEqual);
            this.code.jump(done);
        });
        self.code.bind(done);
    }

    pub fn leave_normally(&mut self) {
        self.code.copy(RAX, self.location(self.args()[0]));
        self.code.jump(self.frame.epilogue);
    }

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
        if let Some(depth) = self.plan.exits.linked_depth {
            self.code.copy(of_thread(thread::FRAME), self.frame.field(offset_of!(Activation, previous)));
            self.add_depth(-(depth as i32));
        }
        let restore = self.code.label();
        let call_and_return = move |this: &mut Self, function: u64| {
            this.code.copy(RSI, UNIT);
            this.code.call(Operand::Constant(function as i64));
            this.code.jump(restore);
        };
        if self.frame.has_released {
            self.code.compare_32(UNIT.at(0), 0);
            self.aside_if(Flag::NotEqual, |this| {
                this.code.copy(RDI, RAX);
                call_and_return(this, this.runtime.finish);
            });
        }
        self.code.bind(restore);
        self.code.add(RSP, size);
        saved.iter().rev().for_each(|&register| self.code.pop(register));
        self.code.return_to_caller();

        self.code.switch_to(Part::Aside);
        self.code.bind(self.frame.leave);
        self.code.address_of(RDI, self.frame.field(0));
        call_and_return(self, self.runtime.leave);
    }
}
