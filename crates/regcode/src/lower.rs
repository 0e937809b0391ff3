//! Lowers bytecode in one pass, fusing a result with the store or the jump that follows it.

use crate::flow::{self, Flow, Step, YIELD_IS_UNGUARDED};
use crate::stack::Stack;
use crate::verify::first_unsound;
use crate::{
    Collection, Handler, Invalid, Landmark, Op, Operand, Operands, Program, Register, Routine, Source, Stop, Test,
};
use taipan_bytecode::{BinaryOp, Comparison, Opcode, SpecialMethod};

/// The interpreter adds a register of its own, and the last number is `DISCARD`.
const MOST_REGISTERS: usize = u16::MAX as usize - 1;

struct Lowering {
    flow: Flow,
    /// The index of the step after the one being lowered.
    next: usize,
    stack: Stack,
    /// Bytecode that was made by hand may read a variable unchecked where it is unbound.
    checks_every_read: bool,
}

pub fn lower(source: &Source) -> Result<Program, Invalid> {
    lower_soundly(source, None)
}

/// The places in the bytecode, in order, that lie between two instructions of its lowering.
pub fn landmarks(source: &Source) -> Vec<Landmark> {
    let mut landmarks = Vec::new();
    lower_soundly(source, Some(&mut landmarks)).map_or_else(|_| Vec::new(), |_| landmarks)
}

fn lower_soundly(source: &Source, mut landmarks: Option<&mut Vec<Landmark>>) -> Result<Program, Invalid> {
    let mut attempt = |checks_every_read| {
        let program = lower_once(source, checks_every_read, landmarks.as_deref_mut())?;
        match first_unsound(&program, source.parameter_count) {
            Some(index) => Err(Invalid::at(program.offsets[index as usize], "an operand may be missing")),
            None => Ok(program),
        }
    };
    attempt(false).or_else(|_| attempt(true))
}

fn lower_once(
    source: &Source,
    checks_every_read: bool,
    mut landmarks: Option<&mut Vec<Landmark>>,
) -> Result<Program, Invalid> {
    landmarks.iter_mut().for_each(|landmarks| landmarks.clear());
    let mut lowering = Lowering { flow: flow::analyse(source)?, next: 0, stack: Stack::default(), checks_every_read };
    let step_count = lowering.flow.steps.len();
    lowering.stack.program = Program {
        ops: Vec::with_capacity(step_count / 2 + 2),
        offsets: Vec::with_capacity(step_count / 2 + 2),
        variable_count: source.variable_count,
        ..Program::default()
    };
    let mut first_op = vec![0; step_count];
    let mut falls_in = false;
    while let Some(&step) = lowering.flow.steps.get(lowering.next) {
        lowering.next += 1;
        let Some(depth) = step.depth else { continue };
        if step.is_target {
            lowering.stack.settle(if falls_in { depth as usize } else { 0 });
            lowering.stack.reset(depth as usize);
            first_op[lowering.next - 1] = lowering.op_count();
        }
        lowering.prepare_for_handler(step)?;
        if let Some(landmarks) = &mut landmarks {
            landmarks.push(Landmark {
                offset: step.offset,
                op: lowering.op_count(),
                settled: lowering.stack.settled_depth(),
            });
        }
        lowering.step_under_handler(step)?;
        falls_in = step.opcode.falls_through();
    }
    let register_count = source.variable_count as usize + lowering.stack.temporary_count();
    if register_count > MOST_REGISTERS {
        return Err(Invalid::at(0, "more than 65,534 variables and temporaries"));
    }
    let mut program = Program { register_count: register_count as u32, ..lowering.stack.program };
    let handler_targets = program.handlers.iter_mut().map(|handler| &mut handler.target);
    program
        .ops
        .iter_mut()
        .filter_map(Op::target_mut)
        .chain(handler_targets)
        .for_each(|it| *it = first_op[*it as usize]);
    Ok(program)
}

impl Lowering {
    fn op_count(&self) -> u32 {
        self.stack.program.ops.len() as u32
    }

