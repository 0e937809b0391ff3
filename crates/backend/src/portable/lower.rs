//! The walk over a function: blocks, values, control flow and exits.

use std::mem::offset_of;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{
    self as clif, AbiParam, BlockArg, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind,
};
use cranelift_codegen::isa::CallConv;
use foldhash::HashMap;
use taipan_ir::{Block, Cfg, Function, Op, Repr, Value};

use super::homes::Homes;
use crate::exits::Plan;
use crate::{Activation, Exits, Runtime};

pub(crate) const MEMORY: MemFlagsData = MemFlagsData::trusted();

pub(crate) struct Lowering<'a> {
    pub function: &'a Function,
    pub runtime: &'a Runtime,
    pub cursor: FuncCursor<'a>,
    pub plan: Plan,
    homes: Homes,
    pub signatures: HashMap<(Vec<clif::Type>, clif::Type), clif::SigRef>,
    pub activation: clif::StackSlot,
    /// Where arrays of arguments are passed.
    pub outgoing: clif::StackSlot,
    pub params: [clif::Value; 3],
    /// The IR instruction being lowered.
    pub current: Value,
    /// A release may have left something to attend to.
    pub has_released: bool,
    values: Vec<Option<clif::Value>>,
    blocks: Vec<clif::Block>,
    exit_blocks: Vec<Option<clif::Block>>,
    is_cold: bool,
}

pub(crate) fn machine_type(repr: Repr) -> clif::Type {
    match repr {
        Repr::Float => F64,
        Repr::Bool => I8,
        Repr::Object | Repr::Int | Repr::Void => I64,
    }
}

pub(crate) fn lower(
    function: &Function,
    runtime: &Runtime,
    target: &mut clif::Function,
    convention: CallConv,
) -> Exits {
    let order = Cfg::new(function).order;
    let mut lowering = Lowering::new(function, runtime, Plan::new(function, &order), target, convention);
    let mut is_used = vec![false; function.insts.len()];
    for &block in &order {
        for &value in &function[block].insts {
            function[value].args.iter().for_each(|arg| is_used[arg.index()] = true);
            lowering.has_released |= matches!(function[value].op, Op::Release(_));
        }
        for &phi in function.phis(block) {
            let param = lowering
                .cursor
                .func
                .dfg
                .append_block_param(lowering.blocks[block.index()], machine_type(function[phi].repr));
            lowering.values[phi.index()] = Some(param);
        }
    }
    order.iter().for_each(|&block| lowering.block(block, &is_used));
    lowering.exit_stubs();
    lowering.plan.finish(&lowering.homes.slots)
}

