//! The ways to each instruction of traced code, and which instructions need their marks.
//!
//! All are marked when the listeners change, and each loses its mark when it runs and finds that nobody would hear of it.
//! So a tool that disables an event once it has heard of it, as coverage tools do, soon costs next to nothing.

use super::CodeState;
use super::map::Map;
use super::monitoring::Event;
use super::route::{self, Step};
use smallvec::SmallVec;
use std::cell::{Cell, OnceCell};
use taipan_core::frame::TracePosition;
use taipan_regcode::{Op, Program};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Somebody may hear of it, or of something on a way to it.
    Announces,
    /// All that is heard, whichever way the frame has come, is the start of a line at this offset.
    StartsLine(u32),
    /// It notes the frame's position for an instruction that announces, and has several ways to it.
    Notes,
    Idle,
}

struct Way {
    /// `None` is the start of the code.
    from: Option<u32>,
    is_jump: bool,
    steps: OnceCell<Box<[Step]>>,
}

#[derive(Default)]
struct Mark {
    ways: SmallVec<[Way; 1]>,
    /// Unwinding leads here too, from anywhere.
    is_handler: bool,
    /// With the version of the code's state that it was worked out for.
    role: Cell<Option<(u32, Role)>>,
}

pub struct Marks(Box<[Mark]>);

/// The instructions that can run next, and whether by a jump.
fn successors(ops: &[Op], index: u32) -> impl Iterator<Item = (u32, bool)> {
    let op = ops[index as usize];
    let resumption = match (op, ops.get(index as usize + 1)) {
        (Op::Yield { .. }, Some(&Op::Jump { target })) => Some((target, false)),
        _ => None,
    };
    let next = (op.falls_through() && index as usize + 1 < ops.len()).then_some((index + 1, false));
    [next, op.target().map(|target| (target, true)), resumption].into_iter().flatten()
}

impl Marks {
    pub fn new(program: &Program) -> Self {
        let mut marks: Box<[Mark]> = program.ops.iter().map(|_| Mark::default()).collect();
        let mut add =
            |to: u32, from, is_jump| marks[to as usize].ways.push(Way { from, is_jump, steps: OnceCell::new() });
        add(0, None, false);
        for index in 0..program.ops.len() as u32 {
            successors(&program.ops, index).for_each(|(next, is_jump)| add(next, Some(index), is_jump));
        }
        program.handlers.iter().for_each(|handler| marks[handler.target as usize].is_handler = true);
        Self(marks)
    }
}

/// All that tracing knows of one code object.
#[derive(Clone, Copy)]
pub struct Traced<'a> {
    pub state: &'a CodeState,
    pub program: &'a Program,
    pub map: &'a Map,
    pub marks: &'a Marks,
    pub is_generator: bool,
}

impl<'a> Traced<'a> {
    #[inline]
    fn mark(self, index: u32) -> &'a Mark {
        &self.marks.0[index as usize]
    }

    /// The instruction that a frame must have come from, if there is just one way here.
    #[inline]
    pub fn sole_predecessor(self, index: u32) -> Option<u32> {
        let Mark { ways, is_handler: false, .. } = self.mark(index) else { return None };
        ways.first().filter(|_| ways.len() == 1)?.from
    }

    #[inline]
    pub fn position_after(self, op: u32) -> TracePosition {
        TracePosition { op, site: self.map.site_of(op) as u32, ..TracePosition::default() }
    }

    /// What `route::between` gives, unless that is no way that the code itself has.
    #[inline]
    pub fn usual_steps(self, from: Option<u32>, is_jump: bool, index: u32) -> Option<&'a [Step]> {
        let way = self.mark(index).ways.iter().find(|way| (way.from, way.is_jump) == (from, is_jump))?;
        Some(self.steps(way, index))
    }

    #[inline]
    fn steps(self, way: &'a Way, index: u32) -> &'a [Step] {
        way.steps.get_or_init(|| {
            let from = way.from.map(|op| TracePosition { has_branched: way.is_jump, ..self.position_after(op) });
            route::between(self.map, &self.program.ops, from, index).into()
        })
    }

    #[inline]
    pub fn role(self, index: u32) -> Role {
        match self.mark(index).role.get() {
            Some((version, role)) if version == self.state.version() => role,
            _ => self.work_out_role(index),
        }
    }

    #[cold]
    fn work_out_role(self, index: u32) -> Role {
        // The two halves of a `yield from` or an `await` skip each other unless they are marked.
        let is_relay = |send| matches!(self.program.ops[send as usize..], [Op::Send { .. }, Op::Yield { .. }, ..]);
        let partner = if is_relay(index) { Some(index + 1) } else { index.checked_sub(1).filter(|&it| is_relay(it)) };
        let role = match self.own_role(index) {
            Role::Idle if partner.is_some_and(|partner| self.own_role(partner) != Role::Idle) => Role::Notes,
            role => role,
        };
        self.mark(index).role.set(Some((self.state.version(), role)));
        role
    }

    fn own_role(self, index: u32) -> Role {
        let needs_position = |(next, _)| self.sole_predecessor(next).is_none() && self.heard(next) == Role::Announces;
        match self.heard(index) {
            Role::Idle if successors(&self.program.ops, index).any(needs_position) => Role::Notes,
            role => role,
        }
    }

    /// The role that an instruction has for its own sake.
    fn heard(self, index: u32) -> Role {
        let is_audible = |event, op: u32| self.state.is_audible(event, self.program.offsets[op as usize] as usize);
        let is_heard_to_begin = match self.program.ops[index as usize] {
            // The loop that drains a generator may want to hear of its result.
            Op::Return { .. } => self.is_generator || is_audible(Event::PyReturn, index),
            Op::Yield { .. } => is_audible(Event::PyYield, index),
            Op::Call { .. } | Op::CallSpread { .. } => is_audible(Event::Call, index),
            // Both ways lead to the next instruction, so `walk` must see for itself which one is taken.
            Op::Branch { target, .. } if target == index + 1 => true,
            _ => false,
        };
        let is_heard_to_end = |op: u32, is_jump: bool| match self.program.ops[op as usize] {
            Op::Call { .. } | Op::CallSpread { .. } => is_audible(Event::CReturn, op),
            Op::Next { .. } | Op::Send { .. } if is_jump => {
                is_audible(Event::StopIteration, op) || is_audible(Event::Raise, op)
            }
            _ => false,
        };
        let heard_on = |way: &'a Way| {
            let mut steps =
                self.steps(way, index).iter().filter(|it| self.state.is_audible(it.event, it.offset as usize));
            match (steps.next(), steps.next()) {
                _ if way.from.is_some_and(|op| is_heard_to_end(op, way.is_jump)) => Role::Announces,
                (None, _) => Role::Idle,
                (Some(&Step { event: Event::Line, offset, .. }), None) => Role::StartsLine(offset),
                _ => Role::Announces,
            }
        };
        if is_heard_to_begin || self.mark(index).is_handler {
            return Role::Announces;
        }
        let roles = self.mark(index).ways.iter().map(heard_on);
        roles.reduce(|one, other| if one == other { one } else { Role::Announces }).unwrap_or(Role::Idle)
    }
}
