//! The loop.

use crate::cache::{Form, State};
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
#[inline(never)]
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

/// Runs an instruction that its fast path declined. Fails if that leaves the loop with an exception.
#[inline(never)]
fn run_generically<'f>(t: &Thread, at: Cursor<'f>) -> PyResult<Cursor<'f>> {
    match generic::execute(t, at) {
        Ok(next) => Ok(next),
        Err(Failure::Raised) => catch(t),
        Err(Failure::Reraised) => transfer::unwind(t, at, true).ok_or(Raised),
    }
}

#[cold]
#[inline(never)]
fn recover_from_miss<'f>(t: &Thread, at: Cursor<'f>) -> PyResult<Cursor<'f>> {
    // Going back to a marked instruction would announce it again.
    if cache::specialize(at) && at.instruction.kind.get() != Kind::Traced { Ok(at) } else { run_generically(t, at) }
}

/// Starts at an instruction, or by unwinding the pending exception.
///
/// There is one flat `match`, and each arm acts on its own `Step`. Otherwise an instruction costs a second or a third
/// indirect jump. Whatever an arm uses must be inlined by force, since the compiler takes each one to be rare.
#[inline(never)]
pub(crate) fn run(t: &Thread, first: Onward) -> PyResult {
    let mut at = first.map_or_else(|| catch(t), Ok)?;
    macro_rules! after {
        ($step:expr) => {
            match $step {
                Step::Next => at.next(),
                Step::Jump => at.target(),
                Step::Continue(elsewhere) => elsewhere,
                Step::Raise => catch(t)?,
                Step::Miss => recover_from_miss(t, at)?,
                Step::Generic => {
                    std::hint::cold_path();
                    run_generically(t, at)?
                }
            }
        };
    }
    macro_rules! leave {
        ($left:expr) => {
            match $left {
                Left::To(caller) => caller,
                Left::Raising => catch(t)?,
                Left::Loop(result) => return Ok(result),
            }
        };
    }
    let mut kind = at.instruction.kind.get();
    loop {
        at.frame.pc.set(at.pc());
        at = match kind {
            Kind::Generic => run_generically(t, at)?,
            Kind::Adaptive => recover_from_miss(t, at)?,
            Kind::Traced => match tracing::before(t, at) {
                Before::Run(untraced) => {
                    kind = untraced;
                    continue;
                }
                Before::GoTo(elsewhere) => elsewhere,
                Before::Raise => catch(t)?,
            },
            Kind::Observed => {
                kind = observe(t, at);
                continue;
            }

            Kind::Copy => after!(at.copy()),
            Kind::Take => after!(at.take()),
            Kind::Clear => after!(at.clear()),
            Kind::CheckBound => after!(at.check_bound()),
            Kind::CopyClosure => after!(at.copy_closure()),
            Kind::MakeCell => after!(at.make_cell()),
            Kind::LoadCell => after!(at.load_cell()),
            Kind::StoreCell => after!(at.store_cell()),

            Kind::Add => after!(at.arithmetic(t, arithmetic::add)),
            Kind::Subtract => after!(at.arithmetic(t, arithmetic::subtract)),
            Kind::Multiply => after!(at.arithmetic(t, arithmetic::multiply)),
            Kind::TrueDivide => after!(at.arithmetic(t, arithmetic::true_divide)),
            Kind::FloorDivide => after!(at.arithmetic(t, arithmetic::floor_divide)),
            Kind::Remainder => after!(at.arithmetic(t, arithmetic::remainder)),
            Kind::Power => after!(at.arithmetic(t, arithmetic::power)),
            Kind::And => after!(at.arithmetic(t, arithmetic::and)),
            Kind::Or => after!(at.arithmetic(t, arithmetic::or)),
            Kind::Xor => after!(at.arithmetic(t, arithmetic::xor)),
            Kind::ShiftLeft => after!(at.arithmetic(t, arithmetic::shift_left)),
            Kind::ShiftRight => after!(at.arithmetic(t, arithmetic::shift_right)),
            Kind::Negate => after!(at.negate()),
            Kind::Compare => after!(at.compare(t)),
            Kind::GetItem => after!(at.get_item(t)),
            Kind::SetItem => after!(at.set_item(t)),
            Kind::BuildTuple => after!(at.build_tuple()),
            Kind::Append => after!(at.append()),
            Kind::Unpack => after!(at.unpack()),
            Kind::Await => after!(at.await_coroutine()),
            Kind::Format => after!(at.format(t)),
            Kind::Routine => after!(at.run_routine(t).into()),
            Kind::Build => after!(at.build(t).into()),
            Kind::BuildList => at.build_list(),
            Kind::GetIterator => after!(at.get_iterator(t)),
            Kind::GetSlice => after!(at.get_slice(t)),
            Kind::TestIs => after!(at.answer(Ok(at.is_same()))),
            Kind::TestIn => after!(at.answer(at.is_member(t))),
            Kind::TestTruth => after!(at.answer(at.is_true(t))),

            Kind::Jump => at.target(),
            Kind::Loop => after!(back_edge(t, at)),
            Kind::BranchTruth => after!(at.branch(at.is_true(t))),
            Kind::BranchCompare => after!(at.branch_on_comparison(t)),
            Kind::BranchIs => after!(at.branch(Ok(at.is_same()))),
            Kind::BranchIn => after!(at.branch(at.is_member(t))),
            Kind::BranchCatches => after!(at.branch(at.catches(t))),
            Kind::Next => after!(at.next_item(t)),

            Kind::BeginHandling => at.begin_handling(t),
            Kind::EndHandling => at.end_handling(t),

            Kind::Call => after!(at.call(t)),
            Kind::CallWithNames => after!(at.call_with_names(t).into()),
            Kind::CallSpread => after!(at.call_spread(t).into()),
            Kind::Return => leave!(transfer::return_from(t, at)),
            Kind::MakeGenerator => leave!(transfer::make_generator(t, at)),
            Kind::Yield => leave!(transfer::yield_from(t, at)),
            Kind::Send => after!(at.send(t)),

            Kind::LoadGlobal => after!(at.load_global()),
            Kind::LoadBuiltin => after!(at.load_builtin()),
            Kind::StoreGlobal => after!(at.store_global()),
            Kind::LoadName => after!(at.load_name()),
            Kind::StoreName => after!(at.store_name(t)),
            Kind::LoadSuper => after!(at.load_super(t)),
            Kind::Shared => after!(at.follow_shared(t)),
            Kind::LoadInline => after!(at.follow_own(t, Form::Inline, State::Shape)),
            Kind::LoadSpilled => after!(at.follow_own(t, Form::Spilled, State::Shape)),
            Kind::LoadMember => after!(at.follow_own(t, Form::Member, State::Irrelevant)),
            Kind::LoadClassValue => after!(at.follow_own(t, Form::ClassValue, State::Irrelevant)),
            Kind::LoadShapedClassValue => after!(at.follow_own(t, Form::ClassValue, State::Shape)),
            Kind::LoadMethod => after!(at.follow_own(t, Form::Method, State::Irrelevant)),
            Kind::LoadShapedMethod => after!(at.follow_own(t, Form::Method, State::Shape)),
            Kind::LoadProperty => after!(at.follow_own(t, Form::Property, State::Irrelevant)),
            Kind::LoadGetter => after!(at.follow_own(t, Form::Getter, State::Irrelevant)),
            Kind::LoadFromModule => after!(at.follow_own(t, Form::FromModule, State::ModuleKeys)),
            Kind::LoadFromClass => after!(at.follow_own(t, Form::FromClass, State::ClassVersion)),
            Kind::LoadClassMethod => after!(at.follow_own(t, Form::ClassMethod, State::ClassVersion)),
            Kind::StoreShaped => after!(at.follow_own(t, Form::StoreShaped, State::Shape)),
            Kind::StoreNew => after!(at.follow_own(t, Form::StoreNew, State::Shape)),
            Kind::StoreMember => after!(at.follow_own(t, Form::StoreMember, State::Irrelevant)),
        };
        kind = at.instruction.kind.get();
    }
}
