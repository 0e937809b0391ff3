//! Real frames for an activation.
//!
//! Looking at a frame builds a copy that the activation ignores. At its next check the copy is thrown away, unless it
//! has been written to or is still referred to; then the activation exits, and the copy becomes the real thing.

use std::cell::RefCell;
use std::ptr::NonNull;

use foldhash::HashMap;
use smallvec::SmallVec;
use taipan_backend::{Activation, Home};
use taipan_core::frame::{Frame, FrameLink};
use taipan_core::prelude::*;
use taipan_core::tier::{EXPAND_ACTIVATION, FUNCTION_OF_ACTIVATION};
use taipan_core::{Code, Function};
use taipan_interp::Executable;
use taipan_layout::frame::REGISTERS;

use super::states::{Point, StateId};
use super::values::{Made, Reader};
use crate::build::HELD_SLOTS;
use crate::unit::{Unit, attention};

pub struct BuiltFrame {
    pub frame: NonNull<Frame>,
    /// What its caller needs when it returns.
    pub held: [Option<Value>; 3],
    /// Empty for the frame that the activation continues, which is not ours.
    memory: Vec<u64>,
}

/// Outermost first.
#[derive(Default)]
pub struct Frames {
    pub built: Vec<BuiltFrame>,
    made: Made,
    /// The words that the slots were given, in their order, to tell which of them something else has written since.
    given: Vec<(u32, u64)>,
    /// The state that they were built from.
    state: Option<StateId>,
    /// These two are kept only for their allocations.
    objects: Vec<Option<Value>>,
    spare_memory: Vec<Vec<u64>>,
}

/// Code that raises often exits often, so what an exit allocates is used again.
#[expect(clippy::vec_box, reason = "they are handed out as boxes")]
static SPARE: Global<RefCell<Vec<Box<Frames>>>> = Global::new(RefCell::new(Vec::new()));
const MOST_SPARE: usize = 8;

type Expanded = HashMap<*const Activation, Box<Frames>>;

static EXPANDED: Global<RefCell<Option<Expanded>>> = Global::new(RefCell::new(None));

impl BuiltFrame {
    fn new(
        mut memory: Vec<u64>,
        function: Option<Value>,
        code: &Code,
        executable: &Executable,
        previous: FrameLink,
    ) -> Self {
        let function =
            function.and_then(|function| function.into_ref().ok()).expect("a state has each frame's function");
        memory.resize(Frame::size_with(executable.register_count) / 8, 0);
        let frame = NonNull::from(&mut memory[..]).cast::<Frame>();
        // SAFETY: the memory has room for the head, and zero is an empty register.
        unsafe { frame.write(Frame::head(function, code.to_ref(), executable.pc_at(0), executable.register_count)) };
        let built = Self { frame, held: Default::default(), memory };
        built.get().previous.set(previous);
        built
    }

    fn continued_by(activation: &Activation) -> Self {
        let frame = NonNull::new(activation.arguments.wrapping_byte_sub(REGISTERS).cast_mut().cast())
            .expect("it has registers");
        Self { frame, held: Default::default(), memory: Vec::new() }
    }

    pub fn get(&self) -> &Frame {
        // SAFETY: a frame is valid until it is finished, after which nothing asks for it.
        unsafe { self.frame.as_ref() }
    }

    pub fn is_ours(&self) -> bool {
        !self.memory.is_empty()
    }

    fn is_wanted(&self) -> bool {
        let is_referred_to = |object: Ref<taipan_core::frame::FrameObject>| {
            object.as_value().header().is_some_and(|it| it.refcount() > 2)
        };
        self.get().written.get() || self.get().object.get().is_some_and(is_referred_to)
    }
}

impl Frames {
    pub fn spare() -> Box<Self> {
        SPARE.borrow_mut().pop().unwrap_or_default()
    }

    /// Forgets the innermost frame, which has been finished or is not ours, and gives what it held for its caller.
    pub fn pop(&mut self) -> [Option<Value>; 3] {
        let BuiltFrame { held, mut memory, .. } = self.built.pop().expect("there is a frame");
        memory.clear();
        self.spare_memory.extend((memory.capacity() > 0).then_some(memory));
        held
    }

