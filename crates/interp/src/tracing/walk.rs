//! Follows a traced frame through its bytecode, announcing each instruction up to the one that is about to run.

use super::map::Map;
use super::marks::{Marks, Role, Traced};
use super::monitoring::{self, Event};
use super::route;
use super::{CodeState, EPOCH, announce, announce_exception, is_heard, wants};
use crate::Executable;
use crate::cursor::Cursor;
use crate::instruction::Kind;
use std::borrow::Cow;
use taipan_bytecode::{CodeFlags, Opcode};
use taipan_core::frame::{Caller, Frame, FrameObject, TracePosition};
use taipan_core::generator::Generator;
use taipan_core::prelude::*;
use taipan_core::{BoundMethod, Function};
use taipan_regcode::Op;

/// What the loop does with a traced instruction.
pub enum Before<'f> {
    Run(Kind),
    /// A listener jumped, or the instruction has been run already.
    GoTo(Cursor<'f>),
    Raise,
}

/// What a generator is returning to a traced loop, which drops it.
static UNWANTED_RESULT: Global<Field<Option<Value>>> = Global::new(Field::empty());

struct Walk<'a, 'f> {
    t: &'a Thread,
    at: Cursor<'f>,
    index: u32,
    object: Ref<FrameObject>,
    code: Traced<'f>,
}

