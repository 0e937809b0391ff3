//! The instructions for each step. A result is fused with the store or the jump that follows it.

use crate::lower::{Lowering, MOST_REGISTERS, TOO_MANY_REGISTERS};
use crate::steps::{NO_JOIN, Step, YIELD_IS_UNGUARDED};
use crate::{Collection, Op, Operand, Operands, Register, Routine, Stop, Test};
use taipan_bytecode::{BinaryOp, Comparison, Opcode, SpecialMethod};

/// Why a step is invalid.
type Outcome = Result<(), &'static str>;

const BAD_ARGUMENT: &str = "argument out of range";

impl Lowering<'_> {
    /// Consumes the next step, if only this one leads to it and it is one of `opcodes`.
    #[inline(always)]
    fn fuse(&mut self, opcodes: &[Opcode]) -> Option<Step> {
        self.steps.first().filter(|it| opcodes.contains(&it.opcode) && it.join == NO_JOIN)?;
        self.steps.split_off_first().copied()
    }

    /// The variable that the next step stores into, if it does. The top `inputs` entries may still stand for it.
    #[inline(always)]
    fn fuse_store(&mut self, inputs: usize) -> Option<Register> {
        let variable = Register(self.fuse(&[Opcode::StoreFast])?.arg as u16);
        self.stack.detach_from(variable, inputs);
        self.stack.set_filled(variable, true);
        Some(variable)
    }

    #[inline(always)]
    fn pop<const N: usize>(&mut self) -> [Operand; N] {
        self.stack.separate(N);
        let mut operands = [Operand::Absent; N];
        for operand in operands.iter_mut().rev() {
            *operand = self.stack.pop();
        }
        operands
    }

    fn list(&mut self, operands: impl IntoIterator<Item = Operand>) -> Operands {
        let pool = &mut self.stack.program.operands;
        let start = pool.len();
        pool.extend(operands);
        Operands { start: start as u32, len: (pool.len() - start) as u16 }
    }

    /// The entries at the distances `peeked`, followed by the top `count`, which are popped.
    #[inline(always)]
    fn pop_list(&mut self, peeked: &[usize], count: usize) -> Operands {
        self.stack.separate(count);
        let start = self.stack.program.operands.len();
        for &distance in peeked {
            let operand = self.stack.peek(distance);
            self.stack.program.operands.push(operand);
        }
        self.stack.pop_into_operands(count);
        Operands { start: start as u32, len: (peeked.len() + count) as u16 }
    }

    /// Emits an instruction that pops `N` operands.
    #[inline(always)]
    fn consume<const N: usize>(&mut self, op: impl FnOnce([Operand; N]) -> Op) {
        let op = op(self.pop());
        self.stack.emit(op);
    }

    /// Emits an instruction that pops `N` operands and pushes a result.
    #[inline(always)]
    fn produce<const N: usize>(&mut self, op: impl FnOnce(Register, [Operand; N]) -> Op) {
        let variable = self.fuse_store(N);
        let operands = self.pop();
        let dst = variable.unwrap_or_else(|| self.stack.push_temporary());
        self.stack.emit(op(dst, operands));
    }

    /// As `fuse_store`, for an instruction that can also discard its result.
    #[inline(always)]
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
        self.stack.allow_missing(count - 1);
        let names = if has_names { self.stack.pop() } else { Operand::Absent };
        let inputs = self.pop_list(&[], inputs);
        let dst = fused.unwrap_or_else(|| self.stack.push_temporary());
        self.stack.emit(Op::Call { dst, inputs, names });
    }

    /// A test of the top two entries, with the negations and the jump that follow it.
    fn test(&mut self, test: Test, mut when: bool) -> Outcome {
        while let Some(step) = self.fuse(&[Opcode::ToBool, Opcode::UnaryNot]) {
            when ^= step.opcode == Opcode::UnaryNot;
        }
        match self.fuse(&[Opcode::PopJumpIfTrue, Opcode::PopJumpIfFalse]) {
            Some(jump) => return self.branch(test, when == (jump.opcode == Opcode::PopJumpIfTrue), jump.arg),
            None => self.produce(|dst, [a, b]| Op::Test { test, when, dst, a, b }),
        }
        Ok(())
    }

    fn branch(&mut self, test: Test, when: bool, target: u32) -> Outcome {
        self.stack.settle(self.stack.depth() - 2);
        self.consume(|[a, b]| Op::Branch { test, when, a, b, target });
        self.leave_for(target)
    }

    /// Emits an instruction that pops `N` operands, and after which control does not go on.
    fn end_with<const N: usize>(&mut self, op: impl FnOnce([Operand; N]) -> Op) {
        self.consume(op);
        self.falls_through = false;
    }

    /// Pushes an optional operand that is not given.
    fn omit_operand(&mut self) {
        self.stack.push_alias(Operand::Absent);
        self.stack.allow_missing(1);
    }

    fn check_bound(&mut self, variable: Register) {
        self.stack.emit(Op::CheckBound { variable });
        self.stack.set_filled(variable, true);
    }

    #[inline(always)]
    fn push_variable(&mut self, variable: Register) {
        // Bytecode that was made by hand may read a variable unchecked where it is unbound.
        if !self.stack.is_filled(variable) {
            self.check_bound(variable);
        }
        self.stack.push_alias(Operand::Borrow(variable));
    }

    fn unpack(&mut self, count: usize, star: Option<u8>) -> Outcome {
        if self.stack.depth() + count > MOST_REGISTERS {
            return Err(TOO_MANY_REGISTERS);
        }
        let mut targets: Vec<_> = std::iter::from_fn(|| self.fuse_store(1)).take(count).collect();
        let (source, stored) = (self.stack.pop(), targets.len());
        targets.extend((stored..count).map(|_| self.stack.push_temporary()));
        targets[stored..].reverse();
        let targets = self.list(targets.into_iter().map(Operand::Take));
        self.stack.emit(Op::Unpack { source, targets, star });
        Ok(())
    }

    /// Emits an instruction that pops an object and pushes a callee and its optional receiver.
    fn method(&mut self, op: impl FnOnce(Register, Register, Operand) -> Op) {
        let object = self.stack.pop();
        let (dst, receiver) = (self.stack.push_temporary(), self.stack.push_optional());
        self.stack.emit(op(dst, receiver, object));
    }

    /// Moves the entry at `distance` from the top home, with all beneath it, and returns its register.
    fn settled(&mut self, distance: usize) -> Register {
        self.stack.settle(self.stack.depth() + 1 - distance);
        self.stack.peek(distance);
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

    /// The stack must be as deep as the step reaches.
    #[inline(always)]
    pub fn translate(&mut self, &Step { opcode, arg, .. }: &Step) -> Outcome {
        use Opcode::*;
        let (count, variable) = (arg as usize, Register(arg as u16));
        let name = || arg >> opcode.name_shift();
        match opcode {
            Copy | Swap | ListAppend | ListExtend | SetAdd | SetUpdate | MapAdd | DictUpdate | DictMerge
                if arg == 0 =>
            {
                return Err(BAD_ARGUMENT);
            }
            PopTop => self.stack.discard(),
            Copy => self.stack.copy(count),
            Swap => self.stack.swap(count),
            PushNull => self.stack.push_alias(Operand::Absent),
            LoadSmallInt => self.stack.push_alias(Operand::Int(u16::try_from(arg).or(Err(BAD_ARGUMENT))?)),
            LoadConst => match u16::try_from(arg) {
                Ok(index) => self.stack.push_alias(Operand::Constant(index)),
                Err(_) => self.compute(Routine::LoadConstant, arg, &[], 0),
            },

            LoadFast => self.push_variable(variable),
            LoadFastCheck => {
                self.check_bound(variable);
                self.push_variable(variable);
            }
            DeleteFast => {
                self.stack.detach_from(variable, 0);
                self.check_bound(variable);
                self.stack.emit_move(variable, Operand::Absent);
            }
            LoadFastAndClear => {
                self.stack.detach_from(variable, 0);
                let dst = self.stack.push_temporary();
                self.stack.emit_move(dst, Operand::Take(variable));
                self.stack.set_filled(variable, false);
            }
            StoreFast => {
                self.stack.detach_from(variable, 1);
                self.stack.allow_missing(1);
                let source = self.stack.pop();
                self.stack.emit_move(variable, source);
            }
            MakeCell => {
                self.stack.detach_from(variable, 0);
                self.stack.emit(Op::MakeCell { variable });
                self.stack.set_filled(variable, true);
            }
            CopyFreeVars => {
                let end = self.stack.register(0).0;
                (end - arg as u16..end).for_each(|free| self.stack.set_filled(Register(free), true));
                self.stack.emit(Op::CopyClosure { count: arg as u16 });
            }
            LoadDeref => self.produce(|dst, []| Op::LoadCell { dst, cell: variable }),
            StoreDeref => self.consume(|[value]| Op::StoreCell { cell: variable, value }),
            DeleteDeref | LoadFromDictOrDeref => {
                self.push_variable(variable);
                match opcode {
                    DeleteDeref => self.perform(Routine::DeleteDeref, arg, &[], 1),
                    _ => self.compute(Routine::LoadFromDictOrDeref, arg, &[], 2),
                }
            }
            LoadGlobal if arg & 1 == 0 => self.produce(|dst, []| Op::LoadGlobal { dst, name: name() }),
            LoadGlobal => {
                let dst = self.stack.push_temporary();
                self.stack.emit(Op::LoadGlobal { dst, name: name() });
                self.stack.push_alias(Operand::Absent);
            }
            StoreGlobal => self.consume(|[value]| Op::StoreGlobal { name: name(), value }),
            LoadName => self.produce(|dst, []| Op::LoadName { dst, name: name() }),
            StoreName => self.consume(|[value]| Op::StoreName { name: name(), value }),

            LoadAttr if arg & 1 == 0 => self.produce(|dst, [object]| Op::LoadAttribute { dst, object, name: name() }),
            LoadAttr => self.method(|dst, receiver, object| Op::LoadMethod { dst, receiver, object, name: name() }),
            LoadSpecial => {
                let method = SpecialMethod::from_arg(arg).ok_or(BAD_ARGUMENT)?;
                self.method(|dst, receiver, object| Op::LoadSpecial { dst, receiver, object, method });
            }
            LoadSuperAttr => {
                let (inputs, dst) = (self.pop_list(&[], 3), self.stack.push_temporary());
                let receiver = if arg & 1 != 0 { self.stack.push_optional() } else { Register::DISCARD };
                self.stack.emit(Op::LoadSuper { dst, receiver, inputs, name: name(), explicit: arg & 2 != 0 });
            }
            StoreAttr => self.consume(|[value, object]| Op::StoreAttribute { object, name: name(), value }),
            StoreSubscr => self.consume(|[value, container, key]| Op::SetItem { container, key, value }),
            BinarySlice => self.produce(|dst, [container, start, stop]| Op::GetSlice { dst, container, start, stop }),
            StoreSlice => {
                let inputs = self.pop_list(&[], 4);
                self.stack.emit(Op::SetSlice { inputs });
            }

            Opcode::BinaryOp => match self::BinaryOp::from_arg(arg).ok_or(BAD_ARGUMENT)? {
                self::BinaryOp::Subscr => self.produce(|dst, [container, key]| Op::GetItem { dst, container, key }),
                op => self.produce(|dst, [a, b]| Op::Binary { op, dst, a, b }),
            },
            UnaryNegative => self.produce(|dst, [value]| Op::Negate { dst, value }),
            UnaryInvert => self.produce(|dst, [value]| Op::Invert { dst, value }),
            CompareOp => match Comparison::unpack(arg).ok_or(BAD_ARGUMENT)? {
                (op, true) => self.test(Test::Compare(op), true)?,
                (op, false) => self.produce(|dst, [a, b]| Op::Compare { op, dst, a, b }),
            },
            IsOp => self.test(Test::Is, arg == 0)?,
            ContainsOp => self.test(Test::In, arg == 0)?,
            ToBool | UnaryNot => {
                self.omit_operand();
                self.test(Test::Truth, opcode == ToBool)?;
            }
            CheckExcMatch => {
                self.stack.copy(2);
                self.stack.swap(2);
                self.test(Test::Catches, true)?;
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
            UnpackSequence => self.unpack(count, None)?,
            UnpackEx => self.unpack((count & 0xff) + 1 + (count >> 8), Some(arg as u8))?,

            JumpForward | JumpBackwardNoInterrupt | JumpBackward => {
                self.leave_for(arg)?;
                self.end_with(
                    |[]| if opcode == JumpBackward { Op::Loop { target: arg } } else { Op::Jump { target: arg } },
                );
            }
            PopJumpIfTrue | PopJumpIfFalse => {
                self.omit_operand();
                self.branch(Test::Truth, opcode == PopJumpIfTrue, arg)?;
            }
            PopJumpIfNone | PopJumpIfNotNone => {
                self.stack.push_alias(Operand::None);
                self.branch(Test::Is, opcode == PopJumpIfNone, arg)?;
            }
            GetIter => self.produce(|dst, [iterable]| Op::GetIterator { dst, iterable }),
            ForIter => {
                let iterator = self.settled(1);
                self.leave_for(arg)?;
                self.produce(|dst, []| Op::Next { dst, iterator, target: arg });
            }

            Call => self.call(count + 2, false),
            CallKw => self.call(count + 2, true),
            CallFunctionEx => {
                self.stack.allow_missing(1);
                self.stack.allow_missing(3);
                self.produce(|dst, [callee, _, positional, keywords]| Op::CallSpread {
                    dst,
                    callee,
                    positional,
                    keywords,
                });
            }
            ReturnValue => {
                while self.stack.depth() > 1 {
                    self.discard_second();
                }
                self.end_with(|[value]| Op::Return { value });
            }

            ReturnGenerator => {
                self.stack.emit(Op::MakeGenerator);
                self.stack.push_alias(Operand::None);
            }
            YieldValue => self.yield_value(arg),
            Send => {
                let (receiver, value, dst) = (self.settled(2), self.stack.pop(), self.stack.push_temporary());
                self.stack.emit(Op::Send { dst, receiver, value, target: arg });
                self.leave_for(arg)?;
            }
            EndSend => self.discard_second(),

            RaiseVarargs if count <= 2 => {
                (count..2).for_each(|_| self.stack.push_alias(Operand::Absent));
                self.stack.allow_missing(1);
                self.stack.allow_missing(2);
                self.end_with(|[exception, cause]| Op::Raise { exception, cause });
            }
            Reraise => {
                let mut origin = Operand::Absent;
                if count > 0 {
                    self.stack.allow_missing(count + 1);
                    origin = self.stack.peek(count + 1);
                }
                self.end_with(|[exception]| Op::Reraise { exception, origin });
            }
            CleanupThrow => {
                let exception = self.stack.peek(1);
                self.stack.emit(Op::ReraiseUnless { stop: Stop::Iteration, exception });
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
                let (dst, exception) = (self.stack.insert_temporary(), self.stack.peek(1));
                self.stack.emit(Op::BeginHandling { dst, exception });
            }
            PopExcept => self.consume(|[previous]| Op::EndHandling { previous }),
            WithExceptStart => self.call_exit(),
            CheckEgMatch => {
                let (inputs, dst) = (self.pop_list(&[], 2), self.stack.push_temporary());
                self.stack.emit(Op::Routine { routine: Routine::CheckEgMatch, arg, dst, inputs });
                self.unpack(2, None)?;
            }

            _ => return self.routine(opcode, arg).ok_or("this opcode cannot run"),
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
                        let (pops, pushes) = Opcode::$name.pops_and_pushes(arg);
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
