//! The abstract frames of the path being built, and the states that capture them.

use std::borrow::Cow;
use std::cell::Ref as Guard;
use std::collections::BTreeMap;
use std::ptr::NonNull;
use std::rc::Rc;

use smallvec::SmallVec;
use taipan_core::Code;
use taipan_core::prelude::*;
use taipan_ir::{Exit, Op, State, StateId};
use taipan_regcode::{self as regcode, Operand, Program, Register};

use super::analysis::Reach;
use super::consumers::Consumer;
use super::flow::Edge;
use super::loops::OpenLoop;
use super::regions::Interruption;
use super::view::Case;
use super::{Builder, V};
use crate::operands;
use crate::profile::Site;
use crate::reason::Reason;
use crate::tier::Tier;

/// After a frame's registers come its function, and what its caller needs when it returns: two values and a `Purpose`.
pub const HELD_SLOTS: usize = 4;
/// The bits of an unboxed float variable that is unbound. Compiled code never computes this NaN.
pub const EMPTY_FLOAT: u64 = 0x7ff0_0000_0000_0001;
/// Older facts are forgotten, which costs a guard that value numbering will most likely remove.
const MOST_FACTS: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub enum Fact {
    /// The exact class, and the guard that showed it.
    Class(NonNull<Type>, Option<V>),
    /// An immediate, whose number is this value.
    Number(V),
}

/// An object has one of these shapes, until any shape changes.
#[derive(Clone)]
pub struct KnownShapes {
    pub object: V,
    pub cases: Rc<[Case]>,
    pub proof: Option<V>,
}

#[derive(Clone, Default)]
pub struct Env {
    /// The slots of each scope, outermost first. `None` is an empty register.
    pub slots: Vec<Option<V>>,
    pub facts: Vec<(V, Fact)>,
    pub shapes: Vec<KnownShapes>,
    /// The dict and the key of the latest lookup.
    pub last_sought: Option<[V; 2]>,
    /// Something has been dropped since the last check, so a finaliser may be waiting.
    pub has_dropped: bool,
    /// As `has_dropped`, when the program could tell: the next instruction must begin with a check.
    pub needs_check: bool,
    /// About how many instructions the path has run since it last recorded its progress.
    pub steps: u32,
    /// The exception that a compiled handler has and owes a traceback entry, and the depth of that handler's scope.
    pub caught: Option<(V, usize)>,
}

/// One function's part in the build.
pub struct Scope {
    pub purpose: Option<super::Purpose>,
    pub tier: Rc<Tier>,
    pub code: Ref<Code>,
    pub globals: Ref<Dict>,
    pub builtins: Ref<Dict>,
    /// Where its slots start.
    pub base: usize,
    pub pc: u32,
    /// Tells this inlining of the function from others, in the same way in every repetition of the build.
    pub identity: u64,
    pub reach: Rc<Reach>,
    /// The paths that wait at each instruction.
    pub pending: BTreeMap<u32, Vec<Edge>>,
    pub loops: Vec<OpenLoop>,
    /// The regions that are being built out of turn, outermost first.
    pub interruptions: Vec<Interruption>,
    /// For a generator or a coroutine, what takes its results.
    pub consumer: Option<Consumer>,
    /// For a generator expression, the temporary that has its iterator in place of its parameter.
    pub iterator: Option<Register>,
}

pub struct FrameLayout {
    /// Alive for as long as the unit is valid.
    pub code: NonNull<Code>,
    pub pc: u32,
    /// Its first slot.
    pub base: u16,
}

pub struct Layout {
    /// Outermost first. Each has its registers and then `HELD_SLOTS` slots.
    pub frames: SmallVec<[FrameLayout; 1]>,
    /// The slot of each of the state's values. Any further values are only kept alive.
    pub slots: Box<[u16]>,
}

