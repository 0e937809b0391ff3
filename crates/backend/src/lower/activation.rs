//! The protocol by which compiled code enters, shows itself to the runtime during calls, and leaves.

use std::mem::offset_of;

use taipan_ir::{Callee, Cond, Field, Returns, Value};
use taipan_layout::thread;

use super::{Job, call_if};
use crate::Activation;
use crate::machine::Machine;

fn of_thread<M: Machine>(m: &mut M, offset: usize) -> M::Operand {
    let thread = m.thread();
    m.at(thread, offset as i32)
}

/// Takes from the recursion allowance. The flag, unless nothing was taken, says that there was not enough.
fn add_depth<M: Machine>(m: &mut M, frames: i32) -> Option<M::Flag> {
    (frames != 0).then(|| {
        let remaining = of_thread(m, thread::RECURSION_REMAINING);
        m.subtract_32(remaining, frames)
    })
}

fn needs_attention<M: Machine>(m: &mut M) -> M::Flag {
    let unit = m.unit();
    let attention = m.at(unit, 0);
    m.compare_32(Cond::Ne, attention, 0)
}

fn has_failed<M: Machine>(m: &mut M, callee: &Callee, result: M::Reg) -> M::Flag {
    if callee.foreign.is_some() {
        let exception = of_thread(m, thread::EXCEPTION);
        m.compare(Cond::Ne, exception, 0)
    } else if callee.returns == Returns::Float {
        m.is_nan(result)
    } else {
        m.compare(Cond::Eq, result, callee.returns.failure())
    }
}

impl Job<'_> {
    pub(super) fn enter<M: Machine>(&self, m: &mut M) {
        let (current, previous) = (of_thread(m, thread::FRAME), m.activation(offset_of!(Activation, previous)));
        m.copy(previous, current);
        let (unit, own_unit) = (m.unit(), m.activation(offset_of!(Activation, unit)));
        m.copy(own_unit, unit);
        let (link, tagged) = (m.scratch(), m.activation(Activation::TAG as usize));
        m.address_of(link, tagged);
        m.copy(current, link);

        let linked = self.plan.exits.linked_depth.unwrap_or(0) as i32;
        let deepest = self.function.states.iter().map(|state| state.depth).max().unwrap_or(0) as i32;
        let is_too_deep = add_depth(m, linked).filter(|_| deepest <= linked).unwrap_or_else(|| {
            let remaining = of_thread(m, thread::RECURSION_REMAINING);
            m.compare_32(Cond::Lt, remaining, deepest - linked)
        });
        m.exit_if(is_too_deep);

        m.add(link, -i64::from(self.runtime.stack_margin));
        let limit = of_thread(m, thread::NATIVE_STACK_LIMIT);
        let is_stack_low = m.compare(Cond::Below, link, limit);
        m.exit_if(is_stack_low);
        self.poll(m);
    }

    pub(super) fn poll<M: Machine>(&self, m: &mut M) {
        let interrupts = m.global(self.runtime.interrupts);
        let is_interrupted = m.compare_32(Cond::Ne, interrupts, 0);
        m.exit_if(is_interrupted);
    }

    pub(super) fn check_releases<M: Machine>(&self, m: &mut M) {
        let unit = m.unit();
        let attention = m.at(unit, 0);
        let is_urgent = m.has_any_bit(attention, self.runtime.urgent.into());
        m.exit_if(is_urgent);
    }

    pub(super) fn check<M: Machine>(&self, m: &mut M) {
        let (done, flag) = (m.label(None), needs_attention(m));
        m.aside_if(flag, |m| {
            let (args, answer) = ([m.activation(0), m.unit().into()], m.scratch());
            m.call_runtime(self.runtime.attend, &args, Some(answer));
            let must_exit = m.compare(Cond::Ne, answer, 0);
            m.exit_if(must_exit);
            m.jump(done);
        });
        m.bind(done);
    }

    pub(super) fn call<M: Machine>(&self, m: &mut M, call: Value, callee: &Callee) -> M::Reg {
        let inlined_frames = if callee.effects.runs_python() { self.publish_call_site(m, call) } else { 0 };
        add_depth(m, inlined_frames);
        let result = m.call(callee);
        add_depth(m, -inlined_frames);
        let is_caught = self.function[call].exit.as_ref().is_some_and(|exit| exit.is_caught);
        if (callee.effects.can_throw() || callee.effects.can_decline()) && !is_caught {
            let flag = has_failed(m, callee, result);
            m.exit_if(flag);
        }
        result
    }

    /// Says which state describes this activation from now on, and gives the number of inlined frames in it.
    fn publish_call_site<M: Machine>(&self, m: &mut M, call: Value) -> i32 {
        let (point, field) = (self.plan.point(call), m.activation(offset_of!(Activation, exit)));
        m.store(Field::U32, field, i64::from(point).into());
        let state = self.plan.exits.points[point as usize].state;
        (self.function[state].depth - self.plan.exits.linked_depth.expect("code that calls Python enters first")) as i32
    }

    /// Undoes `Enter`, so that `result` can be returned.
    pub fn before_return<M: Machine>(&self, m: &mut M, result: M::Reg) {
        if let Some(depth) = self.plan.exits.linked_depth {
            let (current, previous) = (of_thread(m, thread::FRAME), m.activation(offset_of!(Activation, previous)));
            m.copy(current, previous);
            add_depth(m, -(depth as i32));
        }
        if self.plan.has_releases {
            let (args, done, flag) = ([result.into(), m.unit().into()], m.label(Some(result)), needs_attention(m));
            call_if(m, flag, (self.runtime.finish, &args), Some(result), done);
            m.bind(done);
        }
    }

    /// Has the interpreter go on from the exit whose number is in `point`, and puts what to return in `result`.
    pub fn take_exit<M: Machine>(&self, m: &mut M, point: M::Reg, result: M::Reg) {
        let args = [m.activation(0), m.unit().into(), point.into()];
        m.call_runtime(self.runtime.leave, &args, Some(result));
    }
}
