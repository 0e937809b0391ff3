//! Quiet handlers, which only test the class of their exception, assign a few variables and go on.
//!
//! They are compiled in line at the place that raises, with no traceback made, wherever the exception comes from. They
//! have no effects until they end, so all their guards share one exit, which raises afresh. `catching` has the others.

use taipan_ir::{self as ir, Access, Cond, Exit, Field, Inst, Regions, Repr};
use taipan_layout::thread;
use taipan_regcode::{Collection, Handler, Op, Operand, Program, Register, Test};

use super::analysis::Reach;
use super::env::Scope;
use super::inlining::Purpose;
use super::{Builder, V};
use crate::operands;
use crate::reason::Reason;
use crate::table;
use crate::tier::Tier;

const LONGEST_HANDLER: usize = 24;
const PENDING_EXCEPTION: Access = Access::new(Field::Optional, thread::EXCEPTION as i32, Regions::OTHER);

/// The one path that has been taken through a handler which ignores its exception.
pub struct QuietHandler {
    /// That of its scope.
    depth: usize,
    entry: Handler,
    /// The last is a `Jump`, a `Loop` or a `Return`, which is outside the handler.
    path: Vec<u32>,
}

pub enum Catcher {
    Quiet(QuietHandler),
    Full((Handler, Reach)),
    /// The loop that has inlined the `__next__` in which the exception arises.
    Loop,
}

impl QuietHandler {
    fn find(depth: usize, tier: &Tier, handler: &Handler) -> Option<Self> {
        let program: &Program = tier.program();
        // The registers that hold the exception, or the one that was being handled before.
        let (mut hidden, mut path, mut pc, mut has_ended) =
            (vec![handler.first_dead], Vec::new(), handler.target, false);
        while path.len() < LONGEST_HANDLER && !handler.saves_origin && tier.site(pc).samples > 0 {
            let (op, mut next) = (program.ops[pc as usize], pc + 1);
            let inputs = operands::inputs(op, program);
            let is_hidden = |operand: &Operand| operand.register().is_some_and(|register| hidden.contains(&register));
            let reads_hidden = inputs.iter().any(is_hidden);
            path.push(pc);
            match op {
                Op::Jump { .. } | Op::Loop { .. } | Op::Return { .. } => {
                    return (has_ended && hidden.is_empty()).then_some(Self { depth, entry: *handler, path });
                }
                Op::Branch { test: Test::Catches, a, b, target, .. } if is_hidden(&a) && !is_hidden(&b) => {
                    next = if tier.site(next).samples > 0 { next } else { target };
                }
                Op::EndHandling { .. } if reads_hidden => has_ended = true,
                Op::Move { .. } | Op::BeginHandling { .. } => {}
                // That of `del` at the end of `except ... as`, which has just been assigned.
                Op::CheckBound { variable } if matches!(program.ops[pc as usize - 1], Op::Move { dst, source } if dst == variable && source != Operand::Absent) =>
                    {}
                Op::LoadGlobal { .. }
                | Op::LoadName { .. }
                | Op::Binary { .. }
                | Op::Build { collection: Collection::Tuple, .. }
                    if !reads_hidden => {}
                _ => return None,
            }
            let changed = operands::outputs(op, program);
            hidden.retain(|register| !changed.contains(register) && !inputs.contains(&Operand::Take(*register)));
            hidden.extend(op.destination().filter(|_| reads_hidden));
            pc = next;
        }
        None
    }
}

