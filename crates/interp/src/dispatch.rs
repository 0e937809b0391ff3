//! The loop.

use crate::cursor::{Cursor, Onward, Step};
use crate::generic::{self, Failure};
use crate::instruction::Kind;
use crate::tracing::{self, Before};
use crate::transfer::{self, Left};
use crate::{arithmetic, cache, tier};
use std::ptr::NonNull;
use taipan_core::frame::{Caller, Frame};
use taipan_core::{PyResult, Raised, Thread};

/// Runs a frame from its `pc`, or first unwinds the pending exception there, until it returns or yields. The frame
/// is then unlinked and no longer counted, and unless it yielded, its memory holds nothing.
///
/// # Safety
/// The frame must be the thread's innermost, counted in its depth, and in a state that its `pc` allows.
pub unsafe fn resume(t: &Thread, frame: NonNull<Frame>, raising: bool) -> PyResult {
    // SAFETY: the caller's promise.
    let at = unsafe { Cursor::at(frame) };
    at.frame.caller.set(Caller::Native);
    run(t, (!raising).then_some(at))
}

/// The frame that raised is the innermost, and its `pc` is up to date.
#[cold]
fn catch<'f>(t: &Thread) -> PyResult<Cursor<'f>> {
    // SAFETY: the loop's current frame is linked, and is an interpreted one.
    let at = unsafe { Cursor::at(NonNull::new_unchecked(t.frame_link.get().0 as *mut Frame)) };
    transfer::unwind(t, at, false).ok_or(Raised)
}

/// Shows the instruction to the JIT, and says how to run it this once.
#[cold]
fn observe(t: &Thread, at: Cursor) -> Kind {
    tier::OBSERVE.get()(t, at.frame, at.executable().index_of(at.pc()));
    Kind::uncached(at.executable().op_at(at.pc()))
}

#[inline(always)]
fn back_edge<'f>(t: &Thread, at: Cursor<'f>) -> Step<'f> {
    match t.poll() {
        Ok(()) => transfer::go_round(t, at.target()),
        Err(Raised) => Step::Raise,
    }
}

#[inline(never)]
pub(crate) fn run(t: &Thread, first: Onward) -> PyResult {
    let mut at = first.map_or_else(|| catch(t), Ok)?;
    macro_rules! leave {
        ($left:expr) => {
            match $left {
                Left::To(caller) => Step::Continue(caller),
                Left::Raising => Step::Raise,
                Left::Loop(result) => return Ok(result),
            }
        };
    }
    let mut kind = at.instruction.kind.get();
    loop {
        at.frame.pc.set(at.pc());
        let step = match kind {
            Kind::Generic => Step::Generic,
            Kind::Traced => match tracing::before(t, at) {
                Before::Run(untraced) => {
                    kind = untraced;
                    continue;
                }
                Before::GoTo(elsewhere) => Step::Continue(elsewhere),
                Before::Raise => Step::Raise,
            },
            Kind::Observed => {
                kind = observe(t, at);
                continue;
            }

            Kind::Copy => at.copy(),
            Kind::Take => at.take(),
            Kind::Clear => at.clear(),
            Kind::CheckBound => at.check_bound(),
            Kind::CopyClosure => at.copy_closure(),
            Kind::LoadCell => at.load_cell(),
            Kind::StoreCell => at.store_cell(),

            Kind::Add => at.arithmetic(arithmetic::add),
            Kind::Subtract => at.arithmetic(arithmetic::subtract),
            Kind::Multiply => at.arithmetic(arithmetic::multiply),
            Kind::TrueDivide => at.arithmetic(arithmetic::true_divide),
            Kind::FloorDivide => at.arithmetic(arithmetic::floor_divide),
            Kind::Remainder => at.arithmetic(arithmetic::remainder),
            Kind::Power => at.arithmetic(arithmetic::power),
            Kind::And => at.arithmetic(arithmetic::and),
            Kind::Or => at.arithmetic(arithmetic::or),
            Kind::Xor => at.arithmetic(arithmetic::xor),
            Kind::ShiftLeft => at.arithmetic(arithmetic::shift_left),
            Kind::ShiftRight => at.arithmetic(arithmetic::shift_right),
            Kind::Negate => at.negate(),
            Kind::Compare => at.compare(),
            Kind::GetItem => at.get_item(t),
            Kind::SetItem => at.set_item(t),
            Kind::BuildTuple => at.build_tuple(),
            Kind::Append => at.append(),
            Kind::Unpack => at.unpack(),
            Kind::Await => at.await_coroutine(),
            Kind::Routine => at.run_routine(t).into(),
            Kind::Build => at.build(t).into(),
            Kind::GetIterator => at.get_iterator(t),
            Kind::GetSlice => at.get_slice(t),
            Kind::Test => at.test_identity(),

            Kind::Jump => Step::Jump,
            Kind::Loop => back_edge(t, at),
            Kind::BranchTruth => at.branch_on_truth(t),
            Kind::BranchCompare => at.branch_on_comparison(),
            Kind::BranchIs => at.branch_on_identity(),
            Kind::BranchIn => at.branch_on_membership(t),
            Kind::Next => at.next_item(t),

            Kind::Call => at.call(t),
            Kind::CallWithNames => at.call_with_names(t).into(),
            Kind::Return => leave!(transfer::return_from(t, at)),
            Kind::MakeGenerator => leave!(transfer::make_generator(t, at)),
            Kind::Yield => leave!(transfer::yield_from(t, at)),
            Kind::Send => at.send(t),

            cached => cache::run(t, at, cached),
        };
        at = match step {
            Step::Next => at.next(),
            Step::Jump => at.target(),
            Step::Continue(elsewhere) => elsewhere,
            Step::Raise => catch(t)?,
            Step::Miss if cache::specialize(at) => at,
            Step::Miss | Step::Generic => match generic::execute(t, at) {
                Ok(next) => next,
                Err(Failure::Raised) => catch(t)?,
                Err(Failure::Reraised) => transfer::unwind(t, at, true).ok_or(Raised)?,
            },
        };
        kind = at.instruction.kind.get();
    }
}
