//! The walk over a function: blocks, control flow and exits.

use std::mem::offset_of;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, AbiParam, BlockArg, InstBuilder, StackSlotData, StackSlotKind};
use cranelift_codegen::isa::CallConv;
use foldhash::HashMap;
use taipan_ir::{Block, Cfg, Cond, Function, Op, Repr, Value};

use super::homes::Homes;
use super::places::{Flag, Reg, Variable, machine_type};
use crate::exits::Plan;
use crate::lower::Job;
use crate::machine::{Control, Data, Places, Tests};
use crate::{Activation, Exits, Runtime};

#[derive(Clone, Copy)]
pub struct Label {
    block: clif::Block,
    /// The register that is the block's parameter.
    differing: Option<Reg>,
}

impl From<clif::Block> for Label {
    fn from(block: clif::Block) -> Self {
        Self { block, differing: None }
    }
}

pub struct Lowering<'a> {
    pub job: Job<'a>,
    pub cursor: FuncCursor<'a>,
    homes: &'a Homes,
    pub signatures: HashMap<(Vec<clif::Type>, clif::Type), clif::SigRef>,
    pub activation: clif::StackSlot,
    /// Where arrays of arguments are passed.
    pub outgoing: clif::StackSlot,
    pub params: [clif::Value; 3],
    /// The IR instruction being lowered, and its registers.
    pub current: Value,
    pub variables: Vec<Variable>,
    pub values: Vec<Option<clif::Value>>,
    blocks: Vec<clif::Block>,
    exit_blocks: Vec<Option<clif::Block>>,
    is_cold: bool,
    /// The last thing emitted was no jump.
    falls_through: bool,
}

pub fn lower(function: &Function, runtime: &Runtime, target: &mut clif::Function, convention: CallConv) -> Exits {
    let order = Cfg::new(function).order;
    let plan = Plan::new(function, &order);
    let homes = Homes::new(function, &plan);
    let mut lowering = Lowering::new(Job { function, runtime, plan: &plan }, &homes, target, convention);
    let mut is_used = vec![false; function.insts.len()];
    for &block in &order {
        for &value in &function[block].insts {
            function[value].args.iter().for_each(|arg| is_used[arg.index()] = true);
        }
        for &phi in function.phis(block) {
            let (block, kind) = (lowering.blocks[block.index()], machine_type(function[phi].repr));
            lowering.values[phi.index()] = Some(lowering.cursor.func.dfg.append_block_param(block, kind));
        }
    }
    order.iter().for_each(|&block| lowering.block(block, &is_used));
    lowering.exit_stubs();
    plan.finish(&homes.slots)
}