    /// Puts what the step's handler keeps where the handler expects it.
    fn prepare_for_handler(&mut self, step: Step) -> Result<(), Invalid> {
        let kept = step.handler.map_or(0, |index| self.flow.handlers[index as usize].depth as usize);
        if kept > self.stack.depth() {
            return Err(step.invalid("a handler expects a deeper stack"));
        }
        self.stack.settle(kept);
        Ok(())
    }

    fn step_under_handler(&mut self, step: Step) -> Result<(), Invalid> {
        self.stack.offset = step.offset;
        let Some(entry) = step.handler.map(|index| self.flow.handlers[index as usize]) else { return self.step(step) };
        let start = self.op_count();
        self.step(step)?;
        let (end, first_dead) = (self.op_count(), self.stack.register(entry.depth as u16));
        let handler = Handler { start, end, target: entry.target, first_dead, saves_origin: entry.lasti };
        let handlers = &mut self.stack.program.handlers;
        match handlers.last_mut() {
            Some(last) if *last == (Handler { start: last.start, end: start, ..handler }) => last.end = end,
            _ if start < end => handlers.push(handler),
            _ => {}
        }
        Ok(())
    }

    /// Consumes the next step, if only this one leads to it and it is one of `opcodes`.
    fn fuse(&mut self, opcodes: &[Opcode]) -> Option<Step> {
        let step = *self.flow.steps.get(self.next).filter(|it| !it.is_target && opcodes.contains(&it.opcode))?;
        self.next += 1;
        Some(step)
    }

    /// The variable that the next step stores into, if it does. The top `inputs` entries may still stand for it.
    fn fuse_store(&mut self, inputs: usize) -> Option<Register> {
        let variable = Register(self.fuse(&[Opcode::StoreFast])?.arg as u16);
        self.stack.detach_from(variable, inputs);
        Some(variable)
    }

    fn pop<const N: usize>(&mut self) -> [Operand; N] {
        self.stack.separate(N);
        let mut operands = [(); N].map(|()| self.stack.pop());
        operands.reverse();
        operands
    }

    fn list(&mut self, operands: impl IntoIterator<Item = Operand>) -> Operands {
        let pool = &mut self.stack.program.operands;
        let start = pool.len();
        pool.extend(operands);
        Operands { start: start as u32, len: (pool.len() - start) as u16 }
    }

    /// The entries at the distances `peeked`, followed by the top `count`, which are popped.
    fn pop_list(&mut self, peeked: &[usize], count: usize) -> Operands {
        self.stack.separate(count);
        let start = self.stack.program.operands.len();
        for &distance in peeked {
            let operand = self.stack.peek(distance);
            self.stack.program.operands.push(operand);
        }
        for _ in 0..count {
            let operand = self.stack.pop();
            self.stack.program.operands.push(operand);
        }
        self.stack.program.operands[start + peeked.len()..].reverse();
        Operands { start: start as u32, len: (peeked.len() + count) as u16 }
    }

    /// Emits an instruction that pops `N` operands.
    fn consume<const N: usize>(&mut self, op: impl FnOnce([Operand; N]) -> Op) {
        let op = op(self.pop());
        self.stack.emit(op);
    }

    /// Emits an instruction that pops `N` operands and pushes a result.
    fn produce<const N: usize>(&mut self, op: impl FnOnce(Register, [Operand; N]) -> Op) {
        let variable = self.fuse_store(N);
        let operands = self.pop();
        let dst = variable.unwrap_or_else(|| self.stack.push_temporary());
        self.stack.emit(op(dst, operands));
    }

    /// As `fuse_store`, for an instruction that can also discard its result.
    fn fuse_store_or_pop(&mut self, inputs: usize) -> Option<Register> {
        self.fuse(&[Opcode::PopTop]).map(|_| Register::DISCARD).or_else(|| self.fuse_store(inputs))
    }