    pub fn recycle(mut self: Box<Self>) {
        self.made.clear();
        self.given.clear();
        self.state = None;
        let mut spare = SPARE.borrow_mut();
        if spare.len() < MOST_SPARE {
            spare.push(self);
        }
    }

    /// Makes the frames match a state, keeping what has been written to them. `previous` is their caller.
    pub fn update(
        &mut self,
        activation: &Activation,
        unit: &Unit,
        state: StateId,
        previous: FrameLink,
        is_final: bool,
    ) {
        if self.state.replace(state) == Some(state) {
            return;
        }
        let (values, places): (_, SmallVec<[_; 10]>) =
            (unit.states().values(state), unit.states().places(state).collect());
        let slots: SmallVec<[u32; 64]> = values.iter().map(|value| value[0].into()).collect();
        let mut reader = Reader { activation, homes: &unit.states().homes, made: &mut self.made, keeps_all: !is_final };
        // All are read before any is written, since some have their homes in the registers of a continued frame.
        let objects = &mut self.objects;
        objects.extend(values.iter().map(|value| reader.object(value[1].into())));
        let (earlier, mut base, mut next) = (self.given.len(), 0, 0);
        for (depth, &(code, pc)) in places.iter().rev().enumerate() {
            // SAFETY: the unit is invalidated, and its activations expanded, before the code can die.
            let code = unsafe { code.as_ref() };
            let executable = Executable::if_lowered(code).expect("it has run");
            let held_from = base + executable.program.register_count;
            let [registers_end, end] =
                [held_from, held_from + HELD_SLOTS as u32].map(|limit| slots.partition_point(|&slot| slot < limit));
            let mut held = [const { None }; HELD_SLOTS];
            (registers_end..end).for_each(|at| held[(slots[at] - held_from) as usize] = objects[at].take());
            let [function, for_caller @ ..] = held;
            if depth == self.built.len() {
                let previous = self.built.last().map_or(previous, |caller| FrameLink::to(caller.get()));
                let is_continued = depth == 0 && unit.pc.is_some();
                self.built.push(match is_continued {
                    true => BuiltFrame::continued_by(activation),
                    false => BuiltFrame::new(
                        self.spare_memory.pop().unwrap_or_default(),
                        function,
                        code,
                        executable,
                        previous,
                    ),
                });
            }
            self.built[depth].held = for_caller;
            let frame = self.built[depth].get();
            frame.pc.set(executable.pc_at(pc));
            let register = |slot: u32| &frame.registers()[(slot - base) as usize];
            let is_filled = |slot: &u32| slots[next..registers_end].binary_search(slot).is_ok();
            if earlier == 0 && !self.built[depth].is_ours() {
                // A temporary that was dead on entry may keep a stale number, and may now be a call's empty receiver.
                (executable.program.variable_count..held_from)
                    .filter(|slot| !is_filled(slot))
                    .for_each(|slot| register(slot).set(None));
            }
            let is_emptied = |slot: &u32| (base..held_from).contains(slot) && !is_filled(slot);
            self.given[..earlier]
                .iter()
                .map(|given| given.0)
                .filter(is_emptied)
                .for_each(|slot| register(slot).set(None));
            for at in next..registers_end {
                let given = (slots[at], objects[at].as_ref().map_or(0, Value::word));
                self.given.extend((!is_final).then_some(given));
                // What compiled code has not changed since may have been changed in the frame.
                if self.given[..earlier].binary_search(&given).is_err() {
                    register(slots[at]).set(objects[at].take());
                }
            }
            (base, next) = (held_from + HELD_SLOTS as u32, end);
        }
        objects.clear();
        super::tracebacks::pay(activation, &self.built);
    }
}

fn state_of_call(activation: &Activation, unit: &Unit) -> StateId {
    unit.states().points[activation.exit as usize].state
}

