//! Traceback objects.

use taipan_core::audit;
use taipan_core::exception::Traceback;
use taipan_core::frame::FrameObject;
use taipan_core::prelude::*;

fn optional_traceback(value: &Value) -> Result<Option<Ref<Traceback>>, Value> {
    value.unless_none().map(|value| value.clone().into_ref()).transpose()
}

#[slot(Traceback, new, "traceback(tb_next, tb_frame, tb_lasti, tb_lineno)")]
fn new(
    t: &Thread,
    _class: &Type,
    next: &Value,
    frame: Ref<FrameObject>,
    offset: i32,
    line: i32,
) -> PyResult<Ref<Traceback>> {
    match optional_traceback(next) {
        Ok(next) => Ok(Traceback::new(next, frame, offset, line)),
        Err(other) => raise!(t, TypeError, "expected traceback object or None, got '{}'", other.type_name()),
    }
}

/// The entry for the frame that this one's called.
#[getter(Traceback, "tb_next")]
fn next(this: &Traceback) -> Option<Ref<Traceback>> {
    this.next.get()
}

#[setter(Traceback, "tb_next")]
fn set_next(t: &Thread, this: &Traceback, next: Option<&Value>) -> PyResult<()> {
    let Some(next) = next else { raise!(t, TypeError, "can't delete tb_next attribute") };
    let Ok(next) = optional_traceback(next) else {
        raise!(t, TypeError, "expected traceback object, got '{}'", next.type_name())
    };
    if entries(next.clone()).any(|entry| std::ptr::eq(&*entry, this)) {
        raise!(t, ValueError, "traceback loop detected");
    }
    this.next.set(next);
    Ok(())
}

pub fn entries(first: Option<Ref<Traceback>>) -> impl Iterator<Item = Ref<Traceback>> {
    std::iter::successors(first, |entry| entry.next.get())
}

/// The frame that the exception passed through.
#[getter(Traceback, "tb_frame")]
fn frame(t: &Thread, this: &Traceback) -> PyResult<Ref<FrameObject>> {
    audit!(t, "object.__getattr__", this, "tb_frame").map(|()| this.frame.clone())
}

/// The offset of the instruction that it was at.
#[getter(Traceback, "tb_lasti")]
fn offset(this: &Traceback) -> i32 {
    this.offset
}

/// The line that it was at.
#[getter(Traceback, "tb_lineno")]
fn line(this: &Traceback) -> Value {
    this.line().into()
}

/// List the four attributes.
#[method(Traceback, "__dir__(self, /)")]
fn dir(_this: &Value) -> Ref<List> {
    List::from_vec(["tb_frame", "tb_next", "tb_lasti", "tb_lineno"].map(Value::from).into())
}