    /// A routine that leaves a result on the stack.
    fn compute(&mut self, routine: Routine, arg: u32, peeked: &[usize], popped: usize) {
        let fused = self.fuse_store_or_pop(popped);
        let inputs = self.pop_list(peeked, popped);
        let dst = fused.unwrap_or_else(|| self.stack.push_temporary());
        self.stack.emit(Op::Routine { routine, arg, dst, inputs });
    }

    /// A routine that leaves nothing.
    fn perform(&mut self, routine: Routine, arg: u32, peeked: &[usize], popped: usize) {
        let inputs = self.pop_list(peeked, popped);
        self.stack.emit(Op::Routine { routine, arg, dst: Register::DISCARD, inputs });
    }

    fn build(&mut self, collection: Collection, count: usize) {
        let variable = self.fuse_store(count);
        let items = self.pop_list(&[], count);
        let dst = variable.unwrap_or_else(|| self.stack.push_temporary());
        self.stack.emit(Op::Build { collection, dst, items });
    }

    fn call(&mut self, inputs: usize, has_names: bool) {
        let count = inputs + usize::from(has_names);
        let fused = self.fuse_store_or_pop(count);
        self.stack.separate(count);
        let names = if has_names { self.stack.pop() } else { Operand::Absent };
        let inputs = self.pop_list(&[], inputs);
        let dst = fused.unwrap_or_else(|| self.stack.push_temporary());
        self.stack.emit(Op::Call { dst, inputs, names });
    }

    /// A test of the top two entries, with the negations and the jump that follow it.
    fn test(&mut self, test: Test, mut when: bool) {
        while let Some(step) = self.fuse(&[Opcode::ToBool, Opcode::UnaryNot]) {
            when ^= step.opcode == Opcode::UnaryNot;
        }
        match self.fuse(&[Opcode::PopJumpIfTrue, Opcode::PopJumpIfFalse]) {
            Some(jump) => self.branch(test, when == (jump.opcode == Opcode::PopJumpIfTrue), jump.arg),
            None => self.produce(|dst, [a, b]| Op::Test { test, when, dst, a, b }),
        }
    }

    fn branch(&mut self, test: Test, when: bool, target: u32) {
        self.stack.settle(self.stack.depth() - 2);
        self.consume(|[a, b]| Op::Branch { test, when, a, b, target });
    }

    fn unpack(&mut self, count: usize, star: Option<u8>) {
        let mut targets: Vec<_> = std::iter::from_fn(|| self.fuse_store(1)).take(count).collect();
        let (source, stored) = (self.stack.pop(), targets.len());
        targets.extend((stored..count).map(|_| self.stack.push_temporary()));
        targets[stored..].reverse();
        let targets = self.list(targets.into_iter().map(Operand::Take));
        self.stack.emit(Op::Unpack { source, targets, star });
    }

    /// Emits an instruction that pops an object and pushes a callee and its optional receiver.
    fn method(&mut self, op: impl FnOnce(Register, Register, Operand) -> Op) {
        let object = self.stack.pop();
        let (dst, receiver) = (self.stack.push_temporary(), self.stack.push_temporary());
        self.stack.emit(op(dst, receiver, object));
    }

    /// Moves every entry home, and returns the register of the one at `distance` from the top.
    fn settled(&mut self, distance: usize) -> Register {
        self.stack.settle(self.stack.depth() + 1 - distance);
        self.stack.register((self.stack.depth() - distance) as u16)
    }

    /// Releases the entry beneath the top one.
    fn discard_second(&mut self) {
        self.stack.swap(2);
        self.stack.discard();
    }

    fn yield_value(&mut self, arg: u32) {
        let delegate = if arg & 1 != 0 && self.stack.depth() > 1 { self.settled(2) } else { Register::DISCARD };
        // Whoever resumes the frame may first change its variables.
        self.stack.settle(self.stack.depth() - 1);
        let fused = self.fuse_store_or_pop(1);
        let value = self.stack.pop();
        let dst = fused.unwrap_or_else(|| self.stack.push_temporary());
        self.stack.emit(Op::Yield { dst, value, delegate, unguarded: arg & YIELD_IS_UNGUARDED != 0 });
    }