impl Builder<'_> {
    pub(super) fn scope(&self) -> &Scope {
        self.scopes.last().expect("the builder is inside a function")
    }

    pub(super) fn scope_mut(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the builder is inside a function")
    }

    pub(super) fn program(&self) -> &Program {
        self.scope().tier.program()
    }

    pub(super) fn op(&self) -> regcode::Op {
        self.program().ops[self.scope().pc as usize]
    }

    pub(super) fn site(&self) -> Guard<'_, Site> {
        self.scope().tier.site(self.scope().pc)
    }

    pub(super) fn may_guess(&self, reason: Reason) -> bool {
        self.site().may_guess(reason)
    }

    pub(super) fn name(&self, index: u32) -> Ref<Str> {
        self.scope().code.names().as_slice()[index as usize].downcast::<Str>().expect("names are strings").to_ref()
    }

    pub(super) fn register(&self, register: Register) -> Option<V> {
        self.env.slots[self.scope().base + register.index()]
    }

    /// The function of the innermost frame, and the values that it holds for its caller.
    pub(super) fn held(&self) -> [Option<V>; HELD_SLOTS] {
        *self.env.slots.last_chunk().expect("every scope ends with these")
    }

    pub(super) fn optional(&mut self, operand: Operand) -> Option<V> {
        let object = match operand {
            Operand::Borrow(register) | Operand::Take(register) => return self.register(register),
            Operand::Absent => return None,
            Operand::Int(number) => return Some(self.ir.int(number.into())),
            Operand::None => Value::none(),
            Operand::Constant(index) => self.scope().code.consts().as_slice()[usize::from(index)].clone(),
        };
        Some(self.constant(&object))
    }

    /// The current instruction's inputs, or `None` if one is empty, as only hand-made bytecode can arrange.
    pub(super) fn inputs(&mut self) -> Option<SmallVec<[V; 6]>> {
        operands::inputs(self.op(), self.program()).into_iter().map(|operand| self.optional(operand)).collect()
    }

    /// Empties the registers that the current instruction takes. No guard may follow.
    pub(super) fn take_inputs(&mut self) {
        let (op, base) = (self.op(), self.scope().base);
        for register in operands::inputs(op, self.program()).iter().filter_map(|it| it.taken()) {
            let dropped = self.env.slots[base + register.index()].take();
            self.env.has_dropped |= dropped.is_some_and(|value| self.may_be_last_reference(value));
        }
        self.state = None;
    }

    pub(super) fn set_register(&mut self, register: Register, value: Option<V>) {
        let dropped = match register {
            Register::DISCARD => value,
            _ => {
                let slot = self.scope().base + register.index();
                std::mem::replace(&mut self.env.slots[slot], value)
            }
        };
        self.env.needs_check |= dropped.is_some_and(|value| self.may_be_last_reference(value));
        self.state = None;
    }

    pub(super) fn may_be_last_reference(&self, value: V) -> bool {
        let is_borrowed = matches!(self.ir[value].op, Op::Const(_) | Op::Known(_) | Op::Argument(_) | Op::Param(_));
        self.ir[self.unboxed(value)].repr == taipan_ir::Repr::Object && !is_borrowed
    }

    /// Makes every register that holds a fresh object hold its next version.
    pub(super) fn replace_everywhere(&mut self, old: V, new: V) {
        self.env.slots.iter_mut().filter(|slot| **slot == Some(old)).for_each(|slot| *slot = Some(new));
        self.state = None;
    }

    pub(super) fn fact(&self, value: V) -> Option<Fact> {
        self.env.facts.iter().rev().find(|(subject, _)| *subject == value).map(|&(_, fact)| fact)
    }

    pub(super) fn learn(&mut self, value: V, fact: Fact) {
        if self.env.facts.len() == MOST_FACTS {
            self.env.facts.remove(0);
        }
        self.env.facts.push((value, fact));
    }

    /// The slots as the interpreter would have them.
    pub(super) fn visible_slots(&self) -> Cow<'_, [Option<V>]> {
        let mut slots = Cow::from(&self.env.slots[..]);
        for (base, iterator) in self.scopes.iter().filter_map(|scope| Some((scope.base, scope.iterator?))) {
            slots.to_mut()[base] = self.env.slots[base + iterator.index()];
        }
        slots
    }

    /// The frames as they are now. `also_alive` need no place in them.
    pub(super) fn capture(&mut self, also_alive: &[V]) -> StateId {
        // An argument is at home already, and a number that was read from a heap object no longer needs the object.
        let cheapest =
            |value: V| if matches!(self.ir[value].op, Op::Argument(_)) { value } else { self.unboxed(value) };
        let visible = self.visible_slots();
        let count = visible.iter().flatten().count();
        let (mut slots, mut values) = (Vec::with_capacity(count), Vec::with_capacity(count + also_alive.len()));
        for (slot, value) in visible.iter().zip(0..).filter_map(|(value, slot)| Some((slot, (*value)?))) {
            slots.push(slot);
            values.push(cheapest(value));
        }
        values.extend(also_alive);
        let layout = |it: &Scope| FrameLayout { code: NonNull::from(&*it.code), pc: it.pc, base: it.base as u16 };
        self.layouts.push(Layout { frames: self.scopes.iter().map(layout).collect(), slots: slots.into() });
        let depth = self.scopes.len() - usize::from(self.taken_from_frame.is_some());
        self.ir.add_state(State { values, depth: depth as u32 })
    }

    /// An exit that executes the current instruction in the interpreter.
    pub(super) fn exit(&mut self, reason: Reason) -> Option<Exit> {
        if self.unwinding.is_some() {
            return self.unwinding.clone();
        }
        let state = self.state.unwrap_or_else(|| self.capture(&[]));
        self.state = Some(state);
        Some(Exit::new(state, reason as u8))
    }

    /// Does `work` as if the current instruction were the one at `pc`.
    pub(super) fn at<R>(&mut self, pc: u32, work: impl FnOnce(&mut Self) -> R) -> R {
        let (current, state) = (std::mem::replace(&mut self.scope_mut().pc, pc), self.state.take());
        let result = work(self);
        (self.scope_mut().pc, self.state) = (current, state);
        result
    }
}
