//! Handlers that may do anything, for exceptions that native code raises.
//!
//! Such a handler is built where the exception arises, as ordinary code with states of its own. Only the traceback's
//! entry for this frame is missing, and `runtime::tracebacks` adds that if it is ever needed.

use std::rc::Rc;

use taipan_ir::{self as ir, Cond, Exit, Inst, Repr};
use taipan_regcode::{Handler, Op, Operand, Program, Register};

use super::analysis::{self, Reach};
use super::env::Scope;
use super::regions::{DEEPEST_REGION, Region};
use super::{Builder, V};
use crate::reason::Reason;
use crate::table;

/// Of the instructions that have run. A handler is built again for each place that raises into it.
const LARGEST_HANDLER: usize = 150;

/// The registers that a handler, or the unwinding to it, writes or takes.
pub fn changed_by(program: &Program, handler: &Handler, reach: &Reach) -> Vec<bool> {
    let mut changed = reach.changed_registers(program, 0..program.ops.len());
    changed[handler.first_dead.index()..].fill(true);
    changed
}

impl Scope {
    pub fn reach_of_handler(&self, handler: &Handler) -> Reach {
        let enclosing = || self.interruptions.iter().map(|it| &it.reach).chain([&self.reach]);
        let is_beyond = |pc: u32| enclosing().any(|reach| reach.is_reachable[pc as usize]);
        Reach::new(self.tier.program(), handler.target, analysis::suspends, is_beyond)
    }
}

impl Builder<'_> {
    /// The current instruction's handler and what only it leads to, if it has been seen to end and can be compiled.
    pub(super) fn full_handler(&self) -> Option<(Handler, Reach)> {
        let (scope, program) = (self.scope(), self.program());
        let handler = *program.handler_for(scope.pc).filter(|it| !it.saves_origin && self.is_reached(it.target))?;
        // An inlined generator lacks its own record of what is being handled.
        let has_room = self.env.caught.is_none()
            && self.unwinding.is_none()
            && scope.consumer.is_none()
            && scope.interruptions.len() < DEEPEST_REGION
            && !scope.reach.is_reachable[handler.target as usize];
        let reach = has_room.then(|| scope.reach_of_handler(&handler))?;
        let run = || scope.tier.reached().filter(|&(pc, _)| reach.is_reachable[pc as usize]).map(|(_, op)| op);
        let is_taken = |taken: &Vec<bool>| {
            changed_by(program, &handler, &reach)
                .into_iter()
                .zip(taken)
                .all(|(is_changed, &is_taken)| is_taken || !is_changed)
        };
        let fits = run().any(|op| matches!(op, Op::EndHandling { .. }))
            && run().count() <= LARGEST_HANDLER
            && (self.scopes.len() > 1 || self.taken_from_frame.as_ref().is_none_or(is_taken));
        fits.then_some((handler, reach))
    }

    /// Builds the path for a call's having failed. `exit` is the one that it would have taken.
    pub(super) fn catch_fully(&mut self, result: V, (handler, reach): (Handler, Reach), exit: Exit) {
        let has_raised = self.compare_with(Cond::Eq, result, 0);
        self.when(has_raised, |this| {
            // An exception that comes out of Python has had this frame built already, and the interpreter takes over.
            this.append(Inst { exit: Some(exit), ..Inst::new(ir::Op::Check, Repr::Void, &[]) });
            let depth = this.scopes.len() - 1;
            let place = [depth as i64, this.scope().pc.into()].map(|number| this.ir.int(number));
            let exception = this.call(&table::CATCH, &place);
            this.enter_handler(&handler, exception);
            this.env.caught = Some((exception, depth));
            this.build_region(Region::Handler, Rc::new(reach), handler.target, 0);
        });
    }

    /// Leaves the registers as unwinding does.
    pub(super) fn enter_handler(&mut self, handler: &Handler, exception: V) {
        (handler.first_dead.0..self.program().register_count as u16)
            .for_each(|index| self.set_register(Register(index), None));
        self.set_register(handler.first_dead, Some(exception));
    }

    fn exception_caught_here(&self) -> Option<V> {
        self.env.caught.filter(|&(_, depth)| depth + 1 == self.scopes.len()).map(|(exception, _)| exception)
    }

    pub(super) fn begin_handling(&mut self, exception: V) {
        match self.exception_caught_here() == Some(exception) {
            true => self.finish_with(&table::BEGIN_HANDLING, &[exception]),
            false => self.leave(Reason::Unsupported),
        }
    }

    pub(super) fn end_handling(&mut self, previous: V) {
        let is_ours = self.operands_of(previous, &table::BEGIN_HANDLING).is_some() && self.may_guess(Reason::Range);
        let Some(exception) = self.exception_caught_here().filter(|&it| is_ours && self.is_about_to_die(it)) else {
            return self.leave(Reason::Unsupported);
        };
        self.call(&table::END_HANDLING, &[exception, previous]);
        (self.env.caught, self.env.needs_check) = (None, true);
        self.finish(None);
    }

    /// Whether compiled code will have no use for the exception, in any of the ways that its count does not show.
    fn is_about_to_die(&self, exception: V) -> bool {
        // `except ... as` clears its variable next.
        let cleared = match self.program().ops[self.scope().pc as usize + 1] {
            Op::Move { dst, source: Operand::None | Operand::Constant(_) } => Some(self.scope().base + dst.index()),
            _ => None,
        };
        let is_held = |(slot, &value): (usize, &Option<V>)| value == Some(exception) && Some(slot) != cleared;
        let keeps =
            |inst: &Inst| (inst.op == ir::Op::Phi || inst.op.is_rebuildable()) && inst.args.contains(&exception);
        !self.env.slots.iter().enumerate().any(is_held) && !self.ir.insts[exception.index()..].iter().any(keeps)
    }

    pub(super) fn catches(&mut self, exception: V, classes: V) -> V {
        let test = if self.may_guess(Reason::Range) { &table::PLAINLY_CATCHES } else { &table::CATCHES };
        self.call(test, &[exception, classes])
    }
}