    /// Calls the `__exit__` that lies five deep with the exception on top.
    fn call_exit(&mut self) {
        self.stack.copy(5);
        self.stack.copy(5);
        for (routine, distance) in [(Routine::ClassOf, 3), (Routine::TracebackOf, 4)] {
            let (inputs, dst) = (self.pop_list(&[distance], 0), self.stack.push_temporary());
            self.stack.emit(Op::Routine { routine, arg: 0, dst, inputs });
        }
        self.stack.copy(5);
        self.stack.swap(2);
        self.call(5, false);
    }

    fn step(&mut self, step: Step) -> Result<(), Invalid> {
        use Opcode::*;
        let Step { opcode, arg, .. } = step;
        let (count, variable, name) = (arg as usize, Register(arg as u16), arg >> opcode.name_shift());
        let bad_argument = step.invalid("argument out of range");
        if arg == 0
            && matches!(
                opcode,
                Copy | Swap | ListAppend | ListExtend | SetAdd | SetUpdate | MapAdd | DictUpdate | DictMerge
            )
        {
            return Err(bad_argument);
        }
        if matches!(opcode, StoreFast | DeleteFast | LoadFastAndClear | MakeCell) {
            self.stack.detach_from(variable, usize::from(opcode == StoreFast));
        }
        match opcode {
            PopTop => self.stack.discard(),
            Copy => self.stack.copy(count),
            Swap => self.stack.swap(count),
            PushNull => self.stack.push_alias(Operand::Absent),
            LoadSmallInt => self.stack.push_alias(Operand::Int(u16::try_from(arg).or(Err(bad_argument))?)),
            LoadConst => match u16::try_from(arg) {
                Ok(index) => self.stack.push_alias(Operand::Constant(index)),
                Err(_) => self.compute(Routine::LoadConstant, arg, &[], 0),
            },

            LoadFast | LoadFastCheck | DeleteFast => {
                if opcode != LoadFast || self.checks_every_read {
                    self.stack.emit(Op::CheckBound { variable });
                }
                match opcode {
                    DeleteFast => self.stack.emit(Op::Move { dst: variable, source: Operand::Absent }),
                    _ => self.stack.push_alias(Operand::Borrow(variable)),
                }
            }
            LoadFastAndClear => {
                let dst = self.stack.push_temporary();
                self.stack.emit(Op::Move { dst, source: Operand::Take(variable) });
            }
            StoreFast => self.consume(|[source]| Op::Move { dst: variable, source }),
            MakeCell => self.stack.emit(Op::MakeCell { variable }),
            CopyFreeVars => self.stack.emit(Op::CopyClosure { count: arg as u16 }),
            LoadDeref => self.produce(|dst, []| Op::LoadCell { dst, cell: variable }),
            StoreDeref => self.consume(|[value]| Op::StoreCell { cell: variable, value }),
            DeleteDeref | LoadFromDictOrDeref => {
                self.stack.push_alias(Operand::Borrow(variable));
                match opcode {
                    DeleteDeref => self.perform(Routine::DeleteDeref, arg, &[], 1),
                    _ => self.compute(Routine::LoadFromDictOrDeref, arg, &[], 2),
                }
            }
            LoadGlobal if arg & 1 == 0 => self.produce(|dst, []| Op::LoadGlobal { dst, name }),
            LoadGlobal => {
                let dst = self.stack.push_temporary();
                self.stack.emit(Op::LoadGlobal { dst, name });
                self.stack.push_alias(Operand::Absent);
            }
            StoreGlobal => self.consume(|[value]| Op::StoreGlobal { name, value }),
            LoadName => self.produce(|dst, []| Op::LoadName { dst, name }),
            StoreName => self.consume(|[value]| Op::StoreName { name, value }),

            LoadAttr if arg & 1 == 0 => self.produce(|dst, [object]| Op::LoadAttribute { dst, object, name }),
            LoadAttr => self.method(|dst, receiver, object| Op::LoadMethod { dst, receiver, object, name }),
            LoadSpecial => {
                let method = SpecialMethod::from_arg(arg).ok_or(bad_argument)?;
                self.method(|dst, receiver, object| Op::LoadSpecial { dst, receiver, object, method });
            }
            LoadSuperAttr => {
                let (inputs, dst) = (self.pop_list(&[], 3), self.stack.push_temporary());
                let receiver = if arg & 1 != 0 { self.stack.push_temporary() } else { Register::DISCARD };
                self.stack.emit(Op::LoadSuper { dst, receiver, inputs, name, explicit: arg & 2 != 0 });
            }
            StoreAttr => self.consume(|[value, object]| Op::StoreAttribute { object, name, value }),
            StoreSubscr => self.consume(|[value, container, key]| Op::SetItem { container, key, value }),
            BinarySlice => self.produce(|dst, [container, start, stop]| Op::GetSlice { dst, container, start, stop }),
            StoreSlice => {
                let inputs = self.pop_list(&[], 4);
                self.stack.emit(Op::SetSlice { inputs });
            }

            Opcode::BinaryOp => match self::BinaryOp::from_arg(arg).ok_or(bad_argument)? {
                self::BinaryOp::Subscr => self.produce(|dst, [container, key]| Op::GetItem { dst, container, key }),
                op => self.produce(|dst, [a, b]| Op::Binary { op, dst, a, b }),
            },
            UnaryNegative => self.produce(|dst, [value]| Op::Negate { dst, value }),
            UnaryInvert => self.produce(|dst, [value]| Op::Invert { dst, value }),
            CompareOp => match Comparison::unpack(arg).ok_or(bad_argument)? {
                (op, true) => self.test(Test::Compare(op), true),
                (op, false) => self.produce(|dst, [a, b]| Op::Compare { op, dst, a, b }),
            },
            IsOp => self.test(Test::Is, arg == 0),
            ContainsOp => self.test(Test::In, arg == 0),
            ToBool | UnaryNot => {
                self.stack.push_alias(Operand::Absent);
                self.test(Test::Truth, opcode == ToBool);
            }
            CheckExcMatch => {
                self.stack.copy(2);
                self.stack.swap(2);
                self.test(Test::Catches, true);
            }

            BuildTuple => self.build(Collection::Tuple, count),
            BuildList => self.build(Collection::List, count),
            BuildSet => self.build(Collection::Set, count),
            BuildMap => self.build(Collection::Dict, 2 * count),
            BuildString => self.build(Collection::String, count),
            BuildSlice if matches!(count, 2 | 3) => self.build(Collection::Slice, count),
            ListAppend => {
                let list = self.stack.peek(count + 1);
                self.consume(|[item]| Op::Append { list, item });
            }
            UnpackSequence => self.unpack(count, None),
            UnpackEx => self.unpack((count & 0xff) + 1 + (count >> 8), Some(arg as u8)),

            JumpForward | JumpBackwardNoInterrupt | JumpBackward => {
                self.stack.settle(self.stack.depth());
                self.stack.emit(if opcode == JumpBackward {
                    Op::Loop { target: arg }
                } else {
                    Op::Jump { target: arg }
                });
            }
            PopJumpIfTrue | PopJumpIfFalse => {
                self.stack.push_alias(Operand::Absent);
                self.branch(Test::Truth, opcode == PopJumpIfTrue, arg);
            }
            PopJumpIfNone | PopJumpIfNotNone => {
                self.stack.push_alias(Operand::None);
                self.branch(Test::Is, opcode == PopJumpIfNone, arg);
            }
            GetIter => self.produce(|dst, [iterable]| Op::GetIterator { dst, iterable }),
            ForIter => {
                let iterator = self.settled(1);
                self.produce(|dst, []| Op::Next { dst, iterator, target: arg });
            }

            Call => self.call(count + 2, false),
            CallKw => self.call(count + 2, true),
            CallFunctionEx => self.produce(|dst, [callee, _, positional, keywords]| Op::CallSpread {
                dst,
                callee,
                positional,
                keywords,
            }),
            ReturnValue => {
                while self.stack.depth() > 1 {
                    self.discard_second();
                }
                self.consume(|[value]| Op::Return { value });
            }

            ReturnGenerator => {
                self.stack.emit(Op::MakeGenerator);
                self.stack.push_alias(Operand::None);
            }
            YieldValue => self.yield_value(arg),
            Send => {
                let (receiver, value, dst) = (self.settled(2), self.stack.pop(), self.stack.push_temporary());
                self.stack.emit(Op::Send { dst, receiver, value, target: arg });
            }
            EndSend => self.discard_second(),

            RaiseVarargs if count <= 2 => {
                (count..2).for_each(|_| self.stack.push_alias(Operand::Absent));
                self.consume(|[exception, cause]| Op::Raise { exception, cause });
            }
            Reraise => {
                let origin = if count == 0 { Operand::Absent } else { self.stack.peek(count + 1) };
                self.consume(|[exception]| Op::Reraise { exception, origin });
            }
            CleanupThrow => {
                self.stack.emit(Op::ReraiseUnless { stop: Stop::Iteration, exception: self.stack.peek(1) });
                let (inputs, dst) = (self.pop_list(&[], 1), self.stack.push_temporary());
                self.stack.emit(Op::Routine { routine: Routine::StopValue, arg, dst, inputs });
                self.discard_second();
                self.discard_second();
                self.stack.push_alias(Operand::None);
                self.stack.swap(2);
            }
            EndAsyncFor => {
                self.consume(|[exception]| Op::ReraiseUnless { stop: Stop::AsyncIteration, exception });
                self.stack.discard();
            }
            PushExcInfo => {
                let dst = self.stack.insert_temporary();
                self.stack.emit(Op::BeginHandling { dst, exception: self.stack.peek(1) });
            }
            PopExcept => self.consume(|[previous]| Op::EndHandling { previous }),
            WithExceptStart => self.call_exit(),
            CheckEgMatch => {
                let (inputs, dst) = (self.pop_list(&[], 2), self.stack.push_temporary());
                self.stack.emit(Op::Routine { routine: Routine::CheckEgMatch, arg, dst, inputs });
                self.unpack(2, None);
            }

            _ => return self.routine(opcode, name).ok_or(step.invalid("this opcode cannot run")),
        }
        Ok(())
    }

