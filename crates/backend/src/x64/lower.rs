//! The walk over a function: blocks, control flow and exits.

use smallvec::SmallVec;
use taipan_ir::{Block, Function, Op, Operands, Value};

use super::assembler::{Assembler, Flag, RDX, Reg};
use super::calls::Frame;
use super::link::{Label, Part};
use super::liveness::Liveness;
use super::registers::Registers;
use super::schedule::{Place, Schedule};
use crate::exits::Plan;
use crate::lower::Job;
use crate::machine::Control;
use crate::{Compiled, Runtime};

/// A value that more exits than this would store is spilled, unless that would be a store in a loop.
const MOST_STORES_BY_EXITS: u32 = 2;
const MOST_STORES_BY_EXITS_IN_LOOP: u32 = 12;

/// The code that takes an exit, given what the registers hold at some of the jumps to it.
struct Stub {
    label: Label,
    point: u32,
    in_registers: SmallVec<[(Value, Reg); 4]>,
}

pub struct Lowering<'a> {
    pub function: &'a Function,
    pub runtime: &'a Runtime,
    pub schedule: &'a Schedule,
    pub liveness: &'a Liveness,
    pub plan: &'a Plan,
    pub frame: Frame,
    pub code: Assembler,
    pub registers: Registers,
    /// The IR instruction being lowered, and its block's place.
    pub current: Value,
    pub place: Place,
    /// Only parameters have been read so far, so they are still in their registers.
    pub is_entering: bool,
    stubs: Vec<Stub>,
    latest_stub_of_point: Vec<Option<usize>>,
}

pub fn compile(function: &Function, runtime: &Runtime) -> Compiled {
    let schedule = &Schedule::new(function);
    let plan = Plan::new(function, &schedule.order);
    let liveness = &Liveness::new(function, schedule, &plan);
    let mut code = Assembler::default();
    // A block's label has its number.
    code.labels = function.blocks.len() as u32;
    let mut lowering = Lowering {
        frame: Frame::new(function, &schedule.order, liveness.slot_count, &mut code),
        registers: Registers::new(plan.shown_by_calls(function), function.blocks.len()),
        current: Value(0),
        place: Place::default(),
        is_entering: false,
        stubs: Vec::new(),
        latest_stub_of_point: vec![None; plan.needed.len()],
        function,
        runtime,
        schedule,
        liveness,
        plan: &plan,
        code,
    };
    // Hot paths go first, so that they decide what the registers hold where paths meet.
    for (part, is_cold) in [(Part::Hot, false), (Part::Cold, true)] {
        lowering.code.switch_to(part);
        let blocks = schedule.order.iter().filter(|&&block| schedule.place(block).is_cold == is_cold);
        blocks.for_each(|&block| lowering.block(block));
    }
    lowering.exit_stubs();
    lowering.prologue_and_epilogue();
    let code = std::mem::take(&mut lowering.code);
    let code = code.link(|value| lowering.registers.is_spilled[value.index()].then(|| lowering.slot(value)));
    Compiled { code, exits: plan.finish(&liveness.slots) }
}

impl<'a> Lowering<'a> {
    pub fn args(&self) -> &'a Operands {
        &self.function[self.current].args
    }

    pub fn job(&self) -> Job<'a> {
        Job { function: self.function, runtime: self.runtime, plan: self.plan }
    }

    fn block(&mut self, block: Block) {
        self.place = self.schedule.place(block);
        self.code.bind(Label(block.0));
        self.begin_block(block);
        self.is_entering = block == Function::ENTRY;
        let job = self.job();
        for (position, value) in self.schedule.insts(self.function, block) {
            let op = self.function[value].op;
            let is_unused = matches!(op, Op::Argument(_)) && !self.liveness.is_operand(value);
            if op == Op::Phi || is_unused || self.liveness.is_fused[value.index()] {
                continue;
            }
            self.current = value;
            self.registers.begin_instruction(position);
            self.is_entering &= matches!(op, Op::Param(_) | Op::Argument(_));
            job.instruction(self, block, value).inspect(|&register| self.define(value, register));
        }
    }

    fn exit_stubs(&mut self) {
        let mut stores = vec![0; self.function.insts.len()];
        self.stubs.iter().flat_map(|stub| &stub.in_registers).for_each(|(value, _)| stores[value.index()] += 1);
        for &block in &self.schedule.order {
            let is_in_loop = self.schedule.place(block).innermost_loop.is_some();
            let most = if is_in_loop { MOST_STORES_BY_EXITS_IN_LOOP } else { MOST_STORES_BY_EXITS };
            for value in &self.function[block].insts {
                self.registers.is_spilled[value.index()] |= stores[value.index()] > most;
            }
        }
        self.code.switch_to(Part::Aside);
        for Stub { label, point, in_registers } in std::mem::take(&mut self.stubs) {
            self.code.bind(label);
            for (value, register) in in_registers {
                if !self.registers.is_spilled[value.index()] {
                    self.code.copy(self.slot(value), register);
                }
            }
            self.code.copy(RDX, i64::from(point));
            self.code.jump(self.frame.leave);
        }
    }
}

impl Control for Lowering<'_> {
    type Label = Label;

    fn label(&mut self, _differing: Option<Reg>) -> Label {
        self.code.label()
    }

    fn exit(&mut self) -> Label {
        let point = self.plan.point(self.current);
        let unstored =
            self.plan.needed[point as usize].iter().filter(|value| !self.registers.is_spilled[value.index()]);
        let in_registers: SmallVec<_> =
            unstored.map(|&value| (value, self.registers.of(value).expect("a live value is somewhere"))).collect();
        let latest = &mut self.latest_stub_of_point[point as usize];
        if latest.is_none_or(|stub| self.stubs[stub].in_registers != in_registers) {
            *latest = Some(self.stubs.len());
            self.stubs.push(Stub { label: self.code.label(), point, in_registers });
        }
        self.stubs[latest.expect("it has just been made")].label
    }

    fn bind(&mut self, label: Label) {
        self.code.bind(label);
    }

    fn jump(&mut self, label: Label) {
        self.code.jump(label);
    }

    fn jump_if(&mut self, flag: Flag, label: Label) {
        self.code.jump_if(flag, label);
    }

    fn aside_if(&mut self, flag: Flag, path: impl FnOnce(&mut Self)) {
        let start = self.code.label();
        self.code.jump_if(flag, start);
        let part = self.code.switch_to(Part::Aside);
        self.code.bind(start);
        path(self);
        self.code.switch_to(part);
    }

    fn guard(&mut self, condition: Value) {
        self.jump_on(condition, false, Self::exit);
    }

    fn branch(&mut self, condition: Value, yes: Block, no: Block) {
        self.jump_on(condition, true, |_| Label(yes.0));
        self.code.jump(Label(no.0));
        self.registers.branch_to(yes);
        self.registers.branch_to(no);
    }

    fn go_on_from(&mut self, block: Block) {
        self.conform(block);
        self.code.jump(Label(self.function[block].succs[0].0));
    }
}
