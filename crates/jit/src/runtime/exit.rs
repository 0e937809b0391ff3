//! Deoptimisation: the interpreter finishes what an activation began.

use taipan_backend::Activation;
use taipan_bytecode::CodeFlags;
use taipan_core::frame::FrameLink;
use taipan_core::prelude::*;

use super::frames::{self, Frames};
use super::states::Point;
use super::{continuation, generators, quietly, run_finalizers};
use crate::reason::Reason;
use crate::report::Place;
use crate::statistics;
use crate::tier::Tier;
use crate::unit::{Unit, attention};

/// Gives what the compiled code would have returned.
pub extern "C" fn leave(activation: &Activation, unit: &Unit, number: usize) -> Option<Value> {
    let (t, unit) = (Thread::current(), unit.hold());
    let point = &unit.states().points[number];
    let reason = match point.reason {
        Reason::Attention if unit.attention.get() & attention::FINALIZERS != 0 => Reason::Finalizer,
        Reason::Attention if unit.attention.get() & attention::INVALID == 0 => Reason::Captured,
        reason => reason,
    };
    if let Some(depth) = unit.states().linked_depth {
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
        frames::release_owned(activation, &unit, &mut frames, point);
    });
    learn(&unit, point, reason);
    if has_finalizers || reason == Reason::Finalizer {
        run_finalizers(t, &unit);
    }
    let progress = match reason {
        Reason::Raise => Err(Raised),
        Reason::Interrupt
            if t.recursion_remaining.get() < 0
                && unit.states().places(point.state).last().is_some_and(|(_, pc)| pc == 0) =>
        {
            Err(error!(t, RecursionError, "maximum recursion depth exceeded"))
        }
        Reason::Interrupt => t.poll(),
        _ => Ok(()),
    };
    let result = run(t, &mut frames, progress);
    frames.recycle();
    result.ok()
}

fn learn(unit: &Unit, point: &Point, reason: Reason) {
    // SAFETY: the frames that were just built hold their code.
    let mut places = unit.states().places(point.state).map(|(code, pc)| (unsafe { code.as_ref() }, pc));
    let ((code, pc), caller) = (places.next().expect("a state has a frame"), places.next());
    let is_first = !point.was_taken.replace(true);
    statistics::record_exit(unit, reason, is_first, || Place::new(code, Some(pc)));
    let is_by_design = matches!(reason, Reason::Raise | Reason::Unsupported | Reason::Captured);
    if let Some(tier) = Tier::existing(code) {
        // Whether the handler can be compiled is worth one more compilation to find out.
        unit.has_new_raise.update(|has| has || reason == Reason::Raise && tier.site(pc).may_guess(reason));
        tier.note_exit(unit, pc, reason, is_first);
    }
    if let Some((code, pc)) = caller.filter(|_| is_first && is_by_design) {
        Tier::existing(code).inspect(|tier| tier.note_exit(unit, pc, Reason::Unsupported, true));
    }
    if is_first && matches!(reason, Reason::Type | Reason::Hoisted) {
        unit.observe_again();
    }
    if reason.is_wrong_guess() || is_by_design && (caller.is_some() || unit.has_new_raise.get()) {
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
        if built.is_ours() && built.get().code.flags.intersects(CodeFlags::RESUMABLE) {
            // SAFETY: as below.
            let (generator, result) = unsafe { generators::resume_in_generator(t, built.frame, progress.is_err()) };
            let [consumed, ..] = frames.pop();
            let consumer = frames.built.last().expect("a generator is inlined into something").get();
            progress = result.map(|result| generators::complete(consumer, generator, result, consumed));
            continue;
        }
        let result = match built.is_ours() {
            // SAFETY: the frame is the innermost, is counted, and is in the state that its instruction starts from.
            true => unsafe { taipan_interp::resume(t, built.frame, progress.is_err()) },
            false => progress.map(|()| super::going_on_at(built.get().pc.get())),
        };
        let held = frames.pop();
        let Some(caller) = frames.built.last() else { return result };
        progress = match result {
            Ok(result) => continuation::complete(t, caller.get(), result, held),
            Err(Raised) => continuation::fail(t, caller.get(), held),
        };
    }
}