/// Builds an activation's frames, if it has none yet, and gives the innermost. It must be in a call.
pub fn expand(activation: &Activation) -> *const Frame {
    let mut expanded = EXPANDED.borrow_mut();
    let frames = expanded.get_or_insert_default().entry(activation).or_insert_with(|| {
        let (unit, mut frames) = (super::unit_of(activation), Frames::spare());
        frames.update(
            activation,
            unit,
            state_of_call(activation, unit),
            FrameLink(activation.previous as usize),
            false,
        );
        unit.attention.update(|bits| bits + attention::EXPANDED);
        frames
    });
    frames.built.last().expect("a state has a frame").frame.as_ptr()
}

#[hook(EXPAND_ACTIVATION)]
fn expand_link(link: FrameLink) -> *const Frame {
    expand(super::activation_at(link).expect("the link is to an activation"))
}

#[hook(FUNCTION_OF_ACTIVATION)]
fn innermost_function(link: FrameLink) -> Ref<Function> {
    let activation = super::activation_at(link).expect("the link is to an activation");
    let unit = super::unit_of(activation);
    // The constants of an invalid unit live on only in its frames.
    if unit.attention.get() & attention::INVALID != 0 {
        // SAFETY: the frames last as long as the call.
        return unsafe { &*expand(activation) }.function.clone();
    }
    // SAFETY: the unit is valid, so its code objects are alive.
    let program = |code: NonNull<Code>| &Executable::if_lowered(unsafe { code.as_ref() }).expect("it has run").program;
    let home = unit.states().innermost_function(state_of_call(activation, unit), |code| program(code).register_count);
    let mut reader = Reader { activation, homes: &unit.states().homes, made: &mut Made::default(), keeps_all: false };
    let function = reader.object(home);
    function.and_then(|function| function.into_ref().ok()).expect("a state has each frame's function")
}

/// The frames that were built during the activation's last call, if any.
pub fn take(activation: &Activation, unit: &Unit) -> Option<Box<Frames>> {
    let frames = (unit.attention.get() >= attention::EXPANDED)
        .then(|| EXPANDED.borrow_mut().as_mut()?.remove(&std::ptr::from_ref(activation)))??;
    unit.attention.update(|bits| bits - attention::EXPANDED);
    Some(frames)
}

/// Throws away an activation's frames. Gives whether it can go on.
pub fn discard(activation: &Activation, unit: &Unit) -> bool {
    let is_wanted = |frames: &Frames| frames.made.has_fresh_object || frames.built.iter().any(BuiltFrame::is_wanted);
    let are_wanted =
        EXPANDED.borrow().as_ref().and_then(|all| all.get(&std::ptr::from_ref(activation))).map(|it| is_wanted(it));
    if are_wanted.is_some_and(|are_wanted| are_wanted || !unit.count_detour()) {
        return false;
    }
    let Some(mut frames) = take(activation, unit) else { return true };
    !super::quietly(Thread::current(), || {
        while let Some(built) = frames.built.last() {
            if built.is_ours() {
                // SAFETY: nothing refers to the frame any more.
                unsafe { Frame::finish(built.frame) }
            } else {
                empty_taken_registers(built.get(), activation, unit)
            }
            frames.pop();
        }
        frames.recycle();
    })
}

fn empty_taken_registers(frame: &Frame, activation: &Activation, unit: &Unit) {
    for [slot, home] in unit.states().values(state_of_call(activation, unit)) {
        let is_borrowed_in_place =
            matches!(unit.states().homes[home as usize], Home::Argument(index) if index == u32::from(slot));
        frame.registers().get(slot as usize).filter(|_| !is_borrowed_in_place).inspect(|register| register.set(None));
    }
}

/// Gives up the references that compiled code holds at an exit.
pub fn release_owned(activation: &Activation, unit: &Unit, frames: &mut Frames, point: &Point) {
    let reader = Reader { activation, homes: &unit.states().homes, made: &mut frames.made, keeps_all: false };
    for word in unit.states().owned(point).map(|value| reader.bits(value).0).filter(|&word| word != 0) {
        // SAFETY: the exit lists each reference once, and compiled code will not use it again.
        drop(unsafe { Value::from_word(word) });
    }
    frames.made.clear();
}
