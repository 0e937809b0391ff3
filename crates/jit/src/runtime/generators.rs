//! The generators that compiled code does without, for when an exit needs them after all.

use std::ptr::NonNull;

use taipan_core::frame::{Frame, FrameLink, Register};
use taipan_core::generator::{Generator, State};
use taipan_core::prelude::*;
use taipan_core::{Code, Function, heap};
use taipan_interp::Executable;
use taipan_intrinsics::abi::Moved;
use taipan_regcode::{self as regcode, Op};

/// From the function, its code, the index of the instruction that it has stopped at, and its registers.
pub fn generator_from_parts(mut parts: Moved) -> Value {
    let function = parts.next().and_then(|it| it.into_ref::<Function>().ok());
    let code = parts.next().and_then(|it| it.into_ref::<Code>().ok());
    let ((function, code), pc) =
        function.zip(code).zip(parts.next().and_then(|it| it.as_small())).expect("the builder gives these first");
    let executable = Executable::if_lowered(&code).expect("it has run");
    let count = executable.register_count;
    // SAFETY: the head and every register are written, as the code has them at that instruction.
    let generator = unsafe {
        Generator::new(&function, &code, count, |frame| {
            frame.write(Frame::head(function.clone(), code.clone(), executable.pc_at(pc as u32), count));
            let registers = frame.add(1).cast::<Register>();
            (0..count as usize).for_each(|index| registers.add(index).write(Register::new(parts.next())));
        })
    };
    if executable.program.ops[pc as usize] != Op::MakeGenerator {
        generator.state.set(State::Suspended);
        // Only those are inlined that closing would not wake.
        heap::skip_finalizer(generator.header());
    }
    generator.into()
}

/// Moves an inlined frame into a new generator, and runs that until it yields or ends.
///
/// # Safety
/// As for `taipan_interp::resume`. The frame's memory holds nothing afterwards.
pub(super) unsafe fn resume_in_generator(
    t: &Thread,
    frame: NonNull<Frame>,
    is_raising: bool,
) -> (Ref<Generator>, PyResult) {
    // SAFETY: the frame is linked again in its new place before anything runs, and the generator outlives the run.
    unsafe {
        let previous = frame.as_ref().previous.get();
        let generator = Generator::adopt(frame);
        let moved = generator.frame_pointer();
        moved.as_ref().previous.set(previous);
        t.frame_link.set(FrameLink::to(moved.as_ref()));
        generator.state.set(State::Running);
        generator.handled.previous.set(t.handled.replace(Some(NonNull::from(&generator.handled))));
        let result = taipan_interp::resume(t, moved, is_raising);
        (generator, result)
    }
}

/// Stands in for a generator that a built-in function had partly drained when compiled code exited.
#[class("replayed_generator")]
struct Replay {
    header: Header,
    /// What stands for the items so far, last first.
    earlier: Ref<List>,
    generator: Value,
}

taipan_builtin_containers::self_iterating!(Replay);

#[slot(Replay, next)]
fn next_of_replay(t: &Thread, this: &Replay) -> PyResult<Option<Value>> {
    this.earlier.pop().map_or_else(|| ops::next(t, &this.generator), |item| Ok(Some(item)))
}

/// Gives the consumer its generator, in the register numbered `place`, and what that has just yielded or returned.
pub(super) fn complete(consumer: &Frame, generator: Ref<Generator>, result: Value, place: Option<Value>) {
    let place = &consumer.registers()[place.and_then(|it| it.as_small()).expect("the builder gives it") as usize];
    let (executable, has_yielded) = (Executable::running_in(consumer), generator.state.get() == State::Suspended);
    let op = executable.op_at(consumer.pc.get());
    let (Op::Next { dst, target, .. } | Op::Send { dst, target, .. }) = op else {
        // The call is made afresh. A list holds the items so far, and a number is as good as those that it came from.
        let so_far = place.take().filter(|so_far| !so_far.is_none());
        let earlier = List::from_vec(has_yielded.then_some(result).into_iter().collect());
        match so_far.as_ref().and_then(Value::downcast_exact::<List>) {
            Some(items) => std::iter::from_fn(|| items.pop()).for_each(|item| earlier.push(item)),
            None => so_far.into_iter().for_each(|number| earlier.push(number)),
        }
        return place
            .set(Some(Replay { header: Header::new(), earlier, generator: generator.into() }.allocate().into()));
    };
    place.set(Some(generator.into()));
    if dst != regcode::Register::DISCARD && (has_yielded || matches!(op, Op::Send { .. })) {
        consumer.registers()[dst.index()].set(Some(result));
    }
    consumer.pc.set(executable.pc_at(if has_yielded { executable.index_of(consumer.pc.get()) + 1 } else { target }));
}
