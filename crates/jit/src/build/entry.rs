//! The ways into compiled code, and the ordinary ways out.
//!
//! Code that continues a frame takes out of it the registers that it will change, borrows the others in place, and puts
//! back what it took when it hands over to the interpreter at a return or a yield.

use std::collections::BTreeMap;
use std::rc::Rc;

use taipan_core::Function;
use taipan_core::frame::Frame;
use taipan_core::prelude::*;
use taipan_core::watch::Subject;
use taipan_interp::Executable;
use taipan_ir::{Access, Cond, Field, Inst, Op, Regions, Repr};
use taipan_layout::function;

use super::analysis::{self, Reach};
use super::env::{HELD_SLOTS, Scope};
use super::values::address_of;
use super::{Builder, V};
use crate::reason::{Reason, Refusal};
use crate::tier::Tier;

/// Entering and leaving a frame costs about as much as interpreting this many instructions.
const SHORTEST_RESUMPTION: usize = 6;

#[derive(Clone, Copy)]
pub enum Entry<'a> {
    /// A call to any function with the same code and namespaces as this one.
    Call(&'a Function),
    /// The middle of any frame that is like this one, at the same instruction.
    Frame(&'a Frame),
}

fn register_at(index: usize) -> Access {
    Access::new(Field::Optional, 8 * index as i32, Regions::FRAME)
}

/// The globals and built-ins of a function, if both are ordinary.
pub fn namespaces(function: &Function) -> Option<[Ref<Dict>; 2]> {
    let plain = |namespace: &Value| {
        namespace.downcast_exact::<Dict>().filter(|dict| dict.has_only_string_keys()).map(Dict::to_ref)
    };
    Some([plain(&function.globals.as_value())?, plain(&function.builtins)?])
}

/// pandas tells chained assignment by the count of `self`, which is exact only in a frame that owns its arguments.
pub fn counts_references(code: &taipan_core::Code) -> bool {
    let names = code.names().as_slice();
    code.arg_count > 0 && names.iter().any(|name| name.is(&intern!("getrefcount").as_value()))
}

impl Builder<'_> {
    pub(super) fn enter(&mut self, tier: &Rc<Tier>, entry: Entry) -> Result<(), Refusal> {
        let (function, start) = match entry {
            Entry::Call(function) => (function, 0),
            Entry::Frame(frame) => (&*frame.function, Executable::running_in(frame).index_of(frame.pc.get())),
        };
        if counts_references(&function.code()) {
            return Err(Refusal::CountsReferences);
        }
        let namespaces = namespaces(function).ok_or(Refusal::Namespace)?;
        let this_function = self.emit(Op::Param(1), Repr::Object, &[]);
        self.push_scope(tier, namespaces.clone(), start, [Some(this_function), None, None, None]);
        match entry {
            Entry::Call(_) => self.take_parameters()?,
            Entry::Frame(frame) => self.take_registers(frame)?,
        }
        self.emit_checked(Op::Enter, Repr::Void, &[], Reason::Interrupt);
        self.guard_namespaces(this_function, &namespaces);
        self.go_to(start);
        self.build_scope();
        Ok(())
    }

    pub(super) fn push_scope(
        &mut self,
        tier: &Rc<Tier>,
        [globals, builtins]: [Ref<Dict>; 2],
        pc: u32,
        held: [Option<V>; HELD_SLOTS],
    ) {
        let base = self.env.slots.len();
        self.env.slots.resize(base + tier.program().register_count as usize, None);
        self.env.slots.extend(held);
        let identity = self
            .scopes
            .last()
            .map_or(0, |caller| super::loops::combine(caller.identity, (caller.pc, Rc::as_ptr(tier))));
        let (code, mut reach) = (tier.code().to_ref(), Reach::new(tier.program(), pc, analysis::suspends, |_| false));
        tier.handlers_reached().for_each(|handler| reach.add_loops_through(tier.program(), handler));
        self.scopes.push(Scope {
            tier: tier.clone(),
            code,
            globals,
            builtins,
            base,
            pc,
            identity,
            reach: Rc::new(reach),
            pending: BTreeMap::new(),
            loops: Vec::new(),
            purpose: None,
            interruptions: Vec::new(),
            consumer: None,
            iterator: None,
        });
        self.state = None;
    }

    pub(super) fn guard_namespaces(&mut self, function: V, namespaces: &[Ref<Dict>; 2]) {
        let are_same = |made: &[Ref<Dict>; 2]| made.iter().zip(namespaces).all(|(a, b)| a.as_ptr() == b.as_ptr());
        if self.made_functions.get(&function).is_some_and(are_same) {
            return;
        }
        for (offset, namespace) in [function::GLOBALS, function::BUILTINS].into_iter().zip(namespaces) {
            self.depend_on(Subject::dict(namespace, None));
            let actual = self.load(Access::fixed(Field::I64, offset as i32), &[function]);
            self.guard_that(Cond::Eq, actual, address_of(&**namespace), Reason::Type);
        }
    }

    fn take_parameters(&mut self) -> Result<(), Refusal> {
        let (count, taken) =
            (self.scope().code.parameter_count(), self.scope().tier.executable().taken_parameters.get());
        if count > u64::BITS as usize {
            return Err(Refusal::TooLarge);
        }
        for index in (0..count).filter(|index| taken >> index & 1 == 0) {
            self.env.slots[index] = Some(self.emit(Op::Argument(index as u32), Repr::Object, &[]));
        }
        // The call has made this tuple.
        let (flags, named) =
            (self.scope().code.flags, (self.scope().code.arg_count + self.scope().code.kwonly_arg_count) as usize);
        if let Some(Some(rest)) =
            self.env.slots.get(named).copied().filter(|_| flags.contains(taipan_bytecode::CodeFlags::VARARGS))
        {
            self.learn(rest, super::env::Fact::Class(Tuple::static_type().into(), None));
        }
        let (arguments, nothing) = (self.emit(Op::Param(2), Repr::Int, &[]), self.object_or_empty(None));
        for index in (0..count).filter(|index| taken >> index & 1 != 0) {
            let access = Access { field: Field::Object, ..register_at(index) };
            self.env.slots[index] = Some(self.emit(Op::Swap(access), Repr::Object, &[arguments, nothing]));
        }
        Ok(())
    }

    fn take_registers(&mut self, frame: &Frame) -> Result<(), Refusal> {
        let (scope, program) = (self.scope(), self.program());
        let is_run = |&pc: &usize| scope.reach.is_reachable[pc] && self.is_reached(pc as u32);
        let loops_here = |pc: usize| {
            scope.reach.loop_ends[pc]
                .is_some_and(|end| !program.ops[pc..end as usize].iter().any(|&op| analysis::suspends(op)))
        };
        if (0..program.ops.len()).filter(is_run).count() < SHORTEST_RESUMPTION
            && !(0..program.ops.len()).any(loops_here)
        {
            return Err(Refusal::TooShort);
        }
        let live_temporaries = analysis::live_temporaries(program).ok_or(Refusal::TooLarge)?;
        let live = live_temporaries[scope.pc as usize];
        let (mut taken, variables) =
            (scope.reach.changed_registers(program, 0..program.ops.len()), program.variable_count as usize);
        // A handler that has run may be compiled too.
        for handler in scope.tier.handlers_reached() {
            let changed = super::catching::changed_by(program, handler, &scope.reach_of_handler(handler));
            taken.iter_mut().zip(changed).for_each(|(is_taken, is_changed)| *is_taken |= is_changed);
        }
        let (registers, nothing) = (self.emit(Op::Param(2), Repr::Int, &[]), self.object_or_empty(None));
        for index in (0..taken.len()).filter(|&index| index < variables || live >> (index - variables) & 1 != 0) {
            let value = match taken[index] {
                true => self.emit(Op::Swap(register_at(index)), Repr::Object, &[registers, nothing]),
                false => self.emit(Op::Argument(index as u32), Repr::Object, &[]),
            };
            let sample = match frame.registers()[index].get() {
                Some(now) if now.is_small() => Repr::Int,
                Some(now) if now.header().is_none() => Repr::Float,
                _ => Repr::Object,
            };
            self.samples.insert(value, sample);
            self.maybe_empty.insert(value);
            self.env.slots[index] = Some(value);
        }
        (self.taken_from_frame, self.live_temporaries) = (Some(taken), live_temporaries);
        Ok(())
    }

    /// Leaves the current instruction to the interpreter, without the cost of an exit if the frame is real.
    pub(super) fn hand_over(&mut self) {
        let Some(taken) = self.taken_from_frame.clone().filter(|_| self.scopes.len() == 1 && self.env.caught.is_none())
        else {
            return self.leave(Reason::Unsupported);
        };
        let (mut stores, variables) = (Vec::new(), self.program().variable_count as usize);
        let live = self.live_temporaries[self.scope().pc as usize];
        for index in (0..taken.len()).filter(|&index| taken[index]) {
            let Some(value) = self.env.slots[index] else {
                // A call's empty receiver is live, and its register may keep a stale number from before.
                stores.extend(
                    (index >= variables && live >> (index - variables) & 1 != 0)
                        .then(|| (index, self.object_or_empty(None))),
                );
                continue;
            };
            let is_aliased = self.env.slots.iter().filter(|&&slot| slot == Some(value)).count() > 1;
            let value = if is_aliased { value } else { self.materialise(value) };
            stores.push((index, self.object(value)));
        }
        let registers = self.emit(Op::Param(2), Repr::Int, &[]);
        let pc = self.constant(&crate::runtime::going_on_at(self.scope().tier.executable().pc_at(self.scope().pc)));
        stores.into_iter().for_each(|(index, value)| self.store(register_at(index), &[registers, value]));
        let pc = self.object(pc);
        self.record_progress();
        self.terminate(Inst::new(Op::Return, Repr::Void, &[pc]));
    }

    pub(super) fn return_value(&mut self, value: V) {
        if self.env.caught.is_some_and(|(_, depth)| depth + 1 == self.scopes.len()) {
            return self.leave(Reason::Unsupported);
        }
        if let Some(consumer) = self.scope().consumer {
            return self.return_to_consumer(consumer, value);
        }
        if self.scopes.len() > 1 {
            return self.return_to_caller(value);
        }
        if self.taken_from_frame.is_some() {
            return self.hand_over();
        }
        let result = self.object(value);
        self.record_progress();
        self.terminate(Inst::new(Op::Return, Repr::Void, &[result]));
    }
}
