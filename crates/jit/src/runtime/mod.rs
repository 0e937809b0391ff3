//! What compiled code calls besides intrinsics, and how the rest of the runtime sees its activations.
//!
//! Compiled code pushes no frames. While it is in a call, the thread's chain holds its [`Activation`], from which
//! [`frames`] builds real ones for whoever asks. [`exit`] hands those to the interpreter.

pub mod calls;
mod continuation;
mod exit;
mod frames;
pub mod generators;
mod states;
pub mod tracebacks;
mod values;

use std::cell::Cell;
use std::ptr::NonNull;

use taipan_backend::{Activation, Runtime};
use taipan_core::Float;
use taipan_core::frame::{Frame, FrameLink};
use taipan_core::generator::Generator;
use taipan_core::heap::{self, HEAP};
use taipan_core::prelude::*;
use taipan_core::thread::poll;
use taipan_interp::tier::STACK_FOR_COMPILED_CODE;

pub use states::States;

use crate::unit::{Unit, attention};

/// The unit that is freeing an object, and so is between states.
static FREEING: Global<Cell<u64>> = Global::new(Cell::new(0));

pub fn addresses(unit: &Unit) -> Runtime {
    Runtime {
        unit: unit.address(),
        urgent: attention::URGENT as u8,
        interrupts: poll::REQUESTS.as_ptr() as u64,
        pages: std::ptr::from_ref(&*HEAP) as u64,
        true_object: Value::bool(true).word(),
        false_object: Value::bool(false).word(),
        float_type: Float::static_type().as_value().word(),
        // Less than the interpreter asks for, so that it never enters code that would at once come back.
        stack_margin: STACK_FOR_COMPILED_CODE as u32 * 3 / 4,
        allocate: allocate as *const () as u64,
        destroy: destroy as *const () as u64,
        box_int: box_int as *const () as u64,
        box_float: box_float as *const () as u64,
        attend: attend as *const () as u64,
        finish: finish as *const () as u64,
        leave: exit::leave as *const () as u64,
    }
}

/// What code that continues a frame returns, for the interpreter to go on at that instruction.
pub fn going_on_at(pc: *const ()) -> Value {
    (pc as i64 >> 1).into()
}

pub fn activation_at<'a>(link: FrameLink) -> Option<&'a Activation> {
    // SAFETY: a link with its low bit set points into the native frame of compiled code, for as long as it is linked.
    (link.0 & 1 != 0).then(|| unsafe { &*((link.0 - 1) as *const Activation) })
}

fn unit_of<'a>(activation: &Activation) -> &'a Unit {
    // SAFETY: a unit is not freed while one of its activations is linked.
    unsafe { &*(activation.unit as *const Unit) }
}

/// Those of every interpreter, since all share the lists of units.
pub fn for_each_activation(mut visit: impl FnMut(&Activation)) {
    taipan_core::thread::for_each_chain(|mut link| {
        while link.0 != 0 {
            link = match activation_at(link).inspect(|activation| visit(activation)) {
                Some(activation) => FrameLink(activation.previous as usize),
                // SAFETY: any other link is to a frame that is running.
                None => unsafe { &*(link.0 as *const Frame) }.previous.get(),
            };
        }
    });
}

/// Gives each running activation of a unit frames, which own references to all that it still needs.
pub fn expand_activations_of(unit: &Unit) {
    if !unit.is_ready() || unit.states().linked_depth.is_none() {
        return;
    }
    let t = Thread::current();
    let between_states = activation_at(t.frame_link.get()).filter(|_| FREEING.get() == unit.address());
    for_each_activation(|activation| {
        if activation.unit == unit.address() && !between_states.is_some_and(|top| std::ptr::eq(top, activation)) {
            frames::expand(activation);
        }
    });
}

/// Does `work`, queueing any free that would run Python. Gives whether there are such.
#[inline]
pub fn quietly(t: &Thread, work: impl FnOnce()) -> bool {
    let was_deferring = t.defers_finalizers.replace(true);
    work();
    t.defers_finalizers.set(was_deferring);
    poll::REQUESTS.load(std::sync::atomic::Ordering::Relaxed) & poll::DEFERRED_FREES != 0
}

fn run_finalizers(t: &Thread, unit: &Unit) {
    unit.attention.update(|bits| bits & !attention::FINALIZERS);
    poll::REQUESTS.fetch_and(!poll::DEFERRED_FREES, std::sync::atomic::Ordering::Relaxed);
    heap::run_deferred_frees(t);
}

/// For a place where frees are known to run Python, so that compiled code makes a full call there.
pub fn run_finalizers_in_call(t: &Thread) -> PyResult<()> {
    let unit = unit_of(activation_at(t.frame_link.get()).expect("compiled code is the caller"));
    if unit.attention.get() & attention::FINALIZERS != 0 {
        run_finalizers(t, unit);
    }
    Ok(())
}

extern "C" fn allocate(size_class: usize) -> NonNull<u8> {
    HEAP.allocate_from_next_page(size_class).unwrap_or_else(|| heap::out_of_memory())
}

unsafe extern "C" fn destroy(object: NonNull<Header>, unit: &Unit) {
    // SAFETY: the object is whole until it is destroyed.
    if let Some(generator) = unsafe { Borrowed::from_word(object.as_ptr() as u64) }.downcast_exact::<Generator>() {
        taipan_interp::generator::skip_idle_finalizer(generator);
    }
    FREEING.set(unit.address());
    // SAFETY: compiled code has given up the last reference.
    if quietly(Thread::current(), || unsafe { heap::destroy(object) }) {
        unit.attention.update(|bits| bits | attention::FINALIZERS);
    }
    FREEING.set(0);
}

extern "C" fn box_int(number: i64) -> Value {
    number.into()
}

extern "C" fn box_float(number: f64) -> Value {
    number.into()
}

/// Gives whether the activation must exit.
extern "C" fn attend(activation: &Activation, unit: &Unit) -> u64 {
    let must_exit = unit.attention.get() & attention::URGENT != 0;
    (must_exit || !frames::discard(activation, unit)).into()
}

extern "C" fn finish(result: Value, unit: &Unit) -> Value {
    if unit.attention.get() & attention::FINALIZERS != 0 {
        let (t, unit) = (Thread::current(), unit.hold());
        // Code that continues a frame has put its registers back, and a finaliser may look at where it is.
        if unit.pc.is_some() {
            t.frame().inspect(|frame| frame.pc.set((result.word() - 1) as *const ()));
        }
        run_finalizers(t, &unit);
    }
    result
}