#[inline(always)]
fn traced(at: Cursor<'_>) -> Traced<'_> {
    let (executable, code) = (at.executable(), &*at.frame.code);
    let (state, program) = (CodeState::of(executable), &executable.program);
    let (map, marks) = (Map::of(executable, code), state.marks.get_or_init(|| Marks::new(program)));
    Traced { state, program, map, marks, is_generator: code.flags.contains(CodeFlags::GENERATOR) }
}

impl<'a, 'f> Walk<'a, 'f> {
    #[inline(always)]
    fn new(t: &'a Thread, at: Cursor<'f>, code: Traced<'f>) -> Self {
        Self { t, at, index: at.executable().index_of(at.pc()), object: at.frame.to_object(), code }
    }

    #[inline]
    fn note(&self, position: TracePosition) {
        self.object.trace_position.set(TracePosition {
            epoch: EPOCH.get(),
            marking: self.code.state.marking(),
            ..position
        });
    }

    #[inline]
    fn known_position(&self) -> Option<TracePosition> {
        let position = self.object.trace_position.get();
        (position.epoch == EPOCH.get() && position.marking == self.code.state.marking()).then_some(position)
    }

    #[inline]
    fn has_jumped(&self) -> bool {
        self.at.frame.pc.get() != self.at.pc() || self.object.trace_position.get().is_fresh_from_jump
    }

    /// Where the frame has come from, unless it has only just started.
    #[inline]
    fn origin(&self) -> Option<TracePosition> {
        let (index, executable, known) = (self.index, self.at.executable(), self.known_position());
        let only_way = self.code.sole_predecessor(index);
        // An instruction with no mark leaves no position.
        let is_latest =
            |it: &TracePosition| it.next_site.is_some() || only_way.is_none_or(|op| executable.is_marked(op));
        known.filter(is_latest).or_else(|| {
            // A frame that was running unseen can only be coming back from the call or the resumption in which tracing began.
            let call = || {
                let (ops, previous) = (&executable.program.ops, index.checked_sub(1)?);
                let exhausted = |op: &Op| matches!(op, Op::Send { .. } | Op::Next { .. }) && op.target() == Some(index);
                let resumption = || ops.iter().position(exhausted).map_or(previous, |op| op as u32);
                Some(if ops[previous as usize].falls_through() { previous } else { resumption() })
            };
            let (previous, noted) = (only_way.or_else(call), self.object.trace_position.get());
            if noted.epoch != EPOCH.get() || Some(noted.op) != previous {
                self.object.traced_call.set(None);
            }
            previous.map(|op| self.code.position_after(op))
        })
    }

    fn announce_call(&self, callee: &Value, first_argument: Option<&Value>) -> PyResult<()> {
        let details = [callee.clone(), first_argument.cloned().unwrap_or_else(monitoring::missing)];
        announce(self.t, self.at.frame, Event::Call, &details)?;
        let is_native = !callee.is_exactly::<Function>() && !callee.is_exactly::<BoundMethod>();
        if is_native && self.code.state.is_audible(Event::Call, self.at.frame.offset()) {
            self.object.traced_call.set(Some(Tuple::from_array(details)));
        }
        Ok(())
    }

    /// Announces what the instruction itself is about to do.
    #[inline]
    fn begin(&self, op: Op) -> PyResult<Option<Cursor<'f>>> {
        let (t, at) = (self.t, self.at);
        let is_own = |opcode| self.code.map.sites[self.code.map.site_of(self.index)].instruction.opcode == opcode;
        match op {
            Op::Return { .. } => {
                announce(t, at.frame, Event::PyReturn, std::slice::from_ref(&at.borrow(at.a())))?;
                let is_loop = |caller: &Frame| {
                    let executable = Executable::running_in(caller);
                    is_heard(t, caller)
                        && matches!(executable.op_at(caller.pc.get()), Op::Next { .. })
                        && CodeState::of(executable).is_audible(Event::StopIteration, caller.offset())
                };
                if self.code.is_generator
                    && at.frame.caller.get() == Caller::Frame
                    && at.frame.back().is_some_and(is_loop)
                {
                    UNWANTED_RESULT.set(Some(at.borrow(at.a()).to_value()));
                }
            }
            Op::Yield { .. } => announce(t, at.frame, Event::PyYield, &[at.borrow(at.a()).to_value()])?,
            Op::Call { .. } if !is_own(Opcode::WithExceptStart) => {
                let first = at.inputs()[1..].iter().find_map(|&input| at.borrow_optional(input));
                let callee = at.borrow(at.inputs()[0]);
                match callee.downcast_exact::<BoundMethod>().filter(|_| at.word(at.inputs()[1]) == 0) {
                    Some(method) => self.announce_call(&method.function, Some(&method.receiver))?,
                    None => self.announce_call(&callee, first.as_deref())?,
                }
            }
            Op::CallSpread { .. } => {
                let positional = at.borrow(at.b());
                self.announce_call(&at.borrow(at.a()), positional.downcast::<Tuple>().and_then(|tuple| tuple.get(0)))?;
            }
            // Where both ways lead to the next instruction, only running the branch here can tell which was taken.
            Op::Branch { test, when, target, .. } if target == self.index + 1 => {
                let has_branched = at.test(t, test)? == when;
                self.note(TracePosition { has_branched, ..self.code.position_after(self.index) });
                return Ok(Some(at.next()));
            }
            _ => {}
        }
        Ok(None)
    }

    /// Announces an event as if the frame were at that offset.
    #[inline]
    fn announce_at(&self, offset: u32, event: Event, details: &[Value]) -> PyResult<()> {
        self.object.announced_offset.set(Some(offset));
        let outcome = announce(self.t, self.at.frame, event, details);
        self.object.announced_offset.set(None);
        outcome
    }

    /// Announces the end of the call or the iteration that the last instruction was.
    #[inline]
    fn finish_previous(&self, previous: u32, jumped: bool) -> PyResult<()> {
        let offset = self.code.program.offsets[previous as usize];
        if let Some(call) = self.object.traced_call.take() {
            self.announce_at(offset, Event::CReturn, call.as_slice())?;
        }
        let (source, result) = match self.code.program.ops[previous as usize] {
            Op::Next { iterator, .. } if jumped => (iterator, UNWANTED_RESULT.take()),
            Op::Send { receiver, dst, .. } if jumped => (receiver, self.at.register(dst.0).get()),
            _ => return Ok(()),
        };
        let event = match self.at.register(source.0).get() {
            Some(source) if Generator::of(&source).is_some() => Event::StopIteration,
            // These ended by raising, which their slots hide.
            Some(source)
                if result.is_some() && source.class().slots().send.get().is_some() || source.class().is_heap() =>
            {
                Event::Raise
            }
            _ => return Ok(()),
        };
        exception::stop_iteration(self.t, result.into());
        self.announce_at(offset, event, &[self.t.take_exception()])
    }

    /// Announces all that lies between the frame's last position and its next instruction.
    #[inline]
    fn catch_up(&self) -> PyResult<()> {
        let (from, code) = (self.origin(), self.code);
        self.note(code.position_after(self.index));
        let usual = match from {
            None => code.usual_steps(None, false, self.index),
            Some(TracePosition { next_site: Some(_), .. }) => None,
            Some(from) => {
                let jumped = route::has_jumped_to(from, code.program.ops[from.op as usize], self.index);
                self.finish_previous(from.op, jumped)?;
                code.usual_steps(Some(from.op), jumped, self.index)
            }
        };
        let steps =
            usual.map_or_else(|| route::between(code.map, &code.program.ops, from, self.index).into(), Cow::from);
        for step in steps.iter().filter(|step| code.state.is_wanted(step.event)).take_while(|_| !self.has_jumped()) {
            self.announce_at(step.offset, step.event, step.destination.map(Value::from).as_slice())?;
        }
        Ok(())
    }

    #[inline(never)]
    fn announce_all(&self) -> PyResult<Option<Cursor<'f>>> {
        self.catch_up()?;
        if self.has_jumped() { Ok(None) } else { self.begin(self.code.program.ops[self.index as usize]) }
    }

    #[inline]
    fn run(&self, role: Role) -> PyResult<Option<Cursor<'f>>> {
        let mut elsewhere = None;
        if role == Role::Announces || self.object.trace_position.get().next_site.is_some() {
            elsewhere = self.announce_all()?;
        } else {
            self.note(self.code.position_after(self.index));
            self.object.traced_call.set(None);
            let Role::StartsLine(offset) = role else { return Ok(None) };
            self.announce_at(offset, Event::Line, &[])?;
        }
        if self.has_jumped() {
            let target = self.at.executable().index_of(self.at.frame.pc.get());
            self.at.executable().set_marked(target, true);
            elsewhere = Some(self.at.at_index(target));
        }
        // A listener may have changed who listens.
        if self.known_position().is_none() {
            self.note(self.object.trace_position.get());
        }
        Ok(elsewhere)
    }
}

