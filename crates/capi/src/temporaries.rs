//! Telling C that nothing else holds an object, so that NumPy can reuse a large array for the result of an operator.
//!
//! A call borrows its arguments, so a count of one proves nothing. The interpreter and compiled code therefore say which
//! operands die with the operation. NumPy also wants `_PyEval_EvalFrameDefault` in a native backtrace, as proof that no
//! other extension is between it and that promise, so such operations pass through a function of that name.

use crate::prelude::*;
use std::cell::Cell;
use taipan_core::frame::FrameLink;
use taipan_core::ops::BinaryOp;

/// The words of the operands that are dying, and the frame whose operation it is.
#[derive(Clone, Copy)]
struct Temporaries([u64; 2], FrameLink);

static CURRENT: Global<Cell<Temporaries>> = Global::new(Cell::new(Temporaries([0; 2], FrameLink(0))));

/// Passed in the place of a frame, which C cannot do by chance.
static OPERATION: Global<Cell<(BinaryOp, [u64; 2])>> = Global::new(Cell::new((BinaryOp::Add, [0; 2])));

pub fn operate(t: &Thread, op: BinaryOp, operands: [&Value; 2], are_dying: [bool; 2]) -> PyResult {
    let words = operands.map(Value::word);
    CURRENT.set(Temporaries([0, 1].map(|at| if are_dying[at] { words[at] } else { 0 }), t.frame_link.get()));
    OPERATION.set((op, words));
    _PyEval_EvalFrameDefault(t, OPERATION.as_ptr().cast()).ok_or(Raised)
}

#[inline(never)]
#[unsafe(no_mangle)]
extern "C" fn _PyEval_EvalFrameDefault(t: &Thread, frame: *const ()) -> Option<Value> {
    if !std::ptr::eq(frame, OPERATION.as_ptr().cast()) {
        error!(t, SystemError, "Taipan cannot evaluate a frame for an extension");
        return None;
    }
    let (op, words) = OPERATION.get();
    // SAFETY: `operate` has just stored these, and its caller holds them.
    let [a, b] = words.map(|word| unsafe { Borrowed::from_word(word) });
    let result = ops::binary(t, op, &a, &b).ok();
    // An operation that this one is nested in, or that another thread began, merely loses its promise.
    CURRENT.set(Temporaries([0; 2], FrameLink(0)));
    result
}

#[export]
fn PyUnstable_Object_IsUniqueReferencedTemporary(t: &Thread, object: &'static Header) -> bool {
    let Temporaries(words, frame) = CURRENT.get();
    object.refcount() == 1 && words.contains(&object.as_value().word()) && frame == t.frame_link.get()
}

/// The interpreter counts a reference for an operand that it copied from a variable, where CPython borrows it.
#[export]
fn PyUnstable_Object_IsUniquelyReferenced(t: &Thread, object: &'static Header) -> bool {
    let is_compiled = t.frame_link.get().0 & 1 != 0;
    let copies = || {
        let frame = if is_compiled { None } else { t.frame() }?;
        let (variables, operands) = frame.registers().split_at_checked(frame.code.slot_count as usize)?;
        let holds_it = |register: &&Field<Option<Value>>| register.get().is_some_and(|it| it.is(&object.as_value()));
        variables.iter().find(holds_it).map(|_| operands.iter().filter(holds_it).count())
    };
    object.refcount() == 1 || object.refcount() as usize == 1 + copies().unwrap_or(0)
}

#[export]
fn _PyInterpreterState_GetEvalFrameFunc() -> *const () {
    _PyEval_EvalFrameDefault as *const ()
}