    /// The bytecodes that are a routine of the same name.
    fn routine(&mut self, opcode: Opcode, arg: u32) -> Option<()> {
        let count = arg as usize;
        macro_rules! routines {
            ($($how:ident: $($name:ident $peeked:tt)*;)*) => {
                match opcode {
                    $($(Opcode::$name => {
                        let (pops, pushes) = opcode.pops_and_pushes(arg);
                        let results = i64::from(stringify!($how) == "compute");
                        self.$how(Routine::$name, arg, &$peeked, (pops - pushes + results) as usize)
                    })*)*
                    _ => return None,
                }
            };
        }
        // In brackets, how far from the top are the inputs that stay on the stack.
        routines! {
            compute: LoadCommonConstant[] LoadBuildClass[] LoadLocals[] LoadFromDictOrGlobals[] ImportName[] ImportFrom[1]
                MakeFunction[] SetFunctionAttribute[] ConvertValue[] FormatSimple[] FormatWithSpec[] BuildInterpolation[]
                BuildTemplate[] GetLen[1] MatchMapping[1] MatchSequence[1] MatchKeys[2, 1] MatchClass[] GetYieldFromIter[]
                GetAwaitable[] GetAiter[] GetAnext[1] CallIntrinsic1[] CallIntrinsic2[];
            perform: DeleteName[] DeleteGlobal[] DeleteAttr[] DeleteSubscr[] SetupAnnotations[] ListExtend[count + 1]
                SetAdd[count + 1] SetUpdate[count + 1] MapAdd[count + 2] DictUpdate[count + 1] DictMerge[count + 4, count + 1];
        }
        Some(())
    }
}
