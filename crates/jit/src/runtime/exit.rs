//! Deoptimisation: the interpreter finishes what an activation began.

use taipan_backend::Activation;
use taipan_core::frame::FrameLink;
use taipan_core::prelude::*;

use super::frames::{self, Frames};
use super::{continuation, quietly, run_finalizers};
use crate::build::Layout;
use crate::reason::Reason;
use crate::report::Place;
use crate::statistics;
use crate::tier::Tier;
use crate::unit::{Unit, attention};

/// Gives what the compiled code would have returned.
pub extern "C" fn leave(activation: &Activation, unit: &Unit, number: usize) -> Option<Value> {
    let (t, unit) = (Thread::current(), unit.hold());
    let point = &unit.exits().points[number];
    let (layout, _) = unit.state(point.state);
    let reason = match Reason::ALL[usize::from(point.reason)] {
        Reason::Attention if unit.attention.get() & attention::FINALIZERS != 0 => Reason::Finalizer,
        Reason::Attention if unit.attention.get() & attention::INVALID == 0 => Reason::Captured,
        reason => reason,
    };
    if let Some(depth) = unit.exits().linked_depth {
        t.frame_link.set(FrameLink(activation.previous as usize));
        t.recursion_remaining.update(|remaining| remaining + depth as i32);
    }
    let mut frames = frames::take(activation, &unit).unwrap_or_else(Frames::spare);
    let has_finalizers = quietly(t, || {
        frames.update(activation, &unit, point.state, t.frame_link.get(), true);
        for built in frames.built.iter().filter(|built| built.is_ours()) {
            t.frame_link.set(FrameLink::to(built.get()));
            t.recursion_remaining.update(|remaining| remaining - 1);
        }
        frames::release_owned(activation, &unit, &mut frames, &point.owned);
    });
    learn(&unit, number, reason, layout);
    if has_finalizers || reason == Reason::Finalizer {
        run_finalizers(t, &unit);
    }
    let progress = match reason {
        Reason::Raise => Err(Raised),
        Reason::Interrupt if t.recursion_remaining.get() < 0 && layout.frames[0].pc == 0 => {
            Err(error!(t, RecursionError, "maximum recursion depth exceeded"))
        }
        Reason::Interrupt => t.poll(),
        _ => Ok(()),
    };
    let result = run(t, &mut frames, progress);
    frames.recycle();
    result.ok()
}

fn learn(unit: &Unit, number: usize, reason: Reason, layout: &Layout) {
    let (innermost, is_first) = (layout.frames.last().expect("a state has a frame"), unit.take_exit(number));
    // SAFETY: the frame that was just built holds the code.
    let code = unsafe { innermost.code.as_ref() };
    statistics::record_exit(unit, reason, is_first, || Place::new(code, Some(innermost.pc)));
    let is_by_design = matches!(reason, Reason::Raise | Reason::Unsupported | Reason::Captured);
    if let Some(tier) = Tier::existing(code) {
        // Whether the handler can be compiled is worth one more compilation to find out.
        unit.has_new_raise.update(|has| has || reason == Reason::Raise && tier.site(innermost.pc).may_guess(reason));
        tier.note_exit(unit, innermost.pc, reason, is_first);
    }
    if let (true, [.., caller, _]) = (is_first && is_by_design, &layout.frames[..]) {
        // SAFETY: as above.
        Tier::existing(unsafe { caller.code.as_ref() })
            .inspect(|tier| tier.note_exit(unit, caller.pc, Reason::Unsupported, true));
    }
    if is_first && matches!(reason, Reason::Type | Reason::Hoisted) {
        unit.observe_again();
    }
    if reason.is_wrong_guess() || is_by_design && (layout.frames.len() > 1 || unit.has_new_raise.get()) {
        unit.count_avoidable_exit(reason);
    }
    if is_by_design {
        unit.count_detour();
    }
}

/// Runs each frame to its end, innermost first, except one that the interpreter is waiting to go on with.
fn run(t: &Thread, frames: &mut Frames, mut progress: PyResult<()>) -> PyResult {
    loop {
        let built = frames.built.last().expect("the outermost frame ends the loop");
        let result = match built.is_ours() {
            // SAFETY: the frame is the innermost, is counted, and is in the state that its instruction starts from.
            true => unsafe { taipan_interp::resume(t, built.frame, progress.is_err()) },
            false => progress.map(|()| super::going_on_at(built.get().pc.get())),
        };
        let held = frames.pop();
        let Some(caller) = frames.built.last() else { return result };
        progress = result.and_then(|result| continuation::complete(t, caller.get(), result, held));
    }
}