impl Builder<'_> {
    /// The handler that an exception from the current instruction would come to first, if it can be compiled.
    pub(super) fn quiet_handler(&self) -> Option<QuietHandler> {
        // A loop takes a `StopIteration` from `__next__`, and a generator makes another error of it.
        let may_intervene = |scope: &Scope| scope.purpose == Some(Purpose::Item) || scope.consumer.is_some();
        let has_handler = |scope: &Scope| scope.tier.program().handler_for(scope.pc).is_some();
        let depth = self.scopes.iter().rposition(|scope| has_handler(scope) || may_intervene(scope))?;
        let (scope, program) = (&self.scopes[depth], self.scopes[depth].tier.program());
        let is_allowed = self.unwinding.is_none() && self.env.caught.is_none_or(|(_, owing)| owing <= depth);
        let handler = QuietHandler::find(depth, &scope.tier, program.handler_for(scope.pc)?).filter(|_| is_allowed)?;
        let ops = || handler.path.iter().map(|&pc| program.ops[pc as usize]);
        let is_apart = handler.path.iter().all(|&pc| !scope.reach.is_reachable[pc as usize]);
        let fits = is_apart
            && ops().next_back()?.target().is_none_or(|target| scope.can_rejoin_at(target))
            && (depth > 0 || self.suits_continued_frame(&handler));
        fits.then_some(handler)
    }

    /// Code that continues a frame can change only the registers that it took out of it, and cannot return.
    fn suits_continued_frame(&self, handler: &QuietHandler) -> bool {
        let Some(taken) = &self.taken_from_frame else { return true };
        let program = self.scopes[0].tier.program();
        let ops = || handler.path.iter().map(|&pc| program.ops[pc as usize]);
        let written = ops()
            .flat_map(|op| operands::outputs(op, program))
            .map(Register::index)
            .filter(|&index| index < program.variable_count as usize);
        let released = (handler.entry.first_dead.index()..taken.len()).filter(|&index| self.env.slots[index].is_some());
        written.chain(released).all(|index| taken[index]) && !ops().any(|op| matches!(op, Op::Return { .. }))
    }

    /// The handler to compile for the call that the current instruction is about to make, if that may well raise.
    pub(super) fn handler_for_call(&self) -> Option<Catcher> {
        if self.can_end_loop() && matches!(self.op(), Op::Call { .. }) {
            return Some(Catcher::Loop);
        }
        (!self.may_guess(Reason::Raise) || self.is_likely_to_raise()).then_some(())?;
        let quiet = self.quiet_handler().map(Catcher::Quiet);
        quiet.or_else(|| self.full_handler().map(Catcher::Full))
    }

    /// Whether this is a subscript whose handler has run, which saves two compilations in finding out that it raises.
    pub(super) fn is_likely_to_raise(&self) -> bool {
        let handler = self.program().handler_for(self.scope().pc);
        matches!(self.op(), Op::GetItem { .. })
            && handler.is_some_and(|it| !it.saves_origin && self.is_reached(it.target))
    }

    /// Builds the path for a call's having failed. `exit` is the one that it would have taken.
    pub(super) fn catch_from_call(&mut self, result: V, catcher: Catcher, exit: Exit) {
        let handler = match catcher {
            Catcher::Quiet(handler) => handler,
            Catcher::Full(handler) => return self.catch_fully(result, handler, exit),
            Catcher::Loop => return self.end_loop_on_failure(result, exit),
        };
        let has_raised = self.compare_with(Cond::Eq, result, 0);
        self.when(has_raised, |this| {
            // Frames that have been built can be left to die with the exception only if none has to be unwound.
            let check = if handler.depth + 1 == this.scopes.len() { ir::Op::CheckReleases } else { ir::Op::Check };
            this.append(Inst { exit: Some(exit.clone()), ..Inst::new(check, Repr::Void, &[]) });
            let exception = this.pending_exception();
            this.run_handler(&handler, exception, exit, Self::clear_pending_exception);
        });
    }

    pub(super) fn pending_exception(&mut self) -> V {
        let t = self.emit(ir::Op::Param(0), Repr::Int, &[]);
        self.load(PENDING_EXCEPTION, &[t])
    }

    pub(super) fn clear_pending_exception(&mut self) {
        let (t, nothing) = (self.emit(ir::Op::Param(0), Repr::Int, &[]), self.object_or_empty(None));
        self.swap(PENDING_EXCEPTION, &[t, nothing]);
    }

    /// The reference count says nothing of other registers, or of fresh objects, that hold the same value.
    pub(super) fn is_only_in_hand(&self, exception: V) -> bool {
        self.env.slots.iter().filter(|&&slot| slot == Some(exception)).count() == 1
            && matches!(self.ir[exception].op, ir::Op::Call(_))
            && !self.ir.insts[exception.index()..]
                .iter()
                .any(|inst| inst.op != ir::Op::CompareInt(Cond::Eq) && inst.args.contains(&exception))
    }

    /// `raise exception`, which compiled code does itself only if a loop or a quiet handler in this unit catches it.
    pub(super) fn raise(&mut self, exception: V) {
        if self.can_end_loop() {
            return self.raise_to_end_loop(exception);
        }
        let Some(handler) = self.quiet_handler().filter(|_| self.is_only_in_hand(exception)) else {
            return self.leave(Reason::Unsupported);
        };
        let (exception, exit) = (self.object(exception), self.exit(Reason::Unsupported).expect("there is always one"));
        self.run_handler(&handler, exception, exit, |_| {});
    }

    /// Ends the path by going on after the handler. `dispose` does away with the exception.
    fn run_handler(&mut self, handler: &QuietHandler, exception: V, exit: Exit, dispose: impl FnOnce(&mut Self)) {
        let (state, callees) = (self.state.take(), self.scopes.split_off(handler.depth + 1));
        // A traceback would hold these until the handler was over.
        let variables =
            |callee: &Scope| &self.env.slots[callee.base..][..callee.tier.program().variable_count as usize];
        let mut lingering: Vec<V> = callees.iter().flat_map(variables).flatten().copied().collect();
        lingering.extend(self.env.slots.iter().flatten().find(|&&value| value == exception));
        self.env.slots.truncate(callees.first().map_or(usize::MAX, |callee| callee.base));
        let (raising_pc, (&last, inside)) = (self.scope().pc, handler.path.split_last().expect("a path has an end"));
        self.unwinding = Some(exit);
        let is_private = self.call(&table::IS_UNOBSERVED, &[exception]);
        self.guard(is_private, Reason::Raise);
        let stand_in = self.none();
        self.enter_handler(&handler.entry, stand_in);
        for (&pc, &next) in inside.iter().zip(&handler.path[1..]) {
            self.scope_mut().pc = pc;
            self.step_in_handler(exception, next);
            if matches!(self.program().ops[pc as usize], Op::EndHandling { .. }) {
                // What is dropped from here on outlives the exception.
                lingering.splice(..0, self.env.slots[self.scope().base..].iter().flatten().copied());
            }
        }
        self.unwinding = None;
        dispose(self);
        (self.scope_mut().pc, self.state) = (last, None);
        self.let_die(lingering);
        self.check();
        self.instruction();
        self.scope_mut().pc = raising_pc;
        self.scopes.extend(callees);
        self.state = state;
    }

    /// Keeps these values alive until here. Those that no register holds then die, from last to first.
    fn let_die(&mut self, mut values: Vec<V>) {
        values.retain(|&value| self.may_be_last_reference(value) && !self.env.slots.contains(&Some(value)));
        if !values.is_empty() {
            let exit = Some(Exit::new(self.capture(&values), Reason::Attention as u8));
            self.append(Inst { exit, ..Inst::new(ir::Op::Check, Repr::Void, &[]) });
        }
    }

    fn step_in_handler(&mut self, exception: V, next: u32) {
        match self.op() {
            Op::Branch { when, b, target, .. } => {
                let classes = self.optional(b).unwrap_or(exception);
                let is_caught = self.call(&table::PLAINLY_CATCHES, &[exception, classes]);
                let as_before = if (next == target) == when { is_caught } else { self.not(is_caught) };
                self.guard(as_before, Reason::Raise);
                self.take_inputs();
            }
            Op::BeginHandling { .. } | Op::EndHandling { .. } | Op::CheckBound { .. } => {
                let stand_in = self.none();
                self.take_inputs();
                self.op().destination().inspect(|&dst| self.set_register(dst, Some(stand_in)));
            }
            _ => {
                self.instruction();
                self.scope_mut().pc = next;
                let edges = self.scope_mut().pending.remove(&next).expect("the instruction goes on to the next");
                self.merge(edges);
            }
        }
    }
}