impl<'a> Lowering<'a> {
    fn new(
        function: &'a Function,
        runtime: &'a Runtime,
        plan: Plan,
        target: &'a mut clif::Function,
        convention: CallConv,
    ) -> Self {
        target.signature = clif::Signature {
            params: vec![AbiParam::new(I64); 3],
            returns: vec![AbiParam::new(I64)],
            call_conv: convention,
        };
        let blocks: Vec<_> = function.blocks.iter().map(|_| target.dfg.make_block()).collect();
        let mut words =
            |count: u32| target.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, count * 8, 3));
        let homes = Homes::new(function, &plan);
        let (outgoing, activation) = (words(0), words(homes.words));
        Self {
            function,
            runtime,
            signatures: HashMap::default(),
            activation,
            outgoing,
            params: [(); 3].map(|()| target.dfg.append_block_param(blocks[Function::ENTRY.index()], I64)),
            current: Value(0),
            has_released: false,
            values: vec![None; function.insts.len()],
            exit_blocks: vec![None; plan.needed.len()],
            is_cold: false,
            blocks,
            plan,
            homes,
            cursor: FuncCursor::new(target),
        }
    }

    fn block(&mut self, block: Block, is_used: &[bool]) {
        let function = self.function;
        self.is_cold = function[block].cold;
        self.start(self.blocks[block.index()]);
        if block == Function::ENTRY {
            self.store_in_activation(self.params[2], offset_of!(Activation, arguments));
        }
        for &value in &function[block].insts {
            self.current = value;
            match function[value].op {
                Op::Phi | Op::OneOf => {}
                Op::Argument(_) if !is_used[value.index()] => {}
                Op::Jump | Op::Branch => self.transfer(block),
                _ => self.values[value.index()] = self.instruction(),
            }
            if self.homes.is_eager[value.index()] {
                self.store_at_home(value);
            }
        }
    }

    fn instruction(&mut self) -> Option<clif::Value> {
        let inst = &self.function[self.current];
        match inst.op {
            Op::Param(index) => return Some(self.params[usize::from(index)]),
            Op::Argument(index) => return Some(self.cursor.ins().load(I64, MEMORY, self.params[2], index as i32 * 8)),
            Op::Load(access) => return Some(self.load(access)),
            Op::Swap(access) => return Some(self.swap(access)),
            Op::New(allocation) => return Some(self.allocate(allocation)),
            Op::Call(callee) => return Some(self.call(callee)),
            Op::Store(access) => self.store(access),
            Op::Retain(kinds) => self.retain(kinds),
            Op::Release(kinds) => self.release(kinds),
            Op::Enter => self.enter(),
            Op::Poll => self.poll(),
            Op::Check => self.check(),
            Op::CheckReleases => self.check_releases(),
            Op::Return => self.leave_normally(),
            Op::Guard => {
                let (next, exit) = (self.new_block(), self.exit());
                self.branch_on(inst.args[0], next, exit);
                self.start(next);
            }
            Op::Exit => {
                let exit = self.exit();
                self.cursor.ins().jump(exit, &[]);
            }
            op => return Some(self.compute(op)),
        }
        None
    }

    fn transfer(&mut self, block: Block) {
        let function = self.function;
        match function[block].succs[..] {
            [yes, no] => {
                self.branch_on(function[self.current].args[0], self.blocks[yes.index()], self.blocks[no.index()])
            }
            [target] => {
                let position = function.pred_position(block, target);
                let args: Vec<BlockArg> =
                    function.phis(target).iter().map(|&phi| self.value(function[phi].args[position]).into()).collect();
                self.cursor.ins().jump(self.blocks[target.index()], &args);
            }
            _ => unreachable!("a jump has one target and a branch has two"),
        }
    }

    fn branch_on(&mut self, condition: Value, yes: clif::Block, no: clif::Block) {
        let inst = &self.function[condition];
        let holds = match (inst.op, &inst.args[..]) {
            (Op::Not, &[opposite]) => return self.branch_on(opposite, no, yes),
            (Op::OneOf, &[subject, ref choices @ .., last]) => {
                for &choice in choices {
                    let matches = self.equal(subject, choice);
                    self.jump_if(matches, yes);
                }
                self.equal(subject, last)
            }
            _ => self.value(condition),
        };
        self.cursor.ins().brif(holds, yes, &[], no, &[]);
    }

    fn equal(&mut self, a: Value, b: Value) -> clif::Value {
        let (a, b) = (self.value(a), self.value(b));
        self.cursor.ins().icmp(clif::condcodes::IntCC::Equal, a, b)
    }

    /// Constants are made anew for each use, so that they hold no register in between.
    pub fn value(&mut self, value: Value) -> clif::Value {
        match (self.function.bits(value), self.function[value].repr) {
            (Some(bits), Repr::Float) => self.cursor.ins().f64const(f64::from_bits(bits)),
            (Some(bits), repr) => self.cursor.ins().iconst(machine_type(repr), bits as i64),
            (None, _) => self.values[value.index()].expect("a definition dominates its uses"),
        }
    }

    pub fn operand(&mut self, position: usize) -> clif::Value {
        self.value(self.function[self.current].args[position])
    }

    /// A value as it is stored or passed: a truth value fills its word.
    pub fn widened(&mut self, value: Value) -> clif::Value {
        let lowered = self.value(value);
        if self.function[value].repr == Repr::Bool { self.cursor.ins().uextend(I64, lowered) } else { lowered }
    }

    pub fn word(&mut self, word: u64) -> clif::Value {
        self.cursor.ins().iconst(I64, word as i64)
    }

    pub fn new_block(&mut self) -> clif::Block {
        self.cursor.func.dfg.make_block()
    }

    /// A block that joins paths, and the value that they bring.
    pub fn new_join(&mut self, kind: clif::Type) -> (clif::Block, clif::Value) {
        let block = self.new_block();
        (block, self.cursor.func.dfg.append_block_param(block, kind))
    }

    pub fn start(&mut self, block: clif::Block) {
        self.cursor.func.layout.append_block(block);
        self.cursor.goto_bottom(block);
        if self.is_cold {
            self.cursor.func.layout.set_cold(block);
        }
    }

    pub fn start_cold(&mut self, block: clif::Block) {
        self.start(block);
        self.cursor.func.layout.set_cold(block);
    }

    pub fn exit_point(&self) -> u32 {
        self.plan.point_of[self.current.index()].expect("the instruction has an exit")
    }

    /// The block that takes the current instruction's exit.
    pub fn exit(&mut self) -> clif::Block {
        let point = self.exit_point() as usize;
        *self.exit_blocks[point].get_or_insert_with(|| self.cursor.func.dfg.make_block())
    }

    /// Goes to `target` if the condition is not zero, and otherwise carries on.
    pub fn jump_if(&mut self, condition: clif::Value, target: clif::Block) {
        let next = self.new_block();
        self.cursor.ins().brif(condition, target, &[], next, &[]);
        self.carry_on(next);
    }

    pub fn jump_unless(&mut self, condition: clif::Value, target: clif::Block) {
        let next = self.new_block();
        self.cursor.ins().brif(condition, next, &[], target, &[]);
        self.carry_on(next);
    }

    fn carry_on(&mut self, next: clif::Block) {
        let is_cold = self.cursor.current_block().is_some_and(|block| self.cursor.func.layout.is_cold(block));
        if is_cold { self.start_cold(next) } else { self.start(next) }
    }

    pub fn exit_if(&mut self, condition: clif::Value) {
        let exit = self.exit();
        self.jump_if(condition, exit);
    }

    pub fn exit_unless(&mut self, condition: clif::Value) {
        let exit = self.exit();
        self.jump_unless(condition, exit);
    }

    pub fn store_in_activation(&mut self, value: clif::Value, offset: usize) {
        let address = self.cursor.ins().stack_addr(I64, self.activation, offset as i32);
        self.cursor.ins().store(MEMORY, value, address, 0);
    }

    fn store_at_home(&mut self, value: Value) {
        let lowered = self.widened(value);
        self.store_in_activation(lowered, size_of::<Activation>() + 8 * self.homes.slots[value.index()] as usize);
    }

    fn exit_stubs(&mut self) {
        let (tail, number) = self.new_join(I64);
        for (point, block) in std::mem::take(&mut self.exit_blocks).into_iter().enumerate() {
            let Some(block) = block else { continue };
            self.start_cold(block);
            for value in std::mem::take(&mut self.plan.needed[point]) {
                if !self.homes.is_eager[value.index()] {
                    self.store_at_home(value);
                }
            }
            let point = self.word(point as u64);
            self.cursor.ins().jump(tail, &[point.into()]);
        }
        self.start_cold(tail);
        let args = [self.cursor.ins().stack_addr(I64, self.activation, 0), self.word(self.runtime.unit), number];
        let result = self.call_runtime(self.runtime.leave, &args);
        self.cursor.ins().return_(&[result]);
    }
}
