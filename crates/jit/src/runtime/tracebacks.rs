//! The traceback entries that compiled handlers owe.
//!
//! An entry needs a real frame, and most exceptions die with their handler without anything having asked for it. So a
//! handler only notes the debt. It is paid if the traceback is touched, or if the frames are built for any other reason.

use std::cell::RefCell;

use taipan_backend::Activation;
use taipan_core::exception::{BaseException, TracebackField};
use taipan_core::frame::FrameLink;
use taipan_core::prelude::*;
use taipan_core::tier::{COMPLETE_TRACEBACK, TRACEBACKS_ARE_OWED};
use taipan_interp::Executable;

use super::frames::{self, BuiltFrame};
use crate::helpers::operations::has_only_references;

/// An activation has at most one.
struct Debt {
    activation: FrameLink,
    /// Which of its frames caught the exception, and at which instruction.
    depth: usize,
    pc: u32,
    exception: Ref<BaseException>,
}

static DEBTS: Global<RefCell<Vec<Debt>>> = Global::new(RefCell::new(Vec::new()));

fn take_debt(is_sought: impl Fn(&Debt) -> bool) -> Option<Debt> {
    let mut debts = DEBTS.borrow_mut();
    let position = debts.iter().rposition(is_sought)?;
    TRACEBACKS_ARE_OWED.set(debts.len() > 1);
    Some(debts.remove(position))
}

/// Takes the pending exception for a handler.
pub fn catch(depth: i64, pc: i64) -> Value {
    let t = Thread::current();
    let exception = t.take_exception();
    let owed = exception.downcast::<BaseException>().expect("only these are raised").to_ref();
    DEBTS.borrow_mut().push(Debt {
        activation: t.frame_link.get(),
        depth: depth as usize,
        pc: pc as u32,
        exception: owed,
    });
    TRACEBACKS_ARE_OWED.set(true);
    exception
}

/// Ends a handler and cancels its debt. Declines if the exception could outlive it.
pub fn end_handling(exception: &Value, previous: &Value) -> Option<()> {
    let t = Thread::current();
    let handled = &t.innermost_handled().exception;
    // The debt, the thread and compiled code have one each.
    (handled.get().is_some_and(|handled| handled.is(exception)) && has_only_references(exception, 3)).then_some(())?;
    take_debt(|debt| debt.activation == t.frame_link.get())?;
    handled.set(previous.unless_none().cloned());
    Some(())
}

pub(super) fn pay(activation: &Activation, built: &[BuiltFrame]) {
    let is_its = |debt: &Debt| super::activation_at(debt.activation).is_some_and(|it| std::ptr::eq(it, activation));
    if let Some(Debt { depth, pc, exception, .. }) = take_debt(is_its) {
        let frame = built[depth].get();
        let now = frame.pc.replace(Executable::running_in(frame).pc_at(pc));
        exception.passed_through(frame);
        frame.pc.set(now);
    }
}

/// The debtor is in a call, since nothing that compiled code does otherwise looks at the traceback.
#[hook(COMPLETE_TRACEBACK)]
fn complete_traceback(traceback: &TracebackField) {
    let is_for_it = |debt: &&Debt| std::ptr::eq(&debt.exception.traceback, traceback);
    let debtor = DEBTS.borrow().iter().rfind(is_for_it).map(|debt| debt.activation);
    debtor.and_then(super::activation_at).map(frames::expand);
}