impl<'a> Lowering<'a> {
    fn new(job: Job<'a>, homes: &'a Homes, target: &'a mut clif::Function, convention: CallConv) -> Self {
        target.signature = clif::Signature {
            params: vec![AbiParam::new(I64); 3],
            returns: vec![AbiParam::new(I64)],
            call_conv: convention,
        };
        let blocks: Vec<_> = job.function.blocks.iter().map(|_| target.dfg.make_block()).collect();
        let mut words =
            |count: u32| target.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, count * 8, 3));
        let (outgoing, activation) = (words(0), words(homes.words));
        Self {
            signatures: HashMap::default(),
            activation,
            outgoing,
            params: [(); 3].map(|()| target.dfg.append_block_param(blocks[Function::ENTRY.index()], I64)),
            current: Value(0),
            variables: Vec::new(),
            values: vec![None; job.function.insts.len()],
            exit_blocks: vec![None; job.plan.needed.len()],
            is_cold: false,
            falls_through: false,
            blocks,
            job,
            homes,
            cursor: FuncCursor::new(target),
        }
    }

    fn block(&mut self, block: Block, is_used: &[bool]) {
        let job @ Job { function, .. } = self.job;
        self.is_cold = function[block].cold;
        self.start(self.blocks[block.index()]);
        if block == Function::ENTRY {
            let field = self.activation(offset_of!(Activation, arguments));
            self.write(field, self.params[2]);
        }
        for &value in &function[block].insts {
            self.current = value;
            self.variables.clear();
            match function[value].op {
                Op::Phi | Op::OneOf => {}
                Op::Argument(_) if !is_used[value.index()] => {}
                _ => {
                    let result = job.instruction(self, block, value);
                    self.values[value.index()] = result.map(|it| self.read_as(it, machine_type(function[value].repr)));
                }
            }
            if self.homes.is_eager[value.index()] {
                self.store_at_home(value);
            }
        }
    }

    fn start(&mut self, block: clif::Block) {
        self.cursor.func.layout.append_block(block);
        self.cursor.goto_bottom(block);
        self.falls_through = true;
        if self.is_cold {
            self.cursor.func.layout.set_cold(block);
        }
    }

    fn passed_to(&mut self, label: Label) -> Option<BlockArg> {
        label.differing.map(|register| self.read(register).into())
    }

    fn fork(&mut self, flag: Flag, yes: Label, no: Label) {
        let (yes, no) = if flag.is_negated { (no, yes) } else { (yes, no) };
        let (to_yes, to_no) = (self.passed_to(yes), self.passed_to(no));
        self.cursor.ins().brif(flag.value, yes.block, to_yes.as_slice(), no.block, to_no.as_slice());
    }

    fn branch_on(&mut self, condition: Value, yes: Label, no: Label) {
        let inst = &self.job.function[condition];
        let holds = match (inst.op, &inst.args[..]) {
            (Op::Not, &[opposite]) => return self.branch_on(opposite, no, yes),
            (Op::OneOf, &[subject, ref choices @ .., last]) => {
                let subject = self.register(subject);
                for &choice in choices {
                    let choice = self.operand(choice);
                    let matches = self.compare(Cond::Eq, subject, choice);
                    self.jump_if(matches, yes);
                }
                let last = self.operand(last);
                self.compare(Cond::Eq, subject, last)
            }
            _ => self.value(condition).into(),
        };
        self.fork(holds, yes, no);
    }

    fn store_at_home(&mut self, value: Value) {
        let home = self.activation(size_of::<Activation>() + 8 * self.homes.slots[value.index()] as usize);
        let word = self.widened(value);
        self.write(home, word);
    }

    fn exit_stubs(&mut self) {
        let (job, point, result) = (self.job, self.temporary(Repr::Int), self.temporary(Repr::Object));
        let tail = self.label(Some(point));
        self.is_cold = true;
        for (number, block) in std::mem::take(&mut self.exit_blocks).into_iter().enumerate() {
            let Some(block) = block else { continue };
            self.start(block);
            for &value in &job.plan.needed[number] {
                if !self.homes.is_eager[value.index()] {
                    self.store_at_home(value);
                }
            }
            self.copy(point, number as i64);
            self.jump(tail);
        }
        self.falls_through = false;
        self.bind(tail);
        job.take_exit(self, point, result);
        let result = self.read(result);
        self.cursor.ins().return_(&[result]);
    }
}

impl Control for Lowering<'_> {
    type Label = Label;

    fn label(&mut self, differing: Option<Reg>) -> Label {
        let block = self.cursor.func.dfg.make_block();
        if let Some(register) = differing {
            let kind = self.kind_of(register);
            self.cursor.func.dfg.append_block_param(block, kind);
        }
        Label { block, differing }
    }

    fn exit(&mut self) -> Label {
        let block = &mut self.exit_blocks[self.job.plan.point(self.current) as usize];
        (*block.get_or_insert_with(|| self.cursor.func.dfg.make_block())).into()
    }

    fn bind(&mut self, label: Label) {
        if self.falls_through {
            self.jump(label);
        }
        self.start(label.block);
        if let Some(register) = label.differing {
            self.write(register, self.cursor.func.dfg.block_params(label.block)[0]);
        }
    }

    fn jump(&mut self, label: Label) {
        let passed = self.passed_to(label);
        self.cursor.ins().jump(label.block, passed.as_slice());
        self.falls_through = false;
    }

    fn jump_if(&mut self, flag: Flag, label: Label) {
        let next = self.label(None);
        self.fork(flag, label, next);
        self.start(next.block);
    }

    fn aside_if(&mut self, flag: Flag, path: impl FnOnce(&mut Self)) {
        let (aside, next) = (self.label(None), self.label(None));
        self.fork(flag, aside, next);
        let before = (self.variables.clone(), std::mem::replace(&mut self.is_cold, true));
        self.start(aside.block);
        path(self);
        (self.variables, self.is_cold) = before;
        self.start(next.block);
    }

    fn guard(&mut self, condition: Value) {
        let (next, exit) = (self.label(None), self.exit());
        self.branch_on(condition, next, exit);
        self.start(next.block);
    }

    fn branch(&mut self, condition: Value, yes: Block, no: Block) {
        self.branch_on(condition, self.blocks[yes.index()].into(), self.blocks[no.index()].into());
    }

    fn go_on_from(&mut self, block: Block) {
        let function = self.job.function;
        let target = function[block].succs[0];
        let position = function.pred_position(block, target);
        let args: Vec<BlockArg> =
            function.phis(target).iter().map(|&phi| self.value(function[phi].args[position]).into()).collect();
        self.cursor.ins().jump(self.blocks[target.index()], &args);
    }
}
