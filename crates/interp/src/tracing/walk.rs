//! Follows a traced frame through its bytecode, announcing each instruction up to the one that is about to run.

use super::map::Map;
use super::monitoring::{self, Event};
use super::{EPOCH, announce, announce_exception, is_heard, wants};
use crate::Executable;
use crate::cursor::Cursor;
use crate::instruction::Kind;
use taipan_bytecode::{Opcode, ResumePoint};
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
    object: Ref<FrameObject>,
    map: &'f Map,
}

impl<'a, 'f> Walk<'a, 'f> {
    fn new(t: &'a Thread, at: Cursor<'f>) -> Self {
        Self { t, at, object: at.frame.to_object(), map: Map::of(at.executable(), &at.frame.code) }
    }

    fn index(&self) -> u32 {
        self.at.executable().index_of(self.at.pc())
    }

    fn site_of(&self, op: u32) -> usize {
        self.map.site_at(self.at.executable().program.offsets[op as usize])
    }

    fn known_position(&self) -> Option<TracePosition> {
        Some(self.object.trace_position.get()).filter(|position| position.epoch == EPOCH.get())
    }

    /// The position of a frame in which `op` has been announced.
    fn position_after(&self, op: u32) -> TracePosition {
        TracePosition { epoch: EPOCH.get(), op, site: self.site_of(op) as u32, ..TracePosition::default() }
    }

    /// Announces an event as if the frame were at `site`.
    fn announce_at(&self, site: usize, event: Event, details: &[Value]) -> PyResult<()> {
        self.object.announced_offset.set(Some(self.map.sites[site].offset()));
        let outcome = announce(self.t, self.at.frame, event, details);
        self.object.announced_offset.set(None);
        outcome
    }

    /// Announces that control has reached `site` from `previous`.
    fn arrive(&self, previous: Option<usize>, site: usize) -> PyResult<()> {
        let here = self.map.sites[site];
        if site < self.map.first_traceable {
            return Ok(());
        }
        if here.instruction.opcode == Opcode::Resume {
            let is_start = here.instruction.arg & ResumePoint::MASK == ResumePoint::Start as u32;
            return self.announce_at(site, if is_start { Event::PyStart } else { Event::PyResume }, &[]);
        }
        let came_from = previous.map(|previous| self.map.sites[previous]);
        if here.starts_line
            && came_from.is_none_or(|it| it.line != here.line || it.instruction.opcode == Opcode::Resume)
        {
            self.announce_at(site, Event::Line, &[])?;
        }
        if self.has_jumped() { Ok(()) } else { self.announce_at(site, Event::Instruction, &[]) }
    }

    /// Announces the way out of `site`, and returns where that leads. `jumped` is how the last branch went.
    fn depart(&self, site: usize, jumped: bool) -> PyResult<usize> {
        let opcode = self.map.sites[site].instruction.opcode;
        let offset_of = |site: usize| self.map.sites.get(site).map(|site| site.instruction.start * 2).into();
        let Some(target) = self.map.target_of(site) else {
            // The two ways out of an `async for` both count as branches at the `END_SEND` of its wait.
            let (wait, way) = match opcode {
                Opcode::NotTaken => (site.checked_sub(1), Event::BranchLeft),
                Opcode::EndAsyncFor => (
                    self.map.sites[site].instruction.target().map(|unit| self.map.site_at(unit * 2)),
                    Event::BranchRight,
                ),
                _ => (None, Event::Jump),
            };
            let wait = wait
                .filter(|&wait| self.map.sites.get(wait).is_some_and(|it| it.instruction.opcode == Opcode::EndSend));
            return wait.map_or(Ok(()), |wait| self.announce_at(wait, way, &[offset_of(site + 1)])).map(|()| site + 1);
        };
        let next = if jumped || opcode.is_unconditional_jump() { target } else { site + 1 };
        let is_marker = |site: usize| {
            self.map
                .sites
                .get(site)
                .is_some_and(|it| matches!(it.instruction.opcode, Opcode::NotTaken | Opcode::PopIter))
        };
        match opcode {
            Opcode::Send | Opcode::JumpBackwardNoInterrupt => {}
            Opcode::JumpForward | Opcode::JumpBackward => {
                self.announce_at(site, Event::Jump, &[offset_of(target)])?;
                let lines = [site, target].map(|site| self.map.sites[site].line);
                if target <= site && lines[0] == lines[1] && lines[0].is_some() {
                    self.announce_at(target, Event::SameLineAgain, &[])?;
                }
            }
            _ => {
                let skips_marker = is_marker(next) && jumped == (opcode == Opcode::ForIter);
                self.announce_at(
                    site,
                    if jumped { Event::BranchRight } else { Event::BranchLeft },
                    &[offset_of(next + usize::from(skips_marker))],
                )?;
            }
        }
        Ok(next)
    }

    fn has_jumped(&self) -> bool {
        self.at.frame.pc.get() != self.at.pc() || self.object.trace_position.get().is_fresh_from_jump
    }

