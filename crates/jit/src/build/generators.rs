//! Making generators and coroutines, and delegating to them.
//!
//! One that is worth inlining is made from its *parts*, by a call that an exit can make: its function, its code, the
//! instruction that it has stopped at, and its registers. `consumers` runs it if nothing else has had it.

use std::rc::Rc;

use taipan_bytecode::CodeFlags;
use taipan_core::Code;
use taipan_core::generator::{AsyncGenerator, Coroutine, Generator};
use taipan_core::prelude::*;
use taipan_intrinsics::abi::Intrinsic;
use taipan_ir::{self as ir, Access, Cond, Field, Operands, Regions, Repr};
use taipan_regcode::{Op, Operand, Register, Routine};

use super::calls::Target;
use super::consumers::Consumer;
use super::env::Fact;
use super::view::is;
use super::{Builder, V};
use crate::reason::Reason;
use crate::table;
use crate::tier::Tier;

/// The function, the code and the instruction come before the registers.
const FIRST_REGISTER: usize = 3;
const ORIGIN_DEPTH: Access =
    Access::new(Field::I32, std::mem::offset_of!(Thread, coroutine_origin_depth) as i32, Regions::OTHER);

impl Builder<'_> {
    /// Completes a call whose only work is to make a generator, if that is what it is.
    pub(super) fn start_generator(&mut self, target: &Target, parameters: &[V]) -> bool {
        if !target.tier.executable().starts_suspended(parameters.len()) || !self.may_guess(Reason::Range) {
            return false;
        }
        let class = match target.tier.code().flags {
            flags if flags.contains(CodeFlags::COROUTINE) => Coroutine::static_type(),
            flags if flags.contains(CodeFlags::ASYNC_GENERATOR) => AsyncGenerator::static_type(),
            _ => Generator::static_type(),
        };
        let generator = if self.may_be_inlined(target) {
            self.start_in_parts(target, parameters)
        } else {
            let args: Operands = [target.function].iter().chain(parameters).copied().collect();
            self.call(&table::START_GENERATOR, &args)
        };
        self.learn(generator, Fact::Class(class.into(), None));
        self.deliver(generator);
        true
    }

    /// A generator must do nothing when it is closed, and a coroutine must be awaited at once and never suspend.
    fn may_be_inlined(&self, target: &Target) -> bool {
        let (tier, next) = (&target.tier, self.program().ops.get(self.scope().pc as usize + 1));
        let is_quiet = |op: &Op| match *op {
            Op::Yield { unguarded, delegate, .. } => unguarded && delegate == Register::DISCARD,
            _ => true,
        };
        let is_awaited = |op: &Op| match *op {
            Op::Routine { routine: Routine::GetAwaitable, inputs, .. } => {
                self.program().operands(inputs).first().and_then(|it| it.taken()) == self.op().destination()
            }
            _ => false,
        };
        let has_yielded = tier.reached().any(|(_, op)| matches!(op, Op::Yield { .. }));
        let suits = match tier.code().flags & CodeFlags::RESUMABLE {
            CodeFlags::GENERATOR => has_yielded && tier.program().ops.iter().all(is_quiet),
            CodeFlags::COROUTINE => !has_yielded && tier.reached().next().is_some() && next.is_some_and(is_awaited),
            _ => false,
        };
        suits && self.is_worth_inlining(target, &[])
    }

    fn start_in_parts(&mut self, target: &Target, parameters: &[V]) -> V {
        let (program, namespaces) = (target.tier.program(), target.namespaces.clone().expect("only these are inlined"));
        if target.known.is_none() {
            self.guard_namespaces(target.function, &namespaces);
        }
        if target.tier.code().flags.contains(CodeFlags::COROUTINE) {
            let t = self.emit(ir::Op::Param(0), Repr::Int, &[]);
            let depth = self.load(ORIGIN_DEPTH, &[t]);
            self.guard_that(Cond::Le, depth, 0, Reason::Range);
        }
        let dying = self.dying(parameters);
        let private = parameters.iter().zip(0..u64::BITS).filter(|(_, position)| dying >> position & 1 != 0);
        let private: Vec<V> = private.map(|(&parameter, _)| parameter).collect();
        let mut registers: Vec<_> = parameters.iter().copied().map(Some).collect();
        registers.resize(program.variable_count as usize, None);
        let mut pc = 0;
        loop {
            match program.ops[pc] {
                Op::MakeCell { variable } => {
                    registers[variable.index()] = Some(self.new_cell(registers[variable.index()]))
                }
                Op::CopyClosure { count } => {
                    registers.truncate(registers.len() - usize::from(count));
                    registers.extend(self.cells_of(target.function, count).into_iter().map(Some));
                }
                _ => break,
            }
            pc += 1;
        }
        let is_expression = !registers.is_empty() && target.tier.code().local_name(0).equals(".0");
        let private = if is_expression { &private[..] } else { &[] };
        let generator = self.pack(&table::NEW_GENERATOR, target.function, &target.tier, pc as u32, &registers, private);
        self.assumptions.callees.push(target.tier.clone());
        self.made_functions.insert(generator, namespaces);
        generator
    }

    /// A generator from its parts. Iterators among those that are `private` to it stay in parts themselves.
    pub(super) fn pack(
        &mut self,
        maker: &'static Intrinsic,
        function: V,
        tier: &Tier,
        pc: u32,
        registers: &[Option<V>],
        private: &[V],
    ) -> V {
        let private: Vec<V> = private.iter().copied().filter(|&value| self.is_in_parts(value)).collect();
        let mut parts =
            Operands::from_slice(&[function, self.constant(&tier.code().as_value()), self.ir.int(pc.into())]);
        let filled = registers.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        parts.extend(registers[..filled].iter().map(|&value| self.object_or_empty(value)));
        let generator = self.call(maker, &parts);
        private.iter().for_each(|iterator| _ = self.escaped.remove(iterator));
        generator
    }

    /// The code of a generator in parts that has yet to start, if only one register has ever had it.
    pub(super) fn tier_of_fresh(&self, generator: V) -> Option<Rc<Tier>> {
        let parts =
            self.operands_of(generator, &table::NEW_GENERATOR).filter(|_| !self.escaped.contains(&generator))?;
        (self.env.slots.iter().filter(|&&slot| slot == Some(generator)).count() == 1).then_some(())?;
        Tier::existing(self.known(parts[1])?.downcast::<Code>()?).cloned()
    }

    pub(super) fn is_fresh_generator(&self, value: V, kind: CodeFlags) -> bool {
        self.tier_of_fresh(value).is_some_and(|tier| tier.code().flags.contains(kind))
    }

    /// Completes the current instruction by running the fresh generator in `place`, which gets `stand_in` meanwhile.
    pub(super) fn inline_generator(&mut self, place: Register, stand_in: V, consumer: Consumer) {
        let generator = self.register(place).expect("the caller found it there");
        let tier = self.tier_of_fresh(generator).expect("the caller has checked");
        let parts = self.operands_of(generator, &table::NEW_GENERATOR).expect("it is in parts");
        let registers: Vec<_> =
            (FIRST_REGISTER..parts.len()).map(|position| self.part(generator, position + 1)).collect();
        let start = tier.program().ops.iter().position(|&op| op == Op::MakeGenerator).expect("it was made") as u32 + 1;
        let slot = self.scope().base + place.index();
        self.env.slots[slot] = Some(stand_in);
        let held = [Some(parts[0]), Some(self.ir.int(place.0.into())), None, None];
        self.push_inlined(&tier, self.made_functions[&generator].clone(), start, held, registers.into_iter());
        self.scope_mut().consumer = Some(consumer);
        if consumer != Consumer::Await {
            self.scope_mut().reach = Rc::new(super::analysis::Reach::new(tier.program(), start, |_| false, |_| false));
        }
        self.build_inlined();
    }

    /// A generator expression copies its iterator to a temporary, and one that is in parts must be in one register only.
    pub(super) fn move_iterator(&mut self, dst: Register, source: Operand) {
        let (scope, parameter) = (self.scope(), Register(0));
        if scope.consumer.is_some()
            && source == Operand::Borrow(parameter)
            && dst.index() >= self.program().variable_count as usize
            && scope.code.local_name(0).equals(".0")
        {
            let base = scope.base;
            (self.env.slots[base], self.scope_mut().iterator) = (None, Some(dst));
        }
    }

    /// Completes the current instruction with `iter(iterable)`, if its `__iter__` is a generator function.
    pub(super) fn iterate_by_generator(&mut self, iterable: V) -> bool {
        let Some(class) = self.view(0, iterable).only_class() else { return false };
        let method = self.python_method(&class, intern!("__iter__"));
        let Some(target) =
            method.filter(|it| it.code().flags.contains(CodeFlags::GENERATOR)).and_then(|it| self.target(&it))
        else {
            return false;
        };
        self.guard_class(iterable, &class);
        self.start_generator(&target, &[iterable])
    }

    /// Whether `await` or `yield from` would delegate to the value itself, which is new and has been passed to nothing.
    pub(super) fn is_own_delegate(&self, routine: Routine, value: V) -> bool {
        let is_new =
            [&table::START_GENERATOR, &table::NEW_GENERATOR].iter().any(|it| self.operands_of(value, it).is_some())
                && !self.ir.insts[value.index()..].iter().any(|inst| inst.args.contains(&value));
        let suits = |class: Ref<Type>| match routine {
            Routine::GetAwaitable => is::<Coroutine>(&class),
            _ => is::<Generator>(&class),
        };
        is_new && self.class_of(value).is_some_and(suits)
    }

    pub(super) fn send(&mut self, receiver: V, value: V, dst: Register, on_return: u32) {
        let (none, has_suspended) =
            (self.none(), self.is_reached(self.scope().pc + 1) || self.site().has_failed(Reason::Unsupported));
        if let Op::Send { receiver: place, .. } = self.op()
            && value == none
            && !has_suspended
            && self.is_fresh_generator(receiver, CodeFlags::COROUTINE)
        {
            self.take_inputs();
            return self.inline_generator(place, none, Consumer::Await);
        }
        let result = self.call(&table::SEND, &[receiver, value]);
        let has_returned = self.second_result();
        self.set_register(dst, Some(result));
        self.when(has_returned, |this| this.go_to(on_return));
        self.go_on();
    }
}