#[inline(never)]
pub fn before<'f>(t: &Thread, at: Cursor<'f>) -> Before<'f> {
    let (executable, index) = (at.executable(), at.executable().index_of(at.pc()));
    if !wants(executable) {
        executable.set_traced(false);
        return Before::Run(executable.form(index).get());
    }
    let code = traced(at);
    let role = code.role(index);
    if role == Role::Idle {
        executable.set_marked(index, false);
    }
    // Whatever the role, a position that a jump has left must be used up.
    let has_work = role != Role::Idle || at.frame.object.is_set();
    match (has_work && is_heard(t, at.frame)).then(|| Walk::new(t, at, code).run(role)) {
        Some(Ok(Some(elsewhere))) => Before::GoTo(elsewhere),
        Some(Err(Raised)) => Before::Raise,
        _ => Before::Run(executable.form(index).get()),
    }
}

/// Notes that the frame is leaving the back edge or the yield that its `pc` is at, in case it got there unseen.
pub fn note_position(t: &Thread, at: Cursor) {
    if at.instruction.kind.get() == Kind::Traced && is_heard(t, at.frame) {
        let walk = Walk::new(t, at, traced(at));
        if walk.known_position().is_none() {
            walk.note(walk.code.position_after(at.executable().index_of(at.frame.pc.get())));
        }
    }
}

pub fn call_failed(t: &Thread, frame: &Frame) {
    if let Some(call) = frame.object.get().and_then(|object| object.traced_call.take()) {
        let exception = t.take_exception();
        if announce(t, frame, Event::CRaise, call.as_slice()).is_ok() {
            t.restore_exception(exception);
        }
    }
}

pub fn enter_handler(t: &Thread, from: Cursor, handler: Cursor) {
    let walk = Walk::new(t, from, traced(from));
    let raised_at = walk.code.position_after(walk.index);
    let target = walk.code.map.handler_of(raised_at.site as usize).map(|entry| walk.code.map.site_at(entry.target * 2));
    let target = target.unwrap_or_else(|| walk.code.map.site_of(handler.executable().index_of(handler.pc())));
    walk.object.announced_offset.set(Some(walk.code.map.sites[target].offset()));
    announce_exception(t, from.frame, Event::ExceptionHandled);
    walk.object.announced_offset.set(None);
    // A reraise has put the frame back where the exception came from, and lines are compared with that.
    let origin = walk.code.position_after(from.executable().index_of(from.frame.pc.get()));
    // A suspended frame is at the `RESUME` after its yield.
    let site =
        origin.site + u32::from(walk.code.map.sites[origin.site as usize].instruction.opcode == Opcode::YieldValue);
    walk.note(TracePosition { site, next_site: Some(target as u32), ..origin });
}