    /// Announces the end of the call or the iteration that the last instruction was.
    fn finish_previous(&self, from: TracePosition, jumped: bool) -> PyResult<()> {
        if let Some(call) = self.object.traced_call.take() {
            self.announce_at(from.site as usize, Event::CReturn, call.as_slice())?;
        }
        let (source, result) = match self.at.executable().program.ops[from.op as usize] {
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
        self.announce_at(from.site as usize, event, &[self.t.take_exception()])
    }

    /// Announces all that lies between the frame's last position and its next instruction.
    fn catch_up(&self) -> PyResult<()> {
        let (index, goal) = (self.index(), self.site_of(self.index()));
        // A frame that was running unseen can only be coming back from the call or the resumption in which tracing began.
        let from = self.known_position().or_else(|| {
            self.object.traced_call.set(None);
            let ops = &self.at.executable().program.ops;
            let exhausted = |op: &Op| matches!(op, Op::Send { .. } | Op::Next { .. }) && op.target() == Some(index);
            let previous = index.checked_sub(1)? as usize;
            let call = if ops[previous].falls_through() {
                previous
            } else {
                ops.iter().position(exhausted).unwrap_or(previous)
            };
            Some(self.position_after(call as u32))
        });
        self.object.trace_position.set(self.position_after(index));
        let (mut site, mut jumped) = (0, false);
        match from {
            None => self.arrive(None, site)?,
            Some(from @ TracePosition { next_site: Some(next), .. }) => {
                site = next as usize;
                if from.is_fresh_from_jump {
                    self.announce_at(site, Event::Instruction, &[])
                } else {
                    self.arrive(Some(from.site as usize), site)
                }?;
            }
            Some(from) => {
                let op = self.at.executable().program.ops[from.op as usize];
                (site, jumped) =
                    (from.site as usize, from.has_branched || op.target().is_some() && index != from.op + 1);
                self.finish_previous(from, jumped)?;
                if site == goal && op.target().is_some() && (jumped || !op.falls_through()) {
                    let next = self.depart(site, jumped)?;
                    self.arrive(Some(std::mem::replace(&mut site, next)), next)?;
                }
            }
        }
        // The bound only matters for bytecode that was made by hand.
        for _ in 0..self.map.sites.len() {
            if site == goal || self.has_jumped() {
                break;
            }
            let next = self.depart(site, jumped)?;
            if next >= self.map.sites.len() || self.has_jumped() {
                break;
            }
            self.arrive(Some(std::mem::replace(&mut site, next)), next)?;
        }
        Ok(())
    }

    fn announce_call(&self, callee: &Value, first_argument: Option<&Value>) -> PyResult<()> {
        let details = [callee.clone(), first_argument.cloned().unwrap_or_else(monitoring::missing)];
        announce(self.t, self.at.frame, Event::Call, &details)?;
        if !callee.is_exactly::<Function>() && !callee.is_exactly::<BoundMethod>() {
            self.object.traced_call.set(Some(Tuple::from_array(details)));
        }
        Ok(())
    }

    /// Announces what the instruction itself is about to do.
    fn begin(&self, op: Op) -> PyResult<Option<Cursor<'f>>> {
        let (t, at) = (self.t, self.at);
        let is_own = |opcode| self.map.sites[self.site_of(self.index())].instruction.opcode == opcode;
        match op {
            Op::Return { .. } => {
                announce(t, at.frame, Event::PyReturn, &[at.borrow(at.a()).to_value()])?;
                let is_loop = |caller: &Frame| {
                    is_heard(t, caller)
                        && matches!(Executable::running_in(caller).op_at(caller.pc.get()), Op::Next { .. })
                };
                if at.frame.caller.get() == Caller::Frame && at.frame.back().is_some_and(is_loop) {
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
            Op::Branch { test, when, target, .. } if target == self.index() + 1 => {
                let has_branched = at.test(t, test)? == when;
                self.object.trace_position.set(TracePosition { has_branched, ..self.position_after(self.index()) });
                return Ok(Some(at.next()));
            }
            _ => {}
        }
        Ok(None)
    }

    fn run(&self, op: Op) -> PyResult<Option<Cursor<'f>>> {
        self.catch_up()?;
        let elsewhere = if self.has_jumped() { None } else { self.begin(op)? };
        if self.has_jumped() {
            return Ok(Some(self.at.at_index(self.at.executable().index_of(self.at.frame.pc.get()))));
        }
        // A listener may have begun a new epoch.
        self.object.trace_position.set(TracePosition { epoch: EPOCH.get(), ..self.object.trace_position.get() });
        Ok(elsewhere)
    }
}

#[cold]
pub fn before<'f>(t: &Thread, at: Cursor<'f>) -> Before<'f> {
    let (executable, op) = (at.executable(), at.executable().op_at(at.pc()));
    if !wants(executable) {
        executable.set_traced(false);
    }
    match is_heard(t, at.frame).then(|| Walk::new(t, at).run(op)) {
        Some(Ok(Some(elsewhere))) => Before::GoTo(elsewhere),
        Some(Err(Raised)) => Before::Raise,
        _ => Before::Run(Kind::uncached(op)),
    }
}

/// Notes that the frame is leaving the back edge or the yield that its `pc` is at, in case it got there unseen.
pub fn note_position(t: &Thread, at: Cursor) {
    if is_heard(t, at.frame) {
        let walk = Walk::new(t, at);
        if walk.known_position().is_none() {
            walk.object.trace_position.set(walk.position_after(at.executable().index_of(at.frame.pc.get())));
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
    let walk = Walk::new(t, from);
    let raised_at = walk.position_after(walk.index());
    let target = walk.map.handler_of(raised_at.site as usize).map(|entry| walk.map.site_at(entry.target * 2));
    let target = target.unwrap_or_else(|| walk.site_of(handler.executable().index_of(handler.pc())));
    walk.object.announced_offset.set(Some(walk.map.sites[target].offset()));
    announce_exception(t, from.frame, Event::ExceptionHandled);
    walk.object.announced_offset.set(None);
    // A reraise has put the frame back where the exception came from, and lines are compared with that.
    let origin = walk.position_after(from.executable().index_of(from.frame.pc.get()));
    // A suspended frame is at the `RESUME` after its yield.
    let site = origin.site + u32::from(walk.map.sites[origin.site as usize].instruction.opcode == Opcode::YieldValue);
    walk.object.trace_position.set(TracePosition { site, next_site: Some(target as u32), ..origin });
}
